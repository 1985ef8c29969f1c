/* The running counts of scan and guard, and what both say about their tables' room. */
#ifndef SCAN_STATS_H
#define SCAN_STATS_H

#include "bloomline/packet.h"
#include "common/json.h"
#include "common/options.h"
#include "scan/output.h"

/* What was lost for lack of room. */
struct forgotten {
    uint64_t flows, messages, connections;
};

void forgotten_add(struct forgotten *total, const bloomline_tracker *tracker);

/* Names the option that gives more room, for each count that is not 0. */
void forgotten_warn(struct forgotten forgotten);

option_parser parse_table_size; /* uint64_t: the room of a table of flows or messages */

/* Start it zeroed. */
struct stats {
    struct output output; /* without a path, the lines go to standard error */
    uint64_t interval;    /* milliseconds; 0 for no lines */
    uint64_t due;
};

option_parser parse_stats_interval;

#define STATS_OPTIONS(stats)                                                                       \
    {0,                                                                                            \
     "stats",                                                                                      \
     "TIME",                                                                                       \
     "print running counts as JSON every TIME, such as 10s",                                       \
     parse_stats_interval,                                                                         \
     &(stats)->interval},                                                                          \
    {                                                                                              \
        0, "stats-log", "FILE", "write those to FILE, not to standard error", parse_text,          \
            &(stats)->output.path                                                                  \
    }

/* What is wrong with those options, or NULL. */
const char *stats_problem(const struct stats *stats);

/* Opens the output, which the caller reopens and closes. Returns false after reporting an error. */
bool stats_start(struct stats *stats);

/* Milliseconds until the next line: 0 if it is due, and UINT64_MAX if there are none. */
uint64_t stats_wait(const struct stats *stats);

/* The caller puts its own members between these two. The second returns false after reporting an
 * error. */
void stats_begin(struct stats *stats, struct json_line *json);
bool stats_end(struct stats *stats, struct json_line *json, struct forgotten forgotten, bool final);

#endif
