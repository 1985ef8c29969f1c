/* MISP's events and warning lists. */
#include "net/blocklist/read/documents/documents.h"

/* A type such as "domain|ip" has a value of as many parts. */
static void read_attribute(struct blm_reading *reading, struct blm_text attribute) {
    struct blm_text types = blm_unwrap(blm_json_member(attribute, "type"));
    const struct blm_text whole = blm_json_string(reading, blm_json_member(attribute, "value"));
    blm_objection objection = blm_passed_over[BLM_OTHER_INDICATOR];
    if (!blm_json_is_true(blm_json_member(attribute, "to_ids")) ||
        blm_json_is_true(blm_json_member(attribute, "deleted"))) {
        objection = blm_passed_over[BLM_NOT_TO_BLOCK];
        types.size = 0;
    }
    for (struct blm_text values = whole; types.size;) {
        const struct blm_text type = blm_next_part(&types, "|");
        const struct blm_text value = blm_next_part(&values, types.size ? "|" : "");
        if (!blm_is_word_in(type, "domain hostname ip ip-src ip-dst url")) continue;
        blm_read_value(reading, reading->sense.form, value);
        objection = NULL;
    }
    blm_skip_if(reading, objection, whole);
}

/* Attributes lie in an event and in its objects, and a search wraps either in a response. Those of
 * related events and of proposals are not the event's own. */
/* NOLINTNEXTLINE(misc-no-recursion): BLM_JSON_DEEPEST bounds it */
bool blm_read_misp_event(struct blm_reading *reading, struct blm_text object) {
    if (blm_json_member(object, "to_ids").size) {
        read_attribute(reading, object);
        return true;
    }
    if (blm_json_is_true(blm_json_member(object, "deleted"))) return false;
    bool is_misp = false;
    for (struct blm_json_item member = {0}; blm_json_next(object, &member);) {
        if (!blm_is_word_in(blm_unwrap(member.name), "response Event Object Attribute")) continue;
        is_misp |=
            blm_json_equals(member.name, "Attribute") && blm_has_only(member.value, "[] \t\r\n");
        for (struct blm_json_item item = {0}; blm_json_next_of(member.value, &item);)
            is_misp |= blm_read_misp_event(reading, item.value);
    }
    return is_misp;
}

bool blm_read_warning_list(struct blm_reading *reading, struct blm_text object) {
    const struct blm_text list = blm_json_member(object, "list");
    const struct blm_text type = blm_unwrap(blm_json_member(object, "type"));
    if (!blm_json_is(list, '[') || !(blm_is_word_in(type, "hostname cidr string substring regex") ||
                                     blm_json_member(object, "matching_attributes").size))
        return false;
    /* A substring is found in other names too, but lists of that type mean these. */
    if (blm_is_word_in(type, "hostname substring")) blm_widen_bare_names(reading);
    for (struct blm_json_item item = {0}; blm_json_next(list, &item);)
        blm_read_value(reading, reading->sense.form, blm_json_string(reading, item.value));
    return true;
}
