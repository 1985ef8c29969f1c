/* Finds the host and the path in a text. */
#include "net/blocklist/canonical.h"

#include "net/blocklist/canonical_plain.h"
#include "net/blocklist/percent.h"

static size_t skip_slashes(struct blm_text text, size_t at, size_t *slashes) {
    for (*slashes = 0; at < text.size && blm_is_one_of(text.at[at], "/\\\t\n\r"); at++)
        *slashes += !blm_is_dropped_from_urls(text.at[at]);
    return at;
}

size_t blm_scheme_size(struct blm_text text) {
    size_t slashes;
    size_t end = skip_slashes(text, 0, &slashes);
    if (slashes) return slashes >= 2 ? end : 0;
    if (text.size == 0 || !blm_is_letter(text.at[0])) return 0;
    while (end < text.size && (blm_is_letter(text.at[end]) || blm_is_digit(text.at[end]) ||
                               blm_is_one_of(text.at[end], "+-\t\n\r")))
        end++;
    if (end == text.size || text.at[end] != ':') return 0;
    const struct blm_text scheme = blm_head(text, end);
    end = skip_slashes(text, end + 1, &slashes);
    /* Browsers forgive these two their slashes; in "name:80" there is no scheme. */
    return slashes || blm_equals(scheme, "http") || blm_equals(scheme, "https") ? end : 0;
}

struct authority {
    char text[BLM_HOST_ROOM];
    size_t size;
};

static struct blm_text without_port(const struct authority *authority) {
    const struct blm_text text = {authority->text, authority->size};
    const size_t colon = blm_find_last(text, ':');
    const struct blm_text host = blm_head(text, colon), port = blm_from(text, colon + 1);
    const bool is_bare_ipv6 = blm_has(host, ':') && host.at[host.size - 1] != ']';
    return is_bare_ipv6 || blm_leading_digits(port) < port.size ? text : host;
}

/* Padding, before the name or in the port, must not push the name's end out. */
static void append_to_authority(struct authority *authority, int c) {
    enum { DROPPED = BLM_HOST_ROOM / 4, KEPT = BLM_HOST_ROOM - DROPPED };
    if (c == '.' && authority->size && authority->text[authority->size - 1] == '.') return;
    if (authority->size == BLM_HOST_ROOM) {
        const bool ends_in_long_port = without_port(authority).size < KEPT;
        if (!ends_in_long_port) memmove(authority->text, authority->text + DROPPED, KEPT);
        authority->size = KEPT;
    }
    authority->text[authority->size++] = (char)c;
}

static bool ends_authority(int c) {
    return c == '/' || c == '?' || c == '\\' || c == BLM_END_OF_TEXT;
}

/* Before decoding, as browsers do: in "good%2F@evil/" the host is evil. */
static struct blm_text without_credentials(struct blm_text text) {
    const struct blm_text authority = blm_head(text, blm_find_any(text, "/?\\"));
    const size_t at_sign = blm_find_last(authority, '@');
    return at_sign < authority.size ? blm_from(text, at_sign + 1) : text;
}

static struct blm_text without_fragment(struct blm_text text) {
    return blm_head(text, blm_find(text, '#'));
}

static void append_path(struct blm_canonical *out, struct blm_text path) {
    if (blm_append_plain_path(out, path)) return;
    struct blm_decoder decoder;
    blm_decoder_start(&decoder, without_fragment(path));
    blm_append_path(out, &decoder, '/');
}

/* The text starts after its scheme, if it has one. */
static void canonicalize_odd_url(struct blm_canonical *out, struct blm_text text, bool has_scheme,
                                 unsigned flags) {
    struct blm_decoder decoder;
    blm_decoder_start(&decoder, without_credentials(without_fragment(text)));
    struct authority authority;
    authority.size = 0;
    int c;
    while (!ends_authority(c = blm_decode(&decoder))) {
        if (c == '@')
            authority.size = 0;
        else
            append_to_authority(&authority, c);
    }
    const bool is_url = has_scheme || c != BLM_END_OF_TEXT;
    blm_set_host(out, without_port(&authority), is_url ? flags : flags | BLM_HOST_DECIMAL);
    if (is_url && !(flags & BLM_SKIP_PATH)) blm_append_path(out, &decoder, c);
}

/* As blm_scheme_size, but 0 for all but the two usual spellings. */
BLM_INLINE size_t usual_scheme_size(struct blm_text text) {
    if (text.size < 8 || memcmp(text.at, "http", 4) != 0) return 0;
    const size_t colon = 4 + (text.at[4] == 's');
    return memcmp(text.at + colon, "://", 3) == 0 ? colon + 3 : 0;
}

BLM_INLINE bool canonicalize_plain_url(struct blm_canonical *out, struct blm_text text,
                                       size_t scheme_size, unsigned flags) {
    text = blm_from(text, scheme_size);
    if (!blm_take_plain_host(out, &text)) return false;
    if ((scheme_size || text.size) && !(flags & BLM_SKIP_PATH))
        append_path(out, text.size ? text : blm_text_of("/"));
    return true;
}

bool blm_is_several_fields(struct blm_text text) {
    if (blm_scheme_size(text)) return false;
    const struct blm_text authority = blm_head(text, blm_find_any(text, "/?#\\"));
    return blm_has_any(authority, " \t\",");
}

static void canonicalize_url(struct blm_canonical *out, struct blm_text text, unsigned flags) {
    if (canonicalize_plain_url(out, text, usual_scheme_size(text), flags)) return;
    const size_t scheme_size = blm_scheme_size(text);
    if (scheme_size && canonicalize_plain_url(out, text, scheme_size, flags)) return;
    if (flags & BLM_ONE_FIELD && blm_is_several_fields(text))
        *out = (struct blm_canonical){.text = out->text};
    else
        canonicalize_odd_url(out, blm_from(text, scheme_size), scheme_size, flags);
}

static void start_form(struct blm_canonical *out, char *room) {
    out->text = room;
    out->host_dots = 0;
    out->host_is_international = false;
}

/* Nothing that blm_unwrap removes starts or ends with such a byte. */
BLM_INLINE bool is_unwrapped(struct blm_text text) {
    return text.size && (int8_t)text.at[0] > '"' && (int8_t)text.at[text.size - 1] > '"';
}

void blm_canonicalize_text_as(struct blm_canonical *out, char *room, struct blm_text text,
                              unsigned flags) {
    start_form(out, room);
    canonicalize_url(out, is_unwrapped(text) ? text : blm_unwrap(text), flags);
}

/* A DNS label may hold any byte, so here no slash or '@' ends the name. */
static void canonicalize_odd_host(struct blm_canonical *out, struct blm_text host, unsigned flags) {
    struct blm_decoder decoder;
    blm_decoder_start(&decoder, host);
    struct authority authority;
    authority.size = 0;
    for (int c; (c = blm_decode(&decoder)) != BLM_END_OF_TEXT;) append_to_authority(&authority, c);
    out->host_dots = 0;
    blm_set_host(out, without_port(&authority), flags);
}

void blm_canonicalize_target_as(struct blm_canonical *out, char *room, struct blm_text host,
                                struct blm_text path, unsigned flags) {
    start_form(out, room);
    struct blm_text rest = host = blm_trim(host);
    if (!blm_take_plain_host(out, &rest) || rest.size) {
        if (!path.at && blm_has(host, ':') && blm_scheme_size(host)) {
            canonicalize_url(out, host, flags);
            return;
        }
        canonicalize_odd_host(out, host, flags);
    }
    if (path.at && !(flags & BLM_SKIP_PATH)) append_path(out, blm_trim(path));
}
