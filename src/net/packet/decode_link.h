/* The headers below IP. */
#ifndef BLM_DECODE_LINK_H
#define BLM_DECODE_LINK_H

#include "net/packet/decode_step.h"

enum { LONGEST_802_3_FRAME = 1500 };

BLM_INLINE enum header snap(struct blm_cursor *rest) {
    static const uint8_t with_ethertype[] = {0xAA, 0xAA, 3, 0, 0, 0};
    if (rest->left < 8 || memcmp(rest->at, with_ethertype, sizeof with_ethertype) != 0)
        return FINISHED;
    return typed_header(rest, 8, 6);
}

/* Labels do not say what they carry. What is not IP is taken for an Ethernet pseudowire. */
BLM_INLINE enum header mpls(struct blm_cursor *rest) {
    const uint8_t *label = NULL;
    do {
        if (!(label = blm_take(rest, 4))) return BROKEN;
    } while (!(label[2] & 1));
    const bool has_control_word = rest->left && rest->at[0] >> 4 == 0;
    return has_control_word ? skip_to(rest, 4, ETHERNET) : ip_by_version(rest, ETHERNET);
}

BLM_INLINE enum header ppp(struct blm_cursor *rest) {
    if (rest->left >= 2 && blm_big16(rest->at) == 0xFF03) blm_take(rest, 2);
    const bool compressed = rest->left && rest->at[0] & 1;
    const uint8_t *protocol = blm_take(rest, compressed ? 1 : 2);
    if (!protocol) return BROKEN;
    switch (compressed ? protocol[0] : blm_big16(protocol)) {
    case 0x21:
        return IPV4;
    case 0x57:
        return IPV6;
    case 0x281:
        return MPLS;
    default:
        return FINISHED;
    }
}

BLM_INLINE enum header link_header(struct blm_cursor *rest, uint32_t link) {
    switch (link) {
    case BLOOMLINE_LINK_ETHERNET:
        return typed_header(rest, BLM_ETHERNET_HEADER, 12);
    case BLOOMLINE_LINK_NULL:
    case BLOOMLINE_LINK_LOOP: /* the family's value and byte order differ between systems */
        return blm_take(rest, 4) ? ip_by_version(rest, FINISHED) : BROKEN;
    case BLOOMLINE_LINK_PPP:
        return PPP;
    case BLOOMLINE_LINK_RAW:
    case BLOOMLINE_LINK_IPV4:
    case BLOOMLINE_LINK_IPV6:
        return ip_by_version(rest, BROKEN);
    case BLOOMLINE_LINK_SLL:
        return typed_header(rest, 16, 14);
    case BLOOMLINE_LINK_SLL2:
        return typed_header(rest, 20, 0);
    default:
        return BROKEN;
    }
}

#endif
