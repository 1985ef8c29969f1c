/* A burst's packets, a group at a time: the sift, and the decoder for what that leaves. */
#ifndef BLM_GROUP_H
#define BLM_GROUP_H

#include "net/packet/sift/sift.h"

/* Where a burst's tuples and headers go. Either may be NULL. */
struct blm_descriptions {
    uint8_t *tuples;
    int32_t *offsets;
    bloomline_headers *headers;
    uint32_t flags;
};

struct blm_group {
    const bloomline_burst *burst;
    const struct blm_descriptions *wanted;
    size_t first, count; /* its packets in the burst */
    uint64_t others;     /* those that are not plain */
    uint8_t other_tuples[BLM_GROUP][BLOOMLINE_FLOW_IPV6_SIZE];
    struct blm_sifted sifted;
};

/* Runs the next statement with `index` at each packet of a set, rising. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define BLM_FOR_EACH_PACKET(index, set)                                                            \
    for (uint64_t index##_left = (set), index;                                                     \
         index##_left && (index = (uint64_t)__builtin_ctzll(index##_left), true);                  \
         index##_left &= index##_left - 1)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Checks the descriptions that are wanted of `count` packets, and starts the offsets. */
bloomline_status blm_descriptions_start(const struct blm_descriptions *wanted, size_t count);

/* Sifts the group that starts at packet `first`. The last two are as in struct blm_sift. */
void blm_group_start(struct blm_group *group, const bloomline_burst *burst, size_t first,
                     const struct blm_descriptions *wanted, uint32_t *addresses,
                     const struct blm_gates *gates);

/* Call this for each packet that is not plain, and then blm_group_describe. */
void blm_group_note(struct blm_group *group, size_t index, const struct blm_packet *packet);
void blm_group_describe(const struct blm_group *group);

BLM_INLINE const uint8_t *blm_group_bytes(const struct blm_group *group, size_t index) {
    return group->burst->packets[group->first + index];
}

/* A plain packet is not parsed again. */
BLM_INLINE void blm_group_decode(struct blm_packet *out, const struct blm_group *group,
                                 size_t index) {
    const bloomline_burst *burst = group->burst;
    const uint8_t *bytes = blm_group_bytes(group, index);
    const size_t size = burst->sizes[group->first + index];
    if (group->others >> index & 1) {
        const size_t full_size = burst->full_sizes ? burst->full_sizes[group->first + index] : 0;
        blm_decode(out, (struct blm_slice){bytes, size}, blm_max(full_size, size) - size,
                   burst->link);
        return;
    }
    const struct blm_sifted *sifted = &group->sifted;
    const size_t is_ipv6 = sifted->ipv6 >> index & 1, address_size = 4 + 12 * is_ipv6;
    const size_t stated = (size_t)sifted->end[index], end = blm_min(stated, size);
    const size_t payload = (size_t)sifted->payload[index];
    const uint8_t *transport = bytes + sifted->transport[index];
    const bool is_tcp = bytes + payload - transport != BLM_UDP_HEADER;
    out->outcome = BLOOMLINE_PACKET_DECODED;
    out->depth = out->depth_in_set_1 = 1;
    out->payload = (struct blm_slice){bytes + payload, end - payload};
    out->missing = stated - end;
    out->fragment = BLM_NO_BYTES;
    out->layers[0] = (struct blm_layer){
        .addresses = transport - 2 * address_size,
        .transport = transport,
        .data = {bytes + payload, end - payload},
        .address_size = (uint8_t)address_size,
        .protocol = is_tcp ? BLM_TCP : BLM_UDP,
        .tcp_flags = (uint8_t)(transport[BLM_TCP_FLAGS_AT] * is_tcp),
    };
}

#endif
