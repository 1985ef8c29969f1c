/* Receive rings full of one kind of traffic, and the lists that it is matched against. */
#ifndef BENCH_PACKETS_RINGS_H
#define BENCH_PACKETS_RINGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { BUFFER_SIZE = 2048, LONGEST_BURST = 256 };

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

/* One thread's packets. */
struct ring {
    uint8_t *slots;
    const void **packets;
    uint32_t *sizes;
    size_t count; /* 0 if the captures are missing */
    uint64_t bytes;
    uint64_t matches; /* in one pass; unknown for captures */
};

const char *traffic_name(enum traffic traffic);

/* `first` is the number of its first packet. */
struct ring make_ring(const struct workload *workload, uint64_t first);
void free_ring(struct ring *ring);

/* Compiles the workload's list, and returns its path. */
const char *write_list_for(const struct workload *workload);

#endif
