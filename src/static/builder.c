/* Building a static filter: its keys are collected as codes, and then solved shard by shard. */
#include "filter/filter.h"
#include "parallel/team.h"
#include "static/shards.h"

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

static bloomline_status solve(bloomline_filter **out, bloomline_static_builder *builder,
                              unsigned threads) {
    struct blm_blueprint *blueprint = &builder->blueprint;
    struct blm_table *table = blueprint->tables;
    const uint64_t keys = blueprint->capacity = blm_codes_count(&builder->codes, 0, 0);
    struct blm_shards shards = {.codes = &builder->codes,
                                .count = blm_fuse_plan(keys, table->fingerprint_bits).shards};
    bloomline_status status = blm_shards_place(&shards, table->fingerprint_bits);
    if (status == BLOOMLINE_OK)
        status = blm_shards_shape(table, keys, shards.lines_before[shards.count]);
    if (status == BLOOMLINE_OK) status = blm_filter_build(out, blueprint, &builder->options);
    if (status == BLOOMLINE_OK)
        status = blm_shards_solve(&shards, blm_fuse_of(table), (*out)->tables->bits, threads);
    free(shards.lines_before);
    return blm_keep_if_ok(out, *out, status);
}

bloomline_status bloomline_static_finish(bloomline_filter **out, bloomline_static_builder *builder,
                                         unsigned threads) {
    bloomline_status status = BLOOMLINE_ERROR_ARGUMENT;
    if (out) *out = NULL;
    if (out && builder) {
        threads = blm_team_size(threads, builder->codes.count);
        status = blm_codes_settle(&builder->codes, 1, threads);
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
