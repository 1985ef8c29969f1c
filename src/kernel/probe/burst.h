/* Part of template.h: a burst, which is a batch of at most one chunk. It has nothing to overlap
 * with, so all its keys are located and then all are probed, with as little around that as can be.
 */
#ifndef BLM_BURST_H
#define BLM_BURST_H

#include "kernel/kernel.h"
#include "kernel/probe/chunk.h"

BLM_INLINE void prefetch_burst(const struct blm_table *table, const struct chunk *chunk,
                               size_t count) {
    if (blm_table_size(table) >= BLM_PREFETCH_BURSTS_FROM_BYTES)
        prefetch_chunk(burst_for(table), chunk, count);
}

BLM_INLINE uint64_t any_burst(const struct blm_table *table, const bloomline_keys *keys,
                              uint64_t seed, enum action action) {
    const size_t count = keys->count;
    struct chunk chunk;
    locate_chunk(burst_for(table), (struct run){keys, 0, count, seed, NULL, NULL}, &chunk);
    prefetch_burst(table, &chunk, count);
    return act_on_chunk(action, &chunk, count);
}

/* Where a group is one vector, a shorter burst than this has a function of its own. */
enum { LONG_BURST = LANE_COUNT == GROUP ? STRIDE : GROUP };

/* Lookups of eight keys or more. The last group overlaps the one before, if need be. */
BLM_INLINE uint64_t fed_burst(const struct blm_table *table, const bloomline_keys *keys,
                              uint64_t seed, enum feed feed) {
    const struct pipeline pipe = burst_for(table);
    const struct source source = source_of((struct run){.keys = keys, .seed = seed}, feed);
    const size_t count = keys->count;
    struct chunk chunk;
    if (count < LONG_BURST) __builtin_unreachable();
    const size_t in_strides = LANE_COUNT > 1 ? count - count % STRIDE : 0;
#pragma GCC unroll 1
    for (size_t i = 0; i < in_strides; i += STRIDE)
        locate_keys(pipe, source_from(source, i), &chunk, i, STRIDE);
#pragma GCC unroll 1
    for (size_t i = in_strides; i < count; i += GROUP)
        locate_keys(pipe, source_from(source, blm_min(i, count - GROUP)), &chunk, i, GROUP);
    prefetch_burst(table, &chunk, count);
    uint64_t answers = 0;
#pragma GCC unroll 1
    for (size_t i = 0; i < count; i += GROUP)
        answers |= act_on_group(CONTAINS, &chunk, i, GROUP) << blm_min(i, count - GROUP);
    return answers;
}

/* The same for less than a stride, in straight code that saves no registers. */
BLM_INLINE uint64_t short_burst(const struct blm_table *table, const bloomline_keys *keys,
                                uint64_t seed, enum feed feed) {
    const struct pipeline pipe = burst_for(table);
    const struct source source = source_of((struct run){.keys = keys, .seed = seed}, feed);
    const size_t rest = keys->count - GROUP;
    struct chunk chunk;
    locate_keys(pipe, source, &chunk, 0, GROUP);
    const uint64_t answers = act_on_group(CONTAINS, &chunk, 0, GROUP);
    if (rest == 0) return answers;
    locate_keys(pipe, source_from(source, rest), &chunk, 0, GROUP);
    return answers | act_on_group(CONTAINS, &chunk, 0, GROUP) << rest;
}

/* Defines a blm_block_loop, from an expression for its answers. */
#define DEFINE_BURST(name, expression)                                                             \
    __attribute__((noinline)) static size_t name(const struct blm_table *table,                    \
                                                 const bloomline_keys *keys, uint64_t seed,        \
                                                 uint64_t *bitmap) {                               \
        const uint64_t answers = expression;                                                       \
        if (bitmap) *bitmap = answers;                                                             \
        return (size_t)__builtin_popcountll(answers);                                              \
    }

#define DEFINE_FED_BURST(name, feed)                                                               \
    DEFINE_BURST(name##_short, short_burst(table, keys, seed, feed))                               \
    DEFINE_BURST(name##_long, fed_burst(table, keys, seed, feed))                                  \
    BLM_INLINE size_t name(const struct blm_table *table, const bloomline_keys *keys,              \
                           uint64_t seed, uint64_t *bitmap) {                                      \
        if (keys->count < LONG_BURST) return name##_short(table, keys, seed, bitmap);              \
        return name##_long(table, keys, seed, bitmap);                                             \
    }

DEFINE_FED_BURST(contains_u32s, FEED_U32)
DEFINE_FED_BURST(contains_u64s, FEED_U64)
DEFINE_FED_BURST(contains_hashes, FEED_HASHES)
DEFINE_FED_BURST(contains_short_packed, FEED_SHORT_PACKED)
DEFINE_FED_BURST(contains_short_pointers, FEED_SHORT_POINTERS)

BLM_INLINE size_t contains_in_burst(const struct blm_table *table, const bloomline_keys *keys,
                                    uint64_t seed, uint64_t *bitmap, blm_block_loop *otherwise) {
    const enum feed feed = keys->count < GROUP ? NO_FEED : feed_of(keys);
    if (feed == FEED_SHORT_PACKED) return contains_short_packed(table, keys, seed, bitmap);
    if (feed == FEED_SHORT_POINTERS) return contains_short_pointers(table, keys, seed, bitmap);
    if (feed == FEED_U64) return contains_u64s(table, keys, seed, bitmap);
    if (feed == FEED_U32) return contains_u32s(table, keys, seed, bitmap);
    if (feed == FEED_HASHES) return contains_hashes(table, keys, seed, bitmap);
    return otherwise(table, keys, seed, bitmap);
}

#endif
