#include "guard/xdp/tables.h"

#include "guard/xdp/mapped.h"

enum { BITS_A_KEY = 14 };

/* A range that touches more keys than this is held in the next coarser unit. */
enum { MOST_KEYS = 16 };

/* A group with more members than this is held whole, since they would crowd its block. */
enum { MOST_MEMBERS = 4 };

/* The screen is built in two passes, of which the first has no blocks and only counts the keys. */
struct screen {
    struct xdp_constants *constants;
    uint8_t *blocks;
    size_t keys;
    uint64_t group_hash; /* of the latest group; the ranges rise, so a group's come together */
    uint64_t members;    /* that it has had */
};

static void add_key(struct screen *screen, enum xdp_level level, uint64_t block_hash,
                    uint64_t hash) {
    screen->keys++;
    screen->constants->levels |= 1U << level;
    if (!screen->blocks) return;
    const uint64_t block = blm_block_index(block_hash, screen->constants->block_count);
    blm_block_set(screen->blocks + block * BLM_BLOCK_SIZE, blm_positions(hash));
}

static void add_members(struct screen *screen, enum xdp_level level, uint64_t group, uint64_t first,
                        uint64_t last) {
    const uint64_t hash = xdp_key_hash(level, group);
    if (hash != screen->group_hash) screen->members = 0;
    screen->group_hash = hash;
    if (screen->members > MOST_MEMBERS) return;
    screen->members += last - first + 1;
    if (screen->members > MOST_MEMBERS)
        add_key(screen, level, hash, hash);
    else
        for (; first <= last; first++) add_key(screen, level, hash, xdp_member_hash(hash, first));
}

/* The low `bits` of a number name a member, and the rest its group. False if there are too many. */
static bool add_groups(struct screen *screen, enum xdp_level level, unsigned bits, uint64_t first,
                       uint64_t last) {
    const uint64_t mask = (UINT64_C(1) << bits) - 1, from = first >> bits, to = last >> bits;
    if (to - from >= MOST_KEYS) return false;
    for (uint64_t group = from; group <= to; group++)
        add_members(screen, level, group, group == from ? first & mask : 0,
                    group == to ? last & mask : mask);
    return true;
}

/* Takes the top 32 bits of the addresses. */
static void add_wide(struct screen *screen, enum xdp_family family, uint64_t first, uint64_t last) {
    screen->constants->has_wide[family] = true;
    for (uint64_t bit = first >> (32 - XDP_WIDE_BITS); bit <= last >> (32 - XDP_WIDE_BITS); bit++)
        screen->constants->wide[family][bit / 64] |= UINT64_C(1) << bit % 64;
}

static void add_ipv4(struct screen *screen, struct xdp_ipv4_range range) {
    if (!add_groups(screen, XDP_IPV4_24, 8, range.first, range.last))
        add_wide(screen, XDP_IPV4, range.first, range.last);
}

static void add_ipv6(struct screen *screen, struct xdp_ipv6_range range) {
    const struct xdp_ipv6 first = range.first, last = range.last;
    if (first.high == last.high && last.low - first.low < MOST_KEYS) {
        for (uint64_t i = 0; i <= last.low - first.low; i++) {
            const uint64_t hash = xdp_ipv6_hash(first.high, first.low + i);
            add_key(screen, XDP_IPV6_128, hash, hash);
        }
        return;
    }
    if (add_groups(screen, XDP_IPV6_48, 16, first.high, last.high)) return;
    const uint64_t from = first.high >> 32, to = last.high >> 32;
    if (to - from >= MOST_KEYS) {
        add_wide(screen, XDP_IPV6, from, to);
        return;
    }
    for (uint64_t prefix = from; prefix <= to; prefix++) {
        const uint64_t hash = xdp_key_hash(XDP_IPV6_32, prefix);
        add_key(screen, XDP_IPV6_32, hash, hash);
    }
}

static size_t range_count(const struct xdp_tables *tables, enum xdp_family family) {
    return tables->ranges[family].size /
           (family != XDP_IPV6 ? sizeof(struct xdp_ipv4_range) : sizeof(struct xdp_ipv6_range));
}

/* Returns the number of keys. */
static size_t fill_screen(struct xdp_tables *tables) {
    struct screen screen = {.constants = &tables->constants, .blocks = tables->blocks.data};
    const struct xdp_ipv4_range *ipv4 = tables->ranges[XDP_IPV4].data;
    const struct xdp_ipv6_range *ipv6 = tables->ranges[XDP_IPV6].data;
    for (size_t i = 0; i < range_count(tables, XDP_IPV4); i++) add_ipv4(&screen, ipv4[i]);
    for (size_t i = 0; i < range_count(tables, XDP_IPV6); i++) add_ipv6(&screen, ipv6[i]);
    return screen.keys;
}

static bool build_screen(struct xdp_tables *tables) {
    const size_t blocks = fill_screen(tables) * BITS_A_KEY / (8 * BLM_BLOCK_SIZE) + 1;
    if (!blm_vector_extend(&tables->blocks, blocks * BLM_BLOCK_SIZE)) return false;
    memset(tables->blocks.data, 0, tables->blocks.size);
    tables->constants.block_count = (uint32_t)blocks;
    fill_screen(tables);
    return true;
}

static void build_directory(struct xdp_tables *tables, enum xdp_family family) {
    const struct xdp_ipv4_range *ipv4 = tables->ranges[family].data;
    const struct xdp_ipv6_range *ipv6 = tables->ranges[family].data;
    uint32_t index = 0;
    for (uint64_t slice = 0; slice <= 1 << XDP_DIRECTORY_BITS; slice++) {
        for (; index < range_count(tables, family); index++) {
            const uint64_t top =
                family != XDP_IPV6 ? ipv4[index].last : ipv6[index].last.high >> 32;
            if (top >> (32 - XDP_DIRECTORY_BITS) >= slice) break;
        }
        tables->constants.directory[family][slice] = index;
    }
}

static struct xdp_ipv6 as_numbers(const uint8_t *address) {
    return (struct xdp_ipv6){__builtin_bswap64(blm_load64(address)),
                             __builtin_bswap64(blm_load64(address + 8))};
}

struct filling {
    struct xdp_tables *tables;
    const uint16_t *slots;
};

static bool add_slot(const struct filling *filling, size_t list) {
    return !filling->slots ||
           blm_vector_append(&filling->tables->slots, &filling->slots[list], sizeof(uint16_t));
}

static bloomline_status take_range(void *context, const bloomline_address_range *range) {
    const struct filling *filling = context;
    struct blm_vector *ranges = filling->tables->ranges;
    const struct xdp_ipv6_range ipv6 = {as_numbers(range->first), as_numbers(range->last)};
    const struct xdp_ipv4_range ipv4 = {(uint32_t)(ipv6.first.high >> 32),
                                        (uint32_t)(ipv6.last.high >> 32)};
    const bool taken = range->kind == BLOOMLINE_ENTRY_IPV4
                           ? blm_vector_append(&ranges[XDP_IPV4], &ipv4, sizeof ipv4)
                           : blm_vector_append(&ranges[XDP_IPV6], &ipv6, sizeof ipv6);
    return taken && add_slot(filling, range->list) ? BLOOMLINE_OK : BLOOMLINE_ERROR_MEMORY;
}

static bool take_mapped_range(void *context, struct xdp_ipv4_range range, size_t list) {
    const struct filling *filling = context;
    return blm_vector_append(&filling->tables->ranges[XDP_MAPPED], &range, sizeof range) &&
           add_slot(filling, list);
}

/* The kernel makes no empty table, so such a one gets a range that ends before it begins. */
static bool pad_if_empty(struct blm_vector *ranges, enum xdp_family family) {
    const struct xdp_ipv4_range no_ipv4 = {.first = 1};
    const struct xdp_ipv6_range no_ipv6 = {.first.low = 1};
    return ranges->size ||
           (family == XDP_IPV6 ? blm_vector_append(ranges, &no_ipv6, sizeof no_ipv6)
                               : blm_vector_append(ranges, &no_ipv4, sizeof no_ipv4));
}

static bool fill(struct xdp_tables *tables, const bloomline_blocklist *list,
                 const uint16_t *slots) {
    const uint32_t flags =
        BLOOMLINE_RANGES_IPV4 | BLOOMLINE_RANGES_IPV6 | (slots ? BLOOMLINE_RANGES_BY_LIST : 0);
    struct filling filling = {tables, slots};
    tables->constants.is_controlled = slots != NULL;
    tables->constants.mapped_differs = mapped_may_differ(list);
    if (bloomline_blocklist_each_blocked_range(list, flags, take_range, &filling) ||
        (tables->constants.mapped_differs &&
         !find_mapped_ranges(list, take_mapped_range, &filling)) ||
        !build_screen(tables))
        return false;
    uint32_t ranges_before = 0;
    for (enum xdp_family family = XDP_IPV4; family < XDP_FAMILIES; family++) {
        build_directory(tables, family);
        tables->constants.ranges_before[family] = ranges_before;
        ranges_before += (uint32_t)range_count(tables, family);
        if (!pad_if_empty(&tables->ranges[family], family)) return false;
    }
    const struct xdp_slots padding = {{0}};
    return blm_vector_append(&tables->slots, &padding,
                             sizeof padding - tables->slots.size % sizeof padding);
}

struct xdp_tables *xdp_tables_build(const bloomline_blocklist *list, const uint16_t *slots) {
    struct xdp_tables *tables = calloc(1, sizeof *tables);
    if (tables && fill(tables, list, slots)) return tables;
    xdp_tables_free(tables);
    return NULL;
}

void xdp_tables_free(struct xdp_tables *tables) {
    if (!tables) return;
    free(tables->blocks.data);
    free(tables->slots.data);
    for (size_t i = 0; i < XDP_FAMILIES; i++) free(tables->ranges[i].data);
    free(tables);
}
