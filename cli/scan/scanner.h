/* Matches chunks of a capture, and writes and counts what is selected. */
#ifndef SCAN_SCANNER_H
#define SCAN_SCANNER_H

#include "common/selection.h"
#include "scan/capture/writer.h"
#include "scan/logged_flows.h"
#include "scan/narrow.h"
#include "scan/output.h"
#include "scan/pending_lines.h"
#include "scan/stats.h"
#include "scan/summary.h"

enum { SCAN_BURST = 4096 };

/* A file or an interface. */
struct origin {
    const char *name;
    uint64_t packets; /* read from it so far */
};

/* The part of a run that is being matched. */
struct burst {
    struct run run;
    const struct origin *origin;
    struct pending_lines *lines;
    uint64_t times[SCAN_BURST];
    uint32_t full_sizes[SCAN_BURST];

    /* With a BPF expression, `run` has only the packets that pass it. */
    bool narrowed;
    const void *packets[SCAN_BURST];
    uint32_t sizes[SCAN_BURST];
    uint16_t places[SCAN_BURST]; /* that they had before */
};

struct scanner {
    /* The caller sets these and zeroes the rest. */
    const char *list_path;
    bloomline_blocklist *list;
    bloomline_tracker *tracker;
    struct logged_flows *logged_flows; /* NULL for a line a packet */
    struct narrower narrower;          /* of files; no expression for none */
    uint64_t fields;
    bool needs_times, names_origins, summarises;
    bool log_is_on_terminal;
    struct selection selection;
    hit_format *format; /* NULL for no lines */
    struct output log, capture;
    struct stats stats;

    uint64_t packets_read; /* the numbering; it includes what the narrower leaves out */
    uint64_t packets, not_ip, undecoded;
    uint64_t unsupported; /* of the undecoded ones, for their link type */
    bool live;
    uint64_t dropped;
    bool failed; /* for a reason that another capture would not change */

    bloomline_counter *summary;
    struct writer writer;
    struct burst burst;
    struct pending_lines lines; /* for scanner_take */
};

/* With `flush`, the output does not wait for more. Reports an error, and sets scanner->failed. */
void scanner_take(struct scanner *scanner, struct origin *origin, const struct chunk *chunk,
                  bool flush);

/* The same in two steps, between which the caller writes the lines to the log. */
void scanner_match(struct scanner *scanner, struct origin *origin, const struct chunk *chunk,
                   struct pending_lines *lines);
void scanner_check_outputs(struct scanner *scanner, bool flush);

#endif
