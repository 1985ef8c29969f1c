/* The burst API without a tracker. */
#include <string.h>

#include "check.h"
#include "failing_alloc.h"
#include "matching.h"
#include "samples.h"
#include "support/bitmap.h"

static struct bytes ask(const char *name) {
    return outbound(UDP, udp(40000, 53, dns_query(name)));
}

static struct bytes greet(const char *name) {
    return outbound(TCP, tcp(40000, 443, 1, ACK, tls_record(hello_message(name, 0))));
}

static struct bytes get(const char *host, const char *path) {
    return outbound(TCP, tcp(40000, 80, 1, ACK, http_get(host, path)));
}

/* The record follows its owner's name. */
static struct bytes answer(const char *record) {
    const struct bytes question = patched(dns_query("good.test"), 2, hex("8180 0001 0001"));
    return inbound(UDP, udp(53, 40000, JOIN(question, hex("c00c"), hex(record))));
}

static bool matches(const char *entries, struct bytes packet) {
    bloomline_blocklist *list = make_list(entries);
    const bool matched = MATCH(list, NULL, packet);
    bloomline_blocklist_free(list);
    return matched;
}

TEST(addresses_match_in_any_header) {
    const struct bytes inner = ipv6(CLIENT6, SERVER6, UDP, udp(1, 2, NOTHING));
    CHECK(matches(CLIENT, outbound(41, inner)));
    CHECK(matches("198.51.100.0/24", outbound(41, inner)));
    CHECK(matches(SERVER6, outbound(41, inner)));
    CHECK(!matches("192.0.2.2\n2001:db8::3", outbound(41, inner)));
    CHECK(matches(CLIENT, ethernet(TYPE_IPV6, ipv6("::ffff:" CLIENT, SERVER6, 59, NOTHING))));
    CHECK(matches(CLIENT, outbound(TCP, filler(3))));
}

TEST(names_match_as_their_entries_say) {
    const char *entries = "exact.example\n*.wild.example\n@@||good.wild.example^\nx_y.example";
    CHECK(matches(entries, ask("EXACT.example")));
    CHECK(matches(entries, ask("x_y.example")));
    CHECK(matches(entries, greet("Exact.Example.")));
    CHECK(matches(entries, get("exact.example:8080", "/")));
    CHECK(matches(entries, ask("a.b.c.d.e.f.g.h.i.j.wild.example")));
    CHECK(!matches(entries, ask("www.exact.example")));
    CHECK(!matches(entries, ask("notwild.example")));
    CHECK(!matches(entries, greet("good.wild.example")));
}

TEST(odd_bytes_in_a_label_neither_hide_nor_fake_a_name) {
    const char *entries = "exact.example\n*.wild.example";
    CHECK(matches(entries, ask("a/b+c=.wild.example")));
    CHECK(matches(entries, ask("a:1 ?#%\xff.wild.example")));
    CHECK(!matches(entries, ask("exact.example/.local")));
    CHECK(!matches(entries, ask("printer@exact.example")));
    CHECK(!matches(entries, ask("%65xact.example")));
}

TEST(an_address_matches_a_request_for_it_but_no_question) {
    CHECK(matches("203.0.113.9", get("203.0.113.9:81", "/")));
    CHECK(matches("203.0.113.9", get("0xcb007109", "/")));
    CHECK(matches("2001:db8::9", get("[2001:DB8:0::9]:81", "/")));
    CHECK(!matches("203.0.113.9\nother.example", ask("203.0.113.9")));
    CHECK(!matches("0.0.0.0/8\nother.example", ask("12345")));
    CHECK(!matches("0.0.0.0/8\nother.example", ask("0xbeef")));
}

TEST(a_server_name_may_be_an_address_or_have_a_port) {
    CHECK(matches("203.0.113.9", greet("203.0.113.9")));
    CHECK(matches("203.0.113.0/24", greet("203.0.113.9:8443")));
    CHECK(matches("2001:db8::9", greet("2001:DB8:0::9")));
    CHECK(matches("2001:db8::9", greet("[2001:db8::9]")));
    CHECK(matches("a.example", greet("a.example:443")));
    CHECK(!matches("0.0.0.0/8", greet("12345")));
}

TEST(an_answer_matches_by_its_target_or_its_address) {
    const struct bytes four_letters = answer("0005 0001 0000003c 0006 0174 02636f 00");
    CHECK(matches("t.co", four_letters));
    CHECK(!matches("116.46.99.111", four_letters));
    CHECK(matches("b.test\n@@||c.test^", answer("0005 0001 0000003c 0004 0162 c011")));
    CHECK(matches("203.0.113.0/24", answer("0001 0001 0000003c 0004 cb007109")));
    CHECK(
        matches("2001:db8::9", answer("001c 8001 0000003c 0010 20010db8000000000000000000000009")));
    CHECK(!matches("203.0.113.9", answer("0010 0001 0000003c 0004 cb007109")));
}

TEST(an_allowed_question_clears_its_answers_and_no_other_field) {
    const struct bytes address = answer("0001 0001 0000003c 0004 cb007109");
    CHECK(!matches("*.test\n@@||good.test^", answer("0005 0001 0000003c 0004 0162 c011")));
    CHECK(!matches("203.0.113.9\n@@||good.test^", address));
    CHECK(matches("203.0.113.9\n" SERVER "\n@@||good.test^", address));
}

struct heard {
    char text[200];
    const bloomline_blocklist *overrides;
};

static void hear(struct heard *heard, size_t index, const char *what, const void *name,
                 size_t size) {
    const size_t used = strlen(heard->text);
    snprintf(heard->text + used, sizeof heard->text - used, "%zu %s %.*s;", index, what, (int)size,
             size ? (const char *)name : "");
}

static void hear_hit(void *context, const bloomline_packet_hit *hit) {
    struct heard *heard = context;
    hear(heard, hit->index, hit->blocklist == heard->overrides ? "override" : "hit",
         hit->field->question, hit->field->question_size);
}

static void hear_name(void *heard, size_t index, const bloomline_field *field) {
    hear(heard, index, "name", field->data, field->size);
}

TEST(overrides_decide_first_and_callbacks_come_in_order) {
    bloomline_blocklist *list = make_list("a.test\nb.test\n203.0.113.9\n@@||c.test^");
    bloomline_blocklist *overrides = make_list("c.test\n@@||b.test^");
    const struct bytes packets[] = {greet("a.test"), get("b.test", "/"), ask("c.test"),
                                    answer("0001 0001 0000003c 0004 cb007109")};
    struct heard heard = {"", overrides};
    bloomline_match_options options = BLOOMLINE_MATCH_OPTIONS_INIT;
    options.overrides = overrides;
    CHECK_EQUAL(match_all(list, &options, packets, COUNT_OF(packets)), 13);
    options.on_hit = hear_hit;
    options.on_name = hear_name;
    options.context = &heard;
    CHECK_EQUAL(match_all(list, &options, packets, COUNT_OF(packets)), 13);
    CHECK_THAT(
        !strcmp(heard.text, "0 name a.test;0 hit ;1 name b.test;2 override ;3 hit good.test;"),
        "%s", heard.text);
    bloomline_blocklist_free(list);
    bloomline_blocklist_free(overrides);
}

TEST(each_spelling_of_a_name_matches_alike_in_packets_and_texts_without_allocating) {
    static const char *const cases[][2] = {
        {"bücher.local", "bücher.local"},
        {"xn--bcher-kva.local", "BÜCHER.local"},
        {"bücher.local", "bu\u0308cher\u3002local"},
        {"bücher.local", "b\u00ADü\u200Bc\u200Dher\uFF0Elocal"},
        {"*.xn--e1afmkfd.xn--p1ai", "www.Пример.рф"},
        {"xn--3b-ww4c5e180e575a65lsy2b.local", "3年B組金八先生.local"},
        {"xn--strae-oqa.local", "straße.local"},
        {"xn--nxasmq6b.local", "ΒΌΛΟΣ.local"},
        {"xn--nxasmm1c.local", "βόλος.local"},
        {"xn--10cl1a0b660p.local", "ශ්\u200Dරී.local"},
        {"xn--mgba3gch31f060k.local", "نامه\u200Cای.local"},
        {"xn--i-7iq.local", "I\u2764\uFE0F.local"},
        {"xn--i-9bb.local", "İ.local"},
        {"abc.local", "ａⒷ𝐜.local"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        bloomline_blocklist *list = make_list(cases[i][0]);
        const void *name = cases[i][1];
        const size_t size = strlen(name);
        const struct bytes packets[] = {
            ask(name),           greet(name),           get(name, "/"),
            ask("bächer.local"), ask("b\xc3her.local"), ask("ﷺﷺﷺﷺﷺﷺﷺﷺﷺﷺﷺﷺﷺﷺﷺﷺﷺﷺﷺﷺﷺ.local")};
        uint64_t as_text;
        failing_alloc_arm(0);
        const uint64_t matched = match_all(list, NULL, packets, COUNT_OF(packets));
        CHECK_OK(bloomline_blocklist_check_texts(list, &name, &size, 1, &as_text, NULL));
        CHECK(!failing_alloc_disarm());
        CHECK_THAT(matched == 7 && as_text, "%s", cases[i][1]);
        bloomline_blocklist_free(list);
    }
    CHECK(matches("*.пример.рф", ask("my büro.Пример.рф")));
    CHECK(!matches("1.2.3.4\nother.example", ask("１.２.３.４")));
}

TEST(a_url_matches_requests_but_never_its_bare_host) {
    const char *entries = "http://files.example/bad/\nother.example";
    CHECK(matches(entries, get("files.example", "/bad/tool.exe?x")));
    CHECK(matches(entries, get("www.files.example", "/good/../%62ad/x")));
    CHECK(matches(entries, get("proxy.example", "http://files.example/bad/x")));
    CHECK(!matches(entries, get("files.example", "/good/")));
    CHECK(!matches(entries, ask("files.example")));
    CHECK(!matches(entries, greet("files.example")));
}

/* The packets of a burst pass a screen, and a text does not. */
TEST(the_screen_passes_every_kind_of_entry_and_spelling) {
    static const char *const entries[] = {
        "a.b",
        "*.b",
        "*.a.b",
        "*.*.b",
        "*.*.a.b",
        "http://a.b/",
        "http://b/x",
        "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa.a.b",
        "http://a.a.b/x",
        "*.longer-label.b"};
    static const char *const labels[] = {
        "a",   "A", "b",
        "B",   "",  "longer-label",
        "%61", "1", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"};
    static const char *const ends[] = {"b", "B", "b.", "b:80", "b.:80", "b:", "c"};
    size_t listed = 0;
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        bloomline_blocklist *list = make_list(entries[i]);
        for (int round = 0; round < 2000; round++, build_forget()) {
            char host[256], url[300], *end = host;
            for (size_t left = random_below(4); left; left--)
                end += sprintf(end, "%s.",
                               labels[random_below(2) ? 0 : random_below(COUNT_OF(labels))]);
            sprintf(end, "%s", ends[random_below(COUNT_OF(ends))]);
            const size_t size = (size_t)sprintf(url, "http://%s/x", host);
            uint64_t expected;
            CHECK_OK(bloomline_blocklist_check_texts(list, &(const void *){url}, &size, 1,
                                                     &expected, NULL));
            CHECK_THAT(MATCH(list, NULL, get(host, "/x")) == expected, "%s in %s", host,
                       entries[i]);
            listed += expected;
        }
        bloomline_blocklist_free(list);
    }
    CHECK(listed > 1000);
}

TEST(the_screen_passes_addresses_of_both_families_with_and_without_ranges) {
    const char *const lists[] = {CLIENT "\n" SERVER6, "192.0.2.0/30\n" SERVER6,
                                 CLIENT "\n2001:db8::2/127"};
    const struct bytes data = udp(1, 2, filler(20));
    const struct bytes packets[] = {ethernet(TYPE_IPV4, ipv4(SERVER, CLIENT, UDP, data)),
                                    ethernet(TYPE_IPV4, ipv4(SERVER, SERVER, UDP, data)),
                                    ethernet(TYPE_IPV6, ipv6(SERVER6, CLIENT6, UDP, data)),
                                    ethernet(TYPE_IPV6, ipv6(CLIENT6, "::ffff:" CLIENT, UDP, data)),
                                    ethernet(TYPE_IPV6, ipv6(CLIENT6, "::" CLIENT, UDP, data))};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        bloomline_blocklist *list = make_list(lists[i]);
        CHECK_EQUAL(match_all(list, NULL, packets, COUNT_OF(packets)), 13);
        bloomline_blocklist_free(list);
    }
}

TEST(an_allow_entry_clears_only_its_own_field) {
    const char *entries = "*.example\n@@||good.example^\n";
    const struct bytes second_question = hex("03626164 c011 0001 0001");
    const struct bytes both =
        JOIN(patched(dns_query("good.example"), 4, hex("0002")), second_question);
    CHECK(!matches(entries, ask("good.example")));
    CHECK(matches(entries, outbound(UDP, udp(1, 53, both))));
    CHECK(matches("@@||good.example^\n" SERVER, ask("good.example")));
}

TEST(fields_choose_what_is_looked_at) {
    bloomline_blocklist *list = make_list("203.0.113.9\na.example");
    const struct bytes empty = udp(1, 2, NOTHING);
    const struct bytes packets[] = {
        ethernet(TYPE_IPV4, ipv4("203.0.113.9", SERVER, UDP, empty)),
        ethernet(TYPE_IPV4, ipv4(CLIENT, "203.0.113.9", UDP, empty)),
        ask("a.example"),
        greet("a.example"),
        get("a.example", "/"),
        answer("0005 0001 0000003c 000b 0161 076578616d706c65 00"),
    };
    bloomline_match_options options = BLOOMLINE_MATCH_OPTIONS_INIT;
    for (options.fields = 0; options.fields < 64; options.fields++)
        CHECK_EQUAL(match_all(list, &options, packets, COUNT_OF(packets)),
                    options.fields ? options.fields : 63);
    bloomline_blocklist_free(list);
}

struct hits {
    const bloomline_blocklist *list;
    const uint64_t *expected;
    size_t count;
    size_t next;
};

static void check_hit(void *context, const bloomline_packet_hit *hit) {
    struct hits *hits = context;
    CHECK(hit->index >= hits->next && blm_bit(hits->expected, hit->index) && hit->field);
    CHECK(strcmp(bloomline_blocklist_entry_list(hits->list, hit->entry), "test") == 0);
    hits->next = hit->index + 1;
    hits->count++;
}

enum { LONGEST_BURST = 1100, WORDS = BLOOMLINE_BITMAP_WORDS(LONGEST_BURST) };

/* The samples that should match are those whose fields hold `clue`. Half the bursts repeat one
 * sample, which fills one queue. */
static void check_random_burst(const bloomline_blocklist *list, const char *clue,
                               const struct sample *samples, size_t sample_count, size_t count) {
    static struct bytes packets[LONGEST_BURST];
    uint64_t expected[3][WORDS] = {{0}}, actual[3][WORDS];
    const bool varied = random_below(2);
    const struct sample *sample = NULL;
    for (size_t i = 0; i < count; i++) {
        if (varied || !sample) {
            do sample = &samples[random_below(sample_count)];
            while (sample->link != BLOOMLINE_LINK_ETHERNET);
        }
        packets[i] = sample->packet;
        blm_set_bit_if(expected[0], i, strstr(sample->fields, clue));
        blm_set_bit_if(expected[1], i, sample->outcome == BLOOMLINE_PACKET_UNDECODED);
        blm_set_bit_if(expected[2], i, sample->outcome == BLOOMLINE_PACKET_NOT_IP);
    }
    struct hits hits = {list, expected[0], 0, 0};
    bloomline_match_options options = BLOOMLINE_MATCH_OPTIONS_INIT;
    options.undecoded = actual[1];
    options.not_ip = actual[2];
    options.on_hit = check_hit;
    options.context = &hits;
    memset(actual, 0xAA, sizeof actual);
    const bloomline_burst burst = make_burst(packets, count);
    failing_alloc_arm(0);
    CHECK_OK(bloomline_match_burst(list, &burst, actual[0], &options));
    CHECK(!failing_alloc_disarm());
    for (size_t map = 0; map < 3; map++)
        for (size_t word = 0; word < WORDS; word++)
            CHECK_EQUAL(actual[map][word], word < BLOOMLINE_BITMAP_WORDS(count)
                                               ? expected[map][word]
                                               : UINT64_C(0xAAAAAAAAAAAAAAAA));
    CHECK_EQUAL(hits.count, blm_bitmap_count(expected[0], count));
}

TEST(bursts_of_any_length_and_mix_get_each_packet_right_without_allocating) {
    static const char *const cases[][2] = {
        {SERVER, "=" SERVER " "},    {CLIENT6, "=" CLIENT6 " "},  {"203.0.113.9", "=203.0.113.9 "},
        {"a.example", "=a.example"}, {"b.example", "=b.example"},
    };
    size_t sample_count;
    const struct sample *samples = make_samples(&sample_count);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        bloomline_blocklist *list = make_list(cases[i][0]);
        for (size_t count = 0; count <= LONGEST_BURST; count += count < 300 ? 1 : 20)
            check_random_burst(list, cases[i][1], samples, sample_count, count);
        bloomline_blocklist_free(list);
    }
}

TEST(a_failure_marks_every_packet) {
    bloomline_blocklist *list = make_list("a.example");
    const struct bytes packets[] = {ask("b.example"), ask("c.example")};
    bloomline_burst burst = make_burst(packets, 2);
    bloomline_match_options options = BLOOMLINE_MATCH_OPTIONS_INIT;
    uint64_t bitmaps[4] = {0};
    CHECK_STATUS(bloomline_match_burst(NULL, &burst, &bitmaps[0], NULL), BLOOMLINE_ERROR_ARGUMENT);
    CHECK_STATUS(bloomline_match_burst(list, &burst, NULL, NULL), BLOOMLINE_ERROR_ARGUMENT);
    CHECK_STATUS(bloomline_match_burst(list, NULL, &bitmaps[0], NULL), BLOOMLINE_ERROR_ARGUMENT);
    options.fields = 1 << 20;
    CHECK_STATUS(bloomline_match_burst(list, &burst, &bitmaps[1], &options),
                 BLOOMLINE_ERROR_UNSUPPORTED);
    burst.link = 147;
    CHECK_STATUS(bloomline_match_burst(list, &burst, &bitmaps[2], NULL),
                 BLOOMLINE_ERROR_UNSUPPORTED);
    burst.sizes = NULL;
    CHECK_STATUS(bloomline_match_burst(list, &burst, &bitmaps[3], NULL), BLOOMLINE_ERROR_ARGUMENT);
    for (size_t i = 0; i < COUNT_OF(bitmaps); i++) CHECK_EQUAL(bitmaps[i], 3);
    bloomline_blocklist_free(list);
}
