/* What is remembered from one packet to the next. Packets given here have an IP header. */
#ifndef BLM_TRACKER_H
#define BLM_TRACKER_H

#include "net/packet/match/target.h"
#include "net/packet/track/streams.h"

struct bloomline_tracker {
    struct blm_store store;
    bloomline_flow_table *flows; /* NULL unless they are followed */
    uint64_t packets;            /* before the current burst */
};

/* Makes the packet's flow match from now on. */
void blm_tracker_mark(bloomline_tracker *tracker, const struct blm_packet *packet, uint64_t time,
                      struct blm_cause cause);

/* What the packet's flow was marked with. */
struct blm_cause blm_tracker_recall(bloomline_tracker *tracker, const struct blm_packet *packet,
                                    uint64_t time);

#endif
