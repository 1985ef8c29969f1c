/* The first look at a group of packets, in vectors. It finds the headers of the plain
 * ones: at most one VLAN tag, IPv4 or IPv6 with no options, and TCP or UDP that is no tunnel. The
 * others are left for the decoder. */
#ifndef BLM_SIFT_H
#define BLM_SIFT_H

#include "net/packet/track/store.h"
#include "support/isa.h"

/* A burst is taken in groups of this many packets, so that a set of them is one word. */
enum { BLM_GROUP = 64 };

enum { BLM_SLL_HEADER = 16, BLM_NOT_SIFTED = -1 };

BLM_INLINE int32_t blm_sifted_link_size(uint32_t link) {
    if (link == BLOOMLINE_LINK_ETHERNET) return BLM_ETHERNET_HEADER;
    if (link == BLOOMLINE_LINK_SLL) return BLM_SLL_HEADER;
    const bool is_ip =
        link == BLOOMLINE_LINK_RAW || link == BLOOMLINE_LINK_IPV4 || link == BLOOMLINE_LINK_IPV6;
    return is_ip ? 0 : BLM_NOT_SIFTED;
}

struct blm_sift {
    const void *const *packets;
    const uint32_t *sizes;
    size_t count;
    size_t before, after; /* packets of the burst around these */
    int32_t link_size;    /* of a header that ends in an EtherType, or 0 for bare IP */
    /* What else is wanted; NULL or false if it is not. */
    uint32_t *addresses; /* room for 2 * BLM_GROUP */
    const struct blm_gates *gates;
    bool tuples, headers;
    uint32_t flow_flags;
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
