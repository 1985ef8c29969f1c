/* Runs a set of requests: pipelined, on all servers at once, through redirects and passing faults.
 * A request is one or more commands on one key, and is repeated as a whole. */
#ifndef BLM_REDIS_EXCHANGE_H
#define BLM_REDIS_EXCHANGE_H

#include "redis/transport/cluster.h"

struct blm_attempt {
    size_t request;
    const char *key;
    struct blm_resp *out;
    /* The slot is migrating, and until that ends a command may name only keys that exist. */
    bool slot_in_motion;
};

/* Writes the commands, and returns about how many bytes the replies will take. */
typedef size_t blm_encoder(void *context, const struct blm_attempt *attempt);

/* Gets a reply for each command, once; the only error among them is WRONGTYPE. It may change their
 * text. A failure, for which it writes the message, ends the job. */
typedef bloomline_status blm_acceptor(void *context, size_t request, redisReply *const *replies);

struct blm_job {
    void *context;
    size_t requests;
    bool writes;       /* so it waits for replicas, if the handle does */
    bool unrepeatable; /* a request that may have run must not be sent again */

    /* NULL for commands without a key, which go to the owner of `slot`. */
    void (*name_key)(void *context, size_t request, char out[BLM_KEY_SIZE]);
    blm_encoder *encode;
    blm_acceptor *accept; /* or NULL */
    uint16_t slot;
};

/* Whatever the outcome, no connection is left with a reply to come. */
bloomline_status blm_exchange(struct blm_cluster *cluster, const struct blm_job *job);

#endif
