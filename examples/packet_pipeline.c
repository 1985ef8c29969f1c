/* Workers match bursts of packets while the main thread swaps in new lists. One call gives
 * each burst's verdicts and flow tuples. The tuples go into a filter that all workers share, which
 * tells one of them when a flow has not been seen lately.
 *
 * A list never changes, so workers need no lock to use one. The only question is when an old list
 * may be freed. Each worker counts its bursts, and picks up the current list before each: once
 * every count has moved on after a swap, no worker still holds the old list. A tracker's matched
 * flows name entries of the old list, so its worker clears them on picking up a new one. */
#include <bloomline/packet.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { WORKERS = 2, SWAPS = 20, BURST = 64, PACKET_SIZE = 60 };
enum { FLOWS_AN_HOUR = 100000, HOUR_IN_SECONDS = 3600 };

/* List `host` blocks 203.0.113.host, which is where packet `host` of each burst is going. Workers
 * tell lists apart by that number, since a new one can get the address of an old one. */
struct edition {
    bloomline_blocklist *list;
    unsigned host;
};

struct worker {
    _Alignas(64)
        atomic_ulong bursts; /* a cache line each, so that workers do not slow each other */
    unsigned long wrong, new_flows;
    bloomline_tracker *tracker; /* one each: send both directions of a flow to one worker */
    unsigned host;              /* of the list that it last used */
    pthread_t thread;
};

static _Atomic(struct edition *) current;
static bloomline_filter *seen_lately;
static atomic_bool stopping;
static struct worker workers[WORKERS];

static void require(bool condition, const char *what) {
    if (condition) return;
    fprintf(stderr, "packet_pipeline: cannot %s\n", what);
    exit(1);
}

/* A real pipeline would call bloomline_blocklist_load on a compiled file. */
static struct edition *make_edition(unsigned host) {
    char text[32];
    snprintf(text, sizeof text, "203.0.113.%u\n", host);
    struct edition *edition = malloc(sizeof *edition);
    bloomline_blocklist_builder *builder = NULL;
    require(edition && bloomline_blocklist_builder_create(&builder) == BLOOMLINE_OK &&
                bloomline_blocklist_add_text(builder, "feed", text, strlen(text), NULL) ==
                    BLOOMLINE_OK &&
                bloomline_blocklist_build(&edition->list, builder, NULL) == BLOOMLINE_OK,
            "build a list");
    bloomline_blocklist_builder_free(builder);
    edition->host = host;
    return edition;
}

static void free_edition(struct edition *edition) {
    bloomline_blocklist_free(edition->list);
    free(edition);
}

/* Stands in for a receive queue, such as AF_XDP's or DPDK's. */
static size_t receive(uint8_t frames[BURST][PACKET_SIZE], const void **packets, uint32_t *sizes) {
    static const uint8_t udp[PACKET_SIZE] = {
        [12] = 0x08, [14] = 0x45, [17] = 28, [23] = 17, [26] = 192, 0, 2, 1,
        203,         0,           113,       0,         4,          0, 4,
    };
    for (size_t i = 0; i < BURST; i++) {
        packets[i] = memcpy(frames[i], udp, PACKET_SIZE);
        frames[i][33] = (uint8_t)i;
        sizes[i] = PACKET_SIZE;
    }
    return BURST;
}

/* Returns the bitmap of the packets to drop. */
static uint64_t judge(struct worker *worker, const struct edition *edition,
                      const bloomline_burst *burst) {
    if (edition->host != worker->host) bloomline_tracker_forget_flows(worker->tracker);
    worker->host = edition->host;

    uint8_t tuples[BURST * BLOOMLINE_FLOW_IPV6_SIZE];
    int32_t offsets[BURST + 1];
    uint64_t matched, undecoded, seen;
    bloomline_match_options options = BLOOMLINE_MATCH_OPTIONS_INIT;
    /* Only one side is looked at, so the tracker extends each hit to the replies. */
    options.fields = BLOOMLINE_FIELD_DESTINATION | BLOOMLINE_FIELD_SNI;
    options.tracker = worker->tracker;
    options.undecoded = &undecoded;
    options.tuples = tuples;
    options.tuple_offsets = offsets;
    options.flow_flags = BLOOMLINE_FLOW_BIDIRECTIONAL;
    require(bloomline_match_burst(edition->list, burst, &matched, &options) == BLOOMLINE_OK,
            "match a burst");

    const bloomline_keys flows = bloomline_keys_offsets32(tuples, offsets, burst->count);
    require(bloomline_advance(seen_lately, (uint64_t)time(NULL)) == BLOOMLINE_OK, "tell the time");
    require(bloomline_test_and_add_batch(seen_lately, flows, &seen, NULL) == BLOOMLINE_OK,
            "note flows");
    worker->new_flows += burst->count - (size_t)__builtin_popcountll(seen);
    return matched | undecoded; /* which fails closed */
}

static void *work(void *argument) {
    struct worker *worker = argument;
    uint8_t frames[BURST][PACKET_SIZE];
    const void *packets[BURST];
    uint32_t sizes[BURST];
    bloomline_burst burst = BLOOMLINE_BURST_INIT;
    burst.packets = packets;
    burst.sizes = sizes;
    burst.link = BLOOMLINE_LINK_ETHERNET;

    while (!atomic_load(&stopping)) {
        burst.count = receive(frames, packets, sizes);
        const struct edition *edition = atomic_load(&current);
        /* Here a real pipeline would drop the packets whose bits are set, and send the others. */
        worker->wrong += judge(worker, edition, &burst) != UINT64_C(1) << edition->host;
        atomic_fetch_add(&worker->bursts, 1);
    }
    return NULL;
}

static void start_workers(void) {
    bloomline_options shared = BLOOMLINE_OPTIONS_INIT;
    shared.kind = BLOOMLINE_ROTATING;
    shared.flags = BLOOMLINE_CONCURRENT;
    shared.window = HOUR_IN_SECONDS;
    require(bloomline_create(&seen_lately, FLOWS_AN_HOUR, 1e-6, &shared) == BLOOMLINE_OK,
            "make a filter");
    bloomline_tracker_options tracking = BLOOMLINE_TRACKER_OPTIONS_INIT;
    tracking.flags = BLOOMLINE_TRACK_FLOWS;
    for (struct worker *worker = workers; worker < workers + WORKERS; worker++)
        require(bloomline_tracker_create(&worker->tracker, &tracking) == BLOOMLINE_OK &&
                    pthread_create(&worker->thread, NULL, work, worker) == 0,
                "start a worker");
}

static void swap_in(struct edition *fresh) {
    struct edition *old = atomic_exchange(&current, fresh);
    for (size_t i = 0; i < WORKERS; i++) {
        const unsigned long seen = atomic_load(&workers[i].bursts);
        while (atomic_load(&workers[i].bursts) == seen) sched_yield();
    }
    free_edition(old);
}

int main(void) {
    atomic_store(&current, make_edition(0));
    start_workers();
    for (unsigned host = 1; host <= SWAPS; host++) swap_in(make_edition(host));
    atomic_store(&stopping, true);

    unsigned long bursts = 0, wrong = 0, flows = 0;
    for (size_t i = 0; i < WORKERS; i++) {
        pthread_join(workers[i].thread, NULL);
        bursts += atomic_load(&workers[i].bursts);
        wrong += workers[i].wrong;
        flows += workers[i].new_flows;
        bloomline_tracker_free(workers[i].tracker);
    }
    free_edition(atomic_load(&current));
    bloomline_free(seen_lately);
    printf("%lu bursts of %lu flows across %d swaps, %lu wrong\n", bursts, flows, SWAPS, wrong);
    return wrong || flows != BURST;
}
