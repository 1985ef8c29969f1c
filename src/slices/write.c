/* From a slice's entries to its file. */
#include <errno.h>

#include "slices/slicing.h"
#include "static/shards.h"
#include "support/memory.h"
#include "support/word_layout.h"

struct slice {
    struct blm_slice_head head;
    uint8_t *bits;
    size_t size;
};

static bloomline_status allocate(struct slice *slice, const struct blm_slicing *slicing,
                                 uint32_t index) {
    slice->size = blm_slice_size(slicing, index, slice->head.lines);
    slice->bits = slice->size ? blm_pages_allocate(slice->size, true) : NULL;
    return slice->bits || !slice->size ? BLOOMLINE_OK : BLOOMLINE_ERROR_MEMORY;
}

static bloomline_status fill_blocks(struct slice *slice, const struct blm_slicing *slicing,
                                    uint32_t index, const uint64_t *entries, size_t count) {
    const bloomline_status status = allocate(slice, slicing, index);
    if (!slice->bits) return status;
    const uint64_t blocks = slicing->blueprint.tables->blocks;
    const uint64_t first = blm_first_block(slicing, index);
    for (size_t i = 0; i < count; i++) {
        const uint64_t later = entries[blm_min(i + BLM_PREFETCH_KEYS, count - 1)];
        blm_prefetch(slice->bits + (blm_block_index(later, blocks) - first) * BLM_BLOCK_SIZE);
        uint8_t *block =
            slice->bits + (blm_block_index(entries[i], blocks) - first) * BLM_BLOCK_SIZE;
        if (slicing->blueprint.kind->is_in_words) {
            uint8_t *word = block + 8 * (blm_word_index(entries[i], blocks) % BLM_LANES);
            blm_store64(word, blm_load64(word) | blm_word_mask(entries[i]));
        } else {
            blm_block_set(block, blm_positions(entries[i]));
        }
    }
    return BLOOMLINE_OK;
}

static bloomline_status fill_shards(struct slice *slice, const struct blm_slicing *slicing,
                                    uint32_t index, const uint64_t *entries, size_t count) {
    const uint64_t shard_count = blm_slice_fuse(slicing, 0).shards;
    if (shard_count == 0) return BLOOMLINE_ERROR_ARGUMENT;
    struct blm_codes codes = {.huge_pages = true, .shared_bits = slicing->slice_bits};
    struct blm_shards shards = {.codes = &codes, .count = shard_count};
    bloomline_status status = blm_codes_append(&codes, entries, count);
    if (status == BLOOMLINE_OK) status = blm_codes_settle(&codes, shard_count, 1);
    if (status == BLOOMLINE_OK)
        status = blm_shards_place(&shards, slicing->blueprint.tables->fingerprint_bits);
    if (status == BLOOMLINE_OK) {
        slice->head.keys = blm_codes_count(&codes, 0, 0);
        slice->head.lines = shards.lines_before[shard_count];
        status = allocate(slice, slicing, index);
    }
    if (status == BLOOMLINE_OK)
        status =
            blm_shards_solve(&shards, blm_slice_fuse(slicing, slice->head.lines), slice->bits, 1);
    free(shards.lines_before);
    blm_codes_free(&codes);
    return status;
}

bloomline_status bloomline_slices_write(const bloomline_info *filter, uint32_t slices,
                                        uint32_t index, const uint64_t *entries, size_t count,
                                        const char *path) {
    struct blm_slicing slicing;
    bloomline_status status = blm_read_slicing(&slicing, filter, slices);
    if (status != BLOOMLINE_OK) return status;
    if (index >= slices || (!entries && count) || !path) return BLOOMLINE_ERROR_ARGUMENT;
    for (size_t i = 0; i < count; i++)
        if (blm_slice_of(&slicing, entries[i]) != index) return BLOOMLINE_ERROR_MISMATCH;

    struct slice slice = {.head.identity = blm_slice_identity(&slicing, index)};
    status =
        (slicing.is_static ? fill_shards : fill_blocks)(&slice, &slicing, index, entries, count);
    if (status == BLOOMLINE_OK) {
        slice.head.checksum = blm_slice_checksum(&slice.head, slice.bits, slice.size);
        const struct blm_slice pieces[] = {{&slice.head, sizeof slice.head},
                                           {slice.bits, slice.size}};
        status = blm_file_replace(path, pieces, 2);
    }
    const int cause = errno;
    blm_pages_free(slice.bits, slice.size);
    errno = cause;
    return status;
}

bloomline_status bloomline_slices_distinct(uint32_t slices, uint64_t *entries, size_t *count) {
    if (!blm_slice_count_is_valid(slices) || !count || (!entries && *count))
        return BLOOMLINE_ERROR_ARGUMENT;
    struct blm_codes codes = {.huge_pages = true, .shared_bits = (unsigned)__builtin_ctz(slices)};
    bloomline_status status = blm_codes_append(&codes, entries, *count);
    if (status == BLOOMLINE_OK) status = blm_codes_settle(&codes, 1, 1);
    if (status == BLOOMLINE_OK) {
        *count = blm_codes_count(&codes, 0, 0);
        blm_codes_copy(&codes, 0, 0, entries);
    }
    blm_codes_free(&codes);
    return status;
}
