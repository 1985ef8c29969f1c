/* The steps of decode.c's walk. Each reads one header and names the next. They are in headers so
 * that the walk compiles to one function, with its state in registers. */
#ifndef BLM_DECODE_STEP_H
#define BLM_DECODE_STEP_H

#include "net/packet/headers/decode.h"

/* The values up to 0xFFFF are EtherTypes. */
enum header {
    IPV4 = 0x0800,
    ARP = 0x0806,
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
    BACKBONE_BRIDGE = 0x88E7, /* 802.1ah */
    FABRIC_PATH = 0x8903,
    VN_TAG = 0x8926,
    OLD_SERVICE_VLAN = 0x9100,
    ANY_IP = 0x10000,
    LOOPBACK,
    SLL,
    SLL2,
    NFLOG,
    RADIOTAP,
    WIRELESS,
    CAPWAP_WIRELESS,
    GRE,
    FINISHED, /* nothing more that we know */
    BROKEN    /* something more that we cannot read */
};

struct walk {
    struct blm_slice rest;
    size_t missing;       /* bytes, at least, that follow `rest` but were not captured */
    enum header previous; /* the header last read */
    bool past_set_1;      /* it has entered a tunnel that BLOOMLINE_FLOW_TUNNELS_1 lacks */
    bool passed_over;     /* the frame holds more packets than the one that is read */
};

/* A header of `size` bytes with an EtherType at `offset`. */
BLM_INLINE enum header typed_header(struct blm_slice *rest, size_t size, size_t offset) {
    const uint8_t *header = blm_take(rest, size);
    return header ? (enum header)blm_big16(header + offset) : BROKEN;
}

BLM_INLINE enum header skip_to(struct blm_slice *rest, size_t size, enum header next) {
    return blm_take(rest, size) ? next : BROKEN;
}

BLM_INLINE enum header leave_set_1(struct walk *walk, enum header next) {
    walk->past_set_1 = true;
    return next;
}

BLM_INLINE enum header ip_by_version(const struct blm_slice *rest, enum header otherwise) {
    if (!rest->size) return BROKEN;
    const unsigned version = *blm_front(rest) >> 4;
    return version == 4 ? IPV4 : version == 6 ? IPV6 : otherwise;
}

#endif
