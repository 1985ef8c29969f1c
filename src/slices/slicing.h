/* How a filter is cut into slices, and the file that holds one.
 *
 * An entry of a blocked or register filter is the hash for one block, and a slice is a run of
 * blocks. An entry of a static filter is a code, and a slice is a run of shards, laid out as a
 * static table of its own. */
#ifndef BLM_SLICING_H
#define BLM_SLICING_H

#include "bloomline/slices.h"
#include "filter/filter.h"
#include "kinds/fuse_key.h"

struct blm_slicing {
    struct blm_blueprint blueprint; /* a static table has the shape of its plan */
    char columns[BLOOMLINE_MAX_COLUMNS_TEXT + 1];
    bool is_static;
    uint32_t slices;
    unsigned slice_bits;
    uint32_t blocks_each; /* the last slices may have fewer */
};

/* Checks the caller's description. */
bloomline_status blm_read_slicing(struct blm_slicing *out, const bloomline_info *filter,
                                  uint32_t slices);

BLM_INLINE bool blm_slice_count_is_valid(uint32_t slices) {
    return __builtin_popcount(slices) == 1 && slices <= BLOOMLINE_MAX_SLICES;
}

BLM_INLINE uint32_t blm_slice_of(const struct blm_slicing *slicing, uint64_t entry) {
    if (slicing->is_static) return (uint32_t)(entry >> 32 << slicing->slice_bits >> 32);
    return (uint32_t)blm_block_index(entry, slicing->blueprint.tables->blocks) /
           slicing->blocks_each;
}

BLM_INLINE uint64_t blm_first_block(const struct blm_slicing *slicing, uint64_t index) {
    return blm_min(index * slicing->blocks_each, slicing->blueprint.tables->blocks);
}

/* The table of a static slice. It has no shards if there are too many slices. */
BLM_INLINE struct blm_fuse blm_slice_fuse(const struct blm_slicing *slicing, uint64_t lines) {
    const struct blm_table *whole = slicing->blueprint.tables;
    return blm_fuse_shape(whole->fingerprint_bits, lines,
                          blm_fuse_of(whole).shards >> slicing->slice_bits);
}

/* A slice's file is this, and then its bits. */
struct blm_slice_head {
    uint64_t checksum; /* of the rest of the file */
    uint64_t identity;
    uint64_t keys, lines; /* static only */
};

/* A hash of all that gives a slice's bits their meaning. */
uint64_t blm_slice_identity(const struct blm_slicing *slicing, uint32_t index);

/* Of the bits. */
size_t blm_slice_size(const struct blm_slicing *slicing, uint32_t index, uint64_t lines);

uint64_t blm_slice_checksum(const struct blm_slice_head *head, const uint8_t *bits, size_t size);

#endif
