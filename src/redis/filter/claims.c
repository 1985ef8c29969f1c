#include "redis/filter/claims.h"

#include <inttypes.h>
#include <stdio.h>

#include "support/bitmap.h"

/* A mailbox must fit a reply. One that a dead client left lasts for LIFE_SECONDS. */
enum { LARGEST_MAILBOX = BLM_MAX_REPLY_SIZE - (64 << 10), LIFE_SECONDS = 60 };

/* A mailbox is a field, named for the time when it was opened. ARGV: ours, the claims, the time
 * before which a mailbox is dead, and the most bytes that one may hold. */
static const char settle_script[] =
    "local mine, claims, oldest, most = unpack(ARGV)\n"
    "local function call(command, ...) return redis.call(command, KEYS[1], ...) end\n"
    "local mail = call('HGET', mine) or ''\n"
    "call('HDEL', mine)\n"
    "for _, other in ipairs(#claims > 0 and call('HKEYS') or {}) do\n"
    "  if (tonumber(other:match('^%d+')) or 0) < tonumber(oldest) then\n"
    "    call('HDEL', other)\n"
    "  elseif call('HSTRLEN', other) + #claims <= tonumber(most) then\n"
    "    call('HSET', other, call('HGET', other) .. claims)\n"
    "  end\n"
    "end\n"
    "return #claims > 0 and mail or ''\n";

static void name_key(void *context, size_t request, char out[BLM_KEY_SIZE]) {
    (void)request;
    memcpy(out, ((const struct blm_claims *)context)->key, BLM_KEY_SIZE);
}

/* ---- Opening ---- */

void blm_claims_open_in_passing(const struct blm_claims *claims, struct blm_resp *out) {
    if (claims->open) return;
    blm_resp_command(out, "HSETNX", 3);
    blm_resp_text(out, claims->key);
    blm_resp_text(out, claims->mailbox);
    blm_resp_text(out, "");
    blm_resp_command(out, "PEXPIRE", 2);
    blm_resp_text(out, claims->key);
    blm_resp_number(out, 1000 * LIFE_SECONDS);
}

static size_t encode_open(void *context, const struct blm_attempt *attempt) {
    blm_claims_open_in_passing(context, attempt->out);
    return 0;
}

bloomline_status blm_claims_open(struct blm_claims *claims, bloomline_redis *redis,
                                 uint64_t table_id) {
    *claims = (struct blm_claims){.redis = redis};
    uint64_t ticket;
    bloomline_status status = blm_redis_draw(redis, &ticket);
    if (status) return status;
    snprintf(claims->mailbox, sizeof claims->mailbox, "%" PRIu64 ":%016" PRIx64,
             (uint64_t)time(NULL), ticket);
    blm_claims_key(redis->name, table_id, claims->key);
    if (!redis->cluster.clustered) return BLOOMLINE_OK;
    const struct blm_job job = {
        .context = claims, .requests = 1, .name_key = name_key, .encode = encode_open};
    status = blm_exchange(&redis->cluster, &job);
    claims->open = true;
    return status;
}

/* ---- Settling ---- */

static size_t encode_settle(void *context, const struct blm_attempt *attempt) {
    const struct blm_claims *claims = context;
    struct blm_resp *out = attempt->out;
    blm_resp_script(out, settle_script, attempt->key, 4);
    blm_resp_text(out, claims->mailbox);
    uint8_t *to =
        blm_resp_blank(out, blm_bitmap_count(claims->doubtful, claims->count) * sizeof(uint64_t));
    BLM_FOR_EACH_BIT(i, claims->doubtful, to ? claims->count : 0) {
        to = mempcpy(to, &claims->hashes[i], sizeof(uint64_t));
    }
    blm_resp_number(out, blm_max((size_t)time(NULL), LIFE_SECONDS) - LIFE_SECONDS);
    blm_resp_number(out, LARGEST_MAILBOX);
    return 0;
}

static int by_value(const void *left, const void *right) {
    const uint64_t a = blm_load64(left), b = blm_load64(right);
    return (a > b) - (a < b);
}

static bloomline_status accept_mail(void *context, size_t request, redisReply *const *replies) {
    (void)request;
    const struct blm_claims *claims = context;
    const redisReply *mail = replies[0];
    const size_t count = mail->type == REDIS_REPLY_STRING ? mail->len / sizeof(uint64_t) : 0;
    if (!count) return BLOOMLINE_OK;
    qsort(mail->str, count, sizeof(uint64_t), by_value);
    BLM_FOR_EACH_BIT(i, claims->doubtful, claims->count) {
        const bool lost = bsearch(&claims->hashes[i], mail->str, count, sizeof(uint64_t), by_value);
        blm_set_bit_if(claims->seen, i, lost);
    }
    return BLOOMLINE_OK;
}

/* A failure is not the call's: its keys are in, and its answers err only towards "new". */
static void close_mailbox(struct blm_claims *claims) {
    const struct blm_fault cause = *blm_redis_fault(claims->redis);
    const struct blm_job job = {.context = claims,
                                .requests = 1,
                                .name_key = name_key,
                                .encode = encode_settle,
                                .accept = accept_mail};
    blm_exchange(&claims->redis->cluster, &job);
    *blm_redis_fault(claims->redis) = cause;
}

void blm_claims_settle(struct blm_claims *claims, const uint64_t *hashes, size_t count,
                       uint64_t *passed, uint64_t *seen) {
    for (size_t word = 0; word < BLOOMLINE_BITMAP_WORDS(count); word++) passed[word] &= ~seen[word];
    claims->hashes = hashes;
    claims->count = count;
    claims->doubtful = passed;
    claims->seen = seen;
    close_mailbox(claims);
}

void blm_claims_abandon(struct blm_claims *claims, bloomline_status status) {
    if (!blm_out_of_reach(status)) close_mailbox(claims);
}
