/* What a workload gives a harness: runner.c in the command, or bench/harness.cpp for the peers.
 *
 * A group is one comparison: contenders that do the same job. The harness runs them in turn, round
 * after round, so that noise falls on all alike, and reports each one's median time an item. */
#ifndef BENCH_H
#define BENCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#ifdef __cplusplus
extern "C" {
#endif

enum bench_depth {
    BENCH_SMOKE, /* tiny inputs: shows only that everything runs and answers rightly */
    BENCH_QUICK,
    BENCH_FULL
};

static inline const char *bench_depth_name(enum bench_depth depth) {
    return depth == BENCH_SMOKE ? "smoke" : depth == BENCH_QUICK ? "quick" : "full";
}

typedef struct bench_group bench_group;

/* Builds inputs and contenders, checks their answers, calls bench_measure, and frees it all.
 * It runs only if the group is chosen, and never beside another. */
typedef void bench_body(bench_group *group, const void *parameters);

/* Names look like "packets/burst/list=1M". The name and the parameters are copied. */
void bench_register(const char *name, bench_body *body, const void *parameters, size_t size);

/* One timed turn, of a millisecond or more. Returns the number of items done. */
typedef size_t bench_turn(void *state);

/* `reset` (or NULL) runs, untimed, before each turn. A group's first contender is ours, and a ratio
 * says how many times as fast it is as another. */
void bench_contender(bench_group *group, const char *name, bench_turn *turn,
                     void (*reset)(void *state), void *state);

/* Attaches a figure, such as "fpr" or "bits_per_key", to the last contender added. */
void bench_figure(bench_group *group, const char *name, double value);

/* Times the contenders: at least five rounds, and more while the group's time lasts. */
void bench_measure(bench_group *group);

/* Records that a peer or a whole group was left out, and why. */
void bench_skip(bench_group *group, const char *what, const char *reason);

/* A wrong answer or a failed step ends the whole run. */
#define BENCH_REQUIRE(condition)                                                                   \
    ((condition) ? (void)0 : bench_fail(__FILE__, __LINE__, #condition))
__attribute__((noreturn)) void bench_fail(const char *file, int line, const char *what);

/* A bijection, so distinct indexes give distinct values that look random. */
static inline uint64_t bench_random(uint64_t index) {
    uint64_t mixed = (index + 1) * UINT64_C(0x9E3779B97F4A7C15);
    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94D049BB133111EB);
    return mixed ^ mixed >> 31;
}

/* Zeroed memory, for free(). */
static inline void *bench_alloc(size_t size) {
    void *memory = calloc(size ? size : 1, 1);
    BENCH_REQUIRE(memory);
    return memory;
}

/* In bench/, starts the function in which a suite registers its groups, for the `depth` that was
 * chosen. */
#define BENCH_SUITE(name)                                                                          \
    static void name##_suite(enum bench_depth depth);                                              \
    __attribute__((constructor)) static void announce_##name(void) {                               \
        bench_announce(name##_suite);                                                              \
    }                                                                                              \
    static void name##_suite(enum bench_depth depth)
void bench_announce(void (*suite)(enum bench_depth depth));

#ifdef __cplusplus
}
#endif

#endif
