#include "redis/filter/tables.h"

enum { LONGEST_GRACE_MS = 10000, MAX_RERUNS = 8 };

/* As in a local scalable filter. */
#define TIGHTENING 0.9
enum { SMALLEST_STAGE = 64 };

uint64_t blm_current_period(const bloomline_redis *redis) {
    const struct blm_record *record = &redis->record;
    if (!record->window) return 0;
    return blm_max(redis->now / record->window, blm_newest_table(record)->number);
}

static bool has_expired(const bloomline_redis *redis, uint64_t number) {
    return number + 1 < blm_current_period(redis);
}

size_t blm_first_live_table(const bloomline_redis *redis) {
    const struct blm_record *record = &redis->record;
    size_t first = 0;
    while (first < record->table_count && has_expired(redis, record->tables[first].number)) first++;
    return first;
}

/* The grace allows for a cluster's clocks drifting apart. */
uint64_t blm_table_lifetime(const bloomline_redis *redis, const struct blm_record *record) {
    const uint64_t window = record->window;
    if (!window) return 0;
    return 2 * window - redis->now % window + blm_min(window / 10, LONGEST_GRACE_MS);
}

static bloomline_status shape_table(struct blm_shared_table *out, const struct blm_record *record) {
    double fpr = blm_record_fpr(record);
    out->capacity = record->capacity;
    if (record->kind == BLOOMLINE_ROTATING) out->capacity = blm_max(record->capacity, 1);
    if (record->kind == BLOOMLINE_SCALABLE) {
        out->number = record->table_count;
        out->capacity = out->number ? 2 * blm_newest_table(record)->capacity
                                    : blm_max(record->capacity, SMALLEST_STAGE);
        for (size_t i = 0; i < out->number; i++) fpr *= TIGHTENING;
    }
    bloomline_options options = BLOOMLINE_OPTIONS_INIT;
    options.kind = record->kind;
    options.key_type = record->key_type;
    bloomline_sizing sizing = BLOOMLINE_SIZING_INIT;
    const bloomline_status status = bloomline_plan(&sizing, out->capacity, fpr, &options);
    out->blocks = sizing.bytes / BLM_BLOCK_SIZE / (record->window ? 2 : 1);
    out->probes = sizing.probes;
    return status;
}

bloomline_status blm_plan_table(bloomline_redis *redis, struct blm_record *record) {
    struct blm_shared_table table = {.number = record->window ? redis->now / record->window : 0};
    const bool grows = record->kind == BLOOMLINE_SCALABLE && record->table_count;
    const bloomline_status status = shape_table(&table, record);
    if (status && !grows) return blm_redis_refuse(redis, status);
    if (record->window && record->table_count) {
        record->tables[0] = *blm_newest_table(record);
        record->table_count = record->tables[0].number + 1 == table.number;
    }
    if (!status && blm_record_append(record, table) && blm_record_is_usable(record))
        return BLOOMLINE_OK;
    if (grows) return BLM_FILTER_FAULT(redis, BLOOMLINE_ERROR_FULL, "%s", "it can grow no more");
    return blm_too_many_shards(redis);
}

bloomline_status blm_too_many_shards(bloomline_redis *redis) {
    return BLM_FILTER_FAULT(redis, BLOOMLINE_ERROR_LIMIT,
                            "it would need over %d shards: make them larger", BLM_MAX_SHARDS);
}

bloomline_status blm_tables_run(bloomline_redis *redis, blm_filter_work *work, void *context) {
    if (redis->record.kind == BLOOMLINE_BLOCKED) return work(redis, context);
    bloomline_status status = blm_catalog_refresh(redis);
    for (unsigned reruns = 0; !status; reruns++) {
        const bloomline_status outcome = work(redis, context);
        if (outcome != BLOOMLINE_ERROR_DATA_LOST || reruns == MAX_RERUNS) return outcome;
        const struct blm_fault cause = *blm_redis_fault(redis);
        if ((status = blm_catalog_refresh(redis))) break;
        *blm_redis_fault(redis) = cause;
        if (!has_expired(redis, redis->lost)) return outcome;
    }
    return status;
}
