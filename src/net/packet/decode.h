/* Walks a packet's headers, from the link layer to the innermost payload. */
#ifndef BLM_DECODE_H
#define BLM_DECODE_H

#include "bloomline/packet.h"
#include "net/packet/cursor.h"

enum { BLM_TCP = 6, BLM_UDP = 17 };
enum { BLM_TCP_HEADER = 20, BLM_UDP_HEADER = 8 };
enum { BLM_ETHERNET_HEADER = 14, BLM_IPV4_HEADER = 20 };

enum {
    BLM_PORT_DNS = 53,
    BLM_PORT_GTP_U = 2152,
    BLM_PORT_VXLAN = 4789,
    BLM_PORT_MDNS = 5353,
    BLM_PORT_LLMNR = 5355,
    BLM_PORT_GENEVE = 6081,
    BLM_PORT_LINUX_VXLAN = 8472
};

enum blm_fragment { BLM_WHOLE, BLM_FIRST_FRAGMENT, BLM_LATER_FRAGMENT };

/* One IP header. The pointers are into the packet. */
struct blm_layer {
    const uint8_t *addresses; /* the source, then the destination */
    const uint8_t *route_end; /* the last hop of an unfinished IPv4 source route, or NULL */
    const uint8_t *transport; /* two ports, or NULL; the whole header if there is a payload */
    uint32_t fragment_id;
    enum blm_fragment fragment;
    uint8_t address_size;
    uint8_t protocol;  /* after any extension headers */
    uint8_t tcp_flags; /* 0 without a whole TCP header */
};

struct blm_packet {
    bloomline_packet_outcome outcome;
    uint32_t depth;
    struct blm_cursor payload; /* of the innermost TCP or UDP header; may be empty */
    struct blm_layer layers[BLOOMLINE_MAX_IP_HEADERS];
};

void blm_decode(struct blm_packet *out, const void *data, size_t size, uint32_t link);

/* The packet's depth is not 0. */
BLM_INLINE const struct blm_layer *blm_innermost(const struct blm_packet *packet) {
    return &packet->layers[packet->depth - 1];
}

BLM_INLINE bool blm_is_dns_port(uint16_t port) {
    return port == BLM_PORT_DNS || port == BLM_PORT_MDNS || port == BLM_PORT_LLMNR;
}

BLM_INLINE bool blm_has_dns_port(const uint8_t *transport) {
    return blm_is_dns_port(blm_big16(transport)) || blm_is_dns_port(blm_big16(transport + 2));
}

#endif
