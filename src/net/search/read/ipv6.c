/* Finds where an IPv6 address ends, among the colons and dots that logs put after one. */
#include "net/blocklist/address.h"
#include "net/search/read/log_reader.h"

enum { ROOM = 64, LONGEST_ZONE = 64 };

/* Hexadecimal digits, colons and dots. */
struct run {
    size_t size;
    char text[ROOM];
    size_t offsets[ROOM + 1];
};

static struct blm_text text_of(const struct run *run) {
    return (struct blm_text){run->text, run->size};
}

static void drop_last_group(struct run *run) {
    while (run->size && blm_hex_value(run->text[run->size - 1]) >= 0) run->size--;
    if (run->size) run->size--;
}

static bool ends_with(const struct run *run, const char *end) {
    return run->size >= strlen(end) &&
           blm_equals(blm_from(text_of(run), run->size - strlen(end)), end);
}

/* False if it is too long, or has too few colons. */
static bool read_run(struct blm_text text, size_t at, struct run *run) {
    size_t colons = 0;
    bool is_unescaped = false;
    struct blm_unit unit;
    for (run->size = 0;; at += unit.size) {
        run->offsets[run->size] = at;
        unit = blm_unit_at(text, at);
        /* "%41" after a plain address is a zone. */
        if (unit.size > 1 && is_unescaped && text.at[at] == '%') return colons >= 2;
        if (unit.code == '.' ? ends_with(run, ".")
                             : unit.code != ':' && blm_hex_value(unit.code) < 0)
            break;
        if (run->size == ROOM) return false;
        colons += unit.code == ':';
        is_unescaped |= unit.code == ':' && unit.size == 1;
        run->text[run->size++] = (char)unit.code;
    }
    /* The run has eaten into a word, as in "::1.domain" or "Face::draw". */
    if (blm_is_letter(unit.code)) drop_last_group(run);
    return colons >= 2;
}

/* Cuts the run to the address in it. "::" alone is more often C++ or a wildcard than a peer. */
static bool cut_to_address(struct run *run) {
    if (ends_with(run, ".") || ends_with(run, ":::") ||
        (ends_with(run, ":") && !ends_with(run, "::")))
        run->size--;
    blm_u128 address;
    if (blm_parse_ipv6(text_of(run), &address)) return run->size > 2;
    const struct blm_text whole = text_of(run);
    drop_last_group(run);
    const int port = blm_small_number(blm_from(whole, run->size + 1));
    return port >= 0 && port <= 65535 && run->size > 2 && blm_parse_ipv6(text_of(run), &address);
}

static size_t skip_zone(struct blm_text text, size_t at) {
    if (at == text.size || text.at[at] != '%') return at;
    const size_t most = blm_min(text.size, at + LONGEST_ZONE);
    do at++;
    while (at < most && blm_byte_is(text.at[at], BLM_BYTE_NAME));
    return at;
}

/* Returns its end; 0 if there is none. */
static size_t take_run(struct blm_reader *reader, struct run *run) {
    if (!cut_to_address(run)) return 0;
    const size_t start = run->offsets[0], end = run->offsets[run->size];
    struct blm_host host = {text_of(run), BLOOMLINE_INDICATOR_ADDRESS, start, end, start, end};

    size_t before = start, after = end;
    if (blm_skip_unit_back(reader->text, &before, '[')) {
        if (blm_unit_at(reader->text, after).code != ']') after = skip_zone(reader->text, after);
        if (blm_skip_unit(reader->text, &after, ']')) {
            host.outer_start = before;
            host.outer_end = after;
        }
    }
    blm_report_host(reader, &host);
    return end;
}

/* Addresses in use start with 2xxx, or from fc00 on. */
static bool starts_as_usual(struct blm_text text) {
    return text.size > 4 && blm_find(text, ':') == 4 &&
           (text.at[0] == '2' || (blm_lower(text.at[0]) == 'f' && blm_hex_value(text.at[1]) >= 12));
}

/* The first groups may be a line's number, a time, or the end of an interface's name, as in
 * "access.log:17:2001:db8::1". Returns where the address would then start; or else 0. */
static size_t find_later_start(const struct run *run, bool may_follow_file_name) {
    enum { MOST_GROUPS = 3 };
    struct blm_text rest = text_of(run);
    if (starts_as_usual(rest) && !(may_follow_file_name && blm_leading_digits(rest) == 4)) return 0;
    for (size_t i = 0; i < MOST_GROUPS && rest.size && rest.at[0] != ':'; i++) {
        rest = blm_from(rest, blm_find(rest, ':') + 1);
        if (starts_as_usual(rest)) return run->offsets[run->size - rest.size];
    }
    return 0;
}

size_t blm_take_ipv6(struct blm_reader *reader, size_t at, bool may_follow_file_name) {
    struct run run;
    if (!read_run(reader->text, at, &run)) return 0;
    const size_t later = find_later_start(&run, may_follow_file_name);
    reader->has_reading = false;
    const size_t end = take_run(reader, &run);
    if (!later || !read_run(reader->text, later, &run)) return end;
    return blm_max(take_run(reader, &run), end);
}
