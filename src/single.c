/* The calls for one key. */
#include "filter.h"
#include "keys/hash_class.h"

/* Short keys are hashed in place, with no call and no saved registers. */
BLM_INLINE uint64_t hash_key(const void *key, size_t size, uint64_t seed) {
    if (__builtin_expect(size <= 16, 1)) return blm_hash_inline(key, size, seed);
    return blm_hash_any(key, size, seed);
}

uint64_t bloomline_hash(const void *key, size_t size, uint64_t seed) {
    return hash_key(key, size, seed);
}

__attribute__((noinline)) static bool kind_contains(const bloomline_filter *filter, uint64_t hash) {
    uint64_t answer;
    filter->kind->contains(filter, &hash, 1, &answer);
    return answer;
}

__attribute__((flatten)) bool bloomline_contains(const bloomline_filter *filter, const void *key,
                                                 size_t size) {
    if (!filter || (!key && size)) return true;
    const uint64_t hash = hash_key(key, size, filter->seed);
    if (filter->kind == &blm_blocked) return filter->kernel->contains_one(filter->tables, hash);
    return kind_contains(filter, hash);
}

BLM_INLINE bloomline_status check_write(const bloomline_filter *filter, const void *key,
                                        size_t size) {
    return !key && size ? BLOOMLINE_ERROR_ARGUMENT : blm_check_writable(filter);
}

__attribute__((noinline)) static bloomline_status kind_add(bloomline_filter *filter, uint64_t hash,
                                                           uint64_t *seen) {
    size_t count = 1;
    return filter->kind->add(filter, &hash, &count, seen);
}

__attribute__((flatten)) bloomline_status bloomline_add(bloomline_filter *filter, const void *key,
                                                        size_t size) {
    const bloomline_status status = check_write(filter, key, size);
    if (status != BLOOMLINE_OK) return status;
    const uint64_t hash = hash_key(key, size, filter->seed);
    if (filter->kind != &blm_blocked) return kind_add(filter, hash, NULL);
    filter->kernel->add_one(filter->tables, hash);
    return BLOOMLINE_OK;
}

bloomline_status bloomline_test_and_add(bloomline_filter *filter, const void *key, size_t size,
                                        bool *seen) {
    if (!seen) return BLOOMLINE_ERROR_ARGUMENT;
    *seen = true;
    bloomline_status status = check_write(filter, key, size);
    if (status != BLOOMLINE_OK) return status;
    const uint64_t hash = hash_key(key, size, filter->seed);
    if (filter->kind == &blm_blocked) {
        *seen = filter->kernel->contains_one(filter->tables, hash);
        if (!*seen) filter->kernel->add_one(filter->tables, hash);
        return BLOOMLINE_OK;
    }
    uint64_t answer = 0;
    status = kind_add(filter, hash, &answer);
    *seen = answer || status != BLOOMLINE_OK;
    return status;
}

bloomline_status bloomline_remove(bloomline_filter *filter, const void *key, size_t size,
                                  bool *removed) {
    uint64_t answer = 0;
    const bloomline_status status =
        bloomline_remove_batch(filter, bloomline_keys_fixed(key, size, 0, 1), &answer);
    if (removed) *removed = answer;
    return status;
}
