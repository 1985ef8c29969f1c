#include "keys/types.h"

#include "keys/numbers.h"

/* For each type, what it does with each form of keys. */
static const struct {
    const char *name;
    enum blm_conversion text, binary, integers, floats;
} types[] = {
    [BLOOMLINE_KEY_UNTYPED] = {"untyped", BLM_AS_IS, BLM_AS_IS, BLM_AS_IS, BLM_AS_IS},
    [BLOOMLINE_KEY_TEXT] = {"text", BLM_AS_IS, BLM_AS_IS, BLM_REFUSED, BLM_REFUSED},
    [BLOOMLINE_KEY_NOCASE] = {"nocase", BLM_FOLD_CASE, BLM_FOLD_CASE, BLM_REFUSED, BLM_REFUSED},
    [BLOOMLINE_KEY_HEX] = {"hex", BLM_DECODE_HEX, BLM_AS_IS, BLM_REFUSED, BLM_REFUSED},
    [BLOOMLINE_KEY_INT] = {"int", BLM_PARSE_INTEGER, BLM_REFUSED, BLM_WIDEN_INTEGER,
                           BLM_WHOLE_FLOAT},
    [BLOOMLINE_KEY_FLOAT] = {"float", BLM_REFUSED, BLM_REFUSED, BLM_WIDEN_INTEGER, BLM_ANY_FLOAT},
    [BLOOMLINE_KEY_TIME] = {"time", BLM_REFUSED, BLM_REFUSED, BLM_REFUSED, BLM_REFUSED},
    [BLOOMLINE_KEY_TUPLE] = {"tuple", BLM_REFUSED, BLM_REFUSED, BLM_REFUSED, BLM_REFUSED},
    [BLOOMLINE_KEY_UUID] = {"uuid", BLM_DECODE_UUID, BLM_DECODE_UUID, BLM_REFUSED, BLM_REFUSED},
};

const char *bloomline_key_type_name(bloomline_key_type type) {
    return (size_t)type < sizeof types / sizeof types[0] ? types[type].name : NULL;
}

enum blm_conversion blm_typed_conversion(const bloomline_keys *keys, bloomline_key_type type) {
    if (keys->form == BLM_FORM_TEXT) return types[type].text;
    if (keys->form == BLM_FORM_BINARY) return types[type].binary;
    if (blm_is_float((bloomline_number)keys->form)) return types[type].floats;
    const bool is_wide = keys->size == sizeof(uint64_t);
    return types[type].integers == BLM_WIDEN_INTEGER && is_wide ? BLM_AS_IS : types[type].integers;
}
