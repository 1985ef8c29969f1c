/* The rule sets of proxies: Clash, Surge and v2ray. */
#include "net/blocklist/read/forms/forms.h"

static blm_objection take_typed_value(struct blm_reading *reading, struct blm_text type,
                                      struct blm_text value) {
    if (blm_is_word_in(type, "DOMAIN HOST full"))
        return blm_take_name(reading, value, BLM_NAME_ALONE);
    if (blm_is_word_in(type, "DOMAIN-SUFFIX HOST-SUFFIX"))
        return blm_take_name(reading, value, BLM_WITH_SUBDOMAINS);
    if (blm_is_word_in(type, "DOMAIN-REGEX regexp")) return blm_take_regex(reading, value);
    if (blm_is_word_in(type, "IP-CIDR IP-CIDR6 IP6-CIDR"))
        return blm_take_only_addresses(reading, value);
    return blm_mentions(type, "keyword") ? BLM_ANY_NAME_WITH
                                         : "a rule on more than a name or an address";
}

/* Types are in capitals, which tells "DOMAIN,bad.example" from a table's row of a type and a value,
 * unless they have a hyphen. */
bool blm_is_proxy_rule(struct blm_text rule) {
    const struct blm_text type = blm_next_part(&rule, ",");
    if (rule.size == 0 || type.size == 0) return false;
    if (blm_is_word_in(type, "DOMAIN HOST"))
        return type.at[1] == 'O' && blm_has(blm_next_part(&rule, ","), '.');
    if (blm_is_word_in(type, "AND OR NOT USER-AGENT GEOIP GEOSITE DST-PORT RULE-SET DOMAIN-SET"))
        return blm_has_any(blm_next_part(&rule, ","), "(*") || blm_starts_with(rule, "REJECT");
    return blm_is_word_in(type, "DOMAIN-SUFFIX DOMAIN-KEYWORD DOMAIN-REGEX DOMAIN-WILDCARD "
                                "HOST-SUFFIX HOST-KEYWORD HOST-WILDCARD IP-CIDR IP-CIDR6 IP6-CIDR "
                                "IP-ASN SRC-IP-CIDR PROCESS-NAME URL-REGEX");
}

/* "TYPE,value,policy,option". A rule set leaves the policy to the rule that uses the set. */
static blm_objection take_proxy_rule(struct blm_reading *reading, struct blm_text rule) {
    const struct blm_text type = blm_trim(blm_next_part(&rule, ","));
    const struct blm_text value = blm_next_part(&rule, ", \t");
    blm_take_prefix(&rule, ",");
    rule = blm_trim(rule);
    const struct blm_text policy = blm_next_part(&rule, ", \t");
    reading->means_to_block = true; /* DIRECT is a route, and no word on other lists */
    reading->sense.rule = BLM_RULE_ORDERED;
    if (blm_is_word_in(policy, "DIRECT PROXY")) {
        reading->sense.allows = true;
        reading->sense.rule |= BLM_RULE_YIELDS;
    } else if (policy.size && !blm_starts_with(policy, "REJECT") &&
               !blm_is_word_in(policy, "BLOCK no-resolve extended-matching pre-matching //")) {
        return "a rule whose policy is not REJECT";
    }
    reading->sense.precedence = BLM_FIRST_WINS;
    return take_typed_value(reading, type, blm_unwrap(value));
}

static blm_objection take_payload_item(struct blm_reading *reading, struct blm_text item) {
    if (blm_take_prefix(&item, "+.")) return blm_take_name(reading, item, BLM_WITH_SUBDOMAINS);
    if (blm_take_prefix(&item, ".")) return blm_take_name(reading, item, BLM_SUBDOMAINS_ALONE);
    if (blm_has(item, '*')) return "a wildcard for one label";
    return blm_take_name(reading, item, BLM_NAME_ALONE);
}

/* Clash's YAML has a rule or a name in each item under "payload:". */
bool blm_read_proxy_rule(struct blm_forms *forms, const struct blm_line *line) {
    struct blm_text rule = line->code;
    if (blm_last_of(line->first) == ':') { /* a key, whose items may be a resolver's addresses */
        forms->is_in_payload =
            blm_is_word_in(line->first, "payload: rules:") && blm_has_only(line->rest, "[ ]");
        return forms->is_in_payload;
    }
    if (blm_equals(line->first, "//")) return true;
    if (!forms->is_in_payload && rule.at[0] != '+' && !blm_has(rule, ',')) return false;
    const bool is_item = forms->is_in_payload && blm_take_prefix(&rule, "- ");
    rule = blm_unwrap(rule);
    if (is_item && blm_take_prefix(&rule, "'")) blm_take_suffix(&rule, "'");
    const bool has_other_type =
        blm_form_is_seen(forms) &&
        blm_has_only(blm_head(rule, blm_find(rule, ',')), "ABCDEFGHIJKLMNOPQRSTUVWXYZ-6");
    if (blm_has(rule, ',') && (is_item || has_other_type || blm_is_proxy_rule(rule)))
        return blm_line_read(forms, line, take_proxy_rule(forms->reading, rule));
    return (is_item || blm_starts_with(rule, "+.")) &&
           blm_line_read(forms, line, take_payload_item(forms->reading, rule));
}

/* "type:value @attribute", or as lists are exported, "type:value:@attribute". In such a list a bare
 * name stands for its subdomains too. */
bool blm_read_v2ray_rule(struct blm_forms *forms, const struct blm_line *line) {
    struct blm_reading *reading = forms->reading;
    if (line->rest.size ? !blm_is_one_of(line->rest.at[0], "@&") : !blm_has(line->first, ':'))
        return false;
    struct blm_text value = blm_head(line->first, blm_find_any(line->first, "@#"));
    blm_take_suffix(&value, ":");
    const struct blm_text type = blm_next_part(&value, ":");
    const bool has_type = value.size && blm_is_word_in(type, "domain full regexp keyword include");
    if (!has_type && (type.size < line->first.size || line->rest.size == 0 || !blm_has(type, '.')))
        return false;
    if (!blm_form_is_seen(forms)) blm_widen_bare_names(reading);
    if (!has_type || blm_equals(type, "domain"))
        return blm_line_read(forms, line,
                             blm_take_name(reading, has_type ? value : type, BLM_WITH_SUBDOMAINS));
    return blm_line_read(forms, line,
                         blm_equals(type, "include") ? "another list, which is not followed"
                                                     : take_typed_value(reading, type, value));
}
