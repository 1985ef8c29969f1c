#include "redis/filter/pass.h"

#include "redis/filter/catalog.h"
#include "redis/filter/claims.h"
#include "redis/filter/probes.h"
#include "support/bitmap.h"

struct pass {
    bloomline_redis *redis;
    const struct blm_shared_table *table;
    struct blm_hashes hashes;
    uint64_t *found; /* or NULL */
    bool adds;
    bool unrepeatable;
    size_t attempts;
    struct blm_claims *claims; /* while a test-and-add may have rivals */

    /* In the handle's scratch memory. */
    uint64_t *passed;         /* a bitmap of the keys that passed a probe */
    struct blm_probe *probes; /* by shard */
    uint32_t *ends;           /* of each shard's probes */
    uint32_t *shards;         /* those with probes; request i + 1 is for shards[i] */
    size_t shard_count;
};

static bloomline_status begin(struct pass *pass) {
    const size_t count = pass->hashes.count, words = BLOOMLINE_BITMAP_WORDS(count);
    const size_t probes = count * pass->table->probes, shards = blm_shard_count(pass->table);
    const size_t size = words * sizeof(uint64_t) + probes * sizeof(struct blm_probe) +
                        2 * shards * sizeof(uint32_t);
    pass->passed = blm_vector_reuse(&pass->redis->scratch, size);
    if (!pass->passed) return blm_redis_refuse(pass->redis, BLOOMLINE_ERROR_MEMORY);
    pass->probes = (struct blm_probe *)(pass->passed + words);
    pass->ends = (uint32_t *)(pass->probes + probes);
    pass->shards = pass->ends + shards;
    if (pass->found) blm_bitmap_set_from(pass->found, 0, count);
    return BLOOMLINE_OK;
}

/* ---- Grouping, by a counting sort ---- */

/* Visits the probes from `first` to before `end` of each key that has not missed yet, to count or
 * to place them. */
BLM_INLINE void scan_probes(struct pass *pass, size_t first, size_t end, bool place) {
    const uint64_t blocks = pass->table->blocks;
    const uint32_t shard_blocks = (uint32_t)pass->table->shard_blocks;
    const struct blm_hashes hashes = pass->hashes;
    for (uint32_t key = 0; key < hashes.count; key++) {
        if (first && !blm_bit(pass->found, key)) continue;
        uint64_t hash = hashes.items[key];
        for (size_t i = 0; i < first; i++) hash = blm_next_hash(hash);
        for (size_t i = first; i < end; i++, hash = blm_next_hash(hash)) {
            const uint32_t block = (uint32_t)blm_block_index(hash, blocks);
            const uint32_t at = pass->ends[block / shard_blocks]++;
            if (place)
                pass->probes[at] =
                    (struct blm_probe){blm_positions(hash), block % shard_blocks, key};
        }
    }
}

static void group_probes(struct pass *pass, size_t first, size_t end) {
    const size_t shards = blm_shard_count(pass->table);
    memset(pass->ends, 0, shards * sizeof *pass->ends);
    scan_probes(pass, first, end, false);
    pass->shard_count = 0;
    for (uint32_t shard = 0, start = 0; shard < shards; shard++) {
        const uint32_t count = pass->ends[shard];
        if (count) pass->shards[pass->shard_count++] = shard;
        pass->ends[shard] = start;
        start += count;
    }
    scan_probes(pass, first, end, true);
}

/* ---- Requests: the catalog's, then one for each shard ---- */

static struct blm_probes probes_of(const struct pass *pass, size_t request) {
    const size_t shard = pass->shards[request - 1], start = shard ? pass->ends[shard - 1] : 0;
    return (struct blm_probes){{pass->redis, pass->table, shard},
                               pass->probes + start,
                               pass->ends[shard] - start,
                               pass->found,
                               pass->claims ? pass->passed : NULL};
}

static void name_key(void *context, size_t request, char out[BLM_KEY_SIZE]) {
    const struct pass *pass = context;
    if (request == 0)
        blm_catalog_key(pass->redis->name, out);
    else
        blm_shard_key(pass->redis->name, pass->table->id, pass->shards[request - 1], out);
}

static size_t encode(void *context, const struct blm_attempt *attempt) {
    struct pass *pass = context;
    if (attempt->request == 0) {
        const size_t size = blm_catalog_encode_read(attempt);
        if (pass->claims) blm_claims_open_in_passing(pass->claims, attempt->out);
        return size;
    }
    pass->attempts++;
    const struct blm_probes probes = probes_of(pass, attempt->request);
    return pass->adds ? blm_probes_encode_add(&probes, attempt)
                      : blm_probes_encode_lookup(&probes, attempt);
}

static bloomline_status accept_replies(void *context, size_t request, redisReply *const *replies) {
    const struct pass *pass = context;
    if (request == 0) return blm_catalog_confirm(pass->redis, replies[0]);
    const struct blm_probes probes = probes_of(pass, request);
    return pass->adds ? blm_probes_accept_add(&probes, replies[0])
                      : blm_probes_accept_lookup(&probes, replies);
}

static bloomline_status exchange_probes(struct pass *pass, size_t first, size_t end) {
    group_probes(pass, first, end);
    const struct blm_job job = {.context = pass,
                                .requests = 1 + pass->shard_count,
                                .writes = pass->adds,
                                .unrepeatable = pass->unrepeatable,
                                .name_key = name_key,
                                .encode = encode,
                                .accept = accept_replies};
    return blm_exchange(&pass->redis->cluster, &job);
}

/* ---- Passes ---- */

/* A sparse lookup reads a key's next block only if it passed the last, so a miss costs one read.
 * That is not worth a round trip for a handful of keys, nor when whole shards come anyway. */
static bool goes_block_by_block(const struct blm_shared_table *table, size_t keys) {
    enum { HANDFUL = 32 };
    return keys > HANDFUL && keys * BLM_DENSE_READ_BLOCKS < table->blocks;
}

bloomline_status blm_table_look_up(bloomline_redis *redis, const struct blm_shared_table *table,
                                   struct blm_hashes hashes, uint64_t *found) {
    struct pass pass = {.redis = redis, .table = table, .hashes = hashes, .found = found};
    bloomline_status status = begin(&pass);
    if (status) return status;
    if (!goes_block_by_block(table, hashes.count)) return exchange_probes(&pass, 0, table->probes);
    for (size_t i = 0; !status && i < table->probes && blm_bitmap_count(found, hashes.count); i++)
        status = exchange_probes(&pass, i, i + 1);
    return status;
}

bloomline_status blm_table_add(bloomline_redis *redis, const struct blm_shared_table *table,
                               struct blm_hashes hashes, uint64_t *found, bool *repeated) {
    struct pass pass = {redis, table, hashes, found, .adds = true};
    bloomline_status status = begin(&pass);
    if (!status) status = exchange_probes(&pass, 0, table->probes);
    if (repeated) *repeated = pass.attempts > pass.shard_count;
    return status;
}

bloomline_status blm_table_test_and_add(bloomline_redis *redis,
                                        const struct blm_shared_table *table,
                                        struct blm_hashes hashes, uint64_t *found) {
    struct pass pass = {redis, table, hashes, found, .adds = true, .unrepeatable = true};
    bloomline_status status = begin(&pass);
    if (status) return status;
    if (!hashes.count || !blm_claims_needed(table)) return exchange_probes(&pass, 0, table->probes);

    struct blm_claims claims;
    if ((status = blm_claims_open(&claims, redis, table->id))) return status;
    pass.claims = &claims;
    blm_bitmap_clear(pass.passed, hashes.count);
    if ((status = exchange_probes(&pass, 0, table->probes)))
        blm_claims_abandon(&claims, status);
    else
        blm_claims_settle(&claims, hashes.items, hashes.count, pass.passed, found);
    return status;
}
