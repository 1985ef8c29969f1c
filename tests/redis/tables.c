/* Filters that grow and filters that forget: alone, in races, and with a client cut off. */
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "proxy.h"
#include "redis/filter/tables.h"
#include "shared.h"
#include "support/bitmap.h"

/* No test outlasts it, so they move time with age_by. */
#define LONG_WINDOW (UINT64_C(1) << 38)

static struct server server;
static struct proxy proxy;
static bloomline_redis *redis;

static void set_up(uint64_t capacity, double fpr, uint64_t window) {
    server_start(&server, false);
    proxy_start(&proxy, &server);
    redis = create_in_tables(server.url, capacity, fpr, window);
}

static void tear_down(void) {
    CHECK_DONE(redis, bloomline_redis_drop(redis));
    CHECK_EQUAL(server_do(&server, "DBSIZE")->integer, 0);
    bloomline_redis_close(redis);
    proxy_stop(&proxy);
    server_stop(&server);
}

static void add(bloomline_keys keys) {
    CHECK_DONE(redis, bloomline_redis_add_batch(redis, keys, NULL));
}

static size_t count_found(bloomline_keys keys) {
    size_t hits;
    CHECK_DONE(redis, bloomline_redis_contains_batch(redis, keys, new_bitmap(keys), &hits));
    return hits;
}

static size_t count_seen(bloomline_redis *client, bloomline_keys keys) {
    uint64_t *seen = new_bitmap(keys);
    CHECK_DONE(client, bloomline_redis_test_and_add_batch(client, keys, seen, NULL));
    return blm_bitmap_count(seen, keys.count);
}

static bloomline_redis_info describe(void) {
    bloomline_redis_info info = BLOOMLINE_REDIS_INFO_INIT;
    CHECK_DONE(redis, bloomline_redis_describe(redis, &info));
    return info;
}

static bloomline_fill estimate(void) {
    bloomline_fill fill = BLOOMLINE_FILL_INIT;
    CHECK_DONE(redis, bloomline_redis_estimate(redis, &fill));
    return fill;
}

static const char *key_of(const struct blm_shared_table *table, size_t shard) {
    char key[BLM_KEY_SIZE];
    blm_shard_key("test", table->id, shard, key);
    return text_of("%s", key);
}

static void move_table(const struct blm_shared_table *from, const struct blm_shared_table *to) {
    for (size_t i = 0; i < blm_shard_count(from); i++) {
        char marker[BLM_MARKER_LENGTH + 1];
        blm_shard_marker(to, i, marker);
        server_do(&server, "RENAME %s %s", key_of(from, i), key_of(to, i));
        server_do(&server, "SETRANGE %s %d %s", key_of(to, i), (int)blm_shard_size(to, i), marker);
    }
    server_do(&server, "HDEL bloomline:{test} %s", text_of("live:%016" PRIx64, from->id));
    server_do(&server, "HSET bloomline:{test} %s %d", text_of("live:%016" PRIx64, to->id),
              (int)blm_shard_count(to));
}

/* Rewrites the filter as it would be if all its adds had come this many windows earlier. */
static void age_by(uint64_t windows) {
    describe();
    struct blm_record older = redis->record;
    older.table_count = 0;
    for (size_t i = 0; i < redis->record.table_count; i++) {
        struct blm_shared_table table = redis->record.tables[i];
        table.number -= windows;
        blm_record_append(&older, table);
        move_table(&redis->record.tables[i], &older.tables[i]);
    }
    char line[BLM_RECORD_SIZE];
    blm_record_format(&older, line);
    server_do(&server, "HSET bloomline:{test} filter %s", line);
}

/* ---- Growing ---- */

TEST(a_scalable_filter_answers_and_pulls_as_a_local_one) {
    set_up(100, 1e-9, 0);
    bloomline_options options = BLOOMLINE_OPTIONS_INIT;
    options.kind = BLOOMLINE_SCALABLE;
    bloomline_filter *local;
    CHECK_OK(bloomline_create(&local, 100, 1e-9, &options));
    uint64_t *numbers = test_alloc(30000 * sizeof *numbers);
    for (size_t count = 3; count <= 30000; count *= 10) {
        random_bytes(numbers, count * sizeof *numbers);
        for (size_t i = 0; i < count; i++) numbers[i] %= count;
        const bloomline_keys keys = bloomline_keys_u64(numbers, count);
        uint64_t *ours = new_bitmap(keys), *theirs = new_bitmap(keys);
        CHECK_DONE(redis, bloomline_redis_test_and_add_batch(redis, keys, ours, NULL));
        CHECK_OK(bloomline_test_and_add_batch(local, keys, theirs, NULL));
        CHECK(memcmp(ours, theirs, BLOOMLINE_BITMAP_WORDS(count) * sizeof *ours) == 0);
        add(keys);
        expect_same_bytes(redis, local);
    }
    CHECK_EQUAL(describe().stages, 8);

    CHECK_DONE(redis, bloomline_redis_push(redis, local));
    CHECK_EQUAL(server_do(&server, "DBSIZE")->integer, describe().shards + 1);
    const bloomline_keys more = random_keys(20000);
    add(more);
    CHECK_OK(bloomline_add_batch(local, more, NULL));
    expect_same_bytes(redis, local);
    bloomline_free(local);
    tear_down();
}

static void add_own_share(const void *context, unsigned index) {
    bloomline_redis *client = open_shared(server.url);
    for (size_t first = 0; first < 25000; first += 5000) {
        const bloomline_keys keys =
            bloomline_keys_slice(*(const bloomline_keys *)context, index * 25000 + first, 5000);
        CHECK_DONE(client, bloomline_redis_add_batch(client, keys, NULL));
    }
}

TEST(racing_clients_keep_the_rate_and_waste_no_stage) {
    set_up(100, 0.01, 0);
    const bloomline_keys keys = random_keys(100000);
    pid_t children[4];
    for (unsigned i = 0; i < 4; i++) children[i] = start_child(add_own_share, &keys, i);
    for (unsigned i = 0; i < 4; i++) finish_child(children[i]);
    expect_all_found(redis, keys);
    CHECK(count_found(random_keys(100000)) < 1000);
    CHECK_EQUAL(describe().stages, 10);
    CHECK(estimate().keys > 95000 && estimate().keys < 105000 && estimate().fpr < 0.01);
    tear_down();
}

TEST(while_it_grows_each_key_has_one_winner) {
    set_up(64, 1e-9, 0);
    expect_one_winner_a_key(server.url, random_keys(30000), 3000);
    CHECK_EQUAL(describe().stages, 9);
    tear_down();
}

TEST(a_server_too_full_for_the_next_stage_loses_nothing) {
    set_up(1000, 1e-6, 0);
    const bloomline_keys keys = random_keys(1000), more = random_keys(1000);
    add(keys);
    server_do(&server, "CONFIG SET maxmemory 1");
    CHECK_REDIS(redis, bloomline_redis_add_batch(redis, more, NULL), BLOOMLINE_ERROR_SERVER,
                "is full");
    expect_all_found(redis, keys);
    server_do(&server, "CONFIG SET maxmemory 0");
    add(more);
    expect_all_found(redis, more);
    tear_down();
}

/* ---- Forgetting ---- */

TEST(a_key_lasts_for_two_periods_after_its_last_add) {
    set_up(20000, 1e-9, LONG_WINDOW);
    const bloomline_keys once = random_keys(1000), renewed = random_keys(1000);
    add(once);
    add(renewed);
    age_by(1);
    CHECK_EQUAL(count_found(once), 1000);
    CHECK_EQUAL(count_seen(redis, renewed), 1000);
    CHECK_EQUAL(describe().stages, 2);
    age_by(1);
    CHECK_EQUAL(count_found(once), 0);
    CHECK_EQUAL(count_found(renewed), 1000);

    bloomline_filter *pulled;
    CHECK_DONE(redis, bloomline_redis_pull(redis, &pulled, NULL));
    CHECK_EQUAL(bloomline_contains_batch(pulled, once, NULL), 0);
    CHECK_EQUAL(bloomline_contains_batch(pulled, renewed, NULL), 1000);
    bloomline_info info = BLOOMLINE_INFO_INIT;
    CHECK_OK(bloomline_describe(pulled, &info));
    CHECK_OK(bloomline_advance(pulled, info.time + LONG_WINDOW));
    CHECK_EQUAL(bloomline_contains_batch(pulled, renewed, NULL), 0);
    CHECK_REDIS(redis, bloomline_redis_push(redis, pulled), BLOOMLINE_ERROR_UNSUPPORTED, "clock");
    bloomline_free(pulled);

    age_by(1);
    CHECK_EQUAL(count_found(renewed), 0);
    CHECK(describe().stages == 0 && estimate().keys == 0);
    CHECK_EQUAL(count_seen(redis, renewed), 0);
    CHECK_EQUAL(server_do(&server, "HLEN bloomline:{test}")->integer, 2);
    add(random_keys(30000));
    CHECK(estimate().overfilled);
    tear_down();
}

static uint64_t server_time(void) {
    CHECK_OK(blm_catalog_read_clock(redis));
    return redis->now;
}

/* Each answer is judged by the times around it, so a slow machine only checks fewer. */
TEST(by_the_real_clock_keys_stay_go_and_are_freed) {
    enum { WINDOW = 300, ADDS = 20 };
    set_up(20000, 1e-9, WINDOW);
    bloomline_keys keys[ADDS];
    uint64_t began[ADDS], ended[ADDS];
    for (size_t i = 0; i < ADDS; i++, usleep(50000)) {
        began[i] = server_time();
        add(keys[i] = random_keys(i % 2 ? 3 : 1000));
        ended[i] = server_time();
        for (size_t j = 0; j <= i; j++) {
            const uint64_t before = server_time();
            const size_t found = count_found(keys[j]);
            if (server_time() <= began[j] + WINDOW) CHECK_EQUAL(found, keys[j].count);
            if (before >= ended[j] + 2 * WINDOW) CHECK_EQUAL(found, 0);
        }
    }
    server_await(&server, "INFO keyspace", "keys=1,");
    CHECK_EQUAL(count_found(keys[ADDS - 1]), 0);
    tear_down();
}

static void await_expiry(void) {
    server_await(&server, "INFO keyspace", "keys=1,");
}

TEST(a_table_that_expires_under_a_call_is_no_error) {
    set_up(20000, 1e-6, 200);
    const bloomline_keys keys = random_keys(10);
    add(keys);
    bloomline_redis *slow = open_shared(proxy.url);
    size_t hits;
    proxy_set(&proxy, (struct proxy_rule){"GETRANGE", 0, 1, .meanwhile = await_expiry});
    CHECK_DONE(slow, bloomline_redis_contains_batch(slow, keys, new_bitmap(keys), &hits));
    CHECK_EQUAL(hits, 0);
    bloomline_redis_close(slow);

    CHECK_DONE(redis, bloomline_redis_drop(redis));
    proxy_set(&proxy, (struct proxy_rule){"GETRANGE", 0, 1, .meanwhile = await_expiry});
    bloomline_redis_close(create_in_tables(proxy.url, 20000, 1e-6, 200));
    CHECK_EQUAL(count_found(keys), 0);
    tear_down();
}

static void end_the_period(void) {
    const uint64_t window = redis->record.window;
    usleep((useconds_t)(window - server_time() % window + 1) * 1000);
}

TEST(an_add_that_outlasts_its_period_gets_a_whole_window) {
    set_up(100, 1e-6, 500);
    end_the_period();
    add(random_keys(1));
    bloomline_redis *slow = open_shared(proxy.url);
    proxy_set(&proxy, (struct proxy_rule){"EVAL", 1, 1, .meanwhile = end_the_period});
    const uint64_t period = server_time() / 500;
    CHECK_DONE(slow, bloomline_redis_add_batch(slow, random_keys(1), NULL));
    describe();
    CHECK(blm_newest_table(&redis->record)->number > period);
    bloomline_redis_close(slow);
    tear_down();
}

/* ---- Both kinds ---- */

static const uint64_t windows[] = {0, LONG_WINDOW};

/* Leaves the filter with `keys` in a table that takes no more. */
static void use_up_table(bloomline_keys keys, uint64_t window) {
    set_up(keys.count, 1e-9, window);
    add(keys);
    if (window) age_by(1);
}

TEST(a_lost_shard_of_any_live_table_is_an_error) {
    for (size_t i = 0; i < 4; i++) {
        const bloomline_keys keys = random_keys(3000), others = random_keys(1000);
        use_up_table(keys, windows[i / 2]);
        add(random_keys(10));
        server_do(&server, "DEL %s", key_of(&redis->record.tables[i % 2], 1));
        expect_lookup_fault(redis, keys, BLOOMLINE_ERROR_DATA_LOST, "is lost");
        CHECK_STATUS(bloomline_redis_test_and_add_batch(redis, others, new_bitmap(others), NULL),
                     BLOOMLINE_ERROR_DATA_LOST);
        CHECK_STATUS(bloomline_redis_describe(redis, &(bloomline_redis_info){0}),
                     BLOOMLINE_ERROR_DATA_LOST);
        CHECK(!server_do(&server, "EXISTS %s", key_of(&redis->record.tables[i % 2], 1))->integer);
        tear_down();
    }
}

TEST(a_client_cut_off_at_any_command_leaves_work_that_others_finish) {
    for (size_t i = 0; i < COUNT_OF(windows); i++) {
        unsigned cuts = 0;
        for (bool cut = true; cut; cuts++) {
            const bloomline_keys keys = random_keys(2000), more = random_keys(1);
            use_up_table(keys, windows[i]);
            bloomline_redis *doomed = open_shared(proxy.url);
            proxy_set(&proxy, (struct proxy_rule){NULL, cuts, UINT_MAX, .hangs_up = true});
            const bloomline_status status = bloomline_redis_add_batch(doomed, more, NULL);
            bloomline_redis_close(doomed);
            cut = proxy_set(&proxy, (struct proxy_rule){0}) > 0;
            CHECK_EQUAL(status, cut ? BLOOMLINE_ERROR_CONNECTION : BLOOMLINE_OK);
            expect_all_found(redis, keys);
            add(more);
            expect_all_found(redis, more);
            CHECK_EQUAL(describe().stages, 2);
            CHECK_EQUAL(server_do(&server, "DBSIZE")->integer, describe().shards + 1);
            tear_down();
        }
        CHECK(cuts > 15);
    }
}

TEST(the_next_table_waits_for_a_running_add_but_not_for_ever) {
    for (size_t i = 0; i < COUNT_OF(windows); i++) {
        use_up_table(random_keys(100), windows[i]);
        const uint64_t start = server_time();
        server_do(&server, "HSET bloomline:{test} adding:0123456789abcdef %s",
                  text_of("%" PRIu64, start - LONG_TIMEOUT_MS + 300));
        add(random_keys(1));
        CHECK(server_time() >= start + 300);
        CHECK_EQUAL(describe().stages, 2);
        tear_down();
    }
}

static void advance_and_lose_a_shard(void) {
    add(random_keys(10));
    server_do(&server, "DEL %s", key_of(blm_newest_table(&redis->record), 0));
}

/* Its scripts: a turn, a ticket, the listing, the shard and the switch. */
TEST(a_slow_client_never_brings_a_lost_shard_back_empty) {
    for (unsigned step = 0; step < 5 * COUNT_OF(windows); step++) {
        use_up_table(random_keys(100), windows[step / 5]);
        bloomline_redis *slow = open_shared(proxy.url);
        proxy_set(&proxy,
                  (struct proxy_rule){"EVAL", step % 5, 1, .meanwhile = advance_and_lose_a_shard});
        CHECK_STATUS(bloomline_redis_add_batch(slow, random_keys(1), NULL),
                     BLOOMLINE_ERROR_DATA_LOST);
        expect_lookup_fault(redis, random_keys(10), BLOOMLINE_ERROR_DATA_LOST, "is lost");
        bloomline_redis_close(slow);
        tear_down();
    }
}

TEST(at_a_rotation_each_key_has_one_winner) {
    use_up_table(random_keys(30000), LONG_WINDOW);
    expect_one_winner_a_key(server.url, random_keys(10000), 1000);
    tear_down();
}

TEST(the_documented_permissions_are_enough) {
    for (size_t i = 0; i < COUNT_OF(windows); i++) {
        const bloomline_keys keys = random_keys(100);
        use_up_table(keys, windows[i]);
        server_do(&server, "ACL SETUSER u on >secret ~bloomline:* +hget +getrange +time");
        bloomline_redis *user = open_shared(text_of("redis://u:secret@127.0.0.1:%d", server.port));
        expect_all_found(user, keys);
        server_do(&server,
                  "ACL SETUSER u +eval +@string +@hash +bitop +del +unlink +pttl +pexpire");
        CHECK_EQUAL(count_seen(user, random_keys(100)), 0);
        bloomline_redis_close(user);
        tear_down();
    }
}

TEST(create_compares_the_kind_and_the_window) {
    set_up(1000, 0.01, LONG_WINDOW);
    bloomline_redis_close(create_in_tables(server.url, 1000, 0.01, LONG_WINDOW));
    CHECK_REDIS(redis, bloomline_redis_create(redis, 1000, 0.01, NULL, NULL),
                BLOOMLINE_ERROR_MISMATCH, "rotating kind with a window of 274877906944 ms");
    bloomline_options options = {sizeof options, BLOOMLINE_ROTATING, .window = 1000};
    CHECK_STATUS(bloomline_redis_create(redis, 1000, 0.01, &options, NULL),
                 BLOOMLINE_ERROR_MISMATCH);
    options.window = 99;
    CHECK_STATUS(bloomline_redis_create(redis, 1000, 0.01, &options, NULL), BLOOMLINE_ERROR_LIMIT);
    options.window = 0;
    CHECK_REDIS(redis, bloomline_redis_create(redis, 1000, 0.01, &options, NULL),
                BLOOMLINE_ERROR_UNSUPPORTED, "with a window");
    tear_down();
}
