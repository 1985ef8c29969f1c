#include "net/search/read/units.h"

#include <stdatomic.h>

#include "net/blocklist/canonical_international.h"

enum { A = BLM_BYTE_ALNUM, J = BLM_BYTE_JOINER, O = BLM_BYTE_OPENER, I = BLM_BYTE_INNER };

/* clang-format off */
const uint8_t blm_byte_classes[256] = {
    0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, O, 0, 0, 0, 0,
    0, 0, 0, O, 0, O, O, 0, 0, 0, 0, 0, 0, J, J, 0, A, A, A, A, A, A, A, A, A, A, I, I, 0, 0, 0, 0,
    0, A, A, A, A, A, A, A, A, A, A, A, A, A, A, A, A, A, A, A, A, A, A, A, A, A, A, I, O, 0, 0, J,
    0, A, A, A, A, A, A, A, A, A, A, A, A, A, A, A, A, A, A, A, A, A, A, A, A, A, A, 0, 0, 0, 0, 0,
    O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O,
    O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O,
    O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O,
    O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O, O,
};
/* clang-format on */

/* Logs that are wrapped in JSON, and URLs in URLs, are escaped more than once. */
enum { MOST_BACKSLASHES = 4, MOST_EXTRA_PERCENTS = 2, ESCAPE = 0x1B };

static const struct blm_unit NOT_AN_ESCAPE = {0, 0};

/* Of `count` digits at `at`; negative if they are not there. */
static int32_t hex_number(struct blm_text text, size_t at, size_t count) {
    if (at + count > text.size) return -1;
    int32_t number = 0;
    for (size_t i = at; i < at + count; i++) {
        const int digit = blm_hex_value(text.at[i]);
        if (digit < 0) return -1;
        number = number * 16 + digit;
    }
    return number;
}

static struct blm_unit byte_unit(int32_t byte, size_t size) {
    return (struct blm_unit){byte < 0x80 ? byte : BLM_STRAY_BYTE + byte, (uint32_t)size};
}

static struct blm_unit read_backslash(struct blm_text text) {
    uint32_t at = 1;
    while (at < MOST_BACKSLASHES && at < text.size && text.at[at] == '\\') at++;
    const int letter = at < text.size ? text.at[at] : 0;
    const int32_t number = letter == 'x'   ? hex_number(text, at + 1, 2)
                           : letter == 'u' ? hex_number(text, at + 1, 4)
                                           : -1;
    if (number >= 0)
        return letter == 'x' ? byte_unit(number, at + 3) : (struct blm_unit){number, at + 5};
    if (letter == '/' || letter == '"' || letter == '=' || letter == '|')
        return (struct blm_unit){letter, at + 1};
    if (letter == 'n') return (struct blm_unit){'\n', at + 1};
    if (letter == 'r') return (struct blm_unit){'\r', at + 1};
    if (letter == 't') return (struct blm_unit){'\t', at + 1};
    return (struct blm_unit){'\\', at};
}

static struct blm_unit read_percent(struct blm_text text) {
    size_t at = 1;
    while (at <= 2 * MOST_EXTRA_PERCENTS && hex_number(text, at, 2) == '%' &&
           hex_number(text, at + 2, 2) >= 0)
        at += 2;
    const int32_t byte = hex_number(text, at, 2);
    return byte < 0 ? NOT_AN_ESCAPE : byte_unit(byte, at + 2);
}

/* rsyslog writes control characters so. */
static struct blm_unit read_octal(struct blm_text text) {
    const int32_t digits = hex_number(text, 1, 3);
    if (digits < 0 || digits & ~0x37) return NOT_AN_ESCAPE;
    return (struct blm_unit){(digits >> 4) * 8 + (digits & 7), 4};
}

/* One escape or one byte, before any are joined into a character. */
static struct blm_unit read_piece(struct blm_text text) {
    if (text.size == 0) return (struct blm_unit){BLM_NO_UNIT, 0};
    const struct blm_unit escape = text.at[0] == '\\'  ? read_backslash(text)
                                   : text.at[0] == '%' ? read_percent(text)
                                   : text.at[0] == '#' ? read_octal(text)
                                                       : NOT_AN_ESCAPE;
    return escape.size ? escape : byte_unit((unsigned char)text.at[0], 1);
}

/* Returns the lead byte as it is if no sound sequence starts with it. */
static struct blm_unit join_utf8(struct blm_text text, struct blm_unit lead) {
    static const int32_t least[] = {0, 0x80, 0x800, 0x10000};
    const int32_t byte = lead.code - BLM_STRAY_BYTE;
    if (byte < 0xC2 || byte > 0xF4) return lead;
    const int more = byte >= 0xF0 ? 3 : byte >= 0xE0 ? 2 : 1;
    struct blm_unit joined = {byte & 0x3F >> more, lead.size};
    for (int i = 0; i < more; i++) {
        const struct blm_unit next = read_piece(blm_from(text, joined.size));
        if ((next.code & ~0x3F) != BLM_STRAY_BYTE + 0x80) return lead;
        if (lead.size > 1 && text.at[joined.size] != text.at[0]) return lead; /* two spellings */
        joined = (struct blm_unit){joined.code << 6 | (next.code & 0x3F), joined.size + next.size};
    }
    return joined.code >= least[more] && joined.code < BLM_STRAY_BYTE ? joined : lead;
}

static struct blm_unit join_surrogates(struct blm_text text, struct blm_unit high) {
    const struct blm_unit low = read_piece(blm_from(text, high.size));
    if ((low.code & ~0x3FF) != 0xDC00) return high;
    return (struct blm_unit){0x10000 + ((high.code & 0x3FF) << 10 | (low.code & 0x3FF)),
                             high.size + low.size};
}

static struct blm_unit join_colour_code(struct blm_text text, struct blm_unit escape) {
    enum { LONGEST = 40 };
    const struct blm_text code = blm_head(blm_from(text, escape.size), LONGEST);
    if (!blm_starts_with(code, "[")) return escape;
    uint32_t at = 1;
    while (at < code.size && (blm_is_digit(code.at[at]) || code.at[at] == ';')) at++;
    if (at < code.size && blm_is_letter(code.at[at])) escape.size += at + 1;
    return escape;
}

/* `text` follows "&#". */
static struct blm_unit read_numbered_reference(struct blm_text text) {
    enum { LONGEST = 8 };
    const bool is_hex = text.size && blm_lower(text.at[0]) == 'x';
    const int base = is_hex ? 16 : 10;
    struct blm_unit unit = {0, is_hex};
    for (; unit.size < blm_min(text.size, LONGEST); unit.size++) {
        const int digit = blm_hex_value(text.at[unit.size]);
        if (digit < 0 || digit >= base) break;
        unit.code = unit.code * base + digit;
    }
    const bool is_sound = unit.code > 0 && unit.code < BLM_STRAY_BYTE &&
                          blm_starts_with(blm_from(text, unit.size), ";");
    return is_sound ? (struct blm_unit){unit.code, unit.size + 1} : NOT_AN_ESCAPE;
}

/* The ampersand may be an escape itself, where XML is wrapped in JSON. */
static struct blm_unit join_reference(struct blm_text text, struct blm_unit ampersand) {
    static const struct {
        const char *name;
        char code;
    } named[] = {{"amp;", '&'}, {"quot;", '"'}, {"lt;", '<'}, {"gt;", '>'}, {"apos;", '\''}};
    struct blm_text rest = blm_from(text, ampersand.size);
    if (blm_take_prefix(&rest, "#")) {
        const struct blm_unit unit = read_numbered_reference(rest);
        return unit.size ? (struct blm_unit){unit.code, ampersand.size + 1 + unit.size} : ampersand;
    }
    for (size_t i = 0; i < sizeof named / sizeof *named; i++)
        if (blm_take_prefix(&rest, named[i].name))
            return (struct blm_unit){named[i].code, (uint32_t)(rest.at - text.at)};
    return ampersand;
}

struct blm_unit blm_ampersand_at(struct blm_text text, size_t at) {
    return read_piece(blm_from(text, at));
}

struct blm_unit blm_decode_unit(struct blm_text rest) {
    const struct blm_unit piece = read_piece(rest);
    if (piece.code == '&' && rest.at[0] != '%') return join_reference(rest, piece);
    if (piece.code == ESCAPE) return join_colour_code(rest, piece);
    if ((piece.code & ~0x3FF) == 0xD800) return join_surrogates(rest, piece);
    if (piece.code < BLM_STRAY_BYTE) return piece;
    const struct blm_unit joined = join_utf8(rest, piece);
    /* In "50%bad.example" the percent sign is only that. */
    if (joined.code >= BLM_STRAY_BYTE && rest.at[0] == '%')
        return (struct blm_unit){'%', piece.size - 2};
    return joined;
}

bool blm_skip_unit_back(struct blm_text text, size_t *at, char code) {
    enum { LONGEST = 7, SHORTEST_ESCAPE = 3 };
    if (*at == 0) return false;
    const char last = text.at[*at - 1];
    if (last == code) {
        const size_t end = (*at)--;
        while (code == '/' && *at && end - *at <= MOST_BACKSLASHES && text.at[*at - 1] == '\\')
            (*at)--;
        return true;
    }
    if (last != ';' && blm_hex_value(last) != (code & 15)) return false;
    for (size_t size = blm_min(*at, LONGEST); size >= SHORTEST_ESCAPE; size--) {
        const struct blm_unit unit = blm_unit_at(text, *at - size);
        if (unit.code != code || unit.size != size) continue;
        *at -= size;
        return true;
    }
    return false;
}

static enum blm_role find_role(int32_t code) {
    const enum blm_letter letter = blm_letter_of((uint32_t)code);
    if (letter == BLM_NO_LETTER) return BLM_SEPARATOR;
    if (letter != BLM_LETTER) return letter == BLM_LETTER_DOT ? BLM_WIDE_DOT : BLM_UNSEEN;
    /* From Latin to the scripts of India, and from Georgian to Greek. Thai lies between. */
    const bool has_spaces = (code >= 0xC0 && code < 0xE00) || (code >= 0x10A0 && code < 0x2000);
    return has_spaces ? BLM_NAME_PART : BLM_LOOSE_PART;
}

/* Finding one takes as long as searching a line, so the usual ones are remembered, plus 1. */
enum blm_role blm_role_past_ascii(int32_t code) {
    enum { REMEMBERED = 0x10000 };
    static atomic_uchar known[REMEMBERED];
    if (code >= REMEMBERED) return code < BLM_STRAY_BYTE ? find_role(code) : BLM_SEPARATOR;
    unsigned char role = atomic_load_explicit(known + code, memory_order_relaxed);
    if (!role) {
        role = (unsigned char)(find_role(code) + 1);
        atomic_store_explicit(known + code, role, memory_order_relaxed);
    }
    return (enum blm_role)(role - 1);
}

size_t blm_write_code(char *to, int32_t code) {
    if (code < 0x80 || code >= BLM_STRAY_BYTE) {
        *to = (char)(code & 0xFF);
        return 1;
    }
    const size_t size = code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    for (size_t i = size - 1; i; i--, code >>= 6) to[i] = (char)(0x80 | (code & 0x3F));
    to[0] = (char)((0xF00 >> size | code) & 0xFF);
    return size;
}
