#!/usr/bin/env bash
# bloomline guard --queue on a gateway, with the manual's own rules.
# shellcheck source=tests/guard/gateway.sh
source "$(dirname "$0")/gateway.sh"

need_queues
make_gateway

question='\x01\x01\x01\0\0\x01\0\0\0\0\0\0\x03bad\x07example\0\0\x01\0\x01'

# exchange ADDRESS PORT FILE...: sends each as a datagram from the client, and prints the answer.
exchange() {
    LC_ALL=C client timeout 60 \
        bash -c "exec 3<>/dev/udp/$1/$2 && cat ${*:3} >&3 && dd status=none count=1 <&3"
}

handshake() { client timeout 60 openssl s_client -connect "$1:443" -servername "$2" </dev/null; }

# curl exits 7 when it is refused, 35 when a handshake fails and 56 when it is reset later.
expect_clients_hear() {
    expect_equal "$(fetch http://good.example/)" hello
    expect_exit 56 fetch http://bad.example/unseen
    expect_exit 35 fetch https://bad.example/
    expect_exit 7 client curl "${curl_options[@]}" http://10.2.0.66/unseen
    expect_equal "$(ask good.example) $(ask bad.example)" 'NOERROR NXDOMAIN'
    ! holds "$site/requests" unseen || fail "the server got the request"
    ! holds "$site/questions" bad.example || fail "the server got the question"
}

queued() { awk '{ sum += $8 } END { print sum }' /proc/net/netfilter/nfnetlink_queue; }
server_is_idle() { [[ -z $(server ss -Htn state established) ]]; }

test_real_clients_hear_at_once_over_both_families() {
    compile bad.example 10.2.0.66 fd02::66
    rules 1
    only net_admin net_raw
    start --queue 0
    expect_clients_hear
    local resolver
    for resolver in 10.2.0.2 fd02::2; do
        expect_equal "$(ask BAD.example +noedns) $(ask good.example +tcp)" 'NXDOMAIN NOERROR'
        expect_equal "$(ask bad.example +tcp)" RESET
    done
    resolver=fd02::66
    expect_equal "$(ask good.example)" REFUSED
    expect_exit 0 handshake '[fd02::2]' good.example
    expect_exit 1 handshake '[fd02::2]' bad.example
    expect_text stderr errno=104
    expect_exit 7 client curl "${curl_options[@]}" 'http://[fd02::66]/'
    await server_is_idle
    stop
    expect_text lines $'10.1.0.2\t10.2.0.2\thttp\tbad.example/unseen\tbad.example\tfeed.txt'
    expect_text lines $'fd01::2\tfd02::2\tsni\tbad.example'
}

test_listed_answers_become_nxdomain() {
    compile bad.example 10.2.0.66
    rules 1
    iptables -t nat -A POSTROUTING -o wan0 -j MASQUERADE
    start --queue 0
    local resolver
    for resolver in 10.2.0.2 fd02::2; do
        expect_equal "$(ask alias.example) $(ask hosted.example)" 'NXDOMAIN NXDOMAIN'
        expect_equal "$(ask alias.example +tcp)" RESET
    done
    stop
    expect_text lines $'answer\t10.2.0.66\t10.2.0.66\tfeed.txt\thosted.example'
}

test_a_quic_hello_over_two_datagrams_is_refused() {
    compile bad.example
    rules 1
    start --queue 0
    "$traffic" initial bad.example 1 >first
    "$traffic" initial bad.example 2 >second
    server iptables -A INPUT -p udp --dport 443 -j DROP
    server ip6tables -A INPUT -p udp --dport 443 -j DROP
    local address
    for address in 10.2.0.2 fd02::2; do
        expect_exit 1 exchange "$address" 443 first second
        expect_text stderr 'Connection refused'
    done
    stop
    expect_equal "$(arrivals)" 1
    expect_text lines $'fd02::2\tsni\tbad.example'
}

test_masquerading_and_a_client_that_asks_from_one_port() {
    compile bad.example 10.2.0.66
    rules 1
    iptables -t nat -A POSTROUTING -o wan0 -j MASQUERADE
    start --queue 0
    expect_clients_hear
    local name answers=
    for name in bad good bad good; do answers+="$(ask $name.example -b 10.1.0.2#4053) "; done
    expect_equal "$answers" 'NXDOMAIN NOERROR NXDOMAIN NOERROR '
    await server_is_idle
}

test_redirected_clients_hear_too() {
    compile bad.example
    rules 1
    iptables -t nat -A PREROUTING -d 10.9.9.9 -j DNAT --to-destination 10.2.0.2
    iptables -t mangle -A PREROUTING -p udp --dport 53 -j NFQUEUE --queue-num 0
    start --queue 0
    local resolver=10.9.9.9
    expect_equal "$(ask good.example) $(ask bad.example)" 'NOERROR NXDOMAIN'
    expect_exit 56 client curl "${curl_options[@]}" -H 'Host: bad.example' http://10.9.9.9/
}

test_the_hosts_own_traffic_with_a_queue_for_each_direction() {
    compile bad.example 10.2.0.66
    start --queue 4 --queue 7
    iptables -t mangle -A OUTPUT -j NFQUEUE --queue-num 4
    iptables -t mangle -A INPUT -j NFQUEUE --queue-num 7
    # shellcheck disable=SC2317
    client() { "$@"; }
    expect_clients_hear
}

test_names_in_a_later_segment_an_offloaded_packet_and_a_fragment() {
    compile bad.example
    rules 1
    start --queue 0
    client ip route add 10.2.0.2 via 10.1.0.1 mtu lock 140
    expect_exit 35 fetch https://bad.example/
    await server_is_idle
    client ip link set eth0 gso_max_segs 1
    expect_exit 35 fetch https://bad.example/
    expect_exit 0 handshake 10.2.0.2 good.example
    client ip link set eth0 gso_max_segs 65535
    client ip route delete 10.2.0.2
    { printf %b "$question" && head -c 3000 /dev/zero; } >padded
    local address
    for address in 10.2.0.2 fd02::2; do
        expect_equal "$(exchange "$address" 53 padded | od -An -tx1 -N4)" ' 01 01 81 83'
    done
}

test_a_silent_hit_holds_through_retransmissions_and_a_reload() {
    compile bad.example
    rules 2
    only net_admin
    start --queue 0-3 --mark 0x40000000 --silent
    client ip route add 10.2.0.2 via 10.1.0.1 mtu lock 140
    client ip link set eth0 gso_max_segs 1
    nsenter -t "$client_pid" -n curl "${curl_options[@]}" -H 'Host: bad.example' \
        -H "Filler: $(printf 'x%.0s' {1..200})" http://10.2.0.2/unseen >page &
    local waiting=$!
    await holds lines $'\thttp\t'
    client ip link set eth0 gso_max_segs 65535
    client ip route delete 10.2.0.2
    compile '*.example'
    reload 'reloaded the list'
    await holds lines $'\t*.example\t'
    expect_text lines $'\tflow\t'
    ! holds "$site/requests" unseen || fail "the server got the request"
    compile other.test
    reload 'reloaded the list'
    wait "$waiting"
    expect_equal "$(cat page)" hello
}

test_cleared_flows_leave_the_queue_but_later_requests_are_judged() {
    compile http://good.example/malware bad.example 10.2.0.66
    rules 2
    start --queue 0:3 --mark 0x40000000
    expect_equal "$(fetch https://good.example/big | wc -c)" 8000000
    (($(queued) < 30)) || fail "$(queued) packets were queued"
    expect_exit 56 fetch -w '%{stderr}%{num_connects}' -o page http://good.example/big \
        http://good.example/malware
    expect_equal "$(wc -c <page)" $((32 << 20))
    (($(iptables -t mangle -nvxL guard 3 | awk '{ print $2 }') < 1000000)) || fail "it was queued"
    ! holds "$site/requests" malware || fail "the server got the request"
    expect_clients_hear
}

test_a_dry_run_blocks_nothing_and_the_log_follows_a_rotation() {
    compile bad.example
    rules 1
    start --queue 0 --dry-run --json --log log
    expect_equal "$(fetch http://bad.example/)" hello
    await holds log '"field":"http","value":"bad.example"'
    mv log log.1
    reload 'reloaded the list'
    expect_equal "$(ask bad.example)" NOERROR
    stop
    expect_text log '"field":"dns"'
    expect_text log '"lists":["feed.txt"]'
    expect_text messages '"dry_run":true'
}

test_a_reload_loses_nothing_and_lets_nothing_through() {
    compile 10.2.0.66
    iptables -t mangle -A FORWARD -p udp -j NFQUEUE --queue-balance 0:1
    start --queue 0-1 -q
    reload_under_load
    stop
    expect_text messages "queue: $((2 * $(cat sent))) packets, $(cat sent) blocked"
}

test_a_full_queue_passes_or_drops_and_is_counted() {
    compile 10.2.0.66
    iptables -t mangle -A FORWARD -p udp -j NFQUEUE --queue-num 0
    local action overflowed
    for action in pass drop; do
        start --queue 0 -q --overflow $action
        count_arrivals
        kill -STOP "$guard"
        client "$traffic" send 10.2.0.66 30000
        kill -TERM "$guard"
        stop CONT
        overflowed=$(sed -n 's/.* \([0-9]*\) overflowed/\1/p' messages)
        ((overflowed > 0)) || fail "the queue was never full"
        expect_text messages "30000 packets, $((30000 - overflowed)) blocked"
        [[ $action == pass ]] || overflowed=0
        expect_equal "$(arrivals)" "$overflowed"
    done
}

test_undecoded_packets_pass_or_drop() {
    compile bad.example
    iptables -t mangle -A FORWARD -p udp -j NFQUEUE --queue-num 0
    local action passed=
    for action in pass drop; do
        start --queue 0 --undecoded $action
        server iptables -A INPUT -p udp --dport 4789 -j DROP
        client bash -c "printf '\x08\0\0\0\0\0\x01\0cut' >/dev/udp/10.2.0.2/4789"
        stop
        expect_text messages '1 undecoded'
        passed+=$(arrivals)
    done
    expect_equal "$passed" 10
}

# expect_no_hello_whole COUNT ORDER OPTION...: of that many listed hellos, in two pieces each.
expect_no_hello_whole() {
    start --queue 0 -q --silent --overflow drop "${@:3}"
    server iptables -A INPUT -p tcp --tcp-flags PSH PSH -j DROP
    server iptables -A INPUT -j DROP
    client "$traffic" hellos "$1" "$2"
    stop
    expect_equal "$2: $(arrivals)" "$2: 0"
}

test_split_hellos_are_all_found_within_the_room_and_dropped_past_it() {
    compile bad.example
    iptables -t mangle -A FORWARD -p tcp -j NFQUEUE --queue-num 0
    expect_no_hello_whole 1000 reordered
    expect_text messages ' 2000 blocked, 0 not IP, 0 undecoded, 0 overflowed'
    expect_no_hello_whole 20000 ordered
    expect_text messages ' 40000 blocked, 0 not IP, 0 undecoded, 0 overflowed'
    ! holds messages forgotten || fail "$(cat messages)"
    local order
    for order in ordered reordered; do
        expect_no_hello_whole 20000 $order --max-messages 4096 --undecoded drop
        expect_text messages 'unfinished messages were forgotten'
    done
}

test_a_stopped_reader_holds_up_neither_traffic_nor_the_end() {
    compile 10.2.0.66
    rules 1
    mkfifo log
    exec 4<>log
    start --queue 0 --log log --log-rate 1M
    client "$traffic" send 10.2.0.66 3000
    expect_equal "$(fetch http://good.example/)" hello
    stop
    expect_text messages ' 3000 blocked'
}

test_a_broadcast_gets_no_answer() {
    compile bad.example
    iptables -t mangle -A INPUT -j NFQUEUE --queue-num 0
    start --queue 0
    local address
    client iptables -A INPUT -p udp --sport 53 -j DROP
    client ip route delete broadcast 10.1.0.255 table local
    client ip neighbour add 10.1.0.255 lladdr ff:ff:ff:ff:ff:ff dev eth0
    for address in 10.1.0.255 10.1.0.1; do
        client bash -c "printf '$question' >/dev/udp/$address/53"
    done
    stop
    expect_text messages ' 2 blocked'
    expect_equal "$(client iptables -nvxL INPUT 1 | awk '{ print $1 }' && client iptables -F)" 1
}

test_a_kill_frees_the_queue_and_refusals_name_their_cause() {
    compile bad.example
    rules 1
    start --queue 0
    expect_error 'queue 0: another program has it' bloomline guard list --queue 1 --queue 0
    kill -KILL "$guard"
    wait "$guard" 2>/dev/null || true
    expect_equal "$(cat /proc/net/netfilter/nfnetlink_queue)" ''
    expect_equal "$(fetch http://bad.example/)" hello
    only net_admin
    expect_error 'lacks: CAP_NET_RAW' "${as[@]}" "$BLOOMLINE" guard list --queue 0
    only net_raw
    expect_error 'lacks: CAP_NET_ADMIN' "${as[@]}" "$BLOOMLINE" guard list --queue 0
}

run_tests
