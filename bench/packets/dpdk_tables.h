/* DPDK's exact tables as peers, on bare IPv4. They parse nothing: a packet is two addresses. */
#ifndef BENCH_PACKETS_DPDK_TABLES_H
#define BENCH_PACKETS_DPDK_TABLES_H

#include "bench.h"
#include "packets/rings.h"

/* Adds a contender for each table that can be made, and notes the others as skipped. */
void add_dpdk_tables(bench_group *group, const struct workload *workload, const struct ring *ring);
void free_dpdk_tables(void);

#endif
