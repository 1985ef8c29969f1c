/* JSON, read where it lies: nothing is allocated, and a number keeps its digits. A value is its
 * text, quotes and brackets included, and must lie in a chunk from text/lines.h. */
#ifndef BLM_TEXT_JSON_H
#define BLM_TEXT_JSON_H

#include "support/text.h"
#include "text/choice.h"

enum { BLM_JSON_DEEPEST = 200 };

/* Whether a text that starts so is JSON, and not a title or a rule in brackets. */
bool blm_json_starts(struct blm_text text);

/* Checks the first value of *text, and takes it off with the space around it. If it is bad or too
 * deep, this gives an empty text, and *text starts at the fault. */
struct blm_text blm_json_take(struct blm_text *text);

/* ---- Values that were checked. An empty text stands for one that is missing. ---- */

BLM_INLINE bool blm_json_is(struct blm_text value, char opener /* one of {[" */) {
    return value.size && value.at[0] == opener;
}

/* Steps through an object or an array, and gives nothing for any other value:
 *     for (struct blm_json_item item = {0}; blm_json_next(value, &item);) */
struct blm_json_item {
    struct blm_text name; /* in an object: a string, with its quotes */
    struct blm_text value;
};
bool blm_json_next(struct blm_text container, struct blm_json_item *item);

/* Whether the value is this string, in any letter case. */
bool blm_json_equals(struct blm_text value, const char *string);

/* The first member with this name. */
struct blm_text blm_json_member(struct blm_text object, const char *name);

/* What a string says, or a number or a word as it stands. A string with escapes is written to
 * `room`, which has the value's size. `at` is NULL for a bad escape and for any other value. */
struct blm_text blm_json_text(struct blm_text value, char *room);

/* ---- The chosen keys ---- */

struct blm_json_search {
    const struct blm_choice *choice;
    bool every_depth; /* for a whole document: also look within an object that has the key */
    /* Gets each value, or each element if it is an array, but no null. */
    void (*visit)(void *context, size_t name, struct blm_text value);
    void *context;
    size_t found_count; /* it grows with each key, even of a null or an empty array */
    bool found_array;
};

enum blm_json_outcome { BLM_JSON_SEARCHED, BLM_JSON_BAD, BLM_JSON_AMBIGUOUS };

#define BLM_JSON_AMBIGUITY "an object has more than one of the columns"

/* Checks that the text is one object or array, and looks for the keys at any depth. Alternatives
 * are ambiguous if one object has several, unless those are all arrays. */
enum blm_json_outcome blm_json_search(struct blm_json_search *search, struct blm_text text);

/* ---- For text/lines.c ---- */

struct blm_json_splitter {
    size_t depth;
    bool had_array, in_array, in_string, in_escape, after_word, has_text;
};

/* Rewrites the next piece in place, with a line for each object or element. Returns its size. */
size_t blm_json_split(struct blm_json_splitter *splitter, char *text, size_t size);

#endif
