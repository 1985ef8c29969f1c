/* A packet as the library found it: its flow, and its innermost IP and TCP or UDP headers. */
#ifndef GUARD_QUEUE_PACKET_H
#define GUARD_QUEUE_PACKET_H

#include "bloomline/packet.h"
#include "support/bytes.h"

enum { ETHERNET_HEADER = 14, IPV4_HEADER = 20, IPV6_HEADER = 40, TCP_HEADER = 20, UDP_HEADER = 8 };
enum { TCP_FLAG_FIN = 0x01, TCP_FLAG_SYN = 0x02, TCP_FLAG_RST = 0x04, TCP_FLAG_ACK = 0x10 };

/* It starts with an Ethernet header. */
struct packet {
    const uint8_t *bytes;
    size_t size;
    bloomline_headers at;
    struct blm_slice flow; /* one tuple for both directions */
};

static inline bool is_tcp(const struct packet *packet) {
    enum { TCP = 6 };
    return packet->at.protocol == TCP;
}

static inline bool in_tunnel(const struct packet *packet) {
    return packet->at.flags & BLOOMLINE_HEADERS_TUNNEL;
}

static inline bool opens_connection(const struct packet *packet) {
    return (packet->at.tcp_flags & (TCP_FLAG_SYN | TCP_FLAG_ACK | TCP_FLAG_RST)) == TCP_FLAG_SYN;
}

static inline uint64_t expected_fields(const struct packet *packet) {
    return bloomline_expected_fields(packet->bytes, &packet->at);
}

/* Whether either port is that of DNS, mDNS or LLMNR. */
static inline bool is_name_service(const struct packet *packet) {
    return expected_fields(packet) & BLOOMLINE_FIELD_DNS;
}

/* ---- These need a whole TCP or UDP header, for which at.payload is not 0 ---- */

enum end { SENDER, RECEIVER };

static inline size_t address_size(const struct packet *packet) {
    return packet->at.version == 4 ? 4 : 16;
}

static inline const uint8_t *address_of(const struct packet *packet, enum end end) {
    return packet->bytes + packet->at.ip + (packet->at.version == 4 ? 12 : 8) +
           end * address_size(packet);
}

/* Two bytes, in network order. */
static inline const uint8_t *port_of(const struct packet *packet, enum end end) {
    return packet->bytes + packet->at.transport + 2 * (size_t)end;
}

/* TCP's number for the next byte from that end: the sequence, or the acknowledgement. */
static inline uint32_t sequence_of(const struct packet *packet, enum end end) {
    return __builtin_bswap32(blm_load32(port_of(packet, SENDER) + 4 + 4 * (size_t)end));
}

#endif
