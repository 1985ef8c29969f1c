/* Picks the keys from the records of a chunk. For common/batch.c. */
#ifndef CLI_PICKING_H
#define CLI_PICKING_H

#include "common/columns.h"
#include "text/table.h"

struct picking {
    const struct columns *columns;
    const struct blm_table *table;
    const char *end; /* of the text */
    bool is_document;

    /* An entry for each key, with its record. Field f of a tuple is at f * room + its entry. */
    size_t count, room;
    const void **starts, **keys;
    size_t *sizes, *key_sizes;
    char *unescaped; /* where the next key with escapes goes */

    struct blm_text *keyless; /* the records whose key is empty, null or missing */
    size_t keyless_count;
    size_t lacking_count; /* of those, the ones where it is missing */
    const char *first_lacking;
    bool has_several; /* keys for some record */

    const char *problem, *advice; /* with the record at problem_at, before which the picking ends */
    const char *problem_at;
};

/* Takes the lines that start from `first` on. */
void pick_keys(struct picking *picking, const void *const *starts, const size_t *sizes,
               size_t count, const char *first);

#endif
