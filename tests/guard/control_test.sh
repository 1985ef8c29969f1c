#!/usr/bin/env bash
# bloomline control, and the counts of a running guard, on a gateway.
# shellcheck source=tests/guard/gateway.sh
source "$(dirname "$0")/gateway.sh"

need_queues
make_gateway

control() { bloomline control socket "$@"; }

# passes ADDRESS: prints how many of three datagrams arrive. A queue keeps their order.
passes() {
    count_arrivals
    client "$traffic" send "$1" 3
    await has_nothing_queued
    arrivals
}

has_nothing_queued() { awk '$3 { exit 1 }' /proc/net/netfilter/nfnetlink_queue; }
lacks_rule() { [[ $(control list) != *"$1"* ]]; }
metric() { control metrics | awk -v name="bloomline_$1" '$1 == name { print $2 }'; }
blocked() { metric "blocked_packets_total{path=\"$1\",list=\"$2\",field=\"$3\"}"; }

expect_addresses_obey() {
    expect_equal "$(passes 10.2.0.2) $(passes 10.2.0.66)" '3 0'
    control ban 10.2.0.0/25
    expect_equal "$(passes 10.2.0.2)" 0
    control allow 10.2.0.66
    expect_equal "$(passes 10.2.0.2) $(passes 10.2.0.66)" '0 3'
    reload 'reloaded the list'
    expect_equal "$(passes 10.2.0.2) $(passes 10.2.0.66)" '0 3'
    control undo 10.2.0.0/25
    control ban 10.2.0.66
    expect_equal "$(passes 10.2.0.2) $(passes 10.2.0.66)" '3 0'
    control allow 10.2.0.66 --for 100ms
    control ban 10.2.0.2 --for 200ms
    await lacks_rule 10.2.0.2
    await lacks_rule 10.2.0.66
    expect_equal "$(passes 10.2.0.2) $(passes 10.2.0.66)" '3 0'
    expect_equal "$(blocked "$1" control destination) $(blocked "$1" feed.txt destination)" '12 6'
    await holds lines $'destination\t10.2.0.2\t10.2.0.0/25\tcontrol'
}

test_addresses_on_a_queue() {
    compile 10.2.0.66
    rules 1
    start --queue 0 --control socket
    expect_addresses_obey queue
}

test_addresses_in_xdp() {
    need_xdp
    compile 10.2.0.66
    start --xdp lan0 --control socket
    expect_addresses_obey xdp
    expect_error 'names need --queue' control ban bad.example
}

test_names_in_any_spelling_and_the_answers_of_an_allowed_one() {
    compile 10.2.0.66
    rules 1
    start --queue 0 --control socket
    expect_equal "$(ask good.example) $(ask hosted.example)" 'NOERROR NXDOMAIN'
    control ban '*.EXAMPLE.'
    control allow hosted.example
    expect_equal "$(ask good.example) $(ask hosted.example)" 'NXDOMAIN NOERROR'
    expect_exit 35 fetch https://good.example/
    expect_exit 0 control ban Hosted.example
    expect_equal "$(ask hosted.example)" NXDOMAIN
    control allow '*.example'
    expect_exit 0 control ban good.example
    expect_text stderr '*.example is allowed, which wins'
    expect_equal "$(control list | tr '\t\n' ' ,')" \
        'allow *.example -,ban good.example -,ban hosted.example -,'
}

# expect_cut URL COMMAND...: a download that has stopped to wait for us is reset by the command.
expect_cut() {
    rm -f page
    mkfifo page
    { fetch -o page "$1" || echo $?; } >status &
    local download=$!
    exec 5<page
    head -c 300000 <&5 >/dev/null
    "${@:2}"
    cat <&5 >/dev/null
    exec 5<&-
    wait "$download"
    expect_equal "$(cat status)" 56
}

list_the_name() { compile good.example && reload 'reloaded the list'; }

expect_running_flows_to_be_cut() {
    local scheme entry
    client bash -c 'echo 4096 65536 65536 >/proc/sys/net/ipv4/tcp_rmem'
    for scheme in https http; do
        for entry in good.example 10.2.0.2; do
            expect_cut $scheme://good.example/big control ban $entry
            control undo $entry
        done
    done
    expect_cut https://good.example/big list_the_name
}

test_running_flows_are_cut() {
    compile bad.example
    rules 1
    start --queue 0 --control socket
    expect_running_flows_to_be_cut
}

test_flows_that_have_left_the_queue_are_cut_behind_masquerading() {
    compile bad.example
    rules 2
    iptables -t nat -A POSTROUTING -o wan0 -j MASQUERADE --random
    start --queue 0-3 --mark 0x40000000 --control socket
    expect_running_flows_to_be_cut
}

test_the_state_outlasts_a_kill_and_a_torn_line() {
    compile 10.2.0.66
    start --queue 0 --control socket --state state
    control ban 10.2.0.2 --for 1h
    control allow 10.2.0.66
    control ban gone.example
    control undo gone.example
    expect_error 'another guard is using it' bloomline guard list --queue 1 --control 2 --state state
    clean_up
    printf 'ban 10.2.0.0/2' >>state
    rules 1
    start --queue 0 --control socket --state state
    expect_text messages 'state:6: the last line has no end'
    expect_equal "$(control list | sed 's/3[0-9][0-9][0-9]$/hour/' | tr '\t\n' ' ,')" \
        'ban 10.2.0.2 hour,allow 10.2.0.66 -,'
    expect_equal "$(passes 10.2.0.2) $(passes 10.2.0.66) $(stat -c %a state)" '0 3 600'
}

test_a_stored_state_opens_and_another_file_is_left_alone() {
    compile 10.2.0.66
    sed 's/$/\r/' "$GOLDEN/guard-state-1.txt" >state
    start --queue 0 --control socket --state state
    expect_equal "$(control list | cut -f 1,2 | tr '\t\n' ' ,')" \
        'ban *.example.com,ban 192.0.2.0/24,allow 192.0.2.7,ban 2001:db8::/32,'
    stop
    expect_error 'not a guard' bloomline guard list --queue 0 --control socket --state feed.txt
    expect_error 'is not a socket' bloomline guard list --queue 0 --control feed.txt
    expect_equal "$(cat feed.txt)" 10.2.0.66
}

test_only_the_owner_is_heard_and_bad_requests_change_nothing() {
    compile 10.2.0.66
    rules 1
    umask 0
    start --queue 0 --control socket
    expect_equal "$(stat -c %a socket)" 600
    expect_error 'another program is listening' bloomline guard list --queue 1 --control socket
    local entry
    for entry in 10.2.0.300 10.2.0.2/33 0.0.0.0/0 10.2.0.1-10.2.0.5 '@@||a.example^' '#' \
        http://a.example/path 'a.example,b.example' $'a.example\tb.example' 'a b'; do
        expect_error 'not one address, prefix or name' control ban "$entry"
    done
    expect_exit 1 control undo 192.0.2.1
    "$traffic" pester socket >pestered &
    await test -s pestered
    expect_equal "$(control list)" ''
    expect_equal "$(passes 10.2.0.2) $(passes 10.2.0.66)" '3 0'
    kill $!
    stop
    expect_error 'no guard is listening' control list
}

test_metrics_count_by_list_field_and_path_across_reloads() {
    need_xdp
    echo 10.2.0.66 >one
    printf '%s\n' 10.2.0.67 bad.example >$'t"w\\o\xff'
    bloomline compile -o list one t* 2>/dev/null
    touch -d '1 hour ago' list
    rules 1
    start --xdp lan0 --queue 0 --control socket -q --stats 1h --stats-log stats
    (($(metric list_age_seconds) >= 3600)) || fail "the list is too young"
    client "$traffic" send 10.2.0.66 300
    client "$traffic" send 10.2.0.67 7
    expect_equal "$(ask bad.example)" NXDOMAIN
    bloomline compile -o list t* one 2>/dev/null
    reload 'reloaded the list'
    client "$traffic" send 10.2.0.66 20
    echo spoiled >list
    reload 'keeping the old list'
    control metrics >printed
    expect_text printed '{path="xdp",list="one",field="destination"} 320'
    expect_text printed '{path="xdp",list="t\"w\\o%FF",field="destination"} 7'
    expect_text printed '{path="queue",list="t\"w\\o%FF",field="dns"} 1'
    expect_equal "$(metric last_reload_successful) $(metric 'reloads_total{result="success"}')" '0 1'
    stop
    expect_text stats '"blocked":327,'
    expect_text stats '"final":true'
    if command -v promtool >/dev/null; then
        promtool check metrics <printed
    else
        echo "  promtool is not installed, so the format was not checked"
    fi
}

test_the_service_manager_hears_of_the_start_and_of_life() {
    compile 10.2.0.66
    "$traffic" listen manager >heard &
    await test -S manager
    NOTIFY_SOCKET=$PWD/manager WATCHDOG_USEC=40000 start --queue 0 --stats 10ms
    await holds_times heard WATCHDOG=1 3
    expect_equal "$(head -n 1 heard)" READY=1
    await holds_times messages '"final":false' 3
    kill $!
}

run_tests
