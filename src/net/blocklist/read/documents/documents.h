/* The forms of a JSON object. To add one, write a blm_document_form and give it a row in json.c. */
#ifndef BLM_BLOCKLIST_DOCUMENTS_H
#define BLM_BLOCKLIST_DOCUMENTS_H

#include "net/blocklist/read/reading.h"

/* Reads an object of its form, reports what it skips, and returns true. For any other object it
 * does nothing. */
typedef bool blm_document_form(struct blm_reading *reading, struct blm_text object);

blm_document_form blm_read_stix;                                  /* stix.c */
blm_document_form blm_read_misp_event, blm_read_warning_list;     /* misp.c */
blm_document_form blm_read_snitch_rules, blm_read_sing_box_rules; /* rules.c */

/* What a string says, until the next call; empty for a bad escape or a missing value. */
static inline struct blm_text blm_json_string(struct blm_reading *reading, struct blm_text value) {
    char *room = blm_room(reading, value.size);
    const struct blm_text text = room ? blm_json_text(value, room) : (struct blm_text){0};
    return text.at ? text : blm_text_of("");
}

static inline bool blm_json_is_true(struct blm_text value) {
    return blm_is_word_in(blm_unwrap(value), "true 1");
}

/* As blm_json_next, but a value that is no array is its own only element. */
static inline bool blm_json_next_of(struct blm_text value, struct blm_json_item *item) {
    if (blm_json_is(value, '[')) return blm_json_next(value, item);
    const bool is_first = value.size && !item->value.at;
    item->value = value;
    return is_first;
}

#endif
