#include "kinds/block_table.h"

#include <math.h>

#include "keys/view.h"
#include "kinds/block_model.h"
#include "support/atomic_bits.h"
#include "support/bitmap.h"

static size_t later_blocks_of_all(const struct blm_kernel *kernel, blm_block_loop *loop,
                                  const struct blm_table *table, const uint64_t *hashes,
                                  size_t count, uint64_t *bitmap) {
    _Alignas(64) uint64_t next[BLM_SPAN];
    const bloomline_keys keys = blm_hashes_view(next, count);
    size_t hits = 0;
    for (uint32_t probe = 1; probe < table->probes; probe++, hashes = next) {
        uint64_t passed[BLM_SPAN_WORDS];
        kernel->advance_hashes(hashes, count, next);
        loop(table, &keys, 0, passed);
        hits = kernel->keep_answers(bitmap, passed, count);
    }
    return hits;
}

/* A key that passed one block nearly always passes the rest, or is one of few. So those that passed
 * are picked out once, and only the ones that then fail are looked at again. */
static size_t later_blocks_of_passed(const struct blm_kernel *kernel, blm_block_loop *loop,
                                     const struct blm_table *table, const uint64_t *hashes,
                                     size_t count, uint64_t *bitmap) {
    _Alignas(64) uint64_t picked[BLM_SPAN];
    uint16_t indexes[BLM_SPAN];
    uint64_t answers[BLM_SPAN_WORDS];
    size_t left = 0;
    BLM_FOR_EACH_BIT(i, bitmap, count) {
        indexes[left] = (uint16_t)i;
        picked[left++] = hashes[i];
    }
    blm_bitmap_set_from(answers, 0, left);
    const size_t hits = later_blocks_of_all(kernel, loop, table, picked, left, answers);
    for (size_t word = 0; word < BLOOMLINE_BITMAP_WORDS(left); word++)
        answers[word] = ~answers[word];
    if (left % 64) answers[left / 64] &= (UINT64_C(1) << left % 64) - 1;
    BLM_FOR_EACH_BIT(i, answers, left) blm_clear_bit(bitmap, indexes[i]);
    return hits;
}

/* Only the keys that passed go on to their next block, so a miss costs about one cache line. Where
 * nearly all passed, picking them out would cost more than it saves. */
size_t blm_later_blocks_contain(const struct blm_kernel *kernel, blm_block_loop *loop,
                                const struct blm_table *table, const uint64_t *hashes, size_t count,
                                uint64_t *bitmap) {
    const size_t passed = kernel->keep_answers(bitmap, bitmap, count);
    if (table->probes == 1 || passed == 0) return passed;
    if (passed * 100 >= count * BLM_NEARLY_ALL_PERCENT)
        return later_blocks_of_all(kernel, loop, table, hashes, count, bitmap);
    return later_blocks_of_passed(kernel, loop, table, hashes, count, bitmap);
}

BLM_INLINE void contain_by(const struct blm_kernel *kernel, blm_block_loop *loop,
                           const struct blm_table *table, const uint64_t *hashes, size_t count,
                           uint64_t *bitmap) {
    const bloomline_keys keys = blm_hashes_view(hashes, count);
    if (loop(table, &keys, 0, bitmap) && table->probes > 1)
        blm_later_blocks_contain(kernel, loop, table, hashes, count, bitmap);
}

void blm_blocks_contain(const struct blm_kernel *kernel, const struct blm_table *table,
                        const uint64_t *hashes, size_t count, uint64_t *bitmap) {
    contain_by(kernel, kernel->contains, table, hashes, count, bitmap);
}

void blm_counters_contain(const struct blm_kernel *kernel, const struct blm_table *table,
                          const uint64_t *hashes, size_t count, uint64_t *bitmap) {
    contain_by(kernel, kernel->counters_contain, table, hashes, count, bitmap);
}

void blm_blocks_prefetch(const bloomline_filter *filter, const uint64_t *hashes, size_t count) {
    for (uint32_t stage = 0; stage < filter->table_count; stage++) {
        const struct blm_table *whole = filter->tables + stage; /* whose count may be changing */
        const struct blm_table table = {.bits = whole->bits, .blocks = whole->blocks};
        for (size_t i = 0; i < count; i++) blm_prefetch(blm_table_block(&table, hashes[i]));
    }
}

void blm_expand_hashes(const uint64_t *hashes, size_t count, uint32_t probes, uint64_t *expanded) {
    for (size_t i = 0; i < count; i++) {
        uint64_t hash = *expanded++ = hashes[i];
        for (uint32_t probe = 1; probe < probes; probe++) hash = *expanded++ = blm_next_hash(hash);
    }
}

/* All first blocks, then all second ones, and so on. Each pass waits for its own first misses. */
static void add_in_passes(const struct blm_kernel *kernel, const struct blm_table *table,
                          const uint64_t *hashes, size_t count) {
    _Alignas(64) uint64_t next[BLM_SPAN];
    for (uint32_t probe = 1;; probe++, hashes = next) {
        const bloomline_keys keys = blm_hashes_view(hashes, count);
        kernel->add(table, &keys, 0, NULL);
        if (probe == table->probes) return;
        kernel->advance_hashes(hashes, count, next);
    }
}

/* A key's blocks come one after the other, so test-and-add sees exactly the earlier keys. */
void blm_blocks_add(const struct blm_kernel *kernel, const struct blm_table *table,
                    const uint64_t *hashes, size_t count, uint64_t *seen) {
    blm_block_loop *loop = seen ? kernel->test_and_add : kernel->add;
    const uint32_t probes = table->probes;
    if (probes == 1) {
        const bloomline_keys keys = blm_hashes_view(hashes, count);
        loop(table, &keys, 0, seen);
        return;
    }
    if (!seen && count == BLM_SPAN) {
        add_in_passes(kernel, table, hashes, count);
        return;
    }
    for (size_t first = 0; first < count; first += BLM_SPAN / probes) {
        uint64_t expanded[BLM_SPAN];
        uint64_t passed[BLM_SPAN_WORDS];
        const size_t some = blm_min(BLM_SPAN / probes, count - first);
        blm_expand_hashes(hashes + first, some, probes, expanded);
        const bloomline_keys keys = blm_hashes_view(expanded, some * probes);
        loop(table, &keys, 0, passed);
        for (size_t i = 0; seen && i < some; i++) {
            bool all = true;
            for (uint32_t probe = 0; probe < probes; probe++)
                all &= blm_bit(passed, i * probes + probe);
            blm_set_bit_if(seen, first + i, all);
        }
    }
}

void blm_plain_blocks_contain(const bloomline_filter *filter, const uint64_t *hashes, size_t count,
                              uint64_t *bitmap) {
    blm_blocks_contain(filter->kernel, filter->tables, hashes, count, bitmap);
}

bloomline_status blm_plain_blocks_add(bloomline_filter *filter, const uint64_t *hashes,
                                      size_t *count, uint64_t *seen) {
    blm_blocks_add(filter->kernel, filter->tables, hashes, *count, seen);
    return BLOOMLINE_OK;
}

static uint64_t cells_set_in(uint64_t lane, unsigned cells_per_lane) {
    if (cells_per_lane == BLM_COUNTERS_PER_LANE) {
        lane |= lane >> 2;
        lane = (lane | lane >> 1) & UINT64_C(0x1111111111111111);
    }
    return (uint64_t)__builtin_popcountll(lane);
}

struct blm_occupancy blm_blocks_occupancy(const struct blm_table *table, unsigned cells_per_lane) {
    uint64_t cells_set = 0;
    double passing_patterns = 0;
    for (uint64_t block = 0; block < table->blocks; block++) {
        uint64_t patterns = 1;
        for (size_t lane = 0; lane < BLM_LANES; lane++) {
            const uint64_t set =
                cells_set_in(blm_table_word(table->bits, block * BLM_LANES + lane), cells_per_lane);
            cells_set += set;
            patterns *= set;
        }
        passing_patterns += (double)patterns;
    }
    const double pass = passing_patterns / pow(cells_per_lane, BLM_LANES) / (double)table->blocks;
    return (struct blm_occupancy){(double)cells_set, pow(pass, table->probes)};
}

void blm_blocks_estimate(const bloomline_filter *filter, unsigned cells_per_lane,
                         bloomline_fill *fill) {
    const struct blm_table *table = filter->tables;
    const struct blm_occupancy occupancy = blm_blocks_occupancy(table, cells_per_lane);
    blm_estimate_from_cells(filter, (double)(table->blocks * BLM_LANES * cells_per_lane),
                            occupancy.cells_set, BLM_LANES * table->probes, occupancy.fpr, fill);
}

bool blm_blocks_are_valid(const struct blm_table *table) {
    return table->probes >= 1 && table->probes <= BLM_MAX_BLOCKS_PER_KEY &&
           table->fingerprint_bits == 0;
}
