/* What a schema and its array mean, checked once. */
#ifndef BLM_ARROW_COLUMN_H
#define BLM_ARROW_COLUMN_H

#include "bloomline/arrow.h"

/* How values lie in an array's buffers. */
enum blm_arrow_layout {
    BLM_ARROW_NULLS,
    BLM_ARROW_NUMBERS,
    BLM_ARROW_BOOLEANS,
    BLM_ARROW_DECIMALS, /* but for whole ones of up to 64 bits, which are plain numbers */
    BLM_ARROW_TIMES,
    BLM_ARROW_FIXED, /* this and the rest hold bytes */
    BLM_ARROW_OFFSETS,
    BLM_ARROW_VIEWS
};

struct blm_arrow_type {
    enum blm_arrow_layout layout;
    size_t width; /* of a value, an offset or a view */
    bloomline_number number;
    uint64_t nanoseconds; /* in a unit of time */
    int32_t scale;        /* of a decimal */
    bool binary;
    bool uuid;
    bool zoned;
};

struct blm_arrow_field {
    struct blm_arrow_type type;
    const struct ArrowArray *values;
    /* What has an entry for each row: `values`, or the indexes into them of a dictionary. */
    const struct ArrowArray *rows;
    struct blm_arrow_type index_type;
    size_t start; /* where row 0 is in the buffers of `rows`, a struct's offset included */
};

struct blm_arrow_column {
    const struct ArrowArray *array;
    size_t length;
    size_t field_count;
    struct blm_arrow_field fields[BLOOMLINE_ARROW_MAX_FIELDS];
};

/* Sets the report's reason, and returns the status. */
static inline bloomline_status blm_arrow_fail(bloomline_arrow_report *report,
                                              bloomline_status status, const char *reason) {
    report->reason = reason;
    return status;
}

/* A column of no rows has no fields. */
bloomline_status blm_arrow_open(struct blm_arrow_column *column, const struct ArrowSchema *schema,
                                const struct ArrowArray *array, bloomline_arrow_report *report);

/* TEXT, INT, TIME or TUPLE, going by the schema alone; UNTYPED if every row must be null. */
bloomline_key_type blm_arrow_family(const struct blm_arrow_column *column);
bloomline_key_type blm_arrow_field_family(const struct blm_arrow_field *field);

/* Whether a filter of this key type takes the column. */
bloomline_status blm_arrow_check_type(const struct blm_arrow_column *column,
                                      bloomline_key_type type, bloomline_arrow_report *report);

/* The field's letter in bloomline_info.columns, or 0 if it is of the null type. */
char blm_arrow_field_letter(const struct blm_arrow_field *field);

/* Whether a filter that records these columns takes the one that the report describes. */
bloomline_status blm_arrow_check_columns(const char *recorded, bloomline_arrow_report *report);

static inline bool blm_arrow_is_dictionary(const struct blm_arrow_field *field) {
    return field->rows != field->values;
}

static inline bool blm_arrow_is_float(const struct blm_arrow_type *type) {
    return type->number == BLOOMLINE_F16 || type->number == BLOOMLINE_F32 ||
           type->number == BLOOMLINE_F64;
}

/* A count of -1 means that nobody has counted. */
static inline bool blm_arrow_may_have_nulls(const struct ArrowArray *array) {
    return array->null_count != 0 && array->n_buffers > 0 && array->buffers[0];
}

#endif
