/* Finds the IPv4 addresses and the names in a token. */
#include "net/blocklist/address.h"
#include "net/search/read/log_reader.h"

/* A piece of a token. */
struct part {
    const struct blm_token *token;
    struct blm_text text;
};

static struct part part_of(const struct blm_token *token, size_t start, size_t end) {
    struct blm_text text = {token->text + start, end - start};
    while (text.size && blm_byte_is(text.at[text.size - 1], BLM_BYTE_JOINER)) text.size--;
    blm_take_prefix(&text, ".");
    return (struct part){token, text};
}

static size_t start_of(struct part part) {
    return part.token->offsets[part.text.at - part.token->text];
}

static size_t end_of(struct part part) {
    return part.token->offsets[part.text.at + part.text.size - part.token->text];
}

static struct blm_text last_label(struct blm_text text) {
    const size_t dot = blm_find_last(text, '.');
    return dot < text.size ? blm_from(text, dot + 1) : text;
}

static struct part without_last_label(struct part part) {
    part.text.size -= blm_min(last_label(part.text).size + 1, part.text.size);
    return part;
}

static struct blm_host host_of(struct part part, bloomline_indicator_kind kind) {
    const struct blm_token *token = part.token;
    const size_t after = (size_t)(part.text.at + part.text.size - token->text);
    const bool has_closing_dot = after + 1 == token->size && token->text[after] == '.';
    return (struct blm_host){part.text,    kind,           start_of(part),
                             end_of(part), start_of(part), token->offsets[after + has_closing_dot]};
}

static void take(struct blm_reader *reader, struct part part, bloomline_indicator_kind kind) {
    const struct blm_host host = host_of(part, kind);
    blm_report_host(reader, &host);
}

/* tcpdump joins a port to its host with a dot, in lines such as "a.1234 > b.https: ...". */
static bool is_beside_arrow(const struct blm_reader *reader, struct part part) {
    const size_t start = start_of(part);
    const struct blm_text after = blm_from(reader->text, end_of(part));
    return blm_starts_with(after, " > ") ||
           (blm_starts_with(after, ":") && start >= 3 &&
            blm_starts_with(blm_from(reader->text, start - 3), " > "));
}

static bool is_service(struct blm_text label) {
    static const char *const services[] = {
        "http",          "https",  "http-alt",   "domain", "ssh",   "smtp",   "smtps",
        "submission",    "imap",   "imaps",      "pop3",   "pop3s", "ntp",    "ftp",
        "ftp-data",      "telnet", "ldap",       "ldaps",  "snmp",  "syslog", "microsoft-ds",
        "ms-wbt-server", "mysql",  "postgresql", "ircd"};
    for (size_t i = 0; i < sizeof services / sizeof *services; i++)
        if (blm_equals(label, services[i])) return true;
    return blm_small_number(label) >= 0;
}

/* As Chrome and its kin write theirs: "Chrome/127.0.0.0". */
static bool is_browser_version(const struct blm_reader *reader, size_t start, uint32_t address) {
    return (address & 0xFFFFFF) == 0 && blm_skip_unit_back(reader->text, &start, '/') && start &&
           blm_is_letter(reader->text.at[start - 1]);
}

/* Five numbers are an address and a port, unless they start as an OID does or end as a version.
 * netstat and tcpdump may also name the port. */
static bool has_dotted_port(const struct blm_reader *reader, struct part part) {
    uint32_t address;
    if (!blm_parse_dotted(without_last_label(part).text, &address)) return false;
    const int port = blm_small_number(last_label(part.text));
    if (is_beside_arrow(reader, part)) return true;
    return port < 0 ? is_service(last_label(part.text))
                    : address >> 24 > 2 && port >= 20 && port <= 65535;
}

static bool take_address(struct blm_reader *reader, struct part part) {
    uint32_t address;
    reader->has_reading = false;
    if (blm_parse_dotted(part.text, &address)) {
        if (!is_browser_version(reader, start_of(part), address))
            take(reader, part, BLOOMLINE_INDICATOR_ADDRESS);
        return true;
    }
    if (part.text.size == 0 || !blm_is_digit(part.text.at[0]) || !has_dotted_port(reader, part))
        return false;
    take(reader, without_last_label(part), BLOOMLINE_INDICATOR_ADDRESS);
    return true;
}

/* As in "192.0.2.1-192.0.2.9" and "192.0.2.1_access.log". */
static void take_between_hyphens(struct blm_reader *reader, const struct blm_token *token,
                                 size_t start, size_t end) {
    enum { SHORTEST_ADDRESS = 7 };
    while (start < end) {
        const size_t size = blm_find_any((struct blm_text){token->text + start, end - start}, "-_");
        if (size >= SHORTEST_ADDRESS) take_address(reader, part_of(token, start, start + size));
        start += size + 1;
    }
}

void blm_take_inner_addresses(struct blm_reader *reader, const struct blm_token *token,
                              size_t end) {
    take_between_hyphens(reader, token, 0, end);
}

static bool is_name(struct blm_text text) {
    const struct blm_text label = last_label(text);
    return label.size && label.size + 1 < text.size && !blm_is_digit(label.at[0]);
}

/* The name again, with the letters that were read as a backslash's escape. */
static void take_with_lead(struct blm_reader *reader, struct part part) {
    const struct blm_token *token = part.token;
    const size_t size = (size_t)(part.text.at + part.text.size - token->text);
    char text[sizeof "u0000" + BLM_TOKEN_ROOM];
    if (token->lead >= sizeof "u0000") return;
    struct blm_host host = host_of(part, BLOOMLINE_INDICATOR_NAME);
    host.outer_start = host.start = token->offsets[0] - token->lead;
    memcpy(mempcpy(text, reader->text.at + host.start, token->lead), token->text, size);
    host.text = (struct blm_text){text, token->lead + size};
    if (is_name(host.text)) blm_report_host(reader, &host);
}

static void take_name(struct blm_reader *reader, struct part part) {
    /* What stands before an @ is a user. */
    if (blm_unit_at(reader->text, end_of(part)).code == '@') return;
    const struct part shorter = without_last_label(part);
    if (is_beside_arrow(reader, part) && is_service(last_label(part.text)) && is_name(shorter.text))
        take(reader, shorter, BLOOMLINE_INDICATOR_NAME);
    if (is_name(part.text)) take(reader, part, BLOOMLINE_INDICATOR_NAME);
    if (part.token->lead && part.text.at <= part.token->text + 1) take_with_lead(reader, part);

    /* A leading hyphen may be a bullet, or the mark of a diff. */
    const size_t size = part.text.size;
    while (blm_take_prefix(&part.text, "-")) continue;
    if (part.text.size < size && is_name(part.text) && part.text.at[0] != '.')
        take(reader, part, BLOOMLINE_INDICATOR_NAME);
}

/* After "://" a host may have no dot, or be an address in any spelling that browsers take. */
static bool take_odd_url_host(struct blm_reader *reader, struct part part) {
    if (!blm_follows_scheme(reader->text, start_of(part))) return false;
    size_t at = end_of(part);
    const bool has_colon = blm_skip_unit(reader->text, &at, ':');
    const int32_t next = blm_unit_at(reader->text, at).code;
    if (has_colon ? blm_is_letter(next) : next == '@') return false; /* it is a user */
    uint32_t address;
    const bool is_address = blm_parse_ipv4_host(part.text, &address);
    if (!is_address && blm_has(part.text, '.')) return false;
    take(reader, part, is_address ? BLOOMLINE_INDICATOR_ADDRESS : BLOOMLINE_INDICATOR_NAME);
    return true;
}

static void take_part(struct blm_reader *reader, const struct blm_token *token, size_t start,
                      size_t end) {
    const struct part part = part_of(token, start, end);
    if (part.text.size == 0 || take_address(reader, part) || take_odd_url_host(reader, part))
        return;
    take_name(reader, part);
    if (blm_has(part.text, '-') || blm_has(part.text, '_'))
        take_between_hyphens(reader, token, start, end);
}

void blm_take_whole_token(struct blm_reader *reader, const struct blm_token *token) {
    const struct part whole = part_of(token, 0, token->size);
    if (whole.text.size && !take_address(reader, whole) && !take_odd_url_host(reader, whole))
        take_name(reader, whole);
}

void blm_take_token(struct blm_reader *reader, const struct blm_token *token) {
    if (!token->has_dot && !blm_follows_scheme(reader->text, token->offsets[0])) return;
    if (!token->has_loose_parts) {
        take_part(reader, token, 0, token->size);
        return;
    }
    /* The whole may be an international name, or Chinese prose around other hosts. */
    blm_take_whole_token(reader, token);
    const struct blm_text text = {token->text, token->size};
    for (size_t start = 0, end = 0; start < token->size;) {
        const struct blm_unit unit = blm_unit_at(text, end);
        if (blm_role_of(unit.code) == BLM_NAME_PART) {
            end += unit.size;
            continue;
        }
        if (end > start && (start == 0 || token->text[start] != '.'))
            take_part(reader, token, start, end);
        start = end += unit.size;
    }
}
