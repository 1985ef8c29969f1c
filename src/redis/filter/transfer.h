/* Moving whole shards to and from the server. */
#ifndef BLM_REDIS_TRANSFER_H
#define BLM_REDIS_TRANSFER_H

#include "redis/filter/handle.h"

struct blm_push_source;

/* Reads the first `size` bytes of a serving table into `target`, from its `offset` on. */
bloomline_status blm_read_table(bloomline_redis *redis, const struct blm_shared_table *table,
                                size_t size, bloomline_filter *target, uint64_t offset);

/* Checks the marker of every shard of a table, serving or not. */
bloomline_status blm_check_table(bloomline_redis *redis, const struct blm_shared_table *table);

/* Work for blm_catalog_run: brings the record up to date, and checks its live tables. */
bloomline_status blm_check_shards(bloomline_redis *redis, void *unused);

/* Writes a new generation from `source`, or with NULL empty. Then it checks the markers, because a
 * full server may evict early shards to take later ones. */
bloomline_status blm_write_shards(bloomline_redis *redis, const struct blm_record *record,
                                  struct blm_push_source *source);

#endif
