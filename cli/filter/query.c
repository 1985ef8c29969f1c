#include "commands.h"
#include "common/clock.h"
#include "common/report.h"
#include "common/selection.h"
#include "filter/filters.h"

static const struct cli_usage usage = {
    "query", "[OPTIONS] FILTER [KEYS...]",
    "Reads the files KEYS, or standard input, and prints the lines that may be in the\n"
    "filter, in order. Every key that was added is printed, and so is a small share\n"
    "of the others. With --column it prints the header and whole records.\n"
    "Exits 0 if a line was selected, and 1 if none was.",
    1, SIZE_MAX};

struct query {
    bloomline_filter *filter;
    struct selection selection;
    bloomline_clock clock;
};

static bool look_up(void *context, const struct line_batch *batch) {
    const struct query *query = context;
    bloomline_contains_batch(query->filter, batch->keys, batch->bitmap);
    return true;
}

static bool emit(void *context, const struct line_batch *batch) {
    struct query *query = context;
    selection_emit(&query->selection, batch);
    return true;
}

static bool age_look_up_and_emit(void *context, const struct line_batch *batch) {
    const struct query *query = context;
    bloomline_advance(query->filter, unix_milliseconds());
    return look_up(context, batch) && emit(context, batch);
}

/* Keys leave a filter with a window as time passes, which takes a copy that we may change. */
static bool run_query(struct query *query, const char *path, struct operands files,
                      struct line_job job) {
    bool follows_clock;
    if (!settle_clock(&follows_clock, path, query->filter, query->clock, false)) return false;
    if (!follows_clock) {
        const bool is_typed = info_of(query->filter).key_type > BLOOMLINE_KEY_TEXT;
        job.in_parallel = look_up;
        return is_typed ? run_hashed_lines(files, job, query->filter, emit, query)
                        : run_lines(files, &job);
    }
    if (bloomline_advance(query->filter, unix_milliseconds()) == BLOOMLINE_ERROR_READ_ONLY) {
        bloomline_free(query->filter);
        query->filter = open_filter(path, HOLD_PRIVATELY);
    }
    return query->filter &&
           run_hashed_lines(files, job, query->filter, age_look_up_and_emit, query);
}

int query_main(int argc, char **argv) {
    struct query query = {0};
    struct line_job job = {.context = &query, .in_order = emit};
    bloomline_key_type key_type = BLOOMLINE_KEY_UNTYPED;
    const struct cli_option table[] = {
        INVERT_OPTION(&query.selection, "select the lines that are certainly absent"),
        COUNT_OPTION(&query.selection),
        TUPLE_AND_COLUMN_OPTIONS(&job.columns),
        EXPECTED_KEYS_OPTION(&key_type),
        CLOCK_OPTION(&query.clock),
        THREADS_OPTION(&job.threads),
        {0},
    };
    const struct operands operands = parse_command_line(argc, argv, &usage, table);
    const char *path = operands.items[0];
    query.filter = open_filter(path, HOLD_LONG);
    if (!query.filter) return EXIT_TROUBLE;
    const bloomline_info info = info_of(query.filter);
    const bool done =
        check_keys(path, &info, key_type, &job.columns) &&
        run_query(&query, path, (struct operands){operands.items + 1, operands.count - 1}, job);
    bloomline_free(query.filter);
    return done ? selection_finish(&query.selection) : EXIT_TROUBLE;
}
