#include "redis/transfer.h"

#include "redis/catalog.h"
#include "redis/shard.h"

/* Request i is for shard i, and any after those is for the catalog. */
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

bloomline_status blm_read_shards(bloomline_redis *redis, size_t shards, bloomline_filter *target) {
    struct transfer transfer = {redis, &redis->record, shards, NULL, target};
    const struct blm_job job = {.context = &transfer,
                                .requests = shards + 1,
                                .name_key = name_key,
                                .encode = encode_read,
                                .accept = accept_read};
    return blm_exchange(&redis->cluster, &job);
}

bloomline_status blm_check_shards(bloomline_redis *redis, void *unused) {
    (void)unused;
    return blm_read_shards(redis, blm_shard_count(&redis->record), NULL);
}

bloomline_status blm_write_shards(bloomline_redis *redis, const struct blm_record *record,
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
