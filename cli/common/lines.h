/* Streams the lines of files, in batches, through several threads.
 * A line is its bytes without LF or CRLF and without a leading BOM. Blank lines are skipped. */
#ifndef CLI_LINES_H
#define CLI_LINES_H

#include "bloomline.h"
#include "common/columns.h"
#include "support/text.h"

/* With line_job.columns, a "line" here is a whole record. One that has several keys is listed
 * once for each. */
struct line_batch {
    const char *file;
    size_t count;              /* 0 only with line_job.columns or whole_chunks */
    const void *const *starts; /* not NUL-terminated */
    const size_t *sizes;
    const void *const *key_starts; /* each line's key as text, or its first field */
    const size_t *key_sizes;
    bloomline_keys keys;    /* the same keys, or for line_job.hashed their hashes */
    const uint64_t *hashes; /* for line_job.hashed */
    uint64_t *bitmap;       /* scratch: a bit a line */
    void *scratch;          /* as the job asks; both steps of a batch get the same */

    struct blm_text header;         /* in the first batch of a file that has one; else empty */
    const struct blm_text *keyless; /* the records whose key is empty, null or missing */
    size_t keyless_count;
    bool has_several; /* a record is listed more than once */

    /* The lines as the file has them, without its BOM. An LF ends it, and 64 zeros follow. */
    const char *text;
    size_t text_size;
    bool starts_file, ends_file;
    uint64_t lines_before; /* in the file; known in the in_order step, but not for whole_chunks */
};

/* A step returns false after it has reported an error, which ends the run. */
typedef bool line_step(void *context, const struct line_batch *batch);

struct line_job {
    void *context;
    line_step *in_parallel; /* or NULL: first, on any thread, beside other batches */
    line_step *in_order;    /* then this, one batch at a time, in input order */
    unsigned threads;       /* 0: all cores */
    size_t scratch_per_line;
    size_t scratch_per_worker;         /* starts as zeros, and lasts from batch to batch */
    void (*end_worker)(void *scratch); /* or NULL */
    size_t chunk_size; /* input bytes a batch, unless one record is longer; 0: 256 KiB */
    /* For steps that find the lines themselves: a batch has only its text, which may be empty, and
     * every file that opens has a batch that starts it and one that ends it. */
    bool whole_chunks;
    bool keep_going; /* a file that cannot be read fails the run only after the others are read */

    struct columns columns; /* COLUMN_OPTIONS(&job.columns) fills it */
    /* Hashes the keys on all threads. One that is not of the type ends the run, with a message. */
    bool hashed;
    bloomline_kind kind;
    bloomline_key_type key_type;
    uint64_t seed;
    const char *tuple_columns; /* for tuples: what the filter has recorded */

    int stop_event; /* 0, or an eventfd that ends the run early, and in silence, once it is written
                     */
};

/* Reads the files in order, unpacking them; none, or "-", is standard input. A slow pipe gets
 * short batches rather than a wait, and the output is flushed after each. Returns false after
 * reporting an error. */
bool run_lines(struct operands files, const struct line_job *job);

/* Moves the start of a batch, with `keys`, to another: its header or a line, and as many more lines
 * as fit in `size` bytes with their LFs. The two share their scratch. */
struct line_batch take_from_batch(struct line_batch *batch, size_t size);

#endif
