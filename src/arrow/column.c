#include "arrow/column.h"

#include <stdlib.h>
#include <string.h>

#include "keys/tuple.h"

_Static_assert(BLOOMLINE_ARROW_MAX_FIELDS == BLM_MOST_FIELDS, "two limits on a tuple");

#define SECOND UINT64_C(1000000000)

/* A format that ends in a colon goes on with a time zone, if it has one. */
static const struct {
    const char *format;
    struct blm_arrow_type type;
} known_formats[] = {
    {"l", {.layout = BLM_ARROW_NUMBERS, .width = 8, .number = BLOOMLINE_I64}},
    {"L", {.layout = BLM_ARROW_NUMBERS, .width = 8, .number = BLOOMLINE_U64}},
    {"i", {.layout = BLM_ARROW_NUMBERS, .width = 4, .number = BLOOMLINE_I32}},
    {"I", {.layout = BLM_ARROW_NUMBERS, .width = 4, .number = BLOOMLINE_U32}},
    {"s", {.layout = BLM_ARROW_NUMBERS, .width = 2, .number = BLOOMLINE_I16}},
    {"S", {.layout = BLM_ARROW_NUMBERS, .width = 2, .number = BLOOMLINE_U16}},
    {"c", {.layout = BLM_ARROW_NUMBERS, .width = 1, .number = BLOOMLINE_I8}},
    {"C", {.layout = BLM_ARROW_NUMBERS, .width = 1, .number = BLOOMLINE_U8}},
    {"g", {.layout = BLM_ARROW_NUMBERS, .width = 8, .number = BLOOMLINE_F64}},
    {"f", {.layout = BLM_ARROW_NUMBERS, .width = 4, .number = BLOOMLINE_F32}},
    {"e", {.layout = BLM_ARROW_NUMBERS, .width = 2, .number = BLOOMLINE_F16}},
    {"u", {.layout = BLM_ARROW_OFFSETS, .width = 4}},
    {"U", {.layout = BLM_ARROW_OFFSETS, .width = 8}},
    {"z", {.layout = BLM_ARROW_OFFSETS, .width = 4, .binary = true}},
    {"Z", {.layout = BLM_ARROW_OFFSETS, .width = 8, .binary = true}},
    {"vu", {.layout = BLM_ARROW_VIEWS, .width = 16}},
    {"vz", {.layout = BLM_ARROW_VIEWS, .width = 16, .binary = true}},
    {"tdD", {.layout = BLM_ARROW_TIMES, .width = 4, .nanoseconds = 86400 * SECOND}},
    {"tdm", {.layout = BLM_ARROW_TIMES, .width = 8, .nanoseconds = 1000000}},
    {"tss:", {.layout = BLM_ARROW_TIMES, .width = 8, .nanoseconds = SECOND}},
    {"tsm:", {.layout = BLM_ARROW_TIMES, .width = 8, .nanoseconds = 1000000}},
    {"tsu:", {.layout = BLM_ARROW_TIMES, .width = 8, .nanoseconds = 1000}},
    {"tsn:", {.layout = BLM_ARROW_TIMES, .width = 8, .nanoseconds = 1}},
    {"_pli128", {.layout = BLM_ARROW_DECIMALS, .width = 16}}, /* Polars' Int128 */
    {"b", {.layout = BLM_ARROW_BOOLEANS, .width = 1}},
    {"n", {.layout = BLM_ARROW_NULLS}},
};

static bool parse_known(const char *format, struct blm_arrow_type *type) {
    for (size_t i = 0; i < sizeof known_formats / sizeof *known_formats; i++) {
        const char *known = known_formats[i].format;
        if (*known != *format) continue;
        const size_t size = strlen(known);
        if (strncmp(format, known, known[size - 1] == ':' ? size : size + 1) != 0) continue;
        *type = known_formats[i].type;
        type->zoned = format[size];
        return true;
    }
    return false;
}

/* "w:WIDTH" */
static bool parse_fixed(const char *format, struct blm_arrow_type *type) {
    if (strncmp(format, "w:", 2) != 0) return false;
    char *end;
    const long width = strtol(format + 2, &end, 10);
    *type =
        (struct blm_arrow_type){.layout = BLM_ARROW_FIXED, .width = (size_t)width, .binary = true};
    return end != format + 2 && !*end && width >= 0 && width <= INT32_MAX;
}

/* "d:PRECISION,SCALE" or "d:PRECISION,SCALE,BITS" */
static bool parse_decimal(const char *format, struct blm_arrow_type *type) {
    const char *comma = strchr(format, ',');
    if (strncmp(format, "d:", 2) != 0 || !comma) return false;
    char *end;
    const long scale = strtol(comma + 1, &end, 10);
    if (end == comma + 1 || scale < INT32_MIN || scale > INT32_MAX) return false;
    const long bits = *end == ',' ? strtol(end + 1, &end, 10) : 128;
    if (*end || (bits != 32 && bits != 64 && bits != 128 && bits != 256)) return false;
    if (scale == 0 && bits <= 64) return parse_known(bits == 32 ? "i" : "l", type);
    *type = (struct blm_arrow_type){
        .layout = BLM_ARROW_DECIMALS, .width = (size_t)bits / 8, .scale = (int32_t)scale};
    return true;
}

/* Metadata is a count of pairs, and then each key and value after its size. */
static bool take_text(const char **metadata, const char *wanted) {
    const size_t size = blm_load32(*metadata);
    const char *text = *metadata + 4;
    *metadata = text + size;
    return size == strlen(wanted) && memcmp(text, wanted, size) == 0;
}

static bool is_extension(const struct ArrowSchema *schema, const char *name) {
    if (!schema->metadata) return false;
    const char *next = schema->metadata + 4;
    for (int32_t pairs = (int32_t)blm_load32(schema->metadata); pairs > 0; pairs--) {
        const bool names = take_text(&next, "ARROW:extension:name");
        if (take_text(&next, name) && names) return true;
    }
    return false;
}

static bloomline_status malformed(bloomline_arrow_report *report) {
    return blm_arrow_fail(report, BLOOMLINE_ERROR_ARGUMENT,
                          "the array is released, malformed, or not of this schema");
}

/* The bound keeps every sum of offsets and lengths far from overflow. */
static bool is_alive(const struct ArrowSchema *schema, const struct ArrowArray *array) {
    const uint64_t most = UINT64_C(1) << 56;
    return schema && schema->release && schema->format && array && array->release &&
           (uint64_t)array->length < most && (uint64_t)array->offset < most &&
           (array->buffers || array->n_buffers == 0);
}

static bool has_buffers(const struct ArrowArray *array, const struct blm_arrow_type *type) {
    if (type->layout == BLM_ARROW_NULLS) return true;
    if (array->n_buffers < (type->layout > BLM_ARROW_FIXED ? 3 : 2)) return false;
    return array->buffers[1] || array->length == 0 || type->width == 0;
}

static bloomline_status open_values(struct blm_arrow_type *type, const struct ArrowSchema *schema,
                                    const struct ArrowArray *array,
                                    bloomline_arrow_report *report) {
    if (!is_alive(schema, array)) return malformed(report);
    const char *format = schema->format;
    if (schema->dictionary ||
        !(parse_known(format, type) || parse_fixed(format, type) || parse_decimal(format, type)))
        return blm_arrow_fail(report, BLOOMLINE_ERROR_UNSUPPORTED,
                              "keys must be numbers, strings, binaries, dates, timestamps, or a "
                              "flat struct of those; cast the column to one of them");
    type->uuid = type->layout >= BLM_ARROW_FIXED &&
                 is_extension(schema, type->binary ? "arrow.uuid" : BLOOMLINE_ARROW_UUID_TEXT);
    return has_buffers(array, type) ? BLOOMLINE_OK : malformed(report);
}

static bloomline_status open_field(struct blm_arrow_field *field, const struct ArrowSchema *schema,
                                   const struct ArrowArray *array, size_t skipped, size_t length,
                                   bloomline_arrow_report *report) {
    if (!is_alive(schema, array) || (size_t)array->length < skipped + length)
        return malformed(report);
    *field = (struct blm_arrow_field){
        .values = array, .rows = array, .start = (size_t)array->offset + skipped};
    if (!schema->dictionary) return open_values(&field->type, schema, array, report);

    struct blm_arrow_type *index = &field->index_type;
    if (!parse_known(schema->format, index) || index->layout != BLM_ARROW_NUMBERS ||
        blm_arrow_is_float(index) || !has_buffers(array, index))
        return malformed(report);
    field->values = array->dictionary;
    return open_values(&field->type, schema->dictionary, array->dictionary, report);
}

static bloomline_status open_struct(struct blm_arrow_column *column,
                                    const struct ArrowSchema *schema,
                                    bloomline_arrow_report *report) {
    const struct ArrowArray *array = column->array;
    if (schema->n_children < 1 || schema->n_children > BLOOMLINE_ARROW_MAX_FIELDS)
        return blm_arrow_fail(report, BLOOMLINE_ERROR_LIMIT, "a key has from 1 to 32 columns");
    if (array->n_children != schema->n_children || !array->children || !schema->children)
        return malformed(report);
    bloomline_status status = BLOOMLINE_OK;
    column->field_count = (size_t)schema->n_children;
    for (size_t i = 0; i < column->field_count && status == BLOOMLINE_OK; i++)
        status = open_field(&column->fields[i], schema->children[i], array->children[i],
                            (size_t)array->offset, column->length, report);
    return status;
}

char blm_arrow_field_letter(const struct blm_arrow_field *field) {
    const struct blm_arrow_type *type = &field->type;
    if (type->layout == BLM_ARROW_NULLS) return 0;
    if (type->layout == BLM_ARROW_TIMES)
        return type->zoned ? BLM_COLUMN_ZONED_TIME : BLM_COLUMN_TIME;
    if (type->layout < BLM_ARROW_FIXED) return BLM_COLUMN_NUMBER;
    return type->uuid ? BLM_COLUMN_UUID : BLM_COLUMN_TEXT;
}

/* Only times and tuples need more than their key type to tell them apart. */
static void describe_columns(const struct blm_arrow_column *column, char *letters) {
    const bloomline_key_type family = blm_arrow_family(column);
    if (family != BLOOMLINE_KEY_TIME && family != BLOOMLINE_KEY_TUPLE) return;
    for (size_t i = 0; i < column->field_count; i++)
        letters[i] = blm_arrow_field_letter(&column->fields[i]);
    if (strlen(letters) < column->field_count) memset(letters, 0, column->field_count);
}

bloomline_status blm_arrow_open(struct blm_arrow_column *column, const struct ArrowSchema *schema,
                                const struct ArrowArray *array, bloomline_arrow_report *report) {
    column->array = array;
    column->length = array && array->length > 0 ? (size_t)array->length : 0;
    column->field_count = 0;
    if (!is_alive(schema, array)) return malformed(report);
    if (column->length == 0) return BLOOMLINE_OK;
    column->field_count = 1;
    const bloomline_status status =
        strcmp(schema->format, "+s") == 0
            ? open_struct(column, schema, report)
            : open_field(column->fields, schema, array, 0, column->length, report);
    if (status == BLOOMLINE_OK) describe_columns(column, report->columns);
    return status;
}

bloomline_key_type blm_arrow_field_family(const struct blm_arrow_field *field) {
    if (field->type.layout == BLM_ARROW_NULLS) return BLOOMLINE_KEY_UNTYPED;
    if (field->type.layout == BLM_ARROW_TIMES) return BLOOMLINE_KEY_TIME;
    return field->type.layout >= BLM_ARROW_FIXED ? BLOOMLINE_KEY_TEXT : BLOOMLINE_KEY_INT;
}

bloomline_key_type blm_arrow_family(const struct blm_arrow_column *column) {
    if (column->field_count == 0) return BLOOMLINE_KEY_UNTYPED;
    return column->field_count > 1 ? BLOOMLINE_KEY_TUPLE : blm_arrow_field_family(column->fields);
}

static bloomline_key_type family_taken_by(bloomline_key_type type) {
    if (type == BLOOMLINE_KEY_UNTYPED || type == BLOOMLINE_KEY_NOCASE ||
        type == BLOOMLINE_KEY_HEX || type == BLOOMLINE_KEY_UUID)
        return BLOOMLINE_KEY_TEXT;
    return type == BLOOMLINE_KEY_FLOAT ? BLOOMLINE_KEY_INT : type;
}

bloomline_status blm_arrow_check_type(const struct blm_arrow_column *column,
                                      bloomline_key_type type, bloomline_arrow_report *report) {
    static const char *const holds[] = {
        [BLOOMLINE_KEY_TEXT] = "the column holds strings or binaries",
        [BLOOMLINE_KEY_INT] = "the column holds numbers",
        [BLOOMLINE_KEY_TIME] = "the column holds dates or timestamps",
        [BLOOMLINE_KEY_TUPLE] = "the keys have several columns"};
    if (!bloomline_key_type_name(type))
        return blm_arrow_fail(report, BLOOMLINE_ERROR_ARGUMENT, "the key type is unknown");
    const bloomline_key_type family = blm_arrow_family(column);
    if (family == BLOOMLINE_KEY_UNTYPED || family == family_taken_by(type)) return BLOOMLINE_OK;
    return blm_arrow_fail(report, BLOOMLINE_ERROR_MISMATCH, holds[family]);
}

bloomline_status blm_arrow_check_columns(const char *recorded, bloomline_arrow_report *report) {
    const char *given = report->columns;
    if (!*given || blm_columns_take(recorded, given)) return BLOOMLINE_OK;
    return blm_arrow_fail(report, BLOOMLINE_ERROR_MISMATCH,
                          given[1] ? "the columns differ from the filter's in number or type"
                                   : "times with a zone and times without one do not compare");
}
