#include "build.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>

struct block {
    struct block *next;
    uint8_t data[];
};

static struct block *blocks;

static uint8_t *allocate(size_t size) {
    struct block *block = calloc(1, sizeof *block + size);
    if (!block) abort();
    block->next = blocks;
    blocks = block;
    return block->data;
}

void build_forget(void) {
    while (blocks) {
        struct block *block = blocks;
        blocks = block->next;
        free(block);
    }
}

struct bytes text(const char *characters) {
    return (struct bytes){(const uint8_t *)characters, strlen(characters)};
}

struct bytes hex(const char *digits) {
    uint8_t *data = allocate(strlen(digits) / 2);
    size_t size = 0;
    for (digits += strspn(digits, " "); *digits; digits += 2 + strspn(digits + 2, " "))
        data[size++] = (uint8_t)strtoul((char[]){digits[0], digits[1], '\0'}, NULL, 16);
    return (struct bytes){data, size};
}

struct bytes filler(size_t size) {
    return (struct bytes){allocate(size), size};
}

struct bytes number(uint64_t value, size_t size, bool big_endian) {
    uint8_t *data = allocate(size);
    for (size_t i = 0; i < size; i++)
        data[big_endian ? size - 1 - i : i] = (uint8_t)(value >> 8 * i);
    return (struct bytes){data, size};
}

static struct bytes big(uint64_t value, size_t size) {
    return number(value, size, true);
}

struct bytes slice(struct bytes whole, size_t from, size_t to) {
    return (struct bytes){whole.data + from, to - from};
}

struct bytes patched(struct bytes whole, size_t at, struct bytes patch) {
    return JOIN(slice(whole, 0, at), patch, slice(whole, at + patch.size, whole.size));
}

struct bytes join_all(const struct bytes *pieces, size_t count) {
    size_t size = 0;
    for (size_t i = 0; i < count; i++) size += pieces[i].size;
    uint8_t *data = allocate(size);
    for (size_t i = 0, at = 0; i < count; at += pieces[i++].size)
        memcpy(data + at, pieces[i].data, pieces[i].size);
    return (struct bytes){data, size};
}

struct bytes sized(size_t width, struct bytes contents) {
    return JOIN(big(contents.size, width), contents);
}

struct bytes ethernet(uint16_t type, struct bytes payload) {
    return JOIN(hex("aa0000000002 aa0000000001"), big(type, 2), payload);
}

static struct bytes address(int family, const char *spelling) {
    uint8_t *data = allocate(16);
    if (inet_pton(family, spelling, data) != 1) abort();
    return (struct bytes){data, family == AF_INET ? 4 : 16};
}

struct bytes ipv4(const char *source, const char *destination, uint8_t protocol,
                  struct bytes payload) {
    return JOIN(hex("4500"), big(20 + payload.size, 2), hex("0000 0000 40"), big(protocol, 1),
                filler(2), address(AF_INET, source), address(AF_INET, destination), payload);
}

struct bytes ipv4_fragment(struct bytes packet, uint16_t id, uint16_t flags_and_offset) {
    return patched(packet, 4, JOIN(big(id, 2), big(flags_and_offset, 2)));
}

struct bytes ipv4_with_options(struct bytes packet, struct bytes options) {
    return JOIN(big(0x45 + options.size / 4, 1), filler(1), big(packet.size + options.size, 2),
                slice(packet, 4, 20), options, slice(packet, 20, packet.size));
}

struct bytes ipv6(const char *source, const char *destination, uint8_t next, struct bytes payload) {
    return JOIN(hex("60000000"), big(payload.size, 2), big(next, 1), hex("40"),
                address(AF_INET6, source), address(AF_INET6, destination), payload);
}

struct bytes udp(uint16_t source, uint16_t destination, struct bytes payload) {
    return JOIN(big(source, 2), big(destination, 2), big(8 + payload.size, 2), filler(2), payload);
}

struct bytes tcp(uint16_t source, uint16_t destination, uint32_t sequence, uint8_t flags,
                 struct bytes payload) {
    return JOIN(big(source, 2), big(destination, 2), big(sequence, 4), filler(4), hex("50"),
                big(flags, 1), hex("ffff 0000 0000"), payload);
}

struct bytes outbound(uint8_t protocol, struct bytes payload) {
    return ethernet(TYPE_IPV4, ipv4(CLIENT, SERVER, protocol, payload));
}

struct bytes inbound(uint8_t protocol, struct bytes payload) {
    return ethernet(TYPE_IPV4, ipv4(SERVER, CLIENT, protocol, payload));
}

struct bytes dns_query(const char *name) {
    struct bytes message = hex("1234 0100 0001 0000 0000 0000");
    while (*name) {
        const size_t size = strcspn(name, ".");
        message = JOIN(message, sized(1, slice(text(name), 0, size)));
        name += size + (name[size] == '.');
    }
    return JOIN(message, hex("00 0001 0001"));
}

struct bytes http_get(const char *host, const char *path) {
    return JOIN(text("GET "), text(path), text(" HTTP/1.1\r\nAccept: */*\r\nHost: "), text(host),
                text("\r\n\r\n"));
}

struct bytes hello_message(const char *name, size_t padding) {
    const struct bytes server_name =
        name ? JOIN(hex("0000"), sized(2, sized(2, JOIN(hex("00"), sized(2, text(name))))))
             : NOTHING;
    const struct bytes extensions =
        JOIN(hex("fe0d"), sized(2, filler(9)), hex("0015"), sized(2, filler(padding)), server_name,
             hex("002b 0003 020304"));
    return JOIN(hex("01"),
                sized(3, JOIN(hex("0303"), filler(32), sized(1, filler(32)),
                              sized(2, hex("1301 1302")), hex("0100"), sized(2, extensions))));
}

struct bytes tls_record(struct bytes body) {
    return JOIN(hex("16 0301"), sized(2, body));
}

struct bytes pcap_header(uint32_t link, bool nanoseconds, bool big_endian) {
    return JOIN(number(nanoseconds ? 0xA1B23C4D : 0xA1B2C3D4, 4, big_endian),
                number(2, 2, big_endian), number(4, 2, big_endian), filler(8),
                number(262144, 4, big_endian), number(link, 4, big_endian));
}

/* Every packet was 4 bytes longer on the wire, so that the two lengths cannot be mixed up. */
static struct bytes with_lengths(struct bytes packet, bool big_endian) {
    return JOIN(number(packet.size, 4, big_endian), number(packet.size + 4, 4, big_endian), packet);
}

struct bytes pcap_record(uint32_t seconds, uint32_t fraction, struct bytes packet,
                         bool big_endian) {
    return JOIN(number(seconds, 4, big_endian), number(fraction, 4, big_endian),
                with_lengths(packet, big_endian));
}

struct bytes pcapng_block(uint32_t type, struct bytes body, bool big_endian) {
    const size_t padding = -body.size % 4;
    const struct bytes length = number(12 + body.size + padding, 4, big_endian);
    return JOIN(number(type, 4, big_endian), length, body, filler(padding), length);
}

struct bytes pcapng_section(bool big_endian) {
    return pcapng_block(0x0A0D0D0A,
                        JOIN(number(0x1A2B3C4D, 4, big_endian), number(1, 2, big_endian), filler(2),
                             hex("ffffffffffffffff")),
                        big_endian);
}

struct bytes pcapng_interface(uint16_t link, uint32_t snap_length, uint8_t resolution,
                              bool big_endian) {
    return pcapng_block(1,
                        JOIN(number(link, 2, big_endian), filler(2),
                             number(snap_length, 4, big_endian), number(9, 2, big_endian),
                             number(1, 2, big_endian), number(resolution, 4, false), filler(4)),
                        big_endian);
}

struct bytes pcapng_packet(uint32_t interface, uint64_t ticks, struct bytes packet,
                           bool big_endian) {
    return pcapng_block(6,
                        JOIN(number(interface, 4, big_endian), number(ticks >> 32, 4, big_endian),
                             number(ticks, 4, big_endian), with_lengths(packet, big_endian)),
                        big_endian);
}
