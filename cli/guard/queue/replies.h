/* The packets that tell the ends of a blocked exchange that it is over. */
#ifndef GUARD_QUEUE_REPLIES_H
#define GUARD_QUEUE_REPLIES_H

#include "guard/queue/packet.h"

/* An IP packet. */
struct reply {
    size_t size;
    uint8_t bytes[384];
};

enum dns_code { DNS_NXDOMAIN = 3, DNS_REFUSED = 5 };

/* Each builds a reply to a TCP or UDP packet, or returns false where there must be none. */

bool build_reset(struct reply *out, const struct packet *packet, enum end heading);

/* A query over UDP is answered to its sender, and an answer is replaced for its receiver. */
bool build_dns_error(struct reply *out, const struct packet *packet, enum end heading,
                     enum dns_code code);

/* ICMP's "port unreachable", to the sender of a datagram. */
bool build_unreachable(struct reply *out, const struct packet *packet);

#endif
