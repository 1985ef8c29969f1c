#include "arrow/hash.h"

#include <stdlib.h>

#include "keys/letters.h"
#include "keys/tuple.h"
#include "support/bitmap.h"

/* ---- One field ---- */

/* Narrows the misfits to the rows that are present, and says whether any remain. */
static bool any_misfit(const struct blm_arrow_chunk *chunk, uint64_t *misfits) {
    uint64_t any = 0;
    for (size_t i = 0; i < BLOOMLINE_BITMAP_WORDS(chunk->count); i++)
        any |= misfits[i] &= chunk->present[i];
    return any;
}

static bloomline_status hash_keys(struct blm_arrow_hasher *hasher, bloomline_keys keys,
                                  bloomline_key_type type, uint64_t *misfits) {
    const struct blm_arrow_rule *rule = &hasher->rule;
    /* Times and tuples have one hash for every kind. */
    const bool is_shared = rule->type == BLOOMLINE_KEY_TIME || rule->type == BLOOMLINE_KEY_TUPLE;
    const bloomline_status status =
        bloomline_hash_for(is_shared ? BLOOMLINE_BLOCKED : rule->kind, keys, type, rule->seed,
                           hasher->hashes, misfits);
    return status == BLOOMLINE_ERROR_KEY_TYPE ? BLOOMLINE_OK : status;
}

/* Takes NaN, and the fractions that the rule skips, out of the rows that are present. */
static void drop_floats(struct blm_arrow_hasher *hasher, const uint64_t *misfits) {
    struct blm_arrow_chunk *chunk = &hasher->chunk;
    uint64_t not_numbers[BLM_ARROW_CHUNK_WORDS];
    const uint64_t *dropped = misfits;
    if (hasher->rule.type == BLOOMLINE_KEY_INT && !hasher->rule.skips_fractions) {
        /* As FLOAT only NaN is a misfit, and whole numbers keep their hashes. */
        hash_keys(hasher, chunk->keys, BLOOMLINE_KEY_FLOAT, not_numbers);
        dropped = not_numbers;
    }
    for (size_t i = 0; i < BLOOMLINE_BITMAP_WORDS(chunk->count); i++)
        chunk->present[i] &= ~dropped[i];
}

/* Counts the floats from where whole numbers start to be rounded, up to 2^64. The top 32 bits of a
 * float order it by size, once its sign is gone. */
static size_t count_rounded(const struct blm_arrow_chunk *chunk, size_t width) {
    if (width < 4) return 0;
    const uint32_t least = width == 8 ? (1023U + 53) << 20 : (127U + 24) << 23;
    const uint32_t most = width == 8 ? (1023U + 64) << 20 : (127U + 64) << 23;
    const char *tops = chunk->numbers + width - 4;
    size_t rounded = 0;
    for (size_t i = 0; i < chunk->count; i++)
        if ((blm_load32(tops + i * chunk->stride) & INT32_MAX) - least <= most - least)
            rounded += blm_bit(chunk->present, i);
    return rounded;
}

/* The key type that gives field `index` its own hash. */
static bloomline_key_type type_of_field(const struct blm_arrow_column *column, size_t index,
                                        const struct blm_arrow_rule *rule) {
    const struct blm_arrow_field *field = &column->fields[index];
    if (blm_arrow_field_family(field) != BLOOMLINE_KEY_TEXT)
        return blm_arrow_is_float(&field->type) && rule->type != BLOOMLINE_KEY_INT
                   ? BLOOMLINE_KEY_FLOAT
                   : BLOOMLINE_KEY_INT;
    if (rule->type == BLOOMLINE_KEY_TUPLE) return blm_text_field_type(rule->columns, index);
    return rule->type == BLOOMLINE_KEY_HEX && field->type.uuid ? BLOOMLINE_KEY_UUID : rule->type;
}

bool blm_arrow_has_two_spellings(const struct blm_arrow_column *column,
                                 const struct blm_arrow_rule *rule) {
    for (size_t i = 0; i < column->field_count; i++)
        if (column->fields[i].type.uuid && type_of_field(column, i, rule) != BLOOMLINE_KEY_UUID)
            return true;
    return false;
}

/* A whole decimal that is too long is taken for a mistake, even in a lookup. */
static void sift_decimals(struct blm_arrow_hasher *hasher, int32_t scale, uint64_t *misfits) {
    struct blm_arrow_chunk *chunk = &hasher->chunk;
    for (size_t i = 0; i < BLOOMLINE_BITMAP_WORDS(chunk->count); i++) {
        misfits[i] = chunk->not_integers[i];
        if (scale > 0 && hasher->rule.skips_fractions) chunk->present[i] &= ~misfits[i];
    }
}

/* Digits that arrive as a binary column, if taken for digests, would all be absent. */
static bool looks_like_digits(struct blm_arrow_hasher *hasher) {
    struct blm_arrow_chunk *chunk = &hasher->chunk;
    if (!hasher->may_be_digits || blm_bitmap_count(chunk->present, chunk->count) == 0) return false;
    uint64_t misfits[BLM_ARROW_CHUNK_WORDS];
    hasher->may_be_digits =
        hash_keys(hasher, chunk->keys, BLOOMLINE_KEY_HEX, misfits) == BLOOMLINE_OK &&
        !any_misfit(chunk, misfits);
    return hasher->may_be_digits;
}

static bloomline_status stop_at_misfit(struct blm_arrow_chunk *chunk, const uint64_t *misfits,
                                       bloomline_key_type type, bloomline_arrow_report *report) {
    size_t row = 0;
    while (!blm_bit(misfits, row)) row++;
    blm_arrow_cut(chunk, row);
    const char *reason = "the number is not a whole one of up to 64 bits";
    if (type == BLOOMLINE_KEY_HEX) reason = "the string is not pairs of hex digits";
    if (type == BLOOMLINE_KEY_UUID) reason = "the key is neither a UUID's text nor its 16 bytes";
    return blm_arrow_fail(report, BLOOMLINE_ERROR_KEY_TYPE, reason);
}

static bloomline_status hash_field(struct blm_arrow_hasher *hasher, size_t index,
                                   bloomline_arrow_report *report) {
    struct blm_arrow_chunk *chunk = &hasher->chunk;
    const struct blm_arrow_field *field = &hasher->column->fields[index];
    const bloomline_key_type type = type_of_field(hasher->column, index, &hasher->rule);
    const bloomline_status status =
        hasher->rule.respells && field->type.uuid && type != BLOOMLINE_KEY_UUID
            ? blm_arrow_read_respelt(chunk, field, hasher->respelt, report)
            : blm_arrow_read_keys(chunk, field, report);
    if (looks_like_digits(hasher)) {
        blm_arrow_cut(chunk, 0);
        return blm_arrow_fail(report, BLOOMLINE_ERROR_MISMATCH,
                              "the column holds bytes that could be hex digits or what they stand "
                              "for; give digits as strings, and raw bytes as fixed-size binary");
    }

    const bloomline_keys keys =
        field->type.binary ? bloomline_keys_binary(chunk->keys) : chunk->keys;
    uint64_t misfits[BLM_ARROW_CHUNK_WORDS];
    if (hash_keys(hasher, keys, type, misfits) != BLOOMLINE_OK) {
        blm_arrow_cut(chunk, 0);
        return blm_arrow_fail(report, BLOOMLINE_ERROR_ARGUMENT, "the strings' offsets are bad");
    }

    if (blm_arrow_is_float(&field->type)) {
        if (any_misfit(chunk, misfits)) drop_floats(hasher, misfits);
        if (hasher->rule.type != BLOOMLINE_KEY_FLOAT)
            report->rounded += count_rounded(chunk, field->type.width);
    }
    if (field->type.layout == BLM_ARROW_DECIMALS && hasher->rule.type == BLOOMLINE_KEY_INT)
        sift_decimals(hasher, field->type.scale, misfits);
    return any_misfit(chunk, misfits) ? stop_at_misfit(chunk, misfits, type, report) : status;
}

/* ---- Tuples ---- */

static bloomline_status hash_tuples(struct blm_arrow_hasher *hasher,
                                    bloomline_arrow_report *report) {
    const struct blm_arrow_column *column = hasher->column;
    const size_t size = column->field_count * BLM_FIELD_SIZE;
    bloomline_status status = BLOOMLINE_OK;
    for (size_t f = 0; f < column->field_count; f++) {
        const bloomline_status hashed = hash_field(hasher, f, report);
        if (hashed != BLOOMLINE_OK) status = hashed;
        blm_put_field(hasher->tuples, size, f, blm_arrow_field_letter(&column->fields[f]),
                      hasher->hashes, hasher->chunk.count);
    }
    const bloomline_status joined =
        bloomline_hash_batch(bloomline_keys_fixed(hasher->tuples, size, size, hasher->chunk.count),
                             hasher->rule.seed, hasher->hashes);
    if (joined != BLOOMLINE_OK) blm_arrow_cut(&hasher->chunk, 0);
    return joined == BLOOMLINE_OK ? status : joined;
}

struct blm_arrow_hasher *blm_arrow_new_hasher(const struct blm_arrow_column *column,
                                              struct blm_arrow_rule rule) {
    const size_t rows = blm_min(BLM_ARROW_CHUNK, column->length);
    const size_t tuple_size = column->field_count > 1 ? column->field_count * BLM_FIELD_SIZE : 0;
    const size_t row_size = tuple_size + (rule.respells ? BLM_UUID_TEXT_SIZE : 0);
    struct blm_arrow_hasher *hasher = malloc(sizeof *hasher + rows * row_size);
    if (!hasher) return NULL;
    const struct blm_arrow_type *type = &column->fields->type;
    hasher->column = column;
    hasher->rule = rule;
    hasher->respelt = hasher->tuples + rows * tuple_size;
    hasher->may_be_digits =
        rule.type == BLOOMLINE_KEY_HEX && type->binary && type->layout != BLM_ARROW_FIXED;
    return hasher;
}

bloomline_status blm_arrow_hash_chunk(struct blm_arrow_hasher *hasher, size_t first,
                                      bloomline_arrow_report *report) {
    const struct blm_arrow_column *column = hasher->column;
    blm_arrow_seek(&hasher->chunk, column, first);
    return column->field_count > 1 ? hash_tuples(hasher, report) : hash_field(hasher, 0, report);
}
