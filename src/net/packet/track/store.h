/* What a tracker holds of streams, and what it gives up when its room runs out.
 *
 * Nearly all segments belong to nothing that is held, and must cost next to nothing. So each TCP
 * entry is counted in a gate, which a cheap hash of the flow picks. Flows that share a gate only
 * cost each other a look in the tables. */
#ifndef BLM_TRACK_STORE_H
#define BLM_TRACK_STORE_H

#include "net/packet/names/quic.h"
#include "net/packet/track/losses.h"
#include "support/bitmap.h"

/* What the entries of both tables begin with. */
struct blm_held {
    uint64_t used; /* the time */
    uint32_t gate; /* or BLM_NO_GATE */
    /* TCP only: the sequence number at which the message began, or will. */
    uint32_t first;
};

#define BLM_NO_GATE UINT32_MAX

/* Where the later fragments of a datagram belong. */
struct blm_fragments {
    struct blm_flow_key stream;
    uint32_t sequence; /* that the datagram's first byte would have */
};

struct blm_message {
    struct blm_held held;
    struct blm_flow_key key;
    bool is_done;       /* to forget it is no loss */
    bool has_lost_part; /* some of it may have passed unread, so all that is left is undecoded */
    struct blm_stream stream;
    union {
        struct blm_quic_keys keys;      /* of a QUIC connection */
        struct blm_fragments fragments; /* under a datagram's key, with no stream of its own */
    };
};

struct blm_gates {
    uint64_t *open;  /* a bit for each count that is not 0, to stay in the cache */
    uint8_t *counts; /* each sticks at its greatest value */
    uint32_t factors[3];
    uint32_t shift;
};

/* Works on numbers or on vectors of them: the last 8 bytes of the two addresses, and the ports. */
#define BLM_GATE_OF(gates, first, second, ports)                                                   \
    ((((first) * (gates).factors[0] + (second)) * (gates).factors[1] + (ports)) *                  \
         (gates).factors[2] >>                                                                     \
     (gates).shift)

struct blm_store {
    struct blm_gates gates;
    struct blm_losses losses;
    bloomline_flow_table *messages;
    /* Where a connection's next message will begin, which shows a segment that overtook it. */
    bloomline_flow_table *connections;
    struct blm_page_pool pool; /* its pages follow the gates, in one allocation */
    size_t message_room, bytes;
    uint64_t now, idle_time;
    uint64_t lost_for_pages;
    uint64_t changes; /* rises when a gate opens or a stretch is lost */
};

/* It starts zeroed, and must stay in place. Destroy it after a failure too. */
bloomline_status blm_store_init(struct blm_store *store, size_t messages, size_t connections,
                                uint64_t idle_time);
void blm_store_destroy(struct blm_store *store);

/* Comes before each packet, and leaves enough pages for it. */
void blm_store_prepare(struct blm_store *store, uint64_t now);

struct blm_message *blm_find_message(struct blm_store *store, const struct blm_flow_key *key);

/* Replaces any message with that key. Other messages may be forgotten. */
struct blm_message *blm_add_message(struct blm_store *store, const struct blm_flow_key *key,
                                    uint32_t gate);
void blm_drop_message(struct blm_store *store, struct blm_message *message);

/* Keeps a message only for as long as there is room to spare. */
void blm_finish_message(struct blm_store *store, struct blm_message *message);

void blm_expect_message(struct blm_store *store, const struct blm_flow_key *key, uint32_t gate,
                        uint32_t sequence);
void blm_drop_connection(struct blm_store *store, struct blm_held *connection);

BLM_INLINE bool blm_gate_is_open(const struct blm_store *store, uint32_t gate) {
    return blm_bit(store->gates.open, gate);
}

/* The layer has ports. */
BLM_INLINE uint32_t blm_gate_of_layer(const struct blm_store *store,
                                      const struct blm_layer *layer) {
    const uint8_t *end = layer->addresses + 2 * (size_t)layer->address_size;
    return BLM_GATE_OF(store->gates, blm_load32(end - 8), blm_load32(end - 4),
                       blm_load32(layer->transport));
}

#endif
