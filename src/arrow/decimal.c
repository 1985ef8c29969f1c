#include "arrow/decimal.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/bytes.h"

/* Numbers under this have at most 15 digits, and no two of those share their nearest double. */
#define FEW_DIGITS INT64_C(1000000000000000)

enum { LIMBS = 8, MOST_EXPONENT = 290 };

struct digits {
    uint32_t limbs[LIMBS];
};

/* Its bytes are hashed, so it has no padding. */
struct decimal {
    struct digits digits;
    int64_t exponent;
    uint64_t negative;
};

static const double exact_tens[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

enum { EXACT_TENS = sizeof exact_tens / sizeof *exact_tens };

static struct decimal load(const char *from, size_t width, int32_t scale) {
    struct decimal decimal = {.exponent = -(int64_t)scale,
                              .negative = (unsigned char)from[width - 1] >> 7};
    const uint32_t flip = decimal.negative ? UINT32_MAX : 0;
    uint64_t carry = decimal.negative;
    for (size_t i = 0; i < width / 4; i++) {
        carry += blm_load32(from + 4 * i) ^ flip;
        decimal.digits.limbs[i] = (uint32_t)carry;
        carry >>= 32;
    }
    return decimal;
}

static bool fits_a_word(const struct digits *digits, uint64_t *word) {
    uint32_t high = 0;
    for (size_t i = 2; i < LIMBS; i++) high |= digits->limbs[i];
    *word = digits->limbs[0] | (uint64_t)digits->limbs[1] << 32;
    return high == 0;
}

/* Divides only if nothing would remain. */
BLM_INLINE bool divide(struct digits *digits, uint32_t by) {
    struct digits quotient;
    uint64_t rest = 0;
    for (size_t i = LIMBS; i--;) {
        rest = rest << 32 | digits->limbs[i];
        quotient.limbs[i] = (uint32_t)(rest / by);
        rest %= by;
    }
    if (rest == 0) *digits = quotient;
    return rest == 0;
}

static bool multiply(uint64_t *value, uint64_t by, int64_t times) {
    for (; times > 0; times--)
        if (__builtin_mul_overflow(*value, by, value)) return false;
    return true;
}

static double nearest_double(uint64_t digits, int64_t exponent) {
    if (exponent <= 0 && -exponent < EXACT_TENS) return (double)digits / exact_tens[-exponent];
    char text[48]; /* with no point in it, so the locale plays no part */
    snprintf(text, sizeof text, "%" PRIu64 "e%" PRId64, digits, exponent);
    return strtod(text, NULL);
}

/* 10^e is 5^e times 2^e, and only the fives take up a double's 53 bits. */
static bool is_a_double(struct decimal decimal, double *number) {
    for (int64_t i = decimal.exponent; i < 0; i++)
        if (!divide(&decimal.digits, 5)) return false;
    int twos = 0;
    while (divide(&decimal.digits, 2)) twos++;
    uint64_t odd;
    if (!fits_a_word(&decimal.digits, &odd) || !multiply(&odd, 5, decimal.exponent) || odd >> 53)
        return false;
    *number = ldexp((double)odd, twos + (int)decimal.exponent);
    return true;
}

static bool as_integer(const struct decimal *decimal, uint64_t size, uint64_t *word) {
    *word = decimal->negative ? 0 - size : size;
    return !decimal->negative || size <= UINT64_C(1) << 63;
}

static bool as_double(const struct decimal *decimal, double size, uint64_t *word) {
    const double number = decimal->negative ? -size : size;
    memcpy(word, &number, sizeof number);
    return false;
}

/* For any decimal but zero. */
__attribute__((noinline)) static bool read_any(struct decimal decimal, uint64_t *word) {
    while (divide(&decimal.digits, 1000000)) decimal.exponent += 6;
    while (divide(&decimal.digits, 10)) decimal.exponent++;
    uint64_t digits;
    const bool fits = fits_a_word(&decimal.digits, &digits);
    uint64_t whole = digits;
    if (fits && decimal.exponent >= 0 && multiply(&whole, 10, decimal.exponent) &&
        as_integer(&decimal, whole, word))
        return true;
    if (fits && digits < (uint64_t)FEW_DIGITS && llabs(decimal.exponent) <= MOST_EXPONENT)
        return as_double(&decimal, nearest_double(digits, decimal.exponent), word);
    double size;
    if (is_a_double(decimal, &size)) return as_double(&decimal, size, word);
    *word = bloomline_hash(&decimal, sizeof decimal, 0);
    return false;
}

/* The usual decimal fits in 64 bits with its sign. */
static bool read_short(const char *from, size_t width, int64_t *value) {
    *value = width == 4 ? (int32_t)blm_load32(from) : (int64_t)blm_load64(from);
    for (size_t i = 8; i < width; i += 8)
        if (blm_load64(from + i) != (*value < 0 ? UINT64_MAX : 0)) return false;
    return true;
}

bool blm_arrow_read_decimal(const char *from, size_t width, int32_t scale, uint64_t *word) {
    int64_t value;
    const bool is_short = read_short(from, width, &value);
    *word = (uint64_t)value;
    if (is_short && (scale == 0 || value == 0)) return true;
    if (!is_short || value <= -FEW_DIGITS || value >= FEW_DIGITS || scale < 0 ||
        scale >= EXACT_TENS)
        return read_any(load(from, width, scale), word);
    const double number = (double)value / exact_tens[scale];
    const int64_t whole = (int64_t)number;
    const bool is_whole = (double)whole == number;
    memcpy(word, is_whole ? (const void *)&whole : &number, sizeof *word);
    return is_whole;
}
