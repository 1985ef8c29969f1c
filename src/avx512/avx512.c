/* The kernel for AVX-512 with F, DQ, BW, VL and VBMI: a block is one register. */
#include <simde/x86/avx512.h>

#include "support/layout.h"

#if !defined(BLM_EMULATED_SYMBOL) && !defined(SIMDE_X86_AVX512VBMI_NATIVE)
#error "A shipped kernel must be native code"
#endif

#define KERNEL_SYMBOL blm_kernel_avx512
#define KERNEL_NAME "avx512"

typedef uint64_t lanes __attribute__((vector_size(64)));
typedef simde__m512i vector;
enum { LANE_COUNT = 8 };

BLM_INLINE vector repeat(uint64_t value) {
    return simde_mm512_set1_epi64((int64_t)value);
}

BLM_INLINE lanes mul32(lanes a, lanes b) {
    return (lanes)simde_mm512_mul_epu32((vector)a, (vector)b);
}

BLM_INLINE lanes load_doubled(const void *from) {
    const vector twice = simde_mm512_set_epi32(7, 7, 6, 6, 5, 5, 4, 4, 3, 3, 2, 2, 1, 1, 0, 0);
    return (lanes)simde_mm512_permutexvar_epi32(
        twice, simde_mm512_castsi256_si512(simde_mm256_loadu_si256(from)));
}

BLM_INLINE unsigned nonzero_mask(lanes value) {
    return simde_mm512_test_epi64_mask((vector)value, (vector)value);
}

#define prepare(positions) (UINT64_C(0x3F3F3F3F3F3F3F3F) & (positions))

BLM_INLINE vector key_bits(uint64_t positions) {
    const lanes byte_of_lane = (lanes){0, 1, 2, 3, 4, 5, 6, 7} | UINT64_C(0x8080808080808000);
    return simde_mm512_sllv_epi64(
        repeat(1), simde_mm512_shuffle_epi8(repeat(positions), (vector)byte_of_lane));
}

BLM_INLINE bool block_has(const uint8_t *block, uint64_t positions) {
    return simde_mm512_test_epi64_mask(simde_mm512_load_si512(block), key_bits(positions)) == 0xFF;
}

BLM_INLINE void block_set(uint8_t *block, uint64_t positions) {
    simde_mm512_store_si512(block, simde_mm512_load_si512(block) | key_bits(positions));
}

/* One masked byte permute a key collects the eight probed bytes of eight keys, with no gather. */
BLM_INLINE unsigned probe8(const uint8_t *bits, const uint64_t *offsets, const uint64_t *positions,
                           bool counters) {
    const lanes wanted = (lanes)simde_mm512_load_si512(positions);
    const uint64_t sevens = UINT64_C(0x0707070707070707);
    const vector bytes = (vector)((wanted >> 3 & sevens) | UINT64_C(0x3830282018100800));
    vector got = simde_mm512_permutexvar_epi8(bytes, simde_mm512_load_si512(bits + offsets[0]));
#pragma GCC unroll 8
    for (unsigned key = 1; key < 8; key++)
        got = simde_mm512_mask_permutexvar_epi8(got, UINT64_C(0xFF) << 8 * key, bytes,
                                                simde_mm512_load_si512(bits + offsets[key]));
    const uint64_t masks = counters ? UINT64_C(0xF0F0F0F00F0F0F0F) : UINT64_C(0x8040201008040201);
    const vector mask = simde_mm512_shuffle_epi8(repeat(masks), (vector)(wanted & sevens));
    if (!counters) return simde_mm512_cmpeq_epi64_mask(got & mask, mask);
    const vector ones = simde_mm512_set1_epi8(1);
    return simde_mm512_cmpeq_epi64_mask(simde_mm512_min_epu8(got & mask, ones), ones);
}

#include "kernel/template.h"
