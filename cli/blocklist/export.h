/* What the formats of bloomline export share. Each writes to standard output. */
#ifndef CLI_BLOCKLIST_EXPORT_H
#define CLI_BLOCKLIST_EXPORT_H

#include "bloomline/blocklist.h"
#include "support/text.h"
#include "support/vector.h"

enum { BOTH_FAMILIES = BLOOMLINE_RANGES_IPV4 | BLOOMLINE_RANGES_IPV6 };

/* ipset takes 31 bytes, and we add five. */
enum { LONGEST_SET_NAME = 26 };

struct export_job {
    bloomline_blocklist *blocklist;
    bloomline_blocklist_info info;
    const char *name; /* of the table or the sets */
    uint64_t serial;
    bloomline_status status; /* the first failure */
    struct blm_vector lines; /* held for sorting: strings, end to end */
    uint64_t left_out;       /* entries or prefixes that break a limit of the format */
};

/* Each gives job->status. */
typedef bloomline_status export_format(struct export_job *job);

export_format export_plain, export_nft, export_ipset, export_rpz;

static inline bloomline_status export_note(struct export_job *job, bloomline_status status) {
    if (job->status == BLOOMLINE_OK) job->status = status;
    return job->status;
}

/* An address, a prefix or "first-last". */
void export_print_range(const bloomline_address_range *range);

/* Shows the blocked prefixes, with /0 as its two halves, since ipset and RPZ refuse it. */
bloomline_status export_each_prefix(struct export_job *job, bloomline_range_visitor *visit);

enum verdict { UNLISTED, BLOCKED, ALLOWED };

/* What the blocklist says of the two texts joined. */
enum verdict export_verdict(struct export_job *job, const char *start, struct blm_text rest);

/* A name's verdict, that of a subdomain without entries of its own, and what its parent's
 * wildcards alone would say. */
struct standing {
    enum verdict self, below, inherited;
};

struct standing export_standing(struct export_job *job, struct blm_text name);

/* The name of an entry, without the marks of a wildcard; or a URL's host. */
struct blm_text export_host(const bloomline_entry *entry);

/* The name without its first label; empty for a single label. */
static inline struct blm_text export_parent(struct blm_text name) {
    return blm_from(name, blm_find(name, '.') + 1);
}

typedef void export_url_visitor(void *context, struct blm_text url);

/* Shows the blocked URLs, without a scheme, at which some list's own exception meets a block. */
void export_each_overlap(struct export_job *job, export_url_visitor *visit, void *context);

void export_hold_line(struct export_job *job, const char *start, struct blm_text middle,
                      const char *end);

/* Prints the held lines in order, each once, forgets them, and says how many there were. */
size_t export_print_lines(struct export_job *job);

#endif
