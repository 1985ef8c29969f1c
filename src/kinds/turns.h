/* The lock at which the writers of a concurrent rotating filter take turns. It is one word, so a
 * filter has nothing to set up or destroy. For any other filter these do nothing. */
#ifndef BLM_TURNS_H
#define BLM_TURNS_H

#include <time.h>

#include "kinds/kind.h"

BLM_INLINE bool blm_takes_turns(const bloomline_filter *filter) {
    return filter->flags & BLOOMLINE_CONCURRENT && filter->kind->forgets;
}

/* A turn usually lasts less than a microsecond. A longer one is a rotation, or its thread has lost
 * its core, and needs us out of the way. */
static inline void blm_take_turn(const bloomline_filter *filter) {
    enum { TRIES_BEFORE_SLEEP = 20000 };
    bool *taken = (bool *)&filter->turn_is_taken;
    if (!blm_takes_turns(filter)) return;
    while (__atomic_exchange_n(taken, true, __ATOMIC_ACQUIRE))
        for (uint64_t tries = 0; __atomic_load_n(taken, __ATOMIC_RELAXED); tries++)
            if (tries >= TRIES_BEFORE_SLEEP) nanosleep(&(struct timespec){0, 1000}, NULL);
}

BLM_INLINE void blm_end_turn(const bloomline_filter *filter) {
    if (blm_takes_turns(filter))
        __atomic_store_n((bool *)&filter->turn_is_taken, false, __ATOMIC_RELEASE);
}

#endif
