/* DPDK's rte_member in its Bloom mode, with one set, in bulk lookups. */
#include "peers/dpdk.h"

#include "peers/peers.h"

#ifdef BENCH_HAS_DPDK

#include <pthread.h>
#include <rte_eal.h>
#include <rte_member.h>
#include <rte_memory.h>

/* Its Bloom mode takes a 32-bit count of bits, and rounds that up to a power of two. */
enum { MOST_KEYS = 20000000 };

/* The environment pins the thread that starts it, so that is a thread of its own. */
static void *start_environment(void *started) {
    char words[][24] = {"bench", "--no-huge", "--no-pci", "--no-shconf", "--no-telemetry",
                        "-m",    "256",       "-l",       "0",           "--log-level=1"};
    char *arguments[sizeof words / sizeof *words];
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) arguments[i] = words[i];
    *(bool *)started = rte_eal_init(sizeof words / sizeof *words, arguments) >= 0;
    return NULL;
}

bool bench_start_dpdk(void) {
    static bool tried;
    static bool started;
    pthread_t starter;
    if (!tried && pthread_create(&starter, NULL, start_environment, &started) == 0)
        pthread_join(starter, NULL);
    tried = true;
    return started;
}

static void *create(const struct design *design) {
    if (design->capacity > MOST_KEYS || !bench_start_dpdk()) return NULL;
    const struct rte_member_parameters parameters = {.name = "bench",
                                                     .type = RTE_MEMBER_TYPE_VBF,
                                                     .num_keys = (uint32_t)design->capacity,
                                                     .key_len = 13,
                                                     .num_set = 1,
                                                     .false_positive_rate = (float)design->fpr,
                                                     .prim_hash_seed = 1,
                                                     .sec_hash_seed = 11,
                                                     .socket_id = SOCKET_ID_ANY};
    return rte_member_create(&parameters);
}

static void destroy(void *filter) {
    rte_member_free(filter);
}

static size_t bytes(const void *filter) {
    return ((const struct rte_member_setsum *)filter)->bits / 8;
}

static void add(void *filter, struct mode mode, struct key_range range) {
    (void)mode;
    for (size_t i = range.first; i < range.first + range.count; i++)
        rte_member_add(filter, range.keys->starts[i], 1);
}

static size_t count_hits(void *filter, struct mode mode, struct key_range range) {
    const size_t burst = mode.batch ? mode.batch : RTE_MEMBER_LOOKUP_BULK_MAX;
    member_set_t sets[RTE_MEMBER_LOOKUP_BULK_MAX];
    size_t hits = 0;
    for (size_t done = 0; done < range.count; done += burst) {
        const size_t count = burst < range.count - done ? burst : range.count - done;
        hits += (size_t)rte_member_lookup_bulk(filter, range.keys->starts + range.first + done,
                                               (uint32_t)count, sets);
    }
    return hits;
}

const struct family dpdk_family = {create, destroy, bytes, add, count_hits};

#else
const struct family dpdk_family = {0};
#endif
