/* Canonical forms, and matching by host suffix and path prefix. */
#include "fixture.h"
#include "net/blocklist/lookup/lookup.h"

TEST(spellings_of_a_url_share_one_canonical_form) {
    static const char *const cases[][2] = {
        {"HTTP://User:p@ss@WWW.A.Example.:8080/Path#frag", "www.a.example/Path"},
        {"http://a.example", "a.example/"},
        {"http://a.example?q", "a.example/?q"},
        {"a.example:80/x", "a.example/x"},
        {"http://...a...example.../", "a.example/"},
        {"http://a.example/%25%32%35", "a.example/%25"},
        {"http://a.example/%2525252525252541", "a.example/A"},
        {"http://a.example/%%%25%32%35x%%", "a.example/%25%25%25x%25%25"},
        {"http://a.example/%%34%31", "a.example/A"},
        {"http://%61%2Eexample%2Fx", "a.example/x"},
        {"http://a.example/a%23b%20c%0a%7e", "a.example/a%23b%20c%0A~"},
        {"http://a.example/\xC3\xBC", "a.example/%C3%BC"},
        {"http://a.example//a/./b/../c//d/..", "a.example/a/c/"},
        {"http://a.example/../%2e%2E/x/...", "a.example/x/..."},
        {"http://a.example/a?b//c/../d?e", "a.example/a?b//c/../d?e"},
        {"http://a.example/q?", "a.example/q?"},
        {"http:\\\\a.example\\x\\y?z\\", "a.example/x/y?z\\"},
        {"http://good.example%2F@a.example/", "a.example/"},
        {"http://a.example\\@good.example/", "a.example/@good.example/"},
        {"http://a.example#@good.example/", "a.example/"},
        {"hxxps:///a.example/x", "a.example/x"},
        {"http://3325256705/x", "198.51.100.1/x"},
        {"http://0xC6336401/x", "198.51.100.1/x"},
        {"http://0306.063.0144.01/x", "198.51.100.1/x"},
        {"http://198.0x33.25601/x", "198.51.100.1/x"},
        {"http://[::FFFF:198.51.100.1]:80/x", "198.51.100.1/x"},
        {"http://[2001:DB8:0::1]:80/x", "[2001:db8::1]/x"},
        {"http://B\xC3\x9C"
         "cher.example/",
         "xn--bcher-kva.example/"},
        {"http://bu\xCC\x88"
         "cher\xE3\x80\x82"
         "example/",
         "xn--bcher-kva.example/"},
        {"http://b%C3%BCcher.example/", "xn--bcher-kva.example/"},
        {"http://fa\xC3\x9F.example/", "xn--fa-hia.example/"},
        {"http://\xF0\x9F\x92\xA9.example/", "xn--ls8h.example/"},
        {"http://ab--c.bad\u3002example/", "ab--c.bad.example/"},
        {"http://-a.\uFF42ad.example/", "-a.bad.example/"},
        {"http://ab--c.b%C2%ADad.example/", "ab--c.bad.example/"},
        {"http://\U0001F4A9.stra\u00DFe.example/", "xn--ls8h.xn--strae-oqa.example/"},
        {"http://-\u00DC.example/", "xn----eha.example/"},
        {"http://%80.b\u00FCcher.example/", "%80.xn--bcher-kva.example/"},
        {"http://\xEF\xBC\x91.2.3.4/", "1.2.3.4/"},
        {"http://%80x%23.example/", "%80x%23.example/"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *canonical = repeat("http://", cases[i][1], 1, "");
        CHECK_VERDICT(compile(cases[i][0]), canonical, cases[i][1]);
        CHECK_VERDICT(compile(canonical), cases[i][0], cases[i][1]);
    }
    CHECK_VERDICT(compile("a.example/xy"), " \tht\ntp://a.ex\tample/x\r\ny ", "a.example/xy");
}

TEST(a_url_matches_by_host_suffix_and_path_prefix) {
    const bloomline_blocklist *list = compile("http://a.example/dir/\nhttp://a.example/file\n"
                                              "http://a.example/q?id=1\nhttp://site.example/\n"
                                              "http://198.51.100.1/x\n");
    CHECK_VERDICT(list, "https://1.2.3.4.5.6.7.a.example/dir/1/2/3/4/5/6?x", "a.example/dir/");
    CHECK_VERDICT(list, "a.example/file?any", "a.example/file");
    CHECK_VERDICT(list, "//a.example/q?id=1", "a.example/q?id=1");
    CHECK_VERDICT(list, "ftp://www.site.example", "site.example/");
    const char *const others[] = {"a.example",
                                  "site.example",
                                  "site.example:80",
                                  "http://a.example/",
                                  "198.51.100.1",
                                  "a.example/dir",
                                  "a.example/dirt/",
                                  "a.example/file/x",
                                  "a.example/files",
                                  "a.example/FILE",
                                  "a.example/q",
                                  "a.example/q?id=12",
                                  "a.example/?/dir/",
                                  "ba.example/file",
                                  "b.example/a.example/file",
                                  "a.example@b.example/file",
                                  "x.198.51.100.1/x",
                                  "/file",
                                  ""};
    for (size_t i = 0; i < COUNT_OF(others); i++) CHECK_VERDICT(list, others[i], "-");
}

TEST(zero_padding_is_octal_in_a_url_and_decimal_alone) {
    const bloomline_blocklist *list = compile("8.0.0.1\n11.0.0.1\n9.0.0.1\n");
    CHECK_VERDICT(list, "http://010.0.0.1/", "8.0.0.1");
    CHECK_VERDICT(list, "011.0.0.1", "11.0.0.1");
    CHECK_VERDICT(list, "0011.0.0.1", "9.0.0.1");
}

TEST(padding_does_not_hide_a_listed_url) {
    enum { LOTS = 50000 };
    const bloomline_blocklist *list = compile("a.example/bad\na.example/dir/\n*.b.example\n");
    static const char *const paddings[][3] = {
        {"http://", "x", "@a.example/bad"},    {"http://", "x.", "a.example/bad"},
        {"http://a", ".", "example/bad"},      {"http://a.example:", "0", "80/bad"},
        {"http://a.example", "/", "bad"},      {"http://a.example/", "./", "bad"},
        {"http://a.example/", "x", "/../bad"}, {"http://a.example/%", "25", "62ad"},
        {"http://a.example/bad?", "x", ""},    {"http://a.example/b", "\t", "ad"}};
    for (size_t i = 0; i < COUNT_OF(paddings); i++)
        CHECK_VERDICT(list, repeat(paddings[i][0], paddings[i][1], LOTS, paddings[i][2]),
                      "a.example/bad");
    CHECK_VERDICT(list, repeat(repeat("a.example/", "x/", LOTS, ""), "../", LOTS, "bad"),
                  "a.example/bad");
    CHECK_VERDICT(list, repeat("a.example/dir/", "%01", LOTS, ""), "a.example/dir/");
    CHECK_VERDICT(list, repeat("", "\x01x", LOTS, ".b.example"), "*.b.example");
    CHECK_VERDICT(list, repeat("a.example/bad", "x", LOTS, ""), "-");
    CHECK_VERDICT(list, repeat("a.example/", "x", LOTS, "/bad"), "-");
}

static enum blm_verdict packet_verdict(const bloomline_blocklist *list, const char *host,
                                       const char *path) {
    const struct blm_target target = {host, strlen(host), path, path ? strlen(path) : 0};
    struct blm_hit hit;
    return blm_lookup_targets(list, &target, 1, &hit) ? hit.verdict : BLM_UNLISTED;
}

TEST(hosts_from_packets_pass_the_same_canonicaliser) {
    const bloomline_blocklist *list =
        compile("*.a.example\n@@||ok.a.example^\nb.example/x\nc.example\n198.51.100.1\n"
                "2001:db8::1\nB\xC3\x9Cro.local\n");
    CHECK_EQUAL(entry_count(list), 7);
    const char *const blocked[] = {"WWW.A.Example.:8080", "x/y@z#?.a.example",  "0xC6336401:80",
                                   "[2001:db8::1]:443",   "http://b.example/x", "b\xC3\xBCro.local",
                                   "xn--bro-hoa.local"};
    for (size_t i = 0; i < COUNT_OF(blocked); i++)
        CHECK_THAT(packet_verdict(list, blocked[i], NULL) == BLM_BLOCKED, "%s", blocked[i]);
    CHECK_EQUAL(packet_verdict(list, "ok.a.example", "/"), BLM_ALLOWED);
    CHECK_EQUAL(packet_verdict(list, "B.example:80", "/y/../%78?q"), BLM_BLOCKED);
    CHECK_EQUAL(packet_verdict(list, "b.example", NULL), BLM_UNLISTED);
    CHECK_EQUAL(packet_verdict(list, "b.example/x", NULL), BLM_UNLISTED);
    CHECK_EQUAL(packet_verdict(list, "", "/x"), BLM_UNLISTED);
}

/* Entries of many depths make a deep URL take dozens of probes. */
TEST(filter_only_keeps_its_rate_for_a_lookup_and_loses_no_entry) {
    enum { ENTRIES = 5000, TRIALS = 20000, ROOM = 64 };
    char *text = test_alloc(ENTRIES * ROOM), *end = text;
    for (size_t i = 0; i < ENTRIES; i++)
        end += sprintf(end, "%.*sn%zu.example/%.*s\n", (int)(i % 5 * 2), "a.b.c.d.", i,
                       (int)(i % 7 * 2), "1/2/3/4/5/6/");
    bloomline_blocklist_builder *builder = new_builder();
    CHECK_OK(add_list(builder, "urls", text, 0, NULL));
    CHECK_OK(add_list(builder, "more", "*.x.example\n@@||ok.x.example^\n192.0.2.1", 0, NULL));
    const bloomline_blocklist *list = finish(builder, 0.01);
    CHECK_VERDICT(list, "n0.example/", "");
    CHECK_VERDICT(list, "www.x.example", "*.x.example");
    CHECK_VERDICT(list, "ok.x.example", "@@*.ok.x.example");
    CHECK_VERDICT(list, "192.0.2.1", "192.0.2.1");
    bloomline_blocklist_info info = BLOOMLINE_BLOCKLIST_INFO_INIT;
    CHECK_OK(bloomline_blocklist_describe(list, &info));
    CHECK(info.fpr == 0.01 && info.urls == ENTRIES && info.bytes < 4 * ENTRIES);

    for (char *line = strtok(text, "\n"); line; line = strtok(NULL, "\n"))
        CHECK_EQUAL(packet_verdict(list, repeat("http://", line, 1, ""), NULL), BLM_BLOCKED);
    size_t false_hits = 0;
    for (size_t i = 0; i < TRIALS; i++) {
        char host[ROOM];
        snprintf(host, sizeof host, "a.b.c.d.%llx.example", (unsigned long long)random64());
        false_hits += packet_verdict(list, host, "/1/2/3/4/5/6/7?q") == BLM_BLOCKED;
    }
    CHECK_THAT(false_hits > 20 && false_hits < 260, "%zu false hits", false_hits);
}
