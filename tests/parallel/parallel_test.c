/* The *_parallel calls give what one thread gives. CTest also runs this under OpenMP's limits. */
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "filters.h"

static void compare_with_one_thread(bloomline_filter *filter, bloomline_keys keys,
                                    unsigned threads) {
    bloomline_filter *serial = copy_of(filter);
    const bloomline_keys members = bloomline_keys_slice(keys, 0, keys.count / 4 * 3);
    size_t stored;
    CHECK_OK(bloomline_add_batch(serial, members, NULL));
    CHECK_OK(bloomline_add_parallel(filter, members, &stored, threads));
    CHECK_EQUAL(stored, members.count);
    CHECK_THAT(same_bytes(filter, serial), "%s on %u threads",
               bloomline_kind_name(info_of(filter).kind), threads);

    const size_t size = 8 * BLOOMLINE_BITMAP_WORDS(keys.count);
    uint64_t *expected = test_alloc(size), *found = memset(test_alloc_guarded(size), 0xA5, size);
    const size_t hits = bloomline_contains_batch(serial, keys, expected);
    CHECK_EQUAL(bloomline_contains_parallel(filter, keys, found, threads), hits);
    CHECK_EQUAL(bloomline_contains_parallel(filter, keys, NULL, threads), hits);
    CHECK(memcmp(found, expected, size) == 0);
    bloomline_free(serial);
    bloomline_free(filter);
}

enum { MOST_KEYS = 900000 };

TEST(every_kind_on_any_number_of_threads) {
    static const unsigned threads[] = {0, 1, 2, 3, 7, 1000};
    const uint64_t *keys = random_keys(MOST_KEYS);
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        FOR_EACH_KIND(kind) {
            const size_t count = MOST_KEYS / 2 + random_below(1000);
            compare_with_one_thread(make_filter(kind, count, i % 2 ? 1e-2 : 1e-5),
                                    bloomline_keys_u64(keys, count), threads[i]);
        }
    }
}

/* The way that threads share out adds depends on the sizes of the filter and the batch. */
TEST(every_size_of_filter_and_batch) {
    static const uint64_t capacities[] = {1, 100000, 3000000, 30000000};
    static const size_t counts[] = {0, 100, 50000, MOST_KEYS - 7};
    const uint64_t *keys = random_keys(MOST_KEYS);
    for (size_t i = 0; i < COUNT_OF(capacities); i++) {
        for (size_t j = 0; j < COUNT_OF(counts); j++) {
            const bloomline_keys batch = bloomline_keys_fixed(keys, 7 + j % 2, 8, counts[j]);
            compare_with_one_thread(make_filter(BLOOMLINE_BLOCKED, capacities[i], 0.01), batch,
                                    2 + (unsigned)random_below(4));
            const bloomline_options options = {.kind = (bloomline_kind)(i % 2),
                                               .flags = BLOOMLINE_CONCURRENT};
            if (i < 3)
                compare_with_one_thread(make_filter_with(capacities[i], 0.01, options), batch, 3);
        }
    }
}

/* Repeated keys crowd into one region, so that sorting takes many rounds and ends unevenly. */
TEST(large_filters_with_spread_and_repeated_keys) {
    static const struct {
        bloomline_kind kind;
        uint64_t capacity;
        double fpr;
        size_t count;
    } cases[] = {
        {BLOOMLINE_BLOCKED, 55000000, 1e-2, 5600000},  {BLOOMLINE_BLOCKED, 6000000, 1e-6, 1400000},
        {BLOOMLINE_REGISTER, 45000000, 1e-2, 5600000}, {BLOOMLINE_REGISTER, 3000000, 1e-2, 1400000},
        {BLOOMLINE_CLASSIC, 15000000, 1e-2, 1400000},  {BLOOMLINE_COUNTING, 5000000, 1e-2, 1400000},
        {BLOOMLINE_COUNTING, 2000000, 1e-6, 1400000}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const size_t count = cases[i].count;
        uint64_t *keys = memcpy(test_alloc(8 * count), random_keys(count), 8 * count);
        for (size_t j = 0; j < count / 8; j++) keys[j] = keys[j % 3];
        compare_with_one_thread(make_filter(cases[i].kind, cases[i].capacity, cases[i].fpr),
                                bloomline_keys_u64(keys, count), 2 + (unsigned)random_below(4));
    }
}

TEST(a_forked_child_finishes) {
    const bloomline_keys keys = bloomline_keys_u64(random_keys(MOST_KEYS), MOST_KEYS);
    compare_with_one_thread(make_filter(BLOOMLINE_BLOCKED, MOST_KEYS, 0.01), keys, 2);
    const pid_t child = fork();
    if (child == 0) {
        alarm(300);
        compare_with_one_thread(make_filter(BLOOMLINE_BLOCKED, MOST_KEYS, 0.01), keys, 2);
        _exit(0);
    }
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}
