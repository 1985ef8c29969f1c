/* A DPDK application that forwards packets, and drops those that match a blocklist. It also
 * counts the flows that no worker has seen in the last hour.
 *
 *     dpdk_filter EAL_OPTIONS... -- BLOCKLIST
 *
 * Ports are paired: 0 with 1, 2 with 3, and a lone one with itself. Each worker lcore serves a
 * queue of its own on every port. The main lcore prints counts, and on SIGHUP loads the list again
 * and swaps it in while the workers run. SIGINT or SIGTERM ends it. */
#include <bloomline/packet.h>
#include <inttypes.h>
#include <rte_cycles.h>
#include <rte_eal.h>
#include <rte_ethdev.h>
#include <rte_malloc.h>
#include <rte_rcu_qsbr.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { BURST = 64, RING = 1024, POOL_CACHE = 256 };
enum { FLOWS_AN_HOUR = 1000000, HOUR_IN_SECONDS = 3600, NANOSECONDS = 1000000000 };

/* Room for a jumbo frame. The rest of a longer chain is not read, and the library is told so. */
enum { LONGEST_COPY = 16384 };

/* Workers tell lists apart by number, since a new one can get the address of an old one. */
struct edition {
    bloomline_blocklist *list;
    uint64_t number;
};

struct worker {
    uint16_t queue;
    bloomline_tracker *tracker; /* one thread each; RSS keeps a flow on one queue */
    uint64_t edition_number;
    _Atomic uint64_t received, chained, blocked, undecoded, unsent, new_flows;
    uint8_t copies[BURST][LONGEST_COPY];
};

static _Atomic(struct edition *) current;
static struct rte_rcu_qsbr *readers;
static bloomline_filter *seen_lately;
static atomic_bool stopping;
static struct worker *workers[RTE_MAX_LCORE];
static uint16_t worker_count;

static void require(bool condition, const char *what) {
    if (condition) return;
    fprintf(stderr, "dpdk_filter: cannot %s\n", what);
    exit(2);
}

/* ---- Workers ---- */

static void note_flows(struct worker *worker, bloomline_keys tuples, uint64_t seconds) {
    uint64_t seen;
    if (bloomline_advance(seen_lately, seconds) == BLOOMLINE_OK &&
        bloomline_test_and_add_batch(seen_lately, tuples, &seen, NULL) == BLOOMLINE_OK)
        worker->new_flows += tuples.count - (size_t)__builtin_popcountll(seen);
}

/* The library reads each packet from one buffer, and a name can lie in any segment of a chain. So a
 * chain is copied; rte_pktmbuf_read copies nothing when the packet is in one piece. */
static uint64_t match(struct worker *worker, const bloomline_blocklist *list,
                      struct rte_mbuf **mbufs, uint16_t count) {
    const void *packets[BURST];
    uint32_t sizes[BURST], full_sizes[BURST];
    const uint64_t seconds = rte_get_timer_cycles() / rte_get_timer_hz();
    uint64_t times[BURST], chained = 0;
    for (uint16_t i = 0; i < count; i++) {
        full_sizes[i] = rte_pktmbuf_pkt_len(mbufs[i]);
        sizes[i] = full_sizes[i] < LONGEST_COPY ? full_sizes[i] : LONGEST_COPY;
        packets[i] = rte_pktmbuf_read(mbufs[i], 0, sizes[i], worker->copies[i]);
        times[i] = seconds * NANOSECONDS;
        chained += mbufs[i]->nb_segs > 1;
    }
    bloomline_burst burst = BLOOMLINE_BURST_INIT;
    burst.packets = packets;
    burst.sizes = sizes;
    burst.full_sizes = full_sizes;
    burst.times = times;
    burst.count = count;
    uint8_t tuples[BURST * BLOOMLINE_FLOW_IPV6_SIZE];
    int32_t offsets[BURST + 1];
    uint64_t matched, undecoded = 0;
    bloomline_match_options options = BLOOMLINE_MATCH_OPTIONS_INIT;
    options.tracker = worker->tracker;
    options.undecoded = &undecoded;
    options.tuples = tuples;
    options.tuple_offsets = offsets;
    options.flow_flags = BLOOMLINE_FLOW_BIDIRECTIONAL;
    /* A failure sets every bit. */
    if (bloomline_match_burst(list, &burst, &matched, &options) == BLOOMLINE_OK)
        note_flows(worker, bloomline_keys_offsets32(tuples, offsets, count), seconds);
    worker->chained += chained;
    worker->undecoded += (uint64_t)__builtin_popcountll(undecoded);
    return matched; /* to fail closed, return matched | undecoded */
}

static void serve_port(struct worker *worker, const bloomline_blocklist *list, uint16_t port) {
    struct rte_mbuf *mbufs[BURST];
    const uint16_t count = rte_eth_rx_burst(port, worker->queue, mbufs, BURST);
    if (!count) return;
    const uint64_t matched = match(worker, list, mbufs, count);
    uint16_t kept = 0;
    for (uint16_t i = 0; i < count; i++) {
        if (matched >> i & 1)
            rte_pktmbuf_free(mbufs[i]);
        else
            mbufs[kept++] = mbufs[i];
    }
    const uint16_t partner = rte_eth_dev_is_valid_port(port ^ 1) ? port ^ 1 : port;
    const uint16_t sent = rte_eth_tx_burst(partner, worker->queue, mbufs, kept);
    for (uint16_t i = sent; i < kept; i++) rte_pktmbuf_free(mbufs[i]);
    worker->blocked += (uint64_t)(count - kept);
    worker->unsent += (uint64_t)(kept - sent);
    worker->received += count;
}

static int work(void *argument) {
    struct worker *worker = argument;
    rte_rcu_qsbr_thread_register(readers, worker->queue);
    rte_rcu_qsbr_thread_online(readers, worker->queue);
    while (!stopping) {
        const struct edition *edition = current;
        if (edition->number != worker->edition_number) /* its flows matched the old list */
            bloomline_tracker_forget_flows(worker->tracker);
        worker->edition_number = edition->number;
        uint16_t port;
        RTE_ETH_FOREACH_DEV(port) serve_port(worker, edition->list, port);
        rte_rcu_qsbr_quiescent(readers, worker->queue); /* from here on it holds no list */
    }
    rte_rcu_qsbr_thread_offline(readers, worker->queue);
    return 0;
}

/* ---- Lists ---- */

static void free_edition(struct edition *edition) {
    if (edition) bloomline_blocklist_free(edition->list);
    free(edition);
}

/* A bad file leaves the old list in place. */
static bool swap_in(const char *path) {
    static uint64_t editions;
    struct edition *fresh = malloc(sizeof *fresh);
    const bloomline_status status =
        fresh ? bloomline_blocklist_load(&fresh->list, path, NULL) : BLOOMLINE_ERROR_MEMORY;
    if (status != BLOOMLINE_OK) {
        fprintf(stderr, "dpdk_filter: %s: %s\n", path, bloomline_status_text(status));
        free(fresh);
        return false;
    }
    fresh->number = ++editions;
    struct edition *old = atomic_exchange(&current, fresh);
    rte_rcu_qsbr_synchronize(readers, RTE_QSBR_THRID_INVALID);
    free_edition(old);
    printf("list %" PRIu64 " is in use\n", editions);
    return true;
}

/* ---- Setting up ---- */

static void start_port(uint16_t port, struct rte_mempool *pool) {
    struct rte_eth_dev_info info;
    require(rte_eth_dev_info_get(port, &info) == 0, "describe a port");
    struct rte_eth_conf conf = {0};
    conf.rxmode.offloads = info.rx_offload_capa & RTE_ETH_RX_OFFLOAD_SCATTER;
    conf.txmode.offloads = info.tx_offload_capa & RTE_ETH_TX_OFFLOAD_MULTI_SEGS;
    conf.rx_adv_conf.rss_conf.rss_hf = info.flow_type_rss_offloads & RTE_ETH_RSS_IP;
    /* A key that repeats every two bytes sends both directions of a flow to one queue. */
    static uint8_t key[UINT8_MAX];
    for (size_t i = 0; i < sizeof key; i++) key[i] = i % 2 ? 0x5A : 0x6D;
    if (conf.rx_adv_conf.rss_conf.rss_hf) {
        conf.rxmode.mq_mode = RTE_ETH_MQ_RX_RSS;
        conf.rx_adv_conf.rss_conf.rss_key = info.hash_key_size ? key : NULL;
        conf.rx_adv_conf.rss_conf.rss_key_len = info.hash_key_size;
    }
    require(rte_eth_dev_configure(port, worker_count, worker_count, &conf) == 0,
            "give a port one queue for each worker");
    const unsigned socket = (unsigned)rte_eth_dev_socket_id(port);
    for (uint16_t queue = 0; queue < worker_count; queue++)
        require(rte_eth_rx_queue_setup(port, queue, RING, socket, NULL, pool) == 0 &&
                    rte_eth_tx_queue_setup(port, queue, RING, socket, NULL) == 0,
                "set up a queue");
    require(rte_eth_dev_start(port) == 0, "start a port");
    rte_eth_promiscuous_enable(port);
}

static void start_ports(void) {
    const unsigned queues = (unsigned)rte_eth_dev_count_avail() * worker_count;
    require(queues > 0, "run without a port and a worker lcore");
    struct rte_mempool *pool =
        rte_pktmbuf_pool_create("packets", queues * (2 * RING + 2 * POOL_CACHE + BURST), POOL_CACHE,
                                0, RTE_MBUF_DEFAULT_BUF_SIZE, (int)rte_socket_id());
    require(pool, "make a pool of mbufs");
    uint16_t port;
    RTE_ETH_FOREACH_DEV(port) start_port(port, pool);
}

static void start_workers(void) {
    bloomline_options shared = BLOOMLINE_OPTIONS_INIT;
    shared.kind = BLOOMLINE_ROTATING;
    shared.flags = BLOOMLINE_CONCURRENT;
    shared.window = HOUR_IN_SECONDS;
    require(bloomline_create(&seen_lately, FLOWS_AN_HOUR, 0.001, &shared) == BLOOMLINE_OK,
            "make a filter");
    bloomline_tracker_options options = BLOOMLINE_TRACKER_OPTIONS_INIT;
    options.flags = BLOOMLINE_TRACK_FLOWS; /* so that a blocked segment cannot pass when resent */
    uint16_t queue = 0;
    unsigned lcore;
    RTE_LCORE_FOREACH_WORKER(lcore) {
        struct worker *worker = workers[queue] = calloc(1, sizeof *worker);
        require(worker && bloomline_tracker_create(&worker->tracker, &options) == BLOOMLINE_OK,
                "make a worker");
        worker->queue = queue++;
        require(rte_eal_remote_launch(work, worker, lcore) == 0, "start a worker");
    }
}

/* ---- The main lcore ---- */

static void print_counts(void) {
    for (uint16_t i = 0; i < worker_count; i++)
        printf("queue %u: %" PRIu64 " received, %" PRIu64 " chained, %" PRIu64 " blocked, %" PRIu64
               " undecoded, %" PRIu64 " not sent, %" PRIu64 " new flows\n",
               i, workers[i]->received, workers[i]->chained, workers[i]->blocked,
               workers[i]->undecoded, workers[i]->unsent, workers[i]->new_flows);
}

static void stop(void) {
    stopping = true;
    rte_eal_mp_wait_lcore();
    print_counts();
    uint16_t port;
    RTE_ETH_FOREACH_DEV(port) {
        rte_eth_dev_stop(port);
        rte_eth_dev_close(port);
    }
    for (uint16_t i = 0; i < worker_count; i++) {
        bloomline_tracker_free(workers[i]->tracker);
        free(workers[i]);
    }
    bloomline_free(seen_lately);
    free_edition(current);
    rte_free(readers);
    rte_eal_cleanup();
}

int main(int argc, char **argv) {
    /* Blocked before DPDK starts its threads, these signals come only to sigtimedwait. */
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGHUP);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    setvbuf(stdout, NULL, _IOLBF, 0);

    const int used = rte_eal_init(argc, argv);
    require(used >= 0, "start DPDK");
    require(argc - used == 2, "run without -- BLOCKLIST after DPDK's options");
    const char *path = argv[argc - 1];
    worker_count = (uint16_t)(rte_lcore_count() - 1);
    start_ports();
    readers = rte_zmalloc(NULL, rte_rcu_qsbr_get_memsize(worker_count), RTE_CACHE_LINE_SIZE);
    require(readers && rte_rcu_qsbr_init(readers, worker_count) == 0, "track the workers");
    require(swap_in(path), "load the blocklist");
    start_workers();

    for (int number = 0; number != SIGINT && number != SIGTERM;) {
        number = sigtimedwait(&signals, NULL, &(struct timespec){.tv_sec = 1});
        if (number == SIGHUP) swap_in(path);
        if (number < 0) print_counts();
    }
    stop();
    return 0;
}
