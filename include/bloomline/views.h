/* The bodies of the inline calls that bloomline.h describes; it includes this file. They write a
 * view once, where the library reads it. Copying one would double the time of a short burst. */
#ifndef BLOOMLINE_H
#include <bloomline.h>
#endif

#ifndef BLOOMLINE_VIEWS_H
#define BLOOMLINE_VIEWS_H

/* Compiled programs hold these numbers, so they never change. */
enum {
    BLOOMLINE_SHAPE_BAD,
    BLOOMLINE_SHAPE_U32,
    BLOOMLINE_SHAPE_U64,
    BLOOMLINE_SHAPE_HASHES,
    BLOOMLINE_SHAPE_FIXED,
    BLOOMLINE_SHAPE_POINTERS,
    BLOOMLINE_SHAPE_SIZED,
    BLOOMLINE_SHAPE_OFFSETS32,
    BLOOMLINE_SHAPE_OFFSETS64
};

/* The form of hashes is their key type, plus this for those of the register kind. */
#define BLOOMLINE_FORM_LIGHT 0x10000U

/* `stride` is always the step through `data`, and `bounds` has entries of its own. */
static inline bloomline_keys bloomline_private_view(uint64_t shape, const void *data, size_t stride,
                                                    size_t size, const void *bounds, size_t count) {
    const bloomline_keys keys = {count, shape, data, bounds, size, stride, 0, 0};
    return keys;
}

BLOOMLINE_INLINE bloomline_keys bloomline_keys_fixed(const void *first, size_t size, size_t stride,
                                                     size_t count) {
    uint64_t shape = BLOOMLINE_SHAPE_FIXED;
    if (size == 4 && stride == 4) shape = BLOOMLINE_SHAPE_U32;
    if (size == 8 && stride == 8) shape = BLOOMLINE_SHAPE_U64;
    return bloomline_private_view(shape, first, stride, size, NULL, count);
}

BLOOMLINE_INLINE bloomline_keys bloomline_keys_u32(const uint32_t *keys, size_t count) {
    bloomline_keys view = bloomline_keys_fixed(keys, sizeof *keys, sizeof *keys, count);
    view.form = BLOOMLINE_U32;
    return view;
}

BLOOMLINE_INLINE bloomline_keys bloomline_keys_u64(const uint64_t *keys, size_t count) {
    bloomline_keys view = bloomline_keys_fixed(keys, sizeof *keys, sizeof *keys, count);
    view.form = BLOOMLINE_U64;
    return view;
}

BLOOMLINE_INLINE bloomline_keys bloomline_keys_pointers(const void *const *keys, size_t size,
                                                        size_t count) {
    return bloomline_private_view(BLOOMLINE_SHAPE_POINTERS, keys, sizeof *keys, size, NULL, count);
}

BLOOMLINE_INLINE bloomline_keys bloomline_keys_sized(const void *const *keys, const size_t *sizes,
                                                     size_t count) {
    return bloomline_private_view(BLOOMLINE_SHAPE_SIZED, keys, sizeof *keys, 0, sizes, count);
}

BLOOMLINE_INLINE bloomline_keys bloomline_keys_offsets32(const void *data, const int32_t *offsets,
                                                         size_t count) {
    return bloomline_private_view(BLOOMLINE_SHAPE_OFFSETS32, data, 0, 0, offsets, count);
}

BLOOMLINE_INLINE bloomline_keys bloomline_keys_offsets64(const void *data, const int64_t *offsets,
                                                         size_t count) {
    return bloomline_private_view(BLOOMLINE_SHAPE_OFFSETS64, data, 0, 0, offsets, count);
}

BLOOMLINE_INLINE bloomline_keys bloomline_keys_hashes_for(bloomline_kind kind,
                                                          const uint64_t *hashes,
                                                          bloomline_key_type type, uint64_t seed,
                                                          size_t count) {
    bloomline_keys view =
        bloomline_private_view(BLOOMLINE_SHAPE_HASHES, hashes, sizeof *hashes, 0, NULL, count);
    view.seed = seed;
    view.form = type;
    if (kind == BLOOMLINE_REGISTER) view.form += BLOOMLINE_FORM_LIGHT;
    return view;
}

BLOOMLINE_INLINE bloomline_keys bloomline_keys_typed_hashes(const uint64_t *hashes,
                                                            bloomline_key_type type, uint64_t seed,
                                                            size_t count) {
    return bloomline_keys_hashes_for(BLOOMLINE_BLOCKED, hashes, type, seed, count);
}

BLOOMLINE_INLINE bloomline_keys bloomline_keys_hashes(const uint64_t *hashes, uint64_t seed,
                                                      size_t count) {
    return bloomline_keys_typed_hashes(hashes, BLOOMLINE_KEY_UNTYPED, seed, count);
}

/* ---- The calls that take bursts hand their view on by its address. A compiler passes so large a
 * struct by copying it in wide pieces, and such a load waits for every store before it. ---- */

BLOOMLINE_API size_t bloomline_private_contains_batch(const bloomline_filter *filter,
                                                      const bloomline_keys *keys, uint64_t *bitmap);
BLOOMLINE_INLINE size_t bloomline_contains_batch(const bloomline_filter *filter,
                                                 bloomline_keys keys, uint64_t *bitmap) {
    return bloomline_private_contains_batch(filter, &keys, bitmap);
}

BLOOMLINE_API size_t bloomline_private_contains_indexes(const bloomline_filter *filter,
                                                        const bloomline_keys *keys,
                                                        size_t *indexes);
BLOOMLINE_INLINE size_t bloomline_contains_indexes(const bloomline_filter *filter,
                                                   bloomline_keys keys, size_t *indexes) {
    return bloomline_private_contains_indexes(filter, &keys, indexes);
}

BLOOMLINE_API void bloomline_private_prefetch_batch(const bloomline_filter *filter,
                                                    const bloomline_keys *keys);
BLOOMLINE_INLINE void bloomline_prefetch_batch(const bloomline_filter *filter,
                                               bloomline_keys keys) {
    bloomline_private_prefetch_batch(filter, &keys);
}

BLOOMLINE_API bloomline_status bloomline_private_add_batch(bloomline_filter *filter,
                                                           const bloomline_keys *keys,
                                                           size_t *stored);
BLOOMLINE_INLINE bloomline_status bloomline_add_batch(bloomline_filter *filter, bloomline_keys keys,
                                                      size_t *stored) {
    return bloomline_private_add_batch(filter, &keys, stored);
}

BLOOMLINE_API bloomline_status bloomline_private_test_and_add_batch(bloomline_filter *filter,
                                                                    const bloomline_keys *keys,
                                                                    uint64_t *bitmap,
                                                                    size_t *stored);
BLOOMLINE_INLINE bloomline_status bloomline_test_and_add_batch(bloomline_filter *filter,
                                                               bloomline_keys keys,
                                                               uint64_t *bitmap, size_t *stored) {
    return bloomline_private_test_and_add_batch(filter, &keys, bitmap, stored);
}

BLOOMLINE_API bloomline_status bloomline_private_hash_batch(const bloomline_keys *keys,
                                                            uint64_t seed, uint64_t *hashes);
BLOOMLINE_INLINE bloomline_status bloomline_hash_batch(bloomline_keys keys, uint64_t seed,
                                                       uint64_t *hashes) {
    return bloomline_private_hash_batch(&keys, seed, hashes);
}

BLOOMLINE_API bloomline_status bloomline_private_hash_for(bloomline_kind kind,
                                                          const bloomline_keys *keys,
                                                          bloomline_key_type type, uint64_t seed,
                                                          uint64_t *hashes, uint64_t *misfits);
BLOOMLINE_INLINE bloomline_status bloomline_hash_for(bloomline_kind kind, bloomline_keys keys,
                                                     bloomline_key_type type, uint64_t seed,
                                                     uint64_t *hashes, uint64_t *misfits) {
    return bloomline_private_hash_for(kind, &keys, type, seed, hashes, misfits);
}

BLOOMLINE_INLINE bloomline_status bloomline_hash_typed(bloomline_keys keys, bloomline_key_type type,
                                                       uint64_t seed, uint64_t *hashes,
                                                       uint64_t *misfits) {
    return bloomline_hash_for(BLOOMLINE_BLOCKED, keys, type, seed, hashes, misfits);
}

#endif
