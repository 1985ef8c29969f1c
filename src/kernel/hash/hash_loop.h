/* Part of template.h: XXH3 of any view. */
#ifndef BLM_HASH_LOOP_H
#define BLM_HASH_LOOP_H

#include "kernel/hash/equal_sizes_loop.h"
#include "kernel/hash/feed.h"
#include "kernel/hash/mixed_sizes_loop.h"

BLM_INLINE void hash_fed(struct run run, enum feed feed) {
    struct source source = source_of(run, feed);
    const size_t ahead = run_lookahead(run, feed == FEED_SHORT_POINTERS ? BLM_PREFETCH_STRINGS
                                                                        : BLM_PREFETCH_PACKED_KEYS);
    const size_t whole = run.count - run.count % GROUP;
#pragma GCC unroll 1
    for (size_t i = 0; i < whole; i += GROUP) {
        if (ahead) prefetch_keys(source_from(source, ahead));
        prefetch_blocks(run, i, GROUP);
#pragma GCC unroll 8
        for (size_t lane = 0; lane < GROUP; lane += LANE_COUNT) {
            store_lanes(run.hashes + i + lane, hash_lanes(source));
            source = source_from(source, LANE_COUNT);
        }
    }
    if (whole < run.count)
        hash_equal_sizes((struct run){run.keys, run.first + whole, run.count - whole, run.seed,
                                      run.hashes + whole, NULL});
}

DEFINE_RUN_HASHER(hash_u32s, hash_fed(run, FEED_U32))
DEFINE_RUN_HASHER(hash_u64s, hash_fed(run, FEED_U64))
DEFINE_RUN_HASHER(hash_short_packed, hash_fed(run, FEED_SHORT_PACKED))
DEFINE_RUN_HASHER(hash_short_pointers, hash_fed(run, FEED_SHORT_POINTERS))

BLM_INLINE void copy_hashes(struct run run) {
    prefetch_blocks(run, 0, run.count);
    memmove(run.hashes, (const uint64_t *)run.keys->data + run.first, run.count * sizeof(uint64_t));
}

BLM_INLINE void hash_any_run(struct run run) {
    const enum feed feed = feed_of(run.keys);
    const uint64_t shape = run.keys->shape;
    if (feed == FEED_SHORT_PACKED)
        hash_short_packed(RUN_MEMBERS(run));
    else if (feed == FEED_SHORT_POINTERS)
        hash_short_pointers(RUN_MEMBERS(run));
    else if (feed == FEED_U64)
        hash_u64s(RUN_MEMBERS(run));
    else if (feed == FEED_U32)
        hash_u32s(RUN_MEMBERS(run));
    else if (feed == FEED_HASHES)
        copy_hashes(run);
    else if (shape == BLM_SHAPE_FIXED || shape == BLM_SHAPE_POINTERS)
        hash_equal_sizes(run);
    else
        (shape == BLM_SHAPE_SIZED ? hash_sized : hash_at_offsets)(RUN_MEMBERS(run));
}

DEFINE_RUN_HASHER(hash_run, hash_any_run(run))

static void hash_keys(const bloomline_keys *keys, size_t first, size_t count, uint64_t seed,
                      uint64_t *hashes) {
    for (; count > RUN; first += RUN, hashes += RUN, count -= RUN)
        hash_run(keys, first, RUN, seed, hashes, NULL);
    if (count) hash_run(keys, first, count, seed, hashes, NULL);
}

/* blm_next_hash, a vector at a time. */
static void advance_hashes(const uint64_t *hashes, size_t count, uint64_t *next) {
    const size_t whole = count - count % LANE_COUNT;
#pragma GCC unroll 4
    for (size_t i = 0; i < whole; i += LANE_COUNT) {
        const lanes hash = load_lanes(hashes + i);
        const lanes mixed = times(hash ^ hash >> 32, BLM_GOLDEN);
        store_lanes(next + i, mixed ^ mixed >> 29);
    }
    for (size_t i = whole; i < count; i++) next[i] = blm_next_hash(hashes[i]);
}

#endif
