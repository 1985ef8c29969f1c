/* Flow tuples, whose bytes bloomline/packet.h specifies, and the headers that they come from. */
#ifndef BLM_TUPLE_H
#define BLM_TUPLE_H

#include "net/packet/headers/decode.h"

enum {
    BLM_FLOW_FLAGS = BLOOMLINE_FLOW_BIDIRECTIONAL | BLOOMLINE_FLOW_OUTER |
                     BLOOMLINE_FLOW_TUNNELS_1 | BLOOMLINE_FLOW_TUNNELS_2
};

/* Whether the source sorts after the destination. It takes no branch, as either is as likely. */
BLM_INLINE size_t blm_source_is_higher(const uint8_t *addresses, size_t size,
                                       const uint8_t *ports) {
    size_t is_higher = blm_big16(ports) > blm_big16(ports + 2);
    if (size == 4) return blm_big32(addresses) + is_higher > blm_big32(addresses + 4);
#pragma GCC unroll 2
    for (size_t end = 16; end; end -= 8) {
        const uint64_t source = __builtin_bswap64(blm_load64(addresses + end - 8));
        const uint64_t destination = __builtin_bswap64(blm_load64(addresses + 16 + end - 8));
        is_higher = (size_t)(source > destination) | ((size_t)(source == destination) & is_higher);
    }
    return is_higher;
}

/* Inlined for each address size, which turns the copies into moves. Returns the tuple's size. */
BLM_INLINE size_t blm_write_ends(uint8_t *tuple, const uint8_t *addresses, size_t size,
                                 const uint8_t *ports, uint8_t protocol, bool bidirectional) {
    const size_t source = bidirectional ? blm_source_is_higher(addresses, size, ports) : 0;
    const uint32_t both = blm_load32(ports), turn = 16 * (uint32_t)source;
    memcpy(tuple, addresses + source * size, size);
    memcpy(tuple + size, addresses + (1 - source) * size, size);
    blm_store32(tuple + 2 * size, both << turn | both >> (-turn & 31));
    tuple[2 * size + 4] = protocol;
    return 2 * size + 5;
}

/* Both return the size. */
size_t blm_write_tuple(uint8_t *tuple, const struct blm_layer *layer, bool bidirectional);
size_t blm_packet_tuple(uint8_t *tuple, const struct blm_packet *packet, uint32_t flags);

/* `start` is the packet's first byte. */
bloomline_headers blm_packet_headers(const struct blm_packet *packet, const uint8_t *start,
                                     uint32_t flags);

#endif
