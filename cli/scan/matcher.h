/* Selects the packets of chunks, on one thread. It writes nothing, but notes what it finds. */
#ifndef SCAN_MATCHER_H
#define SCAN_MATCHER_H

#include "scan/capture/chunk.h"
#include "scan/pending_lines.h"
#include "scan/stats.h"

enum { SCAN_BURST = 4096 };

/* What all matchers of a scan go by. Zeros mean the defaults. */
struct criteria {
    bloomline_blocklist *list;
    const char *expression; /* of BPF, for files */
    uint64_t fields;
    bool invert, follows_flows;
    bool makes_lines, line_a_flow, notes_entries;
    uint64_t max_flows, max_messages;
    uint64_t flow_timeout; /* milliseconds */
};

struct counts {
    uint64_t read; /* the numbering; it includes what the expression leaves out */
    uint64_t packets, selected, not_ip, undecoded;
    uint64_t unsupported; /* of the undecoded ones, for their link type */
};

/* Of one chunk. Start it zeroed. */
struct findings {
    size_t run_count;           /* all of the chunk's, unless matching failed */
    struct blm_vector selected; /* a bitmap for each of those runs */
    struct blm_vector entries;  /* the bloomline_entry_id of each hit */
    struct pending_lines lines;
    struct counts counts;
    uint32_t unsupported_link; /* the first */
    bool out_of_memory;
};

void findings_destroy(struct findings *findings);

struct matcher;

/* The criteria must outlive it. Returns NULL after reporting an error. */
struct matcher *matcher_new(const struct criteria *criteria);

/* NULL is fine. */
void matcher_free(struct matcher *matcher);

/* Chunks must come in order. Returns false after reporting an error. */
bool matcher_run(struct matcher *matcher, const struct chunk *chunk, struct findings *findings);

/* Call it when the list has changed. */
void matcher_forget_flows(struct matcher *matcher);

void matcher_add_forgotten(const struct matcher *matcher, struct forgotten *total);

#endif
