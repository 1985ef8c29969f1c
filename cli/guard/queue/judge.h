/* Gives the packets of a queue their verdicts, and tells blocked clients. */
#ifndef GUARD_QUEUE_JUDGE_H
#define GUARD_QUEUE_JUDGE_H

#include "guard/guard.h"
#include "guard/queue/flows.h"
#include "guard/queue/sender.h"

/* One for all queues, under the guard's lock, since a flow's packets can come to any of them. Most
 * of a packet's time goes to system calls, which need no lock. */
struct judge {
    struct guard *guard;
    bloomline_tracker *tracker;
    struct flows flows;
    struct guard_counts counts;
    uint64_t hits[LIST_SLOTS][FIELD_COLUMNS];
};

/* Each queue's own. */
struct replier {
    struct sender sender;
    struct reply replacements[QUEUE_BURST];
};

static inline bool tells_clients(const struct guard_settings *settings) {
    return !settings->silent && !settings->dry_run;
}

/* It needs the lock. */
struct moment moment_of(const struct guard *guard);

/* Start the judge zeroed, and destroy it in either case. */
bloomline_status judge_init(struct judge *judge, struct guard *guard);
void judge_destroy(struct judge *judge);

void judge_burst(struct judge *judge, struct replier *replier, struct queue_burst *burst);

#endif
