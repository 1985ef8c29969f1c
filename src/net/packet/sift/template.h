/* The sift, for any width of vector. Each pass loads 16 bytes of every packet and transposes them,
 * so that one instruction tests a field of many packets, and no packet waits for its own chain of
 * loads. It may leave too much to the decoder and the readers, but never too little: the fuzzer
 * holds them to the same answers.
 *
 * Before this file, define SIFT_SYMBOL, LANES, the type `words`, and:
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

enum { PIECE = 16, STEPS = BLM_GROUP / LANES };

/* A shorter packet is not looked at. Sizes are capped so that they are safe as signed numbers. */
enum { SHORTEST = 48, LONGEST = 1 << 20 };

enum {
    ETHERTYPE_AT = 12,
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
BLM_INLINE columns load_columns(const uint8_t *const *packets, const int32_t *offsets, int shift) {
    const uint8_t *from[LANES];
#pragma GCC unroll 16
    for (size_t lane = 0; lane < LANES; lane++)
        from[lane] = packets[lane] + (offsets ? offsets[lane] : 0) + shift;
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

BLM_INLINE ints has_tunnel_port(words ports) {
    return (ints)((shorts){0} BLM_TUNNEL_PORTS(OR_IS)) != 0;
}

BLM_INLINE ints byte_at(const columns *bytes, size_t at) {
    return (ints)(bytes->row[at / 4] >> at % 4 * 8 & 255);
}

/* Takes in a few bytes more than BLM_IS_METHOD_BYTE. */
BLM_INLINE ints may_be_in_method(ints byte) {
    return ((byte & 0xE0) == 0x40) | (byte == '-');
}

BLM_INLINE ints is_line_end(ints byte) {
    return (byte == '\r') | (byte == '\n');
}

/* A TLS record of the handshake, a method, or an empty line, as starts a binary PROXY header too.
 */
BLM_INLINE ints may_start_message(const columns *data) {
    const ints first = byte_at(data, 0), second = byte_at(data, 1);
    const ints is_record = ((first == BLM_TLS_HANDSHAKE) | (first == BLM_TLS_CHANGE_CIPHER_SPEC)) &
                           (second == BLM_TLS_MAJOR_VERSION);
    const ints goes_on = may_be_in_method(second);
    return is_record | (may_be_in_method(first) & goes_on & may_be_in_method(byte_at(data, 2))) |
           (is_line_end(first) & (goes_on | is_line_end(second)));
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

/* ---- The passes ---- */

/* What one pass leaves for the next, of LANES packets. */
struct step {
    ints size, plain, is_ipv6, is_udp;
    ints is_unread;                   /* its payload must be looked at */
    words source, destination, ports; /* as loaded; of IPv6, the first two are its last 8 bytes */
    ints tcp_flags;
};

struct work {
    const uint8_t *packets[BLM_GROUP];
    _Alignas(64) int32_t at[BLM_GROUP]; /* where the next pass loads */
    int32_t sizes[BLM_GROUP];
    struct step steps[STEPS];
};

BLM_INLINE void add_bits(uint64_t *set, size_t first, ints mask) {
    *set |= bits_of((words)mask) << first;
}

BLM_INLINE void find_types(struct work *work, const struct blm_sift *sift) {
    static const uint8_t blank[SHORTEST];
    size_t i = 0;
    for (; i < sift->count; i++) {
        const uint32_t size = sift->sizes[i];
        const uint8_t *packet = sift->packets[i];
        work->sizes[i] = (int32_t)size;
        if (__builtin_expect(size - SHORTEST > LONGEST, 0)) {
            packet = blank;
            work->sizes[i] = SHORTEST;
        }
        /* A bare acknowledgement ends just inside its second line, and is read only in its first.
         */
        __builtin_prefetch(packet + (size_t)(size > 72) * 64);
        work->packets[i] = packet;
        work->at[i] = ETHERTYPE_AT + 4 * (blm_load16(packet + ETHERTYPE_AT) == VLAN_TAG);
    }
    for (; i % LANES; i++) {
        work->packets[i] = blank;
        work->sizes[i] = SHORTEST;
        work->at[i] = ETHERTYPE_AT;
    }
}

BLM_INLINE void read_ip(struct blm_sifted *out, struct work *work, size_t first) {
    struct step *step = &work->steps[first / LANES];
    const columns header = load_columns(work->packets + first, work->at + first, 0);
    const ints ip = load(work->at + first) + 2, size = load(work->sizes + first);
    const ints six = (header.row[0] & 0xF0FFFF) == ANY_IPV6;
    const ints four =
        ((header.row[0] & 0xFFFFFF) == PLAIN_IPV4) & ((header.row[2] & FRAGMENT_BITS) == 0);
    const ints protocol = choose(six, byte_at(&header, 8), byte_at(&header, 11));
    const words lengths = swap_in_halves(header.row[1]);
    const ints length =
        choose(six, (ints)(lengths >> 16) + BLM_IPV6_HEADER, (ints)(lengths & 0xFFFF));
    const ints transport = ip + choose(six, all(BLM_IPV6_HEADER), all(BLM_IPV4_HEADER));
    step->size = size;
    step->is_ipv6 = six;
    step->is_udp = protocol == BLM_UDP;
    step->plain =
        (four | six) & (step->is_udp | (protocol == BLM_TCP)) & (transport + PIECE <= size);
    store(out->transport + first, transport);
    store(out->end + first, ip + length);
    store(work->at + first, least(transport, size - PIECE));
}

/* Returns whether any payload must be looked at. */
BLM_INLINE bool read_transport(struct blm_sifted *out, struct work *work, size_t first,
                               bool for_names) {
    struct step *step = &work->steps[first / LANES];
    const columns ends = load_columns(work->packets + first, work->at + first, -8);
    const columns header = load_columns(work->packets + first, work->at + first, 0);
    const ints is_udp = step->is_udp, tcp_size = byte_at(&header, BLM_TCP_OFFSET_AT) >> 4 << 2;
    const ints transport = load(out->transport + first), stated = load(out->end + first);
    const ints payload = transport + choose(is_udp, all(BLM_UDP_HEADER), tcp_size);
    const ints end = least(stated, step->size);
    step->source = ends.row[0];
    step->destination = ends.row[1];
    step->ports = ends.row[2];
    step->tcp_flags = byte_at(&header, BLM_TCP_FLAGS_AT) & ~is_udp;
    step->plain &= (payload <= end) &
                   choose(is_udp, ~has_tunnel_port(step->ports), tcp_size >= BLM_TCP_HEADER);
    const ints may_hold_more = payload + (is_udp & BLM_NAMELESS_DATAGRAM) < stated;
    const ints is_visible = payload + PIECE <= end;
    step->is_unread = step->plain & may_hold_more & is_visible & (is_udp | -(int)for_names);
    store(out->payload + first, payload);
    store(work->at + first, payload & step->is_unread);
    if (for_names) {
        const ints is_cut = end < stated;
        add_bits(&out->may_name, first,
                 ((has_dns_port(step->ports) & (payload < stated)) | (may_hold_more & ~is_visible) |
                  (is_cut & ~may_hold_more)));
        add_bits(&out->segments, first, ~is_udp & (payload < end));
        add_bits(&out->openers, first,
                 (step->tcp_flags & (BLM_TCP_SYN | BLM_TCP_ACK)) == BLM_TCP_SYN);
    }
    return bits_of((words)step->is_unread);
}

BLM_INLINE void read_payload(struct blm_sifted *out, struct work *work, size_t first,
                             bool for_names) {
    struct step *step = &work->steps[first / LANES];
    const columns data = load_columns(work->packets + first, work->at + first, 0);
    step->plain &= ~(step->is_unread & step->is_udp & may_be_teredo(&data));
    if (for_names)
        add_bits(&out->may_name, first,
                 step->is_unread &
                     choose(step->is_udp, may_be_quic_handshake(&data), may_start_message(&data)));
}

/* ---- Results ---- */

BLM_INLINE ints protocol_of(const struct step *step) {
    return choose(step->is_udp, all(BLM_UDP), all(BLM_TCP));
}

/* The other lanes all get one address, whose place in a filter stays in the cache. */
BLM_INLINE ints ipv4_address(const struct step *step, words as_loaded) {
    enum { ANY_ADDRESS = 0x01000001 };
    return choose(step->plain & ~step->is_ipv6, (ints)big32(as_loaded), all(ANY_ADDRESS));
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
    const ints transport = load(out->transport + first), payload = load(out->payload + first);
    const ints ip = transport - choose(step->is_ipv6, all(BLM_IPV6_HEADER), all(BLM_IPV4_HEADER));
    const ints version = choose(step->is_ipv6, all(6), all(4));
    store_columns(out->headers + first,
                  (columns){{(words)(ip | transport << 16),
                             (words)(payload | version << 16 | protocol_of(step) << 24),
                             (words)(least(load(out->end + first), step->size) - payload),
                             (words)step->tcp_flags}});
}

void SIFT_SYMBOL(struct blm_sifted *restrict out, const struct blm_sift *restrict sift) {
    const size_t count = sift->count;
    const bool for_names = sift->addresses;
    struct work work;
    out->plain = out->ipv6 = out->may_name = out->segments = out->openers = 0;
    find_types(&work, sift);
    for (size_t first = 0; first < count; first += LANES) read_ip(out, &work, first);
    bool has_payloads = false;
    for (size_t first = 0; first < count; first += LANES)
        has_payloads |= read_transport(out, &work, first, for_names);
    for (size_t first = 0; has_payloads && first < count; first += LANES)
        read_payload(out, &work, first, for_names);

    for (size_t first = 0; first < count; first += LANES) {
        const struct step *step = &work.steps[first / LANES];
        add_bits(&out->plain, first, step->plain);
        add_bits(&out->ipv6, first, step->plain & step->is_ipv6);
        if (for_names) store(sift->addresses + first, ipv4_address(step, step->source));
        if (sift->gates)
            store(out->gates + first,
                  (ints)BLM_GATE_OF(*sift->gates, step->source, step->destination, step->ports));
        if (sift->tuples) write_tuples(out, step, first, sift->bidirectional);
        if (sift->headers) write_headers(out, step, first);
    }
    for (size_t first = 0; for_names && first < count; first += LANES) {
        const struct step *step = &work.steps[first / LANES];
        store(sift->addresses + count + first, ipv4_address(step, step->destination));
    }
    out->may_name &= out->plain;
    out->segments &= out->plain;
    out->openers &= out->plain;
}
