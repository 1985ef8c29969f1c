/* DPDK's environment, which a process can start only once. */
#ifndef BENCH_PEERS_DPDK_H
#define BENCH_PEERS_DPDK_H

#include <stdbool.h>

/* Returns whether it runs. */
bool bench_start_dpdk(void);

#endif
