/* Finds the server name in a TLS ClientHello (RFC 8446, RFC 6066) that may come in any number of
 * pieces and records. Of the bytes that it reads, it keeps only the name. */
#ifndef BLM_HELLO_H
#define BLM_HELLO_H

#include "net/packet/names/sink.h"

enum { BLM_TLS_CHANGE_CIPHER_SPEC = 20, BLM_TLS_HANDSHAKE = 22, BLM_TLS_MAJOR_VERSION = 3 };

enum blm_hello_result { BLM_HELLO_UNFINISHED, BLM_HELLO_NAMED, BLM_HELLO_NAMELESS };

struct blm_hello {
    uint32_t record_left;  /* of the current record's body */
    uint32_t message_left; /* of the ClientHello */
    uint32_t message_read;
    uint32_t skip;       /* bytes to pass before the next item */
    uint32_t value;      /* the item so far */
    uint8_t header_read; /* of the next record's header */
    uint8_t record_type;
    uint8_t item;
    uint8_t item_left;
    uint8_t name_size;
    uint8_t name[BLM_LONGEST_NAME];
};

void blm_hello_start(struct blm_hello *hello);

/* Each takes the next bytes: of TLS records, or of the bare message, as QUIC sends it. Call it
 * again only after BLM_HELLO_UNFINISHED. */
enum blm_hello_result blm_hello_read_records(struct blm_hello *hello, struct blm_slice bytes);
enum blm_hello_result blm_hello_read_message(struct blm_hello *hello, struct blm_slice bytes);

/* A shortcut for the usual case: the name, if the bytes start a record that holds all up to it. */
struct blm_slice blm_hello_name_at_once(struct blm_slice bytes);

/* Whether the bytes, of which there is at least one, start a handshake record as far as they go. */
BLM_INLINE bool blm_hello_may_begin(struct blm_slice bytes) {
    const uint8_t *record = bytes.data;
    return record[0] == BLM_TLS_HANDSHAKE && (bytes.size < 2 || record[1] == BLM_TLS_MAJOR_VERSION);
}

BLM_INLINE struct blm_slice blm_hello_name(const struct blm_hello *hello) {
    return (struct blm_slice){hello->name, hello->name_size};
}

#endif
