/* Packets in buffers of one size, on huge pages, as a driver has them. */
#ifndef BENCH_RING_H
#define BENCH_RING_H

#include <stddef.h>
#include <stdint.h>

enum { BUFFER_SIZE = 2048 };

/* One thread's packets. */
struct ring {
    uint8_t *slots;
    size_t slot_size;
    const void **packets;
    uint32_t *sizes;
    size_t count; /* 0 if the captures are missing */
    uint64_t bytes;
    uint64_t matches; /* in one pass; unknown for captures */
};

struct ring empty_ring(size_t slots, size_t slot_size);
void add_to_ring(struct ring *ring, const void *packet, size_t size);
void free_ring(struct ring *ring);

#endif
