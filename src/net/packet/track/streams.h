/* Puts TCP streams and QUIC handshakes together. */
#ifndef BLM_STREAMS_H
#define BLM_STREAMS_H

#include "net/packet/names/fields.h"
#include "net/packet/track/store.h"

/* A packet with one of these findings, or that opens a connection, must go to the streams. So
 * must TCP data whose gate is open, and all TCP data while stretches are lost. */
enum { BLM_FOR_STREAMS = BLM_GOES_ON | BLM_AT_BOUNDARY };

/* Visits the fields that the packet completes. Returns the blm_finding bits that it has in its
 * stream. */
unsigned blm_streams_add(struct blm_store *store, const struct blm_packet *packet,
                         const struct blm_reading *alone, uint64_t time,
                         struct blm_field_sink *sink);

#endif
