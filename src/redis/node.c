#include "redis/node.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum {
    /* hiredis moves its unparsed bytes down after each KiB of replies, so larger reads are slower.
     */
    READ_SIZE = 16 << 10,
    KEPT_BUFFER_SIZE = 256 << 10,
    MAX_REPLY_SIZE = 8 << 20 /* twice the largest shard */
};

#define NODE_FAULT(node, status, format, ...)                                                      \
    BLM_FAULT(&(node)->access->fault, status, "%s: " format, (node)->label, __VA_ARGS__)

int64_t blm_redis_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static int time_left(int64_t deadline) {
    const int64_t left = deadline - blm_redis_now();
    return left < 0 ? 0 : left > INT_MAX ? INT_MAX : (int)left;
}

static bloomline_status out_of_memory(struct blm_node *node) {
    return blm_fault_plain(&node->access->fault, BLOOMLINE_ERROR_MEMORY);
}

void blm_node_init(struct blm_node *node, struct blm_access *access,
                   const struct blm_endpoint *endpoint) {
    *node = (struct blm_node){.access = access, .endpoint = *endpoint, .listed = true};
    if (endpoint->port)
        snprintf(node->label, sizeof node->label, strchr(endpoint->host, ':') ? "[%s]:%u" : "%s:%u",
                 endpoint->host, endpoint->port);
    else
        snprintf(node->label, sizeof node->label, "%s", endpoint->host);
}

void blm_node_close(struct blm_node *node) {
    blm_resp_free(&node->out);
    if (!node->reader) return;
    blm_secure_free(node->secure);
    redisReaderFree(node->reader);
    close(node->socket);
    node->secure = NULL;
    node->reader = NULL;
    node->sent = node->reply_size = 0;
}

static redisReader *new_reader(void) {
    redisReader *reader = redisReaderCreate();
    if (reader) reader->maxbuf = 0; /* blm_node_trim decides when the buffer goes */
    return reader;
}

void blm_node_trim(struct blm_node *node) {
    if (node->out.capacity > KEPT_BUFFER_SIZE) blm_resp_free(&node->out);
    redisReader *reader = node->reader && node->reader_grew ? new_reader() : NULL;
    if (!reader) return;
    redisReaderFree(node->reader);
    node->reader = reader;
    node->reader_grew = false;
}

/* ---- Moving bytes ---- */

static const char *socket_problem(ssize_t result) {
    if (result > 0 || (result < 0 && (errno == EAGAIN || errno == EINTR))) return NULL;
    return result == 0 ? "the server hung up" : strerror(errno);
}

static ssize_t send_some(struct blm_node *node, const char **problem) {
    const uint8_t *data = node->out.data + node->sent;
    const size_t size = node->out.size - node->sent;
    if (node->secure) return blm_secure_send(node->secure, data, size, problem);
    const ssize_t sent = send(node->socket, data, size, MSG_NOSIGNAL);
    *problem = socket_problem(sent);
    return sent;
}

static ssize_t receive_some(struct blm_node *node, char *data, size_t size, const char **problem) {
    if (node->secure) return blm_secure_receive(node->secure, data, size, problem);
    const ssize_t received = recv(node->socket, data, size, 0);
    *problem = socket_problem(received);
    return received;
}

static bloomline_status lost_if(struct blm_node *node, const char *problem) {
    if (!problem) return BLOOMLINE_OK;
    return NODE_FAULT(node, BLOOMLINE_ERROR_CONNECTION, "connection lost: %s", problem);
}

bloomline_status blm_node_send(struct blm_node *node) {
    if (node->out.failed) return out_of_memory(node);
    while (node->sent < node->out.size) {
        const char *problem = NULL;
        const ssize_t sent = send_some(node, &problem);
        if (sent <= 0) return lost_if(node, problem);
        node->sent += (size_t)sent;
    }
    node->sent = node->out.size = 0;
    return BLOOMLINE_OK;
}

static bloomline_status reader_fault(struct blm_node *node) {
    if (node->reader->err == REDIS_ERR_OOM) return out_of_memory(node);
    return NODE_FAULT(node, BLOOMLINE_ERROR_SERVER, "not a Redis reply: %s", node->reader->errstr);
}

bloomline_status blm_node_receive(struct blm_node *node, redisReply **reply) {
    for (;;) {
        void *parsed = NULL;
        if (redisReaderGetReply(node->reader, &parsed) != REDIS_OK) return reader_fault(node);
        if ((*reply = parsed)) break;
        if (node->reply_size > MAX_REPLY_SIZE)
            return NODE_FAULT(node, BLOOMLINE_ERROR_SERVER, "a reply is over %d MiB",
                              MAX_REPLY_SIZE >> 20);
        char data[READ_SIZE];
        const char *problem = NULL;
        const ssize_t size = receive_some(node, data, sizeof data, &problem);
        if (size <= 0) return lost_if(node, problem);
        node->reply_size += (size_t)size;
        if (redisReaderFeed(node->reader, data, (size_t)size) != REDIS_OK)
            return reader_fault(node);
    }
    node->reader_grew |= node->reply_size > KEPT_BUFFER_SIZE;
    node->reply_size = 0;
    node->suspect = false;
    return BLOOMLINE_OK;
}

bloomline_status blm_node_wait(struct blm_node *node, struct pollfd *sockets, size_t count,
                               int64_t deadline) {
    for (int left; (left = time_left(deadline)) > 0;) {
        const int ready = poll(sockets, count, left);
        if (ready > 0) return BLOOMLINE_OK;
        if (ready < 0 && errno != EINTR) return lost_if(node, strerror(errno));
    }
    node->suspect = true;
    return NODE_FAULT(node, BLOOMLINE_ERROR_TIMEOUT, "timed out: no answer within %u ms",
                      node->access->timeout_ms);
}

bloomline_status blm_node_call(struct blm_node *node, int64_t deadline, redisReply **reply) {
    bloomline_status status = BLOOMLINE_OK;
    for (*reply = NULL; !status && !*reply;) {
        status = blm_node_send(node);
        struct pollfd interest = blm_node_interest(node);
        if (!status) status = blm_node_wait(node, &interest, 1, deadline);
        if (!status) status = blm_node_receive(node, reply);
    }
    return status;
}

/* ---- Error replies ---- */

bool blm_reply_says(const redisReply *error, const char *code) {
    return strncmp(error->str, code, strlen(code)) == 0;
}

bloomline_status blm_node_refusal(struct blm_node *node, const redisReply *error) {
    /* From inside a script, some servers put other words before the code. */
    static const struct {
        const char *sign;
        bloomline_status status;
        const char *cause;
    } causes[] = {
        {"NOAUTH ", BLOOMLINE_ERROR_DENIED, "a password is needed"},
        {"NOPERM ", BLOOMLINE_ERROR_DENIED, "permission denied"},
        {"user executing the script", BLOOMLINE_ERROR_DENIED, "permission denied"},
        {"ACL failure", BLOOMLINE_ERROR_DENIED, "permission denied"},
        {"DENIED ", BLOOMLINE_ERROR_DENIED, "permission denied"},
        {"OOM ", BLOOMLINE_ERROR_SERVER, "the server is full"},
        {"", BLOOMLINE_ERROR_SERVER, "the server reports a fault"},
    };
    size_t i = 0;
    while (!strstr(error->str, causes[i].sign)) i++;
    return NODE_FAULT(node, causes[i].status, "%s (%.200s)", causes[i].cause, error->str);
}

/* ---- Connecting ---- */

static bloomline_status open_socket(struct blm_node *node, int64_t deadline) {
    const struct blm_endpoint *to = &node->endpoint;
    const int wait_ms = time_left(deadline) | 1;
    const struct timeval wait = {wait_ms / 1000, wait_ms % 1000 * 1000};
    redisContext *context = to->port ? redisConnectWithTimeout(to->host, to->port, wait)
                                     : redisConnectUnixWithTimeout(to->host, wait);
    if (!context) return out_of_memory(node);
    if (context->err) {
        const bloomline_status status = NODE_FAULT(
            node, time_left(deadline) ? BLOOMLINE_ERROR_CONNECTION : BLOOMLINE_ERROR_TIMEOUT,
            "cannot connect: %s", context->errstr);
        redisFree(context);
        return status;
    }
    if (to->port) redisEnableKeepAlive(context);
    node->socket = redisFreeKeepFd(context);
    fcntl(node->socket, F_SETFD, FD_CLOEXEC);
    fcntl(node->socket, F_SETFL, O_NONBLOCK);
    if ((node->reader = new_reader())) return BLOOMLINE_OK;
    close(node->socket);
    return out_of_memory(node);
}

/* A cluster often names its nodes by address, while their certificate names the URL's host. */
static bloomline_status start_tls(struct blm_node *node, int64_t deadline) {
    const char *host = node->endpoint.host, *url_host = node->access->url.endpoint.host;
    node->secure = blm_secure_new(node->access->trust, &node->socket, host);
    if (!node->secure) return out_of_memory(node);
    struct pollfd interest = {.fd = node->socket};
    const char *problem = NULL;
    while (blm_secure_handshake(node->secure, host, url_host, &interest.events, &problem) != 0) {
        if (problem) return NODE_FAULT(node, BLOOMLINE_ERROR_CONNECTION, "TLS failed: %s", problem);
        if (blm_node_wait(node, &interest, 1, deadline))
            return NODE_FAULT(node, BLOOMLINE_ERROR_TIMEOUT, "%s",
                              "timed out in the TLS handshake; does this port speak TLS?");
    }
    return BLOOMLINE_OK;
}

/* An error can quote its command, password and all, so only known harmless ones are shown. */
static bloomline_status login_refusal(struct blm_node *node, const redisReply *error) {
    if (blm_reply_says(error, "DENIED Redis") || blm_reply_says(error, "ERR max number of clients"))
        return blm_node_refusal(node, error);
    return NODE_FAULT(node, BLOOMLINE_ERROR_DENIED, "%s",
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

/* Finding a closed connection before sending spares a request that must not be repeated. */
static bool is_quiet(struct blm_node *node) {
    char byte;
    const char *problem = NULL;
    return node->reader->pos == node->reader->len && receive_some(node, &byte, 1, &problem) < 0 &&
           !problem;
}

bloomline_status blm_node_connect(struct blm_node *node, int64_t deadline) {
    if (node->reader && is_quiet(node)) return BLOOMLINE_OK;
    blm_node_close(node);
    bloomline_status status = open_socket(node, deadline);
    if (!status && node->access->trust) status = start_tls(node, deadline);
    if (!status) status = log_in(node, deadline);
    node->suspect = status != BLOOMLINE_OK;
    if (status) blm_node_close(node);
    return status;
}
