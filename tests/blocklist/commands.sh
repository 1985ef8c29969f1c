#!/usr/bin/env bash
# bloomline compile and bloomline check.
# shellcheck source=tests/support/check.sh
source "$(dirname "$0")/../support/check.sh"

test_check_prints_listed_lines_unchanged_and_exits_like_grep() {
    printf '192.0.2.0/24\n*.bad.example\n' >list
    expect_exit 0 bloomline compile -o compiled list
    expect_equal "$(cat stdout)" ""
    expect_text stderr "list: 2 taken, 0 skipped"
    expect_text stderr "1 IPv4 range, 1 name with subdomains"
    printf '192.0.2.9\ngood.example\nHTTP://WWW.Bad.Example./x\n' >texts
    expect_equal "$(bloomline check compiled texts)" $'192.0.2.9\nHTTP://WWW.Bad.Example./x'
    expect_equal "$(bloomline check -v compiled <texts)" good.example
    expect_equal "$(bloomline check -c compiled texts texts)" 4
    expect_exit 1 bloomline check compiled <<<good.example
    expect_equal "$(bloomline check -c <(cat compiled) texts)" 2
}

test_explain_names_the_entry_and_its_list() {
    echo '192.0.2.0/24' >$'odd\tname'
    echo '192.0.2.7' >friends
    bloomline compile -q -o compiled --allow friends $'odd\tname' - <<<'bad.example'
    printf '192.0.2.1\n192.0.2.7\nbad.example\ngood.example\n' >texts
    expect_equal "$(bloomline check --explain compiled texts)" \
        $'192.0.2.1\t192.0.2.0/24\todd\\x09name\nbad.example\tbad.example\t(standard input)'
    expect_equal "$(bloomline check -ev compiled texts)" \
        $'192.0.2.7\t192.0.2.7\tfriends\ngood.example\t\t'
    expect_equal "$(bloomline check -ec compiled texts)" 2
}

test_skips_are_reported_and_strict_keeps_the_old_file() {
    printf 'a.example\n||b.example^%s\nx\033[2J\n' "\$script" >list
    expect_exit 0 bloomline compile -o compiled list
    expect_text stderr "list:2: skipped: an Adblock rule with options: ||b.example^"
    expect_text stderr '\x1'
    expect_text stderr "1 taken, 2 skipped"
    cp compiled before
    expect_error "list:2: skipped" bloomline compile -q --strict -o compiled list
    cmp compiled before
}

test_feeds_with_different_columns_compile_together() {
    printf 'id;URL\r\n1;http://a.example/x\r\n' >feed.csv
    echo '{"cidr": "192.0.2.0/24"}' >feed.json
    echo '0.0.0.0 b.example' >hosts
    bloomline compile -q --strict -o compiled --column url --column cidr feed.csv feed.json hosts
    expect_equal "$(printf 'a.example/x\n192.0.2.1\nb.example\n' | bloomline check -c compiled)" 3
    expect_error "looks like CSV" bloomline compile -o compiled feed.csv
}

test_several_columns_each_give_entries_but_alternatives_must_not_meet() {
    printf 'name,ip\na.example,192.0.2.1\n,192.0.2.2\n' >feed.csv
    echo '{"name": "b.example", "ip": "192.0.2.3"}' >feed.json
    bloomline compile -q --strict -o compiled --subdomains --columns name,ip feed.csv feed.json
    expect_equal "$(printf '%s\n' x.{a,b}.example 192.0.2.{1..4} | bloomline check -c compiled)" 5
    expect_error "take both with --columns" bloomline compile -o x --column name --column ip feed.csv
    expect_error "take both with --columns" bloomline compile -o x --column name --column ip feed.json
    printf 'a;b,c.example\n' >tie
    expect_error "--delimiter" bloomline compile -o x --column 2 tie
    bloomline compile -q -o compiled --column 2 --delimiter , tie
    bloomline check compiled <<<c.example
}

test_exceptions_stay_in_their_list_and_shared_ones_are_counted() {
    printf '||ads.example^\n||c2.example^\n@@||example^\n' >ads
    printf 'c2.example\n*.bad.example\nold.example\n' >malware
    printf 'old.example\nok.bad.example\n' >friends
    echo '*.c2.example' >extra
    expect_exit 0 bloomline compile -o compiled --allow friends ads malware extra
    expect_text stderr "friends: applies to all lists, and cleared 1 of their entries; it cut 1 hole"
    expect_equal "$(printf '%s\r\n' c2.example ads.example | bloomline check --json compiled)" \
        '{"text":"c2.example","entry":"c2.example","list":"malware","lists":["malware","extra"]}'
    expect_exit 0 bloomline compile -o compiled --share-exceptions ads malware
    expect_text stderr "ads: applies to all lists, and cleared 5 of"
    expect_exit 1 bloomline check compiled <<<c2.example
}

test_filter_only_is_small_and_finds_every_name() {
    seq -f 'host-%g.example' 20000 >list
    bloomline compile -q -o exact list
    expect_exit 0 bloomline compile --filter-only -p 0.1% -o small list
    expect_text stderr "at most 0.001 false hits a lookup"
    (($(wc -c <small) * 10 < $(wc -c <exact))) || fail "the file is not small"
    expect_equal "$(bloomline check -c small list)" 20000
    bloomline compile -q --filter-only --static -p 0.1% -o smaller list
    (($(wc -c <smaller) < $(wc -c <small))) || fail "the static filter is not smaller"
    expect_equal "$(bloomline check -c smaller list)" 20000
    (($(sed 's/^/not-/' list | bloomline check -c smaller) < 50)) || fail "too many false hits"
    bloomline compile -q --filter-only -p 1e-11 -o small list
    bloomline compile -q --filter-only --static -p 1e-11 -o smaller list
    cmp small smaller
}

test_threads_keep_the_order_of_many_lines() {
    awk 'BEGIN { for (i = 0; i < 200000; i++) print 11 "." int(i / 65536) "." int(i / 256) % 256 "." i % 256 }' >all
    awk 'NR % 7 == 0' all >list
    bloomline compile -q -o compiled list
    bloomline check -j 3 compiled all | cmp - list
}

test_an_empty_feed_is_a_warning_and_the_forms_are_named() {
    echo '# Nothing today.' >comments
    echo 'first_seen,dst_ip,port' >header
    printf '0.0.0.0 a.example\n||b.example^\nOne title\nAnd more\nAnd more\n' >list
    : >blank
    expect_exit 0 bloomline compile -o compiled blank comments header list
    expect_text stderr "comments: warning: the list is empty"
    expect_text stderr "header: warning: the list is empty"
    expect_text stderr "list: warning: most of the list was skipped"
    expect_text stderr "list: read as hosts lines, Adblock rules"
}

test_a_compressed_list_is_read_and_a_cut_one_refused() {
    seq -f 'host-%g.example' 20000 >list
    gzip -k list
    bloomline compile -q -o plain - <list
    bloomline compile -q -o packed - <list.gz
    cmp plain packed
    head -c 20000 list.gz >cut.gz
    expect_error "cut.gz: " bloomline compile -o packed cut.gz
    cmp plain packed
}

test_info_describes_a_blocklist() {
    printf '192.0.2.1\n192.0.2.0/24\n*.a.example\n' >'say "list"'
    bloomline compile -q -o compiled 'say "list"'
    expect_exit 0 bloomline info compiled
    expect_text stdout "ipv4_ranges     1"
    expect_text stdout 'list            say "list"'
    expect_exit 0 bloomline info --json compiled
    expect_text stdout '{"kind": "blocklist", "ipv4_addresses": 1, '
    expect_text stdout '"lists": ["say \"list\""]}'
}

test_errors_name_their_cause() {
    echo a.example >list
    printf 'a\0.\0b\0\n\0' >wide
    echo 'Too many requests' >refusal
    expect_error "-o BLOCKLIST" bloomline compile list
    expect_error "--filter-only" bloomline compile -o compiled -p 0.1 list
    expect_error "missing: No such file" bloomline compile -o compiled list missing
    expect_error "Is a directory" bloomline compile -o compiled .
    expect_error "UTF-16" bloomline compile -o compiled wide
    expect_error "refusal: no entries" bloomline compile -o compiled list refusal
    expect_error "limit of 1 MiB" bloomline compile -o compiled <(tr '\0' x </dev/zero || true)
    [[ ! -e compiled ]] || fail "a failed compile left a file"
    expect_error "No such file" bloomline compile -o missing/compiled list
    expect_error "would overwrite" bloomline compile -o list ./list
    # shellcheck disable=SC2094
    expect_error "would overwrite" bloomline compile -o list - <list
    expect_equal "$(cat list)" a.example
    expect_error "not a blocklist" bloomline check list list
    expect_error "compiled blocklist" bloomline compile -o compiled "$GOLDEN/blocklist-v1.blb"
    head -c 1000 "$GOLDEN/blocklist-v1.blb" >short
    expect_error "short: " bloomline check short list
}

run_tests
