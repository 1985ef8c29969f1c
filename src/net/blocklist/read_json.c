/* JSON lines: one object a line, with the entries in a string or an array of strings. */
#include <jansson.h>

#include "net/blocklist/reading.h"

static json_t *find_column(json_t *object, const bloomline_list_options *options) {
    for (size_t i = 0; i < options->column_count; i++) {
        json_t *value = json_object_get(object, options->columns[i]);
        if (value) return value;
        const char *key;
        json_object_foreach(object, key, value) {
            if (blm_equals(blm_text_of(key), options->columns[i])) return value;
        }
    }
    return NULL;
}

static void read_value(struct blm_reading *reading, const json_t *value, struct blm_text line) {
    if (json_is_string(value))
        blm_read_entry(reading,
                       (struct blm_text){json_string_value(value), json_string_length(value)});
    else
        blm_skip(reading, "the column is not a string", line);
}

bool blm_read_json_line(struct blm_reading *reading, struct blm_text line) {
    json_error_t error;
    json_t *object =
        json_loadb(line.at, line.size, JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &error);
    if (!object) {
        if (json_error_code(&error) == json_error_out_of_memory || !error.text[0])
            reading->status = BLOOMLINE_ERROR_MEMORY;
        blm_skip(reading, "not one whole JSON object", line);
        return true;
    }
    const json_t *column = find_column(object, &reading->options);
    if (json_is_array(column)) {
        for (size_t i = 0; i < json_array_size(column); i++)
            read_value(reading, json_array_get(column, i), blm_text_of(""));
    } else if (column) {
        read_value(reading, column, line);
    }
    const bool found = column;
    json_decref(object);
    return found;
}
