#include "redis/filter/chunk.h"

#include "redis/filter/tables.h"
#include "redis/filter/turns.h"
#include "support/bitmap.h"

/* Enough to be beaten to every stage that a scalable filter can have. */
enum { MAX_REFUSALS = 2 * BLM_MAX_SHARED_TABLES };

size_t blm_chunk_limit(const struct blm_record *record) {
    const bool grows = record->kind == BLOOMLINE_SCALABLE;
    return BLM_PASS_PROBES / (grows ? BLM_MAX_BLOCKS_PER_KEY : record->tables->probes) / 64 * 64;
}

bloomline_status blm_chunk_reserve(bloomline_redis *redis, struct blm_chunk *chunk, size_t keys) {
    const size_t unseen = redis->record.kind == BLOOMLINE_BLOCKED ? 0 : keys;
    const size_t words = keys + unseen + BLOOMLINE_BITMAP_WORDS(keys);
    uint64_t *memory =
        blm_vector_reuse(&redis->chunk, words * sizeof(uint64_t) + unseen * sizeof(uint32_t));
    if (!memory) return blm_redis_refuse(redis, BLOOMLINE_ERROR_MEMORY);
    chunk->hashes.items = memory;
    chunk->unseen.items = memory + keys;
    chunk->found = memory + keys + unseen;
    chunk->places = (uint32_t *)(memory + words);
    return BLOOMLINE_OK;
}

static bloomline_status add_to_newest(bloomline_redis *redis, struct blm_hashes hashes,
                                      uint64_t *answers) {
    const struct blm_shared_table *table = blm_newest_table(&redis->record);
    return answers ? blm_table_test_and_add(redis, table, hashes, answers)
                   : blm_table_add(redis, table, hashes, NULL, NULL);
}

/* ---- Looking in several tables ---- */

static void start_unseen(struct blm_chunk *chunk) {
    chunk->unseen.count = chunk->hashes.count;
    memcpy(chunk->unseen.items, chunk->hashes.items, chunk->hashes.count * sizeof(uint64_t));
    for (uint32_t i = 0; i < chunk->hashes.count; i++) chunk->places[i] = i;
    if (chunk->answers) blm_bitmap_clear(chunk->answers, chunk->hashes.count);
}

/* `found` has answers for the first `tested` unseen keys. Those found leave the unseen, as do the
 * rest of them if they were `added`. */
static void note_found(struct blm_chunk *chunk, size_t tested, bool added) {
    size_t kept = 0;
    for (size_t i = 0; i < chunk->unseen.count; i++) {
        const bool found = i < tested && blm_bit(chunk->found, i);
        if (chunk->answers) blm_set_bit_if(chunk->answers, chunk->places[i], found);
        chunk->unseen.items[kept] = chunk->unseen.items[i];
        chunk->places[kept] = chunk->places[i];
        kept += !found && !(added && i < tested);
    }
    chunk->unseen.count = kept;
}

/* The tables from `first` to before `end`. Later ones hold more keys, so they go first. */
static bloomline_status search(bloomline_redis *redis, struct blm_chunk *chunk, size_t first,
                               size_t end) {
    while (end-- > first && chunk->unseen.count) {
        const bloomline_status status =
            blm_table_look_up(redis, &redis->record.tables[end], chunk->unseen, chunk->found);
        if (status) return status;
        note_found(chunk, chunk->unseen.count, false);
    }
    return BLOOMLINE_OK;
}

static bloomline_status look_up(bloomline_redis *redis, void *context) {
    start_unseen(context);
    return search(redis, context, blm_first_live_table(redis), redis->record.table_count);
}

static bloomline_status outpaced(bloomline_redis *redis) {
    return BLM_FILTER_FAULT(redis, BLOOMLINE_ERROR_TIMEOUT, "%s",
                            "its tables change faster than this client can add to them");
}

/* ---- The scalable kind: only keys that no stage has go in, and count ---- */

static bloomline_status fill_stage(bloomline_redis *redis, struct blm_chunk *chunk,
                                   const struct blm_turn *turn) {
    const struct blm_shared_table *stage = blm_newest_table(&redis->record);
    const struct blm_hashes hashes = {chunk->unseen.items, turn->room};
    bool repeated = false;
    const bloomline_status status =
        chunk->answers ? blm_table_test_and_add(redis, stage, hashes, chunk->found)
                       : blm_table_add(redis, stage, hashes, chunk->found, &repeated);
    if (status) {
        blm_turn_abandon(redis, turn, status);
        return status;
    }
    note_found(chunk, hashes.count, true);
    const size_t unused = repeated ? 0 : blm_bitmap_count(chunk->found, hashes.count);
    return blm_turn_end(redis, turn, unused, NULL);
}

static bloomline_status add_and_grow(bloomline_redis *redis, void *context) {
    struct blm_chunk *chunk = context;
    start_unseen(chunk);
    for (size_t first = 0, refusals = 0; refusals < MAX_REFUSALS;) {
        bloomline_status status = search(redis, chunk, first, redis->record.table_count);
        if (status || !chunk->unseen.count) return status;
        first = redis->record.table_count - 1; /* the newest may yet get some of these keys */
        struct blm_turn turn;
        status = blm_turn_begin(redis, &turn, chunk->unseen.count);
        if (!status && turn.room) status = fill_stage(redis, chunk, &turn);
        if (status) return status;
        refusals += !turn.room;
    }
    return outpaced(redis);
}

/* ---- The rotating kind: every key goes into the newest table, which renews it ---- */

/* The older table is read first, so that nothing is written yet if it expires meanwhile. */
static bloomline_status fill_period(bloomline_redis *redis, struct blm_chunk *chunk) {
    if (!chunk->answers) return add_to_newest(redis, chunk->hashes, NULL);
    start_unseen(chunk);
    bloomline_status status = search(redis, chunk, 0, redis->record.table_count - 1);
    if (!status) status = add_to_newest(redis, chunk->hashes, chunk->found);
    if (!status) blm_bitmap_or_at(chunk->answers, 0, chunk->found, chunk->hashes.count);
    return status;
}

static bloomline_status take_turn(bloomline_redis *redis, struct blm_chunk *chunk,
                                  bool *overtaken) {
    struct blm_turn turn = {0};
    bloomline_status status = BLOOMLINE_OK;
    for (size_t refusals = 0; !status && turn.room < chunk->hashes.count; refusals++)
        status = refusals < MAX_REFUSALS ? blm_turn_begin(redis, &turn, chunk->hashes.count)
                                         : outpaced(redis);
    if (status) return status;
    if (!(status = fill_period(redis, chunk))) return blm_turn_end(redis, &turn, 0, overtaken);
    blm_turn_abandon(redis, &turn, status);
    return status;
}

struct rotation {
    struct blm_chunk chunk;
    bool overtaken;
};

static bloomline_status add_and_rotate(bloomline_redis *redis, void *context) {
    struct rotation *rotation = context;
    return take_turn(redis, &rotation->chunk, &rotation->overtaken);
}

/* Keys that went in as their period ended would have less than a window left, so they go in again.
 */
static bloomline_status add_for_a_window(bloomline_redis *redis, const struct blm_chunk *chunk) {
    struct rotation rotation = {*chunk, false};
    const bloomline_status status = blm_tables_run(redis, add_and_rotate, &rotation);
    if (status || !rotation.overtaken) return status;
    rotation.chunk.answers = NULL;
    return blm_tables_run(redis, add_and_rotate, &rotation);
}

bloomline_status blm_chunk_run(bloomline_redis *redis, struct blm_chunk *chunk) {
    const struct blm_record *record = &redis->record;
    if (record->kind == BLOOMLINE_BLOCKED)
        return chunk->adds
                   ? add_to_newest(redis, chunk->hashes, chunk->answers)
                   : blm_table_look_up(redis, record->tables, chunk->hashes, chunk->answers);
    if (!chunk->adds || !chunk->hashes.count) return blm_tables_run(redis, look_up, chunk);
    return record->window ? add_for_a_window(redis, chunk)
                          : blm_tables_run(redis, add_and_grow, chunk);
}
