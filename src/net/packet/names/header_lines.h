/* Passes over the header lines of a request that say nothing of its host or its length. */
#ifndef BLM_HEADER_LINES_H
#define BLM_HEADER_LINES_H

#include "support/isa.h"
#include "support/text.h"

/* A line starts at `at`, after the end of another. Returns the start of that or a later line. Those
 * passed over are whole, start with no blank, and are no Host, Content-Length or Transfer-Encoding.
 */
typedef size_t blm_header_line_finder(struct blm_text text, size_t at);

blm_header_line_finder blm_find_header_line_baseline, blm_find_header_line_avx2,
    blm_find_header_line_avx512;

BLM_INLINE blm_header_line_finder *blm_header_line_finder_for(enum blm_isa isa) {
#if defined(__x86_64__)
    if (isa == BLM_ISA_AVX512) return blm_find_header_line_avx512;
    if (isa == BLM_ISA_AVX2) return blm_find_header_line_avx2;
#endif
    (void)isa;
    return blm_find_header_line_baseline;
}

#endif
