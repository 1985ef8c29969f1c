/* Sends replies to the ends of a blocked packet. It serves one thread. */
#ifndef GUARD_QUEUE_SENDER_H
#define GUARD_QUEUE_SENDER_H

#include "guard/queue/netlink.h"

/* A reply that passes the firewall has this mark, so that we know it if it comes to a queue. */
#define SENDER_MARK UINT32_C(0xB1000000)

/* Sockets, or -1. */
struct sender {
    int ipv4, ipv6, link;
    int routes; /* only to ask whether an address is a broadcast */
};

#define SENDER_CLOSED ((struct sender){-1, -1, -1, -1})

/* Returns false with errno set. Close the sender in either case. */
bool sender_open(struct sender *sender);
void sender_close(struct sender *sender);

/* Neither waits, so a reply can be lost as any packet can. */
void sender_send_back(const struct sender *sender, const struct reply *reply,
                      const struct packet *blocked, const struct arrival *arrival);
void sender_send_onward(const struct sender *sender, const struct reply *reply,
                        const struct packet *blocked);

#endif
