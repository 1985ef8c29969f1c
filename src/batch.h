/* Batches on one thread, for a filter and a view that have been checked. */
#ifndef BLM_BATCH_H
#define BLM_BATCH_H

#include "filter.h"

/* `bitmap` may be NULL. Returns the number of hits. */
size_t blm_contains(const bloomline_filter *filter, const bloomline_keys *keys, uint64_t *bitmap);

/* `seen` is NULL or a bitmap. */
bloomline_status blm_add(bloomline_filter *filter, const bloomline_keys *keys, uint64_t *seen,
                         size_t *stored);

bloomline_status blm_check_write(const bloomline_filter *filter, const bloomline_keys *keys);

#endif
