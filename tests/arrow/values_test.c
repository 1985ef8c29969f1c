/* Which rows are the same key. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "arrays.h"

static const char *const text_formats[] = {"u", "U", "z", "Z", "vu", "vz"};
static const char long_text[] = "a text too long to lie in a view";

TEST(numbers_match_by_value) {
    bloomline_filter *filter = new_filter(BLOOMLINE_KEY_INT, BLOOMLINE_BLOCKED);
    add(filter, VALUES("l", int64_t, -3, 0, 100));
    CHECK_DIGITS(look_up(filter, VALUES("c", int8_t, -3, 0, 100, 1)), "1110");
    CHECK_DIGITS(look_up(filter, VALUES("C", uint8_t, 253, 0, 100, 1)), "0110");
    CHECK_DIGITS(look_up(filter, VALUES("s", int16_t, -3, 0, 100, 1)), "1110");
    CHECK_DIGITS(look_up(filter, VALUES("S", uint16_t, 65533, 0, 100, 1)), "0110");
    CHECK_DIGITS(look_up(filter, VALUES("i", int32_t, -3, 0, 100, 1)), "1110");
    CHECK_DIGITS(look_up(filter, VALUES("I", uint32_t, UINT32_MAX - 2, 0, 100, 1)), "0110");
    CHECK_DIGITS(look_up(filter, VALUES("L", uint64_t, 3, 0, 100, 1)), "0110");
    CHECK_DIGITS(look_up(filter, VALUES("e", uint16_t, 0xC200, 0x8000, 0x5640, 0x7E00)), "1110");
    CHECK_DIGITS(look_up(filter, VALUES("f", float, -3, -0.0F, 100, 100.5F)), "1110");
    CHECK_DIGITS(look_up(filter, VALUES("g", double, -3, -0.0, 0.5, NAN, INFINITY)), "11000");
    CHECK_DIGITS(look_up(filter, VALUES("d:9,0,32", int32_t, -3, 1)), "10");
    CHECK_DIGITS(look_up(filter, column_of("d:38,0", (int64_t[]){-3, -1, 3, 0}, 32, 2)), "10");
    CHECK_DIGITS(look_up(filter, column_of("d:50,0,256", (int64_t[]){100, 0, 0, 0}, 32, 1)), "1");
    CHECK_DIGITS(look_up(filter, sliced(column_of("b", "\x0A", 1, 4), 1, 3)), "010");
    CHECK(bloomline_contains(filter, "-3", 2));
    bloomline_free(filter);
}

TEST(a_float_filter_holds_fractions_too) {
    bloomline_filter *filter = new_filter(BLOOMLINE_KEY_FLOAT, BLOOMLINE_BLOCKED);
    add(filter, VALUES("g", double, 0.5, -0.0, 7, NAN, INFINITY, 0.1));
    CHECK_DIGITS(look_up(filter, VALUES("f", float, 0.5F, 0, 7, NAN, INFINITY, 0.1F)), "111010");
    CHECK_DIGITS(look_up(filter, VALUES("i", int32_t, 0, 7, 1)), "110");
    bloomline_free(filter);
}

TEST(decimals_match_by_value) {
    bloomline_filter *filter = new_filter(BLOOMLINE_KEY_FLOAT, BLOOMLINE_BLOCKED);
    add(filter, VALUES("g", double, 0.1, -2.5, 7, 0x1p64, 1e30, 0x1p-25, 0));
    CHECK_DIGITS(look_up(filter, VALUES("d:9,2,32", int32_t, 10, -250, 700, 11, 0)), "11101");
    CHECK_DIGITS(
        look_up(filter, VALUES("d:18,18,64", int64_t, 100000000000000000, 100000000000000001)),
        "10");
    CHECK_DIGITS(look_up(filter, VALUES("d:9,-28,32", int32_t, 100, 7)), "10");
    CHECK_DIGITS(look_up(filter, VALUES("d:18,25,64", int64_t, 298023223876953125)), "1");
    CHECK_DIGITS(look_up(filter, column_of("d:38,0", (int64_t[]){0, 1, 1, 1}, 32, 2)), "10");
    add(filter, column_of("d:38,0", (int64_t[]){1, 1}, 16, 1));
    const int64_t tenfold[] = {10, 10, 0, 0, 20, 10, 0, 0, -10, -11, -1, -1};
    CHECK_DIGITS(look_up(filter, column_of("d:50,1,256", tenfold, sizeof tenfold, 3)), "100");
    bloomline_free(filter);

    filter = new_filter(BLOOMLINE_KEY_INT, BLOOMLINE_BLOCKED);
    const struct column prices = VALUES("d:9,2,32", int32_t, 700, 750, 800);
    CHECK_STATUS(bloomline_arrow_add(filter, BOTH(prices), NULL), BLOOMLINE_ERROR_KEY_TYPE);
    CHECK_DIGITS(look_up(filter, prices), "100");
    bloomline_free(filter);
}

static struct column uuid_bytes(void) {
    const struct column column =
        column_of("w:16", "\x01\x23\x45\x67\x89\xAB\xCD\xEF\0\0\0\0\0\0\0\xFF", 16, 1);
    column.schema->metadata =
        "\2\0\0\0\1\0\0\0a\0\0\0\0\24\0\0\0ARROW:extension:name\12\0\0\0arrow.uuid";
    return column;
}

TEST(uuids_match_as_text_and_as_bytes) {
    const char *const spelt = "01234567-89ab-cdef-0000-0000000000ff";
    const struct column text = TEXTS("u", spelt), marked = TEXTS("vu", spelt), bytes = uuid_bytes();
    marked.schema->metadata =
        "\1\0\0\0\24\0\0\0ARROW:extension:name\23\0\0\0" BLOOMLINE_ARROW_UUID_TEXT;
    const struct column forms[] = {text, marked, bytes}, one = VALUES("l", int64_t, 1);
    const bloomline_key_type types[] = {BLOOMLINE_KEY_UUID, BLOOMLINE_KEY_UNTYPED,
                                        BLOOMLINE_KEY_NOCASE};
    for (size_t added = 0; added < COUNT_OF(forms); added++) {
        for (size_t i = 0; i < COUNT_OF(types); i++) {
            bloomline_filter *filter = new_filter(types[i], BLOOMLINE_BLOCKED);
            CHECK_DIGITS(look_up(filter, bytes), "0");
            add(filter, forms[added]);
            CHECK_DIGITS(look_up(filter, marked), "1");
            CHECK_DIGITS(look_up(filter, bytes), "1");
            if (types[i] == BLOOMLINE_KEY_UUID) CHECK_DIGITS(look_up(filter, text), "1");
            bloomline_free(filter);
        }
        bloomline_filter *pairs = new_filter(BLOOMLINE_KEY_TUPLE, BLOOMLINE_BLOCKED);
        add(pairs, STRUCT(one, forms[added]));
        for (size_t asked = 0; asked < COUNT_OF(forms); asked++)
            CHECK_DIGITS(look_up(pairs, STRUCT(one, forms[asked])), "1");
        bloomline_free(pairs);
    }
}

TEST(times_match_in_any_unit) {
    const int64_t last_day = 2932896; /* 9999-12-31, which is past 64 bits of nanoseconds */
    bloomline_filter *filter = new_filter(BLOOMLINE_KEY_TIME, BLOOMLINE_BLOCKED);
    add(filter, VALUES("tdD", int32_t, -1, 2, (int32_t)last_day));
    CHECK_DIGITS(look_up(filter, VALUES("tdm", int64_t, -86400000, 86400000)), "10");
    CHECK_DIGITS(look_up(filter, VALUES("tss:", int64_t, 172800, 172801, last_day * 86400)), "101");
    CHECK_OK(bloomline_set_columns(filter, "")); /* with no record, a zone makes no difference */
    CHECK_DIGITS(look_up(filter, VALUES("tsm:UTC", int64_t, 172800000, 172800)), "10");
    CHECK_DIGITS(look_up(filter, VALUES("tsu:+01:00", int64_t, last_day * 86400000000, 2)), "10");
    CHECK_DIGITS(look_up(filter, VALUES("tsn:", int64_t, -86400000000000, 172800000000001)), "10");
    bloomline_free(filter);
}

TEST(texts_match_in_any_layout) {
    for (size_t i = 0; i < COUNT_OF(text_formats); i++) {
        bloomline_filter *filter = new_filter(BLOOMLINE_KEY_UNTYPED, BLOOMLINE_BLOCKED);
        add(filter, TEXTS(text_formats[i], "ab", NULL, "twelve bytes", long_text));
        for (size_t j = 0; j < COUNT_OF(text_formats); j++)
            CHECK_DIGITS(look_up(filter, TEXTS(text_formats[j], "", long_text, NULL, "ab", "AB",
                                               "twelve bytes")),
                         "010101");
        CHECK_DIGITS(look_up(filter, column_of("w:2", "cdab", 4, 2)), "01");
        CHECK(bloomline_contains(filter, long_text, strlen(long_text)));

        add(filter, TEXTS(text_formats[i], ""));
        CHECK_DIGITS(look_up(filter, TEXTS(text_formats[i], "", NULL)), "10");
        CHECK_DIGITS(look_up(filter, column_of("w:0", NULL, 0, 1)), "1");
        bloomline_free(filter);
    }
}

TEST(hex_and_nocase_follow_the_core) {
    bloomline_filter *hex = new_filter(BLOOMLINE_KEY_HEX, BLOOMLINE_BLOCKED);
    add(hex, TEXTS("u", "DEADbeef", NULL, "3132"));
    CHECK_DIGITS(look_up(hex, TEXTS("vu", "deadBEEF", "00", NULL)), "100");
    CHECK_DIGITS(look_up(hex, TEXTS("z", "12", "\xDE\xAD\xBE\xEF")), "11");
    CHECK_DIGITS(look_up(hex, column_of("w:2", "1234", 4, 2)), "10");
    uint64_t bitmap;
    const struct column digits = TEXTS("z", "deadbeef", NULL), bad = TEXTS("u", "00", "0x00");
    CHECK_STATUS(bloomline_arrow_contains(hex, BOTH(digits), &bitmap, NULL),
                 BLOOMLINE_ERROR_MISMATCH);
    CHECK_STATUS(bloomline_arrow_contains(hex, BOTH(bad), &bitmap, NULL), BLOOMLINE_ERROR_KEY_TYPE);
    CHECK_EQUAL(bitmap, 3);
    bloomline_free(hex);

    bloomline_filter *nocase = new_filter(BLOOMLINE_KEY_NOCASE, BLOOMLINE_BLOCKED);
    add(nocase, TEXTS("u", "Word"));
    CHECK_DIGITS(look_up(nocase, TEXTS("vz", "wORD", "ward")), "10");
    CHECK_DIGITS(look_up(nocase, TEXTS("Z", "wORD", "ward")), "10");
    bloomline_free(nocase);
}

TEST(a_dictionary_counts_as_the_values_that_it_uses) {
    bloomline_filter *filter = new_filter(BLOOMLINE_KEY_HEX, BLOOMLINE_BLOCKED);
    const struct column values = sliced(TEXTS("u", "00", "11", NULL, "not hex", "22"), 1, 4);
    const struct column rows = with_null(VALUES("c", int8_t, 3, 0, -99, 1), 2);
    add(filter, with_dictionary(sliced(rows, 1, 3), values));
    CHECK_DIGITS(look_up(filter, TEXTS("u", "00", "11", "22", "")), "0100");
    CHECK_DIGITS(look_up(filter, with_dictionary(VALUES("L", uint64_t, 3, 1, 0), values)), "001");
    const struct column nothing = with_null(VALUES("i", int32_t, 0), 0);
    CHECK_DIGITS(look_up(filter, with_dictionary(nothing, texts_of("u", NULL, 0))), "0");
    bloomline_free(filter);

    filter = new_filter(BLOOMLINE_KEY_INT, BLOOMLINE_BLOCKED);
    add(filter, with_dictionary(VALUES("S", uint16_t, 1, 2), VALUES("f", float, 0.5F, -2, NAN)));
    CHECK_DIGITS(look_up(filter, VALUES("l", int64_t, -2, 0)), "10");
    bloomline_free(filter);
}

TEST(a_struct_is_its_fields_in_order) {
    bloomline_filter *filter = new_filter(BLOOMLINE_KEY_TUPLE, BLOOMLINE_BLOCKED);
    add(filter, STRUCT(TEXTS("u", "ab", "", "x"), TEXTS("u", "c", "", NULL)));
    CHECK_DIGITS(look_up(filter, STRUCT(TEXTS("vu", "ab", "a", "c", "", "x", NULL),
                                        TEXTS("Z", "c", "bc", "ab", "", "", ""))),
                 "100100");
    CHECK_OK(bloomline_set_columns(filter, ""));
    add(filter, STRUCT(VALUES("l", int64_t, 1), VALUES("tdD", int32_t, 0)));
    const struct column numbers = sliced(VALUES("g", double, 9, 9, 1, 1, NAN, 1.5), 1, 5);
    const struct column times = VALUES("tss:", int64_t, 0, 0, 0, 0, 0);
    CHECK_DIGITS(look_up(filter, sliced(with_null(STRUCT(numbers, times), 2), 1, 4)), "1000");
    CHECK_DIGITS(look_up(filter, STRUCT(VALUES("l", int64_t, 1), VALUES("l", int64_t, 0))), "0");
    CHECK_DIGITS(look_up(filter, STRUCT(VALUES("l", int64_t, 1), column_of("n", NULL, 0, 1))), "0");
    bloomline_free(filter);

    filter = new_filter(BLOOMLINE_KEY_INT, BLOOMLINE_BLOCKED);
    add(filter, sliced(with_null(STRUCT(VALUES("i", int32_t, 1, 2, 3)), 2), 1, 2));
    CHECK_DIGITS(look_up(filter, STRUCT(VALUES("l", int64_t, 1, 2, 3))), "010");
    bloomline_free(filter);
}

static uint64_t hash_of(struct column column, bloomline_key_type type) {
    uint64_t hash;
    bloomline_arrow_report report = BLOOMLINE_ARROW_REPORT_INIT;
    CHECK_OK(bloomline_arrow_hash(BOTH(column), type, 7, 0, &hash, NULL, &report));
    CHECK_EQUAL(report.count, 1);
    return hash;
}

/* Stored filters depend on these. The numbers must never change. */
TEST(times_and_tuples_hash_as_specified) {
    const uint64_t number = (uint64_t)-2, day = UINT64_C(86400000000000);
    const double fraction = 0.5;
    const uint64_t fields[] = {bloomline_hash(&number, 8, 7), bloomline_hash("ab", 2, 7),
                               bloomline_hash(&day, 8, 7), bloomline_hash(&fraction, 8, 7)};
    char key[4 * 9];
    for (size_t i = 0; i < 4; i++) {
        key[9 * i] = "nstn"[i];
        memcpy(key + 9 * i + 1, &fields[i], 8);
    }
    const struct column time = VALUES("tdD", int32_t, 1);
    const struct column tuple =
        STRUCT(VALUES("s", int16_t, -2), TEXTS("u", "ab"), time, VALUES("f", float, 0.5F));
    CHECK_EQUAL(hash_of(time, BLOOMLINE_KEY_TIME), fields[2]);
    CHECK_EQUAL(hash_of(tuple, BLOOMLINE_KEY_TUPLE), bloomline_hash(key, sizeof key, 7));
    const int64_t long_decimal[] = {1, 1, 0, 0, -3, 0}; /* the digits, the exponent and the sign */
    const uint64_t word = bloomline_hash(long_decimal, sizeof long_decimal, 0);
    CHECK_EQUAL(hash_of(column_of("d:38,3", long_decimal, 16, 1), BLOOMLINE_KEY_FLOAT),
                bloomline_hash(&word, 8, 7));
    CHECK_EQUAL(hash_of(time, BLOOMLINE_KEY_TIME), UINT64_C(17996924001561292790));
    CHECK_EQUAL(hash_of(tuple, BLOOMLINE_KEY_TUPLE), UINT64_C(16320583656806693226));
}

/* ---- Long columns, against a model ---- */

enum { DISTINCT = 3000, LAYOUTS = 7 };

static struct column column_in(size_t layout, const int64_t *numbers, size_t rows) {
    double *floats = test_alloc(rows * sizeof *floats);
    const char **texts = (const char **)test_alloc(rows * sizeof *texts);
    char *text = test_alloc(rows * 32);
    for (size_t i = 0; i < rows; i++) {
        floats[i] = (double)numbers[i];
        texts[i] = text + 32 * i;
        snprintf(text + 32 * i, 32, "%0*d", (int)(numbers[i] % 20), (int)numbers[i]);
    }
    if (layout == 0) return column_of("l", numbers, rows * 8, rows);
    if (layout == 1) return column_of("g", floats, rows * 8, rows);
    if (layout == 2) return column_of("tss:", numbers, rows * 8, rows);
    if (layout == 3) return texts_of("u", texts, rows);
    if (layout == 4) return texts_of("vu", texts, rows);
    if (layout == 5)
        return STRUCT(texts_of("U", texts, rows), column_of("g", floats, rows * 8, rows));
    int64_t *backwards = test_alloc(rows * sizeof *backwards);
    int32_t *indexes = test_alloc(rows * sizeof *indexes);
    for (size_t i = 0; i < rows; i++) backwards[indexes[i] = (int32_t)(rows - 1 - i)] = numbers[i];
    return with_dictionary(column_of("i", indexes, rows * 4, rows),
                           column_of("l", backwards, rows * 8, rows));
}

/* Nulls are -1 in `numbers`, but have a real key under them in the column. */
static struct column random_column(size_t layout, const int64_t **numbers, size_t rows) {
    const size_t skipped = random_below(70), all = skipped + rows;
    const uint64_t null_share = random_below(3);
    int64_t *made = test_alloc(all * sizeof *made);
    for (size_t i = 0; i < all; i++) made[i] = (int64_t)random_below(DISTINCT);
    const struct column column = column_in(layout, made, all);
    for (size_t i = 0; i < all; i++) {
        if (random_below(4) >= null_share) continue;
        with_null(column, i);
        made[i] = -1;
    }
    *numbers = made + skipped;
    return sliced(column, skipped, rows);
}

static void follow_the_model(size_t layout, size_t rows) {
    const int64_t *numbers;
    struct column column = random_column(layout, &numbers, rows);
    bloomline_key_type type;
    CHECK_OK(bloomline_arrow_key_type(BOTH(column), &type, NULL));
    bloomline_filter *filter = new_filter(type, BLOOMLINE_COUNTING);
    unsigned *copies = test_alloc(DISTINCT * sizeof *copies);
    uint64_t *bitmap = test_alloc_guarded(BLOOMLINE_BITMAP_WORDS(rows) * sizeof *bitmap);
    CHECK_OK(bloomline_arrow_test_and_add(filter, BOTH(column), bitmap, NULL));
    const char *seen = digits_of(bitmap, rows);
    for (size_t i = 0; i < rows; i++)
        CHECK_EQUAL(seen[i] == '1', numbers[i] >= 0 && copies[numbers[i]]++);

    column = random_column(layout, &numbers, rows);
    const char *found = look_up(filter, column);
    CHECK_OK(bloomline_arrow_remove(filter, BOTH(column), bitmap, NULL));
    const char *removed = digits_of(bitmap, rows);
    for (size_t i = 0; i < rows; i++)
        CHECK_EQUAL(found[i] == '1', numbers[i] >= 0 && copies[numbers[i]]);
    /* A counter that saturates keeps its key, so a removal can only be checked one way. */
    for (size_t i = 0; i < rows; i++) {
        if (found[i] == '0') CHECK(removed[i] == '0');
        if (found[i] == '0' || copies[numbers[i]] == 0) continue;
        copies[numbers[i]]--;
        CHECK(removed[i] == '1');
    }
    bloomline_free(filter);
}

TEST(hashes_for_a_filter_are_those_that_it_uses) {
    enum { ROWS = 2500 };
    uint64_t *hashes = test_alloc(ROWS * sizeof *hashes), bitmap[BLOOMLINE_BITMAP_WORDS(ROWS)];
    for (size_t i = 0; i < 2 * (size_t)LAYOUTS; i++) {
        const int64_t *numbers;
        const struct column column = random_column(i / 2, &numbers, ROWS);
        bloomline_options options = BLOOMLINE_OPTIONS_INIT;
        options.kind = i % 2 ? BLOOMLINE_REGISTER : BLOOMLINE_BLOCKED;
        options.seed = i;
        CHECK_OK(bloomline_arrow_key_type(BOTH(column), &options.key_type, NULL));
        bloomline_filter *filter;
        CHECK_OK(bloomline_create(&filter, ROWS, 0.01, &options));
        bloomline_info info = BLOOMLINE_INFO_INIT;
        bloomline_arrow_report report = BLOOMLINE_ARROW_REPORT_INIT;
        CHECK_OK(bloomline_describe(filter, &info));
        CHECK_OK(bloomline_arrow_hash_for(&info, BOTH(column), 0, hashes, bitmap, &report));
        const bloomline_keys keys =
            bloomline_keys_hashes_for(info.kind, hashes, info.key_type, info.seed, report.count);
        CHECK_EQUAL(bloomline_contains_batch(filter, keys, NULL), 0);
        add(filter, column);
        CHECK_EQUAL(bloomline_contains_batch(filter, keys, NULL), keys.count);
        CHECK_DIGITS(look_up(filter, column), digits_of(bitmap, ROWS));
        bloomline_free(filter);
    }
}

TEST(offsets_and_nulls_hold_in_every_layout) {
    const size_t lengths[] = {63, 64, 65, 2047, 2048, 2049, 4096 + random_below(999)};
    for (size_t layout = 0; layout < LAYOUTS; layout++)
        for (size_t i = 0; i < COUNT_OF(lengths); i++) follow_the_model(layout, lengths[i]);
}
