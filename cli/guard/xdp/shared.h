/* What the BPF program and its loader agree on.
 *
 * The listed addresses are sorted, disjoint ranges, and a search among them gives the verdict. A
 * screen spares nearly every clean address that search. It holds each range in the finest unit of
 * which the range touches only a few:
 *
 *     IPv4    addresses or /24s in a blocked Bloom filter; else /18s in a bitmap
 *     IPv6    addresses, /64s, /48s or /32s in the same filter; else /18s in a bitmap
 *
 * A /24 is a group whose members are its addresses, and a /48 one whose members are its /64s. A
 * member's bits lie in its group's block, so one cache line answers for both. The bitmap is small
 * enough to stay in the cache.
 *
 * Bans and allows change while the program runs, so they lie in a trie. It is asked only about
 * listed addresses, and those that pass a bitmap of the bans. */
#ifndef GUARD_XDP_SHARED_H
#define GUARD_XDP_SHARED_H

#include "support/layout.h"

/* The last is for IPv4-mapped addresses; see mapped.h. They have no screen. */
enum xdp_family { XDP_IPV4, XDP_IPV6, XDP_MAPPED, XDP_FAMILIES };

/* The kinds of key in the filter. */
enum xdp_level { XDP_IPV4_24, XDP_IPV6_32, XDP_IPV6_48, XDP_IPV6_128 };

enum { XDP_WIDE_BITS = 18, XDP_DIRECTORY_BITS = 16 };

struct xdp_block {
    uint64_t lanes[BLM_LANES];
};

struct xdp_ipv4_range {
    uint32_t first, last;
};

struct xdp_ipv6 {
    uint64_t high, low;
};

struct xdp_ipv6_range {
    struct xdp_ipv6 first, last;
};

/* ---- Bans and allows ---- */

enum { XDP_BAN_BITS = 20, XDP_RULE_KIND_BITS = 32, XDP_MOST_RULES = 1 << 17 };

struct xdp_rule_key {
    uint32_t length; /* in bits, of the kind and the prefix */
    uint32_t kind;
    uint64_t address[2]; /* in network order; IPv4 takes the first four bytes */
};

BLM_INLINE uint32_t xdp_rule_kind(enum xdp_family family, bool allows) {
    return 2U * family + allows;
}

struct xdp_ban_screen {
    uint32_t bans[XDP_MAPPED];
    uint64_t bits[XDP_MAPPED][(1 << XDP_BAN_BITS) / 64];
};

/* `top` is the first 32 bits of an address. In IPv6 the very first hardly differ. */
BLM_INLINE uint32_t xdp_ban_bit(enum xdp_family family, uint32_t top) {
    return family == XDP_IPV4 ? top >> (32 - XDP_BAN_BITS) : top % (1U << XDP_BAN_BITS);
}

/* ---- Hits by list ---- */

/* The slots of the lists of four ranges; see lists.h. */
struct xdp_slots {
    uint16_t of_range[4];
};

enum { XDP_BAN_SLOT = 0, XDP_SLOTS = 4096 };

/* Each CPU has one for each slot. */
struct xdp_hits {
    uint64_t by_side[2]; /* the source, the destination */
};

/* ---- The program's settings and results ---- */

enum xdp_outcome { XDP_CLEAN, XDP_LISTED, XDP_NOT_IP, XDP_UNDECODED, XDP_OUTCOMES };

struct xdp_policy {
    uint32_t drops;       /* a bit for each outcome */
    uint32_t sides;       /* XDP_SOURCE, XDP_DESTINATION */
    uint32_t most_events; /* for each CPU and window of time */
};

enum { XDP_SOURCE = 1, XDP_DESTINATION = 2 };

/* Fixed before the program is loaded, so the kernel cuts out the code that a list does not need. */
struct xdp_constants {
    struct xdp_policy policy;
    uint32_t block_count;
    uint32_t levels; /* a bit for each that has keys */
    uint32_t mapped_differs;
    uint32_t is_controlled;               /* it obeys bans and allows, and counts hits by list */
    uint32_t ranges_before[XDP_FAMILIES]; /* the slots of all families lie in one table */
    uint32_t has_wide[XDP_MAPPED];
    uint64_t wide[XDP_MAPPED][(1 << XDP_WIDE_BITS) / 64];
    /* For each value of an address's top bits, the first range that ends there or later. */
    uint32_t directory[XDP_FAMILIES][(1 << XDP_DIRECTORY_BITS) + 1];
};

/* Each CPU has its own. */
struct xdp_counters {
    uint64_t outcomes[XDP_OUTCOMES];
    uint64_t window, events;
};

/* The start of a listed packet, from its IP header on. */
struct xdp_event {
    uint32_t size;
    uint8_t packet[92];
};

BLM_INLINE uint64_t xdp_key_hash(enum xdp_level level, uint64_t prefix) {
    return blm_next_hash((prefix << 2 | level) * BLM_GOLDEN);
}

BLM_INLINE uint64_t xdp_member_hash(uint64_t group_hash, uint64_t member) {
    return blm_next_hash(group_hash + member + 1);
}

BLM_INLINE uint64_t xdp_ipv6_hash(uint64_t high, uint64_t low) {
    return blm_next_hash((blm_next_hash(high * BLM_GOLDEN) ^ low) * BLM_GOLDEN);
}

#endif
