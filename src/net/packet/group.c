#include "net/packet/group.h"

#include "net/packet/burst.h"

/* So that the offsets fit in 31 bits. */
enum { MOST_TUPLES = 1 << 25 };

/* Fewer packets cost less in the decoder than in lanes that are mostly blank. */
enum { FEWEST_SIFTED = 3 };

bloomline_status blm_descriptions_start(const struct blm_descriptions *wanted, size_t count) {
    if (wanted->flags & ~(uint32_t)BLM_FLOW_FLAGS ||
        (wanted->offsets ? count && !wanted->tuples : wanted->tuples != NULL))
        return BLOOMLINE_ERROR_ARGUMENT;
    if (!wanted->offsets) return BLOOMLINE_OK;
    if (count > MOST_TUPLES) return BLOOMLINE_ERROR_LIMIT;
    wanted->offsets[0] = 0;
    return BLOOMLINE_OK;
}

void blm_group_start(struct blm_group *group, const bloomline_burst *burst, size_t first,
                     const struct blm_descriptions *wanted, uint32_t *addresses,
                     const struct blm_gates *gates) {
    struct blm_sifted *sifted = &group->sifted;
    group->burst = burst;
    group->wanted = wanted;
    group->first = first;
    group->count = blm_min(burst->count - first, BLM_GROUP);
    const int32_t link_size = blm_sifted_link_size(burst->link);
    if (link_size != BLM_NOT_SIFTED && group->count >= FEWEST_SIFTED) {
        const struct blm_sift sift = {
            .packets = burst->packets + first,
            .sizes = burst->sizes + first,
            .count = group->count,
            .before = first,
            .after = burst->count - first - group->count,
            .link_size = link_size,
            .addresses = addresses,
            .gates = gates,
            .tuples = wanted->tuples,
            .flow_flags = wanted->flags,
            .headers = wanted->headers,
        };
        blm_packet_sifter_for(blm_default_isa())(sifted, &sift);
    } else {
        sifted->plain = sifted->ipv6 = sifted->may_name = sifted->segments = sifted->openers = 0;
    }
    group->others = ~sifted->plain & UINT64_MAX >> (BLM_GROUP - group->count);
}

void blm_group_note(struct blm_group *group, size_t index, const struct blm_packet *packet) {
    const struct blm_descriptions *wanted = group->wanted;
    if (wanted->tuples)
        group->sifted.tuple_sizes[index] =
            (uint32_t)blm_packet_tuple(group->other_tuples[index], packet, wanted->flags);
    if (wanted->headers)
        group->sifted.headers[index] =
            blm_packet_headers(packet, blm_group_bytes(group, index), wanted->flags);
}

/* Every packet is first taken for IPv4, whose spare bytes the next tuple overwrites. So packets of
 * mixed kinds upset no branch. */
static void write_tuples(const struct blm_group *group) {
    const struct blm_sifted *sifted = &group->sifted;
    uint8_t *tuples = group->wanted->tuples;
    int32_t *offsets = group->wanted->offsets + group->first;
    const size_t count = group->count;
    size_t end = (size_t)offsets[0];
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        memcpy(tuples + end, sifted->ipv4_tuples[i], sizeof sifted->ipv4_tuples[i]);
        end += sifted->tuple_sizes[i];
        offsets[i + 1] = (int32_t)end;
    }
    const bool bidirectional = group->wanted->flags & BLOOMLINE_FLOW_BIDIRECTIONAL;
    const void *const *packets = group->burst->packets + group->first;
    BLM_FOR_EACH_PACKET(i, sifted->ipv6) {
        const uint8_t *ports = (const uint8_t *)packets[i] + sifted->transport[i];
        blm_write_ends(tuples + offsets[i], ports - 32, 16, ports,
                       sifted->ipv4_tuples[i][BLOOMLINE_FLOW_IPV4_SIZE - 1], bidirectional);
    }
    BLM_FOR_EACH_PACKET(i, group->others)
    memcpy(tuples + offsets[i], group->other_tuples[i], sifted->tuple_sizes[i]);
}

void blm_group_describe(const struct blm_group *group) {
    if (group->wanted->tuples) write_tuples(group);
    if (group->wanted->headers)
        memcpy(group->wanted->headers + group->first, group->sifted.headers,
               group->count * sizeof(bloomline_headers));
}

bloomline_status bloomline_burst_flows(const bloomline_burst *burst, uint32_t flags,
                                       uint8_t *tuples, int32_t *offsets) {
    bloomline_burst room;
    const bloomline_burst *ours;
    const struct blm_descriptions wanted = {tuples, offsets, NULL, flags};
    bloomline_status status = blm_burst_read(&ours, &room, burst);
    if (!status)
        status = offsets ? blm_descriptions_start(&wanted, ours->count) : BLOOMLINE_ERROR_ARGUMENT;
    for (size_t first = 0; !status && first < ours->count; first += BLM_GROUP) {
        struct blm_group group;
        blm_group_start(&group, ours, first, &wanted, NULL, NULL);
        BLM_FOR_EACH_PACKET(i, group.others) {
            struct blm_packet packet;
            blm_group_decode(&packet, &group, i);
            blm_group_note(&group, i, &packet);
        }
        blm_group_describe(&group);
    }
    return status;
}
