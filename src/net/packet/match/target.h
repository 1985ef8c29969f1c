/* Turns a name or a request from a packet into what a blocklist looks up. */
#ifndef BLM_TARGET_H
#define BLM_TARGET_H

#include "net/blocklist/compiled.h"
#include "net/packet/names/sink.h"

/* A name that Punycode makes longer than this keeps its end. */
enum { BLM_TARGET_ROOM = 1024 };

/* Returns false if no entry can match. A DNS or TLS name is copied to `room`, of BLM_TARGET_ROOM
 * bytes, and a request points into its packet. */
bool blm_field_target(struct blm_target *out, const bloomline_field *field, uint8_t *room);

/* The overrides, which may be NULL, and the blocklist: the order in which they are asked. */
struct blm_lists {
    const bloomline_blocklist *each[2];
};

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define BLM_FOR_EACH_LIST(list, lists)                                                             \
    for (const bloomline_blocklist *const *list = (lists).each + !(lists).each[0];                 \
         list < (lists).each + 2; list++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Whether a field that a lookup finds blocked may still not match. */
BLM_INLINE bool blm_may_be_cleared(struct blm_lists lists, unsigned kind) {
    return lists.each[0] || (kind == BLOOMLINE_FIELD_ANSWER && lists.each[1]->header.allow_entries);
}

struct blm_cause {
    bloomline_entry_id entry; /* or BLOOMLINE_NO_ENTRY */
    bool is_override;
};

/* The entry that makes a field of any kind match. */
struct blm_cause blm_field_cause(struct blm_lists lists, const bloomline_field *field);

#endif
