#include "net/packet/names/quic.h"

enum { PADDING = 0, PING = 1, ACK = 2, ACK_WITH_COUNTS = 3, CRYPTO = 6, CLOSE = 0x1C };

/* ---- Telling QUIC from other UDP ---- */

static bool has_https_port(const struct blm_packet *packet) {
    const uint8_t *ports = blm_innermost(packet)->transport;
    return blm_big16(ports) == BLM_PORT_HTTPS || blm_big16(ports + 2) == BLM_PORT_HTTPS;
}

/* Such as "Q046" and "T051". */
static bool is_google_version(const uint8_t *version) {
    return (version[0] == 'Q' || version[0] == 'T') && version[1] == '0' && version[2] >= '0' &&
           version[2] <= '9';
}

/* Drafts, Google's and Meta's versions, and those reserved to provoke a negotiation. */
static bool is_assigned_version(const uint8_t *version) {
    const uint32_t number = blm_big32(version);
    return number >> 8 == 0xFF0000 || number >> 8 == 0xFACEB0 ||
           (number & 0x0F0F0F0F) == 0x0A0A0A0A || is_google_version(version);
}

/* Any version may come, and random bytes look like one. So away from the HTTPS port a version that
 * nobody was given counts only in a datagram shaped like a client's first (RFC 8999). */
static bool is_unknown_version(const struct blm_packet *packet) {
    enum {
        LONG_HEADER = BLM_QUIC_LONG_HEADER | BLM_QUIC_FIXED_BIT,
        ID_AT = 6,
        SHORTEST_FIRST_ID = 8
    };
    const uint8_t *start = packet->payload.data;
    const size_t size = packet->payload.size;
    if (size >= BLM_GQUIC_VERSION_AT + 4 &&
        (start[0] == BLM_GQUIC_FLAGS || start[0] == BLM_GQUIC_OTHER_FLAGS))
        return start[BLM_GQUIC_VERSION_AT] == 'Q' &&
               is_google_version(start + BLM_GQUIC_VERSION_AT);
    if (size < ID_AT || (start[0] & LONG_HEADER) != LONG_HEADER) return false;
    const uint32_t version = blm_big32(start + 1);
    if (!version || version == BLM_QUIC_1 || version == BLM_QUIC_2 || version == BLM_QUIC_DRAFT_29)
        return false;
    const size_t id_size = start[ID_AT - 1];
    if (id_size > BLM_QUIC_LONGEST_ID)
        return id_size == BLM_GQUIC_ID_SIZES && is_google_version(start + 1);
    if (is_assigned_version(start + 1) || has_https_port(packet)) return true;
    return size + packet->missing >= BLM_QUIC_FIRST_DATAGRAM && id_size >= SHORTEST_FIRST_ID &&
           (size <= ID_AT + id_size || start[ID_AT + id_size] <= BLM_QUIC_LONGEST_ID);
}

/* Passes over other packets, and over the zeros that some clients pad a datagram with. */
static enum blm_quic_kind next_initial(struct blm_slice *rest, struct blm_initial *initial,
                                       bool is_first) {
    for (;; is_first = false) {
        while (!is_first && rest->size && !*blm_front(rest)) blm_take(rest, 1);
        const enum blm_quic_kind kind = blm_quic_take_packet(rest, initial);
        if (kind != BLM_QUIC_OTHER) return kind;
    }
}

unsigned blm_quic_survey(const struct blm_packet *packet, struct blm_initial *first) {
    struct blm_slice rest = packet->payload;
    if (!packet->missing && rest.size <= BLM_NAMELESS_DATAGRAM) return 0;
    switch (next_initial(&rest, first, true)) {
    case BLM_QUIC_INITIAL: /* one that is longer than its whole datagram is something else */
        return first->missing && !packet->missing ? 0 : BLM_GOES_ON;
    case BLM_QUIC_CUT:
        return packet->missing ? BLM_UNREAD : 0;
    default:
        return is_unknown_version(packet) ? BLM_UNREAD : 0;
    }
}

/* ---- Frames ---- */

struct crypto_frame {
    uint64_t offset;
    struct blm_slice data; /* as far as it was captured */
};

static bool skip_numbers(struct blm_slice *rest, uint64_t count) {
    for (uint64_t ignored; count; count--)
        if (!blm_quic_take_number(rest, &ignored)) return false;
    return true;
}

/* Moves past the next CRYPTO frame. Returns false at the end, or at what no Initial may hold. */
static bool next_crypto_frame(struct blm_slice *rest, struct crypto_frame *frame) {
    for (uint64_t type, count;;) {
        while (rest->size >= 8 && !blm_load64(rest->data)) blm_take(rest, 8);
        if (!blm_quic_take_number(rest, &type)) return false;
        switch (type) {
        case PADDING:
        case PING:
            break;
        case ACK:
        case ACK_WITH_COUNTS:
            if (!skip_numbers(rest, 2) || !blm_quic_take_number(rest, &count) ||
                !skip_numbers(rest, 1 + 2 * count + (type == ACK ? 0 : 3)))
                return false;
            break;
        case CLOSE:
            if (!skip_numbers(rest, 2) || !blm_quic_take_number(rest, &count) ||
                !blm_take(rest, count))
                return false;
            break;
        case CRYPTO:
            if (!blm_quic_take_number(rest, &frame->offset) || !blm_quic_take_number(rest, &count))
                return false;
            frame->data = blm_take_up_to(rest, count);
            return true;
        default:
            return false;
        }
    }
}

static void start_hello(struct blm_stream *stream) {
    blm_stream_start(stream, 0);
    blm_reader_start_quic(&stream->reader);
}

/* Returns the blm_finding bits that the frames earn. Once the name is known, a frame that sends
 * again any of the hello up to it names the server again: the first may have been dropped. */
static unsigned add_frames(struct blm_stream *stream, struct blm_page_pool *pool,
                           struct blm_slice frames) {
    uint64_t lowest = UINT64_MAX;
    stream->overrun = false;
    for (struct crypto_frame frame; next_crypto_frame(&frames, &frame);) {
        if (!frame.data.size) continue;
        lowest = blm_min(lowest, frame.offset);
        blm_stream_add(stream, pool, (uint32_t)blm_min(frame.offset, BLM_LONGEST_SKIP), frame.data,
                       NULL);
    }
    if (stream->progress == BLM_NAMED)
        return lowest < stream->reader.hello.message_read ? BLM_SERVER_NAMED : 0;
    if (stream->progress == BLM_FOREIGN) return 0;
    if (stream->progress == BLM_LOST || stream->overrun || frames.size) return BLM_UNREAD;
    return lowest == UINT64_MAX ? 0 : BLM_UNFINISHED;
}

/* ---- Datagrams ---- */

static bool come_from(const struct blm_quic_keys *keys, struct blm_slice id) {
    return keys->version && keys->id_size == id.size && memcmp(keys->id, id.data, id.size) == 0;
}

/* Later Initials go to the server's own ID under the first one's keys, in the same version or one
 * that the server chose. After a Retry, or for a new connection, the keys come from the new ID. */
static struct blm_slice open_initial(const struct blm_initial *initial,
                                     struct blm_quic_connection *connection, uint8_t *room) {
    struct blm_quic_keys *old = &connection->keys;
    if (old->version && (!initial->missing || come_from(old, initial->destination))) {
        const struct blm_quic_keys keys =
            old->version == initial->version
                ? *old
                : blm_quic_derive_keys(initial->version, (struct blm_slice){old->id, old->id_size});
        const struct blm_slice frames = blm_quic_open(initial, &keys, &old->next_number, room);
        if (frames.data || come_from(old, initial->destination)) return frames;
    }
    struct blm_quic_keys keys = blm_quic_derive_keys(initial->version, initial->destination);
    const struct blm_slice frames = blm_quic_open(initial, &keys, &keys.next_number, room);
    if (frames.data && !initial->missing) {
        connection->keys = keys;
        if (connection->stream) {
            blm_window_release(&connection->stream->window, connection->pool);
            start_hello(connection->stream);
        }
    }
    return frames;
}

/* Feeds the datagram to `alone`, a stream of its own, and to the connection's, so that a tracker
 * never hides a name. Not inlined, so that its buffers are off the stack while a name is looked up.
 */
__attribute__((noinline)) static unsigned read_initials(const struct blm_packet *packet,
                                                        struct blm_stream *alone,
                                                        struct blm_quic_connection *connection) {
    uint8_t room[BLM_QUIC_LONGEST_INITIAL];
    struct blm_page pages[BLM_WINDOW_PAGES];
    struct blm_page_pool pool = {.pages = pages, .count = BLM_WINDOW_PAGES};
    struct blm_slice rest = packet->payload;
    struct blm_initial initial;
    enum blm_quic_kind kind;
    unsigned findings = 0;
    for (bool is_first = true; (kind = next_initial(&rest, &initial, is_first)) == BLM_QUIC_INITIAL;
         is_first = false) {
        const struct blm_slice frames = open_initial(&initial, connection, room);
        if (!frames.data) {
            const bool too_long =
                initial.header.size + initial.sealed.size > BLM_QUIC_LONGEST_INITIAL;
            return findings | (initial.missing || too_long ? BLM_UNREAD : BLM_SEALED);
        }
        const unsigned own = add_frames(alone, &pool, frames);
        if (initial.missing) return findings | BLM_UNREAD;
        findings |=
            connection->stream ? add_frames(connection->stream, connection->pool, frames) : own;
    }
    return findings | (kind == BLM_QUIC_CUT && packet->missing ? BLM_UNREAD : 0);
}

unsigned blm_quic_read(const struct blm_packet *packet, struct blm_quic_connection *connection,
                       const struct blm_field_sink *sink) {
    struct blm_quic_connection untracked = {0};
    if (!connection) connection = &untracked;
    struct blm_stream alone;
    start_hello(&alone);
    const unsigned findings = read_initials(packet, &alone, connection);
    const struct blm_stream *named = alone.progress == BLM_NAMED ? &alone : connection->stream;
    if (named != &alone && !(named && findings & BLM_SERVER_NAMED && named->progress == BLM_NAMED))
        return findings & ~(unsigned)BLM_SERVER_NAMED;
    blm_emit_name(sink, BLOOMLINE_FIELD_SNI, blm_hello_name(&named->reader.hello));
    return BLM_SERVER_NAMED;
}
