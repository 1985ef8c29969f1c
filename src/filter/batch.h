/* Batches on one thread, for a filter and a view that have been checked. */
#ifndef BLM_BATCH_H
#define BLM_BATCH_H

#include "keys/types.h"
#include "kinds/kind.h"

BLM_INLINE bloomline_status blm_check_lookup(const bloomline_filter *filter,
                                             const bloomline_keys *keys) {
    if (!filter) return BLOOMLINE_ERROR_ARGUMENT;
    return blm_check_typed_keys(keys, filter->hash_form, filter->seed);
}

BLM_INLINE bloomline_status blm_check_write(const bloomline_filter *filter,
                                            const bloomline_keys *keys) {
    const bloomline_status status = blm_check_writable(filter);
    return status == BLOOMLINE_OK ? blm_check_lookup(filter, keys) : status;
}

BLM_INLINE bool blm_needs_no_conversion(const bloomline_filter *filter,
                                        const bloomline_keys *keys) {
    return blm_conversion(keys, filter->key_type) == BLM_AS_IS;
}

/* `bitmap` may be NULL. Returns the number of hits. */
size_t blm_contains(const bloomline_filter *filter, const bloomline_keys *keys, uint64_t *bitmap);

/* `seen` is NULL or a bitmap. */
bloomline_status blm_add(bloomline_filter *filter, const bloomline_keys *keys, uint64_t *seen,
                         size_t *stored);

#endif
