/* A shared filter against the usual way: a textbook filter in one string, whose 7 bits a key
 * hiredis reads or sets with BITFIELD, in a pipeline of one command a key or in one command for
 * 1,000 keys. All use one server on loopback, which each group starts. */
#include "bloomline/redis.h"

#include <stdlib.h>

#include "../tests/redis/server.h"
#include "support.h"
#include "support/numerals.h"

enum { USUAL_PROBES = 7, USUAL_PIPELINE_KEYS = 1000 };

#define RATE 0.01
#define ABSENT (UINT64_C(1) << 62) /* the first index of keys that no one adds */

struct workload {
    size_t capacity;
    size_t batch;
    size_t keys_a_turn; /* a multiple of the batch */
    bool adds;
};

struct state {
    struct workload workload;
    struct server server;
    redisContext *usual;
    bloomline_redis *shared;
    uint64_t usual_bits;
    uint64_t turns;
    uint64_t *keys;
    uint64_t *bitmap;
};

/* Adds go into a filter that is half full. */
static size_t members(const struct workload *workload) {
    return workload->adds ? workload->capacity / 2 : workload->capacity;
}

static uint64_t usual_bit(const struct state *state, uint64_t hash, unsigned probe) {
    return ((hash >> 32) + probe * (hash & UINT32_MAX)) % state->usual_bits;
}

static uint64_t hash_of(uint64_t key) {
    return bloomline_hash(&key, sizeof key, 0);
}

static void fill_filters(struct state *state) {
    const struct workload *workload = &state->workload;
    bloomline_sizing sizing = BLOOMLINE_SIZING_INIT;
    bloomline_filter *local;
    BENCH_REQUIRE(!bloomline_plan(&sizing, workload->capacity, RATE, NULL));
    BENCH_REQUIRE(!bloomline_create(&local, workload->capacity, RATE, NULL));
    state->usual_bits = sizing.textbook_bits;
    const size_t size = state->usual_bits / 8 + 1;
    uint8_t *bits = bench_alloc(size);
    for (size_t i = 0; i < members(workload); i++) {
        const uint64_t key = bench_random(i), hash = hash_of(key);
        BENCH_REQUIRE(!bloomline_add(local, &key, sizeof key));
        for (unsigned probe = 0; probe < USUAL_PROBES; probe++) {
            const uint64_t bit = usual_bit(state, hash, probe);
            bits[bit / 8] |= (uint8_t)(0x80U >> bit % 8);
        }
    }
    server_do(&state->server, "SET usual %b", bits, size);
    BENCH_REQUIRE(!bloomline_redis_push(state->shared, local));
    bloomline_free(local);
    free(bits);
}

/* Every turn has fresh keys. Of those looked up, every second one is a member. */
static void next_keys(void *context) {
    struct state *state = context;
    const struct workload *workload = &state->workload;
    const uint64_t first = state->turns++ * workload->keys_a_turn;
    for (size_t i = 0; i < workload->keys_a_turn; i++) {
        const bool member = !workload->adds && i % 2 == 0;
        state->keys[i] =
            bench_random(member ? (first + i) % members(workload) : ABSENT + first + i);
    }
}

static void refill_and_next_keys(void *context) {
    struct state *state = context;
    if (state->workload.keys_a_turn > state->workload.capacity / 100) fill_filters(state);
    next_keys(state);
}

static void append_bitfield(struct state *state, const uint64_t *keys, size_t count, bool adds) {
    enum { MOST_BITS = USUAL_PIPELINE_KEYS * USUAL_PROBES };
    static char offsets[MOST_BITS][BLM_LONGEST_DECIMAL + 1];
    static const char *words[2 + 4 * MOST_BITS] = {"BITFIELD", "usual"};
    int size = 2;
    for (size_t i = 0; i < count; i++) {
        const uint64_t hash = hash_of(keys[i]);
        for (unsigned probe = 0; probe < USUAL_PROBES; probe++) {
            char *offset = offsets[i * USUAL_PROBES + probe];
            *blm_write_decimal(offset, usual_bit(state, hash, probe)) = 0;
            words[size++] = adds ? "SET" : "GET";
            words[size++] = "u1";
            words[size++] = offset;
            if (adds) words[size++] = "1";
        }
    }
    redisAppendCommandArgv(state->usual, size, words, NULL);
}

/* Returns how many keys had all their bits set. */
static size_t read_bitfield(struct state *state, size_t count) {
    redisReply *reply;
    BENCH_REQUIRE(redisGetReply(state->usual, (void **)&reply) == REDIS_OK);
    BENCH_REQUIRE(reply->type == REDIS_REPLY_ARRAY && reply->elements == count * USUAL_PROBES);
    size_t hits = 0;
    for (size_t i = 0; i < count; i++) {
        long long set = 0;
        for (unsigned probe = 0; probe < USUAL_PROBES; probe++)
            set += reply->element[i * USUAL_PROBES + probe]->integer;
        hits += set == USUAL_PROBES;
    }
    freeReplyObject(reply);
    return hits;
}

/* Longer pipelines are slower with hiredis, so a large batch goes in pieces. */
static size_t run_usual(struct state *state, bool adds, size_t keys_a_command) {
    size_t hits = 0;
    for (size_t first = 0; first < state->workload.keys_a_turn; first += USUAL_PIPELINE_KEYS) {
        for (size_t i = 0; i < USUAL_PIPELINE_KEYS; i += keys_a_command)
            append_bitfield(state, state->keys + first + i, keys_a_command, adds);
        for (size_t i = 0; i < USUAL_PIPELINE_KEYS; i += keys_a_command)
            hits += read_bitfield(state, keys_a_command);
    }
    return hits;
}

static size_t run_by_key(struct state *state, bool adds) {
    return run_usual(state, adds, 1);
}

static size_t run_by_batch(struct state *state, bool adds) {
    return run_usual(state, adds, USUAL_PIPELINE_KEYS);
}

static size_t run_shared(struct state *state, bool adds) {
    size_t hits = 0;
    for (size_t first = 0; first < state->workload.keys_a_turn; first += state->workload.batch) {
        const bloomline_keys keys = bloomline_keys_u64(state->keys + first, state->workload.batch);
        size_t found = 0;
        BENCH_REQUIRE(
            !(adds ? bloomline_redis_add_batch(state->shared, keys, NULL)
                   : bloomline_redis_contains_batch(state->shared, keys, state->bitmap, &found)));
        hits += found;
    }
    return hits;
}

static size_t by_key_turn(void *context) {
    struct state *state = context;
    run_by_key(state, state->workload.adds);
    return state->workload.keys_a_turn;
}

static size_t by_batch_turn(void *context) {
    struct state *state = context;
    run_by_batch(state, state->workload.adds);
    return state->workload.keys_a_turn;
}

static size_t shared_turn(void *context) {
    struct state *state = context;
    run_shared(state, state->workload.adds);
    return state->workload.keys_a_turn;
}

static void check_answers(struct state *state, size_t (*run)(struct state *, bool)) {
    const size_t count = state->workload.keys_a_turn;
    if (state->workload.adds) run(state, true);
    const size_t hits = run(state, false);
    BENCH_REQUIRE(state->workload.adds ? hits == count
                                       : hits >= count / 2 && hits < count / 2 + count / 50);
}

static void compare(bench_group *group, const void *parameters) {
    if (!bench_has_program(server_program())) {
        bench_skip(group, "Redis", "redis-server is not installed");
        return;
    }
    struct state state = {.workload = *(const struct workload *)parameters};
    const bool adds = state.workload.adds;
    server_start(&state.server, false);
    state.usual = redisConnect("127.0.0.1", state.server.port);
    BENCH_REQUIRE(state.usual && !state.usual->err);
    BENCH_REQUIRE(!bloomline_redis_open(&state.shared, state.server.url, "bench", NULL, NULL, 0));
    state.keys = bench_alloc(state.workload.keys_a_turn * sizeof *state.keys);
    state.bitmap = bench_alloc(BLOOMLINE_BITMAP_WORDS(state.workload.batch) * sizeof *state.bitmap);
    fill_filters(&state);
    next_keys(&state);
    check_answers(&state, run_by_key);
    next_keys(&state);
    check_answers(&state, run_by_batch);
    check_answers(&state, run_shared);

    void (*reset)(void *) = adds ? refill_and_next_keys : next_keys;
    bench_contender(group, "bloomline", shared_turn, reset, &state);
    bench_contender(group, "BITFIELD a key", by_key_turn, reset, &state);
    bench_contender(group, "BITFIELD a batch", by_batch_turn, reset, &state);
    bench_measure(group);

    free(state.keys);
    free(state.bitmap);
    bloomline_redis_close(state.shared);
    redisFree(state.usual);
    server_stop(&state.server);
}

BENCH_SUITE(redis) {
    const bool smoke = depth == BENCH_SMOKE;
    const size_t capacity = smoke ? 500000 : 10000000;
    const size_t batches[] = {1000, smoke ? 5000 : 1000000};
    for (size_t i = 0; i < 4; i++) {
        const size_t batch = batches[i / 2];
        const struct workload workload = {capacity, batch, batch < 5000 ? 5000 : batch, i % 2};
        char name[64];
        snprintf(name, sizeof name, "redis/%s/batch=%zu", workload.adds ? "add" : "lookup", batch);
        bench_register(name, compare, &workload, sizeof workload);
    }
}
