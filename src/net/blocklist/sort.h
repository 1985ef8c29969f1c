/* A stable radix sort. */
#ifndef BLM_BLOCKLIST_SORT_H
#define BLM_BLOCKLIST_SORT_H

#include "support/bytes.h"

/* Sorts fewer than 2^32 records by their top 32 bits into `sorted`. It reorders `records` too, but
 * never two with equal tops. */
void blm_sort_by_top_half(uint64_t *records, uint64_t *sorted, size_t count);

/* In records so sorted, the index of the first whose top half is not below `top`. */
size_t blm_find_top_half(const uint64_t *sorted, size_t count, uint32_t top);

#endif
