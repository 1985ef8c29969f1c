/* What is remembered from one packet to the next. Packets given here have an IP header. */
#ifndef BLM_TRACKER_H
#define BLM_TRACKER_H

#include "net/packet/flow_table.h"
#include "net/packet/hello.h"

struct bloomline_tracker {
    struct blm_flow_table flows; /* zeroed unless they are followed */
    struct blm_flow_table hellos;
    uint64_t idle_time;
};

static inline bool blm_tracker_follows_flows(const bloomline_tracker *tracker) {
    return tracker && tracker->flows.tags;
}

/* Takes a TCP segment with a payload; `starts` is what blm_visit_names said of it. Visits the
 * server name of a ClientHello that began in an earlier segment. */
void blm_tracker_read_segment(bloomline_tracker *tracker, const struct blm_packet *packet,
                              bool starts, struct blm_field_sink sink);

/* Makes the packet's flow match from now on. */
void blm_tracker_mark(bloomline_tracker *tracker, const struct blm_packet *packet, uint64_t time,
                      bloomline_entry_id entry);

/* The entry that the packet's flow was marked with, or BLOOMLINE_NO_ENTRY. */
bloomline_entry_id blm_tracker_recall(bloomline_tracker *tracker, const struct blm_packet *packet,
                                      uint64_t time);

#endif
