/* The headers of tunnels over IP and UDP. */
#ifndef BLM_DECODE_TUNNEL_H
#define BLM_DECODE_TUNNEL_H

#include "net/packet/decode_step.h"

BLM_INLINE enum header gre(struct blm_cursor *rest) {
    enum { CHECKSUM = 0x8000, ROUTING = 0x4000, KEY = 0x2000, SEQUENCE = 0x1000, ACK = 0x80 };
    const uint8_t *header = blm_take(rest, 4);
    if (!header) return BROKEN;
    const unsigned flags = blm_big16(header);
    const unsigned version = flags & 7;
    if (flags & ROUTING || version > 1) return BROKEN;
    const int words = !!(flags & CHECKSUM) + !!(flags & KEY) + !!(flags & SEQUENCE) +
                      (version == 1 && flags & ACK);
    if (!blm_take(rest, 4 * (size_t)words)) return BROKEN;
    if (!rest->left) return FINISHED; /* a keepalive or a bare acknowledgement */
    const enum header next = (enum header)blm_big16(header + 2);
    const bool erspan_1 = next == ERSPAN_2 && !(flags & SEQUENCE);
    return erspan_1 ? ETHERNET : next;
}

BLM_INLINE enum header erspan_3(struct blm_cursor *rest) {
    const uint8_t *header = blm_take(rest, 12);
    if (!header || (header[11] & 1 && !blm_take(rest, 8))) return BROKEN;
    const bool bare_ip = (header[10] >> 2 & 31) == 2;
    return bare_ip ? ip_by_version(rest, BROKEN) : ETHERNET;
}

BLM_INLINE enum header gtp_u(struct blm_cursor *rest) {
    enum { VERSION_1 = 0x30, HAS_EXTENSION = 4, HAS_OPTIONS = 7, USER_DATA = 255 };
    const uint8_t *header = blm_take(rest, 8);
    if ((header[0] & 0xF0) != VERSION_1 || header[1] != USER_DATA) return FINISHED;
    if (header[0] & HAS_OPTIONS && !blm_take(rest, 4)) return BROKEN;
    /* The options, and each extension, end with the type of the next extension. */
    while (header[0] & HAS_EXTENSION && rest->at[-1])
        if (!rest->left || !rest->at[0] || !blm_take(rest, 4 * (size_t)rest->at[0])) return BROKEN;
    return ip_by_version(rest, FINISHED);
}

/* At least 8 bytes are left. Other traffic may use these ports, so a strange header is no fault. */
BLM_INLINE enum header udp_tunnel(struct blm_cursor *rest, uint16_t port) {
    const uint8_t first = rest->at[0];
    switch (port) {
    case BLM_PORT_VXLAN:
    case BLM_PORT_LINUX_VXLAN:
        return first & 8 ? skip_to(rest, 8, ETHERNET) : FINISHED;
    case BLM_PORT_GENEVE:
        return first >> 6 == 0 ? typed_header(rest, 8 + 4 * (size_t)first, 2) : FINISHED;
    case BLM_PORT_GTP_U:
        return gtp_u(rest);
    default:
        return FINISHED;
    }
}

BLM_INLINE bool is_tunnel_port(uint16_t port) {
    return port == BLM_PORT_VXLAN || port == BLM_PORT_LINUX_VXLAN || port == BLM_PORT_GENEVE ||
           port == BLM_PORT_GTP_U;
}

#endif
