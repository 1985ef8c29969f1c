#include "redis/resp.h"

#include <stdlib.h>

#include "support/bytes.h"

enum { MAX_DIGITS = 20, FRAMING = 1 + MAX_DIGITS + 2 + 2 };

static bool grow(struct blm_resp *out, size_t size) {
    const size_t capacity = blm_max(out->size + size + 4096, out->capacity + out->capacity / 2);
    uint8_t *data = out->failed ? NULL : realloc(out->data, capacity);
    out->failed = !data;
    if (!data) return false;
    out->data = data;
    out->capacity = capacity;
    return true;
}

BLM_INLINE bool reserve(struct blm_resp *out, size_t size) {
    return out->capacity - out->size >= size || grow(out, size);
}

BLM_INLINE size_t count_digits(uint64_t number) {
    size_t digits = 1;
    for (uint64_t bound = 10; digits < MAX_DIGITS && number >= bound; bound *= 10) digits++;
    return digits;
}

BLM_INLINE void write_digits(uint8_t *to, size_t digits, uint64_t number) {
    for (; digits; number /= 10) to[--digits] = (uint8_t)('0' + number % 10);
}

BLM_INLINE void end_line(struct blm_resp *out, size_t size) {
    out->data[out->size + size] = '\r';
    out->data[out->size + size + 1] = '\n';
    out->size += size + 2;
}

BLM_INLINE void write_header(struct blm_resp *out, uint8_t type, size_t number) {
    const size_t digits = count_digits(number);
    out->data[out->size] = type;
    write_digits(out->data + out->size + 1, digits, number);
    end_line(out, 1 + digits);
}

uint8_t *blm_resp_blank(struct blm_resp *out, size_t size) {
    if (!reserve(out, size + FRAMING)) return NULL;
    write_header(out, '$', size);
    uint8_t *blank = out->data + out->size;
    end_line(out, size);
    return blank;
}

void blm_resp_text(struct blm_resp *out, const char *text) {
    const size_t size = strlen(text);
    uint8_t *to = blm_resp_blank(out, size);
    if (to) memcpy(to, text, size); /* NOLINT(bugprone-not-null-terminated-result) */
}

void blm_resp_number(struct blm_resp *out, uint64_t number) {
    const size_t digits = count_digits(number);
    uint8_t *to = blm_resp_blank(out, digits);
    if (to) write_digits(to, digits, number);
}

static void begin(struct blm_resp *out, const char *name, size_t arguments) {
    if (reserve(out, FRAMING)) write_header(out, '*', 1 + arguments);
    blm_resp_text(out, name);
    out->commands++;
}

void blm_resp_command(struct blm_resp *out, const char *name, size_t arguments) {
    if (out->asking) begin(out, "ASKING", 0);
    begin(out, name, arguments);
}

void blm_resp_free(struct blm_resp *out) {
    free(out->data);
    *out = (struct blm_resp){0};
}
