/* The screen on AVX2. */
#include <simde/x86/avx2.h>

#include "net/search/screen/screen.h"

#define SCREEN_SYMBOL blm_screen_window_avx2

typedef uint8_t piece __attribute__((vector_size(32)));

BLM_INLINE uint64_t piece_bits(piece marked) {
    return (uint32_t)simde_mm256_movemask_epi8((simde__m256i)marked);
}

#include "net/search/screen/pieces.h"
#include "net/search/screen/template.h"
