/* Decimals as the 64 bits that stand for their value. docs/arrow.md specifies them. */
#ifndef BLM_ARROW_DECIMAL_H
#define BLM_ARROW_DECIMAL_H

#include "bloomline.h"

/* Reads a signed integer of `width` bytes, up to 32, which counts units of 10^-scale. Returns
 * whether the value is an INT. */
bool blm_arrow_read_decimal(const char *from, size_t width, int32_t scale, uint64_t *word);

#endif
