/* The server name in the Initial packets of a QUIC client. */
#ifndef BLM_QUIC_H
#define BLM_QUIC_H

#include "net/packet/headers/decode.h"
#include "net/packet/names/quic_packet.h"
#include "net/packet/names/stream.h"

/* Google's own QUIC: its oldest headers start with one of two bytes and name their version further
 * on, and a later one packs both ID sizes into a byte. */
enum {
    BLM_GQUIC_FLAGS = 0x09,
    BLM_GQUIC_OTHER_FLAGS = 0x0D,
    BLM_GQUIC_VERSION_AT = 9,
    BLM_GQUIC_ID_SIZES = 0x50
};

/* A datagram of up to this many bytes is too short to be a ClientHello's. */
enum { BLM_NAMELESS_DATAGRAM = 24 };

/* What a tracker keeps from one datagram to the next. It is new while keys.version is NULL. */
struct blm_quic_connection {
    struct blm_quic_keys keys;
    struct blm_stream *stream;
    struct blm_page_pool *pool;
};

/* Returns the blm_finding bits of a UDP payload without opening it: BLM_GOES_ON if it has an
 * Initial, which is then *first, and BLM_UNREAD if it may be QUIC that we cannot read. */
unsigned blm_quic_survey(const struct blm_packet *packet, struct blm_initial *first);

/* Opens the Initials of such a payload, and returns blm_finding bits. `connection` may be NULL. */
unsigned blm_quic_read(const struct blm_packet *packet, struct blm_quic_connection *connection,
                       const struct blm_field_sink *sink);

#endif
