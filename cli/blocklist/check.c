/* bloomline check: prints the addresses, names and URLs that a blocklist lists. */
#include <string.h>

#include "blocklist/hit_lists.h"
#include "commands.h"
#include "common/report.h"
#include "common/selection.h"
#include "common/stored.h"
#include "net/blocklist/canonical.h"
#include "support/bitmap.h"

struct check {
    bloomline_blocklist *blocklist;
    struct selection selection;
    bool explain, as_json;
    size_t sampled; /* lines of this file that were asked whether they are of a log */
    bool has_warned;
};

static bool looks_like_log(struct blm_text line) {
    line = blm_unwrap(line);
    const size_t gap = blm_find_any(line, " \t");
    return blm_is_several_fields(line) || blm_has_any(blm_from(line, gap + 1), " \t");
}

/* Goes by the first lines of each file, apart from comments. */
static void warn_of_log(struct check *check, const struct line_batch *batch) {
    enum { SAMPLE = 50 };
    if (batch->starts_file) check->sampled = 0;
    size_t lines = 0, log_lines = 0;
    for (size_t i = 0; i < batch->count && check->sampled + lines < SAMPLE; i++) {
        const struct blm_text line = {batch->starts[i], batch->sizes[i]};
        if (blm_is_one_of(line.at[0], "#;!")) continue;
        lines++;
        log_lines += looks_like_log(line);
    }
    check->sampled += lines;
    if (check->has_warned || 2 * log_lines <= lines) return;
    check->has_warned = true;
    warn("%s: this looks like a log, but 'check' takes one address, name or URL a line; "
         "use 'bloomline search' to find them anywhere in a line",
         batch->file);
}

static bool check_batch(void *context, const struct line_batch *batch) {
    const struct check *check = context;
    const bloomline_status status =
        bloomline_blocklist_check_texts(check->blocklist, batch->starts, batch->sizes, batch->count,
                                        batch->bitmap, check->explain ? batch->scratch : NULL);
    if (status != BLOOMLINE_OK) fail_status(batch->file, status);
    return status == BLOOMLINE_OK;
}

static bool print_lines(void *context, const struct line_batch *batch) {
    struct check *check = context;
    warn_of_log(check, batch);
    selection_emit(&check->selection, batch);
    return true;
}

static void print_field(const char *text) {
    putchar('\t');
    write_escaped(stdout, text, strlen(text));
}

static void print_object(const struct check *check, struct blm_slice item, const char *entry,
                         const char *list) {
    struct json_line json;
    json_begin(&json, stdout, JSON_TIGHT);
    json_put_utf8(&json, "text", item.data, item.size);
    json_put_text(&json, "entry", entry[0] ? entry : NULL);
    json_put_text(&json, "list", entry[0] ? list : NULL);
    json_put_lists(&json, check->blocklist, check->selection.invert ? (struct blm_slice){0} : item,
                   json_print_utf8);
    json_end(&json);
}

static bool print_explained_lines(void *context, const struct line_batch *batch) {
    struct check *check = context;
    const bloomline_entry_id *entries = batch->scratch;
    warn_of_log(check, batch);
    for (size_t i = 0; i < batch->count; i++) {
        if (blm_bit(batch->bitmap, i) == check->selection.invert) continue;
        check->selection.selected++;
        char entry[BLOOMLINE_ENTRY_TEXT_SIZE];
        bloomline_blocklist_entry_text(check->blocklist, entries[i], entry, sizeof entry);
        const char *list = bloomline_blocklist_entry_list(check->blocklist, entries[i]);
        if (check->as_json) {
            print_object(check, (struct blm_slice){batch->starts[i], batch->sizes[i]}, entry, list);
            continue;
        }
        fwrite(batch->starts[i], 1, batch->sizes[i], stdout);
        print_field(entry);
        print_field(list);
        putchar('\n');
    }
    return true;
}

int check_main(int argc, char **argv) {
    static const struct cli_usage usage = {
        "check", "BLOCKLIST [OPTIONS] [TEXT...]",
        "Reads one address, name or URL a line, from the files TEXT or standard input,\n"
        "and prints the lines that the blocklist lists.\n"
        "To find them anywhere in the lines of a log, use 'bloomline search'.",
        1, SIZE_MAX};
    struct check check = {0};
    struct line_job job = {.context = &check, .in_parallel = check_batch, .in_order = print_lines};
    const struct cli_option options[] = {
        INVERT_OPTION(&check.selection, "print the lines that are not listed"),
        COUNT_OPTION(&check.selection),
        {'e', "explain", NULL, "add the entry that decided and its list, after tabs", parse_flag,
         &check.explain},
        {0, "json", NULL, "print objects, with every list that blocks each line", parse_flag,
         &check.as_json},
        THREADS_OPTION(&job.threads),
        {0}};
    const struct operands operands = parse_command_line(argc, argv, &usage, options);
    check.explain = (check.explain || check.as_json) && !check.selection.count_only;
    if (check.explain) {
        job.in_order = print_explained_lines;
        job.scratch_per_line = sizeof(bloomline_entry_id);
    }

    const struct operands texts = {operands.items + 1, operands.count - 1};
    check.blocklist = open_blocklist_file(operands.items[0], holding_for(texts));
    if (!check.blocklist) return EXIT_TROUBLE;
    const bool done = run_lines(texts, &job);
    bloomline_blocklist_free(check.blocklist);
    return done ? selection_finish(&check.selection) : EXIT_TROUBLE;
}
