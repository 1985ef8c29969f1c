/* Part of template.h: XXH3 of byte strings of mixed sizes, a run at a time and class by class. */
#ifndef BLM_MIXED_SIZES_LOOP_H
#define BLM_MIXED_SIZES_LOOP_H

#include <simde/x86/sse2.h>

#include "kernel/hash/run.h"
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

struct mixed_keys {
    const void *const *starts;
    const size_t *sizes;
    const void *const *upcoming; /* the keys to prefetch */
    size_t shortest;             /* smaller keys may be left with any hash */
    bool are_long;               /* whether that should take three lines of each */
};

BLM_INLINE void prefetch_upcoming(struct mixed_keys keys, size_t index) {
    __builtin_prefetch(keys.upcoming[index]);
    if (__builtin_expect(!keys.are_long, 1)) return;
    /* NOLINTBEGIN(performance-no-int-to-ptr): the key may be short, or even NULL */
    __builtin_prefetch((const void *)((uintptr_t)keys.upcoming[index] + 64));
    __builtin_prefetch((const void *)((uintptr_t)keys.upcoming[index] + 128));
    /* NOLINTEND(performance-no-int-to-ptr) */
}

BLM_INLINE size_t take_member(struct mixed_keys keys, uint64_t *members) {
    const size_t i = (unsigned)__builtin_ctzll(*members);
    *members &= *members - 1;
    prefetch_upcoming(keys, i);
    return i;
}

#if LANE_COUNT > 1
#include "kernel/hash/vector_strings.h"

BLM_INLINE bool goes_in_vectors(size_t largest) {
    return largest >= SHORTEST_IN_VECTORS && largest <= BLM_LONGEST_MIXED_IN_VECTORS;
}

BLM_INLINE lanes hash_group_in_class(const struct key_group *group, size_t largest, uint64_t seed) {
    return largest > LONGEST_IN_TWO_WORDS ? hash_long_group(group, rounds_for(largest), seed)
                                          : hash_short_group(group, seed);
}

/* Hashes a whole run in order, as if all its keys were of one class. For those that are not, it
 * reads a stand-in, and leaves a hash that means nothing. */
BLM_INLINE void hash_as_one_class(struct run run, struct mixed_keys keys, size_t smallest,
                                  size_t largest) {
    for (size_t done = 0; done < run.count; done += LANE_COUNT) {
        const size_t i = blm_min(done, run.count - LANE_COUNT);
        FOR_EACH_LANE(lane) prefetch_upcoming(keys, i + lane);
        prefetch_blocks(run, i, LANE_COUNT);
        struct key_group group = {.sizes = load_lanes(keys.sizes + i)};
        const lanes fits = (lanes)(group.sizes - smallest <= largest - smallest);
        const lanes starts = load_lanes(keys.starts + i);
        const uintptr_t stand_in = (uintptr_t)XXH3_kSecret;
        store_lanes(group.starts, (starts & fits) | (stand_in & ~fits));
        store_lanes(group.ends, ((starts + group.sizes) & fits) | ((stand_in + largest) & ~fits));
        __asm__("" : "+m"(group.starts), "+m"(group.ends)); /* as in locate_keys */
        store_lanes(run.hashes + i, hash_group_in_class(&group, largest, run.seed));
    }
}

/* Hashes as many members of a class as fill whole vectors, and returns the others. */
BLM_INLINE uint64_t hash_member_groups(struct run run, struct mixed_keys keys, uint64_t members,
                                       size_t largest, size_t *prefetched) {
    if (!goes_in_vectors(largest)) return members;
    for (int groups = __builtin_popcountll(members) / LANE_COUNT; groups > 0; groups--) {
        prefetch_blocks(run, *prefetched, LANE_COUNT);
        *prefetched += LANE_COUNT;
        uint64_t taken = members;
        struct key_group group;
        const uint8_t *sizes[LANE_COUNT];
        FOR_EACH_LANE(lane) {
            const size_t i = take_member(keys, &members);
            sizes[lane] = (const uint8_t *)(keys.sizes + i);
            group.starts[lane] = keys.starts[i];
            group.ends[lane] = group.starts[lane] + keys.sizes[i];
        }
        group.sizes = load_words(sizes);
        uint64_t hashes[LANE_COUNT];
        store_lanes(hashes, hash_group_in_class(&group, largest, run.seed));
        /* Reloading the hashes, and finding their places again, is cheaper than keeping them. */
        __asm__("" : "+m"(hashes), "+r"(taken));
        FOR_EACH_LANE(lane) {
            run.hashes[__builtin_ctzll(taken)] = hashes[lane];
            taken &= taken - 1;
        }
    }
    return members;
}
#endif

BLM_INLINE void hash_members(struct run run, struct mixed_keys keys, uint64_t members,
                             size_t smallest, size_t largest, size_t *prefetched) {
#if LANE_COUNT > 1
    members = hash_member_groups(run, keys, members, largest, prefetched);
#endif
    while (members) {
        prefetch_blocks(run, (*prefetched)++, 1);
        const size_t i = take_member(keys, &members);
        run.hashes[i] =
            blm_hash_in_class(keys.starts[i], keys.sizes[i], run.seed, smallest, largest);
    }
}

/* With wide vectors, sorting costs more than it saves for a class that has most of a run. Returns
 * the other keys. */
BLM_INLINE uint64_t hash_commonest_class(struct run *run, struct mixed_keys keys,
                                         const struct short_sizes *sizes) {
    const uint64_t all = UINT64_MAX >> (RUN - run->count);
#if LANE_COUNT == 8
    uint64_t longer = all;
#define HASH_IF_COMMONEST(smallest, largest)                                                       \
    {                                                                                              \
        const uint64_t members = longer & no_longer_than(sizes, largest);                          \
        longer ^= members;                                                                         \
        if (goes_in_vectors(largest) && run->count >= LANE_COUNT &&                                \
            (size_t)__builtin_popcountll(members) * 100 >= run->count * BLM_COMMONEST_PERCENT) {   \
            hash_as_one_class(*run, keys, smallest, largest);                                      \
            run->blocks = NULL;                                                                    \
            return all ^ members;                                                                  \
        }                                                                                          \
    }
    BLM_FOR_EACH_CLASS(HASH_IF_COMMONEST)
#else
    (void)keys, (void)sizes;
#endif
    return all;
}

__attribute__((flatten, noinline)) static void hash_by_class(const struct run *given,
                                                             const struct mixed_keys *given_keys) {
    struct run run = *given;
    struct mixed_keys keys = *given_keys;
    const struct short_sizes short_sizes = shorten(keys.sizes, run.count);
    keys.are_long = __builtin_popcountll(~no_longer_than(&short_sizes, 64)) > BLM_FEW_LONG_A_RUN;
    uint64_t left = hash_commonest_class(&run, keys, &short_sizes);
    if (keys.shortest) left &= ~no_longer_than(&short_sizes, keys.shortest - 1);
    size_t prefetched = 0;
#define HASH_CLASS(smallest, largest)                                                              \
    {                                                                                              \
        const uint64_t members = left & no_longer_than(&short_sizes, largest);                     \
        left ^= members;                                                                           \
        hash_members(run, keys, members, smallest, largest, &prefetched);                          \
    }
    BLM_FOR_EACH_CLASS(HASH_CLASS)
    hash_members(run, keys, left, BLM_LONGEST_INLINE + 1, SIZE_MAX, &prefetched);
}

BLM_INLINE size_t offset_at(const void *offsets, bool narrow, size_t index) {
    return narrow ? ((const uint32_t *)offsets)[index] : ((const uint64_t *)offsets)[index];
}

/* A later run's entries in an array that has one for each key. */
BLM_INLINE void prefetch_entries(struct run run, const void *array, size_t entry_size) {
    const size_t ahead = run_lookahead(run, BLM_PREFETCH_PACKED_KEYS);
    if (ahead < RUN) return;
    const uint8_t *entries = (const uint8_t *)array + (run.first + ahead) * entry_size;
    for (size_t at = 0; at < RUN * entry_size; at += 64) __builtin_prefetch(entries + at);
}

typedef void class_hasher(const struct run *run, const struct mixed_keys *keys);

BLM_INLINE void hash_between_offsets(struct run run, class_hasher *by_class) {
    const void *starts[RUN];
    const void *upcoming[RUN];
    size_t sizes[RUN];
    const char *data = run.keys->data ? run.keys->data : "";
    const bool narrow = run.keys->shape == BLM_SHAPE_OFFSETS32;
    const void *offsets = run.keys->bounds;
    const size_t ahead = run_lookahead(run, BLM_PREFETCH_STRINGS);
    prefetch_entries(run, offsets, narrow ? sizeof(uint32_t) : sizeof(uint64_t));
    for (size_t i = 0; i < run.count; i++) {
        const size_t start = offset_at(offsets, narrow, run.first + i);
        starts[i] = data + start;
        sizes[i] = offset_at(offsets, narrow, run.first + i + 1) - start;
        upcoming[i] = data + offset_at(offsets, narrow, run.first + i + ahead);
    }
    by_class(&run, &(struct mixed_keys){starts, sizes, upcoming, 0, false});
}

BLM_INLINE void hash_with_sizes(struct run run, class_hasher *by_class) {
    const void *const *starts = (const void *const *)run.keys->data + run.first;
    const size_t *sizes = (const size_t *)run.keys->bounds + run.first;
    prefetch_entries(run, run.keys->data, sizeof *starts);
    prefetch_entries(run, run.keys->bounds, sizeof *sizes);
    by_class(&run, &(struct mixed_keys){
                       starts, sizes, starts + run_lookahead(run, BLM_PREFETCH_STRINGS), 0, false});
}

DEFINE_RUN_HASHER(hash_at_offsets, hash_between_offsets(run, hash_by_class))
DEFINE_RUN_HASHER(hash_sized, hash_with_sizes(run, hash_by_class))

#endif
