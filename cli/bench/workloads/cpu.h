/* The workloads of `bloomline bench`, which compare CPUs and kernels. In each, the default kernel
 * is the contender "bloomline", and every other one runs under its own name. */
#ifndef BENCH_CPU_H
#define BENCH_CPU_H

#include "bench.h"

#define CPU_GROUPS "cpu/"
#define ONE_THREAD "one thread"

void register_cpu_workloads(enum bench_depth depth);

/* In a build with blocklists. Its parameter is the depth. */
bench_body mixed_packets;

#endif
