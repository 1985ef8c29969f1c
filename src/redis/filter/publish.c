/* The calls that change which generation serves a name: push, create and drop. */
#include <inttypes.h>
#include <stdio.h>

#include "redis/filter/orphans.h"
#include "redis/filter/source.h"
#include "redis/filter/sweep.h"
#include "redis/filter/tables.h"
#include "redis/filter/transfer.h"
#include "support/sized_struct.h"

/* A test-and-add takes a false positive for a repeat, so this is the rate of `bloomline dedup`. */
#define DEFAULT_RATE 1e-6

/* A table must be made and filled well within its period. */
enum { SHORTEST_WINDOW_MS = 100 };

/* The record has no tables yet. */
static bloomline_status start_record(bloomline_redis *redis, struct blm_record *out,
                                     const bloomline_info *info, bool pushed) {
    const bool has_window = info->kind == BLOOMLINE_ROTATING && info->window;
    if (has_window && pushed)
        return BLM_FILTER_FAULT(redis, BLOOMLINE_ERROR_UNSUPPORTED, "%s",
                                "a filter with a window follows another clock than the server's, "
                                "and cannot be pushed; create it with its window instead");
    if (info->kind != BLOOMLINE_BLOCKED && info->kind != BLOOMLINE_SCALABLE && !has_window)
        return BLM_FILTER_FAULT(redis, BLOOMLINE_ERROR_UNSUPPORTED,
                                "this %s filter cannot be shared; use the blocked or the scalable "
                                "kind, or the rotating kind with a window",
                                bloomline_kind_name(info->kind));
    if (has_window && (info->window < SHORTEST_WINDOW_MS || info->window > BLM_MAX_SHARED_COUNT))
        return BLM_FILTER_FAULT(redis, BLOOMLINE_ERROR_LIMIT,
                                "its window must be from %d to 2^48 milliseconds",
                                SHORTEST_WINDOW_MS);
    *out = (struct blm_record){.pushed = pushed,
                               .capacity = info->capacity,
                               .fpr_bits = blm_load64(&info->fpr),
                               .seed = info->seed,
                               .shard_blocks = redis->shard_blocks,
                               .window = info->window,
                               .kind = info->kind,
                               .key_type = info->key_type};
    memcpy(out->columns, info->columns, sizeof out->columns);
    return blm_redis_draw(redis, &out->generation);
}

/* A drop and an eviction leave the same nothing behind, so the server's own count decides. */
static bloomline_status vanished(bloomline_redis *redis, enum blm_catalog_outcome outcome) {
    if (outcome == BLM_CATALOG_GONE)
        return BLM_FILTER_FAULT(redis, BLOOMLINE_ERROR_CONFLICT, "%s",
                                "it vanished while it was being written: dropped, flushed, "
                                "expired or evicted");
    return BLM_FILTER_FAULT(redis, BLOOMLINE_ERROR_DATA_LOST, "%s",
                            "it vanished while it was being written, most likely evicted: "
                            "check the server's maxmemory and maxmemory-policy");
}

/* Frees what a failed or beaten attempt wrote, and returns its status. That is left to the next
 * push or drop if the server is out of reach. */
static bloomline_status abandon(bloomline_redis *redis, const struct blm_record *record,
                                bloomline_status status) {
    if (blm_out_of_reach(status)) return status;
    const struct blm_fault cause = *blm_redis_fault(redis);
    enum blm_catalog_outcome outcome = BLM_CATALOG_DONE;
    if (!blm_catalog_change(redis, BLM_CATALOG_ABANDON, record, 0, &outcome)) {
        /* Another client's sweep may have passed our last shards, and be about to unlist them. */
        for (size_t i = 0; outcome != BLM_CATALOG_DONE && i < record->table_count; i++)
            blm_delete_shards(redis, record->tables[i].id, blm_shard_count(&record->tables[i]));
        blm_sweep(redis);
    }
    *blm_redis_fault(redis) = cause;
    if (outcome == BLM_CATALOG_DONE || (status && status != BLOOMLINE_ERROR_DATA_LOST))
        return status;
    /* Shards that vanished because another client swept them away are no fault of the server. */
    return outcome == BLM_CATALOG_NOT_DONE ? BLOOMLINE_OK : vanished(redis, outcome);
}

/* Succeeds without *published if another client got in the way. */
static bloomline_status publish(bloomline_redis *redis, const struct blm_record *record,
                                struct blm_push_source *source, bool *published) {
    const uint64_t taken = source ? source->stages[record->table_count - 1].keys : 0;
    enum blm_catalog_outcome outcome = BLM_CATALOG_NOT_DONE;
    *published = false;
    bloomline_status status = blm_catalog_change(redis, BLM_CATALOG_STAGE, record, 0, &outcome);
    if (status || outcome != BLM_CATALOG_DONE) return status;
    outcome = BLM_CATALOG_NOT_DONE;
    status = blm_sweep(redis);
    if (!status) status = blm_write_shards(redis, record, source);
    if (!status) status = blm_catalog_change(redis, BLM_CATALOG_PUBLISH, record, taken, &outcome);
    *published = outcome == BLM_CATALOG_DONE;
    if (status || !*published) return abandon(redis, record, status);
    redis->record = *record;
    redis->attached = true;
    blm_sweep(redis); /* if this fails, the next push or drop does it */
    return BLOOMLINE_OK;
}

static bloomline_status overtaken(bloomline_redis *redis) {
    return BLM_FILTER_FAULT(redis, BLOOMLINE_ERROR_CONFLICT, "%s",
                            "another client's push or drop overtook this call");
}

static bloomline_status push(bloomline_redis *redis, struct blm_push_source *source) {
    const bloomline_info *info = &source->info;
    struct blm_record record;
    bloomline_status status = start_record(redis, &record, info, true);
    if (status) return status;
    const bloomline_stage whole = {info->bytes, info->probes, info->capacity, 0};
    for (uint32_t i = 0; i < info->stages; i++) {
        const bloomline_stage *stage =
            info->kind == BLOOMLINE_BLOCKED ? &whole : source->stages + i;
        blm_record_append(&record,
                          (struct blm_shared_table){.number = i,
                                                    .capacity = stage->capacity,
                                                    .blocks = stage->bytes / BLM_BLOCK_SIZE,
                                                    .probes = stage->probes});
    }
    if (!blm_record_is_usable(&record)) return blm_too_many_shards(redis);
    bool published;
    status = publish(redis, &record, source, &published);
    return blm_redis_finish(redis, status || published ? status : overtaken(redis));
}

bloomline_status bloomline_redis_push(bloomline_redis *redis, const bloomline_filter *filter) {
    if (!redis || !filter) return blm_redis_refuse(redis, BLOOMLINE_ERROR_ARGUMENT);
    struct blm_push_source source;
    blm_push_source_of_filter(&source, redis, filter);
    return push(redis, &source);
}

bloomline_status bloomline_redis_push_file(bloomline_redis *redis, const char *path) {
    if (!redis || !path) return blm_redis_refuse(redis, BLOOMLINE_ERROR_ARGUMENT);
    struct blm_push_source source;
    bloomline_status status = blm_push_source_open(&source, redis, path);
    if (!status) status = push(redis, &source);
    blm_push_source_close(&source);
    return status;
}

static bloomline_status join_existing(bloomline_redis *redis, const struct blm_record *wanted,
                                      bool any_rate) {
    redis->attached = false;
    const bloomline_status status = blm_catalog_run(redis, blm_check_shards, NULL);
    if (status) return status;
    const struct blm_record *found = &redis->record;
    if (found->capacity == wanted->capacity && (any_rate || found->fpr_bits == wanted->fpr_bits) &&
        found->seed == wanted->seed && found->key_type == wanted->key_type &&
        found->kind == wanted->kind && found->window == wanted->window)
        return BLOOMLINE_OK;
    char window[sizeof " with a window of 18446744073709551615 ms"] = "";
    if (found->window)
        snprintf(window, sizeof window, " with a window of %" PRIu64 " ms", found->window);
    return BLM_FILTER_FAULT(redis, BLOOMLINE_ERROR_MISMATCH,
                            "it already exists, with capacity %" PRIu64
                            ", rate %g and seed %" PRIu64 ", for %s keys, of the %s kind%s",
                            found->capacity, blm_record_fpr(found), found->seed,
                            bloomline_key_type_name(found->key_type),
                            bloomline_kind_name(found->kind), window);
}

static bloomline_status plan_record(bloomline_redis *redis, struct blm_record *out,
                                    uint64_t capacity, double fpr, const bloomline_options *given) {
    bloomline_options options;
    if (!blm_struct_read(&options, sizeof options, given) || !bloomline_kind_name(options.kind))
        return blm_redis_refuse(redis, BLOOMLINE_ERROR_ARGUMENT);
    const bloomline_info info = {.kind = options.kind,
                                 .capacity = capacity,
                                 .fpr = fpr,
                                 .seed = options.seed,
                                 .window = options.window,
                                 .key_type = options.key_type};
    bloomline_status status = start_record(redis, out, &info, false);
    if (status) return status;
    bloomline_sizing sizing = BLOOMLINE_SIZING_INIT;
    if ((status = bloomline_plan(&sizing, capacity, fpr, given)))
        return blm_redis_refuse(redis, status);
    status = out->window ? blm_catalog_read_clock(redis) : BLOOMLINE_OK;
    return status ? status : blm_plan_table(redis, out);
}

bloomline_status bloomline_redis_create(bloomline_redis *redis, uint64_t capacity, double fpr,
                                        const bloomline_options *options, bool *created) {
    struct blm_record record;
    bool published = false;
    if (created) *created = false;
    if (!redis) return BLOOMLINE_ERROR_ARGUMENT;
    const bool any_rate = fpr == BLOOMLINE_REDIS_DEFAULT_RATE;
    bloomline_status status =
        plan_record(redis, &record, capacity, any_rate ? DEFAULT_RATE : fpr, options);
    if (status) return status;
    /* Looking first lets a user who may only read, or a replica, agree that it exists. */
    status = join_existing(redis, &record, any_rate);
    if (status != BLOOMLINE_ERROR_NOT_FOUND) return status;
    status = publish(redis, &record, NULL, &published);
    if (!status && !published) status = join_existing(redis, &record, any_rate);
    if (created) *created = published;
    return blm_redis_finish(redis, status == BLOOMLINE_ERROR_NOT_FOUND ? overtaken(redis) : status);
}

bloomline_status bloomline_redis_drop(bloomline_redis *redis) {
    if (!redis) return BLOOMLINE_ERROR_ARGUMENT;
    const struct blm_record none = {0};
    enum blm_catalog_outcome outcome = BLM_CATALOG_NOT_DONE;
    redis->cluster.stale = true; /* the search for orphans must know every primary */
    bloomline_status status = blm_catalog_change(redis, BLM_CATALOG_DROP, &none, 0, &outcome);
    if (status) return status;
    redis->attached = false;
    if ((status = blm_sweep(redis))) return status;
    bool found_orphans;
    status = blm_delete_orphans(redis, &found_orphans);
    /* Users need no right to SCAN, and servers may be set up without it. */
    const bool may_not_search = status == BLOOMLINE_ERROR_DENIED ||
                                (status && strstr(blm_redis_fault(redis)->text, "unknown command"));
    if (status && !may_not_search) return status;
    if (outcome == BLM_CATALOG_DONE || found_orphans) return blm_redis_finish(redis, BLOOMLINE_OK);
    if (!may_not_search) return blm_catalog_not_found(redis);
    return BLM_FILTER_FAULT(redis, BLOOMLINE_ERROR_NOT_FOUND, "%s",
                            "not found; if it was evicted or has expired, finding its shards needs "
                            "the SCAN command, which the server refuses");
}
