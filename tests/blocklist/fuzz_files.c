/* Compiled files, as they are and with their checksums repaired, which reaches the validator and
 * the lookups behind it. */
#include "fuzz.h"
#include "net/blocklist/compiled.h"

static void name_entries(const bloomline_blocklist *list, unsigned place, uint32_t count) {
    for (uint32_t i = 0; i <= count; i++) {
        const bloomline_entry_id id = blm_entry_id(place, i, 0);
        char text[BLOOMLINE_ENTRY_TEXT_SIZE];
        REQUIRE(bloomline_blocklist_entry_text(list, id, text, sizeof text) < sizeof text);
        REQUIRE(strlen(bloomline_blocklist_entry_list(list, id)) < list->file.size);
    }
}

static bloomline_status check_entry(void *context, const bloomline_entry *entry) {
    REQUIRE(bloomline_blocklist_list_name(context, entry->list) && !entry->text[entry->text_size]);
    return BLOOMLINE_OK;
}

static bloomline_status check_range(void *context, const bloomline_address_range *range) {
    (void)context;
    REQUIRE(range->prefix_length >= 0);
    return BLOOMLINE_OK;
}

static void use(const uint8_t *data, size_t size, bloomline_screening screening) {
    enum { MOST = 128 };
    bloomline_blocklist_options options = BLOOMLINE_BLOCKLIST_OPTIONS_INIT;
    options.screening = screening;
    bloomline_blocklist *list;
    if (bloomline_blocklist_load_buffer(&list, data, size, &options) != BLOOMLINE_OK) return;

    static const char *const texts[] = {
        "192.0.2.1",   "0.0.0.0", "255.255.255.255", "198.51.100.7",      "::",
        "2001:db8::1", "ffff::",  "exact.example",   "a.ok.wild.example", "a.url.example/dir/a/b?q",
        "192.0.2.9/x"};
    uint64_t bitmap[BLOOMLINE_BITMAP_WORDS(MOST)];
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        const void *text = texts[i];
        const size_t text_size = strlen(texts[i]);
        REQUIRE(!bloomline_blocklist_check_texts(list, &text, &text_size, 1, bitmap, NULL));
    }
    /* The file ends in its own range bounds, which make good addresses. */
    uint32_t addresses[MOST] = {0};
    const size_t taken = blm_min(size, sizeof addresses);
    memcpy(addresses, data + size - taken, taken);
    REQUIRE(!bloomline_blocklist_check_ipv4(list, addresses, MOST, bitmap, NULL));
    REQUIRE(!bloomline_blocklist_check_ipv6(list, addresses, MOST / 4, bitmap, NULL));

    for (unsigned i = 0; i < BLM_TABLES; i++) name_entries(list, i, list->tables[i].count);
    for (unsigned i = 0; i < BLM_FAMILIES; i++)
        name_entries(list, BLM_RANGES_PLACE + i, list->ranges[i].count);
    REQUIRE(!bloomline_blocklist_each_entry(list, check_entry, list));
    REQUIRE(!bloomline_blocklist_each_blocked_range(
        list, BLOOMLINE_RANGES_IPV4 | BLOOMLINE_RANGES_IPV6 | BLOOMLINE_RANGES_AS_PREFIXES,
        check_range, NULL));
    bloomline_blocklist_free(list);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    use(data, size, BLOOMLINE_SCREEN_AUTO);
    struct blm_header header;
    if (size < sizeof header) return 0;
    memcpy(&header, data, sizeof header);
    size_t whole = sizeof header;
    for (size_t i = 0; i < BLM_SECTIONS; i++) {
        *blm_section_size(&header, i) %= 4096;
        whole += blm_padded(*blm_section_size(&header, i));
    }
    uint8_t *repaired = calloc(1, whole);
    REQUIRE(repaired);
    memcpy(repaired, data, blm_min(size, whole));
    header.body_checksum = bloomline_hash(repaired + sizeof header, whole - sizeof header, 0);
    header.header_checksum =
        bloomline_hash(&header, offsetof(struct blm_header, header_checksum), 0);
    memcpy(repaired, &header, sizeof header);
    use(repaired, whole, BLOOMLINE_SCREEN_NEVER);
    use(repaired, whole, BLOOMLINE_SCREEN_ALWAYS);
    free(repaired);
    return 0;
}
