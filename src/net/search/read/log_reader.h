/* The reader decides what the text holds, a word at a time and a character at a time. Every rule
 * of extraction lives here, and screen/ only spares it the words that hold nothing. */
#ifndef BLM_SEARCH_LOG_READER_H
#define BLM_SEARCH_LOG_READER_H

#include "bloomline/search.h"
#include "net/search/read/units.h"

enum {
    /* A longer name keeps its end, and so all the suffixes that can be listed. */
    BLM_TOKEN_ROOM = 1024,
    /* A longer URL keeps its start, and so all the prefixes that can be listed. */
    BLM_INDICATOR_ROOM = 16 << 10
};

enum { BLM_NEAREST_PATHS = 8 };

/* The line of the last host that was joined with paths. */
struct blm_line {
    size_t end;
    size_t searched; /* the paths that start before this have been found */
    int32_t last_code;
    size_t paths[BLM_NEAREST_PATHS], path_count; /* the starts of the last ones found */
    size_t query; /* the start of its first field that may be one; or else 0 */
    size_t room;  /* for how many more bytes of joined URLs */
};

struct blm_host {
    struct blm_text text;
    bloomline_indicator_kind kind;
    size_t start, end;             /* in the reader's text */
    size_t outer_start, outer_end; /* with its brackets, zone or closing dot */
};

struct blm_log_screen;

struct blm_reader {
    struct blm_text text;
    bloomline_indicator_callback *report;
    void *context;
    /* Or NULL. It spares the joining of hosts that have no URLs, which changes no verdict. */
    bool (*may_have_urls)(const struct blm_log_screen *screen, const struct blm_host *host);
    const struct blm_log_screen *screen;
    bool stopped;
    bool met_a_limit; /* of nests or of joins, so that what is found depends on what is skipped */
    size_t done;      /* the words before this have been read */
    bool has_reading; /* of the current place, so that the next is an alternative */
    bool has_further_path; /* the next reading does */
    struct blm_line line;
    struct {
        unsigned count;   /* of the URLs that overlap here */
        size_t end;       /* of the longest of them */
        size_t extra_end; /* of the last URL past the limit */
    } nest;
    char url[BLM_INDICATOR_ROOM];
};

void blm_reader_start(struct blm_reader *reader, struct blm_text text,
                      bloomline_indicator_callback *report, void *context);

/* Reads the word that holds byte `at` or ends before it, unless it has been read. Positions rise.
 */
void blm_read_word(struct blm_reader *reader, size_t at);

/* ---- Its parts ---- */

/* A run of letters, digits and ".-_", with its escapes undone. */
struct blm_token {
    size_t size;
    size_t lead; /* how many bytes before it may belong to it, and not to a backslash */
    bool has_dot, has_loose_parts;
    char text[BLM_TOKEN_ROOM];
    size_t offsets[BLM_TOKEN_ROOM + 1]; /* of each byte, and of the end, in the reader's text */
};

void blm_take_token(struct blm_reader *reader, const struct blm_token *token);

/* Takes it only as one host, and none of its parts. */
void blm_take_whole_token(struct blm_reader *reader, const struct blm_token *token);

/* Takes only the addresses that stand between its hyphens, before byte `end`. */
void blm_take_inner_addresses(struct blm_reader *reader, const struct blm_token *token, size_t end);

/* Takes the IPv6 address that starts at `at`, and returns its end; 0 if there is none. */
size_t blm_take_ipv6(struct blm_reader *reader, size_t at, bool may_follow_file_name);

/* The same for a name such as "(3)bad(7)example(0)". */
size_t blm_take_counted_name(struct blm_reader *reader, size_t start);

/* Reports a host, as a URL if a scheme or a path goes with it. */
void blm_report_host(struct blm_reader *reader, const struct blm_host *host);

/* Whether "://" ends at `at`. */
bool blm_follows_scheme(struct blm_text text, size_t at);

/* Fills line->paths with those of the host's line that are nearest to it. Positions rise. */
void blm_find_paths(struct blm_line *line, struct blm_text text, size_t host_end);

/* Where the query starts, after any "?", if a path has it in the next field; or else 0. */
size_t blm_find_query_field(struct blm_text text, size_t path_end);

/* Whether a key and "=" start at `at`. */
bool blm_starts_assignment(struct blm_text text, size_t at);

static inline void blm_report(struct blm_reader *reader, bloomline_indicator_kind kind,
                              size_t start, size_t end, struct blm_text text) {
    const bloomline_indicator indicator = {.offset = start,
                                           .size = end - start,
                                           .text = text.at,
                                           .text_size = text.size,
                                           .kind = kind,
                                           .is_alternative =
                                               reader->has_reading && !reader->has_further_path,
                                           .has_further_path = reader->has_further_path};
    reader->has_reading = true;
    reader->has_further_path = false;
    if (!reader->stopped) reader->stopped = !reader->report(reader->context, &indicator);
}

#endif
