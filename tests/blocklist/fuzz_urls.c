/* URLs and hosts: the canonical form stays in its room, and is stable. */
#include "fuzz.h"
#include "net/blocklist/canonical.h"
#include "net/blocklist/lookup/lookup.h"

static const bloomline_blocklist *deep_list(void) {
    static const char text[] = "a.a\n*.a\n*.a.a.a\na.a/\na.a.a/a/a/\n1.1.1.1/a?a\n::/1\n@@||b.a^\n";
    static bloomline_blocklist *list;
    if (list) return list;
    bloomline_blocklist_builder *builder;
    REQUIRE(!bloomline_blocklist_builder_create(&builder));
    REQUIRE(!bloomline_blocklist_add_text(builder, "list", text, sizeof text - 1, NULL));
    REQUIRE(!bloomline_blocklist_build(&list, builder, NULL));
    bloomline_blocklist_builder_free(builder);
    return list;
}

static void check_form(const struct blm_canonical *form) {
    REQUIRE(form->host_end <= BLM_HOST_ROOM && form->host_end <= form->path_end);
    REQUIRE(form->path_end <= form->size && form->size - form->host_end <= BLM_PATH_ROOM);
    for (size_t i = 0; i < form->size; i++) REQUIRE(form->text[i] > ' ' && form->text[i] != '#');
    if (!blm_is_url(form)) return;

    /* Past the bound on open escapes, a second pass may decode more. */
    const struct blm_text path = {form->text + form->host_end, form->size - form->host_end};
    if (memmem(path.at, path.size, "%25", 3)) return;
    char room[BLM_CANONICAL_ROOM];
    struct blm_canonical again;
    blm_canonicalize_target(&again, room, blm_text_of("a"), path);
    REQUIRE(again.size == 1 + path.size && memcmp(room + 1, path.at, path.size) == 0);
}

static void check_text(struct blm_text text) {
    char room[BLM_CANONICAL_ROOM];
    struct blm_canonical form;
    blm_canonicalize_text(&form, room, text);
    check_form(&form);
    const struct blm_text host = blm_head(text, blm_find(text, ' '));
    const struct blm_text path = blm_from(text, host.size + 1);
    blm_canonicalize_target(&form, room, host, path);
    check_form(&form);

    const struct blm_target targets[] = {{text.at, text.size, NULL, 0},
                                         {host.at, host.size, path.at, path.size}};
    struct blm_hit hits[2];
    REQUIRE(blm_lookup_targets(deep_list(), targets, 2, hits) <= 2);
    const void *start = text.at;
    REQUIRE(blm_lookup_texts(deep_list(), &start, &text.size, 1, hits) <= 1);
}

/* "{...}" is also tried as 1000 copies of what it holds, to reach the ends of the rooms. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    enum { COPIES = 1000, LONGEST_UNIT = 16 };
    const struct blm_text text = {(const char *)data, size};
    check_text(text);
    const struct blm_text before = blm_head(text, blm_find(text, '{'));
    const struct blm_text rest = blm_from(text, before.size + 1);
    const struct blm_text unit = blm_head(rest, blm_find(rest, '}'));
    const struct blm_text after = blm_from(rest, unit.size + 1);
    if (unit.size == 0 || unit.size > LONGEST_UNIT) return 0;
    const size_t long_size = before.size + COPIES * unit.size + after.size;
    char *long_text = malloc(long_size);
    REQUIRE(long_text);
    char *end = mempcpy(long_text, before.at, before.size);
    for (size_t i = 0; i < COPIES; i++) end = mempcpy(end, unit.at, unit.size);
    memcpy(end, after.at, after.size);
    check_text((struct blm_text){long_text, long_size});
    free(long_text);
    return 0;
}
