#include "net/packet/match/queues.h"

#include "support/xxh3.h"

static void mark(struct blm_queues *queues, const struct blm_hit *hits, size_t count,
                 const struct blm_owner *owners) {
    for (const struct blm_hit *hit = hits; hit < hits + count; hit++) {
        const struct blm_owner owner = owners[hit->index];
        const uint64_t bit = (uint64_t)(hit->verdict == BLM_BLOCKED) << owner.packet;
        queues->matched |= bit;
        if (blm_may_be_cleared(queues->lists, owner.kind)) queues->doubtful |= bit;
    }
}

void blm_queues_flush(struct blm_queues *queues) {
    struct blm_hit hits[BLM_QUEUED_ADDRESSES];
    BLM_FOR_EACH_LIST(list, queues->lists) {
        if (queues->target_count)
            mark(queues, hits,
                 blm_lookup_targets(*list, queues->targets, queues->target_count, hits),
                 queues->target_owners);
        if (queues->ipv4_count)
            mark(queues, hits, blm_lookup_ipv4(*list, queues->ipv4, queues->ipv4_count, hits),
                 queues->ipv4_owners);
        if (queues->ipv6_count)
            mark(queues, hits, blm_lookup_ipv6(*list, queues->ipv6, queues->ipv6_count, hits),
                 queues->ipv6_owners);
    }
    queues->ipv4_count = queues->ipv6_count = queues->target_count = queues->name_bytes = 0;
}

/* The search of the table is started now, so that other work hides its first wait. */
void blm_queue_address(struct blm_queues *queues, const uint8_t *address, size_t size,
                       struct blm_owner owner) {
    if (blm_max(queues->ipv4_count, queues->ipv6_count) == BLM_QUEUED_ADDRESSES)
        blm_queues_flush(queues);
    const struct blm_entry_table *table =
        &queues->lists.each[1]->tables[size == 4 ? BLM_IPV4 : BLM_IPV6];
    if (size == 4) {
        if (table->count) blm_table_prefetch_directory(table, blm_ipv4_tag(blm_big32(address)));
        queues->ipv4[queues->ipv4_count] = blm_big32(address);
        queues->ipv4_owners[queues->ipv4_count++] = owner;
    } else {
        if (table->count)
            blm_table_prefetch_directory(table, blm_hash_tag(XXH3_64bits(address, 16)));
        memcpy(queues->ipv6[queues->ipv6_count], address, sizeof queues->ipv6[0]);
        queues->ipv6_owners[queues->ipv6_count++] = owner;
    }
}

void blm_queue_name(struct blm_queues *queues, const bloomline_field *field, uint8_t packet) {
    if (queues->target_count == BLM_QUEUED_TARGETS ||
        queues->name_bytes + BLM_TARGET_ROOM > BLM_QUEUED_BYTES)
        blm_queues_flush(queues);
    struct blm_target *target = &queues->targets[queues->target_count];
    uint8_t *room = queues->names + queues->name_bytes;
    if (!blm_field_target(target, field, room)) return;
    if (target->host != room && target->host_size <= BLM_TARGET_ROOM)
        target->host = memcpy(room, target->host, target->host_size);
    if (target->host == room) queues->name_bytes += target->host_size;
    queues->target_owners[queues->target_count++] =
        (struct blm_owner){packet, (uint8_t)field->kind};
}
