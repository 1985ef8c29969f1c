/* The blocklist in force, and the slots in which the hits of its lists are counted. A slot goes by
 * a list's name, so its counts outlast a reload. */
#ifndef GUARD_LISTS_H
#define GUARD_LISTS_H

#include "bloomline/blocklist.h"

/* The second, whose name is empty, is for hits that only a filter vouches for, and for lists that
 * find no slot left. */
enum { RULES_SLOT, UNKNOWN_SLOT, LIST_SLOTS = 4096 };

/* Start it zeroed. One thread adds names, while any may read the first `count`. */
struct list_slots {
    _Atomic size_t count;
    char *names[LIST_SLOTS];
};

struct loaded_list {
    bloomline_blocklist *blocklist;
    uint16_t *slots;   /* by the index of a list */
    uint64_t modified; /* the file's time, in seconds since 1970 */
};

/* Returns false after reporting an error. Free the list in either case. */
bool list_load(struct loaded_list *out, const char *path, struct list_slots *slots);

void list_free(struct loaded_list *list);
void slots_free(struct list_slots *slots);

#endif
