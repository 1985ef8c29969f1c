/* A whole scan: its matchers, and the outputs and counts that their findings go to. */
#ifndef SCAN_SCANNER_H
#define SCAN_SCANNER_H

#include <stdatomic.h>

#include "scan/capture/writer.h"
#include "scan/matcher.h"
#include "scan/summary.h"

/* The most sockets that the kernel shares an interface's packets between. */
enum { MOST_THREADS = 256 };

/* A file or an interface. */
struct origin {
    const char *name;
    uint64_t packets; /* read from it so far */
};

struct scanner {
    /* The caller sets these and zeroes the rest. */
    const char *list_path;
    struct criteria criteria;
    unsigned threads;
    struct matcher *matchers[MOST_THREADS]; /* one a thread on interfaces, and one for files */
    size_t matcher_count;
    bloomline_counter *summary; /* or NULL */
    bool names_origins, log_is_on_terminal;
    hit_format *format; /* NULL for no lines */
    struct output log, capture;
    struct stats stats;
    struct writer writer;

    struct counts counts;
    bool live;
    uint64_t dropped;
    atomic_bool failed; /* for a reason that another capture would not change */
};

/* Each of these reports its errors, and sets scanner->failed. */

/* Threads with a matcher each may do this at once. */
void scanner_match(struct scanner *scanner, size_t matcher, const struct chunk *chunk,
                   struct findings *findings);

/* Counts the findings, writes their packets, and numbers their lines. */
void scanner_record(struct scanner *scanner, struct origin *origin, const struct chunk *chunk,
                    struct findings *findings);

/* Then writes those lines. With `flush`, the outputs do not wait for more. */
void scanner_log(struct scanner *scanner, struct findings *findings, bool flush);

void scanner_check_outputs(struct scanner *scanner, bool flush);

#endif
