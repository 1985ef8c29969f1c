#include "guard/queue/netlink.h"

#include <arpa/inet.h>
#include <errno.h>
#include <libmnl/libmnl.h>
#include <linux/netfilter.h>
#include <linux/netfilter/nfnetlink_queue.h>
#include <linux/sock_diag.h>
#include <net/ethernet.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "support/bytes.h"

/* An odd number of cache lines, so that the headers of a burst do not all share a cache set. */
enum { LONGEST_PACKET = 0xFFFF, MESSAGE_ROOM = 65536 + 9 * 64 };

enum { VERDICT_ROOM = 64 + sizeof(struct reply), REQUEST_ROOM = 128 };

/* Only the socket's buffer bounds the queue, and not a number of packets. The socket counts what
 * does not fit even if it then passes, which the queue itself does not. */
enum { SOCKET_BUFFER = 8 << 20 };

struct queue {
    struct mnl_socket *socket;
    uint16_t number;
    uint64_t overflowed;
    atomic_bool is_shut;
    struct mmsghdr messages[QUEUE_BURST];
    struct iovec rooms[QUEUE_BURST];
    _Alignas(8) char verdicts[QUEUE_BURST * VERDICT_ROOM];
    _Alignas(8) char received[QUEUE_BURST][MESSAGE_ROOM];
};

static int descriptor_of(const struct queue *queue) {
    return mnl_socket_get_fd(queue->socket);
}

static struct nlmsghdr *start_message(const struct queue *queue, void *room, unsigned type) {
    struct nlmsghdr *message = mnl_nlmsg_put_header(room);
    message->nlmsg_type = (uint16_t)(NFNL_SUBSYS_QUEUE << 8 | type);
    message->nlmsg_flags = NLM_F_REQUEST;
    struct nfgenmsg *header = mnl_nlmsg_put_extra_header(message, sizeof *header);
    header->res_id = htons(queue->number);
    return message;
}

static bool send_message(const struct queue *queue, const struct nlmsghdr *message) {
    return mnl_socket_sendto(queue->socket, message, message->nlmsg_len) >= 0;
}

/* The kernel has dealt with a request when it has been sent, and answers only if it refuses. */
static bool was_refused(const struct queue *queue) {
    struct {
        struct nlmsghdr header;
        struct nlmsgerr body;
    } answer;
    if (recv(descriptor_of(queue), &answer, sizeof answer, MSG_PEEK | MSG_DONTWAIT) < 0 ||
        answer.header.nlmsg_type != NLMSG_ERROR)
        return false;
    errno = -answer.body.error;
    return true;
}

/* One request, so that no packet comes before the settings. */
static bool bind_queue(const struct queue *queue, bool pass_overflow) {
    _Alignas(8) char room[REQUEST_ROOM] = {0};
    struct nlmsghdr *message = start_message(queue, room, NFQNL_MSG_CONFIG);
    const struct nfqnl_msg_config_cmd command = {.command = NFQNL_CFG_CMD_BIND};
    const struct nfqnl_msg_config_params copy = {htonl(LONGEST_PACKET), NFQNL_COPY_PACKET};
    const uint32_t flags = NFQA_CFG_F_GSO | (pass_overflow ? NFQA_CFG_F_FAIL_OPEN : 0);
    mnl_attr_put(message, NFQA_CFG_CMD, sizeof command, &command);
    mnl_attr_put(message, NFQA_CFG_PARAMS, sizeof copy, &copy);
    mnl_attr_put_u32(message, NFQA_CFG_QUEUE_MAXLEN, htonl(INT32_MAX));
    mnl_attr_put_u32(message, NFQA_CFG_FLAGS, htonl(flags));
    mnl_attr_put_u32(message, NFQA_CFG_MASK, htonl(flags));
    return send_message(queue, message) && !was_refused(queue);
}

static bool prepare_socket(const struct queue *queue) {
    const int size = SOCKET_BUFFER;
    int on = 1;
    /* In a user namespace the buffer cannot go past net.core.rmem_max. */
    if (setsockopt(descriptor_of(queue), SOL_SOCKET, SO_RCVBUFFORCE, &size, sizeof size) != 0)
        setsockopt(descriptor_of(queue), SOL_SOCKET, SO_RCVBUF, &size, sizeof size);
    return mnl_socket_bind(queue->socket, 0, MNL_SOCKET_AUTOPID) == 0 &&
           mnl_socket_setsockopt(queue->socket, NETLINK_NO_ENOBUFS, &on, sizeof on) == 0;
}

struct queue *queue_open(uint16_t number, bool pass_overflow) {
    struct queue *queue = calloc(1, sizeof *queue);
    if (!queue) return NULL;
    queue->number = number;
    for (size_t i = 0; i < QUEUE_BURST; i++) {
        queue->rooms[i] = (struct iovec){queue->received[i], MESSAGE_ROOM};
        queue->messages[i].msg_hdr = (struct msghdr){.msg_iov = &queue->rooms[i], .msg_iovlen = 1};
    }
    queue->socket = mnl_socket_open2(NETLINK_NETFILTER, SOCK_CLOEXEC);
    if (queue->socket && prepare_socket(queue) && bind_queue(queue, pass_overflow)) return queue;
    const int cause = errno;
    queue_close(queue);
    errno = cause;
    return NULL;
}

void queue_close(struct queue *queue) {
    if (queue && queue->socket) mnl_socket_close(queue->socket);
    free(queue);
}

/* ---- Packets ---- */

static void read_attribute(struct queue_burst *burst, const struct nlattr *attribute) {
    struct queued *about = &burst->about[burst->count];
    const void *value = (const char *)attribute + sizeof *attribute;
    switch (attribute->nla_type) {
    case NFQA_PACKET_HDR:
        about->id = ntohl(blm_load32(value));
        about->type = ntohs(((const struct nfqnl_msg_packet_hdr *)value)->hw_protocol);
        break;
    case NFQA_MARK:
        about->mark = ntohl(blm_load32(value));
        break;
    case NFQA_SKB_INFO:
        about->offloaded = ntohl(blm_load32(value)) & NFQA_SKB_GSO;
        break;
    case NFQA_IFINDEX_INDEV:
        about->arrival.interface = ntohl(blm_load32(value));
        break;
    case NFQA_HWADDR: {
        const struct nfqnl_msg_packet_hw *address = value;
        about->arrival.has_neighbour =
            ntohs(address->hw_addrlen) == sizeof about->arrival.neighbour;
        memcpy(about->arrival.neighbour, address->hw_addr, sizeof about->arrival.neighbour);
        break;
    }
    case NFQA_PAYLOAD:
        burst->packets[burst->count] = value;
        burst->sizes[burst->count] = attribute->nla_len - (uint32_t)sizeof *attribute;
        break;
    default:
        break;
    }
}

/* A bridge's queue gets frames of any type, without their header. The host's own packets may have
 * no type yet, and a frame of 802.2 has a code of the kernel's in place of its length. */
static uint16_t ethernet_type(uint8_t family, uint16_t type) {
    if (family == NFPROTO_IPV4) return ETHERTYPE_IP;
    if (family == NFPROTO_IPV6) return ETHERTYPE_IPV6;
    return type < ETH_DATA_LEN ? ETH_DATA_LEN : type;
}

/* The header takes the place of attributes that have been read. */
static void put_ethernet_header(struct queue_burst *burst, char *bytes) {
    const size_t i = burst->count;
    const struct nfgenmsg *header = mnl_nlmsg_get_payload((const struct nlmsghdr *)bytes);
    const uint16_t type = htons(ethernet_type(header->nfgen_family, burst->about[i].type));
    char *frame = bytes + ((const char *)burst->packets[i] - bytes) - ETHERNET_HEADER;
    memcpy((char *)memset(frame, 0, 2 * ETH_ALEN) + 2 * ETH_ALEN, &type, sizeof type);
    burst->packets[i] = frame;
    burst->sizes[i] += ETHERNET_HEADER;
}

/* Only the kernel, or a process with our privileges, can write to this socket. */
void queue_read_message(struct queue_burst *burst, char *bytes, size_t size) {
    const struct nlmsghdr *message = (const struct nlmsghdr *)bytes;
    if (message->nlmsg_type != (NFNL_SUBSYS_QUEUE << 8 | NFQNL_MSG_PACKET)) return;
    burst->about[burst->count] = (struct queued){0};
    burst->packets[burst->count] = bytes;
    burst->sizes[burst->count] = 0;
    for (size_t at = sizeof *message + sizeof(struct nfgenmsg);
         at + sizeof(struct nlattr) <= size;) {
        const struct nlattr *attribute = (const struct nlattr *)(bytes + at);
        if (attribute->nla_len < sizeof *attribute || attribute->nla_len > size - at) break;
        read_attribute(burst, attribute);
        at += ((size_t)attribute->nla_len + 3) & ~(size_t)3;
    }
    if (burst->sizes[burst->count]) put_ethernet_header(burst, bytes);
    burst->count++;
}

bool queue_receive(struct queue *queue, struct queue_burst *burst, size_t most) {
    burst->count = 0;
    const int flags = queue->is_shut ? MSG_DONTWAIT : MSG_WAITFORONE;
    const int count = recvmmsg(descriptor_of(queue), queue->messages, (unsigned)most, flags, NULL);
    for (int i = 0; i < count; i++)
        queue_read_message(burst, queue->received[i], queue->messages[i].msg_len);
    return count >= 0 || errno == EINTR;
}

/* ---- Verdicts ---- */

static bool shares_verdict(const struct queued *a, const struct queued *b) {
    return a->drop == b->drop && !(a->add_to_mark | b->add_to_mark) && !a->replacement &&
           !b->replacement;
}

/* A verdict for a batch covers all that wait up to its packet, so packets keep their order. */
bool queue_give_verdicts(struct queue *queue, const struct queue_burst *burst) {
    size_t size = 0;
    for (size_t i = 0; i < burst->count; i++) {
        const struct queued *about = &burst->about[i];
        if (i + 1 < burst->count && shares_verdict(about, about + 1)) continue;
        const struct reply *replacement = about->replacement;
        struct nlmsghdr *message =
            start_message(queue, queue->verdicts + size,
                          replacement ? NFQNL_MSG_VERDICT : NFQNL_MSG_VERDICT_BATCH);
        const struct nfqnl_msg_verdict_hdr verdict = {htonl(about->drop ? NF_DROP : NF_ACCEPT),
                                                      htonl(about->id)};
        mnl_attr_put(message, NFQA_VERDICT_HDR, sizeof verdict, &verdict);
        if (about->add_to_mark)
            mnl_attr_put_u32(message, NFQA_MARK, htonl(about->mark | about->add_to_mark));
        if (replacement) mnl_attr_put(message, NFQA_PAYLOAD, replacement->size, replacement->bytes);
        size += message->nlmsg_len;
    }
    return !size || mnl_socket_sendto(queue->socket, queue->verdicts, size) >= 0;
}

/* ---- Overflow, and the end ---- */

bool queue_has_packets(const struct queue *queue) {
    return poll(&(struct pollfd){descriptor_of(queue), POLLIN, 0}, 1, 0) > 0;
}

uint64_t queue_count_overflow(struct queue *queue) {
    uint32_t memory[SK_MEMINFO_VARS];
    socklen_t size = sizeof memory;
    if (!queue->is_shut &&
        getsockopt(descriptor_of(queue), SOL_SOCKET, SO_MEMINFO, memory, &size) == 0)
        queue->overflowed += memory[SK_MEMINFO_DROPS] - (uint32_t)queue->overflowed;
    return queue->overflowed;
}

/* Closing drops what waits in the queue, so the queue is first shut and emptied. */
void queue_shut(struct queue *queue) {
    _Alignas(8) char room[REQUEST_ROOM] = {0};
    struct nlmsghdr *message = start_message(queue, room, NFQNL_MSG_CONFIG);
    mnl_attr_put_u32(message, NFQA_CFG_QUEUE_MAXLEN, 0);
    send_message(queue, message);
    queue_count_overflow(queue);
    queue->is_shut = true;
    message->nlmsg_flags |= NLM_F_ACK; /* which wakes a thread that waits */
    send_message(queue, message);
}
