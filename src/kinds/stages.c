#include "kinds/stages.h"

#include "kinds/block_model.h"
#include "kinds/block_table.h"
#include "support/atomic_bits.h"
#include "support/bitmap.h"

#define MAX_STAGE_CAPACITY (UINT64_C(1) << 48)

bloomline_status blm_plan_stage(struct blm_table *stage, double *expected_fpr, uint64_t capacity,
                                double fpr) {
    if (capacity > MAX_STAGE_CAPACITY) return BLOOMLINE_ERROR_OUT_OF_REACH;
    /* A new key that is a false positive goes uncounted, so a full stage has seen a few more. */
    const uint64_t offered = capacity + (uint64_t)((double)capacity * fpr / 2);
    const bloomline_status status =
        blm_plan_blocks(stage, expected_fpr, offered, fpr, BLM_BITS_PER_LANE);
    stage->capacity = capacity;
    return status;
}

bool blm_stage_is_valid(const struct blm_table *stage) {
    return blm_blocks_are_valid(stage) && stage->capacity >= 1 &&
           stage->capacity <= MAX_STAGE_CAPACITY && stage->count <= MAX_STAGE_CAPACITY;
}

void blm_stages_contain(const bloomline_filter *filter, const uint64_t *hashes, size_t count,
                        uint64_t *bitmap) {
    blm_blocks_contain(filter->kernel, filter->tables, hashes, count, bitmap);
    for (uint32_t stage = 1; stage < filter->table_count; stage++) {
        uint64_t hits[BLM_SPAN_WORDS];
        BLM_FENCE(__ATOMIC_ACQUIRE); /* keys may be moving on to this stage; see rotating.c */
        blm_blocks_contain(filter->kernel, filter->tables + stage, hashes, count, hits);
        blm_bitmap_or_at(bitmap, 0, hits, count);
    }
}

size_t blm_stage_fill(const struct blm_kernel *kernel, struct blm_table *stage, uint64_t room,
                      const uint64_t *hashes, size_t count, uint64_t *present) {
    uint64_t fresh[BLM_SPAN];
    uint16_t indexes[BLM_SPAN];
    size_t taken = 0;
    size_t done = 0;
    for (; done < count && (taken < room || blm_bit(present, done)); done++) {
        fresh[taken] = hashes[done];
        indexes[taken] = (uint16_t)done;
        taken += !blm_bit(present, done);
    }
    if (taken == 0) return done;
    uint64_t repeats[BLM_SPAN_WORDS] = {0};
    blm_blocks_add(kernel, stage, fresh, taken, repeats);
    stage->count += taken - blm_bitmap_count(repeats, taken);
    BLM_FOR_EACH_BIT(i, repeats, taken) blm_set_bit_if(present, indexes[i], true);
    return done;
}

void blm_stages_estimate(const bloomline_filter *filter, bloomline_fill *fill) {
    for (uint32_t i = 0; i < filter->table_count; i++) {
        const struct blm_table *stage = filter->tables + i;
        fill->keys += stage->count;
        fill->fpr += (1 - fill->fpr) * blm_blocks_occupancy(stage, BLM_BITS_PER_LANE).fpr;
        fill->overfilled |= stage->count > stage->capacity;
    }
}
