/* Cuts a run of files into chunks of whole lines. */
#ifndef CLI_LINE_READER_H
#define CLI_LINE_READER_H

#include "common/options.h"

enum { MAX_LINE_SIZE = 16 << 20, CHUNK_PADDING = 64 };

struct text_buffer {
    char *data;
    size_t size;
    size_t capacity;
};

struct line_chunk {
    struct text_buffer text; /* ends with LF; CHUNK_PADDING zeros follow */
    const char *file;
    bool from_stream;
    double share_done; /* of the file, or negative if unknown */
};

struct line_reader {
    struct operands files;
    size_t chunk_size;
    int stop_event; /* an eventfd that ends a wait for input */

    size_t files_opened;
    int descriptor; /* -1 between files */
    const char *file;
    uint64_t file_size; /* 0 for a stream */
    uint64_t bytes_read;
    bool at_start;
    struct text_buffer rest; /* the unfinished line after the last chunk */
};

enum read_result { READ_CHUNK, READ_END, READ_FAILED };

/* Apart from its first line, a chunk has at most chunk_size bytes. A failure has been reported. */
enum read_result read_chunk(struct line_reader *reader, struct line_chunk *chunk);

void close_reader(struct line_reader *reader);

#endif
