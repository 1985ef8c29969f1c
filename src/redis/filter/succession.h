/* Changes to the record of a filter that is serving.
 *
 * Every client that needs the next table makes it, under the same keys. None holds a lock, so one
 * that dies leaves only work that the others do anyway. */
#ifndef BLM_REDIS_SUCCESSION_H
#define BLM_REDIS_SUCCESSION_H

#include "redis/filter/catalog.h"

/* Makes the table after the handle's newest, unless another client has. Refreshes the handle. */
bloomline_status blm_make_next_table(bloomline_redis *redis);

#endif
