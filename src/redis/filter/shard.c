#include "redis/filter/shard.h"

void blm_shard_encode_range(const struct blm_attempt *attempt, size_t offset, size_t size) {
    blm_resp_command(attempt->out, "GETRANGE", 3);
    blm_resp_text(attempt->out, attempt->key);
    blm_resp_number(attempt->out, offset);
    blm_resp_number(attempt->out, offset + size - 1);
}

size_t blm_shard_encode_read(struct blm_shard shard, const struct blm_attempt *attempt,
                             bool with_bits) {
    const size_t size = blm_shard_size(shard.table, shard.index);
    const size_t bits = with_bits ? size : 0;
    /* One byte more shows a value that is too long. */
    blm_shard_encode_range(attempt, size - bits, bits + BLM_MARKER_LENGTH + 1);
    return bits + BLM_MARKER_LENGTH;
}

bloomline_status blm_shard_lost(struct blm_shard shard) {
    shard.redis->lost = shard.table->number;
    return BLM_FILTER_FAULT(shard.redis, BLOOMLINE_ERROR_DATA_LOST,
                            "shard %zu of %zu is lost: evicted, expired, deleted or replaced",
                            shard.index, blm_shard_count(shard.table));
}

bloomline_status blm_shard_check_read(struct blm_shard shard, const redisReply *reply,
                                      bool with_bits) {
    const size_t bits = with_bits ? blm_shard_size(shard.table, shard.index) : 0;
    char marker[BLM_MARKER_LENGTH + 1];
    blm_shard_marker(shard.table, shard.index, marker);
    const bool intact = reply->type == REDIS_REPLY_STRING &&
                        reply->len == bits + BLM_MARKER_LENGTH &&
                        memcmp(reply->str + bits, marker, BLM_MARKER_LENGTH) == 0;
    return intact ? BLOOMLINE_OK : blm_shard_lost(shard);
}

bloomline_status blm_shard_check_size(struct blm_shard shard, const redisReply *reply,
                                      size_t size) {
    if (reply->type == REDIS_REPLY_STRING && reply->len == size) return BLOOMLINE_OK;
    return BLM_FILTER_FAULT(shard.redis, BLOOMLINE_ERROR_SERVER,
                            "a short or wrong reply for shard %zu: %zu bytes, not %zu", shard.index,
                            (size_t)reply->len, size);
}
