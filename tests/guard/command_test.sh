#!/usr/bin/env bash
# The command line of bloomline guard. Each case fails before anything could be attached.
# shellcheck source=tests/support/check.sh
source "$(dirname "$0")/../support/check.sh"

refuses() { expect_error "$1" bloomline guard missing "${@:2}"; }

test_bad_command_lines_are_explained() {
    refuses 'give --xdp INTERFACE or --queue NUMBER'
    local queue
    for queue in '' -1 65536 3-1 1- 1-2-3 0x1 99999999999999999999; do
        refuses 'a number from 0 to 65535' --queue "$queue"
    done
    refuses 'at most 256 queues' --queue 0-65535
    refuses 'pass or drop' --queue 0 --overflow accept
    refuses 'a mark from 1' --queue 0 --mark 0
    refuses 'need --queue' --xdp nothing0 --mark 1
    refuses 'sees only addresses' --xdp nothing0 --match names
    refuses 'exclude each other' --queue 0 -q --log log
    refuses '--state needs --control' --queue 0 --state state
    refuses 'would spoil the state' --queue 0 --control socket --state log --log log
    refuses 'needs --stats' --queue 0 --stats-log log
}

test_bad_requests_are_explained() {
    expect_error 'must be ban, allow' bloomline control socket block 192.0.2.1
    expect_error 'give an address' bloomline control socket ban
    expect_error 'takes no entry' bloomline control socket list 192.0.2.1
    expect_error 'goes with ban or allow' bloomline control socket undo 192.0.2.1 --for 1m
    expect_error 'not one address' bloomline control socket ban $'192.0.2.1\nban 192.0.2.2'
    expect_error 'no guard is listening' bloomline control socket list
}

test_the_log_cannot_be_the_list() {
    echo kept >list
    expect_error 'would spoil the list' bloomline guard list --xdp nothing0 --log ./list
    expect_equal "$(cat list)" kept
}

run_tests
