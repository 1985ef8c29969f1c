/* A copy of a packet's field, by which its flow is judged again when the lists change. */
#ifndef GUARD_QUEUE_CAUSE_H
#define GUARD_QUEUE_CAUSE_H

#include "bloomline/packet.h"

/* The lists in force, and the time. */
struct moment {
    const bloomline_blocklist *list, *overrides, *new_ban; /* all but the first may be NULL */
    uint64_t generation;                                   /* of all */
    uint64_t milliseconds;
};

/* One allocation, to end with free. NULL if memory ran out. */
bloomline_field *cause_copy(const bloomline_field *field);

/* Whether a flow may keep it, so that senders cannot make us hold much. */
bool cause_is_short(const bloomline_field *cause);

/* Whether a short cause is listed. If so, it sets the hit's entry and blocklist. */
bool cause_is_listed(const bloomline_field *cause, const struct moment *now,
                     bloomline_packet_hit *hit);

#endif
