/* What can be done to `lanes` of any width with C's operators. Define that type first. */
#ifndef BLM_LANES_H
#define BLM_LANES_H

#include "support/bytes.h"

BLM_INLINE lanes load_lanes(const void *from) {
    lanes value;
    memcpy(&value, from, sizeof value);
    return value;
}

BLM_INLINE void store_lanes(void *to, lanes value) {
    memcpy(to, &value, sizeof value);
}

BLM_INLINE lanes splat(uint64_t value) {
    return (lanes){0} + value;
}

BLM_INLINE lanes rotate(lanes value, int bits) {
    return value << bits | value >> (64 - bits);
}

#endif
