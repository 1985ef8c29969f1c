/* Carries out requests. Once it has started, only the control thread calls these. */
#ifndef GUARD_CONTROL_REQUESTS_H
#define GUARD_CONTROL_REQUESTS_H

#include "guard/guard.h"

/* Reads the state file, before any path starts. Returns false after reporting an error. */
bool restore_rules(struct guard *guard);

/* Writes the whole answer to a line, which has no LF. See protocol.h. */
void answer_request(struct guard *guard, char *line, FILE *to);

/* Ends the rules whose time is up. Returns the milliseconds after which to call it again. */
int end_old_rules(struct guard *guard);

#endif
