#include "workloads/arena.h"

#include <math.h>
#include <string.h>

#include "common/clock.h"
#include "support/bytes.h"

enum { STEP = 1 << 16, CACHED_BYTES = 64 << 20 };

/* A pool names each block of the filter about twice before it repeats, so a filter larger than the
 * cache is never served from it. */
void arena_open(struct arena *arena, bench_group *group, const struct arena_plan *plan) {
    *arena = (struct arena){.group = group, .plan = *plan};
    const uint64_t capacity = plan->design.capacity;
    if (!plan->turn_keys) arena->plan.turn_keys = capacity < 1000000 ? 1 << 18 : 1 << 20;
    if (!plan->rate_sample) arena->plan.rate_sample = 100000000;
    if (plan->depth == BENCH_SMOKE) arena->plan.turn_keys = arena->plan.rate_sample = STEP;
    const size_t turns = capacity / 25 / arena->plan.turn_keys + 1;
    key_set_init(&arena->pool, plan->design.shape, plan->design.key_size,
                 turns * arena->plan.turn_keys);
    for (size_t i = 0; i < arena->pool.count; i++) {
        const uint64_t random = bench_random(i ^ UINT64_C(1) << 60);
        const bool member = (random >> 40) % 100 < plan->hit_percent;
        key_set_put(&arena->pool, i, member ? random % capacity : FIRST_ABSENT_ID + i);
    }
}

/* Adds, or counts the hits of, `count` keys from id `first` on. */
static size_t stream_keys(const struct instance *instance, const struct key_set *like,
                          struct mode mode, uint64_t first, uint64_t count, bool adding) {
    struct key_set keys;
    key_set_init(&keys, like->shape, like->size, STEP);
    size_t hits = 0;
    for (uint64_t done = 0; done < count; done += STEP) {
        const struct key_range range = {&keys, 0, blm_min(STEP, count - done)};
        for (size_t i = 0; i < range.count; i++) key_set_put(&keys, i, first + done + i);
        if (adding)
            instance->family->add(instance->filter, mode, range);
        else
            hits += instance->family->count_hits(instance->filter, mode, range);
    }
    key_set_free(&keys);
    return hits;
}

struct instance *arena_build(struct arena *arena, const char *name, const struct family *family,
                             struct design design) {
    void *filter = family->create ? family->create(&design) : NULL;
    if (!filter) {
        bench_skip(arena->group, name,
                   family->create ? "cannot make this filter" : "not installed");
        return NULL;
    }
    BENCH_REQUIRE(arena->instance_count < MAX_ENTRANTS);
    struct instance *instance = &arena->instances[arena->instance_count++];
    *instance = (struct instance){.family = family, .filter = filter, .keys = design.capacity};
    if (!family->add) return instance;
    if (design.kind == BLOOMLINE_ROTATING) /* in use, the older generation is full too */
        stream_keys(instance, &arena->pool, (struct mode){0}, design.capacity, design.capacity,
                    true);
    stream_keys(instance, &arena->pool, (struct mode){0}, 0, design.capacity, true);
    const double most = (double)arena->plan.rate_sample;
    const uint64_t absent = (uint64_t)fmin(fmax(400 / design.fpr, 1e6), most);
    const size_t hits =
        stream_keys(instance, &arena->pool, (struct mode){0}, FIRST_ABSENT_ID, absent, false);
    instance->measured_fpr = (double)hits / (double)absent;
    /* A filter that answers "maybe" too often is wrong, however fast. Tiny ones vary widely. */
    BENCH_REQUIRE(family != &bloomline_family || design.capacity < 10000 ||
                  (double)hits < 2 * design.fpr * (double)absent + 30);
    return instance;
}

/* Every turn takes the pool's next keys, whoever runs it: contenders that share a filter must not
 * warm it for each other. */
static size_t take_turn(void *state) {
    const struct entrant *entrant = state;
    struct arena *arena = entrant->arena;
    const struct instance *instance = entrant->instance;
    const struct key_range range = {&arena->pool, arena->next_key, arena->plan.turn_keys};
    arena->next_key = (arena->next_key + range.count) % arena->pool.count;
    if (arena->plan.adding)
        instance->family->add(instance->filter, entrant->mode, range);
    else
        instance->family->count_hits(instance->filter, entrant->mode, range);
    return range.count;
}

/* The contender before has pushed this filter out of the caches where it would otherwise live, and
 * a CPU can take a millisecond to settle on another width of vector. */
static void warm_up(void *state) {
    const struct instance *instance = ((struct entrant *)state)->instance;
    if (instance->family->bytes(instance->filter) > CACHED_BYTES) return;
    const uint64_t until = milliseconds_now() + 2;
    do take_turn(state);
    while (milliseconds_now() < until);
}

static void check_answers(const struct arena *arena, struct instance *instance, struct mode mode) {
    const struct key_set *pool = &arena->pool;
    const uint64_t members = blm_min(instance->keys, STEP);
    if (arena->plan.adding) {
        const uint64_t first = FIRST_ABSENT_ID / 2 + arena->entrant_count * STEP;
        stream_keys(instance, pool, mode, first, members, true);
        BENCH_REQUIRE(stream_keys(instance, pool, mode, first, members, false) == members);
        return;
    }
    BENCH_REQUIRE(stream_keys(instance, pool, mode, 0, members, false) == members);
    const struct key_range sample = {pool, 0, blm_min(pool->count, 4 * STEP)};
    const size_t hits = instance->family->count_hits(instance->filter, mode, sample);
    BENCH_REQUIRE(!instance->pool_counted || hits == instance->pool_hits);
    instance->pool_hits = hits;
    instance->pool_counted = true;
}

void arena_enter(struct arena *arena, const char *name, struct instance *instance,
                 struct mode mode) {
    if (!instance) return;
    check_answers(arena, instance, mode);
    BENCH_REQUIRE(arena->entrant_count < MAX_ENTRANTS);
    struct entrant *entrant = &arena->entrants[arena->entrant_count++];
    *entrant = (struct entrant){arena, instance, mode};
    bench_contender(arena->group, name, take_turn, warm_up, entrant);
    const double bytes = (double)instance->family->bytes(instance->filter);
    bench_figure(arena->group, "bytes", bytes);
    if (!instance->family->add) return;
    bench_figure(arena->group, "fpr", instance->measured_fpr);
    bench_figure(arena->group, "bits_per_key", 8 * bytes / (double)instance->keys);
}

void enter_kernels(struct arena *arena, struct instance *ours, struct mode mode) {
    arena_enter(arena, "bloomline", ours, mode);
    for (size_t i = 0; (mode.kernel = bloomline_kernel_name(i)); i++)
        if (bloomline_kernel_supported(mode.kernel) &&
            strcmp(mode.kernel, bloomline_default_kernel()) != 0)
            arena_enter(arena, mode.kernel, ours, mode);
}

uint64_t capacity_in(bloomline_kind kind, double bytes, double fpr) {
    const bloomline_options options = {sizeof options, .kind = kind};
    const uint64_t sample = 1000000;
    bloomline_sizing sizing = BLOOMLINE_SIZING_INIT;
    BENCH_REQUIRE(bloomline_plan(&sizing, sample, fpr, &options) == BLOOMLINE_OK);
    return (uint64_t)((double)sample * bytes / (double)sizing.bytes);
}

struct design design_for_peers(struct design design) {
    bloomline_options options = BLOOMLINE_OPTIONS_INIT;
    options.kind = design.kind;
    bloomline_sizing sizing = BLOOMLINE_SIZING_INIT;
    BENCH_REQUIRE(bloomline_plan(&sizing, design.capacity, design.fpr, &options) == BLOOMLINE_OK);
    design.fpr = sizing.expected_fpr;
    return design;
}

void arena_close(struct arena *arena) {
    bench_measure(arena->group);
    for (size_t i = 0; i < arena->instance_count; i++)
        arena->instances[i].family->destroy(arena->instances[i].filter);
    key_set_free(&arena->pool);
}
