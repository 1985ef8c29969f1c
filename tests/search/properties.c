/* Random texts, against `check` and against the reader with no screen. */
#include <stdio.h>

#include "findings.h"

#define ONE_OF(array) (array)[random_below(COUNT_OF(array))]

static void append(struct blm_vector *text, const char *piece) {
    CHECK(blm_vector_append(text, piece, strlen(piece)));
}

enum { ITEM_ROOM = 160 };

/* From a small space, so that items are often listed, and often nearly so. */
static void random_item(char *to) {
    static const char *const labels[] = {
        "a", "b", "ab", "x-y", "_z", "cdn7", "a-much-longer-label"};
    static const char *const tops[] = {"io", "com", "example"};
    static const char *const paths[] = {"/", "/a", "/a/", "/a/b.exe", "/a?q=1", "/b%41"};
    const bool is_url = random_below(3) == 0;
    if (is_url) to = stpcpy(to, "http://");
    const unsigned sort = (unsigned)random_below(5), n = (unsigned)random_below(120);
    if (sort == 0) to += sprintf(to, "%u.0.%u.%u", 98 + n % 3, n % 4, n);
    if (sort == 1)
        to += sprintf(to,
                      is_url  ? "[2001:db8::%x]"
                      : n % 2 ? "2001:db8::%x"
                              : "2001:db8:0:0:0:0:0:%x",
                      n / 2);
    for (uint64_t i = sort > 1 ? 1 + random_below(4) : 0; i; i--)
        to = stpcpy(stpcpy(stpcpy(to, ONE_OF(labels)), "."), i == 1 ? ONE_OF(tops) : "");
    if (is_url) stpcpy(to, ONE_OF(paths));
}

static bloomline_blocklist *random_list(double fpr) {
    struct blm_vector text = {0};
    append(&text, "99.0.1.0/26\n");
    const bool has_wildcards = random_below(3), has_urls = random_below(3);
    for (size_t i = 0; i < 60; i++) {
        char item[ITEM_ROOM];
        random_item(item);
        if (strchr(item, '/') && !has_urls) continue;
        const bool is_wildcard = has_wildcards && !strpbrk(item, ":/0") && random_below(3) == 0;
        if (is_wildcard) append(&text, random_below(4) ? "||" : "@@||");
        append(&text, item);
        append(&text, is_wildcard ? "^\n" : "\n");
    }
    if (has_wildcards && random_below(3) == 0) append(&text, "*.io\n");
    CHECK(blm_vector_append(&text, "", 1));
    bloomline_blocklist *list = compile_list(text.data, "a.io/a/\nb.com/a?q=1\n", fpr);
    free(text.data);
    CHECK(list);
    return list;
}

static bool is_listed(const bloomline_blocklist *list, const char *item) {
    const void *text = item;
    const size_t size = strlen(item);
    uint64_t listed;
    CHECK_OK(bloomline_blocklist_check_texts(list, &text, &size, 1, &listed, NULL));
    return listed;
}

/* The test knows where it put each item, so this does not rest on the reader. */
TEST(planted_items_get_the_verdicts_of_check) {
    static const char *const frames[][2] = {{"", " "},
                                            {"\"", "\","},
                                            {"(", ") "},
                                            {"src=", "\t"},
                                            {"<", ">\n"},
                                            {"from ", ". So "},
                                            {"'", "' "},
                                            {"\\n", "\\r\\n "},
                                            {"12:30:59 ", "\r\n"},
                                            {"\xE2\x80\x9C", "\xE2\x80\x9D "},
                                            {"v1.2 ", ", "}};
    for (size_t round = 0; round < 12; round++) {
        bloomline_blocklist *list = random_list(round % 4 == 3 ? 1e-9 : 0);
        struct blm_vector text = {0}, expected = {0};
        for (size_t i = 0; i < 1500; i++) {
            char item[ITEM_ROOM];
            random_item(item);
            /* "\nab.io" is also read as "nab.io", which a list with *.io holds. */
            const char *const *frame = ONE_OF(frames);
            if (frame[0][0] == '\\' && !strpbrk(item, ":0")) frame = frames[0];
            if (item[random_below(2)] == 'a' && !strchr(item, '/')) item[0] &= ~0x20;
            append(&text, frame[0]), append(&text, item), append(&text, frame[1]);
            if (!is_listed(list, item)) continue;
            append(&expected, expected.size ? " " : ""), append(&expected, item);
        }
        CHECK(expected.size > 0 && blm_vector_append(&expected, "", 1));
        for (size_t k = 0; bloomline_kernel_name(k); k++) {
            bloomline_searcher *searcher = searcher_on(bloomline_kernel_name(k), list);
            CHECK(!searcher ||
                  strcmp(findings(searcher, text.data, text.size), expected.data) == 0);
            bloomline_searcher_free(searcher);
        }
        free(text.data);
        free(expected.data);
        bloomline_blocklist_free(list);
    }
}

TEST(every_spelling_of_a_name_gets_the_verdict_of_check) {
    static const char *const spellings[][6] = {
        {"b", "B", "\uFF42", "\u24D1", "\U0001D41B", "p"},
        {"", "", "", "\u00AD", "\u200B", "\uFE0F"},
        {"\u00FC", "\u00DC", "u\u0308", "U\u0308", "u", "\u4E2D"},
        {"fi", "FI", "\uFB01", "f\u2060i", "f\u200Di", "fi-"},
        {".", ".", "\u3002", "\uFF0E", "\uFF61", "\u00AD."},
        {"de", "DE", "\uFF44\uFF45", "d\u00ADe", "\u1D48e", "dk"}};
    bloomline_blocklist *list = compile_list("b\u00FCfi.de\nb\u4E2Dfi.de\nbufi.de\n", "", 0);
    bloomline_searcher *searcher;
    CHECK_OK(bloomline_searcher_create(&searcher, list));
    size_t listed = 0;
    for (size_t round = 0; round < 3000; round++) {
        char name[ITEM_ROOM], line[2 * ITEM_ROOM], *end = name;
        for (size_t i = 0; i < COUNT_OF(spellings); i++) end = stpcpy(end, ONE_OF(spellings[i]));
        const int size = snprintf(line, sizeof line, "%80s %s from", "query", name);
        const char *found = findings(searcher, line, (size_t)size);
        CHECK_THAT(strcmp(found, is_listed(list, name) ? name : "") == 0, "%s: '%s'", name, found);
        listed += *found != 0;
    }
    CHECK(listed > 1000);
    bloomline_searcher_free(searcher);
    bloomline_blocklist_free(list);
}

TEST(the_screen_changes_nothing_in_a_jumble) {
    static const char *const scraps[] = {".",
                                         "..",
                                         ":",
                                         "::",
                                         "/",
                                         "://",
                                         "-",
                                         "_",
                                         "@",
                                         "%",
                                         "%2E",
                                         "%2F",
                                         "%3A",
                                         "\\",
                                         "\\n",
                                         "\\/",
                                         "\\x2e",
                                         "\\u00fc",
                                         "#012",
                                         "\033[1m",
                                         "\xC3\xBC",
                                         "\xE4\xB8\xAD",
                                         "\xFF",
                                         "[",
                                         "]",
                                         ";",
                                         ",",
                                         " > ",
                                         "\t/a",
                                         "1",
                                         "443",
                                         "a",
                                         "?",
                                         "=",
                                         "\"",
                                         "\n",
                                         " ",
                                         "&amp;",
                                         "&#46;",
                                         "&#x2F;",
                                         "&quot;",
                                         "\\=",
                                         "(1)a(2)io(0)",
                                         "(",
                                         ")",
                                         "^",
                                         "=/a/",
                                         "%20",
                                         "\xE3\x80\x82",
                                         "\xC2\xAD",
                                         "%EF%BD%A1",
                                         "\\uff0e"};
    for (size_t round = 0; round < 12; round++) {
        bloomline_blocklist *list = random_list(0);
        struct blm_vector text = {0};
        for (size_t i = 0; i < 6000; i++) {
            char item[ITEM_ROOM];
            random_item(item);
            append(&text, random_below(3) ? ONE_OF(scraps) : item);
            if (i % 4 == 3) append(&text, " "); /* so that URLs do not nest too deeply */
        }
        const size_t size = round % 2 ? text.size : (size_t)56 * 384 + round / 2 - 2;
        const char *guarded = memcpy(test_alloc_guarded(size), text.data, size);
        CHECK(extract_agrees(guarded, size));
        for (size_t k = 0; bloomline_kernel_name(k); k++) {
            bloomline_searcher *searcher = searcher_on(bloomline_kernel_name(k), list);
            CHECK(!searcher || search_agrees(searcher, list, guarded, size, false));
            bloomline_searcher_free(searcher);
        }
        free(text.data);
        bloomline_blocklist_free(list);
    }
}

static bool add_up_sizes(void *context, const bloomline_indicator *indicator) {
    *(size_t *)context += indicator->text_size;
    return true;
}

/* Were it quadratic, the readings would add up to thousands of times the line. */
TEST(a_hostile_line_costs_no_more_than_its_length_and_hides_nothing) {
    static const char *const units[] = {
        "a.",   "1.",       ":",      "a.b/", "http://a.b/?u=", "%25",     "\\",
        "a.b@", "1.1.1.1-", "a.b/c,", "::1/", "\xC3\xBC.",      "a.b /c ", "(1)a"};
    static const char *const ends[] = {".evil.example", "-192.0.2.1", ",http://files.example/x"};
    bloomline_blocklist *list = compile_list("*.evil.example\n192.0.2.1\nfiles.example/x\n", "", 0);
    bloomline_searcher *searcher;
    CHECK_OK(bloomline_searcher_create(&searcher, list));
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        struct blm_vector text = {0};
        while (text.size < 100000) append(&text, units[i]);
        size_t total = 0;
        CHECK_OK(bloomline_extract(text.data, text.size, add_up_sizes, &total));
        CHECK_THAT(total < 40 * text.size, "%zu bytes for '%s'", total, units[i]);
        append(&text, "x");
        const size_t size = text.size;
        for (size_t j = 0; j < COUNT_OF(ends); j++) {
            text.size = size;
            append(&text, ends[j]);
            CHECK_THAT(strstr(findings(searcher, text.data, text.size), ends[j] + 1),
                       "'%s' after '%s'", ends[j], units[i]);
        }
        free(text.data);
    }
    bloomline_searcher_free(searcher);
    bloomline_blocklist_free(list);
}
