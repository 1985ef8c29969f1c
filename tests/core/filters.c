#include "filters.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { STEP = 4096 };

bloomline_filter *make_filter_with(uint64_t capacity, double fpr, bloomline_options options) {
    bloomline_filter *filter;
    options.struct_size = sizeof options;
    CHECK_OK(bloomline_create(&filter, capacity, rate_for(options.kind, fpr), &options));
    return filter;
}

bloomline_filter *make_filter(bloomline_kind kind, uint64_t capacity, double fpr) {
    return make_filter_with(capacity, fpr, (bloomline_options){.kind = kind, .seed = random64()});
}

bloomline_filter *make_filled(bloomline_kind kind, uint64_t capacity, size_t count, double fpr) {
    bloomline_filter *filter;
    if (kind != BLOOMLINE_STATIC) {
        add_range(filter = make_filter(kind, capacity, fpr), 0, count);
        return filter;
    }
    uint64_t *keys = test_alloc(count * sizeof *keys);
    for (size_t i = 0; i < count; i++) keys[i] = i;
    const bloomline_options options = {sizeof options, .seed = random64()};
    CHECK_OK(bloomline_build_static(&filter, bloomline_keys_u64(keys, count), fpr, &options, 1));
    return filter;
}

bloomline_filter *copy_of(const bloomline_filter *filter) {
    bloomline_filter *copy;
    CHECK_OK(bloomline_copy(&copy, filter, NULL));
    return copy;
}

bloomline_info info_of(const bloomline_filter *filter) {
    bloomline_info info = BLOOMLINE_INFO_INIT;
    CHECK_OK(bloomline_describe(filter, &info));
    return info;
}

bloomline_fill fill_of(const bloomline_filter *filter) {
    bloomline_fill fill = BLOOMLINE_FILL_INIT;
    CHECK_OK(bloomline_estimate(filter, &fill));
    return fill;
}

static uint8_t *save_into(uint8_t *bytes, const bloomline_filter *filter) {
    CHECK(bytes);
    CHECK_OK(bloomline_save_buffer(filter, bytes, bloomline_saved_size(filter)));
    return bytes;
}

uint8_t *saved_bytes(const bloomline_filter *filter) {
    return save_into(test_alloc(bloomline_saved_size(filter)), filter);
}

bool same_bytes(const bloomline_filter *a, const bloomline_filter *b) {
    const size_t size = bloomline_saved_size(a);
    if (size != bloomline_saved_size(b)) return false;
    uint8_t *both = save_into(malloc(2 * size), a);
    const bool same = memcmp(both, save_into(both + size, b), size) == 0;
    free(both);
    return same;
}

bloomline_filter *reloaded(bloomline_filter *filter) {
    const size_t size = bloomline_saved_size(filter);
    uint8_t *bytes = save_into(malloc(size), filter);
    bloomline_free(filter);
    CHECK_OK(bloomline_load_buffer(&filter, bytes, size, NULL));
    free(bytes);
    return filter;
}

static bloomline_keys next_in_range(uint64_t *keys, uint64_t first, uint64_t left) {
    const size_t count = left < STEP ? left : STEP;
    for (size_t i = 0; i < count; i++) keys[i] = first + i;
    return bloomline_keys_u64(keys, count);
}

void add_range(bloomline_filter *filter, uint64_t first, uint64_t count) {
    uint64_t keys[STEP];
    for (uint64_t done = 0; done < count; done += STEP)
        CHECK_OK(
            bloomline_add_batch(filter, next_in_range(keys, first + done, count - done), NULL));
}

uint64_t hits_in_range(const bloomline_filter *filter, uint64_t first, uint64_t count) {
    uint64_t keys[STEP];
    uint64_t hits = 0;
    for (uint64_t done = 0; done < count; done += STEP)
        hits +=
            bloomline_contains_batch(filter, next_in_range(keys, first + done, count - done), NULL);
    return hits;
}

uint64_t *random_keys(size_t count) {
    uint64_t *keys = test_alloc(count * sizeof *keys);
    for (size_t i = 0; i < count; i++) keys[i] = random64();
    return keys;
}

/* The Chernoff bound on the binomial's upper tail. */
bool within_rate(uint64_t hits, uint64_t trials, double rate) {
    const double share = (double)hits / (double)trials;
    if (share <= rate) return true;
    const double divergence =
        share * log(share / rate) + (share < 1 ? (1 - share) * log((1 - share) / (1 - rate)) : 0);
    return (double)trials * divergence < -log(1e-7);
}
