#include "redis/filter/orphans.h"

#include "redis/filter/catalog.h"
#include "redis/filter/sweep.h"

/* About a millisecond of the server's time. */
enum { KEYS_A_STEP = 2000 };

struct orphan {
    uint64_t id;
    char key[BLM_KEY_SIZE];
};

struct search {
    bloomline_redis *redis;
    uint64_t cursor;
    struct blm_vector orphans; /* of the last step */
};

static size_t orphan_count(const struct search *search) {
    return search->orphans.size / sizeof(struct orphan);
}

static size_t encode_scan(void *context, const struct blm_attempt *attempt) {
    const struct search *search = context;
    char pattern[BLM_KEY_SIZE];
    blm_key_pattern(search->redis->name, pattern);
    blm_resp_command(attempt->out, "SCAN", 5);
    blm_resp_number(attempt->out, search->cursor);
    blm_resp_text(attempt->out, "MATCH");
    blm_resp_text(attempt->out, pattern);
    blm_resp_text(attempt->out, "COUNT");
    blm_resp_number(attempt->out, KEYS_A_STEP);
    return 0;
}

/* [cursor, [key...]] */
static bloomline_status accept_scan(void *context, size_t request, redisReply *const *replies) {
    (void)request;
    struct search *search = context;
    const redisReply *step = replies[0];
    if (step->type != REDIS_REPLY_ARRAY || step->elements != 2 ||
        !blm_reply_is_text(step->element[0]) || step->element[1]->type != REDIS_REPLY_ARRAY)
        return blm_catalog_wrong_reply(search->redis, step);
    search->cursor = strtoull(step->element[0]->str, NULL, 10);
    for (size_t i = 0; i < step->element[1]->elements; i++) {
        const redisReply *key = step->element[1]->element[i];
        struct orphan orphan = {0};
        if (!blm_reply_is_text(key) || key->len >= sizeof orphan.key ||
            !blm_key_parse(search->redis->name, key->str, &orphan.id))
            continue;
        memcpy(orphan.key, key->str, key->len);
        if (!blm_vector_append(&search->orphans, &orphan, sizeof orphan))
            return blm_redis_refuse(search->redis, BLOOMLINE_ERROR_MEMORY);
    }
    return BLOOMLINE_OK;
}

/* Each table's field ends in ":ID". */
static void spare_listed(void *context, const char *field, const char *value) {
    (void)value;
    struct search *search = context;
    const char *colon = strchr(field, ':');
    if (!colon) return;
    const uint64_t id = strtoull(colon + 1, NULL, 16);
    struct orphan *orphans = search->orphans.data;
    size_t kept = 0;
    for (size_t i = 0; i < orphan_count(search); i++)
        if (orphans[i].id != id) orphans[kept++] = orphans[i];
    search->orphans.size = kept * sizeof *orphans;
}

static void name_orphan(void *context, size_t request, char out[BLM_KEY_SIZE]) {
    const struct orphan *orphans = context;
    memcpy(out, orphans[request].key, BLM_KEY_SIZE);
}

/* A table is listed before its first key is written, so the catalog is read after the keys. */
static bloomline_status delete_unlisted(struct search *search, bool *found) {
    const bloomline_status status = blm_catalog_list(search->redis, spare_listed, search);
    if (status) return status;
    const struct blm_job unlink = {.context = search->orphans.data,
                                   .requests = orphan_count(search),
                                   .name_key = name_orphan,
                                   .encode = blm_encode_unlink};
    *found |= unlink.requests > 0;
    return blm_exchange(&search->redis->cluster, &unlink);
}

static bloomline_status search_owner_of(bloomline_redis *redis, uint16_t slot, bool *found) {
    struct search search = {.redis = redis};
    const struct blm_job scan = {.context = &search,
                                 .requests = 1,
                                 .encode = encode_scan,
                                 .accept = accept_scan,
                                 .slot = slot};
    bloomline_status status;
    do {
        search.orphans.size = 0;
        status = blm_exchange(&redis->cluster, &scan);
        if (!status && search.orphans.size) status = delete_unlisted(&search, found);
    } while (!status && search.cursor);
    free(search.orphans.data);
    return status;
}

bloomline_status blm_delete_orphans(bloomline_redis *redis, bool *found) {
    bool searched[BLM_MAX_NODES] = {false};
    bloomline_status status = BLOOMLINE_OK;
    *found = false;
    for (size_t slot = 0; !status && slot < BLM_SLOTS; slot++) {
        const size_t owner = redis->cluster.owners[slot];
        if (!searched[owner]) status = search_owner_of(redis, (uint16_t)slot, found);
        searched[owner] = true;
    }
    return status;
}
