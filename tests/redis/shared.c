#include "shared.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "redis/filter/handle.h"
#include "support/bitmap.h"

void check_redis(const char *file, int line, const bloomline_redis *redis, bloomline_status actual,
                 bloomline_status expected, const char *text) {
    const char *message = bloomline_redis_message(redis);
    if (actual != expected || !strstr(message, text) || (actual == BLOOMLINE_OK) != !*message)
        check_fail(file, line, "got \"%s\" (%s), not \"%s\" (%s)", bloomline_status_text(actual),
                   message, bloomline_status_text(expected), text);
}

bloomline_redis *open_shared_with(const char *url, bloomline_redis_options options) {
    options.struct_size = sizeof options;
    if (!options.timeout_ms) options.timeout_ms = LONG_TIMEOUT_MS;
    if (!options.shard_size) options.shard_size = SMALL_SHARD;
    bloomline_redis *redis;
    CHECK_OK(bloomline_redis_open(&redis, url, "test", &options, NULL, 0));
    return redis;
}

bloomline_redis *open_shared(const char *url) {
    return open_shared_with(url, (bloomline_redis_options){0});
}

bloomline_redis *open_named(const char *url, const char *name) {
    const bloomline_redis_options options = {sizeof options, .timeout_ms = LONG_TIMEOUT_MS};
    bloomline_redis *redis;
    CHECK_OK(bloomline_redis_open(&redis, url, name, &options, NULL, 0));
    return redis;
}

void set_timeout(bloomline_redis *redis, uint32_t timeout_ms) {
    redis->cluster.access.timeout_ms = timeout_ms;
}

bloomline_redis *fill_shared(const char *url, uint64_t capacity, double fpr, bloomline_keys keys) {
    bloomline_redis *redis = open_shared(url);
    CHECK_DONE(redis, bloomline_redis_create(redis, capacity, fpr, NULL, NULL));
    CHECK_DONE(redis, bloomline_redis_add_batch(redis, keys, NULL));
    return redis;
}

bloomline_redis *create_in_tables(const char *url, uint64_t capacity, double fpr, uint64_t window) {
    bloomline_redis *redis = open_shared(url);
    const bloomline_options options = {
        sizeof options, window ? BLOOMLINE_ROTATING : BLOOMLINE_SCALABLE, .window = window};
    CHECK_DONE(redis, bloomline_redis_create(redis, capacity, fpr, &options, NULL));
    return redis;
}

bloomline_filter *fill_local(uint64_t capacity, double fpr, bloomline_keys keys) {
    bloomline_filter *filter;
    CHECK_OK(bloomline_create(&filter, capacity, fpr, NULL));
    CHECK_OK(bloomline_add_batch(filter, keys, NULL));
    return filter;
}

bloomline_keys random_keys(size_t count) {
    uint64_t *keys = test_alloc((count + 1) * sizeof *keys);
    random_bytes(keys, count * sizeof *keys);
    return bloomline_keys_u64(keys, count);
}

uint64_t *new_bitmap(bloomline_keys keys) {
    return test_alloc((BLOOMLINE_BITMAP_WORDS(keys.count) + 1) * sizeof(uint64_t));
}

const char *text_of(const char *format, ...) {
    enum { ROOM = 512 };
    char *text = test_alloc(ROOM);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, ROOM, format, arguments);
    va_end(arguments);
    return text;
}

const char *shard_key(bloomline_redis *redis, unsigned shard) {
    bloomline_redis_info info = BLOOMLINE_REDIS_INFO_INIT;
    CHECK_DONE(redis, bloomline_redis_describe(redis, &info));
    return text_of("bloomline:{test:%u}:%016" PRIx64, shard, info.generation);
}

void expect_lookup_fault(bloomline_redis *redis, bloomline_keys keys, bloomline_status status,
                         const char *text) {
    uint64_t *bitmap = new_bitmap(keys);
    size_t hits;
    CHECK_REDIS(redis, bloomline_redis_contains_batch(redis, keys, bitmap, &hits), status, text);
    CHECK_EQUAL(hits, keys.count);
    for (size_t i = 0; i < keys.count; i++) CHECK(bitmap[i / 64] >> i % 64 & 1);
}

void expect_all_found(bloomline_redis *redis, bloomline_keys keys) {
    expect_lookup_fault(redis, keys, BLOOMLINE_OK, "");
}

void expect_same_bytes(bloomline_redis *redis, const bloomline_filter *local) {
    bloomline_filter *pulled;
    CHECK_DONE(redis, bloomline_redis_pull(redis, &pulled, NULL));
    const size_t size = bloomline_saved_size(local);
    CHECK_EQUAL(bloomline_saved_size(pulled), size);
    uint8_t *files = test_alloc(2 * size);
    CHECK_OK(bloomline_save_buffer(local, files, size));
    CHECK_OK(bloomline_save_buffer(pulled, files + size, size));
    CHECK(memcmp(files, files + size, size) == 0);
    bloomline_free(pulled);
}

void expect_no_litter(struct server *server, bloomline_redis *redis) {
    bloomline_redis_info info = BLOOMLINE_REDIS_INFO_INIT;
    CHECK_DONE(redis, bloomline_redis_describe(redis, &info));
    CHECK_EQUAL(server_do(server, "DBSIZE")->integer, info.shards + 1);
    CHECK_EQUAL(server_do(server, "HLEN bloomline:{test}")->integer, 2);
}

pid_t start_child(void (*body)(const void *context, unsigned index), const void *context,
                  unsigned index) {
    fflush(NULL);
    const pid_t child = fork();
    CHECK(child >= 0);
    if (child) return child;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    body(context, index);
    _exit(0);
}

void finish_child(pid_t child) {
    int status;
    CHECK(waitpid(child, &status, 0) == child);
    CHECK_EQUAL(status, 0);
}

struct contest {
    const char *url;
    bloomline_keys keys;
    size_t step;
    _Atomic uint8_t *wins; /* for each key */
};

static void contend(const void *context, unsigned index) {
    (void)index;
    const struct contest *contest = context;
    bloomline_redis *redis = open_shared(contest->url);
    uint64_t *seen = new_bitmap(contest->keys);
    for (size_t first = 0; first < contest->keys.count; first += contest->step) {
        const bloomline_keys keys = bloomline_keys_slice(contest->keys, first, contest->step);
        CHECK_DONE(redis, bloomline_redis_test_and_add_batch(redis, keys, seen, NULL));
        for (size_t i = 0; i < keys.count; i++) contest->wins[first + i] += !blm_bit(seen, i);
    }
}

void expect_one_winner_a_key(const char *url, bloomline_keys keys, size_t step) {
    void *wins = mmap(NULL, keys.count, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(wins != MAP_FAILED);
    const struct contest contest = {url, keys, step, wins};
    pid_t children[3];
    for (unsigned i = 0; i < COUNT_OF(children); i++)
        children[i] = start_child(contend, &contest, i);
    for (unsigned i = 0; i < COUNT_OF(children); i++) finish_child(children[i]);
    for (size_t i = 0; i < keys.count; i++) CHECK_EQUAL(contest.wins[i], 1);
    munmap(wins, keys.count);
}
