/* The file in which bans and allows outlast a restart. After its first line, each line is a request
 * whose time is the rule's end, in milliseconds since 1970. Changes are appended, and the file is
 * written anew when most of its lines are out of date. */
#ifndef GUARD_CONTROL_STATE_H
#define GUARD_CONTROL_STATE_H

#include "guard/control/rules.h"

/* Start it zeroed, but for the path. Without a path, each call does nothing and succeeds. */
struct state {
    const char *path;
    FILE *file; /* holds the lock that keeps a second guard out */
    size_t lines;
    bool is_behind; /* a write failed */
};

/* Reads the file, or makes it. Returns false after reporting an error. */
bool state_open(struct state *state, struct rules *rules);

/* Records a change that `rules` already holds. Returns false with errno set. */
bool state_note(struct state *state, const struct rules *rules, const struct rule *rule,
                bool is_undone);

void state_close(struct state *state);

#endif
