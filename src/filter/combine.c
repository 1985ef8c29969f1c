/* Moving bits between filters, and between a filter and a buffer. */
#include "filter/filter.h"

static bloomline_status combine(bloomline_filter *filter, const bloomline_filter *other,
                                enum blm_combination how) {
    const bloomline_status status = other ? blm_check_writable(filter) : BLOOMLINE_ERROR_ARGUMENT;
    if (status != BLOOMLINE_OK) return status;
    if (filter->kind != other->kind || filter->key_type != other->key_type)
        return BLOOMLINE_ERROR_MISMATCH;
    if (!filter->kind->combine) return BLOOMLINE_ERROR_UNSUPPORTED;
    const struct blm_table *ours = filter->tables;
    const struct blm_table *theirs = other->tables;
    if (filter->seed != other->seed || ours->blocks != theirs->blocks ||
        ours->probes != theirs->probes)
        return BLOOMLINE_ERROR_MISMATCH;
    char *columns = filter->labels.columns;
    if (*columns && *other->labels.columns && strcmp(columns, other->labels.columns) != 0)
        return BLOOMLINE_ERROR_MISMATCH;
    if (!*columns) filter->labels = other->labels;
    filter->kind->combine(ours->bits, theirs->bits, blm_table_size(ours), how);
    return BLOOMLINE_OK;
}

bloomline_status bloomline_union(bloomline_filter *filter, const bloomline_filter *other) {
    return combine(filter, other, BLM_UNION);
}

bloomline_status bloomline_intersect(bloomline_filter *filter, const bloomline_filter *other) {
    return combine(filter, other, BLM_INTERSECTION);
}

static bloomline_status find_piece(const bloomline_filter *filter, uint64_t offset,
                                   const void *buffer, size_t size, uint8_t **piece) {
    if (!filter || !buffer) return BLOOMLINE_ERROR_ARGUMENT;
    if (!filter->kind->is_plain_blocks && !blm_kind_has_stages(filter->kind))
        return BLOOMLINE_ERROR_UNSUPPORTED;
    const struct blm_table *table = filter->tables, *last = table + filter->table_count - 1;
    for (; table < last && offset >= blm_table_size(table); table++)
        offset -= blm_table_size(table);
    const size_t whole = blm_table_size(table);
    if ((offset | size) % BLM_BLOCK_SIZE || offset > whole || size > whole - offset)
        return BLOOMLINE_ERROR_ARGUMENT;
    *piece = table->bits + offset;
    return BLOOMLINE_OK;
}

bloomline_status bloomline_export_bits(const bloomline_filter *filter, uint64_t offset,
                                       void *buffer, size_t size) {
    uint8_t *piece;
    const bloomline_status status = find_piece(filter, offset, buffer, size, &piece);
    if (status == BLOOMLINE_OK) memcpy(buffer, piece, size);
    return status;
}

bloomline_status bloomline_import_bits(bloomline_filter *filter, uint64_t offset,
                                       const void *buffer, size_t size) {
    uint8_t *piece;
    bloomline_status status = blm_check_writable(filter);
    if (status == BLOOMLINE_OK) status = find_piece(filter, offset, buffer, size, &piece);
    if (status == BLOOMLINE_OK) blm_combine_bits(piece, buffer, size, BLM_UNION);
    return status;
}
