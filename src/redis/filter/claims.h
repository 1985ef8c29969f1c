/* Decides which of several racing clients is told that a key is new.
 *
 * Each shard's test-and-add is atomic, so one client alone is first at a block. A client that was
 * first at all of a key's blocks has no rival. One that was first at only some has met either a
 * rival or other keys' bits, and the bits cannot say which. So each client keeps a mailbox on the
 * server while it writes. When it is done it takes its own away, and in the same step puts the
 * hashes of those doubtful keys, its claims, in all the others. The first to claim a key wins.
 *
 * Whatever goes wrong here loses a claim, and so repeats a key: it never loses one. */
#ifndef BLM_REDIS_CLAIMS_H
#define BLM_REDIS_CLAIMS_H

#include "redis/filter/handle.h"

struct blm_claims {
    bloomline_redis *redis;
    char key[BLM_KEY_SIZE];
    char mailbox[sizeof "18446744073709551615:0123456789abcdef"];
    bool open;

    /* The chunk that is being settled. */
    const uint64_t *hashes;
    size_t count;
    const uint64_t *doubtful;
    uint64_t *seen;
};

/* Otherwise all blocks of a key are written in one atomic step. */
static inline bool blm_claims_needed(const struct blm_shared_table *table) {
    return table->probes > 1 && blm_shard_count(table) > 1;
}

/* The mailbox must exist before the first write. In a cluster that takes a round trip. A lone
 * server runs commands in order, so there the writes' first request opens it in passing. */
bloomline_status blm_claims_open(struct blm_claims *claims, bloomline_redis *redis,
                                 uint64_t table_id);
void blm_claims_open_in_passing(const struct blm_claims *claims, struct blm_resp *out);

/* Ends the claims. `passed` marks the keys that found some block already set, and is overwritten.
 * Keys that a rival has won become `seen`. */
void blm_claims_settle(struct blm_claims *claims, const uint64_t *hashes, size_t count,
                       uint64_t *passed, uint64_t *seen);

/* Ends them after the writes failed with `status`, and keeps that failure's message. */
void blm_claims_abandon(struct blm_claims *claims, bloomline_status status);

#endif
