/* Builds a QUIC client's Initial packets, with none of the library's code. */
#ifndef PACKET_BUILD_QUIC_H
#define PACKET_BUILD_QUIC_H

#include "build.h"

#define QUIC_1 0x00000001U
#define QUIC_2 0x6B3343CFU
#define QUIC_DRAFT_29 0xFF00001DU

struct bytes crypto_frame(size_t offset, struct bytes data);

/* The connection IDs of a packet. Its keys come from `first`. */
struct quic_ids {
    struct bytes first, destination, source;
};

struct bytes quic_sealed(uint32_t version, struct quic_ids ids, uint32_t packet_number,
                         struct bytes frames);

/* The same with only the last `number_size` bytes of its number. */
struct bytes quic_shortened(uint32_t version, struct quic_ids ids, uint32_t packet_number,
                            size_t number_size, struct bytes frames);

/* A UDP payload, padded to 1,200 bytes, under the keys of its own destination. */
struct bytes quic_initial(uint32_t version, struct bytes destination, uint32_t packet_number,
                          struct bytes frames);

#endif
