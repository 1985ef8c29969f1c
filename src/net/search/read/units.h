/* The characters of a log, each of which may be spelled as an escape: \/, \n, \x2e, \u002e, %2E,
 * %252E, CEF's \=, XML's &amp; and &#46;, or rsyslog's #012. A terminal's colour code counts as one
 * ESC. */
#ifndef BLM_SEARCH_UNITS_H
#define BLM_SEARCH_UNITS_H

#include "support/text.h"

enum {
    BLM_NO_UNIT = -1,         /* the text has ended */
    BLM_STRAY_BYTE = 0x110000 /* plus the value of a byte that is not UTF-8 */
};

struct blm_unit {
    int32_t code;  /* a code point, or one of the above */
    uint32_t size; /* of its spelling */
};

/* What a byte of the text is. */
enum {
    BLM_BYTE_ALNUM = 1,
    BLM_BYTE_JOINER = 2, /* . - _ */
    BLM_BYTE_OPENER = 4, /* may start a unit of several bytes */
    BLM_BYTE_INNER = 8,  /* : [ ; which stand inside IPv6 addresses and colour codes */
    BLM_BYTE_NAME = BLM_BYTE_ALNUM | BLM_BYTE_JOINER,
    /* A word is a run of these. No host and no escape reaches from one word into the next. */
    BLM_BYTE_WORD = BLM_BYTE_NAME | BLM_BYTE_OPENER | BLM_BYTE_INNER
};

extern const uint8_t blm_byte_classes[256];

BLM_INLINE bool blm_byte_is(char byte, unsigned classes) {
    return blm_byte_classes[(unsigned char)byte] & classes;
}

/* `rest` is not empty. */
struct blm_unit blm_decode_unit(struct blm_text rest);

BLM_INLINE struct blm_unit blm_unit_at(struct blm_text text, size_t at) {
    if (at >= text.size) return (struct blm_unit){BLM_NO_UNIT, 0};
    if (blm_byte_is(text.at[at], BLM_BYTE_OPENER)) return blm_decode_unit(blm_from(text, at));
    return (struct blm_unit){text.at[at], 1};
}

/* Whether the unit at `at` is one of XML's references, such as "&amp;". */
BLM_INLINE bool blm_is_reference(struct blm_text text, size_t at, struct blm_unit unit) {
    return unit.size > 1 && text.at[at + unit.size - 1] == ';';
}

/* Only the ampersand that starts such a reference. */
struct blm_unit blm_ampersand_at(struct blm_text text, size_t at);

/* Moves *at past the next unit if that is `code`. */
BLM_INLINE bool blm_skip_unit(struct blm_text text, size_t *at, int32_t code) {
    const struct blm_unit unit = blm_unit_at(text, *at);
    if (unit.code == code) *at += unit.size;
    return unit.code == code;
}

/* Moves *at back before the last unit if that is the punctuation mark `code`. */
bool blm_skip_unit_back(struct blm_text text, size_t *at, char code);

enum blm_role {
    BLM_SEPARATOR,
    /* These two end a token, but an international name goes on past them. */
    BLM_WIDE_DOT,
    BLM_UNSEEN, /* such as a soft hyphen */
    BLM_NAME_PART,
    /* Of a script that is written without spaces, or a symbol. It may belong to a name, or just
     * touch one. */
    BLM_LOOSE_PART
};

BLM_INLINE bool blm_ends_token(enum blm_role role) {
    return role < BLM_NAME_PART;
}

enum blm_role blm_role_past_ascii(int32_t code);

BLM_INLINE enum blm_role blm_role_of(int32_t code) {
    if (code >= 0x80) return blm_role_past_ascii(code);
    return code > 0 && blm_byte_is((char)code, BLM_BYTE_NAME) ? BLM_NAME_PART : BLM_SEPARATOR;
}

/* Writes a code point as UTF-8, or a stray byte as it is, and returns the size: at most 4. */
size_t blm_write_code(char *to, int32_t code);

#endif
