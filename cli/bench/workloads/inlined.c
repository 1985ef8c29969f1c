/* Our inline calls, in a file of their own so that they can be built for one CPU. */
#include <bloomline/inline.h>

#include "workloads/family.h"

size_t inlined_hits(const bloomline_filter *filter, const uint64_t *keys, size_t count) {
    bloomline_inline opened;
    BENCH_REQUIRE(bloomline_inline_for_lookups(&opened, filter) == BLOOMLINE_OK);
    const bloomline_inline fast = opened;
    size_t hits = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t key = keys[i];
        __asm__("" : "+r"(key)); /* these are calls for one key, so no vectors */
        hits += bloomline_inline_contains_u64(&fast, key);
    }
    return hits;
}

unsigned inlined_adds(bloomline_filter *filter, const uint64_t *keys, size_t count) {
    bloomline_inline opened;
    unsigned failed = bloomline_inline_for_adds(&opened, filter);
    const bloomline_inline fast = opened;
    for (size_t i = 0; i < count; i++) failed |= bloomline_inline_add_u64(&fast, keys[i]);
    return failed;
}
