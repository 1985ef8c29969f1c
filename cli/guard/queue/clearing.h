/* Tells when one direction of a flow can hold no more names, and so may leave the queue.
 *
 *     TLS                 both directions, once the server has answered the ClientHello
 *     HTTP in the clear   the server's direction only, as each request has a URL of its own
 *     DNS and tunnels     never
 *     anything else       both directions, after 128 KiB, which leaves time for a STARTTLS
 *
 * A TCP flow whose start was not seen, or was forgotten, stays. */
#ifndef GUARD_QUEUE_CLEARING_H
#define GUARD_QUEUE_CLEARING_H

#include "guard/queue/packet.h"

enum stage {
    UNSEEN,
    OPENED,   /* the client has sent no data */
    HELLO,    /* it began with a TLS handshake */
    REQUESTS, /* it began with what may be an HTTP request */
    OPAQUE,
    CLEARED,
    STAYING
};

/* Of one flow. Start it zeroed. */
struct clearing {
    enum stage stage;
    uint32_t first_sequence; /* of the client's data */
    uint32_t bytes;
    bool client_is_first; /* in the tuple */
};

/* Takes each clean TCP or UDP packet, in order. Returns whether its direction is cleared. */
bool clearing_take(struct clearing *flow, const struct packet *packet);

#endif
