/* Messages on standard error, and exit statuses as grep has them. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include <stdio.h>

#include "bloomline.h"

enum { EXIT_DONE = 0, EXIT_NO_MATCH = 1, EXIT_TROUBLE = 2 };

/* Each prints one line, with control characters escaped. fail returns EXIT_TROUBLE. */
int fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
void warn(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* "SUBJECT: cause", from errno for BLOOMLINE_ERROR_IO. Returns EXIT_TROUBLE. */
int fail_status(const char *subject, bloomline_status status);

/* Writes users' text so that it cannot drive a terminal or add a field: controls become \xNN. */
void write_escaped(FILE *to, const char *text, size_t size);

/* Shows `done` things (such as "lines") on a terminal, a few times a second once work has taken a
 * second. `share` is from 0 to 1, or negative if unknown. Call it from one thread at a time. */
void progress_show(uint64_t done, const char *things, double share);
void progress_clear(void);

/* A misplaced argument, for a message. A URL is withheld, since it may hold a password. */
const char *showable(const char *argument);

#endif
