#include <inttypes.h>

#include "commands.h"
#include "common/files.h"
#include "common/report.h"
#include "filter/filters.h"

static const struct cli_usage usage = {
    "merge", "-o OUT [OPTIONS] FILTER...",
    "Writes a filter that holds the keys of all the filters. They must be blocked,\n"
    "register, classic or counting, and built with the same -n, -p, --kind, --keys\n"
    "and --seed. OUT may be one of them.",
    1, SIZE_MAX};

static void describe_shape(char *text, size_t size, const bloomline_filter *filter) {
    const bloomline_info info = info_of(filter);
    snprintf(text, size, "%s, -n %" PRIu64 ", -p %g, seed %" PRIu64 ", %s keys%s%s",
             bloomline_kind_name(info.kind), info.capacity, info.fpr, info.seed,
             bloomline_key_type_name(info.key_type), info.columns[0] ? " of " : "", info.columns);
}

static bool merge_file(bloomline_filter *merged, const char *first_path, const char *path,
                       bool intersect) {
    bloomline_filter *other = open_filter(path, HOLD_PRIVATELY);
    if (!other) return false;
    const bloomline_status status =
        (intersect ? bloomline_intersect : bloomline_union)(merged, other);
    char ours[192];
    char theirs[192];
    describe_shape(ours, sizeof ours, merged);
    describe_shape(theirs, sizeof theirs, other);
    if (status != BLOOMLINE_OK)
        fail("cannot merge %s (%s) with %s (%s): %s", path, theirs, first_path, ours,
             bloomline_status_text(status));
    bloomline_free(other);
    return status == BLOOMLINE_OK;
}

int merge_main(int argc, char **argv) {
    const char *output = NULL;
    bool intersect = false;
    const struct cli_option table[] = {
        {'o', "output", "OUT", "the file to write", parse_output, &output},
        {0, "intersect", NULL, "keep the keys that all the filters hold", parse_flag, &intersect},
        {0},
    };
    const struct operands files = parse_command_line(argc, argv, &usage, table);
    if (!output) return fail_usage(&usage, "name the filter file with -o");

    bloomline_filter *merged =
        lock_file(output) ? open_filter(files.items[0], HOLD_PRIVATELY) : NULL;
    bool done = merged;
    for (size_t i = 1; done && i < files.count; i++)
        done = merge_file(merged, files.items[0], files.items[i], intersect);
    const int status = done ? save_filter(merged, output) : EXIT_TROUBLE;
    bloomline_free(merged);
    return status;
}
