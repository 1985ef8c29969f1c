#include "guard/queue/connections.h"

#include <arpa/inet.h>
#include <errno.h>
#include <libmnl/libmnl.h>
#include <linux/netfilter/nfnetlink.h>
#include <linux/netfilter/nfnetlink_conntrack.h>
#include <string.h>

enum { DUMP_ROOM = 32 << 10, REQUEST_ROOM = 512 };

struct sweep {
    connection_test *test;
    void *context;
    struct mnl_socket *changes; /* one socket cannot ask while it is being answered */
};

static struct nlmsghdr *start_request(void *room, unsigned type, uint8_t family) {
    struct nlmsghdr *message = mnl_nlmsg_put_header(room);
    message->nlmsg_type = (uint16_t)(NFNL_SUBSYS_CTNETLINK << 8 | type);
    message->nlmsg_flags = NLM_F_REQUEST;
    struct nfgenmsg *header = mnl_nlmsg_put_extra_header(message, sizeof *header);
    header->nfgen_family = family;
    return message;
}

/* ---- Attributes ---- */

struct search {
    uint16_t type;
    const struct nlattr *found;
};

static int take_if_wanted(const struct nlattr *attribute, void *context) {
    struct search *search = context;
    if (mnl_attr_get_type(attribute) != search->type) return MNL_CB_OK;
    search->found = attribute;
    return MNL_CB_STOP;
}

static const struct nlattr *attribute_of(const struct nlmsghdr *message, uint16_t type) {
    struct search search = {type, NULL};
    mnl_attr_parse(message, sizeof(struct nfgenmsg), take_if_wanted, &search);
    return search.found;
}

/* The nest may be NULL. */
static const struct nlattr *attribute_in(const struct nlattr *nest, uint16_t type) {
    struct search search = {type, NULL};
    if (nest) mnl_attr_parse_nested(nest, take_if_wanted, &search);
    return search.found;
}

static bool copy_value(void *to, size_t size, const struct nlattr *attribute) {
    if (!attribute || mnl_attr_get_payload_len(attribute) != size) return false;
    memcpy(to, mnl_attr_get_payload(attribute), size);
    return true;
}

/* ---- Connections ---- */

static bool read_tuple(struct connection *out, const struct nlattr *tuple, struct endpoint *source,
                       struct endpoint *destination) {
    const struct nlattr *ip = attribute_in(tuple, CTA_TUPLE_IP);
    const struct nlattr *ports = attribute_in(tuple, CTA_TUPLE_PROTO);
    const size_t size = out->address_size;
    return copy_value(source->address, size,
                      attribute_in(ip, size == 4 ? CTA_IP_V4_SRC : CTA_IP_V6_SRC)) &&
           copy_value(destination->address, size,
                      attribute_in(ip, size == 4 ? CTA_IP_V4_DST : CTA_IP_V6_DST)) &&
           copy_value(source->port, 2, attribute_in(ports, CTA_PROTO_SRC_PORT)) &&
           copy_value(destination->port, 2, attribute_in(ports, CTA_PROTO_DST_PORT)) &&
           copy_value(&out->protocol, 1, attribute_in(ports, CTA_PROTO_NUM));
}

static void repeat_attribute(struct nlmsghdr *request, const struct nlattr *attribute) {
    if (attribute)
        mnl_attr_put_check(request, REQUEST_ROOM, attribute->nla_type,
                           mnl_attr_get_payload_len(attribute), mnl_attr_get_payload(attribute));
}

/* The kernel's answer is not read, since a connection that has just ended needs nothing. */
static int take_connection(const struct nlmsghdr *message, void *context) {
    const struct sweep *sweep = context;
    const uint8_t family = ((const struct nfgenmsg *)mnl_nlmsg_get_payload(message))->nfgen_family;
    const struct nlattr *original = attribute_of(message, CTA_TUPLE_ORIG);
    struct connection it = {.address_size = family == AF_INET ? 4 : 16};
    copy_value(&it.mark, sizeof it.mark, attribute_of(message, CTA_MARK));
    it.mark = ntohl(it.mark);
    if (!it.mark || !read_tuple(&it, original, &it.client[0], &it.server[0]) ||
        !read_tuple(&it, attribute_of(message, CTA_TUPLE_REPLY), &it.server[1], &it.client[1]) ||
        !sweep->test(sweep->context, &it))
        return MNL_CB_OK;
    _Alignas(8) char room[REQUEST_ROOM] = {0};
    struct nlmsghdr *request = start_request(room, IPCTNL_MSG_CT_NEW, family);
    mnl_attr_put_u32(request, CTA_MARK, 0);
    repeat_attribute(request, original);
    repeat_attribute(request, attribute_of(message, CTA_ZONE));
    return mnl_socket_sendto(sweep->changes, request, request->nlmsg_len) < 0 ? MNL_CB_ERROR
                                                                              : MNL_CB_OK;
}

static bool read_all(struct mnl_socket *dump, struct sweep *sweep) {
    _Alignas(8) char room[DUMP_ROOM];
    struct nlmsghdr *request = start_request(room, IPCTNL_MSG_CT_GET, AF_UNSPEC);
    request->nlmsg_flags |= NLM_F_DUMP;
    int result =
        mnl_socket_sendto(dump, request, request->nlmsg_len) < 0 ? MNL_CB_ERROR : MNL_CB_OK;
    while (result == MNL_CB_OK) {
        const ssize_t size = mnl_socket_recvfrom(dump, room, sizeof room);
        if (size < 0) return false;
        result = mnl_cb_run(room, (size_t)size, 0, 0, take_connection, sweep);
    }
    return result == MNL_CB_STOP;
}

bool unmark_connections(connection_test *test, void *context) {
    struct mnl_socket *dump = mnl_socket_open2(NETLINK_NETFILTER, SOCK_CLOEXEC);
    struct sweep sweep = {test, context, mnl_socket_open2(NETLINK_NETFILTER, SOCK_CLOEXEC)};
    const bool done = dump && sweep.changes && read_all(dump, &sweep);
    const int cause = errno;
    if (dump) mnl_socket_close(dump);
    if (sweep.changes) mnl_socket_close(sweep.changes);
    errno = cause;
    return done;
}
