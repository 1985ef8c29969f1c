/* The signals that steer a scan which may last: SIGINT and SIGTERM stop it, and SIGHUP reloads. */
#ifndef SCAN_SIGNALS_H
#define SCAN_SIGNALS_H

#include <stdbool.h>

/* With `even_if_ignored`, it also takes a signal that the parent left ignored. Returns false after
 * reporting an error. */
bool watch_signals(bool hangups, bool even_if_ignored);

/* Becomes readable once a stop is asked for; -1 while signals are not watched. */
int stop_descriptor(void);

/* The signal that asked for a stop, or 0. From then on, a call that blocks fails with EINTR ten
 * times a second, so that no wait can be endless. */
int stop_signal(void);

/* Of several threads, the one that last called this is the one whose calls fail so. */
void interrupt_this_thread(void);

/* Whether a SIGHUP came since the last was taken. */
bool hangup_is_pending(void);
bool take_hangup(void);

#endif
