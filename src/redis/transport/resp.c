#include "redis/transport/resp.h"

#include <inttypes.h>
#include <stdio.h>

#include "support/numerals.h"

enum { LINE_END = 2, LONGEST_HEADER = 1 + BLM_LONGEST_DECIMAL + LINE_END };

BLM_INLINE char *end_line(char *at) {
    at[0] = '\r';
    at[1] = '\n';
    return at + LINE_END;
}

/* Writes a header, and returns the `after` bytes that follow it, or NULL. */
BLM_INLINE char *put_header(struct blm_resp *out, char type, size_t number, size_t after) {
    char *start = out->failed ? NULL : blm_vector_extend(&out->bytes, LONGEST_HEADER + after);
    out->failed = !start;
    if (!start) return NULL;
    *start = type;
    char *end = end_line(blm_write_decimal(start + 1, number));
    out->bytes.size -= LONGEST_HEADER - (size_t)(end - start);
    return end;
}

uint8_t *blm_resp_blank(struct blm_resp *out, size_t size) {
    char *blank = put_header(out, '$', size, size + LINE_END);
    if (blank) end_line(blank + size);
    return (uint8_t *)blank;
}

static void put_bytes(struct blm_resp *out, const char *bytes, size_t size) {
    uint8_t *to = blm_resp_blank(out, size);
    if (to) memcpy(to, bytes, size);
}

void blm_resp_text(struct blm_resp *out, const char *text) {
    put_bytes(out, text, strlen(text));
}

void blm_resp_number(struct blm_resp *out, uint64_t number) {
    char digits[BLM_LONGEST_DECIMAL];
    put_bytes(out, digits, (size_t)(blm_write_decimal(digits, number) - digits));
}

void blm_resp_hex(struct blm_resp *out, uint64_t number) {
    char digits[sizeof "0123456789abcdef"];
    snprintf(digits, sizeof digits, "%016" PRIx64, number);
    blm_resp_text(out, digits);
}

static void begin(struct blm_resp *out, const char *name, size_t arguments) {
    put_header(out, '*', 1 + arguments, 0);
    blm_resp_text(out, name);
    out->commands++;
}

void blm_resp_command(struct blm_resp *out, const char *name, size_t arguments) {
    if (out->asking) begin(out, "ASKING", 0);
    begin(out, name, arguments);
}

void blm_resp_script(struct blm_resp *out, const char *script, const char *key, size_t arguments) {
    blm_resp_command(out, "EVAL", 3 + arguments);
    blm_resp_text(out, script);
    blm_resp_number(out, 1);
    blm_resp_text(out, key);
}

void blm_resp_free(struct blm_resp *out) {
    free(out->bytes.data);
    *out = (struct blm_resp){0};
}
