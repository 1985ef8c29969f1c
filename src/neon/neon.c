/* The kernel for AArch64: a block is four registers. NEON has no 64-bit multiply, so hashing stays
 * in general registers, where it runs beside the vector work. */
#include <simde/arm/neon.h>

#include "kernel/one_lane.h"
#include "support/word_layout.h"

#if !defined(BLM_EMULATED_SYMBOL) && !defined(SIMDE_ARM_NEON_A64V8_NATIVE)
#error "A shipped kernel must be native code"
#endif

#define KERNEL_SYMBOL blm_kernel_neon
#define KERNEL_NAME "neon"
#define KERNEL_PROBES_HALVES

typedef simde_uint8x16_t bytes;

#define prepare(positions) (positions)

BLM_INLINE bytes repeat(uint64_t value) {
    return simde_vreinterpretq_u8_u64(simde_vdupq_n_u64(value));
}

/* Each is one LD1, at any alignment. SIMDe 0.7.2 has no call for them. */
#ifdef SIMDE_ARM_NEON_A64V8_NATIVE
#define load_block vld1q_u8_x4
#define load_half vld1q_u8_x2
#else
BLM_INLINE simde_uint8x16x2_t load_half(const uint8_t *half) {
    return (simde_uint8x16x2_t){{simde_vld1q_u8(half), simde_vld1q_u8(half + 16)}};
}

BLM_INLINE simde_uint8x16x4_t load_block(const uint8_t *block) {
    simde_uint8x16x4_t quarters;
    memcpy(&quarters, block, sizeof quarters);
    return quarters;
}
#endif

/* GCC schedules an add better around this plain load. */
BLM_INLINE simde_uint8x16x4_t load_aligned_block(const uint8_t *block) {
    return *(const simde_uint8x16x4_t *)(const void *)block;
}

/* For each position, the index of its byte in the block. */
BLM_INLINE bytes byte_indexes(bytes positions) {
    return simde_vbslq_u8(simde_vdupq_n_u8(7), simde_vshrq_n_u8(positions, 3),
                          repeat(UINT64_C(0x3830282018100800)));
}

/* For each position, its bit or its counter within that byte. */
BLM_INLINE bytes byte_masks(bytes positions, bool counters) {
    const uint64_t masks = counters ? UINT64_C(0xF0F0F0F00F0F0F0F) : UINT64_C(0x8040201008040201);
    return simde_vqtbl1q_u8(repeat(masks), simde_vandq_u8(positions, simde_vdupq_n_u8(7)));
}

BLM_INLINE bool block_has(const uint8_t *block, uint64_t positions) {
    const bytes wanted = repeat(positions);
    const bytes got = simde_vqtbl4q_u8(load_block(block), byte_indexes(wanted));
    const bytes missing = simde_vbicq_u8(byte_masks(wanted, false), got);
    return simde_vgetq_lane_u64(simde_vreinterpretq_u64_u8(missing), 0) == 0;
}

/* A shift reads only the low byte of its count. A table lookup puts it there, and unlike another
 * shift runs on every vector pipe. */
BLM_INLINE void block_set(uint8_t *block, uint64_t positions) {
    _Alignas(16) static const uint64_t lane_numbers[BLM_LANES] = {0, 1, 2, 3, 4, 5, 6, 7};
    const simde_uint8x16x4_t byte_of_lane = load_aligned_block((const uint8_t *)lane_numbers);
    const bytes all = simde_vandq_u8(repeat(positions), simde_vdupq_n_u8(63));
    simde_uint8x16x4_t quarters = load_aligned_block(block);
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++) {
        const bytes counts = simde_vqtbl1q_u8(all, byte_of_lane.val[i]);
        const simde_uint64x2_t bits =
            simde_vshlq_u64(simde_vdupq_n_u64(1), simde_vreinterpretq_s64_u8(counts));
        simde_vst1q_u8(block + 16 * i,
                       simde_vorrq_u8(quarters.val[i], simde_vreinterpretq_u8_u64(bits)));
    }
}

BLM_INLINE bytes join_low_and_high(bytes low, bytes high) {
    return simde_vbslq_u8(simde_vcombine_u8(simde_vdup_n_u8(0xFF), simde_vdup_n_u8(0)), low, high);
}

/* A byte for each lane of two keys: all ones where the probe passed. */
BLM_INLINE bytes probe2(uint8_t *const *blocks, const uint64_t *positions, bool counters) {
    const bytes wanted = simde_vreinterpretq_u8_u64(simde_vld1q_u64(positions));
    const bytes indexes = byte_indexes(wanted);
    const bytes first = simde_vqtbl4q_u8(load_block(blocks[0]), indexes);
    const bytes second = simde_vqtbl4q_u8(load_block(blocks[1]), indexes);
    return simde_vtstq_u8(join_low_and_high(first, second), byte_masks(wanted, counters));
}

/* From four bytes for each of eight keys. */
BLM_INLINE unsigned all_passed(bytes first_four, bytes last_four) {
    const bytes eight = simde_vpminq_u8(first_four, last_four);
    const uint64_t passed =
        simde_vgetq_lane_u64(simde_vreinterpretq_u64_u8(simde_vpminq_u8(eight, eight)), 0);
    /* Each byte keeps its key's bit, and the product sums the bytes. */
    return (unsigned)((passed & UINT64_C(0x8040201008040201)) * UINT64_C(0x0101010101010101) >> 56);
}

BLM_INLINE bytes probe4(uint8_t *const *blocks, const uint64_t *positions, bool counters) {
    return simde_vpminq_u8(probe2(blocks, positions, counters),
                           probe2(blocks + 2, positions + 2, counters));
}

BLM_INLINE unsigned probe8(uint8_t *const *blocks, const uint64_t *positions, bool counters) {
    return all_passed(probe4(blocks, positions, counters),
                      probe4(blocks + 4, positions + 4, counters));
}

BLM_INLINE bytes pick_from_front(const uint8_t *block, bytes indexes) {
    return simde_vqtbl2q_u8(load_half(block), indexes);
}

/* A byte for each of the first four lanes of four keys. */
BLM_INLINE bytes probe4_fronts(uint8_t *const *blocks, const uint64_t *positions) {
    const bytes wanted = simde_vreinterpretq_u8_u32(
        simde_vuzp1q_u32(simde_vreinterpretq_u32_u64(simde_vld1q_u64(positions)),
                         simde_vreinterpretq_u32_u64(simde_vld1q_u64(positions + 2))));
    const bytes indexes = simde_vbslq_u8(simde_vdupq_n_u8(7), simde_vshrq_n_u8(wanted, 3),
                                         repeat(UINT64_C(0x1810080018100800)));
    bytes pairs[2];
#pragma GCC unroll 2
    for (size_t i = 0; i < 2; i++)
        pairs[i] = simde_vbslq_u8(repeat(UINT32_MAX), pick_from_front(blocks[2 * i], indexes),
                                  pick_from_front(blocks[2 * i + 1], indexes));
    return simde_vtstq_u8(join_low_and_high(pairs[0], pairs[1]), byte_masks(wanted, false));
}

BLM_INLINE unsigned probe8_fronts(uint8_t *const *blocks, const uint64_t *positions) {
    return all_passed(probe4_fronts(blocks, positions), probe4_fronts(blocks + 4, positions + 4));
}

#define back_has block_has

/* As probe2, for two words of a register filter. Bytes that are no probe pass. */
BLM_INLINE bytes probe2_words(const uint8_t *const *words, const uint64_t *positions) {
    const bytes wanted = simde_vreinterpretq_u8_u64(simde_vld1q_u64(positions));
    const bytes places = simde_vcombine_u8(simde_vdup_n_u8(0), simde_vdup_n_u8(8));
    const bytes indexes = simde_vbslq_u8(simde_vdupq_n_u8(7), simde_vshrq_n_u8(wanted, 3), places);
    const bytes both = simde_vcombine_u8(simde_vld1_u8(words[0]), simde_vld1_u8(words[1]));
    const bytes got = simde_vorrq_u8(simde_vqtbl1q_u8(both, indexes), repeat(~BLM_PROBED_BYTES));
    return simde_vtstq_u8(got, byte_masks(wanted, false));
}

#define KERNEL_HAS_PROBE8_WORDS
BLM_INLINE unsigned probe8_words(const uint8_t *const *words, const uint64_t *positions) {
    bytes pairs[4];
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++) pairs[i] = probe2_words(words + 2 * i, positions + 2 * i);
    return all_passed(simde_vpminq_u8(pairs[0], pairs[1]), simde_vpminq_u8(pairs[2], pairs[3]));
}

#include "kernel/template.h"
