/* The one canonical form of hosts and URLs, for entries and traffic alike, after Safe Browsing.
 * Stored keys depend on every rule here. Input of any length takes fixed memory and linear time. */
#ifndef BLM_BLOCKLIST_CANONICAL_H
#define BLM_BLOCKLIST_CANONICAL_H

#include "net/blocklist/address.h"

enum {
    /* Entries stay within these two. */
    BLM_MAX_ENTRY_HOST = 500,
    BLM_MAX_ENTRY = 8000,
    /* A longer host keeps its end, at least half of this, and so all the suffixes that can match.
     */
    BLM_HOST_ROOM = 1024,
    /* A longer path loses its query or its last segments, and keeps the prefixes that can match. */
    BLM_PATH_ROOM = 8192,
    BLM_CANONICAL_ROOM = BLM_HOST_ROOM + BLM_PATH_ROOM
};

struct blm_canonical {
    char *text;         /* host, path and query, in the caller's BLM_CANONICAL_ROOM bytes */
    size_t host_end;    /* 0: there is no host */
    size_t path_end;    /* host_end, unless it is a URL */
    size_t size;        /* path_end, unless there is a query */
    uint64_t host_dots; /* a bit for each dot of the host, or 0 if they were not noted */
    bool path_is_cut;   /* it did not fit BLM_PATH_ROOM */
    bool host_is_address;
    bool host_is_international; /* it was not written in ASCII */
    struct blm_address address;
};

BLM_INLINE bool blm_is_url(const struct blm_canonical *form) {
    return form->path_end > form->host_end;
}

/* The length of "scheme://", or of a leading "//"; 0 if there is neither. */
size_t blm_scheme_size(struct blm_text text);

/* Whether a text has no scheme, and a space, a quote or a comma where its host would be. It is then
 * a line of a log or of a table, even if it ends as a name does. */
bool blm_is_several_fields(struct blm_text text);

enum blm_canonical_flags {
    BLM_HOST_UNCONVERTED = 1, /* an international host is percent-encoded, not made Punycode */
    BLM_HOST_DECIMAL = 2,     /* 010.0.0.1 is 10.0.0.1, not 8.0.0.1 */
    BLM_SKIP_PATH = 4,        /* only the host is needed */
    BLM_ONE_FIELD = 8         /* a text of several fields has no host */
};

/* An address, a name or a URL as people write it. */
void blm_canonicalize_text_as(struct blm_canonical *out, char *room, struct blm_text text,
                              unsigned flags);

static inline void blm_canonicalize_text(struct blm_canonical *out, char *room,
                                         struct blm_text text) {
    blm_canonicalize_text_as(out, room, text, 0);
}

/* A host from a packet, and a path unless path.at is NULL. */
void blm_canonicalize_target_as(struct blm_canonical *out, char *room, struct blm_text host,
                                struct blm_text path, unsigned flags);

static inline void blm_canonicalize_target(struct blm_canonical *out, char *room,
                                           struct blm_text host, struct blm_text path) {
    blm_canonicalize_target_as(out, room, host, path, 0);
}

/* ---- Its two halves ---- */

/* Sets the host from decoded bytes without a port, at most BLM_HOST_ROOM of them, and clears the
 * path. */
void blm_set_host(struct blm_canonical *out, struct blm_text host, unsigned flags);

struct blm_decoder;

/* Appends the path and the query that the decoder has left. `first` is the byte last decoded. */
void blm_append_path(struct blm_canonical *out, struct blm_decoder *decoder, int first);

#endif
