/* The connection to one server. hiredis connects and parses replies. The bytes move here, without
 * blocking, so that servers work side by side, every wait has a deadline and SIGPIPE stays off. */
#ifndef BLM_REDIS_NODE_H
#define BLM_REDIS_NODE_H

#include <poll.h>

#include "redis/transport/clock.h"
#include "redis/transport/reader.h"
#include "redis/transport/resp.h"
#include "redis/transport/secure.h"
#include "redis/transport/url.h"

/* What all of a handle's connections share. */
struct blm_access {
    struct blm_redis_url url;
    struct blm_trust *trust; /* NULL without TLS */
    uint32_t timeout_ms;
    uint32_t wait_replicas;
    bool allow_replica;
    struct blm_fault fault;
};

struct blm_node {
    struct blm_access *access;
    struct blm_endpoint endpoint;
    char label[BLM_HOST_SIZE + sizeof "[]:65535"];
    struct blm_reader *reader; /* NULL while there is no connection */
    int socket;
    struct blm_secure *secure;
    struct blm_resp out;
    int64_t role_due; /* when to ask again whether it is a replica */
    size_t sent;      /* bytes of `out` */
    bool suspect;     /* the last contact failed */
    bool listed;      /* the cluster still names it */
};

/* A fault of this server. */
#define BLM_NODE_FAULT(node, status, format, ...)                                                  \
    BLM_FAULT(&(node)->access->fault, status, "%s: " format, (node)->label, __VA_ARGS__)

static inline bloomline_status blm_node_out_of_memory(struct blm_node *node) {
    return blm_fault_plain(&node->access->fault, BLOOMLINE_ERROR_MEMORY);
}

void blm_node_init(struct blm_node *node, struct blm_access *access,
                   const struct blm_endpoint *endpoint);

/* Connects and logs in, unless an idle connection is still good. Refuses a lone replica. */
bloomline_status blm_node_connect(struct blm_node *node, int64_t deadline);

/* Drops the connection and all that is in flight, so that no late reply can be mistaken. */
void blm_node_close(struct blm_node *node);

/* Whether an idle connection is still open, with nothing to read. */
bool blm_node_is_quiet(struct blm_node *node);

/* Frees an idle connection's large buffers. */
void blm_node_trim(struct blm_node *node);

/* After one of the next four fails, close the node. */

/* Sends as much of `out` as the socket takes. */
bloomline_status blm_node_send(struct blm_node *node);

/* Gives the next reply, for freeReplyObject, or NULL if it has not all come. */
bloomline_status blm_node_receive(struct blm_node *node, redisReply **reply);

/* Sends the one command in `out` and waits for its reply. */
bloomline_status blm_node_call(struct blm_node *node, int64_t deadline, redisReply **reply);

/* Waits for any of the sockets. A timeout is blamed on `node`. */
bloomline_status blm_node_wait(struct blm_node *node, struct pollfd *sockets, size_t count,
                               int64_t deadline);

static inline struct pollfd blm_node_interest(const struct blm_node *node) {
    return (struct pollfd){node->socket, node->out.bytes.size ? POLLIN | POLLOUT : POLLIN, 0};
}

/* Whether a reply is a string with no NUL inside. */
static inline bool blm_reply_is_text(const redisReply *reply) {
    return reply->type == REDIS_REPLY_STRING && strlen(reply->str) == (size_t)reply->len;
}

/* Whether an error reply starts with `code`. */
bool blm_reply_says(const redisReply *error, const char *code);

/* Turns an error reply into a status and a message. */
bloomline_status blm_node_refusal(struct blm_node *node, const redisReply *error);

#endif
