/* Part of template.h: the writes of a kernel's concurrent form, which are atomic.
 *
 * Its lookups are the kernel's own. A vector load is not atomic as a whole, but each of its bytes
 * is, and a bit only ever goes from 0 to 1, so a torn block gives an answer that was true at some
 * moment. ThreadSanitizer cannot know that, so its builds read atomically too. */
#ifndef BLM_CONCURRENT_H
#define BLM_CONCURRENT_H

#include "kernel/kernel.h"

#if defined(__SANITIZE_THREAD__)
#define KERNEL_READS_ATOMICALLY
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define KERNEL_READS_ATOMICALLY
#endif
#endif

#ifndef KERNEL_READS_ATOMICALLY
/* Defines the writes that hand on to those of `atomic`, with names that start with `prefix`. */
#define DEFINE_ATOMIC_WRITES(prefix, suffix, atomic)                                               \
    static size_t prefix##add##suffix(const struct blm_table *table, const bloomline_keys *keys,   \
                                      uint64_t seed, uint64_t *bitmap) {                           \
        return (atomic)->add(table, keys, seed, bitmap);                                           \
    }                                                                                              \
    static size_t prefix##test_and_add##suffix(const struct blm_table *table,                      \
                                               const bloomline_keys *keys, uint64_t seed,          \
                                               uint64_t *bitmap) {                                 \
        return (atomic)->test_and_add(table, keys, seed, bitmap);                                  \
    }                                                                                              \
    static void prefix##add_few(const struct blm_table *table, const bloomline_keys *keys,         \
                                uint64_t seed) {                                                   \
        (atomic)->add_few(table, keys, seed);                                                      \
    }                                                                                              \
    static bloomline_status prefix##add_key(struct blm_shortcut *to, const void *key,              \
                                            size_t size) {                                         \
        return (atomic)->key_calls.add(to, key, size);                                             \
    }                                                                                              \
    static bloomline_status prefix##add_u64(struct blm_shortcut *to, uint64_t key) {               \
        return (atomic)->key_calls.add_u64(to, key);                                               \
    }

DEFINE_ATOMIC_WRITES(atomic_, _loop, &blm_kernel_atomic)
DEFINE_ATOMIC_WRITES(atomic_words_, , blm_kernel_atomic.words)

static void atomic_add_one(const struct blm_table *table, uint64_t hash) {
    blm_kernel_atomic.add_one(table, hash);
}
#endif

#endif
