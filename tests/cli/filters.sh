# shellcheck shell=bash
# The commands that make, change and describe filters.
# shellcheck source=tests/support/check.sh
source "$(dirname "$0")/../support/check.sh"

kinds=(blocked classic counting cuckoo scalable rotating)

field() { bloomline info "$1" | awk -v name="$2" '$1 == name { print $2 }'; }

test_help_version_and_misuse() {
    expect_exit 0 bloomline --version
    expect_text stdout "bloomline 1."
    for command in $(bloomline --help | awk '/^  [a-z]/ { print $1 }'); do
        expect_exit 0 bloomline "$command" --help
        expect_text stdout "bloomline $command"
        expect_error "no-such-option" bloomline "$command" --no-such-option
    done
    expect_exit 2 bloomline
    expect_error "frobnicate" bloomline frobnicate
    expect_error "-o" bloomline build
    for rate in 0 1 nan -1 abc 5; do expect_error "a rate" bloomline plan -n 10 -p "$rate"; done
    for count in -1 1.5 1e30 ten; do expect_error "a count" bloomline plan -n "$count"; done
}

test_plan() {
    expect_exit 0 bloomline plan -n 1M -p 1%
    expect_text stdout "m = 9585058 bits, k = 7"
    for kind in "${kinds[@]}"; do expect_text stdout "$kind"; done
    expect_exit 0 bloomline plan -n 1000000 --json
    expect_text stdout '"textbook_bits": 9585058, "textbook_probes": 7, "kinds": {"blocked": {'
    expect_error "reach" bloomline plan -n 1e18
    expect_error "reach" bloomline build -o filter -n 1e18 /dev/null
}

test_every_kind_finds_its_keys_in_order_and_few_others() {
    seq 1 100000 >members
    seq 100001 300000 >others
    for kind in "${kinds[@]}"; do
        expect_exit 0 bloomline build -o filter --kind "$kind" members
        [[ ! -s stdout && ! -s stderr ]]
        expect_equal "$(field filter kind)" "$kind"
        bloomline query filter members | cmp - members
        expect_exit 1 bloomline query -v filter members
        local hits
        hits=$(bloomline query -c filter others)
        ((hits < 2200))
        expect_equal "$(bloomline query -vc filter - members <others)" $((200000 - hits))
    done
}

test_the_same_keys_give_the_same_file() {
    seq 1 200000 >keys
    bloomline build -o first keys
    seq 1 200000 | bloomline build -o piped
    bloomline build -o sized -n 200k -p 1% -j 3 keys
    BLOOMLINE_KERNEL=scalar bloomline build -o scalar -j 1 keys
    for other in piped sized scalar; do cmp first $other; done
    bloomline build -o seeded --seed 7 keys
    ! cmp -s first seeded || fail "the seed changed nothing"
}

test_the_golden_files_hold_their_keys() {
    for kind in "${kinds[@]}"; do
        expect_equal "$(seq 1 400 | bloomline query "$GOLDEN/filter-v1-$kind.blf")" "$(seq 1 200)"
    done
}

test_empty_input_gives_an_empty_filter() {
    bloomline build -o filter /dev/null
    expect_exit 1 bloomline query -c filter <<<"key"
    expect_equal "$(cat stdout)" 0
}

test_overfilling_is_shown() {
    seq 1 5000 >keys
    expect_exit 0 bloomline build -o filter -n 1000 keys
    expect_text stderr "overfilled"
    expect_exit 0 bloomline info --json filter
    expect_text stdout '{"kind": "blocked", "capacity": 1000, "fpr": 0.01, "seed": 0, '
    expect_text stdout '"overfilled": true}'
    bloomline query filter keys | cmp - keys
}

test_add_and_remove() {
    for kind in counting cuckoo; do
        printf 'a\nb\nb\n' | bloomline build -o filter -n 100 -p 1e-6 --kind $kind
        bloomline add filter <<<"c"
        printf 'a\nb\n' | bloomline remove filter
        expect_equal "$(printf 'a\nb\nc\n' | bloomline query filter)" $'b\nc'
        expect_exit 0 bloomline remove filter <<<"stranger"
        expect_text stderr "1 of the keys were not in the filter"
    done
    bloomline build -o filter <<<"a"
    expect_error "cannot remove" bloomline remove filter <<<"a"
}

test_a_failed_command_leaves_the_filter_as_it_was() {
    seq 1 100 | bloomline build -o filter --kind cuckoo
    cp filter before
    seq 1000 9000 >many
    expect_error "larger -n" bloomline add filter many
    expect_error "missing: No such file" bloomline add filter <(echo new) missing
    expect_error "missing: No such file" bloomline build -o filter missing
    expect_error "every copy" bloomline build -o filter --kind cuckoo <(yes same | head -20)
    (
        ulimit -f 8
        expect_error "filter: File too large" bloomline build -o filter -n 1M many
    )
    cmp filter before
    expect_error "would replace the keys" bloomline build -o many many
    expect_error "not the path of a file" bloomline build -o - many
    expect_equal "$(find . -name '.bloomline*')" ""
}

test_a_damaged_filter_is_named_with_the_cause() {
    seq 1 1000 >keys
    bloomline build -o filter keys
    head -c 500 filter >short
    { head -c 500 filter && tail -c +501 filter | tr '\000-\377' '\001-\377\000'; } >changed
    expect_error "keys: not a filter file" bloomline query keys keys
    expect_error "short: the file is truncated" bloomline query short keys
    expect_error "changed: the file is corrupt" bloomline add changed keys
    expect_error "missing: No such file" bloomline info missing
    expect_error "No space left" bash -c "'$BLOOMLINE' query filter keys >/dev/full"
}

test_adds_to_one_file_at_once_lose_no_keys() {
    bloomline build -o filter -n 1M /dev/null
    local jobs=()
    for part in 0 1 2 3 4 5 6 7; do
        seq $((part * 50000 + 1)) $((part * 50000 + 50000)) | bloomline add filter &
        jobs+=($!)
    done
    for job in "${jobs[@]}"; do wait "$job"; done
    expect_equal "$(seq 1 400000 | bloomline query -c filter)" 400000
}

test_merge() {
    seq 1 2000 | bloomline build -o left -n 3000 -p 1e-6
    seq 1001 3000 | bloomline build -o right -n 3000 -p 1e-6
    seq 1 3000 | bloomline build -o all -p 1e-6
    bloomline merge -o both --intersect left right
    expect_equal "$(seq 1 3000 | bloomline query both)" "$(seq 1001 2000)"
    bloomline merge -o left left right
    cmp left all
    bloomline build -o small <<<"a"
    expect_error "cannot merge small" bloomline merge -o left left small
    cmp left all
}

test_dedup() {
    printf '%s\n' a b a c b a >lines
    for options in "" "-n 100" "-n 100 --kind classic" "-n 100 --kind rotating" "-n 9 --window 1h"; do
        read -ra words <<<"$options"
        expect_equal "$(bloomline dedup "${words[@]}" lines | xargs)" "a b c"
        expect_equal "$(bloomline dedup -d "${words[@]}" lines | xargs)" "a b a"
    done
    expect_equal "$({ seq 1 1500000 && seq 1 1500000; } | bloomline dedup -c -p 1e-9)" 1500000
    expect_equal "$({ seq 1 100 && echo 1; } | bloomline dedup -c -n 10 --kind rotating)" 101
    expect_exit 0 bloomline dedup -n 100 <(seq 1 5000)
    expect_text stderr "overfilled"
    expect_error "with -n" bloomline dedup --window 1h lines
}

test_a_static_filter_depends_only_on_the_set_and_takes_no_changes() {
    seq 1 50000 >keys
    bloomline build -o filter --kind static keys
    sort -r keys keys | bloomline build -o again --kind static -j 1
    cmp filter again
    bloomline query filter keys | cmp - keys
    (($(seq 50001 150000 | bloomline query -c filter) < 1000))
    expect_equal "$(field filter capacity) $(field filter fingerprint_bits)" "50000 7"
    expect_error "a static filter cannot add keys" bloomline add filter keys
    expect_error "a static filter cannot remove keys" bloomline remove filter keys
    expect_error "cannot merge" bloomline merge -o merged filter again
    expect_error "--kind must be blocked, classic, scalable, rotating or register" bloomline dedup --kind static keys
    cmp filter again
    bloomline build -o empty --kind static /dev/null
    expect_exit 1 bloomline query empty <<<"1"
    expect_exit 0 bloomline plan -n 1M
    expect_text stdout "static"
}

test_keys_leave_a_filter_with_a_window() {
    bloomline build -o lasting -n 100 --window 1d <<<"old"
    bloomline add lasting <<<"new"
    expect_equal "$(field lasting kind) $(field lasting window)" "rotating 86400000"
    expect_equal "$(field lasting clock)" system
    expect_equal "$(printf 'old\nnew\n' | bloomline query -c lasting)" 2
    bloomline build -o brief -n 100 --window 10ms <<<"old"
    sleep 0.05
    expect_exit 1 bloomline query brief <<<"old"
    expect_error "for the rotating kind" bloomline build -o filter --window 1h --kind cuckoo /dev/null
}

test_a_window_that_records_no_clock_is_not_changed_on_a_guess() {
    cp "$GOLDEN/filter-v1-window.blf" filter
    expect_error "--clock system" bloomline add filter <<<"new"
    expect_error "--clock system" bloomline dedup --state filter <<<"new"
    cmp filter "$GOLDEN/filter-v1-window.blf"
    expect_exit 0 bloomline query filter <<<"old"
    expect_text stderr "no key expires"
    expect_exit 0 bloomline query --clock own filter <<<"old"

    bloomline add --clock own filter <<<"new"
    bloomline add filter <<<"newer"
    expect_equal "$(field filter clock) $(printf 'old\nnew\n' | bloomline query -c filter)" "own 2"
    expect_error "records the other clock" bloomline add --clock system filter /dev/null
    cp "$GOLDEN/filter-v1-window.blf" filter
    expect_exit 0 bloomline dedup --state filter --clock system <<<"new"
    expect_equal "$(field filter clock)" system
}

test_a_window_that_was_right_when_it_was_saved_follows_the_system() {
    cp "$GOLDEN/filter-v1-window.blf" filter
    touch -d @1798717947 filter # the time that it holds
    expect_exit 1 bloomline query filter <<<"new"
    expect_equal "$(cat stderr)" ""
    expect_equal "$(bloomline dedup --state filter <<<"new") $(field filter clock)" "new system"
}

test_the_register_kind_works_with_every_command() {
    local type
    seq 1000 1999 >low
    seq 2000 2999 >high
    for type in "--keys text" "--keys nocase" "--keys hex" "--keys int" "--columns 1,1"; do
        read -ra words <<<"$type"
        bloomline build -o fitted --kind register "${words[@]}" low
        bloomline query "${words[@]}" fitted low | cmp - low
        (($(bloomline query -c "${words[@]}" fitted high) < 40))
        bloomline build -o one -n 2000 --kind register "${words[@]}" low
        bloomline build -o other -n 2000 --kind register "${words[@]}" high
        bloomline merge -o merged one other
        bloomline add "${words[@]}" one high
        cmp one merged
        expect_exit 1 bloomline dedup --state one "${words[@]}" low high
    done
    expect_equal "$(field one kind)" register
    expect_equal "$(printf '%s\n' a b a | bloomline dedup -n 100 -p 0.001 --kind register | xargs)" "a b"
    expect_error "use the blocked kind" bloomline build -o filter -p 1e-4 --kind register missing
    expect_exit 0 bloomline plan -n 1M -p 1e-4
    expect_text stdout "register wasteful at this rate; take blocked"
}

test_dedup_misses_no_line_of_a_file_that_it_samples() {
    seq 1 1500000 >lines
    expect_equal "$(bloomline dedup -c -p 1e-9 <lines)" 1500000
    tr -dc "\n1" <lines >few
    expect_equal "$(bloomline dedup -c -p 1e-12 few)" 7
}

test_key_types_are_recorded_and_followed() {
    printf '7\n-1\n' | bloomline build -o int --keys int -n 100 -p 1e-9 --kind counting
    bloomline add int <<<"1e3"
    bloomline remove int <<<"-01"
    expect_equal "$(printf '%s\n' 007 7.0 8 1000 -1 | bloomline query int | xargs)" "007 7.0 1000"
    for type in hex nocase; do
        bloomline build -o $type --keys $type -n 100 <<<"DEADBEEF"
        expect_equal "$(bloomline query $type <<<"deadBEEF") $(field $type key_type)" "deadBEEF $type"
    done
    expect_equal "$(printf '%s\n' Ab aB b | bloomline dedup --keys nocase | xargs)" "Ab b"
    expect_error "of type hex, not int" bloomline query --keys int hex <<<"12"
    expect_error "cannot merge" bloomline merge -o merged hex nocase
    expect_error "a key type" bloomline build -o filter --keys float
}

test_a_line_of_another_type_is_named() {
    { seq 1 100000 && printf '\n\n1.5\n7\n'; } >keys
    expect_error "keys:100003: '1.5' is not a key of type int" bloomline build -o int --keys int keys
    seq 1 100000 | bloomline build -o int --keys int
    cp int before
    expect_error "keys:100003:" bloomline add int keys
    cmp int before
    expect_error "keys:100003:" bloomline query int keys
    seq 1 100000 | cmp - stdout
}

test_kernels() {
    expect_equal "$(bloomline kernels | grep -c selected)" 1
    BLOOMLINE_KERNEL=scalar expect_exit 0 bloomline kernels
    expect_text stdout $'scalar\tselected'
    BLOOMLINE_KERNEL=quantum expect_error "BLOOMLINE_KERNEL" bloomline build -o filter <<<"a"
}

run_tests
