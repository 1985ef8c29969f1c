/* Part of template.h: keeping the keys that passed, in bitmaps and in selection vectors. */
#ifndef BLM_SELECTION_H
#define BLM_SELECTION_H

#include "kernel/hash/run.h"
#include "support/bitmap.h"

/* Only a kernel may count bits with the CPU's own instruction. */
static size_t keep_answers(uint64_t *bitmap, const uint64_t *passed, size_t count) {
    size_t hits = 0;
    for (size_t word = 0; word < BLOOMLINE_BITMAP_WORDS(count); word++)
        hits += (size_t)__builtin_popcountll(bitmap[word] &= passed[word]);
    return hits;
}

/* The compiler vectorises this for each instruction set. */
static uint32_t largest_index(const uint32_t *selection, size_t count) {
    uint32_t largest = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) largest = selection[i] > largest ? selection[i] : largest;
    return largest;
}

/* No branch depends on an answer. It may write past what it keeps, but never past what it has
 * read. */
static size_t keep_indexes(const uint32_t *selection, size_t count, const uint64_t *bitmap,
                           uint32_t *kept) {
    uint32_t *next = kept;
    size_t i = 0;
#ifdef KERNEL_KEEPS_AT_ONCE
    for (; i + 64 <= count; i += 64) {
#pragma GCC unroll 8
        for (size_t at = i; at < i + 64; at += KERNEL_KEEPS_AT_ONCE)
            next += keep_some(selection + at, (const uint8_t *)bitmap + at / 8, next);
    }
#endif
    for (; i < count; i++) {
        *next = selection[i];
        next += blm_bit(bitmap, i);
    }
    return (size_t)(next - kept);
}

#endif
