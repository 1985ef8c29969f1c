#include "mix.h"

#include "addresses.h"

enum { TEXT_ROOM = 64, OTHERS_A_LISTED = 10 };

/* A packet's choices, drawn in turn. */
struct dice {
    uint64_t next;
    uint32_t listed;
    bool matches;
};

static uint32_t roll(struct dice *dice, uint32_t sides) {
    return (uint32_t)(bench_random(dice->next++) % sides);
}

/* The first `listed` indexes are in the list. One in `odds` is drawn from them. */
static uint32_t draw(struct dice *dice, uint32_t listed, uint32_t odds) {
    if (!odds || roll(dice, odds)) return listed + roll(dice, UINT32_MAX - listed);
    dice->matches = true;
    return roll(dice, listed);
}

static int print_ipv6(char *to, uint32_t index) {
    const uint64_t mixed = bench_random(index);
    return sprintf(to, "2a0%x:%x:%x::%x:%x", (unsigned)(mixed & 15),
                   (unsigned)(mixed >> 16 & 0xFFFF), (unsigned)(mixed >> 32 & 0xFFFF), index >> 16,
                   index & 0xFFFF);
}

static int print_name(char *to, uint32_t index) {
    static const char *const starts[] = {"www", "cdn.static", "api", "img.eu"};
    return sprintf(to, "%s.site-%x.example", starts[index % 4], index);
}

char *mix_list(uint32_t listed, size_t *size) {
    char *list = bench_alloc((size_t)listed * TEXT_ROOM), *at = list;
    for (uint32_t i = 0; i < listed; i++, *at++ = '\n') at += print_address(at, address_of(i));
    for (uint32_t i = 0; i < listed / OTHERS_A_LISTED; i++, *at++ = '\n') {
        at += print_ipv6(at, i);
        at += sprintf(at, i % 2 ? "\n*." : "\n");
        at += print_name(at, i);
    }
    *size = (size_t)(at - list);
    return list;
}

static struct bytes noise(struct dice *dice, size_t size) {
    const struct bytes bytes = filler(size);
    for (size_t i = 0; i < size && i < 64; i++)
        ((uint8_t *)bytes.data)[i] = (uint8_t)roll(dice, 256);
    return bytes;
}

/* With the time stamps that most systems send. */
static struct bytes segment(struct dice *dice, uint16_t port, uint8_t flags, struct bytes payload) {
    const uint16_t own = (uint16_t)(32768 + roll(dice, 28000));
    const struct bytes options = hex("0101 080a 00000001 00000002");
    return patched(tcp(own, port, roll(dice, UINT32_MAX), flags, JOIN(options, payload)), 12,
                   hex("80"));
}

static struct bytes dns_answer(struct dice *dice, const char *name) {
    const struct bytes address = number(address_of(draw(dice, dice->listed, 0)), 4, true);
    return JOIN(patched(dns_query(name), 2, hex("8180 0001 0002")),
                hex("c00c 0005 0001 0000003c 0007 0465646765 c00c"),
                hex("c00c 0001 0001 0000003c 0004"), address);
}

static struct bytes transport(struct dice *dice, uint8_t *protocol) {
    const uint32_t kind = roll(dice, 1000);
    const uint16_t port = (uint16_t)(32768 + roll(dice, 28000));
    *protocol = kind >= 750 && kind < 990 ? UDP : TCP;
    if (kind < 150) return segment(dice, 443, ACK, JOIN(hex("170303 4011"), noise(dice, 1395)));
    if (kind < 450) return segment(dice, 443, ACK, noise(dice, 1400));
    if (kind < 730) return segment(dice, 443, ACK, NOTHING);
    if (kind < 750) return segment(dice, 443, SYN, NOTHING);
    if (kind < 970) {
        const struct bytes first = number(0x40 + roll(dice, 64), 1, true);
        return udp(443, port, JOIN(first, noise(dice, 1250)));
    }
    char name[TEXT_ROOM];
    print_name(name, draw(dice, dice->listed / OTHERS_A_LISTED, 50));
    if (kind < 980) return udp(port, 53, dns_query(name));
    if (kind < 990) return udp(53, port, dns_answer(dice, name));
    if (kind < 995) return segment(dice, 443, ACK, tls_record(hello_message(name, 300)));
    return segment(dice, 80, ACK, http_get(name, "/images/2024/photo-1280.jpg?size=large"));
}

static struct bytes framed(struct dice *dice, uint8_t protocol, struct bytes payload,
                           uint32_t odds) {
    const bool is_ipv6 = roll(dice, 10) < 3;
    char ends[2][TEXT_ROOM];
    for (size_t end = 0; end < 2; end++) {
        if (is_ipv6)
            print_ipv6(ends[end], draw(dice, dice->listed / OTHERS_A_LISTED, odds));
        else
            print_address(ends[end], address_of(draw(dice, dice->listed, odds)));
    }
    const uint16_t type = is_ipv6 ? TYPE_IPV6 : TYPE_IPV4;
    const struct bytes packet = (is_ipv6 ? ipv6 : ipv4)(ends[0], ends[1], protocol, payload);
    return roll(dice, 4) ? ethernet(type, packet)
                         : ethernet(0x8100, JOIN(hex("0064"), number(type, 2, true), packet));
}

struct bytes mix_packet(uint64_t index, uint32_t listed, bool *matches) {
    struct dice dice = {index << 8, listed, false};
    uint8_t protocol;
    const struct bytes payload = transport(&dice, &protocol),
                       packet = framed(&dice, protocol, payload, 200);
    *matches = dice.matches;
    return packet;
}

static struct dice unlisted_dice(uint64_t index) {
    return (struct dice){index << 8, UINT32_MAX / 2, false};
}

struct bytes mix_quic_datagram(uint64_t index, struct bytes payload) {
    struct dice dice = unlisted_dice(index);
    return framed(&dice, UDP, udp(50000, 443, payload), 0);
}

struct bytes mix_unfinished_hello(uint64_t index) {
    struct dice dice = unlisted_dice(index);
    const struct bytes start = slice(tls_record(hello_message("www.example.com", 1700)), 0, 1400);
    return framed(&dice, TCP, segment(&dice, 443, ACK, start), 0);
}
