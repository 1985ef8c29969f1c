#!/usr/bin/env bash
# bloomline export: nft, ipset and named-checkzone load what it writes. The first two run in a
# network namespace of their own.
# shellcheck source=tests/support/check.sh
source "$(dirname "$0")/../support/check.sh"

PATH=$PATH:/usr/sbin:/sbin

export_sample() {
    printf '%s\n' 0.0.0.0/1 128.0.0.0/1 2001:db8::/32 ::1.2.3.4 ::ffff:0:0/96 '*.a.example' _x.example \
        "$(printf 'x%.0s' {1..64}).example" ns.example.rpz-nsdname \
        "$(printf 'label.%.0s' {1..40})example" >blocks
    printf '%s\n' 192.0.2.7 2001:db8::7 ok.b.a.example >allows
    bloomline compile -q -o compiled --allow allows blocks
    bloomline export compiled --format "$1" >full 2>warnings
    echo 198.51.100.1 | bloomline compile -q -o compiled -
    bloomline export compiled --format "$1" >small
}

isolated() { unshare --map-root-user --net bash -ec "$1"; }

test_nft_loads_the_sets_and_replaces_them() {
    isolated 'nft add table inet probe' 2>/dev/null || skip "nft cannot run in a network namespace"
    export_sample nft
    isolated 'nft -f full; nft list ruleset >first; nft -f small; nft list ruleset >second'
    expect_text first 0.0.0.0-192.0.2.6
    expect_text first 2001:db8::8-2001:db8:ffff:
    bloomline compile -q --strict -o again second
    expect_equal "$(bloomline export again)" 198.51.100.1
}

test_nft_loads_a_table_named_as_one_of_its_keywords() {
    isolated 'nft add table inet probe' 2>/dev/null || skip "nft cannot run in a network namespace"
    echo 198.51.100.1 | bloomline compile -q -o compiled -
    for name in drop ip6 limit Drop dropped; do
        bloomline export compiled --format nft --name $name
    done >tables 2>warnings
    expect_text warnings "the table is named 'drop_'"
    expect_equal "$(isolated 'nft -f tables; nft list tables' | cut -d' ' -f3 | xargs)" \
        "drop_ ip6_ limit_ Drop dropped"
}

test_ipset_loads_the_sets_and_replaces_them() {
    isolated 'ipset create probe hash:net' 2>/dev/null ||
        skip "ipset cannot run in a network namespace"
    export_sample ipset
    printf '%s\n' 0.0.0.0/1 128.0.0.0/1 | bloomline compile -q -o compiled -
    bloomline export compiled --format ipset >everything
    isolated 'ipset restore <everything; ipset restore <full; ipset save >first
              ipset restore <small; ipset save >second'
    bloomline compile -q --strict -o again first
    printf '%s\n' 192.0.2.{6,7} 2001:db8::{7,8} >addresses
    expect_equal "$(bloomline check again addresses)" $'192.0.2.6\n2001:db8::8'
    expect_equal "$(grep ^add second)" "add bloomline_ipv4 198.51.100.1"
}

test_named_checkzone_loads_the_zone() {
    command -v named-checkzone >/dev/null || skip "named-checkzone is not installed"
    export_sample rpz
    expect_text warnings "left out 4 that a zone cannot hold"
    named-checkzone -q -D -o dumped rpz.example full || fail "$(named-checkzone rpz.example full)"
    bloomline compile -q --strict -o again dumped
    printf '%s\n' {,x.}ok.b.a.example 192.0.2.{6,7} ::1.2.3.4 >texts
    expect_equal "$(bloomline check again texts)" $'x.ok.b.a.example\n192.0.2.6\n::1.2.3.4'
}

run_tests
