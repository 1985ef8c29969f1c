/* The filters that Bloomline is compared with. */
#ifndef BENCH_PEERS_H
#define BENCH_PEERS_H

#include "workloads/family.h"

/* The floor: one prefetched read of a random cache line a key, in a table of Bloomline's size. */
extern const struct family floor_family;

/* A peer that was not found has no `create`. Boost's get huge pages, as Bloomline does. */
extern const struct family boost_family /* with its own hash */, boost_xxh3_family,
    boost_classic_family;
/* For keys of 9 to 16 bytes: a hash of one 128-bit product. */
extern const struct family boost_product_family;
/* All of a key's bits in one word, as in our register kind. */
extern const struct family boost_word_family;
/* With the number of bits a key that takes the least space at the rate, as its manual advises. */
extern const struct family boost_tuned32_family, boost_tuned64_family;
extern const struct family dpdk_family, libbloom_family;

#endif
