/* One NFQUEUE: packets come in bursts, and a burst's verdicts go back in one system call. */
#ifndef GUARD_QUEUE_NETLINK_H
#define GUARD_QUEUE_NETLINK_H

#include "guard/queue/replies.h"

enum { QUEUE_BURST = 64 };

/* Where a packet came from. */
struct arrival {
    uint32_t interface; /* 0 if this host sent it */
    bool has_neighbour;
    uint8_t neighbour[6]; /* the Ethernet source */
};

struct queued {
    uint32_t id;
    uint32_t mark;
    uint16_t type;  /* of the frame, as the kernel has it */
    bool offloaded; /* it stands for several packets on the wire */
    struct arrival arrival;

    /* The verdict, which starts as "pass unchanged". */
    bool drop;
    uint32_t add_to_mark;
    const struct reply *replacement; /* or NULL */
};

/* Packets start with an Ethernet header, of which only the type is real, and last until the next
 * burst. A replacement has no such header. */
struct queue_burst {
    size_t count;
    const void *packets[QUEUE_BURST];
    uint32_t sizes[QUEUE_BURST];
    struct queued about[QUEUE_BURST];
};

struct queue;

/* Calls that fail return NULL or false, with errno set. */
struct queue *queue_open(uint16_t number, bool pass_overflow);

/* Waits for up to `most` packets; the burst may yet be empty. After queue_shut it waits no more,
 * and fails with EAGAIN once every packet has been received. */
bool queue_receive(struct queue *queue, struct queue_burst *burst, size_t most);

/* What queue_receive does with each message, which it changes. */
void queue_read_message(struct queue_burst *burst, char *bytes, size_t size);

bool queue_give_verdicts(struct queue *queue, const struct queue_burst *burst);

/* The next three are for one other thread at a time. */

bool queue_has_packets(const struct queue *queue);

/* How many packets have found the queue full. Ask often, as the kernel's counter has 32 bits. */
uint64_t queue_count_overflow(struct queue *queue);

/* From now on, packets fare as if the queue were full, but are not counted. */
void queue_shut(struct queue *queue);

/* NULL is fine. */
void queue_close(struct queue *queue);

#endif
