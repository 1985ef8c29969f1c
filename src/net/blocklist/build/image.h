/* A compiled file being written. build.c has records.c sort each table, and table.c and ranges.c
 * add their sections. */
#ifndef BLM_BLOCKLIST_IMAGE_H
#define BLM_BLOCKLIST_IMAGE_H

#include "net/blocklist/build/builder.h"

struct blm_image {
    struct blm_header header;
    struct blm_vector bytes;
    struct blm_vector holders; /* of the sections so far */
    size_t section_count;
    bool has_own_exceptions; /* that would not do as shared ones */
    bool wants_static_filter, has_static_filter;
    bool has_punycode; /* for which readers of versions 1 and 2 count on an alias */
};

/* Appends the next section, to be filled before the next call; NULL without memory. */
static inline void *blm_image_add_section(struct blm_image *image, size_t size) {
    uint8_t *section = blm_vector_extend(&image->bytes, blm_padded(size));
    if (!section) return NULL;
    memset(section + size, 0, blm_padded(size) - size);
    *blm_section_size(&image->header, image->section_count++) = size;
    return section;
}

static inline bool blm_image_copy_section(struct blm_image *image, const void *data, size_t size) {
    void *section = blm_image_add_section(image, size);
    if (section && size) memcpy(section, data, size);
    return section;
}

/* Notes that the entry being written has this holder. False without memory. */
bool blm_add_holder(struct blm_image *image, const bloomline_blocklist_builder *builder,
                    struct blm_holder holder, uint8_t rule);

/* Sorts the holders that were added since there were `from` bytes of them, drops those that need no
 * storing, and gives the entry's origin: a shared allow entry if there is one, or else an
 * exception. */
uint16_t blm_settle_holders(struct blm_image *image, size_t from);

/* One table's records, sorted, without those that a rule undid. */
struct blm_records {
    const bloomline_blocklist_builder *builder;
    enum blm_table_kind kind;
    uint64_t *records;
    size_t count;
    size_t allocated_size;
};

/* What the builder stands for does not change. Free the records after a failure too. */
bloomline_status blm_records_sort(struct blm_records *out, bloomline_blocklist_builder *builder,
                                  enum blm_table_kind kind);

/* Leaves each key once, with its origin, and the other holders in the image. False without memory.
 */
bool blm_records_merge(struct blm_records *records, struct blm_image *image);
void blm_records_free(struct blm_records *records);

/* Of an IPv4 record, only the origin and the rule are set. */
BLM_INLINE struct blm_key blm_key_of(const struct blm_records *source, uint64_t record) {
    struct blm_key key = {.origin = (uint16_t)record, .rule = (uint8_t)(record >> 16)};
    if (source->kind != BLM_IPV4_TABLE) blm_record_key(source->builder, record, &key);
    return key;
}

/* How a table's filter is made. Without a table, only allow entries are kept beside it, and what a
 * list's own exceptions may meet. */
struct blm_screen_plan {
    double fpr;
    bool without_table;
    bool may_be_static;
};

/* Each appends its sections. The first spoils the records. */
bloomline_status blm_write_table(struct blm_image *image, struct blm_records source,
                                 struct blm_screen_plan plan);
bloomline_status blm_write_ranges(struct blm_image *image,
                                  const bloomline_blocklist_builder *builder,
                                  enum blm_family family);

#endif
