#include "redis/filter/succession.h"

#include <stdio.h>

#include "redis/filter/tables.h"
#include "redis/filter/transfer.h"

/* ---- The record ---- */

/* Acts only if the record is still ARGV[1]. ARGV[2] is the next record, or empty to only list the
 * tables, whose ids and shards follow. Rotated tables need no sweep, because their shards expire.
 */
static const char amend_script[] =
    "local function call(command, ...) return redis.call(command, KEYS[1], ...) end\n"
    "if call('HGET', 'filter') ~= ARGV[1] then return 0 end\n"
    "local kept = {}\n"
    "for i = 3, #ARGV, 2 do\n"
    "  kept['live:' .. ARGV[i]] = call('HSET', 'live:' .. ARGV[i], ARGV[i + 1])\n"
    "end\n"
    "if ARGV[2] == '' then return 1 end\n"
    "call('HSET', 'filter', ARGV[2])\n"
    "for _, field in ipairs(#ARGV > 2 and call('HKEYS') or {}) do\n"
    "  if field == 'taken' or field:find('^adding:') or field:find('^live:') and not kept[field]\n"
    "  then call('HDEL', field) end\n"
    "end\n"
    "return 1\n";

enum amendment_step { LIST_TABLES, SWITCH_TABLES, SWITCH_COLUMNS };

struct amendment {
    bloomline_redis *redis;
    const struct blm_record *next;
    enum amendment_step step;
    bool done;
};

static size_t encode_amendment(void *context, const struct blm_attempt *attempt) {
    const struct amendment *amendment = context;
    const struct blm_record *next = amendment->next;
    const size_t tables = amendment->step == SWITCH_COLUMNS ? 0 : next->table_count;
    struct blm_resp *out = attempt->out;
    char line[BLM_RECORD_SIZE];
    blm_resp_script(out, amend_script, attempt->key, 2 + 2 * tables);
    blm_record_format(&amendment->redis->record, line);
    blm_resp_text(out, line);
    blm_record_format(next, line);
    blm_resp_text(out, amendment->step == LIST_TABLES ? "" : line);
    for (size_t i = 0; i < tables; i++) {
        blm_resp_hex(out, next->tables[i].id);
        blm_resp_number(out, blm_shard_count(&next->tables[i]));
    }
    return 0;
}

static bloomline_status accept_amendment(void *context, size_t request,
                                         redisReply *const *replies) {
    (void)request;
    struct amendment *amendment = context;
    amendment->done = replies[0]->integer == 1;
    if (replies[0]->type == REDIS_REPLY_INTEGER) return BLOOMLINE_OK;
    return blm_catalog_wrong_reply(amendment->redis, replies[0]);
}

static bloomline_status amend(struct amendment *amendment, enum amendment_step step) {
    amendment->step = step;
    const struct blm_job job = {.context = amendment,
                                .requests = 1,
                                .writes = true,
                                .name_key = blm_catalog_name_key,
                                .encode = encode_amendment,
                                .accept = accept_amendment};
    return blm_exchange(&amendment->redis->cluster, &job);
}

/* ---- The next table's shards ----
 * A slow client must not make a shard anew that has held keys and was lost. So it first leaves a
 * ticket in place of each missing shard, then sees that the table is still not in use, and makes
 * only the shards that still hold its ticket. ARGV: the ticket; to make the shard, also the size of
 * its bits, its marker and its lifetime. */
static const char shard_script[] =
    "local function call(command, ...) return redis.call(command, KEYS[1], ...) end\n"
    "local length = redis.pcall('STRLEN', KEYS[1])\n"
    "if type(length) == 'number' and length > 0 then return end\n"
    "if #ARGV == 1 then\n"
    "  call('HSET', ARGV[1], '') call('PEXPIRE', 600000)\n"
    "elseif call('HEXISTS', ARGV[1]) == 1 then\n"
    "  call('SET', '') call('SETRANGE', ARGV[2], ARGV[3])\n"
    "  if ARGV[4] ~= '0' then call('PEXPIRE', ARGV[4]) end\n"
    "end\n";

struct building {
    bloomline_redis *redis;
    const struct blm_shared_table *table;
    uint64_t ticket;
    uint64_t lifetime;
};

static void name_shard(void *context, size_t shard, char out[BLM_KEY_SIZE]) {
    const struct building *building = context;
    blm_shard_key(building->redis->name, building->table->id, shard, out);
}

static size_t encode_ticket(void *context, const struct blm_attempt *attempt) {
    blm_resp_script(attempt->out, shard_script, attempt->key, 1);
    blm_resp_hex(attempt->out, ((const struct building *)context)->ticket);
    return 0;
}

static size_t encode_shard(void *context, const struct blm_attempt *attempt) {
    const struct building *building = context;
    const size_t size = blm_shard_size(building->table, attempt->request);
    char marker[BLM_MARKER_LENGTH + 1];
    blm_shard_marker(building->table, attempt->request, marker);
    blm_resp_script(attempt->out, shard_script, attempt->key, 4);
    blm_resp_hex(attempt->out, building->ticket);
    blm_resp_number(attempt->out, size);
    blm_resp_text(attempt->out, marker);
    blm_resp_number(attempt->out, building->lifetime);
    return size; /* the server clears this much, so it counts against the wave */
}

static bloomline_status build(struct building *building, blm_encoder *encode) {
    const struct blm_job job = {.context = building,
                                .requests = blm_shard_count(building->table),
                                .writes = true,
                                .name_key = name_shard,
                                .encode = encode};
    return blm_exchange(&building->redis->cluster, &job);
}

static bloomline_status make_table(bloomline_redis *redis) {
    struct blm_record next = redis->record;
    bloomline_status status = blm_plan_table(redis, &next);
    if (status) return status;
    struct amendment amendment = {.redis = redis, .next = &next};
    struct building building = {.redis = redis,
                                .table = blm_newest_table(&next),
                                .lifetime = blm_table_lifetime(redis, &next)};
    status = blm_redis_draw(redis, &building.ticket);
    if (!status) status = build(&building, encode_ticket);
    if (!status) status = amend(&amendment, LIST_TABLES);
    if (status || !amendment.done) return status;
    status = build(&building, encode_shard);
    if (!status) status = blm_check_table(redis, building.table);
    return status ? status : amend(&amendment, SWITCH_TABLES);
}

bloomline_status blm_make_next_table(bloomline_redis *redis) {
    const uint64_t used_up = blm_newest_table(&redis->record)->number;
    bloomline_status status = blm_catalog_refresh(redis);
    if (status || blm_newest_table(&redis->record)->number != used_up) return status;
    if (redis->record.window && blm_current_period(redis) == used_up) return BLOOMLINE_OK;
    status = make_table(redis);
    return status ? status : blm_catalog_refresh(redis);
}

/* ---- Columns ---- */

static bloomline_status set_columns(bloomline_redis *redis, void *context) {
    const char *columns = *(const char **)context;
    bloomline_status status = blm_catalog_refresh(redis);
    while (!status && *columns && !*redis->record.columns) {
        struct blm_record next = redis->record;
        snprintf(next.columns, sizeof next.columns, "%s", columns);
        if (strcmp(next.columns, columns) != 0 || !blm_record_is_usable(&next))
            return blm_redis_refuse(redis, BLOOMLINE_ERROR_ARGUMENT);
        status = amend(&(struct amendment){.redis = redis, .next = &next}, SWITCH_COLUMNS);
        if (!status) status = blm_catalog_refresh(redis);
    }
    if (status || strcmp(redis->record.columns, columns) == 0) return status;
    return BLM_FILTER_FAULT(redis, BLOOMLINE_ERROR_MISMATCH, "it has other columns, \"%s\"",
                            redis->record.columns);
}

bloomline_status bloomline_redis_set_columns(bloomline_redis *redis, const char *columns) {
    if (!redis || !columns) return blm_redis_refuse(redis, BLOOMLINE_ERROR_ARGUMENT);
    return blm_catalog_run(redis, set_columns, (void *)&columns);
}
