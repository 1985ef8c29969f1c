/* What the two kernels for AVX-512 share, on F, DQ, BW and VL: a block is one register. */
#ifndef BLM_AVX512_OPERATIONS_H
#define BLM_AVX512_OPERATIONS_H

#include <simde/x86/avx512.h>

#include "avx2/gather.h"
#include "kernel/shuffle.h"
#include "support/layout.h"

#define LANE_COUNT 8
typedef uint64_t lanes __attribute__((vector_size(64)));
typedef uint32_t halves __attribute__((vector_size(64)));
typedef simde__m512i vector;

BLM_INLINE vector repeat(uint64_t value) {
    return simde_mm512_set1_epi64((int64_t)value);
}

BLM_INLINE lanes mul32(lanes a, lanes b) {
    return (lanes)simde_mm512_mul_epu32((vector)a, (vector)b);
}

BLM_INLINE lanes times(lanes a, uint64_t constant) {
    return a * constant;
}

BLM_INLINE lanes rotate_bytes(lanes a, int count) {
    /* Intel's cores shift on the port that multiplies, and shuffle on the other. */
    if (count == 4)
        return (lanes)BLM_SHUFFLE(halves, a, a, 1, 0, 3, 2, 5, 4, 7, 6, 9, 8, 11, 10, 13, 12, 15,
                                  14);
    return a << 8 * count | a >> (64 - 8 * count);
}

BLM_INLINE lanes load_doubled(const void *from) {
    const vector twice = (vector)(halves){0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7};
    return (lanes)simde_mm512_permutexvar_epi32(
        twice, simde_mm512_castsi256_si512(simde_mm256_loadu_si256(from)));
}

BLM_INLINE unsigned nonzero_mask(lanes value) {
    return simde_mm512_test_epi64_mask((vector)value, (vector)value);
}

BLM_INLINE unsigned equal_mask(lanes a, lanes b) {
    return simde_mm512_cmpeq_epi64_mask((vector)a, (vector)b);
}

BLM_INLINE lanes load_widened(const void *from) {
    const vector spread = (vector)(lanes){0, 1, 2, 3, 4, 5, 6, 7};
    return (lanes)simde_mm512_maskz_permutexvar_epi32(
        0x5555, spread, simde_mm512_castsi256_si512(simde_mm256_loadu_si256(from)));
}

BLM_INLINE lanes join_fours(simde__m256i low, simde__m256i high) {
    return (lanes)simde_mm512_inserti64x4(simde_mm512_castsi256_si512(low), high, 1);
}

BLM_INLINE void store_by_halves(void *to, lanes value) {
    simde__m256i low = simde_mm512_castsi512_si256((vector)value);
    simde__m256i high = simde_mm512_extracti64x4_epi64((vector)value, 1);
#ifdef SIMDE_X86_AVX512F_NATIVE
    __asm__("" : "+v"(low), "+v"(high)); /* or the compiler joins the stores again */
#endif
    simde_mm256_storeu_si256(to, low);
    simde_mm256_storeu_si256((simde__m256i *)to + 1, high);
}

/* Zen 4 is very slow to compress straight into memory. */
#define KERNEL_KEEPS_AT_ONCE 16
BLM_INLINE size_t keep_some(const uint32_t *indexes, const uint8_t *bits, uint32_t *kept) {
    uint16_t wanted;
    memcpy(&wanted, bits, sizeof wanted);
#ifdef SIMDE_X86_AVX512F_NATIVE /* SIMDe 0.7.2 lacks this one */
    const vector all = _mm512_loadu_si512(indexes);
    _mm512_storeu_si512(kept, _mm512_mask_compress_epi32(all, wanted, all));
#else
    for (unsigned left = wanted; left; left &= left - 1) *kept++ = indexes[__builtin_ctz(left)];
#endif
    return (size_t)__builtin_popcount(wanted);
}

BLM_INLINE lanes join_halves(lanes low, lanes high) {
    return (lanes)BLM_SHUFFLE(halves, low, high, 0, 16, 2, 18, 4, 20, 6, 22, 8, 24, 10, 26, 12, 28,
                              14, 30);
}

/* These blends need no mask registers, which the compiler would set up again and again. */
BLM_INLINE lanes load_words(const uint8_t *const *from) {
    return join_fours(blm_load_four_words(from), blm_load_four_words(from + 4));
}

BLM_INLINE lanes load_halves(const uint8_t *const *from) {
    return join_fours(blm_load_four_halves(from), blm_load_four_halves(from + 4)) & UINT32_MAX;
}

BLM_INLINE lanes load_sixteens(const uint8_t *const *from) {
    vector all = simde_mm512_castsi128_si512(simde_mm_loadu_si128((const void *)from[0]));
    all = simde_mm512_inserti32x4(all, simde_mm_loadu_si128((const void *)from[2]), 1);
    all = simde_mm512_inserti32x4(all, simde_mm_loadu_si128((const void *)from[4]), 2);
    return (lanes)simde_mm512_inserti32x4(all, simde_mm_loadu_si128((const void *)from[6]), 3);
}

BLM_INLINE lanes load_thirtytwos(const uint8_t *const *from, ptrdiff_t at) {
    const vector low =
        simde_mm512_castsi256_si512(simde_mm256_loadu_si256((const void *)(from[0] + at)));
    return (lanes)simde_mm512_inserti64x4(low,
                                          simde_mm256_loadu_si256((const void *)(from[2] + at)), 1);
}

BLM_INLINE lanes add_sixteens(lanes a, lanes b) {
    return BLM_SHUFFLE(lanes, a, b, 0, 1, 4, 5, 8, 9, 12, 13) +
           BLM_SHUFFLE(lanes, a, b, 2, 3, 6, 7, 10, 11, 14, 15);
}

BLM_INLINE lanes shuffle_sixteens(lanes a, lanes pattern) {
    return (lanes)simde_mm512_shuffle_epi8((vector)a, (vector)pattern);
}

BLM_INLINE lanes low_words(lanes a, lanes b) {
    return BLM_SHUFFLE(lanes, a, b, 0, 8, 2, 10, 4, 12, 6, 14);
}

BLM_INLINE lanes high_words(lanes a, lanes b) {
    return BLM_SHUFFLE(lanes, a, b, 1, 9, 3, 11, 5, 13, 7, 15);
}

#define prepare(positions) (positions)

/* Rotates lane j by the low six bits of byte j of `counts`. */
BLM_INLINE vector rotate_by_bytes(lanes value, uint64_t counts) {
    const lanes spread = shuffle_sixteens((lanes)repeat(counts), (lanes){0, 1, 2, 3, 4, 5, 6, 7});
#ifdef SIMDE_X86_AVX512F_NATIVE /* SIMDe 0.7.2 lacks this one */
    return _mm512_rolv_epi64((vector)value, (vector)spread);
#else
    return (vector)(value << (spread & 63) | value >> (-spread & 63));
#endif
}

BLM_INLINE vector key_bits(uint64_t positions) {
    return rotate_by_bytes((lanes)repeat(1), positions);
}

/* Each probed bit is brought to its lane's sign, which needs no constant. */
BLM_INLINE bool block_has(const uint8_t *block, uint64_t positions) {
    const vector signs = rotate_by_bytes((lanes)simde_mm512_loadu_si512(block), ~positions);
    return simde_mm512_movepi64_mask(signs) == 0xFF;
}

#define KERNEL_HAS_TEST_AND_SET
BLM_INLINE bool block_test_and_set(uint8_t *block, uint64_t positions) {
    const vector before = simde_mm512_load_si512(block);
    const vector bits = key_bits(positions);
    simde_mm512_store_si512(block, before | bits);
    return simde_mm512_test_epi64_mask(before, bits) == 0xFF;
}

BLM_INLINE void block_set(uint8_t *block, uint64_t positions) {
    simde_mm512_store_si512(block, simde_mm512_load_si512(block) | key_bits(positions));
}

/* For each position, the number of its byte within its lane. */
BLM_INLINE lanes bytes_in_lane(lanes positions) {
    return positions >> 3 & blm_in_each_byte(7);
}

/* For each position, its bit or its counter within that byte. */
BLM_INLINE vector byte_masks(lanes positions, bool counters) {
    const uint64_t masks = counters ? UINT64_C(0xF0F0F0F00F0F0F0F) : UINT64_C(0x8040201008040201);
    return (vector)shuffle_sixteens((lanes)repeat(masks), positions & blm_in_each_byte(7));
}

/* The bytes of `got` that fail their probes are not 0 in the result, and the others are. */
BLM_INLINE vector failed_probes(vector got, vector masks, bool counters) {
    if (!counters) return ~got & masks;
    const vector ones = simde_mm512_set1_epi8(1);
    return simde_mm512_min_epu8(got & masks, ones) ^ ones;
}

#endif
