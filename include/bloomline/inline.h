/* One integer at a time in a register filter, with no call: the compiler puts the whole lookup in
 * your loop. Batches are still several times faster.
 *
 *     bloomline_inline fast;
 *     if (bloomline_inline_for_lookups(&fast, filter) != BLOOMLINE_OK) ...
 *     if (bloomline_inline_contains_u64(&fast, key)) ...
 *
 * A key is the same as in bloomline_contains_u64. A handle lasts as long as its filter, and needs
 * no freeing. These calls are not atomic, so none may run beside an add, even in a concurrent
 * filter. */
#ifndef BLOOMLINE_INLINE_H
#define BLOOMLINE_INLINE_H

#include <bloomline.h>
#include <string.h>
#ifdef __SSE4_1__
#include <immintrin.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* The members are private. */
typedef struct bloomline_inline {
    const unsigned char *words;
    unsigned char *writable; /* the same, or NULL */
    uint64_t count;
    uint64_t start;
} bloomline_inline;

/* Another kind is BLOOMLINE_ERROR_UNSUPPORTED, and a key type that takes no integers is
 * BLOOMLINE_ERROR_MISMATCH. After a failure the handle answers "maybe" and refuses adds. */
BLOOMLINE_API bloomline_status bloomline_inline_for_lookups(bloomline_inline *out,
                                                            const bloomline_filter *filter);

/* The same, for a handle that also adds. */
BLOOMLINE_CHECKED bloomline_status bloomline_inline_for_adds(bloomline_inline *out,
                                                             bloomline_filter *filter);

/* ---- The layout, which docs/format-filter.md specifies. Stored data depends on all of it. ---- */

/* A round's factor is even, which makes the round a bijection. */
#define BLOOMLINE_FACTOR_LAST_WORD 0xB5297A4EU
#define BLOOMLINE_FACTOR_FIRST 0xD256D192U
#define BLOOMLINE_FACTOR_SECOND 0xCD9E8D56U
#define BLOOMLINE_FACTOR_POSITIONS 0x9E3779B9U

static inline uint64_t bloomline_layout_product(uint64_t value, uint64_t factor) {
    return (value & UINT32_MAX) * factor;
}

static inline uint64_t bloomline_layout_round(uint64_t value, uint32_t factor) {
    value ^= bloomline_layout_product(value, factor);
    return value << 32 | value >> 32;
}

static inline uint64_t bloomline_layout_mix(uint64_t value) {
    return bloomline_layout_round(bloomline_layout_round(value, BLOOMLINE_FACTOR_FIRST),
                                  BLOOMLINE_FACTOR_SECOND);
}

/* The low six bits of each of the five low bytes name a bit of the word. */
static inline uint64_t bloomline_layout_mask(uint64_t positions) {
    const uint64_t one = 1;
    return one << (positions & 63) | one << (positions >> 8 & 63) | one << (positions >> 16 & 63) |
           one << (positions >> 24 & 63) | one << (positions >> 32 & 63);
}

/* A vector register tests all five bits in fewer steps, where the compiler may use one. */
static inline bool bloomline_layout_has(uint64_t word, uint64_t positions) {
#ifdef __SSE4_1__
    const __m128i bits = _mm_cvtsi64_si128((long long)word);
    const __m128i places = _mm_cvtsi64_si128((long long)positions);
#if defined(__AVX512VBMI__) && defined(__AVX512VL__)
    return !(~_mm_cvtsi128_si64(_mm_multishift_epi64_epi8(places, bits)) & 0x0101010101);
#else
    const __m128i sevens = _mm_set1_epi8(7);
    const __m128i powers = _mm_setr_epi8(1, 2, 4, 8, 16, 32, 64, -128, 0, 0, 0, 0, 0, 0, 0, 0);
    const __m128i probed = _mm_shuffle_epi8(bits, _mm_and_si128(_mm_srli_epi64(places, 3), sevens));
    const __m128i wanted = _mm_shuffle_epi8(powers, _mm_and_si128(places, sevens));
    return _mm_testc_si128(probed, _mm_and_si128(wanted, _mm_cvtsi64_si128(0xFFFFFFFFFF)));
#endif
#else
    return word >> (positions & 63) & word >> (positions >> 8 & 63) &
           word >> (positions >> 16 & 63) & word >> (positions >> 24 & 63) &
           word >> (positions >> 32 & 63) & 1;
#endif
}

/* Returns the offset of the key's word. */
static inline uint64_t bloomline_layout_locate(const bloomline_inline *handle, uint64_t key,
                                               uint64_t *positions) {
    const uint64_t mixed = bloomline_layout_mix(
        handle->start ^ bloomline_layout_round(key, BLOOMLINE_FACTOR_LAST_WORD));
    *positions = bloomline_layout_product(mixed, BLOOMLINE_FACTOR_POSITIONS);
    return 8 * (((mixed ^ *positions) >> 32) * handle->count >> 32);
}

/* ---- The calls ---- */

static inline bool bloomline_inline_contains_u64(const bloomline_inline *handle, uint64_t key) {
    uint64_t positions;
    uint64_t word;
    memcpy(&word, handle->words + bloomline_layout_locate(handle, key, &positions), sizeof word);
    return bloomline_layout_has(word, positions);
}

/* BLOOMLINE_ERROR_READ_ONLY unless bloomline_inline_for_adds made the handle. */
static inline bloomline_status bloomline_inline_add_u64(const bloomline_inline *handle,
                                                        uint64_t key) {
    uint64_t positions;
    uint64_t word;
    const uint64_t offset = bloomline_layout_locate(handle, key, &positions);
    if (!handle->writable) return BLOOMLINE_ERROR_READ_ONLY;
    memcpy(&word, handle->writable + offset, sizeof word);
    word |= bloomline_layout_mask(positions);
    memcpy(handle->writable + offset, &word, sizeof word);
    return BLOOMLINE_OK;
}

#ifdef __cplusplus
}
#endif

#endif
