/* What is particular to the register kind: its light hash, its limits and its inline calls. */
#include <bloomline/inline.h>
#include <math.h>
#include <stdio.h>

#include "filters.h"
#include "reference.h"

enum { MEMBERS = 6000, KEYS = 4 * MEMBERS, VARIANTS = 48, LONGEST = 40 };

static bloomline_filter *make_register(uint64_t capacity, bloomline_key_type type) {
    return make_filter_with(capacity, 0.01,
                            (bloomline_options){.kind = BLOOMLINE_REGISTER,
                                                .key_type = type,
                                                .seed = random_below(2) * random64()});
}

static uint64_t bits_of(double number) {
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

static uint64_t digits_of(uint64_t id, unsigned base, bool forward) {
    uint64_t digits = 0;
    for (unsigned i = 0; i < 8; i++, id /= base)
        digits |= ('0' + id % base) << 8 * (forward ? i : 7 - i);
    return digits;
}

enum { PATTERNS = 16 };

/* Distinct ids give distinct keys. `odd` is an odd random number that stays the same for a set. */
static uint64_t patterned(int pattern, unsigned variant, uint64_t odd, uint64_t id) {
    const uint64_t half = (uint32_t)(id * (variant + 1));
    const uint64_t row = id >> (variant % 12 + 1), column = id & ((2U << variant % 12) - 1);
    const uint64_t keys[PATTERNS] = {
        id << variant,
        id * ((UINT64_C(1) << variant) + 1),
        id * ((UINT64_C(2) << variant) - 1),
        id * (odd >> (16 + variant) | 1) + odd,
        id * (odd >> (32 + variant % 30) | 1) << 32,
        bits_of((double)id * (variant + 1) / 100),
        bits_of(1.7e9 + (double)(id * (variant + 1))),
        __builtin_bswap64(id << variant),
        half << 32 | half,
        ~half << 32 | half,
        column | row << (20 + variant / 12 * 7),
        column << (32 + variant / 12 * 4) | row << variant / 12 * 4,
        digits_of(id, 7 + variant / 2, variant % 2),
        UINT64_C(1700000000000000000) + id * 1000000 * (variant + 1),
        (uint32_t)(id * odd), /* an engine's hashes of 32 bits */
        id * odd >> (1 + variant % 16) |
            odd << (63 - variant % 16) /* those of one radix partition */
    };
    return keys[pattern];
}

struct tally {
    uint64_t hits, trials;
};

/* The members are the first keys, or every fourth. */
static void check_set(struct tally *tally, const uint8_t *keys, size_t size, const char *name,
                      int pattern, unsigned variant) {
    bloomline_filter *filter = make_register(MEMBERS, BLOOMLINE_KEY_UNTYPED);
    const bloomline_keys members =
        bloomline_keys_fixed(keys, size, random_below(2) ? size : 4 * size, MEMBERS);
    CHECK_OK(bloomline_add_batch(filter, members, NULL));
    CHECK_EQUAL(bloomline_contains_batch(filter, members, NULL), MEMBERS);
    const size_t hits =
        bloomline_contains_batch(filter, bloomline_keys_fixed(keys, size, size, KEYS), NULL) -
        MEMBERS;
    CHECK_THAT(within_rate(hits, KEYS - MEMBERS, 0.01), "%s %d, variant %u, %zu bytes: %zu of %d",
               name, pattern, variant, size, hits, KEYS - MEMBERS);
    tally->hits += hits;
    tally->trials += KEYS - MEMBERS;
    bloomline_free(filter);
}

TEST(structured_integers_keep_the_rate) {
    uint64_t *keys = test_alloc(KEYS * sizeof *keys);
    for (int pattern = 0; pattern < PATTERNS; pattern++) {
        struct tally tally = {0};
        for (unsigned variant = 0; variant < VARIANTS; variant++) {
            const uint64_t odd = random64() | 1;
            for (size_t id = 0; id < KEYS; id++) keys[id] = patterned(pattern, variant, odd, id);
            check_set(&tally, (const uint8_t *)keys, 8, "pattern", pattern, variant);
        }
        CHECK_RATE(tally.hits, tally.trials, 0.01);
    }
}

TEST(structured_addresses_keep_the_rate) {
    uint32_t *keys = test_alloc(KEYS * sizeof *keys);
    struct tally tally = {0};
    for (unsigned variant = 0; variant < 200; variant++) {
        const uint32_t step = variant < 34 ? 1U << variant / 2 : (uint32_t)random_below(100000) + 1;
        for (uint32_t id = 0; id < KEYS; id++) {
            const uint32_t address = 0x0A000000 + id * step;
            keys[id] = variant % 2 ? __builtin_bswap32(address) : address;
        }
        check_set(&tally, (const uint8_t *)keys, 4, "addresses", 0, variant);
    }
    CHECK_RATE(tally.hits, tally.trials, 0.01);
}

/* Two small counters anywhere in a key, as a flow's addresses and ports are, or one counter twice.
 */
TEST(structured_tuples_keep_the_rate) {
    uint8_t *keys = test_alloc(KEYS * LONGEST);
    struct tally tally = {0};
    for (unsigned variant = 0; variant < 400; variant++) {
        const size_t size = variant % 4 ? 4 + random_below(LONGEST - 3) : variant % 8 ? 13 : 16;
        const size_t first = random_below(size - 3),
                     second = first + 2 + random_below(size - first - 3);
        const int pattern = (int)random_below(4);
        memset(keys, (int)random_below(256), KEYS * size);
        for (size_t id = 0; id < KEYS; id++) {
            uint16_t counters[2] = {(uint16_t)(pattern < 2 ? id / 150 : id),
                                    (uint16_t)(pattern < 2 ? id % 150 : id)};
            if (pattern % 2) counters[1] = __builtin_bswap16(counters[1]);
            memcpy(keys + id * size + first, counters, 2);
            memcpy(keys + id * size + second, counters + 1, 2);
        }
        check_set(&tally, keys, size, "tuples", pattern, variant);
    }
    CHECK_RATE(tally.hits, tally.trials, 0.01);
}

TEST(zeros_of_each_size_are_different_keys) {
    static const uint8_t zeros[LONGEST + 2];
    for (size_t size = 0; size < sizeof zeros; size++) {
        bloomline_filter *filter = make_register(100000, BLOOMLINE_KEY_UNTYPED);
        CHECK_OK(bloomline_add(filter, zeros, size));
        for (size_t other = 0; other < sizeof zeros; other++)
            CHECK_EQUAL(bloomline_contains(filter, zeros, other), other == size);
        bloomline_free(filter);
    }
}

TEST(hashes_for_another_kind_are_a_mismatch_and_never_absent) {
    enum { COUNT = 100 };
    static const bloomline_kind kinds[] = {BLOOMLINE_REGISTER, BLOOMLINE_BLOCKED};
    const bloomline_keys keys = bloomline_keys_u64(random_keys(COUNT), COUNT);
    for (size_t i = 0; i < 4; i++) {
        const bloomline_key_type type = i < 2 ? BLOOMLINE_KEY_UNTYPED : BLOOMLINE_KEY_INT;
        bloomline_filter *own = make_filter_with(
            COUNT, 0.01, (bloomline_options){.kind = kinds[i % 2], .key_type = type});
        bloomline_filter *other = make_filter_with(
            COUNT, 0.01, (bloomline_options){.kind = kinds[1 - i % 2], .key_type = type});
        uint64_t hashes[COUNT], again[COUNT], bitmap[BLOOMLINE_BITMAP_WORDS(COUNT)];
        uint32_t hits[COUNT];
        CHECK_OK(bloomline_hash_for(kinds[i % 2], keys, type, 0, hashes, NULL));
        const bloomline_keys view = bloomline_keys_hashes_for(kinds[i % 2], hashes, type, 0, COUNT);
        CHECK_OK(bloomline_add_batch(own, view, NULL));
        CHECK_EQUAL(bloomline_contains_batch(own, keys, NULL), COUNT);
        CHECK_STATUS(bloomline_add_batch(other, view, NULL), BLOOMLINE_ERROR_MISMATCH);
        CHECK_STATUS(bloomline_union(other, own), BLOOMLINE_ERROR_MISMATCH);
        CHECK_STATUS(bloomline_hash_for(kinds[1 - i % 2], view, type, 0, again, NULL),
                     BLOOMLINE_ERROR_MISMATCH);
        CHECK_STATUS(bloomline_hash_batch(view, 0, again),
                     i % 2 ? BLOOMLINE_OK : BLOOMLINE_ERROR_MISMATCH);
        CHECK_EQUAL(bloomline_contains_batch(other, view, bitmap), COUNT);
        CHECK_EQUAL(bloomline_contains_parallel(other, view, NULL, 2), COUNT);
        CHECK_EQUAL(bloomline_contains_selected(other, view, NULL, COUNT, hits), COUNT);
        CHECK_EQUAL(hits[COUNT - 1], COUNT - 1);
        bloomline_free(own);
        bloomline_free(other);
    }
}

TEST(a_selection_of_numbers_is_read_by_value_at_any_width_and_stride) {
    enum { COUNT = 200 };
    struct row {
        int16_t small;
        float real;
        int64_t wide;
    } rows[COUNT];
    int32_t packed[COUNT];
    uint32_t selection[COUNT], hits[COUNT];
    for (int i = 0; i < COUNT; i++) {
        rows[i] = (struct row){(int16_t)-i, (float)-i, packed[i] = -i};
        selection[i] = (uint32_t)(COUNT - 1 - i);
    }
    const bloomline_keys views[] = {
        bloomline_keys_numbers(&rows->small, BLOOMLINE_I16, sizeof *rows, COUNT),
        bloomline_keys_numbers(&rows->real, BLOOMLINE_F32, sizeof *rows, COUNT),
        bloomline_keys_numbers(&rows->wide, BLOOMLINE_I64, sizeof *rows, COUNT),
        bloomline_keys_numbers(packed, BLOOMLINE_I32, sizeof *packed, COUNT)};
    FOR_EACH_KIND(kind) {
        bloomline_filter *filter = make_filter_with(
            1000000, 1e-6, (bloomline_options){.kind = kind, .key_type = BLOOMLINE_KEY_INT});
        for (int i = 0; i < COUNT; i += 2) CHECK_OK(bloomline_add_u64(filter, (uint64_t)-i));
        for (size_t view = 0; view < COUNT_OF(views); view++) {
            CHECK_EQUAL(bloomline_contains_selected(filter, views[view], selection, COUNT, hits),
                        COUNT / 2);
            for (size_t i = 0; i < COUNT / 2; i++) CHECK_EQUAL(hits[i], COUNT - 2 - 2 * i);
        }
        bloomline_free(filter);
    }
}

TEST(an_index_past_the_view_is_a_hit) {
    bloomline_filter *filter = make_register(100, BLOOMLINE_KEY_UNTYPED);
    const bloomline_keys keys = bloomline_keys_u64(test_alloc_guarded(8 * sizeof(uint64_t)), 8);
    uint32_t selection[64] = {[63] = 8};
    const size_t hits = bloomline_contains_selected(filter, keys, selection, 64, selection);
    CHECK(hits > 0 && selection[hits - 1] == 8);
    CHECK_EQUAL(bloomline_contains_selected(filter, keys, NULL, 8, selection), 0);
    CHECK(bloomline_contains_selected(filter, keys, NULL, 9, selection) > 0);
    bloomline_free(filter);
}

TEST(it_takes_about_the_stated_space_and_refuses_to_waste_more) {
    const bloomline_options options = {sizeof options, .kind = BLOOMLINE_REGISTER};
    bloomline_sizing sizing = BLOOMLINE_SIZING_INIT;
    CHECK_OK(bloomline_plan(&sizing, 1000000, 0.01, &options));
    CHECK(8 * sizing.bytes < 12400000);
    CHECK_STATUS(bloomline_plan(&sizing, 1000000, 0.0009, &options), BLOOMLINE_ERROR_WASTEFUL);
    CHECK(strstr(bloomline_status_text(BLOOMLINE_ERROR_WASTEFUL), "blocked"));
    CHECK_STATUS(bloomline_plan(&sizing, 30000000000, 0.01, &options),
                 BLOOMLINE_ERROR_OUT_OF_REACH);
    bloomline_filter *filter = make_filled(BLOOMLINE_REGISTER, 1000000, 1000000, 0.01);
    CHECK_OK(bloomline_plan(&sizing, 1000000, 0.01, &options));
    const bloomline_fill fill = fill_of(filter);
    CHECK(fabs(fill.fpr / sizing.expected_fpr - 1) < 0.02 && fabs((double)fill.keys - 1e6) < 3000);
    bloomline_free(filter);
}

TEST(the_inline_calls_agree_with_the_library) {
    enum { COUNT = 3000 };
    const uint64_t *keys = random_keys(COUNT);
    bloomline_filter *filter = make_register(COUNT / 2, BLOOMLINE_KEY_INT),
                     *batched = copy_of(filter), *view;
    bloomline_inline fast;
    CHECK_OK(bloomline_inline_for_adds(&fast, filter));
    for (size_t i = 0; i < COUNT / 2; i++) CHECK_OK(bloomline_inline_add_u64(&fast, keys[i]));
    CHECK_OK(bloomline_add_batch(batched, bloomline_keys_u64(keys, COUNT / 2), NULL));
    CHECK(same_bytes(filter, batched));
    const size_t size = bloomline_saved_size(filter);
    uint8_t *misaligned = (uint8_t *)test_alloc(size + 1) + 1;
    CHECK_OK(bloomline_save_buffer(filter, misaligned, size));
    CHECK_OK(bloomline_view(&view, misaligned, size, NULL));
    CHECK_STATUS(bloomline_inline_for_adds(&fast, view), BLOOMLINE_ERROR_READ_ONLY);
    CHECK_OK(bloomline_inline_for_lookups(&fast, view));
    CHECK_STATUS(bloomline_inline_add_u64(&fast, 1), BLOOMLINE_ERROR_READ_ONLY);
    for (size_t i = 0; i < COUNT; i++)
        CHECK_EQUAL(bloomline_inline_contains_u64(&fast, keys[i]),
                    bloomline_contains_u64(filter, keys[i]));
    bloomline_free(view);
    bloomline_free(batched);
    bloomline_free(filter);
}

TEST(an_inline_handle_that_failed_says_maybe) {
    bloomline_filter *filters[] = {NULL, make_filter(BLOOMLINE_BLOCKED, 10, 0.01),
                                   make_register(10, BLOOMLINE_KEY_TEXT)};
    const bloomline_status statuses[] = {BLOOMLINE_ERROR_ARGUMENT, BLOOMLINE_ERROR_UNSUPPORTED,
                                         BLOOMLINE_ERROR_MISMATCH};
    for (size_t i = 0; i < COUNT_OF(statuses); i++) {
        bloomline_inline fast;
        CHECK_STATUS(bloomline_inline_for_adds(&fast, filters[i]), statuses[i]);
        CHECK(bloomline_inline_contains_u64(&fast, random64()));
        CHECK_STATUS(bloomline_inline_add_u64(&fast, 1), BLOOMLINE_ERROR_READ_ONLY);
        bloomline_free(filters[i]);
    }
}

/* For 200 keys at 1% with seed 42. Key i is the first i % 50 bytes of the number i, written again
 * and again. */
TEST(the_golden_file_reads_as_specified_and_is_written_the_same) {
    bloomline_filter *rebuilt =
        make_filter_with(200, 0.01, (bloomline_options){.kind = BLOOMLINE_REGISTER, .seed = 42});
    char keys[200][64];
    for (size_t i = 0; i < 200; i++) {
        for (size_t at = 0; at < 50; at += 3) snprintf(keys[i] + at, 4, "%03zu", i);
        CHECK_OK(bloomline_add(rebuilt, keys[i], i % 50));
    }
    size_t size;
    uint8_t *golden = test_read_file(golden_path("filter-v3-register.blf"), &size);
    const struct reference table = reference_open(golden, 0);
    for (size_t i = 0; i < 200; i++) CHECK(reference_contains(&table, keys[i], i % 50));
    CHECK(reference_checksums_hold(golden) && bloomline_saved_size(rebuilt) == size &&
          memcmp(saved_bytes(rebuilt), golden, size) == 0);
    bloomline_free(rebuilt);
}
