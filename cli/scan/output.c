#include "scan/output.h"

#include <stdio_ext.h>
#include <string.h>
#include <unistd.h>

#include "common/report.h"

static bool is_standard(const struct output *output) {
    return strcmp(output->path, "-") == 0;
}

static bool report(const struct output *output) {
    fail_status(is_standard(output) ? "standard output" : output->path, BLOOMLINE_ERROR_IO);
    return false;
}

/* Standard output gets a stream of its own, so that its buffer can end with the scan. */
bool output_open(struct output *output) {
    if (!output->path || output->file) return true;
    output->file =
        is_standard(output) ? fdopen(dup(STDOUT_FILENO), "wb") : fopen(output->path, "wb");
    if (!output->file) return report(output);
    setvbuf(output->file, output->buffer, _IOFBF, sizeof output->buffer);
    __fsetlocking(output->file, FSETLOCKING_BYCALLER); /* threads use it only in their turn */
    return true;
}

bool output_check(struct output *output, bool flush) {
    if (!output->file || (!(flush && fflush(output->file)) && !ferror(output->file))) return true;
    report(output);
    fclose(output->file);
    output->file = NULL;
    return false;
}

bool output_close(struct output *output) {
    if (!output_check(output, true)) return false;
    FILE *file = output->file;
    output->file = NULL;
    return !file || fclose(file) == 0 || report(output);
}
