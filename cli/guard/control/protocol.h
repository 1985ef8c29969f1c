/* What `bloomline control` and a guard say to each other. A connection carries one request:
 *
 *     VERB [ENTRY [MILLISECONDS]] LF
 *
 * and its answer, whose first line gives the exit status and the size of the output:
 *
 *     STATUS SIZE [MESSAGE] LF OUTPUT */
#ifndef GUARD_CONTROL_PROTOCOL_H
#define GUARD_CONTROL_PROTOCOL_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "common/options.h"

enum { LONGEST_REQUEST = 1024 };

enum verb { VERB_BAN, VERB_ALLOW, VERB_UNDO, VERB_LIST, VERB_METRICS, VERBS };

/* VERBS for any other word. */
static inline enum verb verb_named(const char *word) {
    static const char *const words[VERBS] = {"ban", "allow", "undo", "list", "metrics"};
    enum verb verb = VERB_BAN;
    while (verb < VERBS && strcmp(word, words[verb]) != 0) verb++;
    return verb;
}

static inline bool takes_entry(enum verb verb) {
    return verb <= VERB_UNDO;
}

static inline bool takes_time(enum verb verb) {
    return verb <= VERB_ALLOW;
}

struct request {
    enum verb verb;
    const char *entry; /* or NULL */
    uint64_t time;     /* or 0 */
};

/* Cuts a line, which has no LF, into its words. The lines of a state file have this form too. */
static inline bool request_parse(struct request *out, char *line) {
    *out = (struct request){verb_named(strsep(&line, " ")), NULL, 0};
    out->entry = strsep(&line, " ");
    return out->verb < VERBS && takes_entry(out->verb) == (out->entry != NULL) &&
           (!line || (takes_time(out->verb) && !parse_integer(line, &out->time) && out->time &&
                      out->time <= INT64_MAX));
}

/* Returns false with errno set. */
static inline bool socket_address(struct sockaddr_un *out, const char *path) {
    *out = (struct sockaddr_un){.sun_family = AF_UNIX};
    errno = *path ? ENAMETOOLONG : ENOENT;
    return *path && memccpy(out->sun_path, path, 0, sizeof out->sun_path);
}

#endif
