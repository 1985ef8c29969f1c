/* The policy in a real LevelDB. */
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "bloomline/leveldb.h"
#include "check.h"
#include "failing_alloc.h"

struct store {
    leveldb_t *db;
    leveldb_filterpolicy_t *policy;
    leveldb_options_t *options;
    leveldb_readoptions_t *reading;
    leveldb_writeoptions_t *writing;
};

static leveldb_filterpolicy_t *our_policy(unsigned bits_per_key) {
    leveldb_filterpolicy_t *policy;
    CHECK_OK(bloomline_leveldb_create_policy(&policy, bits_per_key));
    return policy;
}

static struct store open_store(const char *folder, leveldb_filterpolicy_t *policy) {
    struct store store = {NULL, policy, leveldb_options_create(), leveldb_readoptions_create(),
                          leveldb_writeoptions_create()};
    leveldb_options_set_create_if_missing(store.options, 1);
    leveldb_options_set_write_buffer_size(store.options, 256 << 10);
    leveldb_options_set_compression(store.options, leveldb_no_compression);
    leveldb_options_set_filter_policy(store.options, policy);
    char *error = NULL;
    store.db = leveldb_open(store.options, test_path(folder), &error);
    CHECK_THAT(!error, "%s", error);
    return store;
}

static void close_store(struct store store) {
    leveldb_close(store.db);
    leveldb_filterpolicy_destroy(store.policy);
    leveldb_options_destroy(store.options);
    leveldb_readoptions_destroy(store.reading);
    leveldb_writeoptions_destroy(store.writing);
}

/* Key 0 is empty, and the others hold a NUL. */
static size_t make_key(char *key, size_t id) {
    return id ? (size_t)snprintf(key, 32, "key%c%zu", 0, id) : 0;
}

static size_t value_size(size_t id) {
    return id % 97 ? id % 120 : 9000;
}

static void put_keys(struct store store, size_t first, size_t end) {
    static const char value[9000];
    for (size_t id = first; id < end; id++) {
        char key[32];
        char *error = NULL;
        leveldb_put(store.db, store.writing, key, make_key(key, id), value, value_size(id), &error);
        CHECK_THAT(!error, "%s", error);
    }
}

static void expect_keys_below(struct store store, size_t end) {
    for (size_t id = 0; id < end + end / 4; id++) {
        char key[32];
        char *error = NULL;
        size_t size;
        char *value = leveldb_get(store.db, store.reading, key, make_key(key, id), &size, &error);
        CHECK_THAT(!error, "%s", error);
        CHECK_THAT(id < end ? value && size == value_size(id) : !value, "key %zu is wrong", id);
        leveldb_free(value);
    }
}

static void compact(struct store store) {
    leveldb_compact_range(store.db, NULL, 0, NULL, 0);
}

TEST(every_key_survives_writes_compactions_and_changes_of_policy) {
    enum { EACH = 10000 };
    leveldb_filterpolicy_t *policies[] = {our_policy(10), our_policy(1),
                                          leveldb_filterpolicy_create_bloom(10), our_policy(64),
                                          our_policy(10)};
    for (size_t i = 0; i < COUNT_OF(policies); i++) {
        const struct store store = open_store("changing", policies[i]);
        expect_keys_below(store, i * EACH);
        put_keys(store, i ? i * EACH - EACH / 2 : 0, (i + 1) * EACH);
        expect_keys_below(store, (i + 1) * EACH);
        compact(store);
        expect_keys_below(store, (i + 1) * EACH);
        close_store(store);
    }
}

TEST(a_failed_allocation_loses_no_key) {
    leveldb_filterpolicy_t *policy;
    failing_alloc_arm(0);
    CHECK_STATUS(bloomline_leveldb_create_policy(&policy, 10), BLOOMLINE_ERROR_MEMORY);
    CHECK(failing_alloc_disarm() && !policy);
    const struct store store = open_store("failing", our_policy(10));
    put_keys(store, 0, 500);
    failing_alloc_arm(3);
    compact(store);
    CHECK(failing_alloc_disarm());
    expect_keys_below(store, 500);
    close_store(store);
}

TEST(senseless_bits_a_key_are_refused) {
    leveldb_filterpolicy_t *policy;
    CHECK_STATUS(bloomline_leveldb_create_policy(&policy, 0), BLOOMLINE_ERROR_ARGUMENT);
    CHECK_STATUS(bloomline_leveldb_create_policy(&policy, 65), BLOOMLINE_ERROR_ARGUMENT);
    CHECK_STATUS(bloomline_leveldb_create_policy(NULL, 10), BLOOMLINE_ERROR_ARGUMENT);
}

TEST(the_golden_database_opens_with_every_key) {
    size_t size;
    const uint8_t *table = test_read_file(golden_path("leveldb-v1-table.ldb"), &size);
    CHECK(
        memmem(table, size, BLOOMLINE_LEVELDB_POLICY_NAME, strlen(BLOOMLINE_LEVELDB_POLICY_NAME)));
    CHECK(mkdir(test_path("golden"), 0700) == 0);
    test_write_file(test_path("golden/000005.ldb"), table, size);
    leveldb_options_t *options = leveldb_options_create();
    char *error = NULL;
    leveldb_repair_db(options, test_path("golden"), &error); /* writes a manifest for the table */
    leveldb_options_destroy(options);
    CHECK_THAT(!error, "%s", error);
    const struct store store = open_store("golden", our_policy(16));
    expect_keys_below(store, 150);
    close_store(store);
}
