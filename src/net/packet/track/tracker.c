#include "net/packet/track/tracker.h"

#include <stdlib.h>

#include "support/sized_struct.h"

enum { DEFAULT_FLOWS = 1 << 18, DEFAULT_HELLOS = 1 << 15, CONNECTIONS_A_HELLO = 8 };
#define DEFAULT_IDLE_TIME UINT64_C(120000000000)

struct flow {
    struct blm_cause cause;
    uint64_t time;
};

static bloomline_status make_tables(bloomline_tracker *tracker,
                                    const bloomline_tracker_options *options) {
    const size_t hellos = options->max_hellos ? options->max_hellos : DEFAULT_HELLOS;
    const size_t connections = options->max_connections ? options->max_connections
                                                        : blm_min(hellos * CONNECTIONS_A_HELLO,
                                                                  BLOOMLINE_TRACKER_MAX_ENTRIES);
    const bloomline_status status =
        blm_store_init(&tracker->store, hellos, connections,
                       options->idle_time ? options->idle_time : DEFAULT_IDLE_TIME);
    if (status || !(options->flags & BLOOMLINE_TRACK_FLOWS)) return status;
    bloomline_flow_table_options flows = BLOOMLINE_FLOW_TABLE_OPTIONS_INIT;
    flows.room = options->max_flows ? options->max_flows : DEFAULT_FLOWS;
    flows.value_size = sizeof(struct flow);
    return bloomline_flow_table_create(&tracker->flows, &flows);
}

bloomline_status bloomline_tracker_create(bloomline_tracker **out,
                                          const bloomline_tracker_options *options) {
    if (!out) return BLOOMLINE_ERROR_ARGUMENT;
    *out = NULL;
    bloomline_tracker_options ours;
    if (!blm_struct_read(&ours, sizeof ours, options) ||
        ours.flags & ~(uint64_t)BLOOMLINE_TRACK_FLOWS)
        return BLOOMLINE_ERROR_ARGUMENT;
    if (blm_max(blm_max(ours.max_flows, ours.max_hellos), ours.max_connections) >
        BLOOMLINE_TRACKER_MAX_ENTRIES)
        return BLOOMLINE_ERROR_LIMIT;
    bloomline_tracker *tracker = calloc(1, sizeof *tracker);
    if (!tracker) return BLOOMLINE_ERROR_MEMORY;
    const bloomline_status status = make_tables(tracker, &ours);
    if (status)
        bloomline_tracker_free(tracker);
    else
        *out = tracker;
    return status;
}

void bloomline_tracker_free(bloomline_tracker *tracker) {
    if (!tracker) return;
    bloomline_flow_table_free(tracker->flows);
    blm_store_destroy(&tracker->store);
    free(tracker);
}

void bloomline_tracker_forget_flows(bloomline_tracker *tracker) {
    if (tracker && tracker->flows) bloomline_flow_table_clear(tracker->flows);
}

bloomline_status bloomline_tracker_describe(const bloomline_tracker *tracker,
                                            bloomline_tracker_info *out) {
    if (!tracker) return BLOOMLINE_ERROR_ARGUMENT;
    const struct blm_store *store = &tracker->store;
    bloomline_tracker_info info = {
        .bytes = sizeof *tracker + store->bytes + store->losses.bytes +
                 bloomline_flow_table_bytes(store->messages) +
                 bloomline_flow_table_bytes(store->connections),
        .evicted_hellos = bloomline_flow_table_forgotten(store->messages) + store->lost_for_pages,
        .evicted_connections = bloomline_flow_table_forgotten(store->connections),
    };
    if (tracker->flows) {
        info.bytes += bloomline_flow_table_bytes(tracker->flows);
        info.evicted_flows = bloomline_flow_table_forgotten(tracker->flows);
    }
    return blm_struct_write(out, &info, sizeof info) ? BLOOMLINE_OK : BLOOMLINE_ERROR_ARGUMENT;
}

/* ---- Matched flows ---- */

static struct blm_flow_key flow_key(const struct blm_layer *layer) {
    return layer->fragment == BLM_LATER_FRAGMENT ? blm_datagram_key(layer)
                                                 : blm_tuple_key(layer, true);
}

/* Passes a packet's verdict on to the rest of each datagram that it begins. */
static void mark_fragments(bloomline_tracker *tracker, const struct blm_packet *packet,
                           struct flow verdict) {
    for (uint32_t i = 0; i < packet->depth; i++) {
        if (packet->layers[i].fragment != BLM_FIRST_FRAGMENT) continue;
        const struct blm_flow_key key = blm_datagram_key(&packet->layers[i]);
        if (verdict.cause.entry) {
            *(struct flow *)blm_put_flow(tracker->flows, &key, NULL) = verdict;
        } else {
            void *earlier = blm_find_flow(tracker->flows, &key);
            if (earlier) bloomline_flow_table_remove(tracker->flows, earlier);
        }
    }
}

void blm_tracker_mark(bloomline_tracker *tracker, const struct blm_packet *packet, uint64_t time,
                      struct blm_cause cause) {
    const struct blm_flow_key key = flow_key(blm_innermost(packet));
    const struct flow verdict = {cause, time};
    *(struct flow *)blm_put_flow(tracker->flows, &key, NULL) = verdict;
    mark_fragments(tracker, packet, verdict);
}

static bool has_ended(const bloomline_tracker *tracker, const struct flow *flow,
                      const struct blm_layer *layer, uint64_t time) {
    if (layer->protocol == BLM_TCP && layer->transport)
        return blm_opens_connection(layer->tcp_flags);
    return time > flow->time && time - flow->time > tracker->store.idle_time;
}

struct blm_cause blm_tracker_recall(bloomline_tracker *tracker, const struct blm_packet *packet,
                                    uint64_t time) {
    const struct blm_layer *layer = blm_innermost(packet);
    const struct blm_flow_key key = flow_key(layer);
    struct flow *flow = blm_find_flow(tracker->flows, &key);
    struct flow verdict = {.time = time};
    if (flow && has_ended(tracker, flow, layer, time)) {
        bloomline_flow_table_remove(tracker->flows, flow);
    } else if (flow) {
        flow->time = blm_max(flow->time, time);
        verdict.cause = flow->cause;
    }
    mark_fragments(tracker, packet, verdict);
    return verdict.cause;
}
