/* Part of template.h: the three stages that a chunk of 64 keys goes through. It is located, its
 * blocks are prefetched, and they are probed or set. */
#ifndef BLM_CHUNK_H
#define BLM_CHUNK_H

#include "kernel/hash/hash_loop.h"
#include "kernel/table.h"

/* A hash is one long chain of multiplications, so a STRIDE of keys is hashed side by side. */
enum { CHUNK = RUN, STRIDE = LANE_COUNT > 1 ? 2 * GROUP : GROUP };

/* CONTAINS_IN_FRONT looks at the first half of each block, and leaves the rest to confirm_backs. */
enum action { CONTAINS, CONTAINS_IN_FRONT, ADD, TEST_AND_ADD, COUNTERS_CONTAIN };

struct chunk {
    _Alignas(64) uint8_t *blocks[CHUNK];
    uint64_t positions[CHUNK];
};

struct pipeline {
    uint8_t *bits;
    uint64_t blocks;
    bool prefetch;
    bool is_far;
    bool is_burst;
    uint64_t *hashes; /* where the chunk's hashes go, or NULL if nobody wants them */
};

BLM_INLINE struct pipeline pipeline_for(const struct blm_table *table) {
    return (struct pipeline){
        table->bits, table->blocks, blm_table_wants_prefetch(table), blm_table_is_far(table),
        false,       NULL};
}

BLM_INLINE struct pipeline burst_for(const struct blm_table *table) {
    struct pipeline pipe = pipeline_for(table);
    pipe.is_burst = true;
    return pipe;
}

/* Stores lanes that will be read back one by one. A burst reads them at once, and Intel's cores
 * cannot hand on the upper half of a 64-byte store until it has retired. */
BLM_INLINE void store_located(struct pipeline pipe, void *to, lanes value) {
#if LANE_COUNT == 8
    if (pipe.is_burst) {
        store_by_halves(to, value);
        return;
    }
#endif
    (void)pipe;
    store_lanes(to, value);
}

#ifndef KERNEL_HAS_TEST_AND_SET
BLM_INLINE bool block_test_and_set(uint8_t *block, uint64_t prepared) {
    const bool present = block_has(block, prepared);
    block_set(block, prepared);
    return present;
}
#endif

#ifdef KERNEL_PROBES_HALVES
enum { PROBES_HALVES = true };
#else
enum { PROBES_HALVES = false };
#define probe8_fronts(blocks, prepared) probe8(blocks, prepared, false)
#define back_has block_has
#endif

#ifdef KERNEL_HASHES_IN_PASSES
/* Hashes a chunk, in a loop for each half of the hash. Their chains are short enough for the
 * CPU to overlap many. Returns where the hashes are to be found. */
BLM_INLINE struct source hash_ahead(struct source source, uint64_t *hashes) {
    if (source.feed == FEED_HASHES) return source;
    lanes some[STRIDE / LANE_COUNT];
#pragma GCC unroll 2
    for (int pass = 0; pass < 2; pass++) {
#pragma GCC unroll 1
        for (size_t first = 0; first < CHUNK; first += STRIDE) {
#pragma GCC unroll 8
            for (size_t i = 0; i < STRIDE; i += LANE_COUNT)
                some[i / LANE_COUNT] =
                    pass == 0 ? begin_hashes(source_from(source, first + i))
                              : finish_hashes(source.feed, load_lanes(hashes + first + i));
#pragma GCC unroll 8
            for (size_t i = 0; i < STRIDE; i += LANE_COUNT)
                store_lanes(hashes + first + i, some[i / LANE_COUNT]);
        }
    }
    return source_of_hashes(hashes);
}
#else
#define hash_ahead(source, hashes) (source)
#endif

/* The source's first `count` keys, into the chunk from place `first` on. */
BLM_INLINE void locate_keys(struct pipeline pipe, struct source source, struct chunk *chunk,
                            size_t first, size_t count) {
    lanes hashes[STRIDE / LANE_COUNT];
#pragma GCC unroll 8
    for (size_t i = 0; i < count / LANE_COUNT; i++)
        hashes[i] = hash_lanes(source_from(source, i * LANE_COUNT));
#pragma GCC unroll 8
    for (size_t lane = 0; lane < count; lane += LANE_COUNT) {
        const lanes hash = hashes[lane / LANE_COUNT];
        const lanes block = mul32(hash >> 32, splat(pipe.blocks)) >> 32;
        store_located(pipe, chunk->blocks + first + lane,
                      block * BLM_BLOCK_SIZE + (uintptr_t)pipe.bits);
        store_lanes(chunk->positions + first + lane,
                    prepare(hash + mul32(hash, splat(BLM_SPREAD))));
    }
    if (pipe.hashes) {
#pragma GCC unroll 8
        for (size_t lane = 0; lane < count; lane += LANE_COUNT)
            store_lanes(pipe.hashes + first + lane, hashes[lane / LANE_COUNT]);
    }
    /* Reloading the addresses is cheaper than the extractions that the compiler would use. */
    __asm__("" : "+m"(*chunk));
}

/* Up to a chunk of keys. A last group that is not full gets spare keys, located like any other.
 * run.hashes is NULL unless the caller wants them. */
BLM_INLINE void locate_chunk(struct pipeline pipe, struct run run, struct chunk *chunk) {
    uint64_t *hashes = chunk->positions;
    if (run.count % GROUP) memset(hashes + run.count / GROUP * GROUP, 0, GROUP * sizeof *hashes);
    hash_run(run.keys, run.first, run.count, run.seed, hashes, NULL);
    if (run.hashes) memcpy(run.hashes, hashes, run.count * sizeof *hashes);
#pragma GCC unroll 1
    for (size_t i = 0; i < run.count; i += GROUP)
        locate_keys(pipe, source_of_hashes(hashes + i), chunk, i, GROUP);
}

BLM_INLINE void prefetch_group(struct pipeline pipe, const struct chunk *chunk, size_t first) {
    uint8_t *const *blocks = chunk->blocks + first;
    if (pipe.is_far) {
#pragma GCC unroll 8
        for (size_t i = 0; i < GROUP; i++) blm_prefetch_from(true, blocks[i]);
    } else {
#pragma GCC unroll 8
        for (size_t i = 0; i < GROUP; i++) blm_prefetch_from(false, blocks[i]);
    }
}

BLM_INLINE void prefetch_chunk(struct pipeline pipe, const struct chunk *chunk, size_t count) {
#pragma GCC unroll 1
    for (size_t i = 0; i < count; i += GROUP) prefetch_group(pipe, chunk, i);
}

BLM_INLINE bool only_reads(enum action action) {
    return action != ADD && action != TEST_AND_ADD;
}

/* Writes go key by key, because two keys can share a block. Lookups take a whole group even when
 * `count` is less. */
BLM_INLINE uint64_t act_on_group(enum action action, const struct chunk *chunk, size_t first,
                                 size_t count) {
    uint8_t *const *blocks = chunk->blocks + first;
    const uint64_t *positions = chunk->positions + first;
    if (action == CONTAINS_IN_FRONT) return probe8_fronts(blocks, positions);
    if (only_reads(action)) return probe8(blocks, positions, action == COUNTERS_CONTAIN);
    uint64_t seen = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        if (action == ADD)
            block_set(blocks[i], positions[i]);
        else
            seen |= (uint64_t)block_test_and_set(blocks[i], positions[i]) << i;
    }
    return seen;
}

BLM_INLINE uint64_t act_on_chunk(enum action action, const struct chunk *chunk, size_t count) {
    const size_t in_whole_groups = only_reads(action) ? count : count - count % GROUP;
    uint64_t answers = 0;
#pragma GCC unroll 1
    for (size_t i = 0; i < in_whole_groups; i += GROUP)
        answers |= act_on_group(action, chunk, i, GROUP) << i;
#pragma GCC unroll 1
    for (size_t i = in_whole_groups; i < count; i++)
        answers |= act_on_group(action, chunk, i, 1) << i;
    return answers & UINT64_MAX >> (CHUNK - count);
}

/* Nine absent keys in ten fail in the first half of their block, so few are left for this. */
BLM_INLINE uint64_t confirm_backs(const struct chunk *chunk, uint64_t passed) {
    uint64_t answers = 0;
    for (uint64_t left = passed; left; left &= left - 1) {
        const size_t i = (unsigned)__builtin_ctzll(left);
        answers |= (uint64_t)back_has(chunk->blocks[i], chunk->positions[i]) << i;
    }
    return answers;
}

#endif
