/* Part of template.h: cuckoo lookups, where one 8-byte load holds a whole bucket. */
#ifndef BLM_CUCKOO_LOOP_H
#define BLM_CUCKOO_LOOP_H

#include "kernel/probe/block_loop.h"
#include "kernel/probe/cuckoo_layout.h"

struct cuckoo_chunk {
    _Alignas(64) uint64_t offsets[2][CHUNK]; /* of each bucket's first byte; then its contents */
    uint64_t shifts[2][CHUNK];               /* of the bucket in that byte */
    uint64_t wanted[CHUNK];                  /* the fingerprint, in all four slots */
};

struct cuckoo_shape {
    const uint8_t *bits;
    uint64_t buckets;
    uint64_t width;
    uint64_t slot_ones; /* the lowest bit of each slot */
};

BLM_INLINE void cuckoo_locate(struct cuckoo_shape shape, const uint64_t *hashes,
                              struct cuckoo_chunk *chunk, size_t first) {
    const lanes buckets = splat(shape.buckets);
    for (size_t i = first; i < first + GROUP; i += LANE_COUNT) {
        const lanes hash = load_lanes(hashes + i);
        const lanes fingerprint =
            BLM_CUCKOO_FINGERPRINT(mul32, hash, splat((UINT64_C(1) << shape.width) - 1));
        const lanes home = BLM_CUCKOO_BUCKET(mul32, hash, buckets);
        const lanes other =
            BLM_CUCKOO_SUM(mul32, fingerprint, splat(BLM_CUCKOO_ODD), buckets) - home;
        const lanes both[2] = {home, other + (buckets & other >> 32)};
        for (size_t side = 0; side < 2; side++) {
            const lanes bit = mul32(both[side], splat(BLM_CUCKOO_SLOTS * shape.width));
            store_lanes(chunk->offsets[side] + i, bit >> 3);
            store_lanes(chunk->shifts[side] + i, bit & 7);
        }
        store_lanes(chunk->wanted + i, fingerprint * shape.slot_ones);
    }
    __asm__("" : "+m"(*chunk));
}

BLM_INLINE void cuckoo_prefetch(struct cuckoo_shape shape, const struct cuckoo_chunk *chunk,
                                size_t first) {
#pragma GCC unroll 16
    for (size_t i = 0; i < 2 * GROUP; i++) {
        const uint8_t *bucket = shape.bits + chunk->offsets[i % 2][first + i / 2];
        blm_prefetch(bucket);
        blm_prefetch(bucket + 7); /* the load may cross a cache line */
    }
}

BLM_INLINE void cuckoo_fetch(struct cuckoo_shape shape, struct cuckoo_chunk *chunk, size_t first) {
#pragma GCC unroll 16
    for (size_t i = 0; i < 2 * GROUP; i++) {
        uint64_t *slot = &chunk->offsets[i % 2][first + i / 2];
        *slot = blm_load64(shape.bits + *slot);
    }
    __asm__("" : "+m"(*chunk));
}

BLM_INLINE uint64_t cuckoo_compare(struct cuckoo_shape shape, const struct cuckoo_chunk *chunk,
                                   size_t count) {
    uint64_t answers = 0;
    for (size_t i = 0; i < count; i += LANE_COUNT) {
        lanes borrows = splat(0);
        for (size_t side = 0; side < 2; side++) {
            const lanes bucket =
                load_lanes(chunk->offsets[side] + i) >> load_lanes(chunk->shifts[side] + i);
            const lanes difference = bucket ^ load_lanes(chunk->wanted + i);
            borrows |= (difference - shape.slot_ones) & ~difference; /* tops a slot that is 0 */
        }
        answers |= (uint64_t)nonzero_mask(borrows & shape.slot_ones << (shape.width - 1)) << i;
    }
    return count == CHUNK ? answers : answers & ((UINT64_C(1) << count) - 1);
}

static void cuckoo_contains(const struct blm_table *table, const uint64_t *hashes, size_t count,
                            uint64_t *bitmap) {
    const uint64_t width = table->fingerprint_bits;
    const uint64_t two_ones = 1 | UINT64_C(1) << width;
    const struct cuckoo_shape shape = {table->bits, blm_cuckoo_buckets(table), width,
                                       two_ones | two_ones << 2 * width};
    const bool prefetch = blm_table_wants_prefetch(table);
    struct cuckoo_chunk ring[RING];
    uint64_t padded[CHUNK];
    for (size_t step = 0; step < BLOOMLINE_BITMAP_WORDS(count) + 2; step++) {
        /* The keys at each stage; a step before the batch wraps around, and gets none. */
        size_t sizes[3];
        for (size_t lag = 0; lag < 3; lag++) {
            const size_t first = (step - lag) * CHUNK;
            sizes[lag] = first < count ? blm_min(CHUNK, count - first) : 0;
        }
        const uint64_t *next = sizes[0] ? hashes + step * CHUNK : hashes;
        if (sizes[0] % GROUP) {
            memset(padded + sizes[0] / GROUP * GROUP, 0, GROUP * sizeof *padded);
            next = memcpy(padded, next, sizes[0] * sizeof *padded);
        }
        struct cuckoo_chunk *oldest = &ring[(step - 2) % RING];
        for (size_t i = 0; i < blm_min(CHUNK, count); i += GROUP) {
            if (i < sizes[0]) cuckoo_locate(shape, next, &ring[step % RING], i);
            if (i < sizes[1] && prefetch) cuckoo_prefetch(shape, &ring[(step - 1) % RING], i);
            if (i < sizes[2]) cuckoo_fetch(shape, oldest, i);
        }
        if (sizes[2]) bitmap[step - 2] = cuckoo_compare(shape, oldest, sizes[2]);
    }
}

#endif
