/* What a filter's recorded columns mean, and how fields make a tuple. docs/arrow.md specifies both,
 * and stored filters depend on every detail. */
#ifndef BLM_TUPLE_H
#define BLM_TUPLE_H

#include "bloomline.h"
#include "support/bytes.h"

/* bloomline_info.columns has one of these letters for each column. */
enum {
    BLM_COLUMN_TEXT = 's',
    BLM_COLUMN_UUID = 'u',
    BLM_COLUMN_NUMBER = 'n',
    BLM_COLUMN_TIME = 't', /* a date, or a time with no zone */
    BLM_COLUMN_ZONED_TIME = 'z'
};

/* A field of a tuple is a tag and a hash. */
enum { BLM_MOST_FIELDS = 32, BLM_FIELD_SIZE = 9 };

static inline char blm_column_tag(char column) {
    if (column == BLM_COLUMN_UUID) return BLM_COLUMN_TEXT;
    if (column == BLM_COLUMN_ZONED_TIME) return BLM_COLUMN_TIME;
    return column;
}

/* Whether a filter with the recorded columns takes the given ones. "" records nothing. */
static inline bool blm_columns_take(const char *recorded, const char *given) {
    if (!*recorded) return true;
    for (; *recorded && *given; recorded++, given++) {
        const bool both_bytes = blm_column_tag(*recorded) == BLM_COLUMN_TEXT &&
                                blm_column_tag(*given) == BLM_COLUMN_TEXT;
        if (*recorded != *given && !both_bytes) return false;
    }
    return *recorded == *given;
}

/* The key type that gives a field of strings or binaries its own hash. */
static inline bloomline_key_type blm_text_field_type(const char *recorded, size_t field) {
    return *recorded && recorded[field] == BLM_COLUMN_UUID ? BLOOMLINE_KEY_UUID
                                                           : BLOOMLINE_KEY_TEXT;
}

/* Writes one field into each of `count` tuples, which lie `size` bytes apart. */
static inline void blm_put_field(uint8_t *tuples, size_t size, size_t field, char column,
                                 const uint64_t *hashes, size_t count) {
    const uint8_t tag = (uint8_t)blm_column_tag(column);
    uint8_t *to = tuples + field * BLM_FIELD_SIZE;
    for (size_t i = 0; i < count; i++) {
        to[i * size] = tag;
        blm_store64(to + i * size + 1, hashes[i]);
    }
}

/* Hashes tuples of strings for a filter that takes `width` columns of BLM_COLUMN_TEXT. fields[i] is
 * a view of column i, and all have one count. A string that should be a UUID and is not one is
 * BLOOMLINE_ERROR_KEY_TYPE, and sets its row's bit in `misfits` (or NULL). */
static inline bloomline_status blm_hash_text_tuples(const bloomline_info *filter,
                                                    const bloomline_keys *fields, size_t width,
                                                    uint64_t *hashes, uint64_t *misfits) {
    uint8_t tuples[64 * BLM_MOST_FIELDS * BLM_FIELD_SIZE];
    const size_t size = width * BLM_FIELD_SIZE;
    bloomline_status status = BLOOMLINE_OK;
    for (size_t first = 0; first < fields->count; first += 64) {
        const size_t count = blm_min(64, fields->count - first);
        uint64_t wrong_rows = 0;
        for (size_t field = 0; field < width; field++) {
            uint64_t wrong;
            const bloomline_status hashed = bloomline_hash_typed(
                bloomline_keys_slice(fields[field], first, count),
                blm_text_field_type(filter->columns, field), filter->seed, hashes + first, &wrong);
            if (hashed != BLOOMLINE_OK) status = hashed;
            wrong_rows |= wrong;
            blm_put_field(tuples, size, field, BLM_COLUMN_TEXT, hashes + first, count);
        }
        if (misfits) misfits[first / 64] = wrong_rows;
        const bloomline_status joined = bloomline_hash_batch(
            bloomline_keys_fixed(tuples, size, size, count), filter->seed, hashes + first);
        if (joined != BLOOMLINE_OK) status = joined;
    }
    return status;
}

#endif
