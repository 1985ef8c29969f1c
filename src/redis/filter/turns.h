/* An add to a scalable or rotating filter takes a turn at the newest table, and any number of turns
 * run at once. When the table is full or its period is over, it grants no more, and the next one is
 * made once the running turns have ended. So racing clients never overfill a stage, and never meet
 * a key in two tables at once. */
#ifndef BLM_REDIS_TURNS_H
#define BLM_REDIS_TURNS_H

#include "redis/filter/handle.h"

struct blm_turn {
    uint64_t ticket;
    size_t room; /* the keys that it may add */
};

/* Asks the handle's newest table for room for `wanted` keys, at least 1, and may get less. If it
 * gets none there is no turn: the handle then has later tables, and the caller starts over. */
bloomline_status blm_turn_begin(bloomline_redis *redis, struct blm_turn *turn, size_t wanted);

/* Gives back the room that was `unused`. *overtaken (or NULL): the table's period ended meanwhile.
 */
bloomline_status blm_turn_end(bloomline_redis *redis, const struct blm_turn *turn, size_t unused,
                              bool *overtaken);

/* Ends it after the add failed with `status`, and keeps that failure's message. */
void blm_turn_abandon(bloomline_redis *redis, const struct blm_turn *turn, bloomline_status status);

#endif
