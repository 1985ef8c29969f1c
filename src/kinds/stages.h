/* What scalable and rotating filters share: several blocked tables, each counting its keys. */
#ifndef BLM_STAGES_H
#define BLM_STAGES_H

#include "kinds/kind.h"

bloomline_status blm_plan_stage(struct blm_table *stage, double *expected_fpr, uint64_t capacity,
                                double fpr);

bool blm_stage_is_valid(const struct blm_table *stage);

/* Looks in every stage, from the first on. */
void blm_stages_contain(const bloomline_filter *filter, const uint64_t *hashes, size_t count,
                        uint64_t *bitmap);

/* Adds to the stage the keys whose bit in `present` is clear, and stops before it would add more
 * than `room` of them. Sets the bits of repeats. Returns how many keys, from the first, are done.
 */
size_t blm_stage_fill(const struct blm_kernel *kernel, struct blm_table *stage, uint64_t room,
                      const uint64_t *hashes, size_t count, uint64_t *present);

void blm_stages_estimate(const bloomline_filter *filter, bloomline_fill *fill);

#endif
