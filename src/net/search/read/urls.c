/* Finds the scheme before a host, and the port and the path after it. */
#include "net/search/read/log_reader.h"

enum {
    LONGEST_SCHEME = 16,
    LONGEST_CREDENTIALS = 512,
    /* Each URL is read to its end, so only this many may overlap, or time would not be linear. */
    DEEPEST_NEST = 8,
    MOST_DOUBTS = 3,
    /* For the same reason, a line that has used up its room joins only near and short paths. */
    NEAR = 64,
    SHORT = 256
};

/* Moves *at back before "://". */
static bool skip_slashes_back(struct blm_text text, size_t *at) {
    size_t start = *at;
    if (!blm_skip_unit_back(text, &start, '/')) return false;
    const size_t middle = start;
    if (!blm_skip_unit_back(text, &start, '/') || middle - start != *at - middle ||
        !blm_skip_unit_back(text, &start, ':'))
        return false;
    *at = start;
    return true;
}

bool blm_follows_scheme(struct blm_text text, size_t at) {
    return skip_slashes_back(text, &at);
}

static size_t skip_credentials_back(struct blm_text text, size_t at) {
    if (at == 0 || text.at[at - 1] != '@') return at;
    const size_t least = at - blm_min(at, LONGEST_CREDENTIALS);
    do at--;
    while (at > least && !blm_is_space(text.at[at - 1]) && !blm_is_one_of(text.at[at - 1], "/@\""));
    return at;
}

/* Empty if the host has none. */
static struct blm_text find_scheme(struct blm_text text, size_t host_start) {
    static const char *const usual[] = {"https", "http", "ftp"};
    size_t end = skip_credentials_back(text, host_start);
    if (!skip_slashes_back(text, &end)) return (struct blm_text){text.at + host_start, 0};
    size_t size = 0;
    while (size < blm_min(end, LONGEST_SCHEME) && blm_is_letter(text.at[end - size - 1])) size++;
    const struct blm_text letters = {text.at + end - size, size};
    /* The first letters may be the end of an escape, as in "%3Dhttp". */
    for (size_t i = 0; i < sizeof usual / sizeof *usual; i++) {
        const struct blm_text last = blm_from(letters, size - blm_min(size, strlen(usual[i])));
        if (blm_equals(last, usual[i])) return last;
    }
    return letters;
}

static size_t skip_port(struct blm_text text, size_t at) {
    size_t end = at;
    if (!blm_skip_unit(text, &end, ':')) return at;
    const size_t digits = blm_leading_digits(blm_head(blm_from(text, end), 5));
    return digits ? end + digits : at;
}

/* One possible end of a URL. */
struct cut {
    size_t size; /* in the reader's `url` */
    size_t end;  /* in its text */
};

/* Nothing marks where a URL ends in prose, in CSV or in another URL's query, so it gets several
 * readings. */
struct path {
    struct cut doubts[MOST_DOUBTS]; /* before the first marks that may end it */
    size_t doubt_count;
    struct cut solid; /* without the punctuation at its end */
    struct cut whole;
    bool is_value;   /* of a query, so that & may end it */
    bool is_encoded; /* as a whole, so that escapes may end it, and & does */
    bool in_brackets;
    size_t room;
    bool stops_at_doubt;
    bool has_references, keeps_references; /* of XML, such as &amp; */
};

enum mark { INSIDE, PUNCTUATION, MAY_END, ENDS };

static enum mark mark_of_ascii(const struct path *path, char c) {
    if (blm_is_space(c) || blm_is_one_of(c, "\"<>#\\`\x7F")) return ENDS;
    if (c == '&') return path->is_value ? MAY_END : INSIDE;
    if (c == ')' || c == ']') return path->in_brackets ? INSIDE : MAY_END;
    if (blm_is_one_of(c, ",;'|}^")) return MAY_END;
    return blm_is_one_of(c, ".:!?") ? PUNCTUATION : INSIDE;
}

static enum mark mark_of(const struct path *path, struct blm_unit unit, char first_byte,
                         char last_written) {
    const bool is_percent = first_byte == '%';
    if (is_percent && !path->is_encoded) return INSIDE;
    if (unit.code >= 0x80) {
        const enum blm_role role = blm_role_of(unit.code);
        const bool follows_ascii = blm_byte_is(last_written, BLM_BYTE_ALNUM);
        return blm_ends_token(role) || (role == BLM_LOOSE_PART && follows_ascii) ? MAY_END : INSIDE;
    }
    if (path->is_encoded && !is_percent && unit.code == '&') return ENDS;
    if (path->is_encoded && unit.code == '+') return MAY_END;
    const enum mark mark = mark_of_ascii(path, (char)unit.code);
    return mark == ENDS && is_percent ? MAY_END : mark;
}

/* Letters, digits and slashes are most of a path, and never end it. */
static void copy_plain_bytes(struct blm_reader *reader, struct path *path, size_t room) {
    const struct blm_text rest = blm_head(blm_from(reader->text, path->whole.end), room);
    char *to = reader->url + path->whole.size;
    size_t size = 0;
    for (; size < rest.size && (blm_byte_is(rest.at[size], BLM_BYTE_ALNUM) || rest.at[size] == '/');
         size++)
        to[size] = rest.at[size];
    if (size)
        path->solid = path->whole = (struct cut){path->whole.size + size, path->whole.end + size};
}

/* LEEF lets a log choose what stands between its fields. */
static bool is_before_field(struct blm_text text, struct blm_unit unit, size_t after) {
    return unit.code < 0x80 && blm_is_one_of((char)unit.code, "~!*$@") &&
           blm_starts_assignment(text, after);
}

static void note_doubt(struct path *path) {
    const size_t count = path->doubt_count;
    if (count < MOST_DOUBTS && (count == 0 || path->doubts[count - 1].size < path->solid.size))
        path->doubts[path->doubt_count++] = path->solid;
}

/* Percent escapes are copied as they are, since the blocklist has its own rules for them. */
static void read_path(struct blm_reader *reader, struct path *path) {
    const struct blm_text text = reader->text;
    while (path->whole.size < path->room) {
        copy_plain_bytes(reader, path, path->room - path->whole.size);
        const size_t at = path->whole.end;
        struct blm_unit unit = blm_unit_at(text, at);
        if (unit.code == BLM_NO_UNIT) return;
        if (blm_is_reference(text, at, unit)) {
            path->has_references = true;
            if (path->keeps_references) unit = blm_ampersand_at(text, at);
        }
        const char *from = text.at + at;
        char *to = reader->url + path->whole.size;
        const enum mark mark = is_before_field(text, unit, at + unit.size)
                                   ? MAY_END
                                   : mark_of(path, unit, *from, to[-1]);
        if (mark == ENDS || (mark == MAY_END && path->stops_at_doubt)) return;
        if (mark == MAY_END) note_doubt(path);
        if (unit.code == '(' || unit.code == '[') path->in_brackets = true;
        if (unit.code == ')' || unit.code == ']') path->in_brackets = false;
        if (*from == '%') memcpy(to, from, unit.size);
        path->whole.size += *from == '%' ? unit.size : blm_write_code(to, unit.code);
        path->whole.end += unit.size;
        if (mark == INSIDE) path->solid = path->whole;
    }
}

/* Where a URL is reported to stand. */
struct place {
    size_t start;
    size_t fixed_end; /* 0 unless the path stands apart from the host */
};

static void report_cut(struct blm_reader *reader, struct place place, struct cut cut) {
    blm_report(reader, BLOOMLINE_INDICATOR_URL, place.start,
               place.fixed_end ? place.fixed_end : cut.end,
               (struct blm_text){reader->url, cut.size});
    if (place.fixed_end) reader->line.room -= blm_min(cut.size, reader->line.room);
}

static void report_cuts(struct blm_reader *reader, struct place place, const struct path *path) {
    size_t last_size = 0;
    for (size_t i = 0; i < path->doubt_count + 2; i++) {
        const struct cut cut = i < path->doubt_count    ? path->doubts[i]
                               : i == path->doubt_count ? path->solid
                                                        : path->whole;
        if (cut.size > last_size) report_cut(reader, place, cut);
        last_size = cut.size;
    }
}

/* A URL can hold "&amp;" itself, so it is also read as if the log were not XML. */
static void take_path(struct blm_reader *reader, struct place place, struct path *path) {
    struct path literal = *path;
    read_path(reader, path);
    report_cuts(reader, place, path);
    if (!path->has_references) return;
    literal.keeps_references = true;
    read_path(reader, &literal);
    report_cuts(reader, place, &literal);
    if (literal.whole.end > path->whole.end) path->whole.end = literal.whole.end;
}

static struct path path_after(struct blm_text text, struct cut before) {
    enum { LONGEST_UNIT = 64 };
    return (struct path){.solid = before,
                         .whole = before,
                         .is_encoded = blm_starts_with(blm_from(text, before.end), "%"),
                         .room = BLM_INDICATOR_ROOM - LONGEST_UNIT};
}

/* Past the deepest nest a URL is read to its first doubt, if it overlaps no other such URL. */
static void take_nested_path(struct blm_reader *reader, struct place place, struct path *path) {
    const size_t start = path->whole.end;
    if (start >= reader->nest.end) reader->nest.count = 0;
    if (reader->nest.count < DEEPEST_NEST) {
        take_path(reader, place, path);
        reader->nest.count++;
        reader->nest.end = blm_max(reader->nest.end, path->whole.end);
        return;
    }
    reader->met_a_limit = true;
    if (start < reader->nest.extra_end) {
        report_cuts(reader, place, path);
        return;
    }
    path->stops_at_doubt = true;
    take_path(reader, place, path);
    reader->nest.extra_end = path->whole.end;
}

/* Returns its size. */
static size_t write_origin(char *to, struct blm_text scheme, const struct blm_host *host) {
    const bool is_ipv6 = host->kind == BLOOMLINE_INDICATOR_ADDRESS && blm_has(host->text, ':');
    char *at = to;
    if (scheme.size) at = mempcpy(mempcpy(at, scheme.at, scheme.size), "://", 3);
    if (is_ipv6) *at++ = '[';
    at = mempcpy(at, host->text.at, host->text.size);
    if (is_ipv6) *at++ = ']';
    return (size_t)(at - to);
}

static void take_url(struct blm_reader *reader, const struct blm_host *host, struct blm_text scheme,
                     size_t path_start) {
    const struct blm_text text = reader->text;
    const struct place place = {scheme.size ? (size_t)(scheme.at - text.at) : host->outer_start, 0};
    struct path path =
        path_after(text, (struct cut){write_origin(reader->url, scheme, host), path_start});
    const struct blm_unit first = blm_unit_at(text, path_start);
    size_t before = place.start;
    path.is_value = blm_skip_unit_back(text, &before, '=');
    if (first.code == '/' || first.code == '?')
        take_nested_path(reader, place, &path);
    else
        report_cuts(reader, place, &path);
}

/* ---- Paths that stand apart ---- */

static void join_path(struct blm_reader *reader, struct place place, struct cut origin) {
    struct path path = path_after(reader->text, origin);
    /* After a slash that stayed "%2F", an @ would start another host. */
    reader->url[path.whole.size++] = '/';
    path.whole.end += blm_unit_at(reader->text, origin.end).size;
    path.solid = path.whole;
    if (!reader->line.room) path.room = origin.size + SHORT;
    const size_t room = path.room;
    take_path(reader, place, &path);

    const struct cut stem = path.doubt_count ? path.doubts[0] : path.whole;
    if (path.has_references || stem.size >= room || memchr(reader->url, '?', stem.size)) return;
    const size_t next_field = blm_find_query_field(reader->text, stem.end);
    const size_t queries[] = {next_field,
                              reader->line.query == next_field ? 0 : reader->line.query};
    reader->url[stem.size] = '?';
    for (size_t i = 0; i < 2; i++) {
        if (!queries[i]) continue;
        path = path_after(reader->text, (struct cut){stem.size + 1, queries[i]});
        path.room = room;
        take_path(reader, place, &path);
    }
}

/* Zeros pad a decimal number in a log, but would make it octal in a URL. */
static bool is_padded_ipv4(const struct blm_host *host) {
    if (host->kind != BLOOMLINE_INDICATOR_ADDRESS || blm_has(host->text, ':')) return false;
    for (struct blm_text rest = host->text; rest.size > 1;
         rest = blm_from(rest, blm_find(rest, '.') + 1))
        if (rest.at[0] == '0' && rest.at[1] != '.') return true;
    return false;
}

static void join_paths(struct blm_reader *reader, const struct blm_host *host, size_t after_port,
                       bool is_url) {
    if (is_padded_ipv4(host) ||
        (reader->may_have_urls && !reader->may_have_urls(reader->screen, host)))
        return;
    struct blm_line *line = &reader->line;
    blm_find_paths(line, reader->text, host->end);
    const size_t origin_size = write_origin(reader->url, blm_text_of(""), host);
    for (size_t i = 0, joined = 0; i < line->path_count; i++) {
        const size_t start = line->paths[i];
        reader->met_a_limit |= !line->room;
        if (!line->room && (joined || start < after_port || start > after_port + NEAR)) continue;
        reader->has_further_path = joined++ || is_url;
        join_path(reader, (struct place){host->outer_start, after_port},
                  (struct cut){origin_size, start});
    }
}

void blm_report_host(struct blm_reader *reader, const struct blm_host *host) {
    const struct blm_text text = reader->text;
    const struct blm_text scheme = find_scheme(text, host->outer_start);
    const size_t after_port = skip_port(text, host->outer_end);
    size_t after_slash = after_port;
    const bool has_path = blm_skip_unit(text, &after_slash, '/');
    /* After an address, "/24" is more likely a prefix or a port than a path. */
    const bool is_url =
        scheme.size || (has_path && (host->kind == BLOOMLINE_INDICATOR_NAME ||
                                     !blm_is_digit(blm_unit_at(text, after_slash).code)));
    if (!is_url) blm_report(reader, host->kind, host->start, host->end, host->text);
    if (scheme.size || has_path) take_url(reader, host, scheme, after_port);
    if (!has_path) join_paths(reader, host, after_port, is_url);
}
