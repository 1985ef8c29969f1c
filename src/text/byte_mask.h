/* Finds a byte in padded text. Lines and fields are too short for a call of memchr each. */
#ifndef BLM_TEXT_BYTE_MASK_H
#define BLM_TEXT_BYTE_MASK_H

#include <simde/x86/sse2.h>

#include "support/bytes.h"

/* Bit i tells whether text[i] is the byte. */
BLM_INLINE uint64_t blm_mask_of_16(const char *text, char byte) {
    return (unsigned)simde_mm_movemask_epi8(simde_mm_cmpeq_epi8(
        simde_mm_loadu_si128((const void *)text), simde_mm_set1_epi8((int8_t)byte)));
}

BLM_INLINE uint64_t blm_mask_of_64(const char *text, char byte) {
    return blm_mask_of_16(text, byte) | blm_mask_of_16(text + 16, byte) << 16 |
           blm_mask_of_16(text + 32, byte) << 32 | blm_mask_of_16(text + 48, byte) << 48;
}

/* The first of either byte, or the LF that ends the line. */
BLM_INLINE const char *blm_find_in_line(const char *at, char one, char other) {
    for (;; at += 16) {
        const uint64_t found =
            blm_mask_of_16(at, one) | blm_mask_of_16(at, other) | blm_mask_of_16(at, '\n');
        if (found) return at + __builtin_ctzll(found);
    }
}

#endif
