/* The screen on 16 bytes at a time, which every x86-64 and AArch64 CPU can do. */
#include <simde/x86/sse2.h>

#include "net/search/screen/screen.h"

#define SCREEN_SYMBOL blm_screen_window_baseline

typedef uint8_t piece __attribute__((vector_size(16)));

BLM_INLINE uint64_t piece_bits(piece marked) {
    return (uint32_t)simde_mm_movemask_epi8((simde__m128i)marked);
}

#include "net/search/screen/pieces.h"
#include "net/search/screen/template.h"
