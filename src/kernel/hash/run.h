/* Part of template.h: a run of keys to hash. That takes long enough to hide memory behind, so the
 * hashes come with the prefetches of later keys and of earlier keys' blocks. */
#ifndef BLM_RUN_H
#define BLM_RUN_H

#include "kernel/tuning.h"
#include "keys/view.h"

enum { GROUP = 8, RUN = 64 };

struct run {
    const bloomline_keys *keys;
    size_t first;
    size_t count; /* 1 to RUN */
    uint64_t seed;
    uint64_t *hashes;
    uint8_t *const *blocks; /* one to prefetch for each key, or NULL */
};

/* Defines a function that hashes a run with `body`. The run's members travel in registers, which
 * matters to a short burst. */
#define DEFINE_RUN_HASHER(name, body)                                                              \
    __attribute__((flatten, noinline)) static void name(                                           \
        const bloomline_keys *keys, size_t first, size_t count, uint64_t seed, uint64_t *hashes,   \
        uint8_t *const *blocks) {                                                                  \
        const struct run run = {keys, first, count, seed, hashes, blocks};                         \
        body;                                                                                      \
    }

#define RUN_MEMBERS(run)                                                                           \
    (run).keys, (run).first, (run).count, (run).seed, (run).hashes, (run).blocks

/* How far on the keys to prefetch lie. They stay inside the batch. */
BLM_INLINE size_t run_lookahead(struct run run, size_t wanted) {
    return blm_min(wanted, run.keys->count - run.first - run.count);
}

BLM_INLINE void prefetch_blocks(struct run run, size_t first, size_t count) {
    if (!run.blocks) return;
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) blm_prefetch(run.blocks[first + i]);
}

#endif
