/* The rules of Little Snitch and of sing-box. */
#include "net/blocklist/read/documents/documents.h"

static const char CONDITIONAL[] = "a rule for some programs, ports or other conditions only";

static blm_objection take_named(struct blm_reading *reading, struct blm_text key,
                                struct blm_text value) {
    if (blm_equals(key, "domain_keyword")) return BLM_ANY_NAME_WITH;
    if (blm_equals(key, "domain_regex")) return blm_take_regex(reading, value);
    if (blm_equals(key, "domain_suffix") && blm_take_prefix(&value, "."))
        return blm_take_name(reading, value, BLM_SUBDOMAINS_ALONE);
    const bool has_subdomains = blm_is_word_in(key, "domain_suffix remote-domains");
    return blm_take_name(reading, value, has_subdomains ? BLM_WITH_SUBDOMAINS : BLM_NAME_ALONE);
}

static struct blm_text key_of(struct blm_json_item member) {
    struct blm_text key = blm_unwrap(member.name);
    blm_take_prefix(&key, "denied-");
    return key;
}

/* Reads the members with one of these keys. A string of addresses has commas between them. */
static bool read_members(struct blm_reading *reading, struct blm_text rule, const char *keys) {
    bool has_any = false;
    for (struct blm_json_item member = {0}; blm_json_next(rule, &member);) {
        const struct blm_text key = key_of(member);
        if (!blm_is_word_in(key, keys)) continue;
        has_any = true;
        for (struct blm_json_item item = {0}; blm_json_next_of(member.value, &item);) {
            for (struct blm_text rest = blm_json_string(reading, item.value); rest.size;) {
                const struct blm_text value =
                    blm_trim(blm_next_part(&rest, blm_equals(key, "remote-addresses") ? "," : ""));
                blm_skip_if(reading, take_named(reading, key, value), value);
            }
        }
    }
    return has_any;
}

static const char SNITCH_KEYS[] = "remote-domains remote-hosts remote-addresses";

static blm_objection take_snitch_rule(struct blm_reading *reading, struct blm_text rule) {
    const struct blm_text action = blm_unwrap(blm_json_member(rule, "action"));
    reading->sense.allows = blm_equals(action, "allow");
    reading->sense.rule = reading->sense.allows ? BLM_RULE_YIELDS : 0;
    if (blm_json_equals(blm_json_member(rule, "priority"), "high"))
        reading->sense.rule |= BLM_RULE_IMPORTANT;
    reading->means_to_block |= blm_equals(action, "deny");
    if (!blm_is_word_in(action, "deny allow") ||
        blm_json_is_true(blm_json_member(rule, "disabled")))
        return "a rule that only asks, or is disabled";
    for (struct blm_json_item member = {0}; blm_json_next(rule, &member);)
        if (blm_is_word_in(key_of(member), "process via ports protocol") &&
            !blm_json_equals(member.value, "any"))
            return CONDITIONAL;
    return read_members(reading, rule, SNITCH_KEYS) ? NULL : "a rule that names no server";
}

bool blm_read_snitch_rules(struct blm_reading *reading, struct blm_text object) {
    const struct blm_text rules = blm_json_member(object, "rules");
    struct blm_json_item item = {0};
    bool is_snitch = blm_json_next(rules, &item) && blm_json_member(item.value, "process").size;
    for (struct blm_json_item member = {0}; blm_json_next(item.value, &member);)
        is_snitch |= blm_is_word_in(key_of(member), SNITCH_KEYS);
    for (struct blm_json_item member = {0}; blm_json_next(object, &member);)
        is_snitch |= blm_starts_with(member.name, "\"denied-remote-");
    if (!is_snitch) return false;
    reading->sense.precedence = BLM_NARROWEST_WINS;
    read_members(reading, object, SNITCH_KEYS);
    for (item = (struct blm_json_item){0}; blm_json_next(rules, &item);)
        blm_skip_if(reading, take_snitch_rule(reading, item.value), item.value);
    return true;
}

static const char SING_BOX_KEYS[] = "domain domain_suffix domain_keyword domain_regex ip_cidr";

/* Any other key narrows the rule or turns it around. */
static blm_objection take_sing_box_rule(struct blm_reading *reading, struct blm_text rule) {
    for (struct blm_json_item member = {0}; blm_json_next(rule, &member);)
        if (!blm_is_word_in(key_of(member), SING_BOX_KEYS) &&
            !blm_is_word_in(member.value, "false null [] \"default\""))
            return CONDITIONAL;
    read_members(reading, rule, SING_BOX_KEYS);
    return NULL;
}

bool blm_read_sing_box_rules(struct blm_reading *reading, struct blm_text object) {
    const struct blm_text rules = blm_json_member(object, "rules");
    /* A column would take the names of every route, those that are let through too. */
    if (!reading->choice.count &&
        (blm_json_member(blm_json_member(object, "route"), "rules").size ||
         blm_json_member(blm_json_member(object, "routing"), "rules").size)) {
        blm_refuse(reading, BLOOMLINE_ERROR_INPUT,
                   "this is a proxy's configuration, not a rule set");
        return true;
    }
    if (!blm_json_member(object, "version").size) return false;
    bool is_sing_box = false;
    for (struct blm_json_item item = {0}; !is_sing_box && blm_json_next(rules, &item);)
        for (struct blm_json_item member = {0}; blm_json_next(item.value, &member);)
            is_sing_box |= blm_is_word_in(key_of(member), SING_BOX_KEYS) ||
                           blm_json_equals(member.value, "logical");
    for (struct blm_json_item item = {0}; is_sing_box && blm_json_next(rules, &item);)
        blm_skip_if(reading, take_sing_box_rule(reading, item.value), item.value);
    return is_sing_box;
}
