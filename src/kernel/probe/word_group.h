/* Part of template.h: the stages that a group of eight keys goes through in a register filter. Its
 * words are located, prefetched, and then probed or set. */
#ifndef BLM_WORD_GROUP_H
#define BLM_WORD_GROUP_H

#include "kernel/hash/light_loop.h"
#include "kernel/probe/chunk.h"
#include "support/atomic_bits.h"

struct word_group {
    /* A word's number is the high half of a product, which a load picks out for nothing. */
    _Alignas(64) uint32_t halves[2 * GROUP];
    uint64_t patterns[GROUP]; /* positions for a lookup, and masks for an add */
};

BLM_INLINE size_t word_offset(const struct word_group *group, size_t key) {
    return 8 * (size_t)group->halves[2 * key + 1];
}

#ifdef KERNEL_IS_ATOMIC
BLM_INLINE uint64_t read_word(const uint8_t *word) {
    return blm_atomic_word(word, 0);
}

/* Of several threads that set one mask, exactly one finds a bit of it clear. */
BLM_INLINE bool word_test_and_set(uint8_t *word, uint64_t mask) {
    return !(mask & ~read_word(word)) || !(mask & ~blm_atomic_or(word, 0, mask));
}
#else
#define read_word blm_load64

BLM_INLINE bool word_test_and_set(uint8_t *word, uint64_t mask) {
    const uint64_t before = blm_load64(word);
    blm_store64(word, before | mask);
    return !(mask & ~before);
}
#endif

#if LANE_COUNT > 1
BLM_INLINE lanes word_masks(lanes positions) {
    const lanes counts = positions & blm_in_each_byte(63);
    const lanes first_byte = in_each_sixteen(0, 8) | UINT64_C(0x8080808080808000);
    lanes masks = {0};
#pragma GCC unroll 8
    for (unsigned i = 0; i < BLM_BITS_PER_WORD_KEY; i++)
        masks |= splat(1) << shuffle_sixteens(counts, first_byte + i);
    return masks;
}
#else
#define word_masks bloomline_layout_mask
#endif

#if LANE_COUNT > 1 && !defined(KERNEL_HAS_WORDS_HAVE)
/* One shuffle picks each probe's byte, and another its bit. A byte that is no probe picks nothing
 * and wants bit 0, which spares a mask. */
BLM_INLINE unsigned words_have(lanes words, lanes positions) {
    const uint64_t sevens = blm_in_each_byte(7) & BLM_PROBED_BYTES;
    const uint64_t idle = blm_in_each_byte(1) & ~BLM_PROBED_BYTES;
    const lanes places = in_each_sixteen(0, blm_in_each_byte(8)) | idle << 7;
    const lanes bytes = shuffle_sixteens(words, (positions >> 3 & sevens) | places);
    const lanes bits = shuffle_sixteens(splat(UINT64_C(0x8040201008040201)), positions & sevens);
    return equal_mask(~bytes & bits, splat(idle));
}
#endif

BLM_INLINE unsigned probe_words(const uint8_t *bits, const struct word_group *group) {
    const uint8_t *words[GROUP];
#pragma GCC unroll 8
    for (size_t i = 0; i < GROUP; i++) words[i] = bits + word_offset(group, i);
#ifdef KERNEL_HAS_PROBE8_WORDS
    return probe8_words(words, group->patterns);
#else
    unsigned answers = 0;
#pragma GCC unroll 8
    for (size_t i = GROUP; i > 0;) {
        i -= LANE_COUNT;
#if LANE_COUNT > 1
        answers |= words_have(load_words(words + i), load_lanes(group->patterns + i)) << i;
#else
        answers = 2 * answers + bloomline_layout_has(read_word(words[i]), group->patterns[i]);
#endif
    }
    return answers;
#endif
}

/* Keys to mix: the source's own, or those of its keys that a selection names. */
struct word_source {
    struct source source;
    bool is_selected;
    const uint32_t *selection;
};

BLM_INLINE lanes mix_from(struct word_source from, size_t first) {
    if (!from.is_selected) return mix_fed(source_from(from.source, first));
#if LANE_COUNT > 1
    const uint8_t *keys[LANE_COUNT];
    FOR_EACH_LANE(lane) keys[lane] = source_from(from.source, from.selection[first + lane]).data;
    if (from.source.feed == FEED_U32) return light_mix(from.source.seed ^ load_halves(keys));
    return mix_last_word(splat(from.source.seed), load_words(keys));
#else
    return mix_fed(source_from(from.source, from.selection[first]));
#endif
}

BLM_INLINE void locate_words(struct pipeline pipe, enum action action, struct word_source from,
                             size_t first, struct word_group *group) {
#pragma GCC unroll 8
    for (size_t i = 0; i < GROUP; i += LANE_COUNT) {
        const lanes mixed = mix_from(from, first + i);
        const lanes positions = word_positions(mixed);
        const lanes hash = from.source.feed == FEED_HASHES ? mixed : mixed ^ positions;
        store_located(pipe, group->halves + 2 * i,
                      mul32(hash >> 32, splat(pipe.blocks * BLM_LANES)));
        store_lanes(group->patterns + i, action == CONTAINS ? positions : word_masks(positions));
    }
}

BLM_INLINE void prefetch_words(struct pipeline pipe, const struct word_group *group) {
#pragma GCC unroll 8
    for (size_t i = 0; i < GROUP; i++) blm_prefetch(pipe.bits + word_offset(group, i));
}

/* Writes go key by key, because two keys can share a word. */
BLM_INLINE unsigned act_on_words(uint8_t *bits, enum action action,
                                 const struct word_group *group) {
    if (action == CONTAINS) return probe_words(bits, group);
    unsigned seen = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < GROUP; i++)
        seen |= (unsigned)word_test_and_set(bits + word_offset(group, i), group->patterns[i]) << i;
    return seen;
}

#endif
