/* Placing and solving a run of a static filter's shards: all of them, or those of one slice. */
#ifndef BLM_SHARDS_H
#define BLM_SHARDS_H

#include "kinds/fuse_solver.h"
#include "static/codes.h"

struct blm_shards {
    const struct blm_codes *codes; /* settled */
    uint64_t count;                /* a power of two */
    uint64_t *lines_before;        /* for each shard and one more; the caller frees it */
};

/* Sets lines_before. */
bloomline_status blm_shards_place(struct blm_shards *shards, uint32_t width);

/* Reshapes the planned table of a whole filter, whose shards take so many lines. */
bloomline_status blm_shards_shape(struct blm_table *table, uint64_t keys, uint64_t lines);

/* Fills zeroed bits of this shape. */
bloomline_status blm_shards_solve(const struct blm_shards *shards, struct blm_fuse fuse,
                                  uint8_t *bits, unsigned threads);

#endif
