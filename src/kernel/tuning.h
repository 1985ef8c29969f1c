/* Every choice that depends on the CPU and not on the format. Measured on AMD Zen 3 to
 * Zen 5, and on Intel Skylake. */
#ifndef BLM_TUNING_H
#define BLM_TUNING_H

#include <stdbool.h>

#include "support/bytes.h"

/* Prefetching a table smaller than BLM_PREFETCH_FROM_BYTES costs more than the misses that it
 * hides. Most CPUs fetch best into L2, which has several times more misses in flight than L1. */
#ifdef BLM_TUNE_FOR_SKYLAKE
enum { BLM_PREFETCH_FROM_BYTES = 768 << 10, BLM_PREFETCH_LOCALITY = 3 };
#else
enum { BLM_PREFETCH_FROM_BYTES = 128 << 10, BLM_PREFETCH_LOCALITY = 2 };
#endif

enum {
    /* A smaller table lies mostly in the core's own L2, so a pipeline fetches it right into L1. An
     * L3 does not count as near: other cores and other machines' guests share it. */
    BLM_FAR_FROM_BYTES = 2 << 20,
    /* A register filter's loads are so close together that the CPU overlaps an L2's misses alone.
     */
    BLM_PREFETCH_WORDS_FROM_BYTES = 768 << 10,
    /* Keys between the prefetch of one's word and its use. A multiple of 16. */
    BLM_PREFETCH_WORDS = 96,
    /* A burst's loads wait side by side anyway, so prefetching helps only where they wait long. */
    BLM_PREFETCH_BURSTS_FROM_BYTES = 1 << 20,
    /* After a chunk of 64 keys with more hits than this, the next is not probed by halves. */
    BLM_FEW_HITS_A_CHUNK = 5,
    /* Keys of mixed sizes that are longer than this are seldom enough to fill a vector. */
    BLM_LONGEST_MIXED_IN_VECTORS = 96,
    /* A class of sizes with this share of a run is hashed with no sorting. */
    BLM_COMMONEST_PERCENT = 75,
    /* In a run with more keys of over 64 bytes than this, several lines a key are prefetched. */
    BLM_FEW_LONG_A_RUN = 6,
    /* Where this share of keys passed their first block, all go on to their later ones. */
    BLM_NEARLY_ALL_PERCENT = 70,
    /* Chunks of 64 keys between a block's prefetch and its use. */
    BLM_PREFETCH_CHUNKS = 1,
    /* Keys between a prefetch and its use, in loops that go key by key. */
    BLM_PREFETCH_KEYS = 32,
    /* Strings between the prefetch of one's bytes and their hashing. */
    BLM_PREFETCH_STRINGS = 64,
    /* The same for short keys that lie end to end. The CPU's own prefetch stops at each page. */
    BLM_PREFETCH_PACKED_KEYS = 256,
    /* A batch of up to this many keys is quicker key by key. */
    BLM_FEW_KEYS = 5,
    /* Keys hashed at a time where the hashes are needed more than once. A multiple of 64. */
    BLM_SPAN = 1024,
    /* A thread must get this many keys to be worth waking. */
    BLM_KEYS_PER_THREAD = 16 << 10,
    /* Threads add integers to private copies of a filter up to this size, and share out a larger
     * one, whose copies could crowd each other out of the L3. Slower keys make up for more. */
    BLM_PRIVATE_COPY_BYTES = 4 << 20,
    BLM_SHARE_FROM_KEYS = 256 << 10,
    /* Sorting a batch by regions spares hashing it on every thread, and pays from these sizes. */
    BLM_SORT_FROM_KEYS = 4 << 20,
    BLM_SORT_FROM_BYTES = 64 << 20,
    /* Hashes sorted at a time. More would gain less than their fresh pages cost. */
    BLM_HASHES_PER_ROUND = 384 << 10
};

BLM_INLINE void blm_prefetch(const void *line) {
    __builtin_prefetch(line, 0, BLM_PREFETCH_LOCALITY);
}

/* For the pipelines that do little else. `is_far` is blm_table_is_far. */
BLM_INLINE void blm_prefetch_from(bool is_far, const void *line) {
    if (is_far)
        __builtin_prefetch(line, 0, 2);
    else
        __builtin_prefetch(line, 0, 3);
}

#endif
