/* Scalable and rotating filters. */
#include "filters.h"

#define FIRST_ABSENT (UINT64_C(1) << 40)
enum { ABSENT = 300000 };

TEST(a_scalable_filter_keeps_its_rate_as_it_grows) {
    bloomline_filter *filter = make_filter(BLOOMLINE_SCALABLE, 100, 0.01);
    uint64_t added = 0;
    for (uint64_t stage_keys = 100; stage_keys < 1000000; added += stage_keys, stage_keys *= 2) {
        add_range(filter, added, stage_keys);
        CHECK_RATE(hits_in_range(filter, FIRST_ABSENT, ABSENT), ABSENT, 0.01);
    }
    CHECK_EQUAL(info_of(filter).stages, 14);
    CHECK_EQUAL(hits_in_range(filter, 0, added), added);
    CHECK(!fill_of(filter).overfilled && fill_of(filter).fpr < 0.01);
    bloomline_free(filter);
}

TEST(duplicates_do_not_make_it_grow) {
    bloomline_filter *filter = make_filter(BLOOMLINE_SCALABLE, 100, 0.01);
    CHECK_OK(bloomline_add_batch(filter, bloomline_keys_fixed("same", 4, 0, 5000), NULL));
    CHECK(info_of(filter).stages == 1 && fill_of(filter).keys == 1);
    add_range(filter, 0, 1000);
    bloomline_filter *before = copy_of(filter);
    for (size_t i = 0; i < 10; i++) add_range(filter, 0, 1000);
    CHECK(same_bytes(filter, before));
    bloomline_free(filter);
    bloomline_free(before);
}

TEST(by_count_the_window_is_kept_and_older_keys_go) {
    enum { WINDOW = 2000 };
    bloomline_filter *filter = make_filter(BLOOMLINE_ROTATING, WINDOW, 0.01);
    const uint64_t bytes = info_of(filter).bytes;
    add_range(filter, 0, 4 * WINDOW);
    for (uint64_t added = 4 * WINDOW, step; added < 50 * WINDOW; added += step) {
        CHECK_EQUAL(hits_in_range(filter, added - WINDOW, WINDOW), WINDOW);
        CHECK_RATE(hits_in_range(filter, added - 3 * WINDOW - WINDOW / 20, WINDOW), WINDOW, 0.01);
        add_range(filter, added, step = random_below(WINDOW / 2));
    }
    CHECK_EQUAL(info_of(filter).bytes, bytes);
    bloomline_free(filter);
}

TEST(a_popular_key_is_renewed) {
    bloomline_filter *filter = make_filter(BLOOMLINE_ROTATING, 1000, 1e-6);
    for (uint64_t round = 0; round < 50; round++) {
        bool seen;
        CHECK_OK(bloomline_test_and_add(filter, "popular", 7, &seen));
        CHECK_EQUAL(seen, round > 0);
        add_range(filter, round * 999, 999);
    }
    bloomline_free(filter);
}

TEST(a_repeat_inside_one_batch_is_a_second_sighting) {
    FOR_EACH_KIND(kind) {
        bloomline_filter *filter = make_filter(kind, 100, 1e-9);
        const uint64_t keys[] = {7, 8, 7, 9, 9, 7};
        uint64_t seen;
        CHECK_OK(bloomline_test_and_add_batch(filter, bloomline_keys_u64(keys, 6), &seen, NULL));
        CHECK_EQUAL(seen, 0x34);
        bloomline_free(filter);
    }
}

TEST(on_one_thread_the_concurrent_flag_changes_no_answer_and_no_byte) {
    enum { MOST = 192 };
    const bloomline_options options = {sizeof options, .flags = BLOOMLINE_CONCURRENT};
    bloomline_filter *filters[2] = {make_filter(BLOOMLINE_ROTATING, 300, 0.01)};
    CHECK_OK(bloomline_copy(&filters[1], filters[0], &options));
    for (uint64_t round = 0; round < 2000; round++) {
        uint64_t keys[MOST], seen[2][MOST / 64] = {{0}};
        const size_t count = random_below(MOST), spread = 1 + random_below(400);
        for (size_t i = 0; i < count; i++) keys[i] = round + random_below(spread);
        for (size_t i = 0; i < 2; i++)
            CHECK_OK(bloomline_test_and_add_batch(filters[i], bloomline_keys_u64(keys, count),
                                                  seen[i], NULL));
        for (size_t i = 0; i < MOST / 64; i++) CHECK_EQUAL(seen[0][i], seen[1][i]);
    }
    CHECK(same_bytes(filters[0], filters[1]));
    for (size_t i = 0; i < 2; i++) bloomline_free(filters[i]);
}

static bloomline_filter *by_clock(uint64_t capacity, double fpr, uint64_t window) {
    return make_filter_with(capacity, fpr,
                            (bloomline_options){.kind = BLOOMLINE_ROTATING, .window = window});
}

TEST(by_the_clock_a_key_stays_one_window_and_is_gone_after_two) {
    enum { WINDOW = 50, KEYS = 2000 };
    bloomline_filter *filter = by_clock(1000, 1e-9, WINDOW);
    uint64_t added_at[KEYS];
    uint64_t now = random_below(1000000);
    for (uint64_t key = 0; key < KEYS; key++) {
        now += random_below(100) ? random_below(3) : random_below(3 * WINDOW);
        CHECK_OK(bloomline_advance(filter, now));
        CHECK_OK(bloomline_advance(filter, random_below(now + 1))); /* backwards */
        add_range(filter, key, 1);
        added_at[key] = now;
        if (key % 100 == 0) filter = reloaded(filter);
        for (uint64_t old = key > 300 ? key - 300 : 0; old <= key; old++) {
            const bool found = bloomline_contains(filter, &old, sizeof old);
            CHECK(found ? now - added_at[old] < 2 * WINDOW : now - added_at[old] > WINDOW);
        }
    }
    CHECK_OK(bloomline_advance(filter, UINT64_MAX));
    CHECK_EQUAL(hits_in_range(filter, 0, KEYS), 0);
    bloomline_free(filter);
}

TEST(a_burst_keeps_the_window_and_reports_the_overfill) {
    bloomline_filter *filter = by_clock(1000, 0.01, 10);
    CHECK_OK(bloomline_advance(filter, 100));
    add_range(filter, 0, 1000);
    CHECK(!fill_of(filter).overfilled);
    add_range(filter, 1000, 4000);
    CHECK_OK(bloomline_advance(filter, 110));
    CHECK_EQUAL(hits_in_range(filter, 0, 5000), 5000);
    CHECK(fill_of(filter).overfilled && fill_of(filter).fpr > 0.01);
    CHECK_OK(bloomline_advance(filter, 120));
    CHECK(!fill_of(filter).overfilled);
    bloomline_free(filter);
}
