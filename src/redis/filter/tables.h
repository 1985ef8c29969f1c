/* Which of a record's tables count, and what the next one is. */
#ifndef BLM_REDIS_TABLES_H
#define BLM_REDIS_TABLES_H

#include "redis/filter/catalog.h"

/* By the handle's `now`, but never before its newest table. 0 without a window. */
uint64_t blm_current_period(const bloomline_redis *redis);

/* The tables before this index have expired. It can be the count of tables. */
size_t blm_first_live_table(const bloomline_redis *redis);

/* Milliseconds for which a new table's shards must last from the handle's `now`; 0 is for ever. */
uint64_t blm_table_lifetime(const bloomline_redis *redis, const struct blm_record *record);

/* Appends the first table, the next stage or the table of the handle's `now` to a record, and takes
 * out those that this ends. */
bloomline_status blm_plan_table(bloomline_redis *redis, struct blm_record *record);

/* Writes a message and returns its status. */
bloomline_status blm_too_many_shards(bloomline_redis *redis);

/* Runs `work` on fresh tables, and again if it misses a shard that has expired meanwhile. */
bloomline_status blm_tables_run(bloomline_redis *redis, blm_filter_work *work, void *context);

#endif
