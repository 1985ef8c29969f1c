/* Which flows stay blocked, and which may leave the queue. */
#include "guard/queue/flows.h"
#include "lists.h"
#include "packets.h"

static struct bytes up(uint16_t port, uint32_t sequence, uint8_t flags, struct bytes payload) {
    return ipv4(CLIENT, SERVER, TCP, tcp(port, 443, sequence, flags, payload));
}

static struct bytes down(uint16_t port, struct bytes payload) {
    return ipv4(SERVER, CLIENT, TCP, tcp(443, port, 1, ACK, payload));
}

/* ---- Blocked flows ---- */

static bloomline_field request(const char *host, const char *path) {
    return (bloomline_field){.kind = BLOOMLINE_FIELD_HTTP,
                             .data = host,
                             .size = strlen(host),
                             .path = path,
                             .path_size = strlen(path)};
}

static void block(struct flows *flows, struct bytes ip, bloomline_field field,
                  const struct moment *now) {
    const struct packet packet = packet_of(ip);
    flows_block(flows, &packet, &(bloomline_packet_hit){.field = &field}, now);
}

static bool stops(struct flows *flows, struct bytes ip, const struct moment *now) {
    const struct packet packet = packet_of(ip);
    flows_see(flows, &packet, NULL, now);
    return flows_find_hit(flows, &packet, now, &(bloomline_packet_hit){0});
}

static bool is_blocked(struct flows *flows, uint16_t port, const struct moment *now) {
    return stops(flows, down(port, NOTHING), now);
}

TEST(a_new_list_keeps_the_flows_that_it_would_block_too) {
    struct flows flows;
    CHECK_OK(flows_init(&flows, 100));
    bloomline_blocklist *list =
        list_of("*.kept.example\nhttp://site.example/bad\n", "allowed.example\n");
    bloomline_field answer = request("a.kept.example", "");
    answer.question = "allowed.example";
    answer.question_size = strlen(answer.question);
    const bloomline_field causes[] = {
        request("a.kept.example", ""), request("site.example:8080", "/bad"),
        request("gone.example", ""), request("site.example", "/good"), answer};
    struct moment now = {.generation = 1};
    for (size_t i = 0; i < COUNT_OF(causes); i++)
        block(&flows, up((uint16_t)i, 1, ACK, NOTHING), causes[i], &now);
    CHECK(is_blocked(&flows, 2, &now) && !is_blocked(&flows, 9, &now));
    now = (struct moment){list, NULL, NULL, 2, 0};
    for (size_t i = 0; i < COUNT_OF(causes); i++)
        CHECK_EQUAL(is_blocked(&flows, (uint16_t)i, &now), i < 2);
    CHECK(!stops(&flows, up(0, 9, SYN, NOTHING), &now) && !is_blocked(&flows, 0, &now));
    bloomline_blocklist_free(list);
    flows_destroy(&flows);
    build_forget();
}

TEST(a_ban_stops_a_running_flow_and_a_closed_flow_makes_room_first) {
    struct flows flows;
    CHECK_OK(flows_init(&flows, 2));
    bloomline_blocklist *list = list_of("", "*.example\n"), *bans = list_of("site.example\n", "");
    struct moment now = {list, NULL, NULL, 1, 0};
    const bloomline_field name = request("site.example", "");
    for (uint16_t port = 1; port < 10; port++) {
        const struct packet packet = packet_of(up(port, 1, ACK, NOTHING));
        flows_see(&flows, &packet, cause_copy(&name), &now);
        CHECK(!stops(&flows, up(port, 1, port > 1 ? ACK | TCP_FLAG_FIN : ACK, NOTHING), &now));
        CHECK(!is_blocked(&flows, port, &now));
    }
    now = (struct moment){list, bans, NULL, 2, 0};
    CHECK(is_blocked(&flows, 1, &now) && !is_blocked(&flows, 2, &now));
    now = (struct moment){list, NULL, NULL, 3, 0};
    CHECK(!is_blocked(&flows, 1, &now));
    /* A ban that is not yet among the overrides yields to their allows, and to no others. */
    now = (struct moment){list, list, bans, 4, 0};
    CHECK(!is_blocked(&flows, 9, &now));
    now = (struct moment){list, NULL, bans, 5, 0};
    CHECK(is_blocked(&flows, 9, &now));
    bloomline_blocklist_free(list);
    bloomline_blocklist_free(bans);
    flows_destroy(&flows);
    build_forget();
}

TEST(silence_ends_a_flow_and_crowding_takes_the_idlest) {
    struct flows flows;
    CHECK_OK(flows_init(&flows, 8));
    const bloomline_field cause = request("bad.example", "");
    const struct bytes datagram = ipv4(CLIENT, SERVER, UDP, udp(1, 443, NOTHING));
    struct moment now = {0};
    block(&flows, datagram, cause, &now);
    block(&flows, up(2, 1, ACK, NOTHING), cause, &now);
    for (now.milliseconds = 0; now.milliseconds <= 300000; now.milliseconds += 100000)
        CHECK(stops(&flows, datagram, &now));
    now.milliseconds += 30000;
    CHECK(!stops(&flows, datagram, &now) && is_blocked(&flows, 2, &now));
    for (uint16_t port = 100; port < 200; port++) {
        CHECK(is_blocked(&flows, 2, &now));
        block(&flows, up(port, 1, ACK, NOTHING), cause, &now);
    }
    CHECK(!is_blocked(&flows, 100, &now) && is_blocked(&flows, 199, &now));
    CHECK_EQUAL(bloomline_flow_table_forgotten(flows.blocked), 101 - 8);
    flows_destroy(&flows);
    build_forget();
}

/* ---- Clearing ---- */

static bool clears(struct flows *flows, struct bytes ip) {
    const struct packet packet = packet_of(ip);
    flows_see(flows, &packet, NULL, &(struct moment){0});
    return flows_clear(flows, &packet);
}

/* How many times the packet comes before it is cleared, or 0 if it never is. */
static size_t times_to_clear(struct flows *flows, struct bytes packet) {
    for (size_t times = 1; times < 1000; times++)
        if (clears(flows, packet)) return times;
    return 0;
}

TEST(tls_is_cleared_by_the_answer_of_the_server) {
    struct flows flows;
    CHECK_OK(flows_init(&flows, 100));
    const struct bytes hello = tls_record(hello_message("good.example", 2000));
    CHECK(!clears(&flows, up(1, 0, SYN, NOTHING)));
    CHECK(!clears(&flows, up(1, 1, ACK, slice(hello, 0, 1000))));
    CHECK(!clears(&flows, down(1, NOTHING)));
    CHECK(!clears(&flows, up(1, 1001, ACK, slice(hello, 1000, hello.size))));
    CHECK(clears(&flows, down(1, tls_record(filler(90)))));
    CHECK(clears(&flows, up(1, 3000, ACK, NOTHING)));
    CHECK(!clears(&flows, up(1, 9000, SYN, NOTHING)));
    flows_destroy(&flows);
    build_forget();
}

TEST(the_requests_of_http_are_never_cleared) {
    static const char *const starts[] = {"POST / HTTP/1.1\r\n", "P", "\r\n", "\r\nget /"};
    struct flows flows;
    CHECK_OK(flows_init(&flows, 100));
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        CHECK(!clears(&flows, up(1, 0, SYN, NOTHING)));
        CHECK_EQUAL(times_to_clear(&flows, up(1, 500, ACK, tls_record(filler(1024)))), 0);
        CHECK(!clears(&flows, up(1, 1, ACK, text(starts[i]))));
        CHECK(clears(&flows, down(1, tls_record(filler(90)))));
        CHECK_EQUAL(times_to_clear(&flows, up(1, 500, ACK, filler(1024))), 0);
    }
    flows_destroy(&flows);
    build_forget();
}

TEST(other_flows_are_cleared_by_their_size_but_not_dns_tunnels_or_strangers) {
    struct flows flows;
    CHECK_OK(flows_init(&flows, 100));
    const struct bytes data = filler(1024);
    CHECK_EQUAL(times_to_clear(&flows, up(1, 1, ACK, data)), 0);
    CHECK(!clears(&flows, up(1, 0, SYN, NOTHING)));
    CHECK(!clears(&flows, up(1, 1, ACK, text("SSH-2.0-x\r\n"))));
    CHECK_EQUAL(times_to_clear(&flows, down(1, data)), 128);
    CHECK_EQUAL(times_to_clear(&flows, ipv6(CLIENT6, SERVER6, UDP, udp(1, 443, data))), 128);
    CHECK_EQUAL(times_to_clear(&flows, ipv4(CLIENT, SERVER, UDP, udp(1, 53, data))), 0);
    const struct bytes vxlan = JOIN(hex("08000000 00000100"), outbound(UDP, udp(7, 9, data)));
    CHECK_EQUAL(times_to_clear(&flows, ipv4(CLIENT, SERVER, UDP, udp(1, 4789, vxlan))), 0);
    const struct bytes arp = JOIN(hex("08000000 00000100"), ethernet(TYPE_ARP, data));
    CHECK_EQUAL(times_to_clear(&flows, ipv4(CLIENT, SERVER, UDP, udp(1, 4789, arp))), 0);
    flows_destroy(&flows);
    build_forget();
}
