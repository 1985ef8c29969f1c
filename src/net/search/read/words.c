/* Cuts a word into tokens and IPv6 addresses. */
#include "net/search/read/log_reader.h"

void blm_reader_start(struct blm_reader *reader, struct blm_text text,
                      bloomline_indicator_callback *report, void *context) {
    memset(reader, 0, offsetof(struct blm_reader, url));
    reader->text = text;
    reader->report = report;
    reader->context = context;
}

static bool is_hyphen(char c) {
    return c == '-' || c == '_';
}

/* Drops about the first half of a token that has filled its room. */
static void make_room(struct blm_reader *reader, struct blm_token *token) {
    enum { HALF = BLM_TOKEN_ROOM / 2 };
    size_t cut = HALF;
    while (cut > HALF / 2 && !is_hyphen(token->text[cut])) cut--;
    /* What is cut in two must read as an address on neither side. */
    if (!is_hyphen(token->text[cut])) token->text[cut - 1] = token->text[cut] = 'x';
    blm_take_inner_addresses(reader, token, cut);
    token->size -= cut;
    token->lead = 0;
    memmove(token->text, token->text + cut, token->size);
    memmove(token->offsets, token->offsets + cut, (token->size + 1) * sizeof *token->offsets);
}

/* Two dots in a row end a token, as in "waiting...192.0.2.1". */
static size_t copy_plain_bytes(struct blm_text text, size_t at, struct blm_token *token) {
    size_t size = token->size;
    bool has_dot = false;
    const size_t end = blm_min(text.size, at + (BLM_TOKEN_ROOM - size));
    for (int last = size ? token->text[size - 1] : 0; at < end; at++) {
        const char c = text.at[at];
        if (!blm_byte_is(c, BLM_BYTE_NAME) || (last == '.') & (c == '.')) break;
        token->offsets[size] = at;
        token->text[size++] = c;
        has_dot |= c == '.';
        last = (unsigned char)c;
    }
    token->has_dot |= has_dot;
    token->offsets[token->size = size] = at;
    return at;
}

static void append_code(struct blm_token *token, int32_t code, size_t at) {
    const size_t size = blm_write_code(token->text + token->size, code);
    for (size_t i = 0; i < size; i++) token->offsets[token->size++] = at;
}

/* Returns its end. */
static size_t read_token(struct blm_reader *reader, size_t at, struct blm_token *token) {
    token->size = 0;
    token->has_dot = token->has_loose_parts = false;
    for (;;) {
        at = copy_plain_bytes(reader->text, at, token);
        const struct blm_unit unit = blm_unit_at(reader->text, at);
        const enum blm_role role = blm_role_of(unit.code);
        if (blm_ends_token(role)) return at;
        if (unit.code == '.' && token->size && token->text[token->size - 1] == '.') return at;
        if (token->size + 4 > BLM_TOKEN_ROOM) make_room(reader, token);
        token->has_dot |= unit.code == '.';
        token->has_loose_parts |= role == BLM_LOOSE_PART;
        append_code(token, unit.code, at);
        at += unit.size;
    }
}

/* Where the token's end could be the first group of an IPv6 address; SIZE_MAX if it could not. */
static size_t find_first_group(const struct blm_token *token) {
    size_t start = token->size;
    while (start && token->size - start < 4 && blm_hex_value(token->text[start - 1]) >= 0) start--;
    if (start == 0) return 0;
    const char before = token->text[start - 1];
    const bool is_bounded = is_hyphen(before) || (before & 0x80 && token->has_loose_parts) ||
                            (before == '.' && start == 1);
    return is_bounded && !memchr(token->text, '.', start - 1) ? start : SIZE_MAX;
}

struct word {
    size_t at;
    /* Past the start of a chain such as a MAC address, whose last eight groups are no address. */
    bool in_chain;
    size_t lead;            /* for a token that starts here */
    size_t after_file_name; /* the place after the last "a.b:" */
    size_t joined_end;      /* of the last name that went on past its first token */
};

static bool try_ipv6(struct blm_reader *reader, struct word *word, size_t start) {
    const size_t end = blm_take_ipv6(reader, start, start && start == word->after_file_name);
    word->in_chain = true;
    if (end) word->at = end;
    return end;
}

/* Adds the tokens that wide dots and unseen characters join to this one, and takes the whole. Each
 * is also taken alone, since a wide dot ends a sentence too. Returns where it stopped. */
static size_t take_joined(struct blm_reader *reader, struct blm_token *token, size_t at) {
    const size_t first_size = token->size;
    size_t size = first_size; /* without the joiners at its end */
    size_t end = at;
    for (struct blm_unit unit; token->size + 4 <= BLM_TOKEN_ROOM; at += unit.size) {
        unit = blm_unit_at(reader->text, at);
        const enum blm_role role = blm_role_of(unit.code);
        const int32_t code = role == BLM_WIDE_DOT ? '.' : unit.code;
        if (role == BLM_SEPARATOR || (code == '.' && token->text[token->size - 1] == '.')) break;
        append_code(token, code, at);
        if (blm_ends_token(role) || code == '.') continue;
        size = token->size;
        end = at + unit.size;
    }
    token->offsets[token->size = size] = end;
    if (size > first_size) blm_take_whole_token(reader, token);
    return at;
}

static void step_over_token(struct blm_reader *reader, struct word *word) {
    struct blm_token token;
    token.lead = word->lead;
    const size_t end = read_token(reader, word->at, &token);
    size_t after_colon = end;
    const size_t group =
        blm_skip_unit(reader->text, &after_colon, ':') ? find_first_group(&token) : SIZE_MAX;
    word->in_chain &= group == 0;
    word->at = after_colon;
    word->lead = 0;
    if (group != SIZE_MAX && !word->in_chain && try_ipv6(reader, word, token.offsets[group]))
        return;
    if (token.has_dot && after_colon > end) word->after_file_name = after_colon;
    blm_take_token(reader, &token);
    const enum blm_role next = blm_role_of(blm_unit_at(reader->text, end).code);
    if ((next == BLM_WIDE_DOT || next == BLM_UNSEEN) && end >= word->joined_end)
        word->joined_end = take_joined(reader, &token, end);
}

/* In "C:\temp\new.example" no "\n" was meant. */
static size_t letters_of_escape(const char *spelling, size_t size) {
    size_t letters = 0;
    while (letters < size && blm_byte_is(spelling[size - 1 - letters], BLM_BYTE_ALNUM)) letters++;
    return letters < size && spelling[size - 1 - letters] == '\\' ? letters : 0;
}

static void step_over_separator(struct blm_reader *reader, struct word *word,
                                struct blm_unit unit) {
    word->lead = 0;
    if (unit.code == ':' && !word->in_chain &&
        blm_unit_at(reader->text, word->at + unit.size).code == ':' &&
        try_ipv6(reader, word, word->at))
        return;
    word->in_chain &= unit.code == ':';
    word->lead = letters_of_escape(reader->text.at + word->at, unit.size);
    word->at += unit.size;
}

void blm_read_word(struct blm_reader *reader, size_t at) {
    const struct blm_text text = reader->text;
    if (at < reader->done) return;
    while (at > reader->done && blm_byte_is(text.at[at - 1], BLM_BYTE_WORD)) at--;
    struct word word = {.at = at};
    const size_t counted_end =
        at && text.at[at - 1] == '(' ? blm_take_counted_name(reader, at - 1) : 0;
    if (counted_end) {
        reader->done = counted_end;
        return;
    }
    while (word.at < text.size && blm_byte_is(text.at[word.at], BLM_BYTE_WORD) &&
           !reader->stopped) {
        const struct blm_unit unit = blm_unit_at(text, word.at);
        if (blm_ends_token(blm_role_of(unit.code)))
            step_over_separator(reader, &word, unit);
        else
            step_over_token(reader, &word);
    }
    reader->done = word.at;
}
