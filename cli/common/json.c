#include "common/json.h"

#include <float.h>
#include <math.h>

#include "support/text.h"

enum { LONGEST_ESCAPE = sizeof "\\u001F" - 1, PIECE = PRINTER_ROOM / LONGEST_ESCAPE / 2 };

/* ---- Objects and arrays ---- */

static void open_with(struct json_line *json, const char *key, char bracket) {
    json_put_key(json, key);
    print_char(&json->out, bracket);
    json->after_value = false;
}

static void close_with(struct json_line *json, char bracket) {
    print_char(&json->out, bracket);
    json->after_value = true;
}

void json_open_object(struct json_line *json, const char *key) {
    open_with(json, key, '{');
}

void json_close_object(struct json_line *json) {
    close_with(json, '}');
}

void json_open_array(struct json_line *json, const char *key) {
    open_with(json, key, '[');
}

void json_close_array(struct json_line *json) {
    close_with(json, ']');
}

static void begin(struct json_line *json, enum json_style style) {
    json->style = style;
    json->after_value = false;
    print_char(&json->out, '{');
}

void json_begin(struct json_line *json, FILE *to, enum json_style style) {
    printer_start(&json->out, to, NULL);
    begin(json, style);
}

void json_begin_in_vector(struct json_line *json, struct blm_vector *to, enum json_style style) {
    printer_start(&json->out, NULL, to);
    begin(json, style);
}

bool json_end(struct json_line *json) {
    print_word(&json->out, "}\n");
    return printer_flush(&json->out);
}

/* ---- Numbers ---- */

static void put_real(struct json_line *json, const char *key, double value, int precision,
                     bool fixed) {
    enum { LONGEST = DBL_MAX_10_EXP + DBL_DECIMAL_DIG + 8 };
    if (!isfinite(value)) {
        json_put_null(json, key);
        return;
    }
    json_put_key(json, key);
    char *at = printer_reserve(&json->out, LONGEST);
    snprintf(at, LONGEST, fixed ? "%.*f" : "%.*g", precision, value);
    printer_advance(&json->out, at + strlen(at));
}

void json_put_significant(struct json_line *json, const char *key, double value, int digits) {
    put_real(json, key, value, digits, false);
}

void json_put_decimals(struct json_line *json, const char *key, double value, int decimals) {
    put_real(json, key, value, decimals, true);
}

/* ---- Strings ---- */

static bool is_plain(uint8_t byte) {
    return byte >= ' ' && byte < 0x80 && byte != '"' && byte != '\\';
}

/* For a code point below U+0100. */
static char *escape(char *to, uint8_t code) {
    static const char short_forms[] = {['\b'] = 'b', ['\t'] = 't', ['\n'] = 'n', ['\f'] = 'f',
                                       ['\r'] = 'r', ['"'] = '"',  ['\\'] = '\\'};
    if (code >= sizeof short_forms || !short_forms[code])
        return write_hex_byte(write_bytes(to, "\\u00", 4), code);
    to[0] = '\\';
    to[1] = short_forms[code];
    return to + 2;
}

void json_print_wire(struct printer *out, const void *bytes, size_t size) {
    const uint8_t *from = bytes;
    print_char(out, '"');
    for (size_t i = print_if_plain(out, from, size) ? size : 0; i < size;) {
        const size_t end = blm_min(size, i + PIECE);
        char *to = printer_reserve(out, (end - i) * LONGEST_ESCAPE);
        for (; i < end; i++) {
            if (__builtin_expect(is_plain(from[i]), 1))
                *to++ = (char)from[i];
            else
                to = from[i] < 0x80 ? escape(to, from[i]) : write_percent_encoded(to, from[i]);
        }
        printer_advance(out, to);
    }
    print_char(out, '"');
}

/* Returns the bytes used. DEL and the C1 controls are escaped too, since they drive terminals. */
static size_t print_character(struct printer *out, const uint8_t *text, size_t size) {
    const size_t used = text[0] < 0x80 ? 1 : blm_utf8_size(text, size);
    char *to = printer_reserve(out, LONGEST_ESCAPE);
    if (!used)
        to = write_bytes(to, "\\uFFFD", LONGEST_ESCAPE);
    else if (used == 1 || (text[0] == 0xC2 && text[1] < 0xA0))
        to = escape(to, text[used - 1]);
    else
        to = write_bytes(to, text, used);
    printer_advance(out, to);
    return blm_max(used, 1);
}

void json_print_utf8(struct printer *out, const void *text, size_t size) {
    const uint8_t *from = text;
    print_char(out, '"');
    for (size_t i = print_if_plain(out, from, size) ? size : 0; i < size;) {
        const size_t end = blm_min(size, i + PIECE);
        char *to = printer_reserve(out, end - i);
        while (i < end && is_plain(from[i]) && from[i] != 0x7F) *to++ = (char)from[i++];
        printer_advance(out, to);
        if (i < end) i += print_character(out, from + i, size - i);
    }
    print_char(out, '"');
}
