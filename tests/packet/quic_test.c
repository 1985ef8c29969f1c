/* QUIC: the RFCs' packets, and handshakes that take several datagrams. */
#include <pthread.h>
#include <string.h>

#include "build_quic.h"
#include "check.h"
#include "failing_alloc.h"
#include "matching.h"

#define ID hex("8394c8f03e515708")

static struct bytes sent(struct bytes payload) {
    return outbound(UDP, udp(50000, 4433, payload));
}

static struct bytes piece(struct bytes hello, size_t from, size_t to) {
    return crypto_frame(from, slice(hello, from, to));
}

static struct bytes initial(struct bytes frames) {
    return sent(quic_initial(QUIC_1, ID, 0, frames));
}

static struct bytes bad_hello(void) {
    return hello_message("bad.example", 1700);
}

static bool has_at(struct bytes whole, size_t at, const char *digits) {
    const struct bytes part = hex(digits);
    return memcmp(whole.data + at, part.data, part.size) == 0;
}

/* Appendix A.2 of RFC 9001 and of RFC 9369. A packet's tag stands for all of its bytes. */
TEST(the_client_initials_of_the_rfcs_name_example_com) {
    const struct bytes frame =
        hex("060040f1010000ed0303ebf8fa56f12939b9584a3896472ec40bb863cfd3e868"
            "04fe3a47f06a2b69484c00000413011302010000c000000010000e00000b6578"
            "616d706c652e636f6dff01000100000a00080006001d00170018001000070005"
            "04616c706e000500050100000000003300260024001d00209370b2c9caa47fba"
            "baf4559fedba753de171fa71f50f1ce15d43e994ec74d748002b000302030400"
            "0d0010000e0403050306030203080408050806002d00020101001c0002400100"
            "3900320408ffffffffffffffff05048000ffff07048000ffff08011001048000"
            "75300901100f088394c8f03e51570806048000ffff");
    const struct bytes one = quic_initial(QUIC_1, ID, 2, frame),
                       two = quic_initial(QUIC_2, ID, 2, frame);
    CHECK(one.size == 1200 && two.size == 1200);
    CHECK(has_at(one, 0, "c000000001088394c8f03e5157080000449e7b9aec34d1b1c98dd7689fb8ec11"));
    CHECK(has_at(one, 1184, "e221af44860018ab0856972e194cd934"));
    CHECK(has_at(two, 0, "d76b3343cf088394c8f03e5157080000449ea0c95e82ffe67b6abcdb4298b485"));
    CHECK(has_at(two, 1184, "a18b2faa745b6fe189cf772a9f84cbfc"));
    bloomline_blocklist *list = make_list("example.com");
    CHECK_EQUAL(MATCH(list, NULL, sent(one), sent(two), sent(patched(one, 1199, hex("00")))), 3);
    bloomline_blocklist_free(list);
}

/* The start of the packet in draft-ietf-quic-tls-29, whose ClientHello names "server". */
TEST(draft_29_has_its_own_salt) {
    const struct bytes start =
        hex("060040c4010000c003036660261ff947cea49cce6cfad687f457cf1b14531ba1");
    CHECK(has_at(quic_initial(QUIC_DRAFT_29, ID, 2, start), 0,
                 "c5ff00001d088394c8f03e5157080000449e4a95245bfb66bc5f93032b7ddd89"));
    watch(0, 64);
    const struct bytes frame = crypto_frame(0, hello_message("bad.example", 0));
    CHECK_EQUAL(FEED(sent(quic_initial(QUIC_DRAFT_29, ID, 0, frame))), 1);
}

TEST(frames_and_datagrams_come_in_any_order_and_nothing_is_allocated) {
    enum { DATAGRAMS = 3 };
    const struct bytes hello = slice(bad_hello(), 0, bad_hello().size - 7);
    for (int round = 0; round < 100; round++) {
        struct bytes frames[DATAGRAMS], packets[DATAGRAMS];
        for (size_t i = 0; i < DATAGRAMS; i++) frames[i] = piece(hello, i, i + 1);
        for (size_t from = DATAGRAMS, to; from < hello.size; from = to) {
            to = from + 1 + random_below(200);
            if (to > hello.size) to = hello.size;
            struct bytes *some = &frames[random_below(DATAGRAMS)];
            const struct bytes more =
                JOIN(hex("01"), filler(random_below(20)), piece(hello, from, to));
            *some = random_below(2) ? JOIN(*some, more) : JOIN(more, *some);
        }
        for (size_t i = 0; i < DATAGRAMS; i++)
            packets[(i + (size_t)round) % DATAGRAMS] = initial(frames[i]);
        watch(0, 64);
        failing_alloc_arm(0);
        CHECK_EQUAL(FEED(packets[0], packets[1], packets[2]), 4);
        CHECK(!failing_alloc_disarm());
        CHECK(watched.undecoded == 0 && watched.unfinished == 3 && watched.server_named == 4);
        CHECK_EQUAL(
            MATCH(watched.list, NULL, packets[0], initial(JOIN(frames[2], frames[0], frames[1]))),
            2);
    }
}

static struct bytes later(uint32_t version, const char *source, struct bytes frames) {
    return sent(
        quic_sealed(version, (struct quic_ids){ID, hex("5e5e5e5e"), hex(source)}, 1, frames));
}

TEST(later_initials_keep_the_first_keys_and_match_again_when_sent_again) {
    const struct bytes hello = bad_hello();
    const struct bytes rest = JOIN(hex("02 00 00 00 00"), piece(hello, 1000, hello.size));
    const struct bytes acknowledgement = JOIN(hex("03 05 00 01 00 01 01 00 00 00"), filler(20));
    watch(0, 64);
    CHECK_EQUAL(FEED(initial(piece(hello, 0, 1000)), later(QUIC_1, "", rest),
                     later(QUIC_1, "", acknowledgement), later(QUIC_2, "", rest),
                     later(QUIC_1, "", piece(hello, hello.size - 7, hello.size))),
                2 + 8);
    CHECK_EQUAL(watched.undecoded, 0);
}

TEST(a_packet_number_that_is_shortened_after_an_ack_is_made_whole) {
    const struct bytes hello = bad_hello();
    const struct quic_ids ids = {ID, hex("0102030405060708"), NOTHING};
    const uint32_t numbers[][2] = {{0x12345678, 0x12345679}, {0x7FFFF, 0x80001}, {0x500, 0x4FF}};
    for (size_t i = 0; i < 3 * COUNT_OF(numbers); i++) {
        watch(0, 64);
        CHECK_EQUAL(FEED(sent(quic_initial(QUIC_1, ID, numbers[i / 3][0], piece(hello, 0, 1000))),
                         sent(quic_shortened(QUIC_1, ids, numbers[i / 3][1], 1 + i % 3,
                                             piece(hello, 1000, hello.size)))),
                    2);
        CHECK_EQUAL(watched.undecoded, 0);
    }
}

TEST(a_retry_starts_again_under_new_keys) {
    const struct bytes good = hello_message("good.example", 1700), bad = bad_hello(),
                       id = hex("0102030405060708");
    watch(0, 64);
    CHECK_EQUAL(FEED(initial(piece(good, 0, 1000)), initial(piece(good, 1000, good.size)),
                     sent(quic_initial(QUIC_1, id, 2, piece(bad, 1000, bad.size))),
                     sent(quic_initial(QUIC_1, id, 3, piece(bad, 0, 1000)))),
                8);
}

TEST(connections_on_one_socket_are_kept_apart) {
    const struct bytes good = hello_message("good.example", 1700), bad = bad_hello(),
                       id = hex("0102030405060708");
    const struct quic_ids one = {ID, ID, hex("01")}, two = {id, id, hex("02")};
    watch(0, 64);
    CHECK_EQUAL(FEED(sent(quic_sealed(QUIC_1, one, 0, piece(bad, 0, 900))),
                     sent(quic_sealed(QUIC_1, two, 0, piece(good, 0, 900))),
                     sent(quic_sealed(QUIC_1, one, 1, piece(bad, 900, bad.size))),
                     sent(quic_sealed(QUIC_1, two, 1, piece(good, 900, good.size)))),
                4);
    CHECK_EQUAL(watched.server_named, 12);
}

TEST(a_servers_initial_is_clean_but_a_clients_that_does_not_open_is_undecoded) {
    const struct bytes sealed =
        quic_sealed(QUIC_1, (struct quic_ids){hex("ff"), NOTHING, ID}, 0, filler(1200));
    watch(0, 64);
    CHECK_EQUAL(FEED(inbound(UDP, udp(4433, 50000, sealed)), later(QUIC_1, "07", filler(1200)),
                     initial(crypto_frame(1 << 20, text("far"))), initial(hex("08 00"))),
                0);
    CHECK_EQUAL(watched.undecoded, 14);
}

TEST(finished_handshakes_make_room_first_and_are_not_missed) {
    const struct bytes hello = bad_hello();
    const struct bytes whole =
        quic_initial(QUIC_1, ID, 0, crypto_frame(0, hello_message("good.example", 0)));
    watch(0, 8);
    CHECK_EQUAL(FEED(initial(piece(hello, 0, 1000))), 0);
    for (uint16_t port = 1000; port < 1100; port++)
        CHECK_EQUAL(FEED(outbound(UDP, udp(port, 443, whole))), 0);
    CHECK_EQUAL(FEED(initial(piece(hello, 1000, hello.size))), 1);
    CHECK_EQUAL(watched_info().evicted_hellos, 0);
}

static void *feed_deepest_paths(void *unused) {
    const struct bytes hello = bad_hello(), request = http_get("bad.example", "/");
    struct bytes questions = hex("0000 0000 0100 0000 0000 0000");
    for (int i = 0; i < 256; i++) questions = JOIN(questions, hex("02c3bc 00 0001 0001"));
    CHECK_EQUAL(FEED(outbound(UDP, udp(1, 53, questions)), initial(piece(hello, 900, hello.size)),
                     initial(piece(hello, 0, 900)),
                     outbound(TCP, tcp(1, 80, 0, ACK, slice(request, 0, 20))),
                     outbound(TCP, tcp(1, 80, 20, ACK, slice(request, 20, request.size)))),
                4 + 16);
    CHECK_EQUAL(MATCH(watched.list, NULL, initial(crypto_frame(0, hello))), 1);
    return unused;
}

/* A sanitizer's frames are larger, so under one this shows only that the paths work. */
TEST(the_deepest_paths_fit_the_promised_stack) {
    size_t size = 128 << 10;
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    size *= 16;
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
    size *= 16;
#endif
#endif
    watch(0, 64);
    pthread_attr_t attributes;
    pthread_t thread;
    CHECK(!pthread_attr_init(&attributes) && !pthread_attr_setstacksize(&attributes, size));
    CHECK(!pthread_attr_setguardsize(&attributes, 1 << 20));
    CHECK(!pthread_create(&thread, &attributes, feed_deepest_paths, NULL) &&
          !pthread_join(thread, NULL));
    pthread_attr_destroy(&attributes);
}
