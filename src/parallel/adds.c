/* Three ways to keep threads from erasing each other's bits: private copies of a small filter,
 * a range of blocks for each thread in a large one, and atomic writes where neither fits. */
#include <stdlib.h>

#include "batch.h"
#include "keys/view.h"
#include "kinds/block_table.h"
#include "parallel/slices.h"
#include "parallel/team.h"
#include "support/memory.h"

enum { MAX_SCRATCH = 64 << 20 };

struct addition {
    bloomline_filter *filter;
    struct blm_slices slices;
    uint8_t *scratch;
};

/* The same filter of one table, for a thread to change a member of. */
union alias {
    bloomline_filter filter;
    char room[sizeof(bloomline_filter) + sizeof(struct blm_table)];
};

static bloomline_filter *make_alias(union alias *alias, const bloomline_filter *filter) {
    return memcpy(alias, filter, sizeof *alias);
}

static void add_slices(struct addition *addition, bloomline_filter *into) {
    bloomline_keys slice;
    size_t first;
    size_t stored;
    while (blm_take_slice(&addition->slices, &slice, &first)) blm_add(into, &slice, NULL, &stored);
}

static void add_atomically(void *context, unsigned member, unsigned members) {
    (void)member, (void)members;
    struct addition *addition = context;
    union alias alias;
    bloomline_filter *atomic = make_alias(&alias, addition->filter);
    atomic->flags |= BLOOMLINE_CONCURRENT;
    atomic->kernel = &blm_kernel_atomic;
    add_slices(addition, atomic);
}

static void add_to_copies(void *context, unsigned member, unsigned members) {
    struct addition *addition = context;
    const struct blm_table *table = addition->filter->tables;
    const size_t size = blm_table_size(table);
    union alias alias;
    bloomline_filter *own = make_alias(&alias, addition->filter);
    if (member > 0) own->tables->bits = addition->scratch + (member - 1) * size;
    add_slices(addition, own);

    blm_team_barrier(members);
    const size_t start = table->blocks * member / members * BLM_BLOCK_SIZE;
    const size_t end = table->blocks * (member + 1) / members * BLM_BLOCK_SIZE;
    for (size_t copy = 0; copy + 1 < members; copy++)
        own->kind->combine(table->bits + start, addition->scratch + copy * size + start,
                           end - start, BLM_UNION);
}

/* One thread's hashes of one round, sorted by the thread that owns their block. */
struct outbox {
    _Alignas(64) uint64_t hashes[BLM_HASHES_PER_ROUND];
    uint32_t starts[BLM_MAX_THREADS + 1];
};

/* Each thread has two outboxes, so that one barrier a round is enough. */
struct post_office {
    uint64_t unsorted[BLM_HASHES_PER_ROUND];
    struct outbox outboxes[2];
};

_Static_assert(BLM_MAX_THREADS * sizeof(struct post_office) <= MAX_SCRATCH, "the promised bound");

static size_t hash_blocks(const bloomline_filter *filter, const bloomline_keys *keys, size_t first,
                          size_t count, uint64_t *hashes, uint64_t *spare) {
    const uint32_t probes = filter->tables->probes;
    if (count) filter->kernel->hash(keys, first, count, filter->seed, probes > 1 ? spare : hashes);
    if (probes > 1) blm_expand_hashes(spare, count, probes, hashes);
    return count * probes;
}

static void sort_by_owner(const uint64_t *hashes, size_t count, uint64_t blocks, unsigned members,
                          struct outbox *outbox) {
    const uint64_t scale = ((uint64_t)members << 32) / blocks;
    uint32_t next[BLM_MAX_THREADS] = {0};
    for (size_t i = 0; i < count; i++) next[blm_block_index(hashes[i], blocks) * scale >> 32]++;
    outbox->starts[0] = 0;
    for (unsigned owner = 0; owner < members; owner++) {
        outbox->starts[owner + 1] = outbox->starts[owner] + next[owner];
        next[owner] = outbox->starts[owner];
    }
    for (size_t i = 0; i < count; i++)
        outbox->hashes[next[blm_block_index(hashes[i], blocks) * scale >> 32]++] = hashes[i];
}

static void add_to_own_blocks(void *context, unsigned member, unsigned members) {
    struct addition *addition = context;
    const bloomline_filter *filter = addition->filter;
    const bloomline_keys *keys = &addition->slices.keys;
    struct post_office *offices = (struct post_office *)(void *)addition->scratch;
    union alias alias;
    bloomline_filter *one_block = make_alias(&alias, filter);
    one_block->tables->probes = 1;

    const size_t share = BLM_HASHES_PER_ROUND / filter->tables->probes;
    for (size_t round = 0; round * members * share < keys->count; round++) {
        const size_t first = blm_min((round * members + member) * share, keys->count);
        struct outbox *ours = &offices[member].outboxes[round % 2];
        const size_t count = hash_blocks(filter, keys, first, blm_min(share, keys->count - first),
                                         offices[member].unsorted, ours->hashes);
        sort_by_owner(offices[member].unsorted, count, filter->tables->blocks, members, ours);
        blm_team_barrier(members);
        for (unsigned sender = 0; sender < members; sender++) {
            const struct outbox *theirs = &offices[sender].outboxes[round % 2];
            const bloomline_keys mine =
                blm_hashes_view(theirs->hashes + theirs->starts[member],
                                theirs->starts[member + 1] - theirs->starts[member]);
            size_t stored;
            blm_add(one_block, &mine, NULL, &stored);
        }
    }
}

/* Returns false, with nothing added, where one thread must do it. */
static bool add_on_team(bloomline_filter *filter, bloomline_keys keys, unsigned threads) {
    const size_t size = blm_table_size(filter->tables);
    blm_team_job *job = add_to_own_blocks;
    size_t scratch_size = threads * sizeof(struct post_office);
    /* Making and merging a copy costs about as much as adding a key for every 8 bytes of it. */
    const bool copies_pay = size <= BLM_PRIVATE_COPY_BYTES && size / 4 <= keys.count / threads;
    if (copies_pay && !(filter->flags & BLOOMLINE_CONCURRENT)) {
        threads = (unsigned)blm_min(threads, 1 + MAX_SCRATCH / size);
        job = add_to_copies;
        scratch_size = (threads - 1) * size;
    } else if (filter->flags & BLOOMLINE_CONCURRENT || filter->kind == &blm_classic) {
        job = add_atomically;
        scratch_size = 0;
    }
    struct addition addition = {.filter = filter, .slices = {.keys = keys}};
    if (scratch_size) {
        addition.scratch =
            blm_table_alloc(scratch_size, !(filter->flags & BLOOMLINE_NO_HUGE_PAGES));
        if (!addition.scratch) return false;
    }
    blm_team_run(threads, job, &addition);
    blm_table_free(addition.scratch, scratch_size);
    return true;
}

bloomline_status bloomline_add_parallel(bloomline_filter *filter, bloomline_keys keys,
                                        size_t *stored, unsigned threads) {
    threads = blm_team_size(threads, keys.count);
    if (threads == 1 || blm_check_write(filter, &keys) != BLOOMLINE_OK || !filter->kind->combine ||
        !add_on_team(filter, keys, threads))
        return bloomline_add_batch(filter, keys, stored);
    if (stored) *stored = keys.count;
    return BLOOMLINE_OK;
}
