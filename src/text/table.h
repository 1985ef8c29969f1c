/* CSV and other delimited fields: finds the header and the delimiter, and reads rows. */
#ifndef BLM_TEXT_TABLE_H
#define BLM_TEXT_TABLE_H

#include "text/choice.h"
#include "text/lines.h"

enum blm_form {
    BLM_FORM_UNKNOWN,  /* before the first chunk, and if there is nothing but comments */
    BLM_FORM_ROWS,     /* for blm_read_row */
    BLM_FORM_JSON,     /* for text/json.h */
    BLM_FORM_NO_COLUMN /* its first lines have none of the chosen columns */
};

/* What the start of a text says. Start it zeroed. */
struct blm_table {
    enum blm_form form;
    char delimiter; /* LF if a row is one field */
    enum blm_quoting quoting;
    bool is_spaced; /* a space follows its delimiters */
    bool is_zeek;
    /* Places from 0: one, or one for each name if they go together. A caller may add more. */
    size_t columns[2 * BLM_MOST_COLUMNS], column_count;
    size_t width;       /* the fields of the header, or else of the first row */
    size_t header_size; /* 0 without a header */
    uint64_t header_hash;
};

/* Both are empty, but in the first chunk. */
struct blm_heading {
    struct blm_text header; /* it may be a comment */
    size_t size;            /* of the titles, comments and header before the first row */
};

/* Replaces `chunk` with the next whole rows, or whole lines if the form is another. The first call
 * fills in `table`. Fails as blm_lines_read does, and if the start can be read in two ways. */
bool blm_table_read(struct blm_table *table, const struct blm_choice *choice,
                    struct blm_lines *lines, struct blm_vector *chunk, struct blm_heading *heading);

enum blm_row_kind {
    BLM_ROW_DATA,
    BLM_ROW_NO_DATA, /* empty fields, a comment that is no row, or the header */
    BLM_ROW_FAULTY
};

struct blm_row {
    struct blm_text text; /* all its lines, without the last line end */
    size_t field_count;
    /* For each of table->columns. `at` is NULL if the row is too short, or Zeek left it unset. */
    struct blm_text values[2 * BLM_MOST_COLUMNS];
    const char *fault, *advice; /* as in blm_problem */
};

/* Reads the row that starts with `line`, as blm_take_line gives it, in a chunk that ends at `end`.
 * A value with escapes is written at *room, which moves on by less than the row's size. */
enum blm_row_kind blm_read_row(struct blm_row *row, const struct blm_table *table,
                               struct blm_text line, const char *end, char **room);

#endif
