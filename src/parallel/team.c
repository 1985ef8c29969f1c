#include "parallel/team.h"

#include "kernel/tuning.h"

#ifdef _OPENMP

#include <omp.h>
#include <pthread.h>
#include <unistd.h>

static pid_t first_process;

__attribute__((constructor)) static void remember_process(void) {
    first_process = getpid();
}

unsigned blm_team_size(unsigned wanted, size_t keys) {
    const size_t worthwhile = blm_min(keys / BLM_KEYS_PER_THREAD, BLM_MAX_THREADS);
    if (worthwhile < 2) return 1;
    return (unsigned)blm_min(wanted ? wanted : (unsigned)omp_get_max_threads(), worthwhile);
}

struct region {
    unsigned threads;
    blm_team_job *job;
    void *context;
};

static void *run_region(void *argument) {
    const struct region *region = argument;
#pragma omp parallel num_threads(region->threads)
    region->job(region->context, (unsigned)omp_get_thread_num(), (unsigned)omp_get_num_threads());
    return NULL;
}

void blm_team_run(unsigned threads, blm_team_job *job, void *context) {
    struct region region = {threads, job, context};
    pthread_t leader;
    /* After a fork, libgomp waits for ever on this thread's pool, whose workers were not copied.
     * A new thread has no pool yet. */
    if (getpid() == first_process)
        run_region(&region);
    else if (pthread_create(&leader, NULL, run_region, &region) == 0)
        pthread_join(leader, NULL);
    else
        job(context, 0, 1);
}

void blm_team_barrier(unsigned members) {
    if (members == 1) return; /* there may be no region of ours to bind to */
#pragma omp barrier
}

#else

unsigned blm_team_size(unsigned wanted, size_t keys) {
    (void)wanted, (void)keys;
    return 1;
}

void blm_team_run(unsigned threads, blm_team_job *job, void *context) {
    (void)threads;
    job(context, 0, 1);
}

void blm_team_barrier(unsigned members) {
    (void)members;
}

#endif
