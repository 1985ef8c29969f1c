/* Part of template.h: the register kind's hash of any view, as keys/light_hash.h has it for one
 * key. A key is "mixed" when only the last product of its hash is still to come. */
#ifndef BLM_LIGHT_LOOP_H
#define BLM_LIGHT_LOOP_H

#include "kernel/hash/hash_loop.h"
#include "keys/light_hash.h"

BLM_INLINE lanes light_round(lanes value, uint32_t factor) {
    return rotate_bytes(value ^ mul32(value, splat(factor)), 4);
}

BLM_INLINE lanes light_mix(lanes value) {
    return light_round(light_round(value, BLOOMLINE_FACTOR_FIRST), BLOOMLINE_FACTOR_SECOND);
}

/* For keys of more than four bytes. */
BLM_INLINE lanes mix_last_word(lanes state, lanes last) {
    return light_mix(state ^ light_round(last, BLOOMLINE_FACTOR_LAST_WORD));
}

BLM_INLINE lanes word_positions(lanes mixed) {
    return mul32(mixed, splat(BLOOMLINE_FACTOR_POSITIONS));
}

BLM_INLINE lanes hash_of_mixed(lanes mixed) {
    return mixed ^ (word_positions(mixed) & BLM_HIGH_HALF);
}

/* In the source, the seed's place holds the hash's start for keys of this size. */
BLM_INLINE struct source light_source(const bloomline_keys *keys, uint64_t seed, enum feed feed) {
    const size_t size = feed == FEED_U32 ? 4 : feed == FEED_U64 ? 8 : keys->size;
    return (struct source){feed, keys->data, size, blm_light_start(seed, size)};
}

/* The source's first LANE_COUNT keys. Hashes come back as they are. */
BLM_INLINE lanes mix_fed(struct source source) {
    const lanes start = splat(source.seed);
    if (source.feed == FEED_HASHES) return load_lanes(source.data);
    if (source.feed == FEED_U32) return light_mix(start ^ load_widened(source.data));
#if LANE_COUNT > 1
    if (source.feed == FEED_SHORT_PACKED) {
        lanes first;
        lanes last;
        load_packed(source.data, source.size, &first, &last);
        return mix_last_word(light_mix(start ^ first), last);
    }
#endif
    return mix_last_word(start, load_lanes(source.data));
}

/* Hashes as much of the run as fills whole vectors, and returns how much that is. */
BLM_INLINE size_t light_hash_fed(struct run run, enum feed feed) {
    const struct source source = source_from(light_source(run.keys, run.seed, feed), run.first);
    const size_t whole = run.count - run.count % LANE_COUNT;
    for (size_t i = 0; i < whole; i += LANE_COUNT)
        store_lanes(run.hashes + i, hash_of_mixed(mix_fed(source_from(source, i))));
    return whole;
}

#if LANE_COUNT > 1
BLM_INLINE lanes load_words_at(const uint8_t *const *starts, size_t offset) {
    const uint8_t *from[LANE_COUNT];
    FOR_EACH_LANE(lane) from[lane] = starts[lane] + offset;
    return load_words(from);
}

/* The same for keys that all have one size, of eight bytes or more. */
BLM_INLINE size_t light_hash_equal(struct run run, bool by_pointer) {
    const struct equal_keys keys = equal_keys_of(run, by_pointer);
    const size_t ahead = run_lookahead(run, BLM_PREFETCH_STRINGS);
    const size_t whole = run.count - run.count % LANE_COUNT;
    const lanes start = splat(blm_light_start(run.seed, keys.size));
    for (size_t i = 0; i < whole; i += LANE_COUNT) {
        const uint8_t *starts[LANE_COUNT];
        if (ahead) FOR_EACH_LANE(lane) __builtin_prefetch(equal_key(keys, i + lane + ahead));
        FOR_EACH_LANE(lane) starts[lane] = equal_key(keys, i + lane);
        lanes state = start;
        for (size_t at = 0; at + 8 < keys.size; at += 8)
            state = light_mix(state ^ load_words_at(starts, at));
        store_lanes(run.hashes + i,
                    hash_of_mixed(mix_last_word(state, load_words_at(starts, keys.size - 8))));
    }
    return whole;
}
#else
#define light_hash_equal(run, by_pointer) 0
#endif

BLM_INLINE void light_hash_members(struct run run, struct mixed_keys keys, uint64_t members,
                                   size_t smallest, size_t largest) {
    while (members) {
        const size_t i = take_member(keys, &members);
        const size_t size = keys.sizes[i];
        if (size < smallest || size > largest) __builtin_unreachable();
        run.hashes[i] = blm_light_hash(keys.starts[i], size, run.seed);
    }
}

__attribute__((flatten, noinline)) static void
light_hash_by_class(const struct run *given, const struct mixed_keys *given_keys) {
    const struct run run = *given;
    struct mixed_keys keys = *given_keys;
    keys.shortest = BLM_LONGEST_LIGHT + 1;
    const struct short_sizes short_sizes = shorten(keys.sizes, run.count);
    uint64_t left = UINT64_MAX >> (RUN - run.count);
    /* Long keys come first, because XXH3's loops may write over the hashes of short ones. */
    if (left & ~no_longer_than(&short_sizes, BLM_LONGEST_LIGHT)) hash_by_class(given, &keys);
#define LIGHT_HASH_CLASS(smallest, largest)                                                        \
    {                                                                                              \
        const uint64_t members = left & no_longer_than(&short_sizes, largest);                     \
        left ^= members;                                                                           \
        light_hash_members(run, keys, members, smallest, largest);                                 \
    }
    BLM_FOR_EACH_LIGHT_CLASS(LIGHT_HASH_CLASS)
}

BLM_INLINE size_t light_hash_in_vectors(struct run run) {
    const enum feed feed = feed_of(run.keys);
    if (feed == FEED_U64) return light_hash_fed(run, FEED_U64);
    if (feed == FEED_U32) return light_hash_fed(run, FEED_U32);
    if (feed == FEED_SHORT_PACKED) return light_hash_fed(run, FEED_SHORT_PACKED);
    if (run.keys->size < 8) return 0;
    if (run.keys->shape == BLM_SHAPE_POINTERS) return light_hash_equal(run, true);
    return light_hash_equal(run, false);
}

BLM_INLINE void light_hash_any_run(struct run run) {
    const bloomline_keys *keys = run.keys;
    if (keys->shape == BLM_SHAPE_HASHES || keys->size > BLM_LONGEST_LIGHT) {
        hash_run(RUN_MEMBERS(run));
    } else if (keys->shape == BLM_SHAPE_SIZED) {
        hash_with_sizes(run, light_hash_by_class);
    } else if (keys->shape >= BLM_SHAPE_OFFSETS32) {
        hash_between_offsets(run, light_hash_by_class);
    } else {
        for (size_t i = light_hash_in_vectors(run); i < run.count; i++)
            run.hashes[i] =
                blm_light_hash(blm_key_at(keys, run.first + i).data, keys->size, run.seed);
    }
}

DEFINE_RUN_HASHER(light_hash_run, light_hash_any_run(run))

static void light_hash_keys(const bloomline_keys *keys, size_t first, size_t count, uint64_t seed,
                            uint64_t *hashes) {
    for (size_t done = 0; done < count; done += RUN)
        light_hash_run(keys, first + done, blm_min(RUN, count - done), seed, hashes + done, NULL);
}

#endif
