/* Counts what the allow entries that bind all lists took away from the others. */
#include "net/blocklist/build/image.h"
#include "net/blocklist/holders.h"

enum { BATCH = 256 };

struct census {
    const bloomline_blocklist_builder *builder;
    const bloomline_blocklist *list;
    uint64_t *cleared, *holes;
};

/* The list whose shared allow entry this is, or SIZE_MAX. */
static size_t sharer_of(const struct census *census, bloomline_entry_id entry) {
    if (blm_entry_verdict(entry) != BLM_ALLOWED) return SIZE_MAX;
    const size_t index = bloomline_blocklist_entry_list_index(census->list, entry);
    return blm_list_of(census->builder, (uint16_t)index)->keeps_exceptions ? SIZE_MAX : index;
}

static void count_cleared(const struct census *census, bloomline_entry_id entry) {
    const size_t index = sharer_of(census, entry);
    if (index != SIZE_MAX) census->cleared[index]++;
}

/* A wildcard is asked about as a name under it. */
static struct blm_text as_item(struct blm_text key, char *room) {
    if (key.at[0] != '.') return key;
    if (blm_starts_with(key, BLM_SUBDOMAINS_MARK)) return blm_from(key, 1);
    room[0] = '*';
    memcpy(room + 1, key.at, key.size);
    return (struct blm_text){room, key.size + 1};
}

struct batch {
    uint32_t ipv4[BATCH];
    uint8_t ipv6[BATCH][16];
    const void *texts[BATCH];
    size_t sizes[BATCH];
    char rooms[BATCH][2 + BLM_MAX_ENTRY_HOST];
    struct blm_hit hits[BATCH];
};

static void gather(struct batch *batch, size_t slot, const struct blm_records *table,
                   uint64_t record) {
    if (table->kind == BLM_IPV4_TABLE) {
        batch->ipv4[slot] = blm_ipv4_of_tag((uint32_t)(record >> 32));
        return;
    }
    struct blm_key key;
    struct blm_text text = blm_record_key(table->builder, record, &key);
    if (table->kind == BLM_IPV6_TABLE)
        memcpy(batch->ipv6[slot], text.at, text.size);
    else
        text = as_item(text, batch->rooms[slot]);
    batch->texts[slot] = text.at;
    batch->sizes[slot] = text.size;
}

static void count_table(const struct census *census, enum blm_table_kind kind,
                        struct batch *batch) {
    const struct blm_vector *array = &census->builder->arrays[BLM_RECORD_ARRAYS + kind];
    const struct blm_records table = {census->builder, kind, array->data,
                                      array->size / sizeof(uint64_t), 0};
    for (size_t next = 0; next < table.count;) {
        size_t count = 0;
        for (; next < table.count && count < BATCH; next++) {
            const struct blm_key key = blm_key_of(&table, table.records[next]);
            if (key.origin < BLM_ORIGIN_ALLOWS && !(key.rule & BLM_RULE_CANCELS))
                gather(batch, count++, &table, table.records[next]);
        }
        if (kind == BLM_IPV4_TABLE)
            count = blm_lookup_ipv4(census->list, batch->ipv4, count, batch->hits);
        else if (kind == BLM_IPV6_TABLE)
            count = blm_lookup_ipv6(census->list, batch->ipv6, count, batch->hits);
        else
            count = blm_lookup_texts(census->list, batch->texts, batch->sizes, count, batch->hits);
        for (size_t i = 0; i < count; i++) count_cleared(census, batch->hits[i].entry);
    }
}

static bloomline_entry_id decide_end(const struct census *census, enum blm_family family,
                                     blm_u128 address) {
    const struct blm_item item = {.address = {address, family}, .only_ranges = true};
    return blm_decide(census->list, &item);
}

static void count_ranges(const struct census *census, enum blm_family family) {
    const struct blm_vector *array = &census->builder->arrays[BLM_RANGE_ARRAYS + family];
    const struct blm_range *ranges = array->data;
    for (size_t i = 0; i < array->size / sizeof *ranges; i++) {
        if (ranges[i].origin & BLM_ORIGIN_ALLOWS) continue;
        const bloomline_entry_id entry = decide_end(census, family, ranges[i].first);
        if (entry && entry == decide_end(census, family, ranges[i].last))
            count_cleared(census, entry);
    }
}

/* ---- Allow entries that lie within a block entry ---- */

struct search {
    const bloomline_blocklist *list;
    bloomline_entry_id allowing;
    blm_u128 last; /* of the allow entry, if it is of addresses */
    bool found;
};

static bool find_wider(void *context, struct blm_holder holder) {
    struct search *search = context;
    const unsigned place = blm_entry_place(search->allowing);
    if ((holder.origin & BLM_ORIGIN_ALLOWS) ||
        (holder.place == place && holder.index == (uint32_t)search->allowing))
        return true;
    const enum blm_family family = place - BLM_RANGES_PLACE;
    search->found = place < BLM_RANGES_PLACE ||
                    (holder.place == place &&
                     blm_bound_load(search->list->ranges[family].bounds,
                                    2 * (size_t)holder.index + 1, family) >= search->last);
    return !search->found;
}

static bloomline_status count_hole(void *context, const bloomline_entry *entry) {
    const struct census *census = context;
    const size_t index = sharer_of(census, entry->id);
    if (index == SIZE_MAX) return BLOOMLINE_OK;
    struct search search = {.list = census->list, .allowing = entry->id};
    char room[1 + BLM_CANONICAL_ROOM] = ".";
    struct blm_canonical form;
    struct blm_item item = {.form = &form};
    if (blm_entry_place(entry->id) >= BLM_RANGES_PLACE) {
        const enum blm_family family = blm_entry_place(entry->id) - BLM_RANGES_PLACE;
        const uint8_t *bounds = census->list->ranges[family].bounds;
        const size_t at = 2 * (size_t)(uint32_t)entry->id;
        item = (struct blm_item){NULL, {blm_bound_load(bounds, at, family), family}, true};
        search.last = blm_bound_load(bounds, at + 1, family);
    } else {
        blm_canonicalize_text(&form, room + 1, blm_text_of(entry->text));
    }
    blm_each_match(census->list, &item, find_wider, &search);
    census->holes[index] += search.found;
    return BLOOMLINE_OK;
}

bloomline_status bloomline_blocklist_count_cleared(const bloomline_blocklist_builder *builder,
                                                   const bloomline_blocklist *blocklist,
                                                   uint64_t *cleared, uint64_t *holes) {
    if (!builder || !blocklist || !cleared || !holes ||
        builder->list_count != blocklist->list_count)
        return BLOOMLINE_ERROR_ARGUMENT;
    bool any_shares = false;
    for (size_t i = 0; i < builder->list_count; i++) {
        const struct blm_list *list = blm_list_of(builder, (uint16_t)i);
        any_shares |= list->allows && !list->keeps_exceptions;
        cleared[i] = holes[i] = 0;
    }
    if (!any_shares) return BLOOMLINE_OK;
    struct census census = {builder, blocklist, cleared, holes};
    struct batch *batch = calloc(1, sizeof *batch);
    if (!batch) return BLOOMLINE_ERROR_MEMORY;
    for (unsigned kind = 0; kind < BLM_TABLES; kind++) count_table(&census, kind, batch);
    free(batch);
    for (unsigned family = 0; family < BLM_FAMILIES; family++) count_ranges(&census, family);
    return bloomline_blocklist_each_entry(blocklist, count_hole, &census);
}
