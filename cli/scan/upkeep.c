#include "scan/upkeep.h"

#include <errno.h>
#include <inttypes.h>

#include "common/report.h"
#include "scan/signals.h"

static void reload_list(struct scanner *scanner) {
    bloomline_blocklist *fresh = NULL;
    const bloomline_status status = bloomline_blocklist_load(&fresh, scanner->list_path, NULL);
    if (status) {
        warn("%s: %s; keeping the old list", scanner->list_path,
             status == BLOOMLINE_ERROR_IO ? strerror(errno) : bloomline_status_text(status));
        return;
    }
    if (scanner->summary) bloomline_counter_settle(scanner->summary, scanner->criteria.list);
    bloomline_blocklist_free(scanner->criteria.list);
    scanner->criteria.list = fresh;
    for (size_t i = 0; i < scanner->matcher_count; i++) matcher_forget_flows(scanner->matchers[i]);
    fputs("reloaded the list\n", stderr);
}

static struct forgotten count_forgotten(const struct scanner *scanner) {
    struct forgotten forgotten = {0};
    for (size_t i = 0; i < scanner->matcher_count; i++)
        matcher_add_forgotten(scanner->matchers[i], &forgotten);
    return forgotten;
}

void write_stats(struct scanner *scanner, bool final) {
    progress_clear();
    if (scanner->log.file) fflush(scanner->log.file); /* they may share a file or a terminal */
    struct json_line json;
    stats_begin(&scanner->stats, &json);
    json_put_unsigned(&json, "packets", scanner->counts.packets);
    json_put_unsigned(&json, "selected", scanner->counts.selected);
    json_put_unsigned(&json, "not_ip", scanner->counts.not_ip);
    json_put_unsigned(&json, "undecoded", scanner->counts.undecoded);
    json_put_unsigned(&json, "dropped", scanner->dropped);
    if (!stats_end(&scanner->stats, &json, count_forgotten(scanner), final)) scanner->failed = true;
}

bool upkeep_is_due(const struct scanner *scanner) {
    return hangup_is_pending() || stats_wait(&scanner->stats) == 0;
}

void keep_up(struct scanner *scanner) {
    if (take_hangup()) {
        output_reopen(&scanner->log);
        output_reopen(&scanner->stats.output);
        reload_list(scanner);
    }
    if (stats_wait(&scanner->stats) == 0) write_stats(scanner, false);
}

void report_counts(const struct scanner *scanner) {
    forgotten_warn(count_forgotten(scanner));
    /* One write, so that the line stays whole beside those of a pipeline's other commands. */
    char drops[sizeof ", 18446744073709551615 dropped"] = "";
    if (scanner->live) snprintf(drops, sizeof drops, ", %" PRIu64 " dropped", scanner->dropped);
    fprintf(stderr,
            "%" PRIu64 " packets, %" PRIu64 " selected, %" PRIu64 " not IP, %" PRIu64
            " undecoded%s\n",
            scanner->counts.packets, scanner->counts.selected, scanner->counts.not_ip,
            scanner->counts.undecoded, drops);
}
