/* The loops, once. A kernel defines these and then includes this file:
 *
 *   KERNEL_SYMBOL
 *   lanes, LANE_COUNT      a vector of 64-bit numbers, or just one
 *   multiply(lanes, n)     the low 64 bits of each product
 *   multiply_low(lanes, n) the low 32 bits of each lane, times a 32-bit number
 *   load_widened(from)     LANE_COUNT 32-bit numbers
 *   block_set(block, hash)
 *   probe_two(first_block, second_block, hashes, answers)
 *                          writes a byte for each of two keys: 0xFF if it is present
 */
#include <simde/x86/sse2.h>

#include "kernel/lanes.h"
#include "kernel/tuning.h"

#ifdef BLM_EMULATED_SYMBOL
#undef KERNEL_SYMBOL
#define KERNEL_SYMBOL BLM_EMULATED_SYMBOL
extern const struct blm_parquet_kernel KERNEL_SYMBOL;
#endif

#define PRIME_1 UINT64_C(0x9E3779B185EBCA87)
#define PRIME_2 UINT64_C(0xC2B2AE3D27D4EB4F)
#define PRIME_3 UINT64_C(0x165667B19E3779F9)
#define PRIME_4 UINT64_C(0x85EBCA77C2B2AE63)
#define PRIME_5 UINT64_C(0x27D4EB2F165667C5)

/* Keys that are hashed together, and answered in one word. */
enum { CHUNK = 64 };

struct chunk {
    _Alignas(64) uint64_t hashes[CHUNK];
    uint64_t offsets[CHUNK];
};

/* Each multiply of a hash waits for the last, so this many vectors take every step together.
 * AVX2's multiply is itself a chain, and needs more. */
enum { WAYS = LANE_COUNT == 4 ? 8 : 4, STEP = WAYS * LANE_COUNT };

#define FOR_EACH_WAY _Pragma("GCC unroll 8") for (size_t i = 0; i < WAYS; i++)

BLM_INLINE void mix_4_bytes(lanes *hash, const uint8_t *from) {
    FOR_EACH_WAY hash[i] = multiply(load_widened(from + i * LANE_COUNT * 4), PRIME_1);
    FOR_EACH_WAY hash[i] = multiply(rotate(hash[i] ^ (PRIME_5 + 4), 23), PRIME_2) + PRIME_3;
}

BLM_INLINE void mix_8_bytes(lanes *hash, const uint8_t *from) {
    FOR_EACH_WAY hash[i] = multiply(load_lanes(from + i * LANE_COUNT * 8), PRIME_2);
    FOR_EACH_WAY hash[i] = multiply(rotate(hash[i], 31), PRIME_1);
    FOR_EACH_WAY hash[i] = multiply(rotate(hash[i] ^ (PRIME_5 + 8), 27), PRIME_1) + PRIME_4;
}

/* XXH64 with seed 0, of `count` values rounded up to whole steps. */
BLM_INLINE void hash_steps(const uint8_t *from, size_t count, size_t size, uint64_t *hashes) {
    for (size_t first = 0; first < count; first += STEP) {
        lanes hash[WAYS];
        if (size == 4)
            mix_4_bytes(hash, from + first * size);
        else
            mix_8_bytes(hash, from + first * size);
        FOR_EACH_WAY hash[i] = multiply(hash[i] ^ hash[i] >> 33, PRIME_2);
        FOR_EACH_WAY hash[i] = multiply(hash[i] ^ hash[i] >> 29, PRIME_3);
        FOR_EACH_WAY store_lanes(hashes + first + i * LANE_COUNT, hash[i] ^ hash[i] >> 32);
    }
}

/* The CPU's own prefetching stops at each page, and falls behind when blocks miss the cache too. */
BLM_INLINE void fetch_values_ahead(const uint8_t *from, size_t left, size_t size) {
    enum { AHEAD = 4 * CHUNK };
    if (left < AHEAD + CHUNK) return;
    for (size_t at = 0; at < CHUNK * size; at += 64) __builtin_prefetch(from + AHEAD * size + at);
}

/* Hashes the chunk that starts at value `first`, and returns how many values it has. A short one is
 * padded to whole steps. */
static size_t hash_chunk(const struct blm_parquet_values *values, size_t first, uint64_t *hashes) {
    const size_t count = blm_min(values->count - first, CHUNK);
    const size_t size = values->width == BLM_PARQUET_4_BYTES ? 4 : 8;
    const uint8_t *from = (const uint8_t *)values->data + first * size;
    fetch_values_ahead(from, values->count - first, size);
    uint8_t padded[(CHUNK + STEP) * 8];
    if (count % STEP) {
        memset(padded + count * size, 0, STEP * 8);
        from = memcpy(padded, from, count * size);
    }
    if (values->width == BLM_PARQUET_4_BYTES)
        hash_steps(from, count, 4, hashes);
    else if (values->width == BLM_PARQUET_8_BYTES)
        hash_steps(from, count, 8, hashes);
    else
        memcpy(hashes, from, (count + STEP - 1) / STEP * STEP * sizeof *hashes);
    return count;
}

static void hash_values(struct blm_parquet_values values, uint64_t *hashes) {
    size_t first = 0;
    for (; values.count - first >= CHUNK; first += CHUNK)
        hash_chunk(&values, first, hashes + first);
    if (first == values.count) return;
    uint64_t last[CHUNK];
    const size_t count = hash_chunk(&values, first, last);
    memcpy(hashes + first, last, count * sizeof *last);
}

BLM_INLINE size_t locate(struct blm_parquet_bits bits, const struct blm_parquet_values *values,
                         size_t first, struct chunk *chunk) {
    if (first >= values->count) return 0;
    const size_t count = hash_chunk(values, first, chunk->hashes);
    for (size_t i = 0; i < count + count % 2; i += LANE_COUNT) {
        const lanes blocks = multiply_low(load_lanes(chunk->hashes + i) >> 32, bits.blocks) >> 32;
        store_lanes(chunk->offsets + i, blocks * BLOOMLINE_PARQUET_BLOCK_SIZE);
    }
    return count;
}

/* How many cache lines to fetch ahead for a key. In a stored filter a block can lie across two. */
static unsigned lines_to_fetch(struct blm_parquet_bits bits) {
    if ((size_t)bits.blocks * BLOOMLINE_PARQUET_BLOCK_SIZE < BLM_PREFETCH_FROM_BYTES) return 0;
    return (uintptr_t)bits.bytes % BLOOMLINE_PARQUET_BLOCK_SIZE ? 2 : 1;
}

BLM_INLINE void fetch(const uint8_t *block, unsigned lines) {
    if (lines > 0) blm_prefetch(block);
    if (lines > 1) blm_prefetch(block + BLOOMLINE_PARQUET_BLOCK_SIZE - 1);
}

BLM_INLINE uint64_t present_keys(const uint8_t *answers) {
    uint64_t word = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < CHUNK; i += 16) {
        const simde__m128i some = simde_mm_loadu_si128(answers + i);
        word |= (uint64_t)simde_mm_movemask_epi8(simde_mm_cmpeq_epi8(some, simde_mm_set1_epi8(-1)))
                << i;
    }
    return word;
}

/* Adds or probes `count` keys of a chunk, and meanwhile fetches as many blocks of the next. */
BLM_INLINE void visit(uint8_t *bytes, const struct chunk *chunk, size_t count,
                      const struct chunk *next, unsigned lines, bool adds, uint8_t *answers) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i += adds ? 1 : 2) {
        fetch(bytes + next->offsets[i], lines);
        if (adds) {
            block_set(bytes + chunk->offsets[i], chunk->hashes + i);
            continue;
        }
        fetch(bytes + next->offsets[i + 1], lines);
        probe_two(bytes + chunk->offsets[i], bytes + chunk->offsets[i + 1], chunk->hashes + i,
                  answers + i);
    }
}

BLM_INLINE size_t run(struct blm_parquet_bits bits, struct blm_parquet_values values, bool adds,
                      uint64_t *bitmap) {
    const unsigned lines = lines_to_fetch(bits);
    struct chunk chunks[2];
    uint8_t answers[CHUNK] = {0};
    size_t hits = 0;
    size_t count = locate(bits, &values, 0, &chunks[0]);
    for (size_t i = 0; lines && i < count; i++) fetch(bits.bytes + chunks[0].offsets[i], lines);
    for (size_t index = 0; count; index++) {
        const struct chunk *chunk = &chunks[index % 2];
        struct chunk *next = &chunks[(index + 1) % 2];
        const size_t next_count = locate(bits, &values, (index + 1) * CHUNK, next);
        if (next_count < CHUNK || lines == 0)
            visit(bits.bytes, chunk, count, chunk, 0, adds, answers);
        else if (lines == 1)
            visit(bits.bytes, chunk, CHUNK, next, 1, adds, answers);
        else
            visit(bits.bytes, chunk, CHUNK, next, 2, adds, answers);
        if (!adds) {
            const uint64_t word = present_keys(answers) & UINT64_MAX >> (CHUNK - count);
            hits += (size_t)__builtin_popcountll(word);
            if (bitmap) bitmap[index] = word;
        }
        count = next_count;
    }
    return hits;
}

static void add_values(struct blm_parquet_bits bits, struct blm_parquet_values values) {
    run(bits, values, true, NULL);
}

static size_t find_values(struct blm_parquet_bits bits, struct blm_parquet_values values,
                          uint64_t *bitmap) {
    return run(bits, values, false, bitmap);
}

const struct blm_parquet_kernel KERNEL_SYMBOL = {hash_values, add_values, find_values};
