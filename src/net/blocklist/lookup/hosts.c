/* Lookups of names and URLs. The keys that could match one are all pieces of ".host/path?query":
 * "host" for an exact entry, ".suffix" for a wildcard, and "suffix/prefix" for a URL. They are
 * queued across items, so that the filter sees batches. */
#include "net/blocklist/holders.h"
#include "net/blocklist/lookup/subdomains.h"
#include "net/blocklist/lookup/tally.h"
#include "support/xxh3.h"

enum { MAX_PROBES = 256, MAX_IPV6 = 64, FORM_ROOM = 1 + BLM_CANONICAL_ROOM, FORMS_ROOM = 12288 };

_Static_assert(FORMS_ROOM >= FORM_ROOM, "the longest form must fit");

struct queue {
    const bloomline_blocklist *list;
    struct blm_tally tally;
    size_t ipv4_count, ipv6_count, probe_count, forms_size;
    uint32_t ipv4[BLM_CHUNK];
    uint16_t ipv4_items[BLM_CHUNK];
    uint8_t ipv6[MAX_IPV6][16];
    uint16_t ipv6_items[MAX_IPV6];
    const void *keys[MAX_PROBES];
    size_t key_sizes[MAX_PROBES];
    uint16_t key_items[MAX_PROBES];
    char forms[FORMS_ROOM];
};

static void start_queue(struct queue *queue, const bloomline_blocklist *list) {
    queue->list = list;
    blm_tally_start(&queue->tally);
    queue->ipv4_count = queue->ipv6_count = queue->probe_count = queue->forms_size = 0;
}

/* The batch call sorts the keys by size, and so mispredicts less, but takes a while to start. */
static void hash_probes(const struct queue *queue, uint64_t *hashes) {
    enum { BATCH_FROM = 16 };
    const bloomline_keys keys =
        bloomline_keys_sized(queue->keys, queue->key_sizes, queue->probe_count);
    if (keys.count >= BATCH_FROM && bloomline_hash_batch(keys, 0, hashes) == BLOOMLINE_OK) return;
    for (size_t i = 0; i < keys.count; i++)
        hashes[i] = XXH3_64bits(queue->keys[i], queue->key_sizes[i]);
}

/* Not inlined, so that its arrays are not on the stack during the address lookups. */
__attribute__((noinline)) static void run_probes(struct queue *queue) {
    const struct blm_entry_table *table = &queue->list->tables[BLM_TEXT_TABLE];
    const bool filter_only = queue->list->header.fpr > 0;
    size_t candidates[MAX_PROBES];
    uint64_t hashes[MAX_PROBES];
    hash_probes(queue, hashes);
    const size_t count =
        blm_screen_hashes(table, filter_only ? BLOOMLINE_SCREEN_ALWAYS : queue->list->screening,
                          hashes, queue->probe_count, candidates);
    for (size_t i = 0; i < count; i++) {
        const size_t probe = candidates[i], item = queue->key_items[probe];
        const uint32_t found =
            blm_table_find_key(table, blm_hash_tag(hashes[probe]),
                               (struct blm_text){queue->keys[probe], queue->key_sizes[probe]});
        if (found != BLM_NOT_FOUND)
            blm_tally_note(&queue->tally, item,
                           blm_entry_id(BLM_TEXT_TABLE, found, table->origins[found]));
        else if (filter_only)
            blm_tally_note(&queue->tally, item, blm_entry_id(BLM_FILTER_ONLY_PLACE, 0, 0));
    }
}

/* Addresses go first, so the entry that a hit names does not depend on where a batch ends. */
static void run_queue(struct queue *queue) {
    blm_tally_ipv4(&queue->tally, queue->list, queue->ipv4, queue->ipv4_items, queue->ipv4_count);
    blm_tally_ipv6(&queue->tally, queue->list, queue->ipv6[0], queue->ipv6_items,
                   queue->ipv6_count);
    if (queue->probe_count) run_probes(queue);
    queue->ipv4_count = queue->ipv6_count = queue->probe_count = 0;
}

BLM_INLINE void queue_ipv4(struct queue *queue, size_t item, uint32_t address) {
    queue->ipv4_items[queue->ipv4_count] = (uint16_t)item;
    queue->ipv4[queue->ipv4_count++] = address;
}

static void queue_address(struct queue *queue, size_t item, struct blm_address address) {
    if (address.family == BLM_IPV4) {
        queue_ipv4(queue, item, (uint32_t)address.value);
        return;
    }
    if (queue->ipv6_count == MAX_IPV6) run_queue(queue);
    queue->ipv6_items[queue->ipv6_count] = (uint16_t)item;
    blm_ipv6_store(queue->ipv6[queue->ipv6_count++], address.value);
}

BLM_INLINE void queue_probe(struct queue *queue, size_t item, const char *start, const char *end) {
    const size_t size = (size_t)(end - start);
    if (size > BLM_MAX_ENTRY) return;
    if (queue->probe_count == MAX_PROBES) run_queue(queue);
    queue->keys[queue->probe_count] = start;
    queue->key_sizes[queue->probe_count] = size;
    queue->key_items[queue->probe_count++] = (uint16_t)item;
}

/* The start of the label that ends at the dot before `at`, or for NULL of the last label. */
BLM_INLINE const char *previous_label(const struct blm_canonical *form, const char *at) {
    const size_t end = at ? (size_t)(at - 1 - form->text) : form->host_end;
    if (form->host_dots) {
        const uint64_t starts = (form->host_dots & ((UINT64_C(1) << end) - 1)) << 1 | 1;
        return form->text + (63 - __builtin_clzll(starts));
    }
    for (at = form->text + end; at[-1] != '.';) at--;
    return at;
}

/* Finds the suffixes of the host whose label counts are in `depths`, shortest first. Each follows a
 * dot, since one stands before the whole host. */
BLM_INLINE size_t find_suffixes(const struct blm_canonical *form, uint64_t depths,
                                const char **suffixes) {
    if (form->host_is_address) {
        suffixes[0] = form->text;
        return depths & 1;
    }
    size_t count = 0;
    for (const char *at = NULL; (depths >>= 1) && at != form->text;) {
        at = previous_label(form, at);
        if (depths & 1) suffixes[count++] = at;
    }
    return count;
}

/* Finds the ends of the path's forms, shortest first. */
static size_t find_path_ends(const struct blm_canonical *form, uint64_t depths, const char **ends) {
    const char *path_end = form->text + form->path_end;
    size_t count = 0;
    for (const char *at = form->text + form->host_end; (depths >>= 1);) {
        at = memchr(at, '/', (size_t)(path_end - at));
        if (!at || ++at == path_end) break;
        if (depths & 1) ends[count++] = at;
    }
    ends[count++] = path_end;
    if (form->size > form->path_end) ends[count++] = form->text + form->size;
    return count;
}

/* The closest keys are queued first. build.c bounds the number of probes made here. */
static void queue_form(struct queue *queue, size_t item, const struct blm_canonical *form) {
    const struct blm_header *header = &queue->list->header;
    if (form->host_is_address) queue_address(queue, item, form->address);
    if (form->host_end == 0 || !queue->list->tables[BLM_TEXT_TABLE].filter) return;
    queue->forms_size += 1 + form->size;
    if (header->subdomain_depths && !form->host_is_address) {
        const bloomline_entry_id entry =
            blm_lookup_subdomains(queue->list, (struct blm_text){form->text, form->host_end});
        if (entry != BLOOMLINE_NO_ENTRY) blm_tally_note(&queue->tally, item, entry);
    }

    const char *suffixes[BLM_MAX_DEPTH];
    if (header->urls && blm_is_url(form)) {
        const char *ends[BLM_MAX_DEPTH + 2];
        const size_t end_count = find_path_ends(form, header->depths.directories, ends);
        for (size_t i = find_suffixes(form, header->depths.url_hosts, suffixes); i--;)
            for (size_t j = end_count; j--;) queue_probe(queue, item, suffixes[i], ends[j]);
    }
    if (form->host_is_address) return;
    const char *host_end = form->text + form->host_end;
    if (header->names) queue_probe(queue, item, form->text, host_end);
    for (size_t i = find_suffixes(form, header->depths.wildcards, suffixes); i--;)
        queue_probe(queue, item, suffixes[i] - 1, host_end);
}

/* Room for the next canonical form, after a dot. */
static char *next_room(struct queue *queue) {
    if (queue->forms_size + FORM_ROOM > FORMS_ROOM) {
        run_queue(queue);
        queue->forms_size = 0;
    }
    queue->forms[queue->forms_size] = '.';
    return queue->forms + queue->forms_size + 1;
}

static unsigned path_flags(const bloomline_blocklist *list) {
    return list->header.urls ? 0 : BLM_SKIP_PATH;
}

/* Files of versions 1 and 2 hold a URL's host unconverted if their writer refused a label. */
static bool may_be_stored_unconverted(const struct blm_canonical *form) {
    return form->host_is_international && blm_is_url(form) && !form->host_is_address;
}

static void queue_target(struct queue *queue, size_t item, const struct blm_target *target) {
    const struct blm_text host = {target->host, target->host_size};
    const struct blm_text path = {target->path, target->path_size};
    struct blm_canonical form;
    blm_canonicalize_target_as(&form, next_room(queue), host, path, path_flags(queue->list));
    queue_form(queue, item, &form);
    if (!may_be_stored_unconverted(&form)) return;
    blm_canonicalize_target_as(&form, next_room(queue), host, path, BLM_HOST_UNCONVERTED);
    queue_form(queue, item, &form);
}

size_t blm_lookup_targets(const bloomline_blocklist *list, const struct blm_target *targets,
                          size_t count, struct blm_hit *hits) {
    struct queue queue;
    size_t hit_count = 0;
    for (size_t first = 0; first < count; first += BLM_CHUNK) {
        start_queue(&queue, list);
        for (size_t item = 0; item < blm_min(count - first, BLM_CHUNK); item++) {
            const struct blm_target *target = &targets[first + item];
            if (target->host_size == 0) continue;
            queue_target(&queue, item, target);
        }
        run_queue(&queue);
        hit_count += blm_tally_emit(&queue.tally, first, hits + hit_count);
    }
    if (list->has_own_exceptions) blm_review_targets(list, targets, hits, hit_count);
    return hit_count;
}

static void queue_text(struct queue *queue, size_t item, struct blm_text text) {
    struct blm_canonical form;
    blm_canonicalize_text_as(&form, next_room(queue), text,
                             path_flags(queue->list) | BLM_ONE_FIELD);
    queue_form(queue, item, &form);
    if (!may_be_stored_unconverted(&form)) return;
    blm_canonicalize_text_as(&form, next_room(queue), text, BLM_HOST_UNCONVERTED);
    queue_form(queue, item, &form);
}

/* A bare IPv6 address needs no canonical text, unless an escape may hide in its zone. */
BLM_INLINE bool is_bare_ipv6(struct blm_text text, struct blm_address *out) {
    const bool may_be = text.size > 4 && text.at[4] == ':' && blm_hex_value(text.at[0]) >= 0;
    out->family = BLM_IPV6;
    return may_be && !blm_has(text, '%') && blm_parse_ipv6(text, &out->value);
}

size_t blm_lookup_texts(const bloomline_blocklist *list, const void *const *texts,
                        const size_t *sizes, size_t count, struct blm_hit *hits) {
    struct queue queue;
    size_t hit_count = 0;
    for (size_t first = 0; first < count; first += BLM_CHUNK) {
        start_queue(&queue, list);
        for (size_t item = 0; item < blm_min(count - first, BLM_CHUNK); item++) {
            const struct blm_text text = {texts[first + item], sizes[first + item]};
            uint32_t ipv4;
            struct blm_address ipv6;
            if (blm_parse_dotted(text, &ipv4))
                queue_ipv4(&queue, item, ipv4);
            else if (is_bare_ipv6(text, &ipv6))
                queue_address(&queue, item, ipv6);
            else if (text.size)
                queue_text(&queue, item, text);
        }
        run_queue(&queue);
        hit_count += blm_tally_emit(&queue.tally, first, hits + hit_count);
    }
    if (list->has_own_exceptions) blm_review_texts(list, texts, sizes, hits, hit_count);
    return hit_count;
}
