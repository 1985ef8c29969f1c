/* Part of template.h: XXH3 of 9 to 128 bytes, bit for bit, a vector of keys at a time. It needs
 * these operations:
 *
 *   join_halves(low, high)       the low halves of both, as the halves of one lane
 *   load_words(from)             8 bytes from each of LANE_COUNT addresses
 *   load_sixteens(from)          16 bytes from every second one of them
 *   load_thirtytwos(from, at)    32 bytes, `at` on from every second one of half of them
 *   shuffle_sixteens(a, pattern) bytes, within each 16
 *   low_words(a, b)              the low word of each 16 bytes, from a and b in turn
 *   high_words(a, b)             likewise
 *   add_sixteens(a, b)           the sums of neighbouring 16 bytes: a's, then b's
 *
 * With KERNEL_LOADS_PACKED: load_packed(keys, size, &first, &last), in place of the one here. */
#ifndef BLM_VECTOR_STRINGS_H
#define BLM_VECTOR_STRINGS_H

#include "kernel/lanes.h"
#include "kernel/shuffle.h"
#include "keys/hash_class.h"

enum { SHORTEST_IN_VECTORS = 9, LONGEST_IN_TWO_WORDS = 16, LONGEST_IN_VECTORS = 128 };
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define FOR_EACH_LANE(lane) _Pragma("GCC unroll 8") for (size_t lane = 0; lane < LANE_COUNT; lane++)

BLM_INLINE bool is_two_words(size_t size) {
    return size >= SHORTEST_IN_VECTORS && size <= LONGEST_IN_TWO_WORDS;
}

struct key_group {
    const uint8_t *starts[LANE_COUNT];
    const uint8_t *ends[LANE_COUNT];
    lanes sizes;
};

/* The halves of the 128-bit product, XORed, from four 32-bit products. */
BLM_INLINE lanes fold(lanes a, lanes b) {
    const lanes low = mul32(a, b);
    const lanes first = mul32(a >> 32, b) + (low >> 32);
    const lanes second = mul32(a, b >> 32) + (first & UINT32_MAX);
    const lanes high = mul32(a >> 32, b >> 32) + (first >> 32) + (second >> 32);
    return high ^ join_halves(low, second);
}

BLM_INLINE lanes avalanche(lanes hash) {
    hash = times(hash ^ hash >> 37, UINT64_C(0x165667919E3779F9));
    return hash ^ hash >> 32;
}

BLM_INLINE lanes in_each_sixteen(uint64_t low, uint64_t high) {
#if LANE_COUNT == 4
    return (lanes){low, high, low, high};
#else
    return (lanes){low, high, low, high, low, high, low, high};
#endif
}

BLM_INLINE uint64_t secret_word(size_t index) {
    return blm_load64(XXH3_kSecret + 8 * index);
}

/* Keys of 9 to 16 bytes, from their first and their last eight. The avalanche is still to come. */
BLM_INLINE lanes mix_two_words(lanes first, lanes last, lanes sizes, uint64_t seed) {
    const lanes a = first ^ ((secret_word(3) ^ secret_word(4)) + seed);
    const lanes b = last ^ ((secret_word(5) ^ secret_word(6)) - seed);
    const lanes reversed = shuffle_sixteens(
        a, in_each_sixteen(UINT64_C(0x0001020304050607), UINT64_C(0x08090A0B0C0D0E0F)));
    return sizes + reversed + b + fold(a, b);
}

BLM_INLINE lanes mix_short_group(const struct key_group *group, uint64_t seed) {
    const uint8_t *lasts[LANE_COUNT];
    FOR_EACH_LANE(lane) lasts[lane] = group->ends[lane] - 8;
    return mix_two_words(load_words(group->starts), load_words(lasts), group->sizes, seed);
}

BLM_INLINE lanes hash_short_group(const struct key_group *group, uint64_t seed) {
    return avalanche(mix_short_group(group, seed));
}

BLM_INLINE lanes mix_short_at(const uint8_t *const *starts, size_t size, uint64_t seed) {
    struct key_group group = {.sizes = splat(size)};
    FOR_EACH_LANE(lane) {
        group.starts[lane] = starts[lane];
        group.ends[lane] = starts[lane] + size;
    }
    return mix_short_group(&group, seed);
}

#ifndef KERNEL_LOADS_PACKED
/* Even keys are loaded from their start and odd ones up to their end, so that no load leaves the
 * group. */
BLM_INLINE void load_packed(const uint8_t *keys, size_t size, lanes *first, lanes *last) {
    const uint8_t *bases[2] = {keys, keys + 2 * size - 16};
    /* Left to itself, the compiler keeps a register for each key's place, and runs out of them. */
    __asm__("" : "+r"(bases[0]), "+r"(bases[1]));
    const uint8_t *from[LANE_COUNT];
    FOR_EACH_LANE(lane) from[lane] = bases[lane % 2] + lane / 2 * (2 * size);
    const lanes sizes = splat(blm_in_each_byte(size));
    const lanes forward =
        in_each_sixteen(BLM_RISING_BYTES, BLM_RISING_BYTES - blm_in_each_byte(8)) +
        (sizes & in_each_sixteen(0, UINT64_MAX));
    const lanes even = shuffle_sixteens(load_sixteens(from), forward);
    const lanes odd =
        shuffle_sixteens(load_sixteens(from + 1), forward + blm_in_each_byte(16) - sizes);
    *first = low_words(even, odd);
    *last = high_words(even, odd);
}
#endif

/* Keys of 9 to 16 bytes that lie end to end. */
BLM_INLINE lanes mix_packed(const uint8_t *keys, size_t size, uint64_t seed) {
    lanes first;
    lanes last;
    load_packed(keys, size, &first, &last);
    return mix_two_words(first, last, splat(size), seed);
}

/* Keys of 17 to 128 bytes are hashed in rounds, each of which takes 16 more bytes from either end
 * and four words of the secret. */
BLM_INLINE size_t rounds_for(size_t size) {
    return (size + 31) / 32;
}

/* Folds the low word of each 16 bytes in `even` and `odd` with the high one. */
BLM_INLINE lanes mix(lanes even, lanes odd, lanes low_secret, lanes high_secret, uint64_t seed) {
    return fold(low_words(even, odd) ^ (low_secret + seed),
                high_words(even, odd) ^ (high_secret - seed));
}

BLM_INLINE lanes mix_sixteens(const uint8_t *const *bases, ptrdiff_t offset, size_t word,
                              uint64_t seed) {
    const uint8_t *from[LANE_COUNT];
    FOR_EACH_LANE(lane) from[lane] = bases[lane] + offset;
    return mix(load_sixteens(from), load_sixteens(from + 1), splat(secret_word(word)),
               splat(secret_word(word + 1)), seed);
}

BLM_INLINE lanes secret_for_thirtytwos(size_t first_word, size_t second_word) {
    lanes words;
    FOR_EACH_LANE(lane) words[lane] = secret_word(lane & 2 ? second_word : first_word);
    return words;
}

/* Two rounds' bytes from one end of half of the keys. Wider loads need fewer shuffles, and leave
 * each key with two sums, 16 bytes apart. */
BLM_INLINE lanes mix_thirtytwos(const uint8_t *const *bases, ptrdiff_t offset, size_t first_word,
                                size_t second_word, uint64_t seed) {
    return mix(load_thirtytwos(bases, offset), load_thirtytwos(bases + 1, offset),
               secret_for_thirtytwos(first_word, second_word),
               secret_for_thirtytwos(first_word + 1, second_word + 1), seed);
}

BLM_INLINE lanes one_round(const struct key_group *group, size_t round, uint64_t seed) {
    const ptrdiff_t inward = 16 * (ptrdiff_t)round;
    return mix_sixteens(group->starts, inward, 4 * round, seed) +
           mix_sixteens(group->ends, -inward - 16, 4 * round + 2, seed);
}

BLM_INLINE lanes two_rounds(const struct key_group *group, size_t round, uint64_t seed) {
    const ptrdiff_t inward = 16 * (ptrdiff_t)round;
    const size_t word = 4 * round;
    lanes sums[2];
#pragma GCC unroll 2
    for (size_t half = 0; half < 2; half++) {
        const size_t first = half * LANE_COUNT / 2;
        sums[half] = mix_thirtytwos(group->starts + first, inward, word, word + 4, seed) +
                     mix_thirtytwos(group->ends + first, -inward - 32, word + 6, word + 2, seed);
    }
    return add_sixteens(sums[0], sums[1]);
}

BLM_INLINE lanes hash_long_group(const struct key_group *group, size_t rounds, uint64_t seed) {
    lanes sum = times(group->sizes, UINT64_C(0x9E3779B185EBCA87));
    if (rounds == 1) return avalanche(sum + one_round(group, 0, seed));
    sum += two_rounds(group, 0, seed);
    if (rounds == 3) sum += one_round(group, 2, seed);
    if (rounds == 4) sum += two_rounds(group, 2, seed);
    return avalanche(sum);
}

#endif
