/* A filter's life: planning, making, copying, describing, clearing and freeing. */
#include "filter/filter.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "filter/single.h"
#include "kinds/block_model.h"
#include "kinds/turns.h"
#include "support/atomic_bits.h"
#include "support/memory.h"
#include "support/sized_struct.h"

bloomline_status blm_read_options(bloomline_options *ours, const bloomline_options *theirs) {
    const uint32_t flags = BLOOMLINE_CONCURRENT | BLOOMLINE_NO_HUGE_PAGES | BLOOMLINE_TRUST_BITS;
    const bool valid = blm_struct_read(ours, sizeof *ours, theirs) && !(ours->flags & ~flags) &&
                       !ours->reserved && (uintptr_t)ours->memory % BLOOMLINE_BLOCK_SIZE == 0;
    return valid ? BLOOMLINE_OK : BLOOMLINE_ERROR_ARGUMENT;
}

/* Copies the text, padded with NULs. */
static bool read_columns(struct blm_labels *labels, const char *columns) {
    char padded[sizeof labels->columns] = {0};
    for (size_t i = 0; columns[i]; i++) {
        if (i == BLOOMLINE_MAX_COLUMNS_TEXT || columns[i] <= ' ' || columns[i] > '~') return false;
        padded[i] = columns[i];
    }
    memcpy(labels->columns, padded, sizeof padded);
    return true;
}

static bool labels_are_valid(const struct blm_blueprint *blueprint) {
    struct blm_labels padded = blueprint->labels;
    return read_columns(&padded, blueprint->labels.columns) &&
           memcmp(padded.columns, blueprint->labels.columns, sizeof padded.columns) == 0 &&
           (!padded.clock || blueprint->window);
}

static bool parameters_are_valid(const struct blm_blueprint *blueprint) {
    return blueprint->kind && blueprint->fpr > 0 && blueprint->fpr < 1 &&
           (!blueprint->window || blueprint->kind->forgets) &&
           bloomline_key_type_name(blueprint->key_type) &&
           (!blueprint->period || blueprint->window);
}

bool blm_blueprint_is_valid(const struct blm_blueprint *blueprint) {
    const struct blm_kind *kind = blueprint->kind;
    if (!parameters_are_valid(blueprint) || !labels_are_valid(blueprint) ||
        blueprint->table_count < kind->first_tables || blueprint->table_count > kind->max_tables)
        return false;
    for (uint32_t i = 0; i < blueprint->table_count; i++) {
        const struct blm_table *table = blueprint->tables + i;
        if (table->blocks == 0 || table->blocks > BLM_MAX_BLOCKS || !kind->table_is_valid(table))
            return false;
        /* A rotation may copy one generation into the other. */
        if (kind->forgets && (table->blocks != blueprint->tables->blocks ||
                              table->probes != blueprint->tables->probes))
            return false;
    }
    return true;
}

bloomline_status blm_draw_blueprint(struct blm_blueprint *blueprint, double *expected_fpr,
                                    uint64_t capacity, double fpr,
                                    const bloomline_options *options) {
    *blueprint = (struct blm_blueprint){.kind = blm_find_kind((uint64_t)options->kind),
                                        .key_type = options->key_type,
                                        .seed = options->seed,
                                        .capacity = capacity,
                                        .fpr = fpr,
                                        .window = options->window};
    if (!parameters_are_valid(blueprint)) return BLOOMLINE_ERROR_ARGUMENT;
    const bloomline_status status =
        blueprint->kind->plan(blueprint->tables, expected_fpr, capacity, fpr);
    blueprint->table_count = blueprint->kind->first_tables;
    for (uint32_t i = 1; i < blueprint->table_count; i++)
        blueprint->tables[i] = blueprint->tables[0];
    return status;
}

bloomline_status bloomline_plan(bloomline_sizing *out, uint64_t capacity, double fpr,
                                const bloomline_options *options) {
    bloomline_options chosen;
    struct blm_blueprint blueprint;
    bloomline_sizing sizing = BLOOMLINE_SIZING_INIT;
    bloomline_status status = blm_read_options(&chosen, options);
    if (status == BLOOMLINE_OK)
        status = blm_draw_blueprint(&blueprint, &sizing.expected_fpr, capacity, fpr, &chosen);
    if (status != BLOOMLINE_OK) return status;
    sizing.bytes = blueprint.table_count * blm_table_size(blueprint.tables);
    sizing.probes = blueprint.tables->probes;
    sizing.textbook_bits = (uint64_t)round(blm_textbook_bits(capacity, fpr));
    sizing.textbook_probes = (uint32_t)fmax(round(-log2(fpr)), 1);
    return blm_struct_write(out, &sizing, sizeof sizing) ? BLOOMLINE_OK : BLOOMLINE_ERROR_ARGUMENT;
}

bloomline_status bloomline_set_kernel(bloomline_filter *filter, const char *name) {
    if (!filter) return BLOOMLINE_ERROR_ARGUMENT;
    const struct blm_kernel *kernel = blm_find_kernel(name);
    if (!kernel) return BLOOMLINE_ERROR_KERNEL;
    blm_use_kernel(filter, filter->flags & BLOOMLINE_CONCURRENT ? kernel->concurrent : kernel);
    /* A lone writer needs no atomic operations, unless the readers use them. */
    filter->kernel_in_turn = filter->kernel == &blm_kernel_atomic ? filter->kernel : kernel;
    return BLOOMLINE_OK;
}

bloomline_status blm_keep_if_ok(bloomline_filter **out, bloomline_filter *filter,
                                bloomline_status status) {
    *out = status == BLOOMLINE_OK ? filter : NULL;
    if (!*out) bloomline_free(filter);
    return status;
}

bloomline_status blm_filter_new(bloomline_filter **out, const struct blm_blueprint *blueprint,
                                const bloomline_options *options) {
    const struct blm_kind *kind = blueprint->kind;
    if (options->flags & BLOOMLINE_CONCURRENT && !kind->can_be_shared)
        return BLOOMLINE_ERROR_UNSUPPORTED;
    bloomline_filter *filter = malloc(sizeof *filter + kind->max_tables * sizeof *filter->tables);
    if (!filter) return BLOOMLINE_ERROR_MEMORY;
    *filter = (bloomline_filter){.kind = kind,
                                 .seed = blueprint->seed,
                                 .key_type = blueprint->key_type,
                                 .read_only = !kind->add,
                                 .capacity = blueprint->capacity,
                                 .fpr = blueprint->fpr,
                                 .window = blueprint->window,
                                 .period = blueprint->period,
                                 .labels = blueprint->labels,
                                 .flags = options->flags,
                                 .table_count = blueprint->table_count};
    for (uint32_t i = 0; i < filter->table_count; i++) {
        filter->tables[i] = blueprint->tables[i];
        filter->tables[i].bits = NULL;
    }
    return blm_keep_if_ok(out, filter, bloomline_set_kernel(filter, options->kernel));
}

size_t blm_filter_size(const bloomline_filter *filter) {
    size_t size = 0;
    for (uint32_t i = 0; i < filter->table_count; i++) size += blm_table_size(filter->tables + i);
    return size;
}

static bloomline_status borrow_tables(bloomline_filter *filter, uint8_t *memory, size_t size) {
    if (blm_kind_grows(filter->kind)) return BLOOMLINE_ERROR_UNSUPPORTED;
    if (size < blm_filter_size(filter)) return BLOOMLINE_ERROR_MEMORY;
    memset(memory, 0, blm_filter_size(filter));
    for (uint32_t i = 0; i < filter->table_count; i++) {
        filter->tables[i].bits = memory;
        memory += blm_table_size(filter->tables + i);
    }
    return BLOOMLINE_OK;
}

bloomline_status blm_filter_build(bloomline_filter **out, const struct blm_blueprint *blueprint,
                                  const bloomline_options *options) {
    bloomline_filter *filter;
    bloomline_status status = blm_filter_new(&filter, blueprint, options);
    if (status != BLOOMLINE_OK) return status;
    if (options->memory)
        return blm_keep_if_ok(out, filter,
                              borrow_tables(filter, options->memory, options->memory_size));
    filter->owns_tables = true;
    for (uint32_t i = 0; i < filter->table_count && status == BLOOMLINE_OK; i++)
        status = blm_table_allocate(filter->tables + i, filter->flags);
    return blm_keep_if_ok(out, filter, status);
}

bloomline_status blm_begin_making(bloomline_filter **out, const void *source,
                                  bloomline_options *ours, const bloomline_options *theirs) {
    if (out) *out = NULL;
    return out && source ? blm_read_options(ours, theirs) : BLOOMLINE_ERROR_ARGUMENT;
}

bloomline_status bloomline_create(bloomline_filter **out, uint64_t capacity, double fpr,
                                  const bloomline_options *options) {
    bloomline_options chosen;
    struct blm_blueprint blueprint;
    double expected_fpr;
    bloomline_status status = blm_begin_making(out, out, &chosen, options);
    if (status == BLOOMLINE_OK)
        status = blm_draw_blueprint(&blueprint, &expected_fpr, capacity, fpr, &chosen);
    if (status != BLOOMLINE_OK) return status;
    if (!blueprint.kind->add) return BLOOMLINE_ERROR_UNSUPPORTED;
    return blm_filter_build(out, &blueprint, &chosen);
}

/* Without `stages`, the one table is that of the info. */
static bloomline_status create_shaped(bloomline_filter **out, const bloomline_info *info,
                                      const bloomline_stage *stages,
                                      const bloomline_options *options) {
    bloomline_options chosen;
    bloomline_info model;
    const bloomline_status status = blm_begin_making(out, info, &chosen, options);
    if (status != BLOOMLINE_OK) return status;
    if (!blm_struct_read(&model, sizeof model, info)) return BLOOMLINE_ERROR_ARGUMENT;
    const struct blm_kind *kind = blm_find_kind((uint64_t)model.kind);
    if (!kind || (stages ? !blm_kind_has_stages(kind) : !kind->is_plain_blocks))
        return BLOOMLINE_ERROR_UNSUPPORTED;
    struct blm_blueprint blueprint = {.kind = kind,
                                      .key_type = model.key_type,
                                      .seed = model.seed,
                                      .capacity = model.capacity,
                                      .fpr = model.fpr,
                                      .window = stages ? model.window : 0,
                                      .table_count = stages ? model.stages : 1};
    const bloomline_stage whole = {.bytes = model.bytes, .probes = model.probes};
    for (uint32_t i = 0; i < blm_min(blueprint.table_count, BLM_MAX_TABLES); i++) {
        const bloomline_stage *stage = stages ? stages + i : &whole;
        if (stage->bytes % BLM_BLOCK_SIZE || stage->probes > UINT32_MAX)
            return BLOOMLINE_ERROR_ARGUMENT;
        blueprint.tables[i] = (struct blm_table){.blocks = stage->bytes / BLM_BLOCK_SIZE,
                                                 .probes = (uint32_t)stage->probes,
                                                 .capacity = stage->capacity,
                                                 .count = stage->keys};
    }
    if (!read_columns(&blueprint.labels, model.columns) || !blm_blueprint_is_valid(&blueprint))
        return BLOOMLINE_ERROR_ARGUMENT;
    return blm_filter_build(out, &blueprint, &chosen);
}

bloomline_status bloomline_create_like(bloomline_filter **out, const bloomline_info *info,
                                       const bloomline_options *options) {
    return create_shaped(out, info, NULL, options);
}

bloomline_status bloomline_create_in_stages(bloomline_filter **out, const bloomline_info *info,
                                            const bloomline_stage *stages,
                                            const bloomline_options *options) {
    return create_shaped(out, stages ? info : NULL, stages, options);
}

bloomline_status bloomline_describe_stage(const bloomline_filter *filter, uint32_t index,
                                          bloomline_stage *out) {
    if (!filter || !out || index >= filter->table_count) return BLOOMLINE_ERROR_ARGUMENT;
    if (!blm_kind_has_stages(filter->kind)) return BLOOMLINE_ERROR_UNSUPPORTED;
    const struct blm_table *table = filter->tables + index;
    *out = (bloomline_stage){blm_table_size(table), table->probes, table->capacity, table->count};
    return BLOOMLINE_OK;
}

static void copy_bits(uint8_t *to, const bloomline_filter *filter, const struct blm_table *from) {
    if (!(filter->flags & BLOOMLINE_CONCURRENT)) {
        memcpy(to, from->bits, blm_table_size(from));
        return;
    }
    for (size_t word = 0; word < from->blocks * BLM_LANES; word++)
        blm_store64(to + 8 * word, blm_atomic_word(from->bits, word));
}

bloomline_status bloomline_copy(bloomline_filter **out, const bloomline_filter *filter,
                                const bloomline_options *options) {
    bloomline_options chosen;
    bloomline_status status = blm_begin_making(out, filter, &chosen, options);
    if (status != BLOOMLINE_OK) return status;
    blm_take_turn(filter);
    struct blm_blueprint blueprint = {.kind = filter->kind,
                                      .key_type = filter->key_type,
                                      .seed = filter->seed,
                                      .capacity = filter->capacity,
                                      .fpr = filter->fpr,
                                      .window = filter->window,
                                      .period = filter->period,
                                      .labels = filter->labels,
                                      .table_count = filter->table_count};
    memcpy(blueprint.tables, filter->tables, filter->table_count * sizeof *filter->tables);
    status = blm_filter_build(out, &blueprint, &chosen);
    for (uint32_t i = 0; status == BLOOMLINE_OK && i < filter->table_count; i++)
        copy_bits((*out)->tables[i].bits, filter, filter->tables + i);
    blm_end_turn(filter);
    return status;
}

bloomline_status bloomline_set_key_type(bloomline_filter *filter, bloomline_key_type type) {
    if (!filter || !bloomline_key_type_name(type)) return BLOOMLINE_ERROR_ARGUMENT;
    const bool widens = filter->key_type == BLOOMLINE_KEY_INT && type == BLOOMLINE_KEY_FLOAT;
    if (filter->key_type != BLOOMLINE_KEY_UNTYPED && filter->key_type != type && !widens)
        return BLOOMLINE_ERROR_MISMATCH;
    filter->key_type = type;
    blm_use_kernel(filter, filter->kernel);
    return BLOOMLINE_OK;
}

bloomline_status bloomline_set_columns(bloomline_filter *filter, const char *columns) {
    const bool valid = filter && columns && read_columns(&filter->labels, columns);
    return valid ? BLOOMLINE_OK : BLOOMLINE_ERROR_ARGUMENT;
}

bloomline_status bloomline_set_clock(bloomline_filter *filter, bloomline_clock clock) {
    if (!filter || (clock != BLOOMLINE_CLOCK_OWN && clock != BLOOMLINE_CLOCK_SYSTEM))
        return BLOOMLINE_ERROR_ARGUMENT;
    if (!filter->window || (filter->labels.clock && filter->labels.clock != clock))
        return BLOOMLINE_ERROR_MISMATCH;
    filter->labels.clock = clock;
    return BLOOMLINE_OK;
}

static void drop_tables_from(bloomline_filter *filter, uint32_t first) {
    for (uint32_t i = first; filter->owns_tables && i < filter->table_count; i++)
        blm_pages_free(filter->tables[i].bits, blm_table_size(filter->tables + i));
    filter->table_count = first;
}

void bloomline_free(bloomline_filter *filter) {
    if (!filter) return;
    const int cause = errno; /* of the failure that a caller may be cleaning up after */
    drop_tables_from(filter, 0);
    blm_file_unmap(filter->mapping);
    free(filter);
    errno = cause;
}

bloomline_status bloomline_clear(bloomline_filter *filter) {
    const bloomline_status status = blm_check_writable(filter);
    if (status != BLOOMLINE_OK) return status;
    drop_tables_from(filter, filter->kind->first_tables);
    for (uint32_t i = 0; i < filter->table_count; i++) {
        memset(filter->tables[i].bits, 0, blm_table_size(filter->tables + i));
        filter->tables[i].count = 0;
    }
    filter->period = 0;
    return BLOOMLINE_OK;
}

bloomline_status bloomline_describe(const bloomline_filter *filter, bloomline_info *out) {
    if (!filter) return BLOOMLINE_ERROR_ARGUMENT;
    const uint64_t period = __atomic_load_n(&filter->period, __ATOMIC_RELAXED);
    bloomline_info info = {.kind = filter->kind->id,
                           .flags = filter->flags,
                           .capacity = filter->capacity,
                           .fpr = filter->fpr,
                           .seed = filter->seed,
                           .bytes = blm_filter_size(filter),
                           .probes = filter->tables[filter->table_count - 1].probes,
                           .stages = filter->table_count,
                           .window = filter->window,
                           .kernel = filter->kernel->name,
                           .key_type = filter->key_type,
                           .fingerprint_bits = filter->tables->fingerprint_bits,
                           .time = period ? (period - 1) * filter->window : 0,
                           .clock = (bloomline_clock)filter->labels.clock};
    memcpy(info.columns, filter->labels.columns, sizeof info.columns);
    return blm_struct_write(out, &info, sizeof info) ? BLOOMLINE_OK : BLOOMLINE_ERROR_ARGUMENT;
}

bool bloomline_is_empty(const bloomline_filter *filter) {
    if (!filter) return false;
    if (!filter->kind->add) return filter->capacity == 0;
    for (uint32_t i = 0; i < filter->table_count; i++) {
        const struct blm_table *table = filter->tables + i;
        if (table->bits[0] || memcmp(table->bits, table->bits + 1, blm_table_size(table) - 1) != 0)
            return false;
    }
    return true;
}

bloomline_status bloomline_estimate(const bloomline_filter *filter, bloomline_fill *out) {
    if (!filter) return BLOOMLINE_ERROR_ARGUMENT;
    bloomline_fill fill;
    memset(&fill, 0, sizeof fill);
    filter->kind->estimate(filter, &fill);
    return blm_struct_write(out, &fill, sizeof fill) ? BLOOMLINE_OK : BLOOMLINE_ERROR_ARGUMENT;
}
