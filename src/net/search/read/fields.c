/* Many logs keep a request's host, its path and its query in fields of their own, in any order and
 * with others between:
 *
 *     Zeek           bad.example TAB /path
 *     CEF            request=/path act=allow dhost=bad.example
 *     web servers    bad.example 192.0.2.1 - - [...] "GET /path HTTP/1.1"
 *     W3C            bad.example 80 /path id=1
 */
#include "net/search/read/log_reader.h"

/* Bounds keep the time for each field constant. */
enum { LONGEST_GAP = 6, LONGEST_KEY = 24 };

static bool is_mark(struct blm_unit unit, const char *marks) {
    return unit.code > 0 && unit.code < 0x80 && blm_is_one_of((char)unit.code, marks);
}

/* ---- Keys and queries ---- */

static struct blm_text key_at(struct blm_text text, size_t at) {
    struct blm_text key = {text.at + at, 0};
    while (key.size < blm_min(text.size - at, LONGEST_KEY) &&
           blm_byte_is(key.at[key.size], BLM_BYTE_NAME))
        key.size++;
    return key;
}

bool blm_starts_assignment(struct blm_text text, size_t at) {
    const size_t size = key_at(text, at).size;
    return size && blm_unit_at(text, at + size).code == '=';
}

static size_t skip_gap(struct blm_text text, size_t at, const char *marks) {
    for (size_t i = 0; i < LONGEST_GAP && is_mark(blm_unit_at(text, at), marks); i++)
        at += blm_unit_at(text, at).size;
    return at;
}

static bool names_query(struct blm_text key) {
    char lower[LONGEST_KEY + 1] = "";
    for (size_t i = 0; i < key.size; i++) lower[i] = blm_lower(key.at[i]);
    return strstr(lower, "query") || strcmp(lower, "args") == 0;
}

size_t blm_find_query_field(struct blm_text text, size_t path_end) {
    size_t at = skip_gap(text, path_end, "\t ,\"|^");
    if (at == path_end) return 0;
    const struct blm_text key = key_at(text, at);
    const size_t value = skip_gap(text, at + key.size, " :=\"");
    const bool is_named = names_query(key) && value > at + key.size;
    if (is_named) at = value;
    const bool has_mark = blm_skip_unit(text, &at, '?');
    return is_named || has_mark || blm_starts_assignment(text, at) ? at : 0;
}

/* A field whose key says so, or else one of a table's that looks like one. */
static size_t find_any_query(struct blm_text text, size_t start) {
    struct blm_text rest = blm_from(text, start);
    const char *word = memmem(rest.at, rest.size, "uery", 4);
    if (word) {
        size_t at = (size_t)(word - text.at);
        at = skip_gap(text, at + key_at(text, at).size, " :=\"");
        blm_skip_unit(text, &at, '?');
        if (blm_starts_assignment(text, at)) return at;
    }
    while ((rest = blm_from(rest, blm_find(rest, '\t') + 1)).size)
        if (blm_starts_assignment(rest, 0)) return (size_t)(rest.at - text.at);
    return 0;
}

/* ---- Paths ---- */

/* The slash in "text/html", "../a", "[::1]/a" or "http://" starts none. */
static bool starts_path(struct blm_text line, int32_t before, size_t after_slash) {
    if (before == ':') return blm_unit_at(line, after_slash).code != '/';
    if (before >= 0x80) return blm_ends_token(blm_role_of(before));
    return blm_is_space((char)before) || blm_is_one_of((char)before, "\"'`=,;|^~([{>");
}

static bool find_next_path(struct blm_line *line, struct blm_text text) {
    text.size = line->end;
    while (line->searched < line->end) {
        const size_t at = line->searched;
        const int32_t before = line->last_code;
        const struct blm_unit unit = blm_unit_at(text, at);
        line->searched += unit.size;
        line->last_code = unit.code;
        if (unit.code != '/' || !starts_path(text, before, line->searched)) continue;
        if (line->path_count == BLM_NEAREST_PATHS)
            memmove(line->paths, line->paths + 1, --line->path_count * sizeof *line->paths);
        line->paths[line->path_count++] = at;
        return true;
    }
    return false;
}

static void enter_line(struct blm_line *line, struct blm_text text, size_t at) {
    enum { ROOM_OF_ANY_LINE = 256 << 10, ROOM_A_BYTE = 8 };
    const size_t feed = blm_find_last(blm_head(text, at), '\n');
    const size_t start = feed < at ? feed + 1 : 0, end = at + blm_find(blm_from(text, at), '\n');
    *line = (struct blm_line){.end = end,
                              .searched = start,
                              .last_code = '\n',
                              .query = find_any_query(blm_head(text, end), start),
                              .room = ROOM_OF_ANY_LINE + ROOM_A_BYTE * (end - start)};
}

void blm_find_paths(struct blm_line *line, struct blm_text text, size_t host_end) {
    if (host_end > line->end) enter_line(line, text, host_end);
    enum { AFTER = BLM_NEAREST_PATHS / 2 };
    while (line->path_count < AFTER || line->paths[line->path_count - AFTER] < host_end)
        if (!find_next_path(line, text)) return;
}
