/* The batch calls: from views of keys to spans of hashes for a kind. */
#include "batch.h"

#include "keys/view.h"
#include "support/bitmap.h"

/* With one block a key nothing needs a hash twice, so the kernel takes the keys themselves. */
static bool goes_straight_to_kernel(const bloomline_filter *filter) {
    return filter->kind == &blm_blocked && filter->tables->probes == 1;
}

struct span {
    size_t first;
    size_t count;
    const uint64_t *hashes;
    _Alignas(64) uint64_t scratch[BLM_SPAN];
};

static void start_spans(struct span *span) {
    span->first = span->count = 0;
}

static bool next_span(struct span *span, const bloomline_filter *filter,
                      const bloomline_keys *keys) {
    span->first += span->count;
    span->count = blm_min(BLM_SPAN, keys->count - span->first);
    if (span->count == 0) return false;
    if (keys->shape == BLM_SHAPE_HASHES) {
        span->hashes = (const uint64_t *)keys->data + span->first;
    } else {
        filter->kernel->hash(keys, span->first, span->count, filter->seed, span->scratch);
        span->hashes = span->scratch;
    }
    return true;
}

static size_t contains_by_spans(const bloomline_filter *filter, const bloomline_keys *keys,
                                uint64_t *bitmap) {
    size_t hits = 0;
    struct span span;
    for (start_spans(&span); next_span(&span, filter, keys);) {
        uint64_t unwanted[BLM_SPAN_WORDS];
        uint64_t *answers = bitmap ? bitmap + span.first / 64 : unwanted;
        filter->kind->contains(filter, span.hashes, span.count, answers);
        hits += blm_bitmap_count(answers, span.count);
    }
    return hits;
}

static bool goes_key_by_key(const bloomline_filter *filter, const bloomline_keys *keys) {
    return keys->count - 1 < BLM_FEW_KEYS && filter->kind == &blm_blocked;
}

static size_t contains_few(const bloomline_filter *filter, const bloomline_keys *keys,
                           uint64_t *bitmap) {
    uint64_t hashes[BLM_FEW_KEYS];
    uint64_t answers = 0;
    size_t hits = 0;
    filter->kernel->hash(keys, 0, keys->count, filter->seed, hashes);
    for (size_t i = 0; i < keys->count; i++) {
        const bool present = filter->kernel->contains_one(filter->tables, hashes[i]);
        answers |= (uint64_t)present << i;
        hits += present;
    }
    if (bitmap) *bitmap = answers;
    return hits;
}

static void add_few(bloomline_filter *filter, const bloomline_keys *keys) {
    uint64_t hashes[BLM_FEW_KEYS];
    filter->kernel->hash(keys, 0, keys->count, filter->seed, hashes);
    for (size_t i = 0; i < keys->count; i++) filter->kernel->add_one(filter->tables, hashes[i]);
}

size_t blm_contains(const bloomline_filter *filter, const bloomline_keys *keys, uint64_t *bitmap) {
    if (goes_key_by_key(filter, keys)) return contains_few(filter, keys, bitmap);
    if (bitmap && goes_straight_to_kernel(filter))
        return filter->kernel->contains(filter->tables, keys, filter->seed, bitmap);
    return contains_by_spans(filter, keys, bitmap);
}

size_t bloomline_contains_batch(const bloomline_filter *filter, bloomline_keys keys,
                                uint64_t *bitmap) {
    if (filter && blm_check_keys(&keys, filter->seed) == BLOOMLINE_OK)
        return blm_contains(filter, &keys, bitmap);
    if (bitmap) blm_bitmap_set_from(bitmap, 0, keys.count);
    return keys.count;
}

size_t bloomline_contains_indexes(const bloomline_filter *filter, bloomline_keys keys,
                                  size_t *indexes) {
    enum { AT_ONCE = 16 * BLM_SPAN };
    if (!indexes) return bloomline_contains_batch(filter, keys, NULL);
    const bool answerable = filter && blm_check_keys(&keys, filter->seed) == BLOOMLINE_OK;
    size_t hits = 0;
    for (size_t first = 0; first < keys.count; first += AT_ONCE) {
        uint64_t bitmap[AT_ONCE / 64];
        const bloomline_keys some =
            bloomline_keys_slice(keys, first, blm_min(AT_ONCE, keys.count - first));
        if (answerable)
            blm_contains(filter, &some, bitmap);
        else
            blm_bitmap_set_from(bitmap, 0, some.count);
        BLM_FOR_EACH_BIT(i, bitmap, some.count) indexes[hits++] = first + i;
    }
    return hits;
}

bloomline_status blm_check_write(const bloomline_filter *filter, const bloomline_keys *keys) {
    const bloomline_status status = blm_check_writable(filter);
    return status == BLOOMLINE_OK ? blm_check_keys(keys, filter->seed) : status;
}

bloomline_status blm_add(bloomline_filter *filter, const bloomline_keys *keys, uint64_t *seen,
                         size_t *stored) {
    *stored = keys->count;
    if (!seen && goes_key_by_key(filter, keys)) {
        add_few(filter, keys);
        return BLOOMLINE_OK;
    }
    if (goes_straight_to_kernel(filter)) {
        (seen ? filter->kernel->test_and_add : filter->kernel->add)(filter->tables, keys,
                                                                    filter->seed, seen);
        return BLOOMLINE_OK;
    }
    struct span span;
    for (start_spans(&span); next_span(&span, filter, keys);) {
        uint64_t *answers = seen ? seen + span.first / 64 : NULL;
        if (answers) blm_bitmap_clear(answers, span.count);
        const bloomline_status status =
            filter->kind->add(filter, span.hashes, &span.count, answers);
        if (status != BLOOMLINE_OK) {
            *stored = span.first + span.count;
            return status;
        }
    }
    return BLOOMLINE_OK;
}

bloomline_status bloomline_add_batch(bloomline_filter *filter, bloomline_keys keys,
                                     size_t *stored) {
    size_t added = 0;
    bloomline_status status = blm_check_write(filter, &keys);
    if (status == BLOOMLINE_OK) status = blm_add(filter, &keys, NULL, &added);
    if (stored) *stored = added;
    return status;
}

bloomline_status bloomline_test_and_add_batch(bloomline_filter *filter, bloomline_keys keys,
                                              uint64_t *bitmap, size_t *stored) {
    size_t added = 0;
    bloomline_status status =
        bitmap || keys.count == 0 ? blm_check_write(filter, &keys) : BLOOMLINE_ERROR_ARGUMENT;
    if (status == BLOOMLINE_OK) status = blm_add(filter, &keys, bitmap, &added);
    if (status != BLOOMLINE_OK && bitmap) blm_bitmap_set_from(bitmap, added, keys.count);
    if (stored) *stored = added;
    return status;
}

bloomline_status bloomline_remove_batch(bloomline_filter *filter, bloomline_keys keys,
                                        uint64_t *bitmap) {
    if (bitmap) blm_bitmap_clear(bitmap, keys.count);
    const bloomline_status status = blm_check_write(filter, &keys);
    if (status != BLOOMLINE_OK) return status;
    if (!filter->kind->remove) return BLOOMLINE_ERROR_UNSUPPORTED;
    struct span span;
    for (start_spans(&span); next_span(&span, filter, &keys);) {
        uint64_t unwanted[BLM_SPAN_WORDS] = {0};
        filter->kind->remove(filter, span.hashes, span.count,
                             bitmap ? bitmap + span.first / 64 : unwanted);
    }
    return BLOOMLINE_OK;
}
