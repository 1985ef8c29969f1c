/* What each instruction set provides. */
#ifndef BLM_KERNEL_H
#define BLM_KERNEL_H

#include "bloomline.h"
#include "kernel/shortcut.h"

/* Visits one block for each key of a valid view, in order, whatever table->probes says. Writes
 * whole words of `bitmap`, and returns the number of bits set. An add has no bitmap. Lookups take
 * a table at any alignment. */
typedef size_t blm_block_loop(const struct blm_table *table, const bloomline_keys *keys,
                              uint64_t seed, uint64_t *bitmap);

struct blm_kernel {
    const char *name;

    /* Hashes `count` keys of a valid view, from `first` on. */
    void (*hash)(const bloomline_keys *keys, size_t first, size_t count, uint64_t seed,
                 uint64_t *hashes);

    /* Gives the hash for each key's next block, perhaps in place. */
    void (*advance_hashes)(const uint64_t *hashes, size_t count, uint64_t *next);

    /* Clears the answers that `passed` lacks, and counts those that are left. */
    size_t (*keep_answers)(uint64_t *bitmap, const uint64_t *passed, size_t count);

    blm_block_loop *contains;
    blm_block_loop *add;
    blm_block_loop *test_and_add;
    blm_block_loop *counters_contain;

    /* As `contains`, and it also gives each key's hash, for the key's later blocks. */
    size_t (*contains_and_hash)(const struct blm_table *table, const bloomline_keys *keys,
                                uint64_t seed, uint64_t *bitmap, uint64_t *hashes);

    /* These four visit all of a key's blocks. The first two take 1 to BLM_FEW_KEYS keys. */
    blm_block_loop *contains_few;
    void (*add_few)(const struct blm_table *table, const bloomline_keys *keys, uint64_t seed);
    bool (*contains_one)(const struct blm_table *table, uint64_t hash);
    void (*add_one)(const struct blm_table *table, uint64_t hash);

    struct blm_key_calls key_calls;

    /* For fingerprints of up to BLM_CUCKOO_WORD_BITS. */
    void (*cuckoo_contains)(const struct blm_table *table, const uint64_t *hashes, size_t count,
                            uint64_t *bitmap);

    /* Reads the lines of a static table that has some; `count` is not 0. */
    void (*fuse_contains)(const struct blm_table *table, const uint64_t *hashes, size_t count,
                          uint64_t *bitmap);

    /* For selection vectors. The second keeps the indexes whose bits are set, perhaps in place. */
    uint32_t (*largest_index)(const uint32_t *selection, size_t count);
    size_t (*keep_indexes)(const uint32_t *selection, size_t count, const uint64_t *bitmap,
                           uint32_t *kept);

    /* As `contains`, for a multiple of 64 packed integers that a selection names. It can be NULL.
     */
    void (*contains_selected)(const struct blm_table *table, const bloomline_keys *keys,
                              uint64_t seed, const uint32_t *selection, size_t count,
                              uint64_t *bitmap);

    /* The same kernel for a register filter: it has the light hash, and visits words in place of
     * blocks. It lacks what serves other kinds, later blocks and single hashes. */
    const struct blm_kernel *words;

    /* The same kernel for BLOOMLINE_CONCURRENT. */
    const struct blm_kernel *concurrent;
};

extern const struct blm_kernel blm_kernel_scalar, blm_kernel_avx2, blm_kernel_avx512,
    blm_kernel_avx512bw, blm_kernel_neon;

/* The scalar kernel with atomic reads and writes. Every concurrent kernel writes through it. */
extern const struct blm_kernel blm_kernel_atomic;

/* The named kernel (NULL: the default), or NULL if it is unknown or this CPU cannot run it. */
const struct blm_kernel *blm_find_kernel(const char *name);

/* The default kernel, for calls that have no filter to hold one: getenv is too slow for a burst. */
const struct blm_kernel *blm_remembered_kernel(void);

#endif
