/* The same filter of one table, for a thread to change a member of. It serves batches only: its
 * shortcuts still lead to the original. */
#ifndef BLM_ALIAS_H
#define BLM_ALIAS_H

#include "filter/filter.h"

union blm_alias {
    bloomline_filter filter;
    char room[sizeof(bloomline_filter) + sizeof(struct blm_table)];
};

static inline bloomline_filter *blm_make_alias(union blm_alias *alias,
                                               const bloomline_filter *filter) {
    return memcpy(alias, filter, sizeof *alias);
}

#endif
