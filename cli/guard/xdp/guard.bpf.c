/* The XDP program. It judges the addresses of a packet's outermost IP header; see shared.h.
 * The kernel verifies a function that is not static once, and not once for each call. */
#include <linux/bpf.h>
#include <linux/if_ether.h>

#include <bpf/bpf_helpers.h>

#include "guard/xdp/shared.h"

enum { IPV4_HEADER = 20, IPV6_HEADER = 40, MOST_TAGS = 8, LONGEST_LINK_HEADER = 128 };

/* A window is 64 ticks of the kernel's clock, which is under a second. */
enum { WINDOW_SHIFT = 6 };

const volatile struct xdp_constants constants = {0};

/* The loader sets the size of a table, and fills it through a mapping. */
#define TABLE_OF(element)                                                                          \
    struct {                                                                                       \
        __uint(type, BPF_MAP_TYPE_ARRAY);                                                          \
        __uint(map_flags, BPF_F_MMAPABLE);                                                         \
        __uint(key_size, sizeof(uint32_t));                                                        \
        __uint(value_size, sizeof(element));                                                       \
    }

TABLE_OF(struct xdp_block) blocks SEC(".maps");
TABLE_OF(struct xdp_ipv4_range) ipv4_ranges SEC(".maps");
TABLE_OF(struct xdp_ipv6_range) ipv6_ranges SEC(".maps");
TABLE_OF(struct xdp_ipv4_range) mapped_ranges SEC(".maps");
TABLE_OF(struct xdp_slots) slots SEC(".maps");
TABLE_OF(struct xdp_ban_screen) ban_screen SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_LPM_TRIE);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, XDP_MOST_RULES);
    __uint(key_size, sizeof(struct xdp_rule_key));
    __uint(value_size, 1);
} rules SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __type(key, uint32_t);
    __type(value, struct xdp_hits);
} hits SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, uint32_t);
    __type(value, struct xdp_counters);
} counters SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, 1 << 20);
} events SEC(".maps");

BLM_INLINE void *element(void *table, uint32_t index) {
    return bpf_map_lookup_elem(table, &index);
}

/* ---- The screen ---- */

BLM_INLINE bool has_level(enum xdp_level level) {
    return constants.levels >> level & 1;
}

BLM_INLINE const struct xdp_block *block_of(uint64_t hash) {
    return element(&blocks, (uint32_t)blm_block_index(hash, constants.block_count));
}

/* BPF has no vectors, so it pays to stop after the lanes that settle nearly every key. */
BLM_INLINE bool block_has(const struct xdp_block *block, uint64_t hash) {
    enum { FIRST_LANES = 5 };
    const uint64_t positions = blm_positions(hash);
    uint64_t all = 1;
#pragma unroll
    for (unsigned lane = 0; lane < BLM_LANES; lane++) {
        if (lane == FIRST_LANES && !all) return false;
        all &= block->lanes[lane] >> blm_lane_bit(positions, lane);
    }
    return all;
}

BLM_INLINE bool has_key(uint64_t hash) {
    const struct xdp_block *block = block_of(hash);
    return block && block_has(block, hash);
}

BLM_INLINE bool has_group_or_member(const struct xdp_block *block, uint64_t group_hash,
                                    uint64_t member) {
    return block &&
           (block_has(block, group_hash) || block_has(block, xdp_member_hash(group_hash, member)));
}

BLM_INLINE bool is_near_wide_range(enum xdp_family family, uint32_t top) {
    const uint32_t bit = top >> (32 - XDP_WIDE_BITS);
    return constants.has_wide[family] && constants.wide[family][bit / 64] >> bit % 64 & 1;
}

BLM_INLINE bool may_list_ipv6(uint64_t high, uint64_t low) {
    const uint64_t group = xdp_key_hash(XDP_IPV6_48, high >> 16);
    return (has_level(XDP_IPV6_128) && has_key(xdp_ipv6_hash(high, low))) ||
           (has_level(XDP_IPV6_48) && has_group_or_member(block_of(group), group, high & 0xFFFF)) ||
           (has_level(XDP_IPV6_32) && has_key(xdp_key_hash(XDP_IPV6_32, high >> 32))) ||
           is_near_wide_range(XDP_IPV6, (uint32_t)(high >> 32));
}

/* ---- The exact search ----
 * A finding is 0 for a clean address, and otherwise 1 more than the slot of its list. */

BLM_INLINE int finding_for(enum xdp_family family, uint32_t range) {
    if (!constants.is_controlled) return 1;
    range += constants.ranges_before[family];
    const struct xdp_slots *four = element(&slots, range / 4);
    return 1 + (four ? four->of_range[range % 4] : 0);
}

BLM_INLINE bool is_below(struct xdp_ipv6 a, struct xdp_ipv6 b) {
    return a.high < b.high || (a.high == b.high && a.low < b.low);
}

/* Negative if the address lies before the range or there is none, and 0 if it lies within. */
BLM_INLINE int compare(enum xdp_family family, struct xdp_ipv6 address, uint32_t index) {
    if (family != XDP_IPV6) {
        const struct xdp_ipv4_range *range =
            family == XDP_IPV4 ? element(&ipv4_ranges, index) : element(&mapped_ranges, index);
        return !range || address.low < range->first ? -1 : address.low > range->last;
    }
    const struct xdp_ipv6_range *range = element(&ipv6_ranges, index);
    return !range || is_below(address, range->first) ? -1 : is_below(range->last, address);
}

BLM_INLINE int search(enum xdp_family family, struct xdp_ipv6 address, uint32_t top) {
    const uint32_t slice = top >> (32 - XDP_DIRECTORY_BITS);
    uint32_t from = constants.directory[family][slice];
    uint32_t to = constants.directory[family][slice + 1] + 1;
#pragma nounroll
    for (int step = 0; step < 32 && from < to; step++) {
        const uint32_t middle = (from + to) / 2;
        const int order = compare(family, address, middle);
        if (order == 0) return finding_for(family, middle);
        if (order < 0)
            to = middle;
        else
            from = middle + 1;
    }
    return 0;
}

__noinline int search_ipv4(uint32_t address) {
    return search(XDP_IPV4, (struct xdp_ipv6){0, address}, address);
}

__noinline int search_mapped(uint32_t address) {
    if (!constants.mapped_differs) return search_ipv4(address);
    return search(XDP_MAPPED, (struct xdp_ipv6){0, address}, address);
}

__noinline int search_ipv6(uint64_t high, uint64_t low) {
    return search(XDP_IPV6, (struct xdp_ipv6){high, low}, (uint32_t)(high >> 32));
}

/* ---- Bans and allows ---- */

BLM_INLINE bool may_be_banned(enum xdp_family family, uint32_t top) {
    const struct xdp_ban_screen *screen = element(&ban_screen, 0);
    uint64_t bit = xdp_ban_bit(family, top);
    barrier_var(bit);
    return screen && screen->bans[family] &&
           screen->bits[family][bit % (1 << XDP_BAN_BITS) / 64] >> bit % 64 & 1;
}

__noinline int has_rule(uint32_t kind, uint64_t high, uint64_t low) {
    const struct xdp_rule_key key = {
        XDP_RULE_KIND_BITS + 128, kind, {__builtin_bswap64(high), __builtin_bswap64(low)}};
    return bpf_map_lookup_elem(&rules, &key) != 0;
}

/* A mapped address answers to the rules of both families. */
BLM_INLINE bool is_ruled(enum xdp_family family, bool allows, uint64_t high, uint64_t low) {
    return (family != XDP_IPV6 && has_rule(xdp_rule_kind(XDP_IPV4, allows), low << 32, 0)) ||
           (family != XDP_IPV4 && has_rule(xdp_rule_kind(XDP_IPV6, allows), high, low));
}

BLM_INLINE int overrule(int finding, enum xdp_family family, uint64_t high, uint64_t low) {
    if (!constants.is_controlled) return finding;
    const uint32_t top = family == XDP_IPV4 ? (uint32_t)low : (uint32_t)(high >> 32);
    if ((family == XDP_MAPPED || may_be_banned(family, top)) && is_ruled(family, false, high, low))
        finding = 1 + XDP_BAN_SLOT;
    return finding && !is_ruled(family, true, high, low) ? finding : 0;
}

/* ---- Addresses ---- */

struct ipv4_probe {
    uint32_t address;
    uint64_t group;
    const struct xdp_block *block;
};

/* BPF has no prefetch, but a load whose value is not needed yet serves as one. */
BLM_INLINE struct ipv4_probe start_ipv4(const uint8_t *bytes) {
    struct ipv4_probe probe = {.address = __builtin_bswap32(*(const uint32_t *)bytes)};
    probe.group = xdp_key_hash(XDP_IPV4_24, probe.address >> 8);
    probe.block = block_of(probe.group);
    if (probe.block) (void)*(const volatile uint64_t *)probe.block;
    return probe;
}

BLM_INLINE int finish_ipv4(struct ipv4_probe probe) {
    const bool may_be_listed = is_near_wide_range(XDP_IPV4, probe.address) ||
                               has_group_or_member(probe.block, probe.group, probe.address & 0xFF);
    return overrule(may_be_listed ? search_ipv4(probe.address) : 0, XDP_IPV4, 0, probe.address);
}

__noinline int find_ipv6(uint64_t high, uint64_t low) {
    if (high == 0 && low >> 32 == 0xFFFF)
        return overrule(search_mapped((uint32_t)low), XDP_MAPPED, high, low);
    return overrule(may_list_ipv6(high, low) ? search_ipv6(high, low) : 0, XDP_IPV6, high, low);
}

BLM_INLINE int find_ipv6_at(const uint8_t *bytes) {
    const uint64_t *halves = (const uint64_t *)bytes;
    return find_ipv6(__builtin_bswap64(halves[0]), __builtin_bswap64(halves[1]));
}

/* `side` is 0 for the source and 1 for the destination. */
BLM_INLINE bool count_if_listed(int finding, unsigned side) {
    if (!finding) return false;
    struct xdp_hits *counted = constants.is_controlled ? element(&hits, (uint32_t)finding - 1) : 0;
    if (counted) counted->by_side[side]++;
    return true;
}

/* ---- Headers ---- */

BLM_INLINE const uint8_t *pointer(uint32_t field) {
    return (const uint8_t *)(uintptr_t)field; /* NOLINT(performance-no-int-to-ptr) */
}

BLM_INLINE uint16_t big16(const uint8_t *bytes) {
    return __builtin_bswap16(*(const uint16_t *)bytes);
}

BLM_INLINE enum xdp_outcome judge_ip(const uint8_t *header, const uint8_t *end) {
    const bool source = constants.policy.sides & XDP_SOURCE;
    const bool destination = constants.policy.sides & XDP_DESTINATION;
    if (header + IPV4_HEADER > end) return XDP_UNDECODED;
    if (header[0] >> 4 == 4) {
        const struct ipv4_probe from = start_ipv4(header + 12), to = start_ipv4(header + 16);
        if ((source && count_if_listed(finish_ipv4(from), 0)) ||
            (destination && count_if_listed(finish_ipv4(to), 1)))
            return XDP_LISTED;
        return 4 * (header[0] & 15) < IPV4_HEADER ? XDP_UNDECODED : XDP_CLEAN;
    }
    if (header[0] >> 4 != 6 || header + IPV6_HEADER > end) return XDP_UNDECODED;
    return (source && count_if_listed(find_ipv6_at(header + 8), 0)) ||
                   (destination && count_if_listed(find_ipv6_at(header + 24), 1))
               ? XDP_LISTED
               : XDP_CLEAN;
}

BLM_INLINE bool is_vlan(uint16_t type) {
    return type == ETH_P_8021Q || type == ETH_P_8021AD || type == ETH_P_QINQ1;
}

BLM_INLINE bool is_mpls(uint16_t type) {
    return type == ETH_P_MPLS_UC || type == ETH_P_MPLS_MC;
}

/* Steps over the headers below IP. Returns the IP header's offset, or minus the outcome. */
__noinline int find_ip(const struct xdp_md *frame) {
    enum { PPP_IPV4 = 0x21, PPP_IPV6 = 0x57, PPPOE_HEADER = 8, TAG = 4 };
    const uint8_t *start = pointer(frame->data), *end = pointer(frame->data_end);
    if (start + ETH_HLEN > end) return -XDP_UNDECODED;
    uint16_t type = big16(start + 12);
    int offset = ETH_HLEN;
#pragma unroll
    for (int tags = 0; tags < MOST_TAGS; tags++) {
        if (!is_vlan(type) && !is_mpls(type)) break;
        if (start + offset + TAG > end) return -XDP_UNDECODED;
        if (is_vlan(type))
            type = big16(start + offset + 2);
        else if (start[offset + 2] & 1) /* the last label */
            type = ETH_P_IP;
        offset += TAG;
    }
    if (type == ETH_P_IP || type == ETH_P_IPV6) return offset;
    if (is_vlan(type) || is_mpls(type)) return -XDP_UNDECODED;
    if (type != ETH_P_PPP_SES) return -XDP_NOT_IP;
    const uint8_t *session = start + offset;
    if (session + PPPOE_HEADER > end) return -XDP_UNDECODED;
    const bool compressed = session[6] & 1;
    type = compressed ? session[6] : big16(session + 6);
    return type == PPP_IPV4 || type == PPP_IPV6 ? offset + PPPOE_HEADER - compressed : -XDP_NOT_IP;
}

/* ---- Verdicts ---- */

__noinline int send_event(const struct xdp_md *frame, uint64_t offset) {
    if (offset > LONGEST_LINK_HEADER) return 0;
    const uint8_t *packet = pointer(frame->data) + offset, *end = pointer(frame->data_end);
    struct xdp_event *event = bpf_ringbuf_reserve(&events, sizeof *event, 0);
    if (!event) return 0;
    uint32_t size = 0;
    for (; size < sizeof event->packet && packet + size + 1 <= end; size++)
        event->packet[size] = packet[size];
    event->size = size;
    bpf_ringbuf_submit(event, 0);
    return 0;
}

BLM_INLINE bool may_send_event(struct xdp_counters *counted) {
    if (!constants.policy.most_events) return false;
    const uint64_t window = bpf_jiffies64() >> WINDOW_SHIFT;
    if (window != counted->window) counted->events = 0;
    counted->window = window;
    return counted->events++ < constants.policy.most_events;
}

BLM_INLINE int conclude(const struct xdp_md *frame, uint64_t outcome, uint64_t offset) {
    struct xdp_counters *counted = element(&counters, 0);
    barrier_var(outcome);
    if (!counted || outcome >= XDP_OUTCOMES) return XDP_ABORTED;
    counted->outcomes[outcome]++;
    if (outcome == XDP_LISTED && may_send_event(counted)) send_event(frame, offset);
    return constants.policy.drops >> outcome & 1 ? XDP_DROP : XDP_PASS;
}

SEC("xdp")
int guard_ethernet(const struct xdp_md *frame) {
    const uint8_t *start = pointer(frame->data), *end = pointer(frame->data_end);
    int64_t offset =
        start + ETH_HLEN <= end && big16(start + 12) == ETH_P_IP ? ETH_HLEN : find_ip(frame);
    barrier_var(offset);
    if (offset < 0 || offset > LONGEST_LINK_HEADER) return conclude(frame, (uint64_t)-offset, 0);
    return conclude(frame, judge_ip(start + offset, end), (uint64_t)offset);
}

/* For an interface with no link header, such as a VPN's. */
SEC("xdp")
int guard_bare_ip(const struct xdp_md *frame) {
    return conclude(frame, judge_ip(pointer(frame->data), pointer(frame->data_end)), 0);
}

/* In bare IP these bytes lie in the addresses, where a type, a version and a length do not agree.
 */
BLM_INLINE bool starts_with_ethernet(const uint8_t *start, const uint8_t *end) {
    const uint8_t *ip = start + ETH_HLEN;
    if (ip + IPV4_HEADER > end) return false;
    if (big16(start + 12) == ETH_P_IP)
        return ip[0] >> 4 == 4 && big16(ip + 2) >= IPV4_HEADER && big16(ip + 2) <= end - ip;
    return big16(start + 12) == ETH_P_IPV6 && ip[0] >> 4 == 6 &&
           IPV6_HEADER + big16(ip + 4) <= end - ip;
}

/* An IPsec interface keeps the Ethernet header of the encrypted packet, if that had one. */
SEC("xdp")
int guard_decrypted(const struct xdp_md *frame) {
    const uint8_t *start = pointer(frame->data), *end = pointer(frame->data_end);
    const uint64_t offset = starts_with_ethernet(start, end) ? ETH_HLEN : 0;
    return conclude(frame, judge_ip(start + offset, end), offset);
}
