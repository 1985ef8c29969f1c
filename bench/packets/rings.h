/* Receive rings full of one kind of traffic, and the lists that it is matched against. */
#ifndef BENCH_PACKETS_RINGS_H
#define BENCH_PACKETS_RINGS_H

#include "workloads/packets/ring.h"

enum { LONGEST_BURST = 256 };

enum traffic {
    MIXED,
    BARE,
    QUIC_INITIALS,
    UNFINISHED_TLS,
    UNFINISHED_QUIC,
    /* These replay public captures. */
    CAPTURES,
    NAME_CAPTURES, /* the next three together */
    DNS_CAPTURES,
    HTTP_CAPTURES,
    TLS_CAPTURES
};

struct workload {
    enum traffic traffic;
    uint32_t listed;  /* IPv4 addresses */
    size_t packets;   /* distinct ones, for each thread */
    size_t slot_size; /* of the buffer that each lies in */
    size_t passes;    /* over them, in a turn */
    size_t burst;
    unsigned threads;
};

const char *traffic_name(enum traffic traffic);

/* `first` is the number of its first packet. */
struct ring make_ring(const struct workload *workload, uint64_t first);

/* Compiles the workload's list, and returns its path. */
const char *write_list_for(const struct workload *workload);

#endif
