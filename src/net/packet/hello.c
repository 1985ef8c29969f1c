#include "net/packet/hello.h"

enum { RECORD_HEADER = 5, MAJOR_VERSION = 3, LONGEST_RECORD = 16384 };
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

/* Takes part of a handshake record's body. */
static enum blm_hello_result read_message(struct blm_hello *hello, struct blm_cursor bytes) {
    enum blm_hello_result result = BLM_HELLO_UNFINISHED;
    while (bytes.left && result == BLM_HELLO_UNFINISHED) {
        const uint32_t wanted = hello->skip ? hello->skip : hello->item_left;
        const uint32_t size = (uint32_t)blm_min(wanted, bytes.left);
        const uint8_t *taken = blm_take(&bytes, size);
        hello->message_left -= size;
        if (hello->skip) {
            hello->skip -= size;
            continue;
        }
        if (hello->item == NAME) {
            memcpy(hello->name + hello->name_size, taken, size);
            hello->name_size = (uint8_t)(hello->name_size + size);
        } else {
            for (uint32_t i = 0; i < size; i++) hello->value = hello->value << 8 | taken[i];
        }
        hello->item_left = (uint8_t)(hello->item_left - size);
        if (!hello->item_left) result = finish_item(hello);
    }
    return result;
}

/* A ChangeCipherSpec record comes before the second ClientHello of a retried handshake. */
static bool read_record_header(struct blm_hello *hello, uint8_t byte) {
    switch (hello->header_read++) {
    case 0:
        hello->record_type = byte;
        return byte == BLM_TLS_HANDSHAKE || byte == BLM_TLS_CHANGE_CIPHER_SPEC;
    case 1:
        return byte == MAJOR_VERSION;
    case 2:
        return true;
    default:
        hello->record_left = hello->record_left << 8 | byte;
        return hello->record_left <= LONGEST_RECORD;
    }
}

enum blm_hello_result blm_hello_read(struct blm_hello *hello, struct blm_cursor bytes) {
    enum blm_hello_result result = BLM_HELLO_UNFINISHED;
    while (bytes.left && result == BLM_HELLO_UNFINISHED) {
        if (hello->header_read < RECORD_HEADER) {
            if (!read_record_header(hello, *blm_take(&bytes, 1))) return BLM_HELLO_NAMELESS;
            continue;
        }
        const size_t size = blm_min(hello->record_left, bytes.left);
        const struct blm_cursor body = {blm_take(&bytes, size), size};
        if (hello->record_type == BLM_TLS_HANDSHAKE) result = read_message(hello, body);
        hello->record_left -= (uint32_t)size;
        if (!hello->record_left) hello->header_read = 0;
    }
    return result;
}
