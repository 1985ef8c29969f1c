/* The addresses that are listed once allow entries are applied. The file's segments already settle
 * the ranges among themselves, so this sorts the single addresses and merges the two. */
#include <stdlib.h>

#include "net/blocklist/holders.h"
#include "net/blocklist/sort.h"

struct sweep {
    const bloomline_blocklist *list;
    enum blm_family family;
    const struct blm_entry_table *table;
    const uint64_t *order; /* the table's indexes, in the low halves, by rising address */
    size_t next;           /* in `order` */
    bool is_open;          /* [first, last] is blocked, and may yet grow */
    blm_u128 first, last;
    size_t source; /* the list that decides for its first address */
    uint32_t flags;
    bloomline_range_visitor *visit;
    void *context;
    bloomline_status status;
};

static void show(struct sweep *sweep, blm_u128 first, blm_u128 last) {
    const bool is_ipv4 = sweep->family == BLM_IPV4;
    bloomline_address_range range = {.kind = is_ipv4 ? BLOOMLINE_ENTRY_IPV4 : BLOOMLINE_ENTRY_IPV6,
                                     .prefix_length = blm_prefix_length(sweep->family, first, last),
                                     .list = sweep->source};
    blm_ipv6_store(range.first, is_ipv4 ? first << 96 : first);
    blm_ipv6_store(range.last, is_ipv4 ? last << 96 : last);
    if (sweep->status == BLOOMLINE_OK) sweep->status = sweep->visit(sweep->context, &range);
}

static void close_range(struct sweep *sweep) {
    while (sweep->is_open) {
        const blm_u128 end = sweep->flags & BLOOMLINE_RANGES_AS_PREFIXES
                                 ? blm_end_of_prefix(sweep->first, sweep->last)
                                 : sweep->last;
        show(sweep, sweep->first, end);
        sweep->is_open = end < sweep->last;
        sweep->first = end + 1;
    }
}

/* Does nothing unless the entry blocks. */
static void block(struct sweep *sweep, blm_u128 first, blm_u128 last, bloomline_entry_id entry) {
    if (blm_entry_verdict(entry) != BLM_BLOCKED) return;
    const size_t source = bloomline_blocklist_entry_list_index(sweep->list, entry);
    if (!sweep->is_open || first != sweep->last + 1 ||
        (source != sweep->source && (sweep->flags & BLOOMLINE_RANGES_BY_LIST))) {
        close_range(sweep);
        sweep->first = first;
        sweep->source = source;
    }
    sweep->last = last;
    sweep->is_open = true;
}

/* `owner` decides wherever no single address does. */
static void sweep_stretch(struct sweep *sweep, blm_u128 first, blm_u128 last,
                          bloomline_entry_id owner, bool has_allow_entry) {
    bool has_rest = true;
    for (; sweep->next < sweep->table->count; sweep->next++) {
        const uint64_t record = sweep->order[sweep->next];
        const uint32_t index = (uint32_t)record;
        const blm_u128 address = sweep->family == BLM_IPV4
                                     ? record >> 32
                                     : blm_table_address(sweep->table, index, BLM_IPV6);
        if (address > last) break;
        if (address > first) block(sweep, first, address - 1, owner);
        const uint16_t origin = sweep->table->origins[index];
        const struct blm_item item = {.address = {address, sweep->family}};
        block(sweep, address, address,
              has_allow_entry || (origin & BLM_ORIGIN_ALLOWS)
                  ? blm_decide(sweep->list, &item)
                  : blm_entry_id(sweep->family, index, origin));
        has_rest = address < last;
        first = address + has_rest;
    }
    if (has_rest) block(sweep, first, last, owner);
}

/* An exception that owns a segment may bind only its own list, so each stretch in which no range
 * begins or ends is judged by itself. */
static void sweep_allowed_segment(struct sweep *sweep, const struct blm_ranges *ranges,
                                  blm_u128 first, blm_u128 last) {
    const enum blm_family family = sweep->family;
    for (struct blm_item item = {.address = {first, family}, .only_ranges = true};;) {
        blm_u128 end = last;
        uint32_t i = blm_ranges_begun(ranges, item.address);
        if (i < ranges->count && blm_bound_load(ranges->bounds, 2 * (size_t)i, family) <= end)
            end = blm_bound_load(ranges->bounds, 2 * (size_t)i, family) - 1;
        while ((i = blm_ranges_covering(ranges, item.address, i)) != BLM_NOT_FOUND) {
            const blm_u128 its_end = blm_bound_load(ranges->bounds, 2 * (size_t)i + 1, family);
            if (its_end < end) end = its_end;
        }
        sweep_stretch(sweep, item.address.value, end, blm_decide(sweep->list, &item), true);
        if (end == last) return;
        item.address.value = end + 1;
    }
}

static void sweep_segments(struct sweep *sweep, const struct blm_ranges *ranges) {
    const enum blm_family family = sweep->family;
    if (ranges->segment_count == 0)
        sweep_stretch(sweep, 0, blm_last_address(family), BLOOMLINE_NO_ENTRY, false);
    for (size_t i = 0; i < ranges->segment_count; i++) {
        const uint32_t index = ranges->owners[i];
        const bloomline_entry_id owner =
            index == BLM_NOT_FOUND
                ? BLOOMLINE_NO_ENTRY
                : blm_entry_id(BLM_RANGES_PLACE + family, index, ranges->origins[index]);
        const bool allows = blm_entry_verdict(owner) == BLM_ALLOWED;
        const blm_u128 first = blm_bound_load(ranges->starts, i, family);
        const blm_u128 last = i + 1 < ranges->segment_count
                                  ? blm_bound_load(ranges->starts, i + 1, family) - 1
                                  : blm_last_address(family);
        if (allows && sweep->list->has_own_exceptions)
            sweep_allowed_segment(sweep, ranges, first, last);
        else
            sweep_stretch(sweep, first, last, owner, allows);
    }
    close_range(sweep);
}

/* A stable sort by each 32 bits of the address, lowest first. `order` has room for twice the table.
 */
static void sort_addresses(const struct blm_entry_table *table, enum blm_family family,
                           uint64_t *order) {
    uint64_t *records = order + table->count;
    for (size_t shift = 0; shift < 8 * blm_address_size(family); shift += 32) {
        for (uint32_t i = 0; i < table->count; i++) {
            const uint32_t index = shift ? (uint32_t)order[i] : i;
            records[i] = (uint64_t)(blm_table_address(table, index, family) >> shift) << 32 | index;
        }
        blm_sort_by_top_half(records, order, table->count);
    }
}

static bloomline_status sweep_family(const bloomline_blocklist *list, enum blm_family family,
                                     struct sweep sweep) {
    sweep.family = family;
    sweep.table = &list->tables[family];
    uint64_t *order = calloc(2 * (size_t)sweep.table->count + 1, sizeof *order);
    if (!order) return BLOOMLINE_ERROR_MEMORY;
    sort_addresses(sweep.table, family, order);
    sweep.order = order;
    sweep_segments(&sweep, &list->ranges[family]);
    free(order);
    return sweep.status;
}

bloomline_status bloomline_blocklist_each_blocked_range(const bloomline_blocklist *blocklist,
                                                        uint32_t flags,
                                                        bloomline_range_visitor *visit,
                                                        void *context) {
    const uint32_t families = BLOOMLINE_RANGES_IPV4 | BLOOMLINE_RANGES_IPV6;
    if (!blocklist || !visit || !(flags & families) ||
        (flags & ~(families | BLOOMLINE_RANGES_AS_PREFIXES | BLOOMLINE_RANGES_BY_LIST)))
        return BLOOMLINE_ERROR_ARGUMENT;
    const struct sweep sweep = {
        .list = blocklist, .flags = flags, .visit = visit, .context = context};
    bloomline_status status = BLOOMLINE_OK;
    if (flags & BLOOMLINE_RANGES_IPV4) status = sweep_family(blocklist, BLM_IPV4, sweep);
    if (status == BLOOMLINE_OK && (flags & BLOOMLINE_RANGES_IPV6))
        status = sweep_family(blocklist, BLM_IPV6, sweep);
    return status;
}
