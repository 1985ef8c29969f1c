#include "commands.h"
#include "common/clock.h"
#include "common/report.h"
#include "common/selection.h"
#include "filter/filters.h"
#include "support/bitmap.h"

static const struct cli_usage usage = {
    "dedup", "[OPTIONS] [KEYS...]",
    "Prints each line the first time it is seen. No repeat is printed, but up to the\n"
    "share RATE of new lines is mistaken for one and dropped.\n"
    "Memory grows with the input, or with -n is fixed. With --kind rotating or\n"
    "--window, lines are forgotten in the end and then count as new again.",
    0, SIZE_MAX};

/* A false positive here drops a line, so the default is stricter than elsewhere. */
#define DEDUP_RATE 1e-6
enum { FIRST_STAGE = 1 << 20 };

struct dedup {
    bloomline_filter *filter;
    bloomline_info info;
    struct selection selection;
    uint64_t lines;
    uint64_t unchecked; /* new lines since the last look at the fill */
    bool warned;
};

/* An estimate reads the whole filter, so a few for each capacity's worth of lines must do. */
static void watch_fill(struct dedup *dedup, size_t new_lines, bool at_end) {
    dedup->unchecked += new_lines;
    if (dedup->warned || dedup->info.kind == BLOOMLINE_SCALABLE) return;
    if (!at_end && dedup->unchecked <= dedup->info.capacity / 4) return;
    dedup->unchecked = 0;
    dedup->warned = warn_if_overfilled(dedup->filter, "the filter");
}

static bool select_lines(void *context, const struct line_batch *batch, bloomline_keys hashes) {
    struct dedup *dedup = context;
    if (dedup->info.window) bloomline_advance(dedup->filter, milliseconds_now());
    size_t stored;
    const bloomline_status status =
        bloomline_test_and_add_batch(dedup->filter, hashes, batch->bitmap, &stored);
    dedup->lines += stored;
    if (status != BLOOMLINE_OK) {
        fail_adding(batch->file, status, dedup->lines);
        return false;
    }
    watch_fill(dedup, batch->count - blm_bitmap_count(batch->bitmap, batch->count), false);
    selection_emit(&dedup->selection, batch);
    return true;
}

/* Returns what is wrong with the choice, or NULL. */
static const char *choose_kind(bloomline_options *options, const char *name, bool has_capacity) {
    options->kind = has_capacity ? BLOOMLINE_BLOCKED : BLOOMLINE_SCALABLE;
    if (options->window) options->kind = BLOOMLINE_ROTATING;
    if ((name && parse_kind(name, &options->kind)) || options->kind == BLOOMLINE_COUNTING ||
        options->kind == BLOOMLINE_CUCKOO)
        return "--kind must be blocked, classic, scalable or rotating";
    if (options->window && options->kind != BLOOMLINE_ROTATING)
        return "--window is for the rotating kind";
    if (!has_capacity && options->kind != BLOOMLINE_SCALABLE)
        return "give the number of distinct lines to remember with -n";
    return NULL;
}

int dedup_main(int argc, char **argv) {
    struct dedup dedup = {0};
    bloomline_options options = BLOOMLINE_OPTIONS_INIT;
    uint64_t capacity = COUNT_NOT_GIVEN;
    double rate = DEDUP_RATE;
    const char *kind = NULL;
    bool repeats = false;
    unsigned threads = 0;
    const struct cli_option table[] = {
        {'d', "repeats", NULL, "select the repeats instead", parse_flag, &repeats},
        {'v', "invert", NULL, "the same as --repeats", parse_flag, &repeats},
        COUNT_OPTION(&dedup.selection),
        {'n', "capacity", "COUNT", "the distinct lines to remember", parse_count, &capacity},
        {'p', "rate", "RATE", "the false-positive rate (default: 1e-6)", parse_rate, &rate},
        {0, "kind", "KIND", "blocked, classic, scalable or rotating", parse_text, &kind},
        {0, "window", "DURATION", "remember a line for 1 to 2 times this (30s, 2h)", parse_duration,
         &options.window},
        THREADS_OPTION(&threads),
        {0},
    };
    const struct operands files = parse_command_line(argc, argv, &usage, table);
    const char *problem = choose_kind(&options, kind, capacity != COUNT_NOT_GIVEN);
    if (problem) return fail_usage(&usage, problem);

    dedup.selection.invert = !repeats;
    dedup.filter =
        create_filter(capacity == COUNT_NOT_GIVEN ? FIRST_STAGE : capacity, rate, &options);
    if (!dedup.filter) return EXIT_TROUBLE;
    dedup.info = info_of(dedup.filter);
    const bool done = run_hashed_lines(files, options.seed, threads, select_lines, &dedup);
    if (done) watch_fill(&dedup, 0, true);
    bloomline_free(dedup.filter);
    return done ? selection_finish(&dedup.selection) : EXIT_TROUBLE;
}
