/* What a query engine does with a filter: probes its own hashes, passes selection vectors, and
 * makes many small filters. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "filters/groups.h"
#include "support.h"

static const struct family *acero(void) {
    static const struct family missing, *loaded;
#ifdef BENCH_ACERO
    if (!loaded) {
        void *module = dlmopen(LM_ID_NEWLM, BENCH_ACERO, RTLD_NOW);
        BENCH_REQUIRE(module && (loaded = dlsym(module, "acero_family")));
    }
#endif
    return loaded ? loaded : &missing;
}

/* Acero's size is a power of two, so the count is one that gives it about 1%, and ours is made for
 * the rate that it then has. */
static void against_acero(bench_group *group, const void *parameters) {
    const struct mode batches = {.batch = 1024};
    struct arena arena;
    arena_open(&arena, group, parameters);
    struct design design = arena.plan.design;
    struct instance *peer = arena_build(&arena, "acero", acero(), design);
    if (peer) design.fpr = peer->measured_fpr;
    enter_kernels(&arena, arena_build(&arena, "bloomline", &bloomline_family, design), batches);
    arena_enter(&arena, "acero-scalar", peer, (struct mode){0});
    arena_enter(&arena, "acero-single", peer, (struct mode){.key_by_key = true});
    /* Its vector loop, which it runs by default, passes more absent keys than its others do. */
    if (peer) peer->pool_counted = false;
    arena_enter(&arena, "acero-vectors", peer, (struct mode){.kernel = "avx2"});
    if (peer) peer->pool_counted = false;
    arena_enter(&arena, "acero", peer, (struct mode){.kernel = "avx2", .prefetching = true});
    arena_close(&arena);
}

enum { ROWS = 2048, CHUNKS = 32, PASSES = 8 };

struct chunks {
    uint64_t keys[CHUNKS][ROWS];
    uint32_t selections[CHUNKS][ROWS];
    size_t selected[CHUNKS];
    uint64_t gathered[CHUNKS][ROWS]; /* the selected keys, for the plain batch */
};

struct prober {
    bloomline_filter *filter;
    const struct chunks *chunks;
    const char *kernel;
    bool selects;
    size_t hits;
};

static size_t probe_chunks(void *state) {
    struct prober *prober = state;
    const struct chunks *chunks = prober->chunks;
    BENCH_REQUIRE(bloomline_set_kernel(prober->filter, prober->kernel) == BLOOMLINE_OK);
    size_t probed = 0;
    prober->hits = 0;
    for (size_t turn = 0; turn < PASSES * CHUNKS; turn++) {
        const size_t i = turn % CHUNKS, count = chunks->selected[i];
        uint64_t bitmap[ROWS / 64];
        uint32_t hits[ROWS];
        prober->hits +=
            prober->selects
                ? bloomline_contains_selected(prober->filter,
                                              bloomline_keys_u64(chunks->keys[i], ROWS),
                                              chunks->selections[i], count, hits)
                : bloomline_contains_batch(prober->filter,
                                           bloomline_keys_u64(chunks->gathered[i], count), bitmap);
        probed += count;
    }
    return probed;
}

static void warm_up(void *state) {
    probe_chunks(state);
}

/* An earlier filter of the query has kept a random half of each chunk's rows. */
static void selections(bench_group *group, const void *parameters) {
    struct arena arena;
    const struct instance *ours = open_with_ours(&arena, group, parameters);
    struct chunks *chunks = bench_alloc(sizeof *chunks);
    memcpy(chunks->keys, arena.pool.data, sizeof chunks->keys);
    for (size_t i = 0; i < CHUNKS; i++) {
        for (uint32_t row = 0; row < ROWS; row++) {
            chunks->selections[i][chunks->selected[i]] = row;
            chunks->gathered[i][chunks->selected[i]] = chunks->keys[i][row];
            chunks->selected[i] += bench_random(i * ROWS + row) % 2;
        }
    }
    static const char *const names[] = {"plain", "selected", "plain-avx2", "selected-avx2"};
    struct prober probers[4];
    for (size_t i = 0; i < (bloomline_kernel_supported("avx2") ? 4 : 2); i++) {
        probers[i] = (struct prober){bloomline_family_filter(ours->filter), chunks,
                                     i < 2 ? NULL : "avx2", i % 2, 0};
        probe_chunks(probers + i);
        BENCH_REQUIRE(probers[i].hits == probers[0].hits);
        bench_contender(group, names[i], probe_chunks, warm_up, probers + i);
    }
    arena_close(&arena);
    free(chunks);
}

/* No two in a row have the same capacity, as no two joins have. */
static size_t make_filters(void *state) {
    enum { FILTERS = 1000 };
    const struct design *design = state;
    bloomline_options options = BLOOMLINE_OPTIONS_INIT;
    options.kind = design->kind;
    for (uint64_t i = 0; i < FILTERS; i++) {
        bloomline_filter *filter;
        const uint64_t capacity = design->capacity + design->capacity * i / FILTERS;
        BENCH_REQUIRE(bloomline_create(&filter, capacity, design->fpr, &options) == BLOOMLINE_OK);
        bloomline_free(filter);
    }
    return FILTERS;
}

static void making(bench_group *group, const void *parameters) {
    const uint64_t capacity = *(const uint64_t *)parameters;
    struct design designs[] = {{.capacity = capacity, .fpr = 0.01, .kind = BLOOMLINE_REGISTER},
                               {.capacity = capacity, .fpr = 0.01},
                               {.capacity = capacity, .fpr = 1e-3},
                               {.capacity = capacity, .fpr = 1e-6}};
    static const char *const names[] = {"register", "blocked", "blocked-1e-3", "blocked-1e-6"};
    for (size_t i = 0; i < 4; i++)
        bench_contender(group, names[i], make_filters, NULL, designs + i);
    bench_measure(group);
}

BENCH_SUITE(engines) {
    struct arena_plan plan = {.design = {KEYS_U64, 0, 0.01, BLOOMLINE_REGISTER}, .depth = depth};
    plan.design.capacity = 10400;
    bench_register("register/acero/16KB", against_acero, &plan, sizeof plan);
    plan.design.capacity *= 32;
    if (depth != BENCH_SMOKE)
        bench_register("register/acero/512KB", against_acero, &plan, sizeof plan);
    plan.design.fpr = 0;
    for (enum filter_size size = IN_L1; size <= IN_L2; size++)
        for (plan.hit_percent = 0; plan.hit_percent <= 50; plan.hit_percent += 50)
            register_group("register/selected", selections, size, plan);
    for (uint64_t capacity = 100; capacity <= 10000; capacity *= 10) {
        char name[32];
        snprintf(name, sizeof name, "make/%u", (unsigned)capacity);
        bench_register(name, making, &capacity, sizeof capacity);
    }
}
