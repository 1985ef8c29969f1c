#include "guard/queue/flows.h"

#include <stdlib.h>

#include "guard/queue/clearing.h"

enum { IDLE_MILLISECONDS = 120000 };

/* The value of either table. */
struct flow {
    bloomline_field *cause; /* a blocked flow without one stays blocked */
    uint64_t generation;    /* of the lists that were last asked about the cause */
    union {
        struct {
            bloomline_entry_id entry;
            const bloomline_blocklist *blocklist; /* it lasts as long as the generation */
            uint64_t seen;
            bool ends_when_idle;
        } blocked;
        struct {
            struct clearing clearing;
            bool is_closing;
        } running;
    };
};

/* ---- The tables ---- */

static bool is_long_idle(const struct flow *flow, uint64_t milliseconds) {
    return milliseconds > flow->blocked.seen + IDLE_MILLISECONDS;
}

static bool forget_blocked(void *context, void *value) {
    free(((struct flow *)value)->cause);
    return !is_long_idle(value, ((const struct flows *)context)->milliseconds);
}

/* We do not see the end of a flow that has left the queue, so this is how most of them go. */
static bool forget_running(void *context, void *value) {
    (void)context;
    free(((struct flow *)value)->cause);
    return false;
}

bloomline_status flows_init(struct flows *flows, uint64_t room) {
    *flows = (struct flows){0};
    bloomline_flow_table_options options = BLOOMLINE_FLOW_TABLE_OPTIONS_INIT;
    options.room = room;
    options.value_size = sizeof(struct flow);
    options.on_forget = forget_blocked;
    options.context = flows;
    const bloomline_status status = bloomline_flow_table_create(&flows->blocked, &options);
    options.on_forget = forget_running;
    return status ? status : bloomline_flow_table_create(&flows->running, &options);
}

static void drop(bloomline_flow_table *table, struct flow *flow) {
    if (!flow) return;
    free(flow->cause);
    bloomline_flow_table_remove(table, flow);
}

static void destroy(bloomline_flow_table *table) {
    while (table && bloomline_flow_table_count(table))
        drop(table, bloomline_flow_table_idlest(table));
    bloomline_flow_table_free(table);
}

void flows_destroy(struct flows *flows) {
    destroy(flows->blocked);
    destroy(flows->running);
}

static struct flow *find(bloomline_flow_table *table, struct blm_slice key) {
    return bloomline_flow_table_count(table) ? bloomline_flow_table_find(table, key.data, key.size)
                                             : NULL;
}

static struct flow *put(bloomline_flow_table *table, struct blm_slice key) {
    return bloomline_flow_table_put(table, key.data, key.size, NULL);
}

/* ---- Hits ---- */

static void set_cause(struct flow *flow, bloomline_field *cause, const struct moment *now) {
    free(flow->cause);
    flow->cause = cause;
    flow->generation = now->generation;
}

void flows_see(struct flows *flows, const struct packet *packet, bloomline_field *name,
               const struct moment *now) {
    if (opens_connection(packet)) {
        drop(flows->blocked, find(flows->blocked, packet->flow));
        drop(flows->running, find(flows->running, packet->flow));
    }
    if (name && packet->at.transport && cause_is_short(name))
        set_cause(put(flows->running, packet->flow), name, now);
    else
        free(name);
}

void flows_block(struct flows *flows, const struct packet *packet, const bloomline_packet_hit *hit,
                 const struct moment *now) {
    if (!packet->at.transport) return;
    flows->milliseconds = now->milliseconds;
    struct flow *flow = put(flows->blocked, packet->flow);
    set_cause(flow, cause_is_short(hit->field) ? cause_copy(hit->field) : NULL, now);
    flow->blocked.entry = hit->entry;
    flow->blocked.seen = now->milliseconds;
    flow->blocked.blocklist = hit->blocklist;
    flow->blocked.ends_when_idle = !is_tcp(packet) || in_tunnel(packet);
}

static bool is_still_blocked(struct flow *flow, const struct moment *now) {
    if (flow->blocked.ends_when_idle && is_long_idle(flow, now->milliseconds)) return false;
    flow->blocked.seen = now->milliseconds;
    if (flow->generation == now->generation) return true;
    flow->generation = now->generation;
    bloomline_packet_hit hit = {.blocklist = now->list};
    if (flow->cause && !cause_is_listed(flow->cause, now, &hit)) return false;
    flow->blocked.entry = hit.entry;
    flow->blocked.blocklist = hit.blocklist;
    return true;
}

/* The generation stays old for a listed server, so that a forgotten hit is found again. */
static bool has_listed_server(struct flow *flow, const struct moment *now,
                              bloomline_packet_hit *hit) {
    if (!flow->cause || flow->generation == now->generation) return false;
    if (cause_is_listed(flow->cause, now, hit)) return true;
    flow->generation = now->generation;
    return false;
}

static void note_closing(struct flows *flows, struct flow *flow, const struct packet *packet) {
    flow->running.is_closing |= (packet->at.tcp_flags & (TCP_FLAG_FIN | TCP_FLAG_RST)) != 0;
    if (flow->running.is_closing) bloomline_flow_table_demote(flows->running, flow);
}

bool flows_find_hit(struct flows *flows, const struct packet *packet, const struct moment *now,
                    bloomline_packet_hit *hit) {
    if (!packet->at.transport) return false;
    struct flow *flow = find(flows->blocked, packet->flow);
    if (flow && is_still_blocked(flow, now)) {
        hit->entry = flow->blocked.entry;
        hit->blocklist = flow->blocked.blocklist;
        return true;
    }
    drop(flows->blocked, flow);
    flow = find(flows->running, packet->flow);
    if (!flow) return false;
    note_closing(flows, flow, packet);
    if (!has_listed_server(flow, now, hit)) return false;
    hit->field = flow->cause;
    return true;
}

/* ---- Leaving the queue ---- */

bool flows_clear(struct flows *flows, const struct packet *packet) {
    if (in_tunnel(packet)) {
        uint8_t outer[BLOOMLINE_FLOW_IPV6_SIZE];
        const size_t size =
            bloomline_packet_flow(packet->bytes, packet->size, BLOOMLINE_LINK_ETHERNET,
                                  BLOOMLINE_FLOW_BIDIRECTIONAL | BLOOMLINE_FLOW_OUTER, outer);
        put(flows->running, (struct blm_slice){outer, size})->running.clearing.stage = STAYING;
        return false;
    }
    if (!packet->at.payload || is_name_service(packet)) return false;
    struct flow *flow =
        (is_tcp(packet) && !opens_connection(packet) ? find : put)(flows->running, packet->flow);
    if (!flow) return false;
    note_closing(flows, flow, packet);
    return clearing_take(&flow->running.clearing, packet);
}

struct absent_flow flows_ask(struct flows *flows, struct blm_slice key, const struct moment *now) {
    struct flow *flow = find(flows->running, key);
    if (!flow) return (struct absent_flow){false, false};
    const enum stage stage = flow->running.clearing.stage;
    return (struct absent_flow){stage == CLEARED || stage == REQUESTS,
                                has_listed_server(flow, now, &(bloomline_packet_hit){0})};
}
