/* Tells from its start whether a list is JSON, a table or plain lines, and reads it so. One set of
 * options thus serves lists of all three sorts. */
#include "net/blocklist/read/forms/forms.h"

enum { CHUNK_SIZE = 1 << 16, LARGEST_DOCUMENT = 256 << 20 };

struct input {
    struct blm_reading *reading;
    struct blm_lines lines;
    struct blm_vector chunk;
    struct blm_forms *forms;
    bool takes_shortcut; /* a line that is only an address is that entry */
};

static bool check(struct input *input, bool was_read) {
    if (was_read) return input->reading->status == BLOOMLINE_OK;
    const struct blm_problem *problem = blm_source_problem(input->lines.source);
    const bool is_about_bytes = problem->advice && strstr(problem->advice, "--binary");
    input->reading->line = 0;
    if (problem->status == BLOOMLINE_ERROR_INPUT || problem->status == BLOOMLINE_ERROR_LIMIT)
        blm_refuse_with(input->reading, problem->status, problem->reason,
                        is_about_bytes ? NULL : problem->advice);
    else
        input->reading->status = problem->status;
    input->reading->cause = problem->cause;
    return false;
}

/* Appends to the chunk until it has this size, or the whole list. */
static bool read_up_to(struct input *input, size_t size) {
    while (!input->lines.ended && input->chunk.size < size)
        if (!check(input, blm_lines_read(&input->lines, &input->chunk))) return false;
    return true;
}

static bool read_next(struct input *input) {
    input->chunk.size = 0;
    return input->reading->status == BLOOMLINE_OK && !input->lines.ended && read_up_to(input, 1);
}

static bool is_remark(struct blm_text line) {
    return line.size == 0 || blm_is_one_of(line.at[0], "#;!");
}

/* ---- Plain lines ---- */

/* Once a list has begun as a plain one, a comma in a URL is part of it. */
static bool is_unread_row(const struct blm_reading *reading, struct blm_text line) {
    return reading->choice.count && !reading->entry_count && !is_remark(line) &&
           blm_has_any(blm_head(line, blm_find_any(line, " \t")), ",;");
}

static void read_plain_line(struct input *input, struct blm_text line) {
    struct blm_reading *reading = input->reading;
    uint32_t address;
    if (input->takes_shortcut && blm_parse_dotted(line, &address)) {
        reading->sense = (struct blm_sense){.form = "addresses"};
        blm_take_ipv4(reading, address, line);
        return;
    }
    const struct blm_text trimmed = blm_trim(line);
    const bool was_untouched = blm_is_untouched(reading);
    if (input->forms->is_open || !is_unread_row(reading, trimmed))
        blm_forms_read_line(input->forms, line);
    else if (!blm_has_only(trimmed, ",; \t\""))
        blm_skip(reading, "looks like CSV, but no header above names the column", trimmed);
    if (was_untouched) blm_note_first_line(reading, trimmed);
    input->takes_shortcut = !input->forms->is_open;
}

static void read_plain_lines(struct input *input, struct blm_text text) {
    while (text.size && input->reading->status == BLOOMLINE_OK) {
        input->reading->line++;
        read_plain_line(input, blm_take_line(&text));
    }
}

static void read_plain(struct input *input, struct blm_text text) {
    for (read_plain_lines(input, text); read_next(input);)
        read_plain_lines(input, blm_text_in(&input->chunk));
}

/* ---- Tables ---- */

/* Rules with commas or bars, where no column holds whole entries. */
static bool only_looks_like_row(struct blm_text line) {
    const bool is_more_than_name =
        blm_has(blm_head(line, blm_find(line, ',')), '-') || blm_mentions(line, ",DIRECT");
    return (blm_is_proxy_rule(line) && is_more_than_name) || blm_is_delegation(line);
}

/* A number needs no header, so it would find a column in any list with a stray delimiter. */
static bool may_be_table(const struct blm_choice *choice, struct blm_text text) {
    enum { SAMPLE = 50 };
    size_t lines = 0, rows = 0, entries = 0;
    while (choice->count && text.size && lines < SAMPLE) {
        const struct blm_text line = blm_take_line(&text), trimmed = blm_trim(line);
        if (is_remark(trimmed)) continue;
        if (only_looks_like_row(trimmed)) return false;
        const bool is_adblock =
            blm_starts_with(line, "||") || blm_has_any(line, "^$") || blm_starts_with(line, "@@");
        const bool is_row = is_adblock ? blm_has_any(blm_head(line, blm_find(line, '$')), ",;\t")
                                       : blm_has_any(line, ",;\t|");
        lines++;
        rows += is_row;
        entries += !is_row && blm_has_any(line, ".:");
    }
    for (size_t i = 0; i < choice->count && !choice->delimiter && !choice->has_header; i++)
        if (blm_small_number(blm_text_of(choice->names[i])) >= 0) return rows > entries;
    return choice->count > 0;
}

static void read_plain_instead(struct input *input, struct blm_text text) {
    struct blm_reading *reading = input->reading;
    read_plain(input, text);
    blm_forms_finish(input->forms);
    input->forms = NULL;
    reading->line = 0;
    if (reading->entry_count)
        blm_warn(reading, BLM_WARN_NO_COLUMN, blm_text_of(""));
    else if (blm_has_unread_text(reading))
        blm_refuse(reading, BLOOMLINE_ERROR_INPUT, "no entries found: no header names the column");
}

static void read_table(struct input *input) {
    struct blm_reading *reading = input->reading;
    struct blm_columns columns = {0};
    struct blm_table *table = &columns.table;
    struct blm_heading heading = {0};
    if (!check(input,
               blm_lines_put_back(&input->lines, &input->chunk, 0) &&
                   blm_table_read(table, &reading->choice, &input->lines, &input->chunk, &heading)))
        return;
    struct blm_text text = blm_text_in(&input->chunk);
    const size_t titles =
        heading.header.size ? (size_t)(heading.header.at - text.at) : heading.size;
    if (!blm_starts_with(blm_from(text, blm_boms_at(text)), "sep="))
        read_plain_lines(input, blm_head(text, titles));
    if (table->form != BLM_FORM_ROWS ||
        (!table->header_size && (table->delimiter == '\n' || reading->entry_count))) {
        read_plain_instead(input, blm_from(text, titles));
        return;
    }
    reading->line = blm_count_of(blm_head(text, heading.size), '\n');
    blm_columns_start(&columns, reading, heading.header, text.at + text.size);
    blm_columns_read(&columns, reading, blm_from(text, heading.size));
    while (!input->lines.ended && reading->status == BLOOMLINE_OK &&
           check(input,
                 blm_table_read(table, &reading->choice, &input->lines, &input->chunk, &heading)))
        blm_columns_read(&columns, reading, blm_text_in(&input->chunk));
}

/* ---- JSON ---- */

static void read_json_lines(struct input *input) {
    struct blm_json json = {.reading = input->reading};
    do {
        for (struct blm_text text = blm_text_in(&input->chunk); text.size;) {
            const struct blm_text line = blm_trim(blm_take_line(&text));
            input->reading->line++;
            if (!is_remark(line)) blm_json_read_line(&json, line);
        }
    } while (read_next(input));
    blm_json_finish_lines(&json);
}

static void read_json_document(struct input *input, size_t start) {
    if (!read_up_to(input, LARGEST_DOCUMENT + 1)) return;
    if (input->chunk.size > LARGEST_DOCUMENT)
        blm_refuse(input->reading, BLOOMLINE_ERROR_LIMIT,
                   "a JSON document is at most 256 MiB; convert it to JSON lines");
    else
        blm_json_read_document(input->reading, blm_from(blm_text_in(&input->chunk), start));
}

/* ---- The whole ---- */

static void read_by_layout(struct input *input) {
    struct blm_reading *reading = input->reading;
    const struct blm_text text = blm_text_in(&input->chunk);
    struct blm_text rest = text, first;
    do first = blm_trim(blm_take_line(&rest));
    while (rest.size && is_remark(first));
    reading->has_text = blm_trim(blm_from(text, blm_boms_at(text))).size > 0;
    const size_t start = (size_t)(first.at - text.at);
    const bool is_json = blm_json_starts(blm_from(text, start));
    const struct blm_text next = blm_trim(rest);
    /* A line that goes on with a comma or closes a bracket is part of a document. */
    const bool has_more = next.size ? !blm_is_one_of(next.at[0], ",]}") : !input->lines.ended;
    if (blm_starts_with(first, "<!doctype html") || blm_starts_with(first, "<html")) {
        blm_refuse(reading, BLOOMLINE_ERROR_INPUT, "this is a web page, not a list");
    } else if (is_json && first.at[0] == '{' && blm_last_of(first) == '}' && has_more) {
        read_json_lines(input);
    } else if (is_json) {
        read_json_document(input, start);
    } else if (may_be_table(&reading->choice, text)) {
        read_table(input);
    } else {
        reading->choice.count = 0;
        read_plain(input, text);
    }
}

void blm_read_list(struct blm_reading *reading, void *source) {
    struct input input = {.reading = reading,
                          .lines = {.source = source,
                                    .sort = BLM_LIST,
                                    .chunk_size = CHUNK_SIZE,
                                    .longest = BLM_MAX_LINE,
                                    .longest_json = LARGEST_DOCUMENT},
                          .forms = blm_forms_start(reading)};
    /* The second read shows whether anything follows one long line. */
    if (blm_allocated(reading, input.forms) && read_up_to(&input, CHUNK_SIZE) &&
        read_up_to(&input, input.chunk.size + 1))
        read_by_layout(&input);
    if (input.forms) blm_forms_finish(input.forms);
    free(input.chunk.data);
    input.lines.source = NULL; /* it is the caller's */
    blm_lines_close(&input.lines);
}
