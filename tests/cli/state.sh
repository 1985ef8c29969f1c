# shellcheck shell=bash
# dedup --state.
# shellcheck source=tests/support/check.sh
source "$(dirname "$0")/../support/check.sh"

test_a_run_carries_on_from_the_last() {
    for options in "" "-n 100" "-n 100 --window 1d" "--keys nocase"; do
        read -ra words <<<"$options"
        expect_equal "$(printf '%s\n' a b a | bloomline dedup --state seen "${words[@]}" | xargs)" "a b"
        expect_equal "$(printf '%s\n' b c | bloomline dedup --state seen "${words[@]}")" c
        expect_exit 1 bloomline dedup --state seen <<<"c"
        expect_error "made with another -p" bloomline dedup --state seen -p 0.1 <<<"d"
        rm seen
    done
    printf 'k,n\na,1\n,2\nb,3\n' >table
    bloomline dedup --state seen --column k table | cmp - table
    expect_equal "$(bloomline dedup --state seen --column k table)" $'k,n\n,2'
}

test_only_what_was_written_is_recorded() {
    seq 1 100000 >lines
    bloomline dedup --state seen -c lines >/dev/null
    expect_exit 1 bloomline dedup --state seen -d lines
    expect_error "No space left" bash -c "'$BLOOMLINE' dedup --state seen lines >/dev/full"
    expect_error "Bad file descriptor" bash -c "'$BLOOMLINE' dedup --state seen lines >&-"
    { bloomline dedup --state seen lines || true; } | head -1 >/dev/null
    expect_exit 1 bloomline query seen lines

    expect_error "missing" bloomline dedup --state seen lines missing
    cmp stdout lines
    expect_exit 1 bloomline dedup --state seen lines
}

test_a_signal_saves_while_the_input_waits() {
    mkfifo questions answers
    for signal in INT TERM; do
        "$BLOOMLINE" dedup --state seen <questions >answers &
        exec 3>questions 4<answers
        printf '%s\nhalf a li' $signal >&3
        read -r -t 60 answer <&4
        expect_equal "$answer" $signal
        kill -$signal $!
        expect_exit $((128 + $(kill -l $signal))) wait $!
        exec 3>&- 4<&-
    done
    expect_equal "$(printf '%s\n' INT TERM 'half a li' | bloomline query seen | xargs)" "INT TERM"
}

test_a_signal_saves_while_the_output_waits() {
    seq 1 500000 >lines
    mkfifo answers
    "$BLOOMLINE" dedup --state seen -p 1e-12 lines >answers &
    exec 4<answers
    read -r -t 60 first <&4
    kill -TERM $!
    expect_exit 143 wait $!
    { echo "$first" && cat <&4 && bloomline dedup --state seen lines; } | cmp - lines
}

test_a_signal_saves_while_a_long_line_waits() {
    for i in {1..40}; do printf '%0100000d\n' "$i"; done >lines
    mkfifo answers
    "$BLOOMLINE" dedup --state seen lines >answers &
    exec 4<answers
    read -r -t 60 first <&4
    read -r -t 60 -n 1 <&4
    kill -TERM $!
    expect_exit 143 wait $!
    { echo "$first" && bloomline dedup --state seen lines; } | cmp - lines
}

test_runs_at_once_print_each_line_once() {
    seq 1 50000 >lines
    local jobs=()
    for run in 1 2 3 4; do
        { bloomline dedup --state seen -p 1e-9 lines || (($? == 1)); } >out$run &
        jobs+=($!)
    done
    for job in "${jobs[@]}"; do wait "$job"; done
    cat out? | cmp - lines
}

test_another_file_is_not_taken_for_the_state() {
    seq 1 100 >lines
    expect_error "cannot also be an input" bloomline dedup --state lines lines
    expect_error "not a filter file" bloomline dedup --state lines /dev/null
    seq 1 100 | cmp - lines
    bloomline build -o filter --kind cuckoo lines
    expect_error "must be blocked" bloomline dedup --state filter lines
}

run_tests
