/* Searching the slow way: the reader on every word, with no vectors, screen or batches. */
#ifndef SEARCH_REFERENCE_H
#define SEARCH_REFERENCE_H

#include "bloomline/search.h"
#include "support/vector.h"

/* These append to a vector: bloomline_search_hit or bloomline_indicator, whose `text` is then
 * stale. */
bloomline_hit_callback collect_hit;
bloomline_indicator_callback collect_indicator;

/* Whether bloomline_search, or bloomline_extract, reports just what the slow way does. A search
 * reads fewer URLs, so `excuses_limits` lets it differ where the slow way met a limit on those. */
bool search_agrees(const bloomline_searcher *searcher, const bloomline_blocklist *list,
                   const char *text, size_t size, bool excuses_limits);
bool extract_agrees(const char *text, size_t size);

/* NULL if it does not compile. `allowed` is a list of exceptions, or "". */
bloomline_blocklist *compile_list(const char *text, const char *allowed, double fpr);

#endif
