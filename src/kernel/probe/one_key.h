/* Part of template.h: the calls for one key, and for so few that each goes alone. */
#ifndef BLM_ONE_KEY_H
#define BLM_ONE_KEY_H

#include "kernel/shortcut.h"
#include "keys/hash_class.h"
#include "keys/view.h"

BLM_INLINE bool first_block_has(const struct blm_table *table, uint64_t hash) {
    return block_has(blm_table_block(table, hash), prepare(blm_positions(hash)));
}

BLM_INLINE bloomline_status set_in_first_block(const struct blm_table *table, uint64_t hash) {
    block_set(blm_table_block(table, hash), prepare(blm_positions(hash)));
    return BLOOMLINE_OK;
}

static bool contains_one(const struct blm_table *table, uint64_t hash) {
    bool present = first_block_has(table, hash);
    /* The count comes first: with one block a key, no branch waits for memory. */
    for (uint32_t probe = 1; __builtin_expect(probe < table->probes, 0) && present; probe++) {
        hash = blm_next_hash(hash);
        present = first_block_has(table, hash);
    }
    return present;
}

static void add_one(const struct blm_table *table, uint64_t hash) {
    for (uint32_t left = table->probes;; hash = blm_next_hash(hash)) {
        set_in_first_block(table, hash);
        if (--left == 0) return;
    }
}

BLM_INLINE uint64_t hash_at(const bloomline_keys *keys, size_t index, uint64_t seed) {
    const uint8_t *words = keys->data;
    if (keys->shape == BLM_SHAPE_U64) return blm_hash_inline(words + 8 * index, 8, seed);
    if (keys->shape == BLM_SHAPE_HASHES) return blm_load64(words + 8 * index);
    const struct blm_slice key = blm_key_at(keys, index);
    return blm_hash_key(key.data, key.size, seed);
}

__attribute__((flatten, noinline)) static size_t contains_few(const struct blm_table *table,
                                                              const bloomline_keys *keys,
                                                              uint64_t seed, uint64_t *bitmap) {
    uint64_t answers = 0;
    for (size_t i = keys->count; i-- > 0;)
        answers = 2 * answers + contains_one(table, hash_at(keys, i, seed));
    if (bitmap) *bitmap = answers;
    return (size_t)__builtin_popcountll(answers);
}

__attribute__((flatten)) static void add_few(const struct blm_table *table,
                                             const bloomline_keys *keys, uint64_t seed) {
    for (size_t i = 0; i < keys->count; i++) add_one(table, hash_at(keys, i, seed));
}

BLM_INLINE uint64_t hash_u64(const struct blm_shortcut *to, uint64_t key) {
    return XXH3_rrmxmx((key << 32 | key >> 32) ^ to->integer_mask, sizeof key);
}

/* Long keys need a call to hash, so they get a function apart: the others then save no register. */
#define DEFINE_KEY_CALLS(name, result, shortcut, act)                                              \
    __attribute__((noinline)) static result name##_long(shortcut to, const void *key,              \
                                                        size_t size) {                             \
        return act(to->table, blm_hash_any(key, size, to->seed));                                  \
    }                                                                                              \
    __attribute__((flatten)) static result name##_key(shortcut to, const void *key, size_t size) { \
        if (__builtin_expect(size == sizeof(uint64_t), 1))                                         \
            return act(to->table, hash_u64(to, blm_load64(key)));                                  \
        if (size > 16) return name##_long(to, key, size);                                          \
        return act(to->table, blm_hash_inline(key, size, to->seed));                               \
    }                                                                                              \
    static result name##_u64(shortcut to, uint64_t key) {                                          \
        return act(to->table, hash_u64(to, key));                                                  \
    }

DEFINE_KEY_CALLS(contains, bool, const struct blm_shortcut *, first_block_has)
DEFINE_KEY_CALLS(add, bloomline_status, struct blm_shortcut *, set_in_first_block)

#endif
