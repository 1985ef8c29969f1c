/* bloomline export: a blocklist as text that other programs load. */
#include "blocklist/export.h"

#include <inttypes.h>

#include "commands.h"
#include "common/files.h"
#include "common/report.h"
#include "common/stored.h"

static const struct format {
    const char *name;
    export_format *write;
    bool holds_names, holds_urls;
} formats[] = {{"plain", export_plain, true, true},
               {"nft", export_nft, false, false},
               {"ipset", export_ipset, false, false},
               {"rpz", export_rpz, true, false}};

static const char *parse_format(const char *text, void *out) {
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        if (strcmp(text, formats[i].name) != 0) continue;
        *(const struct format **)out = &formats[i];
        return NULL;
    }
    return "plain, nft, ipset or rpz";
}

static const char *parse_name(const char *text, void *out) {
    *(const char **)out = text;
    bool is_valid = blm_is_letter(text[0]) && strlen(text) <= LONGEST_SET_NAME;
    for (; *text; text++) is_valid &= blm_is_letter(*text) || blm_is_digit(*text) || *text == '_';
    return is_valid ? NULL : "a letter and up to 25 more letters, digits or underscores";
}

struct blocked_texts {
    uint64_t names, urls;
};

static bloomline_status discount_allow_entry(void *context, const bloomline_entry *entry) {
    struct blocked_texts *blocked = context;
    if (entry->allows && entry->kind > BLOOMLINE_ENTRY_IPV6)
        --*(entry->kind == BLOOMLINE_ENTRY_URL ? &blocked->urls : &blocked->names);
    return BLOOMLINE_OK;
}

static void warn_left_out(const struct export_job *job, const struct format *format, uint64_t count,
                          const char *thing, bool format_holds_it) {
    const char *plural = count == 1 ? "" : "s";
    if (count && !format_holds_it)
        warn("left out %" PRIu64 " %s%s, which the %s format cannot hold", count, thing, plural,
             format->name);
    else if (count && job->info.fpr > 0)
        warn("left out %" PRIu64 " %s%s, which a filter-only blocklist does not keep", count, thing,
             plural);
}

static bloomline_status run_export(struct export_job *job, const struct format *format) {
    bloomline_blocklist_describe(job->blocklist, &job->info);
    struct blocked_texts blocked = {job->info.names + job->info.wildcard_names, job->info.urls};
    if (job->info.allow_entries)
        export_note(job,
                    bloomline_blocklist_each_entry(job->blocklist, discount_allow_entry, &blocked));
    if (job->status != BLOOMLINE_OK || format->write(job) != BLOOMLINE_OK) return job->status;
    warn_left_out(job, format, blocked.names, "name", format->holds_names);
    warn_left_out(job, format, blocked.urls, "URL", format->holds_urls);
    return BLOOMLINE_OK;
}

int export_main(int argc, char **argv) {
    static const struct cli_usage usage = {
        "export", "BLOCKLIST [OPTIONS]",
        "Prints what a blocklist blocks, with its allow entries applied, and says on\n"
        "standard error what the format cannot hold. The formats are:\n"
        "  plain  one address, range, name or URL a line, as compile reads them\n"
        "  nft    two sets of addresses, for nft -f\n"
        "  ipset  two sets of addresses, for ipset restore\n"
        "  rpz    a response policy zone of names and addresses, for BIND or Unbound",
        1, 1};
    struct export_job job = {
        .info = BLOOMLINE_BLOCKLIST_INFO_INIT, .name = "bloomline", .serial = 1};
    const struct format *format = formats;
    const struct cli_option options[] = {
        {'f', "format", "FORMAT", "plain (the default), nft, ipset or rpz", parse_format, &format},
        {0, "name", "NAME", "name nft's table or ipset's sets (default: bloomline)", parse_name,
         &job.name},
        {0, "serial", "N", "the serial number of the rpz zone (default: 1)", parse_integer,
         &job.serial},
        {0}};
    const char *path = parse_command_line(argc, argv, &usage, options).items[0];
    if (job.serial > UINT32_MAX) return fail_usage(&usage, "a serial number is below 2^32");
    if (overwrites("-", path)) return fail("%s: the output would go into this blocklist", path);
    job.blocklist = open_blocklist_file(path, HOLD_LONG);
    if (!job.blocklist) return EXIT_TROUBLE;
    const bloomline_status status = run_export(&job, format);
    free(job.lines.data);
    bloomline_blocklist_free(job.blocklist);
    return status == BLOOMLINE_OK ? EXIT_DONE : fail_status(path, status);
}
