# shellcheck shell=bash
# Compressed input.
# shellcheck source=tests/support/check.sh
source "$(dirname "$0")/../support/check.sh"

packers=(gzip zstd xz bzip2)

test_files_pipes_and_joined_members_give_the_same_filter() {
    seq 1 60000 >keys
    bloomline build -o plain keys
    for pack in "${packers[@]}"; do
        $pack -1 <keys >whole
        # A member may be empty, and may end within a line.
        { head -c 1001 keys | $pack && $pack </dev/null && tail -c +1002 keys | $pack -1; } >joined
        for file in whole joined; do
            bloomline build -o filter $file
            cmp filter plain
            bloomline query plain < <(cat $file) | cmp - keys
        done
        $pack </dev/null >empty
        expect_exit 1 bloomline query plain empty
    done
}

test_a_file_cut_anywhere_is_an_error() {
    bloomline build -o filter <<<"1"
    local first size
    for pack in "${packers[@]}"; do
        seq 1 30000 | $pack -1 >packed
        first=$(wc -c <packed)
        seq 1 9 | $pack >>packed
        size=$(wc -c <packed)
        for cut in 10 $((first / 2)) $((first - 1)) $((first + 1)) $((first + 5)) \
            $((first + 12)) $((size - 4)) $((size - 1)); do
            head -c $cut packed >short
            expect_error "short: the $pack data is truncated" bloomline query -c filter short
        done
        expect_error "$pack data is truncated" bloomline add filter < <(cat short)
    done
}

test_a_changed_byte_is_an_error() {
    # What does not compress is stored, so only the checksum can tell.
    seq 1 2000 | gzip | tr -d '\0' | tail -c +11 >noise
    for pack in "${packers[@]}"; do
        $pack <noise >good
        { head -c 500 good && tail -c +501 good | head -c 1 | tr '\000-\377' '\001-\377\000' &&
            tail -c +502 good; } >changed
        bloomline build -o filter good
        for files in "changed" "changed good" "good changed"; do
            read -ra words <<<"$files"
            expect_error "damaged" bloomline build -o filter <(cat "${words[@]}")
        done
    done
}

test_each_member_from_a_slow_pipe_is_answered_at_once() {
    printf 'ping\npong\n' | bloomline build -o filter
    mkfifo questions answers
    for pack in "${packers[@]}"; do
        bloomline query filter <questions >answers &
        exec 3>questions 4<answers
        for word in ping pong; do
            $pack <<<$word >&3
            read -r -t 60 answer <&4
            expect_equal "$answer" $word
        done
        exec 3>&- 4<&-
        wait $!
    done
}

test_keys_that_only_begin_like_a_signature_are_keys() {
    for key in 'B' 'BZh9' 'BZh91AY&' '\x1F\x8B' '\x28\xB5\x2F' '\xFD7zXZ' 'PK'; do
        printf '%b\n' "$key" >keys
        bloomline build -o filter keys
        bloomline query filter keys | cmp - keys
    done
    tar -czf archive keys
    expect_error "archive: this is binary" bloomline build -o filter archive
}

test_zstd_may_have_skippable_frames_and_a_long_window() {
    seq 1 1000 >keys
    bloomline build -o filter keys
    { printf '\x51\x2a\x4d\x18\4\0\0\0abcd' && zstd -q --long=28 <keys; } >packed
    bloomline query filter packed | cmp - keys
    printf '\x28\xB5\x2F\xFD\0\xB0\1\0\0' >huge
    expect_error "more than the limit of 2 GiB" bloomline query filter huge
}

run_tests
