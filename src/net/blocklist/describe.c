/* What a blocklist holds, in counts and entry by entry. */
#include "net/blocklist/holders.h"
#include "support/numerals.h"
#include "support/sized_struct.h"

bloomline_status bloomline_blocklist_describe(const bloomline_blocklist *blocklist,
                                              bloomline_blocklist_info *out) {
    if (!blocklist) return BLOOMLINE_ERROR_ARGUMENT;
    const bloomline_blocklist_info info = {
        .lists = blocklist->list_count,
        .ipv4_addresses = blocklist->tables[BLM_IPV4_TABLE].count,
        .ipv4_ranges = blocklist->ranges[BLM_IPV4].count,
        .ipv6_addresses = blocklist->tables[BLM_IPV6_TABLE].count,
        .ipv6_ranges = blocklist->ranges[BLM_IPV6].count,
        .names = blocklist->header.names,
        .wildcard_names = blocklist->header.wildcard_names,
        .urls = blocklist->header.urls,
        .allow_entries = blocklist->header.allow_entries,
        .bytes = blocklist->file.size,
        .fpr = blocklist->header.fpr};
    return blm_struct_write(out, &info, sizeof info) ? BLOOMLINE_OK : BLOOMLINE_ERROR_ARGUMENT;
}

bloomline_status bloomline_blocklist_list_sizes(const bloomline_blocklist *blocklist,
                                                uint64_t *sizes) {
    if (!blocklist || !sizes) return BLOOMLINE_ERROR_ARGUMENT;
    for (size_t i = 0; i < blocklist->list_count; i++)
        sizes[i] = blocklist->list_sizes ? blocklist->list_sizes[i] : 0;
    if (blocklist->list_sizes) return BLOOMLINE_OK;
    const struct blm_header *header = &blocklist->header;
    for (unsigned place = 0; place < BLM_FILTER_ONLY_PLACE; place++) {
        const uint16_t *origins = blm_origins_at(blocklist, place);
        if (place == BLM_TEXT_TABLE && blocklist->list_count == 1) /* the table may be left out */
            sizes[0] += header->names + header->wildcard_names + header->urls;
        else
            for (uint32_t i = 0; i < blm_count_at(blocklist, place); i++)
                sizes[origins[i] % BLM_MAX_LISTS]++;
    }
    return BLOOMLINE_OK;
}

size_t bloomline_blocklist_entry_list_index(const bloomline_blocklist *blocklist,
                                            bloomline_entry_id entry) {
    const unsigned place = blm_entry_place(entry);
    const size_t named = entry >> BLM_ID_LIST_SHIFT;
    if (!blocklist || blm_entry_verdict(entry) == BLM_UNLISTED ||
        (uint32_t)entry >= blm_count_at(blocklist, place) || named > blocklist->list_count)
        return SIZE_MAX;
    return named ? named - 1
                 : (size_t)blm_origins_at(blocklist, place)[(uint32_t)entry] % BLM_MAX_LISTS;
}

const char *bloomline_blocklist_entry_list(const bloomline_blocklist *blocklist,
                                           bloomline_entry_id entry) {
    const size_t index = bloomline_blocklist_entry_list_index(blocklist, entry);
    return index == SIZE_MAX ? "" : blocklist->list_names[index];
}

const char *bloomline_blocklist_list_name(const bloomline_blocklist *blocklist, size_t index) {
    return blocklist && index < blocklist->list_count ? blocklist->list_names[index] : NULL;
}

static size_t write_range(char *text, enum blm_family family, blm_u128 first, blm_u128 last) {
    size_t size = blm_format_address((struct blm_address){first, family}, text);
    if (first == last) return size;
    const int length = blm_prefix_length(family, first, last);
    text[size++] = length < 0 ? '-' : '/';
    if (length >= 0) {
        char *end = blm_write_decimal(text + size, (unsigned)length);
        *end = '\0';
        return (size_t)(end - text);
    }
    return size + blm_format_address((struct blm_address){last, family}, text + size);
}

/* Writes a string of at most BLOOMLINE_ENTRY_TEXT_SIZE bytes, and returns its length. */
static size_t write_entry(const bloomline_blocklist *list, bloomline_entry_id entry, char *text) {
    const unsigned place = blm_entry_place(entry);
    const uint32_t index = (uint32_t)entry;
    if (place >= BLM_RANGES_PLACE) {
        const enum blm_family family = place - BLM_RANGES_PLACE;
        const uint8_t *bounds = list->ranges[family].bounds;
        return write_range(text, family, blm_bound_load(bounds, 2 * (size_t)index, family),
                           blm_bound_load(bounds, 2 * (size_t)index + 1, family));
    }
    if (place != BLM_TEXT_TABLE) {
        const blm_u128 address = blm_table_address(&list->tables[place], index, place);
        return write_range(text, place, address, address);
    }
    const struct blm_text key = blm_table_key(&list->tables[place], index);
    const size_t star = key.at[0] == '.';
    text[0] = '*';
    memcpy(text + star, key.at, key.size);
    text[star + key.size] = '\0';
    return star + key.size;
}

size_t bloomline_blocklist_entry_text(const bloomline_blocklist *blocklist,
                                      bloomline_entry_id entry, char *text, size_t size) {
    char whole[BLOOMLINE_ENTRY_TEXT_SIZE];
    const bool exists = bloomline_blocklist_entry_list_index(blocklist, entry) != SIZE_MAX;
    const size_t length = exists ? write_entry(blocklist, entry, whole) : 0;
    if (text && size) *(char *)mempcpy(text, whole, blm_min(length, size - 1)) = '\0';
    return length;
}

static bloomline_entry_kind kind_of(unsigned place, struct blm_text text) {
    if (place == BLM_TEXT_TABLE && blm_has(text, '/')) return BLOOMLINE_ENTRY_URL;
    if (blm_starts_with(text, "*" BLM_SUBDOMAINS_MARK)) return BLOOMLINE_ENTRY_SUBDOMAINS;
    if (place == BLM_TEXT_TABLE)
        return text.at[0] == '*' ? BLOOMLINE_ENTRY_WILDCARD : BLOOMLINE_ENTRY_NAME;
    return place % BLM_RANGES_PLACE == BLM_IPV4 ? BLOOMLINE_ENTRY_IPV4 : BLOOMLINE_ENTRY_IPV6;
}

/* Versions 1 and 2 do not mark their aliases. Only they put an escape in a name, but a URL's host
 * can have one of its own, and is then an alias if it converts to another key. */
static bool is_alias(const struct blm_entry_table *table, struct blm_text key) {
    const size_t host_end = blm_find(key, '/');
    if (!blm_has(blm_head(key, host_end), '%')) return false;
    if (host_end == key.size) return true;
    char room[BLM_CANONICAL_ROOM];
    struct blm_canonical form;
    blm_canonicalize_text(&form, room, key);
    const struct blm_text converted = {form.text, form.size};
    const uint32_t tag = blm_hash_tag(bloomline_hash(form.text, form.size, 0));
    return !blm_has(blm_head(converted, form.host_end), '%') &&
           blm_table_find_key(table, tag, converted) != BLM_NOT_FOUND;
}

static bloomline_status visit_entry(const bloomline_blocklist *list, unsigned place, uint32_t index,
                                    bloomline_entry_visitor *visit, void *context) {
    char text[BLOOMLINE_ENTRY_TEXT_SIZE];
    bloomline_entry entry = {.text = text};
    entry.id = blm_decide_entry(list, place, index, &entry.is_own_exception);
    entry.allows = blm_entry_verdict(entry.id) == BLM_ALLOWED;
    entry.list = bloomline_blocklist_entry_list_index(list, entry.id);
    entry.text_size = write_entry(list, entry.id, text);
    const struct blm_text written = {text, entry.text_size};
    entry.kind = kind_of(place, written);
    if (place == BLM_TEXT_TABLE && is_alias(&list->tables[place], written)) return BLOOMLINE_OK;
    return visit(context, &entry);
}

bloomline_status bloomline_blocklist_each_entry(const bloomline_blocklist *blocklist,
                                                bloomline_entry_visitor *visit, void *context) {
    if (!blocklist || !visit) return BLOOMLINE_ERROR_ARGUMENT;
    for (unsigned place = 0; place < BLM_FILTER_ONLY_PLACE; place++) {
        for (uint32_t i = 0; i < blm_count_at(blocklist, place); i++) {
            const bloomline_status status = visit_entry(blocklist, place, i, visit, context);
            if (status != BLOOMLINE_OK) return status;
        }
    }
    return BLOOMLINE_OK;
}
