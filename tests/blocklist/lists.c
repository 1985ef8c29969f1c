/* Lists as they are published and saved. */
#include "fixture.h"

TEST(the_form_decides_whether_subdomains_match) {
    const bloomline_blocklist *list = compile("plain.example\n0.0.0.0 hosts.example\n"
                                              "||adblock.example^\n*.star.example\n.dot.example\n"
                                              "address=/a.example/b.example/0.0.0.0\n"
                                              "server=/c.example/\nlocal=/d.example/\n");
    CHECK_TEXT(notices, "");
    CHECK_VERDICT(list, "plain.example", "plain.example");
    CHECK_VERDICT(list, "https://hosts.example/page", "hosts.example");
    CHECK_VERDICT(list, "www.plain.example", "-");
    CHECK_VERDICT(list, "www.hosts.example", "-");
    CHECK_VERDICT(list, "example", "-");
    const char *const wildcards[] = {"*.adblock.example", "*.star.example", "*.dot.example",
                                     "*.a.example",       "*.b.example",    "*.c.example",
                                     "*.d.example"};
    for (size_t i = 0; i < COUNT_OF(wildcards); i++) {
        const char *name = wildcards[i] + 2;
        CHECK_VERDICT(list, name, wildcards[i]);
        CHECK_VERDICT(list, repeat("", "x.", 100, name), wildcards[i]);
        CHECK_VERDICT(list, repeat("not", name, 1, ""), "-");
        CHECK_VERDICT(list, repeat("", name, 1, ".org"), "-");
    }
}

TEST(allow_entries_win_in_any_order_and_form) {
    const char *blocks = "*.ads.example\n198.51.100.0/24\n203.0.113.5\nsame.example\n"
                         "http://files.example/bad/\n2001:db8::/32\nhttp://203.0.113.9/x\n";
    const char *allows = "ok.ads.example\n198.51.100.7\n203.0.113.0/28\nsame.example\n"
                         "files.example/bad/fine\n2001:db8:1::/48\nhttp://x.ads.example/ok\n";
    for (int allows_first = 0; allows_first < 2; allows_first++) {
        bloomline_blocklist_builder *builder = new_builder();
        if (allows_first) CHECK_OK(add_list(builder, "allow", allows, BLOOMLINE_LIST_ALLOW, NULL));
        CHECK_OK(add_list(builder, "block", blocks, 0, NULL));
        CHECK_OK(add_list(builder, "rules", "@@||cdn.ads.example^\nx.cdn.ads.example",
                          BLOOMLINE_LIST_SHARE_EXCEPTIONS, NULL));
        if (!allows_first) CHECK_OK(add_list(builder, "allow", allows, BLOOMLINE_LIST_ALLOW, NULL));
        const bloomline_blocklist *list = finish(builder, 0);
        CHECK_VERDICT(list, "ok.ads.example", "@@ok.ads.example");
        CHECK_VERDICT(list, "sub.ok.ads.example", "*.ads.example");
        CHECK_VERDICT(list, "x.cdn.ads.example", "@@*.cdn.ads.example");
        CHECK_VERDICT(list, "198.51.100.7", "@@198.51.100.7");
        CHECK_VERDICT(list, "198.51.100.8", "198.51.100.0/24");
        CHECK_VERDICT(list, "203.0.113.5", "@@203.0.113.0/28");
        CHECK_VERDICT(list, "http://203.0.113.9/x", "@@203.0.113.0/28");
        CHECK_VERDICT(list, "same.example", "@@same.example");
        CHECK_VERDICT(list, "files.example/bad/fine", "@@files.example/bad/fine");
        CHECK_VERDICT(list, "x.ads.example/ok", "@@x.ads.example/ok");
        CHECK_VERDICT(list, "2001:db8:1::1", "@@2001:db8:1::/48");
        CHECK_VERDICT(list, "2001:db8:2::1", "2001:db8::/32");
    }
}

TEST(comments_follow_white_space_and_are_ordinary_in_urls) {
    const bloomline_blocklist *list =
        compile("# one\n; two\n! three\n[Adblock Plus 2.0]\n192.0.2.0/24 ; SBL1\n"
                "a.example # why\nb.example\t! why\nhttp://c.example/x;y!z#top ; why\n");
    CHECK_TEXT(notices, "");
    CHECK_EQUAL(entry_count(list), 4);
    CHECK_VERDICT(list, "192.0.2.255", "192.0.2.0/24");
    CHECK_VERDICT(list, "b.example", "b.example");
    CHECK_VERDICT(list, "c.example/x;y!z", "c.example/x;y!z");
    CHECK_VERDICT(list, "c.example/x", "-");
}

TEST(a_hosts_line_names_several_hosts_and_not_its_address) {
    const bloomline_blocklist *list = compile(
        "127.0.0.1 localhost localhost.localdomain\n255.255.255.255 broadcasthost\n"
        "::1 ip6-localhost\nfe80::1%lo0 localhost\nff02::1 ip6-allnodes\n0.0.0.0 0.0.0.0\n"
        "0.0.0.0 a.example\tB.example  c.example#note\n192.0.2.1 d.example\n:: e_e.example\n"
        "0.0.0.0 198.51.100.1\n");
    CHECK_TEXT(notices, "");
    CHECK_EQUAL(entry_count(list), 6);
    const char *const listed[] = {"a.example", "b.example",   "c.example",
                                  "d.example", "e_e.example", "198.51.100.1"};
    for (size_t i = 0; i < COUNT_OF(listed); i++) CHECK_VERDICT(list, listed[i], listed[i]);
}

TEST(what_is_no_entry_is_skipped_with_its_reason) {
    static const char *const cases[][2] = {{"||a.example^$third-party", "options"},
                                           {"@@||a.example^$script", "options"},
                                           {"a.example$image", "options"},
                                           {"||a*.example^", "pattern"},
                                           {"||ads", "pattern"},
                                           {"||ads.", "pattern"},
                                           {"||a.example:8080^", "port"},
                                           {"https://a.example/$third-party", "options"},
                                           {"||a.example^$important,third-party", "options"},
                                           {"||a.example/ads_", "pattern"},
                                           {"||a.example/*/ads.js", "pattern"},
                                           {"/banner/ad^", "pattern"},
                                           {"/miner.js", "pattern"},
                                           {"|https://ads.", "pattern"},
                                           {"ad*.example", "pattern"},
                                           {"*", "pattern"},
                                           {"-miner.js", "pattern"},
                                           {".pw.", "pattern"},
                                           {".zip", "pattern"},
                                           {"192.0.2.", "pattern"},
                                           {"192.*.2.1", "pattern"},
                                           {"12/25", "does not fit"},
                                           {"1/2", "does not fit"},
                                           {"12/25/2024", "does not fit"},
                                           {"http://a.example/\xFC", "UTF-8"},
                                           {"http://a(x)example/", "not a valid"},
                                           {"Homepage: a.example", "several words"},
                                           {"Table of contents", "several words"},
                                           {"com##.banner", "hides"},
                                           {"a.example##div > a.example", "hides"},
                                           {"a.example,b.example#@#.ad", "hides"},
                                           {"##.banner", "hides"},
                                           {"0.0.0.0 com##.banner", "not a valid"},
                                           {"server=/a.example/192.0.2.53", "forwards"},
                                           {"address=/#/0.0.0.0", "not a valid"},
                                           {"0.0.0.0/0", "every address"},
                                           {"::/0", "every address"},
                                           {"0.0.0.0-255.255.255.255", "every address"},
                                           {"192.0.2.1x", "not a valid address"},
                                           {"d41d8cd98f00b204e9800998ecf8427e  a.zip", "hash"},
                                           {"^ads?\\.example$", "more than a name"},
                                           {"/bad\\.example$/", "more than a name"},
                                           {"^([^.]+\\.)?bad\\.example$", "more than a name"},
                                           {"192.0.2.256", "not a valid address"},
                                           {"192.0.2", "not a valid address"},
                                           {"192.0.2.1-9", "not a valid address"},
                                           {"2024", "single word"},
                                           {"25.12.2024", "not a valid address"},
                                           {"192.0.2.0/33", "prefix length"},
                                           {"192.0.2.0/255.0.255.0", "prefix length"},
                                           {"2001:db8::/129", "prefix length"},
                                           {"192.0.2.0/24,spam", "prefix length"},
                                           {"192.0.2.9-192.0.2.1", "ends before"},
                                           {"192.0.2.1-2001:db8::1", "family"},
                                           {"Domain", "single word"},
                                           {"My blocklist for a.example", "several words"},
                                           {"192.0.2.1 scanner", "not a hosts line"},
                                           {"192.0.2.1 192.0.2.9", "not a hosts line"},
                                           {"192.0.2.1,spam", "CSV"},
                                           {"a.example;2024", "CSV"},
                                           {"{\"ip\": \"192.0.2.1\"}", "JSON"},
                                           {"user@a.example", "not a valid"},
                                           {"b\xFC"
                                            "cher.example",
                                            "UTF-8"},
                                           {"http://", "no host"},
                                           {"192.0.2.0 - 192.0.2.9 , 200 , friends", "permits"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *text = repeat("||good.example^\n", cases[i][0], 1, "\n");
        CHECK_THAT(entry_count(compile(text)) == 1, "%s was taken", cases[i][0]);
        CHECK_NOTICE("skip 2: ");
        CHECK_NOTICE(cases[i][1]);
        CHECK_STATUS(try_list(text, BLOOMLINE_LIST_STRICT, NULL), BLOOMLINE_ERROR_INPUT);
    }
}

TEST(addresses_prefixes_and_ranges_in_every_form) {
    static const char *const cases[][3] = {
        {"198.51.100.3-198.51.100.77", "198.51.100.77", "198.51.100.3-198.51.100.77"},
        {"198.51.100.3-198.51.100.77", "198.51.100.78", "-"},
        {"198.51.100.3-198.51.100.77", "198.51.100.2", "-"},
        {"198.051.100.008 - 198.051.100.015", "198.51.100.8", "198.51.100.8/29"},
        {"001.002.003.010 - 001.002.003.011 , 000 , a label", "1.2.3.10", "1.2.3.10/31"},
        {"Some-Org, Inc: sales:1.2.3.0-1.2.3.255", "1.2.3.9", "1.2.3.0/24"},
        {"198.051.100.010", "198.51.100.10", "198.51.100.10"},
        {"198.51.100.99/24", "198.51.100.0", "198.51.100.0/24"},
        {"198.51.100.0/255.255.255.128", "198.51.100.127", "198.51.100.0/25"},
        {"198.51.100.1/32", "198.51.100.1", "198.51.100.1"},
        {"198.51.100.1:8080", "198.51.100.1", "198.51.100.1"},
        {"198.51.100.1\t7", "198.51.100.1", "198.51.100.1"},
        {"0xC6.51.100.1", "198.51.100.1", "198.51.100.1"},
        {"||198.51.100.1^", "198.51.100.1", "198.51.100.1"},
        {"128.0.0.0/1", "255.255.255.255", "128.0.0.0/1"},
        {"0.0.0.0/1", "2001:db8::1", "-"},
        {"2001:DB8:0:0::0001", "[2001:db8::1]:443", "2001:db8::1"},
        {"[2001:db8::1]:443", "2001:0db8:0:0:0:0:0:1", "2001:db8::1"},
        {"2001:db8::5-2001:db8::1:0", "2001:db8::ffff", "2001:db8::5-2001:db8::1:0"},
        {"fe80::/10", "fe80::1%eth0", "fe80::/10"},
        {"8000::/1", "ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff", "8000::/1"},
        {"::/1", "198.51.100.1", "-"},
        {"::ffff:198.51.100.1", "198.51.100.1", "198.51.100.1"},
        {"::ffff:198.51.100.0/120", "198.51.100.1", "198.51.100.0/24"},
        {"198.51.100.1", "::ffff:c633:6401", "198.51.100.1"},
        {"::ffff:0:0/96", "198.51.100.1", "-"},
        {"::ffff:0:0/96", "::ffff:198.51.100.1", "::ffff:0.0.0.0/96"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        CHECK_VERDICT(compile(cases[i][0]), cases[i][1], cases[i][2]);
}

TEST(risky_entries_are_taken_with_one_warning) {
    static const char *const cases[][2] = {{"10.1.2.3\n192.168.0.0/16", "private"},
                                           {"126.0.0.0/7\n127.0.0.1", "loopback"},
                                           {"fc00::/7\n::1", "private"},
                                           {"||zip^\n*.mov", "top-level"},
                                           {"http://zip/\n.mov", "top-level"},
                                           {"198.051.100.1\n198.051.100.2", "decimal"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CHECK_EQUAL(entry_count(compile(cases[i][0])), 2);
        CHECK_NOTICE("warning 1: ");
        CHECK_NOTICE(cases[i][1]);
        CHECK(!strstr(notices, "warning 2"));
        CHECK_OK(try_list(cases[i][0], BLOOMLINE_LIST_STRICT, NULL));
    }
    CHECK_OK(try_list("10.0.0.0/8", BLOOMLINE_LIST_ALLOW, NULL));
    CHECK_TEXT(notices, "");
}

TEST(line_ends_marks_quotes_and_case_change_nothing) {
    const char *const variants[] = {"a.example\r\n\r\n192.0.2.1\r\nTitle\r\n",
                                    "a.example\r\r192.0.2.1\rTitle\r",
                                    "\xEF\xBB\xBF"
                                    "A.EXAMPLE.\n \t\n\xEF\xBB\xBF"
                                    "192.0.2.1\nTitle",
                                    "\"a.example\"\n\n  192.0.2.1 \nTitle"};
    for (size_t i = 0; i < COUNT_OF(variants); i++) {
        const bloomline_blocklist *list = compile(variants[i]);
        CHECK_TEXT(notices, "skip 4: a single word, not a domain name\n");
        CHECK_VERDICT(list, "a.example", "a.example");
        CHECK_VERDICT(list, "192.0.2.1", "192.0.2.1");
    }
}

TEST(what_pasting_puts_around_a_text_changes_nothing) {
    const char *const wraps[][2] = {
        {"\"", "\""}, {"\xEF\xBB\xBF", " "}, {"\xC2\xA0 ", " \xC2\xA0\xC2\xA0"}};
    const char *const entries[] = {"a.example", "a.example/x,y", "192.0.2.1", "2001:db8::1"};
    for (size_t i = 0; i < COUNT_OF(wraps); i++) {
        for (size_t j = 0; j < COUNT_OF(entries); j++) {
            const char *wrapped = repeat(wraps[i][0], entries[j], 1, wraps[i][1]);
            CHECK_VERDICT(compile(wrapped), entries[j], entries[j]);
            CHECK_VERDICT(compile(entries[j]), wrapped, entries[j]);
        }
    }
}

TEST(lines_are_counted_across_reads) {
    compile(repeat("", "192.0.2.1\r\n", 100000, "Title"));
    CHECK_NOTICE("skip 100001: ");
}

TEST(a_file_that_is_no_list_is_refused_by_name) {
    static const char *const cases[][2] = {{"\x1F\x8B\x08", "gzip"},
                                           {"<!DOCTYPE html>\na.example\n", "web page"},
                                           {"{\n \"name\": \"a.example\"\n}", "no known form"},
                                           {"{\n \"name\": [\n", "not valid JSON"},
                                           {"define a = {\n192.0.2.1,\n", "1: what opens"},
                                           {"# only a comment\n", "no entries"},
                                           {"Title\n", "no entries"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CHECK_STATUS(try_list(cases[i][0], 0, NULL), BLOOMLINE_ERROR_INPUT);
        CHECK_NOTICE(cases[i][1]);
    }
    CHECK_VERDICT(compile(""), "a.example", "-");
    CHECK_VERDICT(compile("\r\n\n"), "192.0.2.1", "-");
    CHECK_TEXT(notices, "warning 0: the list is empty\n");
}

TEST(limits_are_exact_and_named) {
    CHECK_OK(try_list(repeat("a.example\n#", "x", (1 << 20) - 1, "\n"), 0, NULL));
    CHECK_STATUS(try_list(repeat("a.example\n#", "x", 1 << 20, "\n"), 0, NULL),
                 BLOOMLINE_ERROR_LIMIT);
    CHECK_NOTICE("longer than the limit of 1 MiB");
    const char *longest = repeat("a.example/", "x", 7990, "");
    CHECK_VERDICT(compile(longest), longest, longest);
    compile(repeat("b.example\na.example/", "x", 7991, ""));
    CHECK_NOTICE("over 8000 bytes");
    compile(repeat("b.example\n", "abcd.", 50, "example"));
    CHECK_NOTICE("over 253 bytes");
    const char *deepest = repeat("*.", "a.", 62, "example");
    CHECK_VERDICT(compile(deepest), repeat("", "a.", 70, "example"), deepest);
    deepest = repeat("a.example/", "a/", 62, "");
    CHECK_VERDICT(compile(deepest), repeat("a.example/", "a/", 70, ""), deepest);
    compile(repeat("b.example\n*.", "a.", 63, "example"));
    CHECK_NOTICE("over 63");
}

TEST(a_failed_list_leaves_the_builder_as_it_was) {
    bloomline_blocklist_builder *builder = new_builder();
    CHECK_OK(add_list(builder, "first", "a.example", 0, NULL));
    CHECK_STATUS(add_list(builder, "bad", "b.example\n192.0.2.1\n192.0.2.0/24\nTitle",
                          BLOOMLINE_LIST_STRICT, NULL),
                 BLOOMLINE_ERROR_INPUT);
    CHECK_STATUS(bloomline_blocklist_add_file(builder, test_path("missing"), NULL),
                 BLOOMLINE_ERROR_IO);
    CHECK_OK(add_list(builder, "second", "a.example\nc.example", 0, NULL));
    CHECK_EQUAL(bloomline_blocklist_builder_count(builder), 3);
    const bloomline_blocklist *list = finish(builder, 0);
    CHECK_EQUAL(entry_count(list), 2);

    const void *const texts[] = {"a.example", "b.example", "c.example"};
    const size_t sizes[] = {9, 9, 9};
    uint64_t bitmap;
    bloomline_entry_id entries[3];
    CHECK_OK(bloomline_blocklist_check_texts(list, texts, sizes, 3, &bitmap, entries));
    CHECK_EQUAL(bitmap, 5);
    CHECK_TEXT(bloomline_blocklist_entry_list(list, entries[0]), "first");
    CHECK_TEXT(bloomline_blocklist_entry_list(list, entries[1]), "");
    CHECK_TEXT(bloomline_blocklist_entry_list(list, entries[2]), "second");
    char cut[4];
    CHECK_EQUAL(bloomline_blocklist_entry_text(list, entries[2], cut, sizeof cut), 9);
    CHECK_TEXT(cut, "c.e");
}
