/* Part of template.h: XXH3 of byte strings of mixed sizes, a run at a time and class by class. */
#ifndef BLM_MIXED_SIZES_LOOP_H
#define BLM_MIXED_SIZES_LOOP_H

#include <simde/x86/sse2.h>

#include "kernel/run.h"
#include "keys/hash_class.h"

/* The sizes of a run, a byte each, with 255 for any larger. */
struct short_sizes {
    simde__m128i sixteens[RUN / 16];
};

BLM_INLINE simde__m128i pack_four(const size_t *sizes) {
    return simde_mm_packs_epi32(simde_mm_loadu_si128((const void *)sizes),
                                simde_mm_loadu_si128((const void *)(sizes + 2)));
}

BLM_INLINE struct short_sizes shorten(const size_t *sizes, size_t count) {
    struct short_sizes result;
    size_t all = 0;
    if (count == RUN) {
        for (size_t i = 0; i < RUN; i++) all |= sizes[i];
    }
    if (count == RUN && all <= INT32_MAX) {
#pragma GCC unroll 4
        for (size_t i = 0; i < RUN; i += 16)
            result.sixteens[i / 16] = simde_mm_packus_epi16(
                simde_mm_packs_epi32(pack_four(sizes + i), pack_four(sizes + i + 4)),
                simde_mm_packs_epi32(pack_four(sizes + i + 8), pack_four(sizes + i + 12)));
        return result;
    }
    memset(&result, 0, sizeof result);
    for (size_t i = 0; i < count; i++) ((uint8_t *)&result)[i] = (uint8_t)blm_min(sizes[i], 255);
    return result;
}

BLM_INLINE uint64_t no_longer_than(const struct short_sizes *sizes, size_t largest) {
    const simde__m128i limit = simde_mm_set1_epi8((int8_t)largest);
    uint64_t members = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < RUN / 16; i++)
        members |= (uint64_t)simde_mm_movemask_epi8(
                       simde_mm_cmpeq_epi8(simde_mm_max_epu8(sizes->sixteens[i], limit), limit))
                   << 16 * i;
    return members;
}

__attribute__((flatten, noinline)) static void
hash_by_class(const struct run *given, const void *const *keys, const size_t *sizes,
              const void *const *upcoming, uint64_t *restrict hashes) {
    const struct run run = *given;
    const struct short_sizes short_sizes = shorten(sizes, run.count);
    uint64_t left = UINT64_MAX >> (RUN - run.count);
#define HASH_MEMBERS(members, smallest, largest)                                                   \
    for (uint64_t todo = (members); todo; todo &= todo - 1) {                                      \
        const size_t i = (unsigned)__builtin_ctzll(todo);                                          \
        prefetch_beside(&run, i, upcoming[i]);                                                     \
        hashes[i] = blm_hash_in_class(keys[i], sizes[i], run.seed, smallest, largest);             \
    }
#define HASH_CLASS(smallest, largest)                                                              \
    {                                                                                              \
        const uint64_t members = left & no_longer_than(&short_sizes, largest);                     \
        left ^= members;                                                                           \
        HASH_MEMBERS(members, smallest, largest)                                                   \
    }
    BLM_FOR_EACH_CLASS(HASH_CLASS)
    HASH_MEMBERS(left, BLM_LONGEST_INLINE + 1, SIZE_MAX)
}

BLM_INLINE size_t offset_at(const void *offsets, bool narrow, size_t index) {
    return narrow ? ((const uint32_t *)offsets)[index] : ((const uint64_t *)offsets)[index];
}

static void hash_at_offsets(const struct run *run, uint64_t *hashes) {
    const void *starts[RUN];
    const void *upcoming[RUN];
    size_t sizes[RUN];
    const char *data = run->keys->data ? run->keys->data : "";
    const bool narrow = run->keys->shape == BLM_SHAPE_OFFSETS32;
    const void *offsets = run->keys->bounds;
    const size_t first = run->first;
    const size_t ahead = run_lookahead(run);
    for (size_t i = 0; i < run->count; i++) {
        const size_t start = offset_at(offsets, narrow, first + i);
        starts[i] = data + start;
        sizes[i] = offset_at(offsets, narrow, first + i + 1) - start;
        upcoming[i] = data + offset_at(offsets, narrow, first + i + ahead);
    }
    hash_by_class(run, starts, sizes, upcoming, hashes);
}

BLM_INLINE void hash_sized(const struct run *run, uint64_t *hashes) {
    const void *const *starts = (const void *const *)run->keys->data + run->first;
    hash_by_class(run, starts, (const size_t *)run->keys->bounds + run->first,
                  starts + run_lookahead(run), hashes);
}

#endif
