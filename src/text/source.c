/* Bytes pass from where they are stored through two stages, which unpack and decode them. A stage
 * that finds them plain passes them on without a copy. */
#include "text/source.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "text/codecs.h"

enum { BUFFER_SIZE = 64 << 10, LARGEST_READ = 1 << 30 };

typedef ssize_t read_function(struct blm_source *source, void *to, size_t size, int milliseconds);

struct stage {
    read_function *read_below;
    const struct blm_codec *(*find_codec)(struct blm_text start); /* NULL once it has been asked */
    const struct blm_codec *codec;
    void *state;
    bool in_member, may_have_output;
    struct blm_text held; /* read from below, and not yet used */
    char *buffer;
};

struct blm_source {
    int descriptor, stop; /* or -1 */
    FILE *stream;
    struct blm_text memory;
    uint64_t file_size, bytes_read;
    bool ended;
    struct stage unpacking, decoding;
    struct blm_problem problem;
    char buffers[2][BUFFER_SIZE];
};

bool blm_set_problem(struct blm_problem *problem, bloomline_status status, const char *advice,
                     const char *format, ...) {
    if (problem->status != BLOOMLINE_OK) return false;
    *problem = (struct blm_problem){.status = status, .cause = errno, .advice = advice};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem->reason, sizeof problem->reason, format, arguments);
    va_end(arguments);
    return false;
}

/* ---- The bytes as they are stored ---- */

static bool wait_for_stored(const struct blm_source *source, int milliseconds) {
    if (source->descriptor < 0 || source->file_size || source->ended) return true;
    struct pollfd waits[2] = {{source->descriptor, POLLIN, 0}, {source->stop, POLLIN, 0}};
    int ready;
    do ready = poll(waits, 2, milliseconds);
    while (ready < 0 && errno == EINTR);
    return ready != 0 && !waits[1].revents;
}

static ssize_t take_held(struct blm_text *held, void *to, size_t size) {
    size = blm_min(size, held->size);
    if (size) memcpy(to, held->at, size);
    *held = blm_from(*held, size);
    return (ssize_t)size;
}

static ssize_t read_stored(struct blm_source *source, void *to, size_t size, int milliseconds) {
    if (source->ended) return 0;
    ssize_t got;
    if (source->stream) {
        got = (ssize_t)fread(to, 1, size, source->stream);
        if (ferror(source->stream)) got = -1;
    } else if (source->descriptor < 0) {
        got = take_held(&source->memory, to, size);
    } else {
        do {
            if (!wait_for_stored(source, milliseconds)) return BLM_READ_NOTHING_YET;
            got = read(source->descriptor, to, size);
        } while (got < 0 && (errno == EINTR || errno == EAGAIN));
    }
    if (got < 0) blm_set_problem(&source->problem, BLOOMLINE_ERROR_IO, NULL, "%s", strerror(errno));
    if (got > 0) source->bytes_read += (size_t)got;
    source->ended = got == 0;
    return got;
}

/* ---- A stage ---- */

static ssize_t hold_more(struct blm_source *source, struct stage *stage, int milliseconds) {
    struct blm_text *held = &stage->held;
    if (held->size) memmove(stage->buffer, held->at, held->size);
    held->at = stage->buffer;
    const ssize_t got = stage->read_below(source, stage->buffer + held->size,
                                          BUFFER_SIZE - held->size, milliseconds);
    if (got > 0) held->size += (size_t)got;
    return got;
}

static void fail_step(struct blm_source *source, const char *name, enum blm_step step) {
    struct blm_problem *problem = &source->problem;
    if (step == BLM_STEP_NO_MEMORY)
        blm_set_problem(problem, BLOOMLINE_ERROR_MEMORY, NULL,
                        "not enough memory to read the %s data", name);
    else if (step == BLM_STEP_WINDOW_TOO_LARGE)
        blm_set_problem(problem, BLOOMLINE_ERROR_LIMIT, NULL,
                        "the %s data needs a window of more than the limit of 2 GiB", name);
    else
        blm_set_problem(problem, BLOOMLINE_ERROR_INPUT, NULL, "the %s data is truncated or damaged",
                        name);
}

static ssize_t run_codec(struct blm_source *source, struct stage *stage, void *to, size_t size,
                         int milliseconds) {
    for (;;) {
        struct blm_flow flow = {stage->held, to, size};
        if (flow.in.size || stage->may_have_output) {
            const enum blm_step step = stage->codec->step(stage->state, &flow);
            const bool has_moved = flow.in.size < stage->held.size;
            stage->held = flow.in;
            stage->in_member = step == BLM_STEP_WITHIN;
            stage->may_have_output = stage->in_member && !flow.room;
            if (step > BLM_STEP_BETWEEN) fail_step(source, stage->codec->name, step);
            if (flow.room < size) return (ssize_t)(size - flow.room);
            if (step > BLM_STEP_BETWEEN) return BLM_READ_FAILED;
            if (has_moved) continue;
        }
        const ssize_t got = hold_more(source, stage, milliseconds);
        if (got > 0) continue;
        if (got < 0 || !stage->in_member) return got;
        fail_step(source, stage->codec->name, BLM_STEP_DAMAGED);
        return BLM_READ_FAILED;
    }
}

static ssize_t read_stage(struct blm_source *source, struct stage *stage, void *to, size_t size,
                          int milliseconds) {
    /* No signature holds an LF, so a short line from a pipe is not held up. */
    while (stage->find_codec) {
        const ssize_t got = hold_more(source, stage, milliseconds);
        if (got < 0) return got;
        if (got && stage->held.size < BLM_LONGEST_SIGNATURE && !blm_has(stage->held, '\n'))
            continue;
        stage->codec = stage->find_codec(stage->held);
        stage->find_codec = NULL;
        if (stage->codec && !(stage->state = calloc(1, stage->codec->state_size)))
            fail_step(source, stage->codec->name, BLM_STEP_NO_MEMORY);
    }
    if (!stage->codec && stage->held.size) return take_held(&stage->held, to, size);
    if (source->problem.status != BLOOMLINE_OK) return BLM_READ_FAILED;
    return stage->codec ? run_codec(source, stage, to, size, milliseconds)
                        : stage->read_below(source, to, size, milliseconds);
}

static ssize_t read_unpacked(struct blm_source *source, void *to, size_t size, int milliseconds) {
    return read_stage(source, &source->unpacking, to, size, milliseconds);
}

static void end_stage(struct stage *stage) {
    if (stage->state) stage->codec->end(stage->state);
    free(stage->state);
}

/* ---- The interface ---- */

struct blm_source *blm_source_of_memory(const void *data, size_t size) {
    struct blm_source *source = malloc(sizeof *source);
    if (!source) return NULL;
    memset(source, 0, offsetof(struct blm_source, buffers));
    source->descriptor = source->stop = -1;
    source->memory = (struct blm_text){size ? data : "", size};
    source->unpacking = (struct stage){
        .read_below = read_stored, .find_codec = blm_find_packing, .buffer = source->buffers[0]};
    source->decoding = (struct stage){.read_below = read_unpacked, .buffer = source->buffers[1]};
    return source;
}

struct blm_source *blm_source_of_stream(FILE *stream) {
    struct blm_source *source = blm_source_of_memory(NULL, 0);
    if (source) source->stream = stream;
    return source;
}

struct blm_source *blm_source_of_descriptor(int descriptor) {
    struct blm_source *source = blm_source_of_memory(NULL, 0);
    if (!source) {
        close(descriptor);
        return NULL;
    }
    source->descriptor = descriptor;
    struct stat file;
    if (fstat(descriptor, &file) != 0) return source;
    if (S_ISREG(file.st_mode)) source->file_size = (uint64_t)file.st_size;
#ifdef F_SETPIPE_SZ
    if (S_ISFIFO(file.st_mode)) fcntl(descriptor, F_SETPIPE_SZ, 1 << 20); /* fewer, larger reads */
#endif
    return source;
}

void blm_close_source(struct blm_source *source) {
    if (!source) return;
    end_stage(&source->unpacking);
    end_stage(&source->decoding);
    if (source->descriptor >= 0) close(source->descriptor);
    free(source);
}

void blm_source_decode_text(struct blm_source *source) {
    if (!source->bytes_read) source->decoding.find_codec = blm_find_encoding;
}

void blm_source_stop_on(struct blm_source *source, int descriptor) {
    source->stop = descriptor;
}

ssize_t blm_read_source(struct blm_source *source, void *to, size_t size, int milliseconds) {
    return read_stage(source, &source->decoding, to, blm_min(size, LARGEST_READ), milliseconds);
}

bool blm_source_wait(struct blm_source *source, int milliseconds) {
    return source->unpacking.held.size || source->unpacking.may_have_output ||
           source->decoding.held.size || source->problem.status != BLOOMLINE_OK ||
           wait_for_stored(source, milliseconds);
}

struct blm_problem *blm_source_problem(struct blm_source *source) {
    return &source->problem;
}

uint64_t blm_source_file_size(const struct blm_source *source) {
    return source->file_size;
}

double blm_source_share_done(const struct blm_source *source) {
    return source->file_size ? (double)source->bytes_read / (double)source->file_size : -1;
}
