#include "packets/dpdk_tables.h"

#ifdef BENCH_HAS_DPDK

#include <rte_fib.h>
#include <rte_hash.h>
#include <rte_hash_crc.h>
#include <rte_memory.h>
#include <rte_vect.h>

#include "packets/bare.h"
#include "peers/dpdk.h"

enum { BURST = RTE_HASH_LOOKUP_BULK_MAX / 2 };

/* Each scattered address takes a second-level table of 1 KiB. */
enum { MOST_IN_FIB = 100000 };

static struct {
    const struct workload *workload;
    const struct ring *ring;
    struct rte_hash *hash;
    struct rte_fib *fib;
} tables;

static const uint8_t *addresses_of(const void *packet) {
    return (const uint8_t *)packet + ADDRESSES_AT;
}

static size_t match_by_hash(const void *const *packets) {
    const void *keys[2 * BURST];
    int32_t places[2 * BURST];
    for (size_t i = 0; i < BURST; i++) {
        keys[2 * i] = addresses_of(packets[i]);
        keys[2 * i + 1] = addresses_of(packets[i]) + 4;
    }
    rte_hash_lookup_bulk(tables.hash, keys, 2 * BURST, places);
    size_t matches = 0;
    for (size_t i = 0; i < BURST; i++) matches += (places[2 * i] & places[2 * i + 1]) >= 0;
    return matches;
}

static size_t match_by_fib(const void *const *packets) {
    uint32_t addresses[2 * BURST];
    uint64_t hops[2 * BURST];
    for (size_t i = 0; i < BURST; i++) {
        addresses[2 * i] = __builtin_bswap32(blm_load32(addresses_of(packets[i])));
        addresses[2 * i + 1] = __builtin_bswap32(blm_load32(addresses_of(packets[i]) + 4));
    }
    rte_fib_lookup_bulk(tables.fib, addresses, hops, 2 * BURST);
    size_t matches = 0;
    for (size_t i = 0; i < BURST; i++) matches += hops[2 * i] | hops[2 * i + 1];
    return matches;
}

static size_t turn(void *table) {
    const struct ring *ring = tables.ring;
    for (size_t pass = 0; pass < tables.workload->passes; pass++) {
        size_t matches = 0;
        for (size_t first = 0; first < ring->count; first += BURST)
            matches += (table == tables.hash ? match_by_hash : match_by_fib)(ring->packets + first);
        BENCH_REQUIRE(matches == ring->matches);
    }
    return ring->count * tables.workload->passes;
}

static struct rte_hash *make_hash(uint32_t listed) {
    const struct rte_hash_parameters parameters = {.name = "addresses",
                                                   .entries = listed + listed / 4,
                                                   .key_len = 4,
                                                   .hash_func = rte_hash_crc,
                                                   .socket_id = SOCKET_ID_ANY};
    struct rte_hash *hash = rte_hash_create(&parameters);
    BENCH_REQUIRE(hash);
    for (uint32_t i = 0; i < listed; i++)
        BENCH_REQUIRE(rte_hash_add_key(hash, &(uint32_t){__builtin_bswap32(address_of(i))}) >= 0);
    return hash;
}

static struct rte_fib *make_fib(uint32_t listed) {
    struct rte_fib_conf conf = {.type = RTE_FIB_DIR24_8, .max_routes = (int)listed};
    conf.dir24_8.nh_sz = RTE_FIB_DIR24_8_4B;
    conf.dir24_8.num_tbl8 = listed;
    rte_vect_set_max_simd_bitwidth(RTE_VECT_SIMD_512); /* its lookup in AVX-512 is off otherwise */
    struct rte_fib *fib = rte_fib_create("addresses", SOCKET_ID_ANY, &conf);
    BENCH_REQUIRE(fib);
    for (uint32_t i = 0; i < listed; i++) BENCH_REQUIRE(!rte_fib_add(fib, address_of(i), 32, 1));
    return fib;
}

void add_dpdk_tables(bench_group *group, const struct workload *workload, const struct ring *ring) {
    if (!bench_start_dpdk()) {
        bench_skip(group, "DPDK", "its environment does not start");
        return;
    }
    tables.workload = workload;
    tables.ring = ring;
    bench_contender(group, "DPDK rte_hash", turn, NULL, tables.hash = make_hash(workload->listed));
    if (workload->listed <= MOST_IN_FIB)
        bench_contender(group, "DPDK rte_fib", turn, NULL, tables.fib = make_fib(workload->listed));
    else
        bench_skip(group, "DPDK rte_fib", "it takes 1 KiB for each of these addresses");
}

void free_dpdk_tables(void) {
    if (tables.hash) rte_hash_free(tables.hash);
    if (tables.fib) rte_fib_free(tables.fib);
    memset(&tables, 0, sizeof tables);
}

#else

void add_dpdk_tables(bench_group *group, const struct workload *workload, const struct ring *ring) {
    (void)workload, (void)ring;
    bench_skip(group, "DPDK", "it is not installed");
}

void free_dpdk_tables(void) {}

#endif
