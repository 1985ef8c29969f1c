# shellcheck shell=bash
# How the command reads lines.
# shellcheck source=tests/support/check.sh
source "$(dirname "$0")/../support/check.sh"

test_files_as_people_save_them_give_the_same_filter() {
    printf 'one\ntwo\nthree\n' | bloomline build -o clean
    for text in 'one\r\ntwo\r\nthree\r\n' '\xEF\xBB\xBFone\ntwo\nthree' '\n\none\n\r\ntwo\nthree\n\n' \
        '\xEF\xBB\xBF\r\none\r\ntwo\nthree\r' 'one\rtwo\rthree' 'one\rtwo\rthree\r'; do
        printf '%b' "$text" >saved
        bloomline build -o filter saved
        cmp clean filter
        expect_equal "$(bloomline query clean saved saved | xargs)" "one two three one two three"
    done
}

test_what_cannot_be_read_is_named() {
    printf '\xFF\xFEa\0\n' >odd
    printf 'one\rtwo\n' >mixed
    expect_error "odd: the UTF-16 data is truncated" bloomline build -o filter odd
    expect_error "mixed: a CR in the only line" bloomline build -o filter mixed
    expect_error ".: Is a directory" bloomline build -o filter .
    expect_error $'bad\\x1b[2Jname' bloomline build -o filter $'bad\e[2Jname'
    expect_error 'a\x9bb\xc2\x9b€\x80' bloomline build -o filter $'a\x9Bb\xC2\x9B€\x80'
    [[ ! -e filter ]]
}

test_utf16_with_a_bom_is_converted() {
    { seq 1 60000 && printf '%s\n' 東京 😀; } >keys
    bloomline build -o clean keys
    for order in LE BE; do
        { printf '\xEF\xBB\xBF' && sed 's/$/\r/' keys; } | iconv -f UTF-8 -t UTF-16$order >saved
        bloomline build -o filter saved
        cmp clean filter
        cat saved saved | gzip -1 | bloomline query clean | cmp - <(cat keys keys)
    done
}

test_utf16_without_a_bom_or_appended_is_refused() {
    local order text
    for order in LE BE; do
        for text in 'a\n' 'word' 'one\r\ntwo\r\n' 'да\nнет\n' '東京\n大阪\n'; do
            printf '%b' "$text" | iconv -f UTF-8 -t UTF-16$order >keys
            expect_error "keys: this is binary" bloomline build -o filter keys
        done
        for text in 'ab\r\n' '\xEF\xBB\xBFда\r\n'; do
            { seq 1 100000 && printf '%b' "$text" | iconv -f UTF-8 -t UTF-16$order; } >keys
            expect_error "this turns into UTF-16" bloomline build -o filter keys
        done
    done
}

test_cr_line_ends_survive_the_cuts_between_chunks() {
    seq 1 200000 >keys
    bloomline build -o filter keys
    seq 1 200000 | tr '\n' '\r' | bloomline query filter | cmp - keys
}

test_joined_files_may_each_have_a_bom() {
    printf 'one\ntwo\n' | bloomline build -o clean
    printf '\xEF\xBB\xBF%s\r\n' one '' two | bloomline build -o joined
    cmp clean joined
}

test_binary_keys_need_their_option() {
    local text
    for text in 'a\0b\0\nc\0d\0\n' '\0\0\0\x01\n\0\0\0\x02\n' '\xFF\xFEa\n' '\x01\r\x02\r\x03\r\x04\n' \
        "$(printf 'key%s\\0\\n' {1..9})" "$(printf '\\0key%s\\n' {1..9})"; do
        printf '%b' "$text" >keys
        bloomline build -o filter --binary keys
        bloomline query --binary filter keys | cmp - keys
    done
    seq 1 300000 | gzip -1 | tail -c +11 | tr '\1-\20' '\n' >noise
    expect_error "give --binary" bloomline build -o filter noise
    bloomline build -o filter --binary noise
    expect_exit 1 bloomline query -v --binary filter noise
}

test_every_other_byte_counts() {
    printf 'Key\n spaced \nnul\0byte\n\xFF\x80\n#hash\na\rb\n' >keys
    bloomline build -o filter -p 1e-9 keys
    bloomline query filter keys | cmp - keys
    printf 'key\nspaced\nnul\n\xFF\nhash\n' >others
    expect_exit 1 bloomline query filter others
}

test_a_line_may_reach_the_limit_but_not_pass_it() {
    { echo short && head -c $((16 << 20)) /dev/zero | tr '\0' x && echo && echo after; } >long
    bloomline build -o filter long
    bloomline query filter long | cmp - long
    expect_error "longer than the limit of 16 MiB" bloomline query filter /dev/zero
}

test_order_is_kept_on_any_number_of_threads() {
    seq 1 1000000 >keys
    bloomline build -o filter keys
    for threads in 1 2 7; do
        bloomline query -j $threads filter keys | cmp - keys
        sed 's/$/\r/' keys | bloomline query -j $threads filter | cmp - keys
    done
}

test_a_line_from_a_pipe_is_answered_before_the_pipe_ends() {
    bloomline build -o filter <<<"ping"
    mkfifo questions answers
    bloomline query filter <questions >answers &
    exec 3>questions 4<answers
    echo ping >&3
    read -r -t 60 answer <&4
    expect_equal "$answer" ping
    exec 3>&-
    wait $!
}

test_progress_shows_only_on_a_terminal() {
    command -v script >/dev/null || skip "no 'script' program"
    local slow="{ echo a; sleep 1.5; echo b; sleep 1.5; echo c; } | '$BLOOMLINE' build -o filter"
    script -qec "$slow" terminal </dev/null >/dev/null
    expect_text terminal "3 lines"
    expect_exit 0 sh -c "$slow"
    [[ ! -s stderr ]]
}

run_tests
