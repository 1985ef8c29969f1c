/* Rules for names that their own program never reaches: in Clash one that an earlier rule covers,
 * and in Unbound the data of a zone that ignores data. Among the rest, the narrowest wins. */
#include "net/blocklist/canonical.h"
#include "net/blocklist/read/reading.h"
#include "net/blocklist/sort.h"

/* One list's records, by their tags and then in their order of arrival. */
struct index {
    const bloomline_blocklist_builder *builder;
    uint64_t *records;
    size_t count;
};

/* The kind of the first rule with this key, if its record came before `limit`; or else 0. */
static unsigned first_rule(const struct index *index, struct blm_text text, uint32_t limit) {
    const uint32_t tag = blm_hash_tag(bloomline_hash(text.at, text.size, 0));
    for (size_t i = blm_find_top_half(index->records, index->count, tag);
         i < index->count && index->records[i] >> 32 == tag; i++) {
        struct blm_key key;
        if (blm_same_text(blm_record_key(index->builder, index->records[i], &key), text))
            return (uint32_t)index->records[i] < limit ? key.rule : 0;
    }
    return 0;
}

static bool is_hidden(const struct index *index, uint64_t record) {
    struct blm_key key;
    const struct blm_text text = blm_record_key(index->builder, record, &key);
    const bool is_ordered = key.rule & BLM_RULE_ORDERED, is_wildcard = text.at[0] == '.';
    if (blm_has(text, '/') || (!is_ordered && (key.rule || is_wildcard))) return false;
    const uint32_t limit = is_ordered ? (uint32_t)record : UINT32_MAX;
    const unsigned hiding = is_ordered ? BLM_RULE_ORDERED : BLM_RULE_IGNORES_DATA;
    if (first_rule(index, text, limit) & hiding) return true;

    char room[sizeof BLM_SUBDOMAINS_MARK + BLM_MAX_ENTRY_HOST] = ".";
    memcpy(room + !is_wildcard, text.at, text.size);
    char *const end = room + !is_wildcard + text.size;
    for (char *dot = room; dot; dot = memchr(dot + 1, '.', (size_t)(end - dot - 1))) {
        const struct blm_text parent = {dot, (size_t)(end - dot)};
        unsigned rule = first_rule(index, parent, limit);
        if (dot > room) { /* the label before it makes way for the mark of subdomains alone */
            memcpy(dot - 2, BLM_SUBDOMAINS_MARK, 2);
            rule |= first_rule(index, (struct blm_text){dot - 2, parent.size + 2}, limit);
        }
        /* Data belongs to the closest zone. */
        if (rule & hiding || (rule && !is_ordered)) return rule & hiding;
    }
    return false;
}

void blm_drop_hidden_names(struct blm_reading *reading) {
    bloomline_blocklist_builder *builder = reading->builder;
    struct blm_vector *all = &builder->arrays[BLM_RECORD_ARRAYS + BLM_TEXT_TABLE];
    const size_t count = all->size / sizeof(uint64_t) - reading->first_text_record;
    if (!(builder->rules_seen & (BLM_RULE_ORDERED | BLM_RULE_IGNORES_DATA)) || count == 0 ||
        !reading->facts.allows || !reading->facts.blocks)
        return;
    const struct index index = {builder, malloc(count * sizeof(uint64_t)), count};
    if (!blm_allocated(reading, index.records)) return;
    uint64_t *kept = (uint64_t *)all->data + reading->first_text_record;
    blm_sort_by_top_half(kept, index.records, count);
    for (size_t i = 0; i < count; i++)
        if (!is_hidden(&index, index.records[i])) *kept++ = index.records[i];
    all->size = (size_t)((char *)kept - (char *)all->data);
    free(index.records);
}
