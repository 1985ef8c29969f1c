/* Deleting the tables that the catalog lists as retired. */
#ifndef BLM_REDIS_SWEEP_H
#define BLM_REDIS_SWEEP_H

#include "redis/filter/handle.h"

/* A table stays listed until its shards are gone, so any client can finish a failed sweep. */
bloomline_status blm_sweep(bloomline_redis *redis);

/* For a table that does not serve. Leaves the catalog alone. */
bloomline_status blm_delete_shards(bloomline_redis *redis, uint64_t id, size_t shards);

/* The encode of a job that deletes its keys. */
size_t blm_encode_unlink(void *context, const struct blm_attempt *attempt);

#endif
