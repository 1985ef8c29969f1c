/* Zones that a resolver's configuration answers by itself. */
#include "net/blocklist/read/forms/forms.h"

/* The first word, which quotes may enclose or open, without a final dot. */
static struct blm_text next_name(struct blm_text *rest) {
    while (blm_take_prefix(rest, "\"") || blm_take_prefix(rest, "'")) {
    }
    struct blm_text name = blm_next_part(rest, " \t\"'");
    blm_take_suffix(&name, ".");
    return name;
}

static blm_objection take_local_zone(struct blm_forms *forms, struct blm_text rest) {
    const struct blm_text name = next_name(&rest), type = next_name(&rest);
    struct blm_reading *reading = forms->reading;
    if (blm_is_own_name(name)) return NULL;
    /* A transparent zone answers with its data, and lets every other name resolve. */
    const bool has_data = blm_is_word_in(type, "transparent typetransparent");
    const bool ignores_data = blm_equals(type, "always_transparent");
    forms->has_transparent_zone |= has_data;
    reading->sense.allows = has_data || ignores_data;
    if (reading->sense.allows)
        reading->sense.rule = BLM_RULE_YIELDS | (ignores_data ? BLM_RULE_IGNORES_DATA : 0);
    if (!reading->sense.allows &&
        !blm_is_word_in(type, "always_null always_nxdomain always_nodata always_refuse always_deny "
                              "static refuse deny redirect inform_deny inform_redirect"))
        return "an Unbound zone of a type that does not block";
    return blm_take_name(reading, name, BLM_WITH_SUBDOMAINS);
}

static blm_objection take_local_data(struct blm_forms *forms, struct blm_text rest) {
    const struct blm_text name = next_name(&rest);
    forms->reading->never_shares |= forms->has_transparent_zone;
    return blm_is_own_name(name) ? NULL : blm_take_name(forms->reading, name, BLM_NAME_ALONE);
}

bool blm_read_unbound_line(struct blm_forms *forms, const struct blm_line *line) {
    struct blm_text rest = line->code;
    if (blm_take_prefix(&rest, "server:") && rest.size == 0) return true;
    rest = blm_trim(rest);
    if (blm_take_prefix(&rest, "local-zone:"))
        return blm_line_read(forms, line, take_local_zone(forms, blm_trim(rest)));
    if (blm_take_prefix(&rest, "local-data:"))
        return blm_line_read(forms, line, take_local_data(forms, blm_trim(rest)));
    return false;
}

/* zone "name" { type master; file "empty.zone"; }; */
bool blm_read_bind_zone(struct blm_forms *forms, const struct blm_line *line) {
    struct blm_text rest = line->rest;
    if (!blm_equals(line->first, "zone") ||
        !(blm_mentions(rest, "type master") || blm_mentions(rest, "type primary")))
        return false;
    const struct blm_text name = next_name(&rest);
    return blm_is_own_name(name) ||
           blm_line_read(forms, line, blm_take_name(forms->reading, name, BLM_WITH_SUBDOMAINS));
}

/* "address /name/answer", or "domain-rules /name/ -address answer". "-" is no answer of its own. */
bool blm_read_smartdns_rule(struct blm_forms *forms, const struct blm_line *line) {
    struct blm_reading *reading = forms->reading;
    if (blm_first_of(line->rest) != '/' || !blm_is_word_in(line->first, "address domain-rules"))
        return false;
    struct blm_text rest = blm_from(line->whole, blm_find(line->whole, '/') + 1);
    struct blm_text name = blm_next_part(&rest, "/");
    if (!blm_equals(line->first, "address"))
        while (rest.size && !blm_is_word_in(blm_next_word(&rest), "-a -address --address")) {
        }
    const struct blm_text answer = blm_next_word(&rest);
    if (answer.size == 0 || blm_is_word_in(answer, "#4 #6 -4 -6"))
        return blm_line_read(forms, line, "a SmartDNS rule that does not block every answer");
    reading->sense.allows = blm_equals(answer, "-");
    if (reading->sense.allows) reading->sense.rule = BLM_RULE_YIELDS;
    enum blm_reach reach = BLM_WITH_SUBDOMAINS;
    if (blm_take_prefix(&name, "-.")) reach = BLM_NAME_ALONE;
    if (blm_take_prefix(&name, "*.")) reach = BLM_SUBDOMAINS_ALONE;
    return blm_line_read(forms, line, blm_take_name(reading, name, reach));
}
