/* One pass of hashes over one table: their probes are grouped into a request for each shard. */
#ifndef BLM_REDIS_PASS_H
#define BLM_REDIS_PASS_H

#include "redis/filter/handle.h"

/* The most for one pass. It sets the client's memory: 24 bytes a probe. */
enum { BLM_PASS_PROBES = 1 << 20 };

struct blm_hashes {
    uint64_t *items;
    size_t count;
};

/* Each also checks that the handle's generation still serves. `found` is a bitmap to fill. */

bloomline_status blm_table_look_up(bloomline_redis *redis, const struct blm_shared_table *table,
                                   struct blm_hashes hashes, uint64_t *found);

/* `found` may be NULL. A request whose reply is lost is repeated, and then finds its own keys; so
 * *repeated (or NULL) tells if any was sent twice. */
bloomline_status blm_table_add(bloomline_redis *redis, const struct blm_shared_table *table,
                               struct blm_hashes hashes, uint64_t *found, bool *repeated);

/* Repeats nothing, and settles with rivals who is told that a key is new. */
bloomline_status blm_table_test_and_add(bloomline_redis *redis,
                                        const struct blm_shared_table *table,
                                        struct blm_hashes hashes, uint64_t *found);

#endif
