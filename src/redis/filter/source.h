/* Where a push's bits come from: a filter in memory, or a file that is read a piece at a time. */
#ifndef BLM_REDIS_SOURCE_H
#define BLM_REDIS_SOURCE_H

#include "redis/filter/handle.h"
#include "support/xxh3.h"

struct blm_push_source {
    XXH3_state_t checksum; /* of what was read from the file's current table */
    bloomline_redis *redis;
    bloomline_info info;
    bloomline_stage stages[BLM_MAX_SHARED_TABLES]; /* of a scalable filter */
    uint64_t offset;                               /* of the next bits */
    const bloomline_filter *filter;                /* NULL for a file that is read in pieces */

    /* For a file. */
    const char *path;
    int descriptor;
    bloomline_filter *loaded; /* whole, from a pipe */
    uint64_t checksums[BLM_MAX_SHARED_TABLES];
};

void blm_push_source_of_filter(struct blm_push_source *out, bloomline_redis *redis,
                               const bloomline_filter *filter);

/* Close it whatever the status. */
bloomline_status blm_push_source_open(struct blm_push_source *out, bloomline_redis *redis,
                                      const char *path);
void blm_push_source_close(struct blm_push_source *source);

/* Gives the next bits, which lie within one table. */
bloomline_status blm_push_source_read(struct blm_push_source *source, uint8_t *to, size_t size);

/* Checks that the table which has just been read was intact. */
bloomline_status blm_push_source_end_table(struct blm_push_source *source, size_t index);

#endif
