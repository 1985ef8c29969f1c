/* Each worker takes the next chunk and a ticket, works on its own, and finishes in ticket order. */
#include "common/lines.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <simde/x86/sse2.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "common/line_reader.h"
#include "common/report.h"
#include "support/bytes.h"

/* Reading is one thread's work, and it cannot feed more workers than this. */
enum { MAX_WORKERS = 16, DEFAULT_CHUNK_SIZE = 256 << 10 };

struct run {
    const struct line_job *job;
    atomic_bool step_failed;

    pthread_mutex_t reading;
    struct line_reader reader;
    enum read_result last_read;
    uint64_t tickets;

    pthread_mutex_t finishing;
    pthread_cond_t turn_changed;
    atomic_uint_fast64_t turn;
    uint64_t lines_done;
};

struct worker {
    struct line_chunk chunk;
    const void **starts;
    size_t *sizes;
    uint64_t *bitmap;
    void *scratch;
};

static uint64_t line_feeds_in_64(const char *text) {
    uint64_t found = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < 64; i += 16) {
        const simde__m128i some = simde_mm_loadu_si128(text + i);
        found |=
            (uint64_t)simde_mm_movemask_epi8(simde_mm_cmpeq_epi8(some, simde_mm_set1_epi8('\n')))
            << i;
    }
    return found;
}

/* Lines are too short for a call of memchr each. */
static size_t split_lines(const struct text_buffer *text, const void **restrict starts,
                          size_t *restrict sizes) {
    const char *line = text->data;
    const char *limit = text->data + text->size;
    size_t count = 0;
    for (const char *window = line; window < limit; window += 64) {
        for (uint64_t feeds = line_feeds_in_64(window); feeds; feeds &= feeds - 1) {
            const char *end = window + (unsigned)__builtin_ctzll(feeds);
            const size_t size = (size_t)(end - line) - (end > line && end[-1] == '\r');
            starts[count] = line;
            sizes[count] = size;
            count += size > 0;
            line = end + 1;
        }
    }
    return count;
}

static void stop_run(struct run *run) {
    run->step_failed = true;
    eventfd_write(run->reader.stop_event, 1);
}

static bool take_chunk(struct run *run, struct line_chunk *chunk, uint64_t *ticket) {
    pthread_mutex_lock(&run->reading);
    if (run->step_failed) run->last_read = READ_FAILED;
    if (run->last_read == READ_CHUNK) run->last_read = read_chunk(&run->reader, chunk);
    const bool taken = run->last_read == READ_CHUNK;
    *ticket = run->tickets++;
    pthread_mutex_unlock(&run->reading);
    return taken;
}

static bool finish_batch(struct run *run, const struct line_chunk *chunk,
                         const struct line_batch *batch) {
    if (!run->job->in_order(run->job->context, batch)) return false;
    if (chunk->from_stream) fflush(stdout);
    if (ferror(stdout)) {
        fail("standard output: %s", strerror(errno));
        return false;
    }
    run->lines_done += batch->count;
    progress_show(run->lines_done, "lines", chunk->share_done);
    return true;
}

static void work_on_chunk(struct run *run, struct worker *worker, uint64_t ticket) {
    const struct line_job *job = run->job;
    const size_t count = split_lines(&worker->chunk.text, worker->starts, worker->sizes);
    const struct line_batch batch = {.file = worker->chunk.file,
                                     .count = count,
                                     .starts = worker->starts,
                                     .sizes = worker->sizes,
                                     .keys =
                                         bloomline_keys_sized(worker->starts, worker->sizes, count),
                                     .bitmap = worker->bitmap,
                                     .scratch = worker->scratch};
    const bool prepared = !count || !job->in_parallel || job->in_parallel(job->context, &batch);

    pthread_mutex_lock(&run->finishing);
    while (run->turn != ticket) pthread_cond_wait(&run->turn_changed, &run->finishing);
    if (count && !run->step_failed && !(prepared && finish_batch(run, &worker->chunk, &batch)))
        stop_run(run);
    run->turn++;
    pthread_cond_broadcast(&run->turn_changed);
    pthread_mutex_unlock(&run->finishing);
}

static void *work(void *argument) {
    struct run *run = argument;
    /* A line takes two bytes or more. Pages that no line reaches are never touched. */
    const size_t most = run->reader.chunk_size / 2 + 4;
    struct worker worker = {.starts = malloc(most * sizeof *worker.starts),
                            .sizes = malloc(most * sizeof *worker.sizes),
                            .bitmap = malloc(BLOOMLINE_BITMAP_WORDS(most) * sizeof *worker.bitmap),
                            .scratch = malloc(most * run->job->scratch_per_line + 1)};
    if (worker.starts && worker.sizes && worker.bitmap && worker.scratch) {
        for (uint64_t ticket; take_chunk(run, &worker.chunk, &ticket);)
            work_on_chunk(run, &worker, ticket);
    } else {
        fail_status("reading lines", BLOOMLINE_ERROR_MEMORY);
        stop_run(run);
    }
    free(worker.chunk.text.data);
    free(worker.starts);
    free(worker.sizes);
    free(worker.bitmap);
    free(worker.scratch);
    return NULL;
}

static size_t count_workers(unsigned wanted) {
    cpu_set_t cores;
    if (!wanted && sched_getaffinity(0, sizeof cores, &cores) == 0)
        wanted = (unsigned)CPU_COUNT(&cores);
    return blm_min(wanted ? wanted : MAX_WORKERS, MAX_WORKERS);
}

bool run_lines(struct operands files, const struct line_job *job) {
    struct run run = {
        .job = job,
        .reading = PTHREAD_MUTEX_INITIALIZER,
        .reader = {.files = files,
                   .chunk_size = job->chunk_size ? job->chunk_size : DEFAULT_CHUNK_SIZE,
                   .stop_event = eventfd(0, EFD_CLOEXEC),
                   .descriptor = -1},
        .last_read = READ_CHUNK,
        .finishing = PTHREAD_MUTEX_INITIALIZER,
        .turn_changed = PTHREAD_COND_INITIALIZER};
    pthread_t helpers[MAX_WORKERS];
    const size_t wanted = count_workers(job->threads) - 1;
    size_t started = 0;
    while (started < wanted && pthread_create(&helpers[started], NULL, work, &run) == 0) started++;
    work(&run);
    while (started) pthread_join(helpers[--started], NULL);
    close_reader(&run.reader);
    close(run.reader.stop_event);
    progress_clear();
    return run.last_read == READ_END && !run.step_failed;
}
