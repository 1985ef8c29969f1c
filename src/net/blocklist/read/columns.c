/* The rows of a table, which text/table.h cuts into fields. */
#include "net/blocklist/read/reading.h"

/* The field after each chosen one can end a range, or give the type of a Zeek indicator. */
void blm_columns_start(struct blm_columns *columns, struct blm_reading *reading,
                       struct blm_text header, const char *end) {
    struct blm_table *table = &columns->table;
    const size_t count = columns->count = table->column_count;
    for (size_t i = 0; i < count; i++)
        table->columns[table->column_count++] = table->columns[i] + 1;
    struct blm_table headless = *table;
    headless.header_size = 0;
    if (!blm_take_prefix(&header, "#fields\t")) blm_take_prefix(&header, "#");
    char *room = blm_room(reading, header.size);
    struct blm_row names;
    if (!header.size || !room ||
        blm_read_row(&names, &headless, header, end, &room) != BLM_ROW_DATA)
        return;
    for (size_t i = 0; i < count; i++)
        columns->starts_range[i] = blm_names_bounds(names.values[i], names.values[count + i]);
}

static void read_cell(const struct blm_columns *columns, struct blm_reading *reading,
                      const struct blm_row *row, size_t i) {
    const struct blm_text value = row->values[i], after = row->values[columns->count + i];
    const struct blm_text next = after.at ? after : blm_text_of("");
    blm_objection objection = blm_judge_intel_type(next);
    reading->has_range_columns |= columns->starts_range[i];
    reading->sense = (struct blm_sense){.form = "start and end columns"};
    const bool may_end_range =
        columns->starts_range[i] || (!columns->table.header_size && columns->count == 1);
    if (objection || (may_end_range && blm_take_bounds(reading, value, next, &objection)))
        blm_skip_if(reading, objection, value);
    else
        blm_read_value(reading, columns->table.delimiter == ',' ? "CSV" : "a table's column",
                       value);
}

static void read_cells(const struct blm_columns *columns, struct blm_reading *reading,
                       const struct blm_row *row) {
    const bool was_untouched = blm_is_untouched(reading);
    bool has_value = false;
    for (size_t i = 0; i < columns->count; i++) {
        if (row->values[i].size) read_cell(columns, reading, row, i);
        has_value |= row->values[i].size > 0;
    }
    if (!has_value) blm_skip(reading, "the column is empty", row->text);
    if (was_untouched) blm_note_first_line(reading, row->text);
    if (has_value && row->text.at[0] == '#') blm_warn(reading, BLM_WARN_COMMENT_AS_ROW, row->text);
}

static bool is_remark(const struct blm_table *table, struct blm_text line) {
    return line.size == 0 || (blm_is_one_of(line.at[0], "#;!") && line.at[0] != table->delimiter &&
                              (line.size == 1 || blm_is_one_of(line.at[1], " #")));
}

/* Whether a comment could be a row whose first field only starts like one. */
static bool is_whole_row(const struct blm_columns *columns, struct blm_text line, const char *end,
                         char *room) {
    struct blm_row row;
    return line.size && blm_read_row(&row, &columns->table, line, end, &room) == BLM_ROW_DATA &&
           row.field_count > 1 && row.field_count == columns->table.width &&
           blm_has_any(row.values[0], ".:");
}

void blm_columns_read(const struct blm_columns *columns, struct blm_reading *reading,
                      struct blm_text text) {
    const char *end = text.at + text.size;
    char *const start = blm_room(reading, text.size);
    while (text.size && reading->status == BLOOMLINE_OK) {
        const struct blm_text line = blm_take_line(&text);
        reading->line++;
        struct blm_row row;
        if (is_remark(&columns->table, line)) {
            if (is_whole_row(columns, line, text.at, start))
                blm_warn(reading, BLM_WARN_ROW_AS_COMMENT, line);
            continue;
        }
        const enum blm_row_kind kind =
            blm_read_row(&row, &columns->table, line, end, &(char *){start});
        if (kind == BLM_ROW_FAULTY)
            blm_refuse_with(reading, BLOOMLINE_ERROR_INPUT, row.fault, row.advice);
        if (kind == BLM_ROW_DATA) read_cells(columns, reading, &row);
        for (; text.at < row.text.at + row.text.size; reading->line++) blm_take_line(&text);
    }
}
