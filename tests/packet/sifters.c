#include "sifters.h"

#include "fuzz.h"
#include "net/packet/group.h"
#include "net/packet/names/fields.h"

static const struct blm_store store = {
    .gates = {NULL, NULL, {0x9E3779B1, 0x85EBCA6B, 0xC2B2AE35}, 8}};

static void count_field(void *count, const bloomline_field *field) {
    (void)field;
    ++*(size_t *)count;
}

static void check_names(const struct blm_sifted *sifted, size_t i,
                        const struct blm_packet *packet) {
    size_t fields = 0;
    struct blm_field_sink sink = {count_field, &fields, BLM_ALL_KINDS, 0};
    const unsigned findings = blm_visit_payload(packet, &sink, &(struct blm_reading){0});
    REQUIRE(sifted->may_name >> i & 1 || !(findings || fields));
}

static void check_plain(const struct blm_sifted *sifted, const struct blm_sift *sift, size_t i,
                        uint32_t link) {
    struct blm_packet packet;
    blm_decode(&packet, (struct blm_slice){sift->packets[i], sift->sizes[i]}, 0, link);
    REQUIRE(packet.outcome == BLOOMLINE_PACKET_DECODED && packet.depth == 1);
    const struct blm_layer *layer = packet.layers;
    const bloomline_headers headers = blm_packet_headers(&packet, sift->packets[i], 0);
    REQUIRE(!headers.flags && memcmp(&headers, &sifted->headers[i], sizeof headers) == 0);
    REQUIRE(sifted->transport[i] == headers.transport && sifted->payload[i] == headers.payload);
    REQUIRE((size_t)sifted->end[i] == headers.payload + packet.payload.size + packet.missing);
    REQUIRE((sifted->ipv6 >> i & 1) == (headers.version == 6));
    REQUIRE((sifted->segments >> i & 1) == (layer->protocol == BLM_TCP && packet.payload.size));
    REQUIRE((sifted->openers >> i & 1) == blm_opens_connection(layer->tcp_flags));
    REQUIRE(sifted->gates[i] == blm_gate_of_layer(&store, layer));
    check_names(sifted, i, &packet);
    uint8_t tuple[BLOOMLINE_FLOW_IPV6_SIZE];
    REQUIRE(sifted->tuple_sizes[i] == blm_write_tuple(tuple, layer, sift->flow_flags));
    if (headers.version == 6) return;
    REQUIRE(memcmp(tuple, sifted->ipv4_tuples[i], BLOOMLINE_FLOW_IPV4_SIZE) == 0);
    REQUIRE(sift->addresses[i] == blm_big32(layer->addresses) &&
            sift->addresses[sift->count + i] == blm_big32(layer->addresses + 4));
}

size_t check_sifters(const void *const *packets, const uint32_t *sizes, size_t count,
                     uint32_t link) {
    if (blm_sifted_link_size(link) == BLM_NOT_SIFTED) return 0;
    const enum blm_isa best = blm_default_isa();
    size_t plain = 0;
    for (size_t first = 0; first < count; first += BLM_GROUP) {
        uint32_t addresses[2 * BLM_GROUP];
        const size_t taken = blm_min(count - first, BLM_GROUP);
        const struct blm_sift sift = {.packets = packets + first,
                                      .sizes = sizes + first,
                                      .count = taken,
                                      .before = first,
                                      .after = count - first - taken,
                                      .link_size = blm_sifted_link_size(link),
                                      .addresses = addresses,
                                      .gates = &store.gates,
                                      .tuples = true,
                                      .headers = true,
                                      .flow_flags =
                                          (count + plain) % 2 ? BLOOMLINE_FLOW_BIDIRECTIONAL : 0};
        struct blm_sifted sifted = {0};
        for (enum blm_isa isa = BLM_ISA_NEON; isa <= best || isa == BLM_ISA_NEON; isa++) {
            const uint64_t in_narrower = sifted.plain;
            blm_packet_sifter_for(isa)(&sifted, &sift);
            REQUIRE(isa == BLM_ISA_NEON || sifted.plain == in_narrower);
            REQUIRE(!(sifted.plain >> 1 >> (sift.count - 1)));
            BLM_FOR_EACH_PACKET(i, sifted.plain) check_plain(&sifted, &sift, i, link);
        }
        plain += (size_t)__builtin_popcountll(sifted.plain);
    }
    return plain;
}
