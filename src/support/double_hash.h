/* The probes of a classic Bloom filter. Stored data depends on every constant here. */
#ifndef BLM_DOUBLE_HASH_H
#define BLM_DOUBLE_HASH_H

#include "support/layout.h"

/* Probe i takes hash + i * step, as in double hashing. Each value is then remixed: otherwise two
 * keys with a similar start and step share all their bits, which ruins a small filter. */
BLM_INLINE uint64_t blm_probe_bit(uint64_t hash, uint64_t probe, uint64_t bits) {
    __extension__ typedef unsigned __int128 wide;
    if (probe > 0) {
        hash += probe * ((hash << 32 | hash >> 32) | 1);
        hash = (hash ^ hash >> 29) * BLM_GOLDEN;
    }
    return (uint64_t)((wide)hash * bits >> 64);
}

#endif
