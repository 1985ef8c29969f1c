/* The stored format: a filter's parameters, and the names and markers of its keys.
 * docs/format-redis.md specifies it. */
#ifndef BLM_REDIS_RECORD_H
#define BLM_REDIS_RECORD_H

#include "bloomline.h"
#include "redis/transport/resp.h"
#include "support/layout.h"

enum {
    BLM_MAX_NAME = 200,
    BLM_NAME_SIZE = 3 * BLM_MAX_NAME + 1,
    BLM_MAX_SHARED_TABLES = 40,
    BLM_RECORD_SIZE = 384 + 72 * BLM_MAX_SHARED_TABLES,
    BLM_MARKER_LENGTH = 25,
    /* With its marker and the server's header, a shard then just fits a 2 MiB allocation. */
    BLM_DEFAULT_SHARD_BLOCKS = (1 << 15) - 1,
    BLM_MAX_SHARD_BLOCKS = 1 << 16,
    BLM_MAX_SHARDS = 1 << 18
};

_Static_assert(BLM_NAME_SIZE + 64 <= BLM_KEY_SIZE, "a key holds a name and its suffixes");

/* The scripts count in doubles, which hold sums of these exactly. */
#define BLM_MAX_SHARED_COUNT (UINT64_C(1) << 48)

/* One blocked filter, in shards. The blocked kind has one table, the scalable kind one for each
 * stage, and the rotating kind one for each of the last two periods that had an add. */
struct blm_shared_table {
    uint64_t id;     /* in its shards' keys and markers */
    uint64_t number; /* of its stage or its period */
    uint64_t capacity;
    uint64_t blocks;
    uint64_t probes;
    uint64_t shard_blocks;
};

struct blm_record {
    uint64_t generation;
    uint64_t pushed; /* 1, or 0 if it was created empty */
    uint64_t capacity;
    uint64_t fpr_bits; /* of a double */
    uint64_t seed;
    uint64_t shard_blocks;
    uint64_t window; /* in milliseconds; only the rotating kind has one */
    bloomline_kind kind;
    bloomline_key_type key_type;
    char columns[BLOOMLINE_MAX_COLUMNS_TEXT + 1];
    size_t table_count;
    struct blm_shared_table tables[BLM_MAX_SHARED_TABLES]; /* from the oldest */
};

/* Appends a table of this number, capacity, blocks and probes. Fails if there is no room. */
bool blm_record_append(struct blm_record *record, struct blm_shared_table table);

bool blm_record_is_usable(const struct blm_record *record);
void blm_record_format(const struct blm_record *record, char out[BLM_RECORD_SIZE]);
bloomline_status blm_record_parse(struct blm_record *out, const char *text, size_t size);

static inline double blm_record_fpr(const struct blm_record *record) {
    double fpr;
    memcpy(&fpr, &record->fpr_bits, sizeof fpr);
    return fpr;
}

/* The one that takes adds. */
static inline const struct blm_shared_table *blm_newest_table(const struct blm_record *record) {
    return &record->tables[record->table_count - 1];
}

static inline size_t blm_shard_count(const struct blm_shared_table *table) {
    return (table->blocks + table->shard_blocks - 1) / table->shard_blocks;
}

/* Where a shard's bits begin within the table, in bytes. */
static inline size_t blm_shard_offset(const struct blm_shared_table *table, size_t shard) {
    return blm_min(shard * table->shard_blocks, table->blocks) * BLM_BLOCK_SIZE;
}

/* Bytes of bits. The marker follows them. */
static inline size_t blm_shard_size(const struct blm_shared_table *table, size_t shard) {
    return blm_shard_offset(table, shard + 1) - blm_shard_offset(table, shard);
}

void blm_shard_marker(const struct blm_shared_table *table, size_t shard,
                      char out[BLM_MARKER_LENGTH + 1]);

/* Fails on an empty or overlong name. The key functions take the escaped form. */
bool blm_redis_name_escape(const char *name, char out[BLM_NAME_SIZE]);
void blm_catalog_key(const char *name, char out[BLM_KEY_SIZE]);
void blm_shard_key(const char *name, uint64_t id, size_t shard, char out[BLM_KEY_SIZE]);

void blm_claims_key(const char *name, uint64_t id, char out[BLM_KEY_SIZE]);

/* A pattern for SCAN. It matches all keys of the name, and some of other names. */
void blm_key_pattern(const char *name, char out[BLM_KEY_SIZE]);

/* Whether `key` is a shard, a scratch key or the claims of this very name. */
bool blm_key_parse(const char *name, const char *key, uint64_t *id);

/* Reads a catalog field "retired:ID" and its value. */
bool blm_retired_parse(const char *field, const char *value, uint64_t *id, size_t *shards);

#endif
