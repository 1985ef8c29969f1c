#include "common/picking.h"

BLM_INLINE void put_field(struct picking *picking, size_t field, struct blm_text value) {
    picking->keys[field * picking->room + picking->count] = value.at;
    picking->key_sizes[field * picking->room + picking->count] = value.size;
}

BLM_INLINE void end_key(struct picking *picking, struct blm_text record) {
    picking->starts[picking->count] = record.at;
    picking->sizes[picking->count++] = record.size;
}

static void pick_no_key(struct picking *picking, struct blm_text record, bool lacks_column) {
    picking->keyless[picking->keyless_count++] = record;
    if (lacks_column && !picking->lacking_count++) picking->first_lacking = record.at;
}

/* An empty field is no key, but in a tuple it is a string like any other. Returns the row's end. */
static const char *pick_from_row(struct picking *picking, struct blm_text line) {
    const struct blm_table *table = picking->table;
    struct blm_row row;
    const enum blm_row_kind kind =
        blm_read_row(&row, table, line, picking->end, &picking->unescaped);
    if (kind == BLM_ROW_FAULTY) {
        picking->problem = row.fault;
        picking->advice = row.advice;
    } else if (kind == BLM_ROW_DATA && table->column_count == 1 && row.values[0].size) {
        put_field(picking, 0, row.values[0]);
        end_key(picking, row.text);
    } else if (kind == BLM_ROW_DATA) {
        bool has_key = table->column_count > 1, lacks_column = false;
        for (size_t i = 0; i < table->column_count; i++) {
            put_field(picking, i, row.values[i]);
            has_key &= row.values[i].at != NULL;
            lacks_column |= row.field_count <= table->columns[i];
        }
        if (has_key)
            end_key(picking, row.text);
        else
            pick_no_key(picking, row.text, lacks_column);
    }
    return row.text.at + row.text.size;
}

struct object {
    struct picking *picking;
    struct blm_text record;
    size_t width;
    unsigned fields; /* the mask of those that a tuple has so far */
    bool has_several;
};

static void pick_value(void *context, size_t name, struct blm_text value) {
    struct object *object = context;
    struct picking *picking = object->picking;
    const struct blm_text text = blm_json_text(value, picking->unescaped);
    if (!text.at) picking->problem = "the key is not a string, a number or an array of those";
    if (text.at == picking->unescaped) picking->unescaped += text.size;
    if (object->width == 1 && !text.size) return;
    const size_t field = object->width > 1 ? name : 0;
    object->has_several |= object->fields >> field & 1;
    object->fields |= 1U << field;
    put_field(picking, field, text);
    if (object->width == 1) end_key(picking, object->record);
}

static void pick_from_object(struct picking *picking, struct blm_text line) {
    const struct blm_text trimmed = blm_trim(line);
    if (!trimmed.size || trimmed.at[0] == '#') return;
    const size_t before = picking->count, width = key_width(picking->columns);
    struct object object = {.picking = picking, .record = line, .width = width};
    struct blm_json_search search = {.choice = &picking->columns->choice,
                                     .every_depth = picking->is_document,
                                     .visit = pick_value,
                                     .context = &object};
    const enum blm_json_outcome outcome = blm_json_search(&search, trimmed);
    picking->has_several |= object.has_several;
    if (outcome == BLM_JSON_BAD) {
        picking->problem = "not one whole JSON object";
    } else if (outcome == BLM_JSON_AMBIGUOUS) {
        picking->problem = BLM_JSON_AMBIGUITY;
        picking->advice = "give one --column, or take them all with --columns";
    } else if ((object.has_several || search.found_array) &&
               (picking->columns->one_key || width > 1)) {
        picking->problem = "the key is an array, or comes twice, where a record must have one";
    } else if (object.fields != (1U << width) - 1) {
        pick_no_key(picking, line, search.found_count < width);
    } else if (width > 1) {
        end_key(picking, line);
    }
    if (picking->problem) picking->count = before;
}

void pick_keys(struct picking *picking, const void *const *starts, const size_t *sizes,
               size_t count, const char *first) {
    for (size_t i = 0; i < count && !picking->problem; i++) {
        const struct blm_text line = {starts[i], sizes[i]};
        if (line.at < first) continue;
        picking->problem_at = line.at;
        if (picking->table->form == BLM_FORM_ROWS)
            first = pick_from_row(picking, line);
        else if (picking->table->form == BLM_FORM_JSON)
            pick_from_object(picking, line);
    }
}
