/* Finds the addresses and names that a decoded packet holds by itself. */
#ifndef BLM_FIELDS_H
#define BLM_FIELDS_H

#include "net/packet/headers/decode.h"
#include "net/packet/names/http.h"

void blm_visit_addresses(const struct blm_packet *packet, struct blm_field_sink sink);

/* What a packet showed by itself, for a tracker to go on from. */
struct blm_reading {
    unsigned findings;
    uint32_t used; /* or 0: how far requests were read, whose last one goes on */
    struct blm_http http;
};

/* Sets the sink's depth, and returns blm_finding bits. `tracked` is NULL without a tracker. A QUIC
 * Initial is dear to open, so with one it is left for that, as BLM_GOES_ON. So is a later fragment.
 */
unsigned blm_visit_payload(const struct blm_packet *packet, struct blm_field_sink *sink,
                           struct blm_reading *tracked);

#endif
