/* Building a static filter: its keys are collected as codes, and then solved shard by shard. */
#include "filter/filter.h"
#include "kinds/fuse_solver.h"
#include "parallel/tasks.h"
#include "parallel/team.h"
#include "static/codes.h"

/* A thread's scratch memory is about 2.6 times the codes of one shard. With this many shards for
 * each thread, all scratch together stays under half of all the codes. */
enum { SHARDS_PER_THREAD = 6 };

struct bloomline_static_builder {
    bloomline_options options;
    struct blm_blueprint blueprint;
    struct blm_hasher hasher;
    struct blm_codes codes;
};

void bloomline_static_abandon(bloomline_static_builder *builder) {
    if (builder) blm_codes_free(&builder->codes);
    free(builder);
}

/* Refuses now whatever would fail after the last key. */
static bloomline_status take_options(bloomline_static_builder *builder, double fpr,
                                     const bloomline_options *options) {
    bloomline_options *ours = &builder->options;
    double expected_fpr;
    bloomline_status status = blm_read_options(ours, options);
    ours->kind = BLOOMLINE_STATIC;
    if (status == BLOOMLINE_OK)
        status = blm_draw_blueprint(&builder->blueprint, &expected_fpr, 0, fpr, ours);
    if (status != BLOOMLINE_OK) return status;
    if (ours->flags & BLOOMLINE_CONCURRENT) return BLOOMLINE_ERROR_UNSUPPORTED;
    builder->hasher =
        (struct blm_hasher){blm_find_kernel(ours->kernel), ours->key_type, ours->seed};
    if (!builder->hasher.kernel) return BLOOMLINE_ERROR_KERNEL;
    ours->kernel = builder->hasher.kernel->name; /* the caller's string need not last */
    builder->codes.huge_pages = !(ours->flags & BLOOMLINE_NO_HUGE_PAGES);
    return BLOOMLINE_OK;
}

bloomline_status bloomline_static_begin(bloomline_static_builder **out, double fpr,
                                        const bloomline_options *options) {
    if (!out) return BLOOMLINE_ERROR_ARGUMENT;
    *out = calloc(1, sizeof **out);
    const bloomline_status status =
        *out ? take_options(*out, fpr, options) : BLOOMLINE_ERROR_MEMORY;
    if (status != BLOOMLINE_OK) {
        free(*out);
        *out = NULL;
    }
    return status;
}

static bloomline_status add(bloomline_static_builder *builder, const bloomline_keys *keys,
                            unsigned threads) {
    const struct blm_hasher *hasher = &builder->hasher;
    const bloomline_status status = blm_check_typed_keys(keys, hasher->type, hasher->seed);
    if (status != BLOOMLINE_OK) return status;
    return blm_codes_add(&builder->codes, hasher, keys, blm_team_size(threads, keys->count));
}

bloomline_status bloomline_static_add(bloomline_static_builder *builder, bloomline_keys keys,
                                      size_t *stored) {
    if (stored) *stored = 0;
    if (!builder) return BLOOMLINE_ERROR_ARGUMENT;
    const size_t before = builder->codes.count;
    const bloomline_status status = add(builder, &keys, 1);
    if (stored) *stored = builder->codes.count - before;
    return status;
}

struct solving {
    const struct blm_codes *codes;
    unsigned shard_bits;
    struct blm_fuse fuse;
    uint64_t *lines_before; /* for each shard and one more */
    uint8_t *bits;
};

static void copy_codes(const struct blm_fuse_shard *shard, uint64_t *to) {
    const struct solving *solving = shard->context;
    blm_codes_copy(solving->codes, solving->shard_bits, shard->number, to);
}

static bloomline_status solve_shard(void *context, size_t number, struct blm_vector *scratch) {
    const struct solving *solving = context;
    const struct blm_fuse_shard shard = {
        .number = number,
        .first_line = solving->lines_before[number],
        .lines = solving->lines_before[number + 1] - solving->lines_before[number],
        .count = blm_codes_count(solving->codes, solving->shard_bits, number),
        .copy_codes = copy_codes,
        .context = solving};
    return blm_fuse_solve(&solving->fuse, solving->bits, &shard, scratch);
}

static bloomline_status place_shards(struct solving *solving, uint64_t keys, uint32_t width) {
    const struct blm_fuse planned = blm_fuse_plan(keys, width);
    solving->shard_bits = (unsigned)__builtin_ctzll(planned.shards);
    solving->lines_before = calloc(planned.shards + 1, sizeof *solving->lines_before);
    if (!solving->lines_before) return BLOOMLINE_ERROR_MEMORY;
    uint64_t lines = 0;
    for (size_t shard = 0; shard < planned.shards; shard++) {
        lines += blm_fuse_lines(blm_codes_count(solving->codes, solving->shard_bits, shard), width);
        solving->lines_before[shard + 1] = lines;
    }
    solving->fuse = blm_fuse_shape(width, blm_max(lines, planned.lines), planned.shards);
    return solving->fuse.blocks <= BLM_MAX_BLOCKS ? BLOOMLINE_OK : BLOOMLINE_ERROR_OUT_OF_REACH;
}

static bloomline_status solve(bloomline_filter **out, bloomline_static_builder *builder,
                              unsigned threads) {
    struct blm_blueprint *blueprint = &builder->blueprint;
    struct solving solving = {.codes = &builder->codes};
    blueprint->capacity = blm_codes_count(&builder->codes, 0, 0);
    bloomline_status status =
        place_shards(&solving, blueprint->capacity, blueprint->tables->fingerprint_bits);
    if (status == BLOOMLINE_OK) {
        blueprint->tables[0] = blm_fuse_table(&solving.fuse);
        status = blm_filter_build(out, blueprint, &builder->options);
    }
    if (status == BLOOMLINE_OK) {
        solving.bits = (*out)->tables->bits;
        threads = (unsigned)blm_min(threads, blm_max(solving.fuse.shards / SHARDS_PER_THREAD, 2));
        status = blm_run_tasks(threads, solving.fuse.shards, solve_shard, &solving);
    }
    free(solving.lines_before);
    return blm_keep_if_ok(out, *out, status);
}

bloomline_status bloomline_static_finish(bloomline_filter **out, bloomline_static_builder *builder,
                                         unsigned threads) {
    bloomline_status status = BLOOMLINE_ERROR_ARGUMENT;
    if (out) *out = NULL;
    if (out && builder) {
        threads = blm_team_size(threads, builder->codes.count);
        status = blm_codes_settle(&builder->codes, threads);
        if (status == BLOOMLINE_OK) status = solve(out, builder, threads);
    }
    bloomline_static_abandon(builder);
    return status;
}

bloomline_status bloomline_build_static(bloomline_filter **out, bloomline_keys keys, double fpr,
                                        const bloomline_options *options, unsigned threads) {
    if (!out) return BLOOMLINE_ERROR_ARGUMENT;
    *out = NULL;
    bloomline_static_builder *builder;
    bloomline_status status = bloomline_static_begin(&builder, fpr, options);
    if (status == BLOOMLINE_OK) status = add(builder, &keys, threads);
    if (status == BLOOMLINE_OK) return bloomline_static_finish(out, builder, threads);
    bloomline_static_abandon(builder);
    return status;
}
