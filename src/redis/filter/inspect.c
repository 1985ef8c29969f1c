/* The calls that read a filter as a whole: pull, estimate and describe. */
#include "redis/filter/tables.h"
#include "redis/filter/transfer.h"
#include "support/sized_struct.h"

enum { DEFAULT_SAMPLE_SIZE = 16 << 20 };
enum { GLANCE_SIZE = 64 << 10, GLANCE_EVERY_MS = 10000, GLANCES_A_CAPACITY = 16 };

static size_t size_of(const struct blm_shared_table *table) {
    return table->blocks * BLM_BLOCK_SIZE;
}

/* Of a blocked filter like one of the record's tables. */
static bloomline_info info_of(const struct blm_record *record,
                              const struct blm_shared_table *table) {
    bloomline_info info = BLOOMLINE_INFO_INIT;
    info.capacity = table->capacity;
    info.fpr = blm_record_fpr(record);
    info.seed = record->seed;
    info.bytes = size_of(table);
    info.probes = (uint32_t)table->probes;
    info.key_type = record->key_type;
    memcpy(info.columns, record->columns, sizeof info.columns);
    return info;
}

/* ---- Estimates ---- */

/* Keys spread evenly over blocks, so the first ones are a fair sample. */
static bloomline_status sample_table(bloomline_redis *redis, const struct blm_shared_table *table,
                                     size_t size, bloomline_fill *out) {
    bloomline_info info = info_of(&redis->record, table);
    info.bytes = blm_min(table->blocks, blm_max(size / BLM_BLOCK_SIZE, 1)) * BLM_BLOCK_SIZE;
    const double share = (double)info.bytes / (double)size_of(table);
    if (share < 1) info.capacity = (uint64_t)((double)info.capacity * share);
    if (redis->record.window) info.fpr /= 2; /* two periods share the rate */
    bloomline_filter *sample;
    bloomline_status status = bloomline_create_like(&sample, &info, NULL);
    if (status) return blm_redis_refuse(redis, status);
    *out = (bloomline_fill)BLOOMLINE_FILL_INIT;
    if (!(status = blm_read_table(redis, table, info.bytes, sample, 0)))
        bloomline_estimate(sample, out);
    bloomline_free(sample);
    out->keys = (uint64_t)((double)out->keys / share);
    return status;
}

struct sampling {
    size_t size;
    bloomline_fill fill;
};

static bloomline_status sample_tables(bloomline_redis *redis, void *context) {
    struct sampling *sampling = context;
    const struct blm_record *record = &redis->record;
    const size_t first = blm_first_live_table(redis);
    bloomline_fill *all = &sampling->fill;
    *all = (bloomline_fill)BLOOMLINE_FILL_INIT;
    for (size_t i = first, left = sampling->size; i < record->table_count; i++) {
        const size_t size = blm_min(left / (record->table_count - i), size_of(&record->tables[i]));
        bloomline_fill fill;
        const bloomline_status status = sample_table(redis, &record->tables[i], size, &fill);
        if (status) return status;
        left -= size;
        all->keys += fill.keys;
        all->fpr += (1 - all->fpr) * fill.fpr;
        all->overfilled |= fill.overfilled;
    }
    return BLOOMLINE_OK;
}

static bloomline_status sample_fresh_tables(bloomline_redis *redis, void *context) {
    return blm_tables_run(redis, sample_tables, context);
}

bloomline_status bloomline_redis_sample(bloomline_redis *redis, size_t size, bloomline_fill *out) {
    if (!redis || !out || size < BLM_BLOCK_SIZE)
        return blm_redis_refuse(redis, BLOOMLINE_ERROR_ARGUMENT);
    struct sampling sampling = {.size = size};
    const bloomline_status status = blm_catalog_run(redis, sample_fresh_tables, &sampling);
    if (status || blm_struct_write(out, &sampling.fill, sizeof sampling.fill)) return status;
    return blm_redis_refuse(redis, BLOOMLINE_ERROR_ARGUMENT);
}

bloomline_status bloomline_redis_estimate(bloomline_redis *redis, bloomline_fill *out) {
    return bloomline_redis_sample(redis, DEFAULT_SAMPLE_SIZE, out);
}

static bool glance_is_due(const bloomline_redis *redis) {
    const struct blm_record *record = &redis->record;
    return redis->watch.added && record->kind != BLOOMLINE_SCALABLE &&
           redis->watch.overfilled != record->generation &&
           (redis->watch.added > record->capacity / GLANCES_A_CAPACITY ||
            blm_redis_now() >= redis->watch.due);
}

/* Only a glance that looks bad is confirmed from a large sample. The news that keys were lost is
 * passed on, because a handle gives it just once. */
bloomline_status bloomline_redis_watch_fill(bloomline_redis *redis, bloomline_fill *out) {
    if (!redis || !out) return blm_redis_refuse(redis, BLOOMLINE_ERROR_ARGUMENT);
    out->overfilled = false;
    if (!glance_is_due(redis)) return blm_redis_finish(redis, BLOOMLINE_OK);
    redis->watch.added = 0;
    redis->watch.due = blm_redis_now() + GLANCE_EVERY_MS;
    bloomline_status status = bloomline_redis_sample(redis, GLANCE_SIZE, out);
    if (!status && out->overfilled) status = bloomline_redis_estimate(redis, out);
    out->overfilled &= !status;
    if (out->overfilled) redis->watch.overfilled = redis->record.generation;
    return blm_redis_finish(redis, status == BLOOMLINE_ERROR_DATA_LOST ? status : BLOOMLINE_OK);
}

/* ---- Pulling ---- */

struct copy {
    const bloomline_options *options;
    bloomline_filter *filter;

    /* In the local filter's order. A period that had no add has no table. */
    uint32_t count;
    const struct blm_shared_table *tables[BLM_MAX_SHARED_TABLES];
    bloomline_stage stages[BLM_MAX_SHARED_TABLES];
};

static bloomline_stage stage_like(const struct blm_shared_table *table, uint64_t keys) {
    return (bloomline_stage){size_of(table), table->probes, table->capacity, keys};
}

static void list_stages(const bloomline_redis *redis, struct copy *copy) {
    copy->count = (uint32_t)redis->record.table_count;
    for (uint32_t i = 0; i < copy->count; i++) {
        const struct blm_shared_table *table = copy->tables[i] = &redis->record.tables[i];
        const uint64_t keys = i + 1 < copy->count ? table->capacity : redis->taken;
        copy->stages[i] = stage_like(table, blm_min(keys, table->capacity));
    }
}

/* The server does not count a period's keys. */
static bloomline_status list_periods(bloomline_redis *redis, struct copy *copy) {
    const struct blm_record *record = &redis->record;
    copy->count = 2;
    copy->tables[0] = copy->tables[1] = NULL;
    copy->stages[0] = copy->stages[1] = stage_like(blm_newest_table(record), 0);
    for (size_t i = blm_first_live_table(redis); i < record->table_count; i++) {
        const struct blm_shared_table *table = &record->tables[i];
        const size_t age = blm_current_period(redis) - table->number;
        bloomline_fill fill;
        const bloomline_status status = sample_table(redis, table, DEFAULT_SAMPLE_SIZE, &fill);
        if (status) return status;
        copy->tables[age] = table;
        copy->stages[age] =
            stage_like(table, fill.overfilled ? fill.keys : blm_min(fill.keys, table->capacity));
    }
    return BLOOMLINE_OK;
}

static bloomline_status make_empty_copy(const bloomline_redis *redis, struct copy *copy) {
    const struct blm_record *record = &redis->record;
    bloomline_info info = info_of(record, record->tables);
    if (record->kind == BLOOMLINE_BLOCKED)
        return bloomline_create_like(&copy->filter, &info, copy->options);
    info.kind = record->kind;
    info.capacity = record->capacity;
    info.window = record->window;
    info.stages = copy->count;
    bloomline_status status =
        bloomline_create_in_stages(&copy->filter, &info, copy->stages, copy->options);
    if (status || !record->window) return status;
    status = bloomline_set_clock(copy->filter, BLOOMLINE_CLOCK_SYSTEM);
    return status ? status
                  : bloomline_advance(copy->filter, blm_current_period(redis) * record->window);
}

static bloomline_status copy_tables(bloomline_redis *redis, void *context) {
    struct copy *copy = context;
    bloomline_status status = BLOOMLINE_OK;
    if (redis->record.window)
        status = list_periods(redis, copy);
    else
        list_stages(redis, copy);
    if (!status && (status = make_empty_copy(redis, copy))) blm_redis_refuse(redis, status);
    for (uint64_t i = 0, offset = 0; !status && i < copy->count; offset += copy->stages[i++].bytes)
        if (copy->tables[i])
            status =
                blm_read_table(redis, copy->tables[i], copy->stages[i].bytes, copy->filter, offset);
    if (status) {
        bloomline_free(copy->filter);
        copy->filter = NULL;
    }
    return status;
}

/* Even a blocked filter's record changes, when it learns its columns. */
static bloomline_status copy_fresh_tables(bloomline_redis *redis, void *context) {
    const bloomline_status status = blm_catalog_refresh(redis);
    return status ? status : blm_tables_run(redis, copy_tables, context);
}

bloomline_status bloomline_redis_pull(bloomline_redis *redis, bloomline_filter **out,
                                      const bloomline_options *options) {
    if (out) *out = NULL;
    if (!redis || !out) return blm_redis_refuse(redis, BLOOMLINE_ERROR_ARGUMENT);
    struct copy copy = {.options = options};
    const bloomline_status status = blm_catalog_run(redis, copy_fresh_tables, &copy);
    *out = copy.filter;
    return status;
}

/* ---- Describing ---- */

bloomline_status bloomline_redis_describe(bloomline_redis *redis, bloomline_redis_info *out) {
    if (!redis || !out) return blm_redis_refuse(redis, BLOOMLINE_ERROR_ARGUMENT);
    const bloomline_status status = blm_catalog_run(redis, blm_check_shards, NULL);
    if (status) return status;
    const struct blm_record *record = &redis->record;
    bloomline_redis_info info = {.capacity = record->capacity,
                                 .fpr = blm_record_fpr(record),
                                 .seed = record->seed,
                                 .probes = (uint32_t)blm_newest_table(record)->probes,
                                 .shard_size = record->shard_blocks * BLM_BLOCK_SIZE,
                                 .generation = record->generation,
                                 .key_type = record->key_type,
                                 .kind = record->kind,
                                 .window = record->window};
    memcpy(info.columns, record->columns, sizeof info.columns);
    for (size_t i = blm_first_live_table(redis); i < record->table_count; i++) {
        info.stages++;
        info.bytes += size_of(&record->tables[i]);
        info.shards += (uint32_t)blm_shard_count(&record->tables[i]);
    }
    if (blm_struct_write(out, &info, sizeof info)) return BLOOMLINE_OK;
    return blm_redis_refuse(redis, BLOOMLINE_ERROR_ARGUMENT);
}
