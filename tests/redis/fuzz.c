/* Everything read from a user or a server: URLs, names, redirects, records, maps and replies. */
#include "fuzz.h"

#include "redis/filter/catalog.h"
#include "redis/filter/probes.h"

static const struct blm_endpoint sender = {"sender", 1};

static void try_url(const char *text) {
    struct blm_redis_url url;
    if (blm_redis_url_parse(&url, text)) return;
    REQUIRE(*url.endpoint.host && (url.endpoint.port || *url.endpoint.host == '/'));
    REQUIRE(!url.endpoint.port || !strpbrk(url.endpoint.host, "@/ "));
    REQUIRE(strlen(url.user) + strlen(url.password) < strlen(text));
}

static void try_name(const char *text) {
    char name[BLM_NAME_SIZE], key[BLM_KEY_SIZE];
    if (!blm_redis_name_escape(text, name)) return;
    REQUIRE(!strpbrk(name, "{}*?[ \r\n"));
    blm_shard_key(name, 0xABC, BLM_MAX_SHARDS, key);
    REQUIRE(strcmp(strchr(key, '}'), "}:0000000000000abc") == 0);
    REQUIRE(blm_cluster_slot(key) < BLM_SLOTS);
    uint64_t generation;
    REQUIRE(blm_key_parse(name, key, &generation) && generation == 0xABC);
    if (blm_key_parse("name", text, &generation)) REQUIRE(strstr(text, "bloomline:{name") == text);
}

static void try_record(const char *text, size_t size) {
    struct blm_record record;
    if (blm_record_parse(&record, text, size)) return;
    for (size_t i = 0; i < record.table_count; i++) {
        const struct blm_shared_table *table = &record.tables[i];
        const size_t shards = blm_shard_count(table);
        REQUIRE(shards >= 1 && shards <= BLM_MAX_SHARDS && blm_shard_size(table, shards - 1) > 0);
        REQUIRE(blm_shard_offset(table, shards) == table->blocks * BLM_BLOCK_SIZE);
    }
}

/* Raw input never gets past the checksum, so the bytes also become the fields of a valid line. */
static void try_fields(const uint8_t *data, size_t size) {
    struct blm_record record = {0};
    char line[BLM_RECORD_SIZE];
    memcpy(&record, data, blm_min(size, sizeof record));
    if (!bloomline_key_type_name(record.key_type)) record.key_type = BLOOMLINE_KEY_INT;
    if (!bloomline_kind_name(record.kind)) record.kind = BLOOMLINE_SCALABLE;
    record.columns[BLOOMLINE_MAX_COLUMNS_TEXT] = 0;
    record.table_count %= BLM_MAX_SHARED_TABLES + 1;
    blm_record_format(&record, line);
    try_record(line, strlen(line));
}

static void try_map(struct blm_cluster *cluster, const redisReply *reply) {
    for (int round = 0; round < 2; round++) blm_cluster_adopt(cluster, reply, sender);
    for (size_t slot = 0; slot < BLM_SLOTS; slot += 127)
        REQUIRE(cluster->owners[slot] < cluster->count);
}

/* A reply to a lookup or an add of one key, in a shard of one block. */
static void try_answer(bloomline_redis *redis, redisReply *reply) {
    const struct blm_shared_table table = {.blocks = 1, .probes = 1, .shard_blocks = 1};
    struct blm_probe probe = {0};
    uint64_t maybe = 1;
    const struct blm_probes probes = {{redis, &table, 0}, &probe, 1, &maybe, NULL};
    if (blm_probes_accept_lookup(&probes, &reply))
        REQUIRE(maybe);
    else
        REQUIRE(reply->len == BLM_BLOCK_SIZE + BLM_MARKER_LENGTH);
    maybe = 1;
    if (blm_probes_accept_add(&probes, reply))
        REQUIRE(maybe);
    else
        REQUIRE(reply->len == BLM_BLOCK_SIZE);
    blm_catalog_confirm(redis, reply);
    if (reply->type == REDIS_REPLY_ERROR) REQUIRE(blm_node_refusal(redis->cluster.nodes[0], reply));
    for (const char *at = bloomline_redis_message(redis); *at; at++)
        REQUIRE(*at >= ' ' && *at <= '~');
}

/* The handle never connects. The bytes come in two pieces, as they may from a socket. */
static void try_replies(const char *text, size_t size) {
    bloomline_redis *redis = NULL;
    struct blm_reader *reader = blm_reader_new();
    REQUIRE(reader);
    const size_t cuts[] = {0, size / 2, size};
    for (size_t piece = 0; piece < 2; piece++) {
        blm_reader_feed(reader, text + cuts[piece], cuts[piece + 1] - cuts[piece]);
        const char *problem;
        for (redisReply *reply; !blm_reader_next(reader, &reply, &problem) && reply;) {
            REQUIRE(redis || !bloomline_redis_open(&redis, "unix:///none", "name", NULL, NULL, 0));
            try_map(&redis->cluster, reply);
            try_answer(redis, reply);
            freeReplyObject(reply);
        }
    }
    blm_reader_free(reader);
    bloomline_redis_close(redis);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = calloc(1, size + 1);
    REQUIRE(text);
    memcpy(text, data, size);
    try_url(text);
    try_name(text);
    try_record((const char *)data, size);
    try_fields(data, size);
    struct blm_redirect redirect;
    if (blm_redirect_parse(&redirect, text, &sender))
        REQUIRE(redirect.slot < BLM_SLOTS && redirect.to.port && *redirect.to.host);
    uint64_t generation;
    size_t shards;
    if (blm_retired_parse(text, text + size / 2, &generation, &shards))
        REQUIRE(shards <= BLM_MAX_SHARDS);
    try_replies(text, size);
    free(text);
    return 0;
}
