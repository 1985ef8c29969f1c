#include "static/shards.h"

#include "parallel/tasks.h"

/* A thread's scratch memory is about 2.6 times the codes of one shard. With this many shards for
 * each thread, all scratch together stays under half of all the codes. */
enum { SHARDS_PER_THREAD = 6 };

static unsigned bits_of(const struct blm_shards *shards) {
    return (unsigned)__builtin_ctzll(shards->count);
}

bloomline_status blm_shards_place(struct blm_shards *shards, uint32_t width) {
    uint64_t *before = shards->lines_before = calloc(shards->count + 1, sizeof *before);
    if (!before) return BLOOMLINE_ERROR_MEMORY;
    for (size_t shard = 0; shard < shards->count; shard++) {
        const size_t keys = blm_codes_count(shards->codes, bits_of(shards), shard);
        before[shard + 1] = before[shard] + blm_fuse_lines(keys, width);
    }
    return BLOOMLINE_OK;
}

bloomline_status blm_shards_shape(struct blm_table *table, uint64_t keys, uint64_t lines) {
    const uint32_t width = table->fingerprint_bits;
    const struct blm_fuse planned = blm_fuse_plan(keys, width);
    const struct blm_fuse fuse =
        blm_fuse_shape(width, blm_max(lines, planned.lines), planned.shards);
    *table = blm_fuse_table(&fuse);
    return fuse.blocks <= BLM_MAX_BLOCKS ? BLOOMLINE_OK : BLOOMLINE_ERROR_OUT_OF_REACH;
}

struct solving {
    const struct blm_shards *shards;
    struct blm_fuse fuse;
    uint8_t *bits;
};

static void copy_codes(const struct blm_fuse_shard *shard, uint64_t *to) {
    const struct blm_shards *shards = shard->context;
    blm_codes_copy(shards->codes, bits_of(shards), shard->number, to);
}

static bloomline_status solve_shard(void *context, size_t number, struct blm_vector *scratch) {
    const struct solving *solving = context;
    const struct blm_shards *shards = solving->shards;
    const struct blm_fuse_shard shard = {
        .number = number,
        .first_line = shards->lines_before[number],
        .lines = shards->lines_before[number + 1] - shards->lines_before[number],
        .count = blm_codes_count(shards->codes, bits_of(shards), number),
        .copy_codes = copy_codes,
        .context = shards};
    return blm_fuse_solve(&solving->fuse, solving->bits, &shard, scratch);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the tasks write the bits */
bloomline_status blm_shards_solve(const struct blm_shards *shards, struct blm_fuse fuse,
                                  uint8_t *bits, unsigned threads) {
    struct solving solving = {shards, fuse, bits};
    threads = (unsigned)blm_min(threads, blm_max(shards->count / SHARDS_PER_THREAD, 2));
    return blm_run_tasks(threads, shards->count, solve_shard, &solving);
}
