/* Batches: keys are hashed and sent a chunk at a time. */
#include <inttypes.h>

#include "redis/filter/catalog.h"
#include "redis/filter/chunk.h"
#include "support/bitmap.h"

struct batch {
    bloomline_redis *redis;
    bloomline_keys keys;
    bool adds;
    uint64_t *bitmap;    /* or NULL */
    size_t finished;     /* keys, from the first */
    uint64_t generation; /* of the filter that they were finished on */
};

static size_t first_set_bit(const uint64_t *bitmap) {
    size_t word = 0;
    while (!bitmap[word]) word++;
    return 64 * word + (size_t)__builtin_ctzll(bitmap[word]);
}

/* A key that is not of the filter's type ends the chunk before it, and sets *misfit. */
static bloomline_status hash_chunk(bloomline_redis *redis, bloomline_keys keys,
                                   struct blm_chunk *chunk, bool *misfit) {
    const struct blm_record *record = &redis->record;
    const bloomline_status status = bloomline_hash_typed(keys, record->key_type, record->seed,
                                                         chunk->hashes.items, chunk->found);
    *misfit = status == BLOOMLINE_ERROR_KEY_TYPE;
    chunk->hashes.count = *misfit ? first_set_bit(chunk->found) : keys.count;
    if (!status || *misfit) return BLOOMLINE_OK;
    if (status != BLOOMLINE_ERROR_MISMATCH)
        return BLM_FILTER_FAULT(redis, status, "%s", "the view of the keys is bad");
    return BLM_FILTER_FAULT(
        redis, status,
        "its keys are %s, with seed %" PRIu64
        ", and these keys or hashes are not, or are hashes of the register kind",
        bloomline_key_type_name(record->key_type), record->seed);
}

static bloomline_status run_chunks(bloomline_redis *redis, void *context) {
    struct batch *batch = context;
    const size_t limit = blm_chunk_limit(&redis->record);
    batch->finished = 0;
    batch->generation = redis->record.generation;
    struct blm_chunk chunk = {.adds = batch->adds};
    bloomline_status status = blm_chunk_reserve(redis, &chunk, blm_min(limit, batch->keys.count));
    if (status) return status;
    do {
        const size_t count = blm_min(limit, batch->keys.count - batch->finished);
        const bloomline_keys keys = bloomline_keys_slice(batch->keys, batch->finished, count);
        chunk.answers = batch->bitmap ? batch->bitmap + batch->finished / 64 : NULL;
        bool misfit;
        status = hash_chunk(redis, keys, &chunk, &misfit);
        if (status || (status = blm_chunk_run(redis, &chunk))) return status;
        batch->finished += chunk.hashes.count;
        if (batch->adds) redis->watch.added += chunk.hashes.count;
        if (misfit)
            return BLM_FILTER_FAULT(redis, BLOOMLINE_ERROR_KEY_TYPE,
                                    "key %zu of the batch (from 0) is not of its type, %s",
                                    batch->finished,
                                    bloomline_key_type_name(redis->record.key_type));
    } while (batch->finished < batch->keys.count);
    return BLOOMLINE_OK;
}

static bloomline_status run_batch(struct batch batch, bool needs_bitmap, size_t *finished) {
    const bool usable = batch.redis && (batch.bitmap || !needs_bitmap || !batch.keys.count);
    const bloomline_status status = usable
                                        ? blm_catalog_run(batch.redis, run_chunks, &batch)
                                        : blm_redis_refuse(batch.redis, BLOOMLINE_ERROR_ARGUMENT);
    /* What went into a filter that has since vanished or been replaced is not stored. */
    if (status && batch.finished &&
        (!batch.redis->attached || batch.redis->record.generation != batch.generation))
        batch.finished = 0;
    if (status && batch.bitmap) blm_bitmap_set_from(batch.bitmap, batch.finished, batch.keys.count);
    if (finished) *finished = batch.finished;
    return status;
}

bloomline_status bloomline_redis_add_batch(bloomline_redis *redis, bloomline_keys keys,
                                           size_t *stored) {
    return run_batch((struct batch){.redis = redis, .keys = keys, .adds = true}, false, stored);
}

bloomline_status bloomline_redis_contains_batch(bloomline_redis *redis, bloomline_keys keys,
                                                uint64_t *bitmap, size_t *hits) {
    const bloomline_status status =
        run_batch((struct batch){.redis = redis, .keys = keys, .bitmap = bitmap}, true, NULL);
    if (hits) *hits = bitmap ? blm_bitmap_count(bitmap, keys.count) : keys.count;
    return status;
}

bloomline_status bloomline_redis_test_and_add_batch(bloomline_redis *redis, bloomline_keys keys,
                                                    uint64_t *bitmap, size_t *stored) {
    return run_batch((struct batch){.redis = redis, .keys = keys, .adds = true, .bitmap = bitmap},
                     true, stored);
}
