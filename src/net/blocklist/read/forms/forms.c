/* A plain list: the form of each line decides what it means, so one file can mix them. */
#include "net/blocklist/read/forms/forms.h"

/* What follows a URL in a row of CSV: a delimiter, and a word or a date. Gives where it starts, or
 * the size of the line. */
static size_t find_csv_tail(struct blm_text line) {
    const size_t start = blm_find_any(line, ",;|");
    if (start == line.size) return start;
    struct blm_text field = blm_from(line, start + 1);
    field = blm_unwrap(blm_head(field, blm_find(field, line.at[start])));
    size_t letters = 0;
    for (size_t i = 0; i < field.size; i++) {
        letters += blm_is_letter(field.at[i]);
        if (!blm_is_letter(field.at[i]) && !blm_is_one_of(field.at[i], "0123456789_-:"))
            return line.size;
    }
    const bool is_word = letters >= 2 && blm_is_letter(field.at[0]);
    return is_word || blm_count_of(field, '-') == 2 ? start : line.size;
}

/* A comma is also an ordinary character of a URL, so neither reading may be lost. */
static void take_url_before_tail(struct blm_reading *reading, struct blm_text line) {
    if (blm_is_one_of(line.at[0], "|@") || !blm_has(line, '/') || !blm_has_any(line, ",;|")) return;
    reading->row_like_count++;
    const struct blm_text url = blm_head(line, find_csv_tail(line));
    if (url.size == line.size || !blm_has(url, '/') || blm_has(line, '$')) return;
    const uint64_t count = reading->entry_count;
    if (!blm_take_entry(reading, url)) blm_warn(reading, BLM_WARN_CSV_TAIL, line);
    reading->entry_count = count;
}

static bool read_single_entry(struct blm_forms *forms, const struct blm_line *line) {
    struct blm_reading *reading = forms->reading;
    const struct blm_text code = line->code;
    blm_objection objection;
    if (line->rest.size == 0 || blm_is_cosmetic_rule(code) || code.at[0] == '$') {
        if (code.at != line->whole.at) reading->sense.form = "defanged indicators";
        const bool is_alone = reading->sense.form && !blm_has_any(line->whole, " \t");
        objection = blm_take_defanged(reading, is_alone ? line->whole : code, code);
        if (!objection) take_url_before_tail(reading, code);
    } else {
        reading->sense.form = "addresses"; /* a range with spaces around its dash */
        if (!blm_take_addresses(reading, code, &objection))
            objection = blm_has_any(line->first, ",;") ? BLM_LOOKS_LIKE_CSV
                                                       : "several words, but not a hosts line";
    }
    reading->starts_like_csv |= objection && strcmp(objection, BLM_LOOKS_LIKE_CSV) == 0 &&
                                !reading->entry_count && !reading->choice.count;
    return blm_line_read(forms, line, objection);
}

static bool is_comment(struct blm_text line) {
    return blm_is_one_of(line.at[0], "#;!");
}

static bool read_comment(struct blm_forms *forms, const struct blm_line *line) {
    struct blm_reading *reading = forms->reading;
    if (blm_starts_with(line->whole, "[adblock"))
        return reading->is_adblock = reading->has_adblock_header = true;
    if (!is_comment(line->whole)) return false;
    if (reading->is_adblock && line->whole.at[0] == '#' && blm_is_cosmetic_rule(line->whole))
        blm_skip(reading, BLM_ADBLOCK_COSMETIC, line->whole);
    return true;
}

static bool refuse_json(struct blm_forms *forms, const struct blm_line *line) {
    return line->whole.at[0] == '{' &&
           blm_line_read(forms, line, "JSON, in a list that did not start as JSON");
}

/* A file's name or a remark may follow it. */
static bool pass_file_hash(struct blm_forms *forms, const struct blm_line *line) {
    return line->first.size >= 32 &&
           blm_is_file_hash(blm_head(line->first, blm_find(line->first, ';'))) &&
           blm_line_read(forms, line, blm_passed_over[BLM_FILE_HASH]);
}

/* The first that knows a line reads it, and the last knows every line. */
static const struct {
    const char *name;
    blm_line_form *read;
} rows[] = {{"P2P ranges", blm_read_p2p_range},
            {NULL, read_comment},
            {NULL, refuse_json},
            {NULL, pass_file_hash},
            {"Clash or Surge rules", blm_read_proxy_rule},
            {"RIR delegations", blm_read_delegation},
            {"start and end columns", blm_read_range_columns},
            {"Zeek intel", blm_read_zeek_intel_line},
            {"RPZ records", blm_read_rpz_record},
            {"web server rules", blm_read_web_server_rule},
            {"hosts lines", blm_read_hosts_line},
            {"Unbound zones", blm_read_unbound_line},
            {"BIND zones", blm_read_bind_zone},
            {"ipset members", blm_read_ipset_line},
            {"nft sets", blm_read_nft_line},
            {"RouterOS lists", blm_read_routeros_line},
            {"SmartDNS rules", blm_read_smartdns_rule},
            {"v2ray rules", blm_read_v2ray_rule},
            {"hosts.deny rules", blm_read_hosts_deny_line},
            {"Tor exit addresses", blm_read_tor_exit_line},
            {"a Suricata dataset", blm_read_dataset_line},
            {NULL, read_single_entry}};

_Static_assert(sizeof rows / sizeof *rows <= 32, "each has a bit in blm_forms.seen");

static struct blm_text without_comment(struct blm_text line) {
    for (size_t i = 1; i < line.size; i++)
        if (blm_is_space(line.at[i - 1]) && is_comment(blm_from(line, i)))
            return blm_trim(blm_head(line, i));
    return line;
}

static bool try_row(struct blm_forms *forms, const struct blm_line *line) {
    forms->reading->sense = (struct blm_sense){.form = rows[forms->row].name};
    if (!rows[forms->row].read(forms, line)) return false;
    forms->seen |= 1U << forms->row;
    return true;
}

void blm_forms_read_line(struct blm_forms *forms, struct blm_text text) {
    struct blm_line line = {.whole = blm_unwrap(text),
                            .is_indented = blm_is_space(blm_first_of(text))};
    if (line.whole.size == 0) return;
    line.rest = line.code = blm_refang(forms->reading, without_comment(line.whole));
    line.first = blm_next_word(&line.rest);
    if (forms->is_open) {
        if (!is_comment(line.whole)) try_row(forms, &line);
        return;
    }
    forms->opened_at = forms->reading->line;
    for (forms->row = 0; !try_row(forms, &line);) forms->row++;
}

struct blm_forms *blm_forms_start(struct blm_reading *reading) {
    struct blm_forms *forms = calloc(1, sizeof *forms);
    if (forms) forms->reading = reading;
    return forms;
}

void blm_forms_finish(struct blm_forms *forms) {
    blm_release_absolute_rules(forms);
    blm_release_name(forms);
    blm_release_hosts_lines(forms);
    forms->reading->line = forms->opened_at;
    if (forms->is_open)
        blm_refuse(forms->reading, BLOOMLINE_ERROR_INPUT,
                   "what opens in this line is never closed; is the list cut short?");
    free(forms->joined.data);
    free(forms->zone.absolute.data);
    free(forms->hosts.lines.data);
    free(forms);
}
