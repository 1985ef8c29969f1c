/* What a service manager hears, as sd_notify(3) describes it. Without one, these do nothing. */
#ifndef GUARD_SERVICE_H
#define GUARD_SERVICE_H

#include <stdint.h>

/* "READY=1" or "WATCHDOG=1". It never waits. */
void tell_service_manager(const char *news);

/* How often its watchdog should hear from us, in milliseconds, and at most `longest`. */
uint64_t watchdog_interval(uint64_t longest);

#endif
