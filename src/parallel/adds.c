/* Four ways to keep threads from erasing each other's bits: private copies of a small filter,
 * shares or sorted regions of a large one, and atomic writes where none of those fits. */
#include <stdlib.h>

#include "filter/batch.h"
#include "filter/hashing.h"
#include "parallel/alias.h"
#include "parallel/regions.h"
#include "parallel/slices.h"
#include "parallel/tasks.h"
#include "parallel/team.h"
#include "support/memory.h"

enum { MAX_SCRATCH = 64 << 20 };

struct addition {
    bloomline_filter *filter;
    struct blm_slices slices;
    uint8_t *scratch;
};

static void add_slices(struct addition *addition, bloomline_filter *into) {
    bloomline_keys slice;
    size_t first;
    size_t stored;
    while (blm_take_slice(&addition->slices, &slice, &first)) blm_add(into, &slice, NULL, &stored);
}

static void add_atomically(void *context, unsigned member, unsigned members) {
    (void)member, (void)members;
    struct addition *addition = context;
    union blm_alias alias;
    bloomline_filter *atomic = blm_make_alias(&alias, addition->filter);
    atomic->flags |= BLOOMLINE_CONCURRENT;
    atomic->kernel = atomic->kernel->concurrent;
    add_slices(addition, atomic);
}

static void add_to_copies(void *context, unsigned member, unsigned members) {
    struct addition *addition = context;
    const struct blm_table *table = addition->filter->tables;
    const size_t size = blm_table_size(table);
    union blm_alias alias;
    bloomline_filter *own = blm_make_alias(&alias, addition->filter);
    if (member > 0) own->tables->bits = addition->scratch + (member - 1) * size;
    add_slices(addition, own);

    blm_team_barrier(members);
    const size_t start = table->blocks * member / members * BLM_BLOCK_SIZE;
    const size_t end = table->blocks * (member + 1) / members * BLM_BLOCK_SIZE;
    for (size_t copy = 0; copy + 1 < members; copy++)
        own->kind->combine(table->bits + start, addition->scratch + copy * size + start,
                           end - start, BLM_UNION);
}

static bool add_through_copies(struct addition *addition, unsigned threads) {
    const bloomline_filter *filter = addition->filter;
    const size_t size = blm_table_size(filter->tables);
    threads = (unsigned)blm_min(threads, 1 + MAX_SCRATCH / size);
    const size_t scratch_size = (threads - 1) * size;
    addition->scratch =
        blm_pages_allocate(scratch_size, !(filter->flags & BLOOMLINE_NO_HUGE_PAGES));
    if (!addition->scratch) return false;
    blm_team_run(threads, add_to_copies, addition);
    blm_pages_free(addition->scratch, scratch_size);
    return true;
}

/* The least upper half of a hash that lies in this block or a later one. */
static uint64_t first_top_half(uint64_t block, uint64_t blocks) {
    return ((block << 32) + blocks - 1) / blocks;
}

/* Every thread hashes all the keys, and adds those that fall in its own share of the blocks. That
 * takes no more of the cache than one thread does, and nothing has to be made or merged. */
static void add_own_share(void *context, unsigned member, unsigned members) {
    struct addition *addition = context;
    bloomline_filter *filter = addition->filter;
    const bloomline_keys *keys = &addition->slices.keys;
    const uint64_t blocks = filter->tables->blocks;
    const uint64_t start = first_top_half(blocks * member / members, blocks);
    const uint64_t width = first_top_half(blocks * (member + 1) / members, blocks) - start;
    _Alignas(64) uint64_t own[4 * BLM_SPAN];
    bloomline_keys kept = blm_hashes_view(own, 0);
    for (size_t first = 0; first < keys->count; first += BLM_SPAN) {
        _Alignas(64) uint64_t hashes[BLM_SPAN];
        const size_t count = blm_min(BLM_SPAN, keys->count - first);
        size_t used = kept.count;
        filter->kernel->hash(keys, first, count, filter->seed, hashes);
#pragma GCC unroll 8
        for (size_t i = 0; i < count; i++) {
            own[used] = hashes[i];
            used += (hashes[i] >> 32) - start < width;
        }
        kept.count = used;
        if (used <= 3 * BLM_SPAN && first + count < keys->count) continue;
        blm_add(filter, &kept, NULL, &used);
        kept.count = 0;
    }
}

/* Roughly, against an integer that has one block. */
static size_t cost_of_key(const bloomline_filter *filter, const bloomline_keys *keys) {
    const bool is_integer =
        keys->shape < BLM_SHAPE_FIXED && blm_conversion(keys, filter->key_type) == BLM_AS_IS;
    return is_integer && filter->has_one_block ? 1 : 4;
}

/* Returns false, with nothing added, where one thread must do it or would be the faster. */
static bool add_on_team(bloomline_filter *filter, bloomline_keys keys, unsigned threads) {
    struct addition addition = {.filter = filter, .slices = {.keys = keys}};
    const size_t size = blm_table_size(filter->tables);
    const size_t cost = cost_of_key(filter, &keys);
    const bool can_sort =
        keys.count >= BLM_SORT_FROM_KEYS / cost && size >= BLM_SORT_FROM_BYTES / cost;
    const bool is_shared = filter->flags & BLOOMLINE_CONCURRENT;
    /* Making and merging a copy costs about as much as an integer for every 8 bytes of it. */
    if (!is_shared && size <= BLM_PRIVATE_COPY_BYTES * cost)
        return keys.count / threads >= size / 4 / cost && add_through_copies(&addition, threads);
    if (is_shared || !filter->kind->writes_by_blocks)
        blm_team_run(threads, add_atomically, &addition);
    else if (can_sort)
        return blm_add_by_regions(filter, &keys, threads);
    else if (cost == 1 && keys.count >= BLM_SHARE_FROM_KEYS)
        blm_team_run(threads, add_own_share, &addition);
    else
        return false;
    return true;
}

struct inspection {
    struct blm_hasher hasher;
    bloomline_keys keys;
};

static bloomline_status inspect_slice(void *context, size_t number, struct blm_vector *scratch) {
    (void)scratch;
    struct inspection *inspection = context;
    const size_t first = number * BLM_KEYS_PER_THREAD;
    const bloomline_keys slice = bloomline_keys_slice(
        inspection->keys, first, blm_min(BLM_KEYS_PER_THREAD, inspection->keys.count - first));
    const size_t fitting = blm_fitting_keys(&inspection->hasher, &slice);
    return fitting == slice.count ? BLOOMLINE_OK : BLOOMLINE_ERROR_KEY_TYPE;
}

/* An add stops at the first key that is not of the type, which threads could not do in time. */
static bool all_keys_fit(const bloomline_filter *filter, bloomline_keys keys, unsigned threads) {
    struct inspection inspection = {blm_hasher_of(filter), keys};
    const size_t slices = (keys.count + BLM_KEYS_PER_THREAD - 1) / BLM_KEYS_PER_THREAD;
    return !blm_can_misfit(blm_conversion(&keys, filter->key_type)) ||
           blm_run_tasks(threads, slices, inspect_slice, &inspection) == BLOOMLINE_OK;
}

bloomline_status bloomline_add_parallel(bloomline_filter *filter, bloomline_keys keys,
                                        size_t *stored, unsigned threads) {
    threads = blm_team_size(threads, keys.count);
    if (threads == 1 || blm_check_write(filter, &keys) != BLOOMLINE_OK || !filter->kind->combine ||
        !all_keys_fit(filter, keys, threads) || !add_on_team(filter, keys, threads))
        return bloomline_add_batch(filter, keys, stored);
    if (stored) *stored = keys.count;
    return BLOOMLINE_OK;
}
