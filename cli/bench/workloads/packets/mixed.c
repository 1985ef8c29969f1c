/* The burst call on the mix, as a row of `bloomline bench`. A process has one kernel for it. */
#include "addresses.h"
#include "bloomline/packet.h"
#include "mix.h"
#include "ring.h"
#include "support/bitmap.h"
#include "workloads/cpu.h"

enum { BURST = 32, PASSES = 8 };

struct matching {
    bloomline_blocklist *list;
    struct ring ring;
};

static size_t match_ring(void *state) {
    const struct matching *matching = state;
    const struct ring *ring = &matching->ring;
    bloomline_burst burst = BLOOMLINE_BURST_INIT;
    burst.count = BURST;
    uint64_t matches = 0;
    for (size_t pass = 0; pass < PASSES; pass++) {
        for (size_t first = 0; first < ring->count; first += BURST) {
            uint64_t bitmap[BLOOMLINE_BITMAP_WORDS(BURST)];
            burst.packets = ring->packets + first;
            burst.sizes = ring->sizes + first;
            bloomline_match_burst(matching->list, &burst, bitmap, NULL);
            matches += blm_bitmap_count(bitmap, BURST);
        }
    }
    BENCH_REQUIRE(matches == PASSES * ring->matches);
    return PASSES * ring->count;
}

void mixed_packets(bench_group *group, const void *parameters) {
    const bool smoke = *(const enum bench_depth *)parameters == BENCH_SMOKE;
    const uint32_t listed = smoke ? 10000 : 1000000;
    const size_t count = smoke ? 1024 : 8192;
    size_t size;
    char *entries = mix_list(listed, &size);
    struct matching matching = {compile_list(entries, size), empty_ring(count, BUFFER_SIZE)};
    for (; matching.ring.count < count; build_forget()) {
        bool matches;
        const struct bytes packet = mix_packet(matching.ring.count, listed, &matches);
        add_to_ring(&matching.ring, packet.data, packet.size);
        matching.ring.matches += matches;
    }
    match_ring(&matching);
    bench_contender(group, "bloomline", match_ring, NULL, &matching);
    bench_measure(group);
    bloomline_blocklist_free(matching.list);
    free_ring(&matching.ring);
}
