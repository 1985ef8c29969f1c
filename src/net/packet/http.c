/* The hosts and paths of the HTTP/1 requests that start in a segment (RFC 9112).
 * Only whole lines count: a name cut short could be another, listed name. */
#include "net/packet/fields.h"

enum { SHORTEST_METHOD = 3, LONGEST_METHOD = 20 };

/* A request has one Host. Servers differ on which of several they obey, so a few are read. */
enum { MOST_HOSTS = 4 };

struct request {
    struct blm_cursor authority; /* from the request line: CONNECT, or a URL sent to a proxy */
    struct blm_cursor path;
};

static bool is_blank(uint8_t byte) {
    return byte == ' ' || byte == '\t' || byte == '\r';
}

static struct blm_cursor trimmed(struct blm_cursor text) {
    while (text.left && is_blank(text.at[0])) blm_take(&text, 1);
    while (text.left && is_blank(text.at[text.left - 1])) text.left--;
    return text;
}

static bool take_line(struct blm_cursor *rest, struct blm_cursor *line) {
    const uint8_t *end = memchr(rest->at, '\n', rest->left);
    if (!end) return false;
    *line = trimmed((struct blm_cursor){rest->at, (size_t)(end - rest->at)});
    blm_take(rest, (size_t)(end - rest->at) + 1);
    return true;
}

/* `prefix` is in lower case. */
BLM_INLINE bool take_prefix(struct blm_cursor *text, const char *prefix) {
    const size_t size = strlen(prefix);
    if (text->left < size) return false;
    for (size_t i = 0; i < size; i++) {
        const int byte = text->at[i];
        if ((byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte) != prefix[i]) return false;
    }
    blm_take(text, size);
    return true;
}

static bool take_method(struct blm_cursor *rest) {
    const size_t most = blm_min(rest->left, LONGEST_METHOD + 1);
    for (size_t size = 0; size < most; size++) {
        const uint8_t byte = rest->at[size];
        if (byte == ' ') return size >= SHORTEST_METHOD && blm_take(rest, size + 1);
        if ((byte < 'A' || byte > 'Z') && byte != '-' && byte != '_') break;
    }
    return false;
}

/* Takes "host:port" off the front of "user@host:port/path". */
static struct blm_cursor take_authority(struct blm_cursor *target) {
    struct blm_cursor authority = {target->at, 0};
    while (target->left && target->at[0] != '/' && target->at[0] != '?' && target->at[0] != '#') {
        authority.left++;
        if (*blm_take(target, 1) == '@') authority = (struct blm_cursor){target->at, 0};
    }
    return authority;
}

static struct request split_target(struct blm_cursor target) {
    struct request request = {{NULL, 0}, target};
    if (target.at[0] == '/') return request;
    if (target.at[0] == '*') return (struct request){{NULL, 0}, {NULL, 0}};
    const uint8_t *slash = memchr(target.at, '/', target.left);
    const size_t before = slash ? (size_t)(slash - target.at) : 0;
    const bool has_scheme =
        slash && slash[-1] == ':' && before + 1 < target.left && slash[1] == '/';
    if (has_scheme) blm_take(&request.path, before + 2);
    request.authority = take_authority(&request.path);
    if (has_scheme && !request.path.left) request.path = (struct blm_cursor){slash, 1};
    return request;
}

static bool take_request_line(struct blm_cursor *rest, struct request *request) {
    const size_t version_size = sizeof " HTTP/1.1" - 1;
    struct blm_cursor line;
    if (!take_method(rest) || !take_line(rest, &line) || line.left <= version_size) return false;
    line.left -= version_size;
    struct blm_cursor version = {line.at + line.left, version_size};
    if (!take_prefix(&version, " http/1.")) return false;
    *request = split_target(trimmed(line));
    return true;
}

static bool same_text(struct blm_cursor a, struct blm_cursor b) {
    return a.left == b.left && memcmp(a.at, b.at, a.left) == 0;
}

/* Stops counting past `most`. */
static size_t decimal(struct blm_cursor text, size_t most) {
    size_t value = 0;
    for (size_t i = 0; i < text.left && text.at[i] >= '0' && text.at[i] <= '9' && value <= most;
         i++)
        value = value * 10 + (size_t)(text.at[i] - '0');
    return value;
}

/* Returns whether the whole request, with its body, was in the segment. */
static bool visit_request(struct blm_cursor *rest, const struct request *request,
                          const struct blm_field_sink *sink) {
    if (request->authority.left)
        blm_emit(sink, BLOOMLINE_FIELD_HTTP, request->authority, request->path);
    size_t body = 0;
    unsigned hosts = 0;
    for (struct blm_cursor line; take_line(rest, &line);) {
        if (!line.left) return blm_take(rest, body);
        if (take_prefix(&line, "content-length:")) {
            body = decimal(trimmed(line), rest->left);
        } else if (take_prefix(&line, "host:")) {
            const struct blm_cursor host = trimmed(line);
            if (host.left && !same_text(host, request->authority) && hosts++ < MOST_HOSTS)
                blm_emit(sink, BLOOMLINE_FIELD_HTTP, host, request->path);
        }
    }
    return false;
}

bool blm_visit_http(struct blm_cursor segment, const struct blm_field_sink *sink) {
    /* Servers skip an empty line before a request. */
    take_prefix(&segment, "\r\n");
    struct request request;
    if (!take_request_line(&segment, &request)) return false;
    while (visit_request(&segment, &request, sink) && take_request_line(&segment, &request)) {
    }
    return true;
}
