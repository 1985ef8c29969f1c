/* What the tests of shared filters have in common. Their filter is called "test". */
#ifndef TEST_REDIS_SHARED_H
#define TEST_REDIS_SHARED_H

#include <string.h>

#include "bloomline/redis.h"
#include "check.h"
#include "server.h"

/* Calls get a timeout that a busy machine does not reach, unless they are meant to reach it. */
enum { SMALL_SHARD = 16 << 10, LONG_TIMEOUT_MS = 60000, SHORT_TIMEOUT_MS = 1500 };

#define CHECK_REDIS(redis, call, expected, text)                                                   \
    check_redis(__FILE__, __LINE__, redis, call, expected, text)
#define CHECK_DONE(redis, call) CHECK_REDIS(redis, call, BLOOMLINE_OK, "")

/* The message must hold `text`, and be empty after success. */
void check_redis(const char *file, int line, const bloomline_redis *redis, bloomline_status actual,
                 bloomline_status expected, const char *text);

/* Members left out get small shards and the long timeout. */
bloomline_redis *open_shared_with(const char *url, bloomline_redis_options options);
bloomline_redis *open_shared(const char *url);

/* Another name than "test", with shards of the default size. */
bloomline_redis *open_named(const char *url, const char *name);

/* Users cannot do this, but a test must show that one and the same handle recovers. */
void set_timeout(bloomline_redis *redis, uint32_t timeout_ms);

/* Opens, creates and adds. */
bloomline_redis *fill_shared(const char *url, uint64_t capacity, double fpr, bloomline_keys keys);
bloomline_filter *fill_local(uint64_t capacity, double fpr, bloomline_keys keys);

/* Opens and creates a filter with a window, or without one a scalable filter. */
bloomline_redis *create_in_tables(const char *url, uint64_t capacity, double fpr, uint64_t window);

/* These last until the test ends. */
bloomline_keys random_keys(size_t count);
uint64_t *new_bitmap(bloomline_keys keys);
const char *shard_key(bloomline_redis *redis, unsigned shard);
const char *text_of(const char *format, ...) __attribute__((format(printf, 1, 2)));

void expect_all_found(bloomline_redis *redis, bloomline_keys keys);

/* A lookup fails so, and answers "maybe" for every key. */
void expect_lookup_fault(bloomline_redis *redis, bloomline_keys keys, bloomline_status status,
                         const char *text);

/* A pull saves to the same file as `local`. */
void expect_same_bytes(bloomline_redis *redis, const bloomline_filter *local);

/* The server holds the serving generation and nothing else. */
void expect_no_litter(struct server *server, bloomline_redis *redis);

/* Runs `body` in a child process, which must pass its checks. */
pid_t start_child(void (*body)(const void *context, unsigned index), const void *context,
                  unsigned index);
void finish_child(pid_t child);

/* Several processes test and add the same distinct keys, `step` a call. */
void expect_one_winner_a_key(const char *url, bloomline_keys keys, size_t step);

#endif
