/* QUIC's long headers, and the protection of a client's Initial packets, whose keys come from
 * public values (RFC 9000, RFC 9001, RFC 9369). */
#ifndef BLM_QUIC_PACKET_H
#define BLM_QUIC_PACKET_H

#include "net/packet/wire.h"

#define BLM_QUIC_1 0x00000001U
#define BLM_QUIC_2 0x6B3343CFU
#define BLM_QUIC_DRAFT_29 0xFF00001DU

enum { BLM_QUIC_LONG_HEADER = 0x80, BLM_QUIC_FIXED_BIT = 0x40, BLM_QUIC_LONGEST_ID = 20 };

/* A client pads its first datagram to the first size; the second is our own limit. */
enum { BLM_QUIC_FIRST_DATAGRAM = 1200, BLM_QUIC_LONGEST_INITIAL = 16384 };

struct blm_quic_version;

struct blm_initial {
    const struct blm_quic_version *version;
    struct blm_slice destination, source; /* connection IDs */
    struct blm_slice header;              /* up to the packet number */
    struct blm_slice sealed;              /* what follows it, as far as it was captured */
    size_t missing;                       /* of that */
};

enum blm_quic_kind {
    BLM_QUIC_INITIAL,
    BLM_QUIC_OTHER,  /* a long header that holds no ClientHello */
    BLM_QUIC_CUT,    /* the bytes end in a header that may be an Initial's */
    BLM_QUIC_NOTHING /* no long header of a version that we know */
};

/* Takes the next packet off a datagram. `out` is filled only for an Initial. */
enum blm_quic_kind blm_quic_take_packet(struct blm_slice *datagram, struct blm_initial *out);

/* Whether a datagram has a version that we know where a long header would. */
BLM_INLINE bool blm_quic_may_be_initial(struct blm_slice datagram) {
    if (datagram.size < 5) return false;
    const uint32_t version = blm_big32(blm_front(&datagram) + 1);
    return version == BLM_QUIC_1 || version == BLM_QUIC_2 || version == BLM_QUIC_DRAFT_29;
}

/* Takes one of QUIC's integers, of 1 to 8 bytes. */
bool blm_quic_take_number(struct blm_slice *rest, uint64_t *value);

struct blm_quic_keys {
    const struct blm_quic_version *version; /* NULL before there are keys */
    uint8_t key[16], iv[12], header_key[16];
    uint8_t id_size, id[BLM_QUIC_LONGEST_ID]; /* that they come from */
    uint64_t next_number;                     /* past the highest of the packets that they opened */
};

struct blm_quic_keys blm_quic_derive_keys(const struct blm_quic_version *version,
                                          struct blm_slice id);

/* Decrypts into `room`, of BLM_QUIC_LONGEST_INITIAL bytes, and returns the frames, or no data if
 * these are not its keys. A packet that is cut has no tag to check, and gives what there is.
 * `next_number` is the connection's, which a whole packet moves on. */
struct blm_slice blm_quic_open(const struct blm_initial *initial, const struct blm_quic_keys *keys,
                               uint64_t *next_number, uint8_t *room);

#endif
