/* Regular expressions that say no more than a name, with or without its subdomains. */
#include "net/blocklist/read/reading.h"

/* Takes off what says where the name starts. Gives 0 for any other start. */
static enum blm_reach take_start(struct blm_text *pattern) {
    static const char *const labels[] = {".*",   ".+",      "[^.]+",      "[^.]*",      "\\S+",
                                         "\\w+", "[\\w-]+", "[a-z0-9-]+", "[a-z0-9_-]+"};
    const bool is_anchored = blm_take_prefix(pattern, "^");
    const bool is_group = blm_take_prefix(pattern, "(?:") || blm_take_prefix(pattern, "(");
    bool is_optional = is_group && (blm_take_prefix(pattern, "^|") ||
                                    (is_anchored && blm_take_prefix(pattern, "|")));
    size_t i = 0;
    while (i < sizeof labels / sizeof *labels && !blm_take_prefix(pattern, labels[i])) i++;
    const bool has_label = i < sizeof labels / sizeof *labels;
    /* Whether it gets from the start of a name to any of its dots. */
    const bool spans_labels = has_label ? labels[i][0] == '.' || labels[i][1] == 'S' : !is_anchored;
    if (is_group && !is_optional && spans_labels && blm_take_prefix(pattern, ")\\."))
        return BLM_SUBDOMAINS_ALONE;
    if (!blm_take_prefix(pattern, "\\."))
        return is_anchored && !is_group && !has_label ? BLM_NAME_ALONE : 0;
    if (!is_group) return spans_labels ? BLM_SUBDOMAINS_ALONE : 0;
    is_optional |= blm_take_prefix(pattern, "|^") || (is_anchored && blm_take_prefix(pattern, "|"));
    if (is_optional) return spans_labels && blm_take_prefix(pattern, ")") ? BLM_WITH_SUBDOMAINS : 0;
    if (!has_label || !is_anchored) return 0;
    if (blm_take_prefix(pattern, ")*") || (spans_labels && blm_take_prefix(pattern, ")?")))
        return BLM_WITH_SUBDOMAINS;
    return blm_take_prefix(pattern, ")+") ? BLM_SUBDOMAINS_ALONE : 0;
}

blm_objection blm_take_regex(struct blm_reading *reading, struct blm_text pattern) {
    static const char SAYS_MORE[] = "a regular expression that says more than a name";
    const enum blm_reach reach = take_start(&pattern);
    char name[BLM_MAX_NAME];
    size_t size = 0;
    if (!reach || !blm_take_suffix(&pattern, "$") || pattern.size == 0) return SAYS_MORE;
    for (; pattern.size; pattern = blm_from(pattern, 1)) {
        if (blm_starts_with(pattern, "\\.") || blm_starts_with(pattern, "\\-"))
            pattern = blm_from(pattern, 1);
        const char c = pattern.at[0];
        if (!blm_is_letter(c) && !blm_is_digit(c) && !blm_is_one_of(c, ".-_")) return SAYS_MORE;
        if (size == sizeof name) return BLM_NAME_TOO_LONG;
        name[size++] = c;
    }
    return blm_take_name(reading, (struct blm_text){name, size}, reach);
}

bool blm_take_regex_entry(struct blm_reading *reading, struct blm_text text,
                          blm_objection *objection) {
    if (blm_last_of(text) != '$') return false;
    const bool allows = blm_take_prefix(&text, "@@");
    if (!blm_is_one_of(text.at[0], "^(.\\")) return false;
    reading->sense.allows |= allows;
    reading->means_to_block |= !reading->sense.allows;
    *objection = blm_take_regex(reading, text);
    return true;
}
