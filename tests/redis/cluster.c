/* A cluster of three primaries and a spare node, shared by the tests since it is slow to form. */
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "redis/transport/clock.h"
#include "shared.h"

enum { PRIMARIES = 3, SPARE = PRIMARIES, NODES, SLOTS = 16384, CAPACITY = 300000 };

static struct server nodes[NODES];
static char ids[NODES][41];
static pid_t owner_process;

static void stop_cluster(void) {
    for (int i = 0; getpid() == owner_process && i < NODES; i++) server_stop(&nodes[i]);
}

static void form_cluster(void) {
    owner_process = getpid();
    for (int i = 0; i < NODES; i++) {
        server_start(&nodes[i], true);
        snprintf(ids[i], sizeof ids[i], "%s", server_do(&nodes[i], "CLUSTER MYID")->str);
        server_do(&nodes[i], "CLUSTER SET-CONFIG-EPOCH %d", i + 1);
        if (i < PRIMARIES)
            server_add_slots(&nodes[i], i * SLOTS / PRIMARIES, (i + 1) * SLOTS / PRIMARIES - 1);
        for (int j = 0; j < i; j++)
            server_do(&nodes[i], "CLUSTER MEET 127.0.0.1 %d", nodes[j].port);
    }
    atexit(stop_cluster);
}

static void use_cluster(void) {
    if (!owner_process) form_cluster();
    for (int i = 0; i < NODES; i++) {
        for (int j = 0; j < NODES; j++) server_await(&nodes[i], "CLUSTER NODES", ids[j]);
        server_await(&nodes[i], "CLUSTER INFO", "cluster_state:ok");
        server_do(&nodes[i], "CONFIG RESETSTAT");
    }
}

static void drop_and_close(bloomline_redis *redis) {
    CHECK_DONE(redis, bloomline_redis_drop(redis));
    for (int i = 0; i < NODES; i++) CHECK_EQUAL(server_do(&nodes[i], "DBSIZE")->integer, 0);
    bloomline_redis_close(redis);
}

static void check_a_node_said(const char *error, bool expected) {
    if (!*server_do(nodes, "INFO errorstats")->str) {
        printf("  Skipped the count of %s: Redis keeps it only from 6.2\n", error);
        return;
    }
    bool said = false;
    for (int i = 0; i < NODES; i++)
        said |=
            strstr(server_do(&nodes[i], "INFO errorstats")->str, text_of("_%s:", error)) != NULL;
    CHECK_THAT(said == expected, "%s node said %s", said ? "a" : "no", error);
}

/* ---- Moving a key's slot to the next primary, step by step ---- */

struct move {
    const char *key;
    long long slot;
    int from, to;
};

static struct move plan_move(const char *key) {
    struct move move = {key, server_do(&nodes[0], "CLUSTER KEYSLOT %s", key)->integer, 0, 0};
    while (!server_do(&nodes[move.from], "CLUSTER COUNTKEYSINSLOT %lld", move.slot)->integer)
        CHECK(++move.from < PRIMARIES);
    move.to = (move.from + 1) % PRIMARIES;
    return move;
}

static void begin_move(struct move move) {
    server_do(&nodes[move.to], "CLUSTER SETSLOT %lld IMPORTING %s", move.slot, ids[move.from]);
    server_do(&nodes[move.from], "CLUSTER SETSLOT %lld MIGRATING %s", move.slot, ids[move.to]);
}

static void move_key(struct move move) {
    server_do(&nodes[move.from], "MIGRATE 127.0.0.1 %d %s 0 30000", nodes[move.to].port, move.key);
}

static void end_move(struct move move) {
    for (int i = 0; i < PRIMARIES; i++)
        server_do(&nodes[(move.to + (PRIMARIES - 1) * i) % PRIMARIES],
                  "CLUSTER SETSLOT %lld NODE %s", move.slot, ids[move.to]);
}

TEST(shards_spread_and_are_routed_without_redirects) {
    use_cluster();
    const bloomline_keys keys = random_keys(50000);
    bloomline_filter *local = fill_local(CAPACITY, 1e-4, keys);
    bloomline_redis *redis;
    const bloomline_redis_options options = {sizeof options, .timeout_ms = LONG_TIMEOUT_MS,
                                             .shard_size = SMALL_SHARD};
    CHECK_OK(bloomline_redis_open(&redis, nodes[SPARE].url, "{braces}", &options, NULL, 0));
    CHECK_DONE(redis, bloomline_redis_push(redis, local));
    for (int i = 0; i < PRIMARIES; i++) CHECK(server_do(&nodes[i], "DBSIZE")->integer > 3);
    expect_all_found(redis, bloomline_keys_slice(keys, 0, 100));
    expect_same_bytes(redis, local);
    check_a_node_said("MOVED", false);
    drop_and_close(redis);
    bloomline_free(local);
}

TEST(redirects_alone_serve_a_user_who_may_not_ask_for_the_map) {
    use_cluster();
    for (int i = 0; i < NODES; i++)
        server_do(&nodes[i], "ACL SETUSER blind on >word ~* +@all -cluster");
    const bloomline_keys keys = random_keys(500);
    bloomline_redis *redis = fill_shared(text_of("redis://blind:word@127.0.0.1:%d", nodes[0].port),
                                         CAPACITY, 0.01, keys);
    expect_all_found(redis, keys);
    check_a_node_said("MOVED", true);
    drop_and_close(redis);
}

static void add_and_find(bloomline_redis *redis, bloomline_filter *local) {
    for (size_t count = 20; count <= 2000; count *= 10) {
        const bloomline_keys keys = random_keys(count);
        uint64_t *ours = new_bitmap(keys), *theirs = new_bitmap(keys);
        CHECK_DONE(redis, bloomline_redis_test_and_add_batch(redis, keys, ours, NULL));
        CHECK_OK(bloomline_test_and_add_batch(local, keys, theirs, NULL));
        CHECK(memcmp(ours, theirs, BLOOMLINE_BITMAP_WORDS(count) * sizeof *ours) == 0);
        expect_all_found(redis, keys);
    }
    expect_same_bytes(redis, local);
}

TEST(every_stage_of_a_migration_serves_all_calls) {
    use_cluster();
    bloomline_redis *redis = fill_shared(nodes[0].url, CAPACITY, 0.01, random_keys(0));
    bloomline_filter *local = fill_local(CAPACITY, 0.01, random_keys(0));
    const struct move moves[] = {plan_move(shard_key(redis, 1)), plan_move("bloomline:{test}")};
    void (*const stages[])(struct move) = {begin_move, move_key, end_move};
    for (size_t stage = 0; stage < COUNT_OF(stages); stage++) {
        for (size_t i = 0; i < COUNT_OF(moves); i++) stages[stage](moves[i]);
        add_and_find(redis, local);
        if (stages[stage] == move_key) CHECK_DONE(redis, bloomline_redis_push(redis, local));
    }
    check_a_node_said("ASK", true);
    check_a_node_said("MOVED", true);
    drop_and_close(redis);
    bloomline_free(local);
}

struct traffic {
    bloomline_keys keys;
    _Atomic size_t *progress; /* a count for each writer, then the signal to stop */
};

enum { WRITERS = 2, KEYS_A_WRITER = 100000 };

static void add_until_stopped(const void *context, unsigned writer) {
    const struct traffic *traffic = context;
    const size_t step = writer ? 20 : 500;
    bloomline_redis *redis = open_shared(nodes[writer].url);
    for (size_t done = 0; !traffic->progress[WRITERS]; traffic->progress[writer] = done += step) {
        const bloomline_keys keys = bloomline_keys_slice(
            traffic->keys, writer * KEYS_A_WRITER + done % KEYS_A_WRITER, step);
        CHECK_DONE(redis, bloomline_redis_add_batch(redis, keys, NULL));
        expect_all_found(redis, keys);
    }
}

TEST(a_reshard_during_adds_and_lookups_loses_no_key) {
    use_cluster();
    bloomline_redis *redis = fill_shared(nodes[0].url, CAPACITY, 0.01, random_keys(0));
    const size_t size = (WRITERS + 1) * sizeof(size_t);
    const struct traffic traffic = {
        random_keys(WRITERS * KEYS_A_WRITER),
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0)};
    CHECK(traffic.progress != MAP_FAILED);
    pid_t writers[WRITERS];
    for (unsigned i = 0; i < WRITERS; i++) writers[i] = start_child(add_until_stopped, &traffic, i);
    for (int step = 0; !traffic.progress[0] || !traffic.progress[1]; step++) {
        CHECK(step < LONG_TIMEOUT_MS);
        usleep(1000);
    }
    for (unsigned shard = 2; shard < 22; shard++) {
        const struct move move = plan_move(shard_key(redis, shard));
        begin_move(move);
        usleep(5000);
        move_key(move);
        usleep(5000);
        end_move(move);
    }
    traffic.progress[WRITERS] = true;

    bloomline_filter *local = fill_local(CAPACITY, 0.01, random_keys(0));
    for (unsigned i = 0; i < WRITERS; i++) {
        finish_child(writers[i]);
        const size_t done = traffic.progress[i];
        const bloomline_keys added = bloomline_keys_slice(
            traffic.keys, i * KEYS_A_WRITER, done < KEYS_A_WRITER ? done : KEYS_A_WRITER);
        CHECK_OK(bloomline_add_batch(local, added, NULL));
    }
    expect_same_bytes(redis, local);
    munmap((void *)traffic.progress, size);
    drop_and_close(redis);
    bloomline_free(local);
}

TEST(a_shard_deleted_on_one_node_is_an_error) {
    use_cluster();
    const bloomline_keys keys = random_keys(2000);
    bloomline_redis *redis = fill_shared(nodes[1].url, CAPACITY, 0.01, keys);
    const struct move place = plan_move(shard_key(redis, 0));
    server_do(&nodes[place.from], "DEL %s", place.key);
    expect_lookup_fault(redis, keys, BLOOMLINE_ERROR_DATA_LOST, "shard 0 of");
    drop_and_close(redis);
}

TEST(drop_finds_shards_without_a_catalog_on_every_node) {
    use_cluster();
    bloomline_redis *redis = fill_shared(nodes[SPARE].url, CAPACITY, 0.01, random_keys(10));
    const struct move place = plan_move("bloomline:{test}");
    server_do(&nodes[place.from], "DEL %s", place.key);
    drop_and_close(redis);
}

TEST(of_racing_clients_on_several_nodes_one_is_told_that_a_key_is_new) {
    use_cluster();
    bloomline_redis *redis = fill_shared(nodes[0].url, CAPACITY, 1e-9, random_keys(0));
    expect_one_winner_a_key(nodes[0].url, random_keys(30000), 3000);
    drop_and_close(redis);
}

TEST(racing_clients_grow_a_filter_across_the_nodes) {
    use_cluster();
    bloomline_redis *redis = create_in_tables(nodes[0].url, 1000, 1e-9, 0);
    const struct move move = plan_move("bloomline:{test}");
    begin_move(move);
    move_key(move);
    const bloomline_keys keys = random_keys(30000);
    expect_one_winner_a_key(nodes[1].url, keys, 3000);
    end_move(move);
    expect_all_found(redis, keys);
    drop_and_close(redis);
}

static void add_for_ever(const void *keys, unsigned node) {
    bloomline_redis *redis = open_shared(nodes[node].url);
    for (;;)
        CHECK_DONE(redis, bloomline_redis_add_batch(redis, *(const bloomline_keys *)keys, NULL));
}

static long long count_keys(void) {
    long long keys = 0;
    for (int i = 0; i < PRIMARIES; i++) keys += server_do(&nodes[i], "DBSIZE")->integer;
    return keys;
}

TEST(a_window_outlives_killed_clients_and_is_freed_on_every_node) {
    use_cluster();
    bloomline_redis *redis = create_in_tables(nodes[0].url, 100000, 1e-6, 400);
    const bloomline_keys keys = random_keys(200);
    for (unsigned round = 0; round < 8; round++) {
        pid_t clients[PRIMARIES];
        for (unsigned i = 0; i < PRIMARIES; i++) clients[i] = start_child(add_for_ever, &keys, i);
        usleep(130000);
        for (unsigned i = 0; i < PRIMARIES; i++) {
            int status;
            kill(clients[i], SIGKILL);
            CHECK(waitpid(clients[i], &status, 0) > 0 && WTERMSIG(status) == SIGKILL);
        }
        size_t hits;
        const int64_t start = blm_redis_now();
        CHECK_DONE(redis, bloomline_redis_add_batch(redis, keys, NULL));
        CHECK_DONE(redis, bloomline_redis_contains_batch(redis, keys, new_bitmap(keys), &hits));
        CHECK(hits == keys.count || blm_redis_now() >= start + 400);
    }
    for (int step = 0; count_keys() > 1; step++, usleep(10000)) CHECK(step < LONG_TIMEOUT_MS / 10);
    drop_and_close(redis);
}

static long peak_kilobytes(void) {
    struct rusage usage;
    CHECK(getrusage(RUSAGE_SELF, &usage) == 0);
    return usage.ru_maxrss;
}

static void save_large_filter(const void *keys, unsigned unused) {
    (void)unused;
    bloomline_filter *local = fill_local(80000000, 0.01, *(const bloomline_keys *)keys);
    CHECK_OK(bloomline_save(local, text_of("%s/large.bloom", nodes[0].folder)));
}

TEST(a_file_is_pushed_without_being_held) {
    use_cluster();
    const bloomline_keys keys = random_keys(2000);
    finish_child(start_child(save_large_filter, &keys, 0));
    bloomline_redis *redis = open_named(nodes[0].url, "test");
    const long before = peak_kilobytes();
    CHECK_DONE(redis, bloomline_redis_push_file(redis, text_of("%s/large.bloom", nodes[0].folder)));
    if (dlsym(RTLD_DEFAULT, "__asan_init"))
        printf("  Skipped the bound on memory: the sanitizer keeps what is freed\n");
    else
        CHECK(peak_kilobytes() - before < 32000); /* of the file's 100,000 */
    expect_all_found(redis, keys);
    drop_and_close(redis);
}

/* The tests from here on give node 0 a replica. */
static void await_replica(int primary, int replica) {
    server_await(&nodes[replica], "INFO replication", "master_link_status:up");
    const char *offset =
        strstr(server_do(&nodes[primary], "INFO replication")->str, "master_repl_offset");
    CHECK(offset);
    server_await(&nodes[replica], "INFO replication",
                 text_of("%.*s", (int)strcspn(offset, "\n"), offset));
}

static void use_replica(void) {
    use_cluster();
    /* Without pings, an idle primary's offset stands still. */
    for (int i = 0; i < NODES; i++) {
        server_do(&nodes[i], "CONFIG SET repl-ping-replica-period 3600");
        server_do(&nodes[i], "CONFIG SET cluster-replica-no-failover yes");
    }
    server_do(&nodes[SPARE], "CLUSTER REPLICATE %s", ids[0]);
    await_replica(0, SPARE);
}

static void hand_over(int from, int to) {
    server_do(&nodes[to], "CLUSTER FAILOVER TAKEOVER");
    server_await(&nodes[from], "INFO replication", "role:slave");
    await_replica(to, from);
}

TEST(a_waiting_add_follows_a_demoted_primary_to_its_successor) {
    use_replica();
    /* Both keys of a one-shard filter of this name lie on node 0. */
    bloomline_redis *redis;
    const bloomline_redis_options options = {sizeof options, .timeout_ms = LONG_TIMEOUT_MS,
                                             .wait_replicas = 1};
    CHECK_OK(bloomline_redis_open(&redis, nodes[0].url, "waited19", &options, NULL, 0));
    CHECK_DONE(redis, bloomline_redis_create(redis, 1000, 0.01, NULL, NULL));
    for (int turn = 0; turn < 2; turn++) {
        hand_over(turn ? SPARE : 0, turn ? 0 : SPARE);
        const bloomline_keys keys = random_keys(100);
        CHECK_DONE(redis, bloomline_redis_add_batch(redis, keys, NULL));
        expect_all_found(redis, keys);
    }
    CHECK_DONE(redis, bloomline_redis_drop(redis));
    bloomline_redis_close(redis);
}

/* Last, since it kills a node. That node is the URL's, and sends no redirect. */
TEST(a_silent_or_dead_primary_is_an_error_until_its_replica_takes_over) {
    use_replica();
    const bloomline_keys keys = random_keys(2000);
    bloomline_redis *patient = fill_shared(nodes[0].url, CAPACITY, 0.01, keys);
    bloomline_redis *hasty = open_shared(nodes[0].url);
    expect_all_found(hasty, keys);
    await_replica(0, SPARE);

    server_freeze(&nodes[0]);
    set_timeout(hasty, SHORT_TIMEOUT_MS);
    expect_lookup_fault(hasty, keys, BLOOMLINE_ERROR_TIMEOUT, text_of(":%d", nodes[0].port));
    server_kill(&nodes[0]);
    CHECK(bloomline_redis_add_batch(hasty, keys, NULL) != BLOOMLINE_OK);
    server_do(&nodes[SPARE], "CLUSTER FAILOVER TAKEOVER");
    expect_all_found(patient, keys);
    set_timeout(hasty, LONG_TIMEOUT_MS);
    expect_all_found(hasty, keys);
    bloomline_redis_close(patient);
    bloomline_redis_close(hasty);
}
