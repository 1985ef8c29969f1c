/* Calls on a whole filter: create, push, pull, describe, estimate and drop. */
#include <inttypes.h>
#include <sys/random.h>

#include "redis/catalog.h"
#include "redis/shard.h"
#include "support/sized_struct.h"

enum { SAMPLE_BLOCKS = (16 << 20) / BLM_BLOCK_SIZE };

/* ---- Moving shards: request i is for shard i, and any after those is for the catalog ---- */

struct transfer {
    bloomline_redis *redis;
    const struct blm_record *record;
    size_t shards;
    const bloomline_filter *source; /* NULL writes empty shards */
    bloomline_filter *target;       /* NULL reads only the markers */
};

static struct blm_shard shard_of(const struct transfer *transfer, size_t index) {
    return (struct blm_shard){transfer->redis, transfer->record, index};
}

static void name_key(void *context, size_t request, char out[BLM_KEY_SIZE]) {
    const struct transfer *transfer = context;
    if (request < transfer->shards)
        blm_shard_key(transfer->redis->name, transfer->record->generation, request, out);
    else
        blm_catalog_key(transfer->redis->name, out);
}

/* Neither command can erase an add if it arrives late, from a connection that was given up. */
static size_t encode_write(void *context, const struct blm_attempt *attempt) {
    const struct transfer *transfer = context;
    const size_t size = blm_shard_size(transfer->record, attempt->request);
    char marker[BLM_MARKER_LENGTH + 1];
    blm_shard_marker(transfer->record, attempt->request, marker);
    struct blm_resp *out = attempt->out;
    blm_resp_command(out, transfer->source ? "SET" : "SETRANGE", 3);
    blm_resp_text(out, attempt->key);
    if (!transfer->source) {
        blm_resp_number(out, size);
        blm_resp_text(out, marker);
        return size; /* the server clears this much, so it counts against the wave */
    }
    uint8_t *value = blm_resp_blank(out, size + BLM_MARKER_LENGTH);
    if (value) {
        bloomline_export_bits(transfer->source,
                              blm_shard_offset(transfer->record, attempt->request), value, size);
        memcpy(value + size, marker, BLM_MARKER_LENGTH);
    }
    blm_resp_text(out, "NX");
    return 0;
}

static size_t encode_read(void *context, const struct blm_attempt *attempt) {
    const struct transfer *transfer = context;
    if (attempt->request == transfer->shards) return blm_catalog_encode_read(attempt);
    return blm_shard_encode_read(shard_of(transfer, attempt->request), attempt,
                                 transfer->target != NULL);
}

static bloomline_status accept_read(void *context, size_t request, redisReply *const *replies) {
    const struct transfer *transfer = context;
    if (request == transfer->shards) return blm_catalog_confirm(transfer->redis, replies[0]);
    bloomline_status status =
        blm_shard_check_read(shard_of(transfer, request), replies[0], transfer->target != NULL);
    if (status || !transfer->target) return status;
    status = bloomline_import_bits(transfer->target, blm_shard_offset(transfer->record, request),
                                   replies[0]->str, blm_shard_size(transfer->record, request));
    return status ? blm_redis_refuse(transfer->redis, status) : BLOOMLINE_OK;
}

/* Reads the first shards of the serving filter. */
static bloomline_status read_shards(bloomline_redis *redis, size_t shards,
                                    bloomline_filter *target) {
    struct transfer transfer = {redis, &redis->record, shards, NULL, target};
    const struct blm_job job = {.context = &transfer,
                                .requests = shards + 1,
                                .name_key = name_key,
                                .encode = encode_read,
                                .accept = accept_read};
    return blm_exchange(&redis->cluster, &job);
}

static bloomline_status check_shards(bloomline_redis *redis, void *unused) {
    (void)unused;
    return read_shards(redis, blm_shard_count(&redis->record), NULL);
}

/* Looks again afterwards, because a full server may evict early shards to take later ones. */
static bloomline_status write_shards(bloomline_redis *redis, const struct blm_record *record,
                                     const bloomline_filter *source) {
    struct transfer transfer = {redis, record, blm_shard_count(record), source, NULL};
    struct blm_job job = {.context = &transfer, .requests = transfer.shards, .name_key = name_key};
    job.writes = true;
    job.encode = encode_write;
    const bloomline_status status = blm_exchange(&redis->cluster, &job);
    job.writes = false;
    job.encode = encode_read;
    job.accept = accept_read;
    return status ? status : blm_exchange(&redis->cluster, &job);
}

/* ---- Create and push ---- */

static bloomline_status start_record(bloomline_redis *redis, struct blm_record *out,
                                     const bloomline_info *info, bool pushed) {
    if (info->kind != BLOOMLINE_BLOCKED)
        return BLM_FILTER_FAULT(redis, BLOOMLINE_ERROR_UNSUPPORTED, "%s",
                                "only the blocked kind can be shared");
    *out = (struct blm_record){.pushed = pushed,
                               .capacity = info->capacity,
                               .fpr_bits = blm_load64(&info->fpr),
                               .seed = info->seed,
                               .blocks = info->bytes / BLM_BLOCK_SIZE,
                               .probes = info->probes,
                               .shard_blocks = redis->shard_blocks};
    if (blm_shard_count(out) > BLM_MAX_SHARDS)
        return BLM_FILTER_FAULT(redis, BLOOMLINE_ERROR_LIMIT,
                                "it would need over %d shards: make them larger", BLM_MAX_SHARDS);
    if (getentropy(&out->generation, sizeof out->generation) != 0)
        return blm_redis_refuse(redis, BLOOMLINE_ERROR_IO);
    return BLOOMLINE_OK;
}

/* Frees what a failed or beaten attempt wrote, and returns its status. That is left to the next
 * push or drop if the server is out of reach. */
static bloomline_status abandon(bloomline_redis *redis, const struct blm_record *record,
                                bloomline_status status) {
    if (status == BLOOMLINE_ERROR_CONNECTION || status == BLOOMLINE_ERROR_TIMEOUT) return status;
    const struct blm_fault cause = *blm_redis_fault(redis);
    bool was_staged = true;
    if (!blm_catalog_change(redis, BLM_CATALOG_ABANDON, record, &was_staged))
        blm_catalog_sweep(redis);
    /* Shards that vanished because another client swept them away are no fault of the server. */
    if (status == BLOOMLINE_ERROR_DATA_LOST && !was_staged) return BLOOMLINE_OK;
    *blm_redis_fault(redis) = cause;
    return status;
}

/* Succeeds without *published if another client got in the way. */
static bloomline_status publish(bloomline_redis *redis, const struct blm_record *record,
                                const bloomline_filter *source, bool *published) {
    bool staged = false;
    *published = false;
    bloomline_status status = blm_catalog_change(redis, BLM_CATALOG_STAGE, record, &staged);
    if (status || !staged) return status;
    status = blm_catalog_sweep(redis);
    if (!status) status = write_shards(redis, record, source);
    if (!status) status = blm_catalog_change(redis, BLM_CATALOG_PUBLISH, record, published);
    if (status || !*published) return abandon(redis, record, status);
    redis->record = *record;
    redis->attached = true;
    blm_catalog_sweep(redis); /* if this fails, the next push or drop does it */
    return BLOOMLINE_OK;
}

static bloomline_status overtaken(bloomline_redis *redis) {
    return BLM_FILTER_FAULT(redis, BLOOMLINE_ERROR_CONFLICT, "%s",
                            "another client's push or drop overtook this call");
}

bloomline_status bloomline_redis_push(bloomline_redis *redis, const bloomline_filter *filter) {
    bloomline_info info = BLOOMLINE_INFO_INIT;
    if (!redis || bloomline_describe(filter, &info))
        return blm_redis_refuse(redis, BLOOMLINE_ERROR_ARGUMENT);
    struct blm_record record;
    bool published = false;
    bloomline_status status = start_record(redis, &record, &info, true);
    if (!status) status = publish(redis, &record, filter, &published);
    return blm_redis_finish(redis, status || published ? status : overtaken(redis));
}

static bloomline_status join_existing(bloomline_redis *redis, const struct blm_record *wanted) {
    redis->attached = false;
    const bloomline_status status = blm_catalog_run(redis, check_shards, NULL);
    if (status) return status;
    const struct blm_record *found = &redis->record;
    if (found->capacity == wanted->capacity && found->fpr_bits == wanted->fpr_bits &&
        found->seed == wanted->seed)
        return BLOOMLINE_OK;
    return BLM_FILTER_FAULT(redis, BLOOMLINE_ERROR_MISMATCH,
                            "it already exists, with capacity %" PRIu64
                            ", rate %g and seed %" PRIu64,
                            found->capacity, blm_record_fpr(found), found->seed);
}

static bloomline_status plan_record(bloomline_redis *redis, struct blm_record *out,
                                    uint64_t capacity, double fpr, const bloomline_options *given) {
    bloomline_options options;
    bloomline_sizing sizing = BLOOMLINE_SIZING_INIT;
    const bloomline_status status = blm_struct_read(&options, sizeof options, given)
                                        ? bloomline_plan(&sizing, capacity, fpr, given)
                                        : BLOOMLINE_ERROR_ARGUMENT;
    if (status) return blm_redis_refuse(redis, status);
    const bloomline_info info = {.kind = options.kind,
                                 .capacity = capacity,
                                 .fpr = fpr,
                                 .seed = options.seed,
                                 .bytes = sizing.bytes,
                                 .probes = sizing.probes};
    return start_record(redis, out, &info, false);
}

bloomline_status bloomline_redis_create(bloomline_redis *redis, uint64_t capacity, double fpr,
                                        const bloomline_options *options, bool *created) {
    struct blm_record record;
    bool published = false;
    if (created) *created = false;
    if (!redis) return BLOOMLINE_ERROR_ARGUMENT;
    bloomline_status status = plan_record(redis, &record, capacity, fpr, options);
    if (status) return status;
    /* Looking first lets a user who may only read, or a replica, agree that it exists. */
    status = join_existing(redis, &record);
    if (status != BLOOMLINE_ERROR_NOT_FOUND) return status;
    status = publish(redis, &record, NULL, &published);
    if (!status && !published) status = join_existing(redis, &record);
    if (created) *created = published;
    return blm_redis_finish(redis, status == BLOOMLINE_ERROR_NOT_FOUND ? overtaken(redis) : status);
}

/* ---- Reading ---- */

struct copy {
    const bloomline_options *options;
    uint64_t most_blocks;
    bloomline_filter *filter;
    double share; /* of the shared filter's blocks that it has */
};

static bloomline_status copy_shards(bloomline_redis *redis, void *context) {
    struct copy *copy = context;
    const struct blm_record *record = &redis->record;
    const size_t shards = record->blocks <= copy->most_blocks
                              ? blm_shard_count(record)
                              : copy->most_blocks / record->shard_blocks;
    bloomline_info info = BLOOMLINE_INFO_INIT;
    info.bytes = blm_shard_offset(record, shards);
    copy->share = (double)info.bytes / (double)(record->blocks * BLM_BLOCK_SIZE);
    info.capacity =
        copy->share < 1 ? (uint64_t)((double)record->capacity * copy->share) : record->capacity;
    info.fpr = blm_record_fpr(record);
    info.seed = record->seed;
    info.probes = (uint32_t)record->probes;

    bloomline_status status = bloomline_create_like(&copy->filter, &info, copy->options);
    if (status) return blm_redis_refuse(redis, status);
    if ((status = read_shards(redis, shards, copy->filter))) {
        bloomline_free(copy->filter);
        copy->filter = NULL;
    }
    return status;
}

bloomline_status bloomline_redis_pull(bloomline_redis *redis, bloomline_filter **out,
                                      const bloomline_options *options) {
    if (out) *out = NULL;
    if (!redis || !out) return blm_redis_refuse(redis, BLOOMLINE_ERROR_ARGUMENT);
    struct copy copy = {.options = options, .most_blocks = UINT64_MAX};
    const bloomline_status status = blm_catalog_run(redis, copy_shards, &copy);
    *out = copy.filter;
    return status;
}

/* Keys spread evenly over blocks, so the first shards are a fair sample. */
bloomline_status bloomline_redis_estimate(bloomline_redis *redis, bloomline_fill *out) {
    if (!redis || !out) return blm_redis_refuse(redis, BLOOMLINE_ERROR_ARGUMENT);
    struct copy sample = {.most_blocks = SAMPLE_BLOCKS};
    bloomline_status status = blm_catalog_run(redis, copy_shards, &sample);
    if (status) return status;
    status = bloomline_estimate(sample.filter, out);
    bloomline_free(sample.filter);
    if (status) return blm_redis_refuse(redis, status);
    out->keys = (uint64_t)((double)out->keys / sample.share);
    return BLOOMLINE_OK;
}

bloomline_status bloomline_redis_describe(bloomline_redis *redis, bloomline_redis_info *out) {
    if (!redis || !out) return blm_redis_refuse(redis, BLOOMLINE_ERROR_ARGUMENT);
    const bloomline_status status = blm_catalog_run(redis, check_shards, NULL);
    if (status) return status;
    const struct blm_record *record = &redis->record;
    const bloomline_redis_info info = {.capacity = record->capacity,
                                       .fpr = blm_record_fpr(record),
                                       .seed = record->seed,
                                       .bytes = record->blocks * BLM_BLOCK_SIZE,
                                       .probes = (uint32_t)record->probes,
                                       .shards = (uint32_t)blm_shard_count(record),
                                       .shard_size = record->shard_blocks * BLM_BLOCK_SIZE,
                                       .generation = record->generation};
    if (blm_struct_write(out, &info, sizeof info)) return BLOOMLINE_OK;
    return blm_redis_refuse(redis, BLOOMLINE_ERROR_ARGUMENT);
}

/* ---- Drop ---- */

bloomline_status bloomline_redis_drop(bloomline_redis *redis) {
    if (!redis) return BLOOMLINE_ERROR_ARGUMENT;
    const struct blm_record none = {.shard_blocks = 1};
    bool existed = false;
    bloomline_status status = blm_catalog_change(redis, BLM_CATALOG_DROP, &none, &existed);
    if (status) return status;
    redis->attached = false;
    status = blm_catalog_sweep(redis);
    return blm_redis_finish(redis, status || existed ? status : blm_catalog_not_found(redis));
}
