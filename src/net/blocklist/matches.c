/* Finds all the entries that match one item, where a lookup finds one for each of many. */
#include "net/blocklist/holders.h"

bool blm_each_holder(const bloomline_blocklist *list, unsigned place, uint32_t index,
                     blm_holder_visitor *visit, void *context) {
    const struct blm_holder own = {index, blm_origins_at(list, place)[index], (uint8_t)place, 0};
    size_t first = 0;
    for (size_t end = list->holder_count; first < end;) {
        const size_t middle = first + (end - first) / 2;
        if (blm_holder_order(list->holders[middle]) < blm_holder_order(own))
            first = middle + 1;
        else
            end = middle;
    }
    const struct blm_holder *at = list->holders + first, *end = list->holders + list->holder_count;
    const bool is_restated =
        at < end && blm_holder_order(*at) == blm_holder_order(own) && at->origin == own.origin;
    if (!is_restated && !visit(context, own)) return false;
    for (; at < end && blm_holder_order(*at) == blm_holder_order(own); at++)
        if (!visit(context, *at)) return false;
    return true;
}

struct walk {
    const bloomline_blocklist *list;
    blm_holder_visitor *visit;
    void *context;
    bool has_stopped;
};

static void show(struct walk *walk, unsigned place, uint32_t index) {
    if (index != BLM_NOT_FOUND && !walk->has_stopped)
        walk->has_stopped = !blm_each_holder(walk->list, place, index, walk->visit, walk->context);
}

static void probe(struct walk *walk, enum blm_table_kind kind, const char *start, const char *end) {
    const struct blm_entry_table *table = &walk->list->tables[kind];
    const struct blm_text key = {start, (size_t)(end - start)};
    if (table->count && !walk->has_stopped)
        show(walk, kind,
             blm_table_find_key(table, blm_hash_tag(bloomline_hash(key.at, key.size, 0)), key));
}

static void walk_ranges(struct walk *walk, struct blm_address address) {
    const struct blm_ranges *ranges = &walk->list->ranges[address.family];
    for (uint32_t i = blm_ranges_begun(ranges, address);
         !walk->has_stopped && (i = blm_ranges_covering(ranges, address, i)) != BLM_NOT_FOUND;)
        show(walk, BLM_RANGES_PLACE + address.family, i);
}

static void walk_address(struct walk *walk, struct blm_address address) {
    const struct blm_entry_table *table = &walk->list->tables[BLM_IPV4_TABLE];
    if (address.family == BLM_IPV4 || blm_is_ipv4_mapped(address.value)) {
        const uint32_t ipv4 = (uint32_t)address.value;
        if (table->count) show(walk, BLM_IPV4_TABLE, blm_table_find_tag(table, blm_ipv4_tag(ipv4)));
        walk_ranges(walk, (struct blm_address){ipv4, BLM_IPV4});
    }
    if (address.family == BLM_IPV6) {
        char key[16];
        blm_ipv6_store((uint8_t *)key, address.value);
        probe(walk, BLM_IPV6_TABLE, key, key + sizeof key);
        walk_ranges(walk, address);
    }
}

static bool has_depth(uint64_t depths, size_t depth) {
    return depth <= BLM_MAX_DEPTH && depths >> depth & 1;
}

static void walk_paths(struct walk *walk, const struct blm_canonical *form, const char *suffix) {
    const char *path = form->text + form->host_end, *end = form->text + form->path_end;
    if (form->size > form->path_end) probe(walk, BLM_TEXT_TABLE, suffix, form->text + form->size);
    probe(walk, BLM_TEXT_TABLE, suffix, end);
    size_t depth = 0;
    for (const char *at = path; at + 1 < end && depth < BLM_MAX_DEPTH; at++)
        if (*at == '/' && has_depth(walk->list->header.depths.directories, ++depth))
            probe(walk, BLM_TEXT_TABLE, suffix, at + 1);
}

static void walk_name(struct walk *walk, const struct blm_canonical *form) {
    const struct blm_header *header = &walk->list->header;
    const char *end = form->text + form->host_end;
    size_t depth = 1;
    for (const char *at = form->text; at < end; at++) depth += *at == '.';
    probe(walk, BLM_TEXT_TABLE, form->text, end);
    for (struct blm_text suffix = {form->text, form->host_end}; suffix.size;
         suffix = blm_from(suffix, blm_find(suffix, '.') + 1), depth--) {
        if (blm_is_url(form) && has_depth(header->depths.url_hosts, depth))
            walk_paths(walk, form, suffix.at);
        if (suffix.at != form->text && suffix.size <= BLM_MAX_ENTRY_HOST &&
            has_depth(header->subdomain_depths, depth)) {
            char key[sizeof BLM_SUBDOMAINS_MARK + BLM_MAX_ENTRY_HOST];
            probe(walk, BLM_TEXT_TABLE, key,
                  mempcpy(stpcpy(key, BLM_SUBDOMAINS_MARK), suffix.at, suffix.size));
        }
        if (has_depth(header->depths.wildcards, depth))
            probe(walk, BLM_TEXT_TABLE, suffix.at - 1, end);
    }
}

void blm_each_match(const bloomline_blocklist *list, const struct blm_item *item,
                    blm_holder_visitor *visit, void *context) {
    struct walk walk = {list, visit, context, false};
    const struct blm_canonical *form = item->form;
    if (!form) {
        (item->only_ranges ? walk_ranges : walk_address)(&walk, item->address);
    } else if (form->host_is_address) {
        walk_address(&walk, form->address);
        if (blm_is_url(form)) walk_paths(&walk, form, form->text);
    } else {
        walk_name(&walk, form);
    }
}
