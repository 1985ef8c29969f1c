/* List text. The first byte picks the options, so that CSV and JSON lines are covered too. */
#include <string.h>

#include "bloomline/blocklist.h"
#include "fuzz.h"
#include "support/bytes.h"

static void read_notice(void *context, const bloomline_notice *notice) {
    REQUIRE(notice->reason[0] && strcmp(notice->list, "list") == 0);
    *(uint64_t *)context += bloomline_hash(notice->text, notice->text_size, 0);
}

static void check_lines(const bloomline_blocklist *list, const char *text, size_t size) {
    for (const char *end = text + size, *stop; text < end; text = stop + (stop < end)) {
        stop = memchr(text, '\n', (size_t)(end - text));
        if (!stop) stop = end;
        const void *line = text;
        const size_t line_size = (size_t)(stop - text);
        uint64_t listed;
        bloomline_entry_id id;
        REQUIRE(!bloomline_blocklist_check_texts(list, &line, &line_size, 1, &listed, &id));
        char entry[BLOOMLINE_ENTRY_TEXT_SIZE];
        const size_t length = bloomline_blocklist_entry_text(list, id, entry, sizeof entry);
        REQUIRE(length < sizeof entry && (length > 0) == (id != BLOOMLINE_NO_ENTRY));
    }
}

/* An entry of one name always has a verdict. An allow entry is never listed, unless it is a list's
 * own exception: in some formats a narrower or an important rule beats that. */
static bloomline_status check_entry(void *list, const bloomline_entry *entry) {
    const void *text = entry->text;
    uint64_t listed;
    bloomline_entry_id id;
    if (entry->kind != BLOOMLINE_ENTRY_NAME && entry->kind != BLOOMLINE_ENTRY_WILDCARD &&
        entry->kind != BLOOMLINE_ENTRY_SUBDOMAINS)
        return BLOOMLINE_OK;
    REQUIRE(!bloomline_blocklist_check_texts(list, &text, &entry->text_size, 1, &listed, &id));
    REQUIRE(id != BLOOMLINE_NO_ENTRY && !(listed && entry->allows && !entry->is_own_exception));
    return BLOOMLINE_OK;
}

static bloomline_status check_range(void *list, const bloomline_address_range *range) {
    uint64_t listed = 1;
    const uint32_t last = __builtin_bswap32(blm_load32(range->last));
    REQUIRE(!bloomline_blocklist_check_ipv4(list, &last, 1, &listed, NULL) && listed);
    return BLOOMLINE_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const columns[] = {"url", "ip", "2"};
    if (size == 0) return 0;
    uint64_t digest = 0;
    bloomline_list_options options = BLOOMLINE_LIST_OPTIONS_INIT;
    options.column_count = data[0] & 3;
    options.columns = columns;
    options.flags = data[0] >> 2 & 7;
    options.notify = read_notice;
    options.context = &digest;

    bloomline_blocklist_builder *builder;
    REQUIRE(!bloomline_blocklist_builder_create(&builder));
    const bloomline_status status =
        bloomline_blocklist_add_text(builder, "list", data + 1, size - 1, &options);
    REQUIRE(status == BLOOMLINE_OK || status == BLOOMLINE_ERROR_INPUT ||
            status == BLOOMLINE_ERROR_LIMIT);
    REQUIRE(status == BLOOMLINE_OK || bloomline_blocklist_builder_count(builder) == 0);
    bloomline_blocklist *list;
    REQUIRE(!bloomline_blocklist_build(&list, builder, NULL));
    check_lines(list, (const char *)data + 1, size - 1);
    REQUIRE(!bloomline_blocklist_each_entry(list, check_entry, list));
    REQUIRE(
        !bloomline_blocklist_each_blocked_range(list, BLOOMLINE_RANGES_IPV4, check_range, list));
    bloomline_blocklist_free(list);
    bloomline_blocklist_builder_free(builder);
    return 0;
}
