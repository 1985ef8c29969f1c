/* What bloomline.h promises about arguments, failures and whole filters. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "filters.h"

static bloomline_status try_create(uint64_t capacity, double fpr,
                                   const bloomline_options *options) {
    bloomline_filter *filter = (void *)&filter;
    const bloomline_status status = bloomline_create(&filter, capacity, fpr, options);
    CHECK_EQUAL(filter != NULL, status == BLOOMLINE_OK);
    bloomline_free(filter);
    return status;
}

TEST(senseless_parameters_are_refused) {
    const double bad_rates[] = {0, 1, -0.1, 2, NAN, INFINITY};
    FOR_EACH_KIND(kind) {
        const bloomline_options options = {sizeof options, .kind = kind};
        for (size_t i = 0; i < COUNT_OF(bad_rates); i++)
            CHECK_STATUS(try_create(100, bad_rates[i], &options), BLOOMLINE_ERROR_ARGUMENT);
        CHECK_STATUS(try_create(1000000000000000000, 0.01, &options), BLOOMLINE_ERROR_OUT_OF_REACH);
        CHECK_STATUS(try_create(UINT64_MAX, 0.5, &options), BLOOMLINE_ERROR_OUT_OF_REACH);
        CHECK_STATUS(try_create(1000, 1e-300, &options), kind == BLOOMLINE_REGISTER
                                                             ? BLOOMLINE_ERROR_WASTEFUL
                                                             : BLOOMLINE_ERROR_OUT_OF_REACH);
        CHECK_OK(try_create(1000, 0.999999, &options));
    }
    const bloomline_options bad[] = {{0},
                                     {sizeof *bad, .kind = (bloomline_kind)99},
                                     {sizeof *bad, .flags = 0x80},
                                     {sizeof *bad, .window = 5}};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        CHECK_STATUS(try_create(100, 0.01, bad + i), BLOOMLINE_ERROR_ARGUMENT);
    CHECK_STATUS(bloomline_create(NULL, 100, 0.01, NULL), BLOOMLINE_ERROR_ARGUMENT);
}

TEST(capacity_zero_gives_a_working_empty_filter) {
    FOR_EACH_KIND(kind) {
        bloomline_filter *filter = reloaded(make_filter(kind, 0, 0.01));
        CHECK_EQUAL(hits_in_range(filter, 0, 1000), 0);
        CHECK_EQUAL(fill_of(filter).keys, 0);
        CHECK_OK(bloomline_add(filter, NULL, 0));
        CHECK(bloomline_contains(filter, "", 0));
        bloomline_free(filter);
    }
}

TEST(a_key_is_its_bytes) {
    bloomline_filter *filter = make_filter(BLOOMLINE_BLOCKED, 100, 1e-9);
    const uint32_t narrow = 5;
    const uint64_t wide = 5;
    CHECK_OK(bloomline_add_batch(filter, bloomline_keys_u32(&narrow, 1), NULL));
    CHECK(bloomline_contains(filter, "\5\0\0\0", 4));
    CHECK_EQUAL(bloomline_contains_batch(filter, bloomline_keys_u64(&wide, 1), NULL), 0);
    CHECK(!bloomline_contains(filter, "5", 1) && !bloomline_contains(filter, "\5", 1));
    bloomline_free(filter);
}

TEST(a_bad_view_fails_an_add_and_makes_a_lookup_say_maybe) {
    enum { COUNT = 3 };
    const uint64_t keys[COUNT] = {1, 2, 3};
    const int32_t falling[COUNT + 1] = {0, 4, 2, 6};
    const int64_t negative[COUNT + 1] = {-2, 0, 2, 6};
    const bloomline_keys views[] = {bloomline_keys_hashes(keys, 1, COUNT),
                                    bloomline_keys_u64(NULL, COUNT),
                                    bloomline_keys_fixed(keys, 4, SIZE_MAX / 2, COUNT),
                                    bloomline_keys_sized((const void *const *)keys, NULL, COUNT),
                                    bloomline_keys_offsets32(keys, falling, COUNT),
                                    bloomline_keys_offsets64(keys, negative, COUNT),
                                    bloomline_keys_slice(bloomline_keys_u64(keys, COUNT), 1, COUNT),
                                    {.count = COUNT}};
    bloomline_filter *filter = make_filter_with(100, 0.01, (bloomline_options){0});
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        const bloomline_status expected = i ? BLOOMLINE_ERROR_ARGUMENT : BLOOMLINE_ERROR_MISMATCH;
        size_t stored = 9, indexes[COUNT];
        uint64_t seen = 0, found = 0;
        CHECK_STATUS(bloomline_add_parallel(filter, views[i], &stored, 0), expected);
        CHECK_STATUS(bloomline_test_and_add_batch(filter, views[i], &seen, NULL), expected);
        CHECK_EQUAL(bloomline_contains_parallel(filter, views[i], &found, 0), COUNT);
        CHECK_EQUAL(bloomline_contains_indexes(filter, views[i], indexes), COUNT);
        CHECK(stored == 0 && seen == 7 && found == 7 && indexes[2] == 2);
    }
    CHECK_EQUAL(fill_of(filter).keys, 0);
    CHECK(bloomline_contains(NULL, "a", 1) && bloomline_contains(filter, NULL, 1));
    CHECK_EQUAL(bloomline_contains_batch(NULL, bloomline_keys_u64(keys, COUNT), NULL), COUNT);
    bloomline_free(filter);
}

TEST(structs_from_other_releases_are_served) {
    struct {
        bloomline_options known;
        uint64_t later;
    } longer = {{.struct_size = sizeof longer}, 0};
    CHECK_OK(try_create(100, 0.01, &longer.known));
    longer.later = 1;
    CHECK(try_create(100, 0.01, &longer.known) != BLOOMLINE_OK);

    bloomline_sizing shorter = {.struct_size = offsetof(bloomline_sizing, expected_fpr),
                                .probes = 77};
    CHECK_OK(bloomline_plan(&shorter, 100, 0.01, NULL));
    CHECK(shorter.bytes > 0 && shorter.probes == 77);
}

TEST(kernels_can_be_listed_and_forced_but_never_blindly) {
    bloomline_filter *filter = make_filter(BLOOMLINE_BLOCKED, 100, 0.01);
    const char *const names[] = {"scalar", "avx2", "avx512", "neon", "quantum"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const bool supported = bloomline_kernel_supported(names[i]);
        const bloomline_status expected = supported ? BLOOMLINE_OK : BLOOMLINE_ERROR_KERNEL;
        CHECK_STATUS(bloomline_set_kernel(filter, names[i]), expected);
        CHECK_EQUAL(strcmp(info_of(filter).kernel, names[i]) == 0, supported);
        CHECK(setenv("BLOOMLINE_KERNEL", names[i], 1) == 0);
        CHECK_STATUS(try_create(100, 0.01, NULL), expected);
        CHECK_EQUAL(bloomline_default_kernel() != NULL, supported);
    }
    CHECK(unsetenv("BLOOMLINE_KERNEL") == 0);
    CHECK(bloomline_kernel_supported("scalar") && !bloomline_kernel_supported("quantum"));
    bloomline_free(filter);
}

TEST(union_and_intersection) {
    FOR_EACH_KIND(kind) {
        bloomline_filter *left = make_filter(kind, 3000, 0.001);
        bloomline_filter *right = copy_of(left), *all = copy_of(left);
        bloomline_filter *stranger = make_filter(kind, 3000, 0.001);
        add_range(left, 0, 2000);
        add_range(right, 1000, 2000);
        bloomline_filter *common = copy_of(left);
        if (kind > BLOOMLINE_COUNTING && kind != BLOOMLINE_REGISTER) {
            CHECK_STATUS(bloomline_union(left, right), BLOOMLINE_ERROR_UNSUPPORTED);
        } else {
            CHECK_STATUS(bloomline_union(left, stranger), BLOOMLINE_ERROR_MISMATCH);
            CHECK_OK(bloomline_union(left, right));
            add_range(all, 0, 2000);
            add_range(all, 1000, 2000);
            CHECK(same_bytes(left, all));
            CHECK_OK(bloomline_intersect(common, right));
            CHECK_EQUAL(hits_in_range(common, 1000, 1000), 1000);
            CHECK_RATE(hits_in_range(common, 0, 1000), 1000, 0.001);
        }
        bloomline_filter *made[] = {left, right, all, stranger, common};
        for (size_t i = 0; i < COUNT_OF(made); i++) bloomline_free(made[i]);
    }
}

TEST(a_copy_is_independent_and_a_cleared_filter_is_new) {
    FOR_EACH_KIND(kind) {
        bloomline_filter *filter = make_filter(kind, 1000, 0.01);
        bloomline_filter *empty = copy_of(filter);
        add_range(filter, 0, kind == BLOOMLINE_SCALABLE ? 5000 : 1000);
        bloomline_filter *copy = copy_of(filter);
        CHECK(same_bytes(filter, copy));
        CHECK_OK(bloomline_clear(filter));
        CHECK(same_bytes(filter, empty));
        CHECK_EQUAL(hits_in_range(copy, 0, 1000), 1000);
        bloomline_free(filter);
        bloomline_free(empty);
        bloomline_free(copy);
    }
}

TEST(estimates_follow_the_fill_and_show_overfilling) {
    enum { CAPACITY = 50000, ABSENT = 400000 };
    FOR_EACH_KIND(kind) {
        bloomline_filter *filter = make_filter(kind, CAPACITY, 0.01);
        add_range(filter, 0, CAPACITY);
        const bloomline_fill fill = fill_of(filter);
        CHECK(!fill.overfilled && fabs((double)fill.keys / CAPACITY - 1) < 0.02);
        const double measured = (double)hits_in_range(filter, 1 << 30, ABSENT) / ABSENT;
        CHECK(fabs(measured - fill.fpr) < 0.05 * fill.fpr + 6 * sqrt(fill.fpr / ABSENT));
        if (kind <= BLOOMLINE_COUNTING) {
            add_range(filter, CAPACITY, CAPACITY / 5);
            CHECK(fill_of(filter).overfilled && fill_of(filter).fpr > 0.01);
            add_range(filter, 0, 40 * CAPACITY);
            CHECK(fill_of(filter).overfilled && fill_of(filter).fpr > 0.99);
        }
        bloomline_free(filter);
    }
}

TEST(the_bits_can_live_in_the_callers_memory) {
    _Alignas(BLOOMLINE_BLOCK_SIZE) static uint8_t memory[16384];
    FOR_EACH_KIND(kind) {
        bloomline_options options = {sizeof options, .kind = kind, .memory = memory};
        bloomline_sizing sizing = BLOOMLINE_SIZING_INIT;
        CHECK_OK(bloomline_plan(&sizing, 1000, 0.01, &options));
        options.memory_size = sizing.bytes - 1;
        if (kind == BLOOMLINE_SCALABLE) {
            CHECK_STATUS(try_create(1000, 0.01, &options), BLOOMLINE_ERROR_UNSUPPORTED);
            continue;
        }
        CHECK_STATUS(try_create(1000, 0.01, &options), BLOOMLINE_ERROR_MEMORY);
        options.memory_size++;
        memset(memory, 0xEE, sizeof memory);
        bloomline_filter *filter = make_filter_with(1000, 0.01, options);
        CHECK_EQUAL(hits_in_range(filter, 0, 1000), 0);
        add_range(filter, 0, 1000);
        const uint8_t *end = saved_bytes(filter) + bloomline_saved_size(filter);
        CHECK(memcmp(end - sizing.bytes, memory, sizing.bytes) == 0 &&
              memory[sizing.bytes] == 0xEE);
        bloomline_free(filter);
        options.memory = memory + 8;
        CHECK_STATUS(try_create(1000, 0.01, &options), BLOOMLINE_ERROR_ARGUMENT);
    }
}

TEST(a_blocked_filter_moves_in_pieces) {
    bloomline_filter *filter = make_filter(BLOOMLINE_BLOCKED, 5000, 1e-5);
    add_range(filter, 0, 5000);
    const bloomline_info info = info_of(filter);
    bloomline_filter *twin;
    CHECK_OK(bloomline_create_like(&twin, &info, NULL));
    uint8_t piece[BLOOMLINE_BLOCK_SIZE + 1];
    for (uint64_t offset = 0; offset < info.bytes; offset += BLOOMLINE_BLOCK_SIZE) {
        CHECK_OK(bloomline_export_bits(filter, offset, piece + 1, BLOOMLINE_BLOCK_SIZE));
        CHECK_OK(bloomline_import_bits(twin, offset, piece + 1, BLOOMLINE_BLOCK_SIZE));
    }
    CHECK(same_bytes(filter, twin));
    CHECK_STATUS(bloomline_import_bits(twin, info.bytes, piece, 64), BLOOMLINE_ERROR_ARGUMENT);
    CHECK_STATUS(bloomline_export_bits(twin, 8, piece, 64), BLOOMLINE_ERROR_ARGUMENT);
    bloomline_free(filter);
    bloomline_free(twin);
}

TEST(every_status_has_a_text_of_its_own) {
    for (bloomline_status a = BLOOMLINE_OK; a <= BLOOMLINE_ERROR_CONFLICT; a++)
        for (bloomline_status b = a + 1; b <= BLOOMLINE_ERROR_CONFLICT + 1; b++)
            CHECK(strcmp(bloomline_status_text(a), bloomline_status_text(b)) != 0);
}
