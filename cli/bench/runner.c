#include "runner.h"

#include <string.h>
#include <time.h>

#include "common/report.h"

#define GROUP_NANOSECONDS 0.6e9
#define STEADY_SPREAD 0.2
#define FAIR_SHARE_OF_CPU 0.9

static struct run the_run;

static double nanoseconds_on(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return 1e9 * (double)now.tv_sec + (double)now.tv_nsec;
}

static void show_progress(const bench_group *group) {
    const size_t done = (size_t)(group - the_run.groups);
    char things[32];
    snprintf(things, sizeof things, "of %zu workloads", the_run.count);
    progress_show(done, things, (double)done / (double)the_run.count);
}

void bench_register(const char *name, bench_body *body, const void *parameters, size_t size) {
    BENCH_REQUIRE(the_run.count < MOST_GROUPS);
    bench_group *group = &the_run.groups[the_run.count++];
    snprintf(group->name, sizeof group->name, "%s", name);
    group->body = body;
    group->parameters = memcpy(bench_alloc(size), parameters, size);
}

void bench_contender(bench_group *group, const char *name, bench_turn *turn,
                     void (*reset)(void *state), void *state) {
    BENCH_REQUIRE(group->count < MOST_CONTENDERS);
    group->contenders[group->count++] =
        (struct contender){.name = name, .turn = turn, .reset = reset, .state = state};
    show_progress(group);
}

void bench_figure(bench_group *group, const char *name, double value) {
    struct contender *contender = &group->contenders[group->count - 1];
    BENCH_REQUIRE(contender->figure_count < MOST_FIGURES);
    contender->figures[contender->figure_count].name = name;
    contender->figures[contender->figure_count++].value = value;
}

static double time_turn(const struct contender *contender) {
    if (contender->reset) contender->reset(contender->state);
    const double start = nanoseconds_on(CLOCK_MONOTONIC);
    const size_t items = contender->turn(contender->state);
    return (nanoseconds_on(CLOCK_MONOTONIC) - start) / (double)items;
}

void bench_measure(bench_group *group) {
    double times[MOST_CONTENDERS][MOST_ROUNDS] = {{0}};
    const size_t most = the_run.depth == BENCH_SMOKE ? 1 : MOST_ROUNDS;
    const double start = nanoseconds_on(CLOCK_MONOTONIC);
    const double cpu_before = nanoseconds_on(CLOCK_THREAD_CPUTIME_ID);
    double taken = 0;
    while (group->rounds < most && (group->rounds < FEWEST_ROUNDS || taken < GROUP_NANOSECONDS)) {
        for (size_t i = 0; i < group->count; i++)
            times[i][group->rounds] = time_turn(&group->contenders[i]);
        group->rounds++;
        taken = nanoseconds_on(CLOCK_MONOTONIC) - start;
        show_progress(group);
    }
    the_run.cpu_nanoseconds += nanoseconds_on(CLOCK_THREAD_CPUTIME_ID) - cpu_before;
    the_run.wall_nanoseconds += taken;
    for (size_t i = 0; i < group->count; i++)
        group->contenders[i].summary = summarise_rounds(times[i], times[0], group->rounds);
}

void bench_skip(bench_group *group, const char *what, const char *reason) {
    (void)what;
    group->skipped = reason;
}

void bench_fail(const char *file, int line, const char *what) {
    exit(fail("memory ran out or an answer was wrong, so nothing is reported (%s:%d: %s)",
              basename(file), line, what));
}

const struct run *run_groups(enum bench_depth depth) {
    the_run.depth = depth;
    for (bench_group *group = the_run.groups; group < the_run.groups + the_run.count; group++) {
        show_progress(group);
        group->body(group, group->parameters);
        free(group->parameters);
    }
    progress_clear();
    return &the_run;
}

const struct contender *find_contender(const bench_group *group, const char *name) {
    for (size_t i = 0; i < group->count; i++)
        if (strcmp(group->contenders[i].name, name) == 0) return &group->contenders[i];
    return NULL;
}

bool is_unsteady(const bench_group *group) {
    size_t unsteady = 0;
    for (size_t i = 0; i < group->count; i++)
        unsteady += group->contenders[i].summary.spread > STEADY_SPREAD;
    return unsteady && 2 * unsteady >= group->count;
}

const char *noise_in(const struct run *run) {
    if (run->depth == BENCH_SMOKE) return "each time comes from one short turn";
    if (run->cpu_nanoseconds < FAIR_SHARE_OF_CPU * run->wall_nanoseconds)
        return "other work took turns on the CPU";
    size_t unsteady = 0;
    for (size_t i = 0; i < run->count; i++) unsteady += is_unsteady(&run->groups[i]);
    return 4 * unsteady > run->count ? "the times varied widely from round to round" : NULL;
}
