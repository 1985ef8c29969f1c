#!/usr/bin/env bash
# bloomline guard --xdp on a gateway.
# shellcheck source=tests/guard/gateway.sh
source "$(dirname "$0")/gateway.sh"

need_xdp
make_gateway

get() { client curl "${curl_options[@]}" "$@"; }
is_attached() { [[ $(ip link show "$1") == *xdp* ]]; }

# expect_dropped LINE COMMAND...: the command waits in vain, so it is ended when its line is there.
expect_dropped() {
    "${@:2}" >answer &
    await holds lines "$1"
    kill $!
    [[ ! -s answer ]] || fail "it was answered"
}

test_listed_addresses_are_dropped_in_either_direction_with_the_fewest_privileges() {
    printf '%s\n' 10.2.0.0/24 fd02::60-fd02::70 10.1.0.66 >feed.txt
    printf '%s\n' 10.2.0.2 >allowed.txt
    bloomline compile -o list feed.txt --allow allowed.txt 2>/dev/null
    only net_admin bpf perfmon
    start --xdp lan0 --xdp wan0 --xdp lan0
    await holds messages 'guarding wan0 with XDP in native mode'
    expect_text messages 'no names'
    expect_equal "$(get http://10.2.0.2/ 'http://[fd02::2]/')" hellohello
    local curl=(nsenter -t "$client_pid" -n curl "${curl_options[@]}")
    expect_dropped $'destination\t10.2.0.66\t10.2.0.0/24\tfeed.txt' "${curl[@]}" http://10.2.0.66/
    expect_dropped $'destination\tfd02::66' "${curl[@]}" 'http://[fd02::66]/'
    expect_dropped $'source\t10.1.0.66' "${curl[@]}" --interface 10.1.0.66 http://10.2.0.2/
    stop INT
    expect_equal "$(wc -l <"$site/requests")" 2
    ! is_attached lan0 || fail "it is still attached"
}

test_counts_are_exact_and_lines_are_bounded() {
    compile 10.2.0.66
    start --xdp lan0 --log-rate 5 --json
    local began=$SECONDS
    count_arrivals
    client "$traffic" send 10.2.0.66 3000
    client "$traffic" send 10.2.0.2 70
    kill -USR1 "$guard"
    await holds messages '"blocked":3000,'
    stop
    expect_equal "$(arrivals)" 70
    expect_text lines '"destination_port":9,"protocol":17,"field":"destination"'
    (($(wc -l <lines) <= 5 * (SECONDS - began + 2))) || fail "$(wc -l <lines) lines"
}

test_a_dry_run_blocks_nothing() {
    compile 10.2.0.66
    start --xdp lan0 --dry-run --undecoded drop
    expect_equal "$(get http://10.2.0.66/)" hello
    stop
    expect_text lines 10.2.0.66
    expect_text messages 'would be blocked'
}

test_a_reload_loses_nothing_and_lets_nothing_through() {
    compile 10.2.0.66
    start --xdp lan0 -q
    reload_under_load
    compile 192.0.2.1
    reload 'reloaded the list'
    expect_equal "$(get http://10.2.0.66/)" hello
    stop
    expect_text messages " $(cat sent) blocked"
}

test_nothing_stays_attached_after_a_kill_or_a_failed_start() {
    compile 10.2.0.66
    start --xdp lan0
    is_attached lan0
    expect_error 'lan0: another XDP program is attached' bloomline guard list --xdp wan0 --xdp lan0
    expect_error 'nothing0: there is no such interface' bloomline guard list --xdp nothing0
    ! is_attached wan0 || fail "it is still attached"
    clean_up
    ! is_attached lan0 || fail "it is still attached"
    expect_equal "$(get http://10.2.0.66/)" hello
}

test_generic_mode_and_an_interface_that_comes_back() {
    compile 127.0.0.66
    ip link add bridge0 type bridge
    start --xdp lo --xdp bridge0
    await holds messages 'guarding bridge0 with XDP in generic mode'
    ip link delete bridge0
    reload 'reloaded the list'
    ip link add bridge0 type bridge
    await is_attached bridge0
    expect_text messages 'bridge0 is gone'
    "$traffic" send 127.0.0.66 3
    stop
    expect_text messages ' 3 blocked'
}

set_mtu() {
    ip link set lan0 mtu "$1"
    ip link set wan0 mtu "$1"
    client ip link set eth0 mtu "$1"
    server ip link set eth0 mtu "$1"
}

test_jumbo_frames_are_judged_in_native_mode() {
    printf '5.18\n%s\n' "$(uname -r)" | sort -CV || skip "needs Linux 5.18"
    compile 10.2.0.66
    set_mtu 9000
    start --xdp lan0
    await holds messages 'guarding lan0 with XDP in native mode'
    head -c 8000 /dev/zero >jumbo
    count_arrivals
    client bash -c 'cat jumbo >/dev/udp/10.2.0.66/9; cat jumbo >/dev/udp/10.2.0.2/9'
    await holds lines 10.2.0.66
    stop
    expect_text messages ' 1 blocked'
    expect_equal "$(arrivals)" 1
    set_mtu 1500
}

test_a_missing_privilege_is_named() {
    compile 10.2.0.66
    only net_admin bpf
    expect_error 'lacks: CAP_PERFMON' "${as[@]}" "$BLOOMLINE" guard list --xdp lan0
    only net_raw
    expect_error 'CAP_NET_ADMIN, CAP_BPF' "${as[@]}" "$BLOOMLINE" guard list --xdp lan0
}

run_tests
