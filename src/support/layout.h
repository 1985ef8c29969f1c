/* Where a key's bits lie in a blocked filter. Stored data depends on every constant here. */
#ifndef BLM_LAYOUT_H
#define BLM_LAYOUT_H

#include <stdbool.h>

#include "support/bytes.h"

enum { BLM_LANES = 8, BLM_BLOCK_SIZE = 64, BLM_MAX_BLOCKS_PER_KEY = 4 };

#define BLM_MAX_BLOCKS UINT32_MAX
/* Even, so that the low half of the positions is a bijection of the low half of the hash. */
#define BLM_SPREAD UINT64_C(0xFB21C652)
#define BLM_GOLDEN UINT64_C(0x9E3779B97F4A7C15)

BLM_INLINE uint64_t blm_block_index(uint64_t hash, uint64_t blocks) {
    return (hash >> 32) * blocks >> 32;
}

/* The low six bits of byte j name the key's bit in lane j. */
BLM_INLINE uint64_t blm_positions(uint64_t hash) {
    return hash + (uint32_t)hash * BLM_SPREAD;
}

BLM_INLINE unsigned blm_lane_bit(uint64_t positions, unsigned lane) {
    return positions >> 8 * lane & 63;
}

/* The hash for a key's next block. */
BLM_INLINE uint64_t blm_next_hash(uint64_t hash) {
    const uint64_t mixed = (hash ^ hash >> 32) * BLM_GOLDEN;
    return mixed ^ mixed >> 29;
}

/* The block may have any alignment. */
BLM_INLINE bool blm_block_has(const uint8_t *block, uint64_t positions) {
    uint64_t all = 1;
#pragma GCC unroll 8
    for (unsigned lane = 0; lane < BLM_LANES; lane++)
        all &= blm_load64(block + 8 * lane) >> blm_lane_bit(positions, lane);
    return all;
}

BLM_INLINE void blm_block_set(uint8_t *block, uint64_t positions) {
#pragma GCC unroll 8
    for (unsigned lane = 0; lane < BLM_LANES; lane++) {
        const uint64_t bit = UINT64_C(1) << blm_lane_bit(positions, lane);
        blm_store64(block + 8 * lane, blm_load64(block + 8 * lane) | bit);
    }
}

#endif
