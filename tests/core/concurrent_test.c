/* BLOOMLINE_CONCURRENT, on the caller's own threads. CI runs this under ThreadSanitizer. */
#include <pthread.h>
#include <stdatomic.h>

#include "filters.h"

enum { THREADS = 4, KEYS = 20000, STEP = 100 };

struct worker {
    pthread_t thread;
    bloomline_filter *filter;
    uint64_t first;
    bool told_new[KEYS];
};

static void *add_and_look(void *argument) {
    const struct worker *worker = argument;
    for (uint64_t key = worker->first; key < worker->first + KEYS; key += STEP) {
        add_range(worker->filter, key + 1, STEP - 1);
        CHECK_OK(bloomline_add(worker->filter, &key, sizeof key));
        CHECK_EQUAL(hits_in_range(worker->filter, key, STEP), STEP);
        CHECK(bloomline_contains(worker->filter, &worker->first, sizeof key));
        if (key % (50 * STEP)) continue;
        bloomline_filter *copy = copy_of(worker->filter);
        CHECK(hits_in_range(copy, key, STEP) == STEP && fill_of(worker->filter).keys > 0);
        bloomline_free(copy);
    }
    return NULL;
}

static void *race_for_keys(void *argument) {
    struct worker *worker = argument;
    for (uint64_t key = 0; key < KEYS; key++) {
        uint64_t answer;
        bool seen;
        if (worker->first / KEYS % 2) {
            CHECK_OK(bloomline_test_and_add(worker->filter, &key, sizeof key, &seen));
        } else {
            CHECK_OK(bloomline_test_and_add_batch(worker->filter, bloomline_keys_u64(&key, 1),
                                                  &answer, NULL));
            seen = answer;
        }
        worker->told_new[key] = !seen;
    }
    return NULL;
}

static struct worker *run_on(bloomline_filter *filter, void *(*job)(void *)) {
    struct worker *workers = test_alloc(THREADS * sizeof *workers);
    for (size_t i = 0; i < THREADS; i++) {
        workers[i].filter = filter;
        workers[i].first = i * KEYS;
        CHECK(pthread_create(&workers[i].thread, NULL, job, workers + i) == 0);
    }
    for (size_t i = 0; i < THREADS; i++) CHECK(pthread_join(workers[i].thread, NULL) == 0);
    return workers;
}

static struct worker *run_workers(bloomline_kind kind, double fpr, void *(*job)(void *)) {
    const bloomline_options options = {.kind = kind, .flags = BLOOMLINE_CONCURRENT};
    return run_on(make_filter_with(THREADS * KEYS, fpr, options), job);
}

TEST(adds_beside_adds_and_lookups_lose_no_bit) {
    for (size_t i = 0; i < 5; i++) {
        const bloomline_options options = {.kind = i < 4 ? (bloomline_kind)(i % 2)
                                                         : BLOOMLINE_REGISTER};
        const double fpr = i < 2 ? 1e-2 : 1e-6;
        bloomline_filter *shared = run_workers(options.kind, fpr, add_and_look)->filter;
        bloomline_filter *serial = make_filter_with(THREADS * KEYS, fpr, options);
        add_range(serial, 0, THREADS * KEYS);
        CHECK(same_bytes(shared, serial));
        bloomline_free(shared);
        bloomline_free(serial);
    }
}

TEST(of_racing_threads_at_least_one_is_told_that_a_key_is_new) {
    for (bloomline_kind kind = BLOOMLINE_BLOCKED; kind <= BLOOMLINE_CLASSIC; kind++) {
        const struct worker *workers = run_workers(kind, 1e-9, race_for_keys);
        for (size_t key = 0; key < KEYS; key++) {
            bool told = false;
            for (size_t i = 0; i < THREADS; i++) told |= workers[i].told_new[key];
            CHECK_THAT(told, "nobody was told that key %zu is new", key);
        }
        bloomline_free(workers->filter);
    }
}

TEST(of_threads_that_race_on_a_register_filter_exactly_one_is_told) {
    const bloomline_options options = {.kind = BLOOMLINE_REGISTER, .flags = BLOOMLINE_CONCURRENT};
    const struct worker *workers = run_on(make_filter_with(KEYS, 0.001, options), race_for_keys);
    bloomline_filter *serial = make_filter_with(KEYS, 0.001, options);
    for (uint64_t key = 0; key < KEYS; key++) {
        size_t told = 0;
        bool seen;
        for (size_t i = 0; i < THREADS; i++) told += workers[i].told_new[key];
        CHECK_OK(bloomline_test_and_add(serial, &key, sizeof key, &seen));
        CHECK_EQUAL(told, !seen);
    }
    bloomline_free(workers->filter);
    bloomline_free(serial);
}

/* ---- Rotating filters ---- */

enum { RECENT = 1000, WINDOW = 40, BATCH = 16, ROUNDS = 8000 };

/* The clock, or the number of keys whose add has begun. It is relaxed, so that it hides no race. */
static atomic_uint_least64_t progress;

static uint64_t make_progress(uint64_t step) {
    return atomic_fetch_add_explicit(&progress, step, memory_order_relaxed);
}

static bloomline_filter *make_rotating(uint64_t capacity, double fpr, uint64_t window) {
    const bloomline_options options = {
        .kind = BLOOMLINE_ROTATING, .flags = BLOOMLINE_CONCURRENT, .window = window};
    progress = 0;
    return make_filter_with(capacity, fpr, options);
}

/* Looks for each batch during the next few, and renews some keys in every round. */
static void *look_back(void *argument) {
    const struct worker *worker = argument;
    bloomline_filter *filter = worker->filter;
    const bool by_clock = info_of(filter).window;
    const uint64_t step = by_clock ? 1 : 2 * BATCH, base = worker->first << 20;
    const uint64_t lifetime = by_clock ? WINDOW : RECENT - THREADS * step;
    uint64_t added_at[ROUNDS], checked = 0;
    for (uint64_t round = 0; round < ROUNDS; round++) {
        added_at[round] = make_progress(step);
        if (by_clock) CHECK_OK(bloomline_advance(filter, added_at[round]));
        add_range(filter, base + round * BATCH, BATCH);
        add_range(filter, UINT64_MAX - BATCH, BATCH);
        bloomline_prefetch_batch(filter, bloomline_keys_u64(&base, 1));
        bloomline_filter *copy = round % 64 ? NULL : copy_of(filter);
        const bloomline_filter *asked = copy ? copy : filter;
        for (uint64_t old = round; old <= round; old -= 1 + (round - old) / 2) {
            const uint64_t hits = hits_in_range(asked, base + old * BATCH, BATCH) +
                                  hits_in_range(asked, UINT64_MAX - BATCH, BATCH);
            if (make_progress(0) - added_at[old] > lifetime) break;
            CHECK_EQUAL(hits, 2 * BATCH);
            checked++;
        }
        if (copy) CHECK(fill_of(filter).fpr < 1 && info_of(filter).time <= make_progress(0));
        bloomline_free(copy);
    }
    CHECK(checked > 0);
    return NULL;
}

TEST(a_shared_rotating_filter_forgets_no_key_early) {
    for (size_t i = 0; i < 4; i++) {
        bloomline_filter *filter = make_rotating(RECENT, i < 2 ? 1e-2 : 1e-6, i % 2 * WINDOW);
        run_on(filter, look_back);
        CHECK(hits_in_range(filter, 0, 10 * RECENT) < RECENT);
        bloomline_free(filter);
    }
}

TEST(a_shared_rotating_filter_counts_a_key_once_and_tells_one_thread) {
    bloomline_filter *filter = make_rotating(KEYS, 1e-12, 0);
    const struct worker *workers = run_on(filter, race_for_keys);
    for (size_t key = 0; key < KEYS; key++) {
        size_t told = 0;
        for (size_t i = 0; i < THREADS; i++) told += workers[i].told_new[key];
        CHECK_EQUAL(told, 1);
    }
    CHECK_EQUAL(fill_of(filter).keys, KEYS);
    bloomline_free(filter);
}
