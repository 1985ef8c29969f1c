/* Telling the caller what was read, what was skipped, and why. */
#include "net/blocklist/read/reading.h"

const char *const blm_passed_over[] = {
    [BLM_OTHER_INDICATOR] = "an indicator that is no address, name or URL",
    [BLM_FILE_HASH] = "a file's hash",
    [BLM_EXPIRES] = "a member with a timeout, which a blocklist would keep for ever",
    [BLM_NOT_TO_BLOCK] = "an indicator that is withdrawn, expired or not meant for blocking"};

static void notify(const struct blm_reading *reading, bloomline_notice_kind kind,
                   const char *reason, struct blm_text text, const char *advice) {
    const bloomline_notice notice = {kind,    reading->name, reading->line, reason,
                                     text.at, text.size,     advice};
    if (reading->options.notify && reading->status == BLOOMLINE_OK)
        reading->options.notify(reading->options.context, &notice);
}

void blm_skip(struct blm_reading *reading, const char *reason, struct blm_text text) {
    reading->skip_count++;
    for (size_t i = 0; i < BLM_PASSED_OVER_KINDS; i++)
        reading->passed_count += reason == blm_passed_over[i];
    notify(reading, BLOOMLINE_NOTICE_SKIP, reason, text, NULL);
}

void blm_warn(struct blm_reading *reading, enum blm_warning warning, struct blm_text text) {
    static const char *const reasons[] = {
        [BLM_WARN_PRIVATE] = "the list blocks private, loopback or link-local addresses",
        [BLM_WARN_ZERO_PADDED] = "zero-padded octets are read as decimal",
        [BLM_WARN_TOP_LEVEL] = "the list blocks a whole top-level domain",
        [BLM_WARN_NO_COLUMN] = "no header names the column, so this was read as a plain list",
        [BLM_WARN_METADATA] = "the last line lacks the column, and is taken for metadata",
        [BLM_WARN_EMPTY] = "the list is empty",
        [BLM_WARN_MOSTLY_SKIPPED] = "most of the list was skipped",
        [BLM_WARN_CSV_TAIL] =
            "a URL ends like a row of CSV, and is taken with and without that end",
        [BLM_WARN_ADDRESS_TABLE] =
            "this is a table and not a hosts file: only its first column is taken",
        [BLM_WARN_HOSTS_ADDRESSES] =
            "the names of these hosts lines are taken, and not their addresses",
        [BLM_WARN_ALLOWING_SET] =
            "this set is named like one that allows, so its members are the list's exceptions",
        [BLM_WARN_ZONE_NAME] =
            "no $ORIGIN names the zone, so this is taken off the end of its absolute names",
        [BLM_WARN_ROWS_AS_URLS] = "most URLs hold a delimiter; if this is CSV, choose its column",
        [BLM_WARN_COMMENT_AS_ROW] = "rows that start with # and no space are read as rows",
        [BLM_WARN_ROW_AS_COMMENT] = "rows that start with #, ; or ! are read as comments"};
    if (reading->warnings_given >> warning & 1) return;
    reading->warnings_given |= 1U << warning;
    notify(reading, BLOOMLINE_NOTICE_WARNING, reasons[warning], text, NULL);
}

void blm_refuse_with(struct blm_reading *reading, bloomline_status status, const char *reason,
                     const char *advice) {
    notify(reading, BLOOMLINE_NOTICE_ERROR, reason, blm_text_of(""), advice);
    if (reading->status == BLOOMLINE_OK) reading->status = status;
}

/* "first_seen,ip,port", as against a title or a server's "try again later". */
static bool is_header(struct blm_text line) {
    if (blm_has_any(line, ".:/") ||
        !blm_has_word_in(line, "ip ipv ipaddress dstip srcip address addr url domain host hostname "
                               "indicator ioc cidr network prefix"))
        return false;
    return blm_count_of(line, ' ') <= blm_count_of(line, ',') + blm_count_of(line, ';') +
                                          blm_count_of(line, '\t') + 2 * blm_count_of(line, '|');
}

void blm_note_first_line(struct blm_reading *reading, struct blm_text line) {
    reading->skipped_header = reading->skip_count && is_header(line);
}

void blm_note_form(struct blm_reading *reading) {
    const char *form = reading->last_form = reading->sense.form;
    struct blm_text noted = blm_text_of(reading->forms);
    const size_t size = noted.size;
    while (form && noted.size)
        if (blm_equals(blm_next_part(&noted, ","), form)) return;
    if (form && size + strlen(form) + sizeof ", " <= sizeof reading->forms)
        stpcpy(stpcpy(reading->forms + size, size ? ", " : ""), form);
}
