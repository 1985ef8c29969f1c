#include "net/packet/track/streams.h"

/* ---- TCP ---- */

struct segment {
    struct blm_flow_key key;
    uint32_t gate;
    uint32_t sequence; /* of its data */
    struct blm_slice data;
    bool opens, is_cut, on_dns_port;
    const struct blm_reading *alone;
};

static uint32_t sequence_of(const struct blm_layer *layer) {
    return blm_big32(layer->transport + BLM_TCP_SEQUENCE_AT) + !!(layer->tcp_flags & BLM_TCP_SYN);
}

static struct blm_message *begin(struct blm_store *store, const struct segment *segment,
                                 uint32_t sequence) {
    struct blm_message *message = blm_add_message(store, &segment->key, segment->gate);
    blm_stream_start(&message->stream, sequence);
    blm_reader_start_tcp(&message->stream.reader, segment->on_dns_port);
    message->held.first = sequence;
    if (sequence == segment->sequence && segment->alone->used)
        blm_stream_resume_http(&message->stream, segment->alone->used, segment->alone->http);
    return message;
}

/* Whether the segment is of an earlier message of this connection: resent, or overtaken. */
static bool precedes(const struct segment *segment, const struct blm_message *message) {
    enum { FURTHEST_RESENT = 1 << 24 };
    return !segment->opens && message->held.first - segment->sequence - 1 < FURTHEST_RESENT;
}

/* Whether the segment starts afresh: in a new connection, or after bytes that the capture lost. */
static bool outdates(const struct segment *segment, const struct blm_message *message) {
    const struct blm_stream *stream = &message->stream;
    const uint32_t first = message->held.first;
    const uint32_t at = segment->sequence - first, read = stream->window.start - first;
    if (segment->opens) return at != 0 || stream->progress == BLM_FOLLOWING;
    if (!(segment->alone->findings & BLM_GOES_ON)) return false;
    if (precedes(segment, message) && (stream->progress == BLM_AWAITING || stream->window.reach))
        return false;
    if (at >= read && at - read >= BLM_WINDOW)
        return first - segment->sequence > BLM_WINDOW || segment->alone->findings & BLM_SURELY;
    return segment->alone->findings & BLM_SURELY && stream->reader.protocol != BLM_TLS &&
           at > read + stream->window.ready;
}

/* The message may be gone afterwards, so `progress` gets where it stood. */
static unsigned feed(struct blm_store *store, struct blm_message *message, uint32_t sequence,
                     struct blm_slice bytes, bool cut, const struct blm_field_sink *sink,
                     enum blm_progress *progress) {
    struct blm_stream *stream = &message->stream;
    const bool was_overrun = stream->overrun;
    blm_stream_add(stream, &store->pool, sequence, bytes, sink);
    *progress = stream->progress;
    const bool has_begun =
        stream->reader.protocol != BLM_UNKNOWN || stream->progress != BLM_BETWEEN;
    const bool is_idle = stream->progress == BLM_BETWEEN && !stream->window.reach;
    unsigned findings = has_begun ? blm_findings_of(stream->progress, cut) : cut ? BLM_UNREAD : 0;
    if (stream->overrun && !was_overrun && stream->progress == BLM_AWAITING) findings |= BLM_UNREAD;
    if (message->has_lost_part) findings |= BLM_UNREAD;
    if (is_idle) blm_expect_message(store, &message->key, message->held.gate, stream->window.start);
    if (is_idle || blm_stream_has_ended(stream) ||
        (stream->overrun && stream->progress != BLM_AWAITING))
        blm_drop_message(store, message);
    return findings;
}

static unsigned feed_segment(struct blm_store *store, struct blm_message *message,
                             const struct segment *segment, const struct blm_field_sink *sink,
                             enum blm_progress *progress) {
    return feed(store, message, segment->sequence, segment->data, segment->is_cut, sink, progress);
}

/* For a segment of a connection that has no message under way. */
static unsigned add_between_messages(struct blm_store *store, const struct segment *segment,
                                     bool is_unread, const struct blm_field_sink *sink) {
    const uint32_t end = segment->sequence + (uint32_t)segment->data.size;
    if (segment->opens && !segment->data.size) {
        blm_expect_message(store, &segment->key, segment->gate, end);
        return segment->alone->findings;
    }
    struct blm_held *connection = blm_gate_is_open(store, segment->gate)
                                      ? blm_find_flow(store->connections, &segment->key)
                                      : NULL;
    const uint32_t expected = connection ? connection->first : 0;
    const bool is_early = connection && segment->sequence - expected - 1 < BLM_WINDOW &&
                          !(segment->alone->findings & BLM_SURELY);
    enum blm_progress progress;
    if (is_early || segment->alone->findings & BLM_GOES_ON) {
        if (connection) blm_drop_connection(store, connection);
        struct blm_message *message =
            begin(store, segment, is_early ? expected : segment->sequence);
        /* Its rest may have overtaken it, while there was no room to know. */
        message->has_lost_part =
            is_unread || (!connection && blm_has_lost_connections(&store->losses));
        return feed_segment(store, message, segment, sink, &progress);
    }
    const bool is_resent = connection && expected - end < BLM_WINDOW && !segment->opens;
    if (is_resent) return segment->alone->findings;
    /* A stray segment says nothing of what starts at the expected place. */
    const bool is_expected = expected - segment->sequence <= segment->data.size;
    if (segment->alone->findings & BLM_AT_BOUNDARY)
        blm_expect_message(store, &segment->key, segment->gate, end);
    else if (connection && (segment->opens || is_expected))
        blm_drop_connection(store, connection);
    return segment->alone->findings;
}

static unsigned add_segment(struct blm_store *store, const struct segment *segment,
                            const struct blm_field_sink *sink) {
    struct blm_message *message =
        blm_gate_is_open(store, segment->gate) ? blm_find_message(store, &segment->key) : NULL;
    bool is_unread =
        blm_stretch_is_lost(&store->losses, &segment->key, segment->sequence, segment->data.size);
    if (message && outdates(segment, message)) {
        is_unread |= !segment->opens && message->stream.progress == BLM_AWAITING &&
                     segment->sequence - message->stream.window.start < BLM_WINDOW;
        blm_drop_message(store, message);
    } else if (message) {
        if (segment->opens && !segment->data.size) return segment->alone->findings;
        message->has_lost_part |= is_unread;
        /* Only one message of a connection is followed. */
        is_unread |= precedes(segment, message) && segment->alone->findings & BLM_UNFINISHED;
        enum blm_progress progress;
        const unsigned findings = feed_segment(store, message, segment, sink, &progress);
        /* A stream that lost its way must not hide the start of a new message. */
        if (progress != BLM_FOREIGN || !(segment->alone->findings & BLM_SURELY))
            return findings | (is_unread ? BLM_UNREAD : 0);
    }
    return add_between_messages(store, segment, is_unread, sink) | (is_unread ? BLM_UNREAD : 0);
}

/* ---- Segments in IP fragments ----
 * The first fragment says where the later ones belong. One that comes before it is not kept, but
 * leaves a mark among the connections, so that the first knows of the gap. */

static unsigned await_fragments(struct blm_store *store, const struct blm_packet *packet,
                                const struct segment *segment) {
    const struct blm_layer *layer = blm_innermost(packet);
    while (layer->fragment == BLM_WHOLE) layer--;
    const struct blm_flow_key key = blm_datagram_key(layer);
    struct blm_held *mark = blm_find_flow(store->connections, &key);
    if (mark) {
        blm_drop_connection(store, mark);
        return BLM_UNREAD;
    }
    const uint32_t headers = (uint32_t)(blm_front(&packet->payload) - blm_front(&packet->fragment));
    blm_add_message(store, &key, BLM_NO_GATE)->fragments =
        (struct blm_fragments){segment->key, segment->sequence - headers};
    return blm_has_lost_connections(&store->losses) ? BLM_UNREAD : 0;
}

static unsigned add_fragment(struct blm_store *store, const struct blm_packet *packet,
                             const struct blm_field_sink *sink) {
    const struct blm_layer *layer = blm_innermost(packet);
    const struct blm_flow_key key = blm_datagram_key(layer);
    struct blm_message *datagram = blm_find_message(store, &key);
    if (!datagram) {
        blm_expect_message(store, &key, BLM_NO_GATE, 0);
        return blm_stretch_is_lost(&store->losses, &key, 0, 1) ? BLM_UNREAD : 0;
    }
    const struct blm_fragments *fragments = &datagram->fragments;
    const uint32_t sequence = fragments->sequence + layer->fragment_offset;
    struct blm_message *message = blm_find_message(store, &fragments->stream);
    if (!message)
        return blm_stretch_is_lost(&store->losses, &fragments->stream, sequence, 1) ? BLM_UNREAD
                                                                                    : 0;
    if (!packet->fragment.data) return BLM_UNREAD;
    enum blm_progress progress;
    const unsigned findings =
        feed(store, message, sequence, packet->fragment, false, sink, &progress);
    if (progress != BLM_AWAITING) blm_finish_message(store, datagram);
    return findings;
}

/* ---- QUIC ---- */

/* One socket can carry several connections, which the client's own ID tells apart. */
static struct blm_flow_key connection_key(const struct blm_layer *layer,
                                          struct blm_slice client_id) {
    struct blm_flow_key key = blm_tuple_key(layer, true);
    const uint16_t hash = (uint16_t)bloomline_hash(client_id.data, client_id.size, 0);
    memcpy(key.bytes + key.size, &hash, sizeof hash);
    key.size += sizeof hash;
    return key;
}

/* An Initial that does not open is a server's, or follows one that we missed. */
static unsigned judge_sealed(struct blm_store *store, const struct blm_layer *layer,
                             const struct blm_initial *initial) {
    const bool to_server = blm_big16(layer->transport + 2) < blm_big16(layer->transport);
    if (!to_server) return 0;
    const struct blm_flow_key key = connection_key(layer, initial->destination);
    return blm_find_message(store, &key) ? 0 : BLM_UNREAD;
}

/* A connection stays after its name is read, for its keys, but is the first to make room. */
static unsigned add_datagram(struct blm_store *store, const struct blm_packet *packet,
                             const struct blm_field_sink *sink) {
    struct blm_initial first;
    if (blm_quic_survey(packet, &first) != BLM_GOES_ON) return 0;
    const struct blm_layer *layer = blm_innermost(packet);
    const struct blm_flow_key key = connection_key(layer, first.source);
    struct blm_message *message = blm_find_flow(store->messages, &key);
    struct blm_stream fresh = {0};
    struct blm_quic_connection connection = {.stream = message ? &message->stream : &fresh,
                                             .pool = &store->pool};
    if (message) connection.keys = message->keys;
    unsigned findings = blm_quic_read(packet, &connection, sink);
    if (!(findings & BLM_SERVER_NAMED) && !(message && message->is_done) &&
        blm_stretch_is_lost(&store->losses, &key, 0, 1))
        findings |= BLM_UNREAD;
    if (!connection.keys.version)
        return findings | (findings & BLM_SEALED ? judge_sealed(store, layer, &first) : 0);
    if (!message) {
        message = blm_add_message(store, &key, BLM_NO_GATE);
        message->stream = fresh;
    }
    message->keys = connection.keys;
    message->held.used = store->now;
    message->is_done = false;
    if (blm_stream_has_ended(&message->stream)) blm_finish_message(store, message);
    return findings;
}

unsigned blm_streams_add(struct blm_store *store, const struct blm_packet *packet,
                         const struct blm_reading *alone, uint64_t time,
                         struct blm_field_sink *sink) {
    const struct blm_layer *layer = blm_innermost(packet);
    sink->depth = packet->depth - 1;
    blm_store_prepare(store, time);
    if (layer->fragment == BLM_LATER_FRAGMENT) return add_fragment(store, packet, sink);
    if (!packet->payload.data) return 0;
    if (layer->protocol != BLM_TCP) return add_datagram(store, packet, sink);
    const struct segment segment = {
        .key = blm_tuple_key(layer, false),
        .gate = blm_gate_of_layer(store, layer),
        .sequence = sequence_of(layer),
        .data = packet->payload,
        .opens = blm_opens_connection(layer->tcp_flags),
        .is_cut = packet->missing && !blm_segment_goes_on(packet),
        .on_dns_port = blm_has_dns_port(layer->transport),
        .alone = alone,
    };
    const unsigned findings = add_segment(store, &segment, sink);
    return findings & BLM_UNFINISHED && blm_segment_goes_on(packet)
               ? findings | await_fragments(store, packet, &segment)
               : findings;
}
