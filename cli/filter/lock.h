/* Makes the commands that replace one filter file take turns. */
#ifndef CLI_LOCK_H
#define CLI_LOCK_H

#include <stdbool.h>

/* Waits for the lock, which lasts until the process ends. A path that is not a regular file has
 * nothing to lock. Returns false after reporting a failure. */
bool lock_file(const char *path);

#endif
