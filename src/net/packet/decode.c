/* Each function reads one header and names the next. Every way back to an earlier kind of header
 * consumes bytes, so a walk is linear in the packet's size. */
#include "net/packet/decode.h"

/* The values up to 0xFFFF are EtherTypes. */
enum header {
    IPV4 = 0x0800,
    ERSPAN_3 = 0x22EB,
    ETHERNET = 0x6558,
    VLAN = 0x8100,
    IPV6 = 0x86DD,
    PPP = 0x880B,
    MPLS = 0x8847,
    MPLS_MULTICAST = 0x8848,
    PPPOE = 0x8864,
    SERVICE_VLAN = 0x88A8,
    ERSPAN_2 = 0x88BE,
    VN_TAG = 0x8926,
    OLD_SERVICE_VLAN = 0x9100,
    FINISHED = 0x10000, /* nothing more that we know */
    BROKEN
};

enum { LONGEST_802_3_FRAME = 1500, IPV6_HEADER = 40 };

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

/* ---- Below IP ---- */

/* A header of `size` bytes with an EtherType at `offset`. */
BLM_INLINE enum header typed_header(struct blm_cursor *rest, size_t size, size_t offset) {
    const uint8_t *header = blm_take(rest, size);
    return header ? (enum header)blm_big16(header + offset) : BROKEN;
}

BLM_INLINE enum header skip_to(struct blm_cursor *rest, size_t size, enum header next) {
    return blm_take(rest, size) ? next : BROKEN;
}

BLM_INLINE enum header ip_by_version(const struct blm_cursor *rest, enum header otherwise) {
    if (!rest->left) return BROKEN;
    const unsigned version = rest->at[0] >> 4;
    return version == 4 ? IPV4 : version == 6 ? IPV6 : otherwise;
}

BLM_INLINE enum header snap(struct blm_cursor *rest) {
    static const uint8_t with_ethertype[] = {0xAA, 0xAA, 3, 0, 0, 0};
    if (rest->left < 8 || memcmp(rest->at, with_ethertype, sizeof with_ethertype) != 0)
        return FINISHED;
    return typed_header(rest, 8, 6);
}

/* Labels do not say what they carry. What is not IP is taken for an Ethernet pseudowire. */
BLM_INLINE enum header mpls(struct blm_cursor *rest) {
    const uint8_t *label = NULL;
    do {
        if (!(label = blm_take(rest, 4))) return BROKEN;
    } while (!(label[2] & 1));
    const bool has_control_word = rest->left && rest->at[0] >> 4 == 0;
    return has_control_word ? skip_to(rest, 4, ETHERNET) : ip_by_version(rest, ETHERNET);
}

BLM_INLINE enum header ppp(struct blm_cursor *rest) {
    if (rest->left >= 2 && blm_big16(rest->at) == 0xFF03) blm_take(rest, 2);
    const bool compressed = rest->left && rest->at[0] & 1;
    const uint8_t *protocol = blm_take(rest, compressed ? 1 : 2);
    if (!protocol) return BROKEN;
    switch (compressed ? protocol[0] : blm_big16(protocol)) {
    case 0x21:
        return IPV4;
    case 0x57:
        return IPV6;
    case 0x281:
        return MPLS;
    default:
        return FINISHED;
    }
}

BLM_INLINE enum header link_header(struct blm_cursor *rest, uint32_t link) {
    switch (link) {
    case BLOOMLINE_LINK_ETHERNET:
        return typed_header(rest, BLM_ETHERNET_HEADER, 12);
    case BLOOMLINE_LINK_NULL:
    case BLOOMLINE_LINK_LOOP: /* the family's value and byte order differ between systems */
        return blm_take(rest, 4) ? ip_by_version(rest, FINISHED) : BROKEN;
    case BLOOMLINE_LINK_PPP:
        return PPP;
    case BLOOMLINE_LINK_RAW:
    case BLOOMLINE_LINK_IPV4:
    case BLOOMLINE_LINK_IPV6:
        return ip_by_version(rest, BROKEN);
    case BLOOMLINE_LINK_SLL:
        return typed_header(rest, 16, 14);
    case BLOOMLINE_LINK_SLL2:
        return typed_header(rest, 20, 0);
    default:
        return BROKEN;
    }
}

/* ---- Tunnels ---- */

BLM_INLINE enum header gre(struct blm_cursor *rest) {
    enum { CHECKSUM = 0x8000, ROUTING = 0x4000, KEY = 0x2000, SEQUENCE = 0x1000, ACK = 0x80 };
    const uint8_t *header = blm_take(rest, 4);
    if (!header) return BROKEN;
    const unsigned flags = blm_big16(header);
    const unsigned version = flags & 7;
    if (flags & ROUTING || version > 1) return BROKEN;
    const int words = !!(flags & CHECKSUM) + !!(flags & KEY) + !!(flags & SEQUENCE) +
                      (version == 1 && flags & ACK);
    if (!blm_take(rest, 4 * (size_t)words)) return BROKEN;
    if (!rest->left) return FINISHED; /* a keepalive or a bare acknowledgement */
    const enum header next = (enum header)blm_big16(header + 2);
    const bool erspan_1 = next == ERSPAN_2 && !(flags & SEQUENCE);
    return erspan_1 ? ETHERNET : next;
}

BLM_INLINE enum header erspan_3(struct blm_cursor *rest) {
    const uint8_t *header = blm_take(rest, 12);
    if (!header || (header[11] & 1 && !blm_take(rest, 8))) return BROKEN;
    const bool bare_ip = (header[10] >> 2 & 31) == 2;
    return bare_ip ? ip_by_version(rest, BROKEN) : ETHERNET;
}

BLM_INLINE enum header gtp_u(struct blm_cursor *rest) {
    enum { VERSION_1 = 0x30, HAS_EXTENSION = 4, HAS_OPTIONS = 7, USER_DATA = 255 };
    const uint8_t *header = blm_take(rest, 8);
    if ((header[0] & 0xF0) != VERSION_1 || header[1] != USER_DATA) return FINISHED;
    if (header[0] & HAS_OPTIONS && !blm_take(rest, 4)) return BROKEN;
    /* The options, and each extension, end with the type of the next extension. */
    while (header[0] & HAS_EXTENSION && rest->at[-1])
        if (!rest->left || !rest->at[0] || !blm_take(rest, 4 * (size_t)rest->at[0])) return BROKEN;
    return ip_by_version(rest, FINISHED);
}

/* At least 8 bytes are left. Other traffic may use these ports, so a strange header is no fault. */
BLM_INLINE enum header udp_tunnel(struct blm_cursor *rest, uint16_t port) {
    const uint8_t first = rest->at[0];
    switch (port) {
    case BLM_PORT_VXLAN:
    case BLM_PORT_LINUX_VXLAN:
        return first & 8 ? skip_to(rest, 8, ETHERNET) : FINISHED;
    case BLM_PORT_GENEVE:
        return first >> 6 == 0 ? typed_header(rest, 8 + 4 * (size_t)first, 2) : FINISHED;
    case BLM_PORT_GTP_U:
        return gtp_u(rest);
    default:
        return FINISHED;
    }
}

/* ---- Above IP ---- */

BLM_INLINE bool is_tunnel_port(uint16_t port) {
    return port == BLM_PORT_VXLAN || port == BLM_PORT_LINUX_VXLAN || port == BLM_PORT_GENEVE ||
           port == BLM_PORT_GTP_U;
}

BLM_INLINE enum header udp(struct blm_cursor *rest, struct blm_packet *packet,
                           struct blm_layer *layer) {
    const uint8_t *header = layer->transport = blm_take(rest, BLM_UDP_HEADER);
    if (!header) return BROKEN;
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
    if (rest->left < BLM_TCP_HEADER) return BROKEN;
    layer->transport = rest->at;
    const size_t size = 4 * (size_t)(rest->at[12] >> 4);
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
        layer->transport = blm_take(rest, 4);
        return layer->transport ? FINISHED : BROKEN;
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
