/* Lookups of absent keys in each other kind, beside its yardstick. */
#include <stdio.h>

#include "peers/peers.h"
#include "workloads/arena.h"

static const struct mode batches = {0};

/* A full blocked filter with the given bytes. */
static void enter_blocked(struct arena *arena, size_t bytes) {
    struct design design = {.shape = KEYS_U64, .capacity = 1000000, .fpr = arena->plan.design.fpr};
    bloomline_sizing sizing = BLOOMLINE_SIZING_INIT;
    BENCH_REQUIRE(bloomline_plan(&sizing, design.capacity, design.fpr, NULL) == BLOOMLINE_OK);
    design.capacity = bytes * design.capacity / sizing.bytes;
    arena_enter(arena, "blocked", arena_build(arena, "blocked", &bloomline_family, design),
                batches);
}

static void one_kind(bench_group *group, const void *parameters) {
    const struct arena_plan *plan = parameters;
    const char *name = bloomline_kind_name(plan->design.kind);
    struct arena arena;
    arena_open(&arena, group, plan);
    struct instance *ours = arena_build(&arena, name, &bloomline_family, plan->design);
    const bloomline_info info = bloomline_family_info(ours->filter);
    arena_enter(&arena, name, ours, batches);
    bench_figure(group, "stages", info.stages);
    if (plan->design.kind == BLOOMLINE_CLASSIC) {
        struct instance *peer = arena_build(&arena, "boost-classic", &boost_classic_family,
                                            design_for_peers(plan->design));
        arena_enter(&arena, "boost-classic-bulk", peer, batches);
    } else {
        arena_enter(&arena, "scalar", ours, (struct mode){.kernel = "scalar"});
        enter_blocked(&arena, info.bytes);
    }
    arena_close(&arena);
}

BENCH_SUITE(kinds) {
    const uint64_t counts[] = {depth == BENCH_SMOKE ? 20000 : 1000000, 100000000};
    for (size_t i = 0; i < (depth == BENCH_FULL ? 2 : 1); i++) {
        for (bloomline_kind kind = BLOOMLINE_CLASSIC; kind <= BLOOMLINE_ROTATING; kind++) {
            /* Four stages, all full. */
            const uint64_t first_stage = kind == BLOOMLINE_SCALABLE ? counts[i] / 15 + 1 : 0;
            struct arena_plan plan = {.design = {KEYS_U64, counts[i], 0.01, kind, 0, first_stage},
                                      .depth = depth};
            char name[64];
            snprintf(name, sizeof name, "kinds/%s/%s", bloomline_kind_name(kind),
                     i ? "100M" : "1M");
            bench_register(name, one_kind, &plan, sizeof plan);
        }
    }
}
