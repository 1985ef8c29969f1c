/* The sift, for any width of vector. Each pass loads 16 bytes of every packet and transposes them,
 * so that one instruction tests a field of many packets, and no packet waits for its own chain of
 * loads. It may leave too much to the decoder and the readers, but never too little: the fuzzer
 * holds them to the same answers.
 *
 * Before this file, define SIFT_SYMBOL, LANES, the types `words` and `chars`, and:
 *
 *   INTERLEAVE(half, bits, a, b)   x86's unpack of the `lo` or `hi` halves, within each 16 bytes
 *   load_pieces(from)              16 bytes from each of from[0], from[4] and so on
 *   store_pieces(to, pieces)       the reverse, 64 bytes apart
 *   bits_of(mask)                  a bit for each lane
 */
#include "net/packet/names/hello.h"
#include "net/packet/names/quic.h"

typedef int32_t ints __attribute__((vector_size(4 * LANES)));
typedef uint16_t shorts __attribute__((vector_size(4 * LANES)));

enum { PIECE = 16 };

/* A packet of another size, after its link header, is not looked at. */
enum { SHORTEST = BLM_IPV4_HEADER + PIECE, LONGEST = 1 << 20 };

enum {
    /* As loaded: EtherTypes, two of them with the byte that follows, and IPv4's fragment field. */
    VLAN_TAG = 0x0081,
    PLAIN_IPV4 = 0x450008,
    ANY_IPV6 = 0x60DD86,
    FRAGMENT_BITS = 0xFF3F
};

/* ---- Vectors ---- */

typedef struct {
    words row[4];
} columns;

BLM_INLINE columns transposed(columns in) {
    const words a = INTERLEAVE(lo, 32, in.row[0], in.row[1]);
    const words b = INTERLEAVE(lo, 32, in.row[2], in.row[3]);
    const words c = INTERLEAVE(hi, 32, in.row[0], in.row[1]);
    const words d = INTERLEAVE(hi, 32, in.row[2], in.row[3]);
    return (columns){{INTERLEAVE(lo, 64, a, b), INTERLEAVE(hi, 64, a, b), INTERLEAVE(lo, 64, c, d),
                      INTERLEAVE(hi, 64, c, d)}};
}

/* Row r has word r of the 16 bytes at packets[lane] + offsets[lane] + shift. */
BLM_INLINE columns load_columns(const void *const *packets, const int32_t *offsets, int shift) {
    const uint8_t *from[LANES];
#pragma GCC unroll 16
    for (size_t lane = 0; lane < LANES; lane++)
        from[lane] = (const uint8_t *)packets[lane] + (offsets ? offsets[lane] : 0) + shift;
    return transposed((columns){
        {load_pieces(from), load_pieces(from + 1), load_pieces(from + 2), load_pieces(from + 3)}});
}

BLM_INLINE void store_columns(void *to, columns in) {
    const columns out = transposed(in);
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++) store_pieces((uint8_t *)to + PIECE * i, out.row[i]);
}

BLM_INLINE ints load(const void *from) {
    ints lanes;
    memcpy(&lanes, from, sizeof lanes);
    return lanes;
}

BLM_INLINE void store(void *to, ints lanes) {
    memcpy(to, &lanes, sizeof lanes);
}

BLM_INLINE ints all(int32_t value) {
    return (ints){0} + value;
}

BLM_INLINE ints choose(ints mask, ints yes, ints no) {
    return (mask & yes) | (~mask & no);
}

BLM_INLINE ints least(ints a, ints b) {
    return choose(a < b, a, b);
}

BLM_INLINE words swap_in_halves(words lanes) {
    return (words)((shorts)lanes << 8 | (shorts)lanes >> 8);
}

BLM_INLINE words swap_halves(words lanes) {
    return lanes << 16 | lanes >> 16;
}

BLM_INLINE words big32(words lanes) {
    return swap_halves(swap_in_halves(lanes));
}

/* ---- What a lane may hold ---- */

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it is a piece of an expression */
#define OR_IS(port) | (shorts)((shorts)ports == (uint16_t)((port) % 256 * 256 + (port) / 256))

BLM_INLINE ints has_dns_port(words ports) {
    return (ints)((shorts){0} BLM_DNS_PORTS(OR_IS)) != 0;
}

/* All tunnels' ports but one lie in a range that little else uses. */
enum { LOWEST_TUNNEL = BLM_PORT_L2TP, TUNNEL_SPAN = BLM_PORT_LINUX_VXLAN - LOWEST_TUNNEL };

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it is a piece of an expression */
#define AND_FITS(port)                                                                             \
    &&((unsigned)((port)-LOWEST_TUNNEL) <= TUNNEL_SPAN || (port) == BLM_PORT_WIREGUARD)
_Static_assert(true BLM_TUNNEL_PORTS(AND_FITS), "is_udp_tunnel would miss a port");

BLM_INLINE ints is_udp_tunnel(words ports, ints is_udp) {
    ports &= (words)is_udp;
    const shorts in_range = (shorts)((shorts)swap_in_halves(ports) - LOWEST_TUNNEL <= TUNNEL_SPAN);
    if (!bits_of((words)((ints)in_range != 0)))
        return (ints)((shorts){0} OR_IS(BLM_PORT_WIREGUARD)) != 0;
    return (ints)((shorts){0} BLM_TUNNEL_PORTS(OR_IS)) != 0;
}

BLM_INLINE ints byte_at(const columns *bytes, size_t at) {
    return (ints)(bytes->row[at / 4] >> at % 4 * 8 & 255);
}

/* Another handshake message leads to none, and nor does a ChangeCipherSpec before data. Each test
 * is of a record's first four bytes, or its next four. */
BLM_INLINE ints may_lead_to_hello(const columns *data) {
    enum { HANDSHAKE = BLM_TLS_MAJOR_VERSION << 8 | BLM_TLS_HANDSHAKE };
    enum { CHANGE = BLM_TLS_MAJOR_VERSION << 8 | BLM_TLS_CHANGE_CIPHER_SPEC };
    enum { CLIENT_HELLO = 1 << 8, ONE_BYTE_THEN_DATA = 23 << 16 | 1 };
    const words start = data->row[0], next = data->row[1];
    const ints is_before_data = (start >> 24 | (next & 0xFF00FF) << 8) == ONE_BYTE_THEN_DATA << 8;
    return (((start & 0xFFFF) == HANDSHAKE) &
            (((next & 0xFF00) == CLIENT_HELLO) | ((next & 0xFF) == 0))) |
           (((start & 0xFFFF) == CHANGE) & ~is_before_data);
}

/* Three bytes of a method or of empty lines, as start a binary PROXY header too. It takes in a few
 * more than BLM_IS_METHOD_BYTE. */
BLM_INLINE ints may_start_request(const columns *data) {
    const chars text = (chars)data->row[0];
    const words fits =
        (words)(((text & 0xE0) == 0x40) | (text == '-') | (text - '\n' <= '\r' - '\n'));
    return (fits & 0xFFFFFF) == 0xFFFFFF;
}

BLM_INLINE ints may_be_quic_handshake(const columns *data) {
    const ints first = byte_at(data, 0), version_end = byte_at(data, 4), id_size = byte_at(data, 5);
    const ints of_any_version =
        (first >= (BLM_QUIC_LONG_HEADER | BLM_QUIC_FIXED_BIT)) &
        ((id_size <= BLM_QUIC_LONGEST_ID) | (id_size == BLM_GQUIC_ID_SIZES));
    const ints of_ours =
        (first >= BLM_QUIC_LONG_HEADER) &
        ((version_end == (int)(BLM_QUIC_1 % 256)) | (version_end == (int)(BLM_QUIC_2 % 256)) |
         (version_end == (int)(BLM_QUIC_DRAFT_29 % 256)));
    const ints of_google = ((first == BLM_GQUIC_FLAGS) | (first == BLM_GQUIC_OTHER_FLAGS)) &
                           (byte_at(data, BLM_GQUIC_VERSION_AT) == 'Q');
    return of_any_version | of_ours | of_google;
}

BLM_INLINE ints may_be_teredo(const columns *data) {
    return (byte_at(data, 0) >> 4 == 6) & (byte_at(data, 4) <= BLM_TEREDO_LENGTH_TOP);
}

/* ---- One step, of LANES packets ---- */

struct step {
    const void *const *packets;
    ints size, plain, is_ipv6, is_udp;
    ints ip, transport, payload, stated_end;
    words source, destination, ports; /* as loaded; of IPv6, the first two are its last 8 bytes */
    ints tcp_flags;
    ints may_name;
};

/* Compilers would take the offsets out of their vector one by one, which is slower than memory. */
BLM_INLINE void spill(int32_t offsets[LANES], ints lanes) {
    store(offsets, lanes);
    __asm__("" : "+m"(*(int32_t(*)[LANES])offsets));
}

BLM_INLINE ints is_plain_ipv4(const columns *header) {
    return ((header->row[0] & 0xFFFFFF) == PLAIN_IPV4) & ((header->row[2] & FRAGMENT_BITS) == 0);
}

/* From the EtherType on. Bare IP gets the one that its version asks for. */
BLM_INLINE columns load_header(const void *const *packets, int32_t link_size) {
    if (link_size == BLM_ETHERNET_HEADER)
        return load_columns(packets, NULL, BLM_ETHERNET_HEADER - 2);
    const columns ip = load_columns(packets, NULL, link_size ? link_size - 2 : 0);
    if (link_size) return ip;
    const words type =
        (words)choose((ip.row[0] & 0xF0) == 0x60, all(ANY_IPV6 & 0xFFFF), all(PLAIN_IPV4 & 0xFFFF));
    return (columns){{type | ip.row[0] << 16, ip.row[0] >> 16 | ip.row[1] << 16,
                      ip.row[1] >> 16 | ip.row[2] << 16}};
}

/* With `all_ipv4`, every lane is known to be that, on Ethernet with no tag, and the offsets are
 * constants. */
BLM_INLINE void read_ip(struct step *step, columns header, int32_t link_size, bool all_ipv4) {
    const ints is_tagged = all_ipv4 ? all(0) : (header.row[0] & 0xFFFF) == VLAN_TAG;
#pragma GCC unroll 3
    for (size_t i = 0; i < 3; i++)
        header.row[i] = (words)choose(is_tagged, (ints)header.row[i + 1], (ints)header.row[i]);
    const ints six = all_ipv4 ? all(0) : (header.row[0] & 0xF0FFFF) == ANY_IPV6;
    const ints protocol = choose(six, byte_at(&header, 8), byte_at(&header, 11));
    const words lengths = swap_in_halves(header.row[1]);
    step->is_ipv6 = six;
    step->is_udp = protocol == BLM_UDP;
    step->ip = (all_ipv4 ? BLM_ETHERNET_HEADER : link_size) + (is_tagged & 4);
    step->transport = step->ip + choose(six, all(BLM_IPV6_HEADER), all(BLM_IPV4_HEADER));
    step->stated_end =
        step->ip + choose(six, (ints)(lengths >> 16) + BLM_IPV6_HEADER, (ints)(lengths & 0xFFFF));
    step->plain = step->is_udp | (protocol == BLM_TCP);
    if (!all_ipv4)
        step->plain &= (six | is_plain_ipv4(&header)) & (step->transport + PIECE <= step->size);
}

BLM_INLINE void read_transport(struct step *step, bool all_ipv4) {
    int32_t offsets[LANES];
    if (!all_ipv4) spill(offsets, least(step->transport, step->size - PIECE));
    const int32_t *at = all_ipv4 ? NULL : offsets;
    const int shift = all_ipv4 ? BLM_ETHERNET_HEADER + BLM_IPV4_HEADER : 0;
    const columns ends = load_columns(step->packets, at, shift - 8);
    const columns header = load_columns(step->packets, at, shift);
    const ints is_udp = step->is_udp, tcp_size = byte_at(&header, BLM_TCP_OFFSET_AT) >> 4 << 2;
    step->source = ends.row[0];
    step->destination = ends.row[1];
    step->ports = ends.row[2];
    step->tcp_flags = byte_at(&header, BLM_TCP_FLAGS_AT) & ~is_udp;
    step->payload = step->transport + choose(is_udp, all(BLM_UDP_HEADER), tcp_size);
    step->plain &= (step->payload <= least(step->stated_end, step->size)) &
                   (is_udp | (tcp_size >= BLM_TCP_HEADER)) & ~is_udp_tunnel(step->ports, is_udp);
}

BLM_INLINE void read_payload(struct step *step, bool for_names) {
    const ints is_udp = step->is_udp, payload = step->payload, stated = step->stated_end;
    const ints may_hold_more = payload + (is_udp & BLM_NAMELESS_DATAGRAM) < stated;
    step->may_name =
        (has_dns_port(step->ports) & (payload < stated)) | ((step->size < stated) & ~may_hold_more);
    const ints is_wanted = step->plain & may_hold_more & (is_udp | -(int)for_names);
    if (!bits_of((words)is_wanted)) return;
    const ints is_read = is_wanted & (payload + PIECE <= least(stated, step->size));
    int32_t offsets[LANES];
    spill(offsets, payload & is_read);
    const columns data = load_columns(step->packets, offsets, 0);
    step->plain &= ~(is_read & is_udp & may_be_teredo(&data));
    if (for_names)
        step->may_name |= choose(is_read,
                                 choose(is_udp, may_be_quic_handshake(&data),
                                        may_lead_to_hello(&data) | may_start_request(&data)),
                                 is_wanted);
}

/* ---- Results ---- */

BLM_INLINE void add_bits(uint64_t *set, size_t first, ints mask) {
    *set |= bits_of((words)mask) << first;
}

BLM_INLINE ints protocol_of(const struct step *step) {
    return choose(step->is_udp, all(BLM_UDP), all(BLM_TCP));
}

BLM_INLINE void write_tuples(struct blm_sifted *out, const struct step *step, size_t first,
                             bool bidirectional) {
    columns tuple = {{step->source, step->destination, step->ports, (words)protocol_of(step)}};
    if (bidirectional) {
        const words ports = swap_in_halves(step->ports);
        const words turns =
            (words)choose(step->source == step->destination, (ports & 0xFFFF) > ports >> 16,
                          big32(step->source) > big32(step->destination));
        const words difference = (step->source ^ step->destination) & turns;
        tuple.row[0] ^= difference;
        tuple.row[1] ^= difference;
        tuple.row[2] ^= (step->ports ^ swap_halves(step->ports)) & turns;
    }
    store_columns(out->ipv4_tuples[first], tuple);
    store(out->tuple_sizes + first,
          choose(step->is_ipv6, all(BLOOMLINE_FLOW_IPV6_SIZE), all(BLOOMLINE_FLOW_IPV4_SIZE)));
}

_Static_assert(sizeof(bloomline_headers) == PIECE && offsetof(bloomline_headers, payload) == 4 &&
                   offsetof(bloomline_headers, protocol) == 7 &&
                   offsetof(bloomline_headers, tcp_flags) == 12,
               "write_headers knows the layout");

BLM_INLINE void write_headers(struct blm_sifted *out, const struct step *step, size_t first) {
    const ints version = choose(step->is_ipv6, all(6), all(4));
    store_columns(out->headers + first,
                  (columns){{(words)(step->ip | step->transport << 16),
                             (words)(step->payload | version << 16 | protocol_of(step) << 24),
                             (words)(least(step->stated_end, step->size) - step->payload),
                             (words)step->tcp_flags}});
}

BLM_INLINE void write_gates(struct blm_sifted *out, const struct step *step, size_t first,
                            const struct blm_gates *gates) {
    store(out->gates + first,
          (ints)BLM_GATE_OF(*gates, step->source, step->destination, step->ports));
    add_bits(&out->segments, first,
             step->plain & ~step->is_udp & (step->payload < least(step->stated_end, step->size)));
    add_bits(&out->openers, first,
             step->plain & ((step->tcp_flags & (BLM_TCP_SYN | BLM_TCP_ACK)) == BLM_TCP_SYN));
}

BLM_INLINE void finish_step(struct blm_sifted *out, const struct blm_sift *sift, size_t first,
                            struct step step, columns header, uint32_t *destinations,
                            bool all_ipv4) {
    read_ip(&step, header, sift->link_size, all_ipv4);
    read_transport(&step, all_ipv4);
    read_payload(&step, sift->addresses);
    store(out->transport + first, step.transport);
    store(out->payload + first, step.payload);
    store(out->end + first, step.stated_end);
    add_bits(&out->plain, first, step.plain);
    if (!all_ipv4) add_bits(&out->ipv6, first, step.plain & step.is_ipv6);
    if (sift->addresses) {
        add_bits(&out->may_name, first, step.plain & step.may_name);
        store(sift->addresses + first, (ints)big32(step.source));
        store(destinations + first, (ints)big32(step.destination));
    }
    if (sift->gates) write_gates(out, &step, first, sift->gates);
    if (sift->tuples)
        write_tuples(out, &step, first, sift->flow_flags & BLOOMLINE_FLOW_BIDIRECTIONAL);
    if (sift->headers) write_headers(out, &step, first);
}

/* ---- The group ---- */

BLM_INLINE uint32_t shortest(const struct blm_sift *sift) {
    return (uint32_t)sift->link_size + SHORTEST;
}

BLM_INLINE bool fills_its_lanes(const struct blm_sift *sift) {
    if (sift->count % LANES) return false;
    ints is_odd = {0};
    for (size_t first = 0; first < sift->count; first += LANES)
        is_odd |= (words)load(sift->sizes + first) - shortest(sift) > LONGEST;
    return !bits_of((words)is_odd);
}

/* Packets are asked for this far ahead of their step, so that the wait for them lies under the
 * steps before. More than this many would only wait for each other. */
enum { AHEAD = 16 };

/* A bare acknowledgement ends just inside its second line, and is read only in its first. */
BLM_INLINE void prefetch_step(const struct blm_sift *sift, size_t first) {
    enum { LINE = 64, LONGEST_BARE = 72 };
    if (first + LANES > sift->count + sift->after) return;
    const void *const *packets = sift->packets + first;
#pragma GCC unroll 16
    for (size_t i = 0; i < LANES; i++) __builtin_prefetch(packets[i]);
    const ints goes_on = load(sift->sizes + first) > LONGEST_BARE;
    if (!bits_of((words)goes_on)) return;
    int32_t offsets[LANES];
    spill(offsets, goes_on & LINE);
#pragma GCC unroll 16
    for (size_t i = 0; i < LANES; i++) __builtin_prefetch((const uint8_t *)packets[i] + offsets[i]);
}

static void sift_lanes(struct blm_sifted *restrict out, const struct blm_sift *restrict sift,
                       const void *const *packets, const uint32_t *sizes) {
    const size_t count = sift->count;
    out->plain = out->ipv6 = out->may_name = out->segments = out->openers = 0;
    /* The spare lanes of the last sources would overwrite the first destinations. */
    uint32_t spare[BLM_GROUP];
    uint32_t *destinations =
        sift->addresses && count % LANES == 0 ? sift->addresses + count : spare;
    for (size_t first = 0; first < count; first += LANES) {
        const columns header = load_header(packets + first, sift->link_size);
        prefetch_step(sift, first + AHEAD);
        const struct step step = {.packets = packets + first, .size = load(sizes + first)};
        if (bits_of((words)~is_plain_ipv4(&header)) || sift->link_size != BLM_ETHERNET_HEADER)
            finish_step(out, sift, first, step, header, destinations, false);
        else
            finish_step(out, sift, first, step, header, destinations, true);
    }
    if (sift->addresses && destinations == spare)
        memcpy(sift->addresses + count, spare, count * sizeof *spare);
}

/* Every lane needs a packet that is safe to load from, and a blank one is not plain. */
__attribute__((noinline)) static void sift_with_blanks(struct blm_sifted *out,
                                                       const struct blm_sift *sift) {
    static const uint8_t blank[BLM_SLL_HEADER + SHORTEST];
    const void *packets[BLM_GROUP];
    uint32_t sizes[BLM_GROUP];
    for (size_t i = 0; i < sift->count || i % LANES; i++) {
        const bool is_safe = i < sift->count && sift->sizes[i] - shortest(sift) <= LONGEST;
        packets[i] = is_safe ? sift->packets[i] : blank;
        sizes[i] = is_safe ? sift->sizes[i] : shortest(sift);
    }
    sift_lanes(out, sift, packets, sizes);
}

void SIFT_SYMBOL(struct blm_sifted *out, const struct blm_sift *sift) {
    for (size_t first = 0; !sift->before && first < AHEAD; first += LANES)
        prefetch_step(sift, first);
    if (fills_its_lanes(sift))
        sift_lanes(out, sift, sift->packets, sift->sizes);
    else
        sift_with_blanks(out, sift);
}
