/* The blocklist that a compile is about to replace, and what it had of each list. */
#ifndef CLI_BLOCKLIST_PREVIOUS_H
#define CLI_BLOCKLIST_PREVIOUS_H

#include "blocklist/feeds.h"
#include "bloomline/blocklist.h"

/* All zeros if there is no sound blocklist at the path. */
struct previous {
    bloomline_blocklist *blocklist;
    size_t list_count;
    uint64_t *sizes;
};

/* Returns false after reporting a failure. Close it either way. */
bool previous_open(struct previous *out, const char *path);
void previous_close(struct previous *previous);

/* The index that feed `index` had, or SIZE_MAX. */
size_t previous_find(const struct previous *previous, const struct feeds *feeds, size_t index);

/* With fewer entries than this, the feed is taken to be cut short. */
uint64_t previous_fewest_entries(const struct previous *previous, const struct feeds *feeds,
                                 size_t index);

#endif
