/* Loads from four addresses, by broadcasts and blends. The gather instructions are slower on AMD,
 * and several times slower on Intel with its microcode against Downfall. */
#ifndef BLM_AVX2_GATHER_H
#define BLM_AVX2_GATHER_H

#include <simde/x86/avx2.h>

#include "support/bytes.h"

#define BLM_BLEND_FOUR(LOAD)                                                                       \
    simde_mm256_blend_epi32(simde_mm256_blend_epi32(LOAD(0), LOAD(1), 0xCC),                       \
                            simde_mm256_blend_epi32(LOAD(2), LOAD(3), 0xCC), 0xF0)

BLM_INLINE simde__m256i blm_load_four_words(const uint8_t *const *from) {
#define BLM_WORD(i) simde_mm256_set1_epi64x((int64_t)blm_load64(from[i]))
    return BLM_BLEND_FOUR(BLM_WORD);
}

/* Four bytes from each, in both halves of its lane. */
BLM_INLINE simde__m256i blm_load_four_halves(const uint8_t *const *from) {
#define BLM_HALF(i) simde_mm256_set1_epi32((int32_t)blm_load32(from[i]))
    return BLM_BLEND_FOUR(BLM_HALF);
}

#endif
