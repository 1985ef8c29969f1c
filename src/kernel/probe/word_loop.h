/* Part of template.h: the loops of a register filter. */
#ifndef BLM_WORD_LOOP_H
#define BLM_WORD_LOOP_H

#include "kernel/kernel.h"
#include "kernel/probe/word_group.h"
#include "support/bitmap.h"

/* ---- One key, and so few that each goes alone ---- */

BLM_INLINE uint8_t *word_of(const struct blm_table *table, uint64_t hash) {
    return table->bits + 8 * blm_word_index(hash, table->blocks);
}

BLM_INLINE bool word_has(const struct blm_table *table, uint64_t hash) {
    return bloomline_layout_has(read_word(word_of(table, hash)), blm_word_positions(hash));
}

BLM_INLINE bool word_set(const struct blm_table *table, uint64_t hash) {
    return word_test_and_set(word_of(table, hash), blm_word_mask(hash));
}

__attribute__((flatten)) static bool words_contain_key(const struct blm_shortcut *to,
                                                       const void *key, size_t size) {
    return word_has(to->table, blm_light_hash(key, size, to->seed));
}

static bool words_contain_u64(const struct blm_shortcut *to, uint64_t key) {
    return word_has(to->table, blm_light_finish(to->integer_mask, key, sizeof key));
}

__attribute__((flatten)) static bloomline_status words_add_key(struct blm_shortcut *to,
                                                               const void *key, size_t size) {
    word_set(to->table, blm_light_hash(key, size, to->seed));
    return BLOOMLINE_OK;
}

static bloomline_status words_add_u64(struct blm_shortcut *to, uint64_t key) {
    word_set(to->table, blm_light_finish(to->integer_mask, key, sizeof key));
    return BLOOMLINE_OK;
}

/* The keys from `first` to the view's end, which are fewer than 32. */
__attribute__((flatten, noinline)) static unsigned words_one_by_one(const struct blm_table *table,
                                                                    const bloomline_keys *keys,
                                                                    uint64_t seed, size_t first,
                                                                    bool adding) {
    unsigned answers = 0;
    for (size_t i = first; i < keys->count; i++) {
        uint64_t hash;
        if (keys->shape == BLM_SHAPE_HASHES) {
            hash = ((const uint64_t *)keys->data)[i];
        } else {
            const struct blm_slice key = blm_key_at(keys, i);
            hash = blm_light_hash(key.data, key.size, seed);
        }
        answers |= (unsigned)(adding ? word_set(table, hash) : word_has(table, hash))
                   << (i - first);
    }
    return answers;
}

/* ---- Batches. While one step of keys is located and prefetched, an earlier one is probed. ---- */

enum {
    WORD_STEP = 2 * GROUP,
    WORD_RING = 16, /* steps */
    WORD_LAG = 2 * WORD_STEP
};
_Static_assert(BLM_PREFETCH_WORDS <= WORD_RING * WORD_STEP,
               "a step must be used before its slot is");

struct word_step {
    struct word_group groups[WORD_STEP / GROUP];
};

struct word_run {
    struct pipeline pipe;
    enum action action;
    struct word_source from;
    struct word_step *ring;
    uint8_t *answers;
};

BLM_INLINE void locate_step(struct word_run run, size_t first, size_t count) {
    struct word_step *step = run.ring + first / WORD_STEP % WORD_RING;
    locate_words(run.pipe, run.action, run.from, first, step->groups);
    locate_words(run.pipe, run.action, run.from, first + GROUP, step->groups + 1);
    /* Reloading the numbers is cheaper than the extractions that the compiler would use. */
    __asm__("" : "+m"(*step));
    if (!run.pipe.prefetch) return;
    prefetch_words(run.pipe, step->groups);
    prefetch_words(run.pipe, step->groups + 1);
    if (run.from.is_selected) return;
    const size_t ahead = blm_min(first + BLM_PREFETCH_PACKED_KEYS, count - WORD_STEP);
    prefetch_keys(source_from(run.from.source, ahead));
    prefetch_keys(source_from(run.from.source, ahead + GROUP));
}

BLM_INLINE void act_on_step(struct word_run run, size_t first) {
    const struct word_step *step = run.ring + first / WORD_STEP % WORD_RING;
#pragma GCC unroll 2
    for (size_t i = 0; i < WORD_STEP / GROUP; i++) {
        const unsigned answers = act_on_words(run.pipe.bits, run.action, step->groups + i);
        if (run.action != ADD) run.answers[first / GROUP + i] = (uint8_t)answers;
    }
}

/* `count` is a multiple of WORD_STEP. */
BLM_INLINE void word_pipeline(const struct blm_table *table, struct word_source from, size_t count,
                              uint64_t *bitmap, enum action action) {
    struct word_step ring[WORD_RING];
    struct word_run run = {pipeline_for(table), action, from, ring, (uint8_t *)bitmap};
    run.pipe.prefetch = blm_table_size(table) >= BLM_PREFETCH_WORDS_FROM_BYTES;
    const size_t lag = blm_min(run.pipe.prefetch ? BLM_PREFETCH_WORDS : WORD_LAG, count);
#pragma GCC unroll 1
    for (size_t first = 0; first < lag; first += WORD_STEP) locate_step(run, first, count);
#pragma GCC unroll 1
    for (size_t first = lag; first < count; first += WORD_STEP) {
        act_on_step(run, first - lag);
        locate_step(run, first, count);
    }
#pragma GCC unroll 1
    for (size_t first = count - lag; first < count; first += WORD_STEP) act_on_step(run, first);
}

/* A lookup of 8 to 64 keys, which has nothing to overlap with. Its last group overlaps the one
 * before, if need be. */
BLM_INLINE uint64_t word_burst(const struct blm_table *table, struct source source, size_t count) {
    const struct word_source from = {source, false, NULL};
    const struct pipeline pipe = burst_for(table);
    struct word_group groups[CHUNK / GROUP];
    const size_t whole = (count - 1) / GROUP;
#pragma GCC unroll 1
    for (size_t i = 0; i < whole; i++) locate_words(pipe, CONTAINS, from, i * GROUP, groups + i);
    locate_words(pipe, CONTAINS, from, count - GROUP, groups + whole);
    __asm__("" : "+m"(groups));
    uint64_t answers = 0;
#pragma GCC unroll 1
    for (size_t i = 0; i < whole; i++)
        answers |= (uint64_t)probe_words(pipe.bits, groups + i) << i * GROUP;
    return answers | (uint64_t)probe_words(pipe.bits, groups + whole) << (count - GROUP);
}

BLM_INLINE size_t fed_words(const struct blm_table *table, const bloomline_keys *keys,
                            uint64_t seed, uint64_t *bitmap, enum action action, enum feed feed) {
    const size_t whole = keys->count - keys->count % WORD_STEP;
    const struct word_source from = {light_source(keys, seed, feed), false, NULL};
    if (action != ADD) bitmap[(keys->count - 1) / 64] = 0;
    word_pipeline(table, from, whole, bitmap, action);
    if (whole < keys->count) {
        const uint64_t rest = words_one_by_one(table, keys, seed, whole, action != CONTAINS);
        if (action != ADD) bitmap[whole / 64] |= rest << whole % 64;
    }
    return action == ADD ? 0 : blm_bitmap_count(bitmap, keys->count);
}

/* For the keys that no loop hashes as it goes. */
__attribute__((noinline)) static size_t words_by_hashes(const struct blm_table *table,
                                                        const bloomline_keys *keys, uint64_t seed,
                                                        uint64_t *bitmap, blm_block_loop *loop) {
    _Alignas(64) uint64_t hashes[BLM_SPAN];
    size_t hits = 0;
    for (size_t first = 0; first < keys->count; first += BLM_SPAN) {
        const bloomline_keys some = blm_hashes_view(hashes, blm_min(BLM_SPAN, keys->count - first));
        light_hash_keys(keys, first, some.count, seed, hashes);
        hits += loop(table, &some, seed, bitmap ? bitmap + first / 64 : NULL);
    }
    return hits;
}

#define DEFINE_FED_WORDS(name, action, feed)                                                       \
    __attribute__((noinline)) static size_t name(const struct blm_table *table,                    \
                                                 const bloomline_keys *keys, uint64_t seed,        \
                                                 uint64_t *bitmap) {                               \
        return fed_words(table, keys, seed, bitmap, action, feed);                                 \
    }

#define DEFINE_WORD_LOOKUP(name, feed)                                                             \
    DEFINE_FED_WORDS(name##_many, CONTAINS, feed)                                                  \
    DEFINE_BURST(name##_group, word_burst(table, light_source(keys, seed, feed), GROUP))           \
    DEFINE_BURST(name##_burst, word_burst(table, light_source(keys, seed, feed), keys->count))     \
    BLM_INLINE size_t name(const struct blm_table *table, const bloomline_keys *keys,              \
                           uint64_t seed, uint64_t *bitmap) {                                      \
        if (keys->count == GROUP) return name##_group(table, keys, seed, bitmap);                  \
        if (keys->count <= CHUNK) return name##_burst(table, keys, seed, bitmap);                  \
        return name##_many(table, keys, seed, bitmap);                                             \
    }

DEFINE_WORD_LOOKUP(words_contain_u64s, FEED_U64)
DEFINE_WORD_LOOKUP(words_contain_u32s, FEED_U32)
DEFINE_WORD_LOOKUP(words_contain_hashes, FEED_HASHES)
DEFINE_WORD_LOOKUP(words_contain_packed, FEED_SHORT_PACKED)
DEFINE_BURST(words_contain_few, words_one_by_one(table, keys, seed, 0, false))
DEFINE_FED_WORDS(words_add_u64s, ADD, FEED_U64)
DEFINE_FED_WORDS(words_add_u32s, ADD, FEED_U32)
DEFINE_FED_WORDS(words_add_hashes, ADD, FEED_HASHES)
DEFINE_FED_WORDS(words_test_and_add_hashes, TEST_AND_ADD, FEED_HASHES)

static size_t words_contain(const struct blm_table *table, const bloomline_keys *keys,
                            uint64_t seed, uint64_t *bitmap) {
    if (keys->count < GROUP) return words_contain_few(table, keys, seed, bitmap);
    if (keys->shape == BLM_SHAPE_U64) return words_contain_u64s(table, keys, seed, bitmap);
    if (keys->shape == BLM_SHAPE_U32) return words_contain_u32s(table, keys, seed, bitmap);
    if (keys->shape == BLM_SHAPE_HASHES) return words_contain_hashes(table, keys, seed, bitmap);
    if (feed_of(keys) == FEED_SHORT_PACKED) return words_contain_packed(table, keys, seed, bitmap);
    return words_by_hashes(table, keys, seed, bitmap, words_contain);
}

static void words_add_few(const struct blm_table *table, const bloomline_keys *keys,
                          uint64_t seed) {
    words_one_by_one(table, keys, seed, 0, true);
}

static size_t words_add(const struct blm_table *table, const bloomline_keys *keys, uint64_t seed,
                        uint64_t *bitmap) {
    if (keys->shape == BLM_SHAPE_U64) return words_add_u64s(table, keys, seed, bitmap);
    if (keys->shape == BLM_SHAPE_U32) return words_add_u32s(table, keys, seed, bitmap);
    if (keys->shape == BLM_SHAPE_HASHES) return words_add_hashes(table, keys, seed, bitmap);
    return words_by_hashes(table, keys, seed, bitmap, words_add_hashes);
}

static size_t words_test_and_add(const struct blm_table *table, const bloomline_keys *keys,
                                 uint64_t seed, uint64_t *bitmap) {
    if (keys->count >= WORD_STEP)
        return words_by_hashes(table, keys, seed, bitmap, words_test_and_add_hashes);
    *bitmap = words_one_by_one(table, keys, seed, 0, true);
    return (size_t)__builtin_popcountll(*bitmap);
}

static void words_contain_selected(const struct blm_table *table, const bloomline_keys *keys,
                                   uint64_t seed, const uint32_t *selection, size_t count,
                                   uint64_t *bitmap) {
    const struct word_source wide = {light_source(keys, seed, FEED_U64), true, selection};
    const struct word_source narrow = {light_source(keys, seed, FEED_U32), true, selection};
    if (keys->shape == BLM_SHAPE_U64)
        word_pipeline(table, wide, count, bitmap, CONTAINS);
    else
        word_pipeline(table, narrow, count, bitmap, CONTAINS);
}

#endif
