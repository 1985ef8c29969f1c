/* Whole-file input and output. On BLOOMLINE_ERROR_IO, errno says why. */
#ifndef BLM_FILE_H
#define BLM_FILE_H

#include "bloomline.h"
#include "support/bytes.h"

/* Makes the pieces, in order, the file's contents; see bloomline_save for the promises. */
bloomline_status blm_file_replace(const char *path, const struct blm_slice *pieces, size_t count);

/* The same for contents that `write_all` sends to blm_file_write. Its failure is passed on. */
typedef bloomline_status blm_file_writer(void *context, int descriptor);
bloomline_status blm_file_replace_by(const char *path, blm_file_writer *write_all, void *context);
bloomline_status blm_file_write(int descriptor, const void *data, size_t size);

/* Names the file that blm_file_replace would now write and then rename to `path`, so that a signal
 * handler can delete it. `out` has PATH_MAX bytes. */
bool blm_file_name_temporary(char *out, const char *path);

/* Reads exactly `size` bytes, or reports BLOOMLINE_ERROR_TRUNCATED. */
bloomline_status blm_file_read(int descriptor, void *to, size_t size);

struct blm_mapping {
    const uint8_t *data; /* NULL for an empty file */
    size_t size;
};

/* Maps a regular file read-only. */
bloomline_status blm_file_map(struct blm_mapping *out, const char *path);
void blm_file_unmap(struct blm_mapping mapping);

/* Closes without disturbing errno. */
void blm_file_close(int descriptor);

#endif
