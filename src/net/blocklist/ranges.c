#include "net/blocklist/ranges.h"

#include <stdlib.h>

#include "support/memory.h"

/* The bitmap has about 2^7 bits a segment, down to one for each IPv4 /24. */
enum { TOUCHED_EXTRA_BITS = 7, FINEST_TOUCHED_SHIFT = 8 };

static size_t parts(unsigned shift) {
    return (size_t)1 << (32 - shift);
}

static size_t touched_size(const struct blm_ranges *ranges) {
    return parts(ranges->touched_shift) / 8;
}

static size_t directory_size(const struct blm_ranges *ranges) {
    return (parts(ranges->directory_shift) + 1) * sizeof(uint32_t);
}

static bool is_sound(const struct blm_ranges *ranges, enum blm_family family) {
    for (size_t i = 0; i < ranges->count; i++)
        if (blm_bound_load(ranges->bounds, 2 * i, family) >
            blm_bound_load(ranges->bounds, 2 * i + 1, family))
            return false;
    blm_u128 previous = 0;
    for (size_t i = 0; i < ranges->segment_count; i++) {
        const blm_u128 start = blm_bound_load(ranges->starts, i, family);
        if (i ? start <= previous : start != 0) return false;
        if (ranges->owners[i] >= ranges->count && ranges->owners[i] != BLM_NOT_FOUND) return false;
        previous = start;
    }
    return true;
}

static void set_bits(uint64_t *bitmap, size_t first, size_t last) {
    for (size_t word = first / 64; word <= last / 64; word++) {
        const uint64_t from_first = word == first / 64 ? UINT64_MAX << first % 64 : UINT64_MAX;
        const uint64_t to_last = word == last / 64 ? UINT64_MAX >> (63 - last % 64) : UINT64_MAX;
        bitmap[word] |= from_first & to_last;
    }
}

static void index_segments(struct blm_ranges *ranges, enum blm_family family) {
    size_t next_part = 0;
    for (uint32_t i = 0; i < ranges->segment_count; i++) {
        const uint32_t first = blm_top_bits(blm_bound_load(ranges->starts, i, family), family);
        const uint32_t last =
            i + 1 < ranges->segment_count
                ? blm_top_bits(blm_bound_load(ranges->starts, i + 1, family) - 1, family)
                : UINT32_MAX;
        while (next_part <= last >> ranges->directory_shift) ranges->directory[next_part++] = i;
        if (ranges->owners[i] != BLM_NOT_FOUND)
            set_bits(ranges->touched, first >> ranges->touched_shift,
                     last >> ranges->touched_shift);
    }
    ranges->directory[next_part] = ranges->segment_count - 1;
}

static blm_u128 end_of(const struct blm_ranges *ranges, uint32_t index, enum blm_family family) {
    return blm_bound_load(ranges->bounds, 2 * (size_t)index + 1, family);
}

uint32_t blm_ranges_begun(const struct blm_ranges *ranges, struct blm_address address) {
    uint32_t begun = 0;
    for (uint32_t end = ranges->count; begun < end;) {
        const uint32_t middle = begun + (end - begun) / 2;
        if (blm_bound_load(ranges->bounds, 2 * (size_t)middle, address.family) <= address.value)
            begun = middle + 1;
        else
            end = middle;
    }
    return begun;
}

uint32_t blm_ranges_covering(const struct blm_ranges *ranges, struct blm_address address,
                             uint32_t begun) {
    uint32_t at = begun ? begun - 1 : BLM_NOT_FOUND;
    while (at != BLM_NOT_FOUND && end_of(ranges, at, address.family) < address.value)
        at = ranges->outlasting[at];
    return at;
}

static void index_ends(struct blm_ranges *ranges, enum blm_family family) {
    for (uint32_t i = 0; i < ranges->count; i++) {
        const blm_u128 end = end_of(ranges, i, family);
        ranges->outlasting[i] =
            end == blm_last_address(family)
                ? BLM_NOT_FOUND
                : blm_ranges_covering(ranges, (struct blm_address){end + 1, family}, i);
    }
}

bloomline_status blm_ranges_open(struct blm_ranges *ranges, enum blm_family family,
                                 const struct blm_slice *sections, uint32_t flags) {
    const size_t count = sections[BLM_RANGE_ORIGINS].size / sizeof(uint16_t);
    const size_t segments = sections[BLM_OWNERS].size / sizeof(uint32_t);
    *ranges = (struct blm_ranges){.count = (uint32_t)count,
                                  .bounds = sections[BLM_BOUNDS].data,
                                  .origins = sections[BLM_RANGE_ORIGINS].data,
                                  .segment_count = (uint32_t)segments,
                                  .starts = sections[BLM_STARTS].data,
                                  .owners = sections[BLM_OWNERS].data};
    if (count > BLM_MAX_ENTRIES || segments > 2 * count + 1 || (count == 0) != (segments == 0) ||
        sections[BLM_RANGE_ORIGINS].size != count * sizeof(uint16_t) ||
        sections[BLM_OWNERS].size != segments * sizeof(uint32_t) ||
        sections[BLM_BOUNDS].size != 2 * count * blm_address_size(family) ||
        sections[BLM_STARTS].size != segments * blm_address_size(family) ||
        !is_sound(ranges, family))
        return BLOOMLINE_ERROR_CORRUPT;
    if (count == 0) return BLOOMLINE_OK;

    unsigned shift = 24;
    while (shift > FINEST_TOUCHED_SHIFT && parts(shift) < segments) shift--;
    ranges->directory_shift = shift;
    ranges->touched_shift = (unsigned)blm_max(shift - TOUCHED_EXTRA_BITS, FINEST_TOUCHED_SHIFT);
    const bool huge_pages = !(flags & BLOOMLINE_NO_HUGE_PAGES);
    ranges->touched = blm_pages_allocate(touched_size(ranges), huge_pages);
    ranges->directory = blm_pages_allocate(directory_size(ranges), huge_pages);
    ranges->outlasting = calloc(count, sizeof *ranges->outlasting);
    if (!ranges->touched || !ranges->directory || !ranges->outlasting)
        return BLOOMLINE_ERROR_MEMORY;
    index_ends(ranges, family);
    index_segments(ranges, family);
    return BLOOMLINE_OK;
}

void blm_ranges_close(struct blm_ranges *ranges) {
    free(ranges->outlasting);
    blm_pages_free(ranges->touched, touched_size(ranges));
    blm_pages_free(ranges->directory, directory_size(ranges));
}
