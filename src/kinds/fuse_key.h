/* The static layout, for one key at a time. */
#ifndef BLM_FUSE_KEY_H
#define BLM_FUSE_KEY_H

#include "kernel/one_lane.h"

/* After one_lane.h, whose operations it uses. */
#include "kernel/probe/fuse_layout.h"

BLM_INLINE struct blm_fuse_place blm_fuse_find(const struct blm_fuse *fuse, const uint8_t *bits,
                                               uint64_t code) {
    const uint8_t *entry = bits + fuse->directory_offset + 8 * blm_fuse_shard(fuse, code);
    return blm_fuse_safe_place(fuse, code, blm_load64(entry));
}

BLM_INLINE bool blm_fuse_front_has(const struct blm_fuse *fuse, const uint8_t *bits,
                                   uint64_t hash) {
    uint64_t sum = blm_fuse_code(hash);
    const struct blm_fuse_place place = blm_fuse_find(fuse, bits, sum);
#pragma GCC unroll 4
    for (size_t slot = 0; slot < BLM_FUSE_SLOTS; slot++) {
        const struct blm_fuse_read read = blm_fuse_front(fuse, &place, slot);
        sum ^= blm_load64(bits + read.offset) >> read.shift;
    }
    return sum << (64 - fuse->front_bits) == 0;
}

#endif
