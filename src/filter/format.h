/* The head of a filter file: everything before the bits. docs/format-filter.md specifies it. */
#ifndef BLM_FORMAT_H
#define BLM_FORMAT_H

#include "filter/filter.h"

enum {
    BLM_MAGIC_SIZE = 8,
    BLM_HEADER_SIZE = 128,
    BLM_TABLE_ENTRY_SIZE = 64,
    BLM_MAX_HEAD_SIZE = BLM_HEADER_SIZE + BLM_MAX_TABLES * BLM_TABLE_ENTRY_SIZE
};

static inline size_t blm_head_size(uint32_t table_count) {
    return BLM_HEADER_SIZE + (size_t)table_count * BLM_TABLE_ENTRY_SIZE;
}

/* Reads all the bits, for their checksums. */
void blm_encode_head(const bloomline_filter *filter, uint8_t *head);

/* The same from each table's checksum, for a filter whose bits are elsewhere. */
void blm_encode_head_with(const bloomline_filter *filter, const uint64_t *checksums, uint8_t *head);

bool blm_is_filter_magic(const uint8_t *magic);

/* From the first BLM_HEADER_SIZE bytes, the size of the whole head. */
bloomline_status blm_measure_head(const uint8_t *header, size_t *head_size);

/* Verifies a measured head. The blueprint is then safe to build. */
bloomline_status blm_decode_head(const uint8_t *head, struct blm_blueprint *blueprint);

/* Compares each table with its checksum in the head. */
bloomline_status blm_verify_bits(const uint8_t *head, const bloomline_filter *filter);

#endif
