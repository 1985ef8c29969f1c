/* Scans interfaces. Each thread has a matcher, and a tap on every interface. Their packets are
 * valid only during a callback, so they are copied into a chunk, as the records of a capture file.
 */
#include <poll.h>
#include <pthread.h>

#include "common/clock.h"
#include "common/report.h"
#include "scan/signals.h"
#include "scan/tap.h"
#include "scan/upkeep.h"

/* The kernel may still hold a batch, so a tap is read for this much longer. */
enum { DRAIN_MILLISECONDS = 250 };

#define NEVER UINT64_MAX

struct watched {
    struct origin origin;
    atomic_bool gone;
};

/* What one thread gets of one interface. */
struct share {
    struct tap tap;
    struct worker *worker;
    struct watched *interface;
    uint64_t copied;    /* bytes, since the start */
    uint64_t closes_at; /* NEVER until it is stopped or gone */
};

struct worker {
    struct sensor *sensor;
    pthread_t thread;
    struct share *shares; /* one for each interface, as are the waits */
    struct pollfd *waits;
    size_t open_count;
    struct records records;
    struct findings findings;
};

struct sensor {
    struct scanner *scanner;
    const struct live_options *options;
    struct watched *interfaces;
    struct worker *workers;
    size_t interface_count, worker_count;
    pthread_rwlock_t working;  /* workers hold it together, and upkeep alone */
    pthread_mutex_t recording; /* for the scanner's outputs and counts */
};

/* ---- A worker ---- */

static void hand_over(struct share *share) {
    struct worker *worker = share->worker;
    struct sensor *sensor = worker->sensor;
    const struct chunk *chunk = &worker->records.chunk;
    if (!chunk->run_count) return;
    scanner_match(sensor->scanner, (size_t)(worker - sensor->workers), chunk, &worker->findings);
    pthread_mutex_lock(&sensor->recording);
    scanner_record(sensor->scanner, &share->interface->origin, chunk, &worker->findings);
    scanner_log(sensor->scanner, &worker->findings, true);
    pthread_mutex_unlock(&sensor->recording);
    records_clear(&worker->records);
}

static void copy_packet(void *context, const struct live_packet *packet) {
    struct share *share = context;
    while (!records_add_packet(&share->worker->records, packet)) hand_over(share);
    share->copied += packet->bytes.size + 1;
}

static void close_soon(struct share *share) {
    if (share->closes_at == NEVER) share->closes_at = milliseconds_now() + DRAIN_MILLISECONDS;
}

/* Returns whether there were any. */
static bool scan_waiting_packets(struct share *share) {
    const int count = tap_read(&share->tap, copy_packet, share);
    hand_over(share);
    if (count < 0 && !atomic_exchange(&share->interface->gone, true))
        fail("%s: %s", share->tap.name, tap_problem(&share->tap));
    return count > 0;
}

/* Under traffic that never pauses the buffer never empties, so this takes one buffer's worth. */
static void close_share(struct share *share) {
    struct worker *worker = share->worker;
    struct sensor *sensor = worker->sensor;
    const uint64_t end = share->copied + sensor->options->buffer_size;
    while (!sensor->scanner->failed && share->copied < end && scan_waiting_packets(share)) {
    }
    pthread_mutex_lock(&sensor->recording);
    sensor->scanner->dropped += tap_new_drops(&share->tap);
    pthread_mutex_unlock(&sensor->recording);
    worker->waits[share->tap.interface_id].fd = -1;
    worker->open_count--;
}

static bool is_open(const struct share *share) {
    return share->worker->waits[share->tap.interface_id].fd >= 0;
}

static void serve(struct share *share) {
    const struct scanner *scanner = share->worker->sensor->scanner;
    scan_waiting_packets(share);
    if (stop_signal() || share->interface->gone) close_soon(share);
    if (scanner->failed || milliseconds_now() >= share->closes_at) close_share(share);
}

/* The other workers wait meanwhile, so the counts are those of one moment. */
static void keep_up_alone(struct sensor *sensor) {
    pthread_rwlock_wrlock(&sensor->working);
    for (size_t i = 0; i < sensor->worker_count; i++)
        for (size_t j = 0; j < sensor->interface_count; j++) {
            struct share *share = &sensor->workers[i].shares[j];
            if (is_open(share)) sensor->scanner->dropped += tap_new_drops(&share->tap);
        }
    keep_up(sensor->scanner);
    pthread_rwlock_unlock(&sensor->working);
}

static void *work(void *argument) {
    struct worker *worker = argument;
    struct sensor *sensor = worker->sensor;
    while (worker->open_count) {
        poll(worker->waits, sensor->interface_count, UPKEEP_MILLISECONDS);
        pthread_rwlock_rdlock(&sensor->working);
        for (size_t i = 0; i < sensor->interface_count; i++)
            if (is_open(worker->shares + i)) serve(worker->shares + i);
        pthread_rwlock_unlock(&sensor->working);
        if (worker == sensor->workers && upkeep_is_due(sensor->scanner)) keep_up_alone(sensor);
    }
    return NULL;
}

/* ---- The sensor ---- */

static bool allocate(struct sensor *sensor) {
    const size_t count = sensor->interface_count;
    sensor->interfaces = calloc(count, sizeof *sensor->interfaces);
    sensor->workers = calloc(sensor->worker_count, sizeof *sensor->workers);
    bool ready = sensor->interfaces && sensor->workers;
    for (size_t i = 0; ready && i < sensor->worker_count; i++) {
        struct worker *worker = sensor->workers + i;
        *worker = (struct worker){.sensor = sensor,
                                  .shares = calloc(count, sizeof *worker->shares),
                                  .waits = calloc(count, sizeof *worker->waits),
                                  .open_count = count,
                                  .records.pcapng = count > 1};
        ready = chunk_init(&worker->records.chunk, CHUNK_SIZE) && worker->shares && worker->waits;
    }
    if (!ready) fail_status("scan", BLOOMLINE_ERROR_MEMORY);
    return ready;
}

static bool open_interface(struct sensor *sensor, uint32_t id) {
    const char *name = sensor->interfaces[id].origin.name = sensor->options->interfaces.items[id];
    struct tap *taps[MOST_THREADS];
    for (size_t i = 0; i < sensor->worker_count; i++) {
        struct share *share = &sensor->workers[i].shares[id];
        *share = (struct share){.tap = {.name = name, .interface_id = id},
                                .worker = sensor->workers + i,
                                .interface = sensor->interfaces + id,
                                .closes_at = NEVER};
        taps[i] = &share->tap;
    }
    if (!taps_open(taps, sensor->worker_count, sensor->options)) return false;
    for (size_t i = 0; i < sensor->worker_count; i++)
        sensor->workers[i].waits[id] = (struct pollfd){tap_descriptor(taps[i]), POLLIN, 0};
    return true;
}

static bool start(struct sensor *sensor) {
    for (uint32_t id = 0; id < sensor->interface_count; id++)
        if (!open_interface(sensor, id)) return false;
    struct worker *first = sensor->workers;
    for (uint32_t id = 0; id < sensor->interface_count; id++) {
        const struct tap *tap = &first->shares[id].tap;
        records_add_interface(&first->records, id, tap->link, tap->name);
        hand_over(first->shares + id);
    }
    return sensor->scanner->live = !sensor->scanner->failed;
}

/* A tap with no thread would lose its flows, so all must start. */
static void run(struct sensor *sensor) {
    size_t started = 1;
    for (; started < sensor->worker_count; started++) {
        struct worker *worker = sensor->workers + started;
        const int error = pthread_create(&worker->thread, NULL, work, worker);
        if (!error) continue;
        fail("cannot start a thread: %s", strerror(error));
        sensor->scanner->failed = true;
        break;
    }
    for (size_t i = 0; started == sensor->worker_count && i < sensor->interface_count; i++)
        fprintf(stderr, "listening on %s\n", sensor->interfaces[i].origin.name);
    work(sensor->workers);
    while (--started) pthread_join(sensor->workers[started].thread, NULL);
}

static void destroy(struct sensor *sensor) {
    for (size_t i = 0; sensor->workers && i < sensor->worker_count; i++) {
        struct worker *worker = sensor->workers + i;
        for (size_t j = 0; worker->shares && j < sensor->interface_count; j++)
            tap_close(&worker->shares[j].tap);
        chunk_destroy(&worker->records.chunk);
        findings_destroy(&worker->findings);
        free(worker->shares);
        free(worker->waits);
    }
    free(sensor->workers);
    free(sensor->interfaces);
}

bool scan_live(struct scanner *scanner, const struct live_options *options) {
    struct sensor sensor = {
        .scanner = scanner,
        .options = options,
        .interface_count = options->interfaces.count,
        .worker_count = scanner->matcher_count,
        /* Busy workers would otherwise keep a reload waiting for ever. */
        .working = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP,
        .recording = PTHREAD_MUTEX_INITIALIZER,
    };
    bool done = allocate(&sensor) && start(&sensor);
    if (done) run(&sensor);
    for (size_t i = 0; done && i < sensor.interface_count; i++) done = !sensor.interfaces[i].gone;
    destroy(&sensor);
    return done && !scanner->failed;
}
