#include "redis/filter/transfer.h"

#include "redis/filter/shard.h"
#include "redis/filter/source.h"
#include "redis/filter/tables.h"

/* Of a push's bits, this much is held at a time. */
enum { PIECE_SIZE = 6 << 20 };

/* Request i is for shard `first` + i, and any after those is for the catalog. */
struct transfer {
    bloomline_redis *redis;
    const struct blm_shared_table *table;
    size_t first, shards;

    const uint8_t *bits; /* of these shards; NULL writes them empty */
    uint64_t lifetime;

    bloomline_filter *target; /* NULL reads only the markers */
    uint64_t offset;          /* in the target */
    size_t size;              /* of the bits to read, which may end inside a shard */
};

static void name_key(void *context, size_t request, char out[BLM_KEY_SIZE]) {
    const struct transfer *transfer = context;
    if (request < transfer->shards)
        blm_shard_key(transfer->redis->name, transfer->table->id, transfer->first + request, out);
    else
        blm_catalog_key(transfer->redis->name, out);
}

/* ---- Reading ---- */

/* The bytes to read from a shard that is not wanted whole; otherwise 0. */
static size_t part_wanted(const struct transfer *transfer, size_t shard) {
    if (!transfer->target || blm_shard_offset(transfer->table, shard + 1) <= transfer->size)
        return 0;
    return transfer->size - blm_shard_offset(transfer->table, shard);
}

static size_t encode_read(void *context, const struct blm_attempt *attempt) {
    const struct transfer *transfer = context;
    if (attempt->request == transfer->shards) return blm_catalog_encode_read(attempt);
    const struct blm_shard shard = {transfer->redis, transfer->table, attempt->request};
    const size_t part = part_wanted(transfer, shard.index);
    if (part) blm_shard_encode_range(attempt, 0, part);
    return part + blm_shard_encode_read(shard, attempt, transfer->target && !part);
}

static bloomline_status accept_read(void *context, size_t request, redisReply *const *replies) {
    const struct transfer *transfer = context;
    if (request == transfer->shards) return blm_catalog_confirm(transfer->redis, replies[0]);
    const struct blm_shard shard = {transfer->redis, transfer->table, request};
    const size_t part = part_wanted(transfer, request);
    bloomline_status status =
        blm_shard_check_read(shard, replies[part != 0], transfer->target && !part);
    if (!status && part) status = blm_shard_check_size(shard, replies[0], part);
    if (status || !transfer->target) return status;
    status = bloomline_import_bits(
        transfer->target, transfer->offset + blm_shard_offset(shard.table, request),
        replies[0]->str, part ? part : blm_shard_size(shard.table, request));
    return status ? blm_redis_refuse(transfer->redis, status) : BLOOMLINE_OK;
}

static bloomline_status read_shards(struct transfer transfer, bool confirms) {
    const struct blm_job job = {.context = &transfer,
                                .requests = transfer.shards + confirms,
                                .name_key = name_key,
                                .encode = encode_read,
                                .accept = accept_read};
    return blm_exchange(&transfer.redis->cluster, &job);
}

bloomline_status blm_read_table(bloomline_redis *redis, const struct blm_shared_table *table,
                                size_t size, bloomline_filter *target, uint64_t offset) {
    const size_t shards = (size - 1) / (table->shard_blocks * BLM_BLOCK_SIZE) + 1;
    return read_shards((struct transfer){redis, table, .shards = shards, .target = target,
                                         .offset = offset, .size = size},
                       true);
}

bloomline_status blm_check_table(bloomline_redis *redis, const struct blm_shared_table *table) {
    return read_shards((struct transfer){redis, table, .shards = blm_shard_count(table)}, false);
}

static bloomline_status check_live_tables(bloomline_redis *redis, void *unused) {
    (void)unused;
    bloomline_status status = BLOOMLINE_OK;
    for (size_t i = blm_first_live_table(redis); !status && i < redis->record.table_count; i++)
        status = blm_check_table(redis, &redis->record.tables[i]);
    return status ? status : blm_catalog_refresh(redis);
}

bloomline_status blm_check_shards(bloomline_redis *redis, void *unused) {
    return blm_tables_run(redis, check_live_tables, unused);
}

/* ---- Writing ---- */

/* Neither command can erase an add if it arrives late, from a connection that was given up. */
static size_t encode_write(void *context, const struct blm_attempt *attempt) {
    const struct transfer *transfer = context;
    const struct blm_shared_table *table = transfer->table;
    const size_t shard = transfer->first + attempt->request, size = blm_shard_size(table, shard);
    char marker[BLM_MARKER_LENGTH + 1];
    blm_shard_marker(table, shard, marker);
    struct blm_resp *out = attempt->out;
    blm_resp_command(out, transfer->bits ? "SET" : "SETRANGE", 3);
    blm_resp_text(out, attempt->key);
    if (transfer->bits) {
        const uint8_t *bits = transfer->bits + blm_shard_offset(table, attempt->request);
        uint8_t *value = blm_resp_blank(out, size + BLM_MARKER_LENGTH);
        if (value) memcpy(mempcpy(value, bits, size), marker, BLM_MARKER_LENGTH);
        blm_resp_text(out, "NX");
        return 0;
    }
    blm_resp_number(out, size);
    blm_resp_text(out, marker);
    if (transfer->lifetime) {
        blm_resp_command(out, "PEXPIRE", 2);
        blm_resp_text(out, attempt->key);
        blm_resp_number(out, transfer->lifetime);
    }
    return size; /* the server clears this much, so it counts against the wave */
}

static bloomline_status write_piece(struct transfer *piece, struct blm_push_source *source) {
    if (source) {
        const size_t size = blm_shard_offset(piece->table, piece->first + piece->shards) -
                            blm_shard_offset(piece->table, piece->first);
        uint8_t *bits = blm_vector_reuse(&piece->redis->scratch, size);
        if (!bits) return blm_redis_refuse(piece->redis, BLOOMLINE_ERROR_MEMORY);
        const bloomline_status status = blm_push_source_read(source, bits, size);
        if (status) return status;
        piece->bits = bits;
    }
    const struct blm_job job = {.context = piece,
                                .requests = piece->shards,
                                .writes = true,
                                .name_key = name_key,
                                .encode = encode_write};
    return blm_exchange(&piece->redis->cluster, &job);
}

bloomline_status blm_write_shards(bloomline_redis *redis, const struct blm_record *record,
                                  struct blm_push_source *source) {
    const size_t most = PIECE_SIZE / (record->shard_blocks * BLM_BLOCK_SIZE);
    bloomline_status status = BLOOMLINE_OK;
    for (size_t i = 0; !status && i < record->table_count; i++) {
        struct transfer piece = {redis, &record->tables[i],
                                 .lifetime = blm_table_lifetime(redis, record)};
        for (; !status && piece.first < blm_shard_count(piece.table); piece.first += most) {
            piece.shards = blm_min(most, blm_shard_count(piece.table) - piece.first);
            status = write_piece(&piece, source);
        }
        if (!status && source) status = blm_push_source_end_table(source, i);
    }
    for (size_t i = 0; !status && i < record->table_count; i++)
        status = blm_check_table(redis, &record->tables[i]);
    /* With a short window, the first table may have expired already. */
    if (status == BLOOMLINE_ERROR_DATA_LOST && record->window && !blm_catalog_read_clock(redis) &&
        record->tables->number + 1 < redis->now / record->window)
        return BLOOMLINE_OK;
    return status;
}
