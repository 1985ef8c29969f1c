/* A tracker with many connections at once, within its room and past it. */
#include "build_quic.h"
#include "check.h"
#include "matching.h"
#include "stories.h"

enum { CLIENT_AT = 26, PORT_AT = 34 };

/* A step of every client, before the next step of any. */
struct outcome {
    size_t matched, undecoded, silent; /* clients */
};

static struct outcome play(uint32_t clients, const struct bytes *steps, size_t count) {
    uint8_t *matched = test_alloc(clients), *undecoded = test_alloc(clients);
    for (size_t step = 0; step < count; step++) {
        for (uint32_t client = 0; client < clients; client++) {
            uint8_t *packet = (uint8_t *)steps[step].data;
            packet[CLIENT_AT + 1] = (uint8_t)(100 + client % 100);
            packet[CLIENT_AT + 2] = (uint8_t)(client / 100);
            packet[PORT_AT + 1] = (uint8_t)(client / 25600);
            matched[client] |= (uint8_t)feed(&steps[step], 1);
            undecoded[client] |= (uint8_t)watched.undecoded;
        }
    }
    struct outcome outcome = {0};
    for (uint32_t client = 0; client < clients; client++) {
        outcome.matched += matched[client];
        outcome.undecoded += undecoded[client];
        outcome.silent += !matched[client] && !undecoded[client];
    }
    return outcome;
}

#define PLAY(clients, ...)                                                                         \
    play(clients, (const struct bytes[]){__VA_ARGS__},                                             \
         sizeof((const struct bytes[]){__VA_ARGS__}) / sizeof(struct bytes))

static struct bytes syn(void) {
    return outbound(TCP, tcp(40000, 443, 99, SYN, NOTHING));
}

static struct bytes part(struct bytes stream, size_t from, size_t to) {
    return outbound(TCP, tcp(40000, 443, 100 + (uint32_t)from, ACK, slice(stream, from, to)));
}

static struct bytes half(size_t which, bool is_second) {
    const struct bytes stream = story(which).stream;
    return is_second ? part(stream, 1400, stream.size) : part(stream, 0, 1400);
}

static struct bytes quic_half(bool is_second) {
    const struct bytes hello = hello_message("bad.example", 1700);
    const size_t from = is_second ? 1000 : 0, to = is_second ? hello.size : 1000;
    const struct bytes frame = crypto_frame(from, slice(hello, from, to));
    return outbound(UDP, udp(50000, 443, quic_initial(QUIC_1, filler(8), is_second, frame)));
}

TEST(a_tracker_that_is_just_full_misses_nothing) {
    enum { ROOM = 1000 };
    const size_t told[] = {CLIENT_HELLO, LISTED_PATH};
    for (size_t i = 0; i < 2 * COUNT_OF(told); i++) {
        watch(0, ROOM);
        const struct outcome outcome =
            PLAY(ROOM, syn(), half(told[i / 2], i % 2), half(told[i / 2], !(i % 2)));
        CHECK(outcome.matched == ROOM && !outcome.undecoded);
        CHECK(!watched_info().evicted_hellos && !watched_info().evicted_connections);
    }
}

TEST(the_default_room_takes_20000_hellos_at_once) {
    watch(0, 0);
    CHECK_EQUAL(PLAY(20000, half(CLIENT_HELLO, false), half(CLIENT_HELLO, true)).matched, 20000);
}

TEST(the_rest_of_a_forgotten_message_is_undecoded) {
    enum { ROOM = 100, CLIENTS = 1000 };
    for (int is_quic = 0; is_quic < 2; is_quic++) {
        watch(0, ROOM);
        const struct outcome outcome =
            is_quic ? PLAY(CLIENTS, quic_half(false), quic_half(true))
                    : PLAY(CLIENTS, half(CLIENT_HELLO, false), half(CLIENT_HELLO, true));
        CHECK(!outcome.silent && watched_info().evicted_hellos >= CLIENTS - ROOM);
        const struct bytes other = outbound(TCP, tcp(40000, 444, 1500, ACK, letters(100)));
        CHECK_EQUAL(PLAY(CLIENTS, other).undecoded, 0);
    }
}

TEST(a_message_in_the_wrong_order_is_undecoded_if_its_connection_was_forgotten) {
    for (uint32_t clients = 500; clients <= 1500; clients += 1000) {
        watch(0, 100);
        CHECK(!PLAY(clients, syn(), half(CLIENT_HELLO, true), half(CLIENT_HELLO, false)).silent);
        CHECK((watched_info().evicted_connections != 0) == (clients > 800));
    }
}

TEST(a_request_after_a_forgotten_body_is_undecoded) {
    const struct bytes stream =
        JOIN(post("Content-Length: 50000\r\n\r\n"), letters(50000), http_get("bad.example", "/"));
    watch(0, 10);
    CHECK(!PLAY(100, part(stream, 0, 1000), part(stream, 49500, stream.size)).silent);
}

TEST(messages_that_hold_more_than_their_share_push_others_out) {
    const struct bytes stream =
        JOIN(text("GET /"), letters(14000), text(" HTTP/1.1\r\nHost: bad.example\r\n"));
    watch(0, 100);
    const struct outcome outcome =
        PLAY(100, part(stream, 0, 14000), part(stream, 14000, stream.size));
    CHECK(!outcome.silent && outcome.matched >= 25);
    CHECK_EQUAL(watched_info().evicted_hellos, outcome.undecoded);
}

static void feed_at(uint64_t seconds, struct bytes packet) {
    const uint64_t time = seconds * 1000000000;
    bloomline_burst burst = make_burst(&packet, 1);
    burst.times = &time;
    uint64_t matched;
    CHECK_OK(bloomline_match_burst(watched.list, &burst, &matched, &watched.options));
}

TEST(what_was_long_idle_is_no_loss_and_losses_pass) {
    const struct bytes start = half(CLIENT_HELLO, false), rest = half(CLIENT_HELLO, true);
    watch(0, 1);
    feed_at(1000, patched(start, PORT_AT, hex("0001")));
    feed_at(1200, start);
    CHECK_EQUAL(watched_info().evicted_hellos, 0);
    feed_at(1201, patched(start, PORT_AT, hex("0002")));
    CHECK_EQUAL(watched_info().evicted_hellos, 1);
    feed_at(1320, rest);
    CHECK_EQUAL(watched.undecoded, 1);
    feed_at(1600, rest);
    CHECK_EQUAL(watched.undecoded, 0);
}

TEST(a_message_that_lost_a_part_stays_undecoded_when_sent_again) {
    const struct bytes start = half(CLIENT_HELLO, false);
    watch(0, 1);
    CHECK_EQUAL(
        FEED(syn(), half(CLIENT_HELLO, true), patched(start, PORT_AT, hex("0001")), start, start),
        0);
    CHECK_EQUAL(watched.undecoded, 24);
}

TEST(a_syn_that_is_sent_again_does_not_end_its_message) {
    watch(0, 1);
    CHECK_EQUAL(FEED(syn(), half(CLIENT_HELLO, false), syn(), half(CLIENT_HELLO, true)), 8);
}

TEST(a_message_that_lost_a_part_is_undecoded_at_any_sequence_number) {
    const struct bytes hello = story(CLIENT_HELLO).stream;
    for (unsigned bit = 10; bit < 32; bit++) {
        const uint32_t first = (1U << bit) - 600;
        const struct bytes start = outbound(TCP, tcp(1, 443, first, ACK, slice(hello, 0, 600)));
        watch(0, 1);
        FEED(start, outbound(TCP, tcp(1, 443, first + 1200, ACK, slice(hello, 1200, hello.size))),
             patched(start, PORT_AT, hex("0002")), start,
             outbound(TCP, tcp(1, 443, first + 600, ACK, slice(hello, 600, 1200))));
        CHECK_THAT(watched.undecoded & 16, "from %u", first);
    }
}

TEST(a_first_fragment_is_undecoded_if_a_later_one_may_have_been_forgotten) {
    const struct bytes segment = tcp(40000, 443, 100, ACK, story(CLIENT_HELLO).stream);
    const struct bytes start = ipv4(CLIENT, SERVER, TCP, slice(segment, 0, 800)),
                       rest = ipv4(CLIENT, SERVER, TCP, slice(segment, 800, segment.size));
    watch(0, 1);
    FEED(ethernet(TYPE_IPV4, ipv4_fragment(rest, 1, 800 / 8)));
    PLAY(10, syn());
    CHECK_EQUAL(FEED(syn(), ethernet(TYPE_IPV4, ipv4_fragment(start, 1, MORE_FRAGMENTS))), 0);
    CHECK_EQUAL(watched.undecoded, 2);
}
