#include <stdlib.h>

#include "support/bytes.h"
#include "workloads/family.h"

enum { LARGEST_BATCH = 1 << 26, LARGEST_BURST = 64 };

struct ours {
    bloomline_filter *filter;
    uint64_t *bitmap;
    bloomline_static_builder *builder; /* stands in for a static filter until it has its keys */
    uint64_t keys_to_come;
};

static void *create(const struct design *design) {
    struct ours *ours = bench_alloc(sizeof *ours);
    bloomline_options options = BLOOMLINE_OPTIONS_INIT;
    options.kind = design->kind;
    options.flags = design->flags;
    const uint64_t capacity = design->first_stage ? design->first_stage : design->capacity;
    BENCH_REQUIRE(design->kind == BLOOMLINE_STATIC
                      ? !bloomline_static_begin(&ours->builder, design->fpr, &options)
                      : !bloomline_create(&ours->filter, capacity, design->fpr, &options));
    ours->keys_to_come = capacity;
    ours->bitmap = bench_alloc(LARGEST_BATCH / 8);
    return ours;
}

static void destroy(void *filter) {
    struct ours *ours = filter;
    bloomline_free(ours->filter);
    free(ours->bitmap);
    free(ours);
}

bloomline_filter *bloomline_family_filter(const void *filter) {
    return ((const struct ours *)filter)->filter;
}

bloomline_info bloomline_family_info(const void *filter) {
    bloomline_info info = BLOOMLINE_INFO_INIT;
    bloomline_describe(bloomline_family_filter(filter), &info);
    return info;
}

static size_t bytes(const void *filter) {
    return bloomline_family_info(filter).bytes;
}

static bloomline_keys view(const struct key_set *keys, struct mode mode, size_t first,
                           size_t count) {
    if (!keys->size) return bloomline_keys_sized(keys->starts + first, keys->sizes + first, count);
    if (mode.by_pointers) return bloomline_keys_pointers(keys->starts + first, keys->size, count);
    return bloomline_keys_fixed(keys->data + first * keys->size, keys->size, keys->size, count);
}

static size_t batch_at(struct mode mode, struct key_range range, size_t done) {
    return mode.batch && mode.batch < range.count - done ? mode.batch : range.count - done;
}

static unsigned add_each(bloomline_filter *filter, struct mode mode, struct key_range range) {
    const size_t size = range.keys->size;
    const uint8_t *key = range.keys->data + range.first * size;
    const uint8_t *end = key + range.count * size;
    if (mode.inlined) return inlined_adds(filter, (const void *)key, range.count);
    unsigned failed = 0;
    if (mode.as_integers)
        for (; key != end; key += size) failed |= bloomline_add_u64(filter, blm_load64(key));
    else
        for (; key != end; key += size) failed |= bloomline_add(filter, key, size);
    return failed;
}

static unsigned add_batches(bloomline_filter *filter, struct mode mode, struct key_range range) {
    const struct key_set keys = *range.keys;
    unsigned failed = 0;
    for (size_t done = 0, count; done < range.count; done += count) {
        count = batch_at(mode, range, done);
        failed |=
            mode.threads
                ? bloomline_add_parallel(filter, view(&keys, mode, range.first + done, count), NULL,
                                         mode.threads)
                : bloomline_add_batch(filter, view(&keys, mode, range.first + done, count), NULL);
    }
    return failed;
}

static void add_to_builder(struct ours *ours, struct key_range range) {
    const bloomline_keys keys = view(range.keys, (struct mode){0}, range.first, range.count);
    BENCH_REQUIRE(bloomline_static_add(ours->builder, keys, NULL) == BLOOMLINE_OK);
    ours->keys_to_come -= range.count;
    if (ours->keys_to_come) return;
    BENCH_REQUIRE(bloomline_static_finish(&ours->filter, ours->builder, 0) == BLOOMLINE_OK);
    ours->builder = NULL;
}

static void add(void *filter, struct mode mode, struct key_range range) {
    struct ours *ours = filter;
    if (ours->builder) {
        add_to_builder(ours, range);
        return;
    }
    bloomline_filter *target = ours->filter;
    BENCH_REQUIRE(bloomline_set_kernel(target, mode.kernel) == BLOOMLINE_OK);
    BENCH_REQUIRE(!(mode.key_by_key ? add_each : add_batches)(target, mode, range));
}

static size_t count_each(struct ours ours, struct mode mode, struct key_range range) {
    const size_t size = range.keys->size;
    const uint8_t *key = range.keys->data + range.first * size;
    const uint8_t *end = key + range.count * size;
    if (mode.inlined) return inlined_hits(ours.filter, (const void *)key, range.count);
    size_t hits = 0;
    if (mode.as_integers)
        for (; key != end; key += size)
            hits += bloomline_contains_u64(ours.filter, blm_load64(key));
    else
        for (; key != end; key += size) hits += bloomline_contains(ours.filter, key, size);
    return hits;
}

/* As Boost's loop knows its key's type when it is compiled, so does this. */
static size_t count_bursts_of_u64(struct ours ours, size_t batch, struct key_range range) {
    const uint64_t *keys = (const uint64_t *)(const void *)range.keys->data + range.first;
    size_t hits = 0;
    for (size_t done = 0; done < range.count; done += batch)
        hits += bloomline_contains_batch(
            ours.filter, bloomline_keys_u64(keys + done, blm_min(batch, range.count - done)),
            ours.bitmap);
    return hits;
}

static size_t count_batches(struct ours ours, struct mode mode, struct key_range range) {
    const struct key_set keys = *range.keys;
    if (keys.shape == KEYS_U64 && mode.batch && !mode.threads)
        return count_bursts_of_u64(ours, mode.batch, range);
    size_t hits = 0;
    for (size_t done = 0, count; done < range.count; done += count) {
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

static size_t count_prefetched(struct ours ours, struct mode mode, struct key_range range) {
    BENCH_REQUIRE(mode.batch && mode.batch <= LARGEST_BURST);
    const struct key_set keys = *range.keys;
    uint64_t hashes[2][LARGEST_BURST];
    size_t hits = 0;
    size_t waiting = 0;
    for (size_t done = 0, side = 0; done < range.count || waiting; side ^= 1) {
        const size_t count = batch_at(mode, range, done);
        BENCH_REQUIRE(
            !bloomline_hash_batch(view(&keys, mode, range.first + done, count), 0, hashes[side]));
        bloomline_prefetch_batch(ours.filter, bloomline_keys_hashes(hashes[side], 0, count));
        hits += bloomline_contains_batch(
            ours.filter, bloomline_keys_hashes(hashes[side ^ 1], 0, waiting), ours.bitmap);
        waiting = count;
        done += count;
    }
    return hits;
}

static size_t count_hits(void *filter, struct mode mode, struct key_range range) {
    const struct ours ours = *(struct ours *)filter;
    BENCH_REQUIRE(range.count <= LARGEST_BATCH &&
                  bloomline_set_kernel(ours.filter, mode.kernel) == BLOOMLINE_OK);
    if (mode.key_by_key) return count_each(ours, mode, range);
    return (mode.prefetching ? count_prefetched : count_batches)(ours, mode, range);
}

const struct family bloomline_family = {create, destroy, bytes, add, count_hits};
