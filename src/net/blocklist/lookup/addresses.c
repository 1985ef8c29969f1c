/* Lookups of binary addresses. Single addresses come first, so a hit names the closest entry. */
#include "net/blocklist/holders.h"
#include "net/blocklist/lookup/tally.h"
#include "support/xxh3.h"

BLM_INLINE size_t item_of(const uint16_t *items, size_t index) {
    return items ? items[index] : index;
}

static void tally_single_ipv4(struct blm_tally *tally, const bloomline_blocklist *list,
                              const uint32_t *addresses, const uint16_t *items, size_t count) {
    const struct blm_entry_table table = list->tables[BLM_IPV4_TABLE];
    size_t candidates[BLM_CHUNK];
    count = blm_screen(&table, list->screening, bloomline_keys_u32(addresses, count), candidates);
    for (size_t i = 0; i < count; i++)
        blm_table_prefetch_directory(&table, blm_ipv4_tag(addresses[candidates[i]]));
    for (size_t i = 0; i < count; i++)
        blm_table_prefetch_tags(&table, blm_ipv4_tag(addresses[candidates[i]]));

    /* Without allow entries the origin is not needed yet, which saves a cache miss a hit. */
    const bool may_allow = list->header.allow_entries;
    for (size_t i = 0; i < count; i++) {
        const uint32_t found = blm_table_find_tag(&table, blm_ipv4_tag(addresses[candidates[i]]));
        if (found != BLM_NOT_FOUND)
            blm_tally_note(
                tally, item_of(items, candidates[i]),
                blm_entry_id(BLM_IPV4_TABLE, found, may_allow ? table.origins[found] : 0));
    }
}

static void tally_single_ipv6(struct blm_tally *tally, const bloomline_blocklist *list,
                              const uint8_t *addresses, const uint16_t *items, size_t count) {
    const struct blm_entry_table *table = &list->tables[BLM_IPV6_TABLE];
    uint64_t hashes[BLM_CHUNK];
    size_t candidates[BLM_CHUNK];
    count = blm_screen(table, list->screening, bloomline_keys_fixed(addresses, 16, 16, count),
                       candidates);
    for (size_t i = 0; i < count; i++) {
        hashes[i] = XXH3_64bits(addresses + 16 * candidates[i], 16);
        blm_table_prefetch_directory(table, blm_hash_tag(hashes[i]));
    }
    for (size_t i = 0; i < count; i++) blm_table_prefetch_tags(table, blm_hash_tag(hashes[i]));
    for (size_t i = 0; i < count; i++) {
        const size_t at = candidates[i];
        const struct blm_text key = {(const char *)addresses + 16 * at, 16};
        const uint32_t found = blm_table_find_key(table, blm_hash_tag(hashes[i]), key);
        if (found != BLM_NOT_FOUND)
            blm_tally_note(tally, item_of(items, at),
                           blm_entry_id(BLM_IPV6_TABLE, found, table->origins[found]));
    }
}

BLM_INLINE blm_u128 address_at(const void *addresses, size_t index, enum blm_family family) {
    if (family == BLM_IPV4) return ((const uint32_t *)addresses)[index];
    return blm_ipv6_load((const uint8_t *)addresses + 16 * index);
}

BLM_INLINE void tally_ranges(struct blm_tally *tally, const bloomline_blocklist *list,
                             enum blm_family family, const void *addresses, const uint16_t *items,
                             size_t count) {
    const struct blm_ranges ranges = list->ranges[family];
    uint16_t candidates[BLM_CHUNK];
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        candidates[kept] = (uint16_t)i;
        kept +=
            blm_ranges_may_hold(&ranges, blm_top_bits(address_at(addresses, i, family), family));
    }
    for (size_t i = 0; i < kept; i++)
        /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): it takes a bit to be more than 1 */
        blm_ranges_prefetch(&ranges, address_at(addresses, candidates[i], family), family);
    for (size_t i = 0; i < kept; i++) {
        const uint32_t found =
            blm_ranges_find(&ranges, address_at(addresses, candidates[i], family), family);
        if (found != BLM_NOT_FOUND)
            blm_tally_note(tally, item_of(items, candidates[i]),
                           blm_entry_id(BLM_RANGES_PLACE + family, found, ranges.origins[found]));
    }
}

void blm_tally_ipv4(struct blm_tally *tally, const bloomline_blocklist *list,
                    const uint32_t *addresses, const uint16_t *items, size_t count) {
    if (count == 0) return;
    if (list->tables[BLM_IPV4_TABLE].count) tally_single_ipv4(tally, list, addresses, items, count);
    if (list->ranges[BLM_IPV4].count) tally_ranges(tally, list, BLM_IPV4, addresses, items, count);
}

static void tally_mapped_ipv4(struct blm_tally *tally, const bloomline_blocklist *list,
                              const uint8_t *addresses, const uint16_t *items, size_t count) {
    uint32_t mapped[BLM_CHUNK];
    uint16_t mapped_items[BLM_CHUNK];
    size_t mapped_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (blm_load64(addresses + 16 * i)) continue;
        const blm_u128 address = blm_ipv6_load(addresses + 16 * i);
        if (!blm_is_ipv4_mapped(address)) continue;
        mapped[mapped_count] = (uint32_t)address;
        mapped_items[mapped_count++] = (uint16_t)item_of(items, i);
    }
    if (mapped_count) blm_tally_ipv4(tally, list, mapped, mapped_items, mapped_count);
}

void blm_tally_ipv6(struct blm_tally *tally, const bloomline_blocklist *list,
                    const uint8_t *addresses, const uint16_t *items, size_t count) {
    if (count == 0) return;
    tally_mapped_ipv4(tally, list, addresses, items, count);
    if (list->tables[BLM_IPV6_TABLE].count) tally_single_ipv6(tally, list, addresses, items, count);
    if (list->ranges[BLM_IPV6].count) tally_ranges(tally, list, BLM_IPV6, addresses, items, count);
}

size_t blm_lookup_ipv4(const bloomline_blocklist *list, const uint32_t *addresses, size_t count,
                       struct blm_hit *hits) {
    size_t hit_count = 0;
    for (size_t first = 0; first < count; first += BLM_CHUNK) {
        struct blm_tally tally;
        blm_tally_start(&tally);
        blm_tally_ipv4(&tally, list, addresses + first, NULL, blm_min(count - first, BLM_CHUNK));
        hit_count += blm_tally_emit(&tally, first, hits + hit_count);
    }
    if (list->has_own_exceptions) blm_review_addresses(list, BLM_IPV4, addresses, hits, hit_count);
    return hit_count;
}

size_t blm_lookup_ipv6(const bloomline_blocklist *list, const void *addresses, size_t count,
                       struct blm_hit *hits) {
    size_t hit_count = 0;
    for (size_t first = 0; first < count; first += BLM_CHUNK) {
        struct blm_tally tally;
        blm_tally_start(&tally);
        blm_tally_ipv6(&tally, list, (const uint8_t *)addresses + 16 * first, NULL,
                       blm_min(count - first, BLM_CHUNK));
        hit_count += blm_tally_emit(&tally, first, hits + hit_count);
    }
    if (list->has_own_exceptions) blm_review_addresses(list, BLM_IPV6, addresses, hits, hit_count);
    return hit_count;
}
