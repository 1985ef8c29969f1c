/* From keys to the entries of each slice. */
#include "kinds/block_table.h"
#include "slices/slicing.h"
#include "static/codes.h"

/* At low rates a key's later blocks lie in other slices, so each block has an entry. With no
 * `entries` this only counts. */
static void deal(const struct blm_slicing *slicing, const uint64_t *hashes, size_t count,
                 size_t *next, uint64_t *entries) {
    const uint32_t probes = slicing->is_static ? 1 : slicing->blueprint.tables->probes;
    for (size_t first = 0; first < count; first += BLM_SPAN / probes) {
        uint64_t expanded[BLM_SPAN];
        const size_t some = blm_min(BLM_SPAN / probes, count - first);
        blm_expand_hashes(hashes + first, some, probes, expanded);
        for (size_t i = 0; i < some * probes; i++) {
            const uint64_t entry = slicing->is_static ? blm_fuse_code(expanded[i]) : expanded[i];
            const size_t place = next[blm_slice_of(slicing, entry)]++;
            if (entries) entries[place] = entry;
        }
    }
}

static void route(const struct blm_slicing *slicing, const uint64_t *hashes, size_t count,
                  uint64_t *entries, size_t *starts) {
    /* Dealing moves each slice's start to its end, which is the start of the next. */
    size_t *next = starts + 1;
    memset(starts, 0, (slicing->slices + 1) * sizeof *starts);
    deal(slicing, hashes, count, next, NULL);
    for (size_t slice = 0, start = 0; slice < slicing->slices; slice++) {
        const size_t size = next[slice];
        next[slice] = start;
        start += size;
    }
    deal(slicing, hashes, count, next, entries);
}

bloomline_status bloomline_slices_route(const bloomline_info *filter, uint32_t slices,
                                        bloomline_keys keys, uint64_t *entries, size_t *starts) {
    struct blm_slicing slicing;
    bloomline_status status = blm_read_slicing(&slicing, filter, slices);
    if (status != BLOOMLINE_OK) return status;
    if (!starts || (!entries && keys.count)) return BLOOMLINE_ERROR_ARGUMENT;
    uint64_t *hashes = calloc(blm_max(keys.count, 1), sizeof *hashes);
    if (!hashes) return BLOOMLINE_ERROR_MEMORY;
    const struct blm_blueprint *blueprint = &slicing.blueprint;
    status = bloomline_hash_for(blueprint->kind->id, keys, blueprint->key_type, blueprint->seed,
                                hashes, NULL);
    if (status == BLOOMLINE_OK)
        route(&slicing, hashes, blm_copy_unless_recent(hashes, hashes, keys.count), entries,
              starts);
    free(hashes);
    return status;
}
