/* Gathers the fields of a group of packets, screens them in batches, and queues those that pass.
 * The steps are in such an order that each one's wait for memory lies under the next. */
#include "net/packet/match/gather.h"

#include "net/packet/match/queues.h"
#include "net/packet/names/fields.h"
#include "net/packet/track/streams.h"

enum { KEYS = 64, HOSTS = 32 };

/* A field that waits for the screen. */
struct waiting {
    const void *address; /* or NULL for a host */
    const struct blm_plain_host *host;
    const char *path;
    size_t size; /* of the address or the path */
    struct blm_owner owner;
};

struct gathering {
    const struct blm_job *job;
    struct blm_group *group;
    struct blm_verdicts *verdicts;
    uint8_t packet;            /* whose fields are now being visited */
    bloomline_keys plain_keys; /* the plain packets' addresses, or sources if those are too many */
    size_t key_count, host_count;
    uint64_t firsts; /* the keys that are their field's first, and so have its `waiting` */
    uint32_t keys[KEYS];
    struct waiting fields[KEYS];
    struct blm_plain_host hosts[HOSTS];
    struct blm_queues queues;
};

/* ---- The addresses of plain packets ---- */

BLM_INLINE const uint8_t *plain_addresses(const struct blm_group *group, size_t index,
                                          size_t size) {
    return blm_group_bytes(group, index) + group->sifted.transport[index] - 2 * size;
}

BLM_INLINE bool may_be_in_range(struct blm_lists lists, const uint8_t *address, size_t size) {
    const uint32_t top = blm_big32(address);
    BLM_FOR_EACH_LIST(list, lists) {
        const struct blm_ranges *ranges = &(*list)->ranges[size == 4 ? BLM_IPV4 : BLM_IPV6];
        /* An address that starts with zeros may be IPv4's. */
        if (!top || (ranges->count && blm_ranges_may_hold(ranges, top))) return true;
    }
    return false;
}

/* Adds to the sets of the packets whose source, and whose destination, passes. */
static void screen_sides(const struct gathering *gathering, uint32_t *keys, uint64_t passed[2]) {
    const struct blm_group *group = gathering->group;
    const size_t count = group->count;
    BLM_FOR_EACH_PACKET(i, group->sifted.ipv6) {
        const uint8_t *addresses = plain_addresses(group, i, 16);
        keys[i] = blm_ipv6_key(addresses);
        keys[count + i] = blm_ipv6_key(addresses + 16);
    }
    BLM_FOR_EACH_LIST(list, gathering->job->lists) {
        const uint64_t first = blm_screen_keys(&(*list)->screen, &gathering->plain_keys);
        passed[0] |= first;
        if (gathering->plain_keys.count == count) {
            const bloomline_keys destinations = bloomline_keys_u32(keys + count, count);
            passed[1] |= blm_screen_keys(&(*list)->screen, &destinations);
        } else {
            passed[1] |= first >> count;
        }
    }
}

/* `keys` has the sift's IPv4 sources, and then its destinations. */
static void take_plain_addresses(struct gathering *gathering, uint32_t *keys) {
    const struct blm_job *job = gathering->job;
    const struct blm_group *group = gathering->group;
    const struct blm_sifted *sifted = &group->sifted;
    const uint64_t screened = job->passes_ipv4 ? sifted->ipv6 : sifted->plain;
    uint64_t passed[2] = {0, 0};
    for (size_t side = 0; side < 2 && (job->passes_ipv4 || job->has_ranges); side++) {
        const uint8_t kind = (uint8_t)(BLOOMLINE_FIELD_SOURCE << side);
        if (job->kinds & kind)
            blm_queue_ipv4_set(&gathering->queues, keys + side * group->count, group->count,
                               sifted->plain & ~screened, kind);
        BLM_FOR_EACH_PACKET(i, sifted->ipv6)
        passed[side] |=
            (uint64_t)may_be_in_range(job->lists, plain_addresses(group, i, 16) + 16 * side, 16)
            << i;
    }
    if (screened) screen_sides(gathering, keys, passed);
    uint64_t sources = job->kinds & BLOOMLINE_FIELD_SOURCE ? passed[0] & screened : 0;
    uint64_t destinations = job->kinds & BLOOMLINE_FIELD_DESTINATION ? passed[1] & screened : 0;
    while (sources | destinations) {
        const size_t side = !sources, i = (size_t)__builtin_ctzll(side ? destinations : sources);
        const size_t size = sifted->ipv6 >> i & 1 ? 16 : 4;
        destinations &= destinations - side;
        sources &= sources - 1;
        blm_queue_address(
            &gathering->queues, plain_addresses(group, i, size) + side * size, size,
            (struct blm_owner){(uint8_t)i, (uint8_t)(BLOOMLINE_FIELD_SOURCE << side)});
    }
}

/* ---- All other fields ---- */

static void queue_waiting(struct gathering *gathering, const struct waiting *waiting) {
    if (waiting->address) {
        blm_queue_address(&gathering->queues, waiting->address, waiting->size, waiting->owner);
        return;
    }
    const bloomline_field field = {.kind = waiting->owner.kind,
                                   .data = waiting->host->text,
                                   .size = waiting->host->size,
                                   .path = waiting->path,
                                   .path_size = waiting->size};
    blm_queue_name(&gathering->queues, &field, waiting->owner.packet);
}

static void screen_waiting(struct gathering *gathering) {
    const bloomline_keys batch = bloomline_keys_u32(gathering->keys, gathering->key_count);
    uint64_t passed = 0;
    BLM_FOR_EACH_LIST(list, gathering->job->lists)
    passed |= blm_screen_keys(&(*list)->screen, &batch);
    while (passed) {
        const unsigned key = 63 - (unsigned)__builtin_clzll(passed);
        const unsigned first = key - (unsigned)__builtin_clzll(gathering->firsts << (63 - key));
        queue_waiting(gathering, &gathering->fields[first]);
        passed &= (UINT64_C(1) << first) - 1;
    }
    gathering->key_count = gathering->host_count = gathering->firsts = 0;
}

BLM_INLINE void make_room(struct gathering *gathering) {
    if (gathering->key_count > KEYS - BLM_MOST_HOST_KEYS || gathering->host_count == HOSTS)
        screen_waiting(gathering);
}

BLM_INLINE void take_address(struct gathering *gathering, bloomline_field_kind kind,
                             const uint8_t *address, size_t size) {
    const struct blm_owner owner = {gathering->packet, (uint8_t)kind};
    if (gathering->job->has_ranges && may_be_in_range(gathering->job->lists, address, size)) {
        blm_queue_address(&gathering->queues, address, size, owner);
        return;
    }
    make_room(gathering);
    const size_t at = gathering->key_count++;
    gathering->keys[at] = size == 4 ? blm_big32(address) : blm_ipv6_key(address);
    gathering->firsts |= UINT64_C(1) << at;
    gathering->fields[at].address = address;
    gathering->fields[at].size = size;
    gathering->fields[at].owner = owner;
}

/* Not inlined, so that an address needs no registers saved. */
__attribute__((noinline)) static void take_name(struct gathering *gathering,
                                                const bloomline_field *field) {
    const bool is_of_dns = field->kind & BLM_DNS_KINDS;
    gathering->verdicts->named |= (uint64_t)!is_of_dns << gathering->packet;
    make_room(gathering);
    struct blm_plain_host *host = &gathering->hosts[gathering->host_count];
    if (gathering->job->passes_hosts ||
        !blm_read_plain_host(host, (struct blm_text){field->data, field->size}, !is_of_dns)) {
        blm_queue_name(&gathering->queues, field, gathering->packet);
        return;
    }
    if (!gathering->job->reaches) return;
    const size_t at = gathering->key_count;
    gathering->key_count += blm_host_keys(gathering->keys + at, host, gathering->job->reaches);
    gathering->host_count++;
    gathering->firsts |= UINT64_C(1) << at;
    gathering->fields[at] = (struct waiting){
        NULL, host, field->path, field->path_size, {gathering->packet, (uint8_t)field->kind}};
}

static void take_field(void *gathering, const bloomline_field *field) {
    if (field->is_address)
        take_address(gathering, field->kind, field->data, field->size);
    else
        take_name(gathering, field);
}

static void take_layer(struct gathering *gathering, const struct blm_layer *layer) {
    const size_t size = layer->address_size;
    if (gathering->job->kinds & BLOOMLINE_FIELD_SOURCE)
        take_address(gathering, BLOOMLINE_FIELD_SOURCE, layer->addresses, size);
    if (!(gathering->job->kinds & BLOOMLINE_FIELD_DESTINATION)) return;
    take_address(gathering, BLOOMLINE_FIELD_DESTINATION, layer->addresses + size, size);
    if (layer->route_end)
        take_address(gathering, BLOOMLINE_FIELD_DESTINATION, layer->route_end, size);
}

/* ---- Packets ---- */

/* Does for a decoded packet what the sift does for a plain one. */
static void take_other(struct gathering *gathering, const struct blm_packet *packet) {
    const struct blm_store *store = gathering->job->store;
    struct blm_sifted *sifted = &gathering->group->sifted;
    struct blm_verdicts *verdicts = gathering->verdicts;
    const size_t index = gathering->packet;
    blm_group_note(gathering->group, index, packet);
    verdicts->undecoded |= (uint64_t)(packet->outcome == BLOOMLINE_PACKET_UNDECODED) << index;
    verdicts->not_ip |= (uint64_t)(packet->outcome == BLOOMLINE_PACKET_NOT_IP) << index;
    for (uint32_t i = 0; i < packet->depth; i++) take_layer(gathering, &packet->layers[i]);
    const struct blm_layer *layer = packet->payload.data ? blm_innermost(packet) : NULL;
    if (!store || !layer || layer->protocol != BLM_TCP) return;
    sifted->gates[index] = blm_gate_of_layer(store, layer);
    sifted->segments |= (uint64_t)(packet->payload.size != 0) << index;
    sifted->openers |= (uint64_t)blm_opens_connection(layer->tcp_flags) << index;
}

static void take_packet(struct gathering *gathering, size_t index) {
    struct blm_packet packet;
    gathering->packet = (uint8_t)index;
    blm_group_decode(&packet, gathering->group, index);
    if (gathering->group->others >> index & 1) take_other(gathering, &packet);
    struct blm_field_sink sink = {take_field, gathering, gathering->job->kinds, 0};
    struct blm_reading *reading = &gathering->verdicts->readings[index];
    const unsigned findings = reading->findings =
        blm_visit_payload(&packet, &sink, gathering->job->store ? reading : NULL);
    if (!findings) return;
    blm_verdicts_add(gathering->verdicts, index, findings);
    gathering->verdicts->for_streams |= (uint64_t) !!(findings & BLM_FOR_STREAMS) << index;
}

/* The first packet of the set, whose start the sift has read. Only requests are read to the end. */
BLM_INLINE void prefetch_packet(const struct blm_group *group, uint64_t set) {
    enum { LINE = 64, THIRD = 2 * LINE, FOURTH = 3 * LINE, FIFTH = 4 * LINE, MOST = 24 * LINE };
    if (!set) return;
    const size_t index = (size_t)__builtin_ctzll(set);
    const size_t size = blm_min(group->burst->sizes[group->first + index], MOST);
    const uint8_t *bytes = blm_group_bytes(group, index);
    __builtin_prefetch(bytes + blm_min(THIRD, size));
    __builtin_prefetch(bytes + blm_min(FOURTH, size));
    if (size <= FIFTH || group->others >> index & 1) return;
    const size_t payload = (size_t)group->sifted.payload[index];
    if (payload >= size || !BLM_IS_METHOD_BYTE(bytes[payload])) return;
    for (size_t at = FIFTH; at < size; at += LINE) __builtin_prefetch(bytes + at, 0, 2);
}

void blm_gather(struct blm_verdicts *out, struct blm_group *group, const struct blm_job *job,
                size_t first) {
    memset(out, 0, offsetof(struct blm_verdicts, readings));
    struct gathering gathering; /* too large to clear */
    gathering.job = job;
    gathering.group = group;
    gathering.verdicts = out;
    gathering.key_count = gathering.host_count = gathering.firsts = 0;
    blm_queues_start(&gathering.queues, &job->lists);

    _Alignas(64) uint32_t addresses[2 * BLM_GROUP];
    /* It is passed in wide moves, which would stall if it were written just before. */
    const size_t count = blm_min(job->burst->count - first, BLM_GROUP);
    gathering.plain_keys = bloomline_keys_u32(addresses, 2 * count <= KEYS ? 2 * count : count);
    blm_group_start(group, job->burst, first, &job->wanted, addresses,
                    job->store ? &job->store->gates : NULL);
    const struct blm_sifted *sifted = &group->sifted;
    out->read = group->others | (job->kinds & BLM_PAYLOAD_KINDS ? sifted->may_name : 0);
    prefetch_packet(group, out->read);
    if (job->kinds & BLOOMLINE_FIELDS_ADDRESSES && sifted->plain)
        take_plain_addresses(&gathering, addresses);
    for (uint64_t left = out->read; left; left &= left - 1) {
        prefetch_packet(group, left & (left - 1));
        take_packet(&gathering, (size_t)__builtin_ctzll(left));
    }
    if (gathering.key_count) {
        blm_queues_prefetch(&gathering.queues);
        screen_waiting(&gathering);
    }
    if (job->wanted.tuples || job->wanted.headers) blm_group_describe(group);
    if (!blm_queues_are_empty(&gathering.queues)) blm_queues_flush(&gathering.queues);
    out->matched = gathering.queues.matched;
    out->doubtful = gathering.queues.doubtful;
}
