#include "commands.h"
#include "common/files.h"
#include "common/report.h"
#include "filter/filters.h"
#include "support/vector.h"

static const struct cli_usage usage = {
    "build", "-o FILTER [OPTIONS] [KEYS...]",
    "Makes a filter from the files KEYS, or from standard input. They may be\n"
    "compressed. A key is a line without its line end, or with --column a part of it;\n"
    "blank lines are skipped. Without -n the filter is sized for the number of keys,\n"
    "which takes 8 bytes of memory a key while it is built.\n"
    "Counting and cuckoo filters store every copy of a repeated key.",
    0, SIZE_MAX};

struct request {
    struct operands files;
    uint64_t capacity;
    double rate;
    bloomline_options options;
    struct line_job job;
};

static bool read_keys(const struct request *request, line_step *step, void *context) {
    struct line_job job = request->job;
    job.context = context;
    job.in_order = step;
    job.hashed = true;
    job.kind = request->options.kind;
    job.key_type = request->options.key_type;
    job.seed = request->options.seed;
    job.tuple_columns = "";
    return run_lines(request->files, &job);
}

static bool fail_rate(const struct request *request, bloomline_status status) {
    fail("a %s filter at %g: %s", bloomline_kind_name(request->options.kind), request->rate,
         bloomline_status_text(status));
    return false;
}

static bool build_with_capacity(bloomline_filter **filter, const struct request *request) {
    *filter =
        create_filter(request->capacity, request->rate, &request->options, &request->job.columns);
    return *filter && add_keys(*filter, request->files, &request->job);
}

static bool collect(void *hashes, const struct line_batch *batch) {
    if (blm_vector_append(hashes, batch->hashes, batch->count * sizeof *batch->hashes)) return true;
    fail("%s: not enough memory to count the keys; give their number with -n", batch->file);
    return false;
}

static bool build_to_fit(bloomline_filter **filter, const struct request *request) {
    const bloomline_options *options = &request->options;
    struct blm_vector hashes = {0};
    /* A rate that the kind refuses should not wait for the end of the input. */
    bloomline_sizing sizing = BLOOMLINE_SIZING_INIT;
    const bloomline_status plan = bloomline_plan(&sizing, 1, request->rate, options);
    if (plan != BLOOMLINE_OK) return fail_rate(request, plan);
    const bool read = read_keys(request, collect, &hashes);
    const size_t count = hashes.size / sizeof(uint64_t);
    bool built =
        read && (*filter = create_filter(count, request->rate, options, &request->job.columns));
    if (built) {
        size_t stored;
        const bloomline_status status = bloomline_add_parallel(
            *filter,
            bloomline_keys_hashes_for(options->kind, hashes.data, options->key_type, options->seed,
                                      count),
            &stored, request->job.threads);
        built = status == BLOOMLINE_OK;
        if (!built)
            fail_adding(request->files.count == 1 ? request->files.items[0] : "input", status,
                        stored);
    }
    free(hashes.data);
    return built;
}

static bool pass_to_builder(void *builder, const struct line_batch *batch) {
    const bloomline_status status = bloomline_static_add(builder, batch->keys, NULL);
    if (status != BLOOMLINE_OK) fail_status(batch->file, status);
    return status == BLOOMLINE_OK;
}

static bool build_at_once(bloomline_filter **filter, const struct request *request) {
    bloomline_static_builder *builder;
    bloomline_status status = bloomline_static_begin(&builder, request->rate, &request->options);
    if (status == BLOOMLINE_OK && !read_keys(request, pass_to_builder, builder)) {
        bloomline_static_abandon(builder);
        return false;
    }
    if (status == BLOOMLINE_OK)
        status = bloomline_static_finish(filter, builder, request->job.threads);
    if (status == BLOOMLINE_OK)
        bloomline_set_columns(*filter, columns_to_record(&request->job.columns));
    return status == BLOOMLINE_OK || fail_rate(request, status);
}

static bool build(bloomline_filter **filter, const struct request *request) {
    const bool has_capacity = request->capacity != COUNT_NOT_GIVEN;
    if (kind_has(request->options.kind, BLOOMLINE_KIND_ADDS, 0))
        return (has_capacity ? build_with_capacity : build_to_fit)(filter, request);
    if (has_capacity)
        warn("-n has no effect: a %s filter is sized for its keys, and takes no more",
             bloomline_kind_name(request->options.kind));
    return build_at_once(filter, request);
}

int build_main(int argc, char **argv) {
    const char *output = NULL;
    struct request request = {
        .capacity = COUNT_NOT_GIVEN, .rate = DEFAULT_RATE, .options = BLOOMLINE_OPTIONS_INIT};
    bloomline_options *options = &request.options;
    bloomline_kind kind = KIND_NOT_GIVEN;
    const struct cli_option table[] = {
        {'o', "output", "FILTER", "the file to write", parse_output, &output},
        {'n', "capacity", "COUNT", "the number of keys to make room for", parse_count,
         &request.capacity},
        {'p', "rate", "RATE", "the false-positive rate (default: 0.01)", parse_rate, &request.rate},
        {0, "kind", "KIND", "blocked (default); 'bloomline plan' lists the others", parse_kind,
         &kind},
        {0, "window", "DURATION", "keep a key for 1 to 2 times this (30s, 2h, 7d)", parse_duration,
         &options->window},
        {0, "seed", "N", "the seed of the hash (default: 0)", parse_integer, &options->seed},
        KEYS_OPTION(&options->key_type),
        TUPLE_AND_COLUMN_OPTIONS(&request.job.columns),
        THREADS_OPTION(&request.job.threads),
        {0},
    };
    request.files = parse_command_line(argc, argv, &usage, table);
    request.job.columns.takes_documents = true;
    const char *problem = output ? settle_kind(options, kind) : "name the filter file with -o";
    if (!problem) problem = settle_key_type(options, &request.job.columns);
    if (problem) return fail_usage(&usage, problem);
    if (overwritten_input(output, request.files))
        return fail("%s: the output would replace the keys", output);

    bloomline_filter *filter = NULL;
    const int status = build(&filter, &request) ? save_filter(filter, output) : EXIT_TROUBLE;
    bloomline_free(filter);
    return status;
}
