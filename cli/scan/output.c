#include "scan/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/files.h"
#include "common/report.h"
#include "common/stored.h"
#include "scan/signals.h"

/* How long a stopping scan waits for a reader that takes nothing. */
enum { PATIENCE_MILLISECONDS = 2000 };

static const char *name_of(const struct output *output) {
    return is_standard(output->path) ? "standard output" : output->path;
}

/* stdio would give up at the first interruption, and lose its buffer. */
static ssize_t write_patiently(void *cookie, const char *data, size_t size) {
    struct output *output = cookie;
    if (!mapped_file_is_intact()) return 0;
    interrupt_this_thread();
    uint64_t deadline = 0;
    for (size_t done = 0; done < size && !output->abandoned;) {
        const ssize_t written = write(fileno(output->target), data + done, size - done);
        if (written > 0) {
            done += (size_t)written;
            deadline = 0;
        } else if (errno != EINTR) {
            output->error = errno;
            return 0;
        } else if (stop_signal()) {
            if (!deadline) deadline = milliseconds_now() + PATIENCE_MILLISECONDS;
            output->abandoned = milliseconds_now() >= deadline;
        }
    }
    return (ssize_t)size;
}

bool output_open(struct output *output) {
    if (!output->path || output->target) return true;
    if (!(output->target = open_output(output->path, output->appends ? "a" : "w"))) return false;
    /* Otherwise a log that is rotated by truncation would go on after a hole. */
    if (output->is_log && !is_standard(output->path))
        fcntl(fileno(output->target), F_SETFL, O_APPEND);
    output->file = fopencookie(output, "w", (cookie_io_functions_t){.write = write_patiently});
    if (!output->file) {
        fail_status(name_of(output), BLOOMLINE_ERROR_MEMORY);
        return false;
    }
    setvbuf(output->file, output->buffer, _IOFBF, sizeof output->buffer);
    __fsetlocking(output->file, FSETLOCKING_BYCALLER); /* threads use it only in their turn */
    return true;
}

bool output_check(struct output *output, bool flush) {
    if (!output->file || (!(flush && fflush(output->file)) && !ferror(output->file))) return true;
    if (output->error) fail("%s: %s", name_of(output), strerror(output->error));
    __fpurge(output->file);
    fclose(output->file);
    output->file = NULL;
    return false;
}

bool output_close(struct output *output) {
    bool whole = output_check(output, true);
    if (output->file) fclose(output->file);
    if (output->target && fclose(output->target) != 0 && whole) {
        fail_status(name_of(output), BLOOMLINE_ERROR_IO);
        whole = false;
    }
    output->file = output->target = NULL;
    if (output->abandoned)
        fail("%s: it was blocked when the scan stopped, so its end is missing", name_of(output));
    return whole && !output->abandoned;
}

/* Only files are rotated, and opening a pipe again could block. */
void output_reopen(struct output *output) {
    struct stat named;
    if (!output->file || is_standard(output->path) ||
        (stat(output->path, &named) == 0 && !S_ISREG(named.st_mode)))
        return;
    fflush(output->file);
    FILE *fresh = fopen(output->path, "a");
    if (!fresh) {
        warn("%s: %s; keeping the old log", output->path, strerror(errno));
        return;
    }
    fclose(output->target);
    output->target = fresh;
}
