/* The lists of one compile, each with its options: from the command line, and from files of feeds.
 */
#ifndef CLI_BLOCKLIST_FEEDS_H
#define CLI_BLOCKLIST_FEEDS_H

#include "common/columns.h"
#include "support/vector.h"

struct feed {
    const char *path, *name;
    struct blm_choice columns;
    bool allows, has_subdomains, shares_exceptions, is_strict, may_shrink, may_stand_in;
};

/* The options that the command line gives to every list, and a file of feeds to one. */
/* clang-format off */
#define FEED_OPTIONS(feed)                                                                         \
    {0, "column", "NAME", "column (name or number) or JSON key (repeatable)", parse_column,        \
     &(feed)->columns},                                                                            \
    {0, "columns", "A,B", "several columns or keys, which each give entries", parse_columns,       \
     &(feed)->columns},                                                                            \
    {0, "subdomains", NULL, "bare names stand for their subdomains too", parse_flag,               \
     &(feed)->has_subdomains},                                                                     \
    {0, "share-exceptions", NULL, "a list's exceptions apply to every list", parse_flag,           \
     &(feed)->shares_exceptions},                                                                  \
    {0, "strict", NULL, "fail if anything is skipped", parse_flag, &(feed)->is_strict},            \
    {0, "accept-shrink", NULL, "accept a large list that is now empty or small", parse_flag,       \
     &(feed)->may_shrink},                                                                         \
    {0, "stand-in", NULL, "if a list fails, keep the entries it gave last", parse_flag,            \
     &(feed)->may_stand_in},                                                                       \
    {0, "delimiter", "CHAR", "what separates fields (default: detect , ; | or tab)",               \
     parse_delimiter, &(feed)->columns.delimiter},                                                 \
    {0, "header", NULL, "with a column's number: the first row is a header", parse_flag,           \
     &(feed)->columns.has_header},                                                                 \
    {0, "no-quotes", NULL, "a quote in a field is an ordinary character", parse_no_quotes,         \
     &(feed)->columns.quoting},                                                                    \
    {0, "quotes", NULL, "a quoted field may hold lines that look like rows", parse_quotes,         \
     &(feed)->columns.quoting}
/* clang-format on */

/* Start it zeroed. */
struct feeds {
    struct blm_vector items;   /* of struct feed */
    struct blm_vector strings; /* that those point to, for freeing */
};

static inline size_t feed_count(const struct feeds *feeds) {
    return feeds->items.size / sizeof(struct feed);
}

static inline const struct feed *feed_at(const struct feeds *feeds, size_t index) {
    return (const struct feed *)feeds->items.data + index;
}

/* Each returns false after reporting a failure. */
bool feeds_add(struct feeds *feeds, struct feed options, const char *path);
bool feeds_add_file(struct feeds *feeds, struct feed *defaults, const char *path);

void feeds_free(struct feeds *feeds);

#endif
