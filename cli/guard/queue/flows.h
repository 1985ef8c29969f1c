/* What is remembered of flows, in two of the library's tables, so that clean flows cannot crowd out
 * blocked ones. Unlike a tracker's, they outlast a change of lists. One thread at a time. */
#ifndef GUARD_QUEUE_FLOWS_H
#define GUARD_QUEUE_FLOWS_H

#include "guard/queue/cause.h"
#include "guard/queue/packet.h"

struct flows {
    bloomline_flow_table *blocked; /* those that have had a hit */
    bloomline_flow_table *running; /* those that have named a server, or may leave the queue */
    uint64_t milliseconds;         /* of the latest hit */
};

/* Each table has `room`. The flows must not move. Destroy them in either case. */
bloomline_status flows_init(struct flows *flows, uint64_t room);
void flows_destroy(struct flows *flows);

/* Packets are taken in order, each by these calls in this order. */

/* Forgets an earlier connection on the ports of a new one. Takes the copy of a server name or a
 * request that the packet completes, or NULL. */
void flows_see(struct flows *flows, const struct packet *packet, bloomline_field *name,
               const struct moment *now);

/* Whether the flow is blocked, and by which entry. The hit gets a field only if the flow was
 * running until now, and its server has been listed since. That lasts until the next packet. */
bool flows_find_hit(struct flows *flows, const struct packet *packet, const struct moment *now,
                    bloomline_packet_hit *hit);

/* For a packet with a hit on a field. */
void flows_block(struct flows *flows, const struct packet *packet, const bloomline_packet_hit *hit,
                 const struct moment *now);

/* For a packet that passes. Returns whether its direction may leave the queue; see clearing.h. */
bool flows_clear(struct flows *flows, const struct packet *packet);

/* For a flow that is not in the queue: whether it was let go, and whether its server is listed. */
struct absent_flow {
    bool was_cleared, is_listed;
};

struct absent_flow flows_ask(struct flows *flows, struct blm_slice key, const struct moment *now);

#endif
