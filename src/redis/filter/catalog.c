#include "redis/filter/catalog.h"

#include <stdlib.h>

enum { MAX_RESTARTS = 8 };

/* The idle HDEL counts as a first write, after which a full server lets a script go on. Without it
 * a full server could not be cleaned up. It returns a blm_catalog_outcome. */
static const char change_script[] =
    "local key, step, pushed, record, taken = KEYS[1], unpack(ARGV, 1, 4)\n"
    "local mine, newest = {}, ARGV[#ARGV - 1]\n"
    "for i = 5, #ARGV, 2 do mine[ARGV[i]] = ARGV[i + 1] end\n"
    "local function call(command, ...) return redis.call(command, key, ...) end\n"
    "local function has(field) return call('HEXISTS', field) == 1 end\n"
    "local function list(state)\n"
    "  for id, shards in pairs(mine) do call('HSET', state .. id, shards) end\n"
    "end\n"
    "local function retire(state)\n"
    "  for _, field in ipairs(call('HKEYS')) do\n"
    "    local other = field:match('^' .. state .. '(.*)')\n"
    "    if other and not mine[other] then\n"
    "      call('HSET', 'retired:' .. other, call('HGET', field))\n"
    "      call('HDEL', field)\n"
    "    elseif state == 'live:' and (field == 'taken' or field:find('^adding:')) then\n"
    "      call('HDEL', field)\n"
    "    end\n"
    "  end\n"
    "end\n"
    "local vanished = call('HLEN') == 0\n"
    "local yields = pushed == '0' and has('filter')\n"
    "if step == 'stage' and yields then return 0 end\n"
    "call('HDEL', '')\n"
    "if step == 'drop' then\n"
    "  retire('staged:') retire('live:')\n"
    "  return call('HDEL', 'filter')\n"
    "elseif has('live:' .. newest) then\n"
    "  return 1\n"
    "elseif step == 'stage' then\n"
    "  list('staged:')\n"
    "  if pushed == '1' then retire('staged:') end\n"
    "  return 1\n"
    "elseif step == 'abandon' then\n"
    "  list('retired:')\n"
    "  if vanished then\n"
    "    local stats = redis.pcall('INFO', 'stats')\n"
    "    return type(stats) == 'string' and stats:find('evicted_keys:0') and 2 or 3\n"
    "  end\n"
    "elseif yields or not has('staged:' .. newest) then\n"
    "  return 0\n"
    "else\n"
    "  list('live:') retire('live:')\n"
    "  call('HSET', 'filter', record)\n"
    "  if taken ~= '0' then call('HSET', 'taken', taken) end\n"
    "end\n"
    "local staged\n"
    "for id in pairs(mine) do staged = call('HDEL', 'staged:' .. id) end\n"
    "return staged\n";

void blm_catalog_name_key(void *context, size_t request, char out[BLM_KEY_SIZE]) {
    (void)request;
    blm_catalog_key((*(bloomline_redis **)context)->name, out);
}

bloomline_status blm_catalog_ask(void *context, blm_encoder *encode, blm_acceptor *accept) {
    const struct blm_job job = {.context = context,
                                .requests = 1,
                                .name_key = blm_catalog_name_key,
                                .encode = encode,
                                .accept = accept};
    return blm_exchange(&(*(bloomline_redis **)context)->cluster, &job);
}

bloomline_status blm_catalog_wrong_reply(bloomline_redis *redis, const redisReply *reply) {
    if (reply->type == REDIS_REPLY_ERROR)
        return BLM_FILTER_FAULT(redis, BLOOMLINE_ERROR_FORMAT, "%s",
                                "its key holds something that is not a filter");
    return BLM_FILTER_FAULT(redis, BLOOMLINE_ERROR_SERVER, "%s",
                            "the server sent a reply of the wrong type");
}

bloomline_status blm_catalog_not_found(bloomline_redis *redis) {
    return BLM_FILTER_FAULT(redis, BLOOMLINE_ERROR_NOT_FOUND, "%s",
                            "not found: never created, or dropped, flushed, evicted or expired");
}

/* ---- Reading ---- */

size_t blm_catalog_encode_read(const struct blm_attempt *attempt) {
    blm_resp_command(attempt->out, "HGET", 2);
    blm_resp_text(attempt->out, attempt->key);
    blm_resp_text(attempt->out, "filter");
    return BLM_RECORD_SIZE;
}

static bloomline_status parse_reply(bloomline_redis *redis, const redisReply *reply,
                                    struct blm_record *out) {
    if (reply->type == REDIS_REPLY_NIL) return blm_catalog_not_found(redis);
    if (reply->type != REDIS_REPLY_STRING) return blm_catalog_wrong_reply(redis, reply);
    const bloomline_status status = blm_record_parse(out, reply->str, reply->len);
    if (!status) return BLOOMLINE_OK;
    return BLM_FILTER_FAULT(redis, status, "%s",
                            status == BLOOMLINE_ERROR_VERSION ? "a later release wrote it"
                                                              : "its parameters are damaged");
}

static bloomline_status confirm(bloomline_redis *redis, const redisReply *reply,
                                struct blm_record *serving) {
    if (!parse_reply(redis, reply, serving) && serving->generation == redis->record.generation)
        return BLOOMLINE_OK;
    return BLM_FILTER_FAULT(redis, BLOOMLINE_ERROR_CONFLICT, "%s", "it changed during the call");
}

bloomline_status blm_catalog_confirm(bloomline_redis *redis, const redisReply *reply) {
    struct blm_record serving;
    return confirm(redis, reply, &serving);
}

/* The record comes second, so it has every table that was there at that time or count. */
static size_t encode_clock(void *context, const struct blm_attempt *attempt) {
    (void)context;
    blm_resp_command(attempt->out, "TIME", 0);
    return blm_catalog_encode_read(attempt);
}

static bloomline_status accept_clock(void *context, size_t request, redisReply *const *replies) {
    (void)request;
    bloomline_redis *redis = *(bloomline_redis **)context;
    const redisReply *time = replies[0];
    if (time->type != REDIS_REPLY_ARRAY || time->elements != 2 ||
        !blm_reply_is_text(time->element[0]) || !blm_reply_is_text(time->element[1]))
        return blm_catalog_wrong_reply(redis, time);
    redis->now = strtoull(time->element[0]->str, NULL, 10) * 1000 +
                 strtoull(time->element[1]->str, NULL, 10) / 1000;
    return BLOOMLINE_OK;
}

bloomline_status blm_catalog_read_clock(bloomline_redis *redis) {
    return blm_catalog_ask(&redis, encode_clock, accept_clock);
}

static size_t encode_refresh(void *context, const struct blm_attempt *attempt) {
    if ((*(bloomline_redis **)context)->record.window) return encode_clock(context, attempt);
    blm_resp_command(attempt->out, "HGET", 2);
    blm_resp_text(attempt->out, attempt->key);
    blm_resp_text(attempt->out, "taken");
    return blm_catalog_encode_read(attempt);
}

static bloomline_status accept_refresh(void *context, size_t request, redisReply *const *replies) {
    bloomline_redis *redis = *(bloomline_redis **)context;
    struct blm_record serving;
    const bloomline_status status = confirm(redis, replies[1], &serving);
    if (status) return status;
    redis->record = serving;
    if (serving.window) return accept_clock(context, request, replies);
    redis->taken = blm_reply_is_text(replies[0]) ? strtoull(replies[0]->str, NULL, 10) : 0;
    return BLOOMLINE_OK;
}

bloomline_status blm_catalog_refresh(bloomline_redis *redis) {
    return blm_catalog_ask(&redis, encode_refresh, accept_refresh);
}

static size_t encode_load(void *context, const struct blm_attempt *attempt) {
    (void)context;
    return blm_catalog_encode_read(attempt);
}

static bloomline_status accept_load(void *context, size_t request, redisReply *const *replies) {
    (void)request;
    bloomline_redis *redis = *(bloomline_redis **)context;
    const bloomline_status status = parse_reply(redis, replies[0], &redis->record);
    redis->attached = status == BLOOMLINE_OK;
    return status;
}

static bloomline_status load(bloomline_redis *redis) {
    return blm_catalog_ask(&redis, encode_load, accept_load);
}

bloomline_status blm_catalog_run(bloomline_redis *redis, blm_filter_work *work, void *context) {
    bloomline_status status = redis->attached ? BLOOMLINE_OK : load(redis);
    for (unsigned restarts = 0; !status; restarts++) {
        const bloomline_status outcome = work(redis, context);
        if (outcome != BLOOMLINE_ERROR_DATA_LOST && outcome != BLOOMLINE_ERROR_CONFLICT &&
            outcome != BLOOMLINE_ERROR_MISMATCH)
            return blm_redis_finish(redis, outcome);

        const uint64_t generation = redis->record.generation;
        const struct blm_fault cause = *blm_redis_fault(redis);
        if ((status = load(redis))) break;
        if (redis->record.generation == generation) {
            *blm_redis_fault(redis) = cause;
            return outcome;
        }
        if (!redis->record.pushed)
            return BLM_FILTER_FAULT(redis, BLOOMLINE_ERROR_DATA_LOST, "%s",
                                    "its keys are gone: it was dropped or lost, and created anew");
        if (restarts == MAX_RESTARTS)
            return BLM_FILTER_FAULT(redis, BLOOMLINE_ERROR_CONFLICT,
                                    "pushes replaced it %d times during one call", MAX_RESTARTS);
    }
    return status;
}

/* ---- Listing ---- */

struct listing {
    bloomline_redis *redis;
    blm_field_visitor *visit;
    void *context;
};

static size_t encode_list(void *context, const struct blm_attempt *attempt) {
    (void)context;
    blm_resp_command(attempt->out, "HGETALL", 1);
    blm_resp_text(attempt->out, attempt->key);
    return 0;
}

static bloomline_status accept_list(void *context, size_t request, redisReply *const *replies) {
    (void)request;
    const struct listing *listing = context;
    const redisReply *list = replies[0];
    if (list->type != REDIS_REPLY_ARRAY) return blm_catalog_wrong_reply(listing->redis, list);
    for (size_t i = 0; i + 1 < list->elements; i += 2) {
        const redisReply *field = list->element[i], *value = list->element[i + 1];
        if (blm_reply_is_text(field) && value->str)
            listing->visit(listing->context, field->str, value->str);
    }
    return BLOOMLINE_OK;
}

bloomline_status blm_catalog_list(bloomline_redis *redis, blm_field_visitor *visit, void *context) {
    struct listing listing = {redis, visit, context};
    return blm_catalog_ask(&listing, encode_list, accept_list);
}

/* ---- Changing ---- */

struct change {
    bloomline_redis *redis;
    enum blm_catalog_step step;
    const struct blm_record *record;
    uint64_t taken;
    enum blm_catalog_outcome *outcome;
};

static size_t encode_change(void *context, const struct blm_attempt *attempt) {
    static const char *const step_names[] = {"stage", "publish", "abandon", "drop"};
    const struct change *change = context;
    const struct blm_record *record = change->record;
    char line[BLM_RECORD_SIZE];
    blm_record_format(record, line);
    struct blm_resp *out = attempt->out;
    blm_resp_script(out, change_script, attempt->key, 4 + 2 * record->table_count);
    blm_resp_text(out, step_names[change->step]);
    blm_resp_number(out, record->pushed);
    blm_resp_text(out, line);
    blm_resp_number(out, change->taken);
    for (size_t i = 0; i < record->table_count; i++) {
        blm_resp_hex(out, record->tables[i].id);
        blm_resp_number(out, blm_shard_count(&record->tables[i]));
    }
    return 0;
}

static bloomline_status accept_change(void *context, size_t request, redisReply *const *replies) {
    (void)request;
    const struct change *change = context;
    const redisReply *reply = replies[0];
    if (reply->type != REDIS_REPLY_INTEGER || (uint64_t)reply->integer > BLM_CATALOG_MAYBE_EVICTED)
        return blm_catalog_wrong_reply(change->redis, reply);
    *change->outcome = (enum blm_catalog_outcome)reply->integer;
    return BLOOMLINE_OK;
}

bloomline_status blm_catalog_change(bloomline_redis *redis, enum blm_catalog_step step,
                                    const struct blm_record *record, uint64_t taken,
                                    enum blm_catalog_outcome *outcome) {
    struct change change = {redis, step, record, taken, outcome};
    const struct blm_job job = {.context = &change,
                                .requests = 1,
                                .writes = step != BLM_CATALOG_ABANDON,
                                .unrepeatable = step == BLM_CATALOG_DROP,
                                .name_key = blm_catalog_name_key,
                                .encode = encode_change,
                                .accept = accept_change};
    return blm_exchange(&redis->cluster, &job);
}
