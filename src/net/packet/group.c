/* Gathers the fields of a group of packets into queues, and looks each queue up in one call. */
#include "net/packet/group.h"

#include "net/packet/target.h"
#include "support/bitmap.h"

enum { PREFETCH_PACKETS = 16 };

enum { IPV4_PAIRS = BLM_GROUP, IPV6_PAIRS = 128, TARGETS = 64, NAME_BYTES = 4096 };

/* Addresses come in pairs: the source, then the destination. An owner is a packet of the group. */
struct queues {
    const bloomline_blocklist *list;
    struct blm_verdicts *verdicts;
    uint32_t kinds;
    uint8_t packet; /* the owner of the names now being visited */
    size_t ipv4_count, ipv6_count, target_count, name_bytes;
    uint32_t ipv4[IPV4_PAIRS * 2];
    uint8_t ipv4_owners[IPV4_PAIRS];
    uint8_t ipv6[IPV6_PAIRS][32];
    uint8_t ipv6_owners[IPV6_PAIRS];
    struct blm_target targets[TARGETS];
    uint8_t target_owners[TARGETS];
    uint8_t names[NAME_BYTES];
    struct blm_hit *hits; /* with room for the longest queue */
};

/* ---- Lookups ---- */

static void mark_addresses(struct queues *queues, size_t hits, const uint8_t *owners) {
    for (const struct blm_hit *hit = queues->hits; hit < queues->hits + hits; hit++) {
        const uint32_t kind = hit->index % 2 ? BLOOMLINE_FIELD_DESTINATION : BLOOMLINE_FIELD_SOURCE;
        blm_set_bit_if(queues->verdicts->matched, owners[hit->index / 2],
                       hit->verdict == BLM_BLOCKED && queues->kinds & kind);
    }
}

static void flush_ipv4(struct queues *queues) {
    const size_t count = 2 * queues->ipv4_count;
    if (count && queues->kinds & BLOOMLINE_FIELDS_ADDRESSES)
        mark_addresses(queues, blm_lookup_ipv4(queues->list, queues->ipv4, count, queues->hits),
                       queues->ipv4_owners);
    queues->ipv4_count = 0;
}

static void flush_ipv6(struct queues *queues) {
    const size_t count = 2 * queues->ipv6_count;
    if (count && queues->kinds & BLOOMLINE_FIELDS_ADDRESSES)
        mark_addresses(queues, blm_lookup_ipv6(queues->list, queues->ipv6, count, queues->hits),
                       queues->ipv6_owners);
    queues->ipv6_count = 0;
}

static void flush_targets(struct queues *queues) {
    if (!queues->target_count) return;
    const size_t hits =
        blm_lookup_targets(queues->list, queues->targets, queues->target_count, queues->hits);
    for (const struct blm_hit *hit = queues->hits; hit < queues->hits + hits; hit++)
        blm_set_bit_if(queues->verdicts->matched, queues->target_owners[hit->index],
                       hit->verdict == BLM_BLOCKED);
    queues->target_count = queues->name_bytes = 0;
}

/* ---- Any packet ---- */

static void queue_ipv4(struct queues *queues, const uint8_t *source, const uint8_t *destination) {
    if (queues->ipv4_count == IPV4_PAIRS) flush_ipv4(queues);
    const size_t pair = queues->ipv4_count++;
    queues->ipv4[2 * pair] = blm_big32(source);
    queues->ipv4[2 * pair + 1] = blm_big32(destination);
    queues->ipv4_owners[pair] = queues->packet;
}

static void queue_ipv6(struct queues *queues, const uint8_t *addresses) {
    if (queues->ipv6_count == IPV6_PAIRS) flush_ipv6(queues);
    memcpy(queues->ipv6[queues->ipv6_count], addresses, sizeof queues->ipv6[0]);
    queues->ipv6_owners[queues->ipv6_count++] = queues->packet;
}

static void queue_name(void *context, const bloomline_field *field) {
    struct queues *queues = context;
    if (queues->target_count == TARGETS || queues->name_bytes + BLM_LONGEST_NAME > NAME_BYTES)
        flush_targets(queues);
    if (!blm_field_target(&queues->targets[queues->target_count], field,
                          queues->names + queues->name_bytes))
        return;
    if (field->kind != BLOOMLINE_FIELD_HTTP) queues->name_bytes += field->size;
    queues->target_owners[queues->target_count++] = queues->packet;
}

static void queue_packet(struct queues *queues, const void *data, size_t size, uint32_t link) {
    struct blm_verdicts *verdicts = queues->verdicts;
    struct blm_packet packet;
    blm_decode(&packet, data, size, link);
    if (packet.outcome != BLOOMLINE_PACKET_DECODED)
        blm_set_bit_if(packet.outcome == BLOOMLINE_PACKET_NOT_IP ? verdicts->not_ip
                                                                 : verdicts->undecoded,
                       queues->packet, true);
    for (const struct blm_layer *layer = packet.layers; layer < packet.layers + packet.depth;
         layer++) {
        if (layer->address_size == 16) {
            queue_ipv6(queues, layer->addresses);
            continue;
        }
        queue_ipv4(queues, layer->addresses, layer->addresses + 4);
        if (layer->route_end) queue_ipv4(queues, layer->addresses, layer->route_end);
    }
    if (!packet.payload.left || !(queues->kinds & ~BLOOMLINE_FIELDS_ADDRESSES)) return;
    const struct blm_field_sink sink = {queue_name, queues, queues->kinds, 0};
    blm_set_bit_if(verdicts->split_hellos, queues->packet, blm_visit_names(&packet, sink));
    blm_set_bit_if(verdicts->segments, queues->packet, blm_innermost(&packet)->protocol == BLM_TCP);
}

/* ---- Plain packets ----
 * Ethernet, IPv4 without options, and TCP or UDP that holds no tunnel and no name. Only their
 * addresses matter. The tests are table lookups, so a mix of TCP and UDP upsets no branch. */

enum {
    ETHERTYPE_AT = 12,
    TOTAL_LENGTH_AT = 16,
    PROTOCOL_AT = 23,
    ADDRESSES_AT = 26,
    PORTS_AT = 34,
    TCP_OFFSET_AT = 46,
    SHORTEST_PLAIN = BLM_ETHERNET_HEADER + BLM_IPV4_HEADER + BLM_UDP_HEADER,
    PLAIN_IPV4 = 0x450008, /* the EtherType, the version and the header length, as loaded */
    SHORTEST_REQUEST = sizeof "GET h HTTP/1.1\n" - 1,
    NO_LENGTH = 0x10000
};

/* With an IP length added, this reaches NO_LENGTH if the whole TCP or UDP header is there. */
static const uint16_t header_slack[256] = {
    [BLM_TCP] = NO_LENGTH - BLM_IPV4_HEADER - BLM_TCP_HEADER,
    [BLM_UDP] = NO_LENGTH - BLM_IPV4_HEADER - BLM_UDP_HEADER,
};

/* Ports as loaded, by their low byte. Two with the same one would raise -Woverride-init. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a designator cannot have them */
#define PORT(port) [(port) % 256] = (port) % 256 * 256 + (port) / 256
#define TUNNEL_PORTS                                                                               \
    PORT(BLM_PORT_GTP_U), PORT(BLM_PORT_VXLAN), PORT(BLM_PORT_GENEVE), PORT(BLM_PORT_LINUX_VXLAN)
static const uint16_t tunnel_ports[256] = {TUNNEL_PORTS};
static const uint16_t tunnel_and_dns_ports[256] = {TUNNEL_PORTS, PORT(BLM_PORT_DNS),
                                                   PORT(BLM_PORT_MDNS), PORT(BLM_PORT_LLMNR)};

struct plain_rules {
    const uint16_t *ports; /* that need a closer look */
    size_t nameless;       /* a TCP packet is, while its IP length less its TCP options is below */
};

static struct plain_rules plain_rules(uint32_t kinds) {
    const size_t payload = kinds & BLOOMLINE_FIELD_SNI    ? 1
                           : kinds & BLOOMLINE_FIELD_HTTP ? SHORTEST_REQUEST
                                                          : NO_LENGTH;
    return (struct plain_rules){kinds & BLOOMLINE_FIELD_DNS ? tunnel_and_dns_ports : tunnel_ports,
                                BLM_IPV4_HEADER + BLM_TCP_HEADER + payload};
}

BLM_INLINE bool is_plain(const uint8_t *packet, size_t size, struct plain_rules rules) {
    if (size < SHORTEST_PLAIN || (blm_load32(packet + ETHERTYPE_AT) & 0xFFFFFF) != PLAIN_IPV4)
        return false;
    const size_t length = blm_min(blm_big16(packet + TOTAL_LENGTH_AT), size - BLM_ETHERNET_HEADER);
    if (length + header_slack[packet[PROTOCOL_AT]] < NO_LENGTH ||
        rules.ports[packet[PORTS_AT + 1]] == blm_load16(packet + PORTS_AT) ||
        rules.ports[packet[PORTS_AT + 3]] == blm_load16(packet + PORTS_AT + 2))
        return false;
    if (__builtin_expect(length < rules.nameless, 1)) return true;
    const size_t tcp_header = 4 * (size_t)(packet[TCP_OFFSET_AT] >> 4);
    return (packet[PROTOCOL_AT] == BLM_UDP) |
           (length + BLM_TCP_HEADER < rules.nameless + tcp_header);
}

/* Fills the empty IPv4 queue. Lists the packets that are not plain, and returns their number. */
static size_t queue_plain(struct queues *queues, const bloomline_burst *burst, size_t first,
                          size_t count, uint8_t *others) {
    const struct plain_rules rules = plain_rules(queues->kinds);
    const void *const *packets = burst->packets + first;
    const uint32_t *sizes = burst->sizes + first;
    const size_t in_burst = burst->count - first;
    size_t plain = 0;
    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCH_PACKETS < in_burst) __builtin_prefetch(packets[i + PREFETCH_PACKETS]);
        const uint8_t *packet = packets[i];
        if (__builtin_expect(is_plain(packet, sizes[i], rules), 1)) {
            const uint64_t both = __builtin_bswap64(blm_load64(packet + ADDRESSES_AT));
            blm_store64(&queues->ipv4[2 * plain], both << 32 | both >> 32);
            queues->ipv4_owners[plain++] = (uint8_t)i;
        } else {
            others[i - plain] = (uint8_t)i;
        }
    }
    queues->ipv4_count = plain;
    return count - plain;
}

void blm_match_group(struct blm_verdicts *out, const bloomline_blocklist *list, uint32_t kinds,
                     const bloomline_burst *burst, size_t first, size_t count) {
    *out = (struct blm_verdicts){0};
    struct queues queues; /* too large to clear */
    struct blm_hit hits[IPV4_PAIRS * 2];
    queues.hits = hits;
    queues.list = list;
    queues.verdicts = out;
    queues.kinds = kinds;
    queues.ipv4_count = queues.ipv6_count = queues.target_count = queues.name_bytes = 0;

    const bool ethernet = burst->link == BLOOMLINE_LINK_ETHERNET;
    uint8_t others[BLM_GROUP];
    const size_t other_count = ethernet ? queue_plain(&queues, burst, first, count, others) : count;
    for (size_t i = 0; i < other_count; i++) {
        queues.packet = ethernet ? others[i] : (uint8_t)i;
        const size_t index = first + queues.packet;
        queue_packet(&queues, burst->packets[index], burst->sizes[index], burst->link);
    }
    flush_ipv4(&queues);
    flush_ipv6(&queues);
    flush_targets(&queues);
}
