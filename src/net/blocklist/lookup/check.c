/* The public checks: lookups, with their hits spread into a bitmap. */
#include "net/blocklist/lookup/tally.h"

enum item_kind { TEXTS, IPV4_ADDRESSES, IPV6_ADDRESSES };

struct items {
    enum item_kind kind;
    const void *data;
    const size_t *sizes;
    size_t count;
};

static size_t look_up_chunk(const bloomline_blocklist *list, struct items items, size_t first,
                            struct blm_hit *hits) {
    const size_t count = blm_min(items.count - first, BLM_CHUNK);
    if (items.kind == IPV4_ADDRESSES)
        return blm_lookup_ipv4(list, (const uint32_t *)items.data + first, count, hits);
    if (items.kind == IPV6_ADDRESSES)
        return blm_lookup_ipv6(list, (const uint8_t *)items.data + 16 * first, count, hits);
    return blm_lookup_texts(list, (const void *const *)items.data + first, items.sizes + first,
                            count, hits);
}

static bloomline_status spread_hits(const bloomline_blocklist *list, struct items items,
                                    uint64_t *bitmap, bloomline_entry_id *entries) {
    if (!list) return BLOOMLINE_ERROR_ARGUMENT;
    if (items.count == 0) return BLOOMLINE_OK;
    if (!bitmap || !items.data || (items.kind == TEXTS && !items.sizes))
        return BLOOMLINE_ERROR_ARGUMENT;
    blm_bitmap_clear(bitmap, items.count);
    for (size_t first = 0; first < items.count; first += BLM_CHUNK) {
        struct blm_hit hits[BLM_CHUNK];
        const size_t hit_count = look_up_chunk(list, items, first, hits);
        for (size_t i = 0; i < hit_count; i++) {
            blm_set_bit_if(bitmap, first + hits[i].index, hits[i].verdict == BLM_BLOCKED);
            if (entries) entries[first + hits[i].index] = hits[i].entry;
        }
    }
    return BLOOMLINE_OK;
}

static bloomline_status check(const bloomline_blocklist *list, struct items items, uint64_t *bitmap,
                              bloomline_entry_id *entries) {
    if (entries) memset(entries, 0, items.count * sizeof *entries);
    const bloomline_status status = spread_hits(list, items, bitmap, entries);
    if (status != BLOOMLINE_OK && bitmap) blm_bitmap_set_from(bitmap, 0, items.count);
    return status;
}

bloomline_status bloomline_blocklist_check_texts(const bloomline_blocklist *blocklist,
                                                 const void *const *texts, const size_t *sizes,
                                                 size_t count, uint64_t *bitmap,
                                                 bloomline_entry_id *entries) {
    return check(blocklist, (struct items){TEXTS, texts, sizes, count}, bitmap, entries);
}

bloomline_status bloomline_blocklist_check_ipv4(const bloomline_blocklist *blocklist,
                                                const uint32_t *addresses, size_t count,
                                                uint64_t *bitmap, bloomline_entry_id *entries) {
    return check(blocklist, (struct items){IPV4_ADDRESSES, addresses, NULL, count}, bitmap,
                 entries);
}

bloomline_status bloomline_blocklist_check_ipv6(const bloomline_blocklist *blocklist,
                                                const void *addresses, size_t count,
                                                uint64_t *bitmap, bloomline_entry_id *entries) {
    return check(blocklist, (struct items){IPV6_ADDRESSES, addresses, NULL, count}, bitmap,
                 entries);
}
