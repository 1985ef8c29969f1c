/* Any frame gives either no reply, or a well-formed one that is no larger. */
#include "fuzz.h"
#include "guard/queue/clearing.h"
#include "guard/queue/replies.h"

static void inspect(bool built, const struct reply *reply, size_t packet_size) {
    REQUIRE(!built || (reply->size <= packet_size &&
                       bloomline_packet_headers(reply->bytes, reply->size, BLOOMLINE_LINK_RAW,
                                                BLOOMLINE_FLOW_OUTER)
                           .payload));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static struct clearing clearing;
    uint8_t tuple[BLOOMLINE_FLOW_IPV6_SIZE];
    const uint32_t link = BLOOMLINE_LINK_ETHERNET;
    const struct packet packet = {
        data,
        size,
        bloomline_packet_headers(data, size, link, 0),
        {tuple, bloomline_packet_flow(data, size, link, BLOOMLINE_FLOW_BIDIRECTIONAL, tuple)}};
    if (!packet.at.payload) return 0;
    clearing_take(&clearing, &packet);
    struct reply reply;
    for (enum end heading = SENDER; heading <= RECEIVER; heading++) {
        inspect(build_reset(&reply, &packet, heading), &reply, size);
        inspect(build_dns_error(&reply, &packet, heading, DNS_NXDOMAIN), &reply, size);
    }
    REQUIRE(!build_unreachable(&reply, &packet) || reply.size <= sizeof reply.bytes);
    return 0;
}
