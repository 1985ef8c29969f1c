# shellcheck shell=bash
# build and query on real lists.
# shellcheck source=tests/support/check.sh
source "$(dirname "$0")/../support/check.sh"

test_every_line_is_found_and_others_at_the_promised_rate() {
    [[ -d $TEST_DATA/lists ]] || skip "no public lists in $TEST_DATA"
    for list in "$TEST_DATA"/lists/*; do
        bloomline build -o filter "$list"
        expect_exit 1 bloomline query -v filter "$list"
        for copy in 1 2 3 4 5 6 7 8; do sed "s/^/absent$copy /" "$list"; done | sort -u >absent
        local hits trials
        hits=$(bloomline query -c filter absent || true)
        trials=$(wc -l <absent)
        echo "  ${list##*/}: $hits of $trials absent keys passed"
        awk -v hits="$hits" -v mean="$((trials / 100))" 'BEGIN { exit hits > mean + 5 * sqrt(mean) }'
    done
}

run_tests
