/* The register kind: five bits in one 64-bit word, and a hash of its own. Its kernels are the
 * `words` of the usual ones. */
#include <math.h>

#include "kinds/block_model.h"
#include "kinds/block_table.h"
#include "support/atomic_bits.h"
#include "support/word_layout.h"

/* Here it takes 1.7 times the space of a blocked filter, and the gap widens quickly below. */
#define LOWEST_RATE 0.001

static bloomline_status plan(struct blm_table *table, double *expected_fpr, uint64_t capacity,
                             double fpr) {
    if (fpr < LOWEST_RATE) return BLOOMLINE_ERROR_WASTEFUL;
    return blm_plan_words(table, expected_fpr, capacity, fpr);
}

static bool table_is_valid(const struct blm_table *table) {
    return table->blocks <= BLM_MAX_WORD_BLOCKS && table->probes == 1 && !table->fingerprint_bits;
}

static void estimate(const bloomline_filter *filter, bloomline_fill *fill) {
    const uint64_t words = filter->tables->blocks * BLM_LANES;
    uint64_t with_bits_set[65] = {0};
    for (uint64_t i = 0; i < words; i++)
        with_bits_set[__builtin_popcountll(blm_table_word(filter->tables->bits, i))]++;
    double set = 0;
    double passing = 0;
    for (unsigned bits = 1; bits <= 64; bits++) {
        set += (double)(with_bits_set[bits] * bits);
        passing += (double)with_bits_set[bits] * pow(bits / 64.0, BLM_BITS_PER_WORD_KEY);
    }
    /* A key's bits can coincide. */
    const double bits_a_key = 64 * (1 - pow(63 / 64.0, BLM_BITS_PER_WORD_KEY));
    blm_estimate_from_cells(filter, 64 * (double)words, set, bits_a_key, passing / (double)words,
                            fill);
}

const struct blm_kind blm_register = {
    .name = "register",
    .summary = "the fastest for integers and short keys",
    .id = BLOOMLINE_REGISTER,
    .first_tables = 1,
    .max_tables = 1,
    .first_format = 3,
    .can_be_shared = true,
    .writes_by_blocks = true,
    .is_plain_blocks = true,
    .is_in_words = true,
    .plan = plan,
    .table_is_valid = table_is_valid,
    .contains = blm_plain_blocks_contain,
    .add = blm_plain_blocks_add,
    .prefetch = blm_blocks_prefetch,
    .estimate = estimate,
    .combine = blm_combine_bits,
};
