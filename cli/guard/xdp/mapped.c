#include "guard/xdp/mapped.h"

#include "net/blocklist/address.h"
#include "support/vector.h"

#define FIRST_MAPPED ((blm_u128)0xFFFF << 32)

static bool is_listed(const bloomline_blocklist *list, blm_u128 address,
                      bloomline_entry_id *entry) {
    uint8_t bytes[16];
    uint64_t listed;
    blm_ipv6_store(bytes, address);
    bloomline_blocklist_check_ipv6(list, bytes, 1, &listed, entry);
    return listed;
}

/* An entry that lies within the mapped addresses is stored as IPv4, unless it is all of them. */
bool mapped_may_differ(const bloomline_blocklist *list) {
    bloomline_blocklist_info info = BLOOMLINE_BLOCKLIST_INFO_INIT;
    bloomline_blocklist_describe(list, &info);
    bloomline_entry_id first, last;
    is_listed(list, FIRST_MAPPED, &first);
    is_listed(list, FIRST_MAPPED + UINT32_MAX, &last);
    return info.ipv6_ranges && (first || last);
}

static bloomline_status note_bounds(void *bounds, const bloomline_address_range *range) {
    const blm_u128 ends[] = {blm_ipv6_load(range->first), blm_ipv6_load(range->last)};
    const bool is_ipv4 = range->kind == BLOOMLINE_ENTRY_IPV4;
    for (unsigned past = 0; past < 2; past++) {
        const uint32_t bound = (uint32_t)(is_ipv4 ? ends[past] >> 96 : ends[past]) + past;
        if ((is_ipv4 || blm_is_ipv4_mapped(ends[past])) &&
            !blm_vector_append(bounds, &bound, sizeof bound))
            return BLOOMLINE_ERROR_MEMORY;
    }
    return BLOOMLINE_OK;
}

static bloomline_status note_allow_entry(void *lines, const bloomline_entry *entry) {
    if (!entry->allows || entry->kind > BLOOMLINE_ENTRY_IPV6) return BLOOMLINE_OK;
    return blm_vector_append(lines, entry->text, entry->text_size) &&
                   blm_vector_append(lines, "\n", 1)
               ? BLOOMLINE_OK
               : BLOOMLINE_ERROR_MEMORY;
}

/* A list that blocks the addresses which this one allows, or NULL. */
static bloomline_blocklist *allowed_by(const bloomline_blocklist *list) {
    struct blm_vector lines = {0};
    bloomline_blocklist_builder *builder = NULL;
    bloomline_blocklist *allowed = NULL;
    if (!bloomline_blocklist_each_entry(list, note_allow_entry, &lines) &&
        !bloomline_blocklist_builder_create(&builder) &&
        (!lines.size || !bloomline_blocklist_add_text(builder, "", lines.data, lines.size, NULL)))
        bloomline_blocklist_build(&allowed, builder, NULL);
    bloomline_blocklist_builder_free(builder);
    free(lines.data);
    return allowed;
}

/* Every place where the verdict can change. */
static bool find_bounds(const bloomline_blocklist *list, struct blm_vector *bounds) {
    const uint32_t families =
        BLOOMLINE_RANGES_IPV4 | BLOOMLINE_RANGES_IPV6 | BLOOMLINE_RANGES_BY_LIST;
    const uint32_t start = 0;
    bloomline_blocklist *allowed = allowed_by(list);
    const bool found =
        allowed && blm_vector_append(bounds, &start, sizeof start) &&
        !bloomline_blocklist_each_blocked_range(list, families, note_bounds, bounds) &&
        !bloomline_blocklist_each_blocked_range(allowed, families, note_bounds, bounds);
    bloomline_blocklist_free(allowed);
    return found;
}

static int by_value(const void *a, const void *b) {
    return (blm_load32(a) > blm_load32(b)) - (blm_load32(a) < blm_load32(b));
}

bool find_mapped_ranges(const bloomline_blocklist *list, mapped_range_visitor *visit,
                        void *context) {
    struct blm_vector found = {0};
    bool sound = find_bounds(list, &found);
    const uint32_t *bounds = found.data;
    const size_t count = found.size / sizeof *bounds;
    if (sound) qsort(found.data, count, sizeof *bounds, by_value);
    for (size_t i = 0; sound && i < count; i++) {
        const struct xdp_ipv4_range range = {bounds[i],
                                             i + 1 < count ? bounds[i + 1] - 1 : UINT32_MAX};
        const bool is_repeated = i + 1 < count && bounds[i + 1] == bounds[i];
        bloomline_entry_id entry;
        if (!is_repeated && is_listed(list, FIRST_MAPPED + range.first, &entry))
            sound = visit(context, range, bloomline_blocklist_entry_list_index(list, entry));
    }
    free(found.data);
    return sound;
}
