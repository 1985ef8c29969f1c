/* The blocked filter against its peers: large batches, bursts, single keys and low rates. */
#include <stdio.h>
#include <string.h>

#include "filters/groups.h"

static const struct mode batches = {0};
static const struct mode key_by_key = {.key_by_key = true};

static void enter_register(struct arena *arena, struct mode mode) {
    struct design design = arena->plan.design;
    design.kind = BLOOMLINE_REGISTER;
    struct instance *ours = arena_build(arena, "register", &bloomline_family, design);
    arena_enter(arena, "register", ours, mode);
    mode.kernel = "avx2";
    if (bloomline_kernel_supported(mode.kernel)) arena_enter(arena, "register-avx2", ours, mode);
}

/* Boost.Bloom with every hash that may be its fastest for the keys. */
static void enter_each_hash(struct arena *arena, size_t batch) {
    const enum key_shape shape = arena->plan.design.shape;
    enter_both_modes(arena, "boost", &boost_family, batch);
    if (shape > KEYS_U64) enter_both_modes(arena, "boost-xxh3", &boost_xxh3_family, batch);
    if (shape == KEYS_TUPLE13 || shape == KEYS_BYTES16)
        enter_both_modes(arena, "boost-product", &boost_product_family, batch);
}

static void large_batches(bench_group *group, const void *parameters) {
    const struct arena_plan *plan = parameters;
    const struct design design = plan->design;
    if (design.shape == KEYS_URL && !have_urls()) {
        bench_skip(group, "all", "BLOOMLINE_BENCH_URLS names no file of URLs");
        return;
    }
    struct arena arena;
    enter_kernels(&arena, open_with_ours(&arena, group, plan), batches);
    enter_each_hash(&arena, 0);
    if (design.shape > KEYS_U64 && design.shape < KEYS_URL) enter_register(&arena, batches);
    if (design.shape == KEYS_U64 && plan->hit_percent == 0 && !plan->adding)
        arena_enter(&arena, "floor", arena_build(&arena, "floor", &floor_family, design), batches);
    arena_close(&arena);
}

/* Boost's fastest filter needs much more space at these rates, so its tuned one runs too. */
static void low_rates(bench_group *group, const void *parameters) {
    struct arena arena;
    enter_kernels(&arena, open_with_ours(&arena, group, parameters), batches);
    enter_both_modes(&arena, "boost", &boost_family, 0);
    enter_both_modes(&arena, "boost-tuned", &boost_tuned32_family, 0);
    arena_close(&arena);
}

static void single_keys(bench_group *group, const void *parameters) {
    struct arena arena;
    struct instance *ours = open_with_ours(&arena, group, parameters);
    arena_enter(&arena, "bloomline", ours, key_by_key);
    arena_enter(&arena, "u64-call", ours, (struct mode){.key_by_key = true, .as_integers = true});
    arena_enter(&arena, "boost-xxh3-single", build_peer(&arena, "boost-xxh3", &boost_xxh3_family),
                key_by_key);
    arena_enter(&arena, "boost-single", build_peer(&arena, "boost", &boost_family), key_by_key);
    arena_close(&arena);
}

static void against_libbloom(bench_group *group, const void *parameters) {
    struct arena arena;
    struct instance *ours = open_with_ours(&arena, group, parameters);
    arena_enter(&arena, "bloomline", ours, batches);
    arena_enter(&arena, "scalar", ours, (struct mode){.kernel = "scalar"});
    arena_enter(&arena, "single-key", ours, key_by_key);
    arena_enter(&arena, "libbloom", build_peer(&arena, "libbloom", &libbloom_family), batches);
    arena_close(&arena);
}

static void bursts(bench_group *group, const void *parameters, size_t count) {
    struct arena arena;
    struct instance *ours = open_with_ours(&arena, group, parameters);
    enter_kernels(&arena, ours, (struct mode){.batch = count});
    arena_enter(&arena, "by-pointer", ours, (struct mode){.batch = count, .by_pointers = true});
    arena_enter(&arena, "prefetched", ours, (struct mode){.batch = count, .prefetching = true});
    enter_register(&arena, (struct mode){.batch = count});
    enter_each_hash(&arena, count);
    arena_close(&arena);
}

static void bursts_of_8(bench_group *group, const void *parameters) {
    bursts(group, parameters, 8);
}

static void bursts_of_32(bench_group *group, const void *parameters) {
    bursts(group, parameters, 32);
}

static void against_dpdk(bench_group *group, const void *parameters) {
    const struct mode burst = {.batch = 32, .by_pointers = true};
    struct arena arena;
    arena_enter(&arena, "bloomline", open_with_ours(&arena, group, parameters), burst);
    arena_enter(&arena, "rte_member", build_peer(&arena, "rte_member", &dpdk_family), burst);
    arena_close(&arena);
}

/* For bits a key against the measured rate. */
static void space(bench_group *group, const void *parameters) {
    struct arena arena;
    arena_enter(&arena, "bloomline", open_with_ours(&arena, group, parameters), batches);
    arena_enter(&arena, "boost-tuned32", build_peer(&arena, "boost", &boost_tuned32_family),
                batches);
    arena_enter(&arena, "boost-tuned64", build_peer(&arena, "boost", &boost_tuned64_family),
                batches);
    arena_close(&arena);
}

static void register_size(enum filter_size size, enum bench_depth depth) {
    const struct arena_plan lookups = {.design.shape = KEYS_U64, .depth = depth};
    const struct arena_plan adds = {.design.shape = KEYS_U64, .adding = true, .depth = depth};
    register_group("peers", large_batches, size, lookups);
    register_group("peers", large_batches, size, adds);
    if (size == IN_MEMORY && depth != BENCH_FULL) return;

    register_group("single", single_keys, size, lookups);
    register_group("single", single_keys, size, adds);
    if (size != IN_MEMORY) register_group("libbloom", against_libbloom, size, lookups);
    struct arena_plan plan = lookups;
    for (plan.hit_percent = 50; plan.hit_percent <= 100; plan.hit_percent += 50)
        register_group("peers", large_batches, size, plan);
    plan = lookups;
    plan.design.fpr = 1e-4;
    register_group("peers", low_rates, size, plan);
    plan.design.fpr = 1e-5;
    register_group("peers", low_rates, size, plan);
    for (plan.hit_percent = 50; plan.hit_percent <= 100; plan.hit_percent += 50)
        register_group("peers", low_rates, size, plan);
    plan = lookups;
    for (plan.design.shape = KEYS_U32; plan.design.shape <= KEYS_URL; plan.design.shape++)
        if (plan.design.shape != KEYS_U64) register_group("peers", large_batches, size, plan);
    plan.design.shape = KEYS_TUPLE13;
    register_group("burst=8", bursts_of_8, size, plan);
    register_group("burst=32", bursts_of_32, size, plan);
    plan.design.flags = BLOOMLINE_NO_HUGE_PAGES; /* DPDK has none here */
    if (size != IN_MEMORY) register_group("dpdk", against_dpdk, size, plan);
}

BENCH_SUITE(peers) {
    for (enum filter_size size = IN_L1; size <= IN_MEMORY; size++) register_size(size, depth);
    static const double rates[] = {1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6};
    for (size_t i = 0; i < sizeof rates / sizeof *rates; i++) {
        const struct arena_plan plan = {
            .design = {.shape = KEYS_U64, .capacity = 400000, .fpr = rates[i]}, .depth = depth};
        char name[64];
        snprintf(name, sizeof name, "space/%.0e", rates[i]);
        bench_register(name, space, &plan, sizeof plan);
    }
}
