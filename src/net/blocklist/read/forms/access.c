/* Servers' rules on who may connect: nginx, Apache and hosts.deny. */
#include "net/blocklist/read/forms/forms.h"

static blm_objection take_everyone(struct blm_reading *reading) {
    reading->means_to_block = true;
    return reading->sense.allows ? NULL : "a rule for every address that no other rule names";
}

static blm_objection take_nginx_rule(struct blm_reading *reading, struct blm_text rule) {
    const struct blm_text verb = blm_next_word(&rule);
    if (!blm_is_word_in(verb, "deny allow")) return "not a deny or allow rule";
    reading->sense.allows = blm_equals(verb, "allow");
    reading->sense.precedence = BLM_FIRST_WINS;
    rule = blm_unwrap(rule);
    if (blm_equals(rule, "all")) return take_everyone(reading);
    return blm_take_only_addresses(reading, rule);
}

/* "ADDRESS 1;" in a geo block, where 0 is what every other address gets. */
static bool read_geo_value(struct blm_forms *forms, const struct blm_line *line) {
    struct blm_text value = line->rest;
    if (!blm_take_suffix(&value, ";") || blm_small_number(value) < 0) return false;
    return blm_line_read(forms, line,
                         blm_small_number(value) == 0
                             ? "an nginx geo value of 0, which does not block"
                             : blm_take_only_addresses(forms->reading, line->first));
}

/* "Deny from A B" and "Require not ip A B". */
static bool read_apache_rule(struct blm_forms *forms, const struct blm_line *line) {
    struct blm_text rest = line->rest;
    const bool allows = blm_equals(line->first, "allow");
    if (!blm_take_prefix(&rest, blm_equals(line->first, "require") ? "not ip " : "from "))
        return false;
    forms->reading->sense.allows = allows;
    forms->reading->sense.precedence = BLM_NARROWEST_WINS;
    for (rest = blm_trim(rest); rest.size;) {
        const struct blm_text word = blm_next_word(&rest);
        if (!blm_equals(word, "all"))
            blm_skip_if(forms->reading, blm_take_only_addresses(forms->reading, word), word);
        else
            blm_skip_if(forms->reading, take_everyone(forms->reading), line->code);
    }
    return true;
}

bool blm_read_web_server_rule(struct blm_forms *forms, const struct blm_line *line) {
    if (line->rest.size == 0) return false;
    if (!blm_is_letter(line->first.at[0]) || !blm_is_word_in(line->first, "deny allow require"))
        return blm_has_any(line->first, ".:") && read_geo_value(forms, line);
    if (read_apache_rule(forms, line)) return true;
    if (blm_equals(line->first, "require")) return false;
    for (struct blm_text rest = blm_head(line->whole, blm_find(line->whole, '#')); rest.size;) {
        const struct blm_text rule = blm_trim(blm_next_part(&rest, ";"));
        if (rule.size) blm_skip_if(forms->reading, take_nginx_rule(forms->reading, rule), rule);
    }
    return true;
}

/* ---- hosts.deny: "daemons : clients : options" ---- */

static bool is_address_pattern(struct blm_text client) {
    struct blm_address address;
    return blm_parse_address(blm_head(client, blm_find(client, '/')), &address) ||
           (blm_is_digit(blm_first_of(client)) && blm_last_of(client) == '.' &&
            blm_has_only(client, "0123456789."));
}

/* Where the clients end. Published lists also write IPv6 without its brackets. */
static size_t find_options(struct blm_text clients) {
    for (struct blm_text rest = clients; rest.size;) {
        const struct blm_text word = blm_next_part(&rest, " \t,");
        const size_t from = blm_first_of(word) == '[' ? blm_find(word, ']') : 0;
        const size_t colon = from + blm_find(blm_from(word, from), ':');
        if (colon < word.size && (colon > blm_find(word, '/') || !is_address_pattern(word)))
            return (size_t)(word.at - clients.at) + colon;
    }
    return clients.size;
}

static blm_objection take_client(struct blm_reading *reading, struct blm_text client) {
    char octet[sizeof "255.*"];
    if (blm_equals(client, "ALL")) return take_everyone(reading);
    if (blm_take_prefix(&client, ".") || blm_take_prefix(&client, "*."))
        return blm_take_name(reading, client, BLM_SUBDOMAINS_ALONE);
    if (!is_address_pattern(client) && !blm_has_only(client, "0123456789.*"))
        return blm_take_marked_name(reading, client);
    if (client.size < sizeof octet - 1 && blm_last_of(client) == '.') { /* here "10." is a prefix */
        *(char *)mempcpy(octet, client.at, client.size) = '*';
        client = (struct blm_text){octet, client.size + 1};
    }
    return blm_take_only_addresses(reading, client);
}

static void read_clients(struct blm_reading *reading, struct blm_text text) {
    struct blm_text clients = blm_head(text, find_options(text));
    const struct blm_text options = blm_from(text, clients.size);
    reading->sense.allows =
        blm_equals(blm_trim(blm_from(options, blm_find_last(options, ':') + 1)), "allow");
    reading->sense.precedence = BLM_NARROWEST_WINS;
    while (clients.size) {
        const struct blm_text client = blm_next_part(&clients, " \t,");
        reading->sense.rule = reading->sense.allows ? BLM_RULE_YIELDS : 0;
        if (blm_equals(client, "EXCEPT"))
            reading->sense.allows = !reading->sense.allows;
        else if (client.size)
            blm_skip_if(reading, take_client(reading, client), client);
    }
}

/* A banner's "Source: bad.example" looks the same, so other daemons need more evidence. */
static bool starts_rule(const struct blm_forms *forms, struct blm_text daemons,
                        struct blm_text clients) {
    if (blm_is_word_in(daemons, "ALL sshd") && clients.size) return true;
    if (!blm_take_prefix(&daemons, "ALL EXCEPT ")) blm_take_prefix(&daemons, "in.");
    const struct blm_text client = blm_next_part(&clients, " \t,");
    return blm_has_only(blm_head(daemons, blm_find_any(daemons, " ,")),
                        "abcdefghijklmnopqrstuvwxyz0123456789-_") &&
           (is_address_pattern(client) || (blm_form_is_seen(forms) && blm_has(client, '.')));
}

/* In a firewall's rule, the first colon is one of an IPv6 address. */
static bool has_address_at_colon(struct blm_text text) {
    while (text.size) {
        const struct blm_text word = blm_next_part(&text, " \t,{}[=\"'");
        if (blm_has(word, ':'))
            return is_address_pattern(blm_head(word, blm_find_any(word, "-;]")));
    }
    return false;
}

bool blm_read_hosts_deny_line(struct blm_forms *forms, const struct blm_line *line) {
    struct blm_text text = line->code, clients = text;
    if (!forms->is_open) {
        /* Without a space, this is a URL, IPv6 or a host and its port, but for the two daemons. */
        if (line->rest.size == 0 && !blm_starts_with(text, "ALL:") &&
            !blm_starts_with(text, "sshd:"))
            return false;
        const struct blm_text daemons = blm_trim(blm_next_part(&clients, ":"));
        if (!blm_is_letter(blm_first_of(daemons)) || has_address_at_colon(text) ||
            blm_first_of(clients) == '/' || !starts_rule(forms, daemons, clients))
            return false;
    }
    if (blm_join_lines(forms, &text))
        read_clients(forms->reading, blm_trim(blm_from(text, blm_find(text, ':') + 1)));
    return true;
}
