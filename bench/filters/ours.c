#include <stdlib.h>

#include "filters/family.h"
#include "support.h"

enum { LARGEST_BATCH = 1 << 26 };

struct ours {
    bloomline_filter *filter;
    uint64_t *bitmap;
};

static void *create(const struct design *design) {
    struct ours *ours = bench_alloc(sizeof *ours);
    bloomline_options options = BLOOMLINE_OPTIONS_INIT;
    options.kind = design->kind;
    const uint64_t capacity = design->first_stage ? design->first_stage : design->capacity;
    BENCH_REQUIRE(bloomline_create(&ours->filter, capacity, design->fpr, &options) == BLOOMLINE_OK);
    ours->bitmap = bench_alloc(LARGEST_BATCH / 8);
    return ours;
}

static void destroy(void *filter) {
    struct ours *ours = filter;
    bloomline_free(ours->filter);
    free(ours->bitmap);
    free(ours);
}

bloomline_info bloomline_family_info(const void *filter) {
    bloomline_info info = BLOOMLINE_INFO_INIT;
    bloomline_describe(((const struct ours *)filter)->filter, &info);
    return info;
}

static size_t bytes(const void *filter) {
    return bloomline_family_info(filter).bytes;
}

static bloomline_keys view(const struct key_set *keys, struct mode mode, size_t first,
                           size_t count) {
    if (keys->shape == KEYS_URL)
        return bloomline_keys_sized(keys->starts + first, keys->sizes + first, count);
    if (mode.by_pointers) return bloomline_keys_pointers(keys->starts + first, keys->size, count);
    return bloomline_keys_fixed(keys->data + first * keys->size, keys->size, keys->size, count);
}

static size_t batch_at(struct mode mode, struct key_range range, size_t done) {
    return mode.batch && mode.batch < range.count - done ? mode.batch : range.count - done;
}

static void add(void *filter, struct mode mode, struct key_range range) {
    bloomline_filter *target = ((struct ours *)filter)->filter;
    const struct key_set keys = *range.keys;
    unsigned failed = bloomline_set_kernel(target, mode.kernel);
    for (size_t i = range.first; mode.key_by_key && i < range.first + range.count; i++)
        failed |= bloomline_add(target, keys.data + i * keys.size, keys.size);
    for (size_t done = 0, count; !mode.key_by_key && done < range.count; done += count) {
        count = batch_at(mode, range, done);
        failed |=
            mode.threads
                ? bloomline_add_parallel(target, view(&keys, mode, range.first + done, count), NULL,
                                         mode.threads)
                : bloomline_add_batch(target, view(&keys, mode, range.first + done, count), NULL);
    }
    BENCH_REQUIRE(!failed);
}

static size_t count_hits(void *filter, struct mode mode, struct key_range range) {
    const struct ours ours = *(struct ours *)filter;
    const struct key_set keys = *range.keys;
    BENCH_REQUIRE(range.count <= LARGEST_BATCH &&
                  bloomline_set_kernel(ours.filter, mode.kernel) == BLOOMLINE_OK);
    size_t hits = 0;
    for (size_t i = range.first; mode.key_by_key && i < range.first + range.count; i++)
        hits += bloomline_contains(ours.filter, keys.data + i * keys.size, keys.size);
    for (size_t done = 0, count; !mode.key_by_key && done < range.count; done += count) {
        count = batch_at(mode, range, done);
        hits += mode.threads
                    ? bloomline_contains_parallel(ours.filter,
                                                  view(&keys, mode, range.first + done, count),
                                                  ours.bitmap, mode.threads)
                    : bloomline_contains_batch(
                          ours.filter, view(&keys, mode, range.first + done, count), ours.bitmap);
    }
    return hits;
}

const struct family bloomline_family = {create, destroy, bytes, add, count_hits};
