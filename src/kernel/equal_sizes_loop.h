/* Part of template.h: XXH3 of byte strings that all have one size. */
#ifndef BLM_EQUAL_SIZES_LOOP_H
#define BLM_EQUAL_SIZES_LOOP_H

#include "kernel/run.h"
#include "keys/hash_class.h"

BLM_INLINE void hash_equal_in_class(const struct run *run, uint64_t *restrict hashes,
                                    size_t smallest, size_t largest) {
    const bloomline_keys *keys = run->keys;
    const size_t size = keys->size;
    if (keys->shape == BLM_SHAPE_POINTERS) {
        const void *const *pointers = (const void *const *)keys->data + run->first;
        const void *const *upcoming = pointers + run_lookahead(run);
#pragma GCC unroll 2
        for (size_t i = 0; i < run->count; i++) {
            prefetch_beside(run, i, upcoming[i]);
            hashes[i] = blm_hash_in_class(pointers[i], size, run->seed, smallest, largest);
        }
        return;
    }
    const size_t stride = size ? keys->stride : 0;
    const size_t ahead = run_lookahead(run) * stride;
    const char *key = size ? (const char *)keys->data + run->first * stride : "";
#pragma GCC unroll 2
    for (size_t i = 0; i < run->count; i++) {
        prefetch_beside(run, i, key + i * stride + ahead);
        hashes[i] = blm_hash_in_class(key + i * stride, size, run->seed, smallest, largest);
    }
}

__attribute__((flatten, noinline)) static void hash_equal_sizes(const struct run *given,
                                                                uint64_t *restrict hashes) {
    const struct run run = *given;
#define HASH_IF_IN_CLASS(smallest, largest)                                                        \
    if (run.keys->size <= (largest))                                                               \
        hash_equal_in_class(&run, hashes, smallest, largest);                                      \
    else
    BLM_FOR_EACH_CLASS(HASH_IF_IN_CLASS)
    hash_equal_in_class(&run, hashes, BLM_LONGEST_INLINE + 1, SIZE_MAX);
}

#endif
