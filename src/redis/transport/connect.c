/* Opening a node's connection: the socket, TLS, the login, the database and the role. */
#include "redis/transport/node.h"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <unistd.h>

/* A primary can be made a replica under an open connection. */
enum { ROLE_LASTS_MS = 1000 };

static bloomline_status cannot_connect(struct blm_node *node, const char *cause) {
    return BLM_NODE_FAULT(node, BLOOMLINE_ERROR_CONNECTION, "cannot connect: %s", cause);
}

/* hiredis only begins the connection, because any signal would end its wait with an error. */
static bloomline_status open_socket(struct blm_node *node, const char *address) {
    const uint16_t port = node->endpoint.port;
    redisContext *context =
        port ? redisConnectNonBlock(address, port) : redisConnectUnixNonBlock(address);
    if (!context || context->err) {
        const bloomline_status status = !context || context->err == REDIS_ERR_OOM
                                            ? blm_node_out_of_memory(node)
                                            : cannot_connect(node, context->errstr);
        redisFree(context);
        return status;
    }
    if (port) {
        redisEnableKeepAlive(context);
        setsockopt(context->fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    }
    node->socket = redisFreeKeepFd(context);
    fcntl(node->socket, F_SETFD, FD_CLOEXEC);
    if ((node->reader = blm_reader_new())) return BLOOMLINE_OK;
    close(node->socket);
    return blm_node_out_of_memory(node);
}

static bloomline_status await_connection(struct blm_node *node, int64_t deadline) {
    const bloomline_status status =
        blm_node_wait(node, &(struct pollfd){node->socket, POLLOUT, 0}, 1, deadline);
    if (status) return status;
    int error = 0;
    getsockopt(node->socket, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error});
    return error ? cannot_connect(node, strerror(error)) : BLOOMLINE_OK;
}

static bloomline_status reach_address(struct blm_node *node, const char *address,
                                      int64_t deadline) {
    bloomline_status status = open_socket(node, address);
    if (!status) status = await_connection(node, deadline);
    if (status) blm_node_close(node);
    return status;
}

/* IPv4 goes first, since servers often listen on nothing else. An address that stays silent takes
 * only its share of the time. */
static bloomline_status reach_any(struct blm_node *node, const struct addrinfo *addresses,
                                  int64_t deadline) {
    int untried = 0;
    for (const struct addrinfo *at = addresses; at; at = at->ai_next) untried++;
    bloomline_status status = cannot_connect(node, "the host has no address");
    for (int pass = 0; pass < 2; pass++) {
        for (const struct addrinfo *at = addresses; at; at = at->ai_next) {
            char address[NI_MAXHOST];
            if ((at->ai_family == AF_INET) != (pass == 0)) continue;
            const int64_t until = blm_redis_now() + blm_time_left(deadline) / untried--;
            if (getnameinfo(at->ai_addr, at->ai_addrlen, address, sizeof address, NULL, 0,
                            NI_NUMERICHOST) != 0)
                continue;
            status = reach_address(node, address, until);
            if (!status || status == BLOOMLINE_ERROR_MEMORY) return status;
        }
    }
    return status;
}

static bloomline_status reach_host(struct blm_node *node, int64_t deadline) {
    const char *host = node->endpoint.host;
    if (!node->endpoint.port) return reach_address(node, host, deadline);
    struct addrinfo *addresses;
    const int error =
        getaddrinfo(host, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses);
    if (error == EAI_MEMORY) return blm_node_out_of_memory(node);
    if (error) return cannot_connect(node, gai_strerror(error));
    const bloomline_status status = reach_any(node, addresses, deadline);
    freeaddrinfo(addresses);
    return status;
}

/* A cluster often names its nodes by address, while their certificate names the URL's host. */
static bloomline_status start_tls(struct blm_node *node, int64_t deadline) {
    const char *host = node->endpoint.host, *url_host = node->access->url.endpoint.host;
    node->secure = blm_secure_new(node->access->trust, &node->socket, host);
    if (!node->secure) return blm_node_out_of_memory(node);
    struct pollfd interest = {.fd = node->socket};
    const char *problem = NULL;
    while (blm_secure_handshake(node->secure, host, url_host, &interest.events, &problem) != 0) {
        if (problem)
            return BLM_NODE_FAULT(node, BLOOMLINE_ERROR_CONNECTION, "TLS failed: %s", problem);
        if (blm_node_wait(node, &interest, 1, deadline))
            return BLM_NODE_FAULT(node, BLOOMLINE_ERROR_TIMEOUT, "%s",
                                  "timed out in the TLS handshake; does this port speak TLS?");
    }
    return BLOOMLINE_OK;
}

/* An error can quote its command, password and all, so only known harmless ones are shown. */
static bloomline_status login_refusal(struct blm_node *node, const redisReply *error) {
    if (blm_reply_says(error, "DENIED Redis") || blm_reply_says(error, "ERR max number of clients"))
        return blm_node_refusal(node, error);
    return BLM_NODE_FAULT(node, BLOOMLINE_ERROR_DENIED, "%s",
                          strstr(error->str, "without any password configured")
                              ? "a password was given, but the server has none"
                              : "the server refused the user name or the password");
}

static bloomline_status confirm(struct blm_node *node, int64_t deadline,
                                bloomline_status (*refusal)(struct blm_node *,
                                                            const redisReply *)) {
    redisReply *reply;
    bloomline_status status = blm_node_call(node, deadline, &reply);
    if (status) return status;
    if (reply->type == REDIS_REPLY_ERROR) status = refusal(node, reply);
    freeReplyObject(reply);
    return status;
}

static bloomline_status log_in(struct blm_node *node, int64_t deadline) {
    const struct blm_redis_url *url = &node->access->url;
    if (*url->user || *url->password) {
        blm_resp_command(&node->out, "AUTH", *url->user ? 2 : 1);
        if (*url->user) blm_resp_text(&node->out, url->user);
        blm_resp_text(&node->out, url->password);
        const bloomline_status status = confirm(node, deadline, login_refusal);
        if (status) return status;
    }
    if (url->database == 0) return BLOOMLINE_OK;
    blm_resp_command(&node->out, "SELECT", 1);
    blm_resp_number(&node->out, url->database);
    return confirm(node, deadline, blm_node_refusal);
}

static bool hello_says(const redisReply *hello, const char *field, const char *value) {
    for (size_t i = 0; hello->type == REDIS_REPLY_ARRAY && i + 1 < hello->elements; i += 2)
        if (blm_reply_is_text(hello->element[i]) && !strcmp(hello->element[i]->str, field))
            return blm_reply_is_text(hello->element[i + 1]) &&
                   !strcmp(hello->element[i + 1]->str, value);
    return false;
}

/* Unlike ROLE and INFO, HELLO needs no permission. A cluster's replica redirects, and is safe. */
static bloomline_status check_role(struct blm_node *node, int64_t deadline) {
    if (node->access->allow_replica || blm_redis_now() < node->role_due) return BLOOMLINE_OK;
    blm_resp_command(&node->out, "HELLO", 1);
    blm_resp_number(&node->out, 2);
    redisReply *hello;
    const bloomline_status status = blm_node_call(node, deadline, &hello);
    if (status) return status;
    const bool lags = hello_says(hello, "role", "replica") && !hello_says(hello, "mode", "cluster");
    freeReplyObject(hello);
    node->role_due = blm_redis_now() + ROLE_LASTS_MS;
    if (!lags) return BLOOMLINE_OK;
    return BLM_NODE_FAULT(node, BLOOMLINE_ERROR_SERVER, "%s",
                          "it is a replica, which calls the latest keys absent; name the primary, "
                          "or accept that with --allow-replica (allow_replica in C and Python)");
}

static bloomline_status reconnect(struct blm_node *node, int64_t deadline) {
    blm_node_close(node);
    node->role_due = 0;
    bloomline_status status = reach_host(node, deadline);
    if (!status && node->access->trust) status = start_tls(node, deadline);
    if (!status) status = log_in(node, deadline);
    return status ? status : check_role(node, deadline);
}

/* Finding a closed connection before sending spares a request that must not be repeated. If the
 * server has become a replica, its name may lead to the new primary. */
bloomline_status blm_node_connect(struct blm_node *node, int64_t deadline) {
    if (node->reader && blm_node_is_quiet(node) && !check_role(node, deadline)) return BLOOMLINE_OK;
    const bloomline_status status = reconnect(node, deadline);
    node->suspect = status != BLOOMLINE_OK;
    if (status) blm_node_close(node);
    return status;
}
