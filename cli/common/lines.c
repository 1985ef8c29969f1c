/* Each worker takes the next chunk and a ticket, works on its own, and finishes in ticket order. */
#include "common/lines.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "common/batch.h"
#include "common/cores.h"
#include "common/files.h"
#include "common/report.h"
#include "common/stored.h"

/* Reading is one thread's work, and it cannot feed more workers than this. */
enum { MAX_WORKERS = 16, DEFAULT_CHUNK_SIZE = 256 << 10 };

struct run {
    const struct line_job *job;
    atomic_bool step_failed;

    pthread_mutex_t reading;
    struct chunk_reader reader;
    enum read_result last_read;
    uint64_t tickets;

    pthread_mutex_t finishing;
    pthread_cond_t turn_changed;
    atomic_uint_fast64_t turn;
    uint64_t done;
    struct file_tally tally;
};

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

static bool has_work(const struct line_job *job, const struct line_batch *batch) {
    return batch->count || batch->keyless_count || batch->header.size || job->whole_chunks;
}

static bool finish_batch(struct run *run, struct batch_maker *maker) {
    const struct line_job *job = run->job;
    const struct line_batch *batch = &maker->batch;
    number_batch(maker, &run->tally);
    if (has_work(job, batch) && !(mapped_file_is_intact() && job->in_order(job->context, batch)))
        return false;
    if (maker->chunk.from_stream) fflush(stdout);
    if (ferror(stdout)) {
        fail("standard output: %s", strerror(errno));
        return false;
    }
    run->done += job->whole_chunks ? batch->text_size : batch->count;
    progress_show(run->done, job->whole_chunks ? "bytes" : "lines", maker->chunk.share_done);
    return judge_batch(maker, job, &run->tally);
}

static bool prepare_batch(const struct line_job *job, struct batch_maker *maker) {
    if (!make_batch(maker, job)) {
        fail_status(maker->chunk.file, BLOOMLINE_ERROR_MEMORY);
        return false;
    }
    return !has_work(job, &maker->batch) || !job->in_parallel ||
           job->in_parallel(job->context, &maker->batch);
}

static void *work(void *argument) {
    struct run *run = argument;
    struct batch_maker maker = {0};
    for (uint64_t ticket; take_chunk(run, &maker.chunk, &ticket);) {
        const bool prepared = prepare_batch(run->job, &maker);
        pthread_mutex_lock(&run->finishing);
        while (run->turn != ticket) pthread_cond_wait(&run->turn_changed, &run->finishing);
        if (!run->step_failed && !(prepared && finish_batch(run, &maker))) stop_run(run);
        run->turn++;
        pthread_cond_broadcast(&run->turn_changed);
        pthread_mutex_unlock(&run->finishing);
    }
    free_batch_maker(&maker, run->job);
    return NULL;
}

bool run_lines(struct operands files, const struct line_job *job) {
    struct line_job settled = *job;
    if (!settled.chunk_size) settled.chunk_size = DEFAULT_CHUNK_SIZE;
    struct run run = {
        .job = &settled,
        .reading = PTHREAD_MUTEX_INITIALIZER,
        .reader = {.files = inputs_or_standard(files),
                   .job = &settled,
                   .stop_event = job->stop_event ? job->stop_event : eventfd(0, EFD_CLOEXEC)},
        .last_read = READ_CHUNK,
        .finishing = PTHREAD_MUTEX_INITIALIZER,
        .turn_changed = PTHREAD_COND_INITIALIZER};
    pthread_t helpers[MAX_WORKERS];
    const size_t wanted = blm_min(job->threads ? job->threads : usable_cores(), MAX_WORKERS) - 1;
    size_t started = 0;
    while (started < wanted && pthread_create(&helpers[started], NULL, work, &run) == 0) started++;
    work(&run);
    while (started) pthread_join(helpers[--started], NULL);
    blm_lines_close(&run.reader.lines);
    if (!job->stop_event) close(run.reader.stop_event);
    progress_clear();
    return run.last_read == READ_END && !run.step_failed;
}
