#include "redis/filter/turns.h"

#include "redis/filter/succession.h"

enum { LONGEST_PAUSE_MS = 20 };

/* What the script answers in place of room. */
enum { USED_UP = 0, STILL_IN_USE = -1 }; /* and -2 if the record has changed */

/* ARGV: the ticket, the window, the table's period, and a count of keys. Then, to begin a turn: the
 * table's capacity, the age at which a turn counts as dead, and the record. Ending one answers 1 if
 * the period is over. */
static const char turn_script[] =
    "local function call(command, ...) return redis.call(command, KEYS[1], ...) end\n"
    "local mine, window, period, keys = 'adding:' .. ARGV[1], ARGV[2] + 0, ARGV[3], ARGV[4] + 0\n"
    "local time = redis.call('TIME')\n"
    "local now = time[1] * 1000 + math.floor(time[2] / 1000)\n"
    "local over = window > 0 and now >= (period + 1) * window\n"
    "if #ARGV == 4 then\n"
    "  if call('HDEL', mine) == 1 and keys > 0 then call('HINCRBY', 'taken', -keys) end\n"
    "  return over and 1 or 0\n"
    "end\n"
    "if call('HGET', 'filter') ~= ARGV[7] then return -2 end\n"
    "if window == 0 then keys = math.min(keys, ARGV[5] - (call('HGET', 'taken') or 0)) end\n"
    "if not over and keys > 0 then\n"
    "  call('HSET', mine, now)\n"
    "  if window == 0 then call('HINCRBY', 'taken', keys) end\n"
    "  return keys\n"
    "end\n"
    "for _, field in ipairs(call('HKEYS')) do\n"
    "  if field ~= mine and field:find('^adding:') then\n"
    "    if math.abs(now - call('HGET', field)) < ARGV[6] + 0 then return -1 end\n"
    "    call('HDEL', field)\n"
    "  end\n"
    "end\n"
    "return 0\n";

struct step {
    bloomline_redis *redis;
    uint64_t ticket;
    size_t keys;
    bool begins;
    long long answer;
};

static size_t encode(void *context, const struct blm_attempt *attempt) {
    const struct step *step = context;
    const struct blm_record *record = &step->redis->record;
    struct blm_resp *out = attempt->out;
    blm_resp_script(out, turn_script, attempt->key, step->begins ? 7 : 4);
    blm_resp_hex(out, step->ticket);
    blm_resp_number(out, record->window);
    blm_resp_number(out, blm_newest_table(record)->number);
    blm_resp_number(out, step->keys);
    if (!step->begins) return 0;
    const uint32_t timeout = step->redis->cluster.access.timeout_ms;
    char line[BLM_RECORD_SIZE];
    blm_record_format(record, line);
    blm_resp_number(out, blm_newest_table(record)->capacity);
    blm_resp_number(out, record->window ? blm_min(record->window, timeout) : timeout);
    blm_resp_text(out, line);
    return 0;
}

static bloomline_status accept_answer(void *context, size_t request, redisReply *const *replies) {
    (void)request;
    struct step *step = context;
    step->answer = replies[0]->integer;
    if (replies[0]->type == REDIS_REPLY_INTEGER) return BLOOMLINE_OK;
    return blm_catalog_wrong_reply(step->redis, replies[0]);
}

bloomline_status blm_turn_begin(bloomline_redis *redis, struct blm_turn *turn, size_t wanted) {
    *turn = (struct blm_turn){0};
    bloomline_status status = blm_redis_draw(redis, &turn->ticket);
    struct step step = {redis, turn->ticket, wanted, true, STILL_IN_USE};
    for (size_t pause = 0; !status && step.answer == STILL_IN_USE; pause++) {
        if (pause) poll(NULL, 0, (int)blm_min(pause, LONGEST_PAUSE_MS));
        status = blm_catalog_ask(&step, encode, accept_answer);
    }
    if (status) return status;
    if (step.answer == USED_UP) return blm_make_next_table(redis);
    if (step.answer < 0) return blm_catalog_refresh(redis);
    turn->room = blm_min((size_t)step.answer, wanted);
    return BLOOMLINE_OK;
}

bloomline_status blm_turn_end(bloomline_redis *redis, const struct blm_turn *turn, size_t unused,
                              bool *overtaken) {
    struct step step = {.redis = redis, .ticket = turn->ticket, .keys = unused};
    const bloomline_status status = blm_catalog_ask(&step, encode, accept_answer);
    if (overtaken) *overtaken = step.answer != 0;
    return status;
}

void blm_turn_abandon(bloomline_redis *redis, const struct blm_turn *turn,
                      bloomline_status status) {
    const struct blm_fault cause = *blm_redis_fault(redis);
    if (!blm_out_of_reach(status)) blm_turn_end(redis, turn, 0, NULL);
    *blm_redis_fault(redis) = cause;
}
