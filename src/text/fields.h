/* What text/heading.c needs of text/rows.c. */
#ifndef BLM_TEXT_FIELDS_H
#define BLM_TEXT_FIELDS_H

#include "text/table.h"

/* Those that a text may show by itself. Only with these, or LF, do quotes count. */
#define BLM_DELIMITERS ",;\t|"

struct blm_field {
    struct blm_text text; /* without its quotes and padding */
    bool escaped;         /* it has doubled quotes or line ends */
};

/* Returns the delimiter or the LF after the field that starts at `at`, or else, for a quote that
 * is not closed properly, NULL. A quote that more text may close gives `end`. */
const char *blm_read_field(struct blm_field *out, const struct blm_table *table, const char *at,
                           const char *end);

/* The size of the text without a last row that ends within quotes. */
size_t blm_size_of_whole_rows(const struct blm_table *table, struct blm_text text);

#endif
