/* The kernel for AVX-512 with VBMI, which can move any byte of a register to any place. */
#include "avx512/operations.h"
#include "support/word_layout.h"

#if !defined(BLM_EMULATED_SYMBOL) && !defined(SIMDE_X86_AVX512VBMI_NATIVE)
#error "A shipped kernel must be native code"
#endif

#define KERNEL_SYMBOL blm_kernel_avx512
#define KERNEL_NAME "avx512"
#define KERNEL_LOADS_PACKED

/* Four keys lie in the group's first 64 bytes, and four in its last. */
BLM_INLINE void load_packed(const uint8_t *keys, size_t size, lanes *first, lanes *last) {
    const vector front = simde_mm512_loadu_si512(keys);
    const vector back = simde_mm512_loadu_si512(keys + 8 * size - 64);
    const lanes sizes = (lanes)simde_mm512_set1_epi8((int8_t)size);
    const lanes starts =
        (lanes){0, 1, 2, 3, -UINT64_C(4), -UINT64_C(3), -UINT64_C(2), UINT64_MAX} * sizes +
        ((lanes){0, 0, 0, 0, 128, 128, 128, 128} * blm_in_each_byte(1) + BLM_RISING_BYTES);
    *first = (lanes)simde_mm512_permutex2var_epi8(front, (vector)starts, back);
    *last = (lanes)simde_mm512_permutex2var_epi8(
        front, (vector)(starts + sizes - blm_in_each_byte(8)), back);
}

/* One masked byte permute a key collects the eight probed bytes of eight keys, with no gather. */
BLM_INLINE unsigned probe8(uint8_t *const *blocks, const uint64_t *positions, bool counters) {
    const lanes wanted = (lanes)simde_mm512_load_si512(positions);
    const vector bytes = (vector)(bytes_in_lane(wanted) | UINT64_C(0x3830282018100800));
    vector fours[2]; /* two chains are shorter than one, and share their masks */
#pragma GCC unroll 2
    for (size_t half = 0; half < 2; half++) {
        uint8_t *const *four = blocks + 4 * half;
        fours[half] = simde_mm512_permutexvar_epi8(bytes, simde_mm512_loadu_si512(four[0]));
#pragma GCC unroll 4
        for (unsigned key = 1; key < 4; key++)
            fours[half] =
                simde_mm512_mask_permutexvar_epi8(fours[half], UINT64_C(0xFF000000FF) << 8 * key,
                                                  bytes, simde_mm512_loadu_si512(four[key]));
    }
    const vector got = simde_mm512_mask_blend_epi64(0xF0, fours[0], fours[1]);
    return simde_mm512_cmpeq_epi64_mask(failed_probes(got, byte_masks(wanted, counters), counters),
                                        simde_mm512_setzero_si512());
}

/* One instruction brings each probed bit of eight words to the bottom of a byte. */
#define KERNEL_HAS_WORDS_HAVE
BLM_INLINE unsigned words_have(lanes words, lanes positions) {
#ifdef SIMDE_X86_AVX512VBMI_NATIVE /* SIMDe 0.7.2 lacks this one */
    const lanes probed = (lanes)_mm512_multishift_epi64_epi8((vector)positions, (vector)words);
#else
    lanes probed = {0};
    for (unsigned i = 0; i < 64; i += 8) probed |= (words >> (positions >> i & 63) & 1) << i;
#endif
    return equal_mask(probed | ~(blm_in_each_byte(1) & BLM_PROBED_BYTES), ~(lanes){0});
}

#include "kernel/template.h"
