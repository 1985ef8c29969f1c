#include "net/packet/tuple.h"

size_t blm_write_tuple(uint8_t *tuple, const struct blm_layer *layer, bool bidirectional) {
    static const uint8_t no_ports[4];
    const uint8_t *ports = layer->transport ? layer->transport : no_ports;
    return layer->address_size == 4
               ? blm_write_ends(tuple, layer->addresses, 4, ports, layer->protocol, bidirectional)
               : blm_write_ends(tuple, layer->addresses, 16, ports, layer->protocol, bidirectional);
}

/* NULL if there is none. */
static const struct blm_layer *chosen_layer(const struct blm_packet *packet, uint32_t flags) {
    const uint32_t depth =
        flags & BLOOMLINE_FLOW_TUNNELS_1 ? packet->depth_in_set_1 : packet->depth;
    if (!depth) return NULL;
    return &packet->layers[flags & BLOOMLINE_FLOW_OUTER ? 0 : depth - 1];
}

size_t blm_packet_tuple(uint8_t *tuple, const struct blm_packet *packet, uint32_t flags) {
    const struct blm_layer *layer = chosen_layer(packet, flags);
    return layer ? blm_write_tuple(tuple, layer, flags & BLOOMLINE_FLOW_BIDIRECTIONAL) : 0;
}

static size_t offset_of(const void *part, const uint8_t *start) {
    return part ? (size_t)((const uint8_t *)part - start) : 0;
}

bloomline_headers blm_packet_headers(const struct blm_packet *packet, const uint8_t *start,
                                     uint32_t flags) {
    const struct blm_layer *layer = chosen_layer(packet, flags);
    if (!layer) return (bloomline_headers){0};
    const bool is_ipv4 = layer->address_size == 4;
    const size_t ip = offset_of(layer->addresses, start) - (is_ipv4 ? 12 : 8);
    const size_t transport = offset_of(layer->transport, start);
    const size_t payload = offset_of(layer->data.data, start);
    if ((ip | transport | payload) > UINT16_MAX) return (bloomline_headers){0};
    return (bloomline_headers){
        .ip = (uint16_t)ip,
        .transport = (uint16_t)transport,
        .payload = (uint16_t)payload,
        .version = is_ipv4 ? 4 : 6,
        .protocol = layer->protocol,
        .payload_size = (uint32_t)layer->data.size,
        .tcp_flags = layer->tcp_flags,
        .flags = (uint8_t)((layer->fragment != BLM_WHOLE ? BLOOMLINE_HEADERS_FRAGMENT : 0) |
                           (layer->has_options ? BLOOMLINE_HEADERS_OPTIONS : 0) |
                           (packet->depth > 1 ? BLOOMLINE_HEADERS_TUNNEL : 0)),
    };
}

static bool decode_one(struct blm_packet *out, const void *packet, size_t size, uint32_t link,
                       uint32_t flags) {
    if (!packet || flags & ~(uint32_t)BLM_FLOW_FLAGS) return false;
    blm_decode(out, (struct blm_slice){packet, size}, 0, link);
    return true;
}

size_t bloomline_packet_flow(const void *packet, size_t size, uint32_t link, uint32_t flags,
                             uint8_t *tuple) {
    struct blm_packet decoded;
    if (!tuple || !decode_one(&decoded, packet, size, link, flags)) return 0;
    return blm_packet_tuple(tuple, &decoded, flags);
}

bloomline_headers bloomline_packet_headers(const void *packet, size_t size, uint32_t link,
                                           uint32_t flags) {
    struct blm_packet decoded;
    if (!decode_one(&decoded, packet, size, link, flags)) return (bloomline_headers){0};
    return blm_packet_headers(&decoded, packet, flags);
}
