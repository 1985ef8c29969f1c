#include "filters.h"
#include "reference.h"

TEST(a_table_of_any_size_takes_its_capacity) {
    for (uint64_t capacity = 1; capacity < 300000; capacity += 1 + random_below(1 + capacity / 6)) {
        bloomline_filter *filter =
            make_filter(BLOOMLINE_CUCKOO, capacity, capacity % 2 ? 0.3 : 1e-4);
        add_range(filter, 0, capacity);
        CHECK_EQUAL(hits_in_range(filter, 0, capacity), capacity);
        CHECK_EQUAL(fill_of(filter).keys, capacity);
        bloomline_free(filter);
    }
}

TEST(a_large_table_is_planned_at_95_percent_load) {
    bloomline_filter *filter = make_filter(BLOOMLINE_CUCKOO, 1000000, 0.01);
    const struct reference table = reference_open(saved_bytes(filter), 0);
    const double load = 1e6 * table.fingerprint_bits / (512 * (double)table.blocks);
    CHECK(table.fingerprint_bits == 10 && load > 0.945 && load <= 0.95);
    bloomline_free(filter);
}

TEST(a_full_table_says_how_many_went_in_and_loses_none) {
    enum { CAPACITY = 3000, OFFERED = 2 * CAPACITY };
    bloomline_filter *filter = make_filter(BLOOMLINE_CUCKOO, CAPACITY, 0.001);
    const bloomline_keys keys = bloomline_keys_u64(random_keys(OFFERED), OFFERED);
    uint64_t seen[BLOOMLINE_BITMAP_WORDS(OFFERED)];
    size_t stored;
    CHECK_STATUS(bloomline_test_and_add_batch(filter, keys, seen, &stored), BLOOMLINE_ERROR_FULL);
    CHECK(stored >= CAPACITY && stored < OFFERED);
    CHECK_EQUAL(bloomline_contains_batch(filter, bloomline_keys_slice(keys, 0, stored), NULL),
                stored);
    CHECK_EQUAL(fill_of(filter).keys, stored);
    for (size_t i = stored; i < OFFERED; i++) CHECK(bit_at(seen, i));

    bloomline_filter *before = copy_of(filter);
    const bloomline_keys refused = bloomline_keys_slice(keys, stored, 1);
    CHECK_STATUS(bloomline_add_batch(filter, refused, NULL), BLOOMLINE_ERROR_FULL);
    CHECK(same_bytes(filter, before));
    CHECK_OK(bloomline_remove_batch(filter, bloomline_keys_slice(keys, 0, CAPACITY / 10), NULL));
    CHECK_OK(bloomline_add_batch(filter, refused, NULL));
    bloomline_free(filter);
    bloomline_free(before);
}

/* In so small a table, some keys' two buckets are the same one, and take only four copies. */
TEST(too_many_copies_is_its_own_error_and_blocks_no_other_key) {
    bloomline_filter *filter = make_filter(BLOOMLINE_CUCKOO, 10, 1e-6);
    size_t with_one_bucket = 0;
    for (uint64_t key = 0; key < 1000; key++) {
        size_t stored;
        CHECK_OK(bloomline_clear(filter));
        CHECK_STATUS(bloomline_add_batch(filter, bloomline_keys_fixed(&key, 8, 0, 20), &stored),
                     BLOOMLINE_ERROR_TOO_MANY_COPIES);
        CHECK(stored == 8 || stored == 4);
        with_one_bucket += stored == 4;
        CHECK_OK(
            bloomline_remove_batch(filter, bloomline_keys_fixed(&key, 8, 0, stored - 1), NULL));
        CHECK_OK(bloomline_add(filter, "other", 5));
        CHECK(bloomline_contains(filter, &key, 8));
    }
    CHECK(with_one_bucket > 0);
    bloomline_free(filter);
}

TEST(the_extreme_hashes_stay_inside_the_table) {
    const uint64_t hashes[] = {0, UINT32_MAX, ~(uint64_t)UINT32_MAX, UINT64_MAX};
    const bloomline_keys keys = bloomline_keys_hashes(hashes, 0, COUNT_OF(hashes));
    for (unsigned width = 8; width <= 32; width++) {
        const double fpr = 8.0 / (double)(UINT64_C(1) << width);
        bloomline_options options = {sizeof options, .kind = BLOOMLINE_CUCKOO};
        bloomline_sizing sizing = BLOOMLINE_SIZING_INIT;
        CHECK_OK(bloomline_plan(&sizing, 100 + width, fpr, &options));
        options.memory = test_alloc_guarded(options.memory_size = sizing.bytes);
        bloomline_filter *filter = make_filter_with(100 + width, fpr, options);
        CHECK_EQUAL(bloomline_contains_batch(filter, keys, NULL), 0);
        CHECK_OK(bloomline_add_batch(filter, keys, NULL));
        CHECK_EQUAL(bloomline_contains_batch(filter, keys, NULL), keys.count);
        bloomline_free(filter);
    }
}
