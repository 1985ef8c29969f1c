#include "guard/hit_log.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/files.h"
#include "common/report.h"
#include "scan/hit_line.h"

/* While this many bytes wait for the writer, hits get no line. */
enum { MOST_PENDING = 4 << 20 };

struct hit_log {
    struct hit_log_settings settings;
    int descriptor;
    pthread_t writer;
    struct blm_vector writing; /* the writer's own */

    pthread_mutex_t lock; /* for all that follows */
    pthread_cond_t changed;
    FILE *stream; /* appends to `pending` */
    struct blm_vector pending;
    uint64_t lines;
    uint64_t second_ends, lines_this_second;
    bool closing;
};

static int open_file(const struct hit_log *log) {
    return open(log->settings.path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY, 0666);
}

static ssize_t append_pending(void *context, const char *text, size_t size) {
    struct hit_log *log = context;
    return blm_vector_append(&log->pending, text, size) ? (ssize_t)size : 0;
}

/* Waits for lines and moves them to log->writing. Returns false at the end. */
static bool take_pending(struct hit_log *log) {
    pthread_mutex_lock(&log->lock);
    while (!log->pending.size && !log->closing) pthread_cond_wait(&log->changed, &log->lock);
    const struct blm_vector taken = log->pending;
    log->pending = log->writing;
    log->pending.size = 0;
    log->writing = taken;
    pthread_mutex_unlock(&log->lock);
    return taken.size;
}

static bool write_taken(const struct hit_log *log) {
    const char *text = log->writing.data;
    for (size_t done = 0; done < log->writing.size;) {
        const ssize_t size = write(log->descriptor, text + done, log->writing.size - done);
        if (size < 0) return false;
        done += (size_t)size;
    }
    return true;
}

static void *write_lines(void *context) {
    struct hit_log *log = context;
    for (bool was_written = true; take_pending(log);) {
        const bool written = write_taken(log);
        if (was_written && !written)
            warn("%s: %s; guarding goes on, but lines are lost",
                 is_standard(log->settings.path) ? "standard output" : log->settings.path,
                 strerror(errno));
        was_written = written;
    }
    return NULL;
}

static void destroy(struct hit_log *log) {
    if (log->stream) fclose(log->stream);
    if (log->descriptor >= 0 && !is_standard(log->settings.path)) close(log->descriptor);
    free(log->pending.data);
    free(log->writing.data);
    free(log);
}

static bool start(struct hit_log *log) {
    log->descriptor = is_standard(log->settings.path) ? STDOUT_FILENO : open_file(log);
    if (log->descriptor < 0) return false;
    log->stream = fopencookie(log, "w", (cookie_io_functions_t){.write = append_pending});
    if (!log->stream) return false;
    errno = pthread_create(&log->writer, NULL, write_lines, log);
    return errno == 0;
}

struct hit_log *hit_log_open(const struct hit_log_settings *settings) {
    struct hit_log *log = malloc(sizeof *log);
    if (log) {
        *log = (struct hit_log){
            .settings = *settings,
            .lock = PTHREAD_MUTEX_INITIALIZER,
            .changed = PTHREAD_COND_INITIALIZER,
        };
        if (start(log)) return log;
    }
    fail("%s: %s", settings->path, strerror(errno));
    if (log) destroy(log);
    return NULL;
}

static bool has_room(struct hit_log *log) {
    const uint64_t now = milliseconds_now();
    if (now >= log->second_ends) {
        log->second_ends = now + 1000;
        log->lines_this_second = 0;
    }
    return log->pending.size < MOST_PENDING && log->lines_this_second++ < log->settings.rate;
}

void hit_log_add(struct hit_log *log, const void *packet, size_t size, uint32_t link,
                 const bloomline_packet_hit *hit) {
    if (!log->settings.rate) return;
    pthread_mutex_lock(&log->lock);
    if (has_room(log)) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        const struct hit_line line = {
            .number = ++log->lines,
            .time = {(uint64_t)now.tv_sec, (uint64_t)now.tv_nsec},
            .packet = packet,
            .size = size,
            .link = link,
            .hit = hit,
            .list = hit->blocklist,
        };
        (log->settings.json ? hit_line_json : hit_line_text)(log->stream, &line);
        fflush(log->stream);
        pthread_cond_signal(&log->changed);
    }
    pthread_mutex_unlock(&log->lock);
}

void hit_log_reopen(struct hit_log *log) {
    if (is_standard(log->settings.path)) return;
    const int fresh = open_file(log);
    if (fresh < 0 || dup3(fresh, log->descriptor, O_CLOEXEC) < 0)
        warn("%s: %s; keeping the old log", log->settings.path, strerror(errno));
    if (fresh >= 0) close(fresh);
}

void hit_log_close(struct hit_log *log) {
    if (!log) return;
    pthread_mutex_lock(&log->lock);
    log->closing = true;
    pthread_cond_signal(&log->changed);
    pthread_mutex_unlock(&log->lock);
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec++;
    /* A writer that is stuck keeps the log, and ends with the process. */
    if (pthread_timedjoin_np(log->writer, NULL, &deadline) == 0)
        destroy(log);
    else
        pthread_detach(log->writer);
}
