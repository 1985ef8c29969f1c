/* What "ipset save" writes, and scripts of ipset commands. */
#include "net/blocklist/read/forms/forms.h"

static struct blm_text next_ipset_word(struct blm_text *rest) {
    struct blm_text word;
    do word = blm_next_unquoted(rest, " \t");
    while (blm_is_word_in(word, "ipset -exist -! -q -quiet"));
    return word;
}

/* Gives what follows the option, or a text with a NULL start. */
static struct blm_text find_ipset_option(struct blm_text rest, const char *option) {
    while (rest.size)
        if (blm_equals(next_ipset_word(&rest), option)) return rest;
    return (struct blm_text){NULL, 0};
}

/* The number after an option, or -1. */
static int ipset_number(struct blm_text options, const char *option) {
    struct blm_text rest = find_ipset_option(options, option);
    return rest.at ? blm_small_number(blm_next_word(&rest)) : -1;
}

static blm_objection take_ipset_member(struct blm_reading *reading, const struct blm_set *set,
                                       struct blm_text member, struct blm_text options) {
    if (blm_has(member, ',')) return BLM_CONDITIONAL_MEMBER;
    reading->sense.allows = find_ipset_option(options, "nomatch").at;
    reading->sense.precedence = BLM_NARROWEST_WINS;
    reading->sense.set = set->number;
    const int timeout = ipset_number(options, "timeout");
    if (timeout < 0 ? set->has_timeout : timeout > 0) return blm_passed_over[BLM_EXPIRES];
    struct blm_address first;
    if (set->netmask <= 0 || !blm_parse_address(member, &first) ||
        set->netmask >= 8 * (int)blm_address_size(first.family))
        return blm_take_only_addresses(reading, member);
    const blm_u128 hosts = blm_last_address(first.family) >> set->netmask;
    first.value &= ~hosts;
    return blm_take_range(reading, first, (struct blm_address){first.value | hosts, first.family},
                          member);
}

bool blm_read_ipset_line(struct blm_forms *forms, const struct blm_line *line) {
    if (line->rest.size == 0) return blm_form_is_seen(forms) && blm_equals(line->first, "COMMIT");
    struct blm_text rest = line->code;
    const struct blm_text verb = next_ipset_word(&rest), name = next_ipset_word(&rest);
    const struct blm_text third = next_ipset_word(&rest);
    if (blm_is_word_in(verb, "create -N") && blm_has(third, ':')) {
        struct blm_set *set = blm_set_named(forms->reading, name);
        if (!set) return true;
        set->netmask = ipset_number(rest, "netmask");
        set->has_timeout = ipset_number(rest, "timeout") > 0;
        return true;
    }
    if (blm_is_word_in(verb, "add -A") && blm_has_any(third, ".:") && !blm_has(name, '=') &&
        !blm_has(third, '=')) {
        const struct blm_set *set = blm_set_named(forms->reading, name);
        return !set ||
               blm_line_read(forms, line, take_ipset_member(forms->reading, set, third, rest));
    }
    return blm_form_is_seen(forms) && blm_is_word_in(verb, "flush swap destroy rename -F -W -X");
}
