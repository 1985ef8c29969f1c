#include "filters.h"

static void repeat(bloomline_filter *filter, size_t adds, size_t removals) {
    for (size_t i = 0; i < adds; i++) CHECK_OK(bloomline_add(filter, "key", 3));
    for (size_t i = 0; i < removals; i++) CHECK_OK(bloomline_remove(filter, "key", 3, NULL));
}

TEST(every_copy_is_counted_until_a_counter_saturates_for_good) {
    for (size_t copies = 1; copies <= 40; copies++) {
        bloomline_filter *filter = make_filter(BLOOMLINE_COUNTING, 1000, 0.01);
        repeat(filter, copies, copies - 1);
        CHECK(bloomline_contains(filter, "key", 3));
        repeat(filter, 0, 20);
        CHECK_EQUAL(bloomline_contains(filter, "key", 3), copies >= 15);
        bloomline_free(filter);
    }
}

TEST(a_saturated_neighbour_loses_no_key) {
    bloomline_filter *filter = make_filter(BLOOMLINE_COUNTING, 1, 0.01);
    add_range(filter, 0, 60);
    repeat(filter, 100, 100);
    CHECK_EQUAL(hits_in_range(filter, 0, 60), 60);
    bloomline_free(filter);
}

TEST(a_union_saturates_too) {
    bloomline_filter *filter = make_filter(BLOOMLINE_COUNTING, 1000, 0.01);
    repeat(filter, 8, 0);
    CHECK_OK(bloomline_union(filter, filter));
    repeat(filter, 0, 20);
    CHECK(bloomline_contains(filter, "key", 3));
    bloomline_free(filter);
}
