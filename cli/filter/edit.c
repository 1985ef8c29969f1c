/* add and remove: load under a lock, change, and replace the file only if all went well. */
#include <inttypes.h>

#include "commands.h"
#include "common/files.h"
#include "common/report.h"
#include "filter/filters.h"
#include "support/bitmap.h"

struct editor {
    uint32_t trait; /* that the filter's kind must have */
    const char *verb;
    bool (*change)(bloomline_filter *filter, struct operands files, const struct line_job *job);
};

static bool can_edit(const char *path, const bloomline_info *info, const struct editor *editor) {
    if (kind_has(info->kind, editor->trait, 0)) return true;
    fail("%s: a %s filter cannot %s keys; build it again, with the right keys or with --kind %s",
         path, bloomline_kind_name(info->kind), editor->verb, list_kinds(editor->trait, 0));
    return false;
}

static int edit(int argc, char **argv, const struct cli_usage *usage, struct editor editor) {
    struct line_job job = {0};
    bloomline_key_type key_type = BLOOMLINE_KEY_UNTYPED;
    bloomline_clock clock = BLOOMLINE_CLOCK_UNKNOWN;
    const struct cli_option table[] = {TUPLE_AND_COLUMN_OPTIONS(&job.columns),
                                       EXPECTED_KEYS_OPTION(&key_type),
                                       CLOCK_OPTION(&clock),
                                       THREADS_OPTION(&job.threads),
                                       {0}};
    const struct operands operands = parse_command_line(argc, argv, usage, table);
    const char *path = operands.items[0];
    const struct operands files = {operands.items + 1, operands.count - 1};
    if (!is_standard(path) && overwritten_input(path, files))
        return fail("%s: the filter cannot be its own keys", path);
    bloomline_filter *filter = lock_file(path) ? open_filter(path, HOLD_PRIVATELY) : NULL;
    if (!filter) return EXIT_TROUBLE;
    const bloomline_info info = info_of(filter);
    bool follows_clock;
    const bool changed = can_edit(path, &info, &editor) &&
                         check_keys(path, &info, key_type, &job.columns) &&
                         settle_clock(&follows_clock, path, filter, clock, true) &&
                         editor.change(filter, files, &job);
    const int status = changed ? save_filter(filter, path) : EXIT_TROUBLE;
    bloomline_free(filter);
    return status;
}

int add_main(int argc, char **argv) {
    static const struct cli_usage usage = {
        "add", "[OPTIONS] FILTER [KEYS...]",
        "Adds keys to a filter file: each line of the files KEYS or of standard input,\n"
        "or with --column a part of each. After any error the file is unchanged.\n"
        "Commands that change one file at the same time take turns, and lose no keys.\n"
        "Counting and cuckoo filters store every copy of a repeated key.",
        1, SIZE_MAX};
    return edit(argc, argv, &usage, (struct editor){BLOOMLINE_KIND_ADDS, "add", add_keys});
}

struct removal {
    bloomline_filter *filter;
    uint64_t absent;
};

static bool remove_hashes(void *context, const struct line_batch *batch) {
    struct removal *removal = context;
    const bloomline_status status =
        bloomline_remove_batch(removal->filter, batch->keys, batch->bitmap);
    if (status != BLOOMLINE_OK) fail_status(batch->file, status);
    removal->absent += batch->count - blm_bitmap_count(batch->bitmap, batch->count);
    return status == BLOOMLINE_OK;
}

static bool remove_keys(bloomline_filter *filter, struct operands files,
                        const struct line_job *job) {
    struct removal removal = {filter, 0};
    if (!run_hashed_lines(files, *job, filter, remove_hashes, &removal)) return false;
    if (removal.absent)
        warn("%" PRIu64 " of the keys were not in the filter; removing keys that were never added "
             "can lose others",
             removal.absent);
    return true;
}

int remove_main(int argc, char **argv) {
    static const struct cli_usage usage = {
        "remove", "[OPTIONS] FILTER [KEYS...]",
        "Removes one copy of each key from a counting or cuckoo filter file. After any\n"
        "error the file is unchanged.\n"
        "Remove only keys that were added: removing a false positive loses other keys.",
        1, SIZE_MAX};
    return edit(argc, argv, &usage, (struct editor){BLOOMLINE_KIND_REMOVES, "remove", remove_keys});
}
