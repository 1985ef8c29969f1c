/* The private side of bloomline_keys. */
#ifndef BLM_VIEW_H
#define BLM_VIEW_H

#include "bloomline.h"
#include "support/bytes.h"

enum blm_shape {
    BLM_SHAPE_BAD = BLOOMLINE_SHAPE_BAD,
    BLM_SHAPE_U32 = BLOOMLINE_SHAPE_U32, /* this and the next two are packed, at any alignment */
    BLM_SHAPE_U64 = BLOOMLINE_SHAPE_U64,
    BLM_SHAPE_HASHES = BLOOMLINE_SHAPE_HASHES,
    BLM_SHAPE_FIXED = BLOOMLINE_SHAPE_FIXED,
    BLM_SHAPE_POINTERS = BLOOMLINE_SHAPE_POINTERS,
    BLM_SHAPE_SIZED = BLOOMLINE_SHAPE_SIZED,
    BLM_SHAPE_OFFSETS32 = BLOOMLINE_SHAPE_OFFSETS32,
    BLM_SHAPE_OFFSETS64 = BLOOMLINE_SHAPE_OFFSETS64
};

/* A view's `form` is one of these or a bloomline_number. For hashes, see BLOOMLINE_FORM_LIGHT. */
enum { BLM_FORM_TEXT = 0, BLM_FORM_BINARY = 255 };

/* Whether the view can be hashed for a filter of this seed. */
bloomline_status blm_check_keys(const bloomline_keys *keys, uint64_t seed);

static inline bloomline_keys blm_hashes_view(const uint64_t *hashes, size_t count) {
    return (bloomline_keys){.count = count, .shape = BLM_SHAPE_HASHES, .data = hashes};
}

/* A key of a checked view that does not hold hashes. */
BLM_INLINE struct blm_slice blm_key_at(const bloomline_keys *keys, size_t index) {
    const void *const *pointers = keys->data;
    const uint32_t *narrow = keys->bounds;
    const uint64_t *wide = keys->bounds;
    size_t start = index * keys->stride;
    size_t size = keys->size;
    if (keys->shape == BLM_SHAPE_POINTERS) return (struct blm_slice){pointers[index], size};
    if (keys->shape == BLM_SHAPE_SIZED) return (struct blm_slice){pointers[index], wide[index]};
    if (keys->shape == BLM_SHAPE_OFFSETS32) {
        start = narrow[index];
        size = narrow[index + 1] - start;
    } else if (keys->shape == BLM_SHAPE_OFFSETS64) {
        start = wide[index];
        size = wide[index + 1] - start;
    }
    return (struct blm_slice){size ? (const char *)keys->data + start : "", size};
}

#endif
