/* From a file to blocking: `bloomline guard --xdp` against `nft -f`, whose interval set gets the
 * same addresses already sorted and joined. An item is an entry of the list. */
#include <arpa/inet.h>

#include "guard/setting.h"

static const char *const ON_LOOPBACK[] = {"--xdp", "lo", NULL};

struct parameters {
    size_t addresses;
    bool with_nft;
};

struct loading {
    const char *path;
    size_t entries;
    struct running_guard guard;
};

static size_t start_ours(void *state) {
    struct loading *loading = state;
    BENCH_REQUIRE(start_guard(&loading->guard, loading->path, ON_LOOPBACK));
    return loading->entries;
}

static void stop_ours(void *state) {
    struct loading *loading = state;
    if (loading->guard.process) stop_guard(&loading->guard);
}

static size_t start_nft(void *state) {
    const struct loading *loading = state;
    bench_run((const char *const[]){"nft", "-f", loading->path, NULL}, NULL, NULL);
    return loading->entries;
}

static void stop_nft(void *state) {
    (void)state;
    bench_run((const char *const[]){"nft", "flush", "ruleset", NULL}, NULL, NULL);
}

static bool nft_has_table(void) {
    bench_run((const char *const[]){"nft", "list", "tables", NULL}, NULL, bench_path("tables"));
    return bench_count_lines(bench_path("tables")) == 1;
}

static bloomline_status write_element(void *file, const bloomline_address_range *range) {
    char first[INET_ADDRSTRLEN], last[INET_ADDRSTRLEN];
    fputs(inet_ntop(AF_INET, range->first, first, sizeof first), file);
    if (range->prefix_length != 32)
        fprintf(file, "-%s", inet_ntop(AF_INET, range->last, last, sizeof last));
    fputs(",\n", file);
    return BLOOMLINE_OK;
}

static void write_ruleset(const bloomline_blocklist *list, const char *path) {
    FILE *file = fopen(path, "w");
    BENCH_REQUIRE(file);
    fputs("table ip feed {\nset listed { type ipv4_addr; flags interval; elements = {\n", file);
    BENCH_REQUIRE(
        !bloomline_blocklist_each_blocked_range(list, BLOOMLINE_RANGES_IPV4, write_element, file));
    fputs("} }\nchain early { type filter hook prerouting priority raw;\n"
          "ip saddr @listed drop\nip daddr @listed drop\n}\n}\n",
          file);
    BENCH_REQUIRE(fclose(file) == 0);
}

static void race(bench_group *group, const struct parameters *parameters,
                 const bloomline_blocklist *list) {
    struct loading ours = {.path = bench_path("list"),
                           .entries = entry_count(parameters->addresses)};
    struct loading nft = {.path = bench_path("ruleset"), .entries = ours.entries};
    BENCH_REQUIRE(!bloomline_blocklist_save(list, ours.path));
    if (!start_guard(&ours.guard, ours.path, ON_LOOPBACK)) {
        bench_skip(group, "all", "cannot attach an XDP program");
        return;
    }
    bench_contender(group, "bloomline", start_ours, stop_ours, &ours);
    bench_figure(group, "cpu_seconds", stop_guard(&ours.guard));
    const bool with_nft = parameters->with_nft && bench_has_program("nft");
    if (with_nft) {
        write_ruleset(list, nft.path);
        bench_contender(group, "nft", start_nft, stop_nft, &nft);
    } else {
        bench_skip(group, "nft",
                   parameters->with_nft ? "not installed" : "takes minutes; use --full");
    }
    bench_measure(group);
    BENCH_REQUIRE(!with_nft || nft_has_table());
    stop_ours(&ours);
}

static void compare(bench_group *group, const void *given) {
    const struct parameters *parameters = given;
    const int way_back = enter_new_network(group);
    if (way_back < 0) return;
    bloomline_blocklist *list = build_list(parameters->addresses, "");
    race(group, parameters, list);
    bloomline_blocklist_free(list);
    leave_network(way_back);
}

BENCH_SUITE(guard_load) {
    const struct parameters small = {depth == BENCH_SMOKE ? 2000 : 200000, true};
    const struct parameters large = {1000000, depth == BENCH_FULL};
    bench_register("guard/load/list=220k", compare, &small, sizeof small);
    if (depth != BENCH_SMOKE) bench_register("guard/load/list=1.1M", compare, &large, sizeof large);
}
