/* A run as one screen: a row for each workload, and a column for each kernel. */
#ifndef BENCH_SCREEN_H
#define BENCH_SCREEN_H

#include "machine.h"
#include "runner.h"

void print_screen(const struct run *run, const struct machine *machine);

/* Without what the names of all the command's groups start with. */
const char *short_name(const char *group);

#endif
