#!/usr/bin/env bash
# bloomline scan as a sensor, on files and pipes. $1 is the folder that scan_fixtures filled.
# shellcheck source=tests/scan/common.sh
source "$(dirname "$0")/common.sh"
captures=$1

make_list() { compile 203.0.113.8/29 2001:db8:bad::/48 bad.example http://files.example/bad/; }

# columns LIST OPTION...
columns() { bloomline scan "${@:2}" 2>/dev/null | cut "-f$1" | xargs; }

test_a_wildcard_of_compressed_captures_names_each_hit() {
    make_list
    gzip <"$captures/all.pcap" >a.pcap.gz
    gzip <"$captures/all.pcapng" >$'b\t.pcap.gz'
    expect_exit 0 bloomline scan list -r ./*.pcap.gz -H --match dns
    expect_equal "$(cut -f1,9,10 stdout)" $'4\t./a.pcap.gz\t4\n14\t./b\\x09.pcap.gz\t4'
    expect_exit 0 bloomline scan -r ./*.pcap.gz list --origin --json --match dns
    expect_text stdout '"question":null,"origin":"./b\t.pcap.gz","origin_packet":4}'
    expect_equal "$(columns 1 list -r - --match dns < <(cat a.pcap.gz))" 4
}

test_captures_keep_the_order_of_the_command_line() {
    make_list
    for name in a b c d; do cp "$captures/all.pcap" $name; done
    expect_equal "$(columns 9 list -r d a -r c b -H --match dns)" 'd a c b'
    expect_equal "$(columns 9 -r d list -r c -H --match dns)" 'd c'
    expect_equal "$(columns 9 list -r d -H --match dns a)" 'd a'
    expect_error 'overwrite an input' bloomline scan list -r a b -w b
    expect_error 'name a blocklist' bloomline scan -r a
    expect_error 'after -f' bloomline scan list -i none port 53
}

test_a_bad_capture_is_named_and_the_others_are_scanned() {
    make_list
    gzip <"$captures/all.pcap" | head -c -9 >cut.gz
    expect_error 'cut.gz: ' bloomline scan list -r cut.gz missing "$captures/all.pcap" -H
    expect_text stderr 'missing: No such file'
    expect_equal "$(grep -c all.pcap stdout)" 5
}

test_an_expression_narrows_files_and_keeps_their_numbers() {
    make_list
    for format in pcap big.pcap pcapng; do
        expect_exit 0 bloomline scan list -r "$captures/all.$format" -f 'udp and not ip6' -w out
        expect_equal "$(cut -f1 stdout | xargs)" '2 4'
        expect_text stderr '2 packets, 2 selected'
        expect_equal "$(columns 5 list -r out)" 'source dns'
    done
    expect_equal "$(columns 1 list -r "$captures/all.pcap" -v --filter 'port 443')" '1 6 8'
    echo precious >out
    expect_error 'syntax error' bloomline scan list -r "$captures/all.pcap" -f 'port and' -w out
    expect_equal "$(cat out)" precious
    expect_error 'link type 101' bloomline scan list -r "$captures/all.pcapng" -f 'ether broadcast'
}

test_a_line_a_flow_still_selects_every_packet() {
    compile 198.51.100.2
    expect_exit 0 bloomline scan list -r "$captures/all.pcap" --per-flow -w out
    expect_equal "$(cut -f1 stdout | xargs)" '1 4 9'
    expect_equal "$(columns 1 list -r out -c)" 6
    expect_equal "$(columns 1 list -r "$captures/all.pcap" --per-flow --flow-timeout 4s)" '1 4 6 9'
    expect_equal "$(columns 1 list -r "$captures/all.pcap" --per-flow -v)" '2 3 5 10'
    make_list
    expect_equal "$(columns 1 list -r "$captures/all.pcap" --per-flow --flows)" '2 3 4 7 9'
}

test_decryption_secrets_are_copied_only_on_request() {
    make_list
    local section='\n\r\r\n\x1c\0\0\0\x4d\x3c\x2b\x1a\x01\0\0\0\xff\xff\xff\xff\xff\xff\xff\xff\x1c\0\0\0'
    printf '%b' "$section" '\n\0\0\0\x20\0\0\0KSLT\x0c\0\0\0SECRET 1234\n\x20\0\0\0' |
        cat - "$captures/all.pcapng" >keys.pcapng
    expect_exit 0 bloomline scan list -r keys.pcapng -w without
    expect_exit 0 bloomline scan list -r keys.pcapng -w with --keep-secrets
    expect_equal "$(grep -c SECRET without with | xargs)" 'without:0 with:1'
    expect_equal "$(columns 6 list -r without --match dns)" BAD.example
    expect_error 'needs -w' bloomline scan list -r keys.pcapng --keep-secrets
}

test_the_summary_counts_by_entry() {
    make_list
    expect_exit 0 bloomline scan list -r "$captures/all.pcap" --flows --summary -q
    tr ' ' '\t' <<'END' | diff - stdout
3 bad.example feed.txt
1 2001:db8:bad::/48 feed.txt
1 203.0.113.8/29 feed.txt
1 files.example/bad/ feed.txt
END
    expect_exit 0 bloomline scan list -r "$captures/all.pcap" --summary --json --match dns,sni
    expect_equal "$(tail -n +3 stdout)" '{"packets":2,"entry":"bad.example","list":"feed.txt"}'
    compile 10.0.{0..3}.{1..250}
    expect_exit 0 bloomline scan list -r "$captures/many.pcap" "$captures/many.pcap" --summary -q
    expect_equal "$(cut -f1 stdout | uniq -c | xargs)" '1000 2'
    expect_error 'excludes -v' bloomline scan list -r - --summary -v
}

test_a_log_is_appended_to_only_when_asked() {
    make_list
    for option in --append --append --json; do
        bloomline scan list -r "$captures/all.pcap" --log log $option 2>/dev/null
        wc -l <log
    done >lengths
    expect_equal "$(xargs <lengths)" '5 10 5'
    expect_error 'needs --log' bloomline scan list -r - --append
    expect_error 'needs --stats' bloomline scan list -r - --stats-log counts
}

test_a_silent_pipe_still_gets_counts_rotation_and_a_summary() {
    make_list
    mkfifo input
    "$BLOOMLINE" scan list -r input --log log --summary --stats 10ms --stats-log counts 2>messages &
    started
    exec 3>input
    cat "$captures/all.pcap" >&3
    await counts '"packets":10,"selected":5,"not_ip":1,"undecoded":1,"dropped":0,.*"final":false}$'
    mv log log.1
    mv counts counts.1
    compile other.example bad.example
    signal HUP
    await messages reloaded
    tail -c +25 "$captures/all.pcap" >&3
    await counts '"packets":20'
    stop TERM 143
    expect_equal "$(cut -f1 log.1 | xargs)" '2 3 4 7 9'
    expect_equal "$(head -3 log | cut -f1,7 | xargs)" '14 bad.example 17 bad.example 4'
    expect_equal "$(wc -l <log)" 6
    tail -1 counts | grep -q '"final":true'
    expect_text messages '20 packets, 7 selected'
}

test_answers_are_part_of_all_and_of_neither_names_nor_addresses() {
    compile bad.example 203.0.113.9 2001:db8:bad::1
    local answers='answer bad.example answer 203.0.113.9 answer 2001:db8:bad::1'
    expect_equal "$(columns 5,6 list -r "$captures/answers.pcap")" "$answers"
    expect_equal "$(columns 5,6 list -r "$captures/answers.pcap" --match all)" "$answers"
    expect_equal "$(columns 5,6 list -r "$captures/answers.pcap" --match answer)" "$answers"
    expect_exit 1 bloomline scan list -r "$captures/answers.pcap" --match names,addresses
}

test_a_hit_on_an_answer_names_the_question() {
    compile 203.0.113.9
    expect_equal "$(columns 6,9 list -r "$captures/answers.pcap")" '203.0.113.9 a.example'
    expect_exit 0 bloomline scan list -r "$captures/answers.pcap" --json
    expect_text stdout '"question":"a.example"'
}

test_json_names_every_list_that_holds_a_hit() {
    printf '%s\n' 203.0.113.0/24 '*.files.example' >wide
    printf '%s\n' 203.0.113.9 files.example/bad/ bad.example >narrow
    bloomline compile -q -o list wide narrow
    expect_exit 0 bloomline scan list -r "$captures/all.pcap" --json --match source,dns,http
    expect_equal "$(grep -o '"lists":[^]]*' stdout | tr -d '"' | xargs)" \
        'lists:[wide,narrow lists:[narrow lists:[wide,narrow'
}

test_a_name_lost_to_the_snap_length_is_undecoded() {
    make_list
    expect_exit 1 bloomline scan list -r "$captures/snapped.pcap"
    expect_text stderr '2 packets, 0 selected, 0 not IP, 2 undecoded'
}

test_a_scan_goes_on_where_no_thread_can_be_made() {
    compile 10.0.0.1
    { cat "$captures/many.pcap" && for _ in {1..79}; do tail -c +25 "$captures/many.pcap"; done; } >long
    # A new thread's stack would be larger than the address space.
    ! grep -q '__[at]san_init' "$BLOOMLINE" || skip "a sanitizer cannot run with such a stack"
    ulimit -s $((1 << 38)) 2>/dev/null || skip "the limit of the stack cannot be raised"
    expect_equal "$(columns 1 list -r long -c)" 80
}

run_tests
