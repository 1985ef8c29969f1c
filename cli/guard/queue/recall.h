/* Brings flows that have left the queue back to it, if they are listed now. That takes a pass over
 * all tracked connections, so it has a thread of its own, and one pass serves many changes. */
#ifndef GUARD_QUEUE_RECALL_H
#define GUARD_QUEUE_RECALL_H

#include "guard/queue/judge.h"

/* Start it zeroed. Until it is started, the other calls do nothing. */
struct recall {
    struct judge *judge;
    pthread_t thread;
    pthread_cond_t changed; /* under the guard's lock, as is what follows */
    uint64_t asked, done;
    bool is_running;
};

/* Returns 0, or an error number. */
int recall_start(struct recall *recall, struct judge *judge);

/* Waits for the pass, but not for so long that the next ban would be late. */
void recall_flows(struct recall *recall);

void recall_stop(struct recall *recall);

#endif
