/* Rows of CSV, TSV and other delimited fields. A quote counts only at the start of a field. */
#include "text/byte_mask.h"
#include "text/fields.h"

BLM_INLINE bool has_quoting(const struct blm_table *table) {
    return table->quoting != BLM_QUOTES_NEVER;
}

/* Tables that are padded for the eye hardly quote, so there a stray quote is ordinary. */
static bool is_padded(const struct blm_table *table) {
    return table->is_spaced && table->delimiter == '|' && table->quoting == BLM_QUOTES_IF_SURE;
}

BLM_INLINE const char *skip_padding(const char *at) {
    while (*at == ' ') at++;
    return at;
}

BLM_INLINE struct blm_text without_padding(struct blm_text text) {
    while (text.size && text.at[0] == ' ') text = blm_from(text, 1);
    while (text.size && text.at[text.size - 1] == ' ') text.size--;
    return text;
}

BLM_INLINE struct blm_text up_to(const char *start, const char *end) {
    return (struct blm_text){start, (size_t)(end - start) -
                                        (*end == '\n' && end > start && end[-1] == '\r')};
}

BLM_INLINE const char *closing_quote(const char *at, const char *end, bool *escaped) {
    for (; at < end; *escaped = true) {
        at = blm_find_in_line(at, '"', '"');
        if (*at == '"' && at[1] != '"') return at;
        at += *at == '"' ? 2 : 1;
    }
    return end;
}

BLM_INLINE const char *next_field(struct blm_field *out, const struct blm_table *table,
                                  const char *at, const char *end) {
    if (has_quoting(table) && *(at = skip_padding(at)) == '"') {
        const char *limit = is_padded(table) ? blm_find_in_line(at, '\n', '\n') : end;
        out->escaped = false;
        const char *close = closing_quote(at + 1, limit, &out->escaped);
        if (close == end) return end;
        out->text = (struct blm_text){at + 1, (size_t)(close - at - 1)};
        const char *after = skip_padding(close + 1);
        after += *after == '\r' && after[1] == '\n';
        if (close < limit && (*after == table->delimiter || *after == '\n')) return after;
        /* The quotes are just text, unless reading them so would cut what they enclose. */
        if (!is_padded(table) && (blm_has(out->text, '\n') || blm_has(out->text, table->delimiter)))
            return NULL;
    }
    const char *after = blm_find_in_line(at, table->delimiter, table->delimiter);
    const struct blm_text text = up_to(at, after);
    *out = (struct blm_field){has_quoting(table) ? without_padding(text) : text, false};
    return after;
}

const char *blm_read_field(struct blm_field *out, const struct blm_table *table, const char *at,
                           const char *end) {
    return next_field(out, table, at, end);
}

/* As from blm_read_field, for the last field. */
static const char *end_of_row(const struct blm_table *table, const char *at, const char *end) {
    for (struct blm_field field;; at++) {
        at = blm_read_field(&field, table, at, end);
        if (!at || at == end || *at == '\n') return at;
    }
}

/* ---- 64 bytes at a time ----
 * Where quotes only enclose whole fields, as they nearly always do, counting them tells what lies
 * within. Anything else is irregular, and is read field by field. */

struct quotes {
    uint64_t within; /* all ones or zeros, for the start of the next window */
    uint64_t may_open, has_closed, irregular;
};

BLM_INLINE uint64_t first_bits(size_t count) {
    return count < 64 ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

/* Takes the masks of a window's quotes, of the bytes that a field follows and of those that end
 * one. Gives the mask of what is in quotes. */
BLM_INLINE uint64_t follow_quotes(struct quotes *state, uint64_t quotes, uint64_t separators,
                                  uint64_t ends) {
    uint64_t within = quotes;
#pragma GCC unroll 6
    for (unsigned step = 1; step < 64; step *= 2) within ^= within << step;
    within ^= state->within;
    const uint64_t closing = quotes & ~within, openers = separators | closing;
    state->irregular |= quotes & within & ~(openers << 1 | state->may_open);
    state->irregular |= (closing << 1 | state->has_closed) & ~(ends | quotes);
    state->within = -(within >> 63);
    state->may_open = openers >> 63;
    state->has_closed = closing >> 63;
    return within;
}

static bool surely_ends_outside_quotes(const struct blm_table *table, struct blm_text text) {
    if (!has_quoting(table) || !blm_has(text, '"')) return true;
    struct quotes state = {.may_open = 1};
    for (size_t window = 0; window < text.size && !state.irregular; window += 64) {
        const char *at = text.at + window;
        const uint64_t separators = blm_mask_of_64(at, table->delimiter) | blm_mask_of_64(at, '\n');
        follow_quotes(&state, blm_mask_of_64(at, '"') & first_bits(text.size - window), separators,
                      separators | (blm_mask_of_64(at, '\r') & blm_mask_of_64(at + 1, '\n')));
    }
    return !state.irregular && !state.within;
}

size_t blm_size_of_whole_rows(const struct blm_table *table, struct blm_text text) {
    if (surely_ends_outside_quotes(table, text)) return text.size;
    const char *end = text.at + text.size;
    for (const char *at = text.at; at < end;) {
        const char *quote = memchr(at, '"', (size_t)(end - at));
        if (!quote) break;
        const char *line_end = memrchr(at, '\n', (size_t)(quote - at));
        const char *row = line_end ? line_end + 1 : at;
        at = end_of_row(table, row + blm_boms_at((struct blm_text){row, (size_t)(end - row)}), end);
        if (at == end) return (size_t)(row - text.at);
        if (!at) break;
        at++;
    }
    return text.size;
}

/* The usual row is one regular line with no surplus fields, and its one value is neither empty nor
 * escaped. Returns false for any other. */
BLM_INLINE bool read_usual_row(struct blm_row *row, const struct blm_table *table,
                               struct blm_text line) {
    const size_t column = table->columns[0];
    struct quotes state = {.may_open = 1};
    bool has_quotes = false;
    size_t field = 0, start = 0, end = line.size;
    for (size_t window = 0; window < line.size; window += 64) {
        const char *at = line.at + window;
        const uint64_t in_line = first_bits(line.size - window);
        const uint64_t quotes = has_quoting(table) ? blm_mask_of_64(at, '"') & in_line : 0;
        uint64_t found = blm_mask_of_64(at, table->delimiter) & in_line;
        has_quotes |= quotes != 0;
        if (has_quotes)
            found &= ~follow_quotes(&state, quotes, found, found | ~in_line);
        else
            state.may_open = found >> 63;
        for (; found; found &= found - 1) {
            const size_t place = window + (unsigned)__builtin_ctzll(found);
            end = field == column ? place : end;
            start = ++field == column ? place + 1 : start;
        }
    }
    if (state.irregular || state.within || field < column ||
        (table->header_size && field >= table->width))
        return false;
    struct blm_text value = {line.at + start, end - start};
    if (has_quotes && value.at[0] == '"') {
        if (blm_find_in_line(value.at + 1, '"', '"') != value.at + value.size - 1) return false;
        value = (struct blm_text){value.at + 1, value.size - 2};
    } else if (has_quoting(table)) {
        value = without_padding(value);
    }
    row->text = line;
    row->field_count = field + 1;
    row->values[0] = value;
    return value.size;
}

/* ---- Any row ---- */

BLM_INLINE struct blm_text unless_unset(const struct blm_table *table, struct blm_text value) {
    if (!table->is_zeek) return value;
    if (blm_equals(value, "(empty)")) return blm_head(value, 0);
    return blm_equals(value, "-") ? (struct blm_text){0} : value;
}

static struct blm_text unescape(struct blm_text text, char **room) {
    char *start = *room;
    for (size_t i = 0; i < text.size; i++) {
        i += text.at[i] == '"' || (text.at[i] == '\r' && text.at[i + 1] == '\n');
        *(*room)++ = text.at[i];
    }
    return (struct blm_text){start, (size_t)(*room - start)};
}

/* A key may start with #, so a comment must also fail to be a row. */
static bool is_comment(const struct blm_table *table, const struct blm_row *row) {
    if (row->text.at[0] != '#' || table->delimiter == '#') return false;
    return table->is_zeek || (table->header_size ? row->field_count != table->width
                                                 : row->field_count <= table->columns[0]);
}

BLM_INLINE bool is_header(const struct blm_table *table, struct blm_text text) {
    return text.size == table->header_size &&
           bloomline_hash(text.at, text.size, 0) == table->header_hash;
}

/* Joined files each bring one. A single field could as well be a key. */
BLM_INLINE bool repeats_header(const struct blm_table *table, struct blm_text text) {
    return table->width > 1 && is_header(table, text);
}

/* Two stray quotes, such as marks for inches, make one field of all that lies between them. Each
 * line of it is then a row by itself. A space after a comma speaks for prose. */
static bool swallows_rows(const struct blm_table *table, struct blm_text text) {
    if (table->quoting != BLM_QUOTES_IF_SURE || table->width < 2 || !blm_has(text, '\n'))
        return false;
    const bool may_be_prose = !table->is_spaced && blm_is_one_of(table->delimiter, ",;");
    size_t quotes = 0;
    while (text.size) {
        const struct blm_text line = blm_take_line(&text);
        size_t fields = 1;
        for (size_t i = 0; i < line.size; i++) {
            quotes += line.at[i] == '"';
            if (line.at[i] != table->delimiter) continue;
            if (may_be_prose && line.at[i + 1] == ' ') return false;
            fields++;
        }
        if (line.size && fields != table->width) return false;
    }
    return quotes == 2;
}

static enum blm_row_kind faulty(struct blm_row *row, const char *fault, const char *advice) {
    row->fault = fault;
    row->advice = advice;
    return BLM_ROW_FAULTY;
}

/* A quote that its field's text still starts with was not one of CSV. */
static bool has_backslash_escape(const struct blm_table *table, const char *start,
                                 struct blm_text value) {
    return has_quoting(table) && value.at == skip_padding(start) && blm_starts_with(value, "\"") &&
           memmem(value.at, value.size, "\\\"", 2);
}

__attribute__((noinline)) static enum blm_row_kind read_any_row(struct blm_row *row,
                                                                const struct blm_table *table,
                                                                struct blm_text line,
                                                                const char *end, char **room) {
    static const char no_quotes[] = "if quotes are ordinary characters here, give --no-quotes";
    memset(row->values, 0, table->column_count * sizeof *row->values);
    row->text = line;
    row->field_count = 0;
    size_t filled_count = 0; /* it leaves out empty fields at the end */
    const bool is_zeek_header = table->is_zeek && blm_take_prefix(&line, "#fields\t");
    for (const char *at = line.at;; at++) {
        struct blm_field field;
        const char *start = at;
        at = next_field(&field, table, at, end);
        if (!at || at == end)
            return faulty(row, "a quote that opens in this row is not closed properly", no_quotes);
        for (size_t i = 0; i < table->column_count; i++) {
            if (table->columns[i] != row->field_count) continue;
            if (has_backslash_escape(table, start, field.text))
                return faulty(row, "a quote is escaped with a backslash; CSV doubles it", NULL);
            if (field.escaped) field = (struct blm_field){unescape(field.text, room), false};
            row->values[i] = unless_unset(table, field.text);
        }
        row->field_count++;
        if (field.text.size) filled_count = row->field_count;
        if (*at != '\n') continue;
        row->text = up_to(row->text.at, at);
        break;
    }
    if (is_zeek_header && !is_header(table, row->text))
        return faulty(row, "a log with other fields starts here", NULL);
    if (!filled_count || is_comment(table, row) || repeats_header(table, row->text))
        return BLM_ROW_NO_DATA;
    if (swallows_rows(table, row->text))
        return faulty(row, "a quote that opens in this row swallows lines that look like rows",
                      "give --no-quotes if they are rows, or --quotes if they are one field");
    if (table->header_size && filled_count > table->width)
        return faulty(row, "more fields than the header has; is a delimiter not quoted?", NULL);
    return BLM_ROW_DATA;
}

enum blm_row_kind blm_read_row(struct blm_row *row, const struct blm_table *table,
                               struct blm_text line, const char *end, char **room) {
    if (table->column_count > 1 || line.at[0] == '#' || !read_usual_row(row, table, line))
        return read_any_row(row, table, line, end, room);
    row->values[0] = unless_unset(table, row->values[0]);
    return repeats_header(table, line) ? BLM_ROW_NO_DATA : BLM_ROW_DATA;
}
