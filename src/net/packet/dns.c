/* The questions of DNS messages (RFC 1035), in queries and in answers. */
#include "net/packet/fields.h"

enum { HEADER = 12, QUESTION_COUNT_AT = 4, TYPE_AND_CLASS = 4, POINTER = 0xC0, LONGEST_LABEL = 63 };

/* Real names follow a few pointers; the bound ends loops and keeps the cost linear. */
enum { MOST_POINTERS = 32 };

struct name {
    size_t size;
    uint8_t text[BLM_LONGEST_NAME];
};

static bool append_label(struct name *name, const uint8_t *label, size_t size) {
    if (!label || name->size + 1 + size > sizeof name->text) return false;
    if (name->size) name->text[name->size++] = '.';
    memcpy(name->text + name->size, label, size);
    name->size += size;
    return true;
}

/* Reads the name at `rest`, and moves past it. */
static bool read_name(struct name *name, struct blm_cursor *rest, struct blm_cursor message) {
    struct blm_cursor elsewhere;
    name->size = 0;
    for (unsigned pointers = 0; pointers <= MOST_POINTERS;) {
        const uint8_t *size = blm_take(rest, 1);
        if (!size) return false;
        if (*size == 0) return true;
        if (*size <= LONGEST_LABEL) {
            if (!append_label(name, blm_take(rest, *size), *size)) return false;
            continue;
        }
        if (*size < POINTER || !blm_take(rest, 1)) return false;
        elsewhere = message;
        rest = &elsewhere;
        if (!blm_take(rest, blm_big16(size) & 0x3FFFU)) return false;
        pointers++;
    }
    return false;
}

void blm_visit_dns_message(struct blm_cursor message, const struct blm_field_sink *sink) {
    struct blm_cursor rest = message;
    const uint8_t *header = blm_take(&rest, HEADER);
    if (!header) return;
    struct name name;
    for (unsigned left = blm_big16(header + QUESTION_COUNT_AT); left; left--) {
        if (!read_name(&name, &rest, message)) return;
        if (name.size)
            blm_emit(sink, BLOOMLINE_FIELD_DNS, (struct blm_cursor){name.text, name.size},
                     BLM_NO_BYTES);
        if (!blm_take(&rest, TYPE_AND_CLASS)) return;
    }
}

void blm_visit_dns_stream(struct blm_cursor segment, const struct blm_field_sink *sink) {
    /* Some clients send the length in a segment of its own. After a length these two bytes would be
     * the flags, and no message has the flags 1. */
    if (segment.left >= HEADER && blm_big16(segment.at + QUESTION_COUNT_AT) == 1) {
        blm_visit_dns_message(segment, sink);
        return;
    }
    for (const uint8_t *length; (length = blm_take(&segment, 2));) {
        const size_t size = blm_min(blm_big16(length), segment.left);
        blm_visit_dns_message((struct blm_cursor){blm_take(&segment, size), size}, sink);
    }
}
