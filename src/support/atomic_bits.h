/* Access to 64-bit words of a table that other threads may be adding to. */
#ifndef BLM_ATOMIC_BITS_H
#define BLM_ATOMIC_BITS_H

#include "support/bytes.h"

BLM_INLINE uint64_t blm_atomic_word(const void *words, size_t index) {
    return __atomic_load_n((const uint64_t *)words + index, __ATOMIC_RELAXED);
}

BLM_INLINE uint8_t blm_atomic_byte(const uint8_t *bits, size_t index) {
    return __atomic_load_n(bits + index, __ATOMIC_RELAXED);
}

/* For any table. One that is not aligned is a view, which nobody writes. */
BLM_INLINE uint64_t blm_table_word(const uint8_t *bits, size_t index) {
    return (uintptr_t)bits % 8 ? blm_load64(bits + 8 * index) : blm_atomic_word(bits, index);
}

/* Returns the word as it was. */
BLM_INLINE uint64_t blm_atomic_or(void *words, size_t index, uint64_t bits) {
    return __atomic_fetch_or((uint64_t *)words + index, bits, __ATOMIC_RELAXED);
}

BLM_INLINE void blm_atomic_set_word(void *words, size_t index, uint64_t bits) {
    __atomic_store_n((uint64_t *)words + index, bits, __ATOMIC_RELAXED);
}

/* GCC refuses a fence under ThreadSanitizer, which needs none between atomic accesses. */
#ifdef __SANITIZE_THREAD__
#define BLM_FENCE(order) __atomic_signal_fence(order)
#else
#define BLM_FENCE(order) __atomic_thread_fence(order)
#endif

#endif
