/* Numbers, stored or spelt, as the 64 bits that stand for their value. */
#ifndef BLM_NUMBERS_H
#define BLM_NUMBERS_H

#include "bloomline.h"
#include "support/bytes.h"

BLM_INLINE bool blm_is_float(bloomline_number number) {
    return number >= BLOOMLINE_F16;
}

/* These two read `count` keys of a view of numbers, from `first` on. */
void blm_widen_integers(const bloomline_keys *keys, size_t first, size_t count, uint64_t *values);

/* A whole float in range is its integer. Any other but NaN is the bits of its double if
 * `fractions` allows, and else sets its bit in `misfits`. */
void blm_convert_floats(const bloomline_keys *keys, size_t first, size_t count, bool fractions,
                        uint64_t *values, uint64_t *misfits);

/* Reads decimal text exactly. Returns false unless it is a whole number from -2^63 to 2^64 - 1,
 * with no sign of having been rounded, as 1.23457E+15 has. */
bool blm_parse_integer(struct blm_slice text, uint64_t *value);

#endif
