/* The steps of decode.c's walk. Each reads one header and names the next. They are in headers so
 * that the walk compiles to one function, with its cursor in registers. */
#ifndef BLM_DECODE_STEP_H
#define BLM_DECODE_STEP_H

#include "net/packet/decode.h"

/* The values up to 0xFFFF are EtherTypes. */
enum header {
    IPV4 = 0x0800,
    ERSPAN_3 = 0x22EB,
    ETHERNET = 0x6558,
    VLAN = 0x8100,
    IPV6 = 0x86DD,
    PPP = 0x880B,
    MPLS = 0x8847,
    MPLS_MULTICAST = 0x8848,
    PPPOE = 0x8864,
    SERVICE_VLAN = 0x88A8,
    ERSPAN_2 = 0x88BE,
    VN_TAG = 0x8926,
    OLD_SERVICE_VLAN = 0x9100,
    FINISHED = 0x10000, /* nothing more that we know */
    BROKEN
};

/* A header of `size` bytes with an EtherType at `offset`. */
BLM_INLINE enum header typed_header(struct blm_cursor *rest, size_t size, size_t offset) {
    const uint8_t *header = blm_take(rest, size);
    return header ? (enum header)blm_big16(header + offset) : BROKEN;
}

BLM_INLINE enum header skip_to(struct blm_cursor *rest, size_t size, enum header next) {
    return blm_take(rest, size) ? next : BROKEN;
}

BLM_INLINE enum header ip_by_version(const struct blm_cursor *rest, enum header otherwise) {
    if (!rest->left) return BROKEN;
    const unsigned version = rest->at[0] >> 4;
    return version == 4 ? IPV4 : version == 6 ? IPV6 : otherwise;
}

#endif
