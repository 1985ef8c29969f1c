#include "redis/filter/handle.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>

#include "support/sized_struct.h"

enum { DEFAULT_TIMEOUT_MS = 5000 };

/* In WORD@HOST, redis-cli sees a password and most libraries a user. It is the user when the
 * password comes from elsewhere. */
static bool set_password(struct blm_redis_url *url, const char *password) {
    if (!password && (url->lone_word || !*url->password))
        password = secure_getenv("BLOOMLINE_REDIS_PASSWORD");
    if (!password || !*password) return true;
    if (url->lone_word) memcpy(url->user, url->password, sizeof url->user);
    return (size_t)snprintf(url->password, sizeof url->password, "%s", password) <
           sizeof url->password;
}

static bloomline_status set_access(struct blm_access *access, const char *url,
                                   const bloomline_redis_options *options) {
    const char *problem = blm_redis_url_parse(&access->url, url);
    if (problem) return BLM_FAULT(&access->fault, BLOOMLINE_ERROR_INPUT, "bad URL: %s", problem);

    if (!set_password(&access->url, options->password))
        return BLM_FAULT(&access->fault, BLOOMLINE_ERROR_LIMIT, "the password is over %d bytes",
                         BLM_CREDENTIAL_SIZE - 1);
    access->timeout_ms = options->timeout_ms ? options->timeout_ms : DEFAULT_TIMEOUT_MS;
    access->wait_replicas = options->wait_replicas;
    access->allow_replica = options->allow_replica != 0;
    if (access->url.tls) return blm_trust_load(&access->trust, options, &access->fault);
    if (options->tls_ca_file || options->tls_cert_file || options->tls_key_file)
        return BLM_FAULT(&access->fault, BLOOMLINE_ERROR_ARGUMENT,
                         "TLS files were given, but the URL does not start with rediss://");
    return BLOOMLINE_OK;
}

static bloomline_status set_up(bloomline_redis *redis, const char *url, const char *name,
                               const bloomline_redis_options *given) {
    bloomline_redis_options options;
    if (!url || !name || !blm_struct_read(&options, sizeof options, given) || options.reserved)
        return blm_redis_refuse(redis, BLOOMLINE_ERROR_ARGUMENT);
    if (!blm_redis_name_escape(name, redis->name))
        return BLM_FAULT(blm_redis_fault(redis), BLOOMLINE_ERROR_LIMIT,
                         "a filter's name must have 1 to %d bytes", BLM_MAX_NAME);
    redis->shard_blocks =
        options.shard_size ? options.shard_size / BLM_BLOCK_SIZE : BLM_DEFAULT_SHARD_BLOCKS;
    if (options.shard_size % BLM_BLOCK_SIZE || redis->shard_blocks > BLM_MAX_SHARD_BLOCKS)
        return BLM_FAULT(blm_redis_fault(redis), BLOOMLINE_ERROR_ARGUMENT,
                         "the shard size must be a multiple of %d, up to %d", BLM_BLOCK_SIZE,
                         BLM_MAX_SHARD_BLOCKS * BLM_BLOCK_SIZE);
    const bloomline_status status = set_access(&redis->cluster.access, url, &options);
    return status ? status : blm_cluster_init(&redis->cluster);
}

bloomline_status bloomline_redis_open(bloomline_redis **out, const char *url, const char *name,
                                      const bloomline_redis_options *options, char *message,
                                      size_t message_size) {
    bloomline_redis *redis = out ? calloc(1, sizeof *redis) : NULL;
    bloomline_status status = out ? BLOOMLINE_ERROR_MEMORY : BLOOMLINE_ERROR_ARGUMENT;
    if (redis) status = set_up(redis, url, name, options);
    if (message)
        snprintf(message, message_size, "%s",
                 redis ? bloomline_redis_message(redis) : bloomline_status_text(status));
    if (out) *out = status ? NULL : redis;
    if (status) bloomline_redis_close(redis);
    return status;
}

void bloomline_redis_close(bloomline_redis *redis) {
    if (!redis) return;
    blm_cluster_free(&redis->cluster);
    free(redis->chunk.data);
    free(redis->scratch.data);
    free(redis);
}

bloomline_status blm_redis_draw(bloomline_redis *redis, uint64_t *out) {
    return getentropy(out, sizeof *out) ? blm_redis_refuse(redis, BLOOMLINE_ERROR_IO)
                                        : BLOOMLINE_OK;
}

const char *bloomline_redis_message(const bloomline_redis *redis) {
    return redis ? redis->cluster.access.fault.text : "there is no handle";
}
