/* XXH3 of keys that are not packed integers. */
#ifndef BLM_HASH_BYTES_H
#define BLM_HASH_BYTES_H

#include "bloomline.h"
#include "support/bytes.h"
#include "support/xxh3.h"

/* For sizes that the compiler knows to be at most 128, which leaves only a few instructions. */
__attribute__((flatten)) static inline uint64_t blm_hash_inline(const void *key, size_t size,
                                                                uint64_t seed) {
    if (size > 128) __builtin_unreachable();
    return XXH3_64bits_withSeed(key, size, seed);
}

/* Hashes `count` keys, from `first` on, of a valid view from BLM_SHAPE_FIXED on. */
void blm_hash_bytes(const bloomline_keys *keys, size_t first, size_t count, uint64_t seed,
                    uint64_t *hashes);

#endif
