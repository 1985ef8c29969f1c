/* Part of template.h: the pipeline from keys to blocks. While one chunk of 64 keys is hashed and
 * located, the one before is prefetched and an earlier one is probed, eight keys at a time, so that
 * arithmetic and memory traffic overlap. */
#ifndef BLM_BLOCK_LOOP_H
#define BLM_BLOCK_LOOP_H

#include "kernel/hash_loop.h"
#include "kernel/kernel.h"

enum { GROUP = 8, CHUNK = 64, LAG = 1 + BLM_PREFETCH_CHUNKS, RING = 4 };
_Static_assert(RING > LAG, "a chunk must be used before its slot is filled again");

enum action { CONTAINS, ADD, TEST_AND_ADD, COUNTERS_CONTAIN };

struct chunk {
    _Alignas(64) uint64_t offsets[CHUNK];
    uint64_t positions[CHUNK];
};

struct pipeline {
    uint8_t *bits;
    uint64_t blocks;
    uint64_t key_mask;
    bool prefetch;
};

#ifndef KERNEL_HAS_TEST_AND_SET
BLM_INLINE bool block_test_and_set(uint8_t *block, uint64_t prepared) {
    const bool present = block_has(block, prepared);
    block_set(block, prepared);
    return present;
}
#endif

BLM_INLINE void locate_group(struct pipeline pipe, const void *keys, enum blm_shape shape,
                             struct chunk *chunk, size_t first) {
#pragma GCC unroll 8
    for (size_t lane = 0; lane < GROUP; lane += LANE_COUNT) {
        const lanes hash = hash_lanes(keys, first + lane, shape, pipe.key_mask);
        const lanes block = mul32(hash >> 32, splat(pipe.blocks)) >> 32;
        store_lanes(chunk->offsets + first + lane, block * BLM_BLOCK_SIZE);
        store_lanes(chunk->positions + first + lane,
                    prepare(hash + mul32(hash, splat(BLM_SPREAD))));
    }
    /* Reloading the offsets is cheaper than the extractions that the compiler would use. */
    __asm__("" : "+m"(*chunk));
}

BLM_INLINE void prefetch_group(struct pipeline pipe, const struct chunk *chunk, size_t first) {
#pragma GCC unroll 8
    for (size_t i = 0; i < GROUP; i++) blm_prefetch(pipe.bits + chunk->offsets[first + i]);
}

/* Writes go key by key, because two keys can share a block. Lookups take a whole group even when
 * `count` is less: the spare keys were located like any other. */
BLM_INLINE uint64_t act_on_group(struct pipeline pipe, enum action action,
                                 const struct chunk *chunk, size_t first, size_t count) {
    const uint64_t *offsets = chunk->offsets + first;
    const uint64_t *positions = chunk->positions + first;
    if (action == CONTAINS || action == COUNTERS_CONTAIN)
        return probe8(pipe.bits, offsets, positions, action == COUNTERS_CONTAIN);
    uint64_t seen = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        if (action == ADD)
            block_set(pipe.bits + offsets[i], positions[i]);
        else
            seen |= (uint64_t)block_test_and_set(pipe.bits + offsets[i], positions[i]) << i;
    }
    return seen;
}

/* One step of the full pipeline, on three whole chunks. */
BLM_INLINE uint64_t overlap(struct pipeline pipe, enum action action, const void *keys,
                            enum blm_shape shape, struct chunk *to_locate,
                            const struct chunk *to_prefetch, const struct chunk *to_use) {
    uint64_t answers = 0;
#pragma GCC unroll 1
    for (size_t i = 0; i < CHUNK; i += GROUP) {
        locate_group(pipe, keys, shape, to_locate, i);
        if (pipe.prefetch) prefetch_group(pipe, to_prefetch, i);
        answers |= act_on_group(pipe, action, to_use, i, GROUP) << i;
    }
    return answers;
}

BLM_INLINE uint64_t overlap_any_shape(struct pipeline pipe, enum action action,
                                      const bloomline_keys *keys, uint64_t seed, size_t step,
                                      struct chunk *ring) {
    struct chunk *newest = &ring[step % RING];
    const struct chunk *middle = &ring[(step - 1) % RING];
    const struct chunk *oldest = &ring[(step - LAG) % RING];
    const size_t first = step * CHUNK;
    const char *data = keys->data;
    if (keys->shape == BLM_SHAPE_U64)
        return overlap(pipe, action, data + first * 8, BLM_SHAPE_U64, newest, middle, oldest);
    if (keys->shape == BLM_SHAPE_U32)
        return overlap(pipe, action, data + first * 4, BLM_SHAPE_U32, newest, middle, oldest);
    const void *hashes = newest->offsets;
    if (keys->shape == BLM_SHAPE_HASHES) {
        hashes = data + first * 8;
    } else {
        hash_run(&(struct run){keys, first, CHUNK, seed, pipe.bits, middle->offsets},
                 newest->offsets);
        pipe.prefetch = false;
    }
    return overlap(pipe, action, hashes, BLM_SHAPE_HASHES, newest, middle, oldest);
}

/* The three stages one by one, for chunks at either end of a batch. */

BLM_INLINE void locate_chunk(struct pipeline pipe, const bloomline_keys *keys, uint64_t seed,
                             size_t first, struct chunk *chunk) {
    const size_t count = blm_min(CHUNK, keys->count - first);
    memset(chunk->offsets + (count - 1) / GROUP * GROUP, 0, GROUP * sizeof(uint64_t));
    hash_keys(keys, first, count, seed, chunk->offsets);
    for (size_t i = 0; i < count; i += GROUP)
        locate_group(pipe, chunk->offsets, BLM_SHAPE_HASHES, chunk, i);
}

BLM_INLINE void prefetch_chunk(struct pipeline pipe, const struct chunk *chunk, size_t count) {
    for (size_t i = 0; i < count; i += GROUP) prefetch_group(pipe, chunk, i);
}

BLM_INLINE uint64_t act_on_chunk(struct pipeline pipe, enum action action,
                                 const struct chunk *chunk, size_t count) {
    uint64_t answers = 0;
    size_t i = 0;
    for (; i + GROUP <= count; i += GROUP)
        answers |= act_on_group(pipe, action, chunk, i, GROUP) << i;
    if (i == count) return answers;
    answers |= act_on_group(pipe, action, chunk, i, count % GROUP) << i;
    return answers & ((UINT64_C(1) << count) - 1);
}

BLM_INLINE size_t run_pipeline(const struct blm_table *table, const bloomline_keys *keys,
                               uint64_t seed, uint64_t *bitmap, enum action action) {
    const struct pipeline pipe = {table->bits, table->blocks, short_key_mask(seed),
                                  blm_table_wants_prefetch(table)};
    const size_t count = keys->count;
    const size_t chunks = BLOOMLINE_BITMAP_WORDS(count);
    struct chunk ring[RING];
    size_t hits = 0;
    for (size_t step = 0; step < chunks + LAG; step++) {
        uint64_t answers;
        if (step >= LAG && step < count / CHUNK) {
            answers = overlap_any_shape(pipe, action, keys, seed, step, ring);
        } else {
            if (step < chunks) locate_chunk(pipe, keys, seed, step * CHUNK, &ring[step % RING]);
            if (pipe.prefetch && step >= 1 && step <= chunks)
                prefetch_chunk(pipe, &ring[(step - 1) % RING],
                               blm_min(CHUNK, count - (step - 1) * CHUNK));
            if (step < LAG) continue;
            answers = act_on_chunk(pipe, action, &ring[(step - LAG) % RING],
                                   blm_min(CHUNK, count - (step - LAG) * CHUNK));
        }
        if (action == ADD) continue;
        bitmap[step - LAG] = answers;
        hits += (size_t)__builtin_popcountll(answers);
    }
    return hits;
}

#define DEFINE_BLOCK_LOOP(name, action)                                                            \
    static size_t name(const struct blm_table *table, const bloomline_keys *keys, uint64_t seed,   \
                       uint64_t *bitmap) {                                                         \
        return run_pipeline(table, keys, seed, bitmap, action);                                    \
    }

DEFINE_BLOCK_LOOP(contains_loop, CONTAINS)
DEFINE_BLOCK_LOOP(add_loop, ADD)
DEFINE_BLOCK_LOOP(test_and_add_loop, TEST_AND_ADD)
DEFINE_BLOCK_LOOP(counters_contain_loop, COUNTERS_CONTAIN)

#endif
