/* Arrow arrays as keys, through Arrow's C data interface. No Arrow library is needed.
 * pkg-config: bloomline-arrow; CMake: bloomline::arrow.
 *
 * These rules hold for every function unless its comment says otherwise.
 *
 * Columns.    The filter's key type says which columns it takes. Any other is
 *             BLOOMLINE_ERROR_MISMATCH, so that a column of the wrong type never reads as "absent".
 *               untyped, TEXT, NOCASE   strings and binaries of every layout
 *               HEX                     strings of digits; binaries that hold the decoded bytes
 *               UUID                    strings that spell one; binaries of 16 bytes
 *               INT                     integers, booleans, whole floats and whole decimals
 *               FLOAT                   the same, and all other floats and decimals
 *               TIME                    dates and timestamps, in any unit
 *               TUPLE                   structs of 2 to BLOOMLINE_ARROW_MAX_FIELDS of the above
 *             A dictionary counts as its values, and a struct of one field as that field. Other
 *             types are BLOOMLINE_ERROR_UNSUPPORTED. An array of no rows suits every filter.
 *             The first add to a TIME or TUPLE filter records its columns, in info.columns: their
 *             types, and whether times have a zone. Other columns are a mismatch from then on. A
 *             BLOOMLINE_CONCURRENT filter records nothing itself; use bloomline_set_columns.
 * Nulls.      A null is never added and never matches. NaN counts as null, and so does a struct
 *             with a null in any field.
 * Misfits.    A string that is not HEX or a UUID, or a whole decimal past 64 bits as an INT, is
 *             BLOOMLINE_ERROR_KEY_TYPE. So is adding a fraction such as 1.5 as an INT; looking it
 *             up or removing it finds nothing.
 * Bitmaps.    Row i answers in bit i % 64 of bitmap[i / 64]; a bitmap has
 *             BLOOMLINE_BITMAP_WORDS(array->length) words, and unused bits are 0. Those bytes are
 *             the values of an Arrow boolean array with offset 0 and no nulls.
 * Ownership.  Schemas and arrays stay yours: nothing here keeps or releases one. As everywhere in
 *             the C data interface, buffers must be as long as the array says.
 * Threads.    As in bloomline.h.
 * Failure.    A write that stops at a row has done the rows before it. Nothing here prints, exits
 *             or aborts.
 */
#ifndef BLOOMLINE_ARROW_H
#define BLOOMLINE_ARROW_H

#include <bloomline.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Arrow's specification fixes these definitions and their guard, so that every library can carry
 * them. */
#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
    const char *format;
    const char *name;
    const char *metadata;
    int64_t flags;
    int64_t n_children;
    struct ArrowSchema **children;
    struct ArrowSchema *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length;
    int64_t null_count;
    int64_t offset;
    int64_t n_buffers;
    int64_t n_children;
    const void **buffers;
    struct ArrowArray **children;
    struct ArrowArray *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};

#endif

#define BLOOMLINE_ARROW_MAX_FIELDS 32

/* As a schema's ARROW:extension:name, this marks strings as UUIDs, as "arrow.uuid" marks bytes. */
#define BLOOMLINE_ARROW_UUID_TEXT "bloomline.uuid_text"

/* What a call did. Every call fills one in, after a failure too, or takes NULL. The struct can
 * grow, so start it from its macro. */
typedef struct bloomline_arrow_report {
    size_t struct_size;
    size_t rows;  /* how many rows were done; if one row caused a failure, this is its index */
    size_t count; /* of the keys added, bits set, indexes written or hashes made */
    /* How many floats in an INT or a TUPLE were so large that they may be rounded integers: from
     * 2^53 in a double, and 2^24 in a float. Such a row can miss the key that it once was. */
    size_t rounded;
    const char *reason; /* "" or an English phrase on the failure; the string is static */
    /* What a new filter of this column records: see bloomline_set_columns. */
    char columns[BLOOMLINE_MAX_COLUMNS_TEXT + 1];
    /* The column has UUIDs, and the filter plain strings and binaries, among which a UUID may be
     * as text or as bytes. Lookups try both; with hashes, use BLOOMLINE_ARROW_RESPELT for that. */
    bool respell;
} bloomline_arrow_report;

#define BLOOMLINE_ARROW_REPORT_INIT                                                                \
    { sizeof(bloomline_arrow_report), 0, 0, 0, "", "", false }

/* The key type that suits a column: TEXT, UUID, INT, TIME, TUPLE, or FLOAT for decimals with a
 * scale and for any number that is no INT. A column that holds no key gives UNTYPED. */
BLOOMLINE_API bloomline_status bloomline_arrow_key_type(const struct ArrowSchema *schema,
                                                        const struct ArrowArray *array,
                                                        bloomline_key_type *type,
                                                        bloomline_arrow_report *report);

/* ---- Looking up ----
 * After a failure every row answers "maybe present". */

BLOOMLINE_API bloomline_status bloomline_arrow_contains(const bloomline_filter *filter,
                                                        const struct ArrowSchema *schema,
                                                        const struct ArrowArray *array,
                                                        uint64_t *bitmap,
                                                        bloomline_arrow_report *report);

/* Writes the indexes of the hits, rising, as Arrow's "take" wants them. Leave room for
 * array->length. This call needs its report, whose `count` is their number. */
BLOOMLINE_API bloomline_status bloomline_arrow_select(const bloomline_filter *filter,
                                                      const struct ArrowSchema *schema,
                                                      const struct ArrowArray *array,
                                                      uint64_t *indexes,
                                                      bloomline_arrow_report *report);

/* ---- Writing ---- */

BLOOMLINE_CHECKED bloomline_status bloomline_arrow_add(bloomline_filter *filter,
                                                       const struct ArrowSchema *schema,
                                                       const struct ArrowArray *array,
                                                       bloomline_arrow_report *report);

/* Sets the bits of the rows that were seen before, in this array too. After a failure it also sets
 * those from report->rows on. */
BLOOMLINE_CHECKED bloomline_status bloomline_arrow_test_and_add(bloomline_filter *filter,
                                                                const struct ArrowSchema *schema,
                                                                const struct ArrowArray *array,
                                                                uint64_t *bitmap,
                                                                bloomline_arrow_report *report);

/* See bloomline_remove. Sets the bits, in `bitmap` (or NULL), of the rows that were removed. */
BLOOMLINE_API bloomline_status bloomline_arrow_remove(bloomline_filter *filter,
                                                      const struct ArrowSchema *schema,
                                                      const struct ArrowArray *array,
                                                      uint64_t *bitmap,
                                                      bloomline_arrow_report *report);

/* ---- Columns for the other parts ---- */

/* The hashes are for a lookup, so leave out fractions that are no INT instead of failing. */
#define BLOOMLINE_ARROW_FOR_LOOKUP 0x1U
/* Where report->respell is set: hash UUIDs that come as bytes as their text, and the reverse. */
#define BLOOMLINE_ARROW_RESPELT 0x2U

/* Hashes the rows that hold a key as a filter would, given its kind, key_type, seed and columns;
 * bloomline_keys_hashes_for then serves static filters and Redis. The hashes lie end to end; leave
 * room for array->length. `hashed` (or NULL) is a bitmap of the rows that they came from. This call
 * needs its report, whose `count` is their number. */
BLOOMLINE_CHECKED bloomline_status bloomline_arrow_hash_for(
    const bloomline_info *filter, const struct ArrowSchema *schema, const struct ArrowArray *array,
    uint32_t flags, uint64_t *hashes, uint64_t *hashed, bloomline_arrow_report *report);

/* The same for a filter that records no columns, and for bloomline_keys_typed_hashes. */
BLOOMLINE_CHECKED bloomline_status bloomline_arrow_hash(const struct ArrowSchema *schema,
                                                        const struct ArrowArray *array,
                                                        bloomline_key_type type, uint64_t seed,
                                                        uint32_t flags, uint64_t *hashes,
                                                        uint64_t *hashed,
                                                        bloomline_arrow_report *report);

/* Points texts[i] and sizes[i] at the bytes of row i of a column of strings or binaries, for
 * bloomline_keys_sized or a blocklist. A null becomes the empty text, and has no bit in `valid`
 * (or NULL). Leave room for array->length. */
BLOOMLINE_API bloomline_status bloomline_arrow_texts(const struct ArrowSchema *schema,
                                                     const struct ArrowArray *array,
                                                     const void **texts, size_t *sizes,
                                                     uint64_t *valid,
                                                     bloomline_arrow_report *report);

#ifdef __cplusplus
}
#endif

#endif
