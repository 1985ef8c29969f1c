/* Makes a batch of a chunk: finds its lines or records, and their keys. For common/lines.c. */
#ifndef CLI_BATCH_H
#define CLI_BATCH_H

#include "common/chunks.h"
#include "common/picking.h"

/* One thread's memory. Start it zeroed. */
struct batch_maker {
    struct line_chunk chunk;
    struct line_batch batch;
    uint64_t line_count; /* blank ones too */
    struct picking picking;
    bloomline_status hashing;
    size_t misfit; /* the key at which the hashing failed */

    size_t room; /* for lines */
    void *arrays, *scratch;
};

/* Makes maker->batch of maker->chunk. Returns false without memory. */
bool make_batch(struct batch_maker *maker, const struct line_job *job);
void free_batch_maker(struct batch_maker *maker, const struct line_job *job);

/* What the batches of a file add up to. */
struct file_tally {
    uint64_t lines, records, lacking, first_lacking_line;
};

/* These two go in input order, before and after the batch's step. The second returns false after
 * reporting what ended the batch early. */
void number_batch(struct batch_maker *maker, struct file_tally *tally);
bool judge_batch(const struct batch_maker *maker, const struct line_job *job,
                 struct file_tally *tally);

#endif
