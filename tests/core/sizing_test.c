/* Filled to capacity, a filter keeps its rate, in about the textbook's bits. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "filters.h"

#define FIRST_ABSENT (UINT64_C(1) << 40)

static bloomline_sizing plan(bloomline_kind kind, uint64_t capacity, double fpr) {
    bloomline_sizing sizing = BLOOMLINE_SIZING_INIT;
    const bloomline_options options = {sizeof options, .kind = kind};
    CHECK_THAT(bloomline_plan(&sizing, capacity, fpr, &options) == BLOOMLINE_OK,
               "%s: %g keys at %g", bloomline_kind_name(kind), (double)capacity, fpr);
    return sizing;
}

TEST(the_textbook_figures) {
    const bloomline_sizing sizing = plan(BLOOMLINE_BLOCKED, 1000000, 0.01);
    CHECK(sizing.textbook_bits == 9585058 && sizing.textbook_probes == 7 && sizing.probes == 1);
    CHECK_EQUAL(plan(BLOOMLINE_BLOCKED, 1000000, 1e-4).probes, 2);
    CHECK_EQUAL(plan(BLOOMLINE_BLOCKED, 1000000, 1e-6).probes, 3);
    CHECK_EQUAL(plan(BLOOMLINE_BLOCKED, 1000000, 1e-9).probes, 4);
}

TEST(blocked_filters_take_at_most_112_percent_of_the_textbook_and_a_block) {
    for (uint64_t capacity = 1; capacity < 4000000000; capacity += 1 + random_below(capacity)) {
        for (int step = 0; step <= 28; step++) {
            const double fpr = pow(10, -2 - step / 4.0);
            const bloomline_sizing sizing = plan(BLOOMLINE_BLOCKED, capacity, fpr);
            CHECK(sizing.expected_fpr <= fpr);
            CHECK_THAT(8 * (double)sizing.bytes <= 1.12 * (double)sizing.textbook_bits + 512,
                       "%g keys at %g take %g bytes", (double)capacity, fpr, (double)sizing.bytes);
        }
    }
}

/* Filters of one capacity and rate must combine, whichever release made them. */
TEST(plans_are_those_of_the_releases) {
    uint64_t sum = 0;
    for (uint64_t capacity = 0; capacity < 100000000; capacity += 1 + capacity / 3) {
        for (int step = 1; step <= 18; step++) {
            const bloomline_sizing sizing = plan(BLOOMLINE_BLOCKED, capacity, pow(10, -step / 2.0));
            sum = sum * 31 + sizing.bytes + sizing.probes;
        }
    }
    CHECK_EQUAL(sum, UINT64_C(16903887180301931368));
}

TEST(one_hash_cannot_beat_the_count_over_two_to_the_64) {
    bloomline_sizing sizing = BLOOMLINE_SIZING_INIT;
    CHECK_STATUS(bloomline_plan(&sizing, 20000000000, 1e-9, NULL), BLOOMLINE_ERROR_OUT_OF_REACH);
}

static void check_rate(bloomline_kind kind, uint64_t capacity, double fpr, size_t filters,
                       uint64_t absent) {
    uint64_t hits = 0;
    bloomline_filter *filter = make_filter(kind, capacity, fpr);
    for (size_t i = 0; i < filters; i++) {
        const uint64_t first = random64();
        CHECK_OK(bloomline_clear(filter));
        add_range(filter, first, kind == BLOOMLINE_ROTATING ? 2 * capacity : capacity);
        if (kind != BLOOMLINE_ROTATING)
            CHECK_EQUAL(hits_in_range(filter, first, capacity), capacity);
        hits += hits_in_range(filter, first + FIRST_ABSENT, absent / filters);
    }
    CHECK_THAT(within_rate(hits, absent, rate_for(kind, fpr)), "%s: %g keys at %g measure %g",
               bloomline_kind_name(kind), (double)capacity, fpr, (double)hits / (double)absent);
    bloomline_free(filter);
}

TEST(every_kind_keeps_its_rate) {
    static const double rates[] = {0.3, 0.1, 1e-2, 1e-3, 1e-4};
    FOR_EACH_KIND(kind) {
        for (size_t i = 0; i < COUNT_OF(rates); i++) check_rate(kind, 100000, rates[i], 1, 2000000);
    }
}

TEST(low_rates_are_kept) {
    check_rate(BLOOMLINE_BLOCKED, 100000, 1e-6, 1, 100000000);
}

/* Too few absent keys can be tried at 1e-9, so this reads the rate off the bits that are set. */
TEST(the_lowest_rates_are_kept_by_the_bits_that_are_set) {
    static const double rates[] = {1e-7, 1e-8, 1e-9};
    FOR_EACH_KIND(kind) {
        for (size_t i = 0; i < COUNT_OF(rates); i++) {
            bloomline_filter *filter = make_filter(kind, 200000, rates[i]);
            add_range(filter, 0, 200000);
            CHECK(fill_of(filter).fpr <= 1.03 * rate_for(kind, rates[i]));
            bloomline_free(filter);
        }
    }
}

TEST(tiny_filters_keep_their_rate_on_average) {
    static const uint64_t capacities[] = {1, 2, 5, 17, 40, 47, 50, 100, 250, 500};
    FOR_EACH_KIND(kind) {
        for (size_t i = 0; i < COUNT_OF(capacities); i++) {
            check_rate(kind, capacities[i], 1e-2, 1000, 200000);
            check_rate(kind, capacities[i], 1e-4, 1000, 1000000);
        }
    }
    check_rate(BLOOMLINE_BLOCKED, 100, 1e-6, 2000, 20000000);
    check_rate(BLOOMLINE_CLASSIC, 100, 1e-6, 2000, 20000000);
}

static size_t patterned_key(char *key, int pattern, uint32_t id) {
    const uint64_t big_endian = __builtin_bswap64(id);
    const uint32_t address = __builtin_bswap32(0x0A000000 + id);
    const uint64_t sparse = (uint64_t)id << 40;
    if (pattern == 0) return memcpy(key, &big_endian, 8), 8;
    if (pattern == 1) return memcpy(key, &address, 4), 4;
    if (pattern == 2) return memcpy(key, &sparse, 8), 8;
    return (size_t)snprintf(key, 200, "https://example.com/%0*u", pattern == 3 ? 40 : 150, id);
}

TEST(patterned_keys_fare_as_random_ones) {
    enum { CAPACITY = 50000, ABSENT = 400000 };
    for (int pattern = 0; pattern < 5; pattern++) {
        for (bloomline_kind kind = BLOOMLINE_BLOCKED; kind <= BLOOMLINE_CUCKOO; kind++) {
            bloomline_filter *filter = make_filter(kind, CAPACITY, 0.01);
            char key[200];
            uint64_t hits = 0;
            for (uint32_t id = 0; id < CAPACITY; id++)
                CHECK_OK(bloomline_add(filter, key, patterned_key(key, pattern, id)));
            for (uint32_t id = CAPACITY; id < CAPACITY + ABSENT; id++)
                hits += bloomline_contains(filter, key, patterned_key(key, pattern, id));
            CHECK_RATE(hits, ABSENT, 0.01);
            bloomline_free(filter);
        }
    }
}
