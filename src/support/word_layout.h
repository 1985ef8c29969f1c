/* Where a key's bits lie in a register filter, from its hash. bloomline/inline.h has the parts that
 * users' code compiles in. Stored data depends on every constant here. */
#ifndef BLM_WORD_LAYOUT_H
#define BLM_WORD_LAYOUT_H

#include "bloomline/inline.h"
#include "support/layout.h"

enum { BLM_BITS_PER_WORD_KEY = 5 };

/* A word's number must fit in 32 bits. */
#define BLM_MAX_WORD_BLOCKS (BLM_MAX_BLOCKS / BLM_LANES)
#define BLM_HIGH_HALF UINT64_C(0xFFFFFFFF00000000)
/* The bytes of the positions that name a bit. */
#define BLM_PROBED_BYTES UINT64_C(0xFFFFFFFFFF)

/* The hash's state before the first word of a key. */
BLM_INLINE uint64_t blm_light_start(uint64_t seed, size_t size) {
    return seed * UINT64_C(0xD6E8FEB86659FD93) + (size + 1) * BLM_GOLDEN;
}

/* The word lies in the block that blm_block_index names. */
BLM_INLINE uint64_t blm_word_index(uint64_t hash, uint64_t blocks) {
    return blm_block_index(hash, blocks * BLM_LANES);
}

BLM_INLINE uint64_t blm_word_positions(uint64_t hash) {
    return bloomline_layout_product(hash, BLOOMLINE_FACTOR_POSITIONS);
}

BLM_INLINE uint64_t blm_word_mask(uint64_t hash) {
    return bloomline_layout_mask(blm_word_positions(hash));
}

#endif
