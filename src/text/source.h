/* The bytes of a file, a pipe or memory, unpacked if they are gzip, zstd, xz or bzip2. */
#ifndef BLM_TEXT_SOURCE_H
#define BLM_TEXT_SOURCE_H

#include <stdio.h>
#include <sys/types.h>

#include "bloomline.h"
#include "support/text.h"

/* Why reading stopped. The status is BLOOMLINE_OK until then. */
struct blm_problem {
    bloomline_status status; /* _INPUT, _LIMIT, _MEMORY or _IO */
    int cause;               /* errno, for _IO */
    char reason[200];
    const char *advice; /* or NULL; it names an option of the command */
};

/* Keeps the first problem, and returns false. */
bool blm_set_problem(struct blm_problem *problem, bloomline_status status, const char *advice,
                     const char *format, ...) __attribute__((format(printf, 4, 5)));

struct blm_source;

/* Each reads nothing yet, and gives NULL without memory. A source closes its descriptor, even if
 * it could not be made; a stream and memory stay the caller's. */
struct blm_source *blm_source_of_descriptor(int descriptor);
struct blm_source *blm_source_of_stream(FILE *stream);
struct blm_source *blm_source_of_memory(const void *data, size_t size);

/* NULL is fine. */
void blm_close_source(struct blm_source *source);

/* Before the first read: what starts with the BOM of UTF-16 is to come out as UTF-8. A read must
 * then have room for a character. Later calls do nothing. */
void blm_source_decode_text(struct blm_source *source);

/* Once `descriptor` is readable, nothing waits any more. */
void blm_source_stop_on(struct blm_source *source, int descriptor);

enum { BLM_READ_FAILED = -1, BLM_READ_NOTHING_YET = -2 };

/* Like read: gives 0 at the end. It waits for up to `milliseconds` (negative: until it is stopped).
 * Packed data that is cut or damaged fails, after what could be unpacked. */
ssize_t blm_read_source(struct blm_source *source, void *to, size_t size, int milliseconds);

/* Waits likewise, and says whether there is something to read. */
bool blm_source_wait(struct blm_source *source, int milliseconds);

/* It lasts until the source is closed. The readers above a source put theirs here too. */
struct blm_problem *blm_source_problem(struct blm_source *source);

/* The size on disk of a regular file behind a descriptor; otherwise 0. */
uint64_t blm_source_file_size(const struct blm_source *source);

/* How much of that file has been read, from 0 to 1; otherwise negative. */
double blm_source_share_done(const struct blm_source *source);

#endif
