/* Files and child processes for workloads. Any failure ends the run. */
#ifndef BENCH_SUPPORT_H
#define BENCH_SUPPORT_H

#include "bench.h"

/* A path in a scratch folder. Both last until bench_remove_files, which ends every group. */
const char *bench_path(const char *name);

/* The path of the bloomline command in this build. */
const char *bench_command(void);

bool bench_has_program(const char *name);

/* Whether `./dev bench --against COMMIT` has built that commit's libraries and its command. */
bool bench_has_earlier(void);

/* Sets the function pointer at `call` to a symbol of such a library, such as "libbloomline.so". */
void bench_find_earlier(void *call, const char *library, const char *symbol);

/* Runs a program with its standard input and output on files (NULL: /dev/null), and waits for it.
 * It must exit 0 or 1. */
void bench_run(const char *const *argv, const char *input, const char *output);

/* The same under GNU time, for its peak memory. */
double bench_peak_mib(const char *const *argv, const char *output);

size_t bench_count_lines(const char *path);

void bench_remove_files(void);

#endif
