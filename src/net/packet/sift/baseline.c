/* The sift in 16 bytes: on NEON, or on the SSE2 that every x86 CPU has. */
#include <simde/x86/sse2.h>

#include "net/packet/sift/sift.h"

#define SIFT_SYMBOL blm_sift_packets_baseline
#define LINES_SYMBOL blm_find_header_line_baseline
#define INTERLEAVE(half, bits, a, b)                                                               \
    ((words)simde_mm_unpack##half##_epi##bits((simde__m128i)(a), (simde__m128i)(b)))

enum { LANES = 4 };

typedef uint32_t words __attribute__((vector_size(4 * LANES)));
typedef uint8_t chars __attribute__((vector_size(4 * LANES)));

BLM_INLINE words load_pieces(const uint8_t *const *from) {
    return (words)simde_mm_loadu_si128(from[0]);
}

BLM_INLINE void store_pieces(uint8_t *to, words pieces) {
    simde_mm_storeu_si128(to, (simde__m128i)pieces);
}

BLM_INLINE uint64_t bits_of(words mask) {
    return (uint32_t)simde_mm_movemask_ps((simde__m128)mask);
}

BLM_INLINE uint64_t bits_equal(chars text, uint8_t c) {
    return (uint32_t)simde_mm_movemask_epi8((simde__m128i)(text == c));
}

BLM_INLINE uint64_t bits_at_most(chars text, uint8_t c) {
    return (uint32_t)simde_mm_movemask_epi8((simde__m128i)(text <= c));
}

#include "net/packet/sift/lines.h"
#include "net/packet/sift/template.h"
