/* The kernel for filters that several threads write. Bits only ever go from 0 to 1, so relaxed
 * order is enough. */
#include "kernel/one_lane.h"
#include "support/atomic_bits.h"
#include "support/layout.h"

#define KERNEL_SYMBOL blm_kernel_atomic
#define KERNEL_NAME "scalar"
#define KERNEL_HAS_TEST_AND_SET
#define KERNEL_READS_ATOMICALLY
#define KERNEL_IS_ATOMIC

BLM_INLINE bool block_has(const uint8_t *block, uint64_t positions) {
    uint64_t all = 1;
#pragma GCC unroll 8
    for (unsigned lane = 0; lane < BLM_LANES; lane++)
        all &= blm_atomic_word(block, lane) >> blm_lane_bit(positions, lane);
    return all;
}

BLM_INLINE bool block_test_and_set(uint8_t *block, uint64_t positions) {
    if (block_has(block, positions)) return true;
#pragma GCC unroll 8
    for (unsigned lane = 0; lane < BLM_LANES; lane++)
        blm_atomic_or(block, lane, UINT64_C(1) << blm_lane_bit(positions, lane));
    return false;
}

BLM_INLINE void block_set(uint8_t *block, uint64_t positions) {
    block_test_and_set(block, positions);
}

#include "scalar/probe_each.h"

#include "kernel/template.h"
