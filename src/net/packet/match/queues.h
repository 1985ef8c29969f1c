/* The fields that passed the screen, in queues that are each looked up in one call. */
#ifndef BLM_QUEUES_H
#define BLM_QUEUES_H

#include "net/packet/match/target.h"

enum {
    BLM_QUEUED_ADDRESSES = 128,
    BLM_QUEUED_TARGETS = 32,
    BLM_QUEUED_BYTES = 2 * BLM_TARGET_ROOM
};

/* A packet of the group, and the kind of its field. */
struct blm_owner {
    uint8_t packet, kind;
};

struct blm_queues {
    struct blm_lists lists;
    /* Sets of packets: those with a hit, and those whose hit an allow entry may yet clear. */
    uint64_t matched, doubtful;
    size_t ipv4_count, ipv6_count, target_count, name_bytes;
    uint32_t ipv4[BLM_QUEUED_ADDRESSES];
    uint8_t ipv6[BLM_QUEUED_ADDRESSES][16];
    struct blm_target targets[BLM_QUEUED_TARGETS];
    struct blm_owner ipv4_owners[BLM_QUEUED_ADDRESSES], ipv6_owners[BLM_QUEUED_ADDRESSES];
    struct blm_owner target_owners[BLM_QUEUED_TARGETS];
    uint8_t names[BLM_QUEUED_BYTES];
};

BLM_INLINE void blm_queues_start(struct blm_queues *queues, const struct blm_lists *lists) {
    queues->lists.each[0] = lists->each[0];
    queues->lists.each[1] = lists->each[1];
    queues->matched = queues->doubtful = 0;
    queues->ipv4_count = queues->ipv6_count = queues->target_count = queues->name_bytes = 0;
}

void blm_queue_address(struct blm_queues *queues, const uint8_t *address, size_t size,
                       struct blm_owner owner);

/* Takes the addresses, as numbers, of a set of the first `count` packets. It must be called before
 * the others, and at most twice. */
BLM_INLINE void blm_queue_ipv4_set(struct blm_queues *queues, const uint32_t *restrict addresses,
                                   size_t count, uint64_t set, uint8_t kind) {
    uint32_t *restrict to = queues->ipv4 + queues->ipv4_count;
    struct blm_owner *restrict owners = queues->ipv4_owners + queues->ipv4_count;
    size_t taken = 0;
    if (set == UINT64_MAX >> (64 - count))
        for (; taken < count; taken++) {
            to[taken] = addresses[taken];
            owners[taken] = (struct blm_owner){(uint8_t)taken, kind};
        }
    else
        for (; set; set &= set - 1, taken++) {
            to[taken] = addresses[__builtin_ctzll(set)];
            owners[taken] = (struct blm_owner){(uint8_t)__builtin_ctzll(set), kind};
        }
    queues->ipv4_count += taken;
}

/* It keeps pointers to a path and to a host of over BLM_TARGET_ROOM bytes, which lie in a packet.
 */
void blm_queue_name(struct blm_queues *queues, const bloomline_field *field, uint8_t packet);

BLM_INLINE bool blm_queues_are_empty(const struct blm_queues *queues) {
    return !(queues->ipv4_count | queues->ipv6_count | queues->target_count);
}

/* Starts the second wait of the search for the first IPv4 address, which is mostly the only one. */
BLM_INLINE void blm_queues_prefetch(const struct blm_queues *queues) {
    const struct blm_entry_table *table = &queues->lists.each[1]->tables[BLM_IPV4_TABLE];
    if (table->count && queues->ipv4_count)
        blm_table_prefetch_tags(table, blm_ipv4_tag(queues->ipv4[0]));
}

void blm_queues_flush(struct blm_queues *queues);

#endif
