/* The lines of --summary. */
#ifndef SCAN_SUMMARY_H
#define SCAN_SUMMARY_H

#include <stdio.h>

#include "bloomline/counter.h"

/* Settles the counter, and prints a line an entry. Returns false after reporting an error. */
bool summary_print(bloomline_counter *counter, const bloomline_blocklist *list, FILE *to,
                   bool as_json);

#endif
