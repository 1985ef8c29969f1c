/* Part of template.h: the pipeline from keys to blocks. While one chunk of 64 keys is hashed and
 * located, the one before is prefetched and an earlier one is probed, eight keys at a time, so that
 * arithmetic and memory traffic overlap. */
#ifndef BLM_BLOCK_LOOP_H
#define BLM_BLOCK_LOOP_H

#include "kernel/probe/burst.h"

enum { LAG = 1 + BLM_PREFETCH_CHUNKS, RING = 4 };
_Static_assert(RING > LAG, "a chunk must be used before its slot is filled again");

struct stages {
    struct chunk *to_locate;
    const struct chunk *to_prefetch;
    const struct chunk *to_use;
};

/* One step of the full pipeline, on three whole chunks. It prefetches the keys `ahead` on. */
BLM_INLINE uint64_t overlap(struct pipeline pipe, enum action action, struct source source,
                            size_t ahead, struct stages chunks) {
    const struct source unlocated = hash_ahead(source, chunks.to_locate->positions);
    uint64_t answers = 0;
#pragma GCC unroll 1
    for (size_t first = 0; first < CHUNK; first += STRIDE) {
        locate_keys(pipe, source_from(unlocated, first), chunks.to_locate, first, STRIDE);
#pragma GCC unroll 1
        for (size_t i = first; i < first + STRIDE; i += GROUP) {
            prefetch_keys(source_from(source, ahead));
            source = source_from(source, GROUP);
            if (pipe.prefetch) prefetch_group(pipe, chunks.to_prefetch, i);
            answers |= act_on_group(action, chunks.to_use, i, GROUP) << i;
        }
    }
    return answers;
}

/* Whether hashing inside the loop is worth a copy of it. Counters are only ever given hashes. */
BLM_INLINE bool fuses_hashing(enum action action) {
    return action != COUNTERS_CONTAIN && (action != TEST_AND_ADD || LANE_COUNT > 1);
}

/* run.hashes is NULL unless the caller wants them. */
BLM_INLINE uint64_t overlap_any_feed(struct pipeline pipe, enum action action, struct run run,
                                     struct stages chunks) {
    const enum feed feed = feed_of(run.keys);
    pipe.hashes = run.hashes;
    const size_t ahead = run_lookahead(run, BLM_PREFETCH_PACKED_KEYS);
    if (feed == FEED_U64 && fuses_hashing(action))
        return overlap(pipe, action, source_of(run, FEED_U64), ahead, chunks);
    if (feed == FEED_U32 && fuses_hashing(action))
        return overlap(pipe, action, source_of(run, FEED_U32), ahead, chunks);
    if (feed == FEED_SHORT_PACKED && fuses_hashing(action))
        return overlap(pipe, action, source_of(run, FEED_SHORT_PACKED), ahead, chunks);
    struct source hashes;
    if (feed == FEED_HASHES) {
        hashes = source_of(run, FEED_HASHES);
    } else {
        if (pipe.prefetch) run.blocks = chunks.to_prefetch->blocks;
        run.hashes = chunks.to_locate->positions;
        hash_run(RUN_MEMBERS(run));
        hashes = source_of_hashes(run.hashes);
        pipe.prefetch = false;
    }
    return overlap(pipe, action, hashes, feed == FEED_HASHES ? ahead : 0, chunks);
}

/* Probing by halves wins while few keys hit, which the chunk before foretells. */
BLM_INLINE uint64_t steady_step(struct pipeline pipe, enum action action, struct run run,
                                struct stages chunks, uint64_t answers_before) {
    if (!PROBES_HALVES || action != CONTAINS ||
        __builtin_popcountll(answers_before) > BLM_FEW_HITS_A_CHUNK)
        return overlap_any_feed(pipe, action, run, chunks);
    return confirm_backs(chunks.to_use, overlap_any_feed(pipe, CONTAINS_IN_FRONT, run, chunks));
}

/* A step at either end of a batch, where a stage has few keys or none. */
BLM_INLINE uint64_t ragged_step(struct pipeline pipe, enum action action, struct run run,
                                struct stages chunks) {
    const size_t count = run.keys->count;
    /* A chunk before the batch wraps around, and so lies past its end too. */
    const size_t prefetch_from = run.first - CHUNK;
    const size_t use_from = run.first - (size_t)LAG * CHUNK;
    if (run.first < count) {
        run.count = blm_min(CHUNK, count - run.first);
        locate_chunk(pipe, run, chunks.to_locate);
    }
    if (pipe.prefetch && prefetch_from < count)
        prefetch_chunk(pipe, chunks.to_prefetch, blm_min(CHUNK, count - prefetch_from));
    if (use_from >= count) return 0;
    return act_on_chunk(action, chunks.to_use, blm_min(CHUNK, count - use_from));
}

BLM_INLINE size_t run_pipeline(const struct blm_table *table, const bloomline_keys *keys,
                               uint64_t seed, uint64_t *bitmap, uint64_t *hashes,
                               enum action action) {
    const struct pipeline pipe = pipeline_for(table);
    const size_t count = keys->count;
    struct chunk ring[RING];
    size_t hits = 0;
    uint64_t answers = 0;
    for (size_t step = 0; step < BLOOMLINE_BITMAP_WORDS(count) + LAG; step++) {
        const size_t first = step * CHUNK;
        const struct run run = {
            keys, first, CHUNK, seed, hashes && first < count ? hashes + first : NULL, NULL};
        const struct stages chunks = {&ring[step % RING], &ring[(step - 1) % RING],
                                      &ring[(step - LAG) % RING]};
        if (__builtin_expect(step >= LAG && step < count / CHUNK, 1))
            answers = steady_step(pipe, action, run, chunks, answers);
        else
            answers = ragged_step(pipe, action, run, chunks);
        if (action == ADD || step < LAG) continue;
        bitmap[step - LAG] = answers;
        hits += (size_t)__builtin_popcountll(answers);
    }
    return hits;
}

/* Each form is a function apart, so that a burst does not pay for the frames of the others. */
#define DEFINE_BLOCK_LOOP(name, action)                                                            \
    __attribute__((noinline)) static size_t name##_and_hash(                                       \
        const struct blm_table *table, const bloomline_keys *keys, uint64_t seed,                  \
        uint64_t *bitmap, uint64_t *hashes) {                                                      \
        return run_pipeline(table, keys, seed, bitmap, (action) == CONTAINS ? hashes : NULL,       \
                            action);                                                               \
    }                                                                                              \
    DEFINE_BURST(name##_burst, any_burst(table, keys, seed, action))                               \
    static size_t name##_loop(const struct blm_table *table, const bloomline_keys *keys,           \
                              uint64_t seed, uint64_t *bitmap) {                                   \
        if (keys->count - 1 >= CHUNK) return name##_and_hash(table, keys, seed, bitmap, NULL);     \
        if ((action) == CONTAINS)                                                                  \
            return contains_in_burst(table, keys, seed, bitmap, name##_burst);                     \
        return name##_burst(table, keys, seed, bitmap);                                            \
    }

DEFINE_BLOCK_LOOP(contains, CONTAINS)
DEFINE_BLOCK_LOOP(add, ADD)
DEFINE_BLOCK_LOOP(test_and_add, TEST_AND_ADD)
DEFINE_BLOCK_LOOP(counters_contain, COUNTERS_CONTAIN)

#endif
