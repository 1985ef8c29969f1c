/* The ports that give a packet a meaning. */
#ifndef BLM_PORTS_H
#define BLM_PORTS_H

#include "net/packet/wire.h"

enum {
    BLM_PORT_DNS = 53,
    BLM_PORT_HTTPS = 443,
    BLM_PORT_L2TP = 1701,
    BLM_PORT_GTP_U = 2152,
    BLM_PORT_GTP_0 = 3386,
    BLM_PORT_TEREDO = 3544,
    BLM_PORT_LISP = 4341,
    BLM_PORT_IPSEC = 4500,
    BLM_PORT_GRE = 4754,
    BLM_PORT_VXLAN = 4789,
    BLM_PORT_VXLAN_GPE = 4790,
    BLM_PORT_AYIYA = 5072,
    BLM_PORT_CAPWAP = 5247,
    BLM_PORT_MDNS = 5353,
    BLM_PORT_LLMNR = 5355,
    BLM_PORT_GENEVE = 6081,
    BLM_PORT_MPLS = 6635,
    BLM_PORT_LINUX_VXLAN = 8472,
    BLM_PORT_WIREGUARD = 51820
};

/* Each list applies a macro to its ports. The tunnels are in the sets that flow tuples know. */
#define BLM_DNS_PORTS(EACH) EACH(BLM_PORT_DNS) EACH(BLM_PORT_MDNS) EACH(BLM_PORT_LLMNR)
#define BLM_FIRST_TUNNEL_PORTS(EACH)                                                               \
    EACH(BLM_PORT_GTP_U) EACH(BLM_PORT_VXLAN) EACH(BLM_PORT_GENEVE) EACH(BLM_PORT_LINUX_VXLAN)
#define BLM_SECOND_TUNNEL_PORTS(EACH) EACH(BLM_PORT_TEREDO) EACH(BLM_PORT_GRE) EACH(BLM_PORT_CAPWAP)
#define BLM_CLOSED_TUNNEL_PORTS(EACH)                                                              \
    EACH(BLM_PORT_L2TP)                                                                            \
    EACH(BLM_PORT_GTP_0)                                                                           \
    EACH(BLM_PORT_LISP)                                                                            \
    EACH(BLM_PORT_IPSEC)                                                                           \
    EACH(BLM_PORT_VXLAN_GPE) EACH(BLM_PORT_AYIYA) EACH(BLM_PORT_MPLS) EACH(BLM_PORT_WIREGUARD)
#define BLM_TUNNEL_PORTS(EACH)                                                                     \
    BLM_FIRST_TUNNEL_PORTS(EACH) BLM_SECOND_TUNNEL_PORTS(EACH) BLM_CLOSED_TUNNEL_PORTS(EACH)

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it is a piece of an expression */
#define BLM_OR_PORT_IS(number) || port == (number)

BLM_INLINE bool blm_is_dns_port(uint16_t port) {
    return false BLM_DNS_PORTS(BLM_OR_PORT_IS);
}

BLM_INLINE bool blm_is_first_tunnel_port(uint16_t port) {
    return false BLM_FIRST_TUNNEL_PORTS(BLM_OR_PORT_IS);
}

BLM_INLINE bool blm_is_tunnel_port(uint16_t port) {
    return false BLM_TUNNEL_PORTS(BLM_OR_PORT_IS);
}

BLM_INLINE bool blm_has_dns_port(const uint8_t *transport) {
    return blm_is_dns_port(blm_big16(transport)) || blm_is_dns_port(blm_big16(transport + 2));
}

#endif
