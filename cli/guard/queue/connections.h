/* The kernel's tracked connections, whose marks keep cleared flows out of the queue. */
#ifndef GUARD_QUEUE_CONNECTIONS_H
#define GUARD_QUEUE_CONNECTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct endpoint {
    uint8_t address[16];
    uint8_t port[2]; /* in network order */
};

/* Under NAT, each end has one look in the first packet and another in the reply. */
struct connection {
    uint32_t mark;
    uint8_t protocol;
    size_t address_size;
    struct endpoint client[2], server[2];
};

typedef bool connection_test(void *context, const struct connection *connection);

/* Sets the mark to 0 for each marked connection that the test picks. False with errno set. */
bool unmark_connections(connection_test *test, void *context);

#endif
