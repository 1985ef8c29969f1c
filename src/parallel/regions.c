#include "parallel/regions.h"

#include <stdatomic.h>

#include "filter/batch.h"
#include "filter/hashing.h"
#include "kinds/block_table.h"
#include "parallel/alias.h"
#include "parallel/team.h"
#include "support/memory.h"

enum { REGIONS = 256, HASHES_PER_LINE = 8 };

/* One thread's share of the keys, and its bucket for each region. */
struct sorter {
    _Alignas(64) uint32_t fill[REGIONS];
    uint64_t *buckets;
    size_t next_key, end_key;
    size_t next_hash, end_hash;
    uint64_t hashes[BLM_SPAN];
};

struct sorting {
    bloomline_filter *filter;
    const bloomline_keys *keys;
    size_t bucket_size;
    struct sorter *sorters;
    uint64_t *buckets;
    atomic_uint finished; /* threads that have no keys left */
    atomic_uint next_region;
};

/* Makes a hash for each block of the next keys. Returns false when there are no more. */
static bool hash_more(const struct sorting *sorting, struct sorter *sorter) {
    const bloomline_filter *filter = sorting->filter;
    const uint32_t probes = filter->tables->probes;
    const size_t count = blm_min(BLM_SPAN / probes, sorter->end_key - sorter->next_key);
    if (count == 0) return false;
    uint64_t first_hashes[BLM_SPAN];
    const struct blm_hasher hasher = blm_hasher_of(filter);
    blm_hash_span(&hasher, sorting->keys, sorter->next_key, count,
                  probes > 1 ? first_hashes : sorter->hashes, NULL);
    if (probes > 1) blm_expand_hashes(first_hashes, count, probes, sorter->hashes);
    sorter->next_key += count;
    sorter->next_hash = 0;
    sorter->end_hash = count * probes;
    return true;
}

/* Stops at a full bucket, which repeated keys bring early. Returns whether all keys are sorted. */
static bool fill_buckets(const struct sorting *sorting, struct sorter *sorter) {
    const uint64_t blocks = sorting->filter->tables->blocks;
    const uint64_t scale = ((uint64_t)REGIONS << 32) / blocks;
    const size_t bucket_size = sorting->bucket_size;
    uint64_t *buckets = sorter->buckets;
    memset(sorter->fill, 0, sizeof sorter->fill);
    do {
        for (size_t i = sorter->next_hash, end = sorter->end_hash; i < end; i++) {
            const uint64_t hash = sorter->hashes[i];
            const size_t region = blm_block_index(hash, blocks) * scale >> 32;
            if (sorter->fill[region] == bucket_size) {
                sorter->next_hash = i;
                return false;
            }
            uint64_t *slot = buckets + region * bucket_size + sorter->fill[region]++;
            __builtin_prefetch(slot + HASHES_PER_LINE, 1);
            *slot = hash;
        }
        sorter->next_hash = sorter->end_hash;
    } while (hash_more(sorting, sorter));
    return true;
}

static void add_region(const struct sorting *sorting, size_t region, unsigned members) {
    union blm_alias alias;
    bloomline_filter *one_block = blm_make_alias(&alias, sorting->filter);
    one_block->tables->probes = 1;
    for (const struct sorter *from = sorting->sorters; from < sorting->sorters + members; from++) {
        const bloomline_keys hashes =
            blm_hashes_view(from->buckets + region * sorting->bucket_size, from->fill[region]);
        size_t stored;
        blm_add(one_block, &hashes, NULL, &stored);
    }
}

static void sort_and_add(void *context, unsigned member, unsigned members) {
    struct sorting *sorting = context;
    const size_t count = sorting->keys->count;
    const size_t share = count / members + 1;
    struct sorter *ours = &sorting->sorters[member];
    ours->buckets = sorting->buckets + sorting->bucket_size * REGIONS * member;
    ours->next_key = blm_min(share * member, count);
    ours->end_key = blm_min(ours->next_key + share, count);
    for (bool counted = false, last = false; !last;) {
        if (fill_buckets(sorting, ours) && !counted) {
            counted = true;
            sorting->finished++;
        }
        blm_team_barrier(members);
        last = sorting->finished == members;
        for (unsigned region; (region = sorting->next_region++) < REGIONS;)
            add_region(sorting, region, members);
        blm_team_barrier(members);
        if (member == 0) sorting->next_region = 0;
    }
}

bool blm_add_by_regions(bloomline_filter *filter, const bloomline_keys *keys, unsigned threads) {
    /* A quarter to spare, and an odd number of lines so that buckets use different cache sets. */
    const size_t lines =
        (BLM_HASHES_PER_ROUND / threads / REGIONS * 5 / 4 / HASHES_PER_LINE + 2) | 1;
    struct sorting sorting = {
        .filter = filter, .keys = keys, .bucket_size = lines * HASHES_PER_LINE};
    const size_t size = threads * (sizeof(struct sorter) + lines * REGIONS * 64) + 64;
    void *scratch = blm_pages_allocate(size, !(filter->flags & BLOOMLINE_NO_HUGE_PAGES));
    if (!scratch) return false;
    sorting.sorters = scratch;
    sorting.buckets = (uint64_t *)(sorting.sorters + threads);
    blm_team_run(threads, sort_and_add, &sorting);
    blm_pages_free(scratch, size);
    return true;
}
