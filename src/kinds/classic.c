/* The textbook filter: k probes anywhere in m bits. */
#include <math.h>

#include "kinds/kind.h"
#include "support/atomic_bits.h"
#include "support/bitmap.h"
#include "support/double_hash.h"

enum { MAX_PROBES = 64, BLOCK_BITS = 8 * BLM_BLOCK_SIZE };

/* One filter's fill strays from the mean, so this counts three standard deviations more. */
static double rate_at(double keys, double bits, double probes, double deviations) {
    const double load = keys * probes / bits;
    const double clear = exp(keys * probes * log1p(-1 / bits));
    const double variance = fmax(clear * (1 - (1 + load) * clear), 0) / bits;
    return pow(fmin(1 - clear + deviations * sqrt(variance), 1), probes) +
           blm_hash_collision_rate(keys);
}

static uint64_t fewest_blocks(double keys, double fpr, double probes) {
    uint64_t too_few = 0;
    uint64_t enough = UINT64_C(1) + BLM_MAX_BLOCKS;
    while (enough - too_few > 1) {
        const uint64_t middle = (too_few + enough) / 2;
        *(rate_at(keys, (double)middle * BLOCK_BITS, probes, 3) <= fpr ? &enough : &too_few) =
            middle;
    }
    return enough;
}

static bloomline_status plan(struct blm_table *table, double *expected_fpr, uint64_t capacity,
                             double fpr) {
    const double keys = (double)capacity;
    const uint32_t fewer = (uint32_t)fmin(fmax(floor(-log2(fpr)), 1), MAX_PROBES - 1);
    const uint64_t blocks[2] = {fewest_blocks(keys, fpr, fewer),
                                fewest_blocks(keys, fpr, fewer + 1)};
    const bool more = blocks[1] < blocks[0];
    if (blocks[more] > BLM_MAX_BLOCKS) return BLOOMLINE_ERROR_OUT_OF_REACH;
    *table = (struct blm_table){.blocks = blocks[more], .probes = fewer + more};
    *expected_fpr = rate_at(keys, (double)table->blocks * BLOCK_BITS, table->probes, 0);
    return BLOOMLINE_OK;
}

static bool table_is_valid(const struct blm_table *table) {
    return table->probes >= 1 && table->probes <= MAX_PROBES && table->fingerprint_bits == 0;
}

BLM_INLINE uint64_t locate(const struct blm_table *table, uint64_t hash, uint32_t probe) {
    const uint64_t bit = blm_probe_bit(hash, probe, table->blocks * BLOCK_BITS);
    blm_prefetch(table->bits + bit / 64 * 8);
    return bit;
}

BLM_INLINE bool is_set(const struct blm_table *table, uint64_t bit) {
    return blm_atomic_byte(table->bits, bit / 8) >> bit % 8 & 1;
}

/* One probe for all keys, then the next for the half that passed, and so on: no branch depends on
 * a bit, and each round's reads are prefetched together. */
static void contains(const bloomline_filter *filter, const uint64_t *hashes, size_t count,
                     uint64_t *bitmap) {
    const struct blm_table table = filter->tables[0];
    uint64_t bits[BLM_SPAN];
    uint16_t alive[BLM_SPAN];
    for (size_t i = 0; i < count; i++) {
        alive[i] = (uint16_t)i;
        bits[i] = locate(&table, hashes[i], 0);
    }
    size_t left = count;
    /* NOLINTBEGIN(clang-analyzer-core.*): it does not see that `left` never grows */
    for (uint32_t probe = 1; left; probe++) {
        const size_t tested = left;
        left = 0;
        for (size_t i = 0; i < tested; i++) {
            alive[left] = alive[i];
            left += is_set(&table, bits[i]);
        }
        if (probe == table.probes) break;
        for (size_t i = 0; i < left; i++) bits[i] = locate(&table, hashes[alive[i]], probe);
    }
    blm_bitmap_clear(bitmap, count);
    for (size_t i = 0; i < left; i++) blm_set_bit_if(bitmap, alive[i], true);
    /* NOLINTEND(clang-analyzer-core.*) */
}

/* Two probes settle three absent keys in four. */
static void prefetch(const bloomline_filter *filter, const uint64_t *hashes, size_t count) {
    const struct blm_table table = filter->tables[0];
    for (size_t i = 0; i < count; i++)
        for (uint32_t probe = 0; probe < blm_min(table.probes, 2); probe++)
            locate(&table, hashes[i], probe);
}

/* Returns whether the bit was set already. */
BLM_INLINE bool set_bit(const struct blm_table *table, uint64_t bit, bool atomic) {
    const bool was_set = is_set(table, bit);
    if (atomic)
        blm_atomic_or(table->bits, bit / 64, UINT64_C(1) << bit % 64);
    else
        blm_set_bit_if((uint64_t *)(void *)table->bits, bit, true);
    return was_set;
}

static bloomline_status add(bloomline_filter *filter, const uint64_t *hashes, size_t *count,
                            uint64_t *seen) {
    const struct blm_table table = filter->tables[0];
    const bool atomic = filter->flags & BLOOMLINE_CONCURRENT;
    const size_t at_once = BLM_SPAN / table.probes;
    for (size_t first = 0; first < *count; first += at_once) {
        const size_t end = blm_min(first + at_once, *count);
        uint64_t bits[BLM_SPAN];
        uint64_t *next = bits;
        for (size_t i = first; i < end; i++)
            for (uint32_t probe = 0; probe < table.probes; probe++)
                *next++ = locate(&table, hashes[i], probe);
        next = bits;
        for (size_t i = first; i < end; i++) {
            bool all = true;
            for (uint32_t probe = 0; probe < table.probes; probe++)
                all &= set_bit(&table, *next++, atomic);
            if (seen) blm_set_bit_if(seen, i, all);
        }
    }
    return BLOOMLINE_OK;
}

static void estimate(const bloomline_filter *filter, bloomline_fill *fill) {
    const struct blm_table *table = filter->tables;
    uint64_t set = 0;
    for (size_t word = 0; word < table->blocks * BLM_LANES; word++)
        set += (uint64_t)__builtin_popcountll(blm_table_word(table->bits, word));
    const double bits = (double)table->blocks * BLOCK_BITS;
    blm_estimate_from_cells(filter, bits, (double)set, table->probes,
                            pow((double)set / bits, table->probes), fill);
}

const struct blm_kind blm_classic = {
    .name = "classic",
    .summary = "the textbook filter",
    .id = BLOOMLINE_CLASSIC,
    .first_tables = 1,
    .max_tables = 1,
    .can_be_shared = true,
    .plan = plan,
    .table_is_valid = table_is_valid,
    .contains = contains,
    .add = add,
    .prefetch = prefetch,
    .estimate = estimate,
    .combine = blm_combine_bits,
};
