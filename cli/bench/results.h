/* Result files. They have the form of Google Benchmark's JSON, which the harness in bench/ writes:
 * a "context", and in "benchmarks" a row for each contender. */
#ifndef BENCH_RESULTS_H
#define BENCH_RESULTS_H

#include <stdio.h>

#include "machine.h"
#include "runner.h"

void write_results(FILE *to, const struct run *run, const struct machine *machine);

enum { NAME_ROOM = 160, MOST_WORKLOADS = 1000 };

/* Of each group, only the first contender: Bloomline as it runs on that machine. */
struct results {
    char cpu[NAME_ROOM], core[NAME_ROOM], kernel[NAME_ROOM];
    bool is_noisy;
    size_t count;
    struct timing {
        char group[NAME_ROOM];
        double nanoseconds;
    } timings[MOST_WORKLOADS];
};

/* For free(). Returns NULL after reporting a failure. */
struct results *read_results(const char *path);

/* Prints two files side by side, and returns the exit status. */
int compare_results(const char *path_a, const char *path_b);

#endif
