/* The entries taken so far, in a few flat arrays. */
#ifndef BLM_BLOCKLIST_BUILDER_H
#define BLM_BLOCKLIST_BUILDER_H

#include "bloomline/blocklist.h"
#include "net/blocklist/format.h"
#include "support/vector.h"

/* Where each array is in bloomline_blocklist_builder.arrays. */
enum {
    /* Plus a blm_table_kind. Records are uint64_t: the tag above, and below it a blm_ipv4_payload
     * or the offset of a blm_key in BLM_KEY_ARRAY. */
    BLM_RECORD_ARRAYS = 0,
    BLM_RANGE_ARRAYS = BLM_TABLES, /* plus a family; of struct blm_range */
    BLM_KEY_ARRAY = BLM_RANGE_ARRAYS + BLM_FAMILIES,
    BLM_LIST_NAME_ARRAY,
    BLM_LIST_ARRAY, /* of struct blm_list */
    BLM_ARRAYS
};

enum { BLM_FORMS_TEXT_SIZE = 512 };

struct blm_list {
    uint64_t entry_count;
    bool blocks, allows;
    bool keeps_exceptions; /* its exceptions and its $badfilter rules bind no other list */
};

struct bloomline_blocklist_builder {
    struct blm_vector arrays[BLM_ARRAYS];
    size_t list_count;
    uint64_t entry_count;
    unsigned rules_seen; /* all their BLM_RULE_* bits, to spare most builds the search */
    char forms[BLM_FORMS_TEXT_SIZE]; /* of the last list */
};

BLM_INLINE const struct blm_list *blm_list_of(const bloomline_blocklist_builder *builder,
                                              uint16_t origin) {
    return (const struct blm_list *)builder->arrays[BLM_LIST_ARRAY].data + origin % BLM_MAX_LISTS;
}

/* Rules can undo one another, in any order, so each entry keeps what kind of rule it came from
 * until it is compiled. It is 0 for most entries. */
enum {
    BLM_RULE_EXCEPTION = 1,
    BLM_RULE_IMPORTANT = 2,
    BLM_RULE_ALL = 4,
    BLM_RULE_ADBLOCK = 8,
    BLM_RULE_CANCELS = 16, /* $badfilter: no entry, but the end of the rule that it repeats */
    BLM_RULE_YIELDS = 32,  /* an exception that a narrower name of its list beats */
    /* These two only tell read/hidden.c what to drop. */
    BLM_RULE_ORDERED = 64,
    BLM_RULE_IGNORES_DATA = 128
};

BLM_INLINE uint32_t blm_ipv4_payload(uint16_t origin, uint8_t rule) {
    return (uint32_t)rule << 16 | origin;
}

/* Its bytes follow it, at any alignment. */
struct blm_key {
    uint16_t origin;
    uint16_t size;
    uint8_t host_depth; /* as in struct blm_depths */
    uint8_t directory_depth;
    uint8_t rule;
};

struct blm_range {
    blm_u128 first, last;
    uint16_t origin;
    uint8_t rule;
};

/* These fail with BLOOMLINE_ERROR_MEMORY or BLOOMLINE_ERROR_LIMIT. */
bloomline_status blm_builder_add_range(bloomline_blocklist_builder *builder, enum blm_family family,
                                       struct blm_range range);
bloomline_status blm_builder_add_key(bloomline_blocklist_builder *builder, enum blm_table_kind kind,
                                     struct blm_key key, const void *bytes);

BLM_INLINE bloomline_status blm_builder_add_record(bloomline_blocklist_builder *builder,
                                                   enum blm_table_kind kind, uint32_t tag,
                                                   uint32_t payload) {
    struct blm_vector *records = &builder->arrays[BLM_RECORD_ARRAYS + kind];
    const uint64_t record = (uint64_t)tag << 32 | payload;
    if (records->size == BLM_MAX_ENTRIES * sizeof record) return BLOOMLINE_ERROR_LIMIT;
    return blm_vector_append(records, &record, sizeof record) ? BLOOMLINE_OK
                                                              : BLOOMLINE_ERROR_MEMORY;
}

BLM_INLINE struct blm_text blm_record_key(const bloomline_blocklist_builder *builder,
                                          uint64_t record, struct blm_key *key) {
    const char *at = (const char *)builder->arrays[BLM_KEY_ARRAY].data + (uint32_t)record;
    memcpy(key, at, sizeof *key);
    return (struct blm_text){at + sizeof *key, key->size};
}

#endif
