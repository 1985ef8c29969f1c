/* The batch calls: from views of keys to spans of hashes for a kind. */
#include "filter/batch.h"

#include "filter/hashing.h"
#include "kinds/block_table.h"
#include "support/bitmap.h"

/* The most keys whose answers fit in one word. */
enum { BURST = 64 };

struct span {
    size_t first;
    size_t count;
    size_t fitting; /* keys before the first that is not of the type */
    const uint64_t *hashes;
    uint64_t misfits[BLM_SPAN_WORDS]; /* only if there is such a key */
    _Alignas(64) uint64_t scratch[BLM_SPAN];
};

static void start_spans(struct span *span) {
    span->first = span->count = 0;
}

static bool next_span(struct span *span, const bloomline_filter *filter,
                      const bloomline_keys *keys) {
    span->first += span->count;
    span->fitting = span->count = blm_min(BLM_SPAN, keys->count - span->first);
    if (span->count == 0) return false;
    span->hashes = span->scratch;
    if (keys->shape == BLM_SHAPE_HASHES) {
        span->hashes = (const uint64_t *)keys->data + span->first;
    } else if (blm_needs_no_conversion(filter, keys)) {
        filter->kernel->hash(keys, span->first, span->count, filter->seed, span->scratch);
    } else {
        const struct blm_hasher hasher = blm_hasher_of(filter);
        span->fitting =
            blm_hash_span(&hasher, keys, span->first, span->count, span->scratch, span->misfits);
    }
    return true;
}

/* ---- Lookups ---- */

static size_t contains_by_spans(const bloomline_filter *filter, const bloomline_keys *keys,
                                uint64_t *bitmap) {
    size_t hits = 0;
    struct span span;
    for (start_spans(&span); next_span(&span, filter, keys);) {
        uint64_t unwanted[BLM_SPAN_WORDS];
        uint64_t *answers = bitmap ? bitmap + span.first / 64 : unwanted;
        filter->kind->contains(filter, span.hashes, span.count, answers);
        if (span.fitting < span.count) blm_bitmap_or_at(answers, 0, span.misfits, span.count);
        hits += blm_bitmap_count(answers, span.count);
    }
    return hits;
}

/* With several blocks a key, the hashing still hides behind the fetching of the first ones. */
static size_t contains_first_blocks_first(const bloomline_filter *filter,
                                          const bloomline_keys *keys, uint64_t *bitmap) {
    enum { AT_ONCE = 2 * BLM_SPAN };
    const struct blm_table *table = filter->tables;
    size_t hits = 0;
    for (size_t first = 0; first < keys->count; first += AT_ONCE) {
        _Alignas(64) uint64_t hashes[AT_ONCE];
        uint64_t unwanted[AT_ONCE / 64];
        uint64_t *answers = bitmap ? bitmap + first / 64 : unwanted;
        const bloomline_keys some =
            bloomline_keys_slice(*keys, first, blm_min(AT_ONCE, keys->count - first));
        if (!filter->kernel->contains_and_hash(table, &some, filter->seed, answers, hashes))
            continue;
        for (size_t i = 0; i < some.count; i += BLM_SPAN)
            hits += blm_later_blocks_contain(filter->kernel, filter->kernel->contains, table,
                                             hashes + i, blm_min(BLM_SPAN, some.count - i),
                                             answers + i / 64);
    }
    return hits;
}

/* The routes that need a large frame are kept out of line, so that a burst does not pay for it. */
__attribute__((noinline)) static size_t
contains_indirectly(const bloomline_filter *filter, const bloomline_keys *keys, uint64_t *bitmap) {
    if (keys->count == 0) return 0;
    if (filter->kind->is_plain_blocks && !filter->kind->is_in_words &&
        blm_needs_no_conversion(filter, keys)) {
        if (keys->count <= BLM_FEW_KEYS)
            return filter->kernel->contains_few(filter->tables, keys, filter->seed, bitmap);
        if (keys->count > BURST && keys->shape != BLM_SHAPE_HASHES)
            return contains_first_blocks_first(filter, keys, bitmap);
    }
    return contains_by_spans(filter, keys, bitmap);
}

BLM_INLINE size_t contains_by_kernel(const bloomline_filter *filter, const bloomline_keys *keys,
                                     uint64_t *bitmap) {
    const struct blm_kernel *kernel = filter->kernel;
    return (keys->count > BLM_FEW_KEYS ? kernel->contains : kernel->contains_few)(
        filter->tables, keys, filter->seed, bitmap);
}

/* With one block a key nothing needs a hash twice, so the kernel takes the keys themselves. */
BLM_INLINE bool goes_straight_to_kernel(const bloomline_filter *filter,
                                        const bloomline_keys *keys) {
    return filter->has_one_block && keys->count && blm_needs_no_conversion(filter, keys);
}

BLM_INLINE size_t contains(const bloomline_filter *filter, const bloomline_keys *keys,
                           uint64_t *bitmap) {
    uint64_t unwanted;
    if (!bitmap && keys->count <= BURST) bitmap = &unwanted;
    if (__builtin_expect(bitmap && goes_straight_to_kernel(filter, keys), 1))
        return contains_by_kernel(filter, keys, bitmap);
    return contains_indirectly(filter, keys, bitmap);
}

size_t blm_contains(const bloomline_filter *filter, const bloomline_keys *keys, uint64_t *bitmap) {
    return contains(filter, keys, bitmap);
}

__attribute__((noinline)) static size_t
check_and_contain(const bloomline_filter *filter, const bloomline_keys *keys, uint64_t *bitmap) {
    if (blm_check_lookup(filter, keys) == BLOOMLINE_OK) return contains(filter, keys, bitmap);
    if (bitmap) blm_bitmap_set_from(bitmap, 0, keys->count);
    return keys->count;
}

size_t bloomline_private_contains_batch(const bloomline_filter *filter, const bloomline_keys *keys,
                                        uint64_t *bitmap) {
    /* The usual call is found good with no other call, and so saves no registers. */
    if (__builtin_expect(filter && bitmap && filter->key_type == BLOOMLINE_KEY_UNTYPED &&
                             blm_is_plainly_readable(keys, filter->hash_form, filter->seed) &&
                             goes_straight_to_kernel(filter, keys),
                         1))
        return contains_by_kernel(filter, keys, bitmap);
    return check_and_contain(filter, keys, bitmap);
}

__attribute__((noinline)) static size_t
indexes_of_many(const bloomline_filter *filter, const bloomline_keys *keys, size_t *indexes) {
    enum { AT_ONCE = 16 * BLM_SPAN };
    uint64_t bitmap[AT_ONCE / 64] = {0};
    size_t hits = 0;
    for (size_t first = 0; first < keys->count; first += AT_ONCE) {
        const bloomline_keys some =
            bloomline_keys_slice(*keys, first, blm_min(AT_ONCE, keys->count - first));
        blm_contains(filter, &some, bitmap);
        BLM_FOR_EACH_BIT(i, bitmap, some.count) indexes[hits++] = first + i;
    }
    return hits;
}

size_t bloomline_private_contains_indexes(const bloomline_filter *filter,
                                          const bloomline_keys *keys, size_t *indexes) {
    if (!indexes) return bloomline_private_contains_batch(filter, keys, NULL);
    if (__builtin_expect(blm_check_lookup(filter, keys) != BLOOMLINE_OK, 0)) {
        for (size_t i = 0; i < keys->count; i++) indexes[i] = i;
        return keys->count;
    }
    if (keys->count > BURST) return indexes_of_many(filter, keys, indexes);
    uint64_t answers = 0;
    const size_t hits = contains(filter, keys, &answers);
    for (; answers; answers &= answers - 1) *indexes++ = (size_t)__builtin_ctzll(answers);
    return hits;
}

void bloomline_private_prefetch_batch(const bloomline_filter *filter, const bloomline_keys *keys) {
    if (blm_check_lookup(filter, keys) != BLOOMLINE_OK ||
        !blm_table_wants_prefetch(&filter->tables[filter->table_count - 1]))
        return;
    struct span span;
    for (start_spans(&span); next_span(&span, filter, keys);)
        filter->kind->prefetch(filter, span.hashes, span.count);
}

/* ---- Changes ---- */

__attribute__((noinline)) static bloomline_status
add_by_spans(bloomline_filter *filter, const bloomline_keys *keys, uint64_t *seen, size_t *stored) {
    struct span span;
    for (start_spans(&span); next_span(&span, filter, keys);) {
        uint64_t *answers = seen ? seen + span.first / 64 : NULL;
        if (answers) blm_bitmap_clear(answers, span.count);
        const bloomline_status status =
            span.fitting ? filter->kind->add(filter, span.hashes, &span.fitting, answers)
                         : BLOOMLINE_OK;
        if (status == BLOOMLINE_OK && span.fitting == span.count) continue;
        *stored = span.first + span.fitting;
        return status == BLOOMLINE_OK ? BLOOMLINE_ERROR_KEY_TYPE : status;
    }
    return BLOOMLINE_OK;
}

bloomline_status blm_add(bloomline_filter *filter, const bloomline_keys *keys, uint64_t *seen,
                         size_t *stored) {
    *stored = keys->count;
    if (keys->count == 0) return BLOOMLINE_OK;
    const bool direct = filter->kind->is_plain_blocks && blm_needs_no_conversion(filter, keys);
    if (direct && !seen && keys->count <= BLM_FEW_KEYS)
        filter->kernel->add_few(filter->tables, keys, filter->seed);
    else if (direct && filter->tables->probes == 1)
        (seen ? filter->kernel->test_and_add : filter->kernel->add)(filter->tables, keys,
                                                                    filter->seed, seen);
    else
        return add_by_spans(filter, keys, seen, stored);
    return BLOOMLINE_OK;
}

bloomline_status bloomline_private_add_batch(bloomline_filter *filter, const bloomline_keys *keys,
                                             size_t *stored) {
    size_t added = 0;
    bloomline_status status = blm_check_write(filter, keys);
    if (status == BLOOMLINE_OK) status = blm_add(filter, keys, NULL, &added);
    if (stored) *stored = added;
    return status;
}

bloomline_status bloomline_private_test_and_add_batch(bloomline_filter *filter,
                                                      const bloomline_keys *keys, uint64_t *bitmap,
                                                      size_t *stored) {
    size_t added = 0;
    bloomline_status status =
        bitmap || keys->count == 0 ? blm_check_write(filter, keys) : BLOOMLINE_ERROR_ARGUMENT;
    if (status == BLOOMLINE_OK) status = blm_add(filter, keys, bitmap, &added);
    if (status != BLOOMLINE_OK && bitmap) blm_bitmap_set_from(bitmap, added, keys->count);
    if (stored) *stored = added;
    return status;
}

bloomline_status bloomline_remove_batch(bloomline_filter *filter, bloomline_keys keys,
                                        uint64_t *bitmap) {
    if (bitmap) blm_bitmap_clear(bitmap, keys.count);
    const bloomline_status status = blm_check_write(filter, &keys);
    if (status != BLOOMLINE_OK) return status;
    if (!filter->kind->remove) return BLOOMLINE_ERROR_UNSUPPORTED;
    /* This call cannot say where it stopped, and removing twice loses keys: so all or nothing. */
    const struct blm_hasher hasher = blm_hasher_of(filter);
    if (blm_fitting_keys(&hasher, &keys) < keys.count) return BLOOMLINE_ERROR_KEY_TYPE;
    struct span span;
    for (start_spans(&span); next_span(&span, filter, &keys);) {
        uint64_t unwanted[BLM_SPAN_WORDS] = {0};
        filter->kind->remove(filter, span.hashes, span.count,
                             bitmap ? bitmap + span.first / 64 : unwanted);
    }
    return BLOOMLINE_OK;
}
