/* The headers of wired links, below IP. */
#ifndef BLM_DECODE_LINK_H
#define BLM_DECODE_LINK_H

#include "net/packet/headers/step.h"

enum { LONGEST_802_3_FRAME = 1500, SNAP_HEADER = 8 };

BLM_INLINE bool has_snap_at(struct blm_slice frame, size_t offset) {
    static const uint8_t with_ethertype[] = {0xAA, 0xAA, 3, 0, 0, 0};
    return frame.size >= offset + SNAP_HEADER &&
           memcmp(blm_front(&frame) + offset, with_ethertype, sizeof with_ethertype) == 0;
}

BLM_INLINE enum header snap(struct blm_slice *rest) {
    return has_snap_at(*rest, 0) ? typed_header(rest, SNAP_HEADER, 6) : FINISHED;
}

/* ---- MPLS ----
 * Labels do not say what they carry: IP, or an Ethernet frame with or without a control word. The
 * first four bits tell, unless they are those of an Ethernet address. */

static inline bool looks_like_ethernet(struct blm_slice frame, size_t offset) {
    if (!blm_take(&frame, offset)) return false;
    enum header type = typed_header(&frame, BLM_ETHERNET_HEADER, 12);
    for (int tags = 0;
         tags < 3 && (type == VLAN || type == SERVICE_VLAN || type == OLD_SERVICE_VLAN); tags++)
        type = typed_header(&frame, 4, 2);
    if (type == IPV4 || type == IPV6) return ip_by_version(&frame, BROKEN) == type;
    return type == ARP || type == PPPOE || type == MPLS || type == BACKBONE_BRIDGE;
}

/* Whether it states the size that it has, but for a link's padding and checksum. */
static inline bool looks_like_ip(struct blm_slice packet, size_t missing) {
    enum { MOST_PADDING = 30 };
    if (packet.size < BLM_IPV4_HEADER) return false;
    const uint8_t *header = packet.data;
    const bool is_ipv4 = header[0] >> 4 == 4;
    if (is_ipv4) {
        uint32_t sum = 0;
        for (size_t i = 0; i < BLM_IPV4_HEADER; i += 2) sum += blm_load16(header + i);
        if (sum % 0xFFFF == 0) return true;
    }
    const size_t stated =
        is_ipv4 ? blm_big16(header + 2) : BLM_IPV6_HEADER + (size_t)blm_big16(header + 4);
    return stated >= BLM_IPV4_HEADER && packet.size + missing - stated <= MOST_PADDING;
}

BLM_INLINE enum header mpls(struct walk *walk) {
    enum { CONTROL_WORD = 4 };
    struct blm_slice *rest = &walk->rest;
    const uint8_t *label = NULL;
    do {
        if (!(label = blm_take(rest, 4))) return BROKEN;
    } while (!(label[2] & 1));
    const bool may_be_frame = looks_like_ethernet(*rest, 0);
    if (rest->size && *blm_front(rest) >> 4 == 0) {
        const bool is_frame = may_be_frame && !looks_like_ethernet(*rest, CONTROL_WORD);
        return is_frame ? leave_set_1(walk, ETHERNET) : skip_to(rest, CONTROL_WORD, ETHERNET);
    }
    const enum header next = ip_by_version(rest, ETHERNET);
    const bool is_frame = next != ETHERNET && may_be_frame && !looks_like_ip(*rest, walk->missing);
    return is_frame ? leave_set_1(walk, ETHERNET) : next;
}

/* ---- Others ---- */

BLM_INLINE enum header ppp(struct blm_slice *rest) {
    if (rest->size >= 2 && blm_big16(rest->data) == 0xFF03) blm_take(rest, 2);
    const bool compressed = rest->size && *blm_front(rest) & 1;
    const uint8_t *protocol = blm_take(rest, compressed ? 1 : 2);
    if (!protocol) return BROKEN;
    switch (compressed ? protocol[0] : blm_big16(protocol)) {
    case 0x21:
        return IPV4;
    case 0x57:
        return IPV6;
    case 0x281:
        return MPLS;
    case 0x2D: /* TCP with compressed headers, in two forms */
    case 0x2F:
    case 0x31: /* bridged frames */
    case 0x3D: /* multilink */
    case 0x53: /* encrypted */
    case 0xFD: /* compressed, or MPPE */
    case 0xFF: /* an address byte with nothing after it */
        return BROKEN;
    default:
        return FINISHED;
    }
}

/* The attributes are in the byte order of the machine that logged them. */
BLM_INLINE enum header nflog(struct blm_slice *rest) {
    enum { PAYLOAD = 9, ATTRIBUTE_HEADER = 4 };
    if (!blm_take(rest, 4) || rest->size < ATTRIBUTE_HEADER) return BROKEN;
    const bool big_endian = blm_front(rest)[3] && !(blm_front(rest)[2] & 0x3F);
    for (const uint8_t *header; (header = blm_take(rest, ATTRIBUTE_HEADER));) {
        const size_t size = big_endian ? blm_big16(header) : blm_load16(header);
        if (size < ATTRIBUTE_HEADER) break;
        if ((big_endian ? blm_big16(header + 2) : blm_load16(header + 2)) == PAYLOAD) {
            rest->size = blm_min(rest->size, size - ATTRIBUTE_HEADER);
            return ip_by_version(rest, FINISHED);
        }
        if (!blm_take(rest, (size + 3) / 4 * 4 - ATTRIBUTE_HEADER)) break;
    }
    return BROKEN;
}

/* Tags and tunnels that can hold IP, and that we do not open. */
BLM_INLINE bool is_closed_ethertype(unsigned type) {
    switch (type) {
    case 0x22F3: /* TRILL */
    case 0x4305: /* B.A.T.M.A.N. */
    case 0x88E5: /* MACsec */
    case 0x8909: /* Cisco metadata */
    case 0x892F: /* HSR */
    case 0x893F: /* 802.1BR */
    case 0x894F: /* NSH */
    case 0x9200: /* a vendor's VLAN tag */
    case 0xD28B: /* Arista's time stamp */
    case 0xF1C1: /* 802.1CB */
        return true;
    default:
        return false;
    }
}

#endif
