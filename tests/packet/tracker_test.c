/* Matching across packets: split ClientHellos and flows. */
#include "check.h"
#include "failing_alloc.h"
#include "matching.h"

/* The sequence numbers wrap inside a hello. */
static struct bytes part(uint16_t port, struct bytes stream, size_t from, size_t to) {
    return outbound(TCP, tcp(port, 443, (uint32_t)from - 100, ACK, slice(stream, from, to)));
}

static struct bytes hello(const char *name) {
    return tls_record(hello_message(name, 1700));
}

enum { AFTER_THE_NAME = 7 };

TEST(a_hello_split_anywhere_matches_where_its_name_ends) {
    watch(0, 64);
    const struct bytes bad = hello("bad.example"), good = hello("bad.example.com");
    for (size_t cut = 1; cut < bad.size; cut++) {
        const bool in_first = cut >= bad.size - AFTER_THE_NAME;
        CHECK_EQUAL(FEED(part(1, bad, 0, cut), part(2, good, 0, cut), part(1, bad, cut, bad.size),
                         part(2, good, cut, good.size)),
                    in_first ? 1 : 4);
    }
    CHECK_EQUAL(MATCH(watched.list, NULL, part(1, bad, 0, 1400), part(1, bad, 1400, bad.size)), 0);
}

TEST(a_hello_matches_byte_by_byte_across_bursts) {
    watch(0, 64);
    const struct bytes bad = hello("bad.example");
    for (size_t at = 0; at < bad.size; at++)
        CHECK_EQUAL(FEED(part(1, bad, at, at + 1)), at + 1 == bad.size - AFTER_THE_NAME);
}

TEST(a_hello_survives_resent_and_overlapping_segments) {
    watch(0, 64);
    const struct bytes bad = hello("bad.example");
    CHECK_EQUAL(FEED(part(1, bad, 0, 600), part(1, bad, 600, 1200), part(1, bad, 0, 600),
                     inbound(TCP, tcp(443, 1, 7, ACK, text("noise"))),
                     part(1, bad, 1000, bad.size)),
                16);
    CHECK_EQUAL(FEED(part(2, bad, 0, 600), part(2, bad, 1200, bad.size), part(2, bad, 600, 1200),
                     part(2, bad, 1200, bad.size)),
                4);
}

TEST(a_new_connection_replaces_an_unfinished_hello) {
    watch(0, 64);
    const struct bytes bad = hello("bad.example");
    CHECK_EQUAL(FEED(outbound(TCP, tcp(1, 443, 1 << 30, ACK, slice(bad, 0, 9))),
                     part(1, bad, 0, 900), part(1, bad, 900, bad.size)),
                4);
}

static struct bytes sent(uint16_t port, uint8_t flags, struct bytes payload) {
    return outbound(TCP, tcp(port, 443, 1, flags, payload));
}

static struct bytes answered(uint16_t port) {
    return inbound(TCP, tcp(443, port, 1, ACK, NOTHING));
}

TEST(a_hit_extends_to_the_rest_of_its_flow_until_the_ports_are_reused) {
    watch(BLOOMLINE_TRACK_FLOWS, 64);
    CHECK_EQUAL(FEED(sent(1, SYN, NOTHING), sent(1, ACK, hello("bad.example")), answered(1),
                     answered(2), outbound(UDP, udp(1, 443, NOTHING))),
                6);
    CHECK_EQUAL(FEED(sent(1, ACK, NOTHING), sent(1, SYN, NOTHING), answered(1)), 1);

    const struct bytes bad = hello("bad.example");
    CHECK_EQUAL(FEED(part(3, bad, 0, 1400), part(3, bad, 1400, bad.size), answered(3)), 6);
    bloomline_tracker_forget_flows(watched.options.tracker);
    CHECK_EQUAL(FEED(answered(3)), 0);

    watch(0, 64);
    CHECK_EQUAL(FEED(sent(1, ACK, bad), answered(1)), 1);
}

TEST(a_flow_goes_on_in_packets_cut_after_their_ports) {
    watch(BLOOMLINE_TRACK_FLOWS, 64);
    CHECK_EQUAL(FEED(sent(1, ACK, hello("bad.example")), slice(answered(1), 0, 38),
                     slice(answered(2), 0, 38)),
                3);
}

TEST(a_hit_on_one_side_extends_to_the_replies) {
    watch(BLOOMLINE_TRACK_FLOWS, 64);
    watched.options.fields = BLOOMLINE_FIELD_SOURCE;
    const struct bytes reply =
        ethernet(TYPE_IPV4, ipv4(CLIENT, "203.0.113.9", UDP, udp(2, 1, NOTHING)));
    CHECK_EQUAL(FEED(reply,
                     ethernet(TYPE_IPV4, ipv4("203.0.113.9", CLIENT, UDP, udp(1, 2, NOTHING))),
                     reply),
                6);
}

static struct bytes fragment(uint16_t id, uint16_t flags_and_offset, struct bytes payload) {
    return ethernet(TYPE_IPV4,
                    ipv4_fragment(ipv4(CLIENT, SERVER, UDP, payload), id, flags_and_offset));
}

TEST(later_fragments_follow_their_first) {
    watch(BLOOMLINE_TRACK_FLOWS, 64);
    const struct bytes rest = filler(16);
    CHECK_EQUAL(FEED(fragment(1, MORE_FRAGMENTS, udp(1, 53, dns_query("bad.example"))),
                     fragment(1, 100, rest), fragment(2, 100, rest),
                     fragment(1, MORE_FRAGMENTS, udp(2, 53, dns_query("good.example"))),
                     fragment(1, 100, rest)),
                3);
}

TEST(silence_ends_a_udp_flow_but_no_tcp_flow) {
    watch(BLOOMLINE_TRACK_FLOWS, 64);
    const struct bytes good = outbound(UDP, udp(1, 53, dns_query("good.example")));
    const struct bytes packets[] = {
        outbound(UDP, udp(1, 53, dns_query("bad.example"))),
        sent(1, ACK, hello("bad.example")),
        good,
        good,
        good,
        answered(1),
    };
    const uint64_t second = 1000000000;
    const uint64_t times[] = {0, 0, 100 * second, 200 * second, 321 * second, 9999 * second};
    bloomline_burst burst = make_burst(packets, COUNT_OF(packets));
    burst.times = times;
    uint64_t bitmap;
    CHECK_OK(bloomline_match_burst(watched.list, &burst, &bitmap, &watched.options));
    CHECK_EQUAL(bitmap, 0x2F);
}

TEST(a_flood_evicts_idle_entries_in_fixed_memory) {
    watch(BLOOMLINE_TRACK_FLOWS, 64);
    const struct bytes bad = tls_record(hello_message("bad.example", 0));
    CHECK_EQUAL(FEED(sent(1, ACK, bad), sent(2, ACK, bad)), 3);
    for (uint16_t port = 10; port < 2010; port++)
        CHECK_EQUAL(FEED(sent(port, ACK, bad), part(port + 5000, bad, 0, 9), answered(1)), 5);
    CHECK_EQUAL(FEED(answered(1), answered(2), answered(2009)), 5);
    const bloomline_tracker_info info = watched_info();
    CHECK(info.evicted_flows > 1800 && info.evicted_hellos > 1800);
    CHECK(info.bytes <= 64 * (88 + 8 * 80 + 5120) + (5 << 20));
}

TEST(creation_fails_cleanly) {
    bloomline_tracker_options wanted = BLOOMLINE_TRACKER_OPTIONS_INIT;
    wanted.flags = BLOOMLINE_TRACK_FLOWS;
    bloomline_tracker *tracker;
    size_t successes = 0;
    for (;; successes++) {
        failing_alloc_arm(successes);
        const bloomline_status status = bloomline_tracker_create(&tracker, &wanted);
        if (!failing_alloc_disarm()) break;
        CHECK(status == BLOOMLINE_ERROR_MEMORY && !tracker);
    }
    CHECK(successes > 0 && tracker);
    bloomline_tracker_free(tracker);
    wanted.max_flows = UINT64_MAX;
    CHECK_STATUS(bloomline_tracker_create(&tracker, &wanted), BLOOMLINE_ERROR_LIMIT);
    wanted.flags = 2;
    CHECK_STATUS(bloomline_tracker_create(&tracker, &wanted), BLOOMLINE_ERROR_ARGUMENT);
}
