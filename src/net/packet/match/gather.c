/* Gathers the fields of a group of packets into queues, and looks each queue up in one call. */
#include "net/packet/match/gather.h"

#include "net/packet/names/fields.h"
#include "net/packet/track/streams.h"

enum { ADDRESSES = 4 * BLM_GROUP, TARGETS = 64, NAME_BYTES = 4096 };

struct owner {
    uint8_t packet, kind;
};

struct queues {
    const struct blm_job *job;
    struct blm_group *group;
    struct blm_verdicts *verdicts;
    uint8_t packet;      /* whose fields are now being visited */
    size_t sifted_count; /* the first IPv4 addresses are the sift's, and have no owners */
    size_t ipv4_count, ipv6_count, target_count, name_bytes;
    uint32_t ipv4[ADDRESSES];
    uint8_t ipv6[ADDRESSES][16];
    struct blm_target targets[TARGETS];
    struct owner ipv4_owners[ADDRESSES], ipv6_owners[ADDRESSES], target_owners[TARGETS];
    struct blm_hit hits[ADDRESSES];
    uint8_t names[NAME_BYTES];
};

/* ---- Lookups ---- */

static void mark(struct queues *queues, const struct blm_hit *hit, struct owner owner) {
    const struct blm_job *job = queues->job;
    if (hit->verdict != BLM_BLOCKED || !(job->kinds & owner.kind)) return;
    queues->verdicts->matched |= UINT64_C(1) << owner.packet;
    if (blm_may_be_cleared(job->lists, owner.kind))
        queues->verdicts->doubtful |= UINT64_C(1) << owner.packet;
}

static struct owner ipv4_owner(const struct queues *queues, size_t index) {
    if (index >= queues->sifted_count) return queues->ipv4_owners[index];
    const struct blm_group *group = queues->group;
    const bool is_source = index < group->count;
    const size_t packet = is_source ? index : index - group->count;
    if ((group->others | group->sifted.ipv6) >> packet & 1) return (struct owner){0};
    return (struct owner){(uint8_t)packet,
                          is_source ? BLOOMLINE_FIELD_SOURCE : BLOOMLINE_FIELD_DESTINATION};
}

static void flush_ipv4(struct queues *queues) {
    if (!queues->ipv4_count) return;
    BLM_FOR_EACH_LIST(list, queues->job->lists) {
        const size_t count = blm_lookup_ipv4(*list, queues->ipv4, queues->ipv4_count, queues->hits);
        for (const struct blm_hit *hit = queues->hits; hit < queues->hits + count; hit++)
            mark(queues, hit, ipv4_owner(queues, hit->index));
    }
    queues->ipv4_count = queues->sifted_count = 0;
}

static void flush_ipv6(struct queues *queues) {
    if (!queues->ipv6_count) return;
    BLM_FOR_EACH_LIST(list, queues->job->lists) {
        const size_t count = blm_lookup_ipv6(*list, queues->ipv6, queues->ipv6_count, queues->hits);
        for (const struct blm_hit *hit = queues->hits; hit < queues->hits + count; hit++)
            mark(queues, hit, queues->ipv6_owners[hit->index]);
    }
    queues->ipv6_count = 0;
}

static void flush_targets(struct queues *queues) {
    if (!queues->target_count) return;
    BLM_FOR_EACH_LIST(list, queues->job->lists) {
        const size_t count =
            blm_lookup_targets(*list, queues->targets, queues->target_count, queues->hits);
        for (const struct blm_hit *hit = queues->hits; hit < queues->hits + count; hit++)
            mark(queues, hit, queues->target_owners[hit->index]);
    }
    queues->target_count = queues->name_bytes = 0;
}

/* ---- Fields ---- */

BLM_INLINE void queue_address(struct queues *queues, bloomline_field_kind kind,
                              const uint8_t *address, size_t size) {
    const struct owner owner = {queues->packet, (uint8_t)kind};
    if (size == 4) {
        if (queues->ipv4_count == ADDRESSES) flush_ipv4(queues);
        queues->ipv4[queues->ipv4_count] = blm_big32(address);
        queues->ipv4_owners[queues->ipv4_count++] = owner;
    } else {
        if (queues->ipv6_count == ADDRESSES) flush_ipv6(queues);
        memcpy(queues->ipv6[queues->ipv6_count], address, sizeof queues->ipv6[0]);
        queues->ipv6_owners[queues->ipv6_count++] = owner;
    }
}

static void queue_field(void *context, const bloomline_field *field) {
    struct queues *queues = context;
    if (field->is_address) {
        queue_address(queues, field->kind, field->data, field->size);
        return;
    }
    queues->verdicts->named |= (uint64_t) !(field->kind & BLM_DNS_KINDS) << queues->packet;
    if (queues->target_count == TARGETS || queues->name_bytes + BLM_TARGET_ROOM > NAME_BYTES)
        flush_targets(queues);
    struct blm_target *target = &queues->targets[queues->target_count];
    uint8_t *room = queues->names + queues->name_bytes;
    if (!blm_field_target(target, field, room)) return;
    if (target->host == room) queues->name_bytes += target->host_size;
    queues->target_owners[queues->target_count++] =
        (struct owner){queues->packet, (uint8_t)field->kind};
}

static void queue_layer(struct queues *queues, const struct blm_layer *layer) {
    const size_t size = layer->address_size;
    queue_address(queues, BLOOMLINE_FIELD_SOURCE, layer->addresses, size);
    queue_address(queues, BLOOMLINE_FIELD_DESTINATION, layer->addresses + size, size);
    if (layer->route_end)
        queue_address(queues, BLOOMLINE_FIELD_DESTINATION, layer->route_end, size);
}

static void queue_plain_addresses(struct queues *queues) {
    const struct blm_group *group = queues->group;
    const struct blm_sifted *sifted = &group->sifted;
    if (sifted->plain != sifted->ipv6) queues->ipv4_count = queues->sifted_count = 2 * group->count;
    const void *const *packets = group->burst->packets + group->first;
    size_t count = 0;
    BLM_FOR_EACH_PACKET(i, sifted->ipv6) {
        memcpy(queues->ipv6[count], (const uint8_t *)packets[i] + sifted->transport[i] - 32, 32);
        queues->ipv6_owners[count++] = (struct owner){(uint8_t)i, BLOOMLINE_FIELD_SOURCE};
        queues->ipv6_owners[count++] = (struct owner){(uint8_t)i, BLOOMLINE_FIELD_DESTINATION};
    }
    queues->ipv6_count = count;
}

/* ---- Packets ---- */

/* Does for a decoded packet what the sift does for a plain one. */
static void take_other(struct queues *queues, const struct blm_packet *packet) {
    const struct blm_job *job = queues->job;
    struct blm_sifted *sifted = &queues->group->sifted;
    const size_t index = queues->packet;
    blm_group_note(queues->group, index, packet);
    queues->verdicts->undecoded |= (uint64_t)(packet->outcome == BLOOMLINE_PACKET_UNDECODED)
                                   << index;
    queues->verdicts->not_ip |= (uint64_t)(packet->outcome == BLOOMLINE_PACKET_NOT_IP) << index;
    if (job->kinds & BLOOMLINE_FIELDS_ADDRESSES)
        for (uint32_t i = 0; i < packet->depth; i++) queue_layer(queues, &packet->layers[i]);
    const struct blm_layer *layer = packet->payload.data ? blm_innermost(packet) : NULL;
    if (!job->store || !layer || layer->protocol != BLM_TCP) return;
    sifted->gates[index] = blm_gate_of_layer(job->store, layer);
    sifted->segments |= (uint64_t)(packet->payload.size != 0) << index;
    sifted->openers |= (uint64_t)blm_opens_connection(layer->tcp_flags) << index;
}

static void take_packet(struct queues *queues, size_t index) {
    struct blm_packet packet;
    queues->packet = (uint8_t)index;
    blm_group_decode(&packet, queues->group, index);
    if (queues->group->others >> index & 1) take_other(queues, &packet);
    const struct blm_field_sink sink = {queue_field, queues, queues->job->kinds, 0};
    const unsigned findings = blm_visit_payload(&packet, sink, queues->job->store);
    if (!findings) return;
    blm_verdicts_add(queues->verdicts, index, findings);
    queues->verdicts->findings[index] = (uint8_t)findings;
    queues->verdicts->for_streams |= (uint64_t) !!(findings & BLM_FOR_STREAMS) << index;
}

void blm_gather(struct blm_verdicts *out, struct blm_group *group, const struct blm_job *job,
                size_t first) {
    *out = (struct blm_verdicts){0};
    struct queues queues; /* too large to clear */
    queues.job = job;
    queues.group = group;
    queues.verdicts = out;
    queues.sifted_count = queues.ipv4_count = queues.ipv6_count = 0;
    queues.target_count = queues.name_bytes = 0;

    blm_group_start(group, &job->burst, first, &job->wanted, queues.ipv4,
                    job->store ? &job->store->gates : NULL);
    const struct blm_sifted *sifted = &group->sifted;
    const uint64_t to_read =
        group->others | (job->kinds & BLM_PAYLOAD_KINDS ? sifted->may_name : 0);
    BLM_FOR_EACH_PACKET(i, to_read) __builtin_prefetch(blm_group_bytes(group, i) + 128);
    if (job->store) BLM_FOR_EACH_PACKET(i, sifted->segments)
    __builtin_prefetch(&job->store->gates.counts[sifted->gates[i]]);
    if (job->kinds & BLOOMLINE_FIELDS_ADDRESSES) queue_plain_addresses(&queues);
    BLM_FOR_EACH_PACKET(i, to_read) take_packet(&queues, i);
    blm_group_describe(group);
    flush_targets(&queues);
    flush_ipv6(&queues);
    flush_ipv4(&queues);
}
