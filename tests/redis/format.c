/* The stored format: the golden keys, and damage to the record. */
#include "shared.h"

static struct server server;

/* A file holds the commands that store a filter of capacity 200, rate 0.0001 and seed 5, in shards
 * of 3 blocks. */
static bloomline_redis *load_golden(const char *file, const char *name) {
    size_t size;
    const uint8_t *commands = test_read_file(golden_path(file), &size);
    redisAppendFormattedCommand(server.admin, (const char *)commands, size);
    redisAppendCommand(server.admin, "PING");
    for (bool last = false; !last;) {
        redisReply *reply;
        CHECK(redisGetReply(server.admin, (void **)&reply) == REDIS_OK);
        CHECK(reply->type != REDIS_REPLY_ERROR);
        last = reply->str && strcmp(reply->str, "PONG") == 0;
        freeReplyObject(reply);
    }
    return open_named(server.url, name);
}

/* Its keys are "key-0" to "key-199". */
TEST(the_golden_keys_are_read_written_and_dropped) {
    server_start(&server, false);
    bloomline_redis *redis = load_golden("redis-1.resp", "golden {1}");
    bloomline_info info = BLOOMLINE_INFO_INIT;
    info.capacity = 200, info.fpr = 0.0001, info.seed = 5, info.bytes = 640, info.probes = 2;
    bloomline_filter *local;
    CHECK_OK(bloomline_create_like(&local, &info, NULL));
    for (int i = 0; i < 200; i++) {
        const char *key = text_of("key-%d", i);
        expect_all_found(redis, bloomline_keys_fixed(key, strlen(key), strlen(key), 1));
        CHECK_OK(bloomline_add(local, key, strlen(key)));
    }
    expect_same_bytes(redis, local);
    const bloomline_keys more = random_keys(10);
    CHECK_DONE(redis, bloomline_redis_add_batch(redis, more, NULL));
    CHECK_OK(bloomline_add_batch(local, more, NULL));
    expect_same_bytes(redis, local);
    CHECK_DONE(redis, bloomline_redis_drop(redis));
    CHECK_EQUAL(server_do(&server, "DBSIZE")->integer, 0);
    bloomline_redis_close(redis);
    bloomline_free(local);
    server_stop(&server);
}

/* Its type is int, and its keys are -100 to 99. */
TEST(the_golden_typed_filter_keeps_its_type) {
    server_start(&server, false);
    bloomline_redis *redis = load_golden("redis-2.resp", "golden");
    int8_t numbers[200];
    for (int i = 0; i < 200; i++) numbers[i] = (int8_t)(i - 100);
    expect_all_found(redis, bloomline_keys_numbers(numbers, BLOOMLINE_I8, 1, 200));
    expect_all_found(redis, bloomline_keys_fixed("-7.0", 4, 4, 1));
    bloomline_filter *pulled;
    CHECK_DONE(redis, bloomline_redis_pull(redis, &pulled, NULL));
    const char *golden = text_of("%s", server_do(&server, "HGET bloomline:{golden} filter")->str);
    CHECK_DONE(redis, bloomline_redis_push(redis, pulled));
    const char *record = server_do(&server, "HGET bloomline:{golden} filter")->str;
    CHECK(strstr(golden, "bloomline-redis 2 ") && strstr(golden, " keys=int check="));
    CHECK(strstr(record, "bloomline-redis 2 ") && strstr(record, " keys=int check="));
    bloomline_redis_close(redis);
    bloomline_free(pulled);
    server_stop(&server);
}

static bloomline_redis_info describe(bloomline_redis *redis) {
    bloomline_redis_info info = BLOOMLINE_REDIS_INFO_INIT;
    CHECK_DONE(redis, bloomline_redis_describe(redis, &info));
    return info;
}

/* Each has the numbers 0 to 199. The window's periods lie far ahead, so that both still count. */
TEST(the_golden_tables_and_columns_are_read_written_and_dropped) {
    server_start(&server, false);
    bloomline_redis *const filters[] = {load_golden("redis-3.resp", "scalable"),
                                        open_named(server.url, "window"),
                                        open_named(server.url, "columns")};
    uint64_t hashes[310];
    for (uint64_t i = 0; i < COUNT_OF(hashes); i++) hashes[i] = bloomline_hash(&i, sizeof i, 5);
    CHECK(describe(filters[0]).kind == BLOOMLINE_SCALABLE && describe(filters[0]).stages == 2);
    CHECK(describe(filters[1]).window == 1000 && describe(filters[1]).stages == 2);
    CHECK(strcmp(describe(filters[2]).columns, "ns") == 0);
    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        bloomline_redis *redis = filters[i];
        const bloomline_keys keys =
            bloomline_keys_typed_hashes(hashes, describe(redis).key_type, 5, COUNT_OF(hashes));
        size_t hits;
        CHECK_DONE(redis, bloomline_redis_contains_batch(redis, keys, new_bitmap(keys), &hits));
        CHECK_EQUAL(hits, 200);
        CHECK_DONE(redis,
                   bloomline_redis_add_batch(redis, bloomline_keys_slice(keys, 200, 110), NULL));
        expect_all_found(redis, keys);
        CHECK_EQUAL(describe(redis).stages, 3 - i);
        CHECK_DONE(redis, bloomline_redis_drop(redis));
        bloomline_redis_close(redis);
    }
    CHECK_EQUAL(server_do(&server, "DBSIZE")->integer, 0);
    server_stop(&server);
}

TEST(columns_are_set_once_and_go_with_a_pull_and_a_push) {
    server_start(&server, false);
    const bloomline_keys keys = random_keys(10);
    bloomline_redis *redis = fill_shared(server.url, 1000, 0.01, keys);
    bloomline_redis *other = fill_shared(server.url, 1000, 0.01, keys);
    CHECK_STATUS(bloomline_redis_set_columns(redis, "n s"), BLOOMLINE_ERROR_ARGUMENT);
    CHECK_STATUS(bloomline_redis_set_columns(redis, text_of("%040d", 0)), BLOOMLINE_ERROR_ARGUMENT);
    CHECK_DONE(redis, bloomline_redis_set_columns(redis, "n=s"));
    bloomline_filter *pulled;
    CHECK_DONE(other, bloomline_redis_pull(other, &pulled, NULL));
    CHECK_DONE(other, bloomline_redis_push(other, pulled));
    CHECK_DONE(redis, bloomline_redis_set_columns(redis, "n=s"));
    CHECK_REDIS(redis, bloomline_redis_set_columns(redis, "sn"), BLOOMLINE_ERROR_MISMATCH, "n=s");
    CHECK(strcmp(describe(other).columns, "n=s") == 0);
    expect_all_found(redis, keys);
    bloomline_free(pulled);
    bloomline_redis_close(redis);
    bloomline_redis_close(other);
    server_stop(&server);
}

TEST(an_untyped_filter_keeps_the_first_version) {
    server_start(&server, false);
    bloomline_redis_close(fill_shared(server.url, 1000, 0.01, random_keys(1)));
    const char *record = server_do(&server, "HGET bloomline:{test} filter")->str;
    CHECK(strstr(record, "bloomline-redis 1 ") && strstr(record, " shard_blocks=256 check="));
    server_stop(&server);
}

TEST(changed_parameters_are_refused_and_can_be_dropped) {
    server_start(&server, false);
    const bloomline_keys keys = random_keys(10);
    bloomline_redis *redis = fill_shared(server.url, 1000, 0.01, keys);
    char *record = (char *)text_of("%s", server_do(&server, "HGET bloomline:{test} filter")->str);
    for (size_t i = 0, size = strlen(record); i < size; i++) {
        server_do(&server, "HSET bloomline:{test} filter %b", record, i);
        CHECK(bloomline_redis_add_batch(redis, keys, NULL) != BLOOMLINE_OK);
        record[i] ^= 1;
        server_do(&server, "HSET bloomline:{test} filter %s", record);
        CHECK(bloomline_redis_add_batch(redis, keys, NULL) != BLOOMLINE_OK);
        record[i] ^= 1;
    }
    expect_lookup_fault(redis, keys, BLOOMLINE_ERROR_CORRUPT, "damaged");
    server_do(&server, "HSET bloomline:{test} filter %s", "bloomline-redis 4 anything");
    expect_lookup_fault(redis, keys, BLOOMLINE_ERROR_VERSION, "later release");
    CHECK_DONE(redis, bloomline_redis_drop(redis));
    CHECK_EQUAL(server_do(&server, "DBSIZE")->integer, 0);

    server_do(&server, "SET bloomline:{test} other");
    expect_lookup_fault(redis, keys, BLOOMLINE_ERROR_FORMAT, "not a filter");
    CHECK_STATUS(bloomline_redis_drop(redis), BLOOMLINE_ERROR_FORMAT);
    bloomline_redis_close(redis);
    server_stop(&server);
}
