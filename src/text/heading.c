/* Works out from a text's first lines what its records are, and which fields are wanted. */
#include "text/fields.h"

enum {
    MOST_LINES = 100, /* the header must be among them, comments aside */
    LARGEST_HEADING = 256 << 20,
    DELIMITER_COUNT = sizeof BLM_DELIMITERS - 1
};

struct sample {
    const struct blm_choice *choice;
    const char *end;
    bool is_all;                          /* that there is, or that counts */
    char delimiters[DELIMITER_COUNT + 1]; /* those that the text may have */
    struct blm_problem *problem;
};

static bool is_comment(const struct blm_choice *choice, struct blm_text line) {
    return line.at[0] == '#' || (blm_is_one_of(line.at[0], "!;") && line.at[1] == ' ' &&
                                 line.at[0] != choice->delimiter);
}

static int column_number(const char *name) {
    return blm_small_number(blm_text_of(name));
}

/* ---- Records, before the delimiter is known ---- */

struct record {
    struct blm_text text; /* empty at the end of the sample */
    const char *next;
    size_t counts[DELIMITER_COUNT]; /* of each of the sample's delimiters, outside quotes */
    bool is_comment, after_gap;
};

/* Where the quotes that open here close, if any delimiter or a line end follows; else `open`. NULL
 * if it takes more text to tell. */
static const char *pass_quotes(const struct sample *sample, const char *open) {
    for (const char *at = open + 1; (at = memchr(at, '"', (size_t)(sample->end - at))); at += 2) {
        if (at[1] == '"') continue;
        const char after = at[1 + strspn(at + 1, " ")];
        return blm_is_one_of(after, BLM_DELIMITERS "\r\n") ? at : open;
    }
    return sample->is_all ? open : NULL;
}

static bool has_quoting(const struct sample *sample) {
    return sample->choice->quoting != BLM_QUOTES_NEVER &&
           blm_is_one_of(sample->delimiters[0], BLM_DELIMITERS);
}

static struct record record_at(const struct sample *sample, const char *at) {
    struct blm_text rest = {at, (size_t)(sample->end - at)}, line = blm_take_line(&rest);
    struct record record = {.after_gap = !blm_trim(line).size};
    while (rest.size && !blm_trim(line).size) line = blm_take_line(&rest);
    if (!blm_trim(line).size) return (struct record){0};
    record.is_comment = is_comment(sample->choice, line);
    const bool quoting = has_quoting(sample) && !(record.is_comment && line.at[1] == ' ');
    bool starts_field = true;
    for (at = line.at; *at != '\n'; at++) {
        if (*at == '"' && starts_field && quoting && !(at = pass_quotes(sample, at)))
            return (struct record){0};
        const char *delimiter = *at ? strchr(sample->delimiters, *at) : NULL;
        if (delimiter) record.counts[delimiter - sample->delimiters]++;
        starts_field = blm_is_one_of(*at, BLM_DELIMITERS) || (starts_field && *at == ' ');
    }
    record.text = (struct blm_text){line.at, (size_t)(at - line.at) - (at[-1] == '\r')};
    record.next = at + 1;
    return record;
}

#define FOR_EACH_RECORD(record, sample, at)                                                        \
    for (struct record record = record_at(sample, at); (record).text.size;                         \
         (record) = record_at(sample, (record).next))

/* ---- A record as a row ---- */

struct shape {
    struct record record;
    struct blm_table table;
    size_t filled_count, last_filled; /* of fields; the second from 1 */
    bool is_like_data;                /* a field is a number, an address, a date or a URL */
    unsigned named, exactly, twice;   /* masks of the chosen names that it has */
    size_t places[BLM_MOST_COLUMNS];
};

static void match_names(struct shape *shape, const struct blm_choice *choice,
                        struct blm_text field) {
    field = blm_trim(field);
    const bool after_mark = shape->record.is_comment && shape->table.width == 0;
    for (size_t i = 0; i < choice->count; i++) {
        const char *name = choice->names[i];
        const struct blm_text text =
            after_mark && !blm_equals(field, name) ? blm_trim(blm_from(field, 1)) : field;
        if (!blm_equals(text, name) || column_number(name) >= 0) continue;
        const unsigned bit = 1U << i, exact = memcmp(text.at, name, text.size) == 0 ? bit : 0;
        if (shape->exactly & bit & ~exact) continue;
        const bool is_as_good = shape->named & bit && (shape->exactly & bit) == exact;
        shape->twice = is_as_good ? shape->twice | bit : shape->twice & ~bit;
        shape->named |= bit;
        shape->exactly |= exact;
        shape->places[i] = shape->table.width;
    }
}

/* The keyword before the names in a comment is no field. */
static struct blm_text fields_of(struct blm_text line) {
    if (blm_take_prefix(&line, "#fields\t")) return line;
    struct blm_text names = blm_trim(blm_from(line, 1));
    return line.at[0] == '#' &&
                   (blm_take_prefix(&names, "fields:") || blm_take_prefix(&names, "columns:"))
               ? names
               : line;
}

/* With a delimiter that the record has only within quotes, or not at all, it is one field. */
static struct shape shape_of(const struct sample *sample, const struct record *record,
                             char wanted) {
    const char *known = strchr(sample->delimiters, wanted);
    struct shape shape = {.record = *record, .table.form = BLM_FORM_ROWS};
    struct blm_table *table = &shape.table;
    table->is_zeek = blm_starts_with(record->text, "#fields\t");
    table->quoting =
        has_quoting(sample) && !table->is_zeek ? sample->choice->quoting : BLM_QUOTES_NEVER;
    table->delimiter = (char)(known && record->counts[known - sample->delimiters] ? wanted : '\n');
    table->is_spaced = memmem(record->text.at, record->text.size, (char[]){wanted, ' '}, 2);
    for (const char *at = fields_of(record->text).at; at < record->next; at++) {
        struct blm_field field;
        at = blm_read_field(&field, table, at, record->next);
        if (!at || at == record->next) return (struct shape){.record = *record, .table = *table};
        match_names(&shape, sample->choice, field.text);
        table->width++;
        if (!field.text.size) continue;
        shape.filled_count++;
        shape.last_filled = table->width;
        shape.is_like_data |=
            blm_is_digit(field.text.at[0]) || memmem(field.text.at, field.text.size, "://", 3);
    }
    return shape;
}

static void take_header(struct blm_table *table, struct blm_heading *heading,
                        const struct record *header, const char *start) {
    *heading = (struct blm_heading){header->text, (size_t)(header->next - start)};
    table->header_size = header->text.size;
    table->header_hash = bloomline_hash(header->text.at, header->text.size, 0);
    /* A program that quotes its header leaves no stray quotes. */
    if (table->quoting == BLM_QUOTES_IF_SURE && header->text.at[0] == '"')
        table->quoting = BLM_QUOTES_ALWAYS;
}

static bool fail_tie(const struct sample *sample, char one, char other) {
    return blm_set_problem(sample->problem, BLOOMLINE_ERROR_INPUT, "choose with --delimiter",
                           "the delimiter could be '%s' or '%s'",
                           one == '\t' ? "tab" : (char[]){one, 0},
                           other == '\t' ? "tab" : (char[]){other, 0});
}

static bool fail_alternatives(const struct sample *sample, const char *one, const char *other) {
    return blm_set_problem(sample->problem, BLOOMLINE_ERROR_INPUT,
                           "give one --column, or take both with --columns",
                           "the table has both the columns '%.60s' and '%.60s'", one, other);
}

/* ---- Columns by name ---- */

static unsigned mask_of_names(const struct blm_choice *choice) {
    unsigned mask = 0;
    for (size_t i = 0; i < choice->count; i++)
        mask |= (unsigned)(column_number(choice->names[i]) < 0) << i;
    return mask;
}

/* Of the delimiters under which the record names the columns, takes the one with the most fields,
 * and sets *rival to another that gives as many. A comment such as "# Domain" names none. */
static struct shape as_header(const struct sample *sample, const struct record *record,
                              char *rival) {
    struct shape best = {0};
    for (const char *delimiter = sample->delimiters; *delimiter; delimiter++) {
        const struct shape shape = shape_of(sample, record, *delimiter);
        if (!shape.named || shape.table.width < best.table.width ||
            (sample->choice->together && shape.named != mask_of_names(sample->choice)) ||
            (record->is_comment && shape.filled_count < 2 && !shape.table.is_zeek))
            continue;
        *rival = (char)(shape.table.width == best.table.width && shape.table.width > 1
                            ? best.table.delimiter
                            : 0);
        best = shape;
    }
    /* A column can be called #. */
    if (record->text.at[1] == best.table.delimiter && best.table.delimiter != ' ')
        best.record.is_comment = false;
    return best;
}

/* A title has nothing past its first field. */
static bool could_be_title(const struct sample *sample, const struct record *record) {
    for (const char *delimiter = sample->delimiters; *delimiter; delimiter++)
        if (shape_of(sample, record, *delimiter).last_filled > 1) return false;
    return true;
}

/* Whether a line that has the name among its values is a row of a table that lacks the column. */
static bool is_row_after(const struct sample *sample, const struct shape *line,
                         const struct record *previous) {
    if (!previous->text.size || previous->is_comment || line->record.after_gap) return false;
    const struct shape above = shape_of(sample, previous, line->table.delimiter);
    return above.table.width == line->table.width && above.last_filled > 1 &&
           (line->is_like_data ||
            (!above.is_like_data && above.filled_count >= line->filled_count));
}

static bool has_same_layout(const struct shape *one, const struct shape *other) {
    return one->table.width == other->table.width &&
           memcmp(one->places, other->places, sizeof one->places) == 0;
}

static bool heads_rows(const struct sample *sample, const struct shape *line, size_t rows_before) {
    FOR_EACH_RECORD(record, sample, line->record.next) {
        if (!record.is_comment)
            return shape_of(sample, &record, line->table.delimiter).table.width ==
                   line->table.width;
    }
    return !rows_before || !sample->is_all;
}

static bool is_all_names(const struct shape *line) {
    return !line->is_like_data && line->filled_count == line->table.width && line->filled_count > 2;
}

/* A banner or a title can name the column too, but so can a row, in a field such as its type.
 * `rows` lie between the two, and `has_gap` if a blank one does. */
static bool replaces(const struct sample *sample, const struct shape *line,
                     const struct shape *header, size_t rows, bool has_gap) {
    if (line->filled_count < 2) return false;
    const bool is_wider = line->table.width > header->table.width;
    if (header->record.is_comment) {
        const struct blm_text names = blm_trim(blm_from(header->record.text, 1));
        const bool repeats = names.size == line->record.text.size &&
                             memcmp(names.at, line->record.text.at, names.size) == 0;
        if (is_wider || repeats) return true;
        if (blm_has_any(line->record.text, ".:")) return false;
        if (line->record.is_comment || line->table.width < header->table.width)
            return !line->is_like_data;
    } else if (header->table.width > 1 && line->table.delimiter != header->table.delimiter) {
        return false;
    } else if (is_wider ? (has_gap || !rows) && heads_rows(sample, line, rows)
                        : has_gap && !rows && is_all_names(line)) {
        return true;
    }
    if (!line->is_like_data && !has_same_layout(line, header))
        blm_set_problem(sample->problem, BLOOMLINE_ERROR_INPUT,
                        "remove the title, or choose the column by its number",
                        "two of the first lines could each be the header");
    return false;
}

/* Returns whether that is settled, even if there is none. */
static bool find_header(const struct sample *sample, const char *at, struct shape *header) {
    struct record previous = {0};
    size_t lines = 0, rows = 0;
    bool has_gap = false;
    char rival = 0;
    FOR_EACH_RECORD(record, sample, at) {
        if ((lines += !record.is_comment) > MOST_LINES) break;
        char its_rival = 0;
        const struct shape line = as_header(sample, &record, &its_rival);
        if (line.named && !header->named && is_row_after(sample, &line, &previous)) return true;
        const bool is_blank = blm_has_only(record.text, BLM_DELIMITERS " \"");
        has_gap |= record.after_gap || is_blank;
        if (line.named && (!header->named || replaces(sample, &line, header, rows, has_gap))) {
            *header = line;
            rival = its_rival;
            rows = has_gap = 0;
            if (line.table.is_zeek || (!line.record.is_comment && line.last_filled > 1)) {
                rows = 1;
                break;
            }
        } else if (header->named && !record.is_comment && !is_blank) {
            rows++;
            if (!could_be_title(sample, &record)) break;
        }
        previous = record;
    }
    if (rival) fail_tie(sample, rival, header->table.delimiter);
    return rows || lines > MOST_LINES || sample->is_all;
}

/* A header of one name shows no delimiter. R leaves out the name of the first field, though, and
 * such rows must show as too wide. */
static char delimiter_after_lone_name(const struct sample *sample, const struct record *header) {
    if (sample->choice->delimiter) return sample->choice->delimiter;
    const struct record row = record_at(sample, header->next);
    if (!has_quoting(sample) || !blm_starts_with(row.text, "\"")) return '\n';
    const char after = pass_quotes(sample, row.text.at)[1];
    return (char)(blm_is_one_of(after, BLM_DELIMITERS) ? after : '\n');
}

static bool choose_named(struct blm_table *table, const struct sample *sample,
                         const struct shape *header) {
    const struct blm_choice *choice = sample->choice;
    *table = header->table;
    if (table->delimiter == '\n')
        table->delimiter = delimiter_after_lone_name(sample, &header->record);
    if (header->twice)
        return blm_set_problem(sample->problem, BLOOMLINE_ERROR_INPUT, "choose one by its number",
                               "the header has the column '%.60s' twice",
                               choice->names[__builtin_ctz(header->twice)]);
    const size_t first = (size_t)__builtin_ctz(header->named);
    for (size_t i = 0; i < choice->count; i++) {
        const bool is_named = header->named >> i & 1;
        if (choice->together || i == first)
            table->columns[table->column_count++] =
                is_named ? header->places[i] : (size_t)column_number(choice->names[i]) - 1;
        else if (is_named && header->places[i] != header->places[first])
            return fail_alternatives(sample, choice->names[first], choice->names[i]);
    }
    return true;
}

/* ---- Columns by number ---- */

static const char *skip_banner(const struct sample *sample, const char *at) {
    FOR_EACH_RECORD(record, sample, at) {
        if (!record.is_comment || !blm_is_one_of(record.text.at[1], " #\r\n")) break;
        at = record.next;
    }
    return at;
}

static const char *find_zeek_header(const struct sample *sample, const char *at) {
    FOR_EACH_RECORD(record, sample, at) {
        if (!record.is_comment || !strchr(sample->delimiters, '\t')) break;
        if (blm_starts_with(record.text, "#fields\t")) return record.text.at;
    }
    return NULL;
}

struct rating {
    size_t widest, previous;
    int points;
    bool is_missed; /* by a row, after one that had it */
};

/* A row that has the column counts, and twice if it is as wide as the row before. Any row has the
 * first column, so there a row of one field counts against the delimiter. */
static void rate(struct rating *rating, size_t fields, size_t number) {
    if (fields >= blm_max(number, 2))
        rating->points += fields == rating->previous ? 2 : 1;
    else if (number == 1)
        rating->points--;
    rating->is_missed |= fields == 1 && rating->widest > 1;
    rating->widest = blm_max(rating->widest, fields);
    rating->previous = fields;
}

/* Gives LF if rows are one field, and 0 if they lack the column or it takes more text to tell. */
static char find_delimiter(const struct sample *sample, const char *at, size_t number) {
    struct rating ratings[DELIMITER_COUNT] = {0};
    const size_t count = strlen(sample->delimiters);
    size_t lines = 0, best = 0;
    FOR_EACH_RECORD(record, sample, at) {
        if (record.is_comment && record.text.at[1] == ' ') continue;
        if (lines++ == MOST_LINES) break;
        for (size_t i = 0; i < count; i++) rate(&ratings[i], record.counts[i] + 1, number);
    }
    if (!lines) return 0;
    if (count == 1) return (char)(ratings[0].widest >= number ? sample->delimiters[0] : 0);
    for (size_t i = 1; i < count; i++)
        if (ratings[i].points > ratings[best].points) best = i;
    const bool has_best = ratings[best].points > 0;
    for (size_t i = best + 1; i < count && has_best; i++) {
        if (ratings[i].points < ratings[best].points) continue;
        if (sample->is_all || lines > MOST_LINES)
            fail_tie(sample, sample->delimiters[best], sample->delimiters[i]);
        return 0;
    }
    if (number == 1 && (has_best ? ratings[best].is_missed : ratings[0].widest > 1))
        blm_set_problem(sample->problem, BLOOMLINE_ERROR_INPUT, "choose one with --delimiter",
                        "only some of the rows have a delimiter, so it may be part of a value");
    if (has_best) return sample->delimiters[best];
    return number == 1 ? '\n' : 0;
}

/* Columns that go together need the highest of their numbers, and alternatives the lowest. */
static size_t needed_width(const struct blm_choice *choice) {
    size_t lowest = SIZE_MAX, highest = 0;
    for (size_t i = 0; i < choice->count; i++) {
        const int number = column_number(choice->names[i]);
        if (number < 1 && choice->together) return SIZE_MAX;
        if (number < 1) continue;
        lowest = blm_min(lowest, (size_t)number);
        highest = blm_max(highest, (size_t)number);
    }
    return !choice->count ? 1 : choice->together ? highest : lowest;
}

static void choose_numbered(struct blm_table *table, const struct sample *sample) {
    const struct blm_choice *choice = sample->choice;
    const char *chosen = NULL;
    for (size_t i = 0; i < choice->count; i++) {
        const int number = column_number(choice->names[i]);
        if (number < 1 || (size_t)number > table->width) continue;
        if (choice->together || !chosen)
            table->columns[table->column_count++] = (size_t)number - 1;
        else if ((size_t)number - 1 != table->columns[0])
            fail_alternatives(sample, chosen, choice->names[i]);
        chosen = choice->names[i];
    }
    table->column_count = blm_max(table->column_count, 1);
}

static void find_numbered(struct blm_table *table, struct blm_heading *heading,
                          const struct sample *sample, const char *start, const char *at) {
    const size_t needed = needed_width(sample->choice);
    if (needed == SIZE_MAX) return;
    const char *zeek_header = find_zeek_header(sample, at);
    at = zeek_header ? zeek_header : skip_banner(sample, at);
    const char delimiter = (char)(zeek_header ? '\t' : find_delimiter(sample, at, needed));
    if (!delimiter) return;
    FOR_EACH_RECORD(record, sample, at) {
        const struct shape shape = shape_of(sample, &record, delimiter);
        const bool is_faulty = !shape.named && !shape.filled_count && record.text.at[0] == '"';
        if (shape.table.width < needed && !is_faulty) { /* a title */
            at = record.next;
            continue;
        }
        *table = shape.table;
        table->delimiter = delimiter;
        table->width = blm_max(table->width, needed);
        heading->size = (size_t)(at - start);
        if (sample->choice->has_header || table->is_zeek)
            take_header(table, heading, &record, start);
        choose_numbered(table, sample);
        return;
    }
}

/* ---- The form ---- */

/* Excel's first line can name the delimiter. Returns where the rest starts. */
static const char *choose_delimiters(struct sample *sample, const char *start) {
    struct blm_text rest = {start, (size_t)(sample->end - start)}, line = blm_take_line(&rest);
    const bool is_hint = blm_take_prefix(&line, "sep=") && line.size &&
                         blm_trim(blm_from(line, 1)).size == 0 && line.at[0] &&
                         !blm_is_one_of(line.at[0], "\"\r") && !blm_is_letter(line.at[0]) &&
                         !blm_is_digit(line.at[0]);
    if (sample->choice->delimiter)
        sample->delimiters[0] = sample->choice->delimiter;
    else if (is_hint)
        sample->delimiters[0] = line.at[0];
    else
        memcpy(sample->delimiters, BLM_DELIMITERS, sizeof BLM_DELIMITERS);
    return is_hint ? rest.at : start;
}

/* Leaves the form unknown if it takes more text to tell. */
static void read_heading(struct blm_table *table, struct blm_heading *heading,
                         struct sample *sample, const char *start) {
    const struct blm_choice *choice = sample->choice;
    const char *at = choose_delimiters(sample, start);
    const struct record first = record_at(sample, skip_banner(sample, at));
    if (choice->count && !choice->delimiter && first.text.size && blm_json_starts(first.text)) {
        table->form = BLM_FORM_JSON;
        return;
    }
    struct shape header = {0};
    const bool is_settled = find_header(sample, at, &header);
    if (!header.named)
        find_numbered(table, heading, sample, start, at);
    else if (is_settled && choose_named(table, sample, &header))
        take_header(table, heading, &header.record, start);
    if (table->form || !is_settled) return;
    FOR_EACH_RECORD(record, sample, at) {
        if (record.is_comment) continue;
        table->form = BLM_FORM_NO_COLUMN;
        return;
    }
}

/* Comments decide nothing, so a long run of them is not read again and again, and Zeek's are not
 * taken for rows. */
static bool has_only_comments(const struct blm_choice *choice, struct blm_text text) {
    while (text.size) {
        const struct blm_text line = blm_take_line(&text);
        if (line.size && !is_comment(choice, line)) return false;
    }
    return true;
}

bool blm_table_read(struct blm_table *table, const struct blm_choice *choice,
                    struct blm_lines *lines, struct blm_vector *chunk,
                    struct blm_heading *heading) {
    struct blm_problem problem = {0};
    lines->is_table = true;
    *heading = (struct blm_heading){0};
    chunk->size = 0;
    struct blm_text text;
    do {
        const size_t before = chunk->size;
        if (!blm_lines_read(lines, chunk)) return false;
        if (chunk->size == before && !lines->ended) return blm_lines_put_back(lines, chunk, 0);
        text = (struct blm_text){chunk->data, chunk->size};
        struct sample sample = {.choice = choice,
                                .end = text.at + text.size,
                                .is_all = lines->ended || text.size > LARGEST_HEADING,
                                .problem = &problem};
        if (table->form || (!sample.is_all && has_only_comments(choice, blm_from(text, before)) &&
                            (before || blm_starts_with(text, "#separator "))))
            continue;
        read_heading(table, heading, &sample, text.at);
        if (problem.status != BLOOMLINE_OK) {
            *blm_source_problem(lines->source) = problem;
            return false;
        }
        if (!table->form && sample.is_all) return true;
    } while (!table->form);
    if (table->form != BLM_FORM_ROWS || lines->ended) return true;
    return blm_lines_put_back(
        lines, chunk, heading->size + blm_size_of_whole_rows(table, blm_from(text, heading->size)));
}
