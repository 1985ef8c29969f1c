/* All that a call for one key needs, worked out beforehand. Such a call is a few dozen
 * instructions, and the fewer they are, the more calls' cache misses the CPU overlaps. */
#ifndef BLM_SHORTCUT_H
#define BLM_SHORTCUT_H

#include "bloomline.h"
#include "kernel/table.h"

struct blm_shortcut;

/* A kernel's are for a table of one block a key, and hash and probe in one function. */
struct blm_key_calls {
    bool (*contains)(const struct blm_shortcut *to, const void *key, size_t size);
    bool (*contains_u64)(const struct blm_shortcut *to, uint64_t key);
    bloomline_status (*add)(struct blm_shortcut *to, const void *key, size_t size);
    bloomline_status (*add_u64)(struct blm_shortcut *to, uint64_t key);
};

struct blm_shortcut {
    struct blm_key_calls calls;
    const struct blm_table *table;
    uint64_t seed;
    uint64_t integer_mask; /* blm_integer_mask(seed), or the light hash's start for a u64 */
};

/* XXH3 folds the seed and its secret into one word for inputs of 4 to 8 bytes. */
BLM_INLINE uint64_t blm_integer_mask(uint64_t seed) {
    return UINT64_C(0xC73AB174C5ECD5A2) -
           (seed ^ (uint64_t)__builtin_bswap32((uint32_t)seed) << 32);
}

#endif
