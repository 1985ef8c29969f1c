/* Answer bitmaps: key i is bit i % 64 of word i / 64. */
#ifndef BLM_BITMAP_H
#define BLM_BITMAP_H

#include "bloomline.h"
#include "support/bytes.h"

BLM_INLINE bool blm_bit(const uint64_t *bitmap, size_t index) {
    return bitmap[index / 64] >> index % 64 & 1;
}

BLM_INLINE void blm_set_bit_if(uint64_t *bitmap, size_t index, bool value) {
    bitmap[index / 64] |= (uint64_t)value << index % 64;
}

BLM_INLINE void blm_clear_bit(uint64_t *bitmap, size_t index) {
    bitmap[index / 64] &= ~(UINT64_C(1) << index % 64);
}

BLM_INLINE void blm_bitmap_clear(uint64_t *bitmap, size_t count) {
    for (size_t word = 0; word < BLOOMLINE_BITMAP_WORDS(count); word++) bitmap[word] = 0;
}

/* Answers "maybe" for the keys from `first` on, and zeroes the unused bits. */
static inline void blm_bitmap_set_from(uint64_t *bitmap, size_t first, size_t count) {
    for (size_t word = first / 64; word < BLOOMLINE_BITMAP_WORDS(count); word++) {
        const uint64_t kept = word * 64 < first ? (UINT64_C(1) << first % 64) - 1 : 0;
        bitmap[word] = kept ? bitmap[word] | ~kept : UINT64_MAX;
    }
    if (count % 64) bitmap[count / 64] &= (UINT64_C(1) << count % 64) - 1;
}

BLM_INLINE size_t blm_bitmap_count(const uint64_t *bitmap, size_t count) {
    size_t set = 0;
    for (size_t word = 0; word < BLOOMLINE_BITMAP_WORDS(count); word++)
        set += (size_t)__builtin_popcountll(bitmap[word]);
    return set;
}

/* ORs `count` bits into the bitmap from bit `first` on. The unused bits of `from` are 0. */
static inline void blm_bitmap_or_at(uint64_t *bitmap, size_t first, const uint64_t *from,
                                    size_t count) {
    for (size_t word = 0; word < BLOOMLINE_BITMAP_WORDS(count); word++) {
        const uint64_t spill = first % 64 ? from[word] >> (64 - first % 64) : 0;
        bitmap[first / 64 + word] |= from[word] << first % 64;
        if (spill) bitmap[first / 64 + word + 1] |= spill;
    }
}

/* Runs the next statement with `index` at each set bit, rising. `break` does not leave it. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define BLM_FOR_EACH_BIT(index, bitmap, count)                                                     \
    for (size_t index##_base = 0, index; index##_base < (count); index##_base += 64)               \
        for (uint64_t index##_left = (bitmap)[index##_base / 64];                                  \
             index##_left && (index = index##_base + (size_t)__builtin_ctzll(index##_left), true); \
             index##_left &= index##_left - 1)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
