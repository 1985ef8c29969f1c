#include "keys.h"

#include <string.h>

#include "common/report.h"
#include "common/selection.h"
#include "filter/filters.h"
#include "target.h"

/* Large batches move whole shards, which is far cheaper a key. */
enum { CHUNK_SIZE = 8 << 20 };

/* Suits lookups, for which it is the default, so it does not show that anyone chose it. */
#define LOOSE_RATE 0.01

struct line_run {
    struct target target;
    struct selection selection;
    struct columns columns;
    bloomline_key_type expected_type;
    bool adds, prints_new;
    double accepted_rate; /* 0 if not given */
    bloomline_redis_info info;
};

static bloomline_status describe(struct line_run *run) {
    run->info = (bloomline_redis_info)BLOOMLINE_REDIS_INFO_INIT;
    return bloomline_redis_describe(run->target.redis, &run->info);
}

/* Only an empty filter learns them, since nobody knows what is in another. */
bloomline_status learn_columns(const struct target *target, const struct columns *columns) {
    if (key_width(columns) == 1) return BLOOMLINE_OK;
    bloomline_redis_info info = BLOOMLINE_REDIS_INFO_INIT;
    bloomline_fill fill = BLOOMLINE_FILL_INIT;
    bloomline_status status = bloomline_redis_describe(target->redis, &info);
    if (status || info.key_type != BLOOMLINE_KEY_TUPLE || *info.columns) return status;
    if ((status = bloomline_redis_estimate(target->redis, &fill)) || fill.keys) return status;
    return bloomline_redis_set_columns(target->redis, columns_to_record(columns));
}

static bool takes_our_keys(const struct line_run *run) {
    bloomline_info info = {.key_type = run->info.key_type};
    memcpy(info.columns, run->info.columns, sizeof info.columns);
    return check_keys(run->target.name, &info, run->expected_type, &run->columns);
}

static bool has_acceptable_rate(const struct line_run *run) {
    const double rate = run->info.fpr;
    if (run->accepted_rate > 0 ? rate <= run->accepted_rate : !run->prints_new || rate < LOOSE_RATE)
        return true;
    fail("%s would take up to %g%% of new lines for seen; create it again with a lower -p, or "
         "accept that with --accept-rate %.15g",
         run->target.name, 100 * rate, rate);
    return false;
}

/* A missing or damaged filter is an error at once, whatever the input. But for tuples, hashing here
 * only finds a key of the wrong type, with its line, before any key of its batch is sent. */
static bool for_lines(struct line_run *run, struct operands files, line_step *step) {
    bloomline_status status = run->adds ? learn_columns(&run->target, &run->columns) : BLOOMLINE_OK;
    if (!status) status = describe(run);
    if (!target_check(&run->target, status) || !takes_our_keys(run)) return false;
    const bloomline_redis_info first = run->info;
    if (!has_acceptable_rate(run)) return false;
    const struct line_job job = {.context = run,
                                 .in_order = step,
                                 .threads = 1,
                                 .chunk_size = CHUNK_SIZE,
                                 .columns = run->columns,
                                 .hashed = run->info.key_type > BLOOMLINE_KEY_NOCASE,
                                 .key_type = first.key_type,
                                 .seed = first.seed,
                                 .tuple_columns = first.columns};
    return run_lines(files, &job);
}

/* The library gets text if it can hash that, because a push can change the seed at any time. */
static bloomline_keys keys_of(const struct line_run *run, const struct line_batch *batch) {
    if (key_width(&run->columns) > 1) return batch->keys;
    return bloomline_keys_sized(batch->key_starts, batch->key_sizes, batch->count);
}

static bool watch_fill(struct line_run *run) {
    bloomline_fill fill = BLOOMLINE_FILL_INIT;
    bloomline_status status = bloomline_redis_watch_fill(run->target.redis, &fill);
    if (fill.overfilled && !(status = describe(run))) /* a push may have changed the capacity */
        warn_overfilled("the filter", &fill, run->info.capacity, run->info.fpr);
    return target_check(&run->target, status);
}

static bool emit_if_answered(struct line_run *run, const struct line_batch *batch,
                             bloomline_status status) {
    if (!status) selection_emit(&run->selection, batch);
    return target_check(&run->target, status);
}

static bool add_batch(void *context, const struct line_batch *batch) {
    struct line_run *run = context;
    return target_check(&run->target,
                        bloomline_redis_add_batch(run->target.redis, keys_of(run, batch), NULL)) &&
           watch_fill(run);
}

static bool add_batch_and_print_new(void *context, const struct line_batch *batch) {
    struct line_run *run = context;
    const bloomline_status status = bloomline_redis_test_and_add_batch(
        run->target.redis, keys_of(run, batch), batch->bitmap, NULL);
    return emit_if_answered(run, batch, status) && watch_fill(run);
}

static bool query_lines(void *context, const struct line_batch *batch) {
    struct line_run *run = context;
    return emit_if_answered(run, batch,
                            bloomline_redis_contains_batch(run->target.redis, keys_of(run, batch),
                                                           batch->bitmap, NULL));
}

int add_shared(int argc, char **argv) {
    static const struct cli_usage usage = {
        "redis add", "--url URL NAME [OPTIONS] [KEYS...]",
        "Adds each line of the files KEYS, or of standard input, to a shared filter.\n"
        "With --print-new it removes duplicates: of all the runs that share the filter,\n"
        "one prints each distinct line, but for a small share that it takes for seen.",
        1, SIZE_MAX};
    struct line_run run = {.target = TARGET_INIT, .selection.invert = true, .adds = true};
    const struct cli_option options[] = {
        URL_OPTION(run.target),
        {0, "print-new", NULL, "print the lines that it did not hold before", parse_flag,
         &run.prints_new},
        {0, "accept-rate", "RATE", "let it drop up to this share (default: under 1%)", parse_rate,
         &run.accepted_rate},
        TUPLE_AND_COLUMN_OPTIONS(&run.columns),
        EXPECTED_KEYS_OPTION(&run.expected_type),
        WAIT_OPTION(run.target),
        CONNECTION_OPTIONS(run.target),
        {0}};
    const struct operands files = target_open(&run.target, argc, argv, &usage, options);
    run.columns.one_key = run.prints_new;
    line_step *step = run.prints_new ? add_batch_and_print_new : add_batch;
    return target_close(&run.target, for_lines(&run, files, step));
}

int query_shared(int argc, char **argv) {
    static const struct cli_usage usage = {
        "redis query", "--url URL NAME [OPTIONS] [KEYS...]",
        "Prints the lines of the files KEYS, or of standard input, that may be in a\n"
        "shared filter. With --column it prints the header and whole records.\n"
        "Exits 0 if it selected any, 1 if none, and 2 after any fault: a fault is never\n"
        "taken for \"absent\".",
        1, SIZE_MAX};
    struct line_run run = {.target = TARGET_INIT};
    const struct cli_option options[] = {
        URL_OPTION(run.target),
        INVERT_OPTION(&run.selection, "select the lines that are surely absent"),
        COUNT_OPTION(&run.selection),
        TUPLE_AND_COLUMN_OPTIONS(&run.columns),
        EXPECTED_KEYS_OPTION(&run.expected_type),
        CONNECTION_OPTIONS(run.target),
        {0}};
    const struct operands files = target_open(&run.target, argc, argv, &usage, options);
    const int status = target_close(&run.target, for_lines(&run, files, query_lines));
    return status == EXIT_DONE ? selection_finish(&run.selection) : status;
}
