/* What the calls refuse, and what they report. */
#include <math.h>
#include <string.h>

#include "arrays.h"
#include "failing_alloc.h"

static void check_refused(bloomline_filter *filter, struct column column,
                          bloomline_status expected) {
    const size_t rows = (size_t)column.array->length;
    uint64_t bitmap = 0, indexes[8];
    bloomline_arrow_report report = BLOOMLINE_ARROW_REPORT_INIT;
    CHECK_STATUS(bloomline_arrow_contains(filter, BOTH(column), &bitmap, &report), expected);
    CHECK(bitmap == (1U << rows) - 1 && *report.reason);
    CHECK_STATUS(bloomline_arrow_select(filter, BOTH(column), indexes, &report), expected);
    CHECK(report.count == rows && indexes[rows - 1] == rows - 1);
    bitmap = 0;
    CHECK_STATUS(bloomline_arrow_test_and_add(filter, BOTH(column), &bitmap, &report), expected);
    CHECK_EQUAL(bitmap, (1U << rows) - 1);
    CHECK_STATUS(bloomline_arrow_remove(filter, BOTH(column), &bitmap, &report), expected);
    CHECK_EQUAL(bitmap, 0);
    CHECK_STATUS(bloomline_arrow_add(filter, BOTH(column), &report), expected);
    CHECK_EQUAL(report.count, 0);
}

TEST(a_column_of_another_type_is_an_error) {
    const struct column columns[] = {TEXTS("u", "12"), VALUES("l", int64_t, 12),
                                     VALUES("tss:", int64_t, 12),
                                     STRUCT(TEXTS("u", "12"), TEXTS("u", "12"))};
    const size_t taken[] = {[BLOOMLINE_KEY_INT] = 1,
                            [BLOOMLINE_KEY_FLOAT] = 1,
                            [BLOOMLINE_KEY_TIME] = 2,
                            [BLOOMLINE_KEY_TUPLE] = 3};
    for (size_t type = 0; type < COUNT_OF(taken); type++) {
        bloomline_filter *filter = new_filter((bloomline_key_type)type, BLOOMLINE_COUNTING);
        add(filter, columns[taken[type]]);
        CHECK_DIGITS(look_up(filter, columns[taken[type]]), "1");
        for (size_t i = 0; i < COUNT_OF(columns); i++)
            if (i != taken[type]) check_refused(filter, columns[i], BLOOMLINE_ERROR_MISMATCH);
        CHECK_DIGITS(look_up(filter, column_of("n", NULL, 0, 2)), "00");
        CHECK_DIGITS(look_up(filter, column_of("g", NULL, 0, 0)), "");
        bloomline_free(filter);
    }
}

static bool records(const bloomline_filter *filter, const char *columns) {
    bloomline_info info = BLOOMLINE_INFO_INIT;
    CHECK_OK(bloomline_describe(filter, &info));
    return strcmp(info.columns, columns) == 0;
}

TEST(the_first_keys_record_their_columns_and_others_are_refused) {
    const struct column text = TEXTS("u", "a"), number = VALUES("l", int64_t, 1);
    const struct column naive = VALUES("tss:", int64_t, 1), zoned = VALUES("tss:UTC", int64_t, 1);
    bloomline_filter *filter = new_filter(BLOOMLINE_KEY_TUPLE, BLOOMLINE_COUNTING);
    add(filter, STRUCT(VALUES("g", double, NAN), number));
    CHECK(records(filter, ""));
    add(filter, STRUCT(text, number, zoned));
    CHECK(records(filter, "snz"));
    check_refused(filter, STRUCT(number, text, zoned), BLOOMLINE_ERROR_MISMATCH);
    check_refused(filter, STRUCT(text, number, naive), BLOOMLINE_ERROR_MISMATCH);
    check_refused(filter, STRUCT(text, number), BLOOMLINE_ERROR_MISMATCH);
    check_refused(filter, STRUCT(text, number, zoned, text), BLOOMLINE_ERROR_MISMATCH);

    CHECK_OK(bloomline_set_columns(filter, ""));
    add(filter, STRUCT(text, text));
    CHECK(records(filter, ""));
    CHECK_DIGITS(look_up(filter, STRUCT(text, number, naive)), "1");
    bloomline_free(filter);

    filter = new_filter(BLOOMLINE_KEY_TIME, BLOOMLINE_COUNTING);
    add(filter, naive);
    check_refused(filter, zoned, BLOOMLINE_ERROR_MISMATCH);
    bloomline_free(filter);
}

TEST(other_formats_are_unsupported) {
    bloomline_filter *filter = new_filter(BLOOMLINE_KEY_INT, BLOOMLINE_COUNTING);
    const char *const formats[] = {"+l", "+r",   "tDs", "ttu", "d:9,2,8",
                                   "w:", "w:-1", "ll",  "v",   ""};
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        check_refused(filter, VALUES(formats[i], int64_t, 1, 2), BLOOMLINE_ERROR_UNSUPPORTED);
    check_refused(filter, STRUCT(STRUCT(VALUES("l", int64_t, 1))), BLOOMLINE_ERROR_UNSUPPORTED);
    struct column fields[BLOOMLINE_ARROW_MAX_FIELDS + 1];
    for (size_t i = 0; i < COUNT_OF(fields); i++) fields[i] = VALUES("l", int64_t, 1);
    check_refused(filter, struct_of(fields, COUNT_OF(fields)), BLOOMLINE_ERROR_LIMIT);
    check_refused(filter, column_of("d:38,0", (int64_t[]){0, 1}, 16, 1), BLOOMLINE_ERROR_KEY_TYPE);
    check_refused(filter, column_of("d:38,0", (int64_t[]){1, -1}, 16, 1), BLOOMLINE_ERROR_KEY_TYPE);
    bloomline_free(filter);
}

TEST(malformed_arrays_are_errors) {
    bloomline_filter *filter = new_filter(BLOOMLINE_KEY_TEXT, BLOOMLINE_COUNTING);
    struct column bad[] = {TEXTS("u", "a"),
                           TEXTS("u", "a"),
                           TEXTS("u", "a"),
                           TEXTS("vu", "a text too long to lie in a view"),
                           with_dictionary(VALUES("c", int8_t, 0), TEXTS("U", "a")),
                           with_dictionary(VALUES("c", int8_t, 1), TEXTS("u", "a")),
                           with_dictionary(VALUES("c", int8_t, -1), TEXTS("u", "a")),
                           with_dictionary(VALUES("g", double, 0), TEXTS("u", "a")),
                           sliced(STRUCT(TEXTS("u", "a")), 1, 1)};
    bad[0].array->release = NULL;
    bad[1].array->n_buffers = 2;
    bad[2].array->offset = -1;
    bad[3].array->buffers[3] = &(int64_t){31};
    bad[4].array->dictionary->buffers[1] = (int64_t[]){1, 0};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        check_refused(filter, bad[i], BLOOMLINE_ERROR_ARGUMENT);

    const struct column falling = TEXTS("u", "a", "b");
    falling.array->buffers[1] = (int32_t[]){2, 1, 2};
    CHECK_DIGITS(look_up(filter, falling), "11");
    CHECK_STATUS(bloomline_arrow_add(filter, BOTH(falling), NULL), BLOOMLINE_ERROR_ARGUMENT);

    const struct column good = TEXTS("u", "a");
    check_refused(NULL, good, BLOOMLINE_ERROR_ARGUMENT);
    CHECK_STATUS(bloomline_arrow_add(filter, NULL, NULL, NULL), BLOOMLINE_ERROR_ARGUMENT);
    CHECK_STATUS(bloomline_arrow_contains(filter, BOTH(good), NULL, NULL),
                 BLOOMLINE_ERROR_ARGUMENT);
    CHECK_STATUS(bloomline_arrow_add(filter, BOTH(good), &(bloomline_arrow_report){0}),
                 BLOOMLINE_ERROR_ARGUMENT);
    bloomline_free(filter);
}

TEST(an_add_stops_at_a_fraction_and_names_its_row) {
    enum { ROWS = 5000, BAD = 4321 };
    double *values = test_alloc(ROWS * sizeof *values);
    for (size_t i = 0; i < ROWS; i++) values[i] = (double)i;
    values[3] = NAN;
    values[4] = values[BAD] = 0.5;
    const struct column column = with_null(column_of("g", values, ROWS * sizeof *values, ROWS), 4);
    bloomline_filter *filter = new_filter(BLOOMLINE_KEY_INT, BLOOMLINE_BLOCKED);
    bloomline_arrow_report report = BLOOMLINE_ARROW_REPORT_INIT;
    CHECK_STATUS(bloomline_arrow_add(filter, BOTH(column), &report), BLOOMLINE_ERROR_KEY_TYPE);
    CHECK(report.rows == BAD && report.count == BAD - 2);
    CHECK_DIGITS(look_up(filter, VALUES("i", int32_t, 3, 4, BAD - 1, BAD + 1)), "0010");
    bloomline_free(filter);
}

TEST(a_full_filter_names_the_row_that_did_not_fit) {
    int64_t same[200] = {0};
    const struct column column = with_null(column_of("l", same, sizeof same, COUNT_OF(same)), 0);
    bloomline_filter *filter = new_filter(BLOOMLINE_KEY_INT, BLOOMLINE_CUCKOO);
    bloomline_arrow_report report = BLOOMLINE_ARROW_REPORT_INIT;
    CHECK_STATUS(bloomline_arrow_add(filter, BOTH(column), &report),
                 BLOOMLINE_ERROR_TOO_MANY_COPIES);
    CHECK(report.count > 0 && report.rows == report.count + 1);
    bloomline_free(filter);
}

TEST(floats_that_may_be_rounded_are_counted) {
    bloomline_filter *filter = new_filter(BLOOMLINE_KEY_INT, BLOOMLINE_BLOCKED);
    const struct column wide = with_null(VALUES("g", double, 0x1p60, 0x1p53 - 1, -0x1p53, NAN), 0);
    const struct column narrow = VALUES("f", float, 0x1p24F - 1, 0x1p24F, 0x1p63F);
    bloomline_arrow_report report = BLOOMLINE_ARROW_REPORT_INIT;
    CHECK_OK(bloomline_arrow_add(filter, BOTH(wide), &report));
    CHECK_EQUAL(report.rounded, 1);
    CHECK_OK(bloomline_arrow_add(filter, BOTH(narrow), &report));
    CHECK_EQUAL(report.rounded, 2);
    bloomline_free(filter);
}

static bloomline_key_type type_of(struct column column) {
    bloomline_key_type type;
    CHECK_OK(bloomline_arrow_key_type(BOTH(column), &type, NULL));
    return type;
}

TEST(a_column_suggests_a_key_type) {
    CHECK_EQUAL(type_of(VALUES("g", double, 1, NAN)), BLOOMLINE_KEY_INT);
    CHECK_EQUAL(type_of(VALUES("g", double, 0.5, 1)), BLOOMLINE_KEY_FLOAT);
    CHECK_EQUAL(type_of(VALUES("g", double, NAN)), BLOOMLINE_KEY_UNTYPED);
    CHECK_EQUAL(type_of(column_of("l", NULL, 0, 0)), BLOOMLINE_KEY_UNTYPED);
    CHECK_EQUAL(type_of(TEXTS("u", NULL)), BLOOMLINE_KEY_UNTYPED);
    CHECK_EQUAL(type_of(VALUES("d:9,2,32", int32_t, 100)), BLOOMLINE_KEY_FLOAT);
    CHECK_EQUAL(type_of(column_of("d:38,0", (int64_t[]){1, 0}, 16, 1)), BLOOMLINE_KEY_INT);
    CHECK_EQUAL(type_of(column_of("d:38,0", (int64_t[]){1, 1}, 16, 1)), BLOOMLINE_KEY_FLOAT);
    CHECK_EQUAL(type_of(STRUCT(TEXTS("vz", "a"))), BLOOMLINE_KEY_TEXT);
}

TEST(hashes_and_texts_serve_the_other_parts) {
    const struct column numbers = VALUES("g", double, NAN, 5, 0.5, 6);
    uint64_t hashes[4], bitmap;
    bloomline_arrow_report report = BLOOMLINE_ARROW_REPORT_INIT;
    CHECK_STATUS(
        bloomline_arrow_hash(BOTH(numbers), BLOOMLINE_KEY_INT, 3, 0, hashes, &bitmap, &report),
        BLOOMLINE_ERROR_KEY_TYPE);
    CHECK_OK(bloomline_arrow_hash(BOTH(numbers), BLOOMLINE_KEY_INT, 3, BLOOMLINE_ARROW_FOR_LOOKUP,
                                  hashes, &bitmap, &report));
    CHECK(report.count == 2 && hashes[1] == bloomline_hash(&(uint64_t){6}, 8, 3));
    CHECK_DIGITS(digits_of(&bitmap, 4), "0101");

    const struct column words = with_dictionary(VALUES("i", int32_t, 1, 0), TEXTS("u", NULL, "ab"));
    const void *texts[4];
    size_t sizes[4];
    CHECK_OK(bloomline_arrow_texts(BOTH(words), texts, sizes, &bitmap, NULL));
    CHECK(bitmap == 1 && sizes[0] == 2 && memcmp(texts[0], "ab", 2) == 0 && sizes[1] == 0);
    CHECK_STATUS(bloomline_arrow_texts(BOTH(numbers), texts, sizes, NULL, NULL),
                 BLOOMLINE_ERROR_MISMATCH);
}

TEST(without_memory_every_row_is_maybe) {
    bloomline_filter *filter = new_filter(BLOOMLINE_KEY_TEXT, BLOOMLINE_BLOCKED);
    const struct column column = TEXTS("vu", "a", "b");
    uint64_t bitmap = 0;
    failing_alloc_arm(0);
    CHECK_STATUS(bloomline_arrow_contains(filter, BOTH(column), &bitmap, NULL),
                 BLOOMLINE_ERROR_MEMORY);
    CHECK(failing_alloc_disarm() && bitmap == 3);
    bloomline_free(filter);
}
