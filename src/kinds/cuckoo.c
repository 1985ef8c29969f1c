/* A cuckoo filter: a fingerprint a key, in either of two buckets of four slots. */
#include <math.h>

#include "kernel/probe/cuckoo_layout.h"
#include "kinds/kind.h"
#include "support/bitmap.h"

#define PLANNED_LOAD 0.95
/* The widest fingerprints reach lower rates in an emptier table, down to this load. */
#define LOWEST_LOAD 0.25
/* Past this the 32-bit bucket index is too uneven for the planned load. */
#define MAX_BUCKETS (UINT64_C(1) << 30)

enum { MAX_MOVES = 4096 };
#define NO_SLOT UINT64_MAX

struct cuckoo {
    uint8_t *bits;
    uint64_t buckets;
    uint64_t width;
    uint64_t largest; /* fingerprint, and so the mask of a slot */
};

struct entry {
    uint64_t fingerprint;
    uint64_t home;
    uint64_t other; /* may be the same bucket */
};

static struct cuckoo open_table(const struct blm_table *table) {
    return (struct cuckoo){table->bits, blm_cuckoo_buckets(table), table->fingerprint_bits,
                           (UINT64_C(1) << table->fingerprint_bits) - 1};
}

static double rate_at(double keys, const struct cuckoo *cuckoo) {
    return fmin(2 * keys / (double)cuckoo->buckets / (double)cuckoo->largest, 1);
}

static bloomline_status plan(struct blm_table *table, double *expected_fpr, uint64_t capacity,
                             double fpr) {
    const double compared = 2 * BLM_CUCKOO_SLOTS;
    const double width =
        fmin(fmax(ceil(log2(compared * PLANNED_LOAD / fpr + 1)), BLM_CUCKOO_MIN_BITS),
             BLM_CUCKOO_MAX_BITS);
    const double load = fmin(PLANNED_LOAD, fpr * (exp2(width) - 1) / compared);
    /* A small table can jam early by bad luck, which the square root makes up for. */
    const double keys = (double)capacity;
    const double buckets = ceil((keys / load + 4 * sqrt(keys)) / BLM_CUCKOO_SLOTS) + 8;
    if (load < LOWEST_LOAD || buckets > MAX_BUCKETS - 64) return BLOOMLINE_ERROR_OUT_OF_REACH;
    const double bits = buckets * BLM_CUCKOO_SLOTS * width + 64;
    *table = (struct blm_table){.blocks = (uint64_t)ceil(bits / (8 * BLM_BLOCK_SIZE)),
                                .probes = 2,
                                .fingerprint_bits = (uint32_t)width};
    const struct cuckoo cuckoo = open_table(table);
    *expected_fpr = rate_at(keys, &cuckoo);
    return BLOOMLINE_OK;
}

static bool table_is_valid(const struct blm_table *table) {
    return table->probes == 2 && table->fingerprint_bits >= BLM_CUCKOO_MIN_BITS &&
           table->fingerprint_bits <= BLM_CUCKOO_MAX_BITS &&
           blm_cuckoo_buckets(table) <= MAX_BUCKETS;
}

BLM_INLINE uint64_t mul32(uint64_t a, uint64_t b) {
    return (a & UINT32_MAX) * (b & UINT32_MAX);
}

BLM_INLINE uint64_t other_bucket(const struct cuckoo *cuckoo, uint64_t bucket,
                                 uint64_t fingerprint) {
    const uint64_t sum = BLM_CUCKOO_SUM(mul32, fingerprint, BLM_CUCKOO_ODD, cuckoo->buckets);
    return sum - bucket + (sum < bucket ? cuckoo->buckets : 0);
}

BLM_INLINE struct entry entry_for(const struct cuckoo *cuckoo, uint64_t hash) {
    const uint64_t fingerprint = BLM_CUCKOO_FINGERPRINT(mul32, hash, cuckoo->largest);
    const uint64_t home = BLM_CUCKOO_BUCKET(mul32, hash, cuckoo->buckets);
    return (struct entry){fingerprint, home, other_bucket(cuckoo, home, fingerprint)};
}

BLM_INLINE uint64_t read_slot(const struct cuckoo *cuckoo, uint64_t slot) {
    const uint64_t bit = slot * cuckoo->width;
    return blm_load64(cuckoo->bits + bit / 8) >> bit % 8 & cuckoo->largest;
}

/* Returns what the slot held. */
BLM_INLINE uint64_t swap_slot(const struct cuckoo *cuckoo, uint64_t slot, uint64_t fingerprint) {
    const uint64_t bit = slot * cuckoo->width;
    const uint64_t old = read_slot(cuckoo, slot);
    uint8_t *word = cuckoo->bits + bit / 8;
    blm_store64(word, blm_load64(word) ^ (old ^ fingerprint) << bit % 8);
    return old;
}

/* A bit for each slot of the bucket that holds the fingerprint. */
BLM_INLINE unsigned slots_with(const struct cuckoo *cuckoo, uint64_t bucket, uint64_t fingerprint) {
    unsigned matches = 0;
#pragma GCC unroll 4
    for (unsigned i = 0; i < BLM_CUCKOO_SLOTS; i++)
        matches |= (unsigned)(read_slot(cuckoo, bucket * BLM_CUCKOO_SLOTS + i) == fingerprint) << i;
    return matches;
}

BLM_INLINE uint64_t find_slot(const struct cuckoo *cuckoo, uint64_t bucket, uint64_t fingerprint) {
    const unsigned matches = slots_with(cuckoo, bucket, fingerprint);
    return matches ? bucket * BLM_CUCKOO_SLOTS + (unsigned)__builtin_ctz(matches) : NO_SLOT;
}

BLM_INLINE uint64_t find_in_either(const struct cuckoo *cuckoo, struct entry entry,
                                   uint64_t wanted) {
    const uint64_t slot = find_slot(cuckoo, entry.home, wanted);
    return slot != NO_SLOT ? slot : find_slot(cuckoo, entry.other, wanted);
}

BLM_INLINE void prefetch_buckets(const struct cuckoo *cuckoo, uint64_t hash) {
    const uint64_t bucket_bits = BLM_CUCKOO_SLOTS * cuckoo->width;
    const struct entry entry = entry_for(cuckoo, hash);
    for (uint64_t edge = 0; edge < 2; edge++) {
        blm_prefetch(cuckoo->bits + (entry.home + edge) * bucket_bits / 8 + 6 * edge);
        blm_prefetch(cuckoo->bits + (entry.other + edge) * bucket_bits / 8 + 6 * edge);
    }
}

static void prefetch(const bloomline_filter *filter, const uint64_t *hashes, size_t count) {
    const struct cuckoo cuckoo = open_table(filter->tables);
    for (size_t i = 0; i < count; i++) prefetch_buckets(&cuckoo, hashes[i]);
}

/* Gives key i's entry, and keeps the buckets of the keys after it on their way. */
BLM_INLINE struct entry next_entry(const struct cuckoo *cuckoo, const uint64_t *hashes, size_t i,
                                   size_t count) {
    const size_t end = blm_min(i + BLM_PREFETCH_KEYS + 1, count);
    for (size_t next = i ? i + BLM_PREFETCH_KEYS : 1; next < end; next++)
        prefetch_buckets(cuckoo, hashes[next]);
    return entry_for(cuckoo, hashes[i]);
}

static void contains(const bloomline_filter *filter, const uint64_t *hashes, size_t count,
                     uint64_t *bitmap) {
    if (filter->tables->fingerprint_bits <= BLM_CUCKOO_WORD_BITS && count > 2) {
        filter->kernel->cuckoo_contains(filter->tables, hashes, count, bitmap);
        return;
    }
    const struct cuckoo cuckoo = open_table(filter->tables);
    blm_bitmap_clear(bitmap, count);
    for (size_t i = 0; i < count; i++) {
        const struct entry entry = next_entry(&cuckoo, hashes, i, count);
        blm_set_bit_if(bitmap, i,
                       slots_with(&cuckoo, entry.home, entry.fingerprint) |
                           slots_with(&cuckoo, entry.other, entry.fingerprint));
    }
}

/* Frees a slot of a full bucket if one of its entries has room in its other bucket. */
static uint64_t vacate_slot(const struct cuckoo *cuckoo, uint64_t bucket) {
    for (uint64_t slot = bucket * BLM_CUCKOO_SLOTS; slot < (bucket + 1) * BLM_CUCKOO_SLOTS;
         slot++) {
        const uint64_t resident = read_slot(cuckoo, slot);
        const uint64_t free_slot = find_slot(cuckoo, other_bucket(cuckoo, bucket, resident), 0);
        if (free_slot == NO_SLOT) continue;
        swap_slot(cuckoo, free_slot, resident);
        return slot;
    }
    return NO_SLOT;
}

/* A random walk, driven by the key's hash so that the same adds give the same table. If it finds
 * no room it is walked back, and the table is as it was. */
static bool displace(const struct cuckoo *cuckoo, struct entry entry, uint64_t random) {
    uint8_t choices[MAX_MOVES];
    uint64_t homeless = entry.fingerprint;
    uint64_t bucket = random & 1 ? entry.home : entry.other;
    for (size_t move = 0; move < MAX_MOVES; move++) {
        const uint64_t vacant = vacate_slot(cuckoo, bucket);
        if (vacant != NO_SLOT) {
            swap_slot(cuckoo, vacant, homeless);
            return true;
        }
        random = blm_next_hash(random + BLM_GOLDEN);
        choices[move] = (uint8_t)(random >> 62);
        homeless = swap_slot(cuckoo, bucket * BLM_CUCKOO_SLOTS + choices[move], homeless);
        bucket = other_bucket(cuckoo, bucket, homeless);
    }
    for (size_t move = MAX_MOVES; move-- > 0;) {
        bucket = other_bucket(cuckoo, bucket, homeless);
        homeless = swap_slot(cuckoo, bucket * BLM_CUCKOO_SLOTS + choices[move], homeless);
    }
    return false;
}

static bloomline_status insert(const struct cuckoo *cuckoo, struct entry entry, uint64_t hash) {
    const uint64_t slot = find_in_either(cuckoo, entry, 0);
    if (slot != NO_SLOT) {
        swap_slot(cuckoo, slot, entry.fingerprint);
        return BLOOMLINE_OK;
    }
    const unsigned all_slots = (1U << BLM_CUCKOO_SLOTS) - 1;
    if ((slots_with(cuckoo, entry.home, entry.fingerprint) &
         slots_with(cuckoo, entry.other, entry.fingerprint)) == all_slots)
        return BLOOMLINE_ERROR_TOO_MANY_COPIES;
    return displace(cuckoo, entry, hash) ? BLOOMLINE_OK : BLOOMLINE_ERROR_FULL;
}

static bloomline_status add(bloomline_filter *filter, const uint64_t *hashes, size_t *count,
                            uint64_t *seen) {
    const struct cuckoo cuckoo = open_table(filter->tables);
    for (size_t i = 0; i < *count; i++) {
        const struct entry entry = next_entry(&cuckoo, hashes, i, *count);
        if (seen)
            blm_set_bit_if(seen, i, find_in_either(&cuckoo, entry, entry.fingerprint) != NO_SLOT);
        const bloomline_status status = insert(&cuckoo, entry, hashes[i]);
        if (status != BLOOMLINE_OK) {
            *count = i;
            return status;
        }
    }
    return BLOOMLINE_OK;
}

static void remove_keys(bloomline_filter *filter, const uint64_t *hashes, size_t count,
                        uint64_t *removed) {
    const struct cuckoo cuckoo = open_table(filter->tables);
    for (size_t i = 0; i < count; i++) {
        const struct entry entry = next_entry(&cuckoo, hashes, i, count);
        const uint64_t slot = find_in_either(&cuckoo, entry, entry.fingerprint);
        if (slot != NO_SLOT) swap_slot(&cuckoo, slot, 0);
        blm_set_bit_if(removed, i, slot != NO_SLOT);
    }
}

static void estimate(const bloomline_filter *filter, bloomline_fill *fill) {
    const struct cuckoo cuckoo = open_table(filter->tables);
    for (uint64_t slot = 0; slot < cuckoo.buckets * BLM_CUCKOO_SLOTS; slot++)
        fill->keys += read_slot(&cuckoo, slot) != 0;
    fill->fpr = rate_at((double)fill->keys, &cuckoo);
    fill->overfilled = fill->fpr > filter->fpr;
}

const struct blm_kind blm_cuckoo = {
    .name = "cuckoo",
    .summary = "removes keys in less space",
    .id = BLOOMLINE_CUCKOO,
    .first_tables = 1,
    .max_tables = 1,
    .plan = plan,
    .table_is_valid = table_is_valid,
    .contains = contains,
    .add = add,
    .prefetch = prefetch,
    .estimate = estimate,
    .remove = remove_keys,
};
