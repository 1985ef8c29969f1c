/* The indicators of STIX 2, in a bundle, in a TAXII envelope or one by one. */
#include "net/blocklist/read/documents/documents.h"

/* Takes the text up to the next operator off a pattern, and notes one that is not OR. */
static struct blm_text next_comparison(struct blm_text *pattern, bool *has_and) {
    const struct blm_text whole = *pattern;
    for (bool is_quoted = false; pattern->size; *pattern = blm_from(*pattern, 1)) {
        const struct blm_text before = blm_head(whole, whole.size - pattern->size);
        const char c = pattern->at[0];
        is_quoted ^= c == '\'';
        if (is_quoted && c == '\\') *pattern = blm_from(*pattern, 1);
        if (is_quoted || !blm_is_space(c)) continue;
        struct blm_text rest = blm_from(*pattern, 1);
        const struct blm_text word = blm_next_part(&rest, " \t\r\n");
        if (!blm_is_word_in(word, "OR AND FOLLOWEDBY")) continue;
        *has_and |= !blm_equals(word, "OR");
        *pattern = rest;
        return before;
    }
    return whole;
}

enum subject { INDICATOR, ITS_ADDRESS, ITS_DETAIL, SOMETHING_ELSE };

/* Takes "[path =" off a comparison. */
static enum subject take_subject(struct blm_text *comparison) {
    while (blm_is_one_of(blm_first_of(*comparison), "[( ")) *comparison = blm_from(*comparison, 1);
    const struct blm_text path = blm_head(*comparison, blm_find_any(*comparison, " =!<>"));
    const struct blm_text rest = blm_from(*comparison, path.size);
    *comparison = blm_from(rest, blm_find(rest, '\''));
    if (blm_is_word_in(path, "network-traffic:dst_ref.type network-traffic:src_ref.type "
                             "network-traffic:dst_port"))
        return ITS_DETAIL;
    if (!blm_is_word_in(blm_trim(blm_head(rest, blm_find_any(rest, "'("))), "= IN ISSUBSET"))
        return SOMETHING_ELSE;
    if (blm_equals(path, "domain-name:resolves_to_refs[*].value")) return ITS_ADDRESS;
    return blm_is_word_in(path, "domain-name:value hostname:value ipv4-addr:value ipv6-addr:value "
                                "url:value network-traffic:dst_ref.value "
                                "network-traffic:src_ref.value")
               ? INDICATOR
               : SOMETHING_ELSE;
}

/* 'value', or several with commas between. */
static void read_values(struct blm_reading *reading, struct blm_text text) {
    for (; blm_take_prefix(&text, "'"); text = blm_trim(text)) {
        char value[BLOOMLINE_ENTRY_TEXT_SIZE];
        size_t size = 0;
        for (; text.size && text.at[0] != '\''; text = blm_from(text, 1)) {
            if (text.size > 1) blm_take_prefix(&text, "\\");
            if (size < sizeof value) value[size++] = text.at[0];
        }
        blm_read_value(reading, reading->sense.form, (struct blm_text){value, size});
        text = blm_trim(blm_from(text, 1));
        if (!blm_take_prefix(&text, ",")) return;
    }
}

static blm_objection take_pattern(struct blm_reading *reading, struct blm_text pattern) {
    size_t counts[SOMETHING_ELSE + 1] = {0};
    bool has_and = false;
    for (struct blm_text rest = pattern; rest.size;) {
        struct blm_text comparison = next_comparison(&rest, &has_and);
        counts[take_subject(&comparison)]++;
    }
    if (!counts[INDICATOR]) return blm_passed_over[BLM_OTHER_INDICATOR];
    if (has_and && (counts[INDICATOR] > 1 || counts[SOMETHING_ELSE]))
        return "a STIX pattern that needs several things at once";
    while (pattern.size) {
        struct blm_text comparison = next_comparison(&pattern, &has_and);
        if (take_subject(&comparison) <= ITS_ADDRESS) read_values(reading, comparison);
    }
    return NULL;
}

static void read_object(struct blm_reading *reading, struct blm_text object) {
    if (!blm_json_equals(blm_json_member(object, "type"), "indicator")) return;
    const struct blm_text language = blm_json_member(object, "pattern_type");
    const struct blm_text pattern = blm_json_string(reading, blm_json_member(object, "pattern"));
    if (blm_json_is_true(blm_json_member(object, "revoked")) ||
        blm_mentions(blm_json_member(object, "indicator_types"), "\"benign\"") ||
        blm_mentions(blm_json_member(object, "labels"), "\"benign\""))
        blm_skip(reading, blm_passed_over[BLM_NOT_TO_BLOCK], pattern);
    else if (language.size && !blm_json_equals(language, "stix"))
        blm_skip(reading, blm_passed_over[BLM_OTHER_INDICATOR], pattern);
    else
        blm_skip_if(reading, take_pattern(reading, pattern), pattern);
}

static bool is_stix_object(struct blm_text object) {
    return blm_json_member(object, "type").size &&
           (blm_json_member(object, "spec_version").size ||
            blm_starts_with(blm_json_member(object, "pattern"), "\"["));
}

bool blm_read_stix(struct blm_reading *reading, struct blm_text object) {
    const struct blm_text objects = blm_json_member(object, "objects");
    struct blm_json_item item = {0};
    if (!blm_json_equals(blm_json_member(object, "type"), "bundle") &&
        !(blm_json_next(objects, &item) && is_stix_object(item.value))) {
        if (!is_stix_object(object)) return false;
        read_object(reading, object);
    }
    for (item = (struct blm_json_item){0}; blm_json_next(objects, &item);)
        read_object(reading, item.value);
    return true;
}
