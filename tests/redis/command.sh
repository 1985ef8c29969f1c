#!/bin/bash
# bloomline redis, against a server of each test's own. The argument says if the build has TLS.
# shellcheck source=tests/support/check.sh
source "$(dirname "$0")/../support/check.sh"
has_tls=$1
unset BLOOMLINE_REDIS_URL BLOOMLINE_REDIS_PASSWORD

admin() { redis-cli -s server.sock "$@"; }

# The server has no port unless an option gives it one. Fails if the server ends instead.
start_server() {
    "${BLOOMLINE_TEST_REDIS:-redis-server}" --port 0 --bind 127.0.0.1 --unixsocket server.sock \
        --save '' --logfile server.log "$@" &
    local server=$!
    for _ in {1..3000}; do
        [[ -S server.sock ]] && break
        kill -0 $server 2>/dev/null || return
        sleep 0.01
    done
    # shellcheck disable=SC2064
    trap "kill $server && wait $server" EXIT
    export BLOOMLINE_REDIS_URL=unix://$PWD/server.sock
}

# start_listening_server [OPTION...]: sets $port, and $tls_port, which serves if there are options.
start_listening_server() {
    for _ in {1..50}; do
        port=$((20000 + RANDOM % 10000)) tls_port=$((port + 1))
        start_server --port "$port" ${1:+--tls-port "$tls_port"} "$@" && return
    done
    fail "the server cannot listen"
}

test_create_add_query_info_drop() {
    start_listening_server
    seq 1000 >keys
    expect_exit 0 bloomline redis create --url "redis://127.0.0.1:$port" seen -n 1000 -p 1e-6
    expect_exit 0 bloomline redis create seen -n 1000 -p 1e-6
    expect_error "already exists" bloomline redis create seen -n 2000
    expect_exit 1 bloomline redis query seen keys
    expect_exit 0 bloomline redis add seen keys
    expect_equal "$(cat stdout stderr)" ""
    expect_equal "$(seq 999 1002 | bloomline redis query seen)" $'999\n1000'
    expect_equal "$(seq 999 1002 | bloomline redis query -v seen)" $'1001\n1002'
    expect_equal "$(bloomline redis query -c seen keys keys)" 2000
    expect_equal "$(printf 'a\n5\nb\na\n' | bloomline redis add --print-new seen)" $'a\nb'
    expect_exit 0 bloomline redis info seen
    expect_text stdout "capacity        1000"
    expect_exit 0 bloomline redis info seen --json
    expect_text stdout '{"capacity": 1000, "fpr": 1e-06, "seed": 0, '
    expect_text stdout '"shards": 1, "shard_size": 2097088, '
    expect_exit 0 bloomline redis drop seen
    expect_equal "$(admin dbsize)" 0
    for command in query add info drop; do
        expect_error "not found" bloomline redis "$command" seen </dev/null
    done
}

test_files_are_the_same_however_the_keys_went_in() {
    start_server
    seq 50000 >keys
    bloomline build -o local.bloom -n 60000 -p 1e-4 keys
    bloomline redis push pushed local.bloom --shard-size 65536
    bloomline redis pull pushed pushed.bloom
    cmp local.bloom pushed.bloom
    bloomline redis create added -n 60000 -p 1e-4
    { printf '\xef\xbb\xbf' && sed 's/$/\r\n/' keys; } | bloomline redis add added
    bloomline redis pull added -o added.bloom
    cmp local.bloom added.bloom
}

test_a_lost_shard_selects_nothing_and_keeps_the_local_file() {
    start_server
    seq 1000 >keys
    bloomline build -o local.bloom keys
    cp local.bloom before.bloom
    bloomline redis push list local.bloom
    admin del "$(admin --scan --pattern 'bloomline:{list:0}*')" >/dev/null
    expect_error "shard 0 of 1 is lost" bloomline redis query -v list keys
    expect_equal "$(cat stdout)" ""
    expect_error "is lost" bloomline redis add list keys
    expect_error "is lost" bloomline redis pull list local.bloom
    cmp local.bloom before.bloom
}

test_key_types_and_columns_work_as_they_do_locally() {
    start_server
    printf 'name,id\n"Ada\nL",007\nBo,8\nCy,7.0\n' >people.csv
    bloomline redis create ids -n 100 -p 1e-6 --keys int
    expect_error "int keys" bloomline redis create ids -n 100 -p 1e-6
    expect_equal "$(bloomline redis add ids --column id --print-new people.csv)" "$(head -4 people.csv)"
    expect_equal "$(printf '{"id":7}\n{"id":9}\n' | bloomline redis query ids --column id)" '{"id":7}'
    expect_equal "$(printf '9:1\n+8:2\n' | bloomline redis query ids --delimiter :)" +8:2
    expect_error "hex" bloomline redis query ids --keys hex people.csv
    expect_exit 0 bloomline redis info ids --json
    expect_text stdout '"key_type": "int"}'

    bloomline build -o local.bloom -n 100 -p 1e-6 --keys int --column id people.csv
    bloomline redis pull ids pulled.bloom
    cmp local.bloom pulled.bloom
    bloomline build -o hashes.bloom --keys hex <<<DEADBEEF
    bloomline redis push ids hashes.bloom
    expect_exit 0 bloomline redis query ids <<<deadbeef
}

test_several_columns_make_one_key_and_others_are_refused() {
    start_server
    printf 'user,day,page\nada,1,a\nada,2,b\nada,1,c\n' >visits.csv
    bloomline redis create seen -n 100 --seed 3 --columns user,day
    expect_error "tuples of 2" bloomline redis add seen --columns user,day,page visits.csv
    expect_error "tuples of 2" bloomline redis query seen visits.csv
    expect_equal "$(bloomline redis add seen --print-new --columns user,day visits.csv)" \
        "$(head -3 visits.csv)"
    bloomline build -o local.bloom -n 100 -p 1e-6 --seed 3 --columns user,day visits.csv
    bloomline redis pull seen pulled.bloom
    cmp local.bloom pulled.bloom
    bloomline redis push pushed local.bloom
    expect_equal "$(bloomline redis query -c pushed --columns user,day visits.csv)" 3
    expect_error "tuples of 2" bloomline redis query pushed --columns 1,2,3 visits.csv
}

test_a_key_of_the_wrong_type_is_named_and_costs_no_line() {
    start_server
    bloomline redis create ids -n 100 -p 1e-6 --keys int
    printf '1\n2\nthree\n4\n' >keys
    expect_error "three" bloomline redis add ids --print-new keys
    grep -v three keys | bloomline redis add ids --print-new >rest
    expect_equal "$(cat stdout rest | xargs)" '1 2 4'
}

test_two_runs_on_the_same_keys_print_each_once() {
    start_server
    seq 100000 >keys
    bloomline redis create seen -n 1M -p 1e-9 --shard-size 262144
    bloomline redis add --print-new seen keys >first &
    bloomline redis add --print-new seen keys >second
    wait $!
    sort -n first second | cmp - keys
}

test_an_overfull_filter_is_warned_of_once() {
    start_server
    bloomline redis create seen -n 100k
    expect_exit 0 bloomline redis add --print-new seen < <(seq 100000)
    expect_equal "$(cat stderr)" ""
    expect_exit 0 bloomline redis add --print-new seen < <(seq 300000)
    expect_equal "$(grep -c overfilled stderr)" 1
    expect_exit 0 bloomline redis add seen <<<another
    expect_text stderr "capacity of 100000"
}

test_the_default_rate_suits_print_new() {
    start_server
    bloomline redis create seen -n 20k
    expect_exit 0 bloomline redis add --print-new seen < <(seq 20000)
    expect_equal "$(wc -l <stdout) $(cat stderr)" "20000 "
    bloomline redis create loose -n 20k -p 0.01
    expect_exit 0 bloomline redis create loose -n 20k
    expect_error "--accept-rate 0.01" bloomline redis add --print-new loose <<<key
    expect_error "lower -p" bloomline redis add --print-new --accept-rate 0.1% loose <<<key
    expect_equal "$(bloomline redis add --print-new --accept-rate 1% loose <<<key 2>&1)" key
    expect_exit 0 bloomline redis add loose <<<other
}

test_a_scalable_filter_grows_and_is_pulled_and_pushed() {
    start_server
    seq 50000 >keys
    bloomline redis create seen --kind scalable -n 100 -p 1e-9
    bloomline redis add --print-new seen keys >first &
    bloomline redis add --print-new seen keys >second 2>stderr
    wait $!
    sort -n first second stderr | cmp - keys
    bloomline redis pull seen seen.bloom
    expect_equal "$(bloomline query -c seen.bloom keys)" 50000
    bloomline redis push copy seen.bloom
    expect_equal "$(bloomline redis query -c copy keys)" 50000
    expect_exit 0 bloomline redis info copy --json
    expect_text stdout '"overfilled": false, "kind": "scalable", "stages": 9'
    expect_error "scalable kind" bloomline redis create seen -n 100 -p 1e-9
    expect_error "rotating" bloomline redis create other -n 100 --kind scalable --window 1h
    expect_exit 0 bloomline redis create other --kind scalable
}

test_a_window_forgets() {
    start_server
    bloomline redis create day -n 100 --window 1d
    bloomline redis create blink -n 100 --window 300ms
    for name in day blink; do bloomline redis add $name <<<key; done
    sleep 0.6
    expect_exit 1 bloomline redis query blink <<<key
    expect_exit 0 bloomline redis query day <<<key
    expect_exit 0 bloomline redis info day --json
    expect_text stdout '"window": 86400000'
    bloomline redis pull day day.bloom
    expect_exit 0 bloomline query day.bloom <<<key
}

test_a_damaged_file_is_never_published() {
    start_server
    seq 1000 | bloomline build -o good.bloom
    bloomline redis push list <(cat good.bloom)
    seq 5 | bloomline build -o bad.bloom -n 1000
    head -c -64 bad.bloom >short.bloom
    printf 'damage' | dd of=bad.bloom bs=1 seek=500 conv=notrunc status=none
    : >empty.bloom
    for file in bad short empty; do
        expect_error "$file.bloom: " bloomline redis push list $file.bloom
    done
    expect_equal "$(seq 1000 | bloomline redis query -c list) $(admin dbsize)" "1000 2"
}

test_a_replica_serves_only_if_asked() {
    start_server
    bloomline redis create seen -n 10
    admin replicaof 127.0.0.1 0 >/dev/null
    expect_error "is a replica" bloomline redis query seen <<<key
    expect_exit 1 bloomline redis query seen --allow-replica <<<key
}

test_pull_waits_for_the_lock_and_refuses_a_dash() {
    start_server
    bloomline redis create seen -n 1000
    expect_error "not -" bloomline redis pull seen -
    [[ ! -e - ]]
    echo old >pulled.bloom
    exec 3<pulled.bloom
    flock 3
    "$BLOOMLINE" redis pull seen pulled.bloom 3<&- &
    local puller=$!
    for _ in {1..3000}; do
        grep -q -- "-> FLOCK.* $puller " /proc/locks && break
        sleep 0.01
    done
    expect_equal "$(cat pulled.bloom)" old
    bloomline redis add seen <<<late
    exec 3<&-
    wait "$puller"
    expect_exit 0 bloomline query pulled.bloom <<<late
}

test_a_closed_descriptor_never_becomes_the_connection() {
    start_server
    bloomline redis create seen -n 1000
    echo 'SET intruder 1' >keys
    bloomline redis add seen keys
    local status=0
    bloomline redis query seen keys >&- 2>stderr || status=$?
    expect_equal "$status" 2
    expect_equal "$(admin exists intruder)" 0
    expect_error "standard input" bloomline redis query seen <&-
}

test_bad_command_lines_name_the_cause() {
    expect_error "--url" bloomline redis info name
    start_server
    expect_error "-n" bloomline redis create name
    expect_error "one file" bloomline redis pull name
    expect_error "missing.bloom" bloomline redis push name missing.bloom
    expect_error "1ms" bloomline redis info name --timeout 0
    seq 10 | bloomline build -o classic.bloom --kind classic
    expect_error "blocked" bloomline redis push name classic.bloom
    expect_error "register filter cannot" bloomline redis create name -n 10 --kind register
    bloomline redis create name -n 10
    expect_error "0 of 1 replicas" bloomline redis add name --wait 1 --timeout 3s <<<key
}

test_passwords_never_show() {
    start_server --requirepass right-secret
    local url=unix://:wrong-secret@$PWD/server.sock
    for arguments in "--url $url name" "$url" "name $url" "--uri=$url name" "--url $url?x name"; do
        # shellcheck disable=SC2086
        expect_exit 2 bloomline redis info $arguments
        ! grep secret stdout stderr || fail "a password showed"
    done
    expect_error "before the URL" bloomline redis "--url=$url" info name
    expect_error "unknown command '(a URL)'" bloomline "--url=$url" redis info name
    expect_error "--timeout: '(a URL)'" bloomline redis info name --timeout "$url"
    expect_error "password is needed" bloomline redis create name -n 10
    BLOOMLINE_REDIS_PASSWORD=right-secret expect_exit 0 bloomline redis create name -n 10
}

make_certificate() {
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj "/CN=$1" \
        -addext "subjectAltName=$2" -keyout "$1.key" -out "$1.pem" 2>/dev/null
}

test_tls_is_verified_or_refused() {
    make_certificate server DNS:localhost
    make_certificate client DNS:client
    start_listening_server --tls-cert-file server.pem --tls-key-file server.key \
        --tls-ca-cert-file client.pem
    local url=rediss://localhost:$tls_port identity=(--tls-cert client.pem --tls-key client.key)
    if [[ $has_tls != ON ]]; then
        expect_error "no TLS" bloomline redis info --url "$url" name
        return
    fi
    seq 100000 | bloomline build -o local.bloom -n 5M
    bloomline redis push --url "$url" --tls-ca server.pem "${identity[@]}" name local.bloom
    bloomline redis pull --url "$url" --tls-ca server.pem "${identity[@]}" name pulled.bloom
    cmp local.bloom pulled.bloom
    expect_error "signed certificate" bloomline redis info --url "$url" "${identity[@]}" name
    expect_error "another host" bloomline redis info --url "rediss://127.0.0.1:$tls_port" \
        --tls-ca server.pem "${identity[@]}" name
    expect_error "connection lost" bloomline redis info --url "$url" --tls-ca server.pem name
    expect_error "missing.pem" bloomline redis info --url "$url" --tls-ca missing.pem name
    expect_error "TLS" bloomline redis info --url "rediss://localhost:$port" --timeout 500ms name
}

run_tests
