/* Walks a packet's headers, from the link layer to the innermost payload. */
#ifndef BLM_DECODE_H
#define BLM_DECODE_H

#include "bloomline/packet.h"
#include "net/packet/headers/ports.h"

enum { BLM_TCP = 6, BLM_UDP = 17 };
enum { BLM_TCP_HEADER = 20, BLM_UDP_HEADER = 8 };
enum { BLM_ETHERNET_HEADER = 14, BLM_IPV4_HEADER = 20, BLM_IPV6_HEADER = 40 };
enum { BLM_TCP_SEQUENCE_AT = 4, BLM_TCP_OFFSET_AT = 12, BLM_TCP_FLAGS_AT = 13 };
enum { BLM_TCP_SYN = 0x02, BLM_TCP_ACK = 0x10 };

/* The top byte of the longest IPv6 payload that is taken for Teredo on any port. */
enum { BLM_TEREDO_LENGTH_TOP = 5 };

enum blm_fragment { BLM_WHOLE, BLM_FIRST_FRAGMENT, BLM_LATER_FRAGMENT };

/* One IP header. The pointers are into the packet. */
struct blm_layer {
    const uint8_t *addresses; /* the source, then the destination */
    const uint8_t *route_end; /* the last hop of an unfinished IPv4 source route, or NULL */
    const uint8_t *transport; /* two ports, or NULL; the whole header if there is a payload */
    struct blm_slice data;    /* what follows a whole TCP or UDP header, or NULL */
    uint32_t fragment_id;
    enum blm_fragment fragment;
    uint16_t fragment_offset; /* in bytes */
    uint8_t address_size;
    uint8_t protocol;  /* after any extension headers */
    uint8_t tcp_flags; /* 0 without a whole TCP header */
    bool has_options;  /* or extension headers */
};

struct blm_packet {
    bloomline_packet_outcome outcome;
    uint32_t depth;
    uint32_t depth_in_set_1;  /* the layers that BLOOMLINE_FLOW_TUNNELS_1 reaches */
    struct blm_slice payload; /* of the innermost TCP or UDP header; NULL data if there is none */
    size_t missing;           /* bytes, at least, that follow the payload but are not here */
    /* The data of the innermost header that is a fragment's; NULL unless all of it is here. */
    struct blm_slice fragment;
    struct blm_layer layers[BLOOMLINE_MAX_IP_HEADERS];
};

/* `missing` is how many more bytes the packet is known to have had. */
void blm_decode(struct blm_packet *out, struct blm_slice bytes, size_t missing, uint32_t link);

/* The packet's depth is not 0. */
BLM_INLINE const struct blm_layer *blm_innermost(const struct blm_packet *packet) {
    return &packet->layers[packet->depth - 1];
}

/* Whether later fragments hold the rest of a TCP segment, which a tracker can follow. */
BLM_INLINE bool blm_segment_goes_on(const struct blm_packet *packet) {
    return packet->fragment.data && packet->payload.data &&
           blm_innermost(packet)->protocol == BLM_TCP;
}

BLM_INLINE bool blm_opens_connection(uint8_t tcp_flags) {
    return (tcp_flags & (BLM_TCP_SYN | BLM_TCP_ACK)) == BLM_TCP_SYN;
}

#endif
