# shellcheck shell=bash
# bench and plan --measure. No test depends on a time that they measure.
# shellcheck source=tests/support/check.sh
source "$(dirname "$0")/../support/check.sh"

# results CPU GROUP=NANOSECONDS...: a result file, with a slower kernel in each group.
results() {
    local row comma=''
    printf '{\n"context": {"cpu": "%s", "core": "c", "default_kernel": "k"},\n"benchmarks": [' "$1"
    for row in "${@:2}"; do
        printf '%s{"name": "cpu/%s/%s", "label": "%s", "real_time": %s, "time_unit": "ns"}\n' \
            "$comma" "${row%=*}" bloomline bloomline "${row#*=}" , "${row%=*}" scalar scalar 99
        comma=,
    done
    echo ']}'
}

test_a_run_fits_one_screen_and_has_each_kernel() {
    expect_exit 0 bloomline bench --smoke -o run.json
    expect_equal "$(cat stderr)" ""
    (($(wc -l <stdout) < 24 && $(wc -L <stdout) <= 80)) || fail "$(cat stdout)"
    for word in blocked register static integers tuples strings bursts threads "Too noisy" \
        $(bloomline kernels | grep -v unsupported | cut -f1); do
        expect_text stdout "$word"
    done
    expect_text run.json "\"cpu\": \"$(sed -n '/^model name/{s/[^:]*: *//p;q}' /proc/cpuinfo)"
    expect_exit 0 bloomline bench --compare run.json run.json
    expect_text stdout "A and B are level"
    expect_text stdout "too noisy to trust"
}

test_a_comparison_has_a_ratio_for_each_row_and_a_conclusion() {
    results Old one=8 two=2 three=1 >a.json
    results 'New\u001b' two=4 one=1 >b.json
    expect_exit 0 bloomline bench --compare a.json b.json
    expect_equal "$(tr -s ' ' <stdout)" 'A: Old (c), k kernel
B: New\x1b (c), k kernel
nanoseconds a key or a packet A B B, times as fast
one 8.00 1.00 8.00
two 2.00 4.00 0.50
Workloads that only one of the files has: 1
B is faster: over 2 rows, B is 2.00 times as fast as A (from 0.50 to 8.00).'
    { printf '\xef\xbb\xbf' && sed 's/$/\r/' a.json; } >saved.json
    bloomline bench --compare saved.json b.json | cmp - stdout
    expect_exit 0 bloomline bench --compare b.json a.json
    expect_text stdout "A is faster"
}

test_bad_files_and_options_are_refused() {
    results Old one=8 >a.json
    results Other two=8 >other.json
    expect_error "no workload in common" bloomline bench --compare a.json other.json
    head -c 100 a.json >cut.json
    results Zero one=0 >zero.json
    cat a.json a.json >twice.json
    echo '[]' >array.json
    touch empty.json
    for file in cut zero twice array empty; do
        expect_error "$file.json: not a file that" bloomline bench --compare a.json $file.json
    done
    expect_error "No such file" bloomline bench --compare missing a.json
    expect_error "two files" bloomline bench --compare a.json
    expect_error "needs -o or --compare" bloomline bench a.json
    expect_error "No such file" bloomline bench -o missing/run.json
    BLOOMLINE_KERNEL=none expect_error BLOOMLINE_KERNEL bloomline bench
}

test_plan_ranks_the_kinds_that_keep_the_rate() {
    expect_exit 0 bloomline plan -n 2000 --measure --key-size 21 --hits 50%
    expect_text stdout "21-byte keys, 50% of them hits"
    grep -E '^[0-9]+ +[a-z]+ +[0-9]' stdout >ranks
    expect_equal "$(awk '{print $2}' ranks | sort | xargs)" \
        "blocked classic counting cuckoo register rotating scalable static"
    awk '{print $3}' ranks | sort -gc

    expect_exit 0 bloomline plan -n 0 -p 1e-6 --measure --json
    expect_text stdout '{"kind": "blocked", "lookup_ns": '
    if grep -q '"kind": "register"' stdout; then fail "it cannot keep that rate"; fi
    expect_error "need --measure" bloomline plan -n 1 --hits 0
    expect_error "a share from 0 to 1" bloomline plan -n 1 --measure --hits 50
    expect_error "from 4 to 1024" bloomline plan -n 1 --measure --key-size 0
}

run_tests
