/* Batches: keys are hashed a window at a time, and their probes grouped into a request a shard. */
#include <stdlib.h>

#include "redis/catalog.h"
#include "redis/probes.h"
#include "support/bitmap.h"

/* Sets the client's memory: 24 bytes a probe. A dense window moves the whole filter once. */
enum { WINDOW_PROBES = 1 << 20 };

struct batch {
    bloomline_redis *redis;
    bloomline_keys keys;
    bool adds;
    uint64_t *bitmap;    /* or NULL */
    size_t finished;     /* keys, from the first */
    uint64_t generation; /* of the filter that they were finished on */

    /* The window, in the handle's scratch memory. */
    size_t count;
    uint64_t *answers; /* its part of `bitmap` */
    uint64_t *hashes;
    struct blm_probe *probes; /* by shard */
    uint32_t *ends;           /* of each shard's probes */
    uint32_t *shards;         /* those with probes; request i + 1 is for shards[i] */
    size_t shard_count;
};

static bloomline_status reserve_window(struct batch *batch, size_t keys) {
    bloomline_redis *redis = batch->redis;
    const size_t probes = keys * redis->record.probes, shards = blm_shard_count(&redis->record);
    const size_t size =
        keys * sizeof(uint64_t) + probes * sizeof(struct blm_probe) + 2 * shards * sizeof(uint32_t);
    if (redis->scratch_size < size) {
        free(redis->scratch);
        redis->scratch = malloc(size);
        redis->scratch_size = redis->scratch ? size : 0;
    }
    if (!redis->scratch) return blm_redis_refuse(redis, BLOOMLINE_ERROR_MEMORY);
    batch->hashes = redis->scratch;
    batch->probes = (struct blm_probe *)(batch->hashes + keys);
    batch->ends = (uint32_t *)(batch->probes + probes);
    batch->shards = batch->ends + shards;
    return BLOOMLINE_OK;
}

/* ---- Grouping, by a counting sort ---- */

/* Visits `depth` blocks of each key that `wanted` (or NULL) selects, to count or to place them. */
BLM_INLINE void scan_probes(struct batch *batch, const uint64_t *wanted, size_t depth, bool place) {
    const uint64_t blocks = batch->redis->record.blocks;
    const uint32_t shard_blocks = (uint32_t)batch->redis->record.shard_blocks;
    const size_t count = batch->count;
    for (uint32_t key = 0; key < count; key++) {
        if (wanted && !blm_bit(wanted, key)) continue;
        uint64_t hash = batch->hashes[key];
        for (size_t i = 0; i < depth; i++, hash = blm_next_hash(hash)) {
            const uint32_t block = (uint32_t)blm_block_index(hash, blocks);
            const uint32_t at = batch->ends[block / shard_blocks]++;
            if (place)
                batch->probes[at] =
                    (struct blm_probe){blm_positions(hash), block % shard_blocks, key};
        }
    }
}

static void group_probes(struct batch *batch, const uint64_t *wanted, size_t depth) {
    const size_t shards = blm_shard_count(&batch->redis->record);
    memset(batch->ends, 0, shards * sizeof *batch->ends);
    scan_probes(batch, wanted, depth, false);
    batch->shard_count = 0;
    for (uint32_t shard = 0, start = 0; shard < shards; shard++) {
        const uint32_t count = batch->ends[shard];
        if (count) batch->shards[batch->shard_count++] = shard;
        batch->ends[shard] = start;
        start += count;
    }
    scan_probes(batch, wanted, depth, true);
}

/* ---- Requests: the catalog's, then one for each shard ---- */

static struct blm_probes probes_of(const struct batch *batch, size_t request) {
    const size_t shard = batch->shards[request - 1], start = shard ? batch->ends[shard - 1] : 0;
    return (struct blm_probes){{batch->redis, &batch->redis->record, shard},
                               batch->probes + start,
                               batch->ends[shard] - start,
                               batch->answers};
}

static void name_key(void *context, size_t request, char out[BLM_KEY_SIZE]) {
    const struct batch *batch = context;
    const bloomline_redis *redis = batch->redis;
    if (request == 0)
        blm_catalog_key(redis->name, out);
    else
        blm_shard_key(redis->name, redis->record.generation, batch->shards[request - 1], out);
}

static size_t encode(void *context, const struct blm_attempt *attempt) {
    const struct batch *batch = context;
    if (attempt->request == 0) return blm_catalog_encode_read(attempt);
    const struct blm_probes probes = probes_of(batch, attempt->request);
    return batch->adds ? blm_probes_encode_add(&probes, attempt)
                       : blm_probes_encode_lookup(&probes, attempt);
}

static bloomline_status accept_replies(void *context, size_t request, redisReply *const *replies) {
    const struct batch *batch = context;
    if (request == 0) return blm_catalog_confirm(batch->redis, replies[0]);
    const struct blm_probes probes = probes_of(batch, request);
    return batch->adds ? blm_probes_accept_add(&probes, replies[0])
                       : blm_probes_accept_lookup(&probes, replies);
}

static bloomline_status exchange_probes(struct batch *batch, const uint64_t *wanted, size_t depth) {
    group_probes(batch, wanted, depth);
    const struct blm_job job = {.context = batch,
                                .requests = 1 + batch->shard_count,
                                .writes = batch->adds,
                                .unrepeatable = batch->adds && batch->bitmap,
                                .name_key = name_key,
                                .encode = encode,
                                .accept = accept_replies};
    return blm_exchange(&batch->redis->cluster, &job);
}

/* ---- Windows ---- */

/* A sparse lookup reads a key's next block only if it passed the last, so a miss costs one read.
 * That is not worth a round trip for a handful of keys, nor when whole shards come anyway. */
static bool goes_block_by_block(const struct batch *batch) {
    enum { HANDFUL = 32 };
    return !batch->adds && batch->count > HANDFUL &&
           batch->count * BLM_DENSE_READ_BLOCKS < batch->redis->record.blocks;
}

static bloomline_status run_window(struct batch *batch) {
    const size_t probes = batch->redis->record.probes;
    if (batch->answers) blm_bitmap_set_from(batch->answers, 0, batch->count);
    if (!goes_block_by_block(batch)) return exchange_probes(batch, NULL, probes);
    for (size_t probe = 1;; probe++) {
        const bloomline_status status = exchange_probes(batch, batch->answers, 1);
        if (status || probe == probes || !blm_bitmap_count(batch->answers, batch->count))
            return status;
        for (size_t i = 0; i < batch->count; i++)
            batch->hashes[i] = blm_next_hash(batch->hashes[i]);
    }
}

static bloomline_status hash_window(struct batch *batch) {
    const bloomline_keys keys = bloomline_keys_slice(batch->keys, batch->finished, batch->count);
    const bloomline_status status =
        bloomline_hash_batch(keys, batch->redis->record.seed, batch->hashes);
    if (!status) return BLOOMLINE_OK;
    return BLM_FILTER_FAULT(batch->redis, status, "%s",
                            status == BLOOMLINE_ERROR_MISMATCH
                                ? "the hashes were made with another seed"
                                : "the view of the keys is bad");
}

static bloomline_status run_windows(bloomline_redis *redis, void *context) {
    struct batch *batch = context;
    /* Whole words of the bitmap. */
    const size_t window = WINDOW_PROBES / redis->record.probes / 64 * 64;
    batch->finished = 0;
    batch->generation = redis->record.generation;
    bloomline_status status = reserve_window(batch, blm_min(window, batch->keys.count));
    if (status) return status;
    do {
        batch->count = blm_min(window, batch->keys.count - batch->finished);
        batch->answers = batch->bitmap ? batch->bitmap + batch->finished / 64 : NULL;
        if ((status = hash_window(batch)) || (status = run_window(batch))) return status;
        batch->finished += batch->count;
    } while (batch->finished < batch->keys.count);
    return BLOOMLINE_OK;
}

static bloomline_status run_batch(struct batch batch, bool needs_bitmap, size_t *finished) {
    const bool usable = batch.redis && (batch.bitmap || !needs_bitmap || !batch.keys.count);
    const bloomline_status status = usable
                                        ? blm_catalog_run(batch.redis, run_windows, &batch)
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
