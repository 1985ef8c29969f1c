/* The private side of bloomline_keys. */
#ifndef BLM_VIEW_H
#define BLM_VIEW_H

#include "bloomline.h"

enum blm_shape {
    BLM_SHAPE_BAD,
    BLM_SHAPE_U32, /* this and the next two are packed, at any alignment */
    BLM_SHAPE_U64,
    BLM_SHAPE_HASHES,
    BLM_SHAPE_FIXED,
    BLM_SHAPE_POINTERS,
    BLM_SHAPE_SIZED,
    BLM_SHAPE_OFFSETS32,
    BLM_SHAPE_OFFSETS64
};

/* Whether the view can be hashed for a filter of this seed. */
bloomline_status blm_check_keys(const bloomline_keys *keys, uint64_t seed);

static inline bloomline_keys blm_hashes_view(const uint64_t *hashes, size_t count) {
    return (bloomline_keys){.count = count, .shape = BLM_SHAPE_HASHES, .data = hashes};
}

#endif
