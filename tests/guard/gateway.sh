# shellcheck shell=bash
# A gateway of three new network namespaces, which have no route out. The script runs in the middle
# one, as the first process of a PID namespace, so that nothing outlives it.
#
#     client ---------- lan0   wan0 ---------- server
#     10.1.0.2          10.1.0.1   10.2.0.1    10.2.0.2, and 10.2.0.66 which tests list
#     fd01::2           fd01::1    fd02::1     fd02::2, and fd02::66
# shellcheck source=tests/support/check.sh
source "$(dirname "$0")/../support/check.sh"

traffic=$1
manual=$(realpath "$(dirname "$0")/../../docs/guard.md")
PATH+=:/usr/sbin:/sbin
isolated=(unshare --net --pid --fork --kill-child --mount-proc)
if [[ ${2-} != inside ]]; then
    for program in ip ss iptables ip6tables nsenter setpriv curl dig dnsmasq openssl; do
        command -v "$program" >/dev/null || skip "$program is not installed"
    done
    "${isolated[@]}" ip link add lan0 type veth peer name wan0 2>/dev/null ||
        skip "cannot make network namespaces (needs CAP_SYS_ADMIN, CAP_NET_ADMIN and veth)"
    exec "${isolated[@]}" bash "$0" "$traffic" inside
fi
unset http_proxy https_proxy HTTPS_PROXY all_proxy ALL_PROXY

need_queues() {
    { iptables -A FORWARD -j NFQUEUE && iptables -F; } 2>/dev/null ||
        skip "iptables cannot send packets to a queue here"
}

need_xdp() {
    { setpriv --inh-caps=+bpf,+perfmon true && grep -q ' 4294967295$' /proc/self/uid_map; } ||
        skip "cannot load BPF programs (needs CAP_BPF and CAP_PERFMON, outside any user namespace)"
}

# await COMMAND...: until it succeeds.
await() {
    local tries
    for ((tries = 0; tries < 3000; tries++)); do
        "$@" && return
        sleep 0.02
    done
    fail "waited in vain for '$*': $(cat messages lines 2>/dev/null)"
}

holds() { grep -qF -- "$2" "$1"; }
holds_times() { (($(grep -cF -- "$2" "$1" || true) >= $3)); }
is_apart() { [[ $(readlink "/proc/$1/ns/net") != "$(readlink /proc/self/ns/net)" ]]; }
client() { nsenter -t "$client_pid" -n "$@"; }
server() { nsenter -t "$server_pid" -n "$@"; }
servers_listen() { (($(server ss -Hltn | grep -cE ':(80|443|53) ' || true) >= 4)); }

# connect client|server PID INTERFACE NUMBER. Neighbours are fixed, so that counts are exact.
connect() {
    ip -batch - <<END
link add $3 address 02:00:00:00:0$4:01 type veth peer name eth0 address 02:00:00:00:0$4:02 netns $2
link set $3 addrgenmode none
address add 10.$4.0.1/24 broadcast + dev $3
address add fd0$4::1/64 dev $3 nodad
link set $3 up
neighbour add 10.$4.0.2 lladdr 02:00:00:00:0$4:02 dev $3
neighbour add 10.$4.0.66 lladdr 02:00:00:00:0$4:02 dev $3
neighbour add fd0$4::2 lladdr 02:00:00:00:0$4:02 dev $3
neighbour add fd0$4::66 lladdr 02:00:00:00:0$4:02 dev $3
END
    "$1" ip -batch - <<END
link set lo up
link set eth0 addrgenmode none
address add 10.$4.0.2/24 dev eth0
address add 10.$4.0.66/24 dev eth0
address add fd0$4::2/64 dev eth0 nodad
address add fd0$4::66/64 dev eth0 nodad preferred_lft 0
link set eth0 up
neighbour add 10.$4.0.1 lladdr 02:00:00:00:0$4:01 dev eth0
neighbour add fd0$4::1 lladdr 02:00:00:00:0$4:01 dev eth0
route add default via 10.$4.0.1
route add default via fd0$4::1
END
}

start_servers() (
    cd "$site" || exit
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test \
        -keyout key.pem -out certificate.pem 2>/dev/null
    head -c 8000000 /dev/zero >big
    server openssl s_server -quiet -WWW -accept 443 -key key.pem -cert certificate.pem &>/dev/null &
    server "$traffic" web >>requests &
    server dnsmasq --no-daemon --conf-file=/dev/null --no-resolv --no-hosts --log-queries \
        --host-record=good.example,10.2.0.2 --host-record=bad.example,10.2.0.2 \
        --host-record=hosted.example,10.2.0.66 --cname=alias.example,bad.example 2>>questions &
    await servers_listen
)

make_gateway() {
    site=$(mktemp -d)
    trap 'rm -rf "$site"' EXIT
    unshare --net sleep infinity &
    client_pid=$!
    unshare --net sleep infinity &
    server_pid=$!
    await is_apart "$client_pid"
    await is_apart "$server_pid"
    ip link set lo up
    echo 1 >/proc/sys/net/ipv4/ip_forward
    echo 1 >/proc/sys/net/ipv6/conf/all/forwarding
    connect client "$client_pid" lan0 1
    connect server "$server_pid" wan0 2
    start_servers
}

compile() { printf '%s\n' "$@" >feed.txt && bloomline compile -o list feed.txt 2>/dev/null; }

both() { iptables "$@" && ip6tables "$@"; }

clean_up() {
    [[ -z ${guard-} ]] || { kill -KILL "$guard" && wait "$guard"; } 2>/dev/null || true
    printf '*%s\nCOMMIT\n' mangle nat filter | iptables-restore
    printf '*%s\nCOMMIT\n' mangle nat filter | ip6tables-restore
}

# start OPTION...: under the command in `as`, if any.
as=()
start() {
    : >messages
    : >"$site/requests"
    : >"$site/questions"
    "${as[@]}" "$BLOOMLINE" guard list "$@" >lines 2>>messages &
    guard=$!
    trap clean_up EXIT
    await test -s messages
    ! grep bloomline: messages | grep -qv warning: || fail "$(cat messages)"
    await holds messages guarding
}

# shellcheck disable=SC2120
stop() {
    kill "-${1-TERM}" "$guard"
    wait "$guard" || fail "it exited $?: $(cat messages)"
    guard=
}

reload() {
    local before
    before=$(grep -cF "$1" messages || true)
    kill -HUP "$guard"
    await holds_times messages "$1" $((before + 1))
}

# only CAPABILITY...: sets `as` to run without any other.
only() {
    local kept
    kept=-all$(printf ',+%s' "$@")
    as=(setpriv --inh-caps=-all "--bounding-set=$kept")
}

curl_options=(--silent --insecure --globoff --max-time 60)

# fetch URL...: from the client, with any name leading to 10.2.0.2.
fetch() { client curl "${curl_options[@]}" --connect-to ::10.2.0.2: "$@"; }

# rules NUMBER: runs that block of the manual.
rules() {
    trap clean_up EXIT
    awk -v wanted="$1" '/^```/ { on = $0 == "```sh" && ++block == wanted; next } on' "$manual" |
        bash -e
}

# ask NAME [OPTION...]: prints the status of dig's answer.
ask() {
    { client dig +tries=1 +time=60 "@${resolver-10.2.0.2}" "$@" || true; } |
        sed -n 's/.*status: \([A-Z]*\).*/\1/p; s/.*connection reset.*/RESET/p'
}

# count_arrivals, then arrivals: of datagrams at the server's port 9.
count_arrivals() { server iptables -F && server iptables -A INPUT -p udp --dport 9 -j DROP; }
arrivals() { server iptables -nvxL INPUT 1 | awk '{ print $1 }' && server iptables -F; }

# Changes between two lists that both hold 10.2.0.66, while datagrams go there and to 10.2.0.2.
# Leaves the number that each was sent in the file `sent`.
reload_under_load() {
    local round load
    mkfifo running
    client "$traffic" load "/proc/$server_pid/ns/net" 10.2.0.2 10.2.0.66 <running >sent 2>said &
    load=$!
    exec 3>running
    await test -s said
    for round in 1 2 3; do
        compile 10.2.0.64/30 "192.0.2.$round"
        reload 'reloaded the list'
        compile 10.2.0.66 bad.example
        reload 'reloaded the list'
    done
    echo spoiled >list
    reload 'keeping the old list'
    exec 3>&-
    wait "$load" || fail "$(cat said)"
}
