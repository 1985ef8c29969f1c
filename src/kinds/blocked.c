/* The default kind: a bit in each lane of one to four cache lines. */
#include "kinds/block_model.h"
#include "kinds/block_table.h"

static bloomline_status plan(struct blm_table *table, double *expected_fpr, uint64_t capacity,
                             double fpr) {
    return blm_plan_blocks(table, expected_fpr, capacity, fpr, BLM_BITS_PER_LANE);
}

static void estimate(const bloomline_filter *filter, bloomline_fill *fill) {
    blm_blocks_estimate(filter, BLM_BITS_PER_LANE, fill);
}

const struct blm_kind blm_blocked = {
    .name = "blocked",
    .summary = "fast for any key and rate",
    .id = BLOOMLINE_BLOCKED,
    .first_tables = 1,
    .max_tables = 1,
    .can_be_shared = true,
    .writes_by_blocks = true,
    .is_plain_blocks = true,
    .plan = plan,
    .table_is_valid = blm_blocks_are_valid,
    .contains = blm_plain_blocks_contain,
    .add = blm_plain_blocks_add,
    .prefetch = blm_blocks_prefetch,
    .estimate = estimate,
    .combine = blm_combine_bits,
};
