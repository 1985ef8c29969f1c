/* The sift on AVX2. */
#include <simde/x86/avx2.h>

#include "net/packet/sift/sift.h"

#define SIFT_SYMBOL blm_sift_packets_avx2
#define LINES_SYMBOL blm_find_header_line_avx2
#define INTERLEAVE(half, bits, a, b)                                                               \
    ((words)simde_mm256_unpack##half##_epi##bits((simde__m256i)(a), (simde__m256i)(b)))

enum { LANES = 8 };

typedef uint32_t words __attribute__((vector_size(4 * LANES)));
typedef uint8_t chars __attribute__((vector_size(4 * LANES)));

BLM_INLINE words load_pieces(const uint8_t *const *from) {
    return (words)simde_mm256_set_m128i(simde_mm_loadu_si128(from[4]),
                                        simde_mm_loadu_si128(from[0]));
}

BLM_INLINE void store_pieces(uint8_t *to, words pieces) {
    simde_mm_storeu_si128(to, simde_mm256_castsi256_si128((simde__m256i)pieces));
    simde_mm_storeu_si128(to + 64, simde_mm256_extracti128_si256((simde__m256i)pieces, 1));
}

BLM_INLINE uint64_t bits_of(words mask) {
    return (uint32_t)simde_mm256_movemask_ps((simde__m256)mask);
}

BLM_INLINE uint64_t bits_equal(chars text, uint8_t c) {
    return (uint32_t)simde_mm256_movemask_epi8((simde__m256i)(text == c));
}

BLM_INLINE uint64_t bits_at_most(chars text, uint8_t c) {
    return (uint32_t)simde_mm256_movemask_epi8((simde__m256i)(text <= c));
}

#include "net/packet/sift/lines.h"
#include "net/packet/sift/template.h"
