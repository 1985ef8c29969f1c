#include "slices/slicing.h"

#include "support/sized_struct.h"
#include "support/xxh3.h"

static bloomline_status draw(struct blm_blueprint *blueprint, const bloomline_info *info) {
    if (info->kind == BLOOMLINE_STATIC) {
        const bloomline_options options = {
            .kind = info->kind, .seed = info->seed, .key_type = info->key_type};
        double expected_fpr;
        return blm_draw_blueprint(blueprint, &expected_fpr, info->capacity, info->fpr, &options);
    }
    if (info->kind != BLOOMLINE_BLOCKED && info->kind != BLOOMLINE_REGISTER)
        return BLOOMLINE_ERROR_UNSUPPORTED;
    *blueprint = (struct blm_blueprint){
        .kind = blm_find_kind(info->kind),
        .key_type = info->key_type,
        .seed = info->seed,
        .capacity = info->capacity,
        .fpr = info->fpr,
        .table_count = 1,
        .tables = {{.blocks = info->bytes / BLM_BLOCK_SIZE, .probes = info->probes}}};
    const bool valid = info->bytes % BLM_BLOCK_SIZE == 0 && blm_blueprint_is_valid(blueprint);
    return valid ? BLOOMLINE_OK : BLOOMLINE_ERROR_ARGUMENT;
}

bloomline_status blm_read_slicing(struct blm_slicing *out, const bloomline_info *filter,
                                  uint32_t slices) {
    bloomline_info info;
    if (!filter || !blm_struct_read(&info, sizeof info, filter) ||
        !blm_slice_count_is_valid(slices))
        return BLOOMLINE_ERROR_ARGUMENT;
    const bloomline_status status = draw(&out->blueprint, &info);
    if (status != BLOOMLINE_OK) return status;
    memcpy(out->columns, info.columns, sizeof out->columns);
    out->is_static = info.kind == BLOOMLINE_STATIC;
    out->slices = slices;
    out->slice_bits = (unsigned)__builtin_ctz(slices);
    out->blocks_each = (uint32_t)((out->blueprint.tables->blocks + slices - 1) / slices);
    return BLOOMLINE_OK;
}

uint32_t bloomline_slices_limit(const bloomline_info *filter) {
    struct blm_slicing slicing;
    if (blm_read_slicing(&slicing, filter, 1) != BLOOMLINE_OK) return 0;
    if (!slicing.is_static) return BLOOMLINE_MAX_SLICES;
    return (uint32_t)blm_min(blm_slice_fuse(&slicing, 0).shards, BLOOMLINE_MAX_SLICES);
}

uint64_t blm_slice_identity(const struct blm_slicing *slicing, uint32_t index) {
    const struct blm_blueprint *blueprint = &slicing->blueprint;
    const struct blm_table *table = blueprint->tables;
    const uint64_t facts[] = {
        blueprint->kind->id, blueprint->seed,         blueprint->capacity, table->blocks,
        table->probes,       table->fingerprint_bits, slicing->slices,     index};
    return XXH3_64bits(facts, sizeof facts);
}

size_t blm_slice_size(const struct blm_slicing *slicing, uint32_t index, uint64_t lines) {
    const uint64_t blocks =
        slicing->is_static ? blm_slice_fuse(slicing, lines).blocks
                           : blm_first_block(slicing, index + 1) - blm_first_block(slicing, index);
    return blocks * BLM_BLOCK_SIZE;
}

uint64_t blm_slice_checksum(const struct blm_slice_head *head, const uint8_t *bits, size_t size) {
    const uint64_t facts[] = {head->identity, head->keys, head->lines, XXH3_64bits(bits, size)};
    return XXH3_64bits(facts, sizeof facts);
}
