/* From a command to a ban that holds: `bloomline control` against `nft add element`, each beside
 * the bans that it has already. An item is a ban, and includes starting the command. */
#include <arpa/inet.h>
#include <unistd.h>

#include "guard/setting.h"

#define OUR_TARGET "127.0.0.2"
#define NFT_TARGET "127.0.0.3"

struct parameters {
    size_t addresses, bans;
};

static void control(const char *verb) {
    bench_run((const char *const[]){bench_command(), "control", bench_path("socket"), verb,
                                    OUR_TARGET, NULL},
              NULL, NULL);
}

static void nft(const char *verb) {
    bench_run((const char *const[]){"nft", verb, "element ip bans banned {", NFT_TARGET, "}", NULL},
              NULL, NULL);
}

/* Loopback delivers a datagram before the call that sends it returns. */
static bool reaches(const char *address) {
    const struct sockaddr_in place = {AF_INET, htons(9), {inet_addr(address)}, {0}};
    const struct sockaddr *to = (const struct sockaddr *)&place;
    const int both = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    char byte = 0;
    BENCH_REQUIRE(!bind(both, to, sizeof place) &&
                  sendto(both, &byte, 1, 0, to, sizeof place) == 1);
    const bool arrived = read(both, &byte, 1) == 1;
    close(both);
    return arrived;
}

static size_t ban_ours(void *state) {
    (void)state;
    control("ban");
    BENCH_REQUIRE(!reaches(OUR_TARGET));
    return 1;
}

static void undo_ours(void *state) {
    (void)state;
    if (!reaches(OUR_TARGET)) control("undo");
    BENCH_REQUIRE(reaches(OUR_TARGET));
}

static size_t ban_nft(void *state) {
    (void)state;
    nft("add");
    BENCH_REQUIRE(!reaches(NFT_TARGET));
    return 1;
}

static void undo_nft(void *state) {
    (void)state;
    if (!reaches(NFT_TARGET)) nft("delete");
    BENCH_REQUIRE(reaches(NFT_TARGET));
}

static void write_bans(size_t count) {
    FILE *state = fopen(bench_path("state"), "w"), *rules = fopen(bench_path("ruleset"), "w");
    BENCH_REQUIRE(state && rules);
    fputs("bloomline guard state 1\n", state);
    fputs("table ip bans {\nchain early { type filter hook prerouting priority raw; }\n"
          "set banned { type ipv4_addr; elements = {\n",
          rules);
    for (uint32_t i = 0; i < count; i++) {
        const char *address = inet_ntoa((struct in_addr){nth_address(i) | htonl(1U << 31)});
        fprintf(state, "ban %s\n", address);
        fprintf(rules, "%s,\n", address);
    }
    fputs("} }\n}\nadd rule ip bans early ip daddr @banned drop\n", rules);
    BENCH_REQUIRE(!fclose(state) && !fclose(rules));
}

static void race(bench_group *group) {
    bench_contender(group, "bloomline", ban_ours, undo_ours, NULL);
    if (bench_has_program("nft")) {
        bench_run((const char *const[]){"nft", "-f", bench_path("ruleset"), NULL}, NULL, NULL);
        bench_contender(group, "nft", ban_nft, undo_nft, NULL);
    } else {
        bench_skip(group, "nft", "not installed");
    }
    bench_measure(group);
}

static void compare(bench_group *group, const void *given) {
    const struct parameters *parameters = given;
    const int way_back = enter_new_network(group);
    if (way_back < 0) return;
    bloomline_blocklist *list = build_list(parameters->addresses, "");
    BENCH_REQUIRE(!bloomline_blocklist_save(list, bench_path("list")));
    bloomline_blocklist_free(list);
    write_bans(parameters->bans);
    struct running_guard guard;
    if (start_guard(&guard, bench_path("list"),
                    (const char *const[]){"--xdp", "lo", "--control", bench_path("socket"),
                                          "--state", bench_path("state"), NULL})) {
        race(group);
        stop_guard(&guard);
    } else {
        bench_skip(group, "all", "cannot attach an XDP program");
    }
    leave_network(way_back);
}

BENCH_SUITE(guard_control) {
    struct parameters parameters = {depth == BENCH_SMOKE ? 2000 : 1000000, 1000};
    bench_register("guard/control/bans=1k", compare, &parameters, sizeof parameters);
    parameters.bans = 60000;
    if (depth != BENCH_SMOKE)
        bench_register("guard/control/bans=60k", compare, &parameters, sizeof parameters);
}
