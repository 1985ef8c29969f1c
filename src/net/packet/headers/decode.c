/* The walk over a packet's headers, with the steps for IP and the transports. Every way back to an
 * earlier kind of header consumes bytes, so a walk is linear in the packet's size. */
#include "net/packet/headers/decode.h"

#include "net/packet/headers/tunnel.h"
#include "net/packet/headers/wireless.h"

enum { PORTS_SIZE = 4 };

enum {
    IP_HOP_BY_HOP = 0,
    IP_IN_IP = 4,
    IP_DCCP = 33,
    IP_IPV6 = 41,
    IP_ROUTING = 43,
    IP_FRAGMENT = 44,
    IP_GRE = 47,
    IP_ESP = 50,
    IP_AUTHENTICATION = 51,
    IP_MINIMAL_TUNNEL = 55,
    IP_DESTINATION_OPTIONS = 60,
    IP_OLD_IN_IP = 94,
    IP_ETHERIP = 97,
    IP_COMPRESSED = 108,
    IP_L2TP = 115,
    IP_SCTP = 132,
    IP_UDP_LITE = 136,
    IP_MPLS = 137,
    IP_WRAPPED_ESP = 141,
    IP_ETHERNET = 143,
    IP_NSH = 145
};

/* ---- Above IP ---- */

/* The ports count even if the rest is cut, so that a tuple does not depend on the snap length. */
BLM_INLINE bool find_ports(const struct blm_slice *rest, struct blm_layer *layer) {
    layer->transport = rest->size >= PORTS_SIZE ? rest->data : NULL;
    return layer->transport;
}

/* The payload stays the datagram's own unless a tunnel in it leads to another IP header. So a DNS
 * answer to a tunnel's port, and a tunnel from DNS's port, are both read as what they are. */
BLM_INLINE enum header udp(struct walk *walk, struct blm_packet *packet, struct blm_layer *layer) {
    struct blm_slice *rest = &walk->rest;
    if (!find_ports(rest, layer) || !blm_take(rest, BLM_UDP_HEADER)) return BROKEN;
    packet->payload = layer->data = *rest;
    const uint16_t source = blm_big16(layer->transport),
                   destination = blm_big16(layer->transport + 2);
    if (blm_is_dns_port(destination)) return FINISHED;
    const bool to_tunnel = blm_is_tunnel_port(destination), from_dns = blm_is_dns_port(source);
    if (from_dns && !to_tunnel) return FINISHED;
    if (is_teredo_data(*rest, layer->transport)) return leave_set_1(walk, IPV6);
    if (!to_tunnel && !blm_is_tunnel_port(source)) return FINISHED;
    if (rest->size < SHORTEST_UDP_TUNNEL) return walk->missing ? BROKEN : FINISHED;
    const uint16_t port = to_tunnel ? destination : source;
    walk->past_set_1 |= from_dns || !blm_is_first_tunnel_port(port);
    return udp_tunnel(rest, port, to_tunnel);
}

BLM_INLINE enum header tcp(struct walk *walk, struct blm_packet *packet, struct blm_layer *layer) {
    struct blm_slice *rest = &walk->rest;
    if (!find_ports(rest, layer) || rest->size < BLM_TCP_HEADER) return BROKEN;
    layer->tcp_flags = layer->transport[BLM_TCP_FLAGS_AT];
    const size_t size = 4 * (size_t)(layer->transport[BLM_TCP_OFFSET_AT] >> 4);
    if (size < BLM_TCP_HEADER) return FINISHED;
    if (!blm_take(rest, size)) {
        if (layer->fragment == BLM_FIRST_FRAGMENT) return BROKEN;
        walk->missing -= blm_min(walk->missing, size - rest->size);
        blm_take(rest, rest->size);
    }
    packet->payload = layer->data = *rest;
    return FINISHED;
}

BLM_INLINE enum header ip_payload(struct walk *walk, struct blm_packet *packet,
                                  struct blm_layer *layer) {
    if (layer->fragment != BLM_WHOLE) {
        packet->fragment = walk->missing ? BLM_NO_BYTES : walk->rest;
        if (layer->fragment == BLM_LATER_FRAGMENT) return FINISHED;
        walk->missing++;
    }
    if (layer->protocol == BLM_TCP) return tcp(walk, packet, layer);
    switch (layer->protocol) {
    case BLM_UDP:
        return udp(walk, packet, layer);
    case IP_DCCP:
    case IP_SCTP:
    case IP_UDP_LITE:
        return find_ports(&walk->rest, layer) ? FINISHED : BROKEN;
    case IP_IN_IP:
    case IP_IPV6:
        return ANY_IP;
    case IP_GRE:
        return GRE;
    case IP_MPLS:
        return MPLS;
    case IP_ETHERNET:
        return ETHERNET;
    case IP_ETHERIP:
        return leave_set_1(walk, skip_to(&walk->rest, 2, ETHERNET));
    case IP_ESP:
    case IP_MINIMAL_TUNNEL:
    case IP_OLD_IN_IP:
    case IP_COMPRESSED:
    case IP_L2TP:
    case IP_WRAPPED_ESP:
    case IP_NSH:
        return BROKEN;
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

BLM_INLINE bool skip_extensions(struct blm_slice *rest, struct blm_layer *layer) {
    while (is_extension(layer) && layer->fragment != BLM_LATER_FRAGMENT) {
        if (rest->size < 8) return false;
        const uint8_t *header = rest->data;
        size_t size = 8;
        if (layer->protocol == IP_FRAGMENT) {
            layer->fragment_offset = blm_big16(header + 2) & 0xFFF8;
            layer->fragment = fragment_kind(layer->fragment_offset, header[3] & 1);
            layer->fragment_id = blm_big32(header + 4);
        } else {
            size += (size_t)header[1] * (layer->protocol == IP_AUTHENTICATION ? 4 : 8);
        }
        if (!blm_take(rest, size)) return false;
        layer->protocol = header[0];
        layer->has_options = true;
    }
    return true;
}

/* Until a source route is finished, the header's destination is only the next hop. */
static const uint8_t *find_route_end(struct blm_slice options) {
    enum { END = 0, NO_OPERATION = 1, LOOSE_ROUTE = 131, STRICT_ROUTE = 137 };
    while (options.size >= 2 && blm_front(&options)[0] != END) {
        const size_t size = blm_front(&options)[0] == NO_OPERATION ? 1 : blm_front(&options)[1];
        const uint8_t *option = blm_take(&options, size);
        if (!option || !size) break;
        if ((option[0] == LOOSE_ROUTE || option[0] == STRICT_ROUTE) && size >= 7)
            return option[2] < size ? option + size - 4 : NULL;
    }
    return NULL;
}

/* The length is 0 under segmentation offload, and in a jumbogram. */
BLM_INLINE void apply_length(struct walk *walk, size_t length) {
    if (!length) return;
    walk->rest.size = blm_min(walk->rest.size, length);
    walk->missing = length - walk->rest.size;
}

BLM_INLINE bool ipv4(struct walk *walk, struct blm_layer *layer) {
    const uint8_t *header = walk->rest.data;
    *layer = (struct blm_layer){
        .addresses = header + 12,
        .address_size = 4,
        .protocol = header[9],
        .fragment = fragment_kind(blm_big16(header + 6) & 0x1FFFU, header[6] & 0x20),
        .fragment_offset = (uint16_t)(blm_big16(header + 6) << 3),
        .fragment_id = blm_big16(header + 4),
    };
    apply_length(walk, blm_big16(header + 2));
    const size_t size = 4 * (size_t)(header[0] & 15);
    if (size < BLM_IPV4_HEADER || !blm_take(&walk->rest, size)) return false;
    layer->has_options = size > BLM_IPV4_HEADER;
    if (layer->has_options)
        layer->route_end =
            find_route_end((struct blm_slice){header + BLM_IPV4_HEADER, size - BLM_IPV4_HEADER});
    return true;
}

BLM_INLINE bool ipv6(struct walk *walk, struct blm_layer *layer) {
    const uint8_t *header = blm_take(&walk->rest, BLM_IPV6_HEADER);
    *layer = (struct blm_layer){.addresses = header + 8, .address_size = 16, .protocol = header[6]};
    apply_length(walk, blm_big16(header + 4));
    return true;
}

BLM_INLINE enum header ip(struct walk *walk, struct blm_packet *packet) {
    const enum header version = ip_by_version(&walk->rest, BROKEN);
    if (version == BROKEN ||
        walk->rest.size < (version == IPV4 ? BLM_IPV4_HEADER : BLM_IPV6_HEADER) ||
        packet->depth == BLOOMLINE_MAX_IP_HEADERS)
        return BROKEN;
    packet->payload = BLM_NO_BYTES;
    struct blm_layer *layer = &packet->layers[packet->depth++];
    packet->depth_in_set_1 += !walk->past_set_1;
    const bool sound = version == IPV4 ? ipv4(walk, layer) : ipv6(walk, layer);
    return sound && skip_extensions(&walk->rest, layer) ? ip_payload(walk, packet, layer) : BROKEN;
}

/* ---- The walk ---- */

BLM_INLINE enum header other_type(struct walk *walk, unsigned type) {
    if (type <= LONGEST_802_3_FRAME)
        return walk->rest.size < blm_min(type, SNAP_HEADER) ? BROKEN : snap(&walk->rest);
    const bool closed =
        walk->previous == GRE ? is_closed_gre_type(type) : is_closed_ethertype(type);
    return closed ? BROKEN : FINISHED;
}

BLM_INLINE enum header read_header(struct walk *walk, struct blm_packet *packet,
                                   enum header header) {
    struct blm_slice *rest = &walk->rest;
    if (header == IPV4 || header == IPV6 || header == ANY_IP) return ip(walk, packet);
    switch (header) {
    case ETHERNET:
        return typed_header(rest, BLM_ETHERNET_HEADER, 12);
    case VLAN:
    case SERVICE_VLAN:
    case OLD_SERVICE_VLAN:
        return typed_header(rest, 4, 2);
    case VN_TAG:
        return typed_header(rest, 6, 4);
    case BACKBONE_BRIDGE:
        return leave_set_1(walk, skip_to(rest, 4, ETHERNET));
    case FABRIC_PATH:
        return leave_set_1(walk, skip_to(rest, 2, ETHERNET));
    case MPLS:
    case MPLS_MULTICAST:
        return mpls(walk);
    case PPPOE:
        return skip_to(rest, 6, PPP);
    case PPP:
        return ppp(rest);
    case GRE: { /* with nothing in it, it is a keepalive or a bare acknowledgement */
        const enum header next = gre(rest);
        return next == BROKEN || rest->size || walk->missing ? next : FINISHED;
    }
    case ERSPAN_2:
        return skip_to(rest, 8, ETHERNET);
    case ERSPAN_3:
        return erspan_3(rest);
    case LOOPBACK: /* the family's value and byte order differ between systems */
        return blm_take(rest, 4) ? ip_by_version(rest, FINISHED) : BROKEN;
    case SLL:
        return typed_header(rest, 16, 14);
    case SLL2:
        return typed_header(rest, 20, 0);
    case NFLOG:
        return nflog(rest);
    case RADIOTAP:
        return radiotap(rest);
    case WIRELESS:
    case CAPWAP_WIRELESS:
        return wireless(walk, header == CAPWAP_WIRELESS);
    default:
        return other_type(walk, header);
    }
}

/* The header that a link's packets start with, or 0 for a link that we do not know. */
static enum header first_header(uint32_t link) {
    static const enum header headers[] = {
        [BLOOMLINE_LINK_NULL] = LOOPBACK,
        [BLOOMLINE_LINK_ETHERNET] = ETHERNET,
        [BLOOMLINE_LINK_PPP] = PPP,
        [BLOOMLINE_LINK_RAW] = ANY_IP,
        [BLOOMLINE_LINK_IEEE802_11] = WIRELESS,
        [BLOOMLINE_LINK_LOOP] = LOOPBACK,
        [BLOOMLINE_LINK_SLL] = SLL,
        [BLOOMLINE_LINK_RADIOTAP] = RADIOTAP,
        [BLOOMLINE_LINK_IPV4] = ANY_IP,
        [BLOOMLINE_LINK_IPV6] = ANY_IP,
        [BLOOMLINE_LINK_NFLOG] = NFLOG,
        [BLOOMLINE_LINK_SLL2] = SLL2,
    };
    return link < sizeof headers / sizeof *headers ? headers[link] : 0;
}

bool bloomline_link_supported(uint32_t link) {
    return first_header(link);
}

void blm_decode(struct blm_packet *out, struct blm_slice bytes, size_t missing, uint32_t link) {
    struct walk walk = {bytes, missing, FINISHED, false, false};
    out->depth = out->depth_in_set_1 = 0;
    out->payload = out->fragment = BLM_NO_BYTES;
    enum header next = link == BLOOMLINE_LINK_ETHERNET
                           ? typed_header(&walk.rest, BLM_ETHERNET_HEADER, 12)
                       : first_header(link) ? first_header(link)
                                            : BROKEN;
    while (next < FINISHED) {
        const enum header header = next;
        next = read_header(&walk, out, header);
        walk.previous = header;
    }
    /* A DNS answer that only seemed to start a tunnel is sound. */
    if (next == BROKEN && out->payload.data && blm_has_dns_port(blm_innermost(out)->transport) &&
        !walk.missing)
        next = FINISHED;
    out->missing = walk.missing;
    out->outcome = next == BROKEN || walk.passed_over ? BLOOMLINE_PACKET_UNDECODED
                   : out->depth                       ? BLOOMLINE_PACKET_DECODED
                                                      : BLOOMLINE_PACKET_NOT_IP;
}
