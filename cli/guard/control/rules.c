#include "guard/control/rules.h"

#include <arpa/inet.h>

static const char NO_ENTRY[] = "this is not one address, prefix or name";

/* ---- One rule ---- */

static bloomline_status add_lines(bloomline_blocklist_builder *builder, const char *text,
                                  size_t size, bool allows) {
    bloomline_list_options options = BLOOMLINE_LIST_OPTIONS_INIT;
    options.flags = BLOOMLINE_LIST_STRICT | (allows ? BLOOMLINE_LIST_ALLOW : 0);
    return size ? bloomline_blocklist_add_text(builder, RULES_LIST, text, size, &options)
                : BLOOMLINE_OK;
}

/* The texts are the lines of the bans and of the allows. */
static bloomline_status compile(bloomline_blocklist **out, const struct blm_vector texts[2]) {
    bloomline_blocklist_builder *builder;
    bloomline_status status = bloomline_blocklist_builder_create(&builder);
    for (size_t allows = 0; allows < 2 && !status; allows++)
        status = add_lines(builder, texts[allows].data, texts[allows].size, allows);
    if (!status) status = bloomline_blocklist_build(out, builder, NULL);
    bloomline_blocklist_builder_free(builder);
    return status;
}

/* Fails for a range that is no prefix. */
static bool read_prefix(struct prefix *out, const bloomline_entry *entry) {
    const bool is_ipv4 = entry->kind == BLOOMLINE_ENTRY_IPV4;
    char address[INET6_ADDRSTRLEN + 1];
    const size_t size = strcspn(entry->text, "/");
    snprintf(address, sizeof address, "%.*s", (int)size, entry->text);
    out->size = is_ipv4 ? 4 : 16;
    out->length =
        (uint8_t)(entry->text[size] ? strtol(entry->text + size + 1, NULL, 10) : 8 * out->size);
    return inet_pton(is_ipv4 ? AF_INET : AF_INET6, address, out->address) == 1;
}

static bloomline_status take_entry(void *context, const bloomline_entry *entry) {
    struct rule *rule = context;
    if (rule->entry || entry->allows != rule->allows || entry->kind == BLOOMLINE_ENTRY_URL ||
        (entry->kind <= BLOOMLINE_ENTRY_IPV6 && !read_prefix(&rule->prefix, entry)))
        return BLOOMLINE_ERROR_INPUT;
    rule->entry = strdup(entry->text);
    return rule->entry ? BLOOMLINE_OK : BLOOMLINE_ERROR_MEMORY;
}

/* A list's reader would cut a comment off, or take a hosts line. */
static bool is_one_word(const char *text) {
    for (const char *at = text; *at; at++)
        if ((uint8_t)*at <= ' ' || strchr("#;,$", *at)) return false;
    return true;
}

const char *rule_parse(struct rule *rule, const char *text) {
    rule->entry = NULL;
    rule->prefix = (struct prefix){0};
    if (!is_one_word(text)) return NO_ENTRY;
    struct blm_vector texts[2] = {{0}};
    texts[rule->allows] = (struct blm_vector){.data = (char *)text, .size = strlen(text)};
    bloomline_blocklist *list = NULL;
    bloomline_status status = compile(&list, texts);
    if (!status) status = bloomline_blocklist_each_entry(list, take_entry, rule);
    bloomline_blocklist_free(list);
    if (!status && rule->entry) return NULL;
    free(rule->entry);
    rule->entry = NULL;
    return status == BLOOMLINE_ERROR_MEMORY ? bloomline_status_text(status) : NO_ENTRY;
}

/* ---- All of them ---- */

/* The index of the first rule that does not come before the entry. */
static size_t place_of(const struct rules *rules, const char *entry) {
    size_t from = 0;
    for (size_t to = rules_count(rules); from < to;) {
        const size_t middle = (from + to) / 2;
        if (strcmp(rules_at(rules, middle)->entry, entry) < 0)
            from = middle + 1;
        else
            to = middle;
    }
    return from;
}

bool rules_add(struct rules *rules, struct rule rule) {
    const size_t place = place_of(rules, rule.entry), later = rules_count(rules) - place;
    if (!blm_vector_extend(&rules->sorted, sizeof rule)) return false;
    struct rule *at = (struct rule *)rules->sorted.data + place;
    memmove(at + 1, at, later * sizeof rule);
    *at = rule;
    return true;
}

struct rule rules_take(struct rules *rules, const char *entry) {
    const size_t place = place_of(rules, entry);
    if (place == rules_count(rules) || strcmp(rules_at(rules, place)->entry, entry) != 0)
        return (struct rule){0};
    struct rule *at = (struct rule *)rules->sorted.data + place;
    const struct rule taken = *at;
    rules->sorted.size -= sizeof taken;
    memmove(at, at + 1, (rules_count(rules) - place) * sizeof taken);
    return taken;
}

uint64_t rules_expire(struct rules *rules, uint64_t now, struct rules *ended) {
    struct rule *all = rules->sorted.data;
    uint64_t next = FOREVER;
    size_t kept = 0;
    for (size_t i = 0; i < rules_count(rules); i++) {
        if (all[i].until <= now && rules_add(ended, all[i])) continue;
        if (all[i].until < next) next = all[i].until;
        all[kept++] = all[i];
    }
    rules->sorted.size = kept * sizeof *all;
    return next;
}

static bool write_lines(struct blm_vector *out, const struct rules *rules, bool allows) {
    for (size_t i = 0; i < rules_count(rules); i++) {
        const struct rule *rule = rules_at(rules, i);
        if (rule->allows == allows && !(blm_vector_append(out, rule->entry, strlen(rule->entry)) &&
                                        blm_vector_append(out, "\n", 1)))
            return false;
    }
    return true;
}

bloomline_status rules_compile(bloomline_blocklist **out, const struct rules *rules) {
    *out = NULL;
    if (!rules_count(rules)) return BLOOMLINE_OK;
    struct blm_vector texts[2] = {{0}};
    const bool written =
        write_lines(&texts[0], rules, false) && write_lines(&texts[1], rules, true);
    const bloomline_status status = written ? compile(out, texts) : BLOOMLINE_ERROR_MEMORY;
    free(texts[0].data);
    free(texts[1].data);
    return status;
}

void rules_destroy(struct rules *rules) {
    for (size_t i = 0; i < rules_count(rules); i++) free(rules_at(rules, i)->entry);
    free(rules->sorted.data);
    *rules = (struct rules){0};
}
