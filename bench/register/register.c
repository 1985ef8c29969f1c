/* The register kind against Boost.Bloom with its own hash, and against the blocked kind. */
#include <stdio.h>

#include "filters/groups.h"

static const struct mode batches = {0};

/* With the same keys a blocked filter is the smaller, which counts near the edge of a cache. */
static void enter_blocked(struct arena *arena, const struct instance *ours) {
    struct design design = arena->plan.design;
    design.kind = BLOOMLINE_BLOCKED;
    struct instance *blocked = arena_build(arena, "blocked", &bloomline_family, design);
    arena_enter(arena, "blocked", blocked, batches);
    if (bloomline_kernel_supported("avx2"))
        arena_enter(arena, "blocked-avx2", blocked, (struct mode){.kernel = "avx2"});
    if (arena->plan.hit_percent || design.shape != KEYS_U64) return;
    design.capacity =
        capacity_in(design.kind, (double)bloomline_family.bytes(ours->filter), design.fpr);
    blocked = arena_build(arena, "blocked-same-bytes", &bloomline_family, design);
    arena_enter(arena, "blocked-same-bytes", blocked, batches);
}

/* Either of two layouts can be Boost's fastest, and either mode, so all four run. */
static void enter_boost(struct arena *arena, size_t batch) {
    enter_both_modes(arena, "boost", &boost_family, batch);
    enter_both_modes(arena, "boost-word", &boost_word_family, batch);
}

static void large_batches(bench_group *group, const void *parameters) {
    struct arena arena;
    if (((const struct arena_plan *)parameters)->design.shape == KEYS_URL && !have_urls()) {
        bench_skip(group, "all", "BLOOMLINE_BENCH_URLS names no file of URLs");
        return;
    }
    struct instance *ours = open_with_ours(&arena, group, parameters);
    enter_kernels(&arena, ours, batches);
    enter_blocked(&arena, ours);
    if (arena.plan.design.shape <= KEYS_U64) enter_boost(&arena, 0);
    arena_close(&arena);
}

static void bursts(bench_group *group, const void *parameters, size_t count) {
    struct arena arena;
    enter_kernels(&arena, open_with_ours(&arena, group, parameters), (struct mode){.batch = count});
    enter_boost(&arena, count);
    arena_close(&arena);
}

static void bursts_of_8(bench_group *group, const void *parameters) {
    bursts(group, parameters, 8);
}

static void bursts_of_32(bench_group *group, const void *parameters) {
    bursts(group, parameters, 32);
}

static void single_keys(bench_group *group, const void *parameters) {
    struct arena arena;
    struct instance *ours = open_with_ours(&arena, group, parameters);
    arena_enter(&arena, "inline", ours, (struct mode){.key_by_key = true, .inlined = true});
    arena_enter(&arena, "u64-call", ours, (struct mode){.key_by_key = true, .as_integers = true});
    enter_boost(&arena, 0);
    arena_close(&arena);
}

BENCH_SUITE(register_kind) {
    const struct arena_plan lookups = {.design = {.shape = KEYS_U64, .kind = BLOOMLINE_REGISTER},
                                       .depth = depth};
    struct arena_plan adds = lookups;
    adds.adding = true;
    for (enum filter_size size = IN_L1; size <= IN_MEMORY; size++) {
        register_group("register", large_batches, size, lookups);
        register_group("register", large_batches, size, adds);
        if (size > IN_L2) continue;
        struct arena_plan plan = lookups;
        for (plan.hit_percent = 50; plan.hit_percent <= 100; plan.hit_percent += 50)
            register_group("register", large_batches, size, plan);
        plan = lookups;
        for (plan.design.shape = KEYS_U32; plan.design.shape <= KEYS_URL; plan.design.shape++)
            if (plan.design.shape != KEYS_U64)
                register_group("register", large_batches, size, plan);
        register_group("register/burst=8", bursts_of_8, size, lookups);
        register_group("register/burst=32", bursts_of_32, size, lookups);
        register_group("register/single", single_keys, size, lookups);
        register_group("register/single", single_keys, size, adds);
    }
}
