/* Which columns of a table, or keys of JSON, are wanted. */
#ifndef BLM_TEXT_CHOICE_H
#define BLM_TEXT_CHOICE_H

#include <stdbool.h>
#include <stddef.h>

enum { BLM_MOST_COLUMNS = 16 };

enum blm_quoting {
    BLM_QUOTES_IF_SURE, /* as in CSV, but one that seems to swallow rows is a fault */
    BLM_QUOTES_ALWAYS,
    BLM_QUOTES_NEVER /* quotes and spaces are ordinary characters */
};

struct blm_choice {
    const char *names[BLM_MOST_COLUMNS]; /* in any letter case; for a table also numbers from 1 */
    size_t count;                        /* 0: the first field */
    bool together;   /* all are wanted; otherwise they are alternatives, and two are a fault */
    char delimiter;  /* 0: as the text shows */
    bool has_header; /* for numbers */
    enum blm_quoting quoting;
};

#endif
