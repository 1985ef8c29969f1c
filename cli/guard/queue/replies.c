#include "guard/queue/replies.h"

#include <netinet/in.h>

#include "net/packet/wire.h"

enum { HOP_LIMIT = 64, ICMP_HEADER = 8 };
enum { DNS_HEADER = 12, DNS_LONGEST_NAME = 255, DNS_TYPE_AND_CLASS = 4, DNS_TYPE_OPT = 41 };

static void put16(uint8_t *to, size_t value) {
    to[0] = (uint8_t)(value >> 8);
    to[1] = (uint8_t)value;
}

static void put32(uint8_t *to, uint32_t value) {
    blm_store32(to, __builtin_bswap32(value));
}

/* ---- IP ---- */

static size_t add_words(size_t sum, const uint8_t *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) sum += (size_t)bytes[i] << (i % 2 ? 0 : 8);
    return sum;
}

static size_t checksum_of(size_t sum) {
    while (sum >> 16) sum = (sum & 0xFFFF) + (sum >> 16);
    return sum ^ 0xFFFF;
}

static bool is_one_host(const uint8_t *address, size_t size) {
    static const uint8_t unspecified[16];
    return address[0] < (size == 4 ? 224 : 0xFF) && memcmp(address, unspecified, size) != 0;
}

static size_t ip_header_size(const struct packet *packet) {
    return address_size(packet) == 4 ? IPV4_HEADER : IPV6_HEADER;
}

/* Clears the reply, and returns the place of its transport header. */
static uint8_t *start(struct reply *out, const struct packet *packet) {
    memset(out->bytes, 0, sizeof out->bytes);
    return out->bytes + ip_header_size(packet);
}

static enum end other_than(enum end end) {
    return end == SENDER ? RECEIVER : SENDER;
}

static void put_ports(uint8_t *to, const struct packet *packet, enum end heading) {
    memcpy(to, port_of(packet, other_than(heading)), 2);
    memcpy(to + 2, port_of(packet, heading), 2);
}

static void put_ip_header(uint8_t *ip, bool is_ipv4, uint8_t protocol, size_t payload_size) {
    if (is_ipv4) {
        ip[0] = 0x45;
        put16(ip + 2, IPV4_HEADER + payload_size);
        ip[6] = 0x40; /* never fragmented, and so in no need of an ID */
        ip[8] = HOP_LIMIT;
        ip[9] = protocol;
        put16(ip + 10, checksum_of(add_words(0, ip, IPV4_HEADER)));
    } else {
        ip[0] = 0x60;
        put16(ip + 4, payload_size);
        ip[6] = protocol;
        ip[7] = HOP_LIMIT;
    }
}

/* Puts the IP header before the `size` bytes that have been written, and their checksum in. */
static bool finish(struct reply *out, const struct packet *packet, enum end heading,
                   uint8_t protocol, size_t size) {
    const size_t width = address_size(packet);
    uint8_t *body = out->bytes + ip_header_size(packet), *addresses = body - 2 * width;
    memcpy(addresses, address_of(packet, other_than(heading)), width);
    memcpy(addresses + width, address_of(packet, heading), width);
    put_ip_header(out->bytes, width == 4, protocol, size);

    const size_t pseudo_header =
        protocol == IPPROTO_ICMP ? 0 : add_words(protocol + size, addresses, 2 * width);
    const size_t checksum = checksum_of(add_words(pseudo_header, body, size));
    const size_t checksum_at = protocol == IPPROTO_TCP ? 16 : protocol == IPPROTO_UDP ? 6 : 2;
    put16(body + checksum_at, checksum || protocol != IPPROTO_UDP ? checksum : 0xFFFF);
    out->size = ip_header_size(packet) + size;
    return is_one_host(address_of(packet, SENDER), width) &&
           is_one_host(address_of(packet, RECEIVER), width);
}

/* ---- TCP (RFC 9293, 3.5.2) ---- */

bool build_reset(struct reply *out, const struct packet *packet, enum end heading) {
    if (!is_tcp(packet) || packet->at.tcp_flags & TCP_FLAG_RST) return false;
    uint8_t *tcp = start(out, packet);
    put_ports(tcp, packet, heading);
    tcp[12] = TCP_HEADER / 4 << 4;
    tcp[13] = TCP_FLAG_RST;
    if (heading == RECEIVER) {
        put32(tcp + 4, sequence_of(packet, SENDER));
    } else if (packet->at.tcp_flags & TCP_FLAG_ACK) {
        put32(tcp + 4, sequence_of(packet, RECEIVER));
    } else {
        put32(tcp + 8, sequence_of(packet, SENDER) + packet->at.payload_size +
                           !!(packet->at.tcp_flags & TCP_FLAG_SYN) +
                           !!(packet->at.tcp_flags & TCP_FLAG_FIN));
        tcp[13] |= TCP_FLAG_ACK;
    }
    return finish(out, packet, heading, IPPROTO_TCP, TCP_HEADER);
}

/* ---- DNS (RFC 1035, RFC 6891) ---- */

/* Steps over a name. Returns its last length byte, which is 0 unless the name ends in a pointer. */
static const uint8_t *skip_name(struct blm_slice *rest) {
    for (const uint8_t *size; (size = blm_take(rest, 1));) {
        if (*size == 0) return size;
        if (*size >= 0xC0) return blm_take(rest, 1) ? size : NULL;
        if (*size > 63 || !blm_take(rest, *size)) break;
    }
    return NULL;
}

/* The fixed part of the OPT record, which is how a message shows that it knows EDNS, or NULL. */
static const uint8_t *find_opt(struct blm_slice records) {
    for (const uint8_t *fixed; skip_name(&records) && (fixed = blm_take(&records, 10));) {
        if (blm_big16(fixed) == DNS_TYPE_OPT) return fixed;
        if (!blm_take(&records, blm_big16(fixed + 8))) break;
    }
    return NULL;
}

/* A resolver takes an answer without one for a sign that its server is old. */
static size_t put_opt(uint8_t *to, const uint8_t *theirs) {
    enum { LONGEST_DATAGRAM = 1232, WANTS_DNSSEC = 0x80 };
    put16(to + 1, DNS_TYPE_OPT);
    put16(to + 3, LONGEST_DATAGRAM);
    to[7] = theirs[6] & WANTS_DNSSEC;
    return 11;
}

bool build_dns_error(struct reply *out, const struct packet *packet, enum end heading,
                     enum dns_code code) {
    enum { IS_ANSWER = 0x80, OPCODE = 0x78, WANTS_RECURSION = 0x01 };
    enum { HAS_RECURSION = 0x80, SKIPS_CHECKING = 0x10 };
    struct blm_slice rest = {packet->bytes + packet->at.payload, packet->at.payload_size};
    const uint8_t *header = blm_take(&rest, DNS_HEADER);
    if (is_tcp(packet) || !header || header[2] & OPCODE || blm_big16(header + 4) != 1 ||
        (heading == RECEIVER) != !!(header[2] & IS_ANSWER))
        return false;
    const uint8_t *name_end = skip_name(&rest);
    if (!name_end || *name_end || blm_front(&rest) - header > DNS_HEADER + DNS_LONGEST_NAME ||
        !blm_take(&rest, DNS_TYPE_AND_CLASS))
        return false;

    uint8_t *udp = start(out, packet), *message = udp + UDP_HEADER;
    size_t size = (size_t)(blm_front(&rest) - header);
    memcpy(message, header, size);
    message[2] = (uint8_t)(IS_ANSWER | (header[2] & WANTS_RECURSION));
    message[3] = (uint8_t)(HAS_RECURSION | (header[3] & (unsigned)SKIPS_CHECKING) | code);
    const uint8_t *opt = find_opt(rest);
    memset(message + 6, 0, 4);
    put16(message + 10, opt != NULL);
    if (opt) size += put_opt(message + size, opt);
    put_ports(udp, packet, heading);
    put16(udp + 4, UDP_HEADER + size);
    return finish(out, packet, heading, IPPROTO_UDP, UDP_HEADER + size);
}

/* ---- ICMP ---- */

bool build_unreachable(struct reply *out, const struct packet *packet) {
    enum { LONGEST_QUOTE = 256 };
    const bool is_ipv4 = address_size(packet) == 4;
    const size_t whole = (size_t)packet->at.payload - packet->at.ip + packet->at.payload_size;
    const size_t quoted = blm_min(whole, LONGEST_QUOTE);
    uint8_t *icmp = start(out, packet);
    icmp[0] = is_ipv4 ? 3 : 1;
    icmp[1] = is_ipv4 ? 3 : 4;
    memcpy(icmp + ICMP_HEADER, packet->bytes + packet->at.ip, quoted);
    return !is_tcp(packet) && finish(out, packet, SENDER, is_ipv4 ? IPPROTO_ICMP : IPPROTO_ICMPV6,
                                     ICMP_HEADER + quoted);
}
