/* The calls that make views. The chosen kernel writes each one: kernel/whole_view.h says why. */
#include "kernel/kernel.h"
#include "keys/view.h"

__attribute__((noinline, cold)) static bloomline_keys first_view(blm_pair a, blm_pair b, blm_pair c,
                                                                 blm_pair d) {
    const struct blm_kernel *kernel = blm_remembered_kernel();
    return (kernel ? kernel : &blm_kernel_scalar)->whole_view(a, b, c, d);
}

BLM_INLINE bloomline_keys in_pairs(bloomline_keys keys) {
    const struct blm_kernel *kernel = blm_kernel_in_memory;
    return (kernel ? kernel->whole_view : first_view)(
        (blm_pair){keys.count, keys.shape},
        (blm_pair){(uintptr_t)keys.data, (uintptr_t)keys.bounds},
        (blm_pair){keys.size, keys.stride}, (blm_pair){keys.seed, keys.form});
}

/* `stride` is always the step through `data`, and `bounds` has entries of its own. */
BLM_INLINE bloomline_keys view(enum blm_shape shape, const void *data, size_t stride, size_t size,
                               const void *bounds, size_t count) {
    return in_pairs((bloomline_keys){count, shape, data, bounds, size, stride, 0, BLM_FORM_TEXT});
}

BLM_INLINE bloomline_keys strided(const void *first, size_t size, size_t stride, size_t count,
                                  uint64_t form) {
    enum blm_shape shape = BLM_SHAPE_FIXED;
    if (size <= 8 && size == stride)
        shape = size == 8 ? BLM_SHAPE_U64 : size == 4 ? BLM_SHAPE_U32 : shape;
    return in_pairs((bloomline_keys){count, shape, first, NULL, size, stride, 0, form});
}

bloomline_keys bloomline_keys_u32(const uint32_t *keys, size_t count) {
    return strided(keys, sizeof *keys, sizeof *keys, count, BLOOMLINE_U32);
}

bloomline_keys bloomline_keys_u64(const uint64_t *keys, size_t count) {
    return strided(keys, sizeof *keys, sizeof *keys, count, BLOOMLINE_U64);
}

bloomline_keys bloomline_keys_numbers(const void *first, bloomline_number number, size_t stride,
                                      size_t count) {
    static const uint8_t sizes[] = {
        [BLOOMLINE_U8] = 1,  [BLOOMLINE_U16] = 2, [BLOOMLINE_U32] = 4, [BLOOMLINE_U64] = 8,
        [BLOOMLINE_I8] = 1,  [BLOOMLINE_I16] = 2, [BLOOMLINE_I32] = 4, [BLOOMLINE_I64] = 8,
        [BLOOMLINE_F16] = 2, [BLOOMLINE_F32] = 4, [BLOOMLINE_F64] = 8};
    if ((size_t)number >= sizeof sizes || !sizes[number]) return (bloomline_keys){.count = count};
    return strided(first, sizes[number], stride, count, number);
}

bloomline_keys bloomline_keys_fixed(const void *first, size_t size, size_t stride, size_t count) {
    return strided(first, size, stride, count, BLM_FORM_TEXT);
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

BLM_INLINE bloomline_keys hashes_view(const uint64_t *hashes, bloomline_key_type type,
                                      uint64_t seed, size_t count) {
    return in_pairs(
        (bloomline_keys){count, BLM_SHAPE_HASHES, hashes, NULL, 0, sizeof *hashes, seed, type});
}

bloomline_keys bloomline_keys_hashes(const uint64_t *hashes, uint64_t seed, size_t count) {
    return hashes_view(hashes, BLOOMLINE_KEY_UNTYPED, seed, count);
}

bloomline_keys bloomline_keys_typed_hashes(const uint64_t *hashes, bloomline_key_type type,
                                           uint64_t seed, size_t count) {
    return hashes_view(hashes, type, seed, count);
}

bloomline_keys bloomline_keys_binary(bloomline_keys keys) {
    if (keys.shape != BLM_SHAPE_HASHES && keys.form == BLM_FORM_TEXT) keys.form = BLM_FORM_BINARY;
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
