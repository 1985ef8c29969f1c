/* Matches a burst. Each group is looked up as a batch; then the few packets that must be explained
 * or tracked are taken again, one by one and in order. */
#include "net/packet/burst.h"
#include "net/packet/match/gather.h"
#include "net/packet/names/fields.h"
#include "net/packet/track/tracker.h"
#include "support/bitmap.h"

/* Where bursts have no times, what a tracker has lost still needs a clock to age by. */
enum { NANOSECONDS_A_PACKET = 1000 };

struct call {
    struct blm_job job;
    const bloomline_match_options *options;
    bloomline_flow_table *flows; /* the tracker's, if it follows them */
    bloomline_burst burst_room;
    bloomline_match_options options_room;
};

/* The search for a packet's first listed field. */
struct search {
    const struct call *call;
    size_t index;
    struct blm_cause cause;
    bloomline_field_kind kind;
};

static void report(const struct search *search, const bloomline_field *field) {
    const bloomline_match_options *options = search->call->options;
    const bloomline_packet_hit hit = {search->index, field, search->cause.entry,
                                      search->call->job.lists.each[!search->cause.is_override]};
    if (options->on_hit) options->on_hit(options->context, &hit);
}

static void try_field(void *context, const bloomline_field *field) {
    struct search *search = context;
    const bloomline_match_options *options = search->call->options;
    if (search->cause.entry) return;
    if (options->on_name && field->kind & (BLOOMLINE_FIELD_SNI | BLOOMLINE_FIELD_HTTP))
        options->on_name(options->context, search->index, field);
    search->cause = blm_field_cause(search->call->job.lists, field);
    search->kind = field->kind;
    if (search->cause.entry) report(search, field);
}

/* If both sides are looked at, a listed address is in every packet of its flow. Leaving such flows
 * out keeps a port scan from crowding the table. */
static bool flow_matches_by_itself(const struct search *search, const struct blm_packet *packet) {
    return search->kind & BLOOMLINE_FIELDS_ADDRESSES && packet->depth == 1 &&
           (search->call->job.kinds & BLOOMLINE_FIELDS_ADDRESSES) == BLOOMLINE_FIELDS_ADDRESSES;
}

static void follow_flow(struct search *search, const struct blm_packet *packet) {
    const struct call *call = search->call;
    const uint64_t time = call->job.burst->times ? call->job.burst->times[search->index] : 0;
    if (!search->cause.entry) {
        search->cause = blm_tracker_recall(call->options->tracker, packet, time);
        if (search->cause.entry) report(search, NULL);
    } else if (!flow_matches_by_itself(search, packet)) {
        blm_tracker_mark(call->options->tracker, packet, time, search->cause);
    }
}

static uint64_t stream_time(const struct call *call, size_t index) {
    const uint64_t *times = call->job.burst->times;
    return times ? times[index] : (call->options->tracker->packets + index) * NANOSECONDS_A_PACKET;
}

/* The packets whose own fields must be gone through again. */
static uint64_t to_explain(const struct call *call, const struct blm_verdicts *verdicts) {
    return (call->options->on_hit || call->flows ? verdicts->matched : verdicts->doubtful) |
           (call->options->on_name ? verdicts->named : 0);
}

static void revisit_packet(const struct call *call, const struct blm_group *group,
                           struct blm_verdicts *verdicts, size_t offset, bool for_streams) {
    const struct blm_job *job = &call->job;
    const uint64_t bit = UINT64_C(1) << offset;
    struct search search = {.call = call, .index = group->first + offset};
    struct blm_packet packet;
    blm_group_decode(&packet, group, offset);
    if (!packet.depth) return;
    struct blm_field_sink sink = {try_field, &search, job->kinds, 0};
    if (to_explain(call, verdicts) & bit) {
        if (verdicts->matched & bit) blm_visit_addresses(&packet, sink);
        struct blm_reading again;
        if (!search.cause.entry) blm_visit_payload(&packet, &sink, job->store ? &again : NULL);
        verdicts->matched &= ~bit;
    }
    if (for_streams) {
        static const struct blm_reading unread;
        verdicts->unfinished &= ~bit;
        blm_verdicts_add(
            verdicts, offset,
            blm_streams_add(job->store, &packet,
                            verdicts->read & bit ? &verdicts->readings[offset] : &unread,
                            stream_time(call, search.index), &sink));
    }
    if (call->flows) follow_flow(&search, &packet);
    if (search.cause.entry) verdicts->matched |= bit;
}

/* The set of the segments that the streams wait for, as things stand. */
static uint64_t find_awaited(const struct blm_store *store, const struct blm_sifted *sifted,
                             uint64_t segments) {
    if (blm_has_lost_stretches(&store->losses)) return segments;
    uint64_t awaited = 0;
    BLM_FOR_EACH_PACKET(i, segments)
    awaited |= (uint64_t)blm_gate_is_open(store, sifted->gates[i]) << i;
    return awaited;
}

/* What one packet leaves in the tracker bears on those after it. */
static void revisit_group(const struct call *call, const struct blm_group *group,
                          struct blm_verdicts *verdicts) {
    const struct blm_sifted *sifted = &group->sifted;
    const struct blm_store *store = call->job.store;
    const uint64_t explained = to_explain(call, verdicts);
    const uint64_t followed = store ? verdicts->for_streams | sifted->openers : 0;
    uint64_t awaited = 0, changes = store ? store->changes - 1 : 0;
    for (uint64_t left = sifted->plain | group->others; left;) {
        if (store && store->changes != changes) {
            changes = store->changes;
            awaited = find_awaited(store, sifted, sifted->segments & left & ~followed);
        }
        const bool has_flows = call->flows && bloomline_flow_table_count(call->flows);
        const uint64_t due = has_flows ? left : left & (explained | followed | awaited);
        if (!due) return;
        const size_t i = (size_t)__builtin_ctzll(due);
        revisit_packet(call, group, verdicts, i, (followed | awaited) >> i & 1);
        left &= ~UINT64_C(1) << i;
    }
}

static void store_word(uint64_t *bitmap, size_t first, uint64_t word) {
    if (bitmap) bitmap[first / 64] = word;
}

static void match_group(const struct call *call, uint64_t *bitmap, size_t first) {
    const bloomline_match_options *options = call->options;
    struct blm_group group;
    struct blm_verdicts verdicts;
    blm_gather(&verdicts, &group, &call->job, first);
    if (options->tracker || to_explain(call, &verdicts)) revisit_group(call, &group, &verdicts);
    store_word(bitmap, first, verdicts.matched);
    store_word(options->undecoded, first, verdicts.undecoded);
    store_word(options->not_ip, first, verdicts.not_ip);
    store_word(options->unfinished, first, verdicts.unfinished);
    store_word(options->server_named, first, verdicts.server_named);
}

static bloomline_status plan(struct call *call, const bloomline_blocklist *list,
                             const bloomline_burst *burst, const uint64_t *bitmap,
                             const bloomline_match_options *theirs) {
    struct blm_job *job = &call->job;
    const bloomline_status status = blm_burst_read(&job->burst, &call->burst_room, burst);
    if (status) return status;
    const bloomline_match_options *options = call->options =
        blm_struct_view(&call->options_room, sizeof call->options_room, theirs);
    if (!list || (job->burst->count && !bitmap) || !options || options->flow_flags > UINT32_MAX)
        return BLOOMLINE_ERROR_ARGUMENT;
    if (options->fields & ~(uint64_t)BLM_ALL_KINDS) return BLOOMLINE_ERROR_UNSUPPORTED;
    job->lists = (struct blm_lists){{options->overrides, list}};
    job->kinds = options->fields ? (uint32_t)options->fields : BLM_ALL_KINDS;
    job->reaches = job->passes_hosts = job->has_ranges = job->passes_ipv4 = 0;
    bool has_names = false;
    BLM_FOR_EACH_LIST(each, job->lists) {
        job->reaches |= (*each)->screen.reaches;
        job->passes_hosts |= (*each)->screen.passes_hosts;
        job->has_ranges |= (*each)->ranges[BLM_IPV4].count || (*each)->ranges[BLM_IPV6].count;
        job->passes_ipv4 |= (*each)->ranges[BLM_IPV4].count || (*each)->screen.is_off;
        has_names |= (*each)->header.names || (*each)->header.wildcard_names;
    }
    /* Of the fields that hold names, all but a question can be an address too. */
    if (!has_names) job->kinds &= ~(uint32_t)BLOOMLINE_FIELD_DNS;
    bloomline_tracker *tracker = options->tracker;
    job->store = tracker && job->kinds & BLM_PAYLOAD_KINDS ? &tracker->store : NULL;
    call->flows = tracker ? tracker->flows : NULL;
    job->wanted = (struct blm_descriptions){options->tuples, options->tuple_offsets,
                                            options->headers, (uint32_t)options->flow_flags};
    return blm_descriptions_start(&job->wanted, job->burst->count);
}

bloomline_status bloomline_match_burst(const bloomline_blocklist *blocklist,
                                       const bloomline_burst *burst, uint64_t *bitmap,
                                       const bloomline_match_options *options) {
    struct call call;
    const bloomline_status status = plan(&call, blocklist, burst, bitmap, options);
    const size_t count = call.job.burst->count;
    if (status) {
        if (bitmap) blm_bitmap_set_from(bitmap, 0, count);
        return status;
    }
    for (size_t first = 0; first < count; first += BLM_GROUP) match_group(&call, bitmap, first);
    if (call.options->tracker) call.options->tracker->packets += count;
    return BLOOMLINE_OK;
}
