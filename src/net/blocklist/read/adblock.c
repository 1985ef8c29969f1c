/* Adblock's and AdGuard's rules, where they name a host or a URL and hold on every page. A rule
 * matches text from its anchor on, so its entry is the part of that which ends on a boundary. */
#include "net/blocklist/canonical.h"
#include "net/blocklist/read/reading.h"

static const char HAS_OPTIONS[] = "an Adblock rule with options";

bool blm_is_cosmetic_rule(struct blm_text text) {
    const size_t mark = blm_find(text, '#');
    if (mark == text.size || blm_has_any(blm_head(text, mark), "/ \t")) return false;
    struct blm_text rest = blm_from(text, mark + 1);
    while (rest.size && blm_is_one_of(rest.at[0], "@?$%")) rest = blm_from(rest, 1);
    return rest.size >= 2 && rest.at[0] == '#' && !blm_is_space(rest.at[1]) &&
           !blm_starts_with(rest, "###") && !blm_starts_with(rest, "## ");
}

/* A dollar sign is also an ordinary character of a URL. */
static bool ends_in_known_option(struct blm_text text) {
    struct blm_text options = blm_from(text, blm_find_last(text, '$') + 1);
    blm_take_prefix(&options, "~");
    return blm_is_word_in(blm_next_part(&options, ",="),
                          "all important badfilter third-party first-party 3p 1p script image "
                          "stylesheet document subdocument doc frame popup media font object other "
                          "ping websocket xmlhttprequest xhr domain denyallow match-case csp "
                          "redirect removeparam dnstype dnsrewrite client generichide elemhide");
}

/* Any other option depends on the page, the request or the client. */
static bool parse_options(struct blm_text options, uint8_t *rule) {
    do {
        const struct blm_text option = blm_next_part(&options, ",");
        if (blm_equals(option, "important"))
            *rule |= BLM_RULE_IMPORTANT;
        else if (blm_equals(option, "all"))
            *rule |= BLM_RULE_ALL;
        else if (blm_equals(option, "badfilter"))
            *rule |= BLM_RULE_CANCELS;
        else
            return false;
    } while (options.size);
    return true;
}

enum anchor { NO_ANCHOR, ANY_LABEL, HOST_START };

static enum anchor take_anchor(struct blm_text *pattern) {
    if (blm_take_prefix(pattern, "||")) return ANY_LABEL;
    const bool starts_url = blm_take_prefix(pattern, "|");
    const bool has_scheme = blm_take_prefix(pattern, "http://") ||
                            blm_take_prefix(pattern, "https://") ||
                            blm_take_prefix(pattern, "http*://") || blm_take_prefix(pattern, "://");
    return starts_url || has_scheme ? HOST_START : NO_ANCHOR;
}

/* "||name/ad_" and "||name." stop in the middle of something. */
static bool stops_midway(struct blm_text pattern) {
    return blm_is_one_of(blm_last_of(pattern), ".-_?&=");
}

static blm_objection take_named_pattern(struct blm_reading *reading, struct blm_text name,
                                        enum anchor anchor, bool is_closed) {
    const bool is_alone = anchor == HOST_START || (anchor == NO_ANCHOR && !is_closed);
    enum blm_reach reach = is_alone ? BLM_NAME_ALONE : BLM_WITH_SUBDOMAINS;
    if (blm_take_prefix(&name, "*.") || (anchor == NO_ANCHOR && blm_take_prefix(&name, ".")))
        reach = BLM_SUBDOMAINS_ALONE;
    /* ".js^" is the end of a file's name, and "||ads" the start of a label. */
    const bool is_piece =
        (anchor == NO_ANCHOR || !is_closed) &&
        (!blm_has(name, '.') || stops_midway(name) || blm_is_one_of(blm_first_of(name), "-_"));
    if (is_piece || name.size == 0 || blm_has(name, '*')) return BLM_ADBLOCK_PATTERN;
    return blm_take_name(reading, name, reach);
}

static blm_objection take_pattern(struct blm_reading *reading, struct blm_text pattern) {
    if (blm_first_of(pattern) == '/' && blm_take_suffix(&pattern, "$/"))
        return blm_take_regex(reading, (struct blm_text){pattern.at + 1, pattern.size});
    const struct blm_text whole = pattern;
    const enum anchor anchor = take_anchor(&pattern);
    const size_t start = whole.size - pattern.size;
    if (blm_take_suffix(&pattern, "^*") || blm_take_suffix(&pattern, "/*")) pattern.size++;
    bool is_closed = blm_take_suffix(&pattern, "|");
    is_closed |= blm_take_suffix(&pattern, "^");
    if (blm_has_any(pattern, "^|") ||
        (anchor == NO_ANCHOR && !is_closed && !blm_is_letter(blm_first_of(pattern))))
        return BLM_ADBLOCK_PATTERN;
    const struct blm_text host = blm_head(pattern, blm_find_any(pattern, "/?"));
    if (blm_has(host, ':') && blm_last_of(host) != ']' && blm_count_of(host, ':') == 1 &&
        host.size == pattern.size)
        return "an Adblock rule for one port";
    if (host.size == pattern.size) return take_named_pattern(reading, host, anchor, is_closed);

    is_closed |= reading->sense.rule & BLM_RULE_ALL; /* as feeds of whole URLs write them */
    if (anchor == NO_ANCHOR || blm_has(pattern, '*') || stops_midway(host) ||
        (!is_closed && stops_midway(pattern)))
        return BLM_ADBLOCK_PATTERN;
    struct blm_text url = blm_head(whole, start + pattern.size);
    return blm_take_url(reading,
                        blm_take_prefix(&url, "|") && blm_scheme_size(url) ? url : pattern);
}

static bool is_rule(const struct blm_reading *reading, struct blm_text text) {
    if (text.at[0] == '|' || blm_starts_with(text, "@@") || blm_starts_with(text, "://"))
        return true;
    const bool has_options = blm_has(text, '$');
    if (!has_options && !blm_has(text, '^') && !reading->has_adblock_header) return false;
    if (!blm_is_letter(text.at[0]) || !blm_scheme_size(text))
        return has_options || blm_last_of(text) == '^' || blm_take_suffix(&text, "^|");
    return reading->has_adblock_header ? blm_has_any(text, "$*^") : ends_in_known_option(text);
}

bool blm_take_adblock_rule(struct blm_reading *reading, struct blm_text text,
                           blm_objection *objection) {
    if (!is_rule(reading, text)) return false;
    reading->is_adblock |= blm_is_one_of(text.at[0], "|@");
    reading->sense.allows = blm_take_prefix(&text, "@@");
    uint8_t rule = BLM_RULE_ADBLOCK | (reading->sense.allows ? BLM_RULE_EXCEPTION : 0);
    const bool is_bare_regex = blm_first_of(text) == '/' && blm_last_of(text) == '/';
    const size_t dollar = is_bare_regex ? text.size : blm_find_last(text, '$');
    reading->means_to_block |=
        !reading->sense.allows && !blm_mentions(blm_from(text, dollar), "badfilter");
    if (dollar < text.size && !parse_options(blm_from(text, dollar + 1), &rule)) {
        *objection = HAS_OPTIONS;
        return true;
    }
    /* What an allow list holds, no other list can undo. */
    const bool is_beyond_rules = blm_is_allow_list(reading) && !(rule & BLM_RULE_CANCELS);
    reading->sense.rule = is_beyond_rules ? rule & BLM_RULE_ALL : rule;
    *objection = take_pattern(reading, blm_head(text, dollar));
    return true;
}
