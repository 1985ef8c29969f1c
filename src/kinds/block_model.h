/* Sizing for tables in which a key takes one cell in each of a block's eight lanes, or five
 * bits of a word. */
#ifndef BLM_BLOCK_MODEL_H
#define BLM_BLOCK_MODEL_H

#include "bloomline.h"
#include "kernel/table.h"

enum { BLM_BITS_PER_LANE = 64, BLM_COUNTERS_PER_LANE = 16 };

/* Sets table->blocks and table->probes. */
bloomline_status blm_plan_blocks(struct blm_table *table, double *expected_fpr, uint64_t capacity,
                                 double fpr, unsigned cells_per_lane);

/* The same for a register filter. */
bloomline_status blm_plan_words(struct blm_table *table, double *expected_fpr, uint64_t capacity,
                                double fpr);

double blm_textbook_bits(uint64_t capacity, double fpr);

#endif
