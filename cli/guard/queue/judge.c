#include "guard/queue/judge.h"

#include "common/clock.h"

_Static_assert(QUEUE_BURST <= 64, "a burst's bitmap is one word");

enum { DEFAULT_FLOWS = 1 << 18 };
enum { DNS_FIELDS = BLOOMLINE_FIELD_DNS | BLOOMLINE_FIELD_ANSWER };

/* The library matches the whole burst first. Then the packets meet the flows one by one, so that a
 * hit stops the later packets of its burst and not the earlier. */
struct session {
    struct judge *judge;
    const struct guard_settings *settings;
    struct queue_burst *burst;
    struct moment now;
    uint64_t matched, undecoded, not_ip, blocked; /* bitmaps */
    uint8_t tuples[QUEUE_BURST * BLOOMLINE_FLOW_IPV6_SIZE];
    int32_t tuple_offsets[QUEUE_BURST + 1];
    bloomline_headers headers[QUEUE_BURST];
    bloomline_field *names[QUEUE_BURST];    /* copies, or NULL */
    bloomline_packet_hit hits[QUEUE_BURST]; /* of the matched packets, with copies of the fields */
    uint32_t kinds[QUEUE_BURST];            /* of the blocked packets' fields; 0 for a flow */
};

bloomline_status judge_init(struct judge *judge, struct guard *guard) {
    const struct guard_settings *settings = guard->settings;
    judge->guard = guard;
    bloomline_tracker_options options = BLOOMLINE_TRACKER_OPTIONS_INIT;
    options.max_hellos = settings->max_messages;
    const bloomline_status status = bloomline_tracker_create(&judge->tracker, &options);
    if (status) return status;
    return flows_init(&judge->flows, settings->max_flows ? settings->max_flows : DEFAULT_FLOWS);
}

void judge_destroy(struct judge *judge) {
    bloomline_tracker_free(judge->tracker);
    flows_destroy(&judge->flows);
}

struct moment moment_of(const struct guard *guard) {
    return (struct moment){guard->list.blocklist, guard->overrides, guard->new_ban,
                           guard->generation, milliseconds_on(CLOCK_MONOTONIC_COARSE)};
}

static struct packet packet_at(const struct session *session, size_t index) {
    const int32_t *ends = &session->tuple_offsets[index];
    return (struct packet){session->burst->packets[index],
                           session->burst->sizes[index],
                           session->headers[index],
                           {session->tuples + ends[0], (size_t)(ends[1] - ends[0])}};
}

/* ---- Matching ---- */

/* Only the server is kept, since a ban cannot be a URL. */
static void take_name(void *context, size_t index, const bloomline_field *field) {
    struct session *session = context;
    bloomline_field server = *field;
    server.path_size = 0;
    free(session->names[index]);
    session->names[index] = cause_copy(&server);
}

static void take_hit(void *context, const bloomline_packet_hit *hit) {
    struct session *session = context;
    if (session->hits[hit->index].field) return;
    session->hits[hit->index] = *hit;
    session->hits[hit->index].field = cause_copy(hit->field);
}

/* A tracker must see each packet once, so a name in pieces is left to its flow's next packet. */
static void match_new_ban(struct session *session, const bloomline_burst *burst) {
    bloomline_match_options options = BLOOMLINE_MATCH_OPTIONS_INIT;
    options.fields = session->settings->fields;
    options.overrides = session->now.overrides;
    options.on_hit = take_hit;
    options.context = session;
    uint64_t matched;
    if (!bloomline_match_burst(session->now.new_ban, burst, &matched, &options))
        session->matched |= matched;
}

static void match(struct session *session) {
    const struct queue_burst *packets = session->burst;
    uint64_t times[QUEUE_BURST];
    for (size_t i = 0; i < packets->count; i++) {
        times[i] = session->now.milliseconds * 1000000;
        session->names[i] = NULL;
        session->hits[i] = (bloomline_packet_hit){.index = i, .blocklist = session->now.list};
    }
    bloomline_burst burst = BLOOMLINE_BURST_INIT;
    burst.packets = packets->packets;
    burst.sizes = packets->sizes;
    burst.count = packets->count;
    burst.times = times;
    bloomline_match_options options = BLOOMLINE_MATCH_OPTIONS_INIT;
    options.fields = session->settings->fields;
    options.tracker = session->judge->tracker;
    options.overrides = session->now.overrides;
    options.undecoded = &session->undecoded;
    options.not_ip = &session->not_ip;
    options.tuples = session->tuples;
    options.tuple_offsets = session->tuple_offsets;
    options.headers = session->headers;
    options.flow_flags = BLOOMLINE_FLOW_BIDIRECTIONAL;
    options.on_name = take_name;
    options.on_hit = take_hit;
    options.context = session;
    if (!bloomline_match_burst(session->now.list, &burst, &session->matched, &options)) {
        if (session->now.new_ban) match_new_ban(session, &burst);
        return;
    }
    session->matched = session->not_ip = 0;
    session->undecoded = UINT64_MAX;
    memset(session->tuple_offsets, 0, sizeof session->tuple_offsets);
    memset(session->headers, 0, sizeof session->headers);
}

/* ---- Verdicts ---- */

/* Each DNS datagram stands alone, since a client may send all its queries from one port. A listed
 * address is in every packet of its flow, so a flood from such addresses takes no room. */
static bool blocks_flow(const struct session *session, const struct packet *packet, uint32_t kind) {
    const uint64_t fields = session->settings->fields;
    const bool sees_both_sides = !fields || !(~fields & BLOOMLINE_FIELDS_ADDRESSES);
    return kind && !(kind & DNS_FIELDS && !is_tcp(packet)) &&
           !(kind & BLOOMLINE_FIELDS_ADDRESSES && sees_both_sides);
}

static size_t slot_of(const struct guard *guard, const bloomline_packet_hit *hit) {
    if (hit->blocklist != guard->list.blocklist) return RULES_SLOT;
    const size_t list = bloomline_blocklist_entry_list_index(hit->blocklist, hit->entry);
    return list == SIZE_MAX ? UNKNOWN_SLOT : guard->list.slots[list];
}

static void block(struct session *session, const struct packet *packet,
                  const bloomline_packet_hit *hit) {
    struct judge *judge = session->judge;
    const uint32_t kind = hit->field ? hit->field->kind : 0;
    if (blocks_flow(session, packet, kind)) flows_block(&judge->flows, packet, hit, &session->now);
    session->blocked |= UINT64_C(1) << hit->index;
    session->kinds[hit->index] = kind;
    session->burst->about[hit->index].drop = !session->settings->dry_run;
    judge->counts.hits++;
    judge->hits[slot_of(judge->guard, hit)][column_of(kind)]++;
    hit_log_add(judge->guard->log, packet->bytes, packet->size, BLOOMLINE_LINK_ETHERNET, hit);
}

/* The kernel does not say where the datagrams of an offloaded packet end, so only the first of
 * several DNS messages was read. */
static bool hides_messages(const struct queued *about, const struct packet *packet) {
    return about->offloaded && !is_tcp(packet) && is_name_service(packet);
}

static void judge_packet(struct session *session, size_t index) {
    struct judge *judge = session->judge;
    const struct packet packet = packet_at(session, index);
    struct queued *about = &session->burst->about[index];
    bloomline_packet_hit hit = session->hits[index];
    judge->counts.packets++;
    flows_see(&judge->flows, &packet, session->names[index], &session->now);
    if (session->matched >> index & 1 ||
        flows_find_hit(&judge->flows, &packet, &session->now, &hit)) {
        block(session, &packet, &hit);
        free((void *)session->hits[index].field);
        return;
    }
    if (session->undecoded >> index & 1 || hides_messages(about, &packet)) {
        judge->counts.undecoded++;
        about->drop = session->settings->drop_undecoded;
    } else {
        judge->counts.not_ip += session->not_ip >> index & 1;
    }
    if (session->settings->mark && !about->drop && flows_clear(&judge->flows, &packet))
        about->add_to_mark = session->settings->mark;
}

/* ---- Telling the ends ---- */

static bool build_for_sender(struct reply *out, const struct packet *packet, uint64_t kind) {
    if (is_tcp(packet)) return build_reset(out, packet, SENDER);
    if (kind & DNS_FIELDS) return build_dns_error(out, packet, SENDER, DNS_NXDOMAIN);
    /* It is the server that is listed, and the name may well exist. */
    if (kind == BLOOMLINE_FIELD_DESTINATION && is_name_service(packet))
        return build_dns_error(out, packet, SENDER, DNS_REFUSED);
    return kind == BLOOMLINE_FIELD_SNI && build_unreachable(out, packet);
}

/* Nothing passes from or to a listed address, not even a reset. */
static bool build_for_receiver(struct reply *out, const struct packet *packet, uint64_t kind) {
    if (!kind || kind & BLOOMLINE_FIELDS_ADDRESSES) return false;
    if (is_tcp(packet)) return build_reset(out, packet, RECEIVER);
    return kind & DNS_FIELDS && build_dns_error(out, packet, RECEIVER, DNS_NXDOMAIN);
}

/* What is for the receiver takes the packet's place, and so goes through the same NAT. The kernel
 * keeps what it knows of a packet's layout, so only a plain one can be replaced. */
static void tell_ends(const struct session *session, struct replier *replier, size_t index) {
    const struct packet packet = packet_at(session, index);
    if (!packet.at.payload || packet.at.ip != ETHERNET_HEADER) return;
    struct queued *about = &session->burst->about[index];
    struct reply *reply = &replier->replacements[index];
    if (build_for_sender(reply, &packet, session->kinds[index]))
        sender_send_back(&replier->sender, reply, &packet, &about->arrival);
    if (!build_for_receiver(reply, &packet, session->kinds[index])) return;
    if (!packet.at.flags && !about->offloaded) {
        about->replacement = reply;
        about->drop = false;
    } else {
        sender_send_onward(&replier->sender, reply, &packet);
    }
}

static bool is_our_reply(const struct queued *about) {
    return about->mark == SENDER_MARK;
}

void judge_burst(struct judge *judge, struct replier *replier, struct queue_burst *burst) {
    struct guard *guard = judge->guard;
    for (size_t i = 0; i < burst->count; i++)
        if (is_our_reply(&burst->about[i])) burst->sizes[i] = 0;
    struct session session; /* too large to clear */
    session.judge = judge;
    session.settings = guard->settings;
    session.burst = burst;
    session.blocked = 0;
    pthread_mutex_lock(&guard->lock);
    session.now = moment_of(guard);
    match(&session);
    for (size_t i = 0; i < burst->count; i++)
        if (!is_our_reply(&burst->about[i])) judge_packet(&session, i);
    pthread_mutex_unlock(&guard->lock);
    for (size_t i = 0; tells_clients(guard->settings) && i < burst->count; i++)
        if (session.blocked >> i & 1) tell_ends(&session, replier, i);
}
