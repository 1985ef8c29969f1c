#include "scan/stats.h"

#include <inttypes.h>

#include "common/clock.h"
#include "common/report.h"
#include "scan/hit_line.h"

void forgotten_add(struct forgotten *total, const bloomline_tracker *tracker) {
    bloomline_tracker_info info = BLOOMLINE_TRACKER_INFO_INIT;
    bloomline_tracker_describe(tracker, &info);
    total->flows += info.evicted_flows;
    total->messages += info.evicted_hellos;
    total->connections += info.evicted_connections;
}

static void warn_of(uint64_t count, const char *things, const char *option) {
    if (count)
        warn("%" PRIu64 " %s were forgotten for lack of room; see %s", count, things, option);
}

void forgotten_warn(struct forgotten forgotten) {
    warn_of(forgotten.flows, "flows", "--max-flows");
    warn_of(forgotten.messages, "unfinished messages", "--max-messages");
    warn_of(forgotten.connections, "silent connections", "--max-messages");
}

const char *parse_table_size(const char *text, void *out) {
    const uint64_t *size = out;
    const bool valid = !parse_count(text, out) && *size && *size <= BLOOMLINE_TRACKER_MAX_ENTRIES;
    return valid ? NULL : "a count from 1 to the limit of 2^30";
}

const char *parse_stats_interval(const char *text, void *out) {
    const uint64_t *milliseconds = out;
    const bool valid = !parse_duration(text, out) && *milliseconds && *milliseconds <= UINT32_MAX;
    return valid ? NULL : "a time from 1ms to 49d";
}

const char *stats_problem(const struct stats *stats) {
    return stats->output.path && !stats->interval ? "--stats-log needs --stats TIME" : NULL;
}

bool stats_start(struct stats *stats) {
    stats->due = milliseconds_now() + stats->interval;
    stats->output.is_log = true;
    return output_open(&stats->output);
}

uint64_t stats_wait(const struct stats *stats) {
    if (!stats->interval) return UINT64_MAX;
    return stats->due - blm_min(milliseconds_now(), stats->due);
}

void stats_begin(struct stats *stats, struct json_line *json) {
    /* Lines keep their rhythm, and those that a stall made us miss are left out. */
    if (stats_wait(stats) == 0)
        stats->due += ((milliseconds_now() - stats->due) / stats->interval + 1) * stats->interval;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    json_begin(json, stats->output.file ? stats->output.file : stderr, JSON_TIGHT);
    hit_line_put_time(json, (struct packet_time){(uint64_t)now.tv_sec, (uint64_t)now.tv_nsec});
}

bool stats_end(struct stats *stats, struct json_line *json, struct forgotten forgotten,
               bool final) {
    json_put_unsigned(json, "forgotten_flows", forgotten.flows);
    json_put_unsigned(json, "forgotten_messages", forgotten.messages);
    json_put_unsigned(json, "forgotten_connections", forgotten.connections);
    json_put_bool(json, "final", final);
    json_end(json);
    return output_check(&stats->output, true);
}
