#include "keys/numbers.h"

#include <math.h>

#include "support/bitmap.h"

/* ---- Stored numbers ---- */

BLM_INLINE uint64_t load_integer(const char *from, size_t size, bool is_signed) {
    uint64_t value = 0;
    memcpy(&value, from, size);
    const uint64_t sign = is_signed ? UINT64_C(1) << (8 * size - 1) : 0;
    return (value ^ sign) - sign;
}

BLM_INLINE void widen(const char *from, size_t stride, size_t count, size_t size, bool is_signed,
                      uint64_t *restrict values) {
    if (stride == size) /* a loop that the compiler can put in vectors */
        for (size_t i = 0; i < count; i++)
            values[i] = load_integer(from + i * size, size, is_signed);
    else
        for (size_t i = 0; i < count; i++)
            values[i] = load_integer(from + i * stride, size, is_signed);
}

void blm_widen_integers(const bloomline_keys *keys, size_t first, size_t count, uint64_t *values) {
    const char *from = (const char *)keys->data + first * keys->stride;
    const bool is_signed = keys->form >= BLOOMLINE_I8;
    if (keys->size == 4)
        widen(from, keys->stride, count, 4, is_signed, values);
    else if (keys->size == 2)
        widen(from, keys->stride, count, 2, is_signed, values);
    else
        widen(from, keys->stride, count, 1, is_signed, values);
}

static double half_value(uint64_t half) {
    const int exponent = (int)(half >> 10 & 31);
    const double fraction = (double)(half & 1023);
    double size = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
    if (exponent == 31) size = fraction > 0 ? NAN : INFINITY;
    return half >> 15 ? -size : size;
}

BLM_INLINE double load_float(const char *from, size_t size) {
    float single;
    double wide;
    if (size == 2) return half_value(load_integer(from, 2, false));
    if (size == 4) return *(float *)memcpy(&single, from, sizeof single);
    return *(double *)memcpy(&wide, from, sizeof wide);
}

BLM_INLINE bool is_whole(double number, uint64_t *value) {
    if (__builtin_expect(number >= -0x1p63 && number < 0x1p63, 1)) {
        *value = (uint64_t)(int64_t)number;
        return (double)(int64_t)number == number;
    }
    if (!(number >= 0x1p63 && number < 0x1p64)) return false;
    *value = (uint64_t)number;
    return true;
}

BLM_INLINE void convert_floats(const char *from, size_t stride, size_t count, size_t size,
                               bool fractions, uint64_t *values, uint64_t *misfits) {
    for (size_t i = 0; i < count; i++) {
        const double number = load_float(from + i * stride, size);
        if (is_whole(number, values + i)) continue;
        memcpy(values + i, &number, sizeof number);
        blm_set_bit_if(misfits, i, !fractions || isnan(number));
    }
}

void blm_convert_floats(const bloomline_keys *keys, size_t first, size_t count, bool fractions,
                        uint64_t *values, uint64_t *misfits) {
    const char *from = (const char *)keys->data + first * keys->stride;
    if (keys->size == 8)
        convert_floats(from, keys->stride, count, 8, fractions, values, misfits);
    else if (keys->size == 4)
        convert_floats(from, keys->stride, count, 4, fractions, values, misfits);
    else
        convert_floats(from, keys->stride, count, 2, fractions, values, misfits);
}

/* ---- Decimal text ---- */

struct reader {
    const uint8_t *next, *end;
};

BLM_INLINE bool take(struct reader *reader, uint8_t wanted) {
    const bool found = reader->next < reader->end && *reader->next == wanted;
    reader->next += found;
    return found;
}

BLM_INLINE bool take_digit(struct reader *reader, unsigned *digit) {
    if (reader->next == reader->end || (*digit = *reader->next - (unsigned)'0') > 9) return false;
    reader->next++;
    return true;
}

/* Returns whether it is a minus. */
BLM_INLINE bool take_sign(struct reader *reader) {
    return !take(reader, '+') && take(reader, '-');
}

/* Eight digits at once, by summing neighbours three times. */
BLM_INLINE bool take_eight_digits(struct reader *reader, uint64_t *value) {
    const uint64_t each_byte = UINT64_C(0x0101010101010101);
    if (reader->end - reader->next < 8) return false;
    uint64_t digits = blm_load64(reader->next) ^ each_byte * '0';
    if ((digits | (digits + each_byte * 6)) & each_byte * 0xF0) return false;
    digits = (digits * 10 + (digits >> 8)) & UINT64_C(0x00FF00FF00FF00FF);
    digits = (digits * 100 + (digits >> 16)) & UINT64_C(0x0000FFFF0000FFFF);
    *value = *value * 100000000 + (uint32_t)(digits * 10000 + (digits >> 32));
    reader->next += 8;
    return true;
}

/* The usual spelling: only digits, and too few to overflow. */
BLM_INLINE bool read_plain(struct reader reader, uint64_t *value) {
    uint64_t sum = 0;
    if (reader.next == reader.end || reader.end - reader.next > 19) return false;
    while (take_eight_digits(&reader, &sum)) continue;
    for (unsigned digit; take_digit(&reader, &digit);) sum = sum * 10 + digit;
    *value = sum;
    return reader.next == reader.end;
}

static bool scale_up(uint64_t *value, int64_t tens) {
    for (; tens > 0 && *value; tens--)
        if (__builtin_mul_overflow(*value, 10, value)) return false;
    return true;
}

static bool add_exponent(struct reader *reader, int64_t *tens) {
    if (!take(reader, 'e') && !take(reader, 'E')) return true;
    const bool negative = take_sign(reader);
    const uint8_t *start = reader->next;
    uint64_t exponent = 0;
    for (unsigned digit; take_digit(reader, &digit);)
        exponent = blm_min(exponent * 10 + digit, UINT64_C(1) << 56);
    *tens += negative ? -(int64_t)exponent : (int64_t)exponent;
    return reader->next > start;
}

/* Programs that print a long number with an exponent round it, and spreadsheets do so from 12
 * digits on. Only one in the manner of 1e15, which they do not write, is taken at its word. */
static bool may_be_rounded(struct reader exponent, bool has_point, uint64_t value) {
    return value >= UINT64_C(100000000000) &&
           (has_point || (take(&exponent, 'E') && take(&exponent, '+')));
}

/* Any spelling, such as 7.00 or 1.5e+3. Zeros wait until a later digit needs them, so digits that
 * overflow belong to a number that is too large or not whole. */
static bool read_any(struct reader reader, uint64_t *value) {
    int64_t zeros = 0;
    int64_t decimals = 0;
    bool has_point = false;
    bool has_digit = false;
    *value = 0;
    for (unsigned digit;;) {
        has_point = has_point || take(&reader, '.');
        if (!take_digit(&reader, &digit)) break;
        has_digit = true;
        decimals += has_point;
        zeros++;
        if (digit == 0) continue;
        if (!scale_up(value, zeros) || __builtin_add_overflow(*value, digit, value)) return false;
        zeros = 0;
    }
    int64_t tens = zeros - decimals;
    const struct reader exponent = reader;
    return has_digit && add_exponent(&reader, &tens) && reader.next == reader.end &&
           (tens >= 0 || *value == 0) && scale_up(value, tens) &&
           (tens <= zeros || !may_be_rounded(exponent, has_point, *value));
}

bool blm_parse_integer(struct blm_slice text, uint64_t *value) {
    *value = 0;
    if (text.size == 0) return false;
    struct reader reader = {text.data, (const uint8_t *)text.data + text.size};
    const bool negative = take_sign(&reader);
    if (!read_plain(reader, value) && !read_any(reader, value)) return false;
    if (!negative) return true;
    const bool in_range = *value <= UINT64_C(1) << 63;
    *value = 0 - *value;
    return in_range;
}
