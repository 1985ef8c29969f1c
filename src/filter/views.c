/* The calls that make views, and an exported copy of each inline call. */
#define BLOOMLINE_INLINE BLOOMLINE_API
#include "keys/view.h"

bloomline_keys bloomline_keys_numbers(const void *first, bloomline_number number, size_t stride,
                                      size_t count) {
    static const uint8_t sizes[] = {
        [BLOOMLINE_U8] = 1,  [BLOOMLINE_U16] = 2, [BLOOMLINE_U32] = 4, [BLOOMLINE_U64] = 8,
        [BLOOMLINE_I8] = 1,  [BLOOMLINE_I16] = 2, [BLOOMLINE_I32] = 4, [BLOOMLINE_I64] = 8,
        [BLOOMLINE_F16] = 2, [BLOOMLINE_F32] = 4, [BLOOMLINE_F64] = 8};
    if ((size_t)number >= sizeof sizes || !sizes[number]) return (bloomline_keys){.count = count};
    bloomline_keys keys = bloomline_keys_fixed(first, sizes[number], stride, count);
    keys.form = number;
    return keys;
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
