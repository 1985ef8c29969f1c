#!/usr/bin/env bash
# bloomline scan on files and pipes. $1 is the folder that scan_fixtures filled, and $2 the
# example write_capture.
# shellcheck source=tests/support/check.sh
source "$(dirname "$0")/../support/check.sh"
captures=$1
write_capture=$2
examples=$(dirname "$0")/../../examples

make_list() {
    printf '%s\n' 203.0.113.8/29 2001:db8:bad::/48 bad.example http://files.example/bad/ >feed.txt
    bloomline compile -o list feed.txt 2>/dev/null
}

# selected OPTION...: the numbers of the packets of all.pcap that are selected.
selected() { bloomline scan list -r "$captures/all.pcap" "$@" 2>/dev/null | cut -f1 | xargs; }

# repeat_capture FILE DOUBLINGS: prints a pcap file with its packets 2^DOUBLINGS times over.
repeat_capture() {
    local i
    tail -c +25 "$1" >records
    for ((i = 0; i < $2; i++)); do
        cat records records >doubled
        mv doubled records
    done
    head -c 24 "$1"
    cat records
}

test_prints_a_line_for_each_hit_and_ends_with_counts() {
    make_list
    expect_exit 0 bloomline scan list -r "$captures/all.pcap"
    tr ' ' '\t' >expected <<'END'
2 1700000002.000002000 203.0.113.9 192.0.2.1 source 203.0.113.9 203.0.113.8/29 feed.txt
3 1700000003.000003000 2001:db8::1 2001:db8:bad::1 destination 2001:db8:bad::1 2001:db8:bad::/48 feed.txt
4 1700000004.000004000 192.0.2.1 198.51.100.2 dns BAD.example bad.example feed.txt
7 1700000007.000007000 192.0.2.1 198.51.100.2 sni bad.example bad.example feed.txt
END
    head -4 stdout | diff - expected
    expect_equal "$(tail -n +5 stdout | cut -f1,5,7,8)" $'9\thttp\tfiles.example/bad/\tfeed.txt'
    expect_text stdout 'files.example/bad/\x1b[2J\x09"%FF'
    expect_equal "$(cat stderr)" '10 packets, 5 selected, 1 not IP, 1 undecoded'
}

test_json_lines_keep_hostile_text_as_text() {
    make_list
    expect_exit 0 bloomline scan list -r "$captures/all.big.pcap" --json --flows
    expect_equal "$(head -1 stdout)" '{"packet":2,"time":"1700000002.000000002","source":"203.0.113.9","destination":"192.0.2.1","source_port":7,"destination_port":8,"protocol":17,"field":"source","value":"203.0.113.9","path":null,"entry":"203.0.113.8/29","list":"feed.txt","lists":["feed.txt"],"question":null}'
    expect_text stdout '"field":"flow","value":null,"path":null,"entry":"bad.example"'
    expect_text stdout '"value":"files.example","path":"/bad/\u001B[2J\t\"%FF"'
}

test_selects_by_field_flow_and_inversion() {
    make_list
    expect_equal "$(selected -v)" '1 5 6 8 10'
    expect_equal "$(selected --match source)" '2'
    expect_equal "$(selected --match destination)" '3'
    expect_equal "$(selected --match addresses)" '2 3'
    expect_equal "$(selected --match names)" '4 7 9'
    expect_equal "$(selected --match dns,http --match source)" '2 4 9'
    expect_equal "$(selected --flows)" '2 3 4 7 8 9'
    expect_equal "$(selected --flows -v)" '1 5 6 10'
    expect_equal "$(selected -c)" '5'
    expect_equal "$(selected -q)" ''
    expect_exit 1 bloomline scan list -r "$captures/rest.pcap" -c
    expect_equal "$(cat stdout)" 0
}

test_writes_records_exactly_as_they_were() {
    make_list
    for format in pcap big.pcap pcapng; do
        expect_exit 0 bloomline scan list -r "$captures/all.$format" -w out
        cmp out "$captures/hits.$format"
        expect_equal "$(cut -f1 stdout | xargs)" '2 3 4 7 9'
        expect_exit 0 bloomline scan list -r - -v -w - --log lines < <(cat "$captures/all.$format")
        cmp stdout "$captures/rest.$format"
        expect_equal "$(cut -f1 lines | xargs)" '1 5 6 8 10'
    done
}

test_a_capture_of_many_chunks_keeps_its_order() {
    make_list
    repeat_capture "$captures/all.pcap" 12 >long
    repeat_capture "$captures/hits.pcap" 12 >expected
    expect_exit 0 bloomline scan list -r long -w out
    cmp out expected
    cut -f1 stdout | sort -nuc
    bloomline scan list -r - < <(cat long) 2>/dev/null | cmp - stdout
    expect_error 'No space left' bloomline scan list -r long --log /dev/full
    expect_exit 0 bloomline scan list -r long -q
    expect_text stderr '40960 packets, 20480 selected, 4096 not IP, 4096 undecoded'
    bloomline scan list -r - -w - < <(cat long) 2>/dev/null | cmp - expected
    expect_error 'No space left' bloomline scan list -r long -w /dev/full
}

test_several_captures_count_on() {
    make_list
    expect_equal "$(selected -r "$captures/all.pcapng")" '2 3 4 7 9 12 13 14 17 19'
    expect_exit 0 bloomline scan list -r "$captures/all.pcap" -r "$captures/all.pcap" -w out
    repeat_capture "$captures/hits.pcap" 1 | cmp - out
    expect_error 'all pcapng, or pcap with equal headers' \
        bloomline scan list -r "$captures/all.pcap" -r "$captures/all.pcapng" -w out
}

test_a_cut_capture_keeps_its_earlier_packets() {
    make_list
    for format in pcap pcapng; do
        head -c -5 "$captures/all.$format" >short
        expect_error 'truncated' bloomline scan list -r short -w out
        expect_text stderr '9 packets, 5 selected'
        cmp out "$captures/hits.$format"
    done
}

test_a_slow_pipe_is_answered_at_once() {
    make_list
    mkfifo input output
    "$BLOOMLINE" scan list -r input >output 2>/dev/null &
    exec 4<output 3>input
    cat "$captures/all.pcap" >&3
    read -r -t 30 -u 4 number _
    expect_equal "$number" 2
    exec 3>&-
    wait $!
}

test_an_unknown_link_is_counted_and_named() {
    make_list
    expect_exit 0 bloomline scan list -r "$captures/private-and-ethernet.pcapng" -w out
    expect_text stderr 'link type 147 is not supported'
    expect_text stderr '2 packets, 1 selected, 0 not IP, 1 undecoded'
    expect_equal "$(od -An -tx8 -j16 -N8 out | xargs)" ffffffffffffffff
    expect_error 'no packet has a supported link' bloomline scan list -r "$captures/private.pcap"
}

test_the_demo_list_matches_the_demo_capture() {
    "$write_capture" demo.pcap
    bloomline compile --strict -o list "$examples/demo-list.txt" 2>/dev/null
    expect_exit 0 bloomline scan list -r demo.pcap
    expect_equal "$(cut -f1,5 stdout | xargs)" '2 dns 4 sni 7 http 9 destination'
}

test_mistakes_are_named_and_destroy_nothing() {
    make_list
    cp "$captures/all.pcap" in
    echo precious >out
    expect_error 'either -r CAPTURE or -i INTERFACE' bloomline scan list
    expect_error 'either -r CAPTURE or -i INTERFACE' bloomline scan list -r in -i none
    expect_error 'source, destination' bloomline scan list -r in --match sauce
    expect_error 'need --flows' bloomline scan list -r in --max-flows 5
    expect_error 'limit' bloomline scan list -r in --flows --max-flows 1e12
    expect_error 'from 1 to' bloomline scan list -r in --flows --max-flows 0
    expect_error 'from 1M to 2G' bloomline scan list -i none --buffer-size 3G
    expect_error 'need -i' bloomline scan list -r in --no-promiscuous
    expect_error 'the same file' bloomline scan list -r in -w out --log ./out
    expect_error 'the same file' bloomline scan list -r in -w stdout
    expect_error 'only one of' bloomline scan list -r in -w - -c
    expect_error 'No such file' bloomline scan list -r missing -w out
    expect_error 'Is a directory' bloomline scan list -r . -w out
    expect_error 'not a pcap or pcapng' bloomline scan list -r feed.txt -w out
    expect_error 'feed.txt' bloomline scan feed.txt -r in -w out
    expect_error 'overwrite an input' bloomline scan list -r in -w ./in
    expect_error 'overwrite an input' bloomline scan list -r in --log list
    expect_error 'No such file' bloomline scan list -r in -w missing/out
    expect_error 'No space left' bloomline scan list -r in --log /dev/full
    cmp in "$captures/all.pcap"
    expect_equal "$(cat out)" precious
}

run_tests
