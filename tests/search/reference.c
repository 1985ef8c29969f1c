#include "reference.h"

#include <stdio.h>

#include "net/search/read/log_reader.h"

bool collect_hit(void *context, const bloomline_search_hit *hit) {
    return blm_vector_append(context, hit, sizeof *hit);
}

bool collect_indicator(void *context, const bloomline_indicator *indicator) {
    return blm_vector_append(context, indicator, sizeof *indicator);
}

/* Returns whether the reader stayed within its limits. */
static bool read_every_word(const char *text, size_t size, bloomline_indicator_callback *report,
                            void *context) {
    static struct blm_reader reader;
    blm_reader_start(&reader, (struct blm_text){text, size}, report, context);
    for (size_t at = 0; at < size; at++) blm_read_word(&reader, at);
    return !reader.met_a_limit;
}

struct slow_search {
    const bloomline_blocklist *list;
    struct blm_vector hits;
    bool is_listed, is_allowed; /* the current place */
    bool host_was_hit;          /* in an earlier place */
};

static bool check_reading(void *context, const bloomline_indicator *reading) {
    struct slow_search *search = context;
    if (!reading->is_alternative) {
        search->host_was_hit =
            reading->has_further_path && (search->host_was_hit || search->is_listed);
        search->is_listed = search->is_allowed = false;
    }
    if (search->host_was_hit) return true;
    const void *text = reading->text;
    uint64_t listed;
    bloomline_search_hit hit = {.offset = reading->offset,
                                .size = reading->size,
                                .kind = reading->kind,
                                .text_size = reading->text_size};
    bloomline_blocklist_check_texts(search->list, &text, &reading->text_size, 1, &listed,
                                    &hit.entry);
    if (search->is_allowed || hit.entry == BLOOMLINE_NO_ENTRY) return true;
    if (listed && !search->is_listed) collect_hit(&search->hits, &hit);
    if (!listed && search->is_listed) search->hits.size -= sizeof hit;
    search->is_listed = listed;
    search->is_allowed = !listed;
    return true;
}

static bool same_hits(const char *text, struct blm_vector fast, struct blm_vector slow) {
    const bloomline_search_hit *a = fast.data, *b = slow.data;
    const size_t count = blm_min(fast.size, slow.size) / sizeof *a;
    size_t i = 0;
    while (i < count && a[i].offset == b[i].offset && a[i].size == b[i].size &&
           a[i].kind == b[i].kind && a[i].entry == b[i].entry && a[i].text_size == b[i].text_size)
        i++;
    if (i * sizeof *a < fast.size) printf("search: %.*s\n", (int)a[i].size, text + a[i].offset);
    if (i * sizeof *a < slow.size) printf("reader: %.*s\n", (int)b[i].size, text + b[i].offset);
    return i == count && fast.size == slow.size;
}

bool search_agrees(const bloomline_searcher *searcher, const bloomline_blocklist *list,
                   const char *text, size_t size, bool excuses_limits) {
    struct slow_search slow = {.list = list};
    struct blm_vector fast = {0};
    const bool is_excused = !read_every_word(text, size, check_reading, &slow) && excuses_limits;
    const bool agrees =
        bloomline_search(searcher, text, size, collect_hit, &fast) == BLOOMLINE_OK &&
        (is_excused || same_hits(text, fast, slow.hits));
    free(fast.data);
    free(slow.hits.data);
    return agrees;
}

bool extract_agrees(const char *text, size_t size) {
    struct blm_vector slow = {0}, fast = {0};
    read_every_word(text, size, collect_indicator, &slow);
    bool agrees = bloomline_extract(text, size, collect_indicator, &fast) == BLOOMLINE_OK &&
                  fast.size == slow.size;
    const bloomline_indicator *a = fast.data, *b = slow.data;
    for (size_t i = 0; agrees && i < fast.size / sizeof *a; i++)
        agrees = a[i].offset == b[i].offset && a[i].size == b[i].size && a[i].size > 0 &&
                 a[i].text_size == b[i].text_size && a[i].offset + a[i].size <= size &&
                 !memchr(text + a[i].offset, '\n', a[i].size);
    free(fast.data);
    free(slow.data);
    return agrees;
}

bloomline_blocklist *compile_list(const char *text, const char *allowed, double fpr) {
    bloomline_blocklist_builder *builder;
    bloomline_blocklist *list = NULL;
    bloomline_list_options allows = BLOOMLINE_LIST_OPTIONS_INIT;
    bloomline_blocklist_build_options options = BLOOMLINE_BLOCKLIST_BUILD_OPTIONS_INIT;
    allows.flags = BLOOMLINE_LIST_ALLOW;
    options.fpr = fpr;
    if (!bloomline_blocklist_builder_create(&builder) &&
        !bloomline_blocklist_add_text(builder, "list", text, strlen(text), NULL) &&
        !bloomline_blocklist_add_text(builder, "allowed", allowed, strlen(allowed), &allows))
        bloomline_blocklist_build(&list, builder, &options);
    bloomline_blocklist_builder_free(builder);
    return list;
}
