#include "guard/control/metrics.h"

#include <inttypes.h>

#include "common/clock.h"
#include "scan/hit_line.h"
#include "support/text.h"

static void introduce(FILE *to, const char *name, const char *help) {
    fprintf(to, "# HELP bloomline_%s %s\n# TYPE bloomline_%s %s\n", name, help, name,
            strstr(name, "_total") ? "counter" : "gauge");
}

static void print_sample(FILE *to, const char *name, const char *label, const char *word,
                         uint64_t value) {
    fprintf(to, "bloomline_%s{%s=\"%s\"} %" PRIu64 "\n", name, label, word, value);
}

static void print_gauge(FILE *to, const char *name, const char *help, uint64_t value) {
    introduce(to, name, help);
    fprintf(to, "bloomline_%s %" PRIu64 "\n", name, value);
}

/* A label must be UTF-8 and distinct, so other bytes and controls are written as in a URL. */
static void print_label_text(FILE *to, const char *text) {
    for (size_t size = strlen(text); size;) {
        const size_t valid = (uint8_t)*text < 0x80 ? 1 : blm_utf8_size((const uint8_t *)text, size);
        if (*text == '"' || *text == '\\') fputc('\\', to);
        if (valid && (uint8_t)*text >= ' ' && *text != '%')
            fwrite(text, 1, valid, to);
        else
            fprintf(to, "%%%02X", (uint8_t)*text);
        text += blm_max(valid, 1);
        size -= blm_max(valid, 1);
    }
}

/* ---- Packets ---- */

static const struct {
    const char *name, *help;
    size_t offset;
} path_counts[] = {
    {"packets_total", "Packets that came to be judged.", offsetof(struct guard_counts, packets)},
    {"not_ip_packets_total", "Packets without an IP header.",
     offsetof(struct guard_counts, not_ip)},
    {"undecoded_packets_total", "Packets that may hold a field which could not be read.",
     offsetof(struct guard_counts, undecoded)},
    {"overflowed_packets_total", "Packets that found a queue full.",
     offsetof(struct guard_counts, overflowed)},
    {"forgotten_flows_total", "Blocked flows that were forgotten for lack of room.",
     offsetof(struct guard_counts, forgotten.flows)},
    {"forgotten_messages_total", "Unfinished messages that were forgotten for lack of room.",
     offsetof(struct guard_counts, forgotten.messages)},
    {"forgotten_connections_total", "Connections that were forgotten before their next message.",
     offsetof(struct guard_counts, forgotten.connections)},
};

static void write_path_counts(struct guard *guard, FILE *to) {
    struct guard_counts counts[MOST_PATHS];
    for (size_t i = 0; i < guard->path_count; i++) counts[i] = guard_count(guard, guard->paths[i]);
    for (size_t row = 0; row < sizeof path_counts / sizeof *path_counts; row++) {
        introduce(to, path_counts[row].name, path_counts[row].help);
        for (size_t i = 0; i < guard->path_count; i++)
            print_sample(to, path_counts[row].name, "path", guard->paths[i]->name,
                         blm_load64((const char *)&counts[i] + path_counts[row].offset));
    }
}

/* Zeros are written too, so that a list's first hit shows as a rise. */
static void write_hits(struct guard *guard, const struct guard_path *path, size_t slot, FILE *to) {
    const char *list = guard->slots.names[slot];
    uint64_t hits[FIELD_COLUMNS] = {0};
    pthread_mutex_lock(&guard->lock);
    path->count_list(slot, hits);
    pthread_mutex_unlock(&guard->lock);
    for (unsigned column = 0; column < FIELD_COLUMNS; column++) {
        const char *field = column ? field_word(1U << (column - 1)) : "flow";
        if (!field || !(path->columns >> column & 1) || (!*list && !hits[column])) continue;
        fprintf(to, "bloomline_blocked_packets_total{path=\"%s\",list=\"", path->name);
        print_label_text(to, list);
        fprintf(to, "\",field=\"%s\"} %" PRIu64 "\n", field, hits[column]);
    }
}

/* ---- The list and the rules ---- */

static void write_list_facts(struct guard *guard, FILE *to) {
    bloomline_blocklist_info info = BLOOMLINE_BLOCKLIST_INFO_INIT;
    pthread_mutex_lock(&guard->lock);
    bloomline_blocklist_describe(guard->list.blocklist, &info);
    const uint64_t modified = guard->list.modified;
    const uint64_t reloads = guard->reloads, failures = guard->failed_reloads;
    const bool has_failed = guard->last_reload_failed;
    pthread_mutex_unlock(&guard->lock);

    print_gauge(to, "list_entries", "Entries of the blocklist in force.",
                info.ipv4_addresses + info.ipv4_ranges + info.ipv6_addresses + info.ipv6_ranges +
                    info.names + info.wildcard_names + info.urls);
    print_gauge(to, "list_age_seconds", "Time since the blocklist in force was written.",
                blm_max(unix_milliseconds() / 1000, modified) - modified);
    print_gauge(to, "last_reload_successful", "0 if the last reload kept the old list, or else 1.",
                !has_failed);
    introduce(to, "reloads_total", "Attempts to reload the blocklist.");
    print_sample(to, "reloads_total", "result", "success", reloads);
    print_sample(to, "reloads_total", "result", "failure", failures);
}

static void write_rule_counts(const struct rules *rules, FILE *to) {
    size_t allows = 0;
    for (size_t i = 0; i < rules_count(rules); i++) allows += rules_at(rules, i)->allows;
    introduce(to, "control_entries", "Bans and allows in force.");
    print_sample(to, "control_entries", "action", "ban", rules_count(rules) - allows);
    print_sample(to, "control_entries", "action", "allow", allows);
}

void write_metrics(struct guard *guard, FILE *to) {
    introduce(to, "blocked_packets_total", "Packets that were blocked, or in a dry run would be.");
    for (size_t i = 0; i < guard->path_count; i++)
        for (size_t slot = 0; slot < guard->slots.count; slot++)
            write_hits(guard, guard->paths[i], slot, to);
    write_path_counts(guard, to);
    write_list_facts(guard, to);
    write_rule_counts(&guard->rules, to);
    print_gauge(to, "dry_run", "1 if nothing is really blocked, or else 0.",
                guard->settings->dry_run);
}
