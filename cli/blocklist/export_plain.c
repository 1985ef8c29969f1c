/* Exporting as a plain list, which compiles to the same verdicts. An allow entry is cut out where
 * that can be done, and is otherwise written as an exception. Where one list cannot say what
 * several did, it errs towards blocking. */
#include "blocklist/export.h"
#include "common/report.h"
#include "net/blocklist/percent.h"

struct plain {
    struct export_job *job;
    /* A false hit in these adds a harmless exception, or gives one the form that yields. */
    bloomline_filter *url_hosts; /* of the URLs written */
    bloomline_filter *parents;   /* of the names written that only a list's exception is above */
    const char *ending;          /* of an exception for all lists */
};

/* No entry may block every address, so that takes two. */
static bloomline_status print_range_line(void *context, const bloomline_address_range *range) {
    (void)context;
    if (range->prefix_length == 0) {
        puts(range->kind == BLOOMLINE_ENTRY_IPV4 ? "0.0.0.0/1\n128.0.0.0/1" : "::/1\n8000::/1");
        return BLOOMLINE_OK;
    }
    export_print_range(range);
    putchar('\n');
    return BLOOMLINE_OK;
}

/* Escapes what a reader of lists could take for a delimiter, a pattern or a defanged dot. */
static void hold_url(struct export_job *job, const char *start, struct blm_text url,
                     const char *end) {
    char text[3 * BLOOMLINE_ENTRY_TEXT_SIZE];
    const size_t host_size = blm_find(url, '/');
    size_t size = 0;
    for (size_t i = 0; i < url.size; i++) {
        const char c = url.at[i];
        const bool escapes = blm_is_one_of(c, ",;|$^*\\[({") ||
                             (c == ':' && i + 1 < url.size && blm_is_digit(url.at[i + 1]));
        size += blm_encode(text + size, (unsigned char)c, i >= host_size && escapes);
    }
    export_hold_line(job, start, (struct blm_text){text, size}, end);
}

/* An entry for a URL also matches on the subdomains of its host. */
static bool url_is_wholly_allowed(struct export_job *job, const bloomline_entry *entry) {
    const struct blm_text url = {entry->text, entry->text_size}, host = export_host(entry);
    const bool is_address = url.at[0] == '[' || blm_has_only(host, "0123456789.");
    return export_verdict(job, "http://", url) == ALLOWED &&
           (is_address || export_verdict(job, "http://*.", url) == ALLOWED);
}

static void hold_blocked_url(struct plain *plain, const bloomline_entry *entry) {
    struct export_job *job = plain->job;
    const struct blm_text url = {entry->text, entry->text_size}, host = export_host(entry);
    if (job->info.allow_entries && url_is_wholly_allowed(job, entry)) return;
    hold_url(job, "http://", url, "");
    export_note(job, bloomline_add(plain->url_hosts, host.at, host.size));
}

/* It must beat the exception that it meets, but not one for all lists. */
static void hold_overlap(void *context, struct blm_text url) {
    struct plain *plain = context;
    hold_url(plain->job, "|http://", url, plain->ending = "^$important");
    export_note(plain->job, bloomline_add(plain->url_hosts, url.at, blm_find(url, '/')));
}

/* Which of a name and its subdomains the entry stands for, and has this verdict. */
enum { SELF = 1, BELOW = 2 };

static unsigned parts_with(const bloomline_entry *entry, struct standing standing,
                           enum verdict verdict) {
    return (entry->kind != BLOOMLINE_ENTRY_SUBDOMAINS && standing.self == verdict ? SELF : 0U) |
           (entry->kind != BLOOMLINE_ENTRY_NAME && standing.below == verdict ? BELOW : 0U);
}

static bloomline_status hold_block(void *context, const bloomline_entry *entry) {
    static const char *const marks[] = {[SELF] = "", [BELOW] = "*.*.", [SELF | BELOW] = "*."};
    struct plain *plain = context;
    struct export_job *job = plain->job;
    if (entry->kind <= BLOOMLINE_ENTRY_IPV6 || entry->allows) return job->status;
    if (entry->kind == BLOOMLINE_ENTRY_URL) {
        hold_blocked_url(plain, entry);
        return job->status;
    }
    const struct blm_text name = export_host(entry);
    const struct standing standing = job->info.allow_entries
                                         ? export_standing(job, name)
                                         : (struct standing){BLOCKED, BLOCKED, UNLISTED};
    const unsigned parts = parts_with(entry, standing, BLOCKED);
    /* A word without a dot is an entry only in a hosts line. */
    if (parts)
        export_hold_line(job, parts == SELF && !blm_has(name, '.') ? "0.0.0.0 " : marks[parts],
                         name, "");
    for (struct blm_text parent = export_parent(name);
         parts && standing.inherited == ALLOWED && parent.size; parent = export_parent(parent))
        export_note(job, bloomline_add(plain->parents, parent.at, parent.size));
    return job->status;
}

static bool is_needed_exception(const struct plain *plain, struct blm_text name,
                                struct standing standing) {
    if (standing.inherited != UNLISTED) return standing.inherited == BLOCKED;
    if (standing.self == BLOCKED || standing.below == BLOCKED) return true;
    for (struct blm_text suffix = name; suffix.size; suffix = export_parent(suffix))
        if (bloomline_contains(plain->url_hosts, suffix.at, suffix.size)) return true;
    return false;
}

/* An Adblock exception beats every name under it, and one of dnsmasq yields to them. */
static bloomline_status hold_exception(void *context, const bloomline_entry *entry) {
    static const char *const anchors[] = {
        [SELF] = "@@|", [BELOW] = "@@||*.", [SELF | BELOW] = "@@||"};
    const struct plain *plain = context;
    struct export_job *job = plain->job;
    if (entry->kind <= BLOOMLINE_ENTRY_IPV6 || !(entry->allows || entry->is_own_exception))
        return BLOOMLINE_OK;
    if (entry->kind == BLOOMLINE_ENTRY_URL) {
        if (url_is_wholly_allowed(job, entry))
            hold_url(job, "@@|http://", blm_text_of(entry->text),
                     entry->is_own_exception ? "^" : plain->ending);
        return job->status;
    }
    const struct blm_text name = export_host(entry);
    const struct standing standing = export_standing(job, name);
    const unsigned parts = parts_with(entry, standing, ALLOWED);
    if (!parts || !is_needed_exception(plain, name, standing)) return job->status;
    if (entry->is_own_exception && (parts & BELOW) &&
        bloomline_contains(plain->parents, name.at, name.size))
        export_hold_line(job, parts & SELF ? "server=/" : "server=/*.", name, "/#");
    else
        export_hold_line(job, anchors[parts], name, entry->is_own_exception ? "^" : plain->ending);
    return job->status;
}

static size_t print_entries(struct plain *plain, bloomline_entry_visitor *hold) {
    export_note(plain->job, bloomline_blocklist_each_entry(plain->job->blocklist, hold, plain));
    return export_print_lines(plain->job);
}

bloomline_status export_plain(struct export_job *job) {
    struct plain plain = {.job = job, .ending = "^"};
    export_note(job, bloomline_blocklist_each_blocked_range(job->blocklist, BOTH_FAMILIES,
                                                            print_range_line, NULL));
    if (job->info.fpr > 0 ||
        export_note(job, bloomline_create(&plain.url_hosts, job->info.urls, 1e-6, NULL)))
        return job->status;
    export_note(job, bloomline_create(&plain.parents, job->info.allow_entries, 1e-6, NULL));
    export_each_overlap(job, hold_overlap, &plain);
    print_entries(&plain, hold_block);
    const size_t exceptions = print_entries(&plain, hold_exception);
    if (exceptions)
        warn("%zu allow %s cannot be cut out of wider entries, and %s the output as "
             "exceptions, which not every program reads",
             exceptions, exceptions == 1 ? "entry" : "entries", exceptions == 1 ? "ends" : "end");
    bloomline_free(plain.url_hosts);
    bloomline_free(plain.parents);
    return job->status;
}
