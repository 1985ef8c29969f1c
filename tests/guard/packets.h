#ifndef GUARD_TEST_PACKETS_H
#define GUARD_TEST_PACKETS_H

#include "build.h"
#include "guard/queue/packet.h"

/* An IP packet as a queue gives it. It lasts until build_forget. */
static inline struct packet packet_of(struct bytes ip) {
    const struct bytes frame = ethernet(ip.data[0] >> 4 == 4 ? TYPE_IPV4 : TYPE_IPV6, ip);
    uint8_t tuple[BLOOMLINE_FLOW_IPV6_SIZE];
    const size_t size = bloomline_packet_flow(frame.data, frame.size, BLOOMLINE_LINK_ETHERNET,
                                              BLOOMLINE_FLOW_BIDIRECTIONAL, tuple);
    return (struct packet){
        frame.data,
        frame.size,
        bloomline_packet_headers(frame.data, frame.size, BLOOMLINE_LINK_ETHERNET, 0),
        {JOIN((struct bytes){tuple, size}).data, size}};
}

#endif
