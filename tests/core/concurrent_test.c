/* BLOOMLINE_CONCURRENT, on the caller's own threads. CI runs this under ThreadSanitizer. */
#include <pthread.h>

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

static struct worker *run_workers(bloomline_kind kind, double fpr, void *(*job)(void *)) {
    struct worker *workers = test_alloc(THREADS * sizeof *workers);
    bloomline_filter *filter = make_filter_with(
        THREADS * KEYS, fpr, (bloomline_options){.kind = kind, .flags = BLOOMLINE_CONCURRENT});
    for (size_t i = 0; i < THREADS; i++) {
        workers[i].filter = filter;
        workers[i].first = i * KEYS;
        CHECK(pthread_create(&workers[i].thread, NULL, job, workers + i) == 0);
    }
    for (size_t i = 0; i < THREADS; i++) CHECK(pthread_join(workers[i].thread, NULL) == 0);
    return workers;
}

TEST(adds_beside_adds_and_lookups_lose_no_bit) {
    for (size_t i = 0; i < 4; i++) {
        const bloomline_options options = {.kind = (bloomline_kind)(i % 2)};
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
