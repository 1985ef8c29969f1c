/* A filter of recent keys, in two generations that share the error rate. Every add goes to the
 * current one; a rotation drops the previous one. Each holds a whole window, so a burst within the
 * capacity can come at any moment.
 *
 * With BLOOMLINE_CONCURRENT, lookups never wait, and nor do adds of keys that are all current.
 * Other adds take turns: two threads that added one key at once would count it twice, and so bring
 * the rotation on early. */
#include "kinds/block_table.h"
#include "kinds/stages.h"
#include "kinds/turns.h"
#include "support/atomic_bits.h"
#include "support/bitmap.h"

enum { CURRENT, PREVIOUS, GENERATIONS };

static bloomline_status plan(struct blm_table *table, double *expected_fpr, uint64_t capacity,
                             double fpr) {
    double each = 0;
    const bloomline_status status =
        blm_plan_stage(table, &each, blm_max(capacity, 1), fpr / GENERATIONS);
    *expected_fpr = 1 - (1 - each) * (1 - each);
    return status;
}

/* The tables stay where they are, and the keys move. A lookup reads the current generation first,
 * so a key that it misses there has already reached the previous one. */
static void rotate_beside_lookups(bloomline_filter *filter) {
    struct blm_table *current = filter->tables + CURRENT, *previous = filter->tables + PREVIOUS;
    uint8_t *from = current->bits, *to = previous->bits;
    const size_t words = current->blocks * BLM_LANES;
    for (size_t i = 0; i < words; i++) blm_atomic_set_word(to, i, blm_atomic_word(from, i));
    BLM_FENCE(__ATOMIC_RELEASE);
    for (size_t i = 0; i < words; i++) blm_atomic_set_word(from, i, 0);
    previous->count = current->count;
    current->count = 0;
    __atomic_store_n(&filter->rotations, filter->rotations + 1, __ATOMIC_RELEASE);
    BLM_FENCE(__ATOMIC_RELEASE);
}

static void rotate(bloomline_filter *filter) {
    if (blm_takes_turns(filter)) {
        rotate_beside_lookups(filter);
        return;
    }
    struct blm_table emptied = filter->tables[PREVIOUS];
    memset(emptied.bits, 0, blm_table_size(&emptied));
    emptied.count = 0;
    filter->tables[PREVIOUS] = filter->tables[CURRENT];
    filter->tables[CURRENT] = emptied;
}

/* By the clock, a burst overfills the generation rather than cut the window short. */
static uint64_t room_left(const bloomline_filter *filter) {
    const struct blm_table *current = filter->tables + CURRENT;
    if (filter->window) return UINT64_MAX;
    return current->capacity - blm_min(current->count, current->capacity);
}

static void note_previous(const bloomline_filter *filter, const uint64_t *hashes, size_t first,
                          size_t count, uint64_t *seen) {
    uint64_t hits[BLM_SPAN_WORDS];
    blm_blocks_contain(filter->kernel, filter->tables + PREVIOUS, hashes + first, count, hits);
    blm_bitmap_or_at(seen, first, hits, count);
}

static void add_in_turn(bloomline_filter *filter, const uint64_t *hashes, size_t count,
                        uint64_t *seen) {
    struct blm_table *current = filter->tables + CURRENT;
    for (size_t done = 0; done < count;) {
        /* Looking much further than the room would be wasted at the next rotation. */
        const uint64_t room = room_left(filter);
        const size_t ahead = blm_min(count - done, blm_max(room, blm_min(current->capacity, 256)));
        uint64_t present[BLM_SPAN_WORDS];
        blm_blocks_contain(filter->kernel, current, hashes + done, ahead, present);
        const size_t filled =
            blm_stage_fill(filter->kernel_in_turn, current, room, hashes + done, ahead, present);
        if (seen) {
            if (filled % 64) present[filled / 64] &= (UINT64_C(1) << filled % 64) - 1;
            blm_bitmap_or_at(seen, done, present, filled);
            /* The key that forces a rotation is still judged by what came before it. */
            note_previous(filter, hashes, done, blm_max(filled, 1), seen);
        }
        if (filled == 0) rotate(filter);
        done += filled;
    }
}

/* Across a rotation, bits of two generations could pass for a key that neither holds. */
static bool all_are_current(const bloomline_filter *filter, const uint64_t *hashes, size_t count) {
    uint64_t present[BLM_SPAN_WORDS];
    const uint64_t rotations = __atomic_load_n(&filter->rotations, __ATOMIC_ACQUIRE);
    blm_blocks_contain(filter->kernel, filter->tables + CURRENT, hashes, count, present);
    BLM_FENCE(__ATOMIC_ACQUIRE);
    return blm_bitmap_count(present, count) == count &&
           __atomic_load_n(&filter->rotations, __ATOMIC_RELAXED) == rotations;
}

static bloomline_status add(bloomline_filter *filter, const uint64_t *hashes, size_t *count,
                            uint64_t *seen) {
    if (blm_takes_turns(filter)) {
        if (all_are_current(filter, hashes, *count)) {
            if (seen) blm_bitmap_set_from(seen, 0, *count);
            return BLOOMLINE_OK;
        }
        if (seen) blm_blocks_prefetch(filter, hashes, *count); /* for a shorter turn */
    }
    blm_take_turn(filter);
    add_in_turn(filter, hashes, *count, seen);
    blm_end_turn(filter);
    return BLOOMLINE_OK;
}

bloomline_status bloomline_advance(bloomline_filter *filter, uint64_t now) {
    if (!filter) return BLOOMLINE_ERROR_ARGUMENT;
    if (!filter->window) return BLOOMLINE_ERROR_UNSUPPORTED;
    if (filter->read_only) return BLOOMLINE_ERROR_READ_ONLY;
    const uint64_t period = blm_min(now / filter->window, UINT64_MAX - 1) + 1;
    if (period <= __atomic_load_n(&filter->period, __ATOMIC_ACQUIRE)) return BLOOMLINE_OK;
    /* The period changes last, so that no thread adds its keys to the generation before. */
    blm_take_turn(filter);
    const uint64_t latest = blm_max(period, filter->period);
    const uint64_t elapsed = filter->period ? latest - filter->period : 0;
    for (uint64_t i = 0; i < blm_min(elapsed, GENERATIONS); i++) rotate(filter);
    __atomic_store_n(&filter->period, latest, __ATOMIC_RELEASE);
    blm_end_turn(filter);
    return BLOOMLINE_OK;
}

static void estimate(const bloomline_filter *filter, bloomline_fill *fill) {
    blm_take_turn(filter);
    blm_stages_estimate(filter, fill);
    blm_end_turn(filter);
}

const struct blm_kind blm_rotating = {
    .name = "rotating",
    .summary = "keeps the latest COUNT keys",
    .id = BLOOMLINE_ROTATING,
    .first_tables = GENERATIONS,
    .max_tables = GENERATIONS,
    .can_be_shared = true,
    .forgets = true,
    .plan = plan,
    .table_is_valid = blm_stage_is_valid,
    .contains = blm_stages_contain,
    .add = add,
    .prefetch = blm_blocks_prefetch,
    .estimate = estimate,
};
