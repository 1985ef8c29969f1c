/* The sift on AVX-512. */
#include <simde/x86/avx512.h>

#include "net/packet/sift/sift.h"

#define SIFT_SYMBOL blm_sift_packets_avx512
#define LINES_SYMBOL blm_find_header_line_avx512
#define INTERLEAVE(half, bits, a, b)                                                               \
    ((words)simde_mm512_unpack##half##_epi##bits((simde__m512i)(a), (simde__m512i)(b)))

enum { LANES = 16 };

typedef uint32_t words __attribute__((vector_size(4 * LANES)));
typedef uint8_t chars __attribute__((vector_size(4 * LANES)));

BLM_INLINE words load_pieces(const uint8_t *const *from) {
    simde__m512i pieces = simde_mm512_castsi128_si512(simde_mm_loadu_si128(from[0]));
    pieces = simde_mm512_inserti32x4(pieces, simde_mm_loadu_si128(from[4]), 1);
    pieces = simde_mm512_inserti32x4(pieces, simde_mm_loadu_si128(from[8]), 2);
    return (words)simde_mm512_inserti32x4(pieces, simde_mm_loadu_si128(from[12]), 3);
}

BLM_INLINE void store_pieces(uint8_t *to, words pieces) {
    simde_mm_storeu_si128(to, simde_mm512_castsi512_si128((simde__m512i)pieces));
    simde_mm_storeu_si128(to + 64, simde_mm512_extracti32x4_epi32((simde__m512i)pieces, 1));
    simde_mm_storeu_si128(to + 128, simde_mm512_extracti32x4_epi32((simde__m512i)pieces, 2));
    simde_mm_storeu_si128(to + 192, simde_mm512_extracti32x4_epi32((simde__m512i)pieces, 3));
}

BLM_INLINE uint64_t bits_of(words mask) {
    return simde_mm512_movepi32_mask((simde__m512i)mask);
}

BLM_INLINE uint64_t bits_equal(chars text, uint8_t c) {
    return simde_mm512_cmpeq_epi8_mask((simde__m512i)text, simde_mm512_set1_epi8((int8_t)c));
}

BLM_INLINE uint64_t bits_at_most(chars text, uint8_t c) {
    return simde_mm512_cmple_epu8_mask((simde__m512i)text, simde_mm512_set1_epi8((int8_t)c));
}

#include "net/packet/sift/lines.h"
#include "net/packet/sift/template.h"
