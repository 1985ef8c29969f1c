/* The bytes of the replies. That real clients accept them is for queue_test.sh to show. */
#include <string.h>

#include "check.h"
#include "guard/queue/replies.h"
#include "packets.h"

static struct packet packet_in(const struct reply *reply) {
    return packet_of((struct bytes){reply->bytes, reply->size});
}

static unsigned receiving_port(const struct packet *packet) {
    return port_of(packet, RECEIVER)[0] * 256U + port_of(packet, RECEIVER)[1];
}

static struct packet segment(uint8_t flags, struct bytes payload) {
    const struct bytes header = patched(tcp(40000, 443, 1000, flags, payload), 8, hex("00001388"));
    return packet_of(ipv4(CLIENT, SERVER, TCP, header));
}

static struct packet datagram(const char *destination, struct bytes payload) {
    return packet_of(ipv4(CLIENT, destination, UDP, udp(40000, 53, payload)));
}

TEST(a_reset_has_the_numbers_that_its_receiver_expects) {
    struct reply reply;
    const struct packet opening = segment(SYN, text("data")), later = segment(ACK, text("data"));
    CHECK(build_reset(&reply, &opening, SENDER));
    struct packet reset = packet_in(&reply);
    CHECK_EQUAL(reset.at.tcp_flags, TCP_FLAG_RST | TCP_FLAG_ACK);
    CHECK_EQUAL(sequence_of(&reset, RECEIVER), 1005);
    CHECK_EQUAL(receiving_port(&reset), 40000);
    CHECK(memcmp(address_of(&reset, RECEIVER), address_of(&opening, SENDER), 4) == 0);

    CHECK(build_reset(&reply, &later, SENDER));
    reset = packet_in(&reply);
    CHECK_EQUAL(sequence_of(&reset, SENDER), 5000);
    CHECK(build_reset(&reply, &later, RECEIVER));
    reset = packet_in(&reply);
    CHECK_EQUAL(sequence_of(&reset, SENDER), 1000);
    CHECK_EQUAL(receiving_port(&reset), 443);
    CHECK_EQUAL(reset.at.payload_size, 0);
    build_forget();
}

TEST(resets_answers_errors_and_groups_get_no_reply) {
    struct reply reply;
    struct packet packet = segment(TCP_FLAG_RST | ACK, NOTHING);
    CHECK(!build_reset(&reply, &packet, SENDER));
    const struct bytes query = dns_query("bad.example");
    static const char *const groups[] = {"224.0.0.251", "255.255.255.255", "0.0.0.0"};
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        packet = datagram(groups[i], query);
        CHECK(!build_dns_error(&reply, &packet, SENDER, DNS_NXDOMAIN));
        CHECK(!build_unreachable(&reply, &packet));
    }
    packet = packet_of(ipv6(CLIENT6, "ff02::fb", UDP, udp(5353, 5353, query)));
    CHECK(!build_dns_error(&reply, &packet, SENDER, DNS_NXDOMAIN));
    packet = datagram(SERVER, patched(query, 2, hex("8180")));
    CHECK(!build_dns_error(&reply, &packet, SENDER, DNS_NXDOMAIN));
    build_forget();
}

TEST(a_replaced_answer_keeps_its_question_and_edns_and_loses_its_records) {
    const struct bytes question = hex("01 61 00 0001 0001");
    const struct packet answer =
        datagram(SERVER, JOIN(hex("BEEF 85B0 0001 0001 0000 0001"), question,
                              hex("C00C 0001 0001 0000003C 0004 CB007109"),
                              hex("00 0029 1000 00008000 0000")));
    const struct bytes expected =
        JOIN(hex("BEEF 8193 0001 0000 0000 0001"), question, hex("00 0029 04D0 00008000 0000"));
    struct reply reply;
    CHECK(build_dns_error(&reply, &answer, RECEIVER, DNS_NXDOMAIN));
    const struct packet replaced = packet_in(&reply);
    CHECK_EQUAL(replaced.at.payload_size, expected.size);
    CHECK(memcmp(replaced.bytes + replaced.at.payload, expected.data, expected.size) == 0);
    build_forget();
}
