/* The public calls: each opens a column, and hands its keys to the core whole or in chunks. */
#include <stdlib.h>

#include "arrow/hash.h"
#include "support/bitmap.h"
#include "support/sized_struct.h"

struct call {
    struct blm_arrow_column column;
    struct blm_arrow_rule rule;
    bloomline_arrow_report report;
    const bloomline_filter *read;
    bloomline_filter *written;
    /* Acts on keys. It sets their bits in `bitmap` (or NULL), and lowers *done if it stops. */
    bloomline_status (*act)(const struct call *call, bloomline_keys keys, uint64_t *bitmap,
                            size_t *done);
    uint64_t *bitmap; /* or NULL */
    uint64_t *list;   /* of indexes or hashes */
    bool records;     /* the filter is to record this column's letters */
};

/* ---- Beginning and ending ---- */

static bloomline_status begin(struct call *call, const struct ArrowSchema *schema,
                              const struct ArrowArray *array, bool has_outputs,
                              const bloomline_arrow_report *report) {
    call->report = (bloomline_arrow_report)BLOOMLINE_ARROW_REPORT_INIT;
    call->rule = (struct blm_arrow_rule){0};
    call->bitmap = call->list = NULL;
    call->records = false;
    const bloomline_status status = blm_arrow_open(&call->column, schema, array, &call->report);
    if (status != BLOOMLINE_OK) return status;
    if (report && !blm_struct_size_is_sane(report->struct_size)) return BLOOMLINE_ERROR_ARGUMENT;
    return has_outputs || call->column.length == 0 ? BLOOMLINE_OK : BLOOMLINE_ERROR_ARGUMENT;
}

static bloomline_status follow(struct call *call, const bloomline_info *info) {
    struct blm_arrow_rule *rule = &call->rule;
    rule->kind = info->kind;
    rule->type = info->key_type;
    rule->seed = info->seed;
    memcpy(rule->columns, info->columns, BLOOMLINE_MAX_COLUMNS_TEXT);
    bloomline_status status = blm_arrow_check_type(&call->column, rule->type, &call->report);
    if (status == BLOOMLINE_OK) status = blm_arrow_check_columns(rule->columns, &call->report);
    call->report.respell =
        status == BLOOMLINE_OK && blm_arrow_has_two_spellings(&call->column, rule);
    return status;
}

/* The first keys of a filter decide its columns. One that has keys and no record never gets one. */
static bloomline_status follow_filter(struct call *call, const bloomline_filter *filter) {
    bloomline_info info = BLOOMLINE_INFO_INIT;
    const bloomline_status status = bloomline_describe(filter, &info);
    if (status != BLOOMLINE_OK) return status;
    call->read = filter;
    call->records = call->records && !*info.columns && *call->report.columns &&
                    !(info.flags & BLOOMLINE_CONCURRENT) && bloomline_is_empty(filter);
    if (call->records) memcpy(info.columns, call->report.columns, sizeof info.columns);
    return follow(call, &info);
}

static bloomline_status end(struct call *call, bloomline_status status,
                            bloomline_arrow_report *report) {
    if (status != BLOOMLINE_OK && !*call->report.reason)
        call->report.reason = bloomline_status_text(status);
    blm_struct_write(report, &call->report, sizeof call->report);
    return status;
}

static void answer_in(struct call *call, uint64_t *bitmap) {
    call->bitmap = bitmap;
    if (bitmap) blm_bitmap_clear(bitmap, call->column.length);
}

/* ---- Going through a column ---- */

/* Whether the core can take the whole column as one view, with no row that it would refuse. */
static bool goes_whole(const struct call *call) {
    const struct blm_arrow_field *field = call->column.fields;
    if (call->column.field_count != 1 || !blm_arrow_is_in_place(field)) return false;
    if (field->type.layout == BLM_ARROW_NUMBERS)
        return call->rule.type == BLOOMLINE_KEY_INT && !blm_arrow_is_float(&field->type);
    if (call->report.respell || call->rule.type == BLOOMLINE_KEY_UUID) return false;
    return call->rule.type != BLOOMLINE_KEY_HEX || field->type.layout == BLM_ARROW_FIXED;
}

static bloomline_keys whole_column(const struct call *call) {
    const struct blm_arrow_field *field = call->column.fields;
    const bloomline_keys keys = blm_arrow_keys_in_place(field, 0, call->column.length);
    return field->type.binary ? bloomline_keys_binary(keys) : keys;
}

typedef bloomline_status chunk_step(struct call *call, struct blm_arrow_hasher *hasher);

static bloomline_status each_chunk(struct call *call, chunk_step *step) {
    if (call->column.length == 0) return BLOOMLINE_OK;
    struct blm_arrow_hasher *hasher = blm_arrow_new_hasher(&call->column, call->rule);
    bloomline_status status = hasher ? BLOOMLINE_OK : BLOOMLINE_ERROR_MEMORY;
    while (status == BLOOMLINE_OK && call->report.rows < call->column.length) {
        status = blm_arrow_hash_chunk(hasher, call->report.rows, &call->report);
        const bloomline_status stepped = step(call, hasher);
        if (stepped != BLOOMLINE_OK) status = blm_arrow_fail(&call->report, stepped, "");
        call->report.rows += hasher->chunk.count;
    }
    free(hasher);
    return status;
}

static bloomline_keys first_hashes(const struct blm_arrow_hasher *hasher, size_t count) {
    const struct blm_arrow_rule *rule = &hasher->rule;
    return bloomline_keys_hashes_for(rule->kind, hasher->hashes, rule->type, rule->seed, count);
}

/* Writes the hashes of the rows that are present end to end, and returns their number. */
static size_t pack_hashes(const struct blm_arrow_hasher *hasher, uint64_t *to) {
    const struct blm_arrow_chunk *chunk = &hasher->chunk;
    if (blm_bitmap_count(chunk->present, chunk->count) == chunk->count) {
        if (to != hasher->hashes) memcpy(to, hasher->hashes, chunk->count * sizeof *to);
        return chunk->count;
    }
    size_t count = 0;
    BLM_FOR_EACH_BIT(i, chunk->present, chunk->count) to[count++] = hasher->hashes[i];
    return count;
}

static void copy_present(const struct blm_arrow_chunk *chunk, uint64_t *bitmap) {
    if (bitmap)
        memcpy(bitmap + chunk->first / 64, chunk->present,
               BLOOMLINE_BITMAP_WORDS(chunk->count) * sizeof *bitmap);
}

/* ---- Looking up ---- */

/* Probing the nulls too is quicker than leaving them out. It adds to the answers that are there. */
static bloomline_status look_up_chunk(struct call *call, struct blm_arrow_hasher *hasher) {
    const struct blm_arrow_chunk *chunk = &hasher->chunk;
    uint64_t hits[BLM_ARROW_CHUNK_WORDS];
    uint64_t *answers = call->bitmap + chunk->first / 64;
    bloomline_contains_batch(call->read, first_hashes(hasher, chunk->count), hits);
    for (size_t i = 0; i < BLOOMLINE_BITMAP_WORDS(chunk->count); i++)
        answers[i] |= hits[i] & chunk->present[i];
    call->report.count += blm_bitmap_count(answers, chunk->count);
    return BLOOMLINE_OK;
}

/* A filter of plain strings and binaries may hold a UUID as either. */
static bloomline_status look_up_respelt(struct call *call) {
    if (!call->report.respell) return BLOOMLINE_OK;
    call->rule.respells = true;
    call->report.rows = call->report.count = call->report.rounded = 0;
    return each_chunk(call, look_up_chunk);
}

static bloomline_status look_up(struct call *call, const bloomline_filter *filter,
                                uint64_t *bitmap) {
    bloomline_status status = follow_filter(call, filter);
    if (status != BLOOMLINE_OK) return status;
    call->rule.skips_fractions = true;
    if (!goes_whole(call)) {
        answer_in(call, bitmap);
        status = each_chunk(call, look_up_chunk);
        return status == BLOOMLINE_OK ? look_up_respelt(call) : status;
    }

    const size_t length = call->report.rows = call->column.length;
    call->report.count = bloomline_contains_batch(filter, whole_column(call), bitmap);
    if (blm_arrow_has_validity(&call->column)) {
        blm_arrow_clear_nulls(&call->column, 0, length, bitmap);
        call->report.count = blm_bitmap_count(bitmap, length);
    }
    return BLOOMLINE_OK;
}

bloomline_status bloomline_arrow_contains(const bloomline_filter *filter,
                                          const struct ArrowSchema *schema,
                                          const struct ArrowArray *array, uint64_t *bitmap,
                                          bloomline_arrow_report *report) {
    struct call call;
    bloomline_status status = begin(&call, schema, array, bitmap, report);
    if (status == BLOOMLINE_OK) status = look_up(&call, filter, bitmap);
    if (status != BLOOMLINE_OK && bitmap) {
        blm_bitmap_set_from(bitmap, 0, call.column.length);
        call.report.count = call.column.length;
    }
    return end(&call, status, report);
}

bloomline_status bloomline_arrow_select(const bloomline_filter *filter,
                                        const struct ArrowSchema *schema,
                                        const struct ArrowArray *array, uint64_t *indexes,
                                        bloomline_arrow_report *report) {
    struct call call;
    bloomline_status status = begin(&call, schema, array, indexes && report, report);
    const size_t length = indexes ? call.column.length : 0;
    uint64_t *bitmap = malloc((length / 64 + 1) * sizeof *bitmap);
    if (status == BLOOMLINE_OK)
        status = bitmap ? look_up(&call, filter, bitmap) : BLOOMLINE_ERROR_MEMORY;
    size_t count = 0;
    if (status == BLOOMLINE_OK) {
        BLM_FOR_EACH_BIT(i, bitmap, length) indexes[count++] = i;
    } else {
        for (; count < length; count++) indexes[count] = count;
    }
    call.report.count = count;
    free(bitmap);
    return end(&call, status, report);
}

/* ---- Writing ---- */

static bloomline_status add_keys(const struct call *call, bloomline_keys keys, uint64_t *bitmap,
                                 size_t *done) {
    return bitmap ? bloomline_test_and_add_batch(call->written, keys, bitmap, done)
                  : bloomline_add_batch(call->written, keys, done);
}

static bloomline_status remove_keys(const struct call *call, bloomline_keys keys, uint64_t *bitmap,
                                    size_t *done) {
    const bloomline_status status = bloomline_remove_batch(call->written, keys, bitmap);
    if (status != BLOOMLINE_OK) *done = 0;
    return status;
}

/* Gives each row the answer of its packed hash, and cuts the chunk at the first that has none. */
static void spread_answers(struct blm_arrow_chunk *chunk, const uint64_t *answers, size_t done,
                           uint64_t *bitmap) {
    size_t packed = 0;
    BLM_FOR_EACH_BIT(i, chunk->present, chunk->count) {
        if (packed == done) {
            blm_arrow_cut(chunk, i);
            return;
        }
        if (bitmap) blm_set_bit_if(bitmap, chunk->first + i, blm_bit(answers, packed));
        packed++;
    }
}

static bloomline_status write_chunk(struct call *call, struct blm_arrow_hasher *hasher) {
    uint64_t answers[BLM_ARROW_CHUNK_WORDS] = {0};
    size_t done = pack_hashes(hasher, hasher->hashes);
    const bloomline_status status =
        call->act(call, first_hashes(hasher, done), call->bitmap ? answers : NULL, &done);
    if (call->bitmap || status != BLOOMLINE_OK)
        spread_answers(&hasher->chunk, answers, done, call->bitmap);
    if (call->records && done) bloomline_set_columns(call->written, call->rule.columns);
    call->report.count += done;
    return status;
}

static bloomline_status write_column(struct call *call, bloomline_filter *filter) {
    call->records = call->act == add_keys;
    const bloomline_status status = follow_filter(call, filter);
    if (status != BLOOMLINE_OK) return status;
    call->written = filter;
    if (!goes_whole(call) || blm_arrow_has_validity(&call->column))
        return each_chunk(call, write_chunk);
    size_t done = call->column.length;
    const bloomline_status acted = call->act(call, whole_column(call), call->bitmap, &done);
    call->report.rows = call->report.count = done;
    return acted;
}

bloomline_status bloomline_arrow_add(bloomline_filter *filter, const struct ArrowSchema *schema,
                                     const struct ArrowArray *array,
                                     bloomline_arrow_report *report) {
    struct call call;
    bloomline_status status = begin(&call, schema, array, true, report);
    call.act = add_keys;
    if (status == BLOOMLINE_OK) status = write_column(&call, filter);
    return end(&call, status, report);
}

bloomline_status bloomline_arrow_test_and_add(bloomline_filter *filter,
                                              const struct ArrowSchema *schema,
                                              const struct ArrowArray *array, uint64_t *bitmap,
                                              bloomline_arrow_report *report) {
    struct call call;
    bloomline_status status = begin(&call, schema, array, bitmap, report);
    call.act = add_keys;
    answer_in(&call, bitmap);
    if (status == BLOOMLINE_OK) status = write_column(&call, filter);
    if (status == BLOOMLINE_OK) status = look_up_respelt(&call);
    if (bitmap) {
        if (status != BLOOMLINE_OK)
            blm_bitmap_set_from(bitmap, call.report.rows, call.column.length);
        call.report.count = blm_bitmap_count(bitmap, call.column.length);
    }
    return end(&call, status, report);
}

bloomline_status bloomline_arrow_remove(bloomline_filter *filter, const struct ArrowSchema *schema,
                                        const struct ArrowArray *array, uint64_t *bitmap,
                                        bloomline_arrow_report *report) {
    struct call call;
    bloomline_status status = begin(&call, schema, array, true, report);
    call.act = remove_keys;
    call.rule.skips_fractions = true;
    answer_in(&call, bitmap);
    if (status == BLOOMLINE_OK) status = write_column(&call, filter);
    call.report.count = bitmap ? blm_bitmap_count(bitmap, call.column.length) : 0;
    return end(&call, status, report);
}

/* ---- Columns for the other parts ---- */

static bloomline_status list_hashes(struct call *call, struct blm_arrow_hasher *hasher) {
    call->report.count += pack_hashes(hasher, call->list + call->report.count);
    copy_present(&hasher->chunk, call->bitmap);
    return BLOOMLINE_OK;
}

static bloomline_status hash_column(const bloomline_info *filter, const struct ArrowSchema *schema,
                                    const struct ArrowArray *array, uint32_t flags,
                                    uint64_t *hashes, uint64_t *hashed,
                                    bloomline_arrow_report *report) {
    struct call call;
    bloomline_status status = begin(&call, schema, array, hashes && report, report);
    call.rule.skips_fractions = flags & BLOOMLINE_ARROW_FOR_LOOKUP;
    call.rule.respells = flags & BLOOMLINE_ARROW_RESPELT;
    call.list = hashes;
    answer_in(&call, hashed);
    if (flags & ~(BLOOMLINE_ARROW_FOR_LOOKUP | BLOOMLINE_ARROW_RESPELT) || !filter)
        status = BLOOMLINE_ERROR_ARGUMENT;
    if (status == BLOOMLINE_OK) status = follow(&call, filter);
    if (status == BLOOMLINE_OK) status = each_chunk(&call, list_hashes);
    return end(&call, status, report);
}

bloomline_status bloomline_arrow_hash_for(const bloomline_info *filter,
                                          const struct ArrowSchema *schema,
                                          const struct ArrowArray *array, uint32_t flags,
                                          uint64_t *hashes, uint64_t *hashed,
                                          bloomline_arrow_report *report) {
    bloomline_info info;
    const bool is_good =
        filter && blm_struct_read(&info, sizeof info, filter) && bloomline_kind_name(info.kind);
    return hash_column(is_good ? &info : NULL, schema, array, flags, hashes, hashed, report);
}

bloomline_status bloomline_arrow_hash(const struct ArrowSchema *schema,
                                      const struct ArrowArray *array, bloomline_key_type type,
                                      uint64_t seed, uint32_t flags, uint64_t *hashes,
                                      uint64_t *hashed, bloomline_arrow_report *report) {
    const bloomline_info filter = {.key_type = type, .seed = seed};
    return hash_column(&filter, schema, array, flags, hashes, hashed, report);
}

static bloomline_status list_texts(struct call *call, const void **texts, size_t *sizes) {
    struct blm_arrow_chunk *chunk = malloc(sizeof *chunk);
    bloomline_status status = chunk ? BLOOMLINE_OK : BLOOMLINE_ERROR_MEMORY;
    while (status == BLOOMLINE_OK && call->report.rows < call->column.length) {
        blm_arrow_seek(chunk, &call->column, call->report.rows);
        status = blm_arrow_read_texts(chunk, call->column.fields, &call->report);
        memcpy((void *)(texts + chunk->first), (const void *)chunk->texts,
               chunk->count * sizeof *texts);
        memcpy(sizes + chunk->first, chunk->sizes, chunk->count * sizeof *sizes);
        copy_present(chunk, call->bitmap);
        call->report.count += blm_bitmap_count(chunk->present, chunk->count);
        call->report.rows += chunk->count;
    }
    free(chunk);
    return status;
}

bloomline_status bloomline_arrow_texts(const struct ArrowSchema *schema,
                                       const struct ArrowArray *array, const void **texts,
                                       size_t *sizes, uint64_t *valid,
                                       bloomline_arrow_report *report) {
    struct call call;
    bloomline_status status = begin(&call, schema, array, texts && sizes, report);
    answer_in(&call, valid);
    if (status == BLOOMLINE_OK)
        status = blm_arrow_check_type(&call.column, BLOOMLINE_KEY_TEXT, &call.report);
    if (status == BLOOMLINE_OK) status = list_texts(&call, texts, sizes);
    return end(&call, status, report);
}

/* ---- Suggesting a key type ---- */

static bloomline_status count_keys(struct call *call, struct blm_arrow_hasher *hasher) {
    call->report.count += blm_bitmap_count(hasher->chunk.present, hasher->chunk.count);
    return BLOOMLINE_OK;
}

static bloomline_status find_a_key(struct call *call, struct blm_arrow_hasher *hasher) {
    count_keys(call, hasher);
    if (call->report.count) call->column.length = 0; /* which ends the walk */
    return BLOOMLINE_OK;
}

/* The schema decides, but for floats and whole decimals, which are tried as INT. */
static bloomline_status suggest_type(struct call *call, bloomline_key_type *type) {
    *type = call->rule.type = blm_arrow_family(&call->column);
    if (*type == BLOOMLINE_KEY_UNTYPED) return BLOOMLINE_OK;
    const struct blm_arrow_type *first = &call->column.fields->type;
    if (*type == BLOOMLINE_KEY_TEXT && first->uuid) *type = BLOOMLINE_KEY_UUID;
    if (*type == BLOOMLINE_KEY_INT && first->scale > 0)
        *type = call->rule.type = BLOOMLINE_KEY_FLOAT;
    const bool is_tried = *type == BLOOMLINE_KEY_INT &&
                          (blm_arrow_is_float(first) || first->layout == BLM_ARROW_DECIMALS);
    const bloomline_status status = each_chunk(call, is_tried ? count_keys : find_a_key);
    if (status == BLOOMLINE_ERROR_KEY_TYPE) {
        *type = BLOOMLINE_KEY_FLOAT;
        return BLOOMLINE_OK;
    }
    if (call->report.count == 0) {
        *type = BLOOMLINE_KEY_UNTYPED;
        *call->report.columns = 0;
    }
    return status;
}

bloomline_status bloomline_arrow_key_type(const struct ArrowSchema *schema,
                                          const struct ArrowArray *array, bloomline_key_type *type,
                                          bloomline_arrow_report *report) {
    struct call call;
    bloomline_status status = begin(&call, schema, array, true, report);
    if (status == BLOOMLINE_OK)
        status = type ? suggest_type(&call, type) : BLOOMLINE_ERROR_ARGUMENT;
    if (status == BLOOMLINE_OK) {
        call.report.rows = call.report.count = call.report.rounded = 0;
        call.report.reason = "";
    }
    return end(&call, status, report);
}
