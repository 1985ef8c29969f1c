/* The walk over a packet's headers, with the steps for IP and the transports. Every way back to an
 * earlier kind of header consumes bytes, so a walk is linear in the packet's size. */
#include "net/packet/decode.h"

#include "net/packet/decode_link.h"
#include "net/packet/decode_tunnel.h"

enum { IPV6_HEADER = 40, PORTS_SIZE = 4, TCP_OFFSET_AT = 12, TCP_FLAGS_AT = 13 };

enum {
    IP_HOP_BY_HOP = 0,
    IP_IN_IP = 4,
    IP_DCCP = 33,
    IP_IPV6 = 41,
    IP_ROUTING = 43,
    IP_FRAGMENT = 44,
    IP_GRE = 47,
    IP_AUTHENTICATION = 51,
    IP_DESTINATION_OPTIONS = 60,
    IP_SCTP = 132,
    IP_UDP_LITE = 136,
    IP_MPLS = 137,
    IP_ETHERNET = 143
};

/* ---- Above IP ---- */

/* The ports count even if the rest is cut, so that a tuple does not depend on the snap length. */
BLM_INLINE bool find_ports(const struct blm_cursor *rest, struct blm_layer *layer) {
    layer->transport = rest->left >= PORTS_SIZE ? rest->at : NULL;
    return layer->transport;
}

BLM_INLINE enum header udp(struct blm_cursor *rest, struct blm_packet *packet,
                           struct blm_layer *layer) {
    if (!find_ports(rest, layer) || !blm_take(rest, BLM_UDP_HEADER)) return BROKEN;
    const uint8_t *header = layer->transport;
    if (blm_has_dns_port(header)) {
        packet->payload = *rest;
        return FINISHED;
    }
    if (rest->left < 8) return FINISHED;
    const uint16_t destination = blm_big16(header + 2);
    return udp_tunnel(rest, is_tunnel_port(destination) ? destination : blm_big16(header));
}

BLM_INLINE enum header tcp(struct blm_cursor *rest, struct blm_packet *packet,
                           struct blm_layer *layer) {
    if (!find_ports(rest, layer) || rest->left < BLM_TCP_HEADER) return BROKEN;
    layer->tcp_flags = rest->at[TCP_FLAGS_AT];
    const size_t size = 4 * (size_t)(rest->at[TCP_OFFSET_AT] >> 4);
    if (size >= BLM_TCP_HEADER && blm_take(rest, size)) packet->payload = *rest;
    return FINISHED;
}

BLM_INLINE enum header ip_payload(struct blm_cursor *rest, struct blm_packet *packet,
                                  struct blm_layer *layer) {
    if (layer->fragment == BLM_LATER_FRAGMENT) return FINISHED;
    if (layer->protocol == BLM_TCP) return tcp(rest, packet, layer);
    switch (layer->protocol) {
    case BLM_UDP:
        return udp(rest, packet, layer);
    case IP_DCCP:
    case IP_SCTP:
    case IP_UDP_LITE:
        return find_ports(rest, layer) ? FINISHED : BROKEN;
    case IP_IN_IP:
    case IP_IPV6:
        return ip_by_version(rest, BROKEN);
    case IP_GRE:
        return gre(rest);
    case IP_MPLS:
        return MPLS;
    case IP_ETHERNET:
        return ETHERNET;
    default:
        return FINISHED;
    }
}

/* ---- IP ---- */

BLM_INLINE bool is_extension(const struct blm_layer *layer) {
    const uint8_t protocol = layer->protocol;
    if (protocol == IP_AUTHENTICATION) return true;
    return layer->address_size == 16 &&
           (protocol == IP_HOP_BY_HOP || protocol == IP_ROUTING || protocol == IP_FRAGMENT ||
            protocol == IP_DESTINATION_OPTIONS);
}

BLM_INLINE enum blm_fragment fragment_kind(unsigned offset, bool more) {
    return offset ? BLM_LATER_FRAGMENT : more ? BLM_FIRST_FRAGMENT : BLM_WHOLE;
}

BLM_INLINE bool skip_extensions(struct blm_cursor *rest, struct blm_layer *layer) {
    while (is_extension(layer) && layer->fragment != BLM_LATER_FRAGMENT) {
        if (rest->left < 8) return false;
        const uint8_t *header = rest->at;
        size_t size = 8;
        if (layer->protocol == IP_FRAGMENT) {
            layer->fragment = fragment_kind(blm_big16(header + 2) >> 3, header[3] & 1);
            layer->fragment_id = blm_big32(header + 4);
        } else {
            size += (size_t)header[1] * (layer->protocol == IP_AUTHENTICATION ? 4 : 8);
        }
        if (!blm_take(rest, size)) return false;
        layer->protocol = header[0];
    }
    return true;
}

/* Until a source route is finished, the header's destination is only the next hop. */
static const uint8_t *find_route_end(struct blm_cursor options) {
    enum { END = 0, NO_OPERATION = 1, LOOSE_ROUTE = 131, STRICT_ROUTE = 137 };
    while (options.left >= 2 && options.at[0] != END) {
        const size_t size = options.at[0] == NO_OPERATION ? 1 : options.at[1];
        const uint8_t *option = blm_take(&options, size);
        if (!option || !size) break;
        if ((option[0] == LOOSE_ROUTE || option[0] == STRICT_ROUTE) && size >= 7)
            return option[2] < size ? option + size - 4 : NULL;
    }
    return NULL;
}

BLM_INLINE bool ipv4(struct blm_cursor *rest, struct blm_layer *layer) {
    const uint8_t *header = rest->at;
    *layer = (struct blm_layer){
        .addresses = header + 12,
        .address_size = 4,
        .protocol = header[9],
        .fragment = fragment_kind(blm_big16(header + 6) & 0x1FFFU, header[6] & 0x20),
        .fragment_id = blm_big16(header + 4),
    };
    const size_t total = blm_big16(header + 2); /* 0 under segmentation offload */
    if (total) rest->left = blm_min(rest->left, total);
    const size_t size = 4 * (size_t)(header[0] & 15);
    if (size < BLM_IPV4_HEADER || !blm_take(rest, size)) return false;
    if (size > BLM_IPV4_HEADER)
        layer->route_end =
            find_route_end((struct blm_cursor){header + BLM_IPV4_HEADER, size - BLM_IPV4_HEADER});
    return true;
}

BLM_INLINE bool ipv6(struct blm_cursor *rest, struct blm_layer *layer) {
    const uint8_t *header = blm_take(rest, IPV6_HEADER);
    *layer = (struct blm_layer){.addresses = header + 8, .address_size = 16, .protocol = header[6]};
    const size_t payload = blm_big16(header + 4); /* 0 under offload, and in a jumbogram */
    if (payload) rest->left = blm_min(rest->left, payload);
    return true;
}

BLM_INLINE enum header ip(struct blm_cursor *rest, struct blm_packet *packet) {
    const enum header version = ip_by_version(rest, BROKEN);
    if (version == BROKEN || rest->left < (version == IPV4 ? BLM_IPV4_HEADER : IPV6_HEADER) ||
        packet->depth == BLOOMLINE_MAX_IP_HEADERS)
        return BROKEN;
    struct blm_layer *layer = &packet->layers[packet->depth++];
    const bool sound = version == IPV4 ? ipv4(rest, layer) : ipv6(rest, layer);
    return sound && skip_extensions(rest, layer) ? ip_payload(rest, packet, layer) : BROKEN;
}

BLM_INLINE enum header read_header(struct blm_cursor *rest, struct blm_packet *packet,
                                   enum header header) {
    if (header == IPV4 || header == IPV6) return ip(rest, packet);
    switch (header) {
    case ETHERNET:
        return typed_header(rest, BLM_ETHERNET_HEADER, 12);
    case VLAN:
    case SERVICE_VLAN:
    case OLD_SERVICE_VLAN:
        return typed_header(rest, 4, 2);
    case VN_TAG:
        return typed_header(rest, 6, 4);
    case MPLS:
    case MPLS_MULTICAST:
        return mpls(rest);
    case PPPOE:
        return skip_to(rest, 6, PPP);
    case PPP:
        return ppp(rest);
    case ERSPAN_2:
        return skip_to(rest, 8, ETHERNET);
    case ERSPAN_3:
        return erspan_3(rest);
    default:
        return (unsigned)header <= LONGEST_802_3_FRAME ? snap(rest) : FINISHED;
    }
}

void blm_decode(struct blm_packet *out, const void *data, size_t size, uint32_t link) {
    struct blm_cursor rest = {data, size};
    out->depth = 0;
    out->payload = BLM_NO_BYTES;
    enum header next = link_header(&rest, link);
    while (next < FINISHED) next = read_header(&rest, out, next);
    out->outcome = next == BROKEN ? BLOOMLINE_PACKET_UNDECODED
                   : out->depth   ? BLOOMLINE_PACKET_DECODED
                                  : BLOOMLINE_PACKET_NOT_IP;
}

bool bloomline_link_supported(uint32_t link) {
    /* Every link that we know makes some sense of the start of an IPv4 header. */
    static const uint8_t probe[20] = {0x45};
    struct blm_cursor rest = {probe, sizeof probe};
    return link_header(&rest, link) != BROKEN;
}
