/* Hands out a batch to whichever thread is free, in slices that fill whole lines of a bitmap. */
#ifndef BLM_SLICES_H
#define BLM_SLICES_H

#include <stdatomic.h>

#include "bloomline.h"
#include "kernel/tuning.h"

struct blm_slices {
    bloomline_keys keys;
    atomic_size_t next;
};

static inline bool blm_take_slice(struct blm_slices *slices, bloomline_keys *slice, size_t *first) {
    enum { SLICE = BLM_KEYS_PER_THREAD };
    *first = atomic_fetch_add_explicit(&slices->next, SLICE, memory_order_relaxed);
    if (*first >= slices->keys.count) return false;
    *slice =
        bloomline_keys_slice(slices->keys, *first, blm_min(SLICE, slices->keys.count - *first));
    return true;
}

#endif
