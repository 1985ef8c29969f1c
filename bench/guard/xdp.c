/* Our XDP program against an LPM trie and a hash map, under BPF_PROG_TEST_RUN. Each looks up both
 * addresses of a packet, and every time includes making the next two. */
#include <arpa/inet.h>
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <net/if.h>
#include <unistd.h>

#include "guard/setting.h"
#include "guard/xdp/program.h"

extern const unsigned char peers_bpf[];
extern const size_t peers_bpf_size;

enum { PACKETS_A_TURN = 100000, CHECKED_PACKETS = 2000, CONTENDERS = 3 };

struct parameters {
    size_t addresses;
    bool listed_sources;
};

struct contender {
    const char *name;
    const struct bpf_object *peers;
    int program;
    uint8_t *frame; /* shared, so that no contender sees the same addresses twice */
};

static int peer(const struct bpf_object *peers, const char *name) {
    return bpf_program__fd(bpf_object__find_program_by_name(peers, name));
}

static struct bpf_object *load_peers(size_t addresses) {
    struct bpf_object *peers = bpf_object__open_mem(peers_bpf, peers_bpf_size, NULL);
    BENCH_REQUIRE(peers);
    /* A tail call takes programs with equal flags. */
    for (struct bpf_program *each = NULL; (each = bpf_object__next_program(peers, each));)
        BENCH_REQUIRE(!bpf_program__set_flags(each, xdp_ethernet_flags()));
    struct bpf_map *trie = bpf_object__find_map_by_name(peers, "trie");
    struct bpf_map *hash = bpf_object__find_map_by_name(peers, "hash");
    BENCH_REQUIRE(!bpf_map__set_max_entries(trie, (uint32_t)entry_count(addresses)) &&
                  !bpf_map__set_max_entries(hash, (uint32_t)addresses) && !bpf_object__load(peers));
    const uint8_t yes = 1;
    for (size_t i = 0; i < entry_count(addresses); i++) {
        struct trie_key key = nth_entry(addresses, i);
        key.address = htonl(key.address);
        BENCH_REQUIRE(!bpf_map_update_elem(bpf_map__fd(trie), &key, &yes, BPF_ANY));
        BENCH_REQUIRE(i >= addresses ||
                      !bpf_map_update_elem(bpf_map__fd(hash), &key.address, &yes, BPF_ANY));
    }
    return peers;
}

static void choose(void *state) {
    const struct contender *contender = state;
    const uint32_t only = 0;
    const int calls = bpf_object__find_map_fd_by_name(contender->peers, "contender");
    BENCH_REQUIRE(!bpf_map_update_elem(calls, &only, &contender->program, BPF_ANY));
}

/* Returns whether the last packet was dropped. */
static bool run_packets(const struct contender *contender, int count) {
    struct bpf_test_run_opts run;
    memset(&run, 0, sizeof run);
    run.sz = sizeof run;
    run.data_in = run.data_out = contender->frame;
    run.data_size_in = run.data_size_out = FRAME_SIZE;
    run.repeat = count;
    BENCH_REQUIRE(!bpf_prog_test_run_opts(peer(contender->peers, "vary"), &run));
    BENCH_REQUIRE(run.retval == XDP_DROP || run.retval == XDP_PASS);
    return run.retval == XDP_DROP;
}

static size_t take_turn(void *contender) {
    run_packets(contender, PACKETS_A_TURN);
    return PACKETS_A_TURN;
}

/* Returns the share that was dropped. The hash map may pass what only a prefix lists. */
static double check(struct contender *contender, const bloomline_blocklist *list, bool is_whole) {
    size_t drops = 0;
    choose(contender);
    for (size_t i = 0; i < CHECKED_PACKETS; i++) {
        const bool dropped = run_packets(contender, 1);
        const uint32_t ends[] = {ntohl(blm_load32(contender->frame + SOURCE_AT)),
                                 ntohl(blm_load32(contender->frame + DESTINATION_AT))};
        uint64_t listed;
        BENCH_REQUIRE(!bloomline_blocklist_check_ipv4(list, ends, 2, &listed, NULL));
        BENCH_REQUIRE(dropped == !!listed || (!dropped && !is_whole));
        drops += dropped;
    }
    return (double)drops / CHECKED_PACKETS;
}

static void race(bench_group *group, const struct parameters *parameters,
                 const bloomline_blocklist *list, const struct bpf_object *ours) {
    struct bpf_object *peers = load_peers(parameters->addresses);
    /* Around each run, the kernel spends milliseconds on a program that is attached nowhere. */
    const int link = bpf_link_create(peer(peers, "vary"), (int)if_nametoindex("lo"), BPF_XDP, NULL);
    BENCH_REQUIRE(link >= 0);
    uint8_t frame[FRAME_SIZE] = {[12] = 0x08, [14] = 0x45};
    const struct sequence sequence = {
        1U << 30, parameters->listed_sources ? (uint32_t)parameters->addresses : 0};
    memcpy(frame + SEQUENCE_AT, &sequence, sizeof sequence);
    struct contender contenders[CONTENDERS] = {
        {"bloomline", peers, xdp_program_entry(ours, XDP_ETHERNET), frame},
        {"lpm-trie", peers, peer(peers, "with_trie"), frame},
        {"hash-map-without-prefixes", peers, peer(peers, "with_hash"), frame},
    };
    for (size_t i = 0; i < CONTENDERS; i++) {
        const double dropped = check(&contenders[i], list, i + 1 < CONTENDERS);
        BENCH_REQUIRE(!parameters->listed_sources || dropped == 1);
        bench_contender(group, contenders[i].name, take_turn, choose, &contenders[i]);
        bench_figure(group, "dropped", dropped);
    }
    bench_measure(group);
    close(link);
    bpf_object__close(peers);
}

static void compare(bench_group *group, const void *given) {
    const struct parameters *parameters = given;
    const int way_back = enter_new_network(group);
    if (way_back < 0) return;
    bloomline_blocklist *list = build_list(parameters->addresses, "");
    const struct xdp_policy as_by_default = {1 << XDP_LISTED, XDP_SOURCE | XDP_DESTINATION, 100};
    libbpf_set_print(NULL);
    struct bpf_object *ours = xdp_program_load(list, NULL, as_by_default, NULL);
    BENCH_REQUIRE(ours || errno == EPERM || errno == ENOSYS);
    if (ours)
        race(group, parameters, list, ours);
    else
        bench_skip(group, "all", "cannot load BPF programs");
    bpf_object__close(ours);
    bloomline_blocklist_free(list);
    leave_network(way_back);
}

BENCH_SUITE(guard_xdp) {
    struct parameters parameters = {depth == BENCH_SMOKE ? 2000 : 1000000, false};
    bench_register("guard/xdp/random-addresses", compare, &parameters, sizeof parameters);
    parameters.listed_sources = true;
    bench_register("guard/xdp/listed-sources", compare, &parameters, sizeof parameters);
}
