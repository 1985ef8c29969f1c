/* bloomline check: prints the addresses, names and URLs that a blocklist lists. */
#include <string.h>
#include <sys/stat.h>

#include "bloomline/blocklist.h"
#include "commands.h"
#include "common/report.h"
#include "common/selection.h"
#include "support/bitmap.h"

struct check {
    bloomline_blocklist *blocklist;
    struct selection selection;
    bool explain;
};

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
    selection_emit(&check->selection, batch);
    return true;
}

static void print_field(const char *text) {
    putchar('\t');
    write_escaped(stdout, text, strlen(text));
}

static bool print_explained_lines(void *context, const struct line_batch *batch) {
    struct check *check = context;
    const bloomline_entry_id *entries = batch->scratch;
    for (size_t i = 0; i < batch->count; i++) {
        if (blm_bit(batch->bitmap, i) == check->selection.invert) continue;
        check->selection.selected++;
        char entry[BLOOMLINE_ENTRY_TEXT_SIZE];
        bloomline_blocklist_entry_text(check->blocklist, entries[i], entry, sizeof entry);
        fwrite(batch->starts[i], 1, batch->sizes[i], stdout);
        print_field(entry);
        print_field(bloomline_blocklist_entry_list(check->blocklist, entries[i]));
        putchar('\n');
    }
    return true;
}

static bloomline_status open_blocklist(bloomline_blocklist **out, const char *path) {
    struct stat file;
    const bool is_pipe = stat(path, &file) == 0 && S_ISFIFO(file.st_mode);
    return (is_pipe ? bloomline_blocklist_load : bloomline_blocklist_map)(out, path, NULL);
}

int check_main(int argc, char **argv) {
    static const struct cli_usage usage = {
        "check", "BLOCKLIST [OPTIONS] [TEXT...]",
        "Reads one address, name or URL a line, from the files TEXT or standard input,\n"
        "and prints the lines that the blocklist lists.",
        1, SIZE_MAX};
    struct check check = {0};
    struct line_job job = {.context = &check, .in_parallel = check_batch, .in_order = print_lines};
    const struct cli_option options[] = {
        INVERT_OPTION(&check.selection, "print the lines that are not listed"),
        COUNT_OPTION(&check.selection),
        {'e', "explain", NULL, "add the entry that decided and its list, after tabs", parse_flag,
         &check.explain},
        THREADS_OPTION(&job.threads),
        {0}};
    const struct operands operands = parse_command_line(argc, argv, &usage, options);
    check.explain &= !check.selection.count_only;
    if (check.explain) {
        job.in_order = print_explained_lines;
        job.scratch_per_line = sizeof(bloomline_entry_id);
    }

    const char *path = operands.items[0];
    const bloomline_status status = open_blocklist(&check.blocklist, path);
    if (status == BLOOMLINE_ERROR_FORMAT)
        return fail("%s: not a blocklist; make one with 'bloomline compile'", path);
    if (status != BLOOMLINE_OK) return fail_status(path, status);
    const bool done = run_lines((struct operands){operands.items + 1, operands.count - 1}, &job);
    bloomline_blocklist_free(check.blocklist);
    return done ? selection_finish(&check.selection) : EXIT_TROUBLE;
}
