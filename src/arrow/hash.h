/* From rows to the hashes that a filter of some key type uses. docs/arrow.md specifies them, and
 * stored filters depend on every detail. */
#ifndef BLM_ARROW_HASH_H
#define BLM_ARROW_HASH_H

#include "arrow/reader.h"

struct blm_arrow_rule {
    bloomline_kind kind;
    bloomline_key_type type;
    uint64_t seed;
    char columns[BLOOMLINE_MAX_COLUMNS_TEXT + 1];
    bool skips_fractions; /* a fraction is left out of INT, and is not an error */
    bool respells;        /* see BLOOMLINE_ARROW_RESPELT */
};

/* Whether the column has UUIDs where the rule has plain strings and binaries. */
bool blm_arrow_has_two_spellings(const struct blm_arrow_column *column,
                                 const struct blm_arrow_rule *rule);

struct blm_arrow_hasher {
    const struct blm_arrow_column *column;
    struct blm_arrow_rule rule;
    bool may_be_digits; /* the column is binary, yet has shown no byte that is not a hex digit */
    struct blm_arrow_chunk chunk;
    uint64_t hashes[BLM_ARROW_CHUNK]; /* of the chunk's rows; meaningless where none is present */
    uint8_t *respelt;                 /* lies after the tuples */
    uint8_t tuples[];
};

/* NULL if there is no memory. End it with free. */
struct blm_arrow_hasher *blm_arrow_new_hasher(const struct blm_arrow_column *column,
                                              struct blm_arrow_rule rule);

/* Hashes the chunk that starts at row `first`. After a failure the chunk has the rows before the
 * one at fault. */
bloomline_status blm_arrow_hash_chunk(struct blm_arrow_hasher *hasher, size_t first,
                                      bloomline_arrow_report *report);

#endif
