/* Key types: every way in agrees, and a key that does not fit is never called absent. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "filters.h"
#include "reference.h"

enum { SEED = 77 };

static bloomline_filter *make_typed(bloomline_kind kind, bloomline_key_type type, uint64_t capacity,
                                    double fpr) {
    return make_filter_with(capacity, fpr,
                            (bloomline_options){.kind = kind, .seed = SEED, .key_type = type});
}

/* The bytes end at a page that faults. */
static bloomline_keys one_text(const char *text, size_t size) {
    return bloomline_keys_fixed(memcpy(test_alloc_guarded(size), text, size), size, size, 1);
}

/* `bytes` is what the key must hash as, or NULL if it does not fit. */
static void check_hash(bloomline_keys key, bloomline_key_type type, const void *bytes,
                       size_t size) {
    uint64_t hash, misfits = UINT64_MAX;
    CHECK_STATUS(bloomline_hash_typed(key, type, SEED, &hash, &misfits),
                 bytes ? BLOOMLINE_OK : BLOOMLINE_ERROR_KEY_TYPE);
    CHECK_EQUAL(misfits, !bytes);
    if (bytes) CHECK_EQUAL(hash, reference_hash(bytes, size, SEED));
}

static void check_spelling(const char *text, const uint64_t *value) {
    check_hash(one_text(text, strlen(text)), BLOOMLINE_KEY_INT, value, sizeof *value);
}

TEST(an_integer_is_its_value_however_it_is_spelt) {
    static const struct {
        uint64_t value;
        const char *spellings[10];
    } numbers[] = {
        {0, {"0", "-0", "+0", "0.", ".0", "0e99999999999999999999999", "0.000e-5"}},
        {7, {"7", "+007", "7.", "7.000", "70e-1", "0.7E+1", "000000000000000000000000000007"}},
        {1500, {"1.5e3", "15e2", "1500.00000000000000000000000000"}},
        {UINT64_MAX, {"-1", "-1.0", "18446744073709551615", "1.8446744073709551615e19"}},
        {UINT64_C(1) << 63, {"-9223372036854775808", "9223372036854775808"}},
        {UINT64_C(9007199254740993), {"9007199254740993.0"}}};
    static const char *const misfits[] = {"",
                                          "-",
                                          ".",
                                          "e5",
                                          "1e",
                                          "1e+",
                                          "+-1",
                                          " 1",
                                          "1 ",
                                          "1,000",
                                          "1.5",
                                          "1.0.0",
                                          "15e-1",
                                          "0x10",
                                          "nan",
                                          "inf",
                                          "1234567:",
                                          "1234567/",
                                          "1e20",
                                          "1e999999999999999999999999",
                                          "18446744073709551616",
                                          "-9223372036854775809",
                                          "1.00000000000000000000000001"};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        for (const char *const *text = numbers[i].spellings; *text; text++)
            check_spelling(*text, &numbers[i].value);
    for (size_t i = 0; i < COUNT_OF(misfits); i++) check_spelling(misfits[i], NULL);
    for (int i = 0; i < 500; i++) {
        char text[32];
        const uint64_t value = random64() >> random_below(64);
        snprintf(text, sizeof text, "%" PRIu64, value);
        check_spelling(text, &value);
        snprintf(text, sizeof text, "%" PRId64, (int64_t)value);
        check_spelling(text, &value);
    }
}

#define NUMBER(type, name, value)                                                                  \
    bloomline_keys_numbers(&(type){value}, BLOOMLINE_##name, sizeof(type), 1)

TEST(a_number_is_its_value_however_it_is_stored) {
    const struct {
        bloomline_keys key;
        int64_t value;
    } numbers[] = {{NUMBER(int8_t, I8, -100), -100},
                   {NUMBER(uint8_t, U8, 200), 200},
                   {NUMBER(int16_t, I16, INT16_MIN), INT16_MIN},
                   {NUMBER(uint16_t, U16, UINT16_MAX), UINT16_MAX},
                   {NUMBER(int32_t, I32, -5), -5},
                   {NUMBER(uint32_t, U32, UINT32_MAX), UINT32_MAX},
                   {NUMBER(int64_t, I64, -5), -5},
                   {NUMBER(uint16_t, F16, 0xC500), -5},
                   {NUMBER(uint16_t, F16, 0x7BFF), 65504},
                   {NUMBER(float, F32, -0.0F), 0},
                   {NUMBER(float, F32, 0x1p40F), INT64_C(1) << 40},
                   {NUMBER(double, F64, -0x1p63), INT64_MIN},
                   {NUMBER(double, F64, 0x1.8p63), INT64_MIN / 2},
                   {bloomline_keys_u32(&(uint32_t){9}, 1), 9}};
    const struct {
        bloomline_keys key;
        double value;
    } others[] = {{NUMBER(double, F64, 0x1p64), 0x1p64},
                  {NUMBER(double, F64, -0x1.01p63), -0x1.01p63},
                  {NUMBER(float, F32, 1.5F), 1.5},
                  {NUMBER(uint16_t, F16, 1), 0x1p-24},
                  {NUMBER(uint16_t, F16, 0xFC00), -INFINITY}};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        check_hash(numbers[i].key, BLOOMLINE_KEY_INT, &numbers[i].value, 8);
        check_hash(numbers[i].key, BLOOMLINE_KEY_FLOAT, &numbers[i].value, 8);
    }
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        check_hash(others[i].key, BLOOMLINE_KEY_INT, NULL, 0);
        check_hash(others[i].key, BLOOMLINE_KEY_FLOAT, &others[i].value, 8);
    }
    check_hash(NUMBER(double, F64, NAN), BLOOMLINE_KEY_FLOAT, NULL, 0);
    check_hash(NUMBER(int16_t, I16, -2), BLOOMLINE_KEY_UNTYPED, "\xFE\xFF", 2);
}

TEST(hex_and_nocase_agree_with_a_byte_at_a_time_at_every_size) {
    enum { MOST = 20000 };
    uint8_t *bytes = test_alloc(MOST), *folded = test_alloc(MOST);
    char *digits = test_alloc(2 * MOST + 1);
    for (size_t size = 0; size < MOST; size += size < 70 ? 1 : size) {
        random_bytes(bytes, size);
        for (size_t i = 0; i < size; i++) {
            snprintf(digits + 2 * i, 3, random_below(2) ? "%02x" : "%02X", bytes[i]);
            folded[i] = bytes[i] >= 'A' && bytes[i] <= 'Z' ? bytes[i] + 32 : bytes[i];
        }
        const bloomline_keys raw = one_text((char *)bytes, size);
        check_hash(raw, BLOOMLINE_KEY_NOCASE, folded, size);
        check_hash(bloomline_keys_binary(raw), BLOOMLINE_KEY_HEX, bytes, size);
        check_hash(one_text(digits, 2 * size), BLOOMLINE_KEY_HEX, bytes, size);
        if (size == 0) continue;
        check_hash(one_text(digits, 2 * size - 1), BLOOMLINE_KEY_HEX, NULL, 0);
        digits[random_below(2 * size)] = "/:@G`g \x10\xC1"[random_below(10)];
        check_hash(one_text(digits, 2 * size), BLOOMLINE_KEY_HEX, NULL, 0);
    }
}

/* The numbers from 0 on, in several spellings for each type. */
struct column {
    bloomline_keys keys;
    const void **texts;
    size_t *sizes;
};

static struct column spell(bloomline_key_type type, size_t count, bool other_way) {
    struct column column = {.texts = test_alloc(count * sizeof *column.texts),
                            .sizes = test_alloc(count * sizeof *column.sizes)};
    int32_t *offsets = test_alloc((count + 1) * sizeof *offsets);
    char *text = test_alloc(count * 48);
    for (size_t i = 0; i < count; i++) {
        char *to = text + offsets[i];
        const int digits = i < count / 2 ? 40 : 8 + 2 * (int)(i % 9);
        const int size = type == BLOOMLINE_KEY_INT
                             ? snprintf(to, 48, other_way ? "%zu.0" : "%zu", i)
                             : snprintf(to, 48, other_way ? "%0*zX" : "%0*zx", digits, i);
        column.texts[i] = to;
        column.sizes[i] = (size_t)size;
        offsets[i + 1] = offsets[i] + size;
    }
    column.keys = other_way ? bloomline_keys_offsets32(text, offsets, count)
                            : bloomline_keys_sized(column.texts, column.sizes, count);
    return column;
}

static const bloomline_key_type converting[] = {BLOOMLINE_KEY_NOCASE, BLOOMLINE_KEY_HEX,
                                                BLOOMLINE_KEY_INT};

static void check_ways_in(bloomline_kind kind, bloomline_key_type type, double fpr) {
    enum { COUNT = 1300 };
    const struct column column = spell(type, COUNT, false), other = spell(type, COUNT, true);
    uint64_t hashes[COUNT], bitmap[BLOOMLINE_BITMAP_WORDS(COUNT)];
    CHECK_OK(bloomline_hash_for(kind, other.keys, type, SEED, hashes, NULL));
    bloomline_filter *ways[5];
    for (size_t i = 0; i < COUNT_OF(ways); i++) ways[i] = make_typed(kind, type, COUNT, fpr);
    CHECK_OK(bloomline_add_batch(ways[0], column.keys, NULL));
    CHECK_OK(bloomline_test_and_add_batch(ways[1], other.keys, bitmap, NULL));
    CHECK_OK(bloomline_add_batch(ways[2],
                                 bloomline_keys_hashes_for(kind, hashes, type, SEED, COUNT), NULL));
    for (size_t i = 0; i < COUNT; i++) {
        bool seen;
        CHECK_OK(bloomline_add(ways[3], other.texts[i], other.sizes[i]));
        CHECK_OK(bloomline_test_and_add(ways[4], column.texts[i], column.sizes[i], &seen));
        CHECK(bloomline_contains(ways[0], other.texts[i], other.sizes[i]));
    }
    bloomline_filter *filter = reloaded(copy_of(ways[0]));
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        CHECK(same_bytes(ways[i], filter));
        bloomline_free(ways[i]);
    }
    CHECK_EQUAL(info_of(filter).key_type, type);
    for (size_t some = COUNT; some; some /= 6)
        CHECK_EQUAL(
            bloomline_contains_batch(filter, bloomline_keys_slice(other.keys, 0, some), bitmap),
            some);
    if (type == BLOOMLINE_KEY_INT) CHECK_EQUAL(hits_in_range(filter, 0, COUNT), COUNT);
    if (bloomline_kind_traits(kind) & BLOOMLINE_KIND_REMOVES) {
        CHECK_OK(bloomline_remove_batch(filter, other.keys, NULL));
        CHECK_EQUAL(bloomline_contains_batch(filter, column.keys, NULL), 0);
    }
    bloomline_free(filter);
}

TEST(every_way_in_stores_and_finds_the_same_keys) {
    for (size_t i = 0; i < COUNT_OF(converting); i++) {
        FOR_EACH_KIND(kind) check_ways_in(kind, converting[i], 0.01);
        check_ways_in(BLOOMLINE_BLOCKED, converting[i], 1e-6);
    }
}

TEST(threads_convert_keys_and_stop_at_a_misfit_as_one_thread_does) {
    enum { COUNT = 1100000 };
    double *numbers = test_alloc(COUNT * sizeof *numbers);
    for (size_t i = 0; i < COUNT; i++) numbers[i] = (double)i;
    const bloomline_keys keys = bloomline_keys_numbers(numbers, BLOOMLINE_F64, 8, COUNT);
    /* Private copies, regions, and a misfit. */
    for (int round = 0; round < 3; round++) {
        const size_t fitting = round == 2 ? 50000 : COUNT;
        if (fitting < COUNT) numbers[fitting] = 0.5;
        bloomline_filter *filter =
            make_typed(BLOOMLINE_BLOCKED, BLOOMLINE_KEY_INT, round == 1 ? 14000000 : COUNT, 0.01);
        bloomline_filter *expected = copy_of(filter);
        size_t stored;
        CHECK_STATUS(bloomline_add_parallel(filter, keys, &stored, 2),
                     fitting < COUNT ? BLOOMLINE_ERROR_KEY_TYPE : BLOOMLINE_OK);
        add_range(expected, 0, fitting);
        CHECK(stored == fitting && same_bytes(filter, expected));
        CHECK(bloomline_contains_parallel(filter, keys, NULL, 2) >= fitting + (fitting < COUNT));
        bloomline_free(filter);
        bloomline_free(expected);
    }
}

TEST(a_misfit_stops_an_add_and_is_maybe_present) {
    const bloomline_keys keys = bloomline_keys_fixed("1020x040", 2, 2, 4);
    FOR_EACH_KIND(kind) {
        bloomline_filter *filter = make_typed(kind, BLOOMLINE_KEY_INT, 100, 1e-6);
        uint64_t bitmap;
        size_t stored, indexes[4];
        bool seen = false;
        CHECK(bloomline_contains_indexes(filter, keys, indexes) == 1 && indexes[0] == 2);
        CHECK_STATUS(bloomline_test_and_add_batch(filter, keys, &bitmap, &stored),
                     BLOOMLINE_ERROR_KEY_TYPE);
        CHECK(stored == 2 && bitmap == 0xC);
        CHECK_STATUS(bloomline_add(filter, "x", 1), BLOOMLINE_ERROR_KEY_TYPE);
        CHECK_STATUS(bloomline_test_and_add(filter, "x", 1, &seen), BLOOMLINE_ERROR_KEY_TYPE);
        CHECK(seen && bloomline_contains(filter, NULL, 0));
        if (bloomline_kind_traits(kind) & BLOOMLINE_KIND_REMOVES)
            CHECK_STATUS(bloomline_remove_batch(filter, keys, NULL), BLOOMLINE_ERROR_KEY_TYPE);
        CHECK(bloomline_contains_batch(filter, keys, &bitmap) == 3 && bitmap == 7);
        bloomline_free(filter);
    }
}

TEST(a_form_that_the_type_does_not_take_is_a_mismatch) {
    static const uint64_t words[8] = {0};
    const bloomline_keys text = bloomline_keys_fixed("00000000000000000000000012345678", 32, 0, 8);
    const bloomline_keys forms[] = {
        text, bloomline_keys_binary(text), bloomline_keys_u64(words, 8),
        bloomline_keys_hashes(words, SEED, 8),
        bloomline_keys_typed_hashes(words, BLOOMLINE_KEY_TIME, SEED, 8)};
    /* A digit for each form above. */
    static const char *const taken[] = {"11110", "11000", "11000", "11000", "10100",
                                        "00100", "00001", "00000", "11000"};
    for (bloomline_key_type type = BLOOMLINE_KEY_UNTYPED; bloomline_key_type_name(type); type++) {
        bloomline_filter *filter = make_typed(BLOOMLINE_BLOCKED, type, 100, 0.01);
        CHECK_EQUAL(bloomline_contains(filter, text.data, 32), taken[type][0] == '0');
        CHECK_EQUAL(bloomline_contains_u64(filter, 12), taken[type][2] == '0');
        CHECK_EQUAL(bloomline_add_u64(filter, 12) == BLOOMLINE_OK, taken[type][2] == '1');
        for (size_t form = 0; form < COUNT_OF(forms); form++) {
            const bool takes = taken[type][form] == '1';
            const bloomline_status status = takes ? BLOOMLINE_OK : BLOOMLINE_ERROR_MISMATCH;
            uint64_t hashes[8], misfits;
            CHECK_OK(bloomline_clear(filter));
            CHECK_EQUAL(bloomline_contains_batch(filter, forms[form], NULL), takes ? 0 : 8);
            CHECK_STATUS(bloomline_add_batch(filter, forms[form], NULL), status);
            CHECK_STATUS(bloomline_hash_typed(forms[form], type, SEED, hashes, &misfits), status);
            CHECK_EQUAL(misfits, takes ? 0 : 0xFF);
        }
        bloomline_free(filter);
    }
}

TEST(a_uuid_is_its_bytes_however_it_is_spelt) {
    const char bytes[] = "\x01\x23\x45\x67\x89\xAB\xCD\xEF\xFE\xDC\xBA\x98\x76\x54\x32\x10";
    char text[] = "01234567-89ab-CDEF-fedc-ba9876543210";
    check_hash(one_text(text, 36), BLOOMLINE_KEY_UUID, bytes, 16);
    check_hash(one_text("0123456789abcdefFEDCBA9876543210", 32), BLOOMLINE_KEY_UUID, bytes, 16);
    check_hash(bloomline_keys_binary(one_text(bytes, 16)), BLOOMLINE_KEY_UUID, bytes, 16);
    for (size_t i = 0; i < 36; i++) {
        check_hash(one_text(text, i), BLOOMLINE_KEY_UUID, NULL, 0);
        text[i] ^= 0x40;
        check_hash(one_text(text, 36), BLOOMLINE_KEY_UUID, NULL, 0);
        text[i] ^= 0x40;
    }
}

TEST(an_int_filter_widens_and_is_empty_until_its_first_key) {
    FOR_EACH_KIND(kind) {
        bloomline_filter *filter = make_typed(kind, BLOOMLINE_KEY_INT, 10000, 0.01);
        CHECK(bloomline_is_empty(filter));
        CHECK_OK(bloomline_add_u64(filter, 5));
        CHECK_OK(bloomline_set_key_type(filter, BLOOMLINE_KEY_FLOAT));
        CHECK(!bloomline_is_empty(filter) && bloomline_contains_u64(filter, 5));
        CHECK_STATUS(bloomline_set_key_type(filter, BLOOMLINE_KEY_INT), BLOOMLINE_ERROR_MISMATCH);
        bloomline_free(filter);
    }
}

TEST(a_type_follows_a_filter_and_keeps_others_out) {
    bloomline_filter *typed = make_typed(BLOOMLINE_BLOCKED, BLOOMLINE_KEY_INT, 100, 0.01), *like;
    bloomline_filter *old = make_typed(BLOOMLINE_BLOCKED, BLOOMLINE_KEY_UNTYPED, 100, 0.01);
    CHECK_OK(bloomline_add_u64(old, 5));
    CHECK_STATUS(bloomline_union(typed, old), BLOOMLINE_ERROR_MISMATCH);
    CHECK_STATUS(bloomline_intersect(old, typed), BLOOMLINE_ERROR_MISMATCH);
    CHECK(saved_bytes(old)[8] == 1 && saved_bytes(typed)[8] == 2);
    CHECK_OK(bloomline_set_key_type(old, BLOOMLINE_KEY_INT));
    CHECK_STATUS(bloomline_set_key_type(old, BLOOMLINE_KEY_HEX), BLOOMLINE_ERROR_MISMATCH);
    CHECK_STATUS(bloomline_set_key_type(old, (bloomline_key_type)99), BLOOMLINE_ERROR_ARGUMENT);
    const bloomline_info info = info_of(typed);
    CHECK_OK(bloomline_create_like(&like, &info, NULL));
    CHECK_OK(bloomline_union(like, old));
    CHECK(bloomline_contains(old, "5", 1) && bloomline_contains(like, "5.0", 3));
    bloomline_free(typed);
    bloomline_free(old);
    bloomline_free(like);
}

TEST(structs_of_the_first_release_mean_no_type_and_are_not_overrun) {
    bloomline_options options = {offsetof(bloomline_options, key_type),
                                 .key_type = BLOOMLINE_KEY_HEX};
    bloomline_info info = {offsetof(bloomline_info, key_type), .key_type = BLOOMLINE_KEY_HEX};
    CHECK(options.struct_size == 56 && info.struct_size == 72);
    bloomline_filter *filter;
    CHECK_OK(bloomline_create(&filter, 10, 0.01, &options));
    CHECK_OK(bloomline_describe(filter, &info));
    CHECK(info.key_type == BLOOMLINE_KEY_HEX && info_of(filter).key_type == BLOOMLINE_KEY_UNTYPED);
    bloomline_free(filter);
}
