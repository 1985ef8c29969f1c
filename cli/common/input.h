/* The former names of text/source.h, until their last users have moved. */
#ifndef CLI_INPUT_H
#define CLI_INPUT_H

#include <errno.h>

#include "common/files.h"
#include "text/source.h"

#define input blm_source
#define input_open open_input
#define input_close blm_close_source
#define input_wait blm_source_wait
#define input_stop_on blm_source_stop_on
#define input_file_size blm_source_file_size
#define input_share_done blm_source_share_done

static inline ssize_t input_read(struct blm_source *source, void *to, size_t size) {
    const ssize_t got = blm_read_source(source, to, size, -1);
    return got < 0 ? -1 : got;
}

__attribute__((pure, noinline, unused)) static const char *
input_problem(struct blm_source *source) {
    const struct blm_problem *problem = blm_source_problem(source);
    return problem->status ? problem->reason : NULL;
}

static inline ssize_t read_for_stream(void *source, char *to, size_t size) {
    const ssize_t got = input_read(source, to, size);
    if (got < 0) errno = EIO;
    return got;
}

static inline FILE *input_stream(struct blm_source *source) {
    return fopencookie(source, "r", (cookie_io_functions_t){.read = read_for_stream});
}

#endif
