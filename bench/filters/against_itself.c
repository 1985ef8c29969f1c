/* The blocked filter against itself: across rates, batch sizes, threads and flags. */
#include <stdio.h>
#include <unistd.h>

#include "filters/groups.h"

static const struct mode batches = {0};

/* The filter at 1e-6 has the bytes of the one at 1%, and so a third of the keys. */
static void variants(bench_group *group, const void *parameters) {
    const struct arena_plan *plan = parameters;
    struct arena arena;
    struct instance *usual = open_with_ours(&arena, group, plan);
    arena_enter(&arena, "1e-2", usual, batches);
    struct design design = plan->design;
    design.fpr = 1e-6;
    design.capacity =
        capacity_in(design.kind, (double)bloomline_family.bytes(usual->filter), design.fpr);
    arena_enter(&arena, "1e-6", arena_build(&arena, "1e-6", &bloomline_family, design), batches);
    design = plan->design;
    design.flags = BLOOMLINE_CONCURRENT;
    arena_enter(&arena, "concurrent", arena_build(&arena, "concurrent", &bloomline_family, design),
                batches);
    arena_close(&arena);
}

/* Large batches are also given to the parallel call, which must never be the slower. */
static void batch_sizes(bench_group *group, const void *parameters) {
    static const size_t counts[] = {1, 4, 8, 16, 32, 64, 256, 1024, 32768, 1048576};
    struct arena arena;
    struct instance *ours = open_with_ours(&arena, group, parameters);
    for (size_t i = sizeof counts / sizeof *counts; i-- > 0;) {
        char label[64];
        snprintf(label, sizeof label, "batch=%zu", counts[i]);
        arena_enter(&arena, label, ours, (struct mode){.batch = counts[i]});
        if (counts[i] < 1024) continue;
        snprintf(label, sizeof label, "batch=%zu,threads=2", counts[i]);
        arena_enter(&arena, label, ours, (struct mode){.batch = counts[i], .threads = 2});
    }
    arena_close(&arena);
}

static void thread_counts(bench_group *group, const void *parameters) {
    const unsigned cores = (unsigned)sysconf(_SC_NPROCESSORS_ONLN);
    struct arena arena;
    struct instance *ours = open_with_ours(&arena, group, parameters);
    for (unsigned threads = 1; threads <= cores && threads <= 64; threads *= 2) {
        char label[64];
        snprintf(label, sizeof label, "threads=%u", threads);
        arena_enter(&arena, label, ours, (struct mode){.threads = threads});
    }
    arena_close(&arena);
}

BENCH_SUITE(itself) {
    for (enum filter_size size = IN_L1; size <= (depth == BENCH_FULL ? IN_MEMORY : IN_L3); size++) {
        for (int adding = 0; adding < 2; adding++) {
            struct arena_plan plan = {.design.shape = KEYS_U64, .adding = adding, .depth = depth};
            register_group("variants", variants, size, plan);
            plan.turn_keys = 1 << 20;
            if (!adding || depth != BENCH_QUICK) register_group("batch", batch_sizes, size, plan);
            plan.turn_keys = 1 << 24;
            register_group("threads", thread_counts, size, plan);
            plan.design.kind = BLOOMLINE_REGISTER;
            register_group("register/threads", thread_counts, size, plan);
        }
    }
}
