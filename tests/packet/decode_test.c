/* Fields and flow tuples of single packets. */
#include <stdlib.h>
#include <string.h>

#include "check.h"
#include "samples.h"

static void print_word(void *stream, const bloomline_field *field) {
    print_field(stream, field);
    fputc(' ', stream);
}

static bloomline_packet_outcome find_fields(char *found, size_t room, struct bytes packet,
                                            uint32_t link) {
    FILE *stream = fmemopen(found, room, "w");
    CHECK(stream);
    *found = '\0';
    const bloomline_packet_outcome outcome =
        bloomline_packet_fields(packet.data, packet.size, link, print_word, stream);
    fclose(stream);
    return outcome;
}

TEST(finds_the_fields_of_every_sample) {
    size_t count;
    const struct sample *samples = make_samples(&count);
    for (const struct sample *sample = samples; sample < samples + count; sample++) {
        char found[1024];
        const bloomline_packet_outcome outcome =
            find_fields(found, sizeof found, sample->packet, sample->link);
        CHECK_THAT(strcmp(found, sample->fields) == 0 && outcome == sample->outcome,
                   "%s gave '%s' and outcome %d", sample->name, found, outcome);
    }
}

/* The cut packet ends at a page that faults. */
TEST(a_cut_packet_has_no_new_field_and_is_undecoded_if_it_lost_one) {
    enum { ROOM = 4096 };
    uint8_t *end = (uint8_t *)test_alloc_guarded(ROOM) + ROOM;
    size_t count;
    const struct sample *samples = make_samples(&count);
    for (const struct sample *sample = samples; sample < samples + count; sample++) {
        for (size_t size = 0; size < sample->packet.size; size++) {
            char found[1024];
            const struct bytes cut = {memcpy(end - size, sample->packet.data, size), size};
            const bloomline_packet_outcome outcome =
                find_fields(found, sizeof found, cut, sample->link);
            CHECK_THAT(outcome == BLOOMLINE_PACKET_UNDECODED ||
                           strcmp(found, sample->fields) == 0 || sample->hides_cuts,
                       "%s, cut to %zu, lost a field in silence", sample->name, size);
            CHECK_THAT(strncmp(found, sample->fields, strlen(found)) == 0,
                       "%s, cut to %zu, gave '%s'", sample->name, size, found);
        }
    }
}

static void note_depth(void *depths, const bloomline_field *field) {
    *(unsigned *)depths = *(unsigned *)depths * 10 + field->depth + 1;
}

TEST(fields_say_how_deep_they_lie) {
    const struct bytes packet =
        outbound(41, ipv6(CLIENT6, SERVER6, UDP, udp(1, 53, dns_query("a.example"))));
    unsigned depths = 0;
    bloomline_packet_fields(packet.data, packet.size, BLOOMLINE_LINK_ETHERNET, note_depth, &depths);
    CHECK_EQUAL(depths, 11222);
}

TEST(knows_its_links) {
    unsigned supported = 0;
    for (uint32_t link = 0; link < 1000; link++) supported += bloomline_link_supported(link);
    CHECK_EQUAL(supported, 12);
    CHECK_EQUAL(bloomline_packet_fields(NULL, 60, BLOOMLINE_LINK_ETHERNET, NULL, NULL),
                BLOOMLINE_PACKET_UNDECODED);
}

static bool has_tuple(struct bytes packet, uint32_t flags, const char *digits) {
    const struct bytes expected = hex(digits);
    uint8_t tuple[BLOOMLINE_FLOW_IPV6_SIZE];
    return bloomline_packet_flow(packet.data, packet.size, BLOOMLINE_LINK_ETHERNET, flags, tuple) ==
               expected.size &&
           memcmp(tuple, expected.data, expected.size) == 0;
}

TEST(tuples_have_the_promised_bytes) {
    const struct bytes request = outbound(TCP, tcp(0xC001, 443, 0, SYN, NOTHING));
    const struct bytes reply = inbound(TCP, tcp(443, 0xC001, 0, SYN | ACK, NOTHING));
    CHECK(has_tuple(request, 0, "c0000201 c6336402 c001 01bb 06"));
    CHECK(has_tuple(reply, 0, "c6336402 c0000201 01bb c001 06"));
    CHECK(has_tuple(request, BLOOMLINE_FLOW_BIDIRECTIONAL, "c0000201 c6336402 c001 01bb 06"));
    CHECK(has_tuple(reply, BLOOMLINE_FLOW_BIDIRECTIONAL, "c0000201 c6336402 c001 01bb 06"));
    CHECK(has_tuple(ethernet(TYPE_IPV4, ipv4(CLIENT, CLIENT, UDP, udp(0x200, 0x101, NOTHING))),
                    BLOOMLINE_FLOW_BIDIRECTIONAL, "c0000201 c0000201 0101 0200 11"));

    const struct bytes inner = ipv4("203.0.113.1", "203.0.113.2", UDP, udp(1, 2, NOTHING));
    CHECK(has_tuple(outbound(4, inner), 0, "cb007101 cb007102 0001 0002 11"));
    CHECK(has_tuple(outbound(4, inner), BLOOMLINE_FLOW_OUTER, "c0000201 c6336402 0000 0000 04"));
    CHECK(has_tuple(ethernet(TYPE_IPV4, ipv4_fragment(inner, 1, 100)), 0,
                    "cb007101 cb007102 0000 0000 11"));
    CHECK(
        has_tuple(outbound(ICMP, hex("0800 0000 0001 0001")), 0, "c0000201 c6336402 00000000 01"));
    CHECK(has_tuple(outbound(132, hex("0003 0004")), 0, "c0000201 c6336402 0003 0004 84"));
    CHECK(has_tuple(slice(request, 0, 38), 0, "c0000201 c6336402 c001 01bb 06"));
    CHECK(has_tuple(slice(request, 0, 37), 0, "c0000201 c6336402 0000 0000 06"));
    CHECK(has_tuple(slice(outbound(4, inner), 0, 58), 0, "cb007101 cb007102 0001 0002 11"));
    CHECK(has_tuple(ethernet(TYPE_ARP, filler(28)), 0, ""));
    CHECK(has_tuple(request, 0x100, ""));
}

/* The first set is what filters stored without a flag may hold. */
TEST(tuples_look_into_every_tunnel_unless_held_to_the_first_set) {
    const struct bytes inner = ipv4("203.0.113.1", "203.0.113.2", UDP, udp(1, 2, NOTHING));
    const struct bytes frame = ethernet(TYPE_IPV4, inner);
    const struct {
        struct bytes packet;
        const char *in_set_1;
    } cases[] = {
        {ethernet(0x88E7, JOIN(filler(4), frame)), ""},
        {ethernet(0x8903, JOIN(filler(2), frame)), ""},
        {ethernet(0x8847, JOIN(hex("00020140"), patched(frame, 0, hex("00")))), ""},
        {outbound(97, JOIN(hex("3000"), frame)), "c0000201 c6336402 0000 0000 61"},
        {outbound(UDP, udp(9, 4754, JOIN(hex("0000 0800"), inner))),
         "c0000201 c6336402 0009 1292 11"},
        {outbound(UDP, udp(9, 5247, JOIN(hex("00100200 00000000"), frame))),
         "c0000201 c6336402 0009 147f 11"},
        {outbound(UDP, udp(53, 4789, JOIN(hex("08000000 00000100"), frame))),
         "c0000201 c6336402 0035 12b5 11"},
        {outbound(UDP, udp(9, 4789, JOIN(hex("08000000 00000100"), frame))),
         "cb007101 cb007102 0001 0002 11"},
        {outbound(4, ipv4(SERVER, CLIENT, 97, JOIN(hex("3000"), frame))),
         "c6336402 c0000201 0000 0000 61"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CHECK_THAT(has_tuple(cases[i].packet, BLOOMLINE_FLOW_TUNNELS_1, cases[i].in_set_1),
                   "case %zu", i);
        CHECK_THAT(has_tuple(cases[i].packet, 0, "cb007101 cb007102 0001 0002 11"), "case %zu", i);
        CHECK_THAT(
            has_tuple(cases[i].packet, BLOOMLINE_FLOW_TUNNELS_2, "cb007101 cb007102 0001 0002 11"),
            "case %zu", i);
    }
}

static bool has_headers(struct bytes packet, uint32_t flags, bloomline_headers expected) {
    const bloomline_headers found =
        bloomline_packet_headers(packet.data, packet.size, BLOOMLINE_LINK_ETHERNET, flags);
    return memcmp(&found, &expected, sizeof found) == 0;
}

TEST(headers_say_where_each_part_lies) {
    const struct bytes inner = ipv6(CLIENT6, SERVER6, TCP, tcp(1, 2, 0, SYN, filler(5)));
    const struct bytes tunnel =
        outbound(UDP, udp(9, 4789, JOIN(hex("08000000 00000100"), ethernet(TYPE_IPV6, inner))));
    const uint8_t flag = BLOOMLINE_HEADERS_TUNNEL;
    CHECK(has_headers(JOIN(tunnel, filler(4)), 0,
                      (bloomline_headers){64, 104, 124, 6, TCP, 5, SYN, flag, 0}));
    CHECK(has_headers(tunnel, BLOOMLINE_FLOW_OUTER,
                      (bloomline_headers){14, 34, 42, 4, UDP, 87, 0, flag, 0}));
    const struct bytes datagram = ipv4(CLIENT, SERVER, UDP, udp(1, 2, NOTHING));
    CHECK(has_headers(ethernet(TYPE_IPV4, ipv4_with_options(datagram, hex("01010101"))), 0,
                      (bloomline_headers){14, 38, 46, 4, UDP, 0, 0, BLOOMLINE_HEADERS_OPTIONS, 0}));
    CHECK(has_headers(ethernet(TYPE_IPV4, ipv4_fragment(datagram, 1, 100)), 0,
                      (bloomline_headers){14, 0, 0, 4, UDP, 0, 0, BLOOMLINE_HEADERS_FRAGMENT, 0}));
    CHECK(has_headers(ethernet(TYPE_ARP, filler(28)), 0, (bloomline_headers){0}));
}

static uint64_t expected_of(uint16_t port, struct bytes data) {
    const struct bytes packet = outbound(TCP, tcp(40000, port, 1, ACK, data));
    const bloomline_headers headers =
        bloomline_packet_headers(packet.data, packet.size, BLOOMLINE_LINK_ETHERNET, 0);
    return bloomline_expected_fields(packet.data, &headers);
}

TEST(the_start_of_a_stream_says_which_fields_may_come) {
    const struct bytes proxy = text("PROXY UNKNOWN\r\n");
    CHECK_EQUAL(expected_of(1, text("\r\nget / HT")), BLOOMLINE_FIELD_HTTP);
    CHECK_EQUAL(expected_of(1, JOIN(proxy, hex("16"))), BLOOMLINE_FIELD_SNI);
    CHECK_EQUAL(expected_of(1, proxy), BLOOMLINE_FIELD_HTTP | BLOOMLINE_FIELD_SNI);
    CHECK_EQUAL(expected_of(53, NOTHING), BLOOMLINE_FIELD_DNS | BLOOMLINE_FIELD_ANSWER);
    CHECK_EQUAL(expected_of(22, text("SSH-2.0-x\r\n")), 0);
}

TEST(tuples_of_a_burst_equal_the_golden_file_and_serve_as_keys) {
    const struct bytes packets[] = {
        outbound(TCP, tcp(49153, 443, 0, SYN, NOTHING)),
        ethernet(TYPE_ARP, filler(28)),
        ethernet(TYPE_IPV6,
                 ipv6(SERVER6, CLIENT6, 0, JOIN(hex("1100000000000000"), udp(53, 1024, NOTHING)))),
    };
    enum { COUNT = COUNT_OF(packets) };
    bloomline_burst burst = BLOOMLINE_BURST_INIT;
    const void *starts[COUNT];
    uint32_t sizes[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        starts[i] = packets[i].data;
        sizes[i] = (uint32_t)packets[i].size;
    }
    burst.packets = starts;
    burst.sizes = sizes;
    burst.count = COUNT;
    uint8_t tuples[COUNT * BLOOMLINE_FLOW_IPV6_SIZE];
    int32_t offsets[COUNT + 1];
    CHECK_OK(bloomline_burst_flows(&burst, 0, tuples, offsets));
    size_t size;
    const uint8_t *golden = test_read_file(golden_path("packet-flows.bin"), &size);
    CHECK(offsets[1] == BLOOMLINE_FLOW_IPV4_SIZE && offsets[2] == offsets[1]);
    CHECK((size_t)offsets[COUNT] == size && memcmp(tuples, golden, size) == 0);

    bloomline_filter *filter;
    CHECK_OK(bloomline_create(&filter, 100, 1e-9, NULL));
    CHECK_OK(bloomline_add(filter, golden + BLOOMLINE_FLOW_IPV4_SIZE, BLOOMLINE_FLOW_IPV6_SIZE));
    uint64_t bitmap;
    bloomline_contains_batch(filter, bloomline_keys_offsets32(tuples, offsets, COUNT), &bitmap);
    CHECK_EQUAL(bitmap, 4);
    bloomline_free(filter);

    CHECK_STATUS(bloomline_burst_flows(&burst, 0, NULL, offsets), BLOOMLINE_ERROR_ARGUMENT);
    CHECK_STATUS(bloomline_burst_flows(&burst, 0x100, tuples, offsets), BLOOMLINE_ERROR_ARGUMENT);
    burst.count = (size_t)1 << 26;
    CHECK_STATUS(bloomline_burst_flows(&burst, 0, tuples, offsets), BLOOMLINE_ERROR_LIMIT);
}
