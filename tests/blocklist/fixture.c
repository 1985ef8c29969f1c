#include "fixture.h"

char notices[4096];

static bloomline_blocklist *latest;

static void record_notice(void *context, const bloomline_notice *notice) {
    static const char *const kinds[] = {"skip", "warning", "error"};
    (void)context;
    const size_t used = strlen(notices);
    snprintf(notices + used, sizeof notices - used, "%s %llu: %s\n", kinds[notice->kind],
             (unsigned long long)notice->line, notice->reason);
}

bloomline_status add_list(bloomline_blocklist_builder *builder, const char *name, const char *text,
                          uint64_t flags, const char *column) {
    bloomline_list_options options = BLOOMLINE_LIST_OPTIONS_INIT;
    options.flags = flags;
    options.columns = &column;
    options.column_count = column != NULL;
    options.notify = record_notice;
    notices[0] = '\0';
    return bloomline_blocklist_add_text(builder, name, text, strlen(text), &options);
}

bloomline_blocklist_builder *new_builder(void) {
    bloomline_blocklist_builder *builder;
    CHECK_OK(bloomline_blocklist_builder_create(&builder));
    return builder;
}

const bloomline_blocklist *finish(bloomline_blocklist_builder *builder, double fpr) {
    bloomline_blocklist_build_options options = BLOOMLINE_BLOCKLIST_BUILD_OPTIONS_INIT;
    options.fpr = fpr;
    bloomline_blocklist_free(latest);
    CHECK_OK(bloomline_blocklist_build(&latest, builder, &options));
    bloomline_blocklist_builder_free(builder);
    return latest;
}

const bloomline_blocklist *compile_column(const char *column, const char *text) {
    bloomline_blocklist_builder *builder = new_builder();
    CHECK_THAT(add_list(builder, "list", text, 0, column) == BLOOMLINE_OK, "%.200s gave:\n%s", text,
               notices);
    return finish(builder, 0);
}

const bloomline_blocklist *compile(const char *text) {
    return compile_column(NULL, text);
}

bloomline_status try_list(const char *text, uint64_t flags, const char *column) {
    bloomline_blocklist_builder *builder = new_builder();
    const bloomline_status status = add_list(builder, "list", text, flags, column);
    bloomline_blocklist_builder_free(builder);
    return status;
}

const char *verdict(const bloomline_blocklist *list, const char *text) {
    static char answer[2 + BLOOMLINE_ENTRY_TEXT_SIZE] = "@@";
    const size_t size = strlen(text);
    const void *guarded = memcpy(test_alloc_guarded(size), text, size);
    uint64_t listed;
    bloomline_entry_id entry;
    CHECK_OK(bloomline_blocklist_check_texts(list, &guarded, &size, 1, &listed, &entry));
    if (!listed && entry == BLOOMLINE_NO_ENTRY) return "-";
    bloomline_blocklist_entry_text(list, entry, answer + 2, BLOOMLINE_ENTRY_TEXT_SIZE);
    return listed ? answer + 2 : answer;
}

uint64_t entry_count(const bloomline_blocklist *list) {
    bloomline_blocklist_info info = BLOOMLINE_BLOCKLIST_INFO_INIT;
    CHECK_OK(bloomline_blocklist_describe(list, &info));
    return info.ipv4_addresses + info.ipv4_ranges + info.ipv6_addresses + info.ipv6_ranges +
           info.names + info.wildcard_names + info.urls;
}

char *repeat(const char *before, const char *unit, size_t count, const char *after) {
    char *text = test_alloc(strlen(before) + count * strlen(unit) + strlen(after) + 1);
    char *end = stpcpy(text, before);
    for (size_t i = 0; i < count; i++) end = stpcpy(end, unit);
    stpcpy(end, after);
    return text;
}

void check_text(const char *file, int line, const char *actual, const char *expected) {
    if (strcmp(actual, expected) != 0)
        check_fail(file, line, "got '%.500s', not '%.500s'", actual, expected);
}
