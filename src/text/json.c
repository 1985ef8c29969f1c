#include "text/json.h"

#include "text/byte_mask.h"

/* ---- Passing over values. Each moves *at to what follows, or to the fault. ---- */

BLM_INLINE bool is_space(char c) {
    return c <= ' ' && (c == ' ' || c == '\n' || c == '\t' || c == '\r');
}

BLM_INLINE const char *skip_space(const char *at, const char *end) {
    while (__builtin_expect(is_space(*at), 0) && at < end) at++;
    return at;
}

BLM_INLINE bool pass_char(const char **at, const char *end, char wanted) {
    if (**at != wanted) *at = skip_space(*at, end);
    if (*at == end || **at != wanted) return false;
    ++*at;
    return true;
}

BLM_INLINE bool pass_string(const char **at, const char *end) {
    if (!pass_char(at, end, '"')) return false;
    for (const char *next = *at;; next += 2) {
        next = blm_find_in_line(next, '"', '\\');
        if (__builtin_expect(*next == '"' && next < end, 1)) {
            *at = next + 1;
            return true;
        }
        if (next + 1 >= end || *next == '\n' || next[1] == '\n') return false;
    }
}

/* Any word passes, since programs write NaN and Infinity too. */
BLM_INLINE bool is_in_word(char c) {
    return blm_is_digit(c) || blm_is_letter(c) || c == '.' || c == '-' || c == '+';
}

static bool pass_container(const char **at, const char *end, size_t depth);

/* NOLINTBEGIN(misc-no-recursion): BLM_JSON_DEEPEST bounds it */
BLM_INLINE bool pass_value(const char **at, const char *end, size_t depth) {
    const char *start = *at = skip_space(*at, end);
    if (start == end) return false;
    if (*start == '"') return pass_string(at, end);
    if (*start == '{' || *start == '[') return pass_container(at, end, depth + 1);
    while (*at < end && is_in_word(**at)) ++*at;
    return *at > start;
}

static bool pass_container(const char **at, const char *end, size_t depth) {
    if (depth > BLM_JSON_DEEPEST) return false;
    const char closer = *(*at)++ == '{' ? '}' : ']';
    if (pass_char(at, end, closer)) return true;
    do {
        if (closer == '}' && !(pass_string(at, end) && pass_char(at, end, ':'))) return false;
        if (!pass_value(at, end, depth)) return false;
    } while (pass_char(at, end, ','));
    return pass_char(at, end, closer);
}
/* NOLINTEND(misc-no-recursion) */

BLM_INLINE struct blm_text between(const char *start, const char *end) {
    return (struct blm_text){start, (size_t)(end - start)};
}

struct blm_text blm_json_take(struct blm_text *text) {
    const char *end = text->at + text->size, *start = skip_space(text->at, end), *at = start;
    const bool is_good = pass_value(&at, end, 0);
    *text = between(is_good ? skip_space(at, end) : at, end);
    return between(start, is_good ? at : start);
}

bool blm_json_starts(struct blm_text text) {
    text = blm_trim(text);
    const struct blm_text inside = blm_trim(blm_from(text, 1));
    if (blm_json_is(text, '[')) return !inside.size || blm_is_one_of(inside.at[0], "{[]\"");
    return blm_json_is(text, '{') && (!inside.size || blm_is_one_of(inside.at[0], "\"}"));
}

/* ---- Items ---- */

/* Checks the item that it gives. If there is none, the item's value starts where that ended. */
BLM_INLINE bool next_item(struct blm_text container, struct blm_json_item *item) {
    const char *end = container.at + container.size;
    const char *at = item->value.at ? item->value.at + item->value.size : container.at + 1;
    const bool may_have_more = !item->value.at || pass_char(&at, end, ',');
    item->value = between(at, at);
    if (!may_have_more) return false;
    if (container.at[0] == '{') {
        const char *name = at = skip_space(at, end);
        if (!pass_string(&at, end)) return false;
        item->name = between(name, at);
        if (!pass_char(&at, end, ':')) return false;
    }
    const char *value = at = skip_space(at, end);
    if (!pass_value(&at, end, 1)) return false;
    item->value = between(value, at);
    return true;
}

static bool is_container(struct blm_text value) {
    return blm_json_is(value, '{') || blm_json_is(value, '[');
}

bool blm_json_next(struct blm_text container, struct blm_json_item *item) {
    return is_container(container) && next_item(container, item);
}

struct blm_text blm_json_member(struct blm_text object, const char *name) {
    for (struct blm_json_item item = {0}; blm_json_next(object, &item);)
        if (blm_json_equals(item.name, name)) return item.value;
    return blm_text_of("");
}

/* ---- Strings ---- */

static int code_unit(const char *at) {
    int unit = at[0] == '\\' && at[1] == 'u' ? 0 : -1;
    for (size_t i = 2; i < 6 && unit >= 0; i++)
        unit = blm_hex_value(at[i]) < 0 ? -1 : unit * 16 + blm_hex_value(at[i]);
    return unit;
}

static char *put_utf8(char *to, unsigned code) {
    static const uint8_t leads[] = {0, 0xC0, 0xE0, 0xF0};
    unsigned more = (unsigned)((code >= 0x80) + (code >= 0x800) + (code >= 0x10000));
    *to++ = (char)(leads[more] | code >> 6 * more);
    while (more--) *to++ = (char)(0x80 | (code >> 6 * more & 0x3F));
    return to;
}

static const char *decode_escape(const char *at, char **to) {
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = memchr(letters, at[1], sizeof letters - 1);
    if (letter) {
        *(*to)++ = meanings[letter - letters];
        return at + 2;
    }
    const int unit = code_unit(at);
    if (unit < 0) return NULL;
    const int low = unit >> 10 == 0xD800 >> 10 ? code_unit(at + 6) : 0;
    const bool is_pair = low > 0 && low >> 10 == 0xDC00 >> 10;
    *to = put_utf8(*to,
                   (unsigned)(is_pair ? 0x10000 + ((unit & 0x3FF) << 10) + (low & 0x3FF) : unit));
    return at + (is_pair ? 12 : 6);
}

BLM_INLINE bool has_escapes(struct blm_text string) {
    return *blm_find_in_line(string.at + 1, '"', '\\') == '\\';
}

struct blm_text blm_json_text(struct blm_text value, char *room) {
    if (!value.size || is_container(value)) return (struct blm_text){0};
    if (value.at[0] != '"') return value;
    const char *at = value.at + 1, *close = value.at + value.size - 1;
    if (!has_escapes(value)) return between(at, close);
    char *to = room;
    while (at && at < close) {
        if (*at == '\\')
            at = decode_escape(at, &to);
        else
            *to++ = *at++;
    }
    return at ? between(room, to) : (struct blm_text){0};
}

enum likeness { UNLIKE, LIKE_BUT_FOR_CASE, LIKE };

BLM_INLINE enum likeness compare(struct blm_text string, const char *wanted) {
    if (string.size > 2 && string.at[1] != '\\' && blm_lower(string.at[1]) != blm_lower(*wanted))
        return UNLIKE;
    char room[1024];
    struct blm_text text = {string.at + 1, string.size - 2};
    if (has_escapes(string) && string.size <= sizeof room) text = blm_json_text(string, room);
    if (!text.at || !blm_starts_with(text, wanted) || text.size != strlen(wanted)) return UNLIKE;
    return memcmp(text.at, wanted, text.size) == 0 ? LIKE : LIKE_BUT_FOR_CASE;
}

bool blm_json_equals(struct blm_text value, const char *string) {
    return blm_json_is(value, '"') && compare(value, string) != UNLIKE;
}

/* ---- The chosen keys. Sets of them are masks, by their places in the choice. ---- */

struct matches {
    unsigned found, exact;
    struct blm_text values[BLM_MOST_COLUMNS];
};

static bool holds_objects(struct blm_text value) {
    if (blm_json_is(value, '[')) value = blm_trim(blm_from(value, 1));
    return blm_json_is(value, '{');
}

/* Returns where the members end. */
static const char *match_members(struct matches *matches, const struct blm_choice *choice,
                                 struct blm_text object, unsigned wanted) {
    struct blm_json_item item = {0};
    while (next_item(object, &item)) {
        for (unsigned left = wanted; left; left &= left - 1) {
            const unsigned i = (unsigned)__builtin_ctz(left);
            const enum likeness likeness = compare(item.name, choice->names[i]);
            if (likeness == UNLIKE || (likeness < LIKE && matches->exact >> i & 1) ||
                holds_objects(item.value))
                continue;
            matches->values[i] = item.value;
            matches->found |= 1U << i;
            matches->exact |= (unsigned)(likeness == LIKE) << i;
        }
    }
    return item.value.at;
}

static bool is_null(struct blm_text value) {
    return blm_equals(value, "null");
}

static bool is_ambiguous(const struct matches *matches) {
    size_t count = 0, arrays = 0;
    for (unsigned left = matches->found; left; left &= left - 1) {
        count += !is_null(matches->values[__builtin_ctz(left)]);
        arrays += blm_json_is(matches->values[__builtin_ctz(left)], '[');
    }
    return count > 1 && arrays < count;
}

static void visit(struct blm_json_search *search, size_t name, struct blm_text value) {
    search->found_count++;
    if (!blm_json_is(value, '[')) {
        if (!is_null(value)) search->visit(search->context, name, value);
        return;
    }
    search->found_array = true;
    for (struct blm_json_item item = {0}; blm_json_next(value, &item);)
        if (!is_null(item.value)) search->visit(search->context, name, item.value);
}

/* Most objects have the key themselves, so the pass that looks for it is also the check. */
/* NOLINTNEXTLINE(misc-no-recursion): BLM_JSON_DEEPEST bounds it */
static enum blm_json_outcome search_in(struct blm_json_search *search, struct blm_text container,
                                       unsigned wanted) {
    const bool is_object = container.at[0] == '{';
    const char *end = container.at + container.size;
    struct matches matches;
    matches.found = matches.exact = 0;
    const char *at = match_members(&matches, search->choice, container, is_object ? wanted : 0);
    if (!pass_char(&at, end, is_object ? '}' : ']') || at != end) return BLM_JSON_BAD;
    if (!search->choice->together && is_ambiguous(&matches)) return BLM_JSON_AMBIGUOUS;
    for (unsigned left = matches.found; left; left &= left - 1)
        visit(search, (size_t)__builtin_ctz(left), matches.values[__builtin_ctz(left)]);
    if (matches.found && !search->every_depth)
        wanted = search->choice->together ? wanted & ~matches.found : 0;
    enum blm_json_outcome outcome = BLM_JSON_SEARCHED;
    for (struct blm_json_item item = {0}; wanted && !outcome && blm_json_next(container, &item);)
        if (is_container(item.value)) outcome = search_in(search, item.value, wanted);
    return outcome;
}

enum blm_json_outcome blm_json_search(struct blm_json_search *search, struct blm_text text) {
    text = blm_trim(text);
    return is_container(text) ? search_in(search, text, (1U << search->choice->count) - 1)
                              : BLM_JSON_BAD;
}

/* ---- Splitting. What is wrong within a record stays, for the search to find. ---- */

size_t blm_json_split(struct blm_json_splitter *splitter, char *text, size_t size) {
    struct blm_json_splitter state = *splitter;
    char *to = text;
    for (size_t i = 0; i < size; i++) {
        char c = text[i];
        if (state.in_string) {
            state.in_string = state.in_escape || c != '"';
            state.in_escape = !state.in_escape && c == '\\';
            *to++ = c;
            continue;
        }
        /* One space stays after a word, lest two become one. */
        if (is_space(c) && !state.after_word && (state.depth || state.in_array || !state.has_text))
            continue;
        state.after_word = is_in_word(c);
        state.in_string = c == '"';
        if (state.depth == 0 && c == '[' && !state.in_array) {
            state.had_array = state.in_array = true;
            continue;
        }
        if (state.depth == 0 && (is_space(c) || (state.in_array && (c == ',' || c == ']')))) {
            state.in_array &= c != ']';
            if (state.has_text) *to++ = '\n';
            state.has_text = false;
            continue;
        }
        state.depth += c == '{' || c == '[';
        state.depth -= state.depth && (c == '}' || c == ']');
        state.has_text |= (unsigned char)c < 0x80; /* and not of a BOM */
        if (is_space(c)) c = ' ';
        *to++ = c;
    }
    *splitter = state;
    return (size_t)(to - text);
}
