/* The command's own harness behind bench.h, which needs no library. */
#ifndef BENCH_RUNNER_H
#define BENCH_RUNNER_H

#include "bench.h"
#include "rounds.h"

enum { MOST_GROUPS = 32, MOST_CONTENDERS = 12, MOST_FIGURES = 4 };

struct contender {
    const char *name;
    bench_turn *turn;
    void (*reset)(void *state);
    void *state;
    struct {
        const char *name;
        double value;
    } figures[MOST_FIGURES];
    size_t figure_count;
    struct round_summary summary;
};

/* The names of its contenders and figures, and its reason, must outlast the run. */
struct bench_group {
    char name[64];
    bench_body *body;
    void *parameters;
    struct contender contenders[MOST_CONTENDERS];
    size_t count, rounds;
    const char *skipped; /* why, if it has no contender */
};

struct run {
    enum bench_depth depth;
    bench_group groups[MOST_GROUPS];
    size_t count;
    double cpu_nanoseconds, wall_nanoseconds; /* of the calling thread, while it was timing */
};

/* Runs the groups that were registered, with progress on a terminal. The result is static. */
const struct run *run_groups(enum bench_depth depth);

/* NULL if the group has none of that name. */
const struct contender *find_contender(const bench_group *group, const char *name);

/* Whether the group's times varied too much to be trusted. */
bool is_unsteady(const bench_group *group);

/* Why the whole run cannot be trusted, or NULL. */
const char *noise_in(const struct run *run);

#endif
