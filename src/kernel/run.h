/* Part of template.h: a run of byte strings to hash. That takes long enough to hide memory behind,
 * so each hash comes with the prefetch of a later key and of an earlier key's block. */
#ifndef BLM_RUN_H
#define BLM_RUN_H

#include "kernel/tuning.h"
#include "keys/view.h"

enum { RUN = 64 };

struct run {
    const bloomline_keys *keys;
    size_t first;
    size_t count; /* 1 to RUN */
    uint64_t seed;
    const uint8_t *bits;
    const uint64_t *block_offsets; /* `count` of them, into `bits` */
};

/* How far on the keys to prefetch lie. They stay inside the batch. */
BLM_INLINE size_t run_lookahead(const struct run *run) {
    return blm_min(BLM_PREFETCH_STRINGS, run->keys->count - run->first - run->count);
}

BLM_INLINE void prefetch_beside(const struct run *run, size_t index, const void *later_key) {
    __builtin_prefetch(later_key);
    blm_prefetch(run->bits + run->block_offsets[index]);
}

#endif
