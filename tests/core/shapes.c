#include "shapes.h"

#include <string.h>

#include "check.h"
#include "reference.h"

/* Most lie near the sizes where a hash changes its formula. */
static size_t random_size(void) {
    static const size_t sizes[] = {0, 3, 4, 8, 13, 16, 24, 32, 37, 40, 64, 96, 128, 240};
    return random_below(8) ? sizes[random_below(COUNT_OF(sizes))] + random_below(2)
                           : random_below(1100);
}

static bloomline_keys offsets_view(const struct batch *batch, const uint8_t *data, size_t count,
                                   bool narrow) {
    int32_t *offsets32 = test_alloc_guarded((count + 1) * sizeof *offsets32);
    int64_t *offsets64 = test_alloc_guarded((count + 1) * sizeof *offsets64);
    for (size_t i = 0; i < count; i++)
        offsets64[i + 1] = offsets32[i + 1] = offsets32[i] + (int32_t)batch->sizes[i];
    return narrow ? bloomline_keys_offsets32(data, offsets32, count)
                  : bloomline_keys_offsets64(data, offsets64, count);
}

static bloomline_keys hashes_view(const struct batch *batch, size_t count, bloomline_kind kind,
                                  uint64_t seed) {
    uint64_t *hashes = test_alloc_guarded(count * sizeof *hashes);
    for (size_t i = 0; i < count; i++)
        hashes[i] = reference_hash_for(kind, batch->keys[i], batch->sizes[i], seed);
    return bloomline_keys_hashes_for(kind, hashes, BLOOMLINE_KEY_UNTYPED, seed, count);
}

struct batch random_batch(enum shape shape, size_t count, uint64_t seed) {
    return random_batch_for(BLOOMLINE_BLOCKED, shape, count, seed);
}

struct batch random_batch_for(bloomline_kind kind, enum shape shape, size_t count, uint64_t seed) {
    struct batch batch = {.keys = test_alloc_guarded(count * sizeof *batch.keys),
                          .sizes = test_alloc_guarded(count * sizeof *batch.sizes)};
    const size_t size = shape == U32 ? 4 : shape == U64 ? 8 : random_size();
    const size_t gap = shape == STRIDED ? 1 + random_below(9) : 0;
    const size_t odd_one_in = shape < SIZED ? 0 : random_below(2) ? 1 : 6; /* as in real lists */
    size_t *original = test_alloc(count * sizeof *original);
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        original[i] = random_below(4) ? i : random_below(i + 1);
        batch.sizes[i] = original[i] < i                           ? batch.sizes[original[i]]
                         : odd_one_in && !random_below(odd_one_in) ? random_size()
                                                                   : size;
        total += batch.sizes[i] + (i ? gap : 0);
    }
    /* A spare byte or so puts packed keys at any alignment. */
    uint8_t *data = test_alloc_guarded(total + (shape == FIXED ? random_below(2) : 0));
    random_bytes(data, total);
    for (size_t i = 0, offset = 0; i < count; offset += batch.sizes[i++] + gap) {
        batch.keys[i] = data + offset;
        memmove(data + offset, batch.keys[original[i]], batch.sizes[i]);
    }
    if (shape == U32) batch.view = bloomline_keys_u32((const void *)data, count);
    if (shape == U64) batch.view = bloomline_keys_u64((const void *)data, count);
    if (shape == FIXED || shape == STRIDED)
        batch.view = bloomline_keys_fixed(data, size, size + gap, count);
    if (shape == POINTERS) batch.view = bloomline_keys_pointers(batch.keys, size, count);
    if (shape == SIZED) batch.view = bloomline_keys_sized(batch.keys, batch.sizes, count);
    if (shape == OFFSETS32 || shape == OFFSETS64)
        batch.view = offsets_view(&batch, data, count, shape == OFFSETS32);
    if (shape == HASHES) batch.view = hashes_view(&batch, count, kind, seed);
    return batch;
}
