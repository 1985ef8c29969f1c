/* JSON lines and JSON documents: one of a known form, or the strings under the chosen keys. */
#include "net/blocklist/read/documents/documents.h"

/* The first that knows an object reads it. */
static const struct {
    const char *name;
    blm_document_form *read;
} forms[] = {{"STIX indicators", blm_read_stix},
             {"MISP attributes", blm_read_misp_event},
             {"a MISP warning list", blm_read_warning_list},
             {"Little Snitch rules", blm_read_snitch_rules},
             {"sing-box rules", blm_read_sing_box_rules}};

static bool read_known_object(struct blm_reading *reading, struct blm_text object) {
    for (size_t i = 0; i < sizeof forms / sizeof *forms && blm_json_is(object, '{'); i++) {
        reading->sense = (struct blm_sense){.form = forms[i].name};
        if (forms[i].read(reading, object)) return true;
    }
    return false;
}

/* Keys that were chosen for other lists would misread these. */
static bool read_known(struct blm_reading *reading, struct blm_text value) {
    if (!blm_json_is(value, '[')) return read_known_object(reading, value);
    struct blm_json_item item = {0};
    if (!blm_json_next(value, &item) || !read_known_object(reading, item.value)) return false;
    while (blm_json_next(value, &item)) read_known_object(reading, item.value);
    return true;
}

static void read_string(void *context, size_t name, struct blm_text value) {
    (void)name;
    const struct blm_json *json = context;
    if (blm_json_is(value, '"'))
        blm_read_value(json->reading, json->is_document ? "a JSON document" : "JSON lines",
                       blm_json_string(json->reading, value));
    else
        blm_skip(json->reading, "the column is not a string", value);
}

/* Whether the value is one that holds only empty arrays, or says that it is metadata. */
static bool has_no_records(struct blm_text value) {
    bool has_array = blm_json_is(value, '[');
    for (struct blm_json_item item = {0}; blm_json_next(value, &item);) {
        if (blm_json_is(value, '[')) return false;
        if (!blm_json_is(item.value, '[')) continue;
        if (blm_json_next(item.value, &(struct blm_json_item){0})) return false;
        has_array = true;
    }
    return has_array || blm_json_equals(blm_json_member(value, "type"), "metadata");
}

/* Returns whether the value was understood. */
static bool read_record(struct blm_json *json, struct blm_text value, bool is_alone) {
    struct blm_reading *reading = json->reading;
    if (!json->has_columns && read_known(reading, value)) return true;
    struct blm_json_search search = {
        &reading->choice, is_alone && blm_json_is(value, '{'), read_string, json, 0, false};
    if (blm_json_search(&search, value) == BLM_JSON_AMBIGUOUS)
        blm_refuse_with(reading, BLOOMLINE_ERROR_INPUT, BLM_JSON_AMBIGUITY,
                        "give one --column, or take both with --columns");
    json->has_columns |= search.found_count > 0;
    return search.found_count > 0;
}

static void refuse_without_key(struct blm_reading *reading) {
    blm_refuse(reading, BLOOMLINE_ERROR_INPUT,
               reading->choice.count
                   ? "no entries found: no key in this JSON has the column's name and strings"
                   : "this is JSON of no known form; choose the key of its entries as the column");
}

void blm_json_read_line(struct blm_json *json, struct blm_text line) {
    struct blm_reading *reading = json->reading;
    const uint64_t current = reading->line;
    reading->line = json->line_without_column;
    if (reading->line) blm_skip(reading, "the object lacks the column", blm_text_of(""));
    reading->line = current;
    json->line_without_column = 0;
    struct blm_text rest = line;
    const struct blm_text value = blm_json_take(&rest);
    if (!blm_json_is(value, '{') || rest.size)
        blm_skip(reading, "not one whole JSON object", line);
    else if (read_record(json, value, false))
        return;
    else if (reading->choice.count)
        json->line_without_column = current;
    else
        refuse_without_key(reading);
}

void blm_json_finish_lines(struct blm_json *json) {
    json->reading->line = json->line_without_column;
    if (json->line_without_column && json->reading->entry_count)
        blm_warn(json->reading, BLM_WARN_METADATA, blm_text_of(""));
}

/* Several may follow one another, as jq prints them. An array of strings is a list if it is the
 * whole file, and otherwise may be a row. */
void blm_json_read_document(struct blm_reading *reading, struct blm_text text) {
    struct blm_json json = {.reading = reading, .is_document = true};
    bool is_understood = false;
    for (struct blm_text rest = blm_trim(text); rest.size && reading->status == BLOOMLINE_OK;) {
        const bool is_first = rest.at == blm_trim(text).at;
        const struct blm_text value = blm_json_take(&rest);
        const bool is_alone = is_first && rest.size == 0;
        struct blm_json_item item = {0};
        if (!blm_json_is(value, '{') && !blm_json_is(value, '[')) {
            reading->line = 1 + blm_count_of(blm_head(text, (size_t)(rest.at - text.at)), '\n');
            blm_refuse(reading, BLOOMLINE_ERROR_INPUT, "not valid JSON, or it is cut short");
        } else if (is_alone && blm_json_is(value, '[') && blm_json_next(value, &item) &&
                   blm_json_is(item.value, '"')) {
            do read_string(&json, 0, item.value);
            while (blm_json_next(value, &item));
            return;
        } else {
            /* With no records, there is no telling whether the key is right. */
            is_understood |= read_record(&json, value, is_alone) || has_no_records(value);
        }
    }
    if (!is_understood) refuse_without_key(reading);
}
