#include "redis/filter/sweep.h"

#include "redis/filter/catalog.h"

enum { SWEPT_AT_ONCE = 16 };

struct retired {
    bloomline_redis *redis;
    char field[sizeof "retired:0123456789abcdef"];
    uint64_t id;
    size_t shards;
};

struct sweep {
    bloomline_redis *redis;
    struct retired found[SWEPT_AT_ONCE];
    size_t count;
};

static void note_if_retired(void *context, const char *field, const char *value) {
    struct sweep *sweep = context;
    struct retired *next = sweep->found + sweep->count;
    if (sweep->count == SWEPT_AT_ONCE || strlen(field) != sizeof next->field - 1 ||
        !blm_retired_parse(field, value, &next->id, &next->shards))
        return;
    next->redis = sweep->redis;
    memcpy(next->field, field, sizeof next->field);
    sweep->count++;
}

static void name_retired_shard(void *context, size_t shard, char out[BLM_KEY_SIZE]) {
    const struct retired *retired = context;
    blm_shard_key(retired->redis->name, retired->id, shard, out);
}

size_t blm_encode_unlink(void *context, const struct blm_attempt *attempt) {
    (void)context;
    blm_resp_command(attempt->out, "UNLINK", 1);
    blm_resp_text(attempt->out, attempt->key);
    return 0;
}

static size_t encode_forget(void *context, const struct blm_attempt *attempt) {
    blm_resp_command(attempt->out, "HDEL", 2);
    blm_resp_text(attempt->out, attempt->key);
    blm_resp_text(attempt->out, ((const struct retired *)context)->field);
    return 0;
}

bloomline_status blm_delete_shards(bloomline_redis *redis, uint64_t id, size_t shards) {
    struct retired retired = {.redis = redis, .id = id};
    const struct blm_job unlink = {.context = &retired,
                                   .requests = shards,
                                   .name_key = name_retired_shard,
                                   .encode = blm_encode_unlink};
    return blm_exchange(&redis->cluster, &unlink);
}

static bloomline_status delete_table(struct retired *retired) {
    const bloomline_status status = blm_delete_shards(retired->redis, retired->id, retired->shards);
    return status ? status : blm_catalog_ask(retired, encode_forget, NULL);
}

bloomline_status blm_sweep(bloomline_redis *redis) {
    struct sweep sweep = {.redis = redis, .count = SWEPT_AT_ONCE};
    bloomline_status status = BLOOMLINE_OK;
    while (!status && sweep.count == SWEPT_AT_ONCE) {
        sweep.count = 0;
        status = blm_catalog_list(redis, note_if_retired, &sweep);
        for (size_t i = 0; !status && i < sweep.count; i++) status = delete_table(&sweep.found[i]);
    }
    return status;
}
