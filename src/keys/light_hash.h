/* The register kind's hash of one key. It needs only 32-bit products, which every instruction set
 * has in vectors. Stored data depends on all of it. */
#ifndef BLM_LIGHT_HASH_H
#define BLM_LIGHT_HASH_H

#include "keys/hash_class.h"
#include "support/word_layout.h"

enum { BLM_LONGEST_LIGHT = 40 };

/* Calls STEP(smallest size, largest size) for the classes that take no branch, in rising order. */
#define BLM_FOR_EACH_LIGHT_CLASS(STEP)                                                             \
    STEP(0, 3)                                                                                     \
    STEP(4, 4) STEP(5, 8) STEP(9, 16) STEP(17, 24) STEP(25, 32) STEP(33, BLM_LONGEST_LIGHT)

/* `state` has taken in all of the key but its last word. */
BLM_INLINE uint64_t blm_light_finish(uint64_t state, uint64_t last, size_t size) {
    if (size > 4) last = bloomline_layout_round(last, BLOOMLINE_FACTOR_LAST_WORD);
    const uint64_t mixed = bloomline_layout_mix(state ^ last);
    return mixed ^ (blm_word_positions(mixed) & BLM_HIGH_HALF);
}

BLM_INLINE uint64_t blm_light_hash(const void *key, size_t size, uint64_t seed) {
    const uint8_t *data = key;
    if (size > BLM_LONGEST_LIGHT) return blm_hash_any(key, size, seed);
    uint64_t state = blm_light_start(seed, size);
    if (size <= 8) return blm_light_finish(state, blm_load_short(data, size), size);
    for (size_t at = 0; at + 8 < size; at += 8)
        state = bloomline_layout_mix(state ^ blm_load64(data + at));
    return blm_light_finish(state, blm_load64(data + size - 8), size);
}

#endif
