/* The catalog is the one hash that says which generation serves a name, and which tables of shards
 * are being written or are left to delete. Every change to it is atomic. */
#ifndef BLM_REDIS_CATALOG_H
#define BLM_REDIS_CATALOG_H

#include "redis/filter/handle.h"

/* The name_key of a job on the catalog alone, whose context must begin with the handle. */
void blm_catalog_name_key(void *context, size_t request, char out[BLM_KEY_SIZE]);

/* Runs such a job, of one request that may be repeated and waits for no replica. */
bloomline_status blm_catalog_ask(void *context, blm_encoder *encode, blm_acceptor *accept);

/* Each writes a message and returns its status. */
bloomline_status blm_catalog_not_found(bloomline_redis *redis);
bloomline_status blm_catalog_wrong_reply(bloomline_redis *redis, const redisReply *reply);

/* Runs `work` on redis->record, and again from the start whenever it fails because a push has
 * replaced the filter. */
typedef bloomline_status blm_filter_work(bloomline_redis *redis, void *context);
bloomline_status blm_catalog_run(bloomline_redis *redis, blm_filter_work *work, void *context);

/* Brings the handle's tables, and its `now` or `taken`, up to date. Fails with a conflict if
 * another generation serves. */
bloomline_status blm_catalog_refresh(bloomline_redis *redis);

/* Reads only `now`, and needs no filter. The catalog's server keeps the time for all. */
bloomline_status blm_catalog_read_clock(bloomline_redis *redis);

/* A request for other jobs to carry. It fails unless redis->record still serves, since a push that
 * dies just after its switch leaves the old shards looking whole. */
size_t blm_catalog_encode_read(const struct blm_attempt *attempt);
bloomline_status blm_catalog_confirm(bloomline_redis *redis, const redisReply *reply);

typedef void blm_field_visitor(void *context, const char *field, const char *value);
bloomline_status blm_catalog_list(bloomline_redis *redis, blm_field_visitor *visit, void *context);

/* With record->pushed, a step displaces what is there. Without, it yields to a serving filter. */
enum blm_catalog_step {
    BLM_CATALOG_STAGE,   /* announces a generation before its shards are written */
    BLM_CATALOG_PUBLISH, /* makes it serve, if it is still staged, and retires the one before */
    BLM_CATALOG_ABANDON, /* retires it, unless it serves; done unless another had retired it */
    BLM_CATALOG_DROP     /* retires everything; done if there was a filter */
};

enum blm_catalog_outcome {
    BLM_CATALOG_NOT_DONE,
    BLM_CATALOG_DONE,
    /* These two come only from abandoning, when the whole catalog is gone. */
    BLM_CATALOG_GONE, /* from a server that has never evicted a key */
    BLM_CATALOG_MAYBE_EVICTED
};

/* *outcome is set once the server has answered. `taken` is for a scalable filter's newest table. */
bloomline_status blm_catalog_change(bloomline_redis *redis, enum blm_catalog_step step,
                                    const struct blm_record *record, uint64_t taken,
                                    enum blm_catalog_outcome *outcome);

#endif
