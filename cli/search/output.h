/* The forms in which `search` prints a line. */
#ifndef CLI_SEARCH_OUTPUT_H
#define CLI_SEARCH_OUTPUT_H

#include "bloomline/counter.h"
#include "bloomline/search.h"
#include "support/text.h"

struct output {
    const bloomline_blocklist *blocklist;
    bool file_names, line_numbers, explain, json, only_matching;
    bool colour;
    bool escape; /* control characters, since a log is strangers' text and this is a terminal */
};

struct found_line {
    const char *file;
    uint64_t number;
    struct blm_text text; /* without its LF, which follows it */
    const bloomline_search_hit *hits;
    size_t hit_count;
    const char *base; /* what the hits' offsets count from */
};

/* Whether a line is printed just as it was read. */
bool output_is_plain(const struct output *output);

void print_found_line(const struct output *output, const struct found_line *line);

void print_line_count(const struct output *output, const char *file, uint64_t count);

void print_entry_count(const struct output *output, const bloomline_counter_row *row);

#endif
