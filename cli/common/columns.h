/* The options that say what the keys of a text are. */
#ifndef CLI_COLUMNS_H
#define CLI_COLUMNS_H

#include "common/options.h"
#include "text/choice.h"

/* All zeros: the key is a whole line of text. */
struct columns {
    struct blm_choice choice;
    bool binary;
    bool one_key;         /* set by a command that cannot take several keys from a record */
    bool takes_documents; /* set by one that has no use for a lone record, and so can wait */
};

static inline bool has_columns(const struct columns *columns) {
    const struct blm_choice *choice = &columns->choice;
    return choice->count || choice->delimiter || choice->has_header || choice->quoting;
}

/* How many fields make one key. */
static inline size_t key_width(const struct columns *columns) {
    return columns->choice.together ? columns->choice.count : 1;
}

option_parser parse_column, parse_columns;   /* struct blm_choice */
option_parser parse_delimiter;               /* char */
option_parser parse_quotes, parse_no_quotes; /* enum blm_quoting */

/* clang-format off */
#define BINARY_OPTION(columns)                                                                     \
    {0, "binary", NULL, "take the bytes as they are, even if they are not text", parse_flag,       \
     &(columns)->binary}

#define COLUMN_OPTIONS(columns)                                                                    \
    {0, "column", "NAME", "the key is this column (name or number) or JSON key", parse_column,     \
     &(columns)->choice},                                                                          \
    {0, "delimiter", "CHAR", "what separates fields (default: detect , ; | or tab)",               \
     parse_delimiter, &(columns)->choice.delimiter},                                               \
    {0, "header", NULL, "with a column's number: the first row is a header", parse_flag,           \
     &(columns)->choice.has_header},                                                               \
    {0, "no-quotes", NULL, "a quote in a field is an ordinary character", parse_no_quotes,         \
     &(columns)->choice.quoting},                                                                  \
    {0, "quotes", NULL, "a quoted field may hold lines that look like rows", parse_quotes,         \
     &(columns)->choice.quoting},                                                                  \
    BINARY_OPTION(columns)

/* For a command that can also hash tuples. */
#define TUPLE_AND_COLUMN_OPTIONS(columns)                                                          \
    {0, "columns", "A,B", "the key is these columns together", parse_columns, &(columns)->choice}, \
    COLUMN_OPTIONS(columns)
/* clang-format on */

#endif
