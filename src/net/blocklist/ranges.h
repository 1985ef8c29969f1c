/* One family's prefixes and ranges. They are stored flattened: the address space is cut into
 * segments, each owned by the one range that decides it. So a lookup is one search, however many
 * prefix lengths there are. */
#ifndef BLM_BLOCKLIST_RANGES_H
#define BLM_BLOCKLIST_RANGES_H

#include "net/blocklist/table.h"
#include "support/bitmap.h"

struct blm_ranges {
    uint32_t count;
    const uint8_t *bounds; /* first and last address of each range */
    const uint16_t *origins;
    uint32_t segment_count;
    const uint8_t *starts;  /* rising, from 0 */
    const uint32_t *owners; /* a range, or BLM_NOT_FOUND */
    /* Made on opening, both by the top bits of an address. */
    uint64_t *touched;   /* whether any range reaches into this part of the space */
    uint32_t *directory; /* the segment in which this part begins */
    unsigned touched_shift, directory_shift;
    uint32_t *outlasting; /* made on opening: for each range, the last before it that ends later */
};

/* Checks the sections and indexes them. Close the ranges after a failure too. */
bloomline_status blm_ranges_open(struct blm_ranges *ranges, enum blm_family family,
                                 const struct blm_slice *sections, uint32_t flags);
void blm_ranges_close(struct blm_ranges *ranges);

/* How many ranges start at or before the address. */
uint32_t blm_ranges_begun(const struct blm_ranges *ranges, struct blm_address address);

/* The last of the first `begun` ranges that holds the address, or BLM_NOT_FOUND. */
uint32_t blm_ranges_covering(const struct blm_ranges *ranges, struct blm_address address,
                             uint32_t begun);

BLM_INLINE uint32_t blm_top_bits(blm_u128 address, enum blm_family family) {
    return (uint32_t)(family == BLM_IPV4 ? address : address >> 96);
}

/* The lookups need count > 0. */
BLM_INLINE bool blm_ranges_may_hold(const struct blm_ranges *ranges, uint32_t top_bits) {
    return blm_bit(ranges->touched, top_bits >> ranges->touched_shift);
}

BLM_INLINE const uint32_t *blm_ranges_part(const struct blm_ranges *ranges, blm_u128 address,
                                           enum blm_family family) {
    return &ranges->directory[blm_top_bits(address, family) >> ranges->directory_shift];
}

BLM_INLINE void blm_ranges_prefetch(const struct blm_ranges *ranges, blm_u128 address,
                                    enum blm_family family) {
    const uint32_t segment = *blm_ranges_part(ranges, address, family);
    __builtin_prefetch(ranges->starts + segment * blm_address_size(family));
    __builtin_prefetch(ranges->owners + segment);
}

/* The range that decides the address, or BLM_NOT_FOUND. */
BLM_INLINE uint32_t blm_ranges_find(const struct blm_ranges *ranges, blm_u128 address,
                                    enum blm_family family) {
    const uint32_t *part = blm_ranges_part(ranges, address, family);
    uint32_t segment = part[0];
    for (uint32_t left = part[1] - part[0] + 1; left > 1; left -= left / 2) {
        const uint32_t middle = segment + left / 2;
        segment = blm_bound_load(ranges->starts, middle, family) <= address ? middle : segment;
    }
    return ranges->owners[segment];
}

#endif
