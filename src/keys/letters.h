/* Text whose letter case does not count, rewritten 16 bytes at a time. */
#ifndef BLM_LETTERS_H
#define BLM_LETTERS_H

#include <stdbool.h>

#include "support/bytes.h"

enum { BLM_LETTERS = 16 };

typedef uint8_t blm_letters __attribute__((vector_size(BLM_LETTERS)));

BLM_INLINE blm_letters blm_load_letters(const uint8_t *from) {
    blm_letters letters;
    memcpy(&letters, from, sizeof letters);
    return letters;
}

/* Loads under 16 bytes, with zeros after them. */
BLM_INLINE blm_letters blm_load_few_letters(const uint8_t *from, size_t size) {
    typedef uint64_t pair __attribute__((vector_size(16)));
    if (size < 8) return (blm_letters)(pair){blm_load_short(from, size), 0};
    return (blm_letters)(pair){blm_load64(from),
                               blm_load64(from + size - 8) >> 8 >> 8 * (15 - size)};
}

BLM_INLINE void blm_store_folded(uint8_t *to, blm_letters letters) {
    letters |= (blm_letters)(letters - 'A' < 26) & 32;
    memcpy(to, &letters, sizeof letters);
}

/* Writes A-Z as a-z. `to` has room for BLM_LETTERS bytes more than `size`. */
BLM_INLINE void blm_fold_case(uint8_t *to, const uint8_t *from, size_t size) {
    if (size < BLM_LETTERS) {
        blm_store_folded(to, blm_load_few_letters(from, size));
        return;
    }
    const size_t last = size - BLM_LETTERS;
    for (size_t i = 0; i < last; i += BLM_LETTERS)
        blm_store_folded(to + i, blm_load_letters(from + i));
    blm_store_folded(to + last, blm_load_letters(from + last));
}

/* Writes 8 bytes, and returns a mask of the letters that are not hex digits. */
BLM_INLINE blm_letters blm_store_decoded(uint8_t *to, blm_letters letters) {
    typedef uint16_t pairs __attribute__((vector_size(16)));
    typedef uint8_t bytes __attribute__((vector_size(8)));
    const blm_letters is_digit = (blm_letters)(letters - '0' < 10);
    const blm_letters is_letter = (blm_letters)((letters | 32) - 'a' < 6);
    const pairs values = (pairs)((letters & 15) + (is_letter & 9));
    const bytes decoded = __builtin_convertvector(values << 4 | values >> 8, bytes);
    memcpy(to, &decoded, sizeof decoded);
    return ~(is_digit | is_letter);
}

/* Writes size / 2 bytes, to room for BLM_LETTERS more. Returns false unless the text is pairs of
 * hex digits. */
BLM_INLINE bool blm_decode_hex(uint8_t *to, const uint8_t *from, size_t size) {
    const blm_letters places = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    blm_letters wrong;
    if (size < BLM_LETTERS) {
        wrong = blm_store_decoded(to, blm_load_few_letters(from, size)) &
                (blm_letters)(places < (uint8_t)size);
    } else {
        const size_t last = size - BLM_LETTERS;
        wrong = blm_store_decoded(to + last / 2, blm_load_letters(from + last));
        for (size_t i = 0; i < last; i += BLM_LETTERS)
            wrong |= blm_store_decoded(to + i / 2, blm_load_letters(from + i));
    }
    return (blm_load64(&wrong) | blm_load64((const char *)&wrong + 8) | size % 2) == 0;
}

enum { BLM_UUID_SIZE = 16, BLM_UUID_TEXT_SIZE = 36 };

/* Writes a UUID's bytes. Returns false unless the key spells one, or is `binary` and of its size.
 */
BLM_INLINE bool blm_decode_uuid(uint8_t *to, struct blm_slice key, bool binary) {
    const uint8_t *from = key.data;
    uint8_t digits[2 * BLM_UUID_SIZE];
    if (key.size == BLM_UUID_SIZE) {
        memcpy(to, from, BLM_UUID_SIZE);
        return binary;
    }
    memset(to, 0, BLM_UUID_SIZE);
    if (key.size == sizeof digits) return blm_decode_hex(to, from, sizeof digits);
    if (key.size != BLM_UUID_TEXT_SIZE) return false;
    memcpy(digits, from, 8);
    for (size_t i = 0; i < 3; i++) memcpy(digits + 8 + 4 * i, from + 9 + 5 * i, 4);
    memcpy(digits + 20, from + 24, 12);
    return blm_decode_hex(to, digits, sizeof digits) && from[8] == '-' && from[13] == '-' &&
           from[18] == '-' && from[23] == '-';
}

#endif
