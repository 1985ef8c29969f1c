/* From keys to hashes, under a key type. Every way into a typed filter comes through here. */
#ifndef BLM_HASHING_H
#define BLM_HASHING_H

#include "keys/types.h"
#include "kinds/kind.h"

struct blm_hasher {
    const struct blm_kernel *kernel;
    bloomline_key_type type;
    uint64_t seed;
};

BLM_INLINE struct blm_hasher blm_hasher_of(const bloomline_filter *filter) {
    return (struct blm_hasher){filter->kernel, filter->key_type, filter->seed};
}

/* `kernel` may be NULL. */
BLM_INLINE struct blm_hasher blm_hasher_for(bloomline_kind kind, const struct blm_kernel *kernel,
                                            bloomline_key_type type, uint64_t seed) {
    return (struct blm_hasher){kernel && kind == BLOOMLINE_REGISTER ? kernel->words : kernel, type,
                               seed};
}

/* Hashes up to BLM_SPAN keys of a checked view, from `first` on. Writes whole words of `misfits`
 * (or NULL), and returns how many keys come before the first misfit. */
size_t blm_hash_span(const struct blm_hasher *hasher, const bloomline_keys *keys, size_t first,
                     size_t count, uint64_t *hashes, uint64_t *misfits);

/* How many keys of a checked view come before the first that is not of the type. */
size_t blm_fitting_keys(const struct blm_hasher *hasher, const bloomline_keys *keys);

#endif
