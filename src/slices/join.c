/* From the files of slices to the filter's file. The head comes first and has the checksum of the
 * bits, so they are put together twice: once for that, and once to be written. */
#include <errno.h>

#include "filter/format.h"
#include "slices/slicing.h"
#include "static/shards.h"
#include "support/xxh3.h"

struct joining {
    XXH3_state_t checksum;
    struct blm_slicing slicing;
    const char *const *paths;
    uint8_t head[BLM_HEADER_SIZE + BLM_TABLE_ENTRY_SIZE];
    int descriptor;       /* of the output, or -1 for the checksum */
    size_t sent;          /* of the bits */
    uint64_t keys, lines; /* of the slices that have been visited */
};

/* `head` fits the size of `bits`. */
typedef bloomline_status visitor(struct joining *joining, const struct blm_slice_head *head,
                                 const uint8_t *bits, size_t size);

static bloomline_status visit_file(struct joining *joining, uint32_t index, struct blm_mapping file,
                                   visitor *visit) {
    struct blm_slice_head head;
    if (file.size < sizeof head) return BLOOMLINE_ERROR_CORRUPT;
    memcpy(&head, file.data, sizeof head);
    if (head.identity != blm_slice_identity(&joining->slicing, index))
        return BLOOMLINE_ERROR_MISMATCH;
    const size_t size = file.size - sizeof head;
    if (head.lines > BLM_MAX_BLOCKS || size != blm_slice_size(&joining->slicing, index, head.lines))
        return BLOOMLINE_ERROR_CORRUPT;
    const bloomline_status status = visit(joining, &head, file.data + sizeof head, size);
    joining->keys += head.keys;
    joining->lines += head.lines;
    return status;
}

static bloomline_status visit_slices(struct joining *joining, visitor *visit) {
    bloomline_status status = BLOOMLINE_OK;
    joining->keys = joining->lines = 0;
    for (uint32_t index = 0; index < joining->slicing.slices && status == BLOOMLINE_OK; index++) {
        struct blm_mapping file;
        if (!joining->paths[index]) return BLOOMLINE_ERROR_ARGUMENT;
        status = blm_file_map(&file, joining->paths[index]);
        if (status == BLOOMLINE_OK) status = visit_file(joining, index, file, visit);
        const int cause = errno;
        blm_file_unmap(file);
        errno = cause;
    }
    return status;
}

static bloomline_status verify(struct joining *joining, const struct blm_slice_head *head,
                               const uint8_t *bits, size_t size) {
    (void)joining;
    return head->checksum == blm_slice_checksum(head, bits, size) ? BLOOMLINE_OK
                                                                  : BLOOMLINE_ERROR_CORRUPT;
}

/* ---- The bits, in the order of the file ---- */

static bloomline_status send(struct joining *joining, const void *bits, size_t size) {
    joining->sent += size;
    if (joining->descriptor >= 0) return blm_file_write(joining->descriptor, bits, size);
    XXH3_64bits_update(&joining->checksum, bits, size);
    return BLOOMLINE_OK;
}

static bloomline_status send_blocks(struct joining *joining, const struct blm_slice_head *head,
                                    const uint8_t *bits, size_t size) {
    (void)head;
    return send(joining, bits, size);
}

static bloomline_status send_lines(struct joining *joining, const struct blm_slice_head *head,
                                   const uint8_t *bits, size_t size) {
    (void)size;
    return send(joining, bits, blm_slice_fuse(&joining->slicing, head->lines).back_offset);
}

static bloomline_status send_backs(struct joining *joining, const struct blm_slice_head *head,
                                   const uint8_t *bits, size_t size) {
    (void)size;
    const struct blm_fuse fuse = blm_slice_fuse(&joining->slicing, head->lines);
    return send(joining, bits + fuse.back_offset, fuse.directory_offset - fuse.back_offset);
}

/* A slice counts its lines from its own start. A shard with no keys keeps its entry of 0. */
static bloomline_status send_directory(struct joining *joining, const struct blm_slice_head *head,
                                       const uint8_t *bits, size_t size) {
    (void)size;
    const struct blm_fuse fuse = blm_slice_fuse(&joining->slicing, head->lines);
    bloomline_status status = BLOOMLINE_OK;
    for (uint64_t shard = 0; shard < fuse.shards && status == BLOOMLINE_OK; shard++) {
        uint64_t entry = blm_load64(bits + fuse.directory_offset + 8 * shard);
        if (entry) entry += blm_fuse_entry(joining->lines, 0, 0, 0);
        status = send(joining, &entry, sizeof entry);
    }
    return status;
}

/* Sends one part of every slice, and then zeros up to the offset `end`. */
static bloomline_status send_part(struct joining *joining, visitor *part, size_t end) {
    static const uint8_t zeros[1024];
    bloomline_status status = visit_slices(joining, part);
    while (status == BLOOMLINE_OK && joining->sent < end)
        status = send(joining, zeros, blm_min(sizeof zeros, end - joining->sent));
    return status;
}

static bloomline_status send_table(struct joining *joining, int descriptor) {
    const struct blm_table *table = joining->slicing.blueprint.tables;
    joining->descriptor = descriptor;
    joining->sent = 0;
    if (!joining->slicing.is_static) return visit_slices(joining, send_blocks);
    const struct blm_fuse fuse = blm_fuse_of(table);
    bloomline_status status = send_part(joining, send_lines, fuse.back_offset);
    if (status == BLOOMLINE_OK) status = send_part(joining, send_backs, fuse.directory_offset);
    return status == BLOOMLINE_OK ? send_part(joining, send_directory, blm_table_size(table))
                                  : status;
}

static bloomline_status write_filter(void *context, int descriptor) {
    struct joining *joining = context;
    const bloomline_status status = blm_file_write(descriptor, joining->head, sizeof joining->head);
    return status == BLOOMLINE_OK ? send_table(joining, descriptor) : status;
}

/* ---- The head ---- */

static bloomline_status shape_static_table(struct joining *joining) {
    struct blm_blueprint *blueprint = &joining->slicing.blueprint;
    if (joining->keys != blueprint->capacity) return BLOOMLINE_ERROR_MISMATCH;
    return blm_shards_shape(blueprint->tables, joining->keys, joining->lines);
}

static bloomline_status encode_head(struct joining *joining) {
    const bloomline_options options = BLOOMLINE_OPTIONS_INIT;
    const uint64_t checksum = XXH3_64bits_digest(&joining->checksum);
    bloomline_filter *shell = NULL;
    bloomline_status status = blm_filter_new(&shell, &joining->slicing.blueprint, &options);
    if (status == BLOOMLINE_OK) status = bloomline_set_columns(shell, joining->slicing.columns);
    if (status == BLOOMLINE_OK) blm_encode_head_with(shell, &checksum, joining->head);
    bloomline_free(shell);
    return status;
}

static bloomline_status make_head(struct joining *joining) {
    bloomline_status status = visit_slices(joining, verify);
    if (status == BLOOMLINE_OK && joining->slicing.is_static) status = shape_static_table(joining);
    XXH3_64bits_reset(&joining->checksum);
    if (status == BLOOMLINE_OK) status = send_table(joining, -1);
    return status == BLOOMLINE_OK ? encode_head(joining) : status;
}

bloomline_status bloomline_slices_join(const bloomline_info *filter, uint32_t slices,
                                       const char *const *slice_paths, const char *path) {
    if (!slice_paths || !path) return BLOOMLINE_ERROR_ARGUMENT;
    struct joining joining = {.paths = slice_paths};
    bloomline_status status = blm_read_slicing(&joining.slicing, filter, slices);
    if (status == BLOOMLINE_OK) status = make_head(&joining);
    return status == BLOOMLINE_OK ? blm_file_replace_by(path, write_filter, &joining) : status;
}
