/* Everything read from a user or a server: URLs, names, redirects, records and cluster maps. */
#include "fuzz.h"

#include "redis/cluster.h"
#include "redis/record.h"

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
}

static void try_record(const char *text, size_t size) {
    struct blm_record record;
    if (blm_record_parse(&record, text, size)) return;
    const size_t shards = blm_shard_count(&record);
    REQUIRE(shards >= 1 && shards <= BLM_MAX_SHARDS && blm_shard_size(&record, shards - 1) > 0);
    REQUIRE(blm_shard_offset(&record, shards) == record.blocks * BLM_BLOCK_SIZE);
}

/* Raw input never gets past the checksum, so the bytes also become the fields of a valid line. */
static void try_fields(const uint8_t *data, size_t size) {
    struct blm_record record = {0};
    char line[BLM_RECORD_SIZE];
    memcpy(&record, data, blm_min(size, sizeof record));
    blm_record_format(&record, line);
    REQUIRE(strlen(line) < sizeof line - 1);
    try_record(line, strlen(line));
}

/* hiredis allocates for an array's stated length, which says nothing about our code. */
static bool states_huge_array(const char *text, size_t size) {
    for (const char *at = text; (at = memchr(at, '*', size - (size_t)(at - text))); at++)
        if (strspn(at + 1, "0123456789") > 3) return true;
    return false;
}

static void try_map(const char *text, size_t size) {
    redisReader *reader = redisReaderCreate();
    void *reply = NULL;
    redisReaderFeed(reader, text, size);
    if (redisReaderGetReply(reader, &reply) == REDIS_OK && reply) {
        struct blm_cluster *cluster = calloc(1, sizeof *cluster);
        REQUIRE(cluster && blm_cluster_init(cluster) == BLOOMLINE_OK);
        for (int round = 0; round < 2; round++) blm_cluster_adopt(cluster, reply, sender);
        for (size_t slot = 0; slot < BLM_SLOTS; slot += 127)
            REQUIRE(cluster->owners[slot] < cluster->count);
        blm_cluster_free(cluster);
        free(cluster);
        freeReplyObject(reply);
    }
    redisReaderFree(reader);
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
    if (!states_huge_array(text, size)) try_map(text, size);
    free(text);
    return 0;
}
