/* Counts how often each entry of a blocklist was hit, also across changes of the list.
 * pkg-config: bloomline-net; CMake: bloomline::net.
 *
 * A counter serves one thread at a time, and its memory grows with the entries that were hit. Once
 * it has lacked memory, its counts are short, and every later call says BLOOMLINE_ERROR_MEMORY. So
 * it is enough to check the last. Nothing here prints, exits or aborts.
 */
#ifndef BLOOMLINE_COUNTER_H
#define BLOOMLINE_COUNTER_H

#include <bloomline/blocklist.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct bloomline_counter bloomline_counter;

/* You own the counter, and end it with bloomline_counter_free, for which NULL is fine. Sets *out to
 * NULL on failure. */
BLOOMLINE_API bloomline_status bloomline_counter_create(bloomline_counter **out);
BLOOMLINE_API void bloomline_counter_free(bloomline_counter *counter);

/* `item` is the number of the packet or line. Several hits of an entry on one item count once, if
 * they come before its hits on the next. */
BLOOMLINE_API bloomline_status bloomline_counter_add(bloomline_counter *counter,
                                                     bloomline_entry_id entry, uint64_t item);

/* Turns the ids that were added since the last call into rows, by their text in the blocklist that
 * they came from. Call it before you free that list, and before you read the rows. */
BLOOMLINE_API bloomline_status bloomline_counter_settle(bloomline_counter *counter,
                                                        const bloomline_blocklist *blocklist);

/* Later releases may add members. Hits that only a filter vouches for share a row of empty texts.
 */
typedef struct bloomline_counter_row {
    uint64_t items;
    const char *entry; /* as bloomline_blocklist_entry_text writes it */
    const char *list;  /* as bloomline_blocklist_entry_list names it */
} bloomline_counter_row;

/* The most frequent first, and equals in the order of their text; NULL past the last. A row lasts
 * until the counter is next settled. */
BLOOMLINE_API const bloomline_counter_row *
bloomline_counter_row_at(const bloomline_counter *counter, size_t index);

#ifdef __cplusplus
}
#endif

#endif
