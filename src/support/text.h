/* Pieces of text that need no NUL, and ASCII tests that ignore the locale. */
#ifndef BLM_TEXT_H
#define BLM_TEXT_H

#include <stdbool.h>

#include "support/bytes.h"

#define BLM_BOM "\xEF\xBB\xBF"

struct blm_text {
    const char *at;
    size_t size;
};

BLM_INLINE bool blm_is_digit(int c) {
    return c >= '0' && c <= '9';
}

BLM_INLINE bool blm_is_letter(int c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/* Controls count, as they do around a URL. */
BLM_INLINE bool blm_is_space(char c) {
    return (unsigned char)c <= ' ';
}

BLM_INLINE char blm_lower(char c) {
    return (char)(c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c);
}

/* With its length known, a literal set unrolls into a few comparisons. */
BLM_INLINE bool blm_is_one_of(char c, const char *set) {
    const size_t size = strlen(set);
    for (size_t i = 0; i < size; i++)
        if (c == set[i]) return true;
    return false;
}

/* -1 for anything but a hexadecimal digit. */
BLM_INLINE int blm_hex_value(int c) {
    if (blm_is_digit(c)) return c - '0';
    const int lower = c | 0x20;
    return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

BLM_INLINE struct blm_text blm_text_of(const char *string) {
    return (struct blm_text){string, strlen(string)};
}

BLM_INLINE struct blm_text blm_head(struct blm_text text, size_t size) {
    return (struct blm_text){text.at, blm_min(size, text.size)};
}

BLM_INLINE struct blm_text blm_from(struct blm_text text, size_t start) {
    start = blm_min(start, text.size);
    return (struct blm_text){text.at + start, text.size - start};
}

/* The searches give text.size when they find nothing. */
BLM_INLINE size_t blm_find(struct blm_text text, char c) {
    const char *found = text.size ? memchr(text.at, c, text.size) : NULL;
    return found ? (size_t)(found - text.at) : text.size;
}

BLM_INLINE size_t blm_find_last(struct blm_text text, char c) {
    const char *found = text.size ? memrchr(text.at, c, text.size) : NULL;
    return found ? (size_t)(found - text.at) : text.size;
}

BLM_INLINE size_t blm_find_any(struct blm_text text, const char *set) {
    size_t i = 0;
    while (i < text.size && !blm_is_one_of(text.at[i], set)) i++;
    return i;
}

BLM_INLINE bool blm_has(struct blm_text text, char c) {
    return blm_find(text, c) < text.size;
}

BLM_INLINE bool blm_has_any(struct blm_text text, const char *set) {
    return blm_find_any(text, set) < text.size;
}

static inline bool blm_has_only(struct blm_text text, const char *set) {
    for (size_t i = 0; i < text.size; i++)
        if (!blm_is_one_of(text.at[i], set)) return false;
    return true;
}

static inline size_t blm_leading_digits(struct blm_text text) {
    size_t i = 0;
    while (i < text.size && blm_is_digit(text.at[i])) i++;
    return i;
}

/* Of one to nine decimal digits; -1 for any other text. */
static inline int blm_small_number(struct blm_text text) {
    if (text.size == 0 || text.size > 9 || blm_leading_digits(text) < text.size) return -1;
    int number = 0;
    for (size_t i = 0; i < text.size; i++) number = number * 10 + (text.at[i] - '0');
    return number;
}

static inline struct blm_text blm_trim(struct blm_text text) {
    while (text.size && blm_is_space(text.at[0])) text = blm_from(text, 1);
    while (text.size && blm_is_space(text.at[text.size - 1])) text.size--;
    return text;
}

/* These three ignore ASCII case. */
BLM_INLINE bool blm_starts_with(struct blm_text text, const char *prefix) {
    for (size_t i = 0; prefix[i]; i++)
        if (i == text.size || blm_lower(text.at[i]) != blm_lower(prefix[i])) return false;
    return true;
}

BLM_INLINE bool blm_equals(struct blm_text text, const char *string) {
    return text.size == strlen(string) && blm_starts_with(text, string);
}

BLM_INLINE bool blm_take_prefix(struct blm_text *text, const char *prefix) {
    if (!blm_starts_with(*text, prefix)) return false;
    *text = blm_from(*text, strlen(prefix));
    return true;
}

/* Of the character at the front, which is not ASCII; 0 if it is not well-formed UTF-8. */
static inline size_t blm_utf8_size(const uint8_t *text, size_t size) {
    const uint8_t lead = text[0];
    const size_t needed = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    if (lead < 0xC2 || lead > 0xF4 || size < needed) return 0;
    /* The second byte rules out overlong forms, surrogates and what lies past U+10FFFF. */
    const uint8_t least = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    const uint8_t most = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    if (text[1] < least || text[1] > most) return 0;
    for (size_t i = 2; i < needed; i++)
        if ((text[i] & 0xC0) != 0x80) return 0;
    return needed;
}

/* Without what saving and pasting put around a text: a BOM, spaces, no-break spaces and quotes. */
static inline struct blm_text blm_unwrap(struct blm_text text) {
    static const char no_break_space[] = "\xC2\xA0";
    blm_take_prefix(&text, BLM_BOM);
    do text = blm_trim(text);
    while (blm_take_prefix(&text, no_break_space));
    while (text.size >= 2 && blm_equals(blm_from(text, text.size - 2), no_break_space))
        text = blm_trim(blm_head(text, text.size - 2));
    const struct blm_text inside = blm_from(text, 1);
    const bool quoted =
        text.size > 2 && text.at[0] == '"' && blm_find(inside, '"') == text.size - 2;
    return quoted ? blm_trim(blm_head(inside, text.size - 2)) : text;
}

#endif
