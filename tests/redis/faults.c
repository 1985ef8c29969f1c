/* A fault is never "absent", names its cause, and passes when the server recovers. */
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "proxy.h"
#include "shared.h"

enum { CAPACITY = 20000 }; /* two small shards */

static struct server server;
static struct proxy proxy;
static bloomline_keys keys;
static bloomline_redis *redis;

static void set_up(void) {
    server_start(&server, false);
    proxy_start(&proxy, &server);
    keys = random_keys(2000);
    redis = fill_shared(server.url, CAPACITY, 0.01, keys);
}

static void reopen(const char *url, bloomline_redis_options options) {
    bloomline_redis_close(redis);
    redis = open_shared_with(url, options);
}

static void set_up_with_proxy(void) {
    set_up();
    reopen(proxy.url, (bloomline_redis_options){0});
}

static void tear_down(void) {
    bloomline_redis_close(redis);
    proxy_stop(&proxy);
    server_stop(&server);
}

/* Too few to move a whole shard, and enough to reach the first. */
static bloomline_keys few_keys(void) {
    return bloomline_keys_slice(keys, 0, 14);
}

/* ---- Lost data ---- */

static void expect_every_call_to_fail(bloomline_status status, const char *text) {
    const bloomline_keys batches[] = {few_keys(), keys};
    for (size_t i = 0; i < COUNT_OF(batches); i++) {
        size_t stored = 1;
        uint64_t *bitmap = new_bitmap(batches[i]);
        CHECK_REDIS(redis, bloomline_redis_add_batch(redis, batches[i], &stored), status, text);
        CHECK_EQUAL(stored, 0);
        CHECK_REDIS(redis, bloomline_redis_test_and_add_batch(redis, batches[i], bitmap, NULL),
                    status, text);
        CHECK_EQUAL(bitmap[0] & 0x3FFF, 0x3FFF);
        expect_lookup_fault(redis, batches[i], status, text);
    }
    bloomline_filter *pulled;
    bloomline_redis_info info = BLOOMLINE_REDIS_INFO_INIT;
    CHECK_REDIS(redis, bloomline_redis_pull(redis, &pulled, NULL), status, text);
    CHECK(!pulled);
    CHECK_REDIS(redis, bloomline_redis_describe(redis, &info), status, text);
}

TEST(a_deleted_expired_or_replaced_shard_is_an_error_and_is_never_remade) {
    static const char *const damage[] = {
        "redis.call('DEL', KEYS[1])",
        "redis.call('PEXPIRE', KEYS[1], 0)",
        "redis.call('SET', KEYS[1], 'short')",
        "redis.call('SET', KEYS[1], string.rep('\\0', redis.call('STRLEN', KEYS[1])))",
        "redis.call('DEL', KEYS[1]) redis.call('SETBIT', KEYS[1], 500000, 1)",
        "redis.call('APPEND', KEYS[1], 'x')",
        "redis.call('SET', KEYS[1], redis.call('GET', KEYS[2]))",
        "redis.call('DEL', KEYS[1]) redis.call('LPUSH', KEYS[1], 'x')",
    };
    set_up();
    bloomline_filter *local = fill_local(40000, 0.01, keys);
    bloomline_filter *two_shards = fill_local(CAPACITY, 0.01, keys);
    for (size_t i = 0; i < COUNT_OF(damage); i++) {
        const char *shard = shard_key(redis, 0);
        server_do(&server, "EVAL %s 2 %s %s", damage[i], shard, shard_key(redis, 1));
        const long long keys_left = server_do(&server, "DBSIZE")->integer;
        expect_every_call_to_fail(BLOOMLINE_ERROR_DATA_LOST, "shard 0 of 2 is lost");
        CHECK_STATUS(bloomline_redis_create(redis, CAPACITY, 0.01, NULL, NULL),
                     BLOOMLINE_ERROR_DATA_LOST);
        CHECK_EQUAL(server_do(&server, "DBSIZE")->integer, keys_left);
        CHECK_DONE(redis, bloomline_redis_push(redis, two_shards));
        expect_all_found(redis, keys);
    }
    /* Of two shards of one size, neither passes for the other. */
    CHECK_DONE(redis, bloomline_redis_push(redis, local));
    server_do(&server, "BITOP OR %s %s", shard_key(redis, 0), shard_key(redis, 1));
    expect_lookup_fault(redis, keys, BLOOMLINE_ERROR_DATA_LOST, "shard 0 of 4");
    bloomline_free(local);
    bloomline_free(two_shards);
    tear_down();
}

TEST(a_flush_is_an_error_even_if_another_client_creates_the_filter_anew) {
    set_up();
    server_do(&server, "FLUSHALL");
    bloomline_redis_close(fill_shared(server.url, CAPACITY, 0.01, random_keys(0)));
    expect_lookup_fault(redis, keys, BLOOMLINE_ERROR_DATA_LOST, "created anew");
    CHECK_DONE(redis, bloomline_redis_add_batch(redis, keys, NULL));
    server_do(&server, "FLUSHALL");
    expect_every_call_to_fail(BLOOMLINE_ERROR_NOT_FOUND, "flushed");
    CHECK_EQUAL(server_do(&server, "DBSIZE")->integer, 0);
    tear_down();
}

static void limit_memory(const char *policy, long long spare_bytes) {
    const char *used = strstr(server_do(&server, "INFO memory")->str, "used_memory:");
    CHECK(used);
    const long long limit = strtoll(strchr(used, ':') + 1, NULL, 10) + spare_bytes;
    server_do(&server, "CONFIG SET maxmemory-policy %s", policy);
    server_do(&server, "CONFIG SET maxmemory %lld", limit);
}

TEST(eviction_is_an_error) {
    set_up();
    server_do(&server, "EXPIRE %s 1000", shard_key(redis, 0));
    limit_memory("volatile-lru", -300000);
    server_await(&server, "INFO stats", "evicted_keys:1");
    expect_lookup_fault(redis, keys, BLOOMLINE_ERROR_DATA_LOST, "evicted");
    tear_down();
}

TEST(a_push_that_evicts_its_own_shards_is_not_published) {
    set_up();
    bloomline_filter *large = fill_local(8000000, 0.01, keys);
    limit_memory("allkeys-random", 2 << 20);
    CHECK(bloomline_redis_push(redis, large) != BLOOMLINE_OK);
    CHECK(!strstr(bloomline_redis_message(redis), "another client"));
    const redisReply *record = server_do(&server, "HGET bloomline:{test} filter");
    CHECK(!record->str || strstr(record->str, "pushed=0"));
    bloomline_free(large);
    tear_down();
}

static void lose_catalog(void) {
    server_do(&server, "DEL bloomline:{test}");
}

TEST(a_catalog_evicted_during_a_push_is_not_blamed_on_another_client) {
    set_up_with_proxy();
    bloomline_filter *local = fill_local(CAPACITY, 0.01, keys);
    const struct proxy_rule lose = {"SET", 1, 1, .meanwhile = lose_catalog};
    proxy_set(&proxy, lose);
    CHECK_REDIS(redis, bloomline_redis_push(redis, local), BLOOMLINE_ERROR_CONFLICT, "vanished");

    server_do(&server, "SET victim x EX 1000");
    limit_memory("volatile-lru", -300000);
    server_await(&server, "INFO stats", "evicted_keys:1");
    server_do(&server, "CONFIG SET maxmemory 0");
    proxy_set(&proxy, lose);
    CHECK_REDIS(redis, bloomline_redis_push(redis, local), BLOOMLINE_ERROR_DATA_LOST, "evicted");
    CHECK_DONE(redis, bloomline_redis_drop(redis));
    CHECK_EQUAL(server_do(&server, "DBSIZE")->integer, 0);
    bloomline_free(local);
    tear_down();
}

TEST(a_full_server_refuses_writes_but_serves_lookups_and_drops) {
    set_up();
    bloomline_filter *large = fill_local(8000000, 0.01, random_keys(1));
    limit_memory("noeviction", 2 << 20);
    CHECK_REDIS(redis, bloomline_redis_push(redis, large), BLOOMLINE_ERROR_SERVER, "is full");
    CHECK_EQUAL(server_do(&server, "DBSIZE")->integer, 3);
    server_do(&server, "CONFIG SET maxmemory 1");
    for (size_t count = 1; count <= 1000; count *= 10)
        CHECK_REDIS(redis, bloomline_redis_add_batch(redis, random_keys(count), NULL),
                    BLOOMLINE_ERROR_SERVER, "is full");
    expect_all_found(redis, keys);
    CHECK_DONE(redis, bloomline_redis_drop(redis));
    CHECK_EQUAL(server_do(&server, "DBSIZE")->integer, 0);
    bloomline_free(large);
    tear_down();
}

/* ---- Lost connections ---- */

TEST(the_handle_outlives_a_killed_server) {
    set_up();
    server_do(&server, "SAVE");
    server_kill(&server);
    expect_every_call_to_fail(BLOOMLINE_ERROR_CONNECTION, "refused");
    server_restart(&server);
    expect_all_found(redis, keys);
    /* The dead connection is noticed before sending, so even this call needs no second try. */
    server_restart(&server);
    CHECK_DONE(redis, bloomline_redis_test_and_add_batch(redis, keys, new_bitmap(keys), NULL));
    tear_down();
}

TEST(a_stopped_server_times_out_and_its_late_replies_are_not_used) {
    set_up();
    server_freeze(&server);
    set_timeout(redis, 300);
    expect_lookup_fault(redis, random_keys(14), BLOOMLINE_ERROR_TIMEOUT, "300 ms");
    set_timeout(redis, LONG_TIMEOUT_MS);
    kill(server.pid, SIGCONT);
    expect_all_found(redis, few_keys());
    tear_down();
}

static void do_nothing(int number) {
    (void)number;
}

/* A listener whose queue is full lets further connections wait. */
TEST(a_connection_that_never_opens_times_out_whatever_signals_come) {
    int port;
    const int listener = listen_on_loopback(&port);
    CHECK(listen(listener, 0) == 0);
    redisContext *queued = redisConnect("127.0.0.1", port);
    redis = open_shared_with(text_of("redis://127.0.0.1:%d", port),
                             (bloomline_redis_options){.timeout_ms = 300});
    signal(SIGALRM, do_nothing);
    ualarm(10000, 10000);
    expect_lookup_fault(redis, random_keys(14), BLOOMLINE_ERROR_TIMEOUT, "300 ms");
    ualarm(0, 0);
    bloomline_redis_close(redis);
    redisFree(queued);
    close(listener);
}

TEST(a_hangup_during_a_large_write_raises_no_sigpipe) {
    set_up_with_proxy();
    bloomline_filter *large = fill_local(8000000, 0.01, keys);
    proxy_set(&proxy, (struct proxy_rule){"SET", 0, UINT_MAX, .hangs_up = true});
    CHECK_REDIS(redis, bloomline_redis_push(redis, large), BLOOMLINE_ERROR_CONNECTION, "lost");
    expect_all_found(redis, keys);
    bloomline_free(large);
    tear_down();
}

TEST(after_a_lost_reply_an_add_is_repeated_but_a_test_and_add_is_not) {
    set_up_with_proxy();
    const struct proxy_rule lose_reply = {"EVAL", 0, 1, .runs = true, .hangs_up = true};
    const bloomline_keys first = random_keys(100), second = random_keys(1);
    proxy_set(&proxy, lose_reply);
    CHECK_DONE(redis, bloomline_redis_add_batch(redis, first, NULL));
    CHECK_EQUAL(proxy_set(&proxy, lose_reply), 1);
    uint64_t seen = 0;
    CHECK_STATUS(bloomline_redis_test_and_add_batch(redis, second, &seen, NULL),
                 BLOOMLINE_ERROR_CONNECTION);
    CHECK_EQUAL(seen, 1);
    expect_all_found(redis, first);
    tear_down();
}

TEST(a_short_or_senseless_reply_is_an_error) {
    static const char *const answers[] = {
        "$0\r\n\r\n", "$3\r\nabc\r\n", "$-1\r\n",          ":0\r\n",
        "*0\r\n",     "+OK\r\n",       "-ERR \033[2J\r\n", "HTTP/1.1 400 Bad Request\r\n"};
    set_up_with_proxy();
    for (size_t i = 0; i < COUNT_OF(answers); i++) {
        proxy_set(&proxy, (struct proxy_rule){"GETRANGE", 0, 1, .answer = answers[i]});
        expect_lookup_fault(redis, bloomline_keys_slice(keys, 0, 1), BLOOMLINE_ERROR_SERVER, "");
        CHECK(!strchr(bloomline_redis_message(redis), '\033'));
        proxy_set(&proxy, (struct proxy_rule){"EVAL", 0, 1, .answer = answers[i]});
        CHECK(bloomline_redis_test_and_add_batch(redis, keys, new_bitmap(keys), NULL));
        expect_all_found(redis, few_keys());
    }
    proxy_set(&proxy, (struct proxy_rule){"GETRANGE", 0, UINT_MAX, .answer = "$64\r\nabc",
                                          .hangs_up = true});
    expect_lookup_fault(redis, keys, BLOOMLINE_ERROR_CONNECTION, "lost");

    char *endless = memset(test_alloc(10 << 20), 'x', (10 << 20) - 1);
    memcpy(endless, "$999999999\r\n", 12); /* NOLINT(bugprone-not-null-terminated-result) */
    proxy_set(&proxy, (struct proxy_rule){"GETRANGE", 0, 1, .answer = endless});
    expect_lookup_fault(redis, keys, BLOOMLINE_ERROR_SERVER, "over 8 MiB");
    tear_down();
}

TEST(arrays_of_any_length_or_depth_are_refused_at_once) {
    enum { DEPTH = 1000000 };
    char *deep = test_alloc(4 * DEPTH + sizeof ":1\r\n"), *end = deep;
    for (int i = 0; i <= DEPTH; i++) end = stpcpy(end, i < DEPTH ? "*1\r\n" : ":1\r\n");
    const char *const answers[] = {deep, "*2000000000\r\n", "*300000\r\n*300000\r\n"};
    set_up_with_proxy();
    for (size_t i = 0; i < COUNT_OF(answers); i++) {
        proxy_set(&proxy, (struct proxy_rule){"GETRANGE", 0, 1, .answer = answers[i]});
        expect_lookup_fault(redis, keys, BLOOMLINE_ERROR_SERVER, "too long or too deep");
        expect_all_found(redis, keys);
    }
    tear_down();
}

TEST(passing_errors_are_retried_but_not_for_ever) {
    set_up_with_proxy();
    const char *const errors[] = {"TRYAGAIN", "CLUSTERDOWN", "LOADING",
                                  text_of("MOVED 1 :%d", proxy.port)};
    for (size_t i = 0; i < COUNT_OF(errors); i++) {
        struct proxy_rule rule = {"EVAL", 0, 6, .answer = text_of("-%s\r\n", errors[i])};
        const bloomline_keys fresh = random_keys(3);
        uint64_t seen;
        proxy_set(&proxy, rule);
        set_timeout(redis, LONG_TIMEOUT_MS);
        CHECK_DONE(redis, bloomline_redis_test_and_add_batch(redis, fresh, &seen, NULL));
        CHECK_EQUAL(seen, 0);
        rule.command = "GETRANGE", rule.times = UINT_MAX;
        CHECK_EQUAL(proxy_set(&proxy, rule), 6);
        set_timeout(redis, SHORT_TIMEOUT_MS);
        expect_lookup_fault(redis, fresh, BLOOMLINE_ERROR_SERVER, errors[i]);
    }
    tear_down();
}

TEST(a_redirect_with_an_empty_host_means_the_same_host) {
    set_up_with_proxy();
    const char *shard = shard_key(redis, 0);
    struct server node;
    server_start(&node, true);
    const long long slot = server_do(&node, "CLUSTER KEYSLOT %s", shard)->integer;
    server_stop(&node);
    const char *moved = text_of("-MOVED %lld :%d\r\n", slot, server.port);
    proxy_set(&proxy, (struct proxy_rule){"GETRANGE", 0, 1, .answer = moved});
    server_do(&server, "CONFIG RESETSTAT");
    expect_all_found(redis, keys);
    server_await(&server, "INFO stats", "total_connections_received:1\r");
    tear_down();
}

/* As servers before 7.0.3 answer a command that names a missing key in a migrating slot. */
TEST(an_ask_for_the_scratch_keys_alone_is_not_a_lost_shard) {
    set_up_with_proxy();
    struct server importer;
    server_start(&importer, false);
    const bloomline_keys fresh = random_keys(2000);
    const char *ask = text_of("-ASK 1 127.0.0.1:%d\r\n", importer.port);
    proxy_set(&proxy, (struct proxy_rule){"EVAL", 0, 1, .answer = ask});
    CHECK_DONE(redis, bloomline_redis_add_batch(redis, fresh, NULL));
    expect_all_found(redis, fresh);
    server_stop(&importer);
    tear_down();
}

/* ---- Replicas ---- */

TEST(wait_succeeds_only_once_a_replica_has_the_bits) {
    set_up();
    /* WAIT gets half of the timeout. */
    reopen(server.url,
           (bloomline_redis_options){.timeout_ms = 2 * SHORT_TIMEOUT_MS, .wait_replicas = 1});
    CHECK_REDIS(redis, bloomline_redis_add_batch(redis, few_keys(), NULL), BLOOMLINE_ERROR_TIMEOUT,
                "only 0 of 1 replicas");
    struct server replica;
    server_start(&replica, false);
    server_do(&replica, "REPLICAOF 127.0.0.1 %d", server.port);
    server_await(&replica, "INFO replication", "master_link_status:up");
    reopen(server.url, (bloomline_redis_options){.wait_replicas = 1});
    bloomline_redis *reader =
        open_shared_with(replica.url, (bloomline_redis_options){.allow_replica = 1});
    for (size_t count = 1; count <= 1000; count *= 10) {
        const bloomline_keys fresh = random_keys(count);
        CHECK_DONE(redis, bloomline_redis_add_batch(redis, fresh, NULL));
        expect_all_found(reader, fresh);
    }
    CHECK_REDIS(reader, bloomline_redis_add_batch(reader, keys, NULL), BLOOMLINE_ERROR_SERVER,
                "READONLY");
    bloomline_redis_close(reader);
    server_stop(&replica);
    tear_down();
}

TEST(a_replica_is_refused_even_if_it_was_a_primary_at_first) {
    set_up();
    server_do(&server, "ACL SETUSER reader on >secret ~bloomline:* +hget +getrange");
    int port;
    const int silent_primary = listen_on_loopback(&port);
    server_do(&server, "REPLICAOF 127.0.0.1 %d", port);
    usleep(1100000);
    expect_every_call_to_fail(BLOOMLINE_ERROR_SERVER, "is a replica");
    reopen(text_of("redis://reader:secret@127.0.0.1:%d", server.port),
           (bloomline_redis_options){0});
    expect_lookup_fault(redis, keys, BLOOMLINE_ERROR_SERVER, "is a replica");
    server_do(&server, "REPLICAOF NO ONE");
    expect_all_found(redis, keys);
    close(silent_primary);
    tear_down();
}

/* ---- Users and databases ---- */

static void expect_denied(const char *credentials, const char *text) {
    reopen(text_of("redis://%s127.0.0.1:%d", credentials, server.port),
           (bloomline_redis_options){0});
    expect_lookup_fault(redis, keys, BLOOMLINE_ERROR_DENIED, text);
    CHECK(!strstr(bloomline_redis_message(redis), "secret"));
}

TEST(passwords_work_from_each_source_and_never_show) {
    set_up();
    expect_denied(":secret@", "the server has none");
    server_do(&server, "CONFIG SET requirepass %s", "a secret@/%");
    expect_denied("", "a password is needed");
    expect_denied(":wrong-secret@", "refused");
    expect_denied("nobody:secret@", "refused");

    setenv("BLOOMLINE_REDIS_PASSWORD", "wrong", 1);
    reopen(text_of("redis://:a%%20secret@/%%25@127.0.0.1:%d", server.port),
           (bloomline_redis_options){0});
    expect_all_found(redis, keys);
    reopen(server.url, (bloomline_redis_options){.password = "a secret@/%"});
    expect_all_found(redis, keys);
    setenv("BLOOMLINE_REDIS_PASSWORD", "a secret@/%", 1);
    reopen(text_of("unix://%s/admin.sock", server.folder), (bloomline_redis_options){0});
    expect_all_found(redis, keys);

    reopen(text_of("redis://default@127.0.0.1:%d", server.port), (bloomline_redis_options){0});
    expect_all_found(redis, keys);

    reopen(proxy.url, (bloomline_redis_options){0});
    unsetenv("BLOOMLINE_REDIS_PASSWORD");
    proxy_set(&proxy, (struct proxy_rule){"AUTH", 0, 1,
                                          .answer = "-ERR unknown command, args: 'a secret'\r\n"});
    expect_lookup_fault(redis, keys, BLOOMLINE_ERROR_DENIED, "refused");
    CHECK(!strstr(bloomline_redis_message(redis), "secret"));
    tear_down();
}

TEST(the_documented_permissions_are_enough) {
    set_up();
    server_do(&server, "ACL SETUSER reader on >secret ~bloomline:* +hget +getrange");
    reopen(text_of("redis://reader:secret@127.0.0.1:%d", server.port),
           (bloomline_redis_options){0});
    expect_all_found(redis, keys);
    CHECK_REDIS(redis, bloomline_redis_add_batch(redis, keys, NULL), BLOOMLINE_ERROR_DENIED,
                "permission denied");
    server_do(&server, "ACL SETUSER reader +eval");
    CHECK_STATUS(bloomline_redis_add_batch(redis, keys, NULL), BLOOMLINE_ERROR_DENIED);
    server_do(&server, "ACL SETUSER reader +@string +@hash +bitop +del +unlink +pttl +pexpire");
    CHECK_DONE(redis, bloomline_redis_drop(redis));
    CHECK_DONE(redis, bloomline_redis_create(redis, CAPACITY, 0.01, NULL, NULL));
    CHECK_DONE(redis, bloomline_redis_add_batch(redis, few_keys(), NULL));
    CHECK_DONE(redis, bloomline_redis_add_batch(redis, keys, NULL));
    CHECK_DONE(redis, bloomline_redis_drop(redis));
    CHECK_REDIS(redis, bloomline_redis_drop(redis), BLOOMLINE_ERROR_NOT_FOUND, "SCAN");
    CHECK_DONE(redis, bloomline_redis_create(redis, CAPACITY, 1e-6, NULL, NULL));
    CHECK_DONE(redis, bloomline_redis_test_and_add_batch(redis, keys, new_bitmap(keys), NULL));
    expect_no_litter(&server, redis);
    server_do(&server, "ACL SETUSER reader -getrange");
    CHECK_STATUS(bloomline_redis_add_batch(redis, keys, NULL), BLOOMLINE_ERROR_DENIED);
    tear_down();
}

TEST(a_refused_command_leaves_no_scratch_key_for_good) {
    static const char *const refused[] = {"bitop", "get", "del"};
    set_up();
    reopen(text_of("redis://writer:secret@127.0.0.1:%d", server.port),
           (bloomline_redis_options){0});
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        server_do(&server, "ACL SETUSER writer on >secret ~* +@all -%s", refused[i]);
        CHECK_STATUS(bloomline_redis_add_batch(redis, few_keys(), NULL), BLOOMLINE_ERROR_DENIED);
        if (strcmp(refused[i], "get") != 0)
            CHECK_STATUS(bloomline_redis_add_batch(redis, keys, NULL), BLOOMLINE_ERROR_DENIED);
        if (strcmp(refused[i], "del") != 0) CHECK_EQUAL(server_do(&server, "DBSIZE")->integer, 3);
        const char *lasting = "local n = 0 for _, key in ipairs(redis.call('KEYS', '*')) do "
                              "if redis.call('TTL', key) == -1 then n = n + 1 end end return n";
        CHECK_EQUAL(server_do(&server, "EVAL %s 0", lasting)->integer, 3);
    }
    tear_down();
}

TEST(the_database_is_selected_on_every_connection) {
    set_up();
    reopen(text_of("%s/3", server.url), (bloomline_redis_options){0});
    expect_lookup_fault(redis, keys, BLOOMLINE_ERROR_NOT_FOUND, "");
    server_do(&server, "SWAPDB 0 3");
    expect_all_found(redis, keys);
    server_do(&server, "CLIENT KILL TYPE normal");
    expect_all_found(redis, keys);
    reopen(text_of("%s/99", server.url), (bloomline_redis_options){0});
    expect_lookup_fault(redis, keys, BLOOMLINE_ERROR_SERVER, "out of range");
    tear_down();
}
