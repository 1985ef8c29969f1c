/* The kernel for AVX2 with BMI2: a block is two registers. */
#include <simde/x86/avx2.h>

#include "support/layout.h"

#if !defined(BLM_EMULATED_SYMBOL) && !defined(SIMDE_X86_AVX2_NATIVE)
#error "A shipped kernel must be native code"
#endif

#define KERNEL_SYMBOL blm_kernel_avx2
#define KERNEL_NAME "avx2"

typedef uint64_t lanes __attribute__((vector_size(32)));
typedef simde__m256i vector;
enum { LANE_COUNT = 4 };

BLM_INLINE lanes mul32(lanes a, lanes b) {
    return (lanes)simde_mm256_mul_epu32((vector)a, (vector)b);
}

BLM_INLINE lanes load_doubled(const void *from) {
    const lanes values = (lanes)simde_mm256_cvtepu32_epi64(simde_mm_loadu_si128(from));
    return values | values << 32;
}

BLM_INLINE unsigned nonzero_mask(lanes value) {
    return (unsigned)simde_mm256_movemask_pd(simde_mm256_castsi256_pd((vector)(value != 0)));
}

/* 63 minus each position: the shift that brings the bit to the sign. */
#define prepare(positions) (UINT64_C(0x3F3F3F3F3F3F3F3F) & ~(positions))

BLM_INLINE vector load_half(const uint8_t *block, unsigned half) {
    return simde_mm256_load_si256((const vector *)(const void *)block + half);
}

BLM_INLINE vector half_shifts(vector all_shifts, unsigned half) {
    const lanes byte_of_lane = ((lanes){0, 1, 2, 3} + 4 * half) | UINT64_C(0x8080808080808000);
    return simde_mm256_shuffle_epi8(all_shifts, (vector)byte_of_lane);
}

/* All four lanes are negative if the key is present. */
BLM_INLINE vector key_signs(const uint8_t *block, uint64_t prepared, bool counters) {
    vector shifts = simde_mm256_set1_epi64x((int64_t)prepared);
    if (counters) shifts &= simde_mm256_set1_epi8(60);
    const vector low = simde_mm256_sllv_epi64(load_half(block, 0), half_shifts(shifts, 0));
    const vector high = simde_mm256_sllv_epi64(load_half(block, 1), half_shifts(shifts, 1));
    if (!counters) return low & high;
    /* A counter is now the top of its byte, so that byte is 16 or more unless it is empty. */
    return simde_mm256_adds_epu8(simde_mm256_min_epu8(low, high), simde_mm256_set1_epi8(0x70));
}

BLM_INLINE bool block_has(const uint8_t *block, uint64_t prepared) {
    return simde_mm256_movemask_pd(simde_mm256_castsi256_pd(key_signs(block, prepared, false))) ==
           15;
}

BLM_INLINE void block_set(uint8_t *block, uint64_t prepared) {
    const vector shifts = simde_mm256_set1_epi64x((int64_t)prepared);
    const vector sign = simde_mm256_set1_epi64x(INT64_MIN);
    for (unsigned half = 0; half < 2; half++)
        simde_mm256_store_si256((vector *)(void *)block + half,
                                load_half(block, half) |
                                    simde_mm256_srlv_epi64(sign, half_shifts(shifts, half)));
}

/* The upper 32 bits of each lane, for two keys. */
BLM_INLINE vector pair_signs(const uint8_t *bits, const uint64_t *offsets, const uint64_t *prepared,
                             bool counters) {
    const simde__m256 first =
        simde_mm256_castsi256_ps(key_signs(bits + offsets[0], prepared[0], counters));
    const simde__m256 second =
        simde_mm256_castsi256_ps(key_signs(bits + offsets[1], prepared[1], counters));
    return simde_mm256_castps_si256(simde_mm256_shuffle_ps(first, second, 0xDD));
}

/* Signed packs keep signs, so they squeeze eight keys into one register for one movemask. */
BLM_INLINE unsigned probe8(const uint8_t *bits, const uint64_t *offsets, const uint64_t *prepared,
                           bool counters) {
    vector fours[2];
#pragma GCC unroll 2
    for (size_t i = 0; i < 2; i++)
        fours[i] = simde_mm256_packs_epi32(
            pair_signs(bits, offsets + 4 * i, prepared + 4 * i, counters),
            pair_signs(bits, offsets + 4 * i + 2, prepared + 4 * i + 2, counters));
    const vector eight = simde_mm256_packs_epi16(fours[0], fours[1]);
    simde__m128i signs =
        simde_mm256_castsi256_si128(eight) & simde_mm256_extracti128_si256(eight, 1);
    signs &= simde_mm_slli_epi16(signs, 8);
    return (unsigned)simde_mm_movemask_epi8(simde_mm_packs_epi16(signs, simde_mm_setzero_si128()));
}

#include "kernel/template.h"
