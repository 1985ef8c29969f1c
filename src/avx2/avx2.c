/* The kernel for AVX2 with BMI2: a block is two registers. */
#include <simde/x86/avx2.h>

#include "avx2/gather.h"
#include "avx2/multiply.h"
#include "kernel/shuffle.h"
#include "support/layout.h"

#if !defined(BLM_EMULATED_SYMBOL) && !defined(SIMDE_X86_AVX2_NATIVE)
#error "A shipped kernel must be native code"
#endif

#define KERNEL_SYMBOL blm_kernel_avx2
#define KERNEL_NAME "avx2"
#define KERNEL_PROBES_HALVES
#define KERNEL_HASHES_IN_PASSES

#define LANE_COUNT 4

BLM_INLINE lanes shuffle_sixteens(lanes a, lanes pattern) {
    return (lanes)simde_mm256_shuffle_epi8((vector)a, (vector)pattern);
}

BLM_INLINE lanes rotate_bytes(lanes a, int count) {
    if (count == 4) return (lanes)simde_mm256_shuffle_epi32((vector)a, 0xB1);
    const lanes places = (lanes){0, 8, 0, 8} * blm_in_each_byte(1) + BLM_RISING_BYTES;
    return shuffle_sixteens(a, places << 8 * count | places >> (64 - 8 * count));
}

BLM_INLINE lanes load_doubled(const void *from) {
    const lanes twice = (lanes){0, 4, 8, 12} * blm_in_each_byte(1) + UINT64_C(0x0302010003020100);
    return shuffle_sixteens((lanes)simde_mm256_broadcastsi128_si256(simde_mm_loadu_si128(from)),
                            twice);
}

BLM_INLINE lanes load_widened(const void *from) {
    return (lanes)simde_mm256_cvtepu32_epi64(simde_mm_loadu_si128(from));
}

BLM_INLINE lanes load_halves(const uint8_t *const *from) {
    return (lanes)blm_load_four_halves(from) & UINT32_MAX;
}

BLM_INLINE lanes join_halves(lanes low, lanes high) {
    return (lanes)simde_mm256_blend_epi32((vector)low,
                                          simde_mm256_shuffle_epi32((vector)high, 0xA0), 0xAA);
}

BLM_INLINE lanes load_words(const uint8_t *const *from) {
    return (lanes)blm_load_four_words(from);
}

BLM_INLINE lanes load_sixteens(const uint8_t *const *from) {
    const vector low = simde_mm256_castsi128_si256(simde_mm_loadu_si128((const void *)from[0]));
    return (lanes)simde_mm256_inserti128_si256(low, simde_mm_loadu_si128((const void *)from[2]), 1);
}

BLM_INLINE lanes load_thirtytwos(const uint8_t *const *from, ptrdiff_t at) {
    return (lanes)simde_mm256_loadu_si256((const void *)(from[0] + at));
}

BLM_INLINE lanes add_sixteens(lanes a, lanes b) {
    return BLM_SHUFFLE(lanes, a, b, 0, 1, 6, 7) + BLM_SHUFFLE(lanes, a, b, 2, 3, 4, 5);
}

BLM_INLINE lanes low_words(lanes a, lanes b) {
    return (lanes)simde_mm256_unpacklo_epi64((vector)a, (vector)b);
}

BLM_INLINE lanes high_words(lanes a, lanes b) {
    return (lanes)simde_mm256_unpackhi_epi64((vector)a, (vector)b);
}

BLM_INLINE unsigned nonzero_mask(lanes value) {
    return (unsigned)simde_mm256_movemask_pd(simde_mm256_castsi256_pd((vector)(value != 0)));
}

BLM_INLINE unsigned equal_mask(lanes a, lanes b) {
    return (unsigned)simde_mm256_movemask_pd(simde_mm256_castsi256_pd((vector)(a == b)));
}

/* The places of a byte's set bits, four bits each. */
#define PLACE(byte, bit)                                                                           \
    (((byte) >> (bit)&1U) * (bit) << 4 * __builtin_popcount((byte) % (1U << (bit))))
#define PLACES(b)                                                                                  \
    (PLACE(b, 1) | PLACE(b, 2) | PLACE(b, 3) | PLACE(b, 4) | PLACE(b, 5) | PLACE(b, 6) |           \
     PLACE(b, 7))
#define PLACES4(first) PLACES(first), PLACES((first) + 1), PLACES((first) + 2), PLACES((first) + 3)
#define PLACES16(first)                                                                            \
    PLACES4(first), PLACES4((first) + 4), PLACES4((first) + 8), PLACES4((first) + 12)
#define PLACES64(first)                                                                            \
    PLACES16(first), PLACES16((first) + 16), PLACES16((first) + 32), PLACES16((first) + 48)

#define KERNEL_KEEPS_AT_ONCE 8
BLM_INLINE size_t keep_some(const uint32_t *indexes, const uint8_t *bits, uint32_t *kept) {
    __extension__ static const uint32_t places[256] = {PLACES64(0U), PLACES64(64U), PLACES64(128U),
                                                       PLACES64(192U)};
    const unsigned wanted = *bits;
    const vector order =
        simde_mm256_srlv_epi32(simde_mm256_set1_epi32((int32_t)places[wanted]),
                               simde_mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28));
    simde_mm256_storeu_si256(
        (void *)kept,
        simde_mm256_permutevar8x32_epi32(simde_mm256_loadu_si256((const void *)indexes), order));
    return (size_t)__builtin_popcount(wanted);
}

/* 63 minus each position: the shift that brings the bit to the sign. */
#define prepare(positions) (UINT64_C(0x3F3F3F3F3F3F3F3F) & ~(positions))

BLM_INLINE vector load_half(const uint8_t *block, unsigned half) {
    return simde_mm256_loadu_si256((const void *)(block + sizeof(vector) * half));
}

BLM_INLINE vector half_shifts(vector all_shifts, unsigned half) {
    const lanes byte_of_lane = ((lanes){0, 1, 2, 3} + 4 * half) | UINT64_C(0x8080808080808000);
    return simde_mm256_shuffle_epi8(all_shifts, (vector)byte_of_lane);
}

/* A lane is negative if its probe passed. */
BLM_INLINE vector half_signs(const uint8_t *block, vector shifts, unsigned half) {
    return simde_mm256_sllv_epi64(load_half(block, half), half_shifts(shifts, half));
}

enum probed { ALL_BITS, FRONT_BITS, ALL_COUNTERS };

/* All four lanes are negative if the key is present. */
BLM_INLINE vector key_signs(const uint8_t *block, uint64_t prepared, enum probed probed) {
    vector shifts = repeat(prepared);
    if (probed == FRONT_BITS) return half_signs(block, shifts, 0);
    if (probed == ALL_BITS) return half_signs(block, shifts, 0) & half_signs(block, shifts, 1);
    shifts &= simde_mm256_set1_epi8(60);
    /* A counter is now the top of its byte, so that byte is 16 or more unless it is empty. */
    return simde_mm256_adds_epu8(
        simde_mm256_min_epu8(half_signs(block, shifts, 0), half_signs(block, shifts, 1)),
        simde_mm256_set1_epi8(0x70));
}

BLM_INLINE bool all_negative(vector signs) {
    return simde_mm256_movemask_pd(simde_mm256_castsi256_pd(signs)) == 15;
}

BLM_INLINE bool block_has(const uint8_t *block, uint64_t prepared) {
    return all_negative(key_signs(block, prepared, ALL_BITS));
}

BLM_INLINE bool back_has(const uint8_t *block, uint64_t prepared) {
    return all_negative(half_signs(block, repeat(prepared), 1));
}

BLM_INLINE void block_set(uint8_t *block, uint64_t prepared) {
    const vector shifts = repeat(prepared);
    const vector sign = simde_mm256_set1_epi64x(INT64_MIN);
    for (unsigned half = 0; half < 2; half++)
        simde_mm256_store_si256((vector *)(void *)block + half,
                                load_half(block, half) |
                                    simde_mm256_srlv_epi64(sign, half_shifts(shifts, half)));
}

/* The upper 32 bits of each lane, for two keys. */
BLM_INLINE vector pair_signs(uint8_t *const *blocks, const uint64_t *prepared, enum probed probed) {
    const simde__m256 first = simde_mm256_castsi256_ps(key_signs(blocks[0], prepared[0], probed));
    const simde__m256 second = simde_mm256_castsi256_ps(key_signs(blocks[1], prepared[1], probed));
    return simde_mm256_castps_si256(simde_mm256_shuffle_ps(first, second, 0xDD));
}

/* Signed packs keep signs, so they squeeze eight keys into one register for one movemask. */
BLM_INLINE unsigned probe_eight(uint8_t *const *blocks, const uint64_t *prepared,
                                enum probed probed) {
    vector fours[2];
#pragma GCC unroll 2
    for (size_t i = 0; i < 2; i++)
        fours[i] =
            simde_mm256_packs_epi32(pair_signs(blocks + 4 * i, prepared + 4 * i, probed),
                                    pair_signs(blocks + 4 * i + 2, prepared + 4 * i + 2, probed));
    const vector eight = simde_mm256_packs_epi16(fours[0], fours[1]);
    simde__m128i signs =
        simde_mm256_castsi256_si128(eight) & simde_mm256_extracti128_si256(eight, 1);
    signs &= simde_mm_slli_epi16(signs, 8);
    return (unsigned)simde_mm_movemask_epi8(simde_mm_packs_epi16(signs, simde_mm_setzero_si128()));
}

BLM_INLINE unsigned probe8(uint8_t *const *blocks, const uint64_t *prepared, bool counters) {
    return probe_eight(blocks, prepared, counters ? ALL_COUNTERS : ALL_BITS);
}

BLM_INLINE unsigned probe8_fronts(uint8_t *const *blocks, const uint64_t *prepared) {
    return probe_eight(blocks, prepared, FRONT_BITS);
}

#include "kernel/template.h"
