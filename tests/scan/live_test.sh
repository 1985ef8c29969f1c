#!/usr/bin/env bash
# bloomline scan -i, on the interfaces of a network namespace that this script makes.
# shellcheck source=tests/scan/common.sh
source "$(dirname "$0")/common.sh"

if [[ ${1-} != inside ]]; then
    unshare --map-root-user --net ip link set lo up 2>/dev/null ||
        skip "cannot make a network namespace (needs the privilege, unshare and ip)"
    exec unshare --map-root-user --net bash "$0" inside
fi
ip link set lo up

send() { echo hello >"/dev/udp/$1/${2-9}"; }

start() {
    : >messages
    "$BLOOMLINE" scan list "$@" >lines 2>messages &
    started
    await messages 'listening on'
}

# make_link NAME NETWORK: what is sent to NETWORK.2 leaves through a new interface.
make_link() {
    ip link add "$1" type veth peer name "$1-peer" 2>/dev/null || skip "cannot make a veth pair"
    ip address add "$2.1/24" dev "$1"
    ip link set "$1-peer" up
    ip link set "$1" up
    ip neighbour add "$2.2" lladdr 02:00:00:00:00:02 dev "$1"
    local tries
    for ((tries = 0; tries < 1200; tries++)); do
        [[ $(ip link show "$1") == *'state UP'* ]] && return
        sleep 0.05
    done
}

test_a_lone_packet_is_flushed_and_a_signal_loses_none() {
    compile 127.0.0.66
    start -i lo -w out --match destination
    send 127.0.0.2
    send 127.0.0.66
    await lines 127.0.0.66
    expect_equal "$(bloomline scan list -r out -c 2>/dev/null)" 1
    send 127.0.0.66
    stop INT 0
    expect_text messages '2 selected, 0 not IP, 0 undecoded, 0 dropped'
    bloomline scan list -r out 2>/dev/null | cut -f2- | diff - <(cut -f2- lines)
}

test_sighup_takes_a_good_list_and_refuses_a_bad_one() {
    compile 127.0.0.66
    start -i any --match destination
    echo damaged >list
    signal HUP
    await messages 'keeping the old list'
    send 127.0.0.77
    send 127.0.0.66
    await lines 127.0.0.66
    compile 127.0.0.77
    signal HUP
    await messages reloaded
    send 127.0.0.66
    send 127.0.0.77
    stop TERM 0
    expect_equal "$(cut -f6 lines | xargs)" '127.0.0.66 127.0.0.77'
}

# The reader takes two batches, so that the signal is seen, and then stalls past the time for
# draining. That leaves packets in the kernel's buffer.
test_a_backlog_is_scanned_before_the_end() {
    compile 127.0.0.66
    mkfifo lines
    : >stage
    {
        await stage stopping
        awk 'NR == 9000 { system("sleep 1") } END { print NR }' >count
    } <lines &
    local reader=$! i
    start -i lo --match destination --buffer-size 100M
    for ((i = 0; i < 25000; i++)); do send 127.0.0.66; done
    echo stopping >stage
    stop TERM 0
    wait "$reader"
    expect_text messages '25000 selected'
    expect_equal "$(cat count)" 25000
}

test_drops_are_counted() {
    compile 127.0.0.66
    start -i lo --buffer-size 1M --stats 50ms
    signal STOP
    for _ in {1..200}; do dd if=/dev/zero bs=30000 count=1 status=none >/dev/udp/127.0.0.2/9; done
    signal CONT
    await messages '"dropped":[1-9].*"final":false'
    stop TERM 1
    grep -qE ', [1-9][0-9]* dropped' messages || fail "$(cat messages)"
}

test_two_interfaces_go_into_one_pcapng_file() {
    compile 127.0.0.66 192.0.2.2
    make_link left 192.0.2
    start -i lo -i left -H -w out -f 'udp port 9'
    send 127.0.0.66
    await lines 127.0.0.66
    send 192.0.2.2 10
    send 192.0.2.2
    stop TERM 0
    expect_equal "$(cut -f1,6,9,10 lines | xargs)" '1 127.0.0.66 lo 1 2 192.0.2.2 left 1'
    expect_text messages '2 packets, 2 selected'
    bloomline scan list -r out 2>/dev/null | diff - <(cut -f-8 lines)
}

test_interfaces_may_have_different_links() {
    compile 127.0.0.66
    start -i lo -i any -w out -f udp
    send 127.0.0.66
    stop TERM 0
    expect_equal "$(bloomline scan list -r out -c 2>/dev/null)" 2
}

test_an_interface_that_goes_leaves_its_packets_and_the_others_go_on() {
    compile 127.0.0.66 198.51.100.2
    make_link brief 198.51.100
    start -i brief -i lo -f udp
    for _ in {1..50}; do send 198.51.100.2; done
    ip link delete brief
    await messages 'bloomline: brief: '
    send 127.0.0.66
    stop TERM 2
    expect_text messages '51 packets, 51 selected, 0 not IP, 0 undecoded, 0 dropped'

    make_link brief 198.51.100
    start -i brief -f udp -j 2
    for _ in {1..50}; do send 198.51.100.2; done
    ip link delete brief
    finish 2
    expect_equal "$(wc -l <lines)" 50
}

test_a_log_survives_both_ways_of_rotating_it() {
    compile 127.0.0.66
    mkdir logs
    echo earlier >logs/hits
    start -i lo -f udp --log logs/hits --append
    send 127.0.0.66
    await logs/hits '^1'
    mv logs old
    signal HUP
    await messages 'keeping the old log'
    send 127.0.0.66
    await old/hits '^2'
    mkdir logs
    : >messages
    signal HUP
    await messages reloaded
    send 127.0.0.66
    await logs/hits '^3'
    : >logs/hits
    send 127.0.0.66
    stop TERM 0
    expect_equal "$(cut -f1 old/hits logs/hits | xargs)" 'earlier 1 2 4'
}

test_a_signal_ends_a_scan_whose_output_is_blocked() {
    compile 127.0.0.66
    mkfifo lines
    exec 3<>lines
    start -i lo -f udp -w out
    for _ in {1..3000}; do send 127.0.0.66; done
    stop TERM 2
    expect_text messages 'standard output: it was blocked'
    expect_text messages '3000 packets, 3000 selected'
    expect_equal "$(bloomline scan list -r out -c 2>/dev/null)" 3000
}

# send_flows COUNT: datagrams from as many ports, each listed and then followed by a clean one.
send_flows() {
    local i
    for ((i = 0; i < $1; i++)); do
        exec 4>/dev/udp/192.0.2.2/53
        printf '\x00\x01\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\003bad\7example\x00\x00\x01\x00\x01' >&4
        printf '\x00\x01\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\2ok\7example\x00\x00\x01\x00\x01' >&4
        exec 4>&-
    done
}

test_threads_keep_flows_whole_and_count_exactly() {
    compile bad.example
    make_link shared 192.0.2
    start -i shared -i shared-peer -j 3 -f udp --flows -H -w out --summary --stats 20ms \
        --buffer-size 16M
    send_flows 200
    await messages '"packets":800,"selected":800,'
    signal HUP
    await messages reloaded
    send_flows 100
    stop TERM 0
    ip link delete shared
    expect_text messages '1200 packets, 1200 selected, 0 not IP, 0 undecoded, 0 dropped'
    expect_equal "$(tail -1 lines)" $'1200\tbad.example\tfeed.txt'
    head -n -1 lines | cut -f1 | diff - <(seq 1200)
    expect_equal "$(bloomline scan list -r out -c 2>/dev/null)" 600
}

test_threads_that_start_under_traffic_see_no_packet_twice() {
    compile 127.0.0.66
    local test=$BASHPID i=0
    while kill -0 $test 2>/dev/null; do echo "number $((i++))" >/dev/udp/127.0.0.66/9; done &
    local sender=$!
    start -i lo -j 32 --buffer-size 2M -f udp -w out
    await lines '^100'
    kill "$sender"
    stop TERM 0
    expect_equal "$(grep -ao 'number [0-9]*' out | sort | uniq -d)" ''
}

test_a_signal_ends_threads_whose_output_is_blocked() {
    ! grep -q __tsan_init "$BLOOMLINE" || skip "it hangs under ThreadSanitizer, which holds signals back"
    compile 127.0.0.66
    mkfifo lines
    exec 3<>lines
    start -i lo -j 4 -f udp
    for _ in {1..3000}; do send 127.0.0.66; done
    stop TERM 2
    expect_text messages '3000 packets, 3000 selected'
}

test_a_missing_interface_is_an_error() {
    compile 127.0.0.66
    expect_error 'nothing0' bloomline scan list -i nothing0 -w out
    expect_error 'nothing0' bloomline scan list -i nothing0 -i lo -w out
    expect_error 'syntax error' bloomline scan list -i lo -f 'port and' -w out
    [[ ! -e out ]]
}

run_tests
