/* Part of template.h: the keys that are so quick to hash that it is done inside other loops, a
 * vector at a time. XXH3 of 4 and 8 bytes is here, bit for bit. */
#ifndef BLM_FEED_H
#define BLM_FEED_H

#include "kernel/hash/run.h"
#include "kernel/lanes.h"
#include "kernel/shortcut.h"
#if LANE_COUNT > 1
#include "kernel/hash/vector_strings.h"
#endif

/* The two short ones have 9 to 16 bytes, as flow tuples and UUIDs do. */
enum feed { NO_FEED, FEED_U32, FEED_U64, FEED_HASHES, FEED_SHORT_PACKED, FEED_SHORT_POINTERS };

struct source {
    enum feed feed;
    const uint8_t *data;
    size_t size; /* of a short key */
    uint64_t seed;
};

BLM_INLINE enum feed feed_of(const bloomline_keys *keys) {
#if LANE_COUNT > 1
    if (is_two_words(keys->size)) {
        if (keys->shape == BLM_SHAPE_POINTERS) return FEED_SHORT_POINTERS;
        return keys->stride == keys->size ? FEED_SHORT_PACKED : NO_FEED;
    }
#endif
    if (keys->shape == BLM_SHAPE_U64) return FEED_U64;
    if (keys->shape == BLM_SHAPE_U32) return FEED_U32;
    return keys->shape == BLM_SHAPE_HASHES ? FEED_HASHES : NO_FEED;
}

BLM_INLINE size_t source_stride(struct source source) {
    return source.feed == FEED_SHORT_PACKED ? source.size : source.feed == FEED_U32 ? 4 : 8;
}

BLM_INLINE struct source source_from(struct source source, size_t first) {
    source.data += first * source_stride(source);
    return source;
}

/* `feed` is that of the run's keys, as a constant. */
BLM_INLINE struct source source_of(struct run run, enum feed feed) {
    return source_from((struct source){feed, run.keys->data, run.keys->size, run.seed}, run.first);
}

BLM_INLINE struct source source_of_hashes(const uint64_t *hashes) {
    return (struct source){.feed = FEED_HASHES, .data = (const uint8_t *)hashes};
}

#define INTEGER_PRIME UINT64_C(0x9FB21C651E98DF25)

/* The first half of hashing the source's first LANE_COUNT keys. */
BLM_INLINE lanes begin_hashes(struct source source) {
    if (source.feed == FEED_HASHES) return load_lanes(source.data);
#if LANE_COUNT > 1
    if (source.feed == FEED_SHORT_PACKED) return mix_packed(source.data, source.size, source.seed);
    if (source.feed == FEED_SHORT_POINTERS)
        return mix_short_at((const uint8_t *const *)(const void *)source.data, source.size,
                            source.seed);
#endif
    const lanes input = source.feed == FEED_U32 ? load_doubled(source.data)
                                                : rotate_bytes(load_lanes(source.data), 4);
    const lanes hash = input ^ blm_integer_mask(source.seed);
    return times(hash ^ rotate(hash, 49) ^ rotate_bytes(hash, 3), INTEGER_PRIME);
}

BLM_INLINE lanes finish_hashes(enum feed feed, lanes begun) {
    if (feed == FEED_HASHES) return begun;
#if LANE_COUNT > 1
    if (feed == FEED_SHORT_PACKED || feed == FEED_SHORT_POINTERS) return avalanche(begun);
#endif
    const uint64_t size = feed == FEED_U32 ? 4 : 8;
    const lanes hash = times(begun ^ ((begun >> 35) + size), INTEGER_PRIME);
    return hash ^ hash >> 28;
}

BLM_INLINE lanes hash_lanes(struct source source) {
    return finish_hashes(source.feed, begin_hashes(source));
}

/* The source's first eight keys. */
BLM_INLINE void prefetch_keys(struct source source) {
    if (source.feed == FEED_SHORT_POINTERS) {
#pragma GCC unroll 8
        for (size_t i = 0; i < 8; i++)
            __builtin_prefetch(((const void *const *)(const void *)source.data)[i]);
        return;
    }
    __builtin_prefetch(source.data);
    if (source.feed == FEED_SHORT_PACKED) __builtin_prefetch(source.data + 64);
}

#endif
