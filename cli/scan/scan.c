/* bloomline scan, from its setup to its exit status. */
#include <signal.h>

#include "commands.h"
#include "common/files.h"
#include "common/report.h"
#include "common/stored.h"
#include "scan/narrow.h"
#include "scan/request.h"
#include "scan/signals.h"
#include "scan/upkeep.h"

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

static bool make_matchers(struct scanner *scanner, size_t count) {
    for (; scanner->matcher_count < count; scanner->matcher_count++)
        if (!(scanner->matchers[scanner->matcher_count] = matcher_new(&scanner->criteria)))
            return false;
    return true;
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
    struct criteria *criteria = &scanner->criteria;
    if (criteria->expression && !check_expression(criteria->expression)) return false;
    criteria->list = open_blocklist_file(scanner->list_path, brief ? HOLD_BRIEFLY : HOLD_PRIVATELY);
    if (!criteria->list || !make_matchers(scanner, live ? scanner->threads : 1)) return false;
    if (criteria->notes_entries && bloomline_counter_create(&scanner->summary))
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
    if (scanner->summary && scanner->log.file)
        done &= summary_print(scanner->summary, scanner->criteria.list, scanner->log.file,
                              request->json);
    done &= output_close(&scanner->log);
    if (scanner->stats.interval && began) write_stats(scanner, true);
    return output_close(&scanner->stats.output) && done && !scanner->failed;
}

static int run(struct scanner *scanner, const struct request *request) {
    bool done = scan_sources(scanner, request);
    const bool began = done || scanner->counts.packets || scanner->live;
    done &= finish_outputs(scanner, request, began);
    if (!began || !mapped_file_is_intact()) return EXIT_TROUBLE;
    const int status = selection_finish(&(struct selection){
        .count_only = request->selection.count_only, .selected = scanner->counts.selected});
    if (scanner->counts.packets && scanner->counts.unsupported == scanner->counts.packets) {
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
    bloomline_counter_free(scanner.summary);
    for (size_t i = 0; i < scanner.matcher_count; i++) matcher_free(scanner.matchers[i]);
    bloomline_blocklist_free(scanner.criteria.list);
    request_destroy(&request);
    return status;
}
