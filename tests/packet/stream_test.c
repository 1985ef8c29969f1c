/* Names that span TCP segments. */
#include "check.h"
#include "failing_alloc.h"
#include "matching.h"
#include "stories.h"

/* The sequence numbers wrap inside a stream. */
enum { FIRST = -100 };

static struct bytes part(uint16_t port, struct bytes stream, size_t from, size_t to) {
    return outbound(
        TCP, tcp(40000, port, (uint32_t)FIRST + (uint32_t)from, ACK, slice(stream, from, to)));
}

static struct bytes syn(uint16_t port) {
    return outbound(TCP, tcp(40000, port, (uint32_t)FIRST - 1, SYN, NOTHING));
}

TEST(a_stream_split_anywhere_matches_where_its_name_ends) {
    watch(0, 64);
    for (size_t i = 0; i < STORIES; i++, build_forget()) {
        const struct story told = story(i);
        for (size_t cut = 1; cut < told.stream.size; cut++) {
            const uint64_t matched = FEED(syn(told.port), part(told.port, told.stream, 0, cut),
                                          part(told.port, told.stream, cut, told.stream.size));
            CHECK_THAT(matched == 4 && !watched.undecoded, "%s, cut at %zu", told.name, cut);
        }
    }
}

TEST(a_stream_matches_however_its_segments_are_ordered_and_repeated) {
    enum { MOST = 12 };
    for (size_t i = 0; i < STORIES; i++) {
        for (int round = 0; round < 200; round++, build_forget()) {
            const struct story told = story(i);
            const size_t count = 2 + random_below(MOST - 1), size = told.stream.size;
            struct bytes packets[1 + MOST] = {syn(told.port)};
            for (size_t piece = 0; piece < count; piece++) {
                const size_t from = size * piece / count, other = 1 + random_below(piece + 1);
                packets[1 + piece] = packets[other];
                packets[other] = part(told.port, told.stream, from - random_below(from < 3 ? 1 : 3),
                                      size * (piece + 1) / count);
            }
            watch(0, 64);
            failing_alloc_arm(0);
            const uint64_t matched = feed(packets, 1 + count);
            CHECK(!failing_alloc_disarm());
            CHECK_THAT(matched, "%s, in %zu pieces, round %d", told.name, count, round);
        }
    }
}

TEST(a_request_matches_byte_by_byte) {
    const struct story told = story(AFTER_CHUNKS);
    watch(0, 64);
    for (size_t at = 0; at < told.stream.size; at++)
        CHECK_EQUAL(FEED(part(80, told.stream, at, at + 1)), at + 1 == told.stream.size);
}

TEST(a_body_is_passed_over_even_if_the_capture_lost_some) {
    const struct bytes head = post("Content-Length: 100000\r\n\r\n");
    const struct bytes stream = JOIN(head, letters(100000), http_get("bad.example", "/"));
    watch(0, 64);
    CHECK_EQUAL(FEED(part(80, stream, 0, 1400), part(80, stream, 50000, 51000),
                     part(80, stream, 99000, stream.size)),
                4);
    CHECK_EQUAL(watched.undecoded | watched.unfinished, 0);
}

TEST(a_request_after_a_whole_one_may_come_in_the_wrong_order) {
    const struct bytes first = http_get("good.example", "/"),
                       stream = JOIN(first, http_get("bad.example", "/"));
    watch(0, 64);
    CHECK_EQUAL(FEED(part(80, stream, 0, first.size), part(80, stream, first.size + 9, stream.size),
                     part(80, stream, first.size, first.size + 9)),
                4);
}

TEST(a_message_after_lost_bytes_is_still_followed) {
    const struct bytes stream = JOIN(letters(500), story(CLIENT_HELLO).stream);
    watch(0, 64);
    CHECK_EQUAL(FEED(syn(443), part(443, stream, 300, 500), part(443, stream, 500, 1500),
                     part(443, stream, 1500, stream.size)),
                8);
}

static struct bytes fragment(struct bytes data, uint16_t id, size_t from, size_t to) {
    const uint16_t place = (uint16_t)(from / 8 | (to < data.size ? MORE_FRAGMENTS : 0));
    return ethernet(TYPE_IPV4,
                    ipv4_fragment(ipv4(CLIENT, SERVER, TCP, slice(data, from, to)), id, place));
}

TEST(fragments_that_follow_their_first_are_read_and_others_make_it_undecoded) {
    const struct bytes segment = tcp(1, 443, 7, ACK, story(CLIENT_HELLO).stream);
    watch(0, 64);
    CHECK_EQUAL(FEED(fragment(segment, 1, 0, 800), fragment(segment, 1, 1600, segment.size),
                     fragment(segment, 1, 800, 1600)),
                4);
    CHECK_EQUAL(watched.undecoded, 0);
    CHECK_EQUAL(FEED(fragment(segment, 2, 800, segment.size), fragment(segment, 2, 0, 800)), 0);
    CHECK_EQUAL(watched.undecoded, 2);
}

TEST(a_request_too_long_to_hold_is_undecoded) {
    const struct bytes stream =
        JOIN(text("GET /"), letters(20000), text(" HTTP/1.1\r\nHost: bad.example\r\n"));
    watch(0, 64);
    CHECK_EQUAL(FEED(part(80, stream, 0, 9000), part(80, stream, 9000, 18000),
                     part(80, stream, 18000, stream.size)),
                0);
    CHECK(watched.unfinished == 1 && watched.undecoded == 2);
    CHECK_EQUAL(FEED(part(81, stream, 0, 9), part(81, stream, 18000, stream.size)), 0);
    CHECK_EQUAL(watched.undecoded, 2);
}

TEST(a_full_size_shows_a_cut_that_offload_hides) {
    const struct bytes packet =
        patched(part(443, story(CLIENT_HELLO).stream, 0, 500), 16, hex("0000"));
    bloomline_burst burst = make_burst(&packet, 1);
    watch(0, 64);
    for (uint32_t missing = 0; missing < 2; missing++) {
        const uint32_t full_size = (uint32_t)packet.size + missing;
        uint64_t matched;
        burst.full_sizes = &full_size;
        CHECK_OK(bloomline_match_burst(watched.list, &burst, &matched, &watched.options));
        CHECK(!matched && watched.undecoded == missing && watched.unfinished == !missing);
    }
}

TEST(a_resent_request_does_not_end_the_one_after_it) {
    const struct bytes first = JOIN(post("Content-Length: 30000\r\n\r\n"), letters(30000)),
                       stream = JOIN(first, http_get("bad.example", "/"));
    const struct bytes head = part(80, stream, 0, 1000), body = part(80, stream, 1000, first.size);
    const struct bytes halves[] = {part(80, stream, first.size, first.size + 20),
                                   part(80, stream, first.size + 20, stream.size)};
    for (size_t i = 0; i < 2; i++) {
        watch(0, 64);
        CHECK_EQUAL(FEED(head, body, halves[i], head, halves[!i]), 16);
        CHECK_EQUAL(watched.undecoded, 0);
    }
}

TEST(a_split_request_that_was_overtaken_by_another_is_undecoded) {
    const struct bytes first = http_get("bad.example", "/"),
                       stream = JOIN(first, http_get("good.example", "/"));
    watch(0, 64);
    FEED(part(80, stream, first.size, first.size + 20), part(80, stream, 0, 9),
         part(80, stream, 9, first.size));
    CHECK_EQUAL(watched.undecoded, 2);
}

TEST(a_stray_segment_does_not_hide_where_a_message_starts) {
    const struct bytes hello = story(CLIENT_HELLO).stream;
    watch(0, 64);
    CHECK_EQUAL(FEED(syn(443), outbound(TCP, tcp(40000, 443, 5000000, ACK, filler(100))),
                     part(443, hello, 1400, hello.size), part(443, hello, 0, 1400)),
                8);
}
