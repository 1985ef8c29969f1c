#include "net/packet/names/dns.h"

enum { HEADER = 12, QUESTIONS_AT = 4, ANSWERS_AT = 6 };
enum { TYPE_AND_CLASS = 4, RECORD_HEADER = 10, POINTER = 0xC0, LONGEST_LABEL = 63 };
enum { TYPE_A = 1, TYPE_CNAME = 5, TYPE_AAAA = 28, TYPE_SVCB = 64, TYPE_HTTPS = 65 };
enum { CLASS_INTERNET = 1, CLASS_BITS = 0x7FFF };
enum { PRIORITY = 2, IPV4_HINTS = 4, IPV6_HINTS = 6 }; /* RFC 9460 */

/* Real names follow a few pointers; the bound ends loops and keeps the cost linear. */
enum { MOST_POINTERS = 32 };

enum result { READ, CUT, MALFORMED };

struct name {
    size_t size;
    uint8_t text[BLM_LONGEST_NAME + 1]; /* with a dot after it */
};

struct message {
    struct blm_slice whole;
    size_t seen;
    const struct blm_field_sink *sink;
    struct name question; /* the last that was read */
};

/* Reads labels up to a root or a pointer, which is left at the front. They are copied in one go,
 * with whatever follows them, and their sizes then become dots. */
BLM_INLINE enum result read_labels(struct name *name, struct blm_slice *at) {
    const uint8_t *wire = at->data;
    if (!at->size) return CUT;
    const size_t before = name ? name->size : 0, room = sizeof name->text - before;
    if (name && wire[0] && wire[0] <= LONGEST_LABEL)
        memcpy(name->text + before, wire + 1, blm_min(at->size - 1, room));
    size_t size = 0;
    while (wire[size] && wire[size] <= LONGEST_LABEL) {
        size += 1 + (size_t)wire[size];
        if (name && size > room && size <= at->size) return MALFORMED;
        if (size >= at->size) return CUT;
        if (name) name->text[before + size - 1] = '.';
    }
    if (name) name->size = before + size;
    blm_take(at, size);
    return wire[size] && wire[size] < POINTER ? MALFORMED : READ;
}

/* Reads the name at `rest`, and moves past it. With no `name` to fill, it follows no pointer. */
BLM_INLINE enum result read_name(struct name *name, struct blm_slice *rest,
                                 struct blm_slice whole) {
    struct blm_slice at = *rest;
    if (name) name->size = 0;
    for (unsigned pointers = 0; pointers <= MOST_POINTERS; pointers++) {
        const enum result result = read_labels(name, &at);
        if (result != READ) return result;
        const uint8_t *end = blm_take(&at, *blm_front(&at) ? 2 : 1);
        if (!end) return CUT;
        if (!pointers) *rest = at;
        if (!name) return READ;
        if (!*end) {
            name->size -= name->size != 0;
            return READ;
        }
        at = whole;
        if (!blm_take(&at, blm_big16(end) & 0x3FFFU)) return CUT;
    }
    return MALFORMED;
}

/* Whether the field that was just passed is visited for the first time. */
static bool is_new(const struct message *message, struct blm_slice rest) {
    return message->whole.size - rest.size > message->seen;
}

BLM_INLINE void visit_answer(const struct message *message, const void *data, size_t size,
                             bool is_address) {
    blm_emit(message->sink, (bloomline_field){.kind = BLOOMLINE_FIELD_ANSWER,
                                              .data = data,
                                              .size = size,
                                              .is_address = is_address,
                                              .question = (const char *)message->question.text,
                                              .question_size = message->question.size});
}

BLM_INLINE bool visit_alias(const struct message *message, struct blm_slice *data) {
    struct name name;
    if (read_name(&name, data, message->whole) != READ) return false;
    if (name.size) visit_answer(message, name.text, name.size, false);
    return true;
}

__attribute__((noinline)) static void visit_service(const struct message *message,
                                                    struct blm_slice data) {
    if (!blm_take(&data, PRIORITY) || !visit_alias(message, &data)) return;
    for (const uint8_t *header; (header = blm_take(&data, 4));) {
        struct blm_slice value = blm_take_up_to(&data, blm_big16(header + 2));
        const unsigned key = blm_big16(header);
        if (key != IPV4_HINTS && key != IPV6_HINTS) continue;
        const size_t size = key == IPV4_HINTS ? 4 : 16;
        for (const uint8_t *address; (address = blm_take(&value, size));)
            visit_answer(message, address, size, true);
    }
}

BLM_INLINE enum result read_answer(const struct message *message, struct blm_slice *rest) {
    const bool is_pointer = rest->size >= 2 && *blm_front(rest) >= POINTER;
    if (is_pointer) blm_take(rest, 2);
    const enum result owner = is_pointer ? READ : read_name(NULL, rest, message->whole);
    if (owner != READ) return owner;
    const uint8_t *header = blm_take(rest, RECORD_HEADER);
    if (!header) return CUT;
    const size_t size = blm_big16(header + 8);
    struct blm_slice data = {blm_take(rest, size), size};
    if (!data.data) return CUT;
    if (!is_new(message, *rest)) return READ;
    const unsigned type = blm_big16(header);
    const bool is_address = (type == TYPE_A && size == 4) || (type == TYPE_AAAA && size == 16);
    if (is_address && (blm_big16(header + 2) & CLASS_BITS) == CLASS_INTERNET)
        visit_answer(message, data.data, size, true);
    else if (type == TYPE_CNAME)
        visit_alias(message, &data);
    else if (type == TYPE_HTTPS || type == TYPE_SVCB)
        visit_service(message, data);
    return READ;
}

BLM_INLINE enum result read_question(struct message *message, struct blm_slice *rest) {
    struct name *name = &message->question;
    const enum result result = read_name(name, rest, message->whole);
    if (result == READ && name->size && is_new(message, *rest))
        blm_emit_name(message->sink, BLOOMLINE_FIELD_DNS,
                      (struct blm_slice){name->text, name->size});
    return result;
}

/* The other sections name servers, and say nothing of where the question leads. */
static bool read_message(struct blm_slice whole, size_t seen, const struct blm_field_sink *sink) {
    struct message message; /* its name is too long to clear */
    struct blm_slice rest = whole;
    message.whole.data = whole.data;
    message.whole.size = whole.size;
    message.seen = seen;
    message.sink = sink;
    const uint8_t *header = blm_take(&rest, HEADER);
    if (!header) return true;
    const unsigned questions = blm_big16(header + QUESTIONS_AT);
    for (unsigned left = questions; left; left--) {
        const enum result result = read_question(&message, &rest);
        if (result != READ) return result == CUT;
        if (!blm_take_up_to(&rest, TYPE_AND_CLASS).size && left > 1) return true;
    }
    if (!(sink->kinds & BLOOMLINE_FIELD_ANSWER)) return false;
    if (questions != 1) message.question.size = 0;
    for (unsigned left = blm_big16(header + ANSWERS_AT); left; left--) {
        const enum result result = read_answer(&message, &rest);
        if (result != READ) return result == CUT;
    }
    return false;
}

bool blm_dns_read_message(struct blm_slice message, const struct blm_field_sink *sink) {
    return read_message(message, 0, sink);
}

/* A segment from the middle of a long answer must not be taken for the start of one. */
static bool may_be_message(struct blm_slice start, size_t size) {
    return size >= HEADER && (start.size <= QUESTIONS_AT || blm_front(&start)[QUESTIONS_AT] == 0);
}

struct blm_step blm_dns_read_stream(struct blm_slice bytes, size_t seen,
                                    const struct blm_field_sink *sink) {
    /* Some clients send the length in a segment of its own. After a length these two bytes would be
     * the flags, and no message has the flags 1. */
    if (bytes.size >= HEADER && blm_big16(blm_front(&bytes) + QUESTIONS_AT) == 1)
        return read_message(bytes, seen, sink) ? (struct blm_step){BLM_AWAITING, 0}
                                               : (struct blm_step){BLM_BETWEEN, bytes.size};
    for (struct blm_slice rest = bytes; rest.size;) {
        const size_t start = bytes.size - rest.size;
        const uint8_t *length = blm_take(&rest, 2);
        if (!length) return (struct blm_step){BLM_AWAITING, start};
        const size_t size = blm_big16(length);
        const struct blm_slice message = blm_take_up_to(&rest, size);
        if (!may_be_message(message, size)) return (struct blm_step){BLM_FOREIGN, start};
        const bool wants_more = read_message(message, seen - blm_min(seen, start + 2), sink);
        if (message.size < size)
            return wants_more ? (struct blm_step){BLM_AWAITING, start}
                              : (struct blm_step){BLM_FOLLOWING, start + 2 + size};
    }
    return (struct blm_step){BLM_BETWEEN, bytes.size};
}
