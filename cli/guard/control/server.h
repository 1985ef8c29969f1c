/* The control socket. A thread of its own serves it, so that a ban never waits for a reload, and it
 * waits for no client. */
#ifndef GUARD_CONTROL_SERVER_H
#define GUARD_CONTROL_SERVER_H

#include "guard/guard.h"

struct server;

/* Makes the socket, which holds requests until the start. NULL after reporting an error. */
struct server *server_open(struct guard *guard);

/* Returns false after reporting an error. */
bool server_start(struct server *server);

/* Ends the thread and removes the socket. NULL is fine. */
void server_close(struct server *server);

#endif
