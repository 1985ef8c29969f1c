/* XXH3 has a different formula for each class of sizes, and a wrong guess at the class costs more
 * than the formula. So every loop here stays within one class. */
#include "keys/hash_bytes.h"

#include <simde/x86/sse2.h>

#include "keys/view.h"

enum { RUN = 64, LONGEST_INLINE = 128 };

/* Calls STEP(class, smallest size, largest size) for the classes that are inlined. */
#define FOR_EACH_CLASS(STEP)                                                                       \
    STEP(0, 0, 3)                                                                                  \
    STEP(1, 4, 8)                                                                                  \
    STEP(2, 9, 16) STEP(3, 17, 32) STEP(4, 33, 64) STEP(5, 65, 96) STEP(6, 97, LONGEST_INLINE)
enum { LONG_CLASS = 7 };

__attribute__((noinline)) static uint64_t hash_long(const void *key, size_t size, uint64_t seed) {
    return XXH3_64bits_withSeed(key, size, seed);
}

BLM_INLINE uint64_t hash_in_class(const void *key, size_t size, uint64_t seed, size_t smallest,
                                  size_t largest) {
    if (size < smallest || size > largest) __builtin_unreachable();
    return smallest > LONGEST_INLINE ? hash_long(key, size, seed)
                                     : blm_hash_inline(key, size, seed);
}

BLM_INLINE void hash_equal_in_class(const bloomline_keys *keys, size_t first, size_t count,
                                    uint64_t seed, uint64_t *restrict hashes, size_t smallest,
                                    size_t largest) {
    const size_t size = keys->size;
    if (keys->shape == BLM_SHAPE_POINTERS) {
        const void *const *pointers = (const void *const *)keys->data + first;
        for (size_t i = 0; i < count; i++)
            hashes[i] = hash_in_class(pointers[i], size, seed, smallest, largest);
        return;
    }
    const size_t stride = size ? keys->stride : 0;
    const char *key = size ? (const char *)keys->data + first * stride : "";
    for (size_t i = 0; i < count; i++)
        hashes[i] = hash_in_class(key + i * stride, size, seed, smallest, largest);
}

__attribute__((flatten)) static void hash_equal_sizes(const bloomline_keys *keys, size_t first,
                                                      size_t count, uint64_t seed,
                                                      uint64_t *hashes) {
#define HASH_IF_IN_CLASS(class, smallest, largest)                                                 \
    if (keys->size <= (largest))                                                                   \
        hash_equal_in_class(keys, first, count, seed, hashes, smallest, largest);                  \
    else
    FOR_EACH_CLASS(HASH_IF_IN_CLASS)
    hash_equal_in_class(keys, first, count, seed, hashes, LONGEST_INLINE + 1, SIZE_MAX);
}

#define SIXTEEN(class)                                                                             \
    class, class, class, class, class, class, class, class, class, class, class, class, class,     \
        class, class, class
static const uint8_t class_of_size[LONGEST_INLINE + 2] = {
    0,          0,          0,          0,          1,          1,          1,
    1,          1,          2,          2,          2,          2,          2,
    2,          2,          2,          SIXTEEN(3), SIXTEEN(4), SIXTEEN(4), SIXTEEN(5),
    SIXTEEN(5), SIXTEEN(6), SIXTEEN(6), LONG_CLASS};

BLM_INLINE uint64_t members_of(const uint8_t *classes, int8_t class) {
    uint64_t members = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < RUN; i += 16) {
        const simde__m128i some = simde_mm_load_si128((const void *)(classes + i));
        members |=
            (uint64_t)simde_mm_movemask_epi8(simde_mm_cmpeq_epi8(some, simde_mm_set1_epi8(class)))
            << i;
    }
    return members;
}

/* Up to RUN keys, class by class. */
__attribute__((flatten, noinline)) static void hash_mixed_sizes(const void *const *keys,
                                                                const size_t *sizes, size_t count,
                                                                uint64_t seed,
                                                                uint64_t *restrict hashes) {
    _Alignas(16) uint8_t classes[RUN];
    memset(classes, 0xFF, sizeof classes);
    unsigned present = 0;
    for (size_t i = 0; i < count; i++) {
        classes[i] = class_of_size[blm_min(sizes[i], LONGEST_INLINE + 1)];
        present |= 1U << classes[i];
        __builtin_prefetch(keys[i]);
    }
#define HASH_MEMBERS(class, smallest, largest)                                                     \
    if (present >> (class) & 1)                                                                    \
        for (uint64_t left = members_of(classes, class); left; left &= left - 1) {                 \
            const size_t i = (unsigned)__builtin_ctzll(left);                                      \
            hashes[i] = hash_in_class(keys[i], sizes[i], seed, smallest, largest);                 \
        }
    FOR_EACH_CLASS(HASH_MEMBERS)
    HASH_MEMBERS(LONG_CLASS, LONGEST_INLINE + 1, SIZE_MAX)
}

BLM_INLINE size_t offset_at(const void *offsets, bool narrow, size_t index) {
    return narrow ? ((const uint32_t *)offsets)[index] : ((const uint64_t *)offsets)[index];
}

static void hash_offsets(const bloomline_keys *keys, size_t first, size_t count, uint64_t seed,
                         uint64_t *hashes) {
    const void *starts[RUN];
    size_t sizes[RUN];
    const char *data = keys->data ? keys->data : "";
    const bool narrow = keys->shape == BLM_SHAPE_OFFSETS32;
    const void *offsets = keys->bounds;
    for (size_t i = 0; i < count; i++) {
        const size_t start = offset_at(offsets, narrow, first + i);
        starts[i] = data + start;
        sizes[i] = offset_at(offsets, narrow, first + i + 1) - start;
    }
    hash_mixed_sizes(starts, sizes, count, seed, hashes);
}

void blm_hash_bytes(const bloomline_keys *keys, size_t first, size_t count, uint64_t seed,
                    uint64_t *hashes) {
    if (keys->shape == BLM_SHAPE_FIXED || keys->shape == BLM_SHAPE_POINTERS) {
        hash_equal_sizes(keys, first, count, seed, hashes);
        return;
    }
    for (size_t done = 0; done < count; done += RUN) {
        const size_t at = first + done;
        const size_t run = blm_min(RUN, count - done);
        if (keys->shape == BLM_SHAPE_SIZED)
            hash_mixed_sizes((const void *const *)keys->data + at,
                             (const size_t *)keys->bounds + at, run, seed, hashes + done);
        else
            hash_offsets(keys, at, run, seed, hashes + done);
    }
}
