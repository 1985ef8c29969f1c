/* Tables in which a key has one to four blocks, on top of kernel loops that visit one. */
#ifndef BLM_BLOCK_TABLE_H
#define BLM_BLOCK_TABLE_H

#include "kinds/kind.h"

void blm_blocks_contain(const struct blm_kernel *kernel, const struct blm_table *table,
                        const uint64_t *hashes, size_t count, uint64_t *bitmap);
void blm_counters_contain(const struct blm_kernel *kernel, const struct blm_table *table,
                          const uint64_t *hashes, size_t count, uint64_t *bitmap);

/* Given the answers of the first blocks, clears those that a later block denies. Returns the number
 * that are left. `loop` is the kernel's `contains` or `counters_contain`. */
size_t blm_later_blocks_contain(const struct blm_kernel *kernel, blm_block_loop *loop,
                                const struct blm_table *table, const uint64_t *hashes, size_t count,
                                uint64_t *bitmap);

/* Fetches each key's first block in every table. */
void blm_blocks_prefetch(const bloomline_filter *filter, const uint64_t *hashes, size_t count);

/* `seen` is NULL or zeroed. */
void blm_blocks_add(const struct blm_kernel *kernel, const struct blm_table *table,
                    const uint64_t *hashes, size_t count, uint64_t *seen);

/* A kind's `contains` and `add`, where its one table is all there is. */
void blm_plain_blocks_contain(const bloomline_filter *filter, const uint64_t *hashes, size_t count,
                              uint64_t *bitmap);
bloomline_status blm_plain_blocks_add(bloomline_filter *filter, const uint64_t *hashes,
                                      size_t *count, uint64_t *seen);

/* Writes `probes` hashes for each key, one for each of its blocks. */
void blm_expand_hashes(const uint64_t *hashes, size_t count, uint32_t probes, uint64_t *expanded);

struct blm_occupancy {
    double cells_set;
    double fpr;
};

struct blm_occupancy blm_blocks_occupancy(const struct blm_table *table, unsigned cells_per_lane);

void blm_blocks_estimate(const bloomline_filter *filter, unsigned cells_per_lane,
                         bloomline_fill *fill);

bool blm_blocks_are_valid(const struct blm_table *table);

#endif
