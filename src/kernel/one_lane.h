/* The `lanes` of template.h as one integer, for kernels that hash in general registers. */
#ifndef BLM_ONE_LANE_H
#define BLM_ONE_LANE_H

#include "support/bytes.h"

typedef uint64_t lanes;
#define LANE_COUNT 1

BLM_INLINE lanes mul32(lanes a, lanes b) {
#ifdef __aarch64__
    /* In a loop GCC picks the 64-bit multiply, which holds an N1's multiplier three times as long.
     */
    lanes product;
    __asm__("umull %0, %w1, %w2" : "=r"(product) : "r"(a), "r"(b));
    return product;
#else
    return (a & UINT32_MAX) * (b & UINT32_MAX);
#endif
}

BLM_INLINE lanes times(lanes a, uint64_t constant) {
    return a * constant;
}

BLM_INLINE lanes rotate_bytes(lanes a, int count) {
    return a << 8 * count | a >> (64 - 8 * count);
}

BLM_INLINE lanes load_doubled(const void *from) {
    const uint64_t value = blm_load32(from);
    return value | value << 32;
}

#define load_widened blm_load32
#define load_words(from) blm_load64((from)[0])

BLM_INLINE unsigned nonzero_mask(lanes value) {
    return value != 0;
}

#endif
