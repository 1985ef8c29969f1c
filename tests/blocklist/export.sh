#!/usr/bin/env bash
# bloomline export: what it writes compiles to the same verdicts.
# shellcheck source=tests/support/check.sh
source "$(dirname "$0")/../support/check.sh"

seed=${BLOOMLINE_TEST_SEED:-1}
echo "seed $seed"

# random_entries SEED COUNT: from so small a space that they nest and overlap in every way.
random_entries() {
    awk -v seed="$1" -v count="$2" '
        function pick(n) { return int(rand() * n) }
        function name(  text, n) {
            for (n = 1 + pick(3); n--;) text = text substr("ab", 1 + pick(2), 1) "."
            return text "example"
        }
        BEGIN {
            srand(seed)
            split("|*.|*.*.", marks, "|")
            split("/|/x|/x/|/x/y", paths, "|")
            while (count--) {
                kind = pick(10)
                if (kind < 5) print marks[1 + pick(3)] name()
                else if (kind < 6) print "http://" name() paths[1 + pick(4)]
                else if (kind < 7) print "192.0.2." pick(32)
                else if (kind < 8) print "192.0.2." pick(32) "/" 27 + pick(5)
                else if (kind < 9) print "2001:db8::" pick(10) "-2001:db8::1" pick(10)
                else print "2001:db8::" pick(20)
            }
        }'
}

expect_same_verdicts() {
    bloomline export compiled --format "$1" >exported 2>warnings
    bloomline compile -q --strict -o again exported
    diff <(bloomline check compiled "$2") <(bloomline check again "$2") ||
        fail "$1 differs for: $(cat blocks) and, to allow: $(cat allows)"
}

test_each_format_compiles_to_the_same_verdicts() {
    printf '%s\n' 192.0.2.{0..33} 2001:db8::{0..21} >addresses
    printf '%s\n' {,a.,b.,c.}{,a.,b.}{,a.,b.}{a,b}.example | cat - addresses >hosts
    sed -n '/example/{p; s|$|/|p; s|$|x|p; s|$|/y|p}' hosts | cat - addresses >everything
    for round in 2 3 4 6 8 10 12 15 20 30; do
        random_entries $((seed * 1000 + round)) $((2 + round)) >blocks
        random_entries $((seed * 1000 + 500 + round)) $((1 + round / 3)) >allows
        bloomline compile -q -o compiled --allow allows blocks
        expect_same_verdicts plain everything
        expect_same_verdicts rpz hosts
        expect_same_verdicts nft addresses
        expect_same_verdicts ipset addresses
    done
}

test_lists_with_their_own_exceptions_compile_to_the_same_verdicts() {
    printf '%s\n' 192.0.2.{0..33} 2001:db8::{0..21} >addresses
    printf '%s\n' {,a.,b.,c.}{,a.,b.}{,a.,b.}{a,b}.example | cat - addresses >hosts
    : >allows
    for round in 2 4 6 9 12 15 20; do
        for list in 1 2 3; do
            random_entries $((seed * 1000 + round * 10 + list)) $((2 + round)) | sed -E '
                1s/.*/own.example/; /\//b
                2~4s,^\*\.(.*),@@||\1^,; 3~4s,^\*\.(.*),server=/\1/#,; 4~4s,^[0-9ab].*[^-]{9}$,@@|&^,' >"list$list"
        done
        tail -n +1 list[123] >blocks
        bloomline compile -q -o compiled list[123]
        expect_same_verdicts plain hosts
        expect_same_verdicts rpz hosts
        expect_same_verdicts nft addresses
    done
}

test_one_lists_exception_never_frees_a_url_that_another_blocks() {
    printf '%s\n' {,a.,b.,c.}{,a.,b.}{,a.,b.}{a,b}.example{,/,/x,/x/,/x/y,/x/z,/z} >urls
    for round in 3 4 6 9 13 18; do
        for list in 1 2 3 4; do
            random_entries $((seed * 1000 + round * 10 + list)) $((2 + round)) | sed -E '
                1s/.*/own.example/; s,^192.*,http://a.example/x/,; /^2001/d' |
                sed -E "$((list == 4 ? 1 : 999)),\$b
                1b; 2~3s,^http.*,@@|&^,; 2~4s,^\*\.([ab].*),@@||\1^,
                3~4s,^\*\.([ab].*),server=/\1/#,; 4~4s,^[ab].*,@@|&^," >"list$list"
        done
        head -n $((round % 4)) list4 >allows
        bloomline compile -q -o compiled --allow allows list[123]
        bloomline export compiled 2>warnings | bloomline compile -q --strict -o again -
        bloomline check compiled urls >blocked || true
        expect_equal "$(bloomline check -v again blocked)" ""
    done
}

test_an_exception_for_a_folder_holds_beside_another_lists_block_within_it() {
    printf '%s\n' '||a.example^' '@@||a.example/ok/' >first
    printf '%s\n' http://a.example/ok/bad x.a.example >second
    bloomline compile -q -o compiled first second
    bloomline export compiled 2>warnings | bloomline compile -q --strict -o again -
    printf '%s\n' a.example/ok/{bad,good} {x,y}.a.example/ok/good >urls
    expect_equal "$(bloomline check again urls | xargs)" "a.example/ok/bad x.a.example/ok/good"
}

test_odd_entries_come_back_as_they_were() {
    # shellcheck disable=SC2016
    printf '%s\n' '0.0.0.0 word -a.example' 'http://a.example/x%2Cmalware' 'http://192.0.2.1/24' \
        'http://a.example/x%28.%29y%24all' 'http://[2001:db8::1]/' 'bücher.example' ::/1 8000::/1 \
        'http://a.example/x%3A1.1.1.1-1.1.1.2' >blocks
    bloomline compile -q --strict -o compiled - <blocks
    bloomline export compiled | bloomline compile -q --strict -o again -
    cmp compiled again
}

test_allow_entries_are_cut_out_and_what_is_left_out_is_said() {
    printf '%s\n' 192.0.2.0/24 a.example b.example '*.c.example' http://d.example/x >blocks
    printf '%s\n' 192.0.2.0/25 b.example ok.c.example other.example >allows
    bloomline compile -q -o compiled --allow allows blocks
    expect_exit 0 bloomline export compiled
    expect_equal "$(cat stdout)" \
        $'192.0.2.128/25\n*.c.example\na.example\nhttp://d.example/x\n@@|ok.c.example^'
    expect_text stderr "1 allow entry cannot be cut out"
    expect_exit 0 bloomline export compiled --format nft
    expect_text stderr "left out 2 names, which the nft format cannot hold"
    expect_exit 0 bloomline export compiled --format rpz
    expect_text stderr "left out 1 URL, which the rpz format cannot hold"
    expect_text stdout "*.ok.c.example CNAME ."
    bloomline compile -q --filter-only -o small blocks
    expect_exit 0 bloomline export small
    expect_equal "$(cat stdout)" 192.0.2.0/24
    expect_text stderr "left out 3 names, which a filter-only blocklist does not keep"
}

test_a_zone_keeps_ipv6_prefixes_off_the_place_of_ipv4() {
    echo ::/8 | bloomline compile -q -o compiled -
    bloomline export compiled --format rpz 2>warnings | bloomline compile -q -o again -
    expect_text warnings "IPv4-mapped"
    expect_equal "$(bloomline export again | tr '\n' ' ')" \
        "::-::fffe:ffff:ffff ::1:0:0:0-ff:ffff:ffff:ffff:ffff:ffff:ffff:ffff "
}

test_errors_name_their_cause() {
    echo a.example >list
    bloomline compile -q -o compiled list
    expect_error "plain, nft, ipset or rpz" bloomline export compiled --format csv
    expect_error "a letter" bloomline export compiled --name 'a; flush ruleset'
    expect_error "not a blocklist" bloomline export list
}

run_tests
