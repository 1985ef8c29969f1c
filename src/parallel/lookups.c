#include "filter/batch.h"
#include "parallel/slices.h"
#include "parallel/team.h"

struct lookup {
    const bloomline_filter *filter;
    struct blm_slices slices;
    uint64_t *bitmap;
    atomic_size_t hits;
};

static void look_up(void *context, unsigned member, unsigned members) {
    (void)member, (void)members;
    struct lookup *lookup = context;
    bloomline_keys slice;
    size_t first;
    size_t hits = 0;
    while (blm_take_slice(&lookup->slices, &slice, &first))
        hits += blm_contains(lookup->filter, &slice,
                             lookup->bitmap ? lookup->bitmap + first / 64 : NULL);
    lookup->hits += hits;
}

size_t bloomline_contains_parallel(const bloomline_filter *filter, bloomline_keys keys,
                                   uint64_t *bitmap, unsigned threads) {
    threads = blm_team_size(threads, keys.count);
    if (threads == 1 || blm_check_lookup(filter, &keys) != BLOOMLINE_OK)
        return bloomline_contains_batch(filter, keys, bitmap);
    struct lookup lookup = {.filter = filter, .slices = {.keys = keys}, .bitmap = bitmap};
    blm_team_run(threads, look_up, &lookup);
    return lookup.hits;
}
