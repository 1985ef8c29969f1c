#include "workloads/cpu.h"

#include <stdio.h>

#include "common/clock.h"
#include "common/cores.h"
#include "machine.h"
#include "workloads/arena.h"

#define RATE 0.01

/* No large filter is started that would not be full by then. */
enum { BUDGET_MS = 45000 };

struct workload {
    const char *name;
    bloomline_kind kind;
    enum key_shape shape;
    double bytes;
    size_t burst;
    bool adding, threaded;
};

static const struct workload workloads[] = {
    {"blocked, integers, 20 KB", BLOOMLINE_BLOCKED, KEYS_U64, .bytes = 20.5e3},
    {"blocked, integers, 500 KB", BLOOMLINE_BLOCKED, KEYS_U64, .bytes = 500e3},
    {"blocked, integers, 12 MB", BLOOMLINE_BLOCKED, KEYS_U64, .bytes = 12e6},
    {"blocked, integers, 256 MB", BLOOMLINE_BLOCKED, KEYS_U64, .bytes = 256e6},
    {"register, integers, 20 KB", BLOOMLINE_REGISTER, KEYS_U64, .bytes = 20.5e3},
    {"register, integers, 500 KB", BLOOMLINE_REGISTER, KEYS_U64, .bytes = 500e3},
    {"register, integers, 12 MB", BLOOMLINE_REGISTER, KEYS_U64, .bytes = 12e6},
    {"register, integers, 256 MB", BLOOMLINE_REGISTER, KEYS_U64, .bytes = 256e6},
    {"static, integers, 20 KB", BLOOMLINE_STATIC, KEYS_U64, .bytes = 17e3}, /* and its slack */
    {"static, integers, 500 KB", BLOOMLINE_STATIC, KEYS_U64, .bytes = 500e3},
    {"static, integers, 12 MB", BLOOMLINE_STATIC, KEYS_U64, .bytes = 12e6},
    {"static, integers, 96 MB", BLOOMLINE_STATIC, KEYS_U64, .bytes = 96e6},
    {"blocked, flow tuples, 500 KB", BLOOMLINE_BLOCKED, KEYS_TUPLE13, .bytes = 500e3},
    {"register, flow tuples, 500 KB", BLOOMLINE_REGISTER, KEYS_TUPLE13, .bytes = 500e3},
    {"blocked, strings, 500 KB", BLOOMLINE_BLOCKED, KEYS_STRING, .bytes = 500e3},
    {"blocked, bursts of 32, 500 KB", BLOOMLINE_BLOCKED, KEYS_U64, 500e3, .burst = 32},
    {"blocked, adds, 500 KB", BLOOMLINE_BLOCKED, KEYS_U64, 500e3, .adding = true},
    {"blocked, all threads, 12 MB", BLOOMLINE_BLOCKED, KEYS_U64, 12e6, .threaded = true},
};

struct parameters {
    const struct workload *workload;
    enum bench_depth depth;
};

/* Each kind's filters come in rising size, so the last one tells how long the next will take. */
static const char *obstacle_to(const struct design *design, double bytes, double ms_a_key) {
    static uint64_t started;
    if (!started) started = milliseconds_now();
    if (bytes < 50e6) return NULL;
    const double keys = (double)design->capacity;
    const double scratch = keys * (design->kind == BLOOMLINE_STATIC ? 8 : 0.5);
    if (bytes + scratch > (double)memory_to_spare()) return "too little memory";
    const double done_at = (double)(milliseconds_now() - started) + keys * ms_a_key;
    return done_at > BUDGET_MS ? "it would take too long" : NULL;
}

static void every_kernel(bench_group *group, const void *untyped) {
    static double ms_a_key;
    const struct parameters *parameters = untyped;
    const struct workload *work = parameters->workload;
    const struct arena_plan plan = {
        .design = {.shape = work->shape,
                   .capacity = capacity_in(work->kind, work->bytes, RATE),
                   .fpr = RATE,
                   .kind = work->kind},
        .adding = work->adding,
        .turn_keys = work->threaded ? 1 << 23 : 0,
        .depth = parameters->depth};
    const char *obstacle = obstacle_to(&plan.design, work->bytes, ms_a_key);
    if (obstacle) {
        bench_skip(group, "all", obstacle);
        return;
    }
    struct arena arena;
    arena_open(&arena, group, &plan);
    const uint64_t before = milliseconds_now();
    struct instance *ours = arena_build(&arena, "bloomline", &bloomline_family, plan.design);
    ms_a_key = (double)(milliseconds_now() - before) / (double)plan.design.capacity;
    const unsigned threads = work->threaded ? usable_cores() : 0;
    enter_kernels(&arena, ours, (struct mode){.batch = work->burst, .threads = threads});
    if (threads) arena_enter(&arena, ONE_THREAD, ours, (struct mode){0});
    arena_close(&arena);
}

void register_cpu_workloads(enum bench_depth depth) {
    for (size_t i = 0; i < sizeof workloads / sizeof *workloads; i++) {
        const struct parameters parameters = {workloads + i, depth};
        if (depth == BENCH_SMOKE && workloads[i].bytes > 1e6 && !workloads[i].threaded) continue;
        char name[64];
        snprintf(name, sizeof name, CPU_GROUPS "%s", workloads[i].name);
        bench_register(name, every_kernel, &parameters, sizeof parameters);
    }
#ifdef BENCH_HAS_PACKETS
    bench_register(CPU_GROUPS "mixed packets, bursts of 32", mixed_packets, &depth, sizeof depth);
#endif
}
