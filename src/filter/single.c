/* The calls for one key. Each jumps through the filter's shortcut: to a kernel's function that
 * hashes and probes at once where that is all there is to do, and otherwise to one from here. */
#include "filter/single.h"

#include "keys/hash_class.h"
#include "keys/types.h"
#include "support/word_layout.h"

uint64_t bloomline_hash(const void *key, size_t size, uint64_t seed) {
    return blm_hash_key(key, size, seed);
}

/* ---- Keys that the filter's type takes as they are. A shortcut is the start of its filter. ----
 */

__attribute__((noinline)) static bool kind_contains(const bloomline_filter *filter, uint64_t hash) {
    uint64_t answer;
    filter->kind->contains(filter, &hash, 1, &answer);
    return answer;
}

__attribute__((noinline)) static bloomline_status kind_add(bloomline_filter *filter, uint64_t hash,
                                                           uint64_t *seen) {
    size_t count = 1;
    return filter->kind->add(filter, &hash, &count, seen);
}

BLM_INLINE bool contains_hash(const bloomline_filter *filter, uint64_t hash) {
    if (!filter->kind->is_plain_blocks) return kind_contains(filter, hash);
    return filter->kernel->contains_one(filter->tables, hash);
}

BLM_INLINE bloomline_status add_hash(bloomline_filter *filter, uint64_t hash) {
    if (filter->read_only) return BLOOMLINE_ERROR_READ_ONLY;
    if (!filter->kind->is_plain_blocks) return kind_add(filter, hash, NULL);
    filter->kernel->add_one(filter->tables, hash);
    return BLOOMLINE_OK;
}

__attribute__((flatten)) static bool contains_bytes(const struct blm_shortcut *to, const void *key,
                                                    size_t size) {
    return contains_hash((const bloomline_filter *)to, blm_hash_key(key, size, to->seed));
}

static bool contains_number(const struct blm_shortcut *to, uint64_t key) {
    return contains_hash((const bloomline_filter *)to, blm_hash_key(&key, sizeof key, to->seed));
}

__attribute__((flatten)) static bloomline_status add_bytes(struct blm_shortcut *to, const void *key,
                                                           size_t size) {
    return add_hash((bloomline_filter *)to, blm_hash_key(key, size, to->seed));
}

static bloomline_status add_number(struct blm_shortcut *to, uint64_t key) {
    return add_hash((bloomline_filter *)to, blm_hash_key(&key, sizeof key, to->seed));
}

/* ---- Keys that the type converts or refuses are a batch of one. ---- */

static bloomline_keys one_key(const void *key, size_t size) {
    return bloomline_keys_fixed(key, size, 0, 1);
}

static bool contains_typed_bytes(const struct blm_shortcut *to, const void *key, size_t size) {
    return bloomline_contains_batch((const bloomline_filter *)to, one_key(key, size), NULL);
}

static bool contains_typed_number(const struct blm_shortcut *to, uint64_t key) {
    return bloomline_contains_batch((const bloomline_filter *)to, bloomline_keys_u64(&key, 1),
                                    NULL);
}

static bloomline_status add_typed_bytes(struct blm_shortcut *to, const void *key, size_t size) {
    return bloomline_add_batch((bloomline_filter *)to, one_key(key, size), NULL);
}

static bloomline_status add_typed_number(struct blm_shortcut *to, uint64_t key) {
    return bloomline_add_batch((bloomline_filter *)to, bloomline_keys_u64(&key, 1), NULL);
}

void blm_use_kernel(bloomline_filter *filter, const struct blm_kernel *kernel) {
    const bloomline_keys number = bloomline_keys_u64(NULL, 0);
    const bloomline_keys bytes = one_key(NULL, 0);
    const bool in_words = filter->kind->is_in_words;
    if (in_words) kernel = kernel->words;
    filter->kernel = kernel;
    filter->hash_form =
        (uint32_t)bloomline_keys_hashes_for(filter->kind->id, NULL, filter->key_type, 0, 0).form;
    filter->has_one_block = filter->kind->is_plain_blocks && filter->tables->probes == 1;
    filter->takes_bytes = blm_conversion(&bytes, filter->key_type) == BLM_AS_IS;

    struct blm_key_calls calls = {contains_bytes, contains_number, add_bytes, add_number};
    if (filter->has_one_block) calls = kernel->key_calls;
    if (filter->read_only) {
        calls.add = add_bytes;
        calls.add_u64 = add_number;
    }
    if (!filter->takes_bytes) {
        calls.contains = contains_typed_bytes;
        calls.add = add_typed_bytes;
    }
    if (blm_conversion(&number, filter->key_type) != BLM_AS_IS) {
        calls.contains_u64 = contains_typed_number;
        calls.add_u64 = add_typed_number;
    }
    filter->shortcut =
        (struct blm_shortcut){calls, filter->tables, filter->seed,
                              in_words ? blm_light_start(filter->seed, sizeof(uint64_t))
                                       : blm_integer_mask(filter->seed)};
}

/* ---- The calls ---- */

BLM_INLINE bool is_missing(const bloomline_filter *filter, const void *key, size_t size) {
    if (__builtin_expect(filter && key, 1)) return false;
    __asm__(""); /* or the compiler works out the rare case on every call, to save a branch */
    return !filter || size;
}

bool bloomline_contains(const bloomline_filter *filter, const void *key, size_t size) {
    if (is_missing(filter, key, size)) return true;
    return filter->shortcut.calls.contains(&filter->shortcut, key, size);
}

bool bloomline_contains_u64(const bloomline_filter *filter, uint64_t key) {
    if (!filter) return true;
    return filter->shortcut.calls.contains_u64(&filter->shortcut, key);
}

bloomline_status bloomline_add(bloomline_filter *filter, const void *key, size_t size) {
    if (is_missing(filter, key, size)) return BLOOMLINE_ERROR_ARGUMENT;
    return filter->shortcut.calls.add(&filter->shortcut, key, size);
}

bloomline_status bloomline_add_u64(bloomline_filter *filter, uint64_t key) {
    if (!filter) return BLOOMLINE_ERROR_ARGUMENT;
    return filter->shortcut.calls.add_u64(&filter->shortcut, key);
}

bloomline_status bloomline_test_and_add(bloomline_filter *filter, const void *key, size_t size,
                                        bool *seen) {
    if (!seen) return BLOOMLINE_ERROR_ARGUMENT;
    *seen = true;
    if (is_missing(filter, key, size)) return BLOOMLINE_ERROR_ARGUMENT;
    if (filter->read_only) return BLOOMLINE_ERROR_READ_ONLY;
    const bool by_xxh3 = filter->takes_bytes && !filter->kind->is_in_words;
    if (filter->kind->is_plain_blocks && by_xxh3) {
        const uint64_t hash = blm_hash_key(key, size, filter->seed);
        *seen = filter->kernel->contains_one(filter->tables, hash);
        if (!*seen) filter->kernel->add_one(filter->tables, hash);
        return BLOOMLINE_OK;
    }
    uint64_t answer = 0;
    const bloomline_status status =
        by_xxh3 ? kind_add(filter, blm_hash_key(key, size, filter->seed), &answer)
                : bloomline_test_and_add_batch(filter, one_key(key, size), &answer, NULL);
    *seen = answer || status != BLOOMLINE_OK;
    return status;
}

bloomline_status bloomline_remove(bloomline_filter *filter, const void *key, size_t size,
                                  bool *removed) {
    uint64_t answer = 0;
    const bloomline_status status = bloomline_remove_batch(filter, one_key(key, size), &answer);
    if (removed) *removed = answer;
    return status;
}

bloomline_status bloomline_inline_for_lookups(bloomline_inline *out,
                                              const bloomline_filter *filter) {
    static const uint64_t always_maybe = UINT64_MAX;
    const bloomline_keys number = bloomline_keys_u64(NULL, 0);
    if (out) *out = (bloomline_inline){.words = (const unsigned char *)&always_maybe};
    if (!out || !filter) return BLOOMLINE_ERROR_ARGUMENT;
    if (!filter->kind->is_in_words) return BLOOMLINE_ERROR_UNSUPPORTED;
    if (blm_conversion(&number, filter->key_type) != BLM_AS_IS) return BLOOMLINE_ERROR_MISMATCH;
    *out = (bloomline_inline){filter->tables->bits, NULL, filter->tables->blocks * BLM_LANES,
                              filter->shortcut.integer_mask};
    return BLOOMLINE_OK;
}

bloomline_status bloomline_inline_for_adds(bloomline_inline *out, bloomline_filter *filter) {
    bloomline_status status = bloomline_inline_for_lookups(out, filter);
    if (status == BLOOMLINE_OK) status = blm_check_writable(filter);
    if (status == BLOOMLINE_OK) out->writable = filter->tables->bits;
    return status;
}
