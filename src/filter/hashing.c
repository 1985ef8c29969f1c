#include "filter/hashing.h"

#include "keys/letters.h"
#include "keys/numbers.h"
#include "support/bitmap.h"
#include "support/xxh3.h"

/* Rewritten text waits here to be hashed. With its sources it fits in L1. */
enum { TEXT_ROOM = 8 << 10 };

struct span {
    const struct blm_hasher *hasher;
    const bloomline_keys *keys;
    size_t first, count;
    uint64_t *hashes;
    uint64_t *misfits; /* zeroed */
};

static void hash_values(const struct span *span, enum blm_conversion conversion) {
    _Alignas(64) uint64_t values[BLM_SPAN];
    if (conversion == BLM_WIDEN_INTEGER)
        blm_widen_integers(span->keys, span->first, span->count, values);
    else if (conversion != BLM_PARSE_INTEGER)
        blm_convert_floats(span->keys, span->first, span->count, conversion == BLM_ANY_FLOAT,
                           values, span->misfits);
    else
        for (size_t i = 0; i < span->count; i++)
            if (!blm_parse_integer(blm_key_at(span->keys, span->first + i), values + i))
                blm_set_bit_if(span->misfits, i, true);
    const bloomline_keys view = bloomline_keys_u64(values, span->count);
    span->hasher->kernel->hash(&view, 0, span->count, span->hasher->seed, span->hashes);
}

/* Returns the size written, and clears *fits for text that is not hex. */
BLM_INLINE size_t rewrite(uint8_t *to, const uint8_t *from, size_t size, bool hex, bool *fits) {
    if (hex)
        *fits &= blm_decode_hex(to, from, size);
    else
        blm_fold_case(to, from, size);
    return hex ? size / 2 : size;
}

/* A key too long for the room goes through it piece by piece. */
__attribute__((noinline)) static void hash_long_text(const struct span *span, size_t index,
                                                     bool hex, uint8_t *room) {
    const struct blm_slice key = blm_key_at(span->keys, span->first + index);
    bool fits = true;
    XXH3_state_t state;
    memset(&state, 0, sizeof state);
    XXH3_64bits_reset_withSeed(&state, span->hasher->seed);
    for (size_t done = 0; done < key.size; done += TEXT_ROOM) {
        const size_t size = blm_min(TEXT_ROOM, key.size - done);
        XXH3_64bits_update(&state, room,
                           rewrite(room, (const uint8_t *)key.data + done, size, hex, &fits));
    }
    span->hashes[index] = XXH3_64bits_digest(&state);
    blm_set_bit_if(span->misfits, index, !fits);
}

/* Hashes as many keys from `start` on as fill the room, and returns their number. */
BLM_INLINE size_t hash_roomful(const struct span *span, size_t start, bool hex, uint8_t *room) {
    const bloomline_keys keys = *span->keys;
    int32_t offsets[BLM_SPAN + 1];
    size_t count = 0;
    size_t used = 0;
    size_t sizes_differ = 0;
    for (offsets[0] = 0; start + count < span->count; offsets[++count] = (int32_t)used) {
        const struct blm_slice key = blm_key_at(&keys, span->first + start + count);
        if (key.size > TEXT_ROOM - used) break;
        bool fits = true;
        const size_t size = rewrite(room + used, key.data, key.size, hex, &fits);
        if (!fits) blm_set_bit_if(span->misfits, start + count, true);
        sizes_differ |= used ^ count * size;
        used += size;
    }
    if (count == 0) return 0;
    /* Digests all have one size, which the kernels hash faster. */
    const bloomline_keys view = sizes_differ
                                    ? bloomline_keys_offsets32(room, offsets, count)
                                    : bloomline_keys_fixed(room, used / count, used / count, count);
    span->hasher->kernel->hash(&view, 0, count, span->hasher->seed, span->hashes + start);
    return count;
}

BLM_INLINE void hash_text(const struct span *span, bool hex) {
    _Alignas(64) uint8_t room[TEXT_ROOM + BLM_LETTERS];
    for (size_t done = 0; done < span->count;) {
        const size_t count = hash_roomful(span, done, hex, room);
        if (count == 0) hash_long_text(span, done++, hex, room);
        done += count;
    }
}

__attribute__((noinline)) static void hash_uuids(const struct span *span) {
    _Alignas(64) uint8_t uuids[BLM_SPAN][BLM_UUID_SIZE];
    const bool binary = span->keys->form == BLM_FORM_BINARY;
    for (size_t i = 0; i < span->count; i++)
        if (!blm_decode_uuid(uuids[i], blm_key_at(span->keys, span->first + i), binary))
            blm_set_bit_if(span->misfits, i, true);
    const bloomline_keys view =
        bloomline_keys_fixed(uuids, sizeof *uuids, sizeof *uuids, span->count);
    span->hasher->kernel->hash(&view, 0, span->count, span->hasher->seed, span->hashes);
}

size_t blm_hash_span(const struct blm_hasher *hasher, const bloomline_keys *keys, size_t first,
                     size_t count, uint64_t *hashes, uint64_t *misfits) {
    uint64_t unwanted[BLM_SPAN_WORDS] = {0};
    const struct span span = {hasher, keys, first, count, hashes, misfits ? misfits : unwanted};
    const enum blm_conversion conversion = blm_conversion(keys, hasher->type);
    blm_bitmap_clear(span.misfits, count);
    if (conversion == BLM_AS_IS)
        hasher->kernel->hash(keys, first, count, hasher->seed, hashes);
    else if (conversion == BLM_FOLD_CASE)
        hash_text(&span, false);
    else if (conversion == BLM_DECODE_HEX)
        hash_text(&span, true);
    else if (conversion == BLM_DECODE_UUID)
        hash_uuids(&span);
    else
        hash_values(&span, conversion);
    BLM_FOR_EACH_BIT(i, span.misfits, count) return i;
    return count;
}

size_t blm_fitting_keys(const struct blm_hasher *hasher, const bloomline_keys *keys) {
    if (!blm_can_misfit(blm_conversion(keys, hasher->type))) return keys->count;
    for (size_t first = 0; first < keys->count; first += BLM_SPAN) {
        uint64_t hashes[BLM_SPAN];
        const size_t count = blm_min(BLM_SPAN, keys->count - first);
        const size_t fitting = blm_hash_span(hasher, keys, first, count, hashes, NULL);
        if (fitting < count) return first + fitting;
    }
    return keys->count;
}

static bloomline_status check_hashing(bloomline_kind kind, const struct blm_hasher *hasher,
                                      const bloomline_keys *keys, const uint64_t *hashes) {
    if (!bloomline_key_type_name(hasher->type) || !blm_find_kind((uint64_t)kind) ||
        (!hashes && keys->count))
        return BLOOMLINE_ERROR_ARGUMENT;
    if (!hasher->kernel) return BLOOMLINE_ERROR_KERNEL;
    const uint64_t form = bloomline_keys_hashes_for(kind, NULL, hasher->type, 0, 0).form;
    return blm_check_typed_keys(keys, form, hasher->seed);
}

bloomline_status bloomline_private_hash_for(bloomline_kind kind, const bloomline_keys *keys,
                                            bloomline_key_type type, uint64_t seed,
                                            uint64_t *hashes, uint64_t *misfits) {
    const struct blm_hasher hasher = blm_hasher_for(kind, blm_remembered_kernel(), type, seed);
    bloomline_status status = check_hashing(kind, &hasher, keys, hashes);
    if (status != BLOOMLINE_OK) {
        if (misfits) blm_bitmap_set_from(misfits, 0, keys->count);
        return status;
    }
    for (size_t first = 0; first < keys->count; first += BLM_SPAN) {
        const size_t count = blm_min(BLM_SPAN, keys->count - first);
        if (blm_hash_span(&hasher, keys, first, count, hashes + first,
                          misfits ? misfits + first / 64 : NULL) < count)
            status = BLOOMLINE_ERROR_KEY_TYPE;
    }
    return status;
}
