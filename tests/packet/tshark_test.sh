#!/usr/bin/env bash
# Compares with tshark, on public captures and on made-up ones. $1 is the program
# packet_list_fields, and $2 the folder that packet_captures filled.
# shellcheck source=tests/support/check.sh
source "$(dirname "$0")/../support/check.sh"
list_fields=$1
made_up=$2
export LC_ALL=C

command -v tshark >/dev/null || skip "no tshark"
shopt -s nullglob
public=("$TEST_DATA"/captures/* "$TEST_DATA"/traffic/*)

need_public_files() {
    [[ -d $TEST_DATA/captures ]] || skip "no public captures"
}

# Prints what tshark finds, packet by packet, as packet_list_fields does. Left out: all that
# an ICMP error quotes. Without sequence analysis it also reads resent segments.
tshark_fields() {
    tshark -n -r "$1" -o ip.defragment:FALSE -o ipv6.defragment:FALSE \
        -o tcp.desegment_tcp_streams:FALSE -o tcp.analyze_sequence_numbers:FALSE \
        -T fields -E aggregator=' ' -e frame.protocols -e ip.src -e ip.dst -e ip.cur_rt \
        -e ipv6.src -e ipv6.dst -e dns.qry.name -e tls.handshake.extensions_server_name \
        -e http.host -e http.request.uri -e dns.cname -e dns.a -e dns.aaaa \
        -e dns.count.answers -e dns.resp.type 2>/dev/null | awk -F '\t' '
        function each(kind, values, most,    count, items, i) {
            count = split(values, items, " ")
            for (i = 1; i <= count && i <= most; i++) print NR, kind "=" items[i]
        }
        {
            quoted = sub(/:icmp(v6)?:ip.*/, "", $1)
            layers = ":" $1 ":"
            gsub(/:/, "::", layers)
            v4 = gsub(/:ip:/, "", layers)
            v6 = gsub(/:ipv6:/, "", layers)
            each("src", $2, v4); each("dst", $3, v4); each("dst", $4, v4)
            each("src", $5, v6); each("dst", $6, v6)
            if (!quoted) each("dns", $7, 99)
            # The answer section comes first among the records.
            split($15, types, " ")
            split("", answers)
            for (i = 1; !quoted && i <= $14 + 0; i++) answers[types[i]]++
            each("answer", $11, answers[5]); each("answer", $12, answers[1])
            each("answer", $13, answers[28])
            each("sni", $8, 99)
            if ($9 != "") print NR, "http=" $9 ($10 ~ /^\// ? $10 : "")
        }'
}

test_fields_and_verdicts_agree_on_every_capture() {
    need_public_files
    local capture
    for capture in "$TEST_DATA"/captures/*; do
        echo "  ${capture##*/}"
        tshark_fields "$capture" | sort >expected
        [[ -s expected ]]
        "$list_fields" <"$capture" | sort | diff expected -

        # A list of every other address and name must select just the packets that hold one.
        sed -E 's/=([^/]*).*/ \1/; /^[0-9]+ http/s/:[0-9]+$//' expected | tr '[:upper:]' '[:lower:]' >values
        cut -d' ' -f3 values | grep -E '[.:]' | grep -vxE '0\.0\.0\.0' | sort -u | sed -n '1~2p' >feed.txt
        bloomline compile --strict --accept-shrink -o list feed.txt 2>messages || fail "$(cat messages)"
        expect_exit 0 bloomline scan list -r "$capture" -w out
        expect_text stderr ' 0 undecoded'
        awk 'NR == FNR { listed[$1]; next } $3 in listed { print $1 }' feed.txt values |
            sort -nu | diff - <(cut -f1 stdout)

        # tshark must read the written capture, and see the same times.
        tshark -n -r out -T fields -e frame.time_epoch 2>/dev/null | diff - <(cut -f2 stdout)
    done
}

# The distinct hosts that a list can hold, without ports and paths.
hosts() {
    sed -E 's,/.*,,; s/:[0-9]+$//' | tr '[:upper:]' '[:lower:]' | grep -F . | sort -u
}

test_names_agree_with_reassembly_on() {
    local field
    mergecap -a -w all.pcapng "${public[@]}" "$made_up"/split*
    tshark -n -r all.pcapng -o tcp.reassemble_out_of_order:TRUE -T fields -E aggregator=' ' \
        -e tls.handshake.extensions_server_name -e http.host 2>/dev/null >found
    for field in 1:sni 2:http; do
        cut -f"${field%:*}" found | tr ' ' '\n' | hosts >expected
        bloomline compile -q --accept-shrink -o list expected
        bloomline scan list -r all.pcapng --match "${field#*:}" 2>/dev/null | cut -f6 | hosts |
            diff expected -
    done

    # The made-up ones share their name, so there each capture must match by itself.
    printf '%s\n' bad.example http://files.example/bad/ 203.0.113.9 | bloomline compile -q --accept-shrink -o list -
    local capture
    for capture in "$made_up"/split*; do expect_exit 0 bloomline scan list -q -r "$capture"; done
}

test_links_and_tunnels_agree() {
    local name captures=()
    for name in NFLOG radiotap 802.11 'four addresses and HT' 'A-MSDU of one' 802.1ah EtherIP \
        'GRE in UDP' Teredo 'Teredo from a server' CAPWAP 'CAPWAP with swapped 802.11' QUIC \
        records; do
        captures+=("$made_up/sample $name.pcap")
    done
    mergecap -a -w all.pcapng "${captures[@]}"
    tshark_fields all.pcapng | sort >expected
    "$list_fields" <all.pcapng | sort | diff expected -
}

# found CAPTURE FIELD: how many distinct hosts the list finds.
found() {
    bloomline scan list -r "$TEST_DATA/captures/$1" --match "$2" 2>/dev/null |
        cut -f6 | cut -d/ -f1 | sort -uf | wc -l
}

test_the_public_hosts_list_finds_its_names() {
    need_public_files
    bloomline compile -o list "$TEST_DATA/lists/stevenblack_hosts.txt" 2>/dev/null
    expect_equal "$(found dns-many.pcap dns)" 4
    expect_equal "$(found http-requests.pcap http)" 9
}

run_tests
