/* Part of template.h: XXH3 of 4- and 8-byte keys, bit for bit, a vector at a time. */
#ifndef BLM_HASH_LOOP_H
#define BLM_HASH_LOOP_H

#include "kernel/equal_sizes_loop.h"
#include "kernel/mixed_sizes_loop.h"

BLM_INLINE lanes load_lanes(const void *from) {
    lanes value;
    memcpy(&value, from, sizeof value);
    return value;
}

BLM_INLINE void store_lanes(void *to, lanes value) {
    memcpy(to, &value, sizeof value);
}

BLM_INLINE lanes splat(uint64_t value) {
    return (lanes){0} + value;
}

BLM_INLINE lanes rotate(lanes value, int bits) {
    return value << bits | value >> (64 - bits);
}

/* XXH3 folds the seed and its secret into one word for inputs of 4 to 8 bytes. */
BLM_INLINE uint64_t short_key_mask(uint64_t seed) {
    return UINT64_C(0xC73AB174C5ECD5A2) -
           (seed ^ (uint64_t)__builtin_bswap32((uint32_t)seed) << 32);
}

/* The hashes of LANE_COUNT keys of a packed shape, from key `index` on. */
BLM_INLINE lanes hash_lanes(const void *keys, size_t index, enum blm_shape shape, uint64_t mask) {
    const uint64_t prime = UINT64_C(0x9FB21C651E98DF25);
    const size_t size = shape == BLM_SHAPE_U32 ? 4 : 8;
    const char *from = (const char *)keys + index * size;
    if (shape == BLM_SHAPE_HASHES) return load_lanes(from);
    lanes hash =
        (shape == BLM_SHAPE_U32 ? load_doubled(from) : rotate(load_lanes(from), 32)) ^ mask;
    hash = (hash ^ rotate(hash, 49) ^ rotate(hash, 24)) * prime;
    hash = (hash ^ ((hash >> 35) + size)) * prime;
    return hash ^ hash >> 28;
}

BLM_INLINE void hash_integers(const void *keys, size_t first, size_t count, enum blm_shape shape,
                              uint64_t seed, uint64_t *hashes) {
    const uint64_t mask = short_key_mask(seed);
    const size_t size = shape == BLM_SHAPE_U32 ? 4 : 8;
    const size_t whole = count - count % LANE_COUNT;
    for (size_t i = 0; i < whole; i += LANE_COUNT)
        store_lanes(hashes + i, hash_lanes(keys, first + i, shape, mask));
    for (size_t i = whole; i < count; i++)
        hashes[i] = blm_hash_inline((const char *)keys + (first + i) * size, size, seed);
}

BLM_INLINE void hash_run(const struct run *run, uint64_t *hashes) {
    if (run->keys->shape == BLM_SHAPE_FIXED || run->keys->shape == BLM_SHAPE_POINTERS)
        hash_equal_sizes(run, hashes);
    else if (run->keys->shape == BLM_SHAPE_SIZED)
        hash_sized(run, hashes);
    else
        hash_at_offsets(run, hashes);
}

BLM_INLINE void hash_strings(const bloomline_keys *keys, size_t first, size_t count, uint64_t seed,
                             uint64_t *hashes) {
    static const uint64_t no_blocks[RUN];
    for (size_t done = 0; done < count; done += RUN) {
        const struct run run = {
            keys,     first + done, blm_min(RUN, count - done), seed, (const uint8_t *)no_blocks,
            no_blocks};
        hash_run(&run, hashes + done);
    }
}

static void hash_keys(const bloomline_keys *keys, size_t first, size_t count, uint64_t seed,
                      uint64_t *hashes) {
    switch (keys->shape) {
    case BLM_SHAPE_U32:
        hash_integers(keys->data, first, count, BLM_SHAPE_U32, seed, hashes);
        break;
    case BLM_SHAPE_U64:
        hash_integers(keys->data, first, count, BLM_SHAPE_U64, seed, hashes);
        break;
    case BLM_SHAPE_HASHES:
        memmove(hashes, (const uint64_t *)keys->data + first, count * sizeof *hashes);
        break;
    default:
        hash_strings(keys, first, count, seed, hashes);
    }
}

#endif
