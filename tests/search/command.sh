# shellcheck shell=bash
# bloomline search, and check when it is given a log.
# shellcheck source=tests/support/check.sh
source "$(dirname "$0")/../support/check.sh"

prepare() {
    printf '%s\n' 192.0.2.1 198.51.100.0/24 '*.bad.example' http://files.example/mal.exe >feed
    bloomline compile -o list feed 2>/dev/null
    printf '%s\n' 'from 192.0.2.1 to www.bad.example.' '' 'from 192.0.2.10' \
        'get files.example/mal.exe, 192.0.2.1 and 192.0.2.1' >log
}

test_lines_are_printed_whole_and_in_order() {
    prepare
    expect_equal "$(bloomline search list log)" "$(sed -n '1p;4p' log)"
    expect_equal "$(bloomline search list -v <log)" $'\nfrom 192.0.2.10'
    expect_equal "$(bloomline search list -vn log)" $'2:\n3:from 192.0.2.10'
    expect_equal "$(bloomline search list -c log) $(bloomline search list -vc log)" "2 2"
    expect_exit 1 bloomline search list <<<'nothing here'
    expect_exit 1 bloomline search list -v <<<'192.0.2.1'
    expect_exit 1 bloomline search list -c </dev/null
    expect_equal "$(cat stdout)" 0
}

test_files_as_they_are_saved() {
    prepare
    printf '\xEF\xBB\xBF192.0.2.1\r\n\r\n\0\xFF x.bad.example\0\r\nlast 192.0.2.1' >saved
    bloomline search list -n saved >found
    printf '1:192.0.2.1\r\n3:\0\xFF x.bad.example\0\r\n4:last 192.0.2.1\n' | cmp - found
    gzip <log >log.gz
    expect_equal "$(bloomline search list log.gz)" "$(bloomline search list log)"
    head -c 40 log.gz >cut.gz
    expect_error cut.gz bloomline search list cut.gz
}

test_several_files() {
    prepare
    : >empty
    expect_equal "$(bloomline search list -c log empty log)" $'log:2\nempty:0\nlog:2'
    expect_equal "$(bloomline search list -n log log | cut -d: -f1,2 | xargs)" "log:1 log:4 log:1 log:4"
    expect_equal "$(bloomline search list -Hc log) $(bloomline search list --no-filename -c log log | xargs)" \
        "log:2 2 2"
    expect_error missing bloomline search list missing log
    expect_text stdout "log:from 192.0.2.1"
    # shellcheck disable=SC2016
    expect_error "also the output" bash -c '"$BLOOMLINE" search list log >>log'
}

test_every_hit_is_explained() {
    prepare
    expect_equal "$(bloomline search list --explain log | sed -n 1p | cut -f2-)" \
        $'192.0.2.1\t192.0.2.1\tfeed\twww.bad.example\t*.bad.example\tfeed'
    expect_equal "$(bloomline search list -on log | xargs)" \
        "1:192.0.2.1 1:www.bad.example 4:files.example/mal.exe 4:192.0.2.1 4:192.0.2.1"
    expect_equal "$(printf '\n"\xFF" 198.51.100.7\r\n' | bloomline search list --json)" \
        '{"file":"standard input","line":2,"text":"\"\uFFFD\" 198.51.100.7","hits":[{"kind":"address","text":"198.51.100.7","offset":4,"entry":"198.51.100.0/24","list":"feed","lists":["feed"]}]}'
    expect_equal "$(bloomline search list --by-entry log)" \
        $'2\t192.0.2.1\tfeed\n1\t*.bad.example\tfeed\n1\tfiles.example/mal.exe\tfeed'
    expect_equal "$(bloomline search list --by-entry --json log | sed -n 1p)" \
        '{"lines":2,"entry":"192.0.2.1","list":"feed"}'
    expect_equal "$(bloomline search list -c --json log)" '{"file":"log","lines":2}'
    expect_error "no hits" bloomline search list -v --by-entry log
}

test_json_names_every_list_that_holds_a_hit() {
    printf '%s\n' 192.0.2.0/24 files.example/a/ >wide
    printf '%s\n' 192.0.2.1 files.example/a/b >narrow
    bloomline compile -q -o list wide narrow
    expect_equal "$(echo '192.0.2.1 192.0.2.2 path=\/a\/b host=files.example' |
        bloomline search list --json | grep -o '"lists":[^]]*' | tr -d '"' | xargs)" \
        'lists:[wide,narrow lists:[wide lists:[wide,narrow'
}

test_logs_are_read_as_they_were_saved() {
    prepare
    expect_equal "$({ head -c 9000 /dev/zero; cat log; head -c 99 /dev/zero; cat log; } |
        bloomline search list -c)" 4
    expect_equal "$(iconv -t UTF-16 <<<$'a\r\n192.0.2.1\r' | bloomline search list -on)" 2:192.0.2.1
    expect_equal "$(printf 'a\r192.0.2.1\rb\r' | bloomline search list -on)" 2:192.0.2.1
    tar cf archive log feed
    expect_error --binary bloomline search list archive
    expect_equal "$(bloomline search list --binary -o archive | sed -n 1p)" 192.0.2.1
}

test_colour() {
    prepare
    expect_equal "$(bloomline search list --color=always <<<'a http://x.bad.example/?192.0.2.1 b')" \
        $'a \e[1;31mhttp://x.bad.example/?192.0.2.1\e[m b'
    printf '\e]0;title\a\t192.0.2.1\n' >hostile
    TERM=xterm NO_COLOR='' script -qec "'$BLOOMLINE' search list hostile" /dev/null >shown </dev/null
    expect_text shown $'\\x1b]0;title\\x07\t\e[1;31m192.0.2.1\e[m'
    expect_error "auto, always or never" bloomline search list --color log
}

test_many_chunks_on_any_number_of_threads() {
    seq 0 999 | awk '{ print "198.18." int($1 / 256) "." $1 % 256 }' | bloomline compile -o list - 2>/dev/null
    seq 60000 | awk '{ print "line", $1, "from", ($1 % 7 ? "203.0.113.1" : "198.18." $1 % 3 "." $1 % 256) }' >log
    local threads
    for threads in 1 3; do
        bloomline search list -n -j "$threads" log | cmp - <(grep -n 198.18 log)
        bloomline search list -v -j "$threads" log | cmp - <(grep -v 198.18 log)
    done
    expect_equal "$(bloomline search list --by-entry log | awk '{ sum += $1 } END { print NR, sum }')" \
        "768 8571"
}

# Each waits for an answer before it writes again, while cp replaces the list.
test_a_slow_pipe_is_answered_at_once_and_outlives_its_list() {
    prepare
    bloomline compile -o other - <<<203.0.113.1 2>/dev/null
    local command line
    for command in search check; do
        cp list used
        mkfifo "$command.in" "$command.out"
        bloomline "$command" used <"$command.in" >"$command.out" &
        exec 3>"$command.in" 4<"$command.out"
        echo 192.0.2.1 >&3
        read -r -t 120 line <&4
        cp other used
        echo www.bad.example >&3
        read -r -t 120 line <&4
        expect_equal "$line" www.bad.example
        exec 3>&- 4<&-
        wait $!
    done
}

test_check_points_to_search_and_matches_no_log_line() {
    prepare
    printf '%s\n' '#fields ts host uri' $'1\tGET\twww.bad.example\t/a' 'query for www.bad.example' \
        'mail from a@www.bad.example/x' '{"u":"www.bad.example/a"}' '1,www.bad.example/a' >log
    expect_exit 1 bloomline check list log
    expect_equal "$(grep -c "bloomline search" stderr)" 1
    expect_equal "$(bloomline search list -c log)" 5
    printf '%s\n' '# my own hosts' ' www.bad.example ' 'www.bad.example/a b,c' 'a@www.bad.example' >items
    expect_exit 0 bloomline check list -c items
    expect_equal "$(cat stdout stderr)" 3
}

run_tests
