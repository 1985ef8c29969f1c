#include "guard/queue/sender.h"

#include <errno.h>
#include <net/ethernet.h>
#include <netinet/in.h>
#include <netpacket/packet.h>
#include <string.h>
#include <unistd.h>

static int open_raw(int family) {
    const uint32_t mark = SENDER_MARK;
    const int raw = socket(family, SOCK_RAW | SOCK_CLOEXEC, IPPROTO_RAW);
    if (raw < 0 || setsockopt(raw, SOL_SOCKET, SO_MARK, &mark, sizeof mark) == 0) return raw;
    close(raw);
    return -1;
}

/* A kernel may have neither IPv6 nor packet sockets. */
bool sender_open(struct sender *sender) {
    *sender = SENDER_CLOSED;
    if ((sender->ipv4 = open_raw(AF_INET)) < 0) return false;
    if ((sender->ipv6 = open_raw(AF_INET6)) < 0 && errno != EAFNOSUPPORT) return false;
    sender->link = socket(AF_PACKET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (sender->link < 0 && errno != EAFNOSUPPORT) return false;
    sender->routes = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    return sender->routes >= 0;
}

void sender_close(struct sender *sender) {
    const int sockets[] = {sender->ipv4, sender->ipv6, sender->link, sender->routes};
    for (size_t i = 0; i < sizeof sockets / sizeof *sockets; i++)
        if (sockets[i] >= 0) close(sockets[i]);
    *sender = SENDER_CLOSED;
}

static struct sockaddr_in ipv4_address(const uint8_t *bytes) {
    struct sockaddr_in address = {.sin_family = AF_INET};
    memcpy(&address.sin_addr, bytes, sizeof address.sin_addr);
    return address;
}

/* Only the routes know a subnet's broadcast address. Connecting to it fails, and sends nothing. */
static bool is_broadcast(const struct sender *sender, const uint8_t *bytes) {
    const struct sockaddr_in address = ipv4_address(bytes);
    if (connect(sender->routes, (const struct sockaddr *)&address, sizeof address) != 0)
        return errno == EACCES;
    const struct sockaddr nowhere = {.sa_family = AF_UNSPEC};
    return connect(sender->routes, &nowhere, sizeof nowhere) != 0;
}

static bool send_to(int socket, const struct reply *reply, const void *address, socklen_t size) {
    const struct sockaddr *to = address;
    return sendto(socket, reply->bytes, reply->size, MSG_DONTWAIT, to, size) >= 0;
}

static bool send_on_link(const struct sender *sender, const struct reply *reply, bool is_ipv4,
                         const struct arrival *arrival) {
    static const uint8_t of_loopback[ETH_ALEN];
    if (!arrival->has_neighbour || memcmp(arrival->neighbour, of_loopback, ETH_ALEN) == 0)
        return false;
    struct sockaddr_ll neighbour = {
        .sll_family = AF_PACKET,
        .sll_protocol = htons(is_ipv4 ? ETHERTYPE_IP : ETHERTYPE_IPV6),
        .sll_ifindex = (int)arrival->interface,
        .sll_halen = ETH_ALEN,
    };
    memcpy(neighbour.sll_addr, arrival->neighbour, ETH_ALEN);
    return send_to(sender->link, reply, &neighbour, sizeof neighbour);
}

/* `interface` (or 0) says on which link a link-local address lies. */
static bool send_by_route(const struct sender *sender, const struct reply *reply, bool is_ipv4,
                          const uint8_t *destination, uint32_t interface) {
    if (is_ipv4) {
        const struct sockaddr_in address = ipv4_address(destination);
        return send_to(sender->ipv4, reply, &address, sizeof address);
    }
    struct sockaddr_in6 address = {.sin6_family = AF_INET6, .sin6_scope_id = interface};
    memcpy(&address.sin6_addr, destination, sizeof address.sin6_addr);
    return send_to(sender->ipv6, reply, &address, sizeof address);
}

/* A reset goes by the routes, where connection tracking undoes any DNAT. A datagram goes straight
 * out of the interface if it can: under masquerading, tracking would take it for a new flow, and
 * then garble it or the client's next query from that port. */
void sender_send_back(const struct sender *sender, const struct reply *reply,
                      const struct packet *blocked, const struct arrival *arrival) {
    const bool is_ipv4 = address_size(blocked) == 4;
    if (is_ipv4 && (is_broadcast(sender, address_of(blocked, RECEIVER)) ||
                    is_broadcast(sender, address_of(blocked, SENDER))))
        return;
    if (!is_tcp(blocked) && send_on_link(sender, reply, is_ipv4, arrival)) return;
    if (!send_by_route(sender, reply, is_ipv4, address_of(blocked, SENDER), arrival->interface) &&
        is_tcp(blocked))
        send_on_link(sender, reply, is_ipv4, arrival);
}

void sender_send_onward(const struct sender *sender, const struct reply *reply,
                        const struct packet *blocked) {
    send_by_route(sender, reply, address_size(blocked) == 4, address_of(blocked, RECEIVER), 0);
}
