#include "guard/queue/clearing.h"

enum { OPAQUE_BYTES = 128 << 10 };

static enum stage stage_after(struct clearing *flow, const struct packet *packet,
                              bool from_client) {
    if (flow->stage == UNSEEN || flow->stage == REQUESTS || flow->stage >= CLEARED)
        return flow->stage;
    if (flow->stage == OPENED && from_client) {
        if (sequence_of(packet, SENDER) + opens_connection(packet) != flow->first_sequence)
            return OPENED;
        const uint64_t fields = expected_fields(packet);
        if (fields & BLOOMLINE_FIELD_HTTP) return REQUESTS;
        return fields & BLOOMLINE_FIELD_SNI ? HELLO : OPAQUE;
    }
    if (flow->stage == HELLO && !from_client && expected_fields(packet) == BLOOMLINE_FIELD_SNI)
        return CLEARED;
    flow->bytes += packet->at.payload_size;
    return flow->bytes >= OPAQUE_BYTES ? CLEARED : flow->stage;
}

bool clearing_take(struct clearing *flow, const struct packet *packet) {
    const size_t size = address_size(packet);
    const bool sender_is_first =
        memcmp(packet->flow.data, address_of(packet, SENDER), size) == 0 &&
        memcmp((const uint8_t *)packet->flow.data + 2 * size, port_of(packet, SENDER), 2) == 0;
    if (opens_connection(packet))
        *flow = (struct clearing){OPENED, sequence_of(packet, SENDER) + 1, 0, sender_is_first};
    else if (!is_tcp(packet) && flow->stage == UNSEEN)
        flow->stage = OPAQUE;
    const bool from_client = sender_is_first == flow->client_is_first;
    if (packet->at.payload_size) flow->stage = stage_after(flow, packet, from_client);
    return flow->stage == CLEARED || (flow->stage == REQUESTS && !from_client);
}
