/* What each kind does with a chunk of a batch: the passes that it makes over its tables. */
#ifndef BLM_REDIS_CHUNK_H
#define BLM_REDIS_CHUNK_H

#include "redis/filter/pass.h"

struct blm_chunk {
    struct blm_hashes hashes;
    bool adds;
    uint64_t *answers; /* NULL for a plain add */
    uint64_t *found;   /* a bitmap to work in */

    /* With several tables: the keys that none has had so far, and their indexes in the chunk. */
    struct blm_hashes unseen;
    uint32_t *places;
};

/* The most keys of a chunk, in whole words of a bitmap. */
size_t blm_chunk_limit(const struct blm_record *record);

/* Gives the chunk the handle's memory for this many keys. */
bloomline_status blm_chunk_reserve(bloomline_redis *redis, struct blm_chunk *chunk, size_t keys);

bloomline_status blm_chunk_run(bloomline_redis *redis, struct blm_chunk *chunk);

#endif
