/* The blocked filter against an earlier commit's, whose library is loaded beside this one. */
#include <stdlib.h>

#include "filters/groups.h"
#include "support.h"
#include "support/bytes.h"

#define FOR_EACH_CALL(ROW)                                                                         \
    ROW(create);                                                                                   \
    ROW(free);                                                                                     \
    ROW(describe);                                                                                 \
    ROW(set_kernel);                                                                               \
    ROW(keys_fixed);                                                                               \
    ROW(keys_sized);                                                                               \
    ROW(add_batch);                                                                                \
    ROW(contains_batch)
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define DECLARE_CALL(name) __typeof__(bloomline_##name) *name
#define FIND_CALL(name) bench_find_earlier(&earlier.name, "libbloomline.so", "bloomline_" #name)

static struct { FOR_EACH_CALL(DECLARE_CALL); } earlier;

static void *create(const struct design *design) {
    FOR_EACH_CALL(FIND_CALL);
    bloomline_filter *filter;
    BENCH_REQUIRE(earlier.create(&filter, design->capacity, design->fpr, NULL) == BLOOMLINE_OK);
    return filter;
}

static void destroy(void *filter) {
    earlier.free(filter);
}

static size_t bytes(const void *filter) {
    bloomline_info info = BLOOMLINE_INFO_INIT;
    earlier.describe(filter, &info);
    return info.bytes;
}

static size_t run(bloomline_filter *filter, struct mode mode, struct key_range range, bool adding) {
    static uint64_t bitmap[BLOOMLINE_BITMAP_WORDS(1 << 20)];
    const struct key_set keys = *range.keys;
    const size_t batch = mode.batch ? mode.batch : 64 * sizeof bitmap / sizeof *bitmap;
    BENCH_REQUIRE(earlier.set_kernel(filter, mode.kernel) == BLOOMLINE_OK);
    size_t result = 0;
    for (size_t first = range.first, end = first + range.count; first < end; first += batch) {
        const size_t count = blm_min(batch, end - first);
        const bloomline_keys view =
            keys.shape == KEYS_URL
                ? earlier.keys_sized(keys.starts + first, keys.sizes + first, count)
                : earlier.keys_fixed(keys.data + first * keys.size, keys.size, keys.size, count);
        result += adding ? earlier.add_batch(filter, view, NULL)
                         : earlier.contains_batch(filter, view, bitmap);
    }
    return result;
}

static void add(void *filter, struct mode mode, struct key_range range) {
    BENCH_REQUIRE(run(filter, mode, range, true) == BLOOMLINE_OK);
}

static size_t count_hits(void *filter, struct mode mode, struct key_range range) {
    return run(filter, mode, range, false);
}

static const struct family earlier_family = {create, destroy, bytes, add, count_hits};

static void side_by_side(bench_group *group, const void *parameters) {
    const struct arena_plan *plan = parameters;
    if (plan->design.shape == KEYS_URL && !have_urls()) {
        bench_skip(group, "all", "BLOOMLINE_BENCH_URLS names no file of URLs");
        return;
    }
    struct arena arena;
    struct instance *ours = open_with_ours(&arena, group, plan);
    struct instance *theirs = arena_build(&arena, "earlier", &earlier_family, plan->design);
    BENCH_REQUIRE(ours->measured_fpr == theirs->measured_fpr);
    const struct {
        const char *name, *earlier_name;
        struct mode mode;
    } ways[] = {{"bloomline", "earlier", {0}},
                {"burst=32", "earlier-burst=32", {.batch = 32}},
                {"avx2", "earlier-avx2", {.kernel = "avx2"}}};
    for (size_t i = 0; i < (bloomline_kernel_supported("avx2") ? 3 : 2); i++) {
        arena_enter(&arena, ways[i].name, ours, ways[i].mode);
        arena_enter(&arena, ways[i].earlier_name, theirs, ways[i].mode);
    }
    arena_close(&arena);
}

BENCH_SUITE(earlier) {
    if (!bench_has_earlier()) return;
    for (enum filter_size size = IN_L1; size <= IN_LARGE_L3; size++) {
        if (size == IN_MEMORY && depth != BENCH_FULL) continue;
        struct arena_plan plan = {.design.shape = KEYS_U64, .adding = true, .depth = depth};
        register_group("earlier", side_by_side, size, plan);
        plan.adding = false;
        register_group("earlier", side_by_side, size, plan);
        if (size > IN_L3) continue;
        plan.design.shape = KEYS_TUPLE13;
        register_group("earlier", side_by_side, size, plan);
        plan.design.shape = KEYS_URL;
        register_group("earlier", side_by_side, size, plan);
        plan.design = (struct design){.shape = KEYS_U64, .fpr = 1e-5};
        for (plan.hit_percent = 0; plan.hit_percent <= 100; plan.hit_percent += 50)
            register_group("earlier", side_by_side, size, plan);
    }
}
