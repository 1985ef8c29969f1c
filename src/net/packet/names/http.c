/* Only whole lines count: a name cut short could be another, listed name. */
#include "net/packet/names/http.h"

#include "net/packet/names/header_lines.h"

enum { SHORTEST_METHOD = 3, LONGEST_METHOD = 20 };

/* A request has one Host. Servers differ on which of several they obey, so a few are read. */
enum { MOST_HOSTS = 4 };

/* Once a request has its host, a longer line that a segment cuts is passed over, not held. */
enum { LONGEST_HELD_LINE = 512 };

enum phase { REQUEST_LINE, HEADERS, CHUNK_SIZE, TRAILERS };

struct request {
    struct blm_text authority; /* from the request line: CONNECT, or a URL sent to a proxy */
    struct blm_text path;
};

/* A shortcut for the usual spelling of a word, in one comparison. */
#define STARTS_EXACTLY(text, literal)                                                              \
    ((text).size >= sizeof(literal) - 1 && memcmp((text).at, literal, sizeof(literal) - 1) == 0)

static bool is_blank(char c) {
    return c == ' ' || c == '\t' || c == '\r';
}

BLM_INLINE struct blm_text trimmed(struct blm_text text) {
    while (text.size && is_blank(text.at[0])) text = blm_from(text, 1);
    while (text.size && is_blank(text.at[text.size - 1])) text.size--;
    return text;
}

/* ---- The request line ---- */

/* Whether the text starts with a method and a space, as far as it goes. */
static bool may_start_request(struct blm_text text) {
    if (STARTS_EXACTLY(text, "GET ")) return true;
    for (size_t size = 0; size < text.size; size++) {
        if (text.at[size] == ' ') return size >= SHORTEST_METHOD;
        if (size == LONGEST_METHOD || !BLM_IS_METHOD_BYTE(text.at[size])) return false;
    }
    return true;
}

bool blm_http_may_begin(struct blm_slice bytes) {
    struct blm_text text = {bytes.data, bytes.size};
    while (text.size && (text.at[0] == '\r' || text.at[0] == '\n')) text = blm_from(text, 1);
    char upper[LONGEST_METHOD + 1];
    text = blm_head(text, sizeof upper);
    for (size_t i = 0; i < text.size; i++)
        upper[i] = (char)(blm_is_letter(text.at[i]) ? text.at[i] & ~0x20 : text.at[i]);
    return may_start_request((struct blm_text){upper, text.size});
}

static struct request split_target(struct blm_text target) {
    if (target.at[0] == '/') return (struct request){{NULL, 0}, target};
    if (target.at[0] == '*') return (struct request){{NULL, 0}, {NULL, 0}};
    const size_t slash = blm_find(target, '/');
    const bool has_scheme = blm_starts_with(blm_from(target, slash - 1), "://");
    const struct blm_text rest = blm_from(target, has_scheme ? slash + 2 : 0);
    struct request request = {blm_head(rest, blm_find_any(rest, "/?#")), {NULL, 0}};
    request.path = blm_from(rest, request.authority.size);
    if (has_scheme && !request.path.size) request.path = (struct blm_text){"/", 1};
    const size_t at_sign = blm_find_last(request.authority, '@');
    if (at_sign < request.authority.size)
        request.authority = blm_from(request.authority, at_sign + 1);
    return request;
}

static bool parse_request_line(struct request *request, struct blm_text line) {
    const size_t version_size = sizeof " HTTP/1.1" - 1;
    line = trimmed(blm_from(line, STARTS_EXACTLY(line, "GET ") ? 4 : blm_find(line, ' ')));
    if (line.size <= version_size) return false;
    const struct blm_text version = blm_from(line, line.size - version_size);
    if (!STARTS_EXACTLY(version, " HTTP/1.") && !blm_starts_with(version, " http/1.")) return false;
    *request = split_target(trimmed(blm_head(line, line.size - version_size)));
    return true;
}

/* ---- Headers and bodies ---- */

static void emit_host(struct blm_http *http, struct blm_text host, struct blm_text path,
                      const struct blm_field_sink *sink) {
    if (!host.size || http->hosts > MOST_HOSTS) return;
    http->hosts++;
    blm_emit(sink, (bloomline_field){.kind = BLOOMLINE_FIELD_HTTP,
                                     .data = host.at,
                                     .size = host.size,
                                     .path = path.at,
                                     .path_size = path.size});
}

/* Stops counting at BLM_LONGEST_SKIP. */
static uint32_t leading_number(struct blm_text text, int base) {
    size_t value = 0;
    for (size_t i = 0; i < text.size; i++) {
        const int digit = blm_hex_value(text.at[i]);
        if (digit < 0 || digit >= base) break;
        value = blm_min(value * (size_t)base + (size_t)digit, BLM_LONGEST_SKIP);
    }
    return (uint32_t)value;
}

static void read_header(struct blm_http *http, struct blm_text line, const struct request *request,
                        const struct blm_field_sink *sink) {
    if (STARTS_EXACTLY(line, "Host:") || blm_starts_with(line, "host:")) {
        const struct blm_text host = trimmed(blm_from(line, sizeof "host")),
                              known = request->authority;
        if (host.size && (host.size != known.size || memcmp(host.at, known.at, host.size) != 0))
            emit_host(http, host, request->path, sink);
    } else if (blm_take_prefix(&line, "content-length:")) {
        http->body = leading_number(trimmed(line), 10);
    } else if (blm_take_prefix(&line, "transfer-encoding:")) {
        http->chunked = blm_equals(blm_from(line, line.size - (sizeof "chunked" - 1)), "chunked");
    }
}

/* Takes any line but a request's first. Returns how many bytes of a body follow it. */
static size_t read_line(struct blm_http *http, struct blm_text line, const struct request *request,
                        const struct blm_field_sink *sink) {
    if (http->phase == CHUNK_SIZE) {
        const size_t size = leading_number(line, 16);
        if (line.size && !size) http->phase = TRAILERS;
        return size;
    }
    if (line.size) {
        if (http->phase == HEADERS) read_header(http, line, request, sink);
        return 0;
    }
    const bool ends_head = http->phase == HEADERS;
    http->phase = ends_head && http->chunked ? CHUNK_SIZE : REQUEST_LINE;
    return ends_head && !http->chunked ? http->body : 0;
}

/* The bytes end in a line, which starts at `line`, of a request that starts at `request`. */
static struct blm_step stop_in_line(struct blm_http *http, size_t request, size_t line,
                                    size_t end) {
    if (http->phase == REQUEST_LINE || (http->phase == HEADERS && !http->hosts)) {
        http->phase = REQUEST_LINE; /* the path is needed again, to go with the host */
        return (struct blm_step){BLM_AWAITING, request};
    }
    http->in_long_line |= http->phase != CHUNK_SIZE && end - line > LONGEST_HELD_LINE;
    return (struct blm_step){BLM_FOLLOWING, http->in_long_line ? end : line};
}

struct blm_step blm_http_read(struct blm_http *http, struct blm_slice bytes,
                              const struct blm_field_sink *sink) {
    const struct blm_text text = {bytes.data, bytes.size};
    struct request request = {{NULL, 0}, {NULL, 0}};
    blm_header_line_finder *find_line = blm_header_line_finder_for(blm_default_isa());
    size_t request_at = 0, at = 0;
    while (at <= text.size) {
        if (http->phase == REQUEST_LINE) {
            /* Servers skip empty lines before a request. */
            while (at < text.size && (text.at[at] == '\r' || text.at[at] == '\n')) at++;
            if (at == text.size) return (struct blm_step){BLM_BETWEEN, at};
            request_at = at;
            if (!may_start_request(blm_from(text, at))) return (struct blm_step){BLM_FOREIGN, at};
        }
        /* Host is usually the first, so that no search pays. */
        if (http->phase == HEADERS && at && !STARTS_EXACTLY(blm_from(text, at), "Host"))
            at = find_line(text, at);
        const struct blm_text rest = blm_from(text, at);
        const size_t end = at + (STARTS_EXACTLY(rest, "\r\n") ? 1 : blm_find(rest, '\n'));
        if (end == text.size) return stop_in_line(http, request_at, at, end);
        const struct blm_text line = trimmed((struct blm_text){text.at + at, end - at});
        at = end + 1;
        if (http->in_long_line) {
            http->in_long_line = false;
        } else if (http->phase != REQUEST_LINE) {
            const size_t body = read_line(http, line, &request, sink);
            if (body == BLM_LONGEST_SKIP) return (struct blm_step){BLM_FOREIGN, text.size};
            at += body;
        } else if (parse_request_line(&request, line)) {
            *http = (struct blm_http){.phase = HEADERS, .saw_request = true};
            emit_host(http, request.authority, request.path, sink);
        } else {
            return (struct blm_step){BLM_FOREIGN, request_at};
        }
    }
    return (struct blm_step){BLM_FOLLOWING, at};
}
