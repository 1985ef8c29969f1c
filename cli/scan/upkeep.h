/* What a scan does between chunks and at its end: reloading, and reporting counts. */
#ifndef SCAN_UPKEEP_H
#define SCAN_UPKEEP_H

#include "scan/scanner.h"

bool upkeep_is_due(const struct scanner *scanner);

/* Obeys a SIGHUP, and writes the running counts if they are due. Call it at least every
 * UPKEEP_MILLISECONDS. */
void keep_up(struct scanner *scanner);

enum { UPKEEP_MILLISECONDS = 100 };

void write_stats(struct scanner *scanner, bool final);

/* The warnings and the line that end a scan. */
void report_counts(const struct scanner *scanner);

#endif
