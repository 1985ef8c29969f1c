/* What a bloomline_redis holds. */
#ifndef BLM_REDIS_HANDLE_H
#define BLM_REDIS_HANDLE_H

#include "redis/filter/record.h"
#include "redis/transport/exchange.h"

struct bloomline_redis {
    struct blm_cluster cluster;
    char name[BLM_NAME_SIZE]; /* escaped */
    uint64_t shard_blocks;    /* for new filters */
    bool attached;            /* `record` is what the server last had */
    struct blm_record record;
    uint64_t now;   /* with a window: the server's time in milliseconds, as last read */
    uint64_t taken; /* scalable: the keys that the newest table has taken, as last read */
    uint64_t lost;  /* the number of the table that last lacked a shard */
    struct {
        uint64_t added;      /* keys, since the last sample */
        int64_t due;         /* other clients fill it too, so time alone is a reason to look */
        uint64_t overfilled; /* the generation that has been reported */
    } watch;
    /* For a chunk of keys, and for its probes or a push's bits. They are kept, because fresh pages
     * cost as much as a dense batch. */
    struct blm_vector chunk, scratch;
};

static inline struct blm_fault *blm_redis_fault(bloomline_redis *redis) {
    return &redis->cluster.access.fault;
}

/* A fault about the filter, rather than about a server. */
#define BLM_FILTER_FAULT(redis, status, format, ...)                                               \
    BLM_FAULT(blm_redis_fault(redis), status, "filter '%.120s': " format, (redis)->name,           \
              __VA_ARGS__)

/* Makes the vector `size` bytes long, whatever it held. NULL if there is no memory. */
static inline void *blm_vector_reuse(struct blm_vector *vector, size_t size) {
    vector->size = 0;
    return blm_vector_extend(vector, size);
}

/* Names a generation or a call. */
bloomline_status blm_redis_draw(bloomline_redis *redis, uint64_t *out);

/* Every public call ends with one of these two. This one clears what retries left. */
static inline bloomline_status blm_redis_finish(bloomline_redis *redis, bloomline_status status) {
    if (!status) blm_redis_fault(redis)->text[0] = 0;
    return status;
}

/* For a failure that has no message yet. `redis` may be NULL. */
static inline bloomline_status blm_redis_refuse(bloomline_redis *redis, bloomline_status status) {
    return redis ? blm_fault_plain(blm_redis_fault(redis), status) : status;
}

#endif
