/* The forms that other programs' lists take. The samples are made up. */
#include "fixture.h"

struct feed {
    const char *column, *text;
    size_t skip_count;
    const char *listed, *unlisted; /* separated by spaces */
};

static void check_words(const bloomline_blocklist *list, const char *words, bool listed,
                        const char *feed) {
    char *place;
    for (char *word = strtok_r(repeat(words, "", 0, ""), " ", &place); word;
         word = strtok_r(NULL, " ", &place)) {
        const char *entry = verdict(list, word);
        CHECK_THAT((strcmp(entry, "-") != 0 && entry[0] != '@') == listed, "%s gave %s in:\n%s\n%s",
                   word, entry, feed, notices);
    }
}

static const char *as_windows_saves(const char *text) {
    char *saved = test_alloc(2 * strlen(text) + 4), *to = stpcpy(saved, "\xEF\xBB\xBF");
    for (; *text; *to++ = *text++)
        if (*text == '\n') *to++ = '\r';
    return saved;
}

static void check_feeds(const struct feed *feeds, size_t count) {
    for (size_t i = 0; i < 2 * count; i++) {
        const struct feed *feed = &feeds[i / 2];
        const bloomline_blocklist *list =
            compile_column(feed->column, i % 2 ? as_windows_saves(feed->text) : feed->text);
        size_t skip_count = 0;
        for (const char *at = notices; (at = strstr(at, "skip ")); at++) skip_count++;
        CHECK_THAT(skip_count == feed->skip_count, "%s\ngave:\n%s", feed->text, notices);
        check_words(list, feed->listed, true, feed->text);
        check_words(list, feed->unlisted, false, feed->text);
    }
}

TEST(labels_of_ranges_may_hold_anything) {
    static const struct feed feeds[] = {
        {NULL,
         "shop.example #2:192.0.2.10-192.0.2.19\n"
         "Http://www.firm.example/:192.0.2.20-192.0.2.29\n"
         "#1 Hosting:192.0.2.30-192.0.2.39\n"
         "Store # 12:192.0.2.40-192.0.2.49\n"
         "cafe:2001:db8::-2001:db8::ff\n"
         "1:2001:db8:1::-2001:db8:1::ff\n"
         "# old:192.0.2.50-192.0.2.59\n"
         "A:192.0.2.60-192.0.2.69 # was:192.0.2.70-192.0.2.79\n",
         0, "192.0.2.11 192.0.2.21 192.0.2.31 192.0.2.41 192.0.2.61 2001:db8::5 2001:db8:1::5",
         "shop.example 192.0.2.51 192.0.2.71 2001:db7:: www.firm.example/"},
        {NULL,
         "a.example # seen in:192.0.2.0-192.0.2.9\n"
         "2001:db8::9-2001:db8::1\n",
         1, "a.example", "192.0.2.1 1000::"},
    };
    check_feeds(feeds, COUNT_OF(feeds));
}

TEST(start_and_end_columns_are_a_range) {
    static const struct feed feeds[] = {
        {NULL,
         "# Columns\n"
         "Start\tEnd\tNetblock\tName\n"
         "192.0.2.0\t192.0.2.255\t24\tHOSTER.EXAMPLE, Inc. #1\n"
         "198.051.100.003\t198.051.100.009\t-\t-\n",
         0, "192.0.2.9 198.51.100.9", "hoster.example 198.51.100.10"},
        {"Start",
         "Start\tEnd\tName\n"
         "192.0.2.3\t192.0.2.9\tThe \"Best\" Host\n",
         0, "192.0.2.9", "192.0.2.10"},
        {"1", "192.0.2.0\t192.0.2.255\t24\n", 0, "192.0.2.9", ""},
        {"src",
         "src,dst\n"
         "192.0.2.0,192.0.2.255\n",
         0, "192.0.2.0", "192.0.2.9"},
        {NULL,
         "\"192.0.2.5\",\"192.0.2.77\",\"XX\"\n"
         "198.51.100.0 255.255.255.0\n",
         0, "192.0.2.9 198.51.100.255", "192.0.2.78"},
        {NULL,
         "192.0.2.0\t192.0.2.255\n"
         "0.0.0.0\t198.51.100.255\n",
         0, "198.51.100.255", "1.1.1.1"},
        {NULL,
         "192.0.2.1\t203.0.113.7\n"
         "192.0.2.2\tb.example\n"
         "192.0.2.3\tc.example\n",
         1, "192.0.2.2", "198.51.100.1 203.0.113.7"},
    };
    check_feeds(feeds, COUNT_OF(feeds));
}

TEST(a_table_of_addresses_is_told_from_a_hosts_file) {
    static const struct feed feeds[] = {
        {NULL,
         "192.0.2.1 \t host1.isp.example\n"
         "192.0.2.2\t-\n"
         "192.0.2.3\t192.0.2.3\n"
         "2001:db8::1\thost.example\t2026\n",
         0, "192.0.2.1 192.0.2.2 192.0.2.3 2001:db8::1", "host1.isp.example"},
        {NULL,
         "192.0.2.1\ta.example\n"
         "192.0.2.1\tb.example\n",
         0, "a.example b.example", "192.0.2.1"},
        {NULL,
         "192.168.1.1\ta.example\n"
         "0.0.0.0 -x.b.example\n",
         0, "a.example -x.b.example", "192.168.1.1"},
        {NULL,
         "127.0.0.1\tlocalhost\n"
         "192.0.2.1\ta.example\n"
         "192.0.2.2\tb.example\n",
         0, "a.example b.example", "192.0.2.1"},
    };
    check_feeds(feeds, COUNT_OF(feeds));
}

TEST(short_defanged_and_tailed_entries) {
    static const struct feed feeds[] = {
        {NULL,
         "203.0.113/24\n"
         "198.51.100.\n"
         "192.0.*.*\n"
         "224/3\n"
         "1.\n",
         1, "203.0.113.9 198.51.100.9 192.0.2.1 255.0.0.0", "198.51.0.100 1.0.0.1 203.0.0.113/24"},
        {NULL,
         "hxxps://a.example/x[.]php\n"
         "hxxp://b(.)example/x\n"
         "192[.]0[.]2[.]1[:]80\n"
         "c [dot] example\n"
         "hxxps[://]d{.}example/\n"
         "h[tt]p[:]//e\\.example/x\n"
         "http://f.example/x(.)y\n"
         "0.0.0.0 g[.]example\n",
         0,
         "a.example/x.php b.example/x 192.0.2.1 c.example d.example/x e.example/x f.example/x(.)y "
         "f.example/x.y g.example",
         "a.example f.example/x"},
        {"ioc",
         "type,ioc\n"
         "url,hxxp://a[.]example/x\n",
         0, "a.example/x", ""},
        {NULL,
         "a.example\n"
         "http://b.example/a.exe,malware,2026\n"
         "http://c.example/w_1,h_2/x.png\n"
         "http://d.example/x;id=5\n",
         0, "b.example/a.exe b.example/a.exe,malware,2026 c.example/w_1,h_2/x.png",
         "c.example/w_1 d.example/x"},
    };
    check_feeds(feeds, COUNT_OF(feeds));
}

TEST(adguard_anchors_and_options) {
    static const struct feed feeds[] = {
        {NULL,
         "||a.example^\n"
         "@@|ok.a.example|\n"
         "|b.example^\n"
         "://c.example^\n"
         "||d.example\n"
         "||*.e.example^\n"
         ".f.example^\n"
         "g.example^\n"
         "|https://h.example/x.js\n"
         "||i.example/dir/*\n"
         "||j.example/a.exe?b=$all\n"
         "||k.example^$important,all\n",
         0,
         "x.ok.a.example b.example c.example x.d.example x.e.example x.f.example x.g.example "
         "h.example/x.js i.example/dir/x j.example/a.exe?b= k.example",
         "ok.a.example x.b.example x.c.example e.example f.example h.example i.example j.example"},
        {NULL,
         "||a.example^$badfilter\n"
         "||a.example^\n"
         "||b.example^$important\n"
         "||b.example^$badfilter\n"
         "*.c.example\n"
         "||c.example^$badfilter\n"
         "||d.example^\n"
         "@@||x.d.example^\n"
         "@@||x.d.example^$badfilter\n"
         "||192.0.2.1^\n"
         "||192.0.2.1^$badfilter\n"
         "e.example\n"
         "e.example$badfilter\n"
         "||xn--bcher-kva.example^\n"
         "||xn--bcher-kva.example^$badfilter\n",
         0, "b.example c.example x.d.example",
         "a.example 192.0.2.1 e.example xn--bcher-kva.example"},
        {NULL,
         "||a.example^$important\n"
         "@@||a.example^\n"
         "@@||x.a.example^\n"
         "@@||y.a.example^$important\n",
         0, "a.example x.a.example", "y.a.example"},
    };
    check_feeds(feeds, COUNT_OF(feeds));
}

TEST(resolvers_lists_keep_their_exceptions) {
    static const struct feed feeds[] = {
        {NULL,
         "address=/a.example/#\n"
         "server=/ok.a.example/#\n"
         "address=/*.b.example/\n"
         "server=/*.c.a.example/#\n",
         0, "a.example x.b.example x.y.b.example c.a.example",
         "ok.a.example x.ok.a.example b.example x.c.a.example"},
        {NULL,
         "$TTL 1h\n"
         "@ IN SOA localhost. admin.example. (\n"
         " 2026010101 ; serial (\n"
         " 1h 15m\n"
         " 1w 1h )\n"
         "  NS localhost.\n"
         "a.example CNAME . ; why\n"
         "*.a.example 60 IN CNAME .\n"
         "ok.a.example CNAME rpz-passthru.\n"
         "b.example IN A 0.0.0.0\n"
         "\tIN AAAA ::\n"
         "*.c.example CNAME *.\n"
         "d.example CNAME rpz-drop.\n"
         "old.a.example CNAME old.a.example.\n"
         "0.0.0.0 CNAME .\n"
         "24.0.2.0.192.rpz-ip CNAME .\n"
         "28.0.2.0.192.rpz-ip CNAME rpz-passthru.\n"
         "32.5.2.0.192.rpz-ip CNAME .\n"
         "48.zz.db8.2001.rpz-ip CNAME .\n"
         "128.1.zz.db8.2001.rpz-ip CNAME rpz-passthru.\n"
         "ns.example.rpz-nsdname CNAME .\n",
         1,
         "a.example x.a.example x.ok.a.example b.example x.c.example d.example 192.0.2.99 "
         "192.0.2.5 2001:db8::2",
         "ok.a.example old.a.example x.b.example c.example 0.0.0.0 192.0.2.4 2001:db8::1 "
         "admin.example ns.example"},
        {NULL,
         "$ORIGIN .\n"
         "rpz.test IN SOA ns.rpz.test. admin.test. 1 2 3 4 5\n"
         "$ORIGIN example.rpz.test.\n"
         "a CNAME .\n"
         "$ORIGIN b\n"
         "* CNAME .\n"
         "c.example.rpz.test. 300 IN CNAME .\n",
         0, "a.example x.b.example c.example", "b.example a.example.rpz.test rpz.test"},
        {NULL,
         "server:\n"
         "  local-zone: \"a.example.\" always_null\n"
         "  local-zone: ok.a.example always_transparent\n"
         "local-zone: \"fine.a.example\" transparent\n"
         "local-zone: \"b.example\" transparent\n"
         "local-data: \"ads.b.example. 60 IN A 0.0.0.0\"\n"
         "local-zone: \"c.example\" inform\n"
         "zone \"d.example\" { type master; file \"empty\"; };\n",
         1, "x.a.example ads.b.example x.d.example",
         "x.ok.a.example fine.a.example b.example x.ads.b.example c.example"},
    };
    check_feeds(feeds, COUNT_OF(feeds));
}

TEST(firewalls_and_servers_lists_keep_their_exceptions) {
    static const struct feed feeds[] = {
        {NULL,
         "deny 192.0.2.1; # first\n"
         "allow 192.0.2.0/28;\n"
         "deny 192.0.2.2; deny 192.0.2.0/24;\n"
         "allow 192.0.2.64/26;\n"
         "allow all;\n"
         "198.51.100.1\t1;\n"
         "198.51.100.2\t0;\n"
         "Deny from 203.0.113.1 2001:db8::/32\n"
         "Require not ip 203.0.113.2\n",
         1, "192.0.2.1 192.0.2.16 192.0.2.65 198.51.100.1 203.0.113.1 203.0.113.2 2001:db8::1",
         "192.0.2.0 192.0.2.2 198.51.100.2"},
        {NULL,
         "create a hash:net family inet hashsize 1024\n"
         "add a 192.0.2.0/24 timeout 0 comment \"a nomatch b\"\n"
         "add a 192.0.2.0/28 nomatch\n"
         "ipset -exist add a 192.0.2.5\n"
         "create b hash:ip netmask 24\n"
         "add b 198.51.100.0\n"
         "create c hash:ip,port\n"
         "add c 203.0.113.1,tcp:80\n"
         "swap a b\n",
         1, "192.0.2.99 192.0.2.5 198.51.100.9", "192.0.2.4 203.0.113.1"},
        {NULL,
         "#!/usr/sbin/nft -f\n"
         "flush ruleset\n"
         "define one = 192.0.2.1\n"
         "define more = {\n"
         "192.0.2.2\n"
         ", 192.0.2.3 # why, }\n"
         "}\n"
         "table inet filter {\n"
         "\tset bad {\n"
         "\t\ttype ipv4_addr\n"
         "\t\tflags interval\n"
         "\t\telements = { $more, 192.0.2.10 - 192.0.2.19 timeout 1h,\n"
         "\t\t\t192.0.2.20 comment \"a, b }\" }\n"
         "\t}\n"
         "\tset six { type ipv6_addr; elements = { 2001:db8::1 } }\n"
         "}\n"
         "add element inet filter bad { 192.0.2.30, 192.0.2.31 . 80 }\n"
         "ip saddr { 192.0.2.40 } accept\n",
         2, "192.0.2.1 192.0.2.2 192.0.2.3 192.0.2.19 192.0.2.20 2001:db8::1 192.0.2.30",
         "192.0.2.31 192.0.2.40"},
        {NULL,
         ":global NAME\n"
         "/ip firewall address-list\n"
         "remove [find list=bad]\n"
         "add address=192.0.2.1 comment=\"a # address=192.0.2.99\" list=bad\n"
         "add comment=\"long\" list=bad address=\\\n"
         "    192.0.2.2\n"
         ":do {add list=$NAME address=192.0.2.8/30} on-error={}\n"
         ":if ([:len [find where address=192.0.2.3]] = 0) do={ add list=bad address=192.0.2.3 }\n"
         "a l=bad a=192.0.2.4\n"
         "add address=192.0.2.5 disabled=yes list=bad\n"
         "/ipv6/firewall/address-list/add address=2001:db8::/32 list=bad\n"
         "/ip address\n"
         "add address=198.51.100.1/24 interface=ether1\n"
         "/ip dns static\n"
         "add address=203.0.113.1 name=a.example match-subdomain=yes\n",
         2, "192.0.2.1 192.0.2.2 192.0.2.3 192.0.2.4 192.0.2.9 2001:db8::1 x.a.example",
         "192.0.2.99 192.0.2.5 198.51.100.1 203.0.113.1"},
        {NULL,
         "ALL: 192.0.2.1, 192.0.2.2 \\\n"
         "  192.0.2.3\n"
         "sshd:192.0.2.4\n"
         "sshd, in.ftpd : 198.51.100. EXCEPT 198.51.100.7 : deny\n"
         "ALL: [2001:db8::]/48 2001:db8:1::1\n"
         "ALL: .a.example b.example 11. 203.0.113.0/255.255.255.0: spawn echo c.example\n"
         "ALL: 203.0.113.5 : allow\n"
         "ALL: ALL\n",
         1,
         "192.0.2.1 192.0.2.2 192.0.2.3 192.0.2.4 198.51.100.8 2001:db8::1 2001:db8:1::1 "
         "x.a.example b.example 11.1.1.1 203.0.113.4",
         "198.51.100.7 a.example c.example 203.0.113.5 1.1.1.1"},
    };
    check_feeds(feeds, COUNT_OF(feeds));
}

TEST(a_narrower_name_beats_a_resolvers_exception) {
    static const struct feed feeds[] = {
        {NULL,
         "server=/corp.example/#\n"
         "address=/ads.corp.example/\n"
         "server=/ok.ads.corp.example/#\n",
         0, "x.ads.corp.example", "www.corp.example x.ok.ads.corp.example"},
        {NULL,
         "local-zone: \"example\" static\n"
         "local-zone: \"a.example\" transparent\n"
         "local-zone: \"b.example\" transparent\n"
         "local-data: \"ads.a.example A 0.0.0.0\"\n",
         0, "ads.a.example c.example", "www.a.example b.example"},
        {NULL,
         "*.a.example CNAME rpz-passthru.\n"
         "ads.a.example CNAME .\n"
         "*.example CNAME .\n",
         0, "ads.a.example a.example", "x.a.example"},
        {NULL,
         "@@||a.example^\n"
         "||x.a.example^$important\n"
         "||y.a.example^\n",
         0, "x.a.example", "y.a.example"},
        {NULL,
         "address /a.example/#\n"
         "address /ok.a.example/-\n"
         "address /-.x.ok.a.example/0.0.0.0\n"
         "address /*.b.example/# # why\n"
         "address /c.example/#6\n"
         "domain-rules /d.example/ -c none -address #\n"
         "domain-rules /e.example/ -nameserver office\n",
         2, "x.a.example x.ok.a.example x.b.example x.d.example",
         "ok.a.example y.x.ok.a.example b.example c.example e.example"},
    };
    check_feeds(feeds, COUNT_OF(feeds));
}

TEST(absolute_owners_lose_the_name_of_their_zone) {
    static const struct feed feeds[] = {
        {NULL,
         "@ SOA localhost. root.localhost. 1 1 1 1 1\n"
         "a.example.db.local. CNAME .\n"
         "32.1.2.0.192.rpz-ip.db.local. CNAME .\n",
         0, "a.example 192.0.2.1", "a.example.db.local"},
        {NULL,
         "@ SOA localhost. root.localhost. 1 1 1 1 1\n"
         "a.example.rpz.local. CNAME .\n"
         "*.a.example.rpz.local. CNAME .\n",
         0, "a.example x.a.example", "a.example.rpz.local"},
        {NULL,
         "@ SOA localhost. root.localhost. 1 1 1 1 1\n"
         "a.example.db.rpz.test. CNAME .\n"
         "example.org.db.rpz.test. CNAME .\n",
         0, "a.example example.org", "a.example.db"},
        {NULL,
         "@ SOA localhost. root.localhost. 1 1 1 1 1\n"
         "a.example. CNAME .\n"
         "b.test. CNAME .\n",
         0, "a.example b.test", ""},
    };
    check_feeds(feeds, COUNT_OF(feeds));
}

TEST(a_zone_whose_name_cannot_be_told_is_refused) {
    CHECK_STATUS(
        try_list("@ SOA a. b. 1 1 1 1 1\na.example.zone. CNAME .\nb.test.zone. CNAME .\n", 0, NULL),
        BLOOMLINE_ERROR_INPUT);
    CHECK_NOTICE("add an $ORIGIN line");
}

TEST(each_set_of_a_firewall_stands_by_itself) {
    static const struct feed feeds[] = {
        {NULL,
         "create one hash:ip\n"
         "create two hash:ip netmask 24\n"
         "create bans hash:ip timeout 600\n"
         "add one 192.0.2.1\n"
         "add two 198.51.100.0\n"
         "add bans 203.0.113.1\n"
         "add bans 203.0.113.2 timeout 0\n"
         "add one 203.0.113.3 timeout 60\n",
         2, "192.0.2.1 198.51.100.9 203.0.113.2", "192.0.2.2 203.0.113.1 203.0.113.3"},
        {NULL,
         "add one 192.0.2.0/26\n"
         "add two 192.0.2.0-192.0.3.9\n"
         "add two 192.0.2.0/25 nomatch\n"
         "add allowed_v4 192.0.2.7\n"
         "add allowed_v4 198.51.100.1\n"
         "add disallowed 198.51.100.2\n"
         "add not-trusted 198.51.100.3\n",
         0, "192.0.2.1 192.0.2.128 192.0.3.9 198.51.100.2 198.51.100.3",
         "192.0.2.64 192.0.2.7 198.51.100.1"},
        {NULL,
         "define office = { 198.51.100.1 }\n"
         "table inet f {\n"
         "set whitelist { type ipv4_addr; elements = { 198.51.100.2 } }\n"
         "set admins { type ipv4_addr; elements = { $office, 198.51.100.3 } }\n"
         "set home { type ipv4_addr; elements = { 198.51.100.4 } }\n"
         "set bad { type ipv4_addr; elements = { 192.0.2.1, 192.0.2.2 timeout 1h expires 5m } }\n"
         "chain input {\n"
         "type filter hook input priority 0; policy accept;\n"
         "ip6 saddr { 2001:db8::7,\n"
         "2001:db8::8\n"
         "} accept\n"
         "ip saddr @admins accept\n"
         "ip saddr != @home drop\n"
         "ip saddr @bad counter drop comment \"never accept\"\n"
         "}\n"
         "}\n"
         "add element inet f whitelist { 198.51.100.5 }\n",
         3, "192.0.2.1",
         "192.0.2.2 198.51.100.1 198.51.100.2 198.51.100.3 198.51.100.4 198.51.100.5 2001:db8::7 "
         "2001:db8::8"},
        {NULL,
         "192.0.2.1\n"
         "ip6 saddr { 2001:db8::7, 2001:db8::8 } accept\n"
         "ip6tables -A INPUT -s 2001:db8::9 -j ACCEPT\n",
         2, "192.0.2.1", "2001:db8::7 2001:db8::8 2001:db8::9 db8::9"},
        {NULL,
         "/ip firewall address-list\n"
         "add address=192.0.2.0/24 list=bad\n"
         "add address=192.0.2.7 list=trusted\n",
         0, "192.0.2.1", "192.0.2.7"},
    };
    check_feeds(feeds, COUNT_OF(feeds));
}

TEST(rule_sets_of_proxies) {
    static const struct feed feeds[] = {
        {NULL,
         "DOMAIN,a.example\n"
         "DOMAIN-SUFFIX,ok.b.example,DIRECT\n"
         "DOMAIN-SUFFIX, b.example, REJECT-DROP\n"
         "IP-CIDR,192.0.2.0/24,no-resolve\n"
         "IP-CIDR6,2001:db8::/32,REJECT,no-resolve\n"
         "host-suffix, c.example, reject\n"
         "DOMAIN-KEYWORD,ads\n"
         "DOMAIN,d.example,Streaming\n",
         2, "a.example x.b.example 192.0.2.9 2001:db8::1 x.c.example",
         "x.a.example ok.b.example d.example"},
        {NULL,
         "payload:\n"
         "  # why\n"
         "  - 'a.example'\n"
         "  - \"+.b.example\"\n"
         "  - .c.example\n"
         "  - '*.d.example'\n"
         "  - '192.0.2.0/24'\n"
         "  - DOMAIN-SUFFIX,e.example # why\n",
         1, "a.example b.example x.b.example x.c.example 192.0.2.9 x.e.example",
         "x.a.example c.example x.y.d.example"},
        {NULL,
         "a.example\n"
         "full:b.example\n"
         "domain:c.example @ads\n"
         "d.example\n"
         "e.example @cn\n"
         "regexp:^(.+\\.)?f\\.example$\n"
         "keyword:ads\n"
         "include:other\n",
         2, "a.example x.a.example b.example x.c.example x.d.example x.e.example x.f.example",
         "x.b.example"},
    };
    check_feeds(feeds, COUNT_OF(feeds));
}

TEST(a_proxys_first_rule_wins_and_only_its_rules_are_read) {
    static const struct feed feeds[] = {
        {NULL,
         "DOMAIN-SUFFIX,a.example,REJECT\n"
         "DOMAIN,x.a.example,DIRECT\n"
         "DOMAIN-SUFFIX,b.example,DIRECT\n"
         "DOMAIN-SUFFIX,x.b.example,REJECT\n"
         "DOMAIN-SUFFIX,ok.c.example,Proxy\n"
         "DOMAIN-SUFFIX,c.example,REJECT\n"
         "DOMAIN,d.example,REJECT\n"
         "DOMAIN,d.example,DIRECT\n"
         "DOMAIN-REGEX,^.+\\.e\\.example$,REJECT\n"
         "DOMAIN,x.e.example,DIRECT\n"
         "DOMAIN,x.f.example,REJECT\n"
         "DOMAIN-SUFFIX,f.example,DIRECT\n",
         0, "x.a.example c.example d.example x.e.example x.f.example",
         "x.b.example y.x.b.example ok.c.example e.example y.x.f.example"},
        {NULL,
         "// Advertising\n"
         "USER-AGENT,App*\n"
         "DOMAIN, \"a.example\", REJECT\n",
         1, "a.example", ""},
        {NULL,
         "rules:\n"
         "  - DOMAIN,a.example,REJECT\n"
         "nameserver:\n"
         "  - 192.0.2.53\n",
         2, "a.example", "192.0.2.53"},
        {NULL,
         "domain:a.example:@ads\n"
         "full:b.example:@ads,@cn\n"
         "full:c.example#why\n"
         "d.example &other\n",
         0, "x.a.example b.example c.example x.d.example", "x.b.example"},
    };
    check_feeds(feeds, COUNT_OF(feeds));
    CHECK_OK(try_list("payload: []\n", BLOOMLINE_LIST_MAY_BE_EMPTY, NULL));
    CHECK_OK(try_list("USER-AGENT,App*\nDOMAIN,a.example\n", 0, NULL));
    CHECK(!strstr(notices, "CSV"));
    CHECK_STATUS(try_list("{\"route\": {\"rules\": [{\"domain\": \"a.example\"}]}}", 0, NULL),
                 BLOOMLINE_ERROR_INPUT);
    CHECK(strstr(notices, "configuration") && !strstr(notices, "column"));
}

TEST(what_a_program_lets_through_is_not_blocked) {
    static const struct feed feeds[] = {
        {NULL,
         "local-data: \"x.a.example A 0.0.0.0\"\n"
         "local-zone: \"a.example\" always_transparent\n"
         "local-data: \"a.example A 0.0.0.0\"\n"
         "local-zone: \"b.a.example\" transparent\n"
         "local-data: \"x.b.a.example A 0.0.0.0\"\n"
         "local-zone: \"c.a.example\" always_null\n"
         "local-data: \"d.example A 0.0.0.0\"\n",
         0, "x.b.a.example x.c.a.example d.example", "a.example x.a.example b.a.example"},
        {NULL,
         "define friends = { 192.0.2.1 }\n"
         "define foes = { 192.0.2.0/24 }\n"
         "add rule inet f in ip saddr $friends return\n",
         0, "192.0.2.2", "192.0.2.1"},
        {NULL,
         "{\"rules\": [\n"
         "{\"action\": \"allow\", \"priority\": \"high\", \"remote-domains\": \"a.example\",\n"
         " \"remote-addresses\": \"192.0.2.0/24, 198.51.100.1\"},\n"
         "{\"action\": \"deny\", \"priority\": \"high\", \"remote-domains\": \"b.example\",\n"
         " \"remote-addresses\": \"198.51.100.0/24\"},\n"
         "{\"action\": \"deny\", \"remote-hosts\": \"x.a.example\", \"remote-addresses\": "
         "\"192.0.2.1\"},\n"
         "{\"action\": \"allow\", \"remote-hosts\": \"x.b.example\", \"remote-addresses\": "
         "\"198.51.100.2\"}]}\n",
         0, "x.b.example 198.51.100.2", "x.a.example 192.0.2.1 198.51.100.1"},
    };
    check_feeds(feeds, COUNT_OF(feeds));
}

TEST(regular_expressions_take_options_and_other_spellings) {
    static const struct feed feeds[] = {
        {NULL,
         "@@||a.example^\n"
         "/^(.+\\.)?x\\.a\\.example$/$important\n"
         "@@/^ok\\.x\\.a\\.example$/$important\n"
         "/(^|\\.)b\\.example$/\n"
         "/(^|\\.)b\\.example$/$badfilter\n"
         "/^c\\.example$/$dnstype=AAAA\n"
         "^(.*\\.|)d\\.example$\n"
         "(^|.+\\.)e\\.example$\n"
         "^(.*)\\.f\\.example$\n"
         "^(|[^.]+\\.)g\\.example$\n"
         "(.*\\.|)h\\.example$\n",
         3, "y.x.a.example d.example x.d.example e.example x.e.example x.f.example",
         "ok.x.a.example b.example c.example f.example g.example h.example"},
    };
    check_feeds(feeds, COUNT_OF(feeds));
}

TEST(stix_patterns_are_read_by_their_structure_and_their_time) {
    static const struct feed feeds[] = {
        {NULL,
         "{\"type\": \"bundle\", \"objects\": [{\"type\": \"indicator\", \"pattern\":\n"
         "\"[domain-name:value='a.example']OR[domain-name:value='b.example']\"}\n"
         ",{\"type\": \"indicator\", \"pattern\":\n"
         "\"[url:value = 'http://c.example/x' AND url:x_misp_host = 'c.example']\"},\n"
         "{\"type\": \"indicator\", \"pattern\":\n"
         "\"[network-traffic:dst_ref.value = '192.0.2.1' AND network-traffic:dst_port = 1] OR "
         "[network-traffic:dst_ref.value = '192.0.2.2' AND network-traffic:protocols[0] = 'x']\"},"
         "{\"type\": \"indicator\", \"pattern\":\n"
         "\"[domain-name:value = 'd.example'] OR ([domain-name:value = 'e.example']AND"
         "[file:name = 'x' OR domain-name:value = 'f.example'])\"},\n"
         "{\"type\": \"indicator\", \"pattern\":\n"
         "\"[ipv4-addr:value = '192.0.2.3'] REPEATS 9 TIMES\"},\n"
         "{\"type\": \"indicator\", \"pattern\":\n"
         "\"[file:size = 1] FOLLOWEDBY [file:size = 2] OR [ipv4-addr:value = '192.0.2.4']\"}]}\n",
         3, "a.example b.example c.example/x 192.0.2.1 192.0.2.2 d.example",
         "c.example e.example f.example 192.0.2.3 192.0.2.4"},
        {NULL,
         "{\"objects\": [{\"type\": \"indicator\", \"pattern\": \"[url:value = 'a.example/']\"}\n"
         ",{\"type\": \"indicator\", \"valid_until\": \"2020-01-01T00:00:00Z\",\n"
         "\"pattern\": \"[url:value = 'b.example/']\"},\n"
         "{\"type\": \"indicator\", \"valid_until\": \"9999-01-01T00:00:00.5Z\",\n"
         "\"pattern\": \"[url:value = 'c.example/']\"},\n"
         "{\"type\": \"indicator\", \"id\": \"1\", \"pattern\": \"[url:value = 'd.example/']\"},\n"
         "{\"type\": \"indicator\", \"id\": \"1\", \"revoked\": true}]}\n",
         3, "a.example/ c.example/", "b.example/ d.example/"},
        {"value",
         "{\"type\": \"bundle\", \"objects\":\n"
         "[{\"type\": \"ipv4-addr\", \"value\": \"192.0.2.1\"}]}\n",
         0, "192.0.2.1", ""},
    };
    check_feeds(feeds, COUNT_OF(feeds));
}

TEST(a_warning_list_of_substrings_or_of_no_type_gives_its_names) {
    static const struct feed feeds[] = {
        {NULL, "{\"type\": \"substring\", \"list\": [\"a.example\", \"word\"]}\n", 1,
         "a.example x.a.example", "word"},
        {NULL, "{\"matching_attributes\": [\"domain\"], \"list\": [\"a.example\"]}\n", 0,
         "a.example", "x.a.example"},
    };
    check_feeds(feeds, COUNT_OF(feeds));
}

TEST(patterns_delegations_and_datasets) {
    static const struct feed feeds[] = {
        {NULL,
         "/^(.*\\.)?a\\.example$/\n"
         "(\\.|^)b\\.example$\n"
         "(?:^|\\.)c\\-c\\.example$\n"
         "^([a-z0-9-]+\\.)*d\\.example$\n"
         "^e\\.example$\n"
         "^.+\\.f\\.example$\n"
         "\\.g\\.example$\n"
         "@@/^ok\\.a\\.example$/\n"
         "tunnel.0123abc\n",
         0,
         "a.example x.a.example b.example x.c-c.example x.y.d.example e.example x.f.example "
         "x.g.example tunnel.0123abc",
         "nota.example x.e.example f.example g.example ok.a.example"},
        {NULL,
         "2.3|nic|1700000000|3|19900101|20260101|+0000\n"
         "nic|*|ipv4|*|1|summary\n"
         "nic|ZZ|asn|64496|1|20200101|assigned\n"
         "nic|ZZ|ipv4|192.0.2.0|192|20200101|assigned|id\n"
         "nic|ZZ|ipv6|2001:db8::|32|20200101|allocated\n"
         "nic|ZZ|ipv4|255.255.255.0|512|20200101|assigned\n",
         1, "192.0.2.191 2001:db8:ffff::1", "192.0.2.192 2001:db9:: 255.255.255.1"},
        {NULL,
         "YS5leGFtcGxl\n"
         "YmFkLmV4YW1wbGU=,100\n"
         "Yy5leGFtcGxlL3g/eQ==\n"
         "word\n",
         1, "a.example bad.example c.example/x?y", "c.example"},
    };
    check_feeds(feeds, COUNT_OF(feeds));
}

TEST(reports_and_tables_give_the_right_column) {
    static const struct feed feeds[] = {
        {NULL,
         "ExitNode 00FF\n"
         "Published 2026-01-01 00:00:00\n"
         "LastStatus 2026-01-01 00:00:00\n"
         "ExitAddress 192.0.2.1 2026-01-01 00:00:00\n",
         0, "192.0.2.1", ""},
        {NULL,
         "#separator \\x09\n"
         "#fields\tindicator\tindicator_type\tmeta.source\n"
         "#types\tstring\tenum\tstring\n"
         "a.example\tIntel::DOMAIN\t\"cert.example\n"
         "b.example/x\tIntel::URL\t-\n"
         "setup.zip\tIntel::FILE_NAME\t-\n",
         1, "a.example b.example/x", "cert.example setup.zip"},
        {"indicator",
         "#separator \\x09\n"
         "#fields\tindicator\tindicator_type\tmeta.source\n"
         "#types\tstring\tenum\tstring\n"
         "a.example\tIntel::DOMAIN\t\"cert.example\n"
         "b.example/x\tIntel::URL\t-\n"
         "setup.zip\tIntel::FILE_NAME\t-\n",
         1, "a.example b.example/x", "cert.example setup.zip"},
        {"host",
         "#fields\thost\treporter\n"
         "bad.example\tcert.example\n",
         0, "bad.example", "cert.example"},
        {"1",
         "192.0.2.1,1,100\n"
         "192.0.2.2,1,90\n",
         0, "192.0.2.1 192.0.2.2", ""},
        {"3",
         "64496  |  A, \"B\", C, D, E, Inc.  |  192.0.2.1  |  ssh\n"
         "NA  |  \"X  |  192.0.2.2  |  ssh\n",
         0, "192.0.2.1 192.0.2.2", ""},
        {"1",
         "192.0.2.1,a|b|c\n"
         "192.0.2.2,d\n",
         0, "192.0.2.1 192.0.2.2", ""},
        {"2",
         "||a.example^\n"
         "@@||ok.a.example^\n",
         0, "a.example", "ok.a.example"},
    };
    check_feeds(feeds, COUNT_OF(feeds));
}

TEST(json_keys_are_found_at_any_depth) {
    static const struct feed feeds[] = {
        {"cidr",
         "{\n"
         " \"regions\": [{\"cidrs\": [{\"cidr\": \"192.0.2.0/24\", \"tags\": [\"a.example\"]}]}],\n"
         " \"x\": {\"CIDR\": [\"2001:db8::/32\"]}\n"
         "}\n",
         0, "192.0.2.9 2001:db8::1", "a.example"},
        {"ip",
         "{\"a\": {\"ip\": \"192.0.2.1\"}}\n"
         "{\"ip\": \"192.0.2.2\", \"by\": {\"ip\": \"192.0.2.3\"}}\n",
         0, "192.0.2.1 192.0.2.2", "192.0.2.3"},
        {"ip",
         "{\n"
         "\"ip\": \"192.0.2.1\"\n"
         "}\n"
         "{\n"
         "\"ip\": \"192.0.2.2\"\n"
         "}\n",
         0, "192.0.2.1 192.0.2.2", ""},
        {NULL, "[\"192.0.2.1\", \"a.example\"]", 0, "192.0.2.1 a.example", ""},
    };
    check_feeds(feeds, COUNT_OF(feeds));
}

TEST(documents_of_known_forms_need_no_column_and_ignore_one) {
    static const struct feed feeds[] = {
        {"pattern",
         "{\"type\": \"bundle\", \"objects\": [\n"
         "{\"type\": \"indicator\", \"pattern\": \"[domain-name:value = 'a.example' OR "
         "ipv4-addr:value='192.0.2.0/28']\"},\n"
         "{\"type\": \"indicator\", \"pattern\": \"[url:value = 'http://b.example/it\\\\'s']\"},\n"
         "{\"type\": \"indicator\", \"pattern\": \"[ipv6-addr:value IN ('2001:db8::1', "
         "'2001:db8::2')]\"},\n"
         "{\"type\": \"indicator\", \"pattern\": \"[network-traffic:dst_ref.type = 'ipv4-addr' AND "
         "network-traffic:dst_ref.value = '198.51.100.1']\"},\n"
         "{\"type\": \"indicator\", \"pattern\": \"[domain-name:value = 'c.example'] AND "
         "[file:name = 'a.zip']\"},\n"
         "{\"type\": \"indicator\", \"pattern\": \"[domain-name:value != 'd.example']\"},\n"
         "{\"type\": \"indicator\", \"revoked\": true, \"pattern\": \"[domain-name:value = "
         "'e.example']\"},\n"
         "{\"type\": \"indicator\", \"pattern\": \"[file:hashes.'SHA-256' = 'ab']\"},\n"
         "{\"type\": \"domain-name\", \"value\": \"f.example\"}]}\n",
         4, "a.example 192.0.2.9 b.example/it's 2001:db8::2 198.51.100.1",
         "x.a.example b.example c.example d.example e.example f.example a.zip"},
        {"value",
         "{\"response\": [{\"Event\": {\"Attribute\": [\n"
         "{\"type\": \"domain|ip\", \"to_ids\": true, \"value\": \"a.example|192.0.2.1\"},\n"
         "{\"type\": \"ip-dst|port\", \"to_ids\": \"1\", \"value\": \"192.0.2.2|443\"},\n"
         "{\"type\": \"domain\", \"to_ids\": false, \"value\": \"b.example\"},\n"
         "{\"type\": \"domain\", \"to_ids\": true, \"deleted\": true, \"value\": \"c.example\"},\n"
         "{\"type\": \"filename\", \"to_ids\": true, \"value\": \"notes.zip\"}],\n"
         "\"RelatedEvent\": [{\"Event\": {\"Attribute\": [{\"type\": \"domain\", \"to_ids\": true, "
         "\"value\": \"d.example\"}]}}],\n"
         "\"Object\": [{\"Attribute\": [{\"type\": \"url\", \"to_ids\": true, \"value\": "
         "\"http:\\/\\/e.example\\/x\"}]}]}}]}\n",
         3, "a.example 192.0.2.1 192.0.2.2 e.example/x", "b.example c.example notes.zip d.example"},
        {NULL,
         "{\"type\": \"domain\", \"to_ids\": true, \"value\": \"a.example\"}\n"
         "{\"type\": \"domain\", \"to_ids\": false, \"value\": \"b.example\"}\n",
         1, "a.example", "b.example"},
        {NULL,
         "{\"name\": \"x\", \"type\": \"hostname\", \"list\": [\"a.example\", \".b.example\"]}\n",
         0, "x.a.example x.b.example", ""},
        {NULL, "{\"name\": \"x\", \"type\": \"string\", \"list\": [\"a.example\"]}\n", 0,
         "a.example", "x.a.example"},
        {"remote-domains",
         "{\"denied-remote-hosts\": [\"a.example\"], \"rules\": [\n"
         "{\"action\": \"deny\", \"process\": \"any\", \"remote-domains\": \"b.example\"},\n"
         "{\"action\": \"allow\", \"process\": \"any\", \"remote-domains\": [\"ok.b.example\", "
         "\"c.example\"]},\n"
         "{\"action\": \"deny\", \"process\": \"any\", \"remote-addresses\": \"192.0.2.1, "
         "198.51.100.0/24\"},\n"
         "{\"action\": \"deny\", \"process\": \"/bin/app\", \"remote-hosts\": \"d.example\"},\n"
         "{\"process\": \"any\", \"remote-hosts\": \"e.example\"}]}\n",
         2, "a.example x.b.example 192.0.2.1 198.51.100.9",
         "x.a.example ok.b.example c.example d.example e.example"},
        {"domain",
         "{\"version\": 3, \"rules\": [\n"
         "{\"domain\": \"a.example\", \"domain_suffix\": [\"b.example\", \".c.example\"], "
         "\"ip_cidr\": [\"192.0.2.0/24\"]},\n"
         "{\"domain_regex\": \"(^|\\\\.)d\\\\.example$\", \"domain_keyword\": [\"ads\"], "
         "\"invert\": false},\n"
         "{\"domain\": [\"e.example\"], \"invert\": true},\n"
         "{\"domain\": [\"f.example\"], \"port\": 443}]}\n",
         3, "a.example b.example x.b.example x.c.example 192.0.2.9 x.d.example",
         "x.a.example c.example e.example f.example"},
        {"2",
         "# rules\n"
         "DOMAIN-SUFFIX,a.example\n"
         "DOMAIN-KEYWORD,b.example\n",
         1, "x.a.example", "b.example"},
        {"4", "nic|ZZ|ipv4|192.0.2.0|256|20200101|assigned\n", 0, "192.0.2.9", ""},
    };
    check_feeds(feeds, COUNT_OF(feeds));
}

TEST(a_columns_number_leaves_plain_lists_alone) {
    static const struct feed feeds[] = {
        {"1",
         "a.example\n"
         "||b.example^\n"
         "192.0.2.0/24 ; why\n"
         "http://c.example/x,1\n",
         0, "a.example x.b.example 192.0.2.9 c.example/x,1", ""},
        {"2",
         "! Title\n"
         "a.example\n"
         "||b.example^$script,image\n||b.example^\n"
         "@@|ok.b.example|\n",
         1, "a.example x.b.example", "ok.b.example"},
        {"2",
         "DOMAIN,a.example,malware\n"
         "IP,192.0.2.1,scanner\n",
         0, "a.example 192.0.2.1", ""},
    };
    check_feeds(feeds, COUNT_OF(feeds));
}

TEST(a_name_and_its_wildcard_in_a_zone_are_one_entry) {
    const bloomline_blocklist *list = compile("*.a.example CNAME .\nA.example CNAME .\n");
    CHECK_EQUAL(entry_count(list), 1);
    CHECK_VERDICT(list, "a.example", "*.a.example");
}

TEST(subdomains_alone_leave_the_name_to_other_entries) {
    const bloomline_blocklist *list =
        compile("*.*.a.example\nhttp://a.example/x\n*.*.b.example\nb.example\n");
    CHECK_VERDICT(list, "x.y.a.example", "*.*.a.example");
    CHECK_VERDICT(list, "a.example", "-");
    CHECK_VERDICT(list, "a.example/x", "a.example/x");
    CHECK_VERDICT(list, "b.example", "b.example");
}

TEST(rules_undo_those_of_other_lists_even_after_a_build) {
    bloomline_blocklist_builder *builder = new_builder();
    CHECK_OK(add_list(builder, "first",
                      "||a.example^\n||b.example^\n*.b.example\n||c.example^$important", 0, NULL));
    bloomline_blocklist *early;
    CHECK_OK(bloomline_blocklist_build(&early, builder, NULL));
    CHECK_VERDICT(early, "a.example", "*.a.example");
    bloomline_blocklist_free(early);
    CHECK_OK(
        add_list(builder, "second", "||a.example^$badfilter\n||b.example^$badfilter", 0, NULL));
    CHECK_TEXT(bloomline_blocklist_builder_forms(builder), "Adblock rules");
    CHECK_OK(add_list(builder, "friends", "@@||c.example^", BLOOMLINE_LIST_ALLOW, NULL));
    const bloomline_blocklist *list = finish(builder, 0);
    CHECK_VERDICT(list, "a.example", "-");
    CHECK_VERDICT(list, "b.example", "*.b.example");
    CHECK_VERDICT(list, "c.example", "@@*.c.example");
}

TEST(a_document_gives_all_its_chosen_arrays_and_may_be_one_long_line) {
    static const char *const columns[] = {"v4", "v6"};
    const char *text =
        repeat("{\"v6\":[\"2001:db8::1\"],\"v4\":[", "\"192.0.2.1\",", 100000, "\"192.0.2.2\"]}");
    bloomline_list_options options = BLOOMLINE_LIST_OPTIONS_INIT;
    options.columns = columns;
    options.column_count = COUNT_OF(columns);
    bloomline_blocklist_builder *builder = new_builder();
    CHECK_OK(bloomline_blocklist_add_text(builder, "list", text, strlen(text), &options));
    CHECK_EQUAL(entry_count(finish(builder, 0)), 3);
}

TEST(an_empty_feed_is_told_from_one_that_was_not_understood) {
    static const char *const empty[][2] = {{"# nothing today\n", NULL},
                                           {"first_seen,dst_ip,port\n", NULL},
                                           {"id,url\n", "url"},
                                           {"id,url\n", "ip"},
                                           {"id,url\n", "2"},
                                           {"Start\tEnd\n", NULL},
                                           {"#fields\tindicator\ttype\n", "indicator"},
                                           {"$TTL 1\n@ SOA a. b. 1 2 3 4 5\n", NULL},
                                           {"create a hash:net\n", NULL},
                                           {"add bans 192.0.2.1 timeout 9\n", NULL},
                                           {"Hashes\nd41d8cd98f00b204e9800998ecf8427e\n", NULL},
                                           {"ioc,x\nd41d8cd98f00b204e9800998ecf8427e,1\n", "ioc"},
                                           {"a.zip\tIntel::FILE_NAME\t-\n", NULL},
                                           {"{\"prefixes\": []}", "ip"},
                                           {"{\"type\": \"metadata\"}", "cidr"},
                                           {"[]", NULL}};
    static const char *const faulty[][2] = {{"404: Not Found", NULL},
                                            {"Your IP is blocked, sorry", NULL},
                                            {"{\"error\": \"slow down\"}", "ip"},
                                            {"id,url\n1,a.example\n", "ip"},
                                            {"a.example,url\nb.example,url\n", "url"},
                                            {"{\"a\": [{\"b\": \"192.0.2.1\", \"c\": []}]}", "ip"}};
    for (size_t i = 0; i < COUNT_OF(empty); i++) {
        CHECK_THAT(try_list(empty[i][0], BLOOMLINE_LIST_MAY_BE_EMPTY, empty[i][1]) == BLOOMLINE_OK,
                   "%s gave %s", empty[i][0], notices);
        CHECK_NOTICE("the list is empty");
        CHECK_STATUS(try_list(empty[i][0], 0, empty[i][1]), BLOOMLINE_ERROR_INPUT);
    }
    for (size_t i = 0; i < COUNT_OF(faulty); i++)
        CHECK_THAT(try_list(faulty[i][0], BLOOMLINE_LIST_MAY_BE_EMPTY, faulty[i][1]) ==
                       BLOOMLINE_ERROR_INPUT,
                   "%s", faulty[i][0]);
}

TEST(appended_utf16_is_refused) {
    static const char text[] =
        "a.example\nb.example\nc.example\nd.example\ne.example\nf.example\ng.example\n"
        "h\0.\0e\0x\0a\0m\0p\0l\0e\0\n\0";
    bloomline_blocklist_builder *builder = new_builder();
    CHECK_STATUS(bloomline_blocklist_add_text(builder, "list", text, sizeof text - 1, NULL),
                 BLOOMLINE_ERROR_INPUT);
    bloomline_blocklist_builder_free(builder);
}

TEST(the_first_nginx_rule_that_matches_decides) {
    for (size_t trial = 0; trial < 50; trial++) {
        char text[1024] = "", *end = text;
        int expected[64] = {0};
        for (size_t rules = 1 + random_below(20); rules--;) {
            const unsigned bits = (unsigned)random_below(6),
                           first = (unsigned)random_below(64) >> bits << bits;
            const bool denies = random_below(2);
            end += sprintf(end, "%s 192.0.2.%u/%u;\n", denies ? "deny" : "allow", first, 32 - bits);
            for (unsigned i = first; i < first + (1U << bits); i++)
                if (!expected[i]) expected[i] = denies ? 1 : -1;
        }
        const bloomline_blocklist *list = compile(text);
        for (uint32_t i = 0; i < COUNT_OF(expected); i++) {
            const uint32_t address = 0xC0000200 + i;
            uint64_t listed;
            CHECK_OK(bloomline_blocklist_check_ipv4(list, &address, 1, &listed, NULL));
            CHECK_THAT(listed == (expected[i] == 1), "%u in:\n%s", i, text);
        }
    }
}
