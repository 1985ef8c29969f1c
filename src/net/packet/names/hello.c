#include "net/packet/names/hello.h"

enum { RECORD_HEADER = 5, LONGEST_RECORD = 16384 };
enum { CLIENT_HELLO = 1, VERSION_AND_RANDOM = 34, SERVER_NAME_EXTENSION = 0, HOST_NAME = 0 };

/* The parts of a ClientHello that steer the reader, in order. */
enum item {
    MESSAGE_TYPE,
    MESSAGE_SIZE,
    SESSION_SIZE,
    CIPHERS_SIZE,
    COMPRESSIONS_SIZE,
    EXTENSION_TYPE_AND_SIZE,
    NAME_TYPE,
    NAME_SIZE,
    NAME
};

static enum blm_hello_result expect(struct blm_hello *hello, uint32_t skip, enum item item,
                                    uint32_t size) {
    hello->skip = skip;
    hello->item = (uint8_t)item;
    hello->item_left = (uint8_t)size;
    hello->value = 0;
    return skip + size <= hello->message_left ? BLM_HELLO_UNFINISHED : BLM_HELLO_NAMELESS;
}

void blm_hello_start(struct blm_hello *hello) {
    hello->record_left = 0;
    hello->header_read = 0;
    hello->name_size = 0;
    hello->message_left = 4;
    hello->message_read = 0;
    expect(hello, 0, MESSAGE_TYPE, 1);
}

static enum blm_hello_result finish_item(struct blm_hello *hello) {
    const uint32_t value = hello->value;
    const uint32_t list_size = 2; /* passed over: the message's own size bounds the lists */
    switch ((enum item)hello->item) {
    case MESSAGE_TYPE:
        return value == CLIENT_HELLO ? expect(hello, 0, MESSAGE_SIZE, 3) : BLM_HELLO_NAMELESS;
    case MESSAGE_SIZE:
        hello->message_left = value;
        return expect(hello, VERSION_AND_RANDOM, SESSION_SIZE, 1);
    case SESSION_SIZE:
        return expect(hello, value, CIPHERS_SIZE, 2);
    case CIPHERS_SIZE:
        return expect(hello, value, COMPRESSIONS_SIZE, 1);
    case COMPRESSIONS_SIZE:
        return expect(hello, value + list_size, EXTENSION_TYPE_AND_SIZE, 4);
    case EXTENSION_TYPE_AND_SIZE:
        if (value >> 16 == SERVER_NAME_EXTENSION) return expect(hello, list_size, NAME_TYPE, 1);
        return expect(hello, value & 0xFFFF, EXTENSION_TYPE_AND_SIZE, 4);
    case NAME_TYPE:
        return value == HOST_NAME ? expect(hello, 0, NAME_SIZE, 2) : BLM_HELLO_NAMELESS;
    case NAME_SIZE:
        if (!value || value > BLM_LONGEST_NAME) return BLM_HELLO_NAMELESS;
        return expect(hello, 0, NAME, value);
    default:
        return BLM_HELLO_NAMED;
    }
}

enum blm_hello_result blm_hello_read_message(struct blm_hello *hello, struct blm_slice bytes) {
    enum blm_hello_result result = BLM_HELLO_UNFINISHED;
    while (bytes.size && result == BLM_HELLO_UNFINISHED) {
        const uint32_t skipped = (uint32_t)blm_take_up_to(&bytes, hello->skip).size;
        const struct blm_slice part = blm_take_up_to(&bytes, hello->item_left);
        hello->skip -= skipped;
        hello->message_left -= skipped + (uint32_t)part.size;
        hello->message_read += skipped + (uint32_t)part.size;
        if (hello->item == NAME) {
            memcpy(hello->name + hello->name_size, part.data, part.size);
            hello->name_size = (uint8_t)(hello->name_size + part.size);
        } else {
            uint32_t value = hello->value;
            for (size_t i = 0; i < part.size; i++) value = value << 8 | blm_front(&part)[i];
            hello->value = value;
        }
        hello->item_left = (uint8_t)(hello->item_left - part.size);
        if (!hello->item_left) result = finish_item(hello);
    }
    return result;
}

/* Steps over a list with a size of `width` bytes before it. */
BLM_INLINE bool skip_list(struct blm_slice *rest, size_t width) {
    const uint8_t *size = blm_take(rest, width);
    return size && blm_take(rest, width == 1 ? *size : blm_big16(size));
}

struct blm_slice blm_hello_name_at_once(struct blm_slice bytes) {
    enum { MESSAGE_HEADER = 4, NAME_HEADER = 5 };
    const uint8_t *header = blm_take(&bytes, RECORD_HEADER + MESSAGE_HEADER);
    if (!header || header[0] != BLM_TLS_HANDSHAKE || header[1] != BLM_TLS_MAJOR_VERSION ||
        header[RECORD_HEADER] != CLIENT_HELLO)
        return BLM_NO_BYTES;
    const size_t record = blm_big16(header + 3),
                 message = blm_big32(header + RECORD_HEADER) & 0xFFFFFF;
    if (record < MESSAGE_HEADER || record > LONGEST_RECORD) return BLM_NO_BYTES;
    bytes.size = blm_min(bytes.size, blm_min(record - MESSAGE_HEADER, message));
    if (!blm_take(&bytes, VERSION_AND_RANDOM) || !skip_list(&bytes, 1) || !skip_list(&bytes, 2) ||
        !skip_list(&bytes, 1) || !blm_take(&bytes, 2))
        return BLM_NO_BYTES;
    const uint8_t *extension;
    while ((extension = blm_take(&bytes, 4)) && blm_big16(extension) != SERVER_NAME_EXTENSION)
        if (!blm_take(&bytes, blm_big16(extension + 2))) return BLM_NO_BYTES;
    if (!extension || !(header = blm_take(&bytes, NAME_HEADER)) || header[2] != HOST_NAME)
        return BLM_NO_BYTES;
    const size_t size = blm_big16(header + 3);
    return size && size <= BLM_LONGEST_NAME && size <= bytes.size
               ? (struct blm_slice){bytes.data, size}
               : BLM_NO_BYTES;
}

/* A ChangeCipherSpec record comes before the second ClientHello of a retried handshake. */
static bool read_record_header(struct blm_hello *hello, uint8_t byte) {
    switch (hello->header_read++) {
    case 0:
        hello->record_type = byte;
        return byte == BLM_TLS_HANDSHAKE || byte == BLM_TLS_CHANGE_CIPHER_SPEC;
    case 1:
        return byte == BLM_TLS_MAJOR_VERSION;
    case 2:
        return true;
    default:
        hello->record_left = hello->record_left << 8 | byte;
        return hello->record_left <= LONGEST_RECORD;
    }
}

enum blm_hello_result blm_hello_read_records(struct blm_hello *hello, struct blm_slice bytes) {
    enum blm_hello_result result = BLM_HELLO_UNFINISHED;
    while (bytes.size && result == BLM_HELLO_UNFINISHED) {
        if (hello->header_read < RECORD_HEADER) {
            if (!read_record_header(hello, *blm_take(&bytes, 1))) return BLM_HELLO_NAMELESS;
            continue;
        }
        const struct blm_slice body = blm_take_up_to(&bytes, hello->record_left);
        if (hello->record_type == BLM_TLS_HANDSHAKE) result = blm_hello_read_message(hello, body);
        hello->record_left -= (uint32_t)body.size;
        if (!hello->record_left) hello->header_read = 0;
    }
    return result;
}
