/* Reading a shard, and knowing that what came back is the shard. */
#ifndef BLM_REDIS_SHARD_H
#define BLM_REDIS_SHARD_H

#include "redis/filter/handle.h"

struct blm_shard {
    bloomline_redis *redis;
    const struct blm_shared_table *table;
    size_t index;
};

void blm_shard_encode_range(const struct blm_attempt *attempt, size_t offset, size_t size);

/* Reads the marker, after all the bits or none. Returns the size of the reply. */
size_t blm_shard_encode_read(struct blm_shard shard, const struct blm_attempt *attempt,
                             bool with_bits);

/* Checks the reply to that. The marker ends the shard, so it vouches for the length too. */
bloomline_status blm_shard_check_read(struct blm_shard shard, const redisReply *reply,
                                      bool with_bits);

/* Checks that a reply is exactly `size` bytes of text. */
bloomline_status blm_shard_check_size(struct blm_shard shard, const redisReply *reply, size_t size);

bloomline_status blm_shard_lost(struct blm_shard shard);

#endif
