/* Puts TCP streams and QUIC handshakes together. */
#ifndef BLM_STREAMS_H
#define BLM_STREAMS_H

#include "net/packet/track/store.h"

/* A packet with one of these findings, or that opens a connection, must go to the streams. */
enum { BLM_FOR_STREAMS = BLM_GOES_ON | BLM_AT_BOUNDARY };

/* Whether any other TCP segment with data must. */
BLM_INLINE bool blm_streams_await(const struct blm_store *store, uint32_t gate) {
    return store->gates.counts[gate] | blm_has_lost_stretches(&store->losses);
}

/* Visits the fields that the packet completes. Takes the blm_finding bits that it has by itself,
 * and returns those that it has in its stream. */
unsigned blm_streams_add(struct blm_store *store, const struct blm_packet *packet,
                         unsigned findings, uint64_t time, struct blm_field_sink sink);

#endif
