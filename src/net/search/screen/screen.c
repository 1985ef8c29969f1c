#include "net/search/screen/screen.h"

#include "net/blocklist/compiled.h"
#include "support/bitmap.h"

/* A name that passes by mistake costs about as much as twenty that do not. */
static const double SCREEN_FPR = 0.003;

static uint64_t key_of_name(struct blm_text name, enum blm_reach reach) {
    if (name.size >= 8) return blm_name_key(name.at + name.size, name.size, reach);
    char padded[8] = {0};
    memcpy(padded + 8 - name.size, name.at, name.size);
    return blm_name_key(padded + 8, blm_max(name.size, 1), reach);
}

static struct blm_text last_two_labels(struct blm_text name) {
    const size_t last_dot = blm_find_last(name, '.');
    const size_t dot = blm_find_last(blm_head(name, last_dot), '.');
    return dot < last_dot ? blm_from(name, dot + 1) : name;
}

/* The table holds "name", ".name" for a wildcard, ".*.name" and "host/path". */
static uint64_t key_of_entry(struct blm_log_screen *screen, struct blm_text entry) {
    const bool is_wildcard =
        blm_take_prefix(&entry, BLM_SUBDOMAINS_MARK) || blm_take_prefix(&entry, ".");
    const struct blm_text host = blm_head(entry, blm_find(entry, '/'));
    const bool is_url = host.size < entry.size;
    screen->has_urls |= is_url;
    screen->has_url_ipv6 |= is_url && blm_has(host, ':');
    uint32_t address;
    if (is_url && blm_parse_dotted(host, &address)) {
        screen->has_url_addresses = true;
        return address;
    }
    const enum blm_reach reach = !is_wildcard && !is_url ? BLM_ALL_LABELS
                                 : blm_has(host, '.')    ? BLM_LAST_TWO_LABELS
                                                         : BLM_LAST_LABEL;
    screen->has_reach[reach] = true;
    return key_of_name(reach == BLM_ALL_LABELS ? host : last_two_labels(host), reach);
}

bool blm_may_have_urls(const struct blm_log_screen *screen, const struct blm_host *host) {
    if (screen->passes_all || !screen->has_urls) return screen->passes_all;
    const struct blm_text text = host->text;
    uint32_t address;
    if (blm_parse_dotted(text, &address))
        return screen->has_url_addresses && bloomline_contains_u64(screen->keys, address);
    if (blm_has(text, ':')) /* IPv6, which can stand for IPv4 if it starts with zeros */
        return screen->has_url_ipv6 || text.at[0] == ':' || text.at[0] == '0';
    for (size_t i = 0; i < text.size; i++)
        if (text.at[i] & 0x80) return true;
    const struct blm_text label = blm_from(text, blm_find_last(text, '.') + 1);
    return bloomline_contains_u64(screen->keys,
                                  key_of_name(last_two_labels(text), BLM_LAST_TWO_LABELS)) ||
           bloomline_contains_u64(screen->keys, key_of_name(label, BLM_LAST_LABEL));
}

bloomline_status blm_log_screen_start(struct blm_log_screen *screen,
                                      const bloomline_blocklist *list) {
    enum { BATCH = 1024 };
    const struct blm_entry_table *table = &list->tables[BLM_TEXT_TABLE];
    *screen = (struct blm_log_screen){.list = list, .passes_all = list->header.fpr > 0};
    if (screen->passes_all) screen->has_url_addresses = list->header.depths.url_hosts & 1;
    if (screen->passes_all || table->count == 0) return BLOOMLINE_OK;
    bloomline_status status = bloomline_create(&screen->keys, table->count, SCREEN_FPR, NULL);
    for (uint32_t first = 0; first < table->count && status == BLOOMLINE_OK; first += BATCH) {
        uint64_t keys[BATCH];
        const size_t count = blm_min(table->count - first, BATCH);
        for (uint32_t i = 0; i < count; i++)
            keys[i] = key_of_entry(screen, blm_table_key(table, first + i));
        status = bloomline_add_batch(screen->keys, bloomline_keys_u64(keys, count), NULL);
    }
    return status;
}

/* A name with these has no ASCII dot. They are too rare for a class of their own in the vectors. */
static void keep_wide_dots(struct blm_window *window, struct blm_text text, size_t start) {
    const struct blm_text part = blm_head(blm_from(text, start), BLM_WINDOW);
    for (const char *lead = "\xE3\xEF"; *lead; lead++)
        for (size_t at = 0; (at += blm_find(blm_from(part, at), *lead)) < part.size; at++)
            blm_set_bit_if(window->kept, at,
                           blm_role_of(blm_unit_at(text, start + at).code) == BLM_WIDE_DOT);
}

/* The commonest escape hides nothing, and the tokens beside it are kept for their own sake. A
 * block's first bit may stand for a long token instead. */
static bool marks_only_a_space(struct blm_text text, size_t at) {
    return at % BLM_BLOCK && blm_starts_with(blm_from(text, at - 1), "%20");
}

void blm_read_screened(struct blm_reader *reader, blm_screen_step *step,
                       const struct blm_log_screen *screen, struct blm_window *window) {
    for (size_t start = 0; start <= reader->text.size && !reader->stopped; start += BLM_WINDOW) {
        step(screen, reader->text, start, window);
        if (!window->is_ascii) keep_wide_dots(window, reader->text, start);
        BLM_FOR_EACH_BIT(at, window->kept, blm_min(reader->text.size + 1 - start, BLM_WINDOW))
            if (!marks_only_a_space(reader->text, start + at)) blm_read_word(reader, start + at);
    }
}
