/* The elements of nft's sets and variables. Rules give no entries, but tell which sets are let in.
 */
#include "net/blocklist/read/forms/forms.h"

/* Marks the sets and variables that a rule or a set's element refers to. */
static void note_uses(struct blm_reading *reading, struct blm_text text, bool accepts, bool drops) {
    for (bool is_negated = false; text.size;) {
        const struct blm_text word = blm_next_unquoted(&text, " \t,{};");
        struct blm_set *set = blm_is_one_of(blm_first_of(word), "@$")
                                  ? blm_set_named(reading, blm_from(word, 1))
                                  : NULL;
        if (set) {
            set->is_accepted |= is_negated ? drops : accepts;
            set->is_dropped |= is_negated ? accepts : drops;
        }
        if (word.size) is_negated = blm_equals(word, "!=");
    }
}

/* An element may be followed by a timeout, a counter or a comment, or in a map by a verdict. */
static blm_objection take_nft_element(struct blm_forms *forms, struct blm_text element) {
    struct blm_reading *reading = forms->reading;
    struct blm_text rest = element, value = blm_next_word(&rest);
    if (blm_take_prefix(&rest, "-")) {
        rest = blm_trim(rest);
        const struct blm_text last = blm_next_word(&rest);
        value.size = (size_t)(last.at - value.at) + last.size;
    }
    if (blm_first_of(rest) == '.') return BLM_CONDITIONAL_MEMBER;
    const struct blm_text options = blm_head(rest, blm_find(rest, '"'));
    if (blm_has_word_in(options, "expires")) return blm_passed_over[BLM_EXPIRES];
    const bool is_mapped = blm_has(options, ':');
    reading->sense.set = is_mapped ? 0 : forms->nft.set;
    reading->sense.allows = is_mapped && blm_take_suffix(&rest, "accept");
    if (is_mapped && !reading->sense.allows && !blm_take_suffix(&rest, "drop"))
        return "an element of an nft map that neither drops nor accepts";
    return blm_take_only_addresses(reading, blm_unwrap(value));
}

static bool read_nft_elements(struct blm_forms *forms, struct blm_text text) {
    struct blm_reading *reading = forms->reading;
    text = blm_head(text, blm_find_unquoted(text, "#"));
    struct blm_text elements = blm_trim(blm_head(text, blm_find_unquoted(text, "}")));
    forms->is_open = blm_find_unquoted(text, "}") == text.size;
    while (elements.size) {
        const struct blm_text element = blm_trim(blm_next_unquoted(&elements, ","));
        /* A variable's elements were taken where it was defined. */
        struct blm_set *variable =
            blm_first_of(element) == '$' ? blm_set_named(reading, blm_from(element, 1)) : NULL;
        if (variable) variable->part_of = forms->nft.set;
        if (element.size && !blm_is_one_of(element.at[0], "$\\"))
            blm_skip_if(reading, take_nft_element(forms, element), element);
    }
    return true;
}

/* What follows "NAME =": one element, or several in braces. */
static bool read_nft_value(struct blm_forms *forms, struct blm_text assignment) {
    struct blm_text value = blm_trim(blm_from(assignment, blm_find(assignment, '=') + 1));
    const bool has_braces = blm_take_prefix(&value, "{");
    read_nft_elements(forms, has_braces ? value : blm_head(value, blm_find(value, ';')));
    forms->is_open &= has_braces;
    return true;
}

/* The name is the last word before the brace or the equals sign. */
static void enter_set(struct blm_forms *forms, struct blm_text head) {
    struct blm_text name = blm_trim(blm_head(head, blm_find_any(head, "={")));
    while (blm_has_any(name, " \t")) blm_next_word(&name);
    const struct blm_set *set = blm_set_named(forms->reading, name);
    forms->nft.set = set ? set->number : 0;
}

static bool is_nft_structure(const struct blm_forms *forms, const struct blm_line *line) {
    struct blm_text rest = line->rest;
    const struct blm_text second = blm_next_word(&rest);
    if (blm_is_word_in(line->first, "add create flush delete destroy"))
        return blm_is_word_in(second, "table set map chain ruleset");
    if (blm_is_word_in(line->first, "table set map"))
        return blm_has(line->rest, '{') || blm_is_word_in(second, "ip ip6 inet netdev bridge");
    return blm_form_is_seen(forms) &&
           blm_is_word_in(line->first, "} }; type typeof flags auto-merge auto-merge; size timeout "
                                       "gc-interval policy counter comment");
}

static bool starts_rules(const struct blm_line *line) {
    if (blm_equals(line->first, "chain")) return blm_has(line->rest, '{');
    return blm_is_word_in(line->first, "add insert") && blm_starts_with(line->rest, "rule ");
}

/* Passes over a chain, or one rule, to where its braces close. */
static bool read_rules(struct blm_forms *forms, struct blm_text text) {
    text = blm_head(text, blm_find_unquoted(text, "#"));
    for (struct blm_text rest = text; rest.size;) {
        const size_t at = blm_find_unquoted(rest, "{}");
        if (at < rest.size && rest.at[at] == '{')
            forms->nft.open_braces++;
        else if (at < rest.size && forms->nft.open_braces)
            forms->nft.open_braces--;
        rest = blm_from(rest, at + 1);
    }
    forms->is_open = forms->nft.open_braces > 0;
    while (text.size) {
        const struct blm_text rule = blm_trim(blm_next_unquoted(&text, ";"));
        bool accepts = false, drops = false, has_addresses = false;
        for (struct blm_text rest = rule; rest.size;) {
            const struct blm_text word = blm_next_unquoted(&rest, " \t,{}");
            struct blm_address address;
            accepts |= blm_is_word_in(word, "accept return");
            drops |= blm_is_word_in(word, "drop reject");
            has_addresses |= blm_parse_address(blm_head(word, blm_find_any(word, "/-")), &address);
        }
        note_uses(forms->reading, rule, accepts, drops);
        if (has_addresses) blm_skip(forms->reading, "an nft rule; only sets give entries", rule);
    }
    return true;
}

bool blm_read_nft_line(struct blm_forms *forms, const struct blm_line *line) {
    if (forms->nft.open_braces) return read_rules(forms, line->whole);
    if (forms->is_open) return read_nft_elements(forms, line->whole);
    if (line->rest.size == 0 && !blm_form_is_seen(forms) && !blm_has(line->code, '{')) return false;
    struct blm_text text = line->whole;
    if (starts_rules(line)) return read_rules(forms, text);
    if (blm_is_word_in(line->first, "define redefine") && blm_has(line->rest, '=')) {
        enter_set(forms, line->rest);
        return read_nft_value(forms, text);
    }
    if (blm_is_word_in(line->first, "add create") && blm_starts_with(line->rest, "element ") &&
        blm_has(text, '{')) {
        enter_set(forms, line->rest);
        return read_nft_elements(forms, blm_from(text, blm_find(text, '{') + 1));
    }
    const bool is_structure = is_nft_structure(forms, line);
    do {
        struct blm_text rest = text;
        if (blm_take_prefix(&rest, "elements") && blm_first_of(blm_trim(rest)) == '=')
            return read_nft_value(forms, rest);
        const struct blm_text statement = blm_next_unquoted(&text, "{;");
        if (is_structure &&
            (blm_starts_with(statement, "set ") || blm_starts_with(statement, "add set ")))
            enter_set(forms, statement);
    } while (is_structure && text.size);
    return is_structure;
}
