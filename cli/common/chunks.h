/* Reads a run of files, one after another, in chunks. For common/lines.c. */
#ifndef CLI_CHUNKS_H
#define CLI_CHUNKS_H

#include "common/lines.h"
#include "text/table.h"

struct line_chunk {
    struct blm_vector text; /* as text/lines.h gives it */
    struct blm_table table; /* with columns */
    struct blm_heading heading;
    const char *file;
    bool starts_file, ends_file, from_stream;
    bool is_json_split;
    bool is_document;  /* the whole file is one JSON object */
    double share_done; /* of the file, or negative if unknown */
};

/* Start it zeroed, but for the first three members. */
struct chunk_reader {
    struct operands files; /* at least one */
    const struct line_job *job;
    int stop_event; /* an eventfd that ends a wait for input */

    bool failed;
    size_t files_opened;
    struct blm_lines lines; /* it has no source between files */
    struct blm_table table;
};

enum read_result { READ_CHUNK, READ_END, READ_FAILED };

/* A failure has been reported. */
enum read_result read_chunk(struct chunk_reader *reader, struct line_chunk *chunk);

#endif
