/* Part of template.h: lookups in the lines of a static filter. Keys go in groups through five
 * stages, each some groups behind the one before, so that none waits for memory or a store. */
#ifndef BLM_FUSE_LOOP_H
#define BLM_FUSE_LOOP_H

#include "kernel/hash/hash_loop.h"
#include "kernel/probe/fuse_layout.h"

enum {
    FUSE_GROUP = 8,
    FUSE_LOCATE_LAG = 1,
    FUSE_PREFETCH_LAG = FUSE_LOCATE_LAG + 1,
    FUSE_FETCH_LAG = FUSE_PREFETCH_LAG + BLM_PREFETCH_KEYS / FUSE_GROUP,
    FUSE_COMPARE_LAG = FUSE_FETCH_LAG + 1,
    FUSE_RING = 8
};

_Static_assert(FUSE_COMPARE_LAG < FUSE_RING, "a group would be overwritten before its last stage");

struct fuse_group {
    _Alignas(64) uint64_t codes[FUSE_GROUP];
    uint64_t entries[FUSE_GROUP];               /* the shard's number; then its entry */
    uint64_t slots[BLM_FUSE_SLOTS][FUSE_GROUP]; /* each one's offset; then the bytes there */
    uint64_t shifts[BLM_FUSE_SLOTS][FUSE_GROUP];
};

/* Makes values go through memory. Moving them between vector and general registers costs more. */
BLM_INLINE void fuse_spill(struct fuse_group *group) {
    __asm__("" : "+m"(*group));
}

/* Replaces each of a group's numbers by the 8 bytes at base + scale * number. */
BLM_INLINE void fuse_look_up(uint64_t *numbers, const uint8_t *base, size_t scale) {
#pragma GCC unroll 8
    for (size_t i = 0; i < FUSE_GROUP; i++) {
        numbers[i] = blm_load64(base + scale * numbers[i]);
        __asm__("" : "+m"(numbers[i]));
    }
}

BLM_INLINE void fuse_find_entries(const struct blm_fuse *fuse, const uint8_t *bits,
                                  const uint64_t *hashes, struct fuse_group *group) {
    for (size_t i = 0; i < FUSE_GROUP; i += LANE_COUNT) {
        const lanes code = blm_fuse_code(load_lanes(hashes + i));
        store_lanes(group->codes + i, code);
        store_lanes(group->entries + i, blm_fuse_shard(fuse, code));
    }
    fuse_spill(group);
    fuse_look_up(group->entries, bits + fuse->directory_offset, sizeof(uint64_t));
}

BLM_INLINE void fuse_locate(const struct blm_fuse *fuse, struct fuse_group *group) {
    for (size_t i = 0; i < FUSE_GROUP; i += LANE_COUNT) {
        const struct blm_fuse_place place =
            blm_fuse_safe_place(fuse, load_lanes(group->codes + i), load_lanes(group->entries + i));
#pragma GCC unroll 4
        for (size_t slot = 0; slot < BLM_FUSE_SLOTS; slot++) {
            const struct blm_fuse_read read = blm_fuse_front(fuse, &place, slot);
            store_lanes(group->slots[slot] + i, read.offset);
            store_lanes(group->shifts[slot] + i, read.shift);
        }
    }
    fuse_spill(group);
}

/* Prefetches a quarter of a group's lines. The CPU has room for few misses at once and stalls at
 * the next, so the quarters go between the other stages. */
BLM_INLINE void fuse_prefetch(bool is_far, const uint8_t *bits, const struct fuse_group *group,
                              size_t quarter) {
#pragma GCC unroll 4
    for (size_t i = 0; i < FUSE_GROUP / 2; i++)
        blm_prefetch_from(is_far, bits + group->slots[i % 2 * 2][2 * quarter + i / 2]);
}

BLM_INLINE void fuse_fetch(const uint8_t *bits, struct fuse_group *group, size_t pair) {
    fuse_look_up(group->slots[2 * pair], bits, 1);
    fuse_look_up(group->slots[2 * pair + 1], bits, 1);
}

BLM_INLINE uint8_t fuse_compare(const struct blm_fuse *fuse, const struct fuse_group *group) {
    unsigned absent = 0;
    for (size_t i = 0; i < FUSE_GROUP; i += LANE_COUNT) {
        lanes sum = load_lanes(group->codes + i);
#pragma GCC unroll 4
        for (size_t slot = 0; slot < BLM_FUSE_SLOTS; slot++)
            sum ^= load_lanes(group->slots[slot] + i) >> load_lanes(group->shifts[slot] + i);
        absent |= nonzero_mask(sum & ((UINT64_C(1) << fuse->front_bits) - 1)) << i;
    }
    return (uint8_t)~absent;
}

/* NULL past the last group, and before the first, where the number has wrapped around. */
BLM_INLINE struct fuse_group *fuse_at(struct fuse_group *ring, size_t number, size_t groups) {
    return number < groups ? &ring[number % FUSE_RING] : NULL;
}

/* ---- A table of one shard lies in the cache, so its lookups are bound by their arithmetic. Its
 * one entry is read and checked once, and its loop has no stage that waits. ---- */

enum { FUSE_RUN = 64 };

/* Where a slot is a whole byte, it needs no shift. */
BLM_INLINE unsigned fuse_compare_bytes(const uint8_t *bits, const struct fuse_group *group) {
    unsigned present = 0;
#pragma GCC unroll 8
    for (size_t i = FUSE_GROUP; i-- > 0;) {
        uint8_t sum = (uint8_t)group->codes[i];
#pragma GCC unroll 4
        for (size_t slot = 0; slot < BLM_FUSE_SLOTS; slot++) sum ^= bits[group->slots[slot][i]];
        present = 2 * present + (sum == 0);
    }
    return present;
}

BLM_INLINE unsigned fuse_compare_words(const struct blm_fuse *fuse, const uint8_t *bits,
                                       const struct fuse_group *group) {
    unsigned absent = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < FUSE_GROUP; i += LANE_COUNT) {
        lanes sum = load_lanes(group->codes + i);
#pragma GCC unroll 4
        for (size_t slot = 0; slot < BLM_FUSE_SLOTS; slot++) {
            const uint8_t *from[LANE_COUNT];
            for (size_t lane = 0; lane < LANE_COUNT; lane++)
                from[lane] = bits + group->slots[slot][i + lane];
            sum ^= load_words(from) >> load_lanes(group->shifts[slot] + i);
        }
        absent |= nonzero_mask(sum & ((UINT64_C(1) << fuse->front_bits) - 1)) << i;
    }
    return ~absent;
}

BLM_INLINE void fuse_locate_near(const struct blm_fuse *fuse, struct fuse_group *group, lanes entry,
                                 bool in_bytes) {
#pragma GCC unroll 2
    for (size_t i = 0; i < FUSE_GROUP; i += LANE_COUNT) {
        const struct blm_fuse_place place =
            blm_fuse_place(fuse, load_lanes(group->codes + i), entry);
#pragma GCC unroll 4
        for (size_t slot = 0; slot < BLM_FUSE_SLOTS; slot++) {
            const lanes number = (slot % 2 ? place.high : place.low)[slot / 2];
            const lanes line = place.lines[slot / 2];
            const lanes bit = (line << 9) + mul32(number, splat(fuse->front_bits));
            store_lanes(group->slots[slot] + i, in_bytes ? (line << 6) + number : bit >> 3);
            if (!in_bytes) store_lanes(group->shifts[slot] + i, bit & 7);
        }
    }
}

/* For a table of one shard, and a multiple of FUSE_RUN keys. The directory pads the last read. */
BLM_INLINE void fuse_contains_near(struct blm_fuse fuse, const uint8_t *bits,
                                   const uint64_t *hashes, size_t count, uint8_t *answers,
                                   bool in_bytes) {
    const lanes entry = splat(blm_load64(bits + fuse.directory_offset));
    if (in_bytes) fuse.slots_per_line = BLM_BLOCK_SIZE;
    struct fuse_group ring[4] = {0};
    const size_t groups = count / FUSE_GROUP;
#pragma GCC unroll 1
    for (size_t step = 0; step < groups + 3; step++) {
        const uint64_t *next = hashes + blm_min(step, groups - 1) * FUSE_GROUP;
        for (size_t i = 0; i < FUSE_GROUP; i += LANE_COUNT)
            store_lanes(ring[step % 4].codes + i, blm_fuse_code(load_lanes(next + i)));
        fuse_locate_near(&fuse, &ring[(step - 1) % 4], entry, in_bytes);
        __asm__("" : "+m"(ring));
        const struct fuse_group *located = &ring[(step - 3) % 4];
        answers[blm_max(step, 3) - 3] =
            (uint8_t)(in_bytes ? fuse_compare_bytes(bits, located)
                               : fuse_compare_words(&fuse, bits, located));
    }
}

/* Whether the table is one shard, which lies inside its lines. */
BLM_INLINE bool fuse_is_near(const struct blm_fuse *fuse, const uint8_t *bits) {
    const uint64_t entry = blm_load64(bits + fuse->directory_offset);
    const uint64_t segments = blm_max(entry & 0xFFFF, 1) + 1;
    return fuse->shards == 1 &&
           (entry >> 32) + blm_max(segments * (entry >> 16 & 255), 1) <= fuse->lines;
}

/* For a table that has lines, and at least one key. Keys that pass here must still be held against
 * the back, if the table has one. */
static void fuse_contains(const struct blm_table *table, const uint64_t *hashes, size_t count,
                          uint64_t *bitmap) {
    const bool is_far = blm_table_is_far(table);
    const struct blm_fuse fuse = blm_fuse_of(table);
    const uint8_t *bits = table->bits;
    if (count >= FUSE_RUN && fuse_is_near(&fuse, bits)) {
        const size_t whole = count - count % FUSE_RUN;
        if (fuse.front_bits == 8)
            fuse_contains_near(fuse, bits, hashes, whole, (uint8_t *)bitmap, true);
        else
            fuse_contains_near(fuse, bits, hashes, whole, (uint8_t *)bitmap, false);
        hashes += whole, bitmap += whole / 64, count -= whole;
        if (count == 0) return;
    }
    const size_t groups = (count + FUSE_GROUP - 1) / FUSE_GROUP;
    const size_t prefetched = blm_table_wants_prefetch(table) ? groups : 0;
    struct fuse_group ring[FUSE_RING];
    uint64_t last[FUSE_GROUP] = {0};
    memcpy(last, hashes + count - count % FUSE_GROUP, count % FUSE_GROUP * sizeof *last);
    bitmap[(count - 1) / 64] = 0;
    for (size_t step = 0; step < groups + FUSE_COMPARE_LAG; step++) {
        struct fuse_group *entering = fuse_at(ring, step, groups);
        struct fuse_group *entered = fuse_at(ring, step - FUSE_LOCATE_LAG, groups);
        struct fuse_group *located = fuse_at(ring, step - FUSE_PREFETCH_LAG, prefetched);
        struct fuse_group *arrived = fuse_at(ring, step - FUSE_FETCH_LAG, groups);
        struct fuse_group *fetched = fuse_at(ring, step - FUSE_COMPARE_LAG, groups);
        const uint64_t *next = step < count / FUSE_GROUP ? hashes + step * FUSE_GROUP : last;
        if (located) fuse_prefetch(is_far, bits, located, 0);
        if (entering) fuse_find_entries(&fuse, bits, next, entering);
        if (located) fuse_prefetch(is_far, bits, located, 1);
        if (entered) fuse_locate(&fuse, entered);
        if (located) fuse_prefetch(is_far, bits, located, 2);
        if (arrived) fuse_fetch(bits, arrived, 0);
        if (located) fuse_prefetch(is_far, bits, located, 3);
        if (arrived) fuse_fetch(bits, arrived, 1);
        if (fetched) ((uint8_t *)bitmap)[step - FUSE_COMPARE_LAG] = fuse_compare(&fuse, fetched);
    }
    if (count % 64) bitmap[count / 64] &= (UINT64_C(1) << count % 64) - 1;
}

#endif
