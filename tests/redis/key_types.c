/* A shared filter keeps its key type, and converts keys as a local one does. */
#include "shared.h"

static struct server server;

static bloomline_keys texts(const char *const *strings, size_t count) {
    size_t *sizes = test_alloc(count * sizeof *sizes);
    for (size_t i = 0; i < count; i++) sizes[i] = strlen(strings[i]);
    return bloomline_keys_sized((const void *const *)strings, sizes, count);
}

#define TEXTS(...) texts((const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__})))

static bloomline_options of_type(bloomline_key_type type) {
    bloomline_options options = BLOOMLINE_OPTIONS_INIT;
    options.key_type = type;
    return options;
}

static bloomline_redis *create_typed(bloomline_key_type type) {
    const bloomline_options options = of_type(type);
    bloomline_redis *redis = open_shared(server.url);
    CHECK_DONE(redis, bloomline_redis_create(redis, 20000, 1e-9, &options, NULL));
    return redis;
}

TEST(every_spelling_finds_a_key_and_the_type_survives_pull_and_push) {
    const struct {
        bloomline_key_type type;
        bloomline_keys added, asked;
    } cases[] = {
        {BLOOMLINE_KEY_TEXT, TEXTS("Ab", ""), TEXTS("", "Ab")},
        {BLOOMLINE_KEY_NOCASE, TEXTS("Ab", "cD"), TEXTS("aB", "CD")},
        {BLOOMLINE_KEY_HEX, TEXTS("DEad"), bloomline_keys_binary(TEXTS("\xDE\xAD"))},
        {BLOOMLINE_KEY_INT, TEXTS("+007", "-2"),
         bloomline_keys_numbers((const double[]){7, -2}, BLOOMLINE_F64, sizeof(double), 2)},
    };
    server_start(&server, false);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        bloomline_redis *redis = create_typed(cases[i].type);
        CHECK_DONE(redis, bloomline_redis_add_batch(redis, cases[i].added, NULL));
        expect_all_found(redis, cases[i].asked);

        const bloomline_options options = of_type(cases[i].type);
        bloomline_filter *local;
        CHECK_OK(bloomline_create(&local, 20000, 1e-9, &options));
        uint64_t hashes[2];
        const size_t count = cases[i].added.count;
        CHECK_OK(bloomline_hash_typed(cases[i].added, cases[i].type, 0, hashes, NULL));
        CHECK_OK(bloomline_add_batch(
            local, bloomline_keys_typed_hashes(hashes, cases[i].type, 0, count), NULL));
        expect_same_bytes(redis, local);
        CHECK_DONE(redis, bloomline_redis_push(redis, local));
        expect_all_found(redis, cases[i].asked);
        bloomline_redis_info info = BLOOMLINE_REDIS_INFO_INIT;
        CHECK_DONE(redis, bloomline_redis_describe(redis, &info));
        CHECK_EQUAL(info.key_type, cases[i].type);
        CHECK_DONE(redis, bloomline_redis_drop(redis));
        bloomline_redis_close(redis);
        bloomline_free(local);
    }
    server_stop(&server);
}

TEST(a_call_stops_at_a_key_of_another_type) {
    server_start(&server, false);
    bloomline_redis *redis = create_typed(BLOOMLINE_KEY_INT);
    size_t stored;
    uint64_t bits;
    CHECK_REDIS(redis, bloomline_redis_add_batch(redis, TEXTS("1", "2", "x", "3"), &stored),
                BLOOMLINE_ERROR_KEY_TYPE, "key 2 ");
    CHECK_EQUAL(stored, 2);
    CHECK_STATUS(bloomline_redis_contains_batch(redis, TEXTS("2", "3", "", "4"), &bits, NULL),
                 BLOOMLINE_ERROR_KEY_TYPE);
    CHECK_EQUAL(bits, 0xD);
    CHECK_STATUS(
        bloomline_redis_test_and_add_batch(redis, TEXTS("5", "1", "1.5", "6"), &bits, &stored),
        BLOOMLINE_ERROR_KEY_TYPE);
    CHECK(bits == 0xE && stored == 2);
    expect_lookup_fault(redis, TEXTS("x", "9"), BLOOMLINE_ERROR_KEY_TYPE, "int");
    expect_lookup_fault(redis, bloomline_keys_hashes(&bits, 0, 1), BLOOMLINE_ERROR_MISMATCH, "int");
    expect_no_litter(&server, redis);
    bloomline_redis_close(redis);
    server_stop(&server);
}

TEST(create_refuses_another_type_and_handles_follow_a_push_to_one) {
    server_start(&server, false);
    bloomline_redis *redis = create_typed(BLOOMLINE_KEY_INT), *pusher = open_shared(server.url);
    CHECK_REDIS(pusher, bloomline_redis_create(pusher, 20000, 1e-9, NULL, NULL),
                BLOOMLINE_ERROR_MISMATCH, "int keys");
    bloomline_filter *local = fill_local(1000, 0.01, TEXTS("word"));
    CHECK_DONE(pusher, bloomline_redis_push(pusher, local));
    expect_all_found(redis, TEXTS("word"));
    bloomline_redis_close(redis);
    bloomline_redis_close(pusher);
    bloomline_free(local);
    server_stop(&server);
}

TEST(hashes_of_the_register_kind_are_refused_and_never_absent) {
    server_start(&server, false);
    const bloomline_keys keys = random_keys(100);
    bloomline_redis *shared = fill_shared(server.url, 1000, 0.01, keys);
    uint64_t hashes[100];
    CHECK_OK(bloomline_hash_for(BLOOMLINE_REGISTER, keys, BLOOMLINE_KEY_UNTYPED, 0, hashes, NULL));
    const bloomline_keys theirs =
        bloomline_keys_hashes_for(BLOOMLINE_REGISTER, hashes, BLOOMLINE_KEY_UNTYPED, 0, 100);
    expect_lookup_fault(shared, theirs, BLOOMLINE_ERROR_MISMATCH, "register kind");
    CHECK_STATUS(bloomline_redis_add_batch(shared, theirs, NULL), BLOOMLINE_ERROR_MISMATCH);
    bloomline_filter *local;
    const bloomline_options options = {sizeof options, .kind = BLOOMLINE_REGISTER};
    CHECK_OK(bloomline_create(&local, 1000, 0.01, &options));
    CHECK_REDIS(shared, bloomline_redis_push(shared, local), BLOOMLINE_ERROR_UNSUPPORTED,
                "register filter cannot be shared");
    expect_all_found(shared, keys);
    bloomline_free(local);
    bloomline_redis_close(shared);
    server_stop(&server);
}
