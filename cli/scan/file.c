/* Scans a capture file or a pipe.
 * Copying a file out of the page cache costs about as much as matching it, so two threads take
 * turns: while one scans the chunk that it has just read, the other reads the next. */
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/report.h"
#include "scan/reader.h"
#include "scan/scanner.h"

/* A turn lasts tens of microseconds, less than it takes to wake a sleeping thread. */
enum { TRIES_BEFORE_SLEEP = 500 };

enum { TWO_THREADS_FROM = 8 * CHUNK_SIZE };

struct job {
    struct scanner *scanner;
    struct reader reader;
    uint64_t file_size; /* 0 for a pipe */
    pthread_mutex_t reading, scanning;
    atomic_bool failed;
};

struct worker {
    struct job *job;
    struct chunk chunk;
};

static void take_turn(pthread_mutex_t *turn) {
    for (int tries = 0; tries < TRIES_BEFORE_SLEEP; tries++) {
        if (pthread_mutex_trylock(turn) == 0) return;
        sched_yield();
    }
    pthread_mutex_lock(turn);
}

/* Taking the turn to scan before giving up the turn to read keeps the chunks in order. */
static void *work(void *argument) {
    struct worker *worker = argument;
    struct job *job = worker->job;
    for (take_turn(&job->reading); !job->reader.finished && !job->failed;
         take_turn(&job->reading)) {
        reader_fill(&job->reader, &worker->chunk);
        const uint64_t offset = job->reader.offset;
        take_turn(&job->scanning);
        pthread_mutex_unlock(&job->reading);
        if (!job->failed && !scanner_take(job->scanner, &worker->chunk, !job->file_size))
            job->failed = true;
        if (job->file_size && !job->scanner->log_is_on_terminal)
            progress_show(job->scanner->packets, "packets",
                          (double)offset / (double)job->file_size);
        pthread_mutex_unlock(&job->scanning);
    }
    pthread_mutex_unlock(&job->reading);
    return NULL;
}

static bool has_second_core(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) != 0 || CPU_COUNT(&cores) > 1;
}

/* Returns false without memory. The second thread is a bonus. */
static bool run_workers(struct job *job) {
    struct worker first = {.job = job}, second = {.job = job};
    const bool ready = chunk_init(&first.chunk, CHUNK_SIZE);
    pthread_t thread;
    const bool helped = ready && job->file_size >= TWO_THREADS_FROM && has_second_core() &&
                        chunk_init(&second.chunk, CHUNK_SIZE) &&
                        pthread_create(&thread, NULL, work, &second) == 0;
    if (ready) work(&first);
    if (helped) pthread_join(thread, NULL);
    chunk_destroy(&first.chunk);
    chunk_destroy(&second.chunk);
    progress_clear();
    return ready;
}

static bool scan_descriptor(struct scanner *scanner, int descriptor, const char *name) {
    struct job job = {
        .scanner = scanner,
        .reader = {.descriptor = descriptor},
        .reading = PTHREAD_MUTEX_INITIALIZER,
        .scanning = PTHREAD_MUTEX_INITIALIZER,
    };
    struct stat file;
    if (fstat(descriptor, &file) == 0 && S_ISREG(file.st_mode))
        job.file_size = (uint64_t)file.st_size;
    else
        fcntl(descriptor, F_SETPIPE_SZ, CHUNK_SIZE); /* fewer, larger reads, if it is allowed */

    const uint64_t packets_before = scanner->packets;
    const char *problem = run_workers(&job) ? job.reader.problem : "out of memory";
    reader_destroy(&job.reader);
    if (job.failed) return false;
    if (problem && job.reader.offset)
        fail("%s: %s (at byte %" PRIu64 ", after %" PRIu64 " packets)", name, problem,
             job.reader.offset, scanner->packets - packets_before);
    else if (problem)
        fail("%s: %s", name, problem);
    return !problem;
}

bool scan_file(struct scanner *scanner, const char *path) {
    if (strcmp(path, "-") == 0) return scan_descriptor(scanner, STDIN_FILENO, "standard input");
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        fail_status(path, BLOOMLINE_ERROR_IO);
        return false;
    }
    const bool done = scan_descriptor(scanner, descriptor, path);
    close(descriptor);
    return done;
}
