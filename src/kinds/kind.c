#include "kinds/kind.h"

#include <math.h>

#include "support/memory.h"

#define ADDRESS_OF_KIND(name) &blm_##name,

const struct blm_kind *blm_find_kind(uint64_t id) {
    static const struct blm_kind *const kinds[] = {BLM_FOR_EACH_KIND(ADDRESS_OF_KIND)};
    return id < sizeof kinds / sizeof kinds[0] ? kinds[id] : NULL;
}

const char *bloomline_kind_name(bloomline_kind kind) {
    const struct blm_kind *found = blm_find_kind((uint64_t)kind);
    return found ? found->name : NULL;
}

const char *bloomline_kind_summary(bloomline_kind kind) {
    const struct blm_kind *found = blm_find_kind((uint64_t)kind);
    return found ? found->summary : NULL;
}

uint32_t bloomline_kind_traits(bloomline_kind kind) {
    const struct blm_kind *found = blm_find_kind((uint64_t)kind);
    if (!found) return 0;
    return (found->add ? BLOOMLINE_KIND_ADDS : 0) | (found->remove ? BLOOMLINE_KIND_REMOVES : 0) |
           (found->combine ? BLOOMLINE_KIND_COMBINES : 0) |
           (found->can_be_shared ? BLOOMLINE_KIND_CONCURRENT : 0) |
           (blm_kind_grows(found) ? BLOOMLINE_KIND_GROWS : 0) |
           (found->forgets ? BLOOMLINE_KIND_FORGETS : 0);
}

bloomline_status blm_table_allocate(struct blm_table *table, uint32_t flags) {
    table->bits = blm_pages_allocate(blm_table_size(table), !(flags & BLOOMLINE_NO_HUGE_PAGES));
    return table->bits ? BLOOMLINE_OK : BLOOMLINE_ERROR_MEMORY;
}

void blm_combine_bits(uint8_t *into, const uint8_t *from, size_t size, enum blm_combination how) {
    for (size_t i = 0; i < size; i += 8) {
        const uint64_t ours = blm_load64(into + i);
        const uint64_t theirs = blm_load64(from + i);
        blm_store64(into + i, how == BLM_UNION ? ours | theirs : ours & theirs);
    }
}

void blm_estimate_from_cells(const bloomline_filter *filter, double cells, double cells_set,
                             double cells_per_key, double fpr, bloomline_fill *fill) {
    const double clear_share = fmax(cells - cells_set, 0.5) / cells;
    const double keys = -log(clear_share) * cells / cells_per_key;
    const double capacity = (double)filter->capacity;
    fill->keys = (uint64_t)(keys + 0.5);
    fill->fpr = fpr;
    /* The square root is several standard errors of the estimate. */
    fill->overfilled = fpr > filter->fpr && keys > capacity + sqrt(capacity);
}
