/* Reads the values of a field, a chunk of rows at a time, as a view of keys. */
#ifndef BLM_ARROW_READER_H
#define BLM_ARROW_READER_H

#include "arrow/column.h"

enum { BLM_ARROW_CHUNK = 2048, BLM_ARROW_CHUNK_WORDS = BLM_ARROW_CHUNK / 64 };

struct blm_arrow_chunk {
    size_t first;
    size_t count;
    uint64_t present[BLM_ARROW_CHUNK_WORDS]; /* the rows that hold a key */

    /* The field that was read last. A row that is not present has some harmless key. */
    bloomline_keys keys;
    const char *numbers; /* where the keys lie, if they are numbers */
    size_t stride;
    uint64_t not_integers[BLM_ARROW_CHUNK_WORDS]; /* if they are decimals */

    size_t places[BLM_ARROW_CHUNK]; /* of each row's value, in the buffers */
    uint64_t words[BLM_ARROW_CHUNK];
    const void *texts[BLM_ARROW_CHUNK];
    size_t sizes[BLM_ARROW_CHUNK];
};

/* Whether a view can point straight at the field's buffers. */
bool blm_arrow_is_in_place(const struct blm_arrow_field *field);
bloomline_keys blm_arrow_keys_in_place(const struct blm_arrow_field *field, size_t first,
                                       size_t count);

/* Whether some row may be null in the column or, dictionaries aside, in its first field. */
bool blm_arrow_has_validity(const struct blm_arrow_column *column);

/* Clears the bits of those rows. Bit 0 stands for row `first`. */
void blm_arrow_clear_nulls(const struct blm_arrow_column *column, size_t first, size_t count,
                           uint64_t *bitmap);

/* Moves to the rows from `first` on. */
void blm_arrow_seek(struct blm_arrow_chunk *chunk, const struct blm_arrow_column *column,
                    size_t first);

/* Both take the field's nulls out of `present`. The first sets `keys`, and the second, which is for
 * fields of bytes, `texts` and `sizes`. A failure cuts the chunk short before the row at fault. */
bloomline_status blm_arrow_read_keys(struct blm_arrow_chunk *chunk,
                                     const struct blm_arrow_field *field,
                                     bloomline_arrow_report *report);
bloomline_status blm_arrow_read_texts(struct blm_arrow_chunk *chunk,
                                      const struct blm_arrow_field *field,
                                      bloomline_arrow_report *report);

/* blm_arrow_read_keys for a field of UUIDs, which gives bytes as text and text as bytes. `room` has
 * BLM_UUID_TEXT_SIZE bytes for each row. */
bloomline_status blm_arrow_read_respelt(struct blm_arrow_chunk *chunk,
                                        const struct blm_arrow_field *field, uint8_t *room,
                                        bloomline_arrow_report *report);

/* Leaves the chunk only its first `count` rows. */
void blm_arrow_cut(struct blm_arrow_chunk *chunk, size_t count);

#endif
