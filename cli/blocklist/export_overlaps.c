/* Where one list's own exception meets a block that it does not bind. Exported as one list, the
 * exception would win there. export_plain.c settles that between two names, and this finds it where
 * either is a URL. */
#include "blocklist/export.h"

struct held {
    char *text; /* the host, and then any path */
    size_t host_size;
    bloomline_entry_kind kind;
};

enum side { BLOCKS, EXCEPTIONS };

struct search {
    struct export_job *job;
    export_url_visitor *visit;
    void *context;
    struct blm_vector sides[2]; /* of struct held, by host */
};

static bool is_on(enum side side, const bloomline_entry *entry) {
    return entry->kind > BLOOMLINE_ENTRY_IPV6 &&
           (side == BLOCKS ? !entry->allows : entry->is_own_exception);
}

static bloomline_status hold(void *context, const bloomline_entry *entry) {
    struct search *search = context;
    for (enum side side = BLOCKS; side <= EXCEPTIONS; side++) {
        if (!is_on(side, entry) || (side == BLOCKS && entry->kind != BLOOMLINE_ENTRY_URL)) continue;
        const struct blm_text host = export_host(entry);
        const struct held held = {strdup(host.at), host.size, entry->kind};
        if (held.text && blm_vector_append(&search->sides[side], &held, sizeof held)) continue;
        free(held.text);
        export_note(search->job, BLOOMLINE_ERROR_MEMORY);
    }
    return search->job->status;
}

static int compare_hosts(const struct held *held, struct blm_text host) {
    if (held->host_size != host.size) return held->host_size < host.size ? -1 : 1;
    return memcmp(held->text, host.at, host.size);
}

static int compare_held(const void *left, const void *right) {
    const struct held *other = right;
    return compare_hosts(left, (struct blm_text){other->text, other->host_size});
}

/* Whether an entry with the first path, which is empty for a name, matches the second. */
static bool covers(const char *wide, const char *narrow) {
    const size_t size = strlen(wide);
    return strncmp(wide, narrow, size) == 0 &&
           (!size || !narrow[size] || narrow[size] == '?' || wide[size - 1] == '/');
}

/* The held entry's host is the other's, or a parent of it. */
static void meet(const struct search *search, const bloomline_entry *entry,
                 const struct held *held) {
    const struct blm_text host = export_host(entry);
    const char *path = host.at + host.size, *other = held->text + held->host_size;
    const bool is_same_host = held->host_size == host.size;
    if (covers(path, other))
        path = other;
    else if (!covers(other, path))
        return;
    if (!path[0] || (!is_same_host && held->kind == BLOOMLINE_ENTRY_NAME)) return;
    const bool on_host = entry->kind != BLOOMLINE_ENTRY_SUBDOMAINS &&
                         !(is_same_host && held->kind == BLOOMLINE_ENTRY_SUBDOMAINS);
    const bool below = entry->kind != BLOOMLINE_ENTRY_NAME && held->kind != BLOOMLINE_ENTRY_NAME;
    char room[2 * BLOOMLINE_ENTRY_TEXT_SIZE];
    const struct blm_text url = {room,
                                 (size_t)(stpcpy(mempcpy(room, host.at, host.size), path) - room)};
    if (url.size < BLOOMLINE_ENTRY_TEXT_SIZE &&
        ((on_host && export_verdict(search->job, "http://", url) == BLOCKED) ||
         (below && export_verdict(search->job, "http://*.", url) == BLOCKED)))
        search->visit(search->context, url);
}

static void meet_all(const struct search *search, const bloomline_entry *entry, enum side side) {
    const struct held *held = search->sides[side].data;
    const size_t count = search->sides[side].size / sizeof *held;
    for (struct blm_text host = export_host(entry); host.size; host = export_parent(host)) {
        size_t at = 0;
        for (size_t end = count; at < end;) {
            const size_t middle = (at + end) / 2;
            if (compare_hosts(&held[middle], host) < 0)
                at = middle + 1;
            else
                end = middle;
        }
        for (; at < count && compare_hosts(&held[at], host) == 0; at++)
            meet(search, entry, &held[at]);
    }
}

static bloomline_status find(void *context, const bloomline_entry *entry) {
    const struct search *search = context;
    if (is_on(BLOCKS, entry)) meet_all(search, entry, EXCEPTIONS);
    if (is_on(EXCEPTIONS, entry)) meet_all(search, entry, BLOCKS);
    return search->job->status;
}

void export_each_overlap(struct export_job *job, export_url_visitor *visit, void *context) {
    struct search search = {.job = job, .visit = visit, .context = context};
    export_note(job, bloomline_blocklist_each_entry(job->blocklist, hold, &search));
    for (struct blm_vector *side = search.sides; side < search.sides + 2; side++)
        if (side->size)
            qsort(side->data, side->size / sizeof(struct held), sizeof(struct held), compare_held);
    if (search.sides[EXCEPTIONS].size)
        export_note(job, bloomline_blocklist_each_entry(job->blocklist, find, &search));
    for (struct blm_vector *side = search.sides; side < search.sides + 2; side++) {
        const struct held *held = side->data;
        for (size_t i = 0; i < side->size / sizeof *held; i++) free(held[i].text);
        free(side->data);
    }
}
