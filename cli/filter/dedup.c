#include <errno.h>
#include <limits.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "commands.h"
#include "common/clock.h"
#include "common/files.h"
#include "common/report.h"
#include "common/selection.h"
#include "filter/filters.h"
#include "filter/line_count.h"
#include "filter/state.h"
#include "support/bitmap.h"

static const struct cli_usage usage = {
    "dedup", "[OPTIONS] [KEYS...]",
    "Prints each line the first time its key is seen. No repeat is printed, but up to\n"
    "the share RATE of new lines is mistaken for one and dropped.\n"
    "Memory grows with the input, or with -n is fixed. With --kind rotating or\n"
    "--window, keys are forgotten in the end and then count as new again.\n"
    "--state FILE also drops what earlier runs printed. FILE records only the lines\n"
    "that were printed, so with -c or -d it is read but not changed.",
    0, SIZE_MAX};

/* A false positive here drops a line, so the default is stricter than elsewhere. */
#define DEDUP_RATE 1e-6

struct request {
    uint64_t capacity;
    double rate; /* 0 if not given */
    bloomline_kind kind;
    bloomline_options options;
    const char *state;
    bloomline_clock clock;
    struct operands files;
    const struct columns *columns;
};

struct dedup {
    bloomline_filter *filter;
    bloomline_info info;
    bool follows_clock;
    uint64_t clock_offset; /* Unix time less steady time, so that setting the clock loses no key */
    struct selection selection;
    uint64_t lines;
    uint64_t unchecked; /* new lines since the last look at the fill */
    bool warned;
    size_t write_size;  /* with a state to save: the most that goes out in one step */
    bool has_unwritten; /* the filter may hold a key whose line was not written */
};

/* ---- The filter ---- */

static bool can_dedup(bloomline_kind kind) {
    return kind_has(kind, BLOOMLINE_KIND_ADDS, BLOOMLINE_KIND_REMOVES);
}

static void fail_kind(const char *subject) {
    fail("%s must be %s", subject, list_kinds(BLOOMLINE_KIND_ADDS, BLOOMLINE_KIND_REMOVES));
}

/* Each stage that the filter grows is one more to look in for every line. A state stays small,
 * since it is saved whole. */
static uint64_t first_stage(const struct request *request, double rate,
                            const bloomline_options *options) {
    enum { LEAST = 1 << 20, BYTES_A_KEY = 8, SHARE_OF_MEMORY = 8 };
    if (request->state) return LEAST;
    uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0) memory = blm_min(memory, limit.rlim_cur);
    const uint64_t lines = estimate_line_count(request->files);
    uint64_t capacity = blm_min(lines + lines / 8, memory / SHARE_OF_MEMORY / BYTES_A_KEY);
    bloomline_sizing sizing = BLOOMLINE_SIZING_INIT;
    while (capacity > LEAST && bloomline_plan(&sizing, capacity, rate, options) != BLOOMLINE_OK)
        capacity /= 2;
    return blm_max(capacity, LEAST);
}

static bloomline_filter *make_filter(const void *context) {
    const struct request *request = context;
    const bool has_capacity = request->capacity != COUNT_NOT_GIVEN;
    const double rate = request->rate > 0 ? request->rate : DEDUP_RATE;
    bloomline_options options = request->options;
    options.kind = has_capacity ? BLOOMLINE_BLOCKED : BLOOMLINE_SCALABLE;
    const char *problem = settle_kind(&options, request->kind);
    if (!can_dedup(options.kind))
        fail_kind("--kind");
    else if (problem)
        fail_usage(&usage, problem);
    else if (!has_capacity && !kind_has(options.kind, BLOOMLINE_KIND_GROWS, 0))
        fail_usage(&usage, "give the number of distinct lines to remember with -n");
    else
        return create_filter(has_capacity ? request->capacity
                                          : first_stage(request, rate, &options),
                             rate, &options, request->columns);
    return NULL;
}

static const char *differing_option(const struct request *request, const bloomline_info *info) {
    if (request->capacity != COUNT_NOT_GIVEN && request->capacity != info->capacity) return "-n";
    if (request->rate > 0 && request->rate != info->fpr) return "-p";
    if (request->kind != KIND_NOT_GIVEN && request->kind != info->kind) return "--kind";
    return request->options.window && request->options.window != info->window ? "--window" : NULL;
}

static bool check_state(const struct request *request, const struct dedup *dedup) {
    const bloomline_info *info = &dedup->info;
    const char *option = differing_option(request, info);
    if (option)
        fail("%s was made with another %s; leave the option out, or start a new file",
             request->state, option);
    else if (!can_dedup(info->kind))
        fail_kind("the kind of a --state file");
    else
        return check_keys(request->state, info,
                          key_width(request->columns) > 1 ? BLOOMLINE_KEY_UNTYPED
                                                          : request->options.key_type,
                          request->columns);
    return false;
}

/* An estimate reads the whole filter, so a few for each capacity's worth of lines must do. */
static void watch_fill(struct dedup *dedup, size_t new_lines, bool at_end) {
    dedup->unchecked += new_lines;
    if (dedup->warned || kind_has(dedup->info.kind, BLOOMLINE_KIND_GROWS, 0)) return;
    if (!at_end && dedup->unchecked <= dedup->info.capacity / 4) return;
    dedup->unchecked = 0;
    dedup->warned = warn_if_overfilled(dedup->filter, "the filter");
}

/* ---- Lines ---- */

static void age(const struct dedup *dedup) {
    if (dedup->follows_clock)
        bloomline_advance(dedup->filter, milliseconds_now() + dedup->clock_offset);
}

static bool select_lines(void *context, const struct line_batch *batch) {
    struct dedup *dedup = context;
    age(dedup);
    size_t stored;
    const bloomline_status status =
        bloomline_test_and_add_batch(dedup->filter, batch->keys, batch->bitmap, &stored);
    dedup->lines += stored;
    if (status != BLOOMLINE_OK) {
        fail_adding(batch->file, status, dedup->lines);
        return false;
    }
    watch_fill(dedup, batch->count - blm_bitmap_count(batch->bitmap, batch->count), false);
    selection_emit(&dedup->selection, batch);
    return true;
}

/* Writes a new line that is too long for one step, but for its last piece, which stays in *line.
 * Its key is added only with that piece. Returns false after a signal or a failure. */
static bool write_start(struct dedup *dedup, const struct line_batch *part, struct blm_text *line) {
    age(dedup);
    uint64_t is_seen = 0;
    bloomline_contains_batch(dedup->filter, part->keys, &is_seen);
    while (!is_seen && line->size >= dedup->write_size) {
        const size_t size = dedup->write_size - 1;
        dedup->has_unwritten = fwrite(line->at, 1, size, stdout) < size || fflush(stdout) != 0;
        if (dedup->has_unwritten || !wait_for_output()) return false;
        *line = blm_from(*line, size);
    }
    return true;
}

/* Adds no more keys at a time than can be written without a wait, so that a signal finds the
 * filter and the output in step however slow the reader is. */
static bool select_and_write_lines(void *context, const struct line_batch *batch) {
    struct dedup *dedup = context;
    struct line_batch rest = *batch;
    while ((rest.count || rest.keyless_count || rest.header.size) && !dedup->has_unwritten &&
           wait_for_output()) {
        struct line_batch part = take_from_batch(&rest, dedup->write_size);
        struct blm_text line;
        const void *start;
        if (part.count + part.keyless_count == 1) {
            line = part.count ? (struct blm_text){part.starts[0], part.sizes[0]} : part.keyless[0];
            if (!write_start(dedup, &part, &line)) break;
            start = line.at;
            part.starts = &start;
            part.sizes = &line.size;
            part.keyless = &line;
        }
        dedup->has_unwritten = true;
        if (!select_lines(dedup, &part)) return false;
        dedup->has_unwritten = fflush(stdout) != 0 || ferror(stdout);
    }
    return true;
}

static bool run_and_save(struct dedup *dedup, struct operands files, struct line_job job,
                         const char *path) {
    struct stat output;
    const bool to_file = fstat(STDOUT_FILENO, &output) == 0 && S_ISREG(output.st_mode);
    dedup->write_size = to_file ? SIZE_MAX : PIPE_BUF;
    job.stop_event = defer_signals();
    if (job.stop_event < 0) return false;
    const bool done = run_hashed_lines(files, job, dedup->filter, select_and_write_lines, dedup);
    /* The lines must reach the disk before the record of them does. */
    if (to_file && !dedup->has_unwritten && fdatasync(STDOUT_FILENO) != 0 && errno != EINVAL) {
        fail_status("standard output", BLOOMLINE_ERROR_IO);
        return false;
    }
    if (dedup->has_unwritten) return false;
    if (dedup->lines && !save_filter_file(dedup->filter, path)) return false;
    obey_deferred_signal();
    return done;
}

static bool run(struct dedup *dedup, const struct request *request, struct operands files,
                struct line_job job) {
    dedup->info = info_of(dedup->filter);
    if (request->state && !check_state(request, dedup)) return false;
    dedup->clock_offset = unix_milliseconds() - milliseconds_now();
    const bool saves = request->state && dedup->selection.invert && !dedup->selection.count_only;
    if (!settle_clock(&dedup->follows_clock, request->state ? request->state : "the filter",
                      dedup->filter, request->clock, saves))
        return false;
    const bool done = saves ? run_and_save(dedup, files, job, request->state)
                            : run_hashed_lines(files, job, dedup->filter, select_lines, dedup);
    if (done) watch_fill(dedup, 0, true);
    return done;
}

int dedup_main(int argc, char **argv) {
    struct dedup dedup = {0};
    struct request request = {
        .capacity = COUNT_NOT_GIVEN, .kind = KIND_NOT_GIVEN, .options = BLOOMLINE_OPTIONS_INIT};
    struct line_job job = {.columns.one_key = true};
    bool repeats = false;
    const struct cli_option table[] = {
        {'d', "repeats", NULL, "select the repeats instead", parse_flag, &repeats},
        {'v', "invert", NULL, "the same as --repeats", parse_flag, &repeats},
        COUNT_OPTION(&dedup.selection),
        {'n', "capacity", "COUNT", "the distinct keys to remember", parse_count, &request.capacity},
        {'p', "rate", "RATE", "the false-positive rate (default: 1e-6)", parse_rate, &request.rate},
        {0, "kind", "KIND", "blocked, classic, scalable, rotating or register", parse_kind,
         &request.kind},
        {0, "window", "DURATION", "remember a key for 1 to 2 times this (30s, 2h)", parse_duration,
         &request.options.window},
        {0, "state", "FILE", "carry on from FILE, and save to it at the end", parse_output,
         &request.state},
        KEYS_OPTION(&request.options.key_type),
        CLOCK_OPTION(&request.clock),
        TUPLE_AND_COLUMN_OPTIONS(&job.columns),
        THREADS_OPTION(&job.threads),
        {0},
    };
    const struct operands files = parse_command_line(argc, argv, &usage, table);
    request.files = files;
    request.columns = &job.columns;
    const char *problem = settle_key_type(&request.options, &job.columns);
    if (problem) return fail_usage(&usage, problem);
    if (overwritten_input(request.state, files) || is_same_output(request.state, "-"))
        return fail("%s: the state cannot also be an input or the output", request.state);

    dedup.selection.invert = !repeats;
    dedup.filter =
        request.state ? open_state(request.state, make_filter, &request) : make_filter(&request);
    const bool done = dedup.filter && run(&dedup, &request, files, job);
    bloomline_free(dedup.filter);
    return done ? selection_finish(&dedup.selection) : EXIT_TROUBLE;
}
