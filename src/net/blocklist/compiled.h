/* An open blocklist, and the ids of its entries. */
#ifndef BLM_BLOCKLIST_COMPILED_H
#define BLM_BLOCKLIST_COMPILED_H

#include "net/blocklist/lookup/lookup.h"
#include "net/blocklist/lookup/screen.h"
#include "net/blocklist/ranges.h"
#include "support/file.h"

struct bloomline_blocklist {
    struct blm_entry_table tables[BLM_TABLES];
    struct blm_ranges ranges[BLM_FAMILIES];
    bloomline_screening screening;
    struct blm_screen screen;
    struct blm_header header;
    const char **list_names;
    size_t list_count;
    const uint64_t *list_sizes; /* or NULL */
    const struct blm_holder *holders;
    size_t holder_count;
    bool has_own_exceptions;
    struct blm_mapping file;
    bool file_is_mapped; /* or else it came from blm_pages_allocate */
};

BLM_INLINE uint32_t blm_count_at(const bloomline_blocklist *list, unsigned place) {
    if (place >= BLM_FILTER_ONLY_PLACE) return 0;
    return place < BLM_TABLES ? list->tables[place].count
                              : list->ranges[place - BLM_RANGES_PLACE].count;
}

BLM_INLINE const uint16_t *blm_origins_at(const bloomline_blocklist *list, unsigned place) {
    return place < BLM_TABLES ? list->tables[place].origins
                              : list->ranges[place - BLM_RANGES_PLACE].origins;
}

BLM_INLINE enum blm_verdict blm_origin_verdict(uint16_t origin) {
    return origin & BLM_ORIGIN_ALLOWS ? BLM_ALLOWED : BLM_BLOCKED;
}

/* An id is the verdict, the place and the index there. */
BLM_INLINE bloomline_entry_id blm_entry_id(unsigned place, uint32_t index, uint16_t origin) {
    return (uint64_t)blm_origin_verdict(origin) << 40 | (uint64_t)place << 32 | index;
}

/* Above those, an id may name a list other than that of the entry's origin, counted from 1. */
enum { BLM_ID_LIST_SHIFT = 48 };

BLM_INLINE bloomline_entry_id blm_holder_id(struct blm_holder holder) {
    return (uint64_t)(holder.origin % BLM_MAX_LISTS + 1) << BLM_ID_LIST_SHIFT |
           blm_entry_id(holder.place, holder.index, holder.origin);
}

BLM_INLINE enum blm_verdict blm_entry_verdict(bloomline_entry_id entry) {
    return (enum blm_verdict)(entry >> 40 & 0xFF);
}

BLM_INLINE unsigned blm_entry_place(bloomline_entry_id entry) {
    return entry >> 32 & 0xFF;
}

#endif
