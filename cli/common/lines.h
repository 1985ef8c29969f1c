/* Streams the lines of files, in batches, through several threads.
 * A line is its bytes without LF or CRLF and without a leading BOM. Blank lines are skipped. */
#ifndef CLI_LINES_H
#define CLI_LINES_H

#include "bloomline.h"
#include "common/options.h"

struct line_batch {
    const char *file;
    size_t count;              /* never 0 */
    const void *const *starts; /* not NUL-terminated */
    const size_t *sizes;
    bloomline_keys keys; /* the same lines */
    uint64_t *bitmap;    /* scratch: a bit a line */
    void *scratch;       /* scratch: line_job.scratch_per_line bytes a line */
};

/* A step returns false after it has reported an error, which ends the run. */
typedef bool line_step(void *context, const struct line_batch *batch);

struct line_job {
    void *context;
    line_step *in_parallel; /* or NULL: first, on any thread, beside other batches */
    line_step *in_order;    /* then this, one batch at a time, in input order */
    unsigned threads;       /* 0: all cores */
    size_t scratch_per_line;
    size_t chunk_size; /* input bytes a batch, at most, unless one line is longer; 0: 256 KiB */
};

/* Reads the files in order; none, or "-", is standard input. A slow pipe gets short batches rather
 * than a wait, and the output is flushed after each. Returns false after reporting an error. */
bool run_lines(struct operands files, const struct line_job *job);

#endif
