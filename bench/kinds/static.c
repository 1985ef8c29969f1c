/* The static kind: lookups beside plain loops and a blocked filter, and building. */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

#include "bloomline.h"
#include "kinds/fuse_solver.h"
#include "kinds/paper_fuse.h"
#include "support.h"
#include "support/memory.h"
#include "support/xxh3.h"

/* Fingerprints of 8 bits, which the 3-wise filter has too. */
#define RATE (1.0 / 256)

enum { TURN = 1 << 18, HEAD_SIZE = 192 };

struct plan {
    size_t keys;
    size_t smaller; /* building only: the set to compare with */
};

static uint64_t *make_keys(uint64_t first, size_t count) {
    uint64_t *keys = bench_alloc(count * sizeof *keys);
    for (size_t i = 0; i < count; i++) keys[i] = bench_random(first + i);
    return keys;
}

static bloomline_filter *build(const uint64_t *keys, size_t count, unsigned threads) {
    bloomline_filter *filter;
    BENCH_REQUIRE(bloomline_build_static(&filter, bloomline_keys_u64(keys, count), RATE, NULL,
                                         threads) == BLOOMLINE_OK);
    return filter;
}

/* ---- Lookups ---- */

/* Every turn takes the next keys, so that no contender warms the cache for another. */
struct pool {
    uint64_t *keys;
    size_t count, next;
    uint64_t bitmap[TURN / 64];
};

struct looker {
    struct pool *pool;
    uint64_t bytes;
    const bloomline_filter *filter; /* one of these three is set */
    const struct paper_fuse *paper;
    const uint8_t *bits;
    struct blm_fuse fuse;
};

/* The usual way: one key after the other, all inlined, with no prefetch. */
__attribute__((flatten)) static size_t plain_loop(const struct looker *looker,
                                                  const uint64_t *keys) {
    const struct blm_fuse fuse = looker->fuse;
    const uint8_t *bits = looker->bits;
    size_t hits = 0;
    for (size_t i = 0; i < TURN; i++)
        hits += blm_fuse_front_has(&fuse, bits, XXH3_64bits(keys + i, sizeof *keys));
    return hits;
}

static size_t count_hits(const struct looker *looker, const uint64_t *keys) {
    if (looker->paper) return paper_fuse_hits(looker->paper, keys, TURN);
    if (looker->bits) return plain_loop(looker, keys);
    return bloomline_contains_batch(looker->filter, bloomline_keys_u64(keys, TURN),
                                    looker->pool->bitmap);
}

static size_t look_up(void *state) {
    const struct looker *looker = state;
    struct pool *pool = looker->pool;
    BENCH_REQUIRE(count_hits(looker, pool->keys + pool->next) < TURN);
    pool->next = (pool->next + TURN) % pool->count;
    return TURN;
}

/* The contender before has pushed this table out of the caches where it would otherwise live. */
static void warm_up(void *state) {
    look_up(state);
}

static bloomline_filter *blocked_like(bloomline_info info, const uint64_t *keys) {
    bloomline_filter *filter;
    info.kind = BLOOMLINE_BLOCKED;
    info.probes = 1;
    BENCH_REQUIRE(bloomline_create_like(&filter, &info, NULL) == BLOOMLINE_OK);
    BENCH_REQUIRE(bloomline_add_batch(filter, bloomline_keys_u64(keys, info.capacity), NULL) ==
                  BLOOMLINE_OK);
    return filter;
}

static void lookups(bench_group *group, const void *parameters) {
    const struct plan *plan = parameters;
    uint64_t *keys = make_keys(0, plan->keys);
    bloomline_filter *filter = build(keys, plan->keys, 0);
    BENCH_REQUIRE(bloomline_contains_batch(filter, bloomline_keys_u64(keys, plan->keys), NULL) ==
                  plan->keys);
    bloomline_info info = BLOOMLINE_INFO_INIT;
    bloomline_describe(filter, &info);
    bloomline_filter *blocked = blocked_like(info, keys);
    struct paper_fuse paper = paper_fuse_build(keys, plan->keys);
    free(keys);

    const size_t size = bloomline_saved_size(filter);
    uint8_t *file = blm_pages_allocate(size, true);
    BENCH_REQUIRE(file && bloomline_save_buffer(filter, file, size) == BLOOMLINE_OK);
    struct pool *pool = bench_alloc(sizeof *pool);
    pool->count = (plan->keys / 25 / TURN + 2) * TURN;
    pool->keys = make_keys(UINT64_C(1) << 60, pool->count);
    struct looker lookers[] = {{pool, info.bytes, .filter = filter},
                               {pool, info.bytes, .bits = file + HEAD_SIZE,
                                .fuse = blm_fuse_plan(plan->keys, info.fingerprint_bits)},
                               {pool, paper.size, .paper = &paper},
                               {pool, info.bytes, .filter = blocked}};
    static const char *const names[] = {"static", "plain-loop", "our-rewrite-of-the-paper",
                                        "blocked-same-bytes"};
    BENCH_REQUIRE(count_hits(&lookers[0], pool->keys) == count_hits(&lookers[1], pool->keys));
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        bench_contender(group, names[i], look_up, warm_up, &lookers[i]);
        bench_figure(group, "bytes", (double)lookers[i].bytes);
        bench_figure(group, "bits_per_key", 8 * (double)lookers[i].bytes / (double)plan->keys);
        bench_figure(group, "fpr", (double)count_hits(&lookers[i], pool->keys) / TURN);
    }
    bloomline_filter *narrow = NULL;
    if (bloomline_kernel_supported("avx2")) {
        const bloomline_options options = {sizeof options, .kernel = "avx2"};
        BENCH_REQUIRE(bloomline_view(&narrow, file, size, &options) == BLOOMLINE_OK);
    }
    struct looker on_avx2 = {pool, info.bytes, .filter = narrow};
    if (narrow) bench_contender(group, "avx2", look_up, warm_up, &on_avx2);
    bench_measure(group);
    bloomline_free(narrow);
    bloomline_free(filter);
    bloomline_free(blocked);
    paper_fuse_free(&paper);
    blm_pages_free(file, size);
    free(pool->keys);
    free(pool);
}

/* ---- Building ---- */

struct building {
    const uint64_t *keys;
    size_t count;
    unsigned threads;
};

static size_t build_once(void *state) {
    const struct building *building = state;
    bloomline_free(build(building->keys, building->count, building->threads));
    return building->count;
}

static double peak_bytes(void) {
    FILE *status = fopen("/proc/self/status", "r");
    BENCH_REQUIRE(status);
    char line[256];
    while (fgets(line, sizeof line, status) && strncmp(line, "VmHWM:", 6) != 0) continue;
    fclose(status);
    return 1024 * strtod(line + 6, NULL);
}

/* Checks one build, and notes the most memory that it took beside the filter. */
static void check_build(bench_group *group, const struct building *building) {
    malloc_trim(0);
    FILE *peaks = fopen("/proc/self/clear_refs", "w");
    const bool reset = peaks && (fputs("5", peaks) >= 0) + (fclose(peaks) == 0) == 2;
    const double before = peak_bytes();
    bloomline_filter *filter = build(building->keys, building->count, building->threads);
    const double beside = peak_bytes() - before - (double)bloomline_saved_size(filter);
    if (reset) bench_figure(group, "scratch_bytes_per_key", beside / (double)building->count);
    BENCH_REQUIRE(bloomline_contains_batch(filter,
                                           bloomline_keys_u64(building->keys, building->count),
                                           NULL) == building->count);
    bloomline_free(filter);
}

static void builds(bench_group *group, const void *parameters) {
    const struct plan *plan = parameters;
    uint64_t *keys = make_keys(0, plan->keys);
    struct building buildings[] = {
        {keys, plan->keys, 2}, {keys, plan->keys, 1}, {keys, plan->smaller, 1}};
    static const char *const names[] = {"2-threads", "1-thread", "1-thread-1M-keys"};
    for (size_t i = 0; i < 3; i++) {
        bench_contender(group, names[i], build_once, NULL, &buildings[i]);
        check_build(group, &buildings[i]);
    }
    bench_measure(group);
    free(keys);
}

BENCH_SUITE(static_kind) {
    const bool smoke = depth == BENCH_SMOKE;
    const struct plan ten = {smoke ? 50000 : 10000000, smoke ? 5000 : 1000000};
    const struct plan hundred = {100000000, 1000000};
    const struct plan small = {smoke ? 5000 : 100000, 0};
    bench_register("kinds/static/100k", lookups, &small, sizeof small);
    bench_register("kinds/static/10M", lookups, &ten, sizeof ten);
    bench_register("kinds/static-build/10M", builds, &ten, sizeof ten);
    if (depth != BENCH_FULL) return;
    bench_register("kinds/static/100M", lookups, &hundred, sizeof hundred);
    bench_register("kinds/static-build/100M", builds, &hundred, sizeof hundred);
}
