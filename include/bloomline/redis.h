/* One filter shared through Redis, Valkey or their clusters, with no server module.
 * pkg-config: bloomline-redis; CMake: bloomline::redis.
 *
 * These rules hold for every function unless its comment says otherwise.
 *
 * Answers.    A fault is never "absent". A call that cannot reach a shard, or finds it gone or
 *             replaced, fails and answers "maybe" for every key that it did not finish.
 * Ownership.  The library keeps no pointer that you pass. End a handle with bloomline_redis_close.
 * Threads.    A handle serves one call at a time, in the process that opened it. Any number of
 *             handles, in any threads and processes, may use one filter at once.
 * Failure.    bloomline_redis_message names the cause. The handle stays usable, and connects again
 *             when next called. A call that makes a handle or a filter sets *out to NULL; one that
 *             fills a struct leaves it unchanged. Nothing here prints, exits or raises SIGPIPE.
 * Memory.     A handle uses under 64 MiB, and up to 1 MiB for each server, whatever the batch.
 * Structs.    One with a struct_size member can grow: start it from its *_INIT macro.
 *
 * Any call that uses the server can fail with these BLOOMLINE_ERROR_ statuses:
 *   CONNECTION, TIMEOUT, DENIED   the server is out of reach, too slow, or refuses the user
 *   SERVER                        it is full, a replica or down, or it broke the protocol
 *   NOT_FOUND                     the filter was never made, or was dropped, flushed or evicted
 *   DATA_LOST                     a shard is gone or replaced: push again, or drop and create. Also
 *                                 given once if the filter vanished and was created anew, empty,
 *                                 between two calls on this handle, and by a create or push
 *                                 whose keys the server evicts meanwhile.
 *   CONFLICT                      other clients' pushes or drops overtook this call
 *   FORMAT, VERSION, CORRUPT      what is stored under the name cannot be read
 */
#ifndef BLOOMLINE_REDIS_H
#define BLOOMLINE_REDIS_H

#include "../bloomline.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Handles ---- */

/* A server or cluster, and the name of one filter on it. */
typedef struct bloomline_redis bloomline_redis;

/* NULL options, like zero members, mean the defaults. */
typedef struct bloomline_redis_options {
    size_t struct_size;
    /* A call fails once this long passes, retries included, without one shard's work being done.
     * Looking up a host name is bounded by the system's resolver instead. Default: 5000. */
    uint32_t timeout_ms;
    /* A write succeeds only once this many replicas of its server have it (WAIT), within half the
     * timeout. That narrows what a failover can lose, but does not close the gap. */
    uint32_t wait_replicas;
    /* The most bytes of bits under one key, for filters that this handle creates or pushes: a
     * multiple of BLOOMLINE_BLOCK_SIZE, up to 4 MiB. Default: just under 2 MiB. */
    uint64_t shard_size;
    /* Default: the URL's password, or else the environment variable BLOOMLINE_REDIS_PASSWORD. */
    const char *password;
    /* PEM files for TLS. The server's certificate and host name are always verified. */
    const char *tls_ca_file;   /* default: the system's authorities */
    const char *tls_cert_file; /* for servers that ask for a client certificate */
    const char *tls_key_file;  /* not encrypted; default: tls_cert_file */
    /* 1 accepts a URL that names a replica, which calls keys absent until they reach it. By default
     * that is BLOOMLINE_ERROR_SERVER. In a cluster, only primaries are read. */
    uint32_t allow_replica;
    uint32_t reserved; /* 0 */
} bloomline_redis_options;

#define BLOOMLINE_REDIS_OPTIONS_INIT                                                               \
    { sizeof(bloomline_redis_options), 0, 0, 0, NULL, NULL, NULL, NULL, 0, 0 }

/* Enough for any message, with its NUL. */
#define BLOOMLINE_REDIS_MESSAGE_SIZE 512

/* Makes a handle. It connects when first used, so neither the server nor the filter need exist yet.
 *
 *   redis://[[USER:]PASSWORD@]HOST[:PORT][/DATABASE]     also valkey://; any one node of a cluster
 *   rediss://...                                         the same over TLS; also valkeys://
 *   unix://[[USER:]PASSWORD@]/PATH[?db=DATABASE]
 *
 * In WORD@HOST the word is the user if a password comes from elsewhere, and else the password.
 * `name` is any string of 1 to 200 bytes. On failure `message` (or NULL) gets the cause, cut to
 * `message_size`. In a build without TLS, rediss:// gives BLOOMLINE_ERROR_UNSUPPORTED. */
BLOOMLINE_API bloomline_status bloomline_redis_open(bloomline_redis **out, const char *url,
                                                    const char *name,
                                                    const bloomline_redis_options *options,
                                                    char *message, size_t message_size);

/* Leaves the filter on the server. NULL is fine. */
BLOOMLINE_API void bloomline_redis_close(bloomline_redis *redis);

/* Why the last call failed, or "": one line of ASCII, never with a password. The string lasts until
 * the next call on the handle. */
BLOOMLINE_API const char *bloomline_redis_message(const bloomline_redis *redis);

/* ---- Batches ----
 * Views and bitmaps are those of bloomline.h. A batch is pipelined to all servers at once, a few
 * MiB a round trip. If it finds that a push has replaced the filter, it starts again on the new
 * one.
 *
 * A filter with a key type converts keys as a local one does. A call stops at the first key that is
 * not of the type, with BLOOMLINE_ERROR_KEY_TYPE; the keys before it are finished. Hashes made for
 * the register kind are BLOOMLINE_ERROR_MISMATCH.
 *
 * Adds grow a scalable filter and rotate one with a window. That waits for other clients' adds that
 * are under way, but for no longer than the timeout or the window. */

/* Concurrent adds never erase each other's bits. *stored (or NULL): how many keys, from the first,
 * surely went in. After a failure later keys may be in too; adding again is harmless. */
BLOOMLINE_CHECKED bloomline_status bloomline_redis_add_batch(bloomline_redis *redis,
                                                             bloomline_keys keys, size_t *stored);

/* *hits (or NULL) is the number of bits set in `bitmap`, after a failure too. */
BLOOMLINE_API bloomline_status bloomline_redis_contains_batch(bloomline_redis *redis,
                                                              bloomline_keys keys, uint64_t *bitmap,
                                                              size_t *hits);

/* Adds the keys, and sets the bits of those that were seen before, in this batch too.
 *
 * Of several clients that bring one new key at the same moment, exactly one is told that it is new
 * (false positives aside). If the filter has several probes and several shards, the clients settle
 * that between them in one more round trip. Where they cannot (one stalls for a minute, loses its
 * connection just then, or outlasts the wait before a filter grows or rotates), more than one may
 * be told, but never none.
 *
 * After a failure the bits from *stored (or NULL) on are set, and those keys may have gone in, so a
 * second try can call them seen. For that reason a request whose reply was lost is not repeated. */
BLOOMLINE_CHECKED bloomline_status bloomline_redis_test_and_add_batch(bloomline_redis *redis,
                                                                      bloomline_keys keys,
                                                                      uint64_t *bitmap,
                                                                      size_t *stored);

/* ---- Whole filters ---- */

/* As an `fpr`: one in a million for a new filter, while an existing one may have any rate. */
#define BLOOMLINE_REDIS_DEFAULT_RATE (-1.0)

/* Makes an empty filter, as bloomline_create would, unless the name has one. Of clients that race,
 * one makes it and all succeed; *created (or NULL) tells them apart. An existing filter with other
 * parameters gives BLOOMLINE_ERROR_MISMATCH. After a failure the filter exists whole or not at all,
 * and calling again is harmless.
 *
 * `options` (or NULL) supplies the seed, the key type and the kind: blocked, scalable, or rotating
 * with a window of at least 100 milliseconds. A key then stays for the window after its last add,
 * and is gone after twice that, by the server's clock. The server frees its bits by itself. */
BLOOMLINE_API bloomline_status bloomline_redis_create(bloomline_redis *redis, uint64_t capacity,
                                                      double fpr, const bloomline_options *options,
                                                      bool *created);

/* Records the types of the keys' columns, as bloomline_set_columns does, unless the filter has
 * some. If it has others, that is BLOOMLINE_ERROR_MISMATCH. Push and pull carry them. */
BLOOMLINE_API bloomline_status bloomline_redis_set_columns(bloomline_redis *redis,
                                                           const char *columns);

/* Publishes a copy of a blocked or scalable filter, in place of any filter of this name. The copy
 * is written beside the old one, which serves until one atomic switch. After a failure or a crash
 * one of the two is serving, whole: the old one, unless the switch itself was sent.
 *
 * A PUSH REPLACES; IT DOES NOT MERGE. Adds that ended before the switch go with the old filter.
 * Adds that begin after it are in the new one. An add that spans it counts, whole, as one or the
 * other. Of two pushes that overlap, the later to begin wins; the other gets a conflict. */
BLOOMLINE_CHECKED bloomline_status bloomline_redis_push(bloomline_redis *redis,
                                                        const bloomline_filter *filter);

/* The same for a saved filter of any size, which is read a few MiB at a time (but a pipe whole).
 * It fails as bloomline_load does, and a damaged file is never published. */
BLOOMLINE_CHECKED bloomline_status bloomline_redis_push_file(bloomline_redis *redis,
                                                             const char *path);

/* Makes a local filter, which you own, with the same parameters and bytes. It holds every key whose
 * add ended before this call began. A window then follows BLOOMLINE_CLOCK_SYSTEM. `options` is as
 * for bloomline_load. */
BLOOMLINE_API bloomline_status bloomline_redis_pull(bloomline_redis *redis, bloomline_filter **out,
                                                    const bloomline_options *options);

/* Deletes the filter, damaged or not, and whatever interrupted pushes left. It also searches every
 * primary with SCAN for shards that outlived the filter's parameters, so it takes longer on servers
 * with many keys. After a failure the filter may be partly deleted; drop it again. */
BLOOMLINE_API bloomline_status bloomline_redis_drop(bloomline_redis *redis);

typedef struct bloomline_redis_info {
    size_t struct_size;
    uint64_t capacity; /* these five are as in bloomline_info */
    double fpr;
    uint64_t seed;
    uint64_t bytes;
    uint32_t probes;
    uint32_t shards;
    uint64_t shard_size; /* bytes of bits in a shard; the last may have fewer */
    uint64_t generation; /* random; each create and push makes a new one */
    bloomline_key_type key_type;
    uint32_t reserved;   /* 0 */
    bloomline_kind kind; /* these four are as in bloomline_info */
    uint32_t stages;     /* with a window, 0 to 2: only periods that had an add take memory */
    uint64_t window;
    char columns[BLOOMLINE_MAX_COLUMNS_TEXT + 1];
} bloomline_redis_info;

#define BLOOMLINE_REDIS_INFO_INIT                                                                  \
    {                                                                                              \
        sizeof(bloomline_redis_info), 0, 0.0, 0, 0, 0, 0, 0, 0, BLOOMLINE_KEY_UNTYPED, 0,          \
            BLOOMLINE_BLOCKED, 0, 0, ""                                                            \
    }

/* Checks that every shard is in place, and gives the parameters. It reads no bits, so it suits a
 * health check, and a poll for a new generation. */
BLOOMLINE_API bloomline_status bloomline_redis_describe(bloomline_redis *redis,
                                                        bloomline_redis_info *out);

/* As bloomline_estimate, from a sample of at most 16 MiB. */
BLOOMLINE_API bloomline_status bloomline_redis_estimate(bloomline_redis *redis,
                                                        bloomline_fill *out);

/* The same from at most `size` bytes, which must be BLOOMLINE_BLOCK_SIZE or more. With 64 KiB it is
 * cheap enough to call often, and the count of a well-filled filter is within a few percent. */
BLOOMLINE_API bloomline_status bloomline_redis_sample(bloomline_redis *redis, size_t size,
                                                      bloomline_fill *out);

/* Call this after each add to learn when the filter is overfilled. It mostly returns at once, and
 * takes a sample only every few seconds or after many adds. out->overfilled is set just once for a
 * generation, and the rest of *out counts only then. It fails only with BLOOMLINE_ERROR_DATA_LOST,
 * since the add that it follows has succeeded. */
BLOOMLINE_API bloomline_status bloomline_redis_watch_fill(bloomline_redis *redis,
                                                          bloomline_fill *out);

#ifdef __cplusplus
}
#endif

#endif
