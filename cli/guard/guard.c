/* bloomline guard: the command line. */
#include "guard/guard.h"

#include <ctype.h>

#include "commands.h"
#include "common/files.h"
#include "common/report.h"
#include "scan/hit_line.h"

enum { DEFAULT_LOG_RATE = 100, MOST_QUEUES = 256 };

static const struct cli_usage usage = {
    "guard",
    "BLOCKLIST (--xdp INTERFACE | --queue NUMBER)... [OPTIONS]",
    "Blocks listed traffic until SIGINT or SIGTERM, and prints scan's line for a hit.\n"
    "--xdp drops the packets that an interface receives from or to listed addresses.\n"
    "--queue judges the packets that your firewall rules send to an NFQUEUE on all\n"
    "that scan sees, names included, and tells a blocked client at once. For example:\n"
    "  iptables -t mangle -A FORWARD -j NFQUEUE --queue-num 0 --queue-bypass\n"
    "SIGHUP reloads BLOCKLIST and reopens the log; SIGUSR1 prints the counts.\n"
    "With --control, 'bloomline control' bans, allows and reads metrics meanwhile.\n"
    "Exits 0 when told to stop, and 2 after an error.",
    1,
    1,
};

static void append(struct blm_vector *vector, const void *item, size_t size) {
    if (!blm_vector_append(vector, item, size)) exit(fail_status("guard", BLOOMLINE_ERROR_MEMORY));
}

static const char *parse_interface(const char *text, void *out) {
    struct blm_vector *interfaces = out;
    const char **names = interfaces->data;
    for (size_t i = 0; i < interfaces->size / sizeof *names; i++)
        if (strcmp(names[i], text) == 0) return NULL;
    append(interfaces, &text, sizeof text);
    return NULL;
}

static void add_queue(struct blm_vector *queues, uint16_t number) {
    const uint16_t *numbers = queues->data;
    for (size_t i = 0; i < queues->size / sizeof number; i++)
        if (numbers[i] == number) return;
    if (queues->size == MOST_QUEUES * sizeof number)
        exit(fail("--queue: there can be at most %d queues, with a thread each", MOST_QUEUES));
    append(queues, &number, sizeof number);
}

/* nft writes a range as 0-3, and iptables as 0:3. */
static const char *parse_queues(const char *text, void *out) {
    char *end;
    const unsigned long first = strtoul(text, &end, 10);
    const bool is_range = (*end == '-' || *end == ':') && isdigit((unsigned char)end[1]);
    const unsigned long last = is_range ? strtoul(end + 1, &end, 10) : first;
    if (!isdigit((unsigned char)*text) || *end || first > last || last > UINT16_MAX)
        return "a number from 0 to 65535, or a range such as 0-3";
    for (unsigned long number = first; number <= last; number++) add_queue(out, (uint16_t)number);
    return NULL;
}

static const char *parse_drop(const char *text, void *out) {
    *(bool *)out = strcmp(text, "drop") == 0;
    return *(bool *)out || strcmp(text, "pass") == 0 ? NULL : "pass or drop";
}

static const char *parse_mark(const char *text, void *out) {
    uint64_t mark;
    if (parse_integer(text, &mark) || !mark || mark > UINT32_MAX)
        return "a mark from 1 to 0xFFFFFFFF";
    *(uint32_t *)out = (uint32_t)mark;
    return NULL;
}

static void read_command_line(struct guard_settings *settings, struct stats *stats, bool *quiet,
                              int argc, char **argv) {
    const struct cli_option options[] = {
        {0, "xdp", "INTERFACE", "block addresses in the driver; repeatable", parse_interface,
         &settings->interfaces},
        {0, "queue", "NUMBER", "judge a queue, or a range such as 0-3; repeatable", parse_queues,
         &settings->queues},
        {0, "dry-run", NULL, "log and count, but block nothing", parse_flag, &settings->dry_run},
        {0, "silent", NULL, "drop without telling the client", parse_flag, &settings->silent},
        {0, "match", "FIELD,...", "look only at these fields, as scan does", parse_fields,
         &settings->fields},
        {0, "undecoded", "ACTION", "pass (default) or drop what cannot be read", parse_drop,
         &settings->drop_undecoded},
        {0, "overflow", "ACTION", "pass (default) or drop what finds a queue full", parse_drop,
         &settings->drop_overflow},
        {0, "mark", "BITS", "mark the packets of flows that may leave the queue", parse_mark,
         &settings->mark},
        {0, "max-flows", "COUNT", "have room for COUNT blocked flows (default: 262144)",
         parse_table_size, &settings->max_flows},
        {0, "max-messages", "COUNT", "reassemble COUNT messages at once (default: 32768)",
         parse_table_size, &settings->max_messages},
        {0, "control", "SOCKET", "take the requests of 'bloomline control' at this path",
         parse_output, &settings->control_path},
        {0, "state", "FILE", "keep its bans and allows in FILE, for the next start", parse_output,
         &settings->state_path},
        {'q', "quiet", NULL, "print no lines", parse_flag, quiet},
        {0, "log", "FILE", "append the lines to FILE", parse_text, &settings->log.path},
        {0, "log-rate", "COUNT", "write at most COUNT lines a second (default: 100)", parse_count,
         &settings->log.rate},
        {0, "json", NULL, "write the lines and the counts as JSON", parse_flag,
         &settings->log.json},
        STATS_OPTIONS(stats),
        {0},
    };
    settings->list_path = parse_command_line(argc, argv, &usage, options).items[0];
}

static const char *usage_problem(const struct guard_settings *settings, const struct stats *stats,
                                 bool quiet) {
    if (!settings->interfaces.size && !settings->queues.size)
        return "give --xdp INTERFACE or --queue NUMBER";
    if (!settings->queues.size && (settings->mark || settings->max_flows || settings->max_messages))
        return "--mark, --max-flows and --max-messages need --queue NUMBER";
    if (settings->interfaces.size && settings->fields &&
        !(settings->fields & BLOOMLINE_FIELDS_ADDRESSES))
        return "--xdp sees only addresses, which --match leaves out";
    if (quiet && settings->log.path) return "-q and --log exclude each other";
    if (settings->state_path && !settings->control_path) return "--state needs --control SOCKET";
    const char *const logs[] = {settings->log.path, stats->output.path};
    for (size_t i = 0; i < 2; i++) {
        if (overwrites(logs[i], settings->list_path)) return "the log would spoil the list";
        if (is_same_output(logs[i], settings->state_path)) return "the log would spoil the state";
    }
    return stats_problem(stats);
}

static int run(const struct guard_settings *settings, struct stats *stats) {
    const struct guard_path *paths[MOST_PATHS + 1] = {NULL};
    if (settings->interfaces.size) {
#ifdef XDP_LACKS
        return fail("this build has no --xdp, for want of " XDP_LACKS " when it was made");
#else
        paths[0] = &xdp_path;
#endif
    }
    if (settings->queues.size) {
#ifdef QUEUE_LACKS
        return fail("this build has no --queue, for want of " QUEUE_LACKS " when it was made");
#else
        paths[paths[0] != NULL] = &queue_path;
#endif
    }
    return guard_run(settings, paths, stats);
}

int guard_main(int argc, char **argv) {
    static struct guard_settings settings = {.log.rate = DEFAULT_LOG_RATE};
    static struct stats stats = {.output.appends = true};
    bool quiet = false;
    read_command_line(&settings, &stats, &quiet, argc, argv);
    const char *problem = usage_problem(&settings, &stats, quiet);
    if (!settings.log.path) settings.log.path = "-";
    if (quiet) settings.log.rate = 0;
    if (settings.dry_run) settings.drop_undecoded = settings.drop_overflow = false;
    const int status = problem ? fail_usage(&usage, problem) : run(&settings, &stats);
    free(settings.interfaces.data);
    free(settings.queues.data);
    return status;
}
