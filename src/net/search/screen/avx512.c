/* The screen on AVX-512 BW, whose comparisons give bits directly. */
#include <simde/x86/avx512.h>

#include "net/search/screen/screen.h"

#define SCREEN_SYMBOL blm_screen_window_avx512

typedef simde__m512i stretch;
typedef uint64_t matches;
typedef uint64_t lanes __attribute__((vector_size(64)));

BLM_INLINE stretch load_stretch(const char *from) {
    return simde_mm512_loadu_si512(from);
}

BLM_INLINE stretch lower_case(stretch text) {
    return text | simde_mm512_set1_epi8(0x20);
}

BLM_INLINE matches equal(stretch text, int8_t c) {
    return simde_mm512_cmpeq_epi8_mask(text, simde_mm512_set1_epi8(c));
}

BLM_INLINE matches within(stretch text, int8_t first, int8_t last) {
    return simde_mm512_cmple_epu8_mask(simde_mm512_sub_epi8(text, simde_mm512_set1_epi8(first)),
                                       simde_mm512_set1_epi8((int8_t)(last - first)));
}

BLM_INLINE matches either(matches one, matches other) {
    return one | other;
}

BLM_INLINE uint64_t bits_of(matches found) {
    return found;
}

BLM_INLINE stretch overlay(stretch one, stretch other) {
    return one | other;
}

BLM_INLINE bool is_ascii(stretch text) {
    return !simde_mm512_movepi8_mask(text);
}

#include "net/search/screen/template.h"
