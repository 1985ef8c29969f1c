/* Workers match bursts of packets while the main thread swaps in new lists.
 *
 * A list never changes, so workers need no lock to use one. The only question is when an old list
 * may be freed. Each worker counts its bursts, and picks up the current list before each: once
 * every count has moved on after a swap, no worker still holds the old list. */
#include <bloomline/packet.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { WORKERS = 2, SWAPS = 20, BURST = 64, PACKET_SIZE = 60 };

/* List `host` blocks 203.0.113.host, which is where packet `host` of each burst is going. */
struct edition {
    bloomline_blocklist *list;
    unsigned host;
};

struct worker {
    _Alignas(64)
        atomic_ulong bursts; /* a cache line each, so that workers do not slow each other */
    unsigned long wrong;
    pthread_t thread;
};

static _Atomic(struct edition *) current;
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
        uint64_t matched[BLOOMLINE_BITMAP_WORDS(BURST)];
        const bloomline_status status = bloomline_match_burst(edition->list, &burst, matched, NULL);
        /* Here a real pipeline would drop the packets whose bits are set, and send the others. */
        worker->wrong += status != BLOOMLINE_OK || matched[0] != UINT64_C(1) << edition->host;
        atomic_fetch_add(&worker->bursts, 1);
    }
    return NULL;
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
    for (size_t i = 0; i < WORKERS; i++)
        require(pthread_create(&workers[i].thread, NULL, work, &workers[i]) == 0, "start a thread");
    for (unsigned host = 1; host <= SWAPS; host++) swap_in(make_edition(host));
    atomic_store(&stopping, true);

    unsigned long bursts = 0, wrong = 0;
    for (size_t i = 0; i < WORKERS; i++) {
        pthread_join(workers[i].thread, NULL);
        bursts += atomic_load(&workers[i].bursts);
        wrong += workers[i].wrong;
    }
    free_edition(atomic_load(&current));
    printf("%lu bursts across %d swaps, %lu wrong\n", bursts, SWAPS, wrong);
    return wrong != 0;
}
