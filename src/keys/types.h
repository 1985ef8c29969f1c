/* Key types: which views a type takes, and how their keys become the bytes that are hashed. */
#ifndef BLM_TYPES_H
#define BLM_TYPES_H

#include "keys/view.h"
#include "support/bytes.h"

enum blm_conversion {
    BLM_AS_IS,     /* the view's own bytes or hashes are right */
    BLM_FOLD_CASE, /* this and the next two make bytes */
    BLM_DECODE_HEX,
    BLM_DECODE_UUID,
    BLM_PARSE_INTEGER, /* this and the rest make a u64 */
    BLM_WIDEN_INTEGER,
    BLM_WHOLE_FLOAT,
    BLM_ANY_FLOAT,
    BLM_REFUSED /* the type does not take this form of keys */
};

__attribute__((pure)) enum blm_conversion blm_typed_conversion(const bloomline_keys *keys,
                                                               bloomline_key_type type);

/* Hashes must have passed blm_check_typed_keys. */
BLM_INLINE enum blm_conversion blm_conversion(const bloomline_keys *keys, bloomline_key_type type) {
    if (keys->shape == BLM_SHAPE_HASHES || type == BLOOMLINE_KEY_UNTYPED) return BLM_AS_IS;
    return blm_typed_conversion(keys, type);
}

/* Whether single keys of the view can turn out not to be of the type. */
BLM_INLINE bool blm_can_misfit(enum blm_conversion conversion) {
    return conversion != BLM_AS_IS && conversion != BLM_FOLD_CASE &&
           conversion != BLM_WIDEN_INTEGER;
}

/* The usual views, which need no more than this to be found good. */
BLM_INLINE bool blm_is_plainly_readable(const bloomline_keys *keys, uint64_t form, uint64_t seed) {
    size_t extent;
    return keys->shape >= BLM_SHAPE_U32 && keys->shape <= BLM_SHAPE_POINTERS && keys->data &&
           !__builtin_mul_overflow(keys->count, keys->stride, &extent) &&
           (keys->shape != BLM_SHAPE_HASHES || (keys->seed == seed && keys->form == form));
}

/* blm_check_keys, and that the type takes the view's form. `form` is the one that hashes need: the
 * key type, with BLOOMLINE_FORM_LIGHT for the register kind. */
BLM_INLINE bloomline_status blm_check_typed_keys(const bloomline_keys *keys, uint64_t form,
                                                 uint64_t seed) {
    if (__builtin_expect(!blm_is_plainly_readable(keys, form, seed), 0)) {
        const bloomline_status status = blm_check_keys(keys, seed);
        if (status != BLOOMLINE_OK || keys->count == 0) return status;
        if (keys->shape == BLM_SHAPE_HASHES) return BLOOMLINE_ERROR_MISMATCH;
    }
    const bloomline_key_type type = (bloomline_key_type)(form % BLOOMLINE_FORM_LIGHT);
    const bool refused = blm_conversion(keys, type) == BLM_REFUSED && keys->count;
    return refused ? BLOOMLINE_ERROR_MISMATCH : BLOOMLINE_OK;
}

#endif
