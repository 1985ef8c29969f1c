#include "peers/peers.h"

#ifdef BENCH_HAS_LIBBLOOM

#include <bloom.h>
#include <stdlib.h>

#include "support.h"

/* Its bit count is an int in version 1, and it wants 1,000 keys or more. */
enum { MOST_KEYS = 100000000 };

static void *create(const struct design *design) {
    if (design->capacity > MOST_KEYS) return NULL;
    struct bloom *filter = bench_alloc(sizeof *filter);
    BENCH_REQUIRE(bloom_init(filter, (int)design->capacity, design->fpr) == 0);
    return filter;
}

static void destroy(void *filter) {
    bloom_free(filter);
    free(filter);
}

static size_t bytes(const void *filter) {
    return (size_t)((const struct bloom *)filter)->bytes;
}

static void add(void *filter, struct mode mode, struct key_range range) {
    (void)mode;
    const struct key_set keys = *range.keys;
    for (size_t i = range.first; i < range.first + range.count; i++)
        bloom_add(filter, keys.data + i * keys.size, (int)keys.size);
}

static size_t count_hits(void *filter, struct mode mode, struct key_range range) {
    (void)mode;
    const struct key_set keys = *range.keys;
    size_t hits = 0;
    for (size_t i = range.first; i < range.first + range.count; i++)
        hits += (size_t)bloom_check(filter, keys.data + i * keys.size, (int)keys.size);
    return hits;
}

const struct family libbloom_family = {create, destroy, bytes, add, count_hits};

#else
const struct family libbloom_family = {0};
#endif
