#include "keys/view.h"

#include "support/bytes.h"

/* `stride` is always the step through `data`, and `bounds` has entries of its own. */
BLM_INLINE bloomline_keys view(enum blm_shape shape, const void *data, size_t stride, size_t size,
                               const void *bounds, size_t count) {
    /* Callers copy a view 16 bytes at a time. Loading those from two narrower stores would stall
     * until the call before has finished, cache misses included. */
    typedef uint64_t pair __attribute__((vector_size(16)));
    const union {
        pair pairs[4];
        bloomline_keys keys;
    } made = {{{count, shape}, {(uintptr_t)data, (uintptr_t)bounds}, {size, stride}}};
    return made.keys;
}

bloomline_keys bloomline_keys_u32(const uint32_t *keys, size_t count) {
    return view(BLM_SHAPE_U32, keys, sizeof *keys, sizeof *keys, NULL, count);
}

bloomline_keys bloomline_keys_u64(const uint64_t *keys, size_t count) {
    return view(BLM_SHAPE_U64, keys, sizeof *keys, sizeof *keys, NULL, count);
}

bloomline_keys bloomline_keys_fixed(const void *first, size_t size, size_t stride, size_t count) {
    enum blm_shape shape = BLM_SHAPE_FIXED;
    if (size == stride && size == 4) shape = BLM_SHAPE_U32;
    if (size == stride && size == 8) shape = BLM_SHAPE_U64;
    return view(shape, first, stride, size, NULL, count);
}

bloomline_keys bloomline_keys_pointers(const void *const *keys, size_t size, size_t count) {
    return view(BLM_SHAPE_POINTERS, keys, sizeof *keys, size, NULL, count);
}

bloomline_keys bloomline_keys_sized(const void *const *keys, const size_t *sizes, size_t count) {
    return view(BLM_SHAPE_SIZED, keys, sizeof *keys, 0, sizes, count);
}

bloomline_keys bloomline_keys_offsets32(const void *data, const int32_t *offsets, size_t count) {
    return view(BLM_SHAPE_OFFSETS32, data, 0, 0, offsets, count);
}

bloomline_keys bloomline_keys_offsets64(const void *data, const int64_t *offsets, size_t count) {
    return view(BLM_SHAPE_OFFSETS64, data, 0, 0, offsets, count);
}

bloomline_keys bloomline_keys_hashes(const uint64_t *hashes, uint64_t seed, size_t count) {
    bloomline_keys keys = view(BLM_SHAPE_HASHES, hashes, sizeof *hashes, 0, NULL, count);
    keys.seed = seed;
    return keys;
}

bloomline_keys bloomline_keys_slice(bloomline_keys keys, size_t first, size_t count) {
    if (first > keys.count || count > keys.count - first) keys.shape = BLM_SHAPE_BAD;
    keys.count = count;
    if (keys.shape == BLM_SHAPE_BAD) return keys;
    if (keys.data) keys.data = (const char *)keys.data + first * keys.stride;
    if (keys.bounds)
        keys.bounds =
            (const char *)keys.bounds + first * (keys.shape == BLM_SHAPE_OFFSETS32 ? 4 : 8);
    return keys;
}

/* A negative offset, or a fall between two that are not, leaves a sign bit in the result. */
static bool offsets32_rise(const uint32_t *offsets, size_t count) {
    uint32_t signs = offsets[0];
    for (size_t i = 0; i < count; i++) signs |= offsets[i + 1] | (offsets[i + 1] - offsets[i]);
    return signs >> 31 == 0;
}

static bool offsets64_rise(const uint64_t *offsets, size_t count) {
    uint64_t signs = offsets[0];
    for (size_t i = 0; i < count; i++) signs |= offsets[i + 1] | (offsets[i + 1] - offsets[i]);
    return signs >> 63 == 0;
}

/* Data may be NULL only where every key is empty. */
static bool is_readable(const bloomline_keys *keys) {
    size_t extent;
    if (__builtin_mul_overflow(keys->count, keys->stride, &extent)) return false;
    switch (keys->shape) {
    case BLM_SHAPE_U32:
    case BLM_SHAPE_U64:
    case BLM_SHAPE_HASHES:
    case BLM_SHAPE_POINTERS:
        return keys->data;
    case BLM_SHAPE_FIXED:
        return keys->data || keys->size == 0;
    case BLM_SHAPE_SIZED:
        return keys->data && keys->bounds;
    case BLM_SHAPE_OFFSETS32:
        return keys->bounds && offsets32_rise(keys->bounds, keys->count) &&
               (keys->data || ((const uint32_t *)keys->bounds)[keys->count] == 0);
    case BLM_SHAPE_OFFSETS64:
        return keys->bounds && offsets64_rise(keys->bounds, keys->count) &&
               (keys->data || ((const uint64_t *)keys->bounds)[keys->count] == 0);
    default:
        return false;
    }
}

bloomline_status blm_check_keys(const bloomline_keys *keys, uint64_t seed) {
    if (keys->count == 0) return BLOOMLINE_OK;
    if (!is_readable(keys)) return BLOOMLINE_ERROR_ARGUMENT;
    if (keys->shape == BLM_SHAPE_HASHES && keys->seed != seed) return BLOOMLINE_ERROR_MISMATCH;
    return BLOOMLINE_OK;
}
