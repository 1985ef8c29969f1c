/* bloomline scan, from its setup to its exit status. */
#include <signal.h>

#include "commands.h"
#include "common/files.h"
#include "common/report.h"
#include "common/stored.h"
#include "scan/request.h"
#include "scan/signals.h"
#include "scan/upkeep.h"

enum { DEFAULT_MAX_FLOWS = 262144, DEFAULT_FLOW_TIMEOUT_MS = 120000 };

static bool outputs_are_safe(const struct scanner *scanner, const struct request *request) {
    const char *capture = scanner->capture.path, *log = scanner->log.path;
    const char *stats = scanner->stats.output.path, *outputs[] = {capture, log, stats};
    for (size_t i = 0; i < sizeof outputs / sizeof *outputs; i++) {
        if (overwrites(outputs[i], scanner->list_path) ||
            (request->captures.count && overwritten_input(outputs[i], request->captures))) {
            fail("the output would overwrite an input");
            return false;
        }
    }
    if (!is_same_output(capture, log) && !is_same_output(capture, stats)) return true;
    fail("the capture and the lines would go to the same file");
    return false;
}

static bool make_flow_tables(struct scanner *scanner, const struct request *request) {
    bloomline_tracker_options options = BLOOMLINE_TRACKER_OPTIONS_INIT;
    options.flags = request->follow_flows ? BLOOMLINE_TRACK_FLOWS : 0;
    options.max_flows = request->max_flows ? request->max_flows : DEFAULT_MAX_FLOWS;
    options.max_hellos = request->max_messages;
    const uint64_t timeout =
        request->flow_timeout ? request->flow_timeout : DEFAULT_FLOW_TIMEOUT_MS;
    if (__builtin_mul_overflow(timeout, NANOSECONDS / 1000, &options.idle_time))
        options.idle_time = UINT64_MAX;
    scanner->needs_times = request->follow_flows;
    bloomline_status status = bloomline_tracker_create(&scanner->tracker, &options);
    if (!status && request->line_a_flow &&
        !(scanner->logged_flows = logged_flows_new(options.max_flows, options.idle_time)))
        status = BLOOMLINE_ERROR_MEMORY;
    if (status) fail_status("the table of flows", status);
    return !status;
}

static bool is_file(const struct output *output) {
    return output->path && !is_standard(output->path);
}

/* A scan that may last, of an interface or a pipe, obeys signals, and must not depend on the list's
 * file staying the same. On a pipe SIGHUP keeps its usual meaning, unless there is a log to rotate.
 */
static bool prepare(struct scanner *scanner, const struct request *request) {
    const bool live = request->live.interfaces.count > 0;
    const bool brief = !live && holding_for(request->captures) == HOLD_BRIEFLY;
    if (!outputs_are_safe(scanner, request)) return false;
    if (scanner->narrower.expression && !narrower_check(&scanner->narrower)) return false;
    scanner->list = open_blocklist_file(scanner->list_path, brief ? HOLD_BRIEFLY : HOLD_PRIVATELY);
    if (!scanner->list || !make_flow_tables(scanner, request)) return false;
    if (scanner->summarises && bloomline_counter_create(&scanner->summary))
        return !fail_status("--summary", BLOOMLINE_ERROR_MEMORY);
    const bool hangups = live || is_file(&scanner->log) || is_file(&scanner->stats.output);
    return stats_start(&scanner->stats) && (brief || watch_signals(hangups, live));
}

/* As with grep, a capture that cannot be read does not keep the others from being scanned. */
static bool scan_sources(struct scanner *scanner, const struct request *request) {
    if (request->live.interfaces.count) return scan_live(scanner, &request->live);
    bool done = true;
    for (size_t i = 0; i < request->captures.count && !scanner->failed && !stop_signal(); i++)
        done &= scan_file(scanner, request->captures.items[i]);
    return done;
}

static bool finish_outputs(struct scanner *scanner, const struct request *request, bool began) {
    bool done = output_close(&scanner->capture);
    if (scanner->summarises && scanner->log.file)
        done &= summary_print(scanner->summary, scanner->list, scanner->log.file, request->json);
    done &= output_close(&scanner->log);
    if (scanner->stats.interval && began) write_stats(scanner, true);
    return output_close(&scanner->stats.output) && done && !scanner->failed;
}

static int run(struct scanner *scanner, const struct request *request) {
    bool done = scan_sources(scanner, request);
    const bool began = done || scanner->packets || scanner->live;
    done &= finish_outputs(scanner, request, began);
    if (!began || !mapped_file_is_intact()) return EXIT_TROUBLE;
    const int status = selection_finish(&scanner->selection);
    if (scanner->packets && scanner->unsupported == scanner->packets) {
        fail("no packet has a supported link type");
        done = false;
    }
    report_counts(scanner);
    return done ? status : EXIT_TROUBLE;
}

/* A signal is how a live scan ends. Any other scan was cut short, which its parent should know. */
static void pass_on_signal(void) {
    fflush(stdout);
    signal(stop_signal(), SIG_DFL);
    raise(stop_signal());
}

int scan_main(int argc, char **argv) {
    static struct scanner scanner; /* too large for the stack */
    static struct request request;
    read_request(&request, &scanner, argc, argv);
    const int status = prepare(&scanner, &request) ? run(&scanner, &request) : EXIT_TROUBLE;
    if (stop_signal() && request.captures.count) pass_on_signal();
    pending_lines_destroy(&scanner.lines);
    bloomline_counter_free(scanner.summary);
    narrower_destroy(&scanner.narrower);
    logged_flows_free(scanner.logged_flows);
    bloomline_tracker_free(scanner.tracker);
    bloomline_blocklist_free(scanner.list);
    request_destroy(&request);
    return status;
}
