/* The keys of a tracker's tables. */
#ifndef BLM_TRACK_KEY_H
#define BLM_TRACK_KEY_H

#include "net/packet/tuple.h"

struct blm_flow_key {
    uint8_t bytes[BLOOMLINE_FLOW_TABLE_LONGEST_KEY];
    uint8_t size;
};

static inline struct blm_flow_key blm_tuple_key(const struct blm_layer *layer, bool bidirectional) {
    struct blm_flow_key key;
    key.size = (uint8_t)blm_write_tuple(key.bytes, layer, bidirectional);
    return key;
}

/* Later fragments have no ports, so they go by their datagram. No tuple has this key's size. */
static inline struct blm_flow_key blm_datagram_key(const struct blm_layer *layer) {
    const size_t addresses = 2 * (size_t)layer->address_size;
    struct blm_flow_key key = {.size = (uint8_t)(addresses + sizeof layer->fragment_id)};
    memcpy(key.bytes, layer->addresses, addresses);
    blm_store32(key.bytes + addresses, layer->fragment_id);
    return key;
}

static inline void *blm_find_flow(bloomline_flow_table *table, const struct blm_flow_key *key) {
    return bloomline_flow_table_find(table, key->bytes, key->size);
}

static inline void *blm_put_flow(bloomline_flow_table *table, const struct blm_flow_key *key,
                                 bool *is_new) {
    return bloomline_flow_table_put(table, key->bytes, key->size, is_new);
}

#endif
