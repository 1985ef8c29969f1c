/* Address lists and static DNS names in scripts for MikroTik's RouterOS. */
#include "net/blocklist/read/forms/forms.h"

struct routeros_item {
    struct blm_text address, list, name;
    bool is_added, is_disabled, has_subdomains, forwards;
};

/* Scripts for small routers shorten the words as far as they can. */
static void read_routeros_argument(struct routeros_item *item, struct blm_text argument) {
    const struct blm_text key = blm_next_part(&argument, "="), value = blm_unwrap(argument);
    if (blm_is_word_in(key, "address addr a")) item->address = value;
    if (blm_is_word_in(key, "list l")) item->list = value;
    if (blm_equals(key, "name")) item->name = value;
    item->is_disabled |= blm_equals(key, "disabled") && blm_is_word_in(value, "yes true");
    item->has_subdomains |= blm_equals(key, "match-subdomain") && blm_is_word_in(value, "yes true");
    item->forwards |= blm_equals(key, "forward-to") || blm_equals(value, "FWD");
}

static blm_objection take_routeros_item(struct blm_forms *forms, const struct routeros_item *item) {
    struct blm_reading *reading = forms->reading;
    reading->sense.allows = false;
    if (item->is_disabled) return "a RouterOS item that is disabled";
    if (forms->menu == BLM_ROUTEROS_DNS && item->name.size && !item->forwards)
        return blm_take_name(reading, item->name,
                             item->has_subdomains ? BLM_WITH_SUBDOMAINS : BLM_NAME_ALONE);
    if (forms->menu > BLM_ROUTEROS_LIST || item->address.size == 0)
        return "a RouterOS item that lists no address or name";
    const struct blm_set *set = item->list.size ? blm_set_named(reading, item->list) : NULL;
    reading->sense.allows = set && set->is_named_to_allow;
    reading->means_to_block = true;
    return blm_take_name(reading, item->address, BLM_NAME_ALONE);
}

/* Follows the menu, and reads each "add", which a script may wrap in braces. */
static void read_routeros_commands(struct blm_forms *forms, struct blm_text command) {
    struct routeros_item item = {0};
    for (struct blm_text rest = command; rest.size;) {
        const size_t end = blm_find_unquoted(rest, " \t{}[];");
        const bool ends_command = end == rest.size || blm_is_one_of(rest.at[end], "};");
        struct blm_text word = blm_head(rest, end);
        rest = blm_from(rest, end + 1);
        if (item.is_added) {
            read_routeros_argument(&item, word);
        } else if (!blm_has(word, '=')) {
            item.is_added = blm_is_word_in(word, "add a") || blm_take_suffix(&word, "/add");
            if (blm_first_of(word) == '/') forms->menu = BLM_ROUTEROS_OTHER;
            if (blm_take_suffix(&word, "address-list")) forms->menu = BLM_ROUTEROS_LIST;
            if (blm_take_suffix(&word, "static")) forms->menu = BLM_ROUTEROS_DNS;
        }
        if (item.is_added && (ends_command || rest.size == 0)) {
            blm_skip_if(forms->reading, take_routeros_item(forms, &item), command);
            item = (struct routeros_item){0};
        }
    }
}

static bool is_routeros_line(const struct blm_forms *forms, const struct blm_line *line) {
    const struct blm_text first = line->first;
    if (blm_form_is_seen(forms) &&
        (blm_is_one_of(blm_first_of(first), "/}") || blm_is_word_in(first, "add a remove do")))
        return true;
    if (blm_first_of(first) == ':')
        return blm_is_word_in(first, ":global :local :set :do :if :foreach :log :put :delay") ||
               blm_starts_with(first, ":do{");
    if (blm_starts_with(first, "/ip") || (line->rest.size && blm_is_word_in(first, "ip ipv6")))
        return blm_has_word_in(line->code, "firewall dns") &&
               blm_has_word_in(line->code, "list static");
    if (blm_equals(first, "/log")) return line->rest.size > 0;
    return blm_equals(first, "add") && blm_mentions(line->rest, "list=");
}

bool blm_read_routeros_line(struct blm_forms *forms, const struct blm_line *line) {
    if (!forms->is_open && !is_routeros_line(forms, line)) return false;
    struct blm_text text = line->whole;
    if (blm_join_lines(forms, &text))
        read_routeros_commands(forms, blm_head(text, blm_find_unquoted(text, "#")));
    return true;
}
