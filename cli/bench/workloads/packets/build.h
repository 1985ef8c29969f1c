/* Builds packets from the inside out: ethernet(TYPE_IPV4, ipv4(CLIENT, SERVER, UDP, udp(...))). */
#ifndef PACKET_BUILD_H
#define PACKET_BUILD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CLIENT "192.0.2.1"
#define SERVER "198.51.100.2"
#define CLIENT6 "2001:db8::1"
#define SERVER6 "2001:db8::2"

enum { TYPE_IPV4 = 0x0800, TYPE_ARP = 0x0806, TYPE_IPV6 = 0x86DD };
enum { ICMP = 1, TCP = 6, UDP = 17, GRE = 47 };
enum { SYN = 0x02, ACK = 0x10 };
enum { MORE_FRAGMENTS = 0x2000 };

/* Its memory lasts until build_forget. */
struct bytes {
    const uint8_t *data;
    size_t size;
};

void build_forget(void);

#define NOTHING ((struct bytes){(const uint8_t *)"", 0})

struct bytes text(const char *characters);
struct bytes hex(const char *digits); /* spaces are ignored */
struct bytes filler(size_t size);
struct bytes number(uint64_t value, size_t size, bool big_endian);
struct bytes slice(struct bytes whole, size_t from, size_t to);
struct bytes patched(struct bytes whole, size_t at, struct bytes patch);
struct bytes join_all(const struct bytes *pieces, size_t count);

#define JOIN(...)                                                                                  \
    join_all((const struct bytes[]){__VA_ARGS__},                                                  \
             sizeof((const struct bytes[]){__VA_ARGS__}) / sizeof(struct bytes))

struct bytes ethernet(uint16_t type, struct bytes payload);
struct bytes ipv4(const char *source, const char *destination, uint8_t protocol,
                  struct bytes payload);
struct bytes ipv4_fragment(struct bytes packet, uint16_t id, uint16_t flags_and_offset);
struct bytes ipv4_with_options(struct bytes packet, struct bytes options);
struct bytes ipv6(const char *source, const char *destination, uint8_t next, struct bytes payload);
struct bytes udp(uint16_t source, uint16_t destination, struct bytes payload);
struct bytes tcp(uint16_t source, uint16_t destination, uint32_t sequence, uint8_t flags,
                 struct bytes payload);

/* Ethernet and IPv4 from CLIENT to SERVER, and back. */
struct bytes outbound(uint8_t protocol, struct bytes payload);
struct bytes inbound(uint8_t protocol, struct bytes payload);

/* The contents after their size in `width` big-endian bytes. */
struct bytes sized(size_t width, struct bytes contents);

struct bytes dns_query(const char *name);
struct bytes http_get(const char *host, const char *path);

/* With an ECH extension, and `padding` bytes of another, before the name. NULL for no name. */
struct bytes hello_message(const char *name, size_t padding);
struct bytes tls_record(struct bytes body);

/* ---- Captures ---- */

struct bytes pcap_header(uint32_t link, bool nanoseconds, bool big_endian);
struct bytes pcap_record(uint32_t seconds, uint32_t fraction, struct bytes packet, bool big_endian);

struct bytes pcapng_block(uint32_t type, struct bytes body, bool big_endian);
struct bytes pcapng_section(bool big_endian);
struct bytes pcapng_interface(uint16_t link, uint32_t snap_length, uint8_t resolution,
                              bool big_endian);
struct bytes pcapng_packet(uint32_t interface, uint64_t ticks, struct bytes packet,
                           bool big_endian);

#endif
