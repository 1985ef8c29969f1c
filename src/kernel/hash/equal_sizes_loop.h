/* Part of template.h: XXH3 of byte strings that all have one size. */
#ifndef BLM_EQUAL_SIZES_LOOP_H
#define BLM_EQUAL_SIZES_LOOP_H

#include "kernel/hash/run.h"
#include "keys/hash_class.h"

struct equal_keys {
    const uint8_t *data; /* at the run's first key, or at its pointer */
    size_t stride;
    size_t size;
    bool by_pointer;
};

BLM_INLINE struct equal_keys equal_keys_of(struct run run, bool by_pointer) {
    const bloomline_keys *keys = run.keys;
    if (!by_pointer && !keys->size) return (struct equal_keys){.data = (const uint8_t *)""};
    const size_t stride = by_pointer ? sizeof(void *) : keys->stride;
    return (struct equal_keys){(const uint8_t *)keys->data + run.first * stride, stride, keys->size,
                               by_pointer};
}

BLM_INLINE const uint8_t *equal_key(struct equal_keys keys, size_t index) {
    const void *at = keys.data + index * keys.stride;
    return keys.by_pointer ? *(const void *const *)at : at;
}

BLM_INLINE void hash_equal_in_class(struct run run, bool by_pointer, size_t smallest,
                                    size_t largest) {
    const struct equal_keys keys = equal_keys_of(run, by_pointer);
    const size_t ahead = run_lookahead(run, BLM_PREFETCH_STRINGS);
    for (size_t i = 0; i < run.count; i++) {
        __builtin_prefetch(equal_key(keys, i + ahead));
        prefetch_blocks(run, i, 1);
        run.hashes[i] =
            blm_hash_in_class(equal_key(keys, i), keys.size, run.seed, smallest, largest);
    }
}

BLM_INLINE void hash_equal_one_by_one(struct run run, bool by_pointer) {
#define HASH_IF_IN_CLASS(smallest, largest)                                                        \
    if (run.keys->size <= (largest))                                                               \
        hash_equal_in_class(run, by_pointer, smallest, largest);                                   \
    else
    BLM_FOR_EACH_CLASS(HASH_IF_IN_CLASS)
    hash_equal_in_class(run, by_pointer, BLM_LONGEST_INLINE + 1, SIZE_MAX);
}

DEFINE_RUN_HASHER(hash_fixed, hash_equal_one_by_one(run, false))
DEFINE_RUN_HASHER(hash_pointers, hash_equal_one_by_one(run, true))

#if LANE_COUNT > 1
#include "kernel/hash/vector_strings.h"

/* The run has at least a vector of keys. Its last vector overlaps the one before, if need be. */
BLM_INLINE void hash_equal_groups(struct run run, bool by_pointer, bool two_words) {
    const struct equal_keys keys = equal_keys_of(run, by_pointer);
    const size_t ahead = run_lookahead(run, BLM_PREFETCH_STRINGS);
    for (size_t done = 0; done < run.count; done += LANE_COUNT) {
        const size_t i = blm_min(done, run.count - LANE_COUNT);
        if (ahead) FOR_EACH_LANE(lane) __builtin_prefetch(equal_key(keys, i + lane + ahead));
        prefetch_blocks(run, i, LANE_COUNT);
        struct key_group group = {.sizes = splat(keys.size)};
        FOR_EACH_LANE(lane) {
            group.starts[lane] = equal_key(keys, i + lane);
            group.ends[lane] = group.starts[lane] + keys.size;
        }
        store_lanes(run.hashes + i, two_words
                                        ? hash_short_group(&group, run.seed)
                                        : hash_long_group(&group, rounds_for(keys.size), run.seed));
    }
}

DEFINE_RUN_HASHER(hash_short_fixed, hash_equal_groups(run, false, true))
DEFINE_RUN_HASHER(hash_long_fixed, hash_equal_groups(run, false, false))
DEFINE_RUN_HASHER(hash_long_pointers, hash_equal_groups(run, true, false))
#endif

BLM_INLINE void hash_equal_sizes(struct run run) {
    const bool by_pointer = run.keys->shape == BLM_SHAPE_POINTERS;
#if LANE_COUNT > 1
    const size_t size = run.keys->size;
    if (run.count >= LANE_COUNT && size > LONGEST_IN_TWO_WORDS && size <= LONGEST_IN_VECTORS) {
        (by_pointer ? hash_long_pointers : hash_long_fixed)(RUN_MEMBERS(run));
        return;
    }
    if (run.count >= LANE_COUNT && is_two_words(size) && !by_pointer) {
        hash_short_fixed(RUN_MEMBERS(run));
        return;
    }
#endif
    (by_pointer ? hash_pointers : hash_fixed)(RUN_MEMBERS(run));
}

#endif
