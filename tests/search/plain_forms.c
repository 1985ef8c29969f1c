/* The vector shortcut to the canonical form gives what the general code does. */
#include "check.h"
#include "net/blocklist/canonical.h"

static char *append_random(char *to, const char *usual, const char *odd, size_t longest) {
    for (size_t left = random_below(longest); left; left--) {
        const char *set = random_below(40) ? usual : odd;
        *to++ = set[random_below(strlen(set))];
    }
    return to;
}

static uint64_t dots_of(const struct blm_canonical *form) {
    uint64_t dots = 0;
    for (size_t i = 0; i < form->host_end; i++) dots |= (uint64_t)(form->text[i] == '.') << i;
    return dots;
}

/* A tab is dropped from a URL, but only by the general code. */
TEST(plain_and_general_forms_are_equal) {
    enum { ROOM = 200 };
    static char rooms[2][BLM_CANONICAL_ROOM];
    char *guarded = test_alloc_guarded(ROOM);
    size_t shortcuts = 0;
    for (size_t round = 0; round < 60000; round++) {
        char text[ROOM], tabbed[ROOM + 1];
        char *host = stpcpy(text, (const char *[]){"", "http://", "https://", "ftp://"}[round % 4]);
        char *end = append_random(stpcpy(host, "xy"), "abcXYZ09-_.", "@[`{:%", round % 3 ? 20 : 70);
        end = stpcpy(end, (const char *[]){".com", ".io.", ".a:80", ".b:", ""}[random_below(5)]);
        if (random_below(4))
            end = append_random(stpcpy(end, "/"), "abcdefgAB12=&~./", "?#%\\ \x7F\xC3", 60);
        const size_t size = (size_t)(end - text), split = (size_t)(host - text) + 1;
        memcpy(stpcpy(mempcpy(tabbed, text, split), "\t"), text + split, size - split);

        struct blm_canonical plain, general;
        const char *at = memcpy(guarded + ROOM - size, text, size);
        blm_canonicalize_text(&plain, rooms[0], (struct blm_text){at, size});
        blm_canonicalize_text(&general, rooms[1], (struct blm_text){tabbed, size + 1});
        CHECK_THAT(plain.host_end == general.host_end && plain.path_end == general.path_end &&
                       plain.size == general.size && memcmp(rooms[0], rooms[1], plain.size) == 0,
                   "'%.*s'", (int)size, text);
        CHECK(!plain.host_dots || plain.host_dots == dots_of(&plain));
        shortcuts += plain.host_dots != 0;
    }
    CHECK(shortcuts > 20000);
}
