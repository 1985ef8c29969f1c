/* The first look at a group of Ethernet packets, in vectors. It finds the headers of the plain
 * ones: at most one VLAN tag, IPv4 or IPv6 with no options, and TCP or UDP that is no tunnel. The
 * others are left for the decoder. */
#ifndef BLM_SIFT_H
#define BLM_SIFT_H

#include "net/packet/track/store.h"
#include "support/isa.h"

/* A burst is taken in groups of this many packets, so that a set of them is one word. */
enum { BLM_GROUP = 64 };

struct blm_sift {
    const void *const *packets;
    const uint32_t *sizes;
    size_t count;
    /* What else is wanted; NULL or false if it is not. */
    uint32_t *addresses; /* room for 2 * BLM_GROUP */
    const struct blm_gates *gates;
    bool tuples, bidirectional, headers;
};

/* The arrays hold nothing of use for a packet that is not plain. */
struct blm_sifted {
    uint64_t plain;
    /* Sets of the plain packets. */
    uint64_t ipv6;
    uint64_t may_name; /* only with sift.addresses */
    uint64_t segments; /* TCP with data; only with sift.gates, as the next */
    uint64_t openers;  /* the first SYNs of connections */
    /* Offsets; the end is as the IP header states it. */
    _Alignas(64) int32_t transport[BLM_GROUP];
    int32_t payload[BLM_GROUP], end[BLM_GROUP];
    uint32_t gates[BLM_GROUP];
    uint32_t tuple_sizes[BLM_GROUP];
    uint8_t ipv4_tuples[BLM_GROUP][16];
    bloomline_headers headers[BLM_GROUP];
};

/* sift.addresses gets all IPv4 sources and then all destinations, as numbers. A packet that is not
 * plain IPv4 has an address that means nothing. */
typedef void blm_packet_sifter(struct blm_sifted *out, const struct blm_sift *sift);

blm_packet_sifter blm_sift_packets_baseline, blm_sift_packets_avx2, blm_sift_packets_avx512;

BLM_INLINE blm_packet_sifter *blm_packet_sifter_for(enum blm_isa isa) {
#if defined(__x86_64__)
    if (isa == BLM_ISA_AVX512) return blm_sift_packets_avx512;
    if (isa == BLM_ISA_AVX2) return blm_sift_packets_avx2;
#endif
    (void)isa;
    return blm_sift_packets_baseline;
}

#endif
