/* What the kernel's messages of a queue become. Few kernels that run the tests can queue a bridge's
 * frames, so the messages are made here. */
#include <arpa/inet.h>
#include <libmnl/libmnl.h>
#include <linux/netfilter.h>
#include <linux/netfilter/nfnetlink_queue.h>

#include "guard/queue/netlink.h"
#include "lists.h"
#include "packets.h"

enum { MESSAGE_ROOM = 256 };

static void receive(struct queue_burst *burst, uint8_t family, uint16_t type,
                    struct bytes payload) {
    struct nlmsghdr *message = mnl_nlmsg_put_header(test_alloc(MESSAGE_ROOM));
    message->nlmsg_type = NFNL_SUBSYS_QUEUE << 8 | NFQNL_MSG_PACKET;
    struct nfgenmsg *header = mnl_nlmsg_put_extra_header(message, sizeof *header);
    header->nfgen_family = family;
    const struct nfqnl_msg_packet_hdr about = {.hw_protocol = htons(type)};
    mnl_attr_put(message, NFQA_PACKET_HDR, sizeof about, &about);
    mnl_attr_put(message, NFQA_PAYLOAD, payload.size, payload.data);
    queue_read_message(burst, (char *)message, message->nlmsg_len);
}

TEST(a_bridges_frames_are_judged_by_their_type) {
    enum { KERNELS_802_2 = 4 };
    const struct bytes listed = ipv4(CLIENT, SERVER, UDP, udp(1, 9, NOTHING));
    const struct bytes arp = JOIN(hex("0001 0800 06 04 0001"), filler(20));
    struct queue_burst queued = {0};
    receive(&queued, NFPROTO_BRIDGE, TYPE_ARP, arp);
    receive(&queued, NFPROTO_BRIDGE, KERNELS_802_2, JOIN(hex("424203"), filler(35)));
    receive(&queued, NFPROTO_BRIDGE, TYPE_IPV4, listed);
    receive(&queued, NFPROTO_IPV4, 0, listed);
    receive(&queued, NFPROTO_BRIDGE, TYPE_IPV4, arp);

    bloomline_blocklist *list = list_of("0.0.0.0/1\n128.0.0.0/1\n", "");
    bloomline_burst burst = BLOOMLINE_BURST_INIT;
    burst.packets = queued.packets;
    burst.sizes = queued.sizes;
    burst.count = queued.count;
    uint64_t matched, not_ip, undecoded;
    bloomline_match_options options = BLOOMLINE_MATCH_OPTIONS_INIT;
    options.not_ip = &not_ip;
    options.undecoded = &undecoded;
    CHECK_OK(bloomline_match_burst(list, &burst, &matched, &options));
    CHECK_EQUAL(not_ip, 0x03);
    CHECK_EQUAL(matched, 0x0C);
    CHECK_EQUAL(undecoded, 0x10);
    bloomline_blocklist_free(list);
    build_forget();
}
