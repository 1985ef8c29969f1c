/* Finds the addresses, names and URLs in any text, such as a log, and those that a blocklist lists.
 * pkg-config: bloomline-net; CMake: bloomline::net.
 *
 * These rules hold for every function unless its comment says otherwise.
 *
 * Text.       It is any bytes, and needs no NUL. Nothing that is found reaches across a line feed,
 *             so pass as many whole lines at once as you have: 64 KiB or more is the fastest.
 *             A call takes time in proportion to the text, and the same memory whatever its size.
 * Callbacks.  They run on the calling thread, in the order in which the hosts stand in the text.
 *             One that returns false ends the call, which then succeeds. Their argument lasts until
 *             they return, and later releases may add members to it.
 * Threads.    A searcher never changes, so any number of threads may use it at once, until it is
 *             freed. Nothing here starts threads.
 * Failure.    A call that fails may have reported only a part of what the text holds.
 *             Nothing here prints, exits or aborts.
 */
#ifndef BLOOMLINE_SEARCH_H
#define BLOOMLINE_SEARCH_H

#include <bloomline/blocklist.h>

#ifdef __cplusplus
extern "C" {
#endif

/* More may come. */
typedef enum bloomline_indicator_kind {
    BLOOMLINE_INDICATOR_ADDRESS = 0, /* IPv4 or IPv6 */
    BLOOMLINE_INDICATOR_NAME = 1,
    BLOOMLINE_INDICATOR_URL = 2
} bloomline_indicator_kind;

/* ---- Searching for what is listed ---- */

typedef struct bloomline_searcher bloomline_searcher;

/* Reads all the names of the blocklist, which must outlive the searcher, and keeps under two bytes
 * for each. Sets *out to NULL on failure. */
BLOOMLINE_API bloomline_status bloomline_searcher_create(bloomline_searcher **out,
                                                         const bloomline_blocklist *blocklist);

/* NULL is fine. */
BLOOMLINE_API void bloomline_searcher_free(bloomline_searcher *searcher);

typedef struct bloomline_search_hit {
    /* Where it stands in the text. Hits overlap where one URL holds another. Of a URL whose path
     * stands in a field of its own, this is the host. */
    size_t offset;
    size_t size;
    bloomline_entry_id entry; /* the block entry, for bloomline_blocklist_entry_text */
    bloomline_indicator_kind kind;
    /* The reading that is listed, as in bloomline_indicator, for bloomline_blocklist_lists_of. */
    const char *text;
    size_t text_size;
} bloomline_search_hit;

typedef bool bloomline_hit_callback(void *context, const bloomline_search_hit *hit);

/* Reports what bloomline_extract finds and bloomline_blocklist_check_texts lists, but much faster
 * than the two would. Of several readings of one place it reports the first that is listed, and
 * none if an allow entry matches any of them. */
BLOOMLINE_API bloomline_status bloomline_search(const bloomline_searcher *searcher,
                                                const void *text, size_t size,
                                                bloomline_hit_callback *on_hit, void *context);

/* ---- Extracting everything ---- */

typedef struct bloomline_indicator {
    size_t offset; /* as in bloomline_search_hit */
    size_t size;
    /* As bloomline_blocklist_check_texts takes it: without the log's escapes, and without any
     * credentials, port or zone. No NUL follows it. */
    const char *text;
    size_t text_size;
    bloomline_indicator_kind kind;
    /* This is another reading of the same place as the last one. In "(http://a.example/b)", for
     * one, the URL may or may not end before the bracket. The likeliest reading comes first. */
    bool is_alternative;
    /* This is the last host again, joined with one more of the paths that stand apart in its line.
     * It counts as a place of its own, but a host is a hit only once. */
    bool has_further_path;
} bloomline_indicator;

typedef bool bloomline_indicator_callback(void *context, const bloomline_indicator *indicator);

/* Reports all that is spelled like an address, a name or a URL, which "index.html" is too. */
BLOOMLINE_API bloomline_status bloomline_extract(const void *text, size_t size,
                                                 bloomline_indicator_callback *on_indicator,
                                                 void *context);

#ifdef __cplusplus
}
#endif

#endif
