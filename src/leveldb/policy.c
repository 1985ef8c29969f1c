/* LevelDB's callbacks. */
#include <stdlib.h>

#include "bloomline/leveldb.h"

/* LevelDB has no error channel here, so a failure gives a filter that passes every key. It frees
 * the result with free(). */
static char *create_filter(void *bits_per_key, const char *const *keys, const size_t *sizes,
                           int count, size_t *size) {
    *size = bloomline_leveldb_filter_size((size_t)count, *(unsigned *)bits_per_key);
    char *filter = *size ? malloc(*size) : NULL;
    if (!filter) *size = 0;
    bloomline_leveldb_filter_build(
        filter, *size, bloomline_keys_sized((const void *const *)keys, sizes, (size_t)count));
    return filter;
}

static uint8_t key_may_match(void *state, const char *key, size_t key_size, const char *filter,
                             size_t size) {
    (void)state;
    return bloomline_leveldb_filter_contains(filter, size, key, key_size);
}

static const char *policy_name(void *state) {
    (void)state;
    return BLOOMLINE_LEVELDB_POLICY_NAME;
}

bloomline_status bloomline_leveldb_create_policy(leveldb_filterpolicy_t **out,
                                                 unsigned bits_per_key) {
    if (out) *out = NULL;
    if (!out || !bloomline_leveldb_filter_size(0, bits_per_key)) return BLOOMLINE_ERROR_ARGUMENT;
    if (!bloomline_default_kernel()) return BLOOMLINE_ERROR_KERNEL;
    unsigned *state = malloc(sizeof *state);
    if (!state) return BLOOMLINE_ERROR_MEMORY;
    *state = bits_per_key;
    *out = leveldb_filterpolicy_create(state, free, create_filter, key_may_match, policy_name);
    return BLOOMLINE_OK;
}
