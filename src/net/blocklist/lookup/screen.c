#include "net/blocklist/canonical_plain.h"
#include "net/blocklist/compiled.h"

/* A key that passes by mistake costs as much as a hundred that do not. */
static const double SCREEN_FPR = 0.004;

enum { BATCH = 1024 };

/* Of the `size` bytes before `end`. It reads 8 bytes or more, and `size` is not 0. It takes no
 * branch, and may ignore some bytes of a long name. */
BLM_INLINE uint32_t host_key(const char *end, size_t size, unsigned reach) {
    const size_t read = blm_max(size, 8), extra_bits = 8 * (read - size);
    const uint64_t head = blm_load64(end - read) >> extra_bits;
    const uint64_t middle = blm_load64(end - (read + 8) / 2) >> extra_bits;
    const uint64_t tail = blm_load64(end - 8) >> extra_bits;
    const uint64_t sum = head * UINT64_C(0x9E3779B97F4A7C15) + (middle << 29 | middle >> 35) + tail;
    return (uint32_t)((sum + size + ((uint64_t)reach << 60)) * UINT64_C(0xD6E8FEB86659FD93) >> 32);
}

/* ---- Entries ---- */

/* The table holds "name", ".name" for a wildcard, ".*.name" and "host/path". */
static uint32_t key_of_text(struct blm_screen *screen, struct blm_text entry, bool may_be_url) {
    struct blm_text host = may_be_url ? blm_head(entry, blm_find(entry, '/')) : entry;
    unsigned reach = BLM_WHOLE_HOST;
    if (entry.at[0] == '.' || host.size < entry.size) {
        if (!blm_take_prefix(&host, BLM_SUBDOMAINS_MARK)) blm_take_prefix(&host, ".");
        const size_t last_dot = blm_find_last(host, '.');
        const size_t dot = blm_find_last(blm_head(host, last_dot), '.');
        reach = last_dot < host.size ? BLM_HOST_LAST_TWO : BLM_HOST_LAST_LABEL;
        if (dot < last_dot) host = blm_from(host, dot + 1);
    }
    screen->reaches |= reach;
    if (host.size >= 8) return host_key(host.at + host.size, host.size, reach);
    char padded[8] = {0};
    memcpy(padded + 8 - host.size, host.at, host.size);
    return host_key(padded + 8, blm_max(host.size, 1), reach);
}

static void write_keys(uint32_t *keys, bloomline_blocklist *list, enum blm_table_kind kind,
                       uint32_t first, uint32_t count) {
    const struct blm_entry_table table = list->tables[kind];
    if (kind == BLM_IPV4_TABLE) {
        for (size_t i = 0; i < count; i++) keys[i] = blm_ipv4_of_tag(table.tags[first + i]);
        return;
    }
    for (uint32_t i = 0; i < count; i++) {
        const struct blm_text entry = blm_table_key(&table, first + i);
        keys[i] = kind == BLM_IPV6_TABLE ? blm_ipv6_key((const uint8_t *)entry.at)
                                         : key_of_text(&list->screen, entry, list->header.urls);
    }
}

bloomline_status blm_screen_open(bloomline_blocklist *list, uint32_t flags) {
    struct blm_screen *screen = &list->screen;
    screen->is_off = list->screening == BLOOMLINE_SCREEN_NEVER;
    screen->passes_hosts = screen->is_off || list->header.fpr > 0;
    size_t total = 0;
    for (size_t kind = 0; kind < BLM_TABLES; kind++) total += list->tables[kind].count;
    if (screen->is_off || !total) return BLOOMLINE_OK;
    bloomline_options options = BLOOMLINE_OPTIONS_INIT;
    options.kind = BLOOMLINE_REGISTER;
    options.flags = flags & BLOOMLINE_NO_HUGE_PAGES;
    bloomline_status status = bloomline_create(&screen->filter, total, SCREEN_FPR, &options);
    for (unsigned kind = 0; kind < BLM_TABLES; kind++) {
        for (uint32_t first = 0; first < list->tables[kind].count && !status; first += BATCH) {
            uint32_t keys[BATCH];
            const uint32_t count = (uint32_t)blm_min(list->tables[kind].count - first, BATCH);
            write_keys(keys, list, kind, first, count);
            status = bloomline_add_batch(screen->filter, bloomline_keys_u32(keys, count), NULL);
        }
    }
    return status;
}

void blm_screen_close(struct blm_screen *screen) {
    bloomline_free(screen->filter);
}

/* ---- Hosts from packets ---- */

bool blm_read_plain_host(struct blm_plain_host *out, struct blm_text host, bool may_have_port) {
    const size_t size = host.size;
    struct blm_canonical form = {.text = out->text};
    if (!blm_take_plain_host(&form, &host) || host.size) return false;
    out->size = form.size;
    out->dots = form.host_dots;
    return may_have_port || form.size == size;
}

size_t blm_host_keys(uint32_t *keys, const struct blm_plain_host *host, unsigned reaches) {
    const size_t size = host->size;
    const char *end = (const char *)host + offsetof(struct blm_plain_host, text) + size;
    const uint64_t starts = host->dots << 1 | 1;
    const size_t last = 63 - (size_t)__builtin_clzll(starts);
    const size_t second = 63 - (size_t)__builtin_clzll(starts ^ UINT64_C(1) << last);
    size_t count = 0;
    if (reaches & BLM_WHOLE_HOST) keys[count++] = host_key(end, size, BLM_WHOLE_HOST);
    if (reaches & BLM_HOST_LAST_TWO)
        keys[count++] = host_key(end, size - second, BLM_HOST_LAST_TWO);
    if (reaches & BLM_HOST_LAST_LABEL)
        keys[count++] = host_key(end, size - last, BLM_HOST_LAST_LABEL);
    return count;
}
