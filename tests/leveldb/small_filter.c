#include <string.h>

#include "bloomline/leveldb.h"
#include "check.h"

static uint8_t *build(const uint64_t *keys, size_t count, size_t *size) {
    *size = bloomline_leveldb_filter_size(count, 10);
    uint8_t *filter = test_alloc_guarded(*size);
    CHECK_OK(bloomline_leveldb_filter_build(filter, *size, bloomline_keys_u64(keys, count)));
    return filter;
}

TEST(filters_of_every_small_size_hold_their_keys_at_about_one_percent) {
    enum { MOST_KEYS = 150, FILTERS = 40, ABSENT = 1000 };
    for (size_t count = 0; count <= MOST_KEYS; count += 1 + count / 8) {
        size_t passed = 0;
        for (size_t round = 0; round < FILTERS; round++) {
            uint64_t keys[MOST_KEYS];
            size_t size;
            const uint64_t first = random64();
            for (size_t i = 0; i < count; i++) keys[i] = first + i;
            const uint8_t *filter = build(keys, count, &size);
            for (uint64_t key = first; key - first < count + ABSENT; key++) {
                const bool found =
                    bloomline_leveldb_filter_contains(filter, size, &key, sizeof key);
                CHECK(found || key - first >= count);
                passed += found && key - first >= count;
            }
        }
        CHECK_THAT(passed <= FILTERS * ABSENT * 14 / 1000, "%zu keys: %zu passed", count, passed);
    }
}

TEST(sizes_are_those_of_leveldbs_own_filter) {
    CHECK_EQUAL(bloomline_leveldb_filter_size(1, 10), 9);
    CHECK_EQUAL(bloomline_leveldb_filter_size(35, 10), 45);
    CHECK_EQUAL(bloomline_leveldb_filter_size(35, 0), 0);
    CHECK_EQUAL(bloomline_leveldb_filter_size(35, 65), 0);
    CHECK_EQUAL(bloomline_leveldb_filter_size(SIZE_MAX, 10), 0);
}

TEST(an_empty_unknown_or_failed_filter_says_maybe) {
    uint8_t filter[9] = {0};
    CHECK(bloomline_leveldb_filter_contains(NULL, 0, "key", 3));
    CHECK(bloomline_leveldb_filter_contains(filter, 0, "key", 3));
    for (unsigned probes = 0; probes < 256; probes++) {
        filter[8] = (uint8_t)probes;
        CHECK(bloomline_leveldb_filter_contains(filter + 8, 1, "key", 3));
        CHECK_EQUAL(bloomline_leveldb_filter_contains(filter, 9, "key", 3),
                    probes < 1 || probes > 30);
    }
    const uint64_t hash = 1;
    CHECK_STATUS(bloomline_leveldb_filter_build(filter, 9, bloomline_keys_hashes(&hash, 7, 1)),
                 BLOOMLINE_ERROR_MISMATCH);
    CHECK(bloomline_leveldb_filter_contains(filter, 9, "key", 3));
}

TEST(the_encoding_is_that_of_the_golden_file) {
    uint64_t keys[20];
    for (size_t i = 0; i < COUNT_OF(keys); i++) keys[i] = i;
    size_t size, golden_size;
    const uint8_t *filter = build(keys, COUNT_OF(keys), &size);
    const uint8_t *golden = test_read_file(golden_path("leveldb-v1-filter.bin"), &golden_size);
    CHECK(size == golden_size && memcmp(filter, golden, size) == 0);
}
