/* Saving and opening: files, buffers, views and mappings, through one reader. */
#include <fcntl.h>
#include <sys/stat.h>

#include "filter/format.h"
#include "filter/single.h"

size_t bloomline_saved_size(const bloomline_filter *filter) {
    return filter ? blm_head_size(filter->table_count) + blm_filter_size(filter) : 0;
}

struct image {
    uint8_t head[BLM_MAX_HEAD_SIZE];
    struct blm_slice pieces[1 + BLM_MAX_TABLES];
    size_t piece_count;
};

static void make_image(struct image *image, const bloomline_filter *filter) {
    blm_encode_head(filter, image->head);
    image->pieces[0] = (struct blm_slice){image->head, blm_head_size(filter->table_count)};
    for (uint32_t i = 0; i < filter->table_count; i++)
        image->pieces[1 + i] =
            (struct blm_slice){filter->tables[i].bits, blm_table_size(filter->tables + i)};
    image->piece_count = 1 + filter->table_count;
}

bloomline_status bloomline_save(const bloomline_filter *filter, const char *path) {
    if (!filter || !path) return BLOOMLINE_ERROR_ARGUMENT;
    struct image image;
    make_image(&image, filter);
    return blm_file_replace(path, image.pieces, image.piece_count);
}

bloomline_status bloomline_save_buffer(const bloomline_filter *filter, void *buffer, size_t size) {
    if (!filter || !buffer) return BLOOMLINE_ERROR_ARGUMENT;
    if (size < bloomline_saved_size(filter)) return BLOOMLINE_ERROR_MEMORY;
    struct image image;
    make_image(&image, filter);
    uint8_t *to = buffer;
    for (size_t i = 0; i < image.piece_count; to += image.pieces[i++].size)
        memcpy(to, image.pieces[i].data, image.pieces[i].size);
    return BLOOMLINE_OK;
}

#define UNKNOWN_SIZE SIZE_MAX

struct source {
    int descriptor; /* or -1, for `next` */
    const uint8_t *next;
    size_t left;   /* UNKNOWN_SIZE for a pipe */
    bool in_place; /* the tables point into the source */
};

static bloomline_status take(struct source *source, void *to, size_t size) {
    if (size > source->left) return BLOOMLINE_ERROR_TRUNCATED;
    if (source->left != UNKNOWN_SIZE) source->left -= size;
    if (source->descriptor >= 0) return blm_file_read(source->descriptor, to, size);
    if (to != source->next) memcpy(to, source->next, size);
    source->next += size;
    return BLOOMLINE_OK;
}

static bloomline_status read_head(struct source *source, uint8_t *head,
                                  struct blm_blueprint *blueprint) {
    bloomline_status status = take(source, head, BLM_MAGIC_SIZE);
    if (status == BLOOMLINE_ERROR_IO) return status;
    if (status != BLOOMLINE_OK || !blm_is_filter_magic(head)) return BLOOMLINE_ERROR_FORMAT;
    size_t head_size = 0;
    status = take(source, head + BLM_MAGIC_SIZE, BLM_HEADER_SIZE - BLM_MAGIC_SIZE);
    if (status == BLOOMLINE_OK) status = blm_measure_head(head, &head_size);
    if (status == BLOOMLINE_OK)
        status = take(source, head + BLM_HEADER_SIZE, head_size - BLM_HEADER_SIZE);
    if (status == BLOOMLINE_OK) status = blm_decode_head(head, blueprint);
    if (status != BLOOMLINE_OK || source->left == UNKNOWN_SIZE) return status;

    /* The head cannot ask for more memory than the source really holds. */
    size_t size = 0;
    for (uint32_t i = 0; i < blueprint->table_count; i++)
        size += blm_table_size(blueprint->tables + i);
    if (size > source->left) return BLOOMLINE_ERROR_TRUNCATED;
    return size < source->left ? BLOOMLINE_ERROR_CORRUPT : BLOOMLINE_OK;
}

static bloomline_status read_bits(struct source *source, bloomline_filter *filter) {
    for (uint32_t i = 0; i < filter->table_count; i++) {
        struct blm_table *table = filter->tables + i;
        if (source->in_place) table->bits = (uint8_t *)source->next;
        const bloomline_status status = take(source, table->bits, blm_table_size(table));
        if (status != BLOOMLINE_OK) return status;
    }
    uint8_t extra;
    return take(source, &extra, 1) == BLOOMLINE_OK ? BLOOMLINE_ERROR_CORRUPT : BLOOMLINE_OK;
}

static bloomline_status read_filter(bloomline_filter **out, struct source source,
                                    const bloomline_options *options) {
    uint8_t head[BLM_MAX_HEAD_SIZE];
    struct blm_blueprint blueprint;
    bloomline_status status = read_head(&source, head, &blueprint);
    if (status == BLOOMLINE_OK)
        status = (source.in_place ? blm_filter_new : blm_filter_build)(out, &blueprint, options);
    if (status == BLOOMLINE_OK) status = read_bits(&source, *out);
    if (status == BLOOMLINE_OK && !(options->flags & BLOOMLINE_TRUST_BITS))
        status = blm_verify_bits(head, *out);
    if (status == BLOOMLINE_OK && source.in_place) {
        (*out)->read_only = true;
        blm_use_kernel(*out, (*out)->kernel);
    }
    return blm_keep_if_ok(out, *out, status);
}

bloomline_status bloomline_load(bloomline_filter **out, const char *path,
                                const bloomline_options *options) {
    bloomline_options chosen;
    bloomline_status status = blm_begin_making(out, path, &chosen, options);
    if (status != BLOOMLINE_OK) return status;
    struct source source = {.descriptor = open(path, O_RDONLY | O_CLOEXEC), .left = UNKNOWN_SIZE};
    if (source.descriptor < 0) return BLOOMLINE_ERROR_IO;
    struct stat file;
    if (fstat(source.descriptor, &file) == 0 && S_ISREG(file.st_mode))
        source.left = (size_t)file.st_size;
    status = read_filter(out, source, &chosen);
    blm_file_close(source.descriptor);
    return status;
}

bloomline_status bloomline_load_buffer(bloomline_filter **out, const void *buffer, size_t size,
                                       const bloomline_options *options) {
    bloomline_options chosen;
    const bloomline_status status = blm_begin_making(out, buffer, &chosen, options);
    if (status != BLOOMLINE_OK) return status;
    return read_filter(out, (struct source){-1, buffer, size, false}, &chosen);
}

bloomline_status bloomline_view(bloomline_filter **out, const void *buffer, size_t size,
                                const bloomline_options *options) {
    bloomline_options chosen;
    const bloomline_status status = blm_begin_making(out, buffer, &chosen, options);
    if (status != BLOOMLINE_OK) return status;
    if (chosen.memory) return BLOOMLINE_ERROR_ARGUMENT;
    chosen.flags &= ~BLOOMLINE_CONCURRENT; /* nothing is added, and atomic reads need alignment */
    return read_filter(out, (struct source){-1, buffer, size, true}, &chosen);
}

bloomline_status bloomline_map(bloomline_filter **out, const char *path,
                               const bloomline_options *options) {
    bloomline_options chosen;
    struct blm_mapping mapping;
    bloomline_status status = blm_begin_making(out, path, &chosen, options);
    if (status != BLOOMLINE_OK) return status;
    if (chosen.memory) return BLOOMLINE_ERROR_ARGUMENT;
    status = blm_file_map(&mapping, path);
    if (status != BLOOMLINE_OK) return status;
    status = read_filter(out, (struct source){-1, mapping.data, mapping.size, true}, &chosen);
    if (status == BLOOMLINE_OK)
        (*out)->mapping = mapping;
    else
        blm_file_unmap(mapping);
    return status;
}
