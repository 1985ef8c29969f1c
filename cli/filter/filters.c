#include "filter/filters.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "common/clock.h"
#include "common/report.h"
#include "keys/tuple.h"

bool kind_has(bloomline_kind kind, uint32_t wanted, uint32_t unwanted) {
    return (bloomline_kind_traits(kind) & (wanted | unwanted)) == wanted;
}

const char *list_kinds(uint32_t wanted, uint32_t unwanted) {
    static char list[256];
    size_t left = 0, size = 0;
    for (bloomline_kind kind = 0; bloomline_kind_name(kind); kind++)
        left += kind_has(kind, wanted, unwanted);
    for (bloomline_kind kind = 0; left && size < sizeof list; kind++) {
        if (!kind_has(kind, wanted, unwanted)) continue;
        left--;
        size += (size_t)snprintf(list + size, sizeof list - size, "%s%s", bloomline_kind_name(kind),
                                 left > 1 ? ", "
                                 : left   ? " or "
                                          : "");
    }
    return list;
}

const char *parse_kind(const char *text, void *out) {
    for (bloomline_kind kind = 0; bloomline_kind_name(kind); kind++) {
        if (strcmp(text, bloomline_kind_name(kind)) != 0) continue;
        *(bloomline_kind *)out = kind;
        return NULL;
    }
    static char expected[300];
    snprintf(expected, sizeof expected, "a kind: %s", list_kinds(0, 0));
    return expected;
}

/* The other types have no form as text. */
const char *parse_key_type(const char *text, void *out) {
    static const bloomline_key_type types[] = {BLOOMLINE_KEY_TEXT, BLOOMLINE_KEY_NOCASE,
                                               BLOOMLINE_KEY_HEX, BLOOMLINE_KEY_INT,
                                               BLOOMLINE_KEY_UUID};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        if (strcmp(text, bloomline_key_type_name(types[i])) != 0) continue;
        *(bloomline_key_type *)out = types[i];
        return NULL;
    }
    return "a key type: text, nocase, hex, int or uuid";
}

const char *parse_clock(const char *text, void *out) {
    const bool is_own = strcmp(text, "own") == 0;
    *(bloomline_clock *)out = is_own ? BLOOMLINE_CLOCK_OWN : BLOOMLINE_CLOCK_SYSTEM;
    return is_own || strcmp(text, "system") == 0 ? NULL : "system or own";
}

const char *settle_key_type(bloomline_options *options, const struct columns *columns) {
    if (key_width(columns) == 1) return NULL;
    if (options->key_type != BLOOMLINE_KEY_UNTYPED)
        return "--columns makes tuples of text, and so does not go with --keys";
    options->key_type = BLOOMLINE_KEY_TUPLE;
    return NULL;
}

const char *columns_to_record(const struct columns *columns) {
    static char letters[BLM_MOST_COLUMNS + 1];
    const size_t count = key_width(columns) > 1 ? key_width(columns) : 0;
    memset(letters, BLM_COLUMN_TEXT, count);
    letters[count] = '\0';
    return letters;
}

const char *settle_kind(bloomline_options *options, bloomline_kind given) {
    if (options->window) options->kind = BLOOMLINE_ROTATING;
    if (given != KIND_NOT_GIVEN) options->kind = given;
    const bool fits = !options->window || kind_has(options->kind, BLOOMLINE_KIND_FORGETS, 0);
    return fits ? NULL : "--window is for the rotating kind";
}

bloomline_filter *create_filter(uint64_t capacity, double rate, const bloomline_options *options,
                                const struct columns *columns) {
    bloomline_filter *filter;
    const bloomline_status status = bloomline_create(&filter, capacity, rate, options);
    if (status == BLOOMLINE_OK && options->window) {
        bloomline_set_clock(filter, BLOOMLINE_CLOCK_SYSTEM);
        bloomline_advance(filter, unix_milliseconds());
    }
    if (status == BLOOMLINE_OK) {
        bloomline_set_columns(filter, columns_to_record(columns));
        return filter;
    }
    char subject[128];
    snprintf(subject, sizeof subject, "a %s filter for %" PRIu64 " keys at %g",
             bloomline_kind_name(options->kind), capacity, rate);
    fail_status(subject, status);
    return NULL;
}

bloomline_info info_of(const bloomline_filter *filter) {
    bloomline_info info = BLOOMLINE_INFO_INIT;
    bloomline_describe(filter, &info);
    return info;
}

void warn_overfilled(const char *name, const bloomline_fill *fill, uint64_t capacity, double rate) {
    warn("%s is overfilled: about %" PRIu64 " keys for a capacity of %" PRIu64
         ", so its error rate is %.3g where %g was asked for; use a larger -n",
         name, fill->keys, capacity, fill->fpr, rate);
}

bool warn_if_overfilled(const bloomline_filter *filter, const char *name) {
    const bloomline_info info = info_of(filter);
    bloomline_fill fill = BLOOMLINE_FILL_INIT;
    bloomline_estimate(filter, &fill);
    if (fill.overfilled) warn_overfilled(name, &fill, info.capacity, info.fpr);
    return fill.overfilled;
}

int save_filter(const bloomline_filter *filter, const char *path) {
    if (!save_filter_file(filter, path)) return EXIT_TROUBLE;
    warn_if_overfilled(filter, path);
    return EXIT_DONE;
}

bool check_key_type(const char *path, bloomline_key_type actual, bloomline_key_type expected) {
    if (actual == BLOOMLINE_KEY_UNTYPED) actual = BLOOMLINE_KEY_TEXT;
    if (expected == BLOOMLINE_KEY_UNTYPED || expected == actual) return true;
    fail("%s: its keys are of type %s, not %s", path, bloomline_key_type_name(actual),
         bloomline_key_type_name(expected));
    return false;
}

bool check_keys(const char *path, const bloomline_info *info, bloomline_key_type expected,
                const struct columns *columns) {
    const size_t width = key_width(columns), recorded = strlen(info->columns);
    if (!check_key_type(path, info->key_type, expected)) return false;
    if (info->key_type != BLOOMLINE_KEY_TUPLE) {
        if (width == 1) return true;
        fail("%s: its keys are single values, not tuples; choose one with --column", path);
    } else if (recorded && recorded != width) {
        fail("%s: its keys are tuples of %zu columns; name them in order with --columns", path,
             recorded);
    } else if (width == 1) {
        fail("%s: its keys are tuples; name their columns in order with --columns", path);
    } else if (!blm_columns_take(info->columns, columns_to_record(columns))) {
        fail("%s: its tuples hold numbers or times (%s), and --columns gives text; use Python",
             path, info->columns);
    } else {
        return true;
    }
    return false;
}

static bool shows(const bloomline_info *info, uint64_t moment, uint64_t slack) {
    return moment + slack >= info->time && moment + slack - info->time < info->window + 2 * slack;
}

/* What the time in a file without a recorded clock proves. The command never wrote one outside
 * these years, and a clock that was right when the file was saved, or is now, is the system's. */
static bloomline_clock evident_clock(const bloomline_info *info, const char *path) {
    const uint64_t year_2020 = UINT64_C(1577836800000), time_to_save = 5000;
    if (info->time + info->window <= year_2020 || info->time >= 2 * year_2020)
        return BLOOMLINE_CLOCK_OWN;
    struct stat file;
    const bool was_right =
        stat(path, &file) == 0 && shows(info, (uint64_t)file.st_mtime * 1000, time_to_save);
    return was_right || shows(info, unix_milliseconds(), 0) ? BLOOMLINE_CLOCK_SYSTEM
                                                            : BLOOMLINE_CLOCK_UNKNOWN;
}

bool settle_clock(bool *is_ours, const char *path, bloomline_filter *filter, bloomline_clock given,
                  bool is_saved) {
    static const char advice[] = "give --clock system if the command made it, or else --clock own";
    const bloomline_info info = info_of(filter);
    *is_ours = false;
    if (given && (!info.window || (info.clock && info.clock != given))) {
        fail("%s: %s", path, info.window ? "it records the other clock" : "it has no window");
        return false;
    }
    if (!info.window) return true;
    const bloomline_clock known = info.clock ? info.clock : given;
    const bloomline_clock clock = known ? known : evident_clock(&info, path);
    if (!clock && is_saved) {
        fail("%s does not record whose clock its window follows; once, %s", path, advice);
        return false;
    }
    if (!clock)
        warn("%s does not record whose clock its window follows, so no key expires; %s", path,
             advice);
    *is_ours = clock == BLOOMLINE_CLOCK_SYSTEM;
    if (is_saved && (known || *is_ours)) bloomline_set_clock(filter, clock);
    return true;
}

bool run_hashed_lines(struct operands files, struct line_job job, const bloomline_filter *filter,
                      line_step *step, void *context) {
    const bloomline_info info = info_of(filter);
    job.context = context;
    job.in_order = step;
    job.hashed = true;
    job.kind = info.kind;
    job.key_type = info.key_type;
    job.seed = info.seed;
    job.tuple_columns = info.columns;
    return run_lines(files, &job);
}

void fail_adding(const char *file, bloomline_status status, uint64_t stored) {
    const char *advice = "";
    if (status == BLOOMLINE_ERROR_FULL) advice = "; build it with a larger -n";
    if (status == BLOOMLINE_ERROR_TOO_MANY_COPIES)
        advice = "; a cuckoo filter stores every copy, up to 8, so drop repeated lines";
    fail("%s: key %" PRIu64 " cannot be added: %s%s", file, stored + 1,
         bloomline_status_text(status), advice);
}

struct adding {
    bloomline_filter *filter;
    bool follows_clock;
    uint64_t stored;
};

static bool add_hashes(void *context, const struct line_batch *batch) {
    struct adding *adding = context;
    if (adding->follows_clock) bloomline_advance(adding->filter, unix_milliseconds());
    size_t stored;
    const bloomline_status status = bloomline_add_batch(adding->filter, batch->keys, &stored);
    adding->stored += stored;
    if (status != BLOOMLINE_OK) fail_adding(batch->file, status, adding->stored);
    return status == BLOOMLINE_OK;
}

bool add_keys(bloomline_filter *filter, struct operands files, const struct line_job *job) {
    struct adding adding = {filter, info_of(filter).clock == BLOOMLINE_CLOCK_SYSTEM, 0};
    return run_hashed_lines(files, *job, filter, add_hashes, &adding);
}
