/* The shared filter that a `bloomline redis` command works on, and the options that name it. */
#ifndef CLI_REDIS_TARGET_H
#define CLI_REDIS_TARGET_H

#include "bloomline/redis.h"
#include "common/options.h"

struct target {
    const char *url;
    bloomline_redis_options options;
    bool allow_replica;
    bloomline_redis *redis;
    const char *name;
};

#define TARGET_INIT                                                                                \
    { .options = BLOOMLINE_REDIS_OPTIONS_INIT }

option_parser parse_redis_timeout;  /* uint32_t milliseconds */
option_parser parse_redis_replicas; /* uint32_t */

/* clang-format off */
#define URL_OPTION(target)                                                                         \
    {'u', "url", "URL", "the server (default: $BLOOMLINE_REDIS_URL)", parse_text, &(target).url}
#define WAIT_OPTION(target)                                                                        \
    {0, "wait", "N", "fail unless N replicas confirm each write", parse_redis_replicas,            \
     &(target).options.wait_replicas}
#define SHARD_SIZE_OPTION(target)                                                                  \
    {0, "shard-size", "BYTES", "the size of a shard (default: nearly 2 MiB)", parse_integer,        \
     &(target).options.shard_size}
#define CONNECTION_OPTIONS(target)                                                                 \
    {0, "timeout", "TIME", "give up after TIME without progress (default: 5s)",                    \
     parse_redis_timeout, &(target).options.timeout_ms},                                           \
    {0, "allow-replica", NULL, "accept a replica, which may lack the latest keys", parse_flag,     \
     &(target).allow_replica},                                                                     \
    {0, "tls-ca", "FILE", "trust these authorities, not the system's", parse_text,                 \
     &(target).options.tls_ca_file},                                                               \
    {0, "tls-cert", "FILE", "the client's certificate", parse_text,                                \
     &(target).options.tls_cert_file},                                                             \
    {0, "tls-key", "FILE", "the client's private key", parse_text, &(target).options.tls_key_file}
/* clang-format on */

/* Parses the command line and opens the filter that its first operand names. Returns the other
 * operands. Exits after --help or a message. */
struct operands target_open(struct target *target, int argc, char **argv,
                            const struct cli_usage *usage, const struct cli_option *options);

/* Reports a failed call on the target. Returns whether it succeeded. */
bool target_check(const struct target *target, bloomline_status status);

/* Returns the exit status for `succeeded`. */
int target_close(struct target *target, bool succeeded);

#endif
