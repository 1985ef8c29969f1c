#include "scan/request.h"

#include <unistd.h>

#include "common/cores.h"
#include "common/files.h"
#include "common/report.h"

enum { DEFAULT_BUFFER_SIZE = 32 << 20, THREADS_NOT_GIVEN = MOST_THREADS + 1 };

static const struct cli_usage usage = {
    "scan",
    "BLOCKLIST (-r CAPTURE... | -i INTERFACE) [OPTIONS]",
    "Selects the packets that hold a listed address, DNS question or answer, TLS or\n"
    "QUIC server name, or HTTP request. Prints a line for each, with tabs between:\n"
    "number (from 1), time, source, destination, field, value, entry and list.\n"
    "\n"
    "A CAPTURE is pcap or pcapng, plain or compressed; - is standard input.\n"
    "A FIELD is source, destination, dns, sni, http or answer; or addresses (the\n"
    "first two), names (dns, sni and http) or all.\n"
    "\n"
    "On an interface, SIGHUP reloads BLOCKLIST and reopens the logs, and SIGINT or\n"
    "SIGTERM ends the scan.\n"
    "Exits 0 if a packet was selected, 1 if none was, and 2 after an error.",
    0,
    SIZE_MAX,
};

/* Both lists have room for every argument. */
struct parsing {
    struct request *request;
    int argc;
    char **argv;
    char **last_follower; /* the last capture that had no -r of its own */
};

static void append(struct operands *list, const char *argument) {
    list->items[list->count++] = (char *)argument;
}

/* The words after the option's own are captures too, as a shell's wildcard gives them. Taking them
 * here keeps their order. */
static const char *parse_captures(const char *text, void *out) {
    struct parsing *parsing = out;
    struct operands *captures = &parsing->request->captures;
    append(captures, text);
    for (; optind < parsing->argc; optind++) {
        const char *word = parsing->argv[optind];
        if (word[0] == '-' && !is_standard(word)) break;
        parsing->last_follower = captures->items + captures->count;
        append(captures, word);
    }
    return NULL;
}

static const char *parse_interface(const char *text, void *out) {
    struct operands *interfaces = out;
    for (size_t i = 0; i < interfaces->count; i++)
        if (strcmp(interfaces->items[i], text) == 0) return NULL;
    append(interfaces, text);
    return NULL;
}

static const char *parse_expression(const char *text, void *out) {
    if (*(const char **)out) return "the only expression; join the two with 'and' or 'or'";
    return parse_text(text, out);
}

/* libpcap takes an int, and its buffer must hold a few packets of the largest size. */
static const char *parse_buffer_size(const char *text, void *out) {
    const uint64_t *size = out;
    const bool valid = !parse_count(text, out) && *size >= 1000000 && *size <= 2000000000;
    return valid ? NULL : "a size from 1M to 2G";
}

static const char *parse_thread_count(const char *text, void *out) {
    const bool valid = !parse_threads(text, out) && *(unsigned *)out <= MOST_THREADS;
    return valid ? NULL : "a number of threads up to 256";
}

static struct operands parse_options(struct parsing *parsing, struct scanner *scanner) {
    struct request *request = parsing->request;
    struct criteria *criteria = &scanner->criteria;
    const struct cli_option options[] = {
        {'r', "read", "CAPTURE...", "read these files, one after another", parse_captures, parsing},
        {'i', "interface", "NAME", "capture live on an interface; repeatable", parse_interface,
         &request->live.interfaces},
        {'j', "threads", "N", "capture on N threads (default: 1; 0: all cores)", parse_thread_count,
         &scanner->threads},
        {'f', "filter", "BPF", "scan only what this tcpdump expression passes", parse_expression,
         &request->live.expression},
        {0, "match", "FIELD,...", "look only at these fields", parse_fields, &criteria->fields},
        {0, "flows", NULL, "select the rest of a flow after its first hit", parse_flag,
         &criteria->follows_flows},
        INVERT_OPTION(&request->selection, "select the packets that do not match"),
        {'w', "write", "OUT", "write the selected packets (-: standard output)", parse_text,
         &scanner->capture.path},
        {0, "keep-secrets", NULL, "let -w copy a pcapng file's decryption secrets", parse_flag,
         &scanner->writer.keeps_secrets},
        COUNT_OPTION(&request->selection),
        {'q', "quiet", NULL, "print no lines", parse_flag, &request->quiet},
        {0, "json", NULL, "write the lines as JSON", parse_flag, &request->json},
        {'H', "origin", NULL, "add the file or interface, and the number there", parse_flag,
         &scanner->names_origins},
        {0, "per-flow", NULL, "print one line a flow, not one a packet", parse_flag,
         &criteria->line_a_flow},
        {0, "summary", NULL, "end with a count of hits by entry", parse_flag,
         &criteria->notes_entries},
        {0, "log", "FILE", "write the lines to FILE", parse_text, &scanner->log.path},
        {0, "append", NULL, "append to the logs instead of replacing them", parse_flag,
         &scanner->log.appends},
        STATS_OPTIONS(&scanner->stats),
        {0, "max-flows", "COUNT", "have room for COUNT matched flows (default: 262144)",
         parse_table_size, &criteria->max_flows},
        {0, "max-messages", "COUNT", "reassemble COUNT messages at once (default: 32768)",
         parse_table_size, &criteria->max_messages},
        {0, "flow-timeout", "TIME", "the silence that ends a flow (default: 2m)", parse_duration,
         &criteria->flow_timeout},
        {0, "buffer-size", "BYTES", "the size of each kernel buffer (default: 32 MiB)",
         parse_buffer_size, &request->live.buffer_size},
        {0, "no-promiscuous", NULL, "capture only what is sent to the interface", parse_flag,
         &request->live.not_promiscuous},
        {0},
    };
    return parse_command_line(parsing->argc, parsing->argv, &usage, options);
}

/* The blocklist is the first operand, or else it came last after -r. */
static const char *place_operands(struct parsing *parsing, struct operands operands,
                                  struct scanner *scanner) {
    struct operands *captures = &parsing->request->captures;
    char **follower = parsing->last_follower;
    if (!operands.count && !follower) return "too few arguments: name a blocklist";
    if (operands.count > 1 && !captures->count)
        return "too many arguments: captures go after -r, and a BPF expression after -f";
    scanner->list_path = operands.count ? operands.items[0] : *follower;
    for (size_t i = 1; i < operands.count; i++) append(captures, operands.items[i]);
    if (!operands.count)
        memmove(follower, follower + 1,
                (size_t)(captures->items + --captures->count - follower) * sizeof *follower);
    return NULL;
}

static const char *problem_with_sources(const struct request *request,
                                        const struct criteria *criteria) {
    const struct live_options *live = &request->live;
    if (!request->captures.count == !live->interfaces.count)
        return "give either -r CAPTURE or -i INTERFACE";
    if (!criteria->follows_flows && !criteria->line_a_flow &&
        (criteria->max_flows || criteria->flow_timeout))
        return "--max-flows and --flow-timeout need --flows or --per-flow";
    if (!live->interfaces.count && (live->buffer_size || live->not_promiscuous))
        return "--buffer-size and --no-promiscuous need -i INTERFACE";
    return NULL;
}

static const char *problem_with_outputs(const struct request *request,
                                        const struct scanner *scanner) {
    const char *log = scanner->log.path, *stats = scanner->stats.output.path;
    const bool capture_on_stdout = is_standard(scanner->capture.path);
    if (request->quiet && log && !scanner->criteria.notes_entries)
        return "-q and --log exclude each other";
    if (scanner->criteria.notes_entries && request->selection.invert)
        return "--summary counts the entries that match, so it excludes -v";
    if (stats_problem(&scanner->stats)) return stats_problem(&scanner->stats);
    if (scanner->writer.keeps_secrets && !scanner->capture.path) return "--keep-secrets needs -w";
    if (scanner->log.appends && !log && !stats) return "--append needs --log or --stats-log";
    if (capture_on_stdout + (is_standard(log) || is_standard(stats)) +
            request->selection.count_only >
        1)
        return "only one of -w -, --log - and -c can have standard output";
    if (capture_on_stdout && (request->json || scanner->criteria.notes_entries) && !log)
        return "with -w -, --json and --summary need --log FILE";
    if (capture_on_stdout && isatty(STDOUT_FILENO)) return "a capture is not for a terminal";
    return NULL;
}

static void choose_lines(const struct request *request, struct scanner *scanner) {
    const bool stdout_is_taken =
        request->selection.count_only || is_standard(scanner->capture.path);
    if (!request->quiet && (scanner->log.path || !stdout_is_taken))
        scanner->format = request->json ? hit_line_json : hit_line_text;
    scanner->criteria.makes_lines = scanner->format;
    if (!scanner->log.path && (scanner->format || scanner->criteria.notes_entries))
        scanner->log.path = "-";
    scanner->log_is_on_terminal = is_standard(scanner->log.path) && isatty(STDOUT_FILENO);
    scanner->log.is_log = true;
    scanner->stats.output.appends = scanner->log.appends;
}

void read_request(struct request *request, struct scanner *scanner, int argc, char **argv) {
    request->captures.items = calloc((size_t)argc, sizeof *argv);
    request->live.interfaces.items = calloc((size_t)argc, sizeof *argv);
    if (!request->captures.items || !request->live.interfaces.items)
        exit(fail_status("scan", BLOOMLINE_ERROR_MEMORY));
    scanner->threads = THREADS_NOT_GIVEN;
    struct parsing parsing = {request, argc, argv, NULL};
    const char *problem = place_operands(&parsing, parse_options(&parsing, scanner), scanner);
    if (!problem) problem = problem_with_sources(request, &scanner->criteria);
    if (!problem) problem = problem_with_outputs(request, scanner);
    if (problem) exit(fail_usage(&usage, problem));
    if (request->captures.count) scanner->criteria.expression = request->live.expression;
    if (!request->live.buffer_size) request->live.buffer_size = DEFAULT_BUFFER_SIZE;
    if (scanner->threads == THREADS_NOT_GIVEN) scanner->threads = request->captures.count ? 0 : 1;
    if (!scanner->threads) scanner->threads = (unsigned)blm_min(usable_cores(), MOST_THREADS);
    scanner->criteria.invert = request->selection.invert;
    choose_lines(request, scanner);
}

void request_destroy(struct request *request) {
    free(request->captures.items);
    free(request->live.interfaces.items);
}
