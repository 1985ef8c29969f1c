/* bloomline compile: published lists in, one blocklist out. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "blocklist/previous.h"
#include "commands.h"
#include "common/files.h"
#include "common/report.h"
#include "common/stored.h"

static const double DEFAULT_FILTER_ONLY_RATE = 1e-6;

/* The values of an option that may be repeated, with room for every argument. */
struct texts {
    const char **items;
    size_t count;
};

struct compilation {
    const char *output;
    struct texts allow_lists, feed_files;
    struct feed defaults;
    bool filter_only, static_filter, quiet;
    double rate;
    struct feeds feeds;
    struct previous previous;
    bloomline_blocklist_builder *builder;
    /* Of the list being read. */
    const struct feed *feed;
    uint64_t skip_count;
    bool failure_is_reported;
};

static const char *parse_another_text(const char *text, void *out) {
    struct texts *texts = out;
    texts->items[texts->count++] = text;
    return text[0] ? NULL : "a name";
}

static void print_place(const char *list, uint64_t line) {
    write_escaped(stderr, list, strlen(list));
    if (line) fprintf(stderr, ":%" PRIu64, line);
}

static void on_notice(void *context, const bloomline_notice *notice) {
    enum { SHOWN = 100 };
    struct compilation *job = context;
    const bool is_skip = notice->kind == BLOOMLINE_NOTICE_SKIP;
    const bool is_error = notice->kind == BLOOMLINE_NOTICE_ERROR;
    job->skip_count += is_skip;
    job->failure_is_reported |= is_error;
    if (job->quiet && !is_error && !(is_skip && job->feed->is_strict)) return;

    fputs("bloomline: ", stderr);
    print_place(notice->list, notice->line);
    fprintf(stderr, ": %s", is_error ? "" : is_skip ? "skipped: " : "warning: ");
    write_escaped(stderr, notice->reason, strlen(notice->reason));
    if (notice->advice) fprintf(stderr, "; %s", notice->advice);
    if (notice->text_size) {
        fputs(": ", stderr);
        write_escaped(stderr, notice->text, notice->text_size < SHOWN ? notice->text_size : SHOWN);
    }
    fputs(notice->text_size > SHOWN ? "...\n" : "\n", stderr);
}

static bloomline_list_options options_of(struct compilation *job, const struct feed *feed) {
    const struct blm_choice *columns = &feed->columns;
    bloomline_list_options options = BLOOMLINE_LIST_OPTIONS_INIT;
    options.flags = BLOOMLINE_LIST_MAY_BE_EMPTY | (feed->allows ? BLOOMLINE_LIST_ALLOW : 0) |
                    (feed->is_strict ? BLOOMLINE_LIST_STRICT : 0) |
                    (feed->has_subdomains ? BLOOMLINE_LIST_SUBDOMAINS : 0) |
                    (feed->shares_exceptions ? BLOOMLINE_LIST_SHARE_EXCEPTIONS : 0) |
                    (columns->together ? BLOOMLINE_LIST_ALL_COLUMNS : 0) |
                    (columns->has_header ? BLOOMLINE_LIST_HEADER : 0) |
                    (columns->quoting == BLM_QUOTES_ALWAYS ? BLOOMLINE_LIST_QUOTES : 0) |
                    (columns->quoting == BLM_QUOTES_NEVER ? BLOOMLINE_LIST_NO_QUOTES : 0);
    options.columns = columns->names;
    options.column_count = columns->count;
    options.delimiter = columns->delimiter;
    options.notify = on_notice;
    options.context = job;
    return options;
}

static void start_list(struct compilation *job, const struct feed *feed) {
    job->feed = feed;
    job->skip_count = 0;
    job->failure_is_reported = false;
}

static bool end_list(const struct compilation *job, bloomline_status status) {
    if (status != BLOOMLINE_OK && !job->failure_is_reported) fail_status(job->feed->path, status);
    return status == BLOOMLINE_OK;
}

static bool read_list(struct compilation *job, size_t index) {
    const struct feed *feed = feed_at(&job->feeds, index);
    if (is_blocklist_file(feed->path)) {
        fail("%s: this is a compiled blocklist, not a list", feed->name);
        return false;
    }
    bloomline_list_options options = options_of(job, feed);
    if (!feed->may_shrink)
        options.fewest_entries = previous_fewest_entries(&job->previous, &job->feeds, index);
    start_list(job, feed);
    FILE *stream = is_standard(feed->path) ? stdin : fopen(feed->path, "rbe");
    const bloomline_status status =
        stream ? bloomline_blocklist_add_stream(job->builder, feed->name, stream, &options)
               : BLOOMLINE_ERROR_IO;
    const bool is_read = end_list(job, status);
    if (stream && stream != stdin) fclose(stream);
    if (status == BLOOMLINE_ERROR_TRUNCATED)
        fail("%s: it was far longer in %s; if the change is right, give --accept-shrink",
             feed->name, job->output);
    return is_read;
}

static bool stand_in(struct compilation *job, size_t index) {
    const struct feed *feed = feed_at(&job->feeds, index);
    const size_t old = previous_find(&job->previous, &job->feeds, index);
    if (old == SIZE_MAX) {
        fail("%s: %s has no entries of it that could stand in", feed->name, job->output);
        return false;
    }
    const bloomline_list_options options = options_of(job, feed);
    start_list(job, feed);
    if (!end_list(job, bloomline_blocklist_add_compiled(job->builder, feed->name,
                                                        job->previous.blocklist, old, &options)))
        return false;
    warn("%s: its last good entries stand in", feed->name);
    return true;
}

static bool add_list(struct compilation *job, size_t index) {
    const struct feed *feed = feed_at(&job->feeds, index);
    if (overwrites(job->output, feed->path)) {
        fail("%s: the output would overwrite this list", feed->name);
        return false;
    }
    const uint64_t before = bloomline_blocklist_builder_count(job->builder);
    if (!read_list(job, index) && !(feed->may_stand_in && stand_in(job, index))) return false;
    const uint64_t taken = bloomline_blocklist_builder_count(job->builder) - before;
    if (job->quiet) return true;
    print_place(feed->name, 0);
    fprintf(stderr, ": %" PRIu64 " taken%s, %" PRIu64 " skipped\n", taken,
            feed->allows ? " to allow" : "", job->skip_count);
    if (taken == 0) return true;
    print_place(feed->name, 0);
    fprintf(stderr, ": read as %s\n", bloomline_blocklist_builder_forms(job->builder));
    return true;
}

static bloomline_status print_cleared(const struct compilation *job,
                                      const bloomline_blocklist *blocklist) {
    const size_t count = feed_count(&job->feeds);
    uint64_t *cleared = calloc(2 * count, sizeof *cleared);
    if (!cleared) return BLOOMLINE_ERROR_MEMORY;
    uint64_t *holes = cleared + count;
    const bloomline_status status =
        bloomline_blocklist_count_cleared(job->builder, blocklist, cleared, holes);
    for (size_t i = 0; i < count && status == BLOOMLINE_OK; i++) {
        const struct feed *feed = feed_at(&job->feeds, i);
        if (!feed->allows && !cleared[i] && !holes[i]) continue;
        print_place(feed->name, 0);
        fprintf(stderr, ": applies to all lists, and cleared %" PRIu64 " of their entries",
                cleared[i]);
        if (holes[i])
            fprintf(stderr, "; it cut %" PRIu64 " hole%s in wider ones", holes[i],
                    holes[i] == 1 ? "" : "s");
        fputc('\n', stderr);
    }
    free(cleared);
    return status;
}

static void print_summary(const char *path, const bloomline_blocklist *blocklist) {
    bloomline_blocklist_info info = BLOOMLINE_BLOCKLIST_INFO_INIT;
    bloomline_blocklist_describe(blocklist, &info);
    const struct {
        uint64_t count;
        const char *one, *several;
    } kinds[] = {{info.ipv4_addresses, "IPv4 address", "IPv4 addresses"},
                 {info.ipv4_ranges, "IPv4 range", "IPv4 ranges"},
                 {info.ipv6_addresses, "IPv6 address", "IPv6 addresses"},
                 {info.ipv6_ranges, "IPv6 range", "IPv6 ranges"},
                 {info.names, "name", "names"},
                 {info.wildcard_names, "name with subdomains", "names with subdomains"},
                 {info.urls, "URL", "URLs"},
                 {info.allow_entries, "of these allows", "of these allow"}};
    print_place(path, 0);
    fputs(": ", stderr);
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (kinds[i].count)
            fprintf(stderr, "%" PRIu64 " %s, ", kinds[i].count,
                    kinds[i].count == 1 ? kinds[i].one : kinds[i].several);
    fprintf(stderr, "%" PRIu64 " bytes", info.bytes);
    if (info.fpr > 0) fprintf(stderr, ", filter-only: at most %g false hits a lookup", info.fpr);
    fputc('\n', stderr);
}

static bool gather_feeds(struct compilation *job, struct operands lists) {
    struct feed allowing = job->defaults;
    allowing.allows = true;
    bool is_good = true;
    for (size_t i = 0; is_good && i < lists.count; i++)
        is_good = feeds_add(&job->feeds, job->defaults, lists.items[i]);
    for (size_t i = 0; is_good && i < job->allow_lists.count; i++)
        is_good = feeds_add(&job->feeds, allowing, job->allow_lists.items[i]);
    for (size_t i = 0; is_good && i < job->feed_files.count; i++) {
        const char *path = job->feed_files.items[i];
        if (overwrites(job->output, path)) {
            fail("%s: the output would overwrite this file of feeds", path);
            return false;
        }
        is_good = feeds_add_file(&job->feeds, &job->defaults, path);
    }
    return is_good;
}

static int compile(struct compilation *job, struct operands lists) {
    if (!gather_feeds(job, lists) || !previous_open(&job->previous, job->output))
        return EXIT_TROUBLE;
    for (size_t i = 0; i < feed_count(&job->feeds); i++)
        if (!add_list(job, i)) return EXIT_TROUBLE;
    previous_close(&job->previous);

    bloomline_blocklist_build_options options = BLOOMLINE_BLOCKLIST_BUILD_OPTIONS_INIT;
    if (job->filter_only) options.fpr = job->rate > 0 ? job->rate : DEFAULT_FILTER_ONLY_RATE;
    if (job->static_filter) options.flags = BLOOMLINE_BUILD_STATIC_FILTER;
    bloomline_blocklist *blocklist;
    bloomline_status status = bloomline_blocklist_build(&blocklist, job->builder, &options);
    if (status == BLOOMLINE_OK && !job->quiet) status = print_cleared(job, blocklist);
    if (status != BLOOMLINE_OK) fail_status(job->output, status);
    const bool is_saved = status == BLOOMLINE_OK && save_blocklist_file(blocklist, job->output);
    if (is_saved && !job->quiet) print_summary(job->output, blocklist);
    bloomline_blocklist_free(blocklist);
    return is_saved ? EXIT_DONE : EXIT_TROUBLE;
}

static int parse_and_compile(struct compilation *job, int argc, char **argv) {
    static const struct cli_usage usage = {
        "compile", "-o BLOCKLIST [OPTIONS] LIST...",
        "Compiles lists into one blocklist, for check, search, scan, guard and export.\n"
        "Each line's form is recognised by itself: addresses, prefixes, ranges, names,\n"
        "*.names and URLs, defanged or not; hosts files; Adblock and AdGuard rules;\n"
        "dnsmasq, SmartDNS, Unbound and RPZ; ipset, nft and RouterOS; nginx and\n"
        "hosts.deny; Clash, Surge, v2ray, sing-box and Little Snitch; STIX, MISP, P2P,\n"
        "DShield, RIR, Tor, Suricata and Zeek feeds. Other CSV and JSON need --column.\n"
        "A list's exceptions apply to it alone, unless it has nothing else.\n"
        "A list may be compressed, and the list - is standard input.",
        0, SIZE_MAX};
    const struct cli_option options[] = {
        {'o', "output", "BLOCKLIST", "write this file", parse_output, &job->output},
        {0, "allow", "LIST", "never match what LIST holds (repeatable)", parse_another_text,
         &job->allow_lists},
        {0, "feeds", "FILE", "read lists, a line each with its own options", parse_another_text,
         &job->feed_files},
        FEED_OPTIONS(&job->defaults),
        {0, "filter-only", NULL, "no exact table of names and URLs: small, inexact", parse_flag,
         &job->filter_only},
        {'p', "rate", "RATE", "--filter-only's false hits a lookup (default: 1e-6)", parse_rate,
         &job->rate},
        {0, "static", NULL, "shrink --filter-only further with a static filter", parse_flag,
         &job->static_filter},
        {'q', "quiet", NULL, "report only errors", parse_flag, &job->quiet},
        {0}};
    const struct operands lists = parse_command_line(argc, argv, &usage, options);
    if (!job->output) return fail_usage(&usage, "-o BLOCKLIST is required");
    if (!lists.count && !job->feed_files.count) return fail_usage(&usage, "no list is given");
    if (job->rate > 0 && !job->filter_only)
        return fail_usage(&usage, "-p needs --filter-only; without it, answers are exact");
    if (job->static_filter && !job->filter_only)
        return fail_usage(&usage, "--static needs --filter-only");
    return compile(job, lists);
}

int compile_main(int argc, char **argv) {
    /* A list can have a notice for every line, and each is printed in several pieces. */
    setvbuf(stderr, NULL, _IOLBF, 0);
    struct compilation job = {.allow_lists.items = calloc((size_t)argc, sizeof(char *)),
                              .feed_files.items = calloc((size_t)argc, sizeof(char *))};
    const bool allocated = job.allow_lists.items && job.feed_files.items &&
                           bloomline_blocklist_builder_create(&job.builder) == BLOOMLINE_OK;
    const int result = allocated ? parse_and_compile(&job, argc, argv)
                                 : fail_status("compile", BLOOMLINE_ERROR_MEMORY);
    bloomline_blocklist_builder_free(job.builder);
    free(job.allow_lists.items);
    free(job.feed_files.items);
    feeds_free(&job.feeds);
    previous_close(&job.previous);
    return result;
}
