/* bloomline search: prints the lines of logs that hold a listed address, name or URL.
 * Chunks are searched whole, and lines are looked for only around the hits. */
#include <unistd.h>

#include "commands.h"
#include "common/files.h"
#include "common/report.h"
#include "common/selection.h"
#include "common/stored.h"
#include "search/output.h"
#include "support/vector.h"

struct search {
    bloomline_searcher *searcher;
    struct output output;
    struct selection selection;
    bool by_entry;
    bool needs_every_hit;                     /* and not only the first of each line */
    bloomline_counter *counter;               /* with by_entry */
    uint64_t lines_in_file, selected_in_file; /* lines are counted only if their numbers show */
};

/* A worker's scratch. */
struct finds {
    struct blm_vector hits;
    struct blm_vector readings; /* the hits' texts, end to end, if their lists are shown */
    struct blm_text text;
    bool needs_every_hit, needs_readings, is_out_of_memory;
    size_t next_line; /* hits before this are not needed */
};

static void free_finds(void *scratch) {
    free(((struct finds *)scratch)->hits.data);
    free(((struct finds *)scratch)->readings.data);
}

static size_t line_end_after(struct blm_text text, size_t at) {
    return at + blm_find(blm_from(text, at), '\n');
}

static bool note_hit(void *context, const bloomline_search_hit *hit) {
    struct finds *finds = context;
    if (hit->offset < finds->next_line) return true;
    if (!finds->needs_every_hit) finds->next_line = line_end_after(finds->text, hit->offset);
    finds->is_out_of_memory =
        !blm_vector_append(&finds->hits, hit, sizeof *hit) ||
        (finds->needs_readings && !blm_vector_append(&finds->readings, hit->text, hit->text_size));
    return !finds->is_out_of_memory;
}

static void point_at_readings(const struct finds *finds) {
    bloomline_search_hit *hits = finds->hits.data;
    const char *next = finds->readings.data;
    for (size_t i = 0; i < finds->hits.size / sizeof *hits; next += hits[i++].text_size)
        hits[i].text = next;
}

static bool search_chunk(void *context, const struct line_batch *batch) {
    const struct search *search = context;
    struct finds *finds = batch->scratch;
    *finds = (struct finds){.hits = finds->hits,
                            .readings = finds->readings,
                            .text = {batch->text, batch->text_size},
                            .needs_every_hit = search->needs_every_hit,
                            .needs_readings = search->output.json};
    finds->hits.size = finds->readings.size = 0;
    bloomline_status status =
        bloomline_search(search->searcher, batch->text, batch->text_size, note_hit, finds);
    if (finds->is_out_of_memory) status = BLOOMLINE_ERROR_MEMORY;
    if (status != BLOOMLINE_OK) fail_status(batch->file, status);
    if (status == BLOOMLINE_OK && finds->needs_readings) point_at_readings(finds);
    return status == BLOOMLINE_OK;
}

static void select_line(struct search *search, const struct found_line *line) {
    search->selected_in_file++;
    search->selection.selected++;
    for (size_t i = 0; search->by_entry && i < line->hit_count; i++)
        bloomline_counter_add(search->counter, line->hits[i].entry, search->selection.selected);
    if (!search->by_entry && !search->selection.count_only) print_found_line(&search->output, line);
}

/* Takes whole lines that have no hit. */
static void pass_clean_lines(struct search *search, const char *file, struct blm_text lines) {
    const bool invert = search->selection.invert;
    if (invert && !search->selection.count_only && output_is_plain(&search->output)) {
        fwrite_unlocked(lines.at, 1, lines.size, stdout);
        search->selection.selected |= lines.size > 0; /* only the exit status asks */
        return;
    }
    while (lines.size && (invert || search->output.line_numbers || search->output.json)) {
        const struct found_line line = {.file = file,
                                        .number = ++search->lines_in_file,
                                        .text = blm_head(lines, blm_find(lines, '\n'))};
        if (invert) select_line(search, &line);
        lines = blm_from(lines, line.text.size + 1);
    }
}

static void pass_lines(struct search *search, const char *file, const struct finds *finds) {
    const struct blm_text text = finds->text;
    const bloomline_search_hit *hits = finds->hits.data;
    const size_t count = finds->hits.size / sizeof *hits;
    size_t done = 0;
    for (size_t first = 0, next = 0; first < count; first = next) {
        const size_t feed = blm_find_last(blm_head(text, hits[first].offset), '\n');
        const size_t start = feed < hits[first].offset ? feed + 1 : 0;
        const size_t end = line_end_after(text, hits[first].offset);
        while (next < count && hits[next].offset < end) next++;
        pass_clean_lines(search, file, blm_from(blm_head(text, start), done));
        const struct found_line line = {.file = file,
                                        .number = ++search->lines_in_file,
                                        .text = blm_from(blm_head(text, end), start),
                                        .hits = hits + first,
                                        .hit_count = next - first,
                                        .base = text.at};
        if (!search->selection.invert) select_line(search, &line);
        done = end + 1;
    }
    pass_clean_lines(search, file, blm_from(text, done));
}

static bool print_chunk(void *context, const struct line_batch *batch) {
    struct search *search = context;
    if (batch->starts_file) search->lines_in_file = search->selected_in_file = 0;
    if (search->output.escape) progress_clear();
    pass_lines(search, batch->file, batch->scratch);
    if (batch->ends_file && search->selection.count_only)
        print_line_count(&search->output, batch->file, search->selected_in_file);
    return true;
}

static bool terminal_takes_colour(void) {
    const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return isatty(STDOUT_FILENO) && !(refusal && *refusal) &&
           !(terminal && strcmp(terminal, "dumb") == 0);
}

static const char *parse_colour(const char *text, void *out) {
    const bool is_auto = strcmp(text, "auto") == 0, is_always = strcmp(text, "always") == 0;
    *(bool *)out = is_always || (is_auto && terminal_takes_colour());
    return is_auto || is_always || strcmp(text, "never") == 0 ? NULL : "auto, always or never";
}

static const char *find_clash(const struct search *search) {
    const bool shows_hits = search->by_entry || search->output.only_matching;
    if (search->selection.invert && shows_hits)
        return "the lines that -v selects have no hits for -o or --by-entry";
    if (search->by_entry && search->selection.count_only) return "give either -c or --by-entry";
    return search->output.json && search->output.only_matching ? "give either -o or --json" : NULL;
}

static bool print_entry_counts(const struct search *search) {
    const bloomline_status status =
        bloomline_counter_settle(search->counter, search->output.blocklist);
    if (status != BLOOMLINE_OK) return !fail_status("--by-entry", status);
    const bloomline_counter_row *row;
    for (size_t i = 0; (row = bloomline_counter_row_at(search->counter, i)); i++)
        print_entry_count(&search->output, row);
    return true;
}

static int run_search(struct search *search, const char *path, struct operands logs,
                      const struct line_job *job) {
    bloomline_blocklist *blocklist = open_blocklist_file(path, holding_for(logs));
    if (!blocklist) return EXIT_TROUBLE;
    search->output.blocklist = blocklist;
    bloomline_status status = bloomline_searcher_create(&search->searcher, blocklist);
    if (status == BLOOMLINE_OK && search->by_entry)
        status = bloomline_counter_create(&search->counter);
    if (status != BLOOMLINE_OK) fail_status(path, status);
    bool done = status == BLOOMLINE_OK && run_lines(logs, job);
    if (search->counter) done &= print_entry_counts(search);
    bloomline_counter_free(search->counter);
    bloomline_searcher_free(search->searcher);
    bloomline_blocklist_free(blocklist);
    if (!done) return EXIT_TROUBLE;
    return search->selection.selected ? EXIT_DONE : EXIT_NO_MATCH;
}

int search_main(int argc, char **argv) {
    static const struct cli_usage usage = {
        "search", "BLOCKLIST [OPTIONS] [LOG...]",
        "Prints each line that holds a listed address, name or URL anywhere in it.\n"
        "It reads the files LOG, in any format and compressed or not, or standard input.\n"
        "With several files, each line starts with the name of its file.",
        1, SIZE_MAX};
    struct search search = {
        .output = {.colour = terminal_takes_colour(), .escape = isatty(STDOUT_FILENO)}};
    struct output *output = &search.output;
    struct line_job job = {.context = &search,
                           .in_parallel = search_chunk,
                           .in_order = print_chunk,
                           .scratch_per_worker = sizeof(struct finds),
                           .end_worker = free_finds,
                           .whole_chunks = true,
                           .keep_going = true};
    bool hides_file_names = false;
    const struct cli_option options[] = {
        INVERT_OPTION(&search.selection, "print the lines that hold nothing listed"),
        {'c', "count", NULL, "print only how many lines of each file were selected", parse_flag,
         &search.selection.count_only},
        {0, "by-entry", NULL, "print only how many lines each entry was hit in", parse_flag,
         &search.by_entry},
        {'o', "only-matching", NULL, "print each hit on a line of its own", parse_flag,
         &output->only_matching},
        {'e', "explain", NULL, "add each hit, its entry and its list, after tabs", parse_flag,
         &output->explain},
        {0, "json", NULL, "print a JSON object for each line, with its hits", parse_flag,
         &output->json},
        {'n', "line-number", NULL, "start each line with its number", parse_flag,
         &output->line_numbers},
        {'H', "with-filename", NULL, "show the file's name even if there is only one", parse_flag,
         &output->file_names},
        {0, "no-filename", NULL, "never show it", parse_flag, &hides_file_names},
        {0, "color", "WHEN", "colour the hits: auto (on a terminal), always or never", parse_colour,
         &output->colour},
        BINARY_OPTION(&job.columns),
        THREADS_OPTION(&job.threads),
        {0}};
    const struct operands operands = parse_command_line(argc, argv, &usage, options);
    if (find_clash(&search)) return fail_usage(&usage, find_clash(&search));
    const struct operands logs = {operands.items + 1, operands.count - 1};
    const char *looped = overwritten_input("-", logs);
    if (looped) return fail("%s: this log is also the output", input_name(looped));
    output->file_names = (output->file_names || logs.count > 1) && !hides_file_names;
    search.needs_every_hit = !search.selection.invert && !search.selection.count_only &&
                             (search.by_entry || output->explain || output->json ||
                              output->only_matching || output->colour);
    return run_search(&search, operands.items[0], logs, &job);
}
