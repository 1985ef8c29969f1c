/* A filter behind a lock, so that Python's threads can share it. */
#ifndef NATIVE_SHARED_H
#define NATIVE_SHARED_H

#include "native.h"

#include <pthread.h>
#include <stdatomic.h>

struct fill_watch {
    uint64_t room;  /* how many keys may go in before the next estimate */
    uint64_t pause; /* the least room that the last estimate could give */
    uint64_t keys;  /* that it found */
    bool has_news;  /* keys have gone in since */
};

struct shared_filter {
    bloomline_filter *filter;
    pthread_rwlock_t lock;
    unsigned forks; /* that the lock has been through */

    /* The rest is a cache of the filter's state, which changes only under the writer's lock. */
    bloomline_key_type type;
    struct fill_watch watch;
    _Atomic uint64_t next_turn; /* when the system's clock starts another window, or 0 */
};

struct use begin_writing(struct shared_filter *shared);
struct use begin_combining(struct shared_filter *shared, struct shared_filter *other);
/* For a call on keys, which must find a window up to date. */
struct use begin_keys(struct shared_filter *shared, bool writing);

/* Takes the lock only if that needs no wait and the window is up to date. The GIL stays held. */
bool try_lock(struct shared_filter *shared, bool writing);

/* These two need the writer's lock. Call the first after any change but to the keys. The second
 * is true once: when the keys have overfilled the filter. */
void note_change(struct shared_filter *shared);
bool note_added(struct shared_filter *shared, uint64_t count);

bloomline_status act_on_column(enum action action, bloomline_filter *filter,
                               const struct column *column, uint64_t *bitmap,
                               bloomline_arrow_report *report);

#endif
