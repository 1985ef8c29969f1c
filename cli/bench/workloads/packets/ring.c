#include "ring.h"

#include <string.h>
#include <sys/mman.h>

#include "bench.h"

enum { HUGE_PAGE = 2 << 20 };

struct ring empty_ring(size_t slots, size_t slot_size) {
    const size_t size = (slots * slot_size + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    const struct ring ring = {.slots = aligned_alloc(HUGE_PAGE, size),
                              .slot_size = slot_size,
                              .packets = bench_alloc(slots * sizeof(void *)),
                              .sizes = bench_alloc(slots * sizeof(uint32_t))};
    BENCH_REQUIRE(ring.slots);
    madvise(ring.slots, size, MADV_HUGEPAGE);
    return ring;
}

void add_to_ring(struct ring *ring, const void *packet, size_t size) {
    BENCH_REQUIRE(size <= ring->slot_size);
    ring->sizes[ring->count] = (uint32_t)size;
    ring->packets[ring->count] = memcpy(ring->slots + ring->count * ring->slot_size, packet, size);
    ring->count++;
    ring->bytes += size;
}

void free_ring(struct ring *ring) {
    free(ring->slots);
    free(ring->packets);
    free(ring->sizes);
}
