/* Response policy zones: "name CNAME ." blocks, as does any other answer put in the real one's
 * place, and "name CNAME rpz-passthru." allows. */
#include "net/blocklist/read/forms/forms.h"

struct record {
    struct blm_text owner; /* empty if it is that of the record before */
    struct blm_text type, data;
};

static const char OF_THE_ZONE[] = "SOA NS DNSKEY RRSIG NSEC NSEC3 NSEC3PARAM DS ZONEMD";

static bool is_ttl(struct blm_text word) {
    return blm_is_digit(blm_first_of(word)) && blm_has_only(word, "0123456789smhdwSMHDW");
}

/* What follows the owner: a TTL and a class, both optional and in either order, and a type. */
static bool parse_type(struct blm_text rest, struct record *out) {
    out->type = blm_next_word(&rest);
    for (int i = 0; i < 2 && (is_ttl(out->type) || blm_equals(out->type, "IN")); i++)
        out->type = blm_next_word(&rest);
    out->data = rest;
    return rest.size && (blm_is_word_in(out->type, "CNAME A AAAA TXT MX PTR SRV HTTPS DNAME") ||
                         blm_is_word_in(out->type, OF_THE_ZONE));
}

/* Before anything has shown that this is a zone, a record must leave no doubt. */
static bool is_evident(const struct record *record) {
    struct blm_address address;
    if (blm_equals(record->type, "SOA")) return blm_has_any(record->data, ".(");
    if (blm_has_any(record->data, " \t")) return false;
    if (blm_is_word_in(record->type, "CNAME NS")) return blm_has(record->data, '.');
    return blm_is_word_in(record->type, "A AAAA") && blm_parse_address(record->data, &address);
}

/* A name is relative to the origin unless it ends in a dot. */
static bool resolve(struct blm_forms *forms, struct blm_text name, struct blm_name *out) {
    const bool is_absolute = blm_take_suffix(&name, ".");
    if (blm_equals(name, "@")) name.size = 0;
    return blm_name_set(out, name,
                        is_absolute ? blm_text_of("") : blm_name_text(&forms->zone.origin));
}

/* "24.0.2.0.192" is 192.0.2.0/24, and "48.zz.db8.2001" is 2001:db8::/48. */
static blm_objection take_reversed_prefix(struct blm_reading *reading, struct blm_text labels) {
    char text[sizeof(struct blm_name) + sizeof "::/"], *to = text;
    const struct blm_text length = blm_next_part(&labels, ".");
    const char separator = blm_count_of(labels, '.') == 3 && !blm_has_any(labels, "zZ") ? '.' : ':';
    for (bool more = true; more;) {
        const size_t dot = blm_find_last(labels, '.');
        more = dot < labels.size;
        const struct blm_text label = blm_from(labels, more ? dot + 1 : 0);
        if (!blm_equals(label, "zz"))
            to = mempcpy(to, label.at, label.size);
        else
            to = mempcpy(to, "::", (size_t)(to == text) + !more);
        *to++ = (char)(more ? separator : '/');
        labels.size = dot;
    }
    to = mempcpy(to, length.at, length.size);
    reading->sense.precedence = BLM_NARROWEST_WINS;
    return blm_take_only_addresses(reading, (struct blm_text){text, (size_t)(to - text)});
}

/* What a record says of its owner. */
struct policy {
    uint64_t line;
    size_t size; /* of the owner's name, which follows a policy that is held */
    bool allows, is_alias;
};

static blm_objection take_policy(struct blm_forms *forms, struct blm_text name,
                                 struct policy policy) {
    if (name.size == 0 || blm_is_own_name(name)) return NULL;
    forms->reading->sense = (struct blm_sense){.form = "RPZ records", .allows = policy.allows};
    if (blm_take_suffix(&name, ".rpz-ip")) return take_reversed_prefix(forms->reading, name);
    if (blm_starts_with(blm_from(name, blm_find_last(name, '.') + 1), "rpz-"))
        return "an RPZ rule on the client or the name server";
    if (!blm_has(name, '.') && !policy.is_alias) return "a single word, not a domain name";
    if (policy.allows) forms->reading->sense.rule = BLM_RULE_YIELDS;
    const enum blm_reach reach =
        blm_take_prefix(&name, "*.") ? BLM_SUBDOMAINS_ALONE : BLM_NAME_ALONE;
    blm_hold_name(forms, name, reach);
    return NULL;
}

/* ---- Absolute names in a zone that does not give its own name ---- */

static struct blm_text next_held(struct blm_text *rest, struct policy *policy) {
    memcpy(policy, rest->at, sizeof *policy);
    const struct blm_text name = {rest->at + sizeof *policy, policy->size};
    *rest = blm_from(*rest, sizeof *policy + policy->size);
    return name;
}

/* The part of the name from the first of these labels on; empty without one. */
static struct blm_text from_label(struct blm_text name, const char *labels) {
    for (struct blm_text rest = name; rest.size; name = rest)
        if (blm_is_word_in(blm_next_part(&rest, "."), labels)) return name;
    return blm_head(name, 0);
}

static struct blm_text parent_of(struct blm_text name) {
    return blm_from(name, blm_find(name, '.') + 1);
}

/* The zone's name follows a trigger's label. Or it is the end that all the names share, from "rpz"
 * on, or whole if a common top-level domain stands before it. Names that share no end are whole. */
static struct blm_text infer_apex(struct blm_forms *forms, struct blm_text held) {
    struct policy policy;
    struct blm_text rest = held, shared = next_held(&rest, &policy);
    for (rest = held; rest.size;) {
        struct blm_text name = next_held(&rest, &policy);
        const struct blm_text trigger =
            from_label(name, "rpz-ip rpz-nsip rpz-nsdname rpz-client-ip");
        if (trigger.size) return parent_of(trigger);
        while (shared.size && !blm_take_parent(&name, shared)) shared = parent_of(shared);
    }
    size_t count = 0, subdomains = 0;
    for (rest = held; shared.size && rest.size; count++) {
        struct blm_text name = next_held(&rest, &policy);
        blm_take_parent(&name, shared);
        if (blm_take_suffix(&name, ".com") || blm_take_suffix(&name, ".net") ||
            blm_take_suffix(&name, ".org"))
            return shared;
        blm_take_prefix(&name, "*.");
        subdomains += blm_has(name, '.');
    }
    const struct blm_text from_rpz = from_label(shared, "rpz");
    if (from_rpz.size && (from_rpz.size == shared.size || subdomains < count)) return from_rpz;
    if (blm_mentions(shared, "rpz") || (forms->zone.has_soa && count > 1 && subdomains == count))
        blm_refuse(forms->reading, BLOOMLINE_ERROR_INPUT,
                   "the names end in that of the zone, which is not given; add an $ORIGIN line");
    return blm_head(shared, 0);
}

void blm_release_absolute_rules(struct blm_forms *forms) {
    struct blm_reading *reading = forms->reading;
    struct blm_text rest = blm_text_in(&forms->zone.absolute);
    if (rest.size == 0) return;
    reading->line = 0;
    const struct blm_text apex = infer_apex(forms, rest);
    if (apex.size) blm_warn(reading, BLM_WARN_ZONE_NAME, apex);
    while (rest.size) {
        struct policy policy;
        const struct blm_text owner = next_held(&rest, &policy);
        struct blm_text name = owner;
        blm_take_parent(&name, apex);
        reading->line = policy.line;
        blm_skip_if(reading, take_policy(forms, name, policy), owner);
    }
}

static blm_objection take_record(struct blm_forms *forms, const struct record *record) {
    struct blm_name owner;
    if (record->owner.size == 0) return NULL;
    if (!resolve(forms, record->owner, &owner)) return BLM_NAME_TOO_LONG;
    if (blm_equals(record->type, "SOA")) {
        forms->zone.apex = owner;
        forms->zone.has_soa = true;
    }
    if (blm_is_word_in(record->type, OF_THE_ZONE)) return NULL;
    struct blm_text name = blm_name_text(&owner);
    blm_take_parent(&name, blm_name_text(&forms->zone.apex));
    struct policy policy = {forms->reading->line, name.size, false,
                            blm_equals(record->type, "CNAME")};
    struct blm_text target = policy.is_alias ? record->data : blm_text_of("-");
    blm_take_suffix(&target, ".");
    if (blm_equals(target, "rpz-tcp-only")) return "an RPZ rule that only forces TCP";
    /* Older zones spell an exception as a name's alias to itself. */
    policy.allows = blm_equals(target, "rpz-passthru") || blm_same_text(target, name);
    if (forms->zone.apex.size || blm_last_of(record->owner) != '.' || blm_is_own_name(name))
        return take_policy(forms, name, policy);
    char *held = blm_vector_extend(&forms->zone.absolute, sizeof policy + name.size);
    if (blm_allocated(forms->reading, held))
        memcpy(mempcpy(held, &policy, sizeof policy), name.at, name.size);
    return NULL;
}

/* Until an SOA record names the zone, the first absolute origin does. */
static blm_objection take_origin(struct blm_forms *forms, struct blm_text name) {
    const bool names_zone = blm_last_of(name) == '.' || !forms->zone.has_soa;
    if (!resolve(forms, name, &forms->zone.origin)) return BLM_NAME_TOO_LONG;
    if (forms->zone.apex.size == 0 && names_zone) forms->zone.apex = forms->zone.origin;
    return NULL;
}

static void follow_parentheses(struct blm_forms *forms, struct blm_text text) {
    for (size_t at; (at = blm_find_unquoted(text, "()")) < text.size;
         text = blm_from(text, at + 1)) {
        if (text.at[at] == '(')
            forms->zone.parentheses++;
        else if (forms->zone.parentheses)
            forms->zone.parentheses--;
    }
    forms->is_open = forms->zone.parentheses > 0;
}

bool blm_read_rpz_record(struct blm_forms *forms, const struct blm_line *line) {
    if (line->rest.size == 0 && !forms->is_open) return false;
    const struct blm_text text = blm_trim(blm_head(line->code, blm_find_unquoted(line->code, ";")));
    if (forms->is_open) {
        follow_parentheses(forms, text);
        return true;
    }
    struct blm_text rest = text;
    struct record record = {.owner = blm_next_word(&rest)};
    if (blm_equals(record.owner, "$TTL")) return true;
    if (blm_equals(record.owner, "$ORIGIN"))
        return blm_line_read(forms, line, take_origin(forms, rest));
    if (blm_equals(record.owner, "$INCLUDE") || blm_equals(record.owner, "$GENERATE"))
        return blm_line_read(forms, line, "a zone's directive that is not followed");

    const bool is_zone = blm_form_is_seen(forms);
    if (is_zone && (line->is_indented || blm_is_word_in(record.owner, "IN NS")) &&
        parse_type(text, &record))
        record.owner.size = 0;
    else if (!parse_type(rest, &record) || !(is_zone || is_evident(&record)))
        return false;
    follow_parentheses(forms, record.data);
    return blm_line_read(forms, line, take_record(forms, &record));
}
