/* Scans a capture file or a pipe.
 * Copying a file out of the page cache costs about as much as matching it, so two threads take
 * turns: while one matches the chunk that it has just read, the other makes the lines for its last
 * chunk and reads the next. */
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio_ext.h>

#include "common/files.h"
#include "common/report.h"
#include "common/stored.h"
#include "scan/capture/chunker.h"
#include "scan/signals.h"
#include "scan/sources.h"
#include "scan/upkeep.h"
#include "text/source.h"

/* A turn lasts tens of microseconds, less than it takes to wake a sleeping thread. */
enum { TRIES_BEFORE_SLEEP = 500 };

enum { TWO_THREADS_FROM = 8 * CHUNK_SIZE };

struct job {
    struct scanner *scanner;
    struct blm_source *input;
    struct origin origin;
    struct chunker chunker;
    pthread_mutex_t reading, scanning, logging;
    atomic_bool stopped;
    bool helped; /* by a second thread */

    /* With a second thread, the log belongs to the turn of `logging`. */
    uint64_t noted;  /* chunks that had lines, under `scanning` */
    uint64_t logged; /* those that are in the log, under `logging` as the next two are */
    bool lost_lines;
    pthread_cond_t was_logged;
};

struct worker {
    struct job *job;
    struct chunk chunk;
    struct findings findings;
    FILE *draft; /* in memory: the lines, until it is their turn */
    char *text;
    size_t text_size;
};

static void take_turn(pthread_mutex_t *turn) {
    for (int tries = 0; tries < TRIES_BEFORE_SLEEP; tries++) {
        if (pthread_mutex_trylock(turn) == 0) return;
        sched_yield();
    }
    pthread_mutex_lock(turn);
}

static ssize_t read_input(void *input, void *to, size_t size) {
    return blm_read_source(input, to, size, -1);
}

/* A silent pipe must not hold up the running counts or a signal. One thread reads a pipe. */
static void fill_chunk(struct job *job, struct chunk *chunk) {
    if (blm_source_file_size(job->input) || blm_source_wait(job->input, UPKEEP_MILLISECONDS))
        chunker_fill(&job->chunker, chunk);
    else
        chunk_clear(chunk);
}

/* Makes a chunk's lines out of turn, and logs them after those of the `place` chunks before. */
static void log_lines(struct worker *worker, uint64_t place) {
    struct job *job = worker->job;
    rewind(worker->draft);
    pending_lines_write(&worker->findings.lines, job->scanner->format, worker->draft);
    const bool whole = fflush(worker->draft) == 0 && !ferror(worker->draft);
    take_turn(&job->logging);
    while (job->logged != place) pthread_cond_wait(&job->was_logged, &job->logging);
    FILE *log = job->scanner->log.file;
    job->lost_lines |= !whole;
    if (log && !job->lost_lines) fwrite(worker->text, 1, worker->text_size, log);
    if (job->lost_lines || (log && ferror(log))) job->stopped = true;
    job->logged++;
    pthread_cond_signal(&job->was_logged);
    pthread_mutex_unlock(&job->logging);
}

static void scan_chunk(struct worker *worker, double share_done) {
    struct job *job = worker->job;
    struct scanner *scanner = job->scanner;
    const bool from_pipe = share_done < 0;
    scanner_match(scanner, 0, &worker->chunk, &worker->findings);
    scanner_record(scanner, &job->origin, &worker->chunk, &worker->findings);
    if (!job->helped)
        scanner_log(scanner, &worker->findings, from_pipe);
    else if (!mapped_file_is_intact() || !output_check(&scanner->capture, false))
        scanner->failed = true;
    if (!job->helped || upkeep_is_due(scanner)) {
        take_turn(&job->logging); /* the running counts flush the log */
        keep_up(scanner);
        pthread_mutex_unlock(&job->logging);
    }
    if (!from_pipe && !scanner->log_is_on_terminal)
        progress_show(scanner->counts.packets, "packets", share_done);
    if (scanner->failed || stop_signal()) job->stopped = true;
}

/* Taking the turn to scan before giving up the turn to read keeps the chunks in order, so names
 * that span packets are put together as on one thread. */
static void *work(void *argument) {
    struct worker *worker = argument;
    struct job *job = worker->job;
    for (take_turn(&job->reading); !job->chunker.finished && !job->stopped;
         take_turn(&job->reading)) {
        fill_chunk(job, &worker->chunk);
        const double share_done = blm_source_share_done(job->input);
        take_turn(&job->scanning);
        pthread_mutex_unlock(&job->reading);
        scan_chunk(worker, share_done);
        const bool has_lines = worker->findings.lines.notes.size;
        const uint64_t place = job->noted;
        job->noted += has_lines;
        pthread_mutex_unlock(&job->scanning);
        if (has_lines) log_lines(worker, place);
    }
    pthread_mutex_unlock(&job->reading);
    return NULL;
}

static bool is_worth_two_threads(const struct job *job) {
    const bool obeys_signals = stop_descriptor() >= 0;
    return blm_source_file_size(job->input) >= TWO_THREADS_FROM && !obeys_signals &&
           job->scanner->threads > 1;
}

static bool open_draft(struct worker *worker) {
    worker->draft = open_memstream(&worker->text, &worker->text_size);
    if (worker->draft) __fsetlocking(worker->draft, FSETLOCKING_BYCALLER);
    return worker->draft;
}

static void worker_destroy(struct worker *worker) {
    if (worker->draft) fclose(worker->draft);
    free(worker->text);
    findings_destroy(&worker->findings);
    chunk_destroy(&worker->chunk);
}

/* Returns false without memory. The second thread is a bonus. */
static bool run_workers(struct job *job) {
    struct worker first = {.job = job}, second = {.job = job};
    const bool ready = chunk_init(&first.chunk, CHUNK_SIZE);
    job->helped = ready && is_worth_two_threads(job) && chunk_init(&second.chunk, CHUNK_SIZE) &&
                  open_draft(&first) && open_draft(&second);
    pthread_t thread;
    const bool started = job->helped && pthread_create(&thread, NULL, work, &second) == 0;
    if (ready) work(&first);
    if (started) pthread_join(thread, NULL);
    if (job->helped) scanner_check_outputs(job->scanner, false);
    worker_destroy(&first);
    worker_destroy(&second);
    progress_clear();
    return ready && !job->lost_lines;
}

static bool run_job(struct job *job) {
    const char *name = input_name(job->origin.name);
    const struct framing *framing = &job->chunker.framing;
    const char *problem = run_workers(job) ? framing->problem : "out of memory";
    if (job->scanner->failed || stop_signal()) return !job->scanner->failed;
    const struct blm_problem *of_input = blm_source_problem(job->input);
    if (problem && of_input->status) problem = of_input->reason;
    if (problem && framing->offset)
        fail("%s: %s (at byte %" PRIu64 ", after %" PRIu64 " packets)", name, problem,
             framing->offset, job->origin.packets);
    else if (problem)
        fail("%s: %s", name, problem);
    return !problem;
}

bool scan_file(struct scanner *scanner, const char *path) {
    struct blm_source *input = open_input(path);
    if (!input) return false;
    blm_source_stop_on(input, stop_descriptor());
    struct job job = {
        .scanner = scanner,
        .input = input,
        .origin.name = path,
        .chunker = {.read = read_input, .source = input},
        .reading = PTHREAD_MUTEX_INITIALIZER,
        .scanning = PTHREAD_MUTEX_INITIALIZER,
        .logging = PTHREAD_MUTEX_INITIALIZER,
        .was_logged = PTHREAD_COND_INITIALIZER,
    };
    const bool done = run_job(&job);
    chunker_destroy(&job.chunker);
    blm_close_source(input);
    return done;
}
