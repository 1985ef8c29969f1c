/* --queue: a thread for each queue. The kernel unbinds a queue when its socket closes. */
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "common/report.h"
#include "guard/privileges.h"
#include "guard/queue/recall.h"

struct worker {
    uint16_t number;
    struct queue *queue;
    struct replier replier;
    struct queue_burst burst;
    pthread_t thread;
    bool is_running, failed;
    atomic_bool has_worked; /* since the main thread last looked */
};

static struct {
    struct judge judge;
    struct recall recall;
    struct worker *workers;
    size_t count;
} queues;

static void *work(void *context) {
    struct worker *worker = context;
    while (queue_receive(worker->queue, &worker->burst, QUEUE_BURST)) {
        judge_burst(&queues.judge, &worker->replier, &worker->burst);
        if (!queue_give_verdicts(worker->queue, &worker->burst)) break;
        atomic_store_explicit(&worker->has_worked, true, memory_order_relaxed);
    }
    if (errno != EAGAIN) {
        fail("queue %u: %s", worker->number, strerror(errno));
        worker->failed = true;
        kill(getpid(), SIGTERM);
    }
    return NULL;
}

static const char *bind_problem(int cause) {
    switch (cause) {
    case EPERM:
    case EBUSY:
        return "another program has it, or this process lacks CAP_NET_ADMIN over this network";
    case EINVAL:
    case EOPNOTSUPP:
    case EPROTONOSUPPORT:
        return "the kernel lacks NFQUEUE (CONFIG_NETFILTER_NETLINK_QUEUE, module nfnetlink_queue)";
    default:
        return strerror(cause);
    }
}

/* Returns NULL, or what is wrong. */
static const char *start_worker(struct worker *worker, struct guard *guard) {
    worker->replier.sender = SENDER_CLOSED;
    if (tells_clients(guard->settings) && !sender_open(&worker->replier.sender))
        return errno == EPERM ? "this process lacks CAP_NET_RAW over this network"
                              : strerror(errno);
    worker->queue = queue_open(worker->number, !guard->settings->drop_overflow);
    if (!worker->queue) return bind_problem(errno);
    const int cause = pthread_create(&worker->thread, NULL, work, worker);
    worker->is_running = !cause;
    return cause ? strerror(cause) : NULL;
}

static bool start(struct guard *guard) {
    const struct guard_settings *settings = guard->settings;
    if (!has_privileges("--queue", NEEDS_NET_ADMIN | (tells_clients(settings) ? NEEDS_NET_RAW : 0)))
        return false;
    const uint16_t *numbers = settings->queues.data;
    const size_t count = settings->queues.size / sizeof *numbers;
    const bloomline_status status = judge_init(&queues.judge, guard);
    if (status) return !fail_status("--queue", status);
    queues.workers = calloc(count, sizeof *queues.workers);
    if (!queues.workers) return !fail("--queue: %s", strerror(errno));
    while (queues.count < count) {
        struct worker *worker = &queues.workers[queues.count];
        worker->number = numbers[queues.count++];
        const char *problem = start_worker(worker, guard);
        if (problem) return !fail("queue %u: %s", worker->number, problem);
    }
    const int cause =
        settings->mark && !settings->dry_run ? recall_start(&queues.recall, &queues.judge) : 0;
    return !cause || !fail("--mark: %s", strerror(cause));
}

static void announce(void) {
    for (size_t i = 0; i < queues.count; i++)
        fprintf(stderr, "guarding queue %u\n", queues.workers[i].number);
}

static void tend(void) {
    pthread_mutex_lock(&queues.judge.guard->lock);
    for (size_t i = 0; i < queues.count; i++) queue_count_overflow(queues.workers[i].queue);
    pthread_mutex_unlock(&queues.judge.guard->lock);
}

static bool is_stuck(void) {
    bool stuck = false;
    for (size_t i = 0; i < queues.count; i++) {
        struct worker *worker = &queues.workers[i];
        stuck |= !atomic_exchange(&worker->has_worked, false) && queue_has_packets(worker->queue);
    }
    return stuck;
}

static void review_flows(void) {
    recall_flows(&queues.recall);
}

static bool stop(void) {
    recall_stop(&queues.recall);
    bool sound = true;
    for (size_t i = 0; i < queues.count; i++) {
        struct worker *worker = &queues.workers[i];
        if (worker->is_running) {
            queue_shut(worker->queue);
            pthread_join(worker->thread, NULL);
        }
        sound &= !worker->failed;
    }
    return sound;
}

static void count(struct guard_counts *counts) {
    *counts = queues.judge.counts;
    for (size_t i = 0; i < queues.count; i++)
        counts->overflowed += queue_count_overflow(queues.workers[i].queue);
    counts->packets += counts->overflowed;
    counts->forgotten.flows = bloomline_flow_table_forgotten(queues.judge.flows.blocked);
    forgotten_add(&counts->forgotten, queues.judge.tracker);
}

static void count_list(size_t slot, uint64_t hits[FIELD_COLUMNS]) {
    memcpy(hits, queues.judge.hits[slot], sizeof queues.judge.hits[slot]);
}

static void destroy(void) {
    for (size_t i = 0; i < queues.count; i++) {
        queue_close(queues.workers[i].queue);
        sender_close(&queues.workers[i].replier.sender);
    }
    free(queues.workers);
    judge_destroy(&queues.judge);
}

const struct guard_path queue_path = {
    .name = "queue",
    .columns = UINT32_MAX,
    .start = start,
    .announce = announce,
    .tend = tend,
    .is_stuck = is_stuck,
    .stop = stop,
    .destroy = destroy,
    .review_flows = review_flows,
    .count = count,
    .count_list = count_list,
};
