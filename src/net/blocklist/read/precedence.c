/* Lists whose own program lets a block rule beat an allow rule: the first rule in nginx, the
 * narrowest in RPZ. Among addresses an exception always wins here, so each is cut down to the part
 * where it wins there. A hole in a firewall's set binds only that set, so it is cut out of the
 * set's members. The rules are prefixes, so any two nest or are apart. */
#include "net/blocklist/read/reading.h"

struct rule {
    blm_u128 first, last;
    uint64_t rank; /* the lower wins, then the narrower, then the earlier */
    size_t order;
    enum blm_family family;
    uint16_t set;
    bool allows;
    uint8_t important; /* BLM_RULE_IMPORTANT or 0 */
};

static void hold(struct blm_reading *reading, enum blm_family family, blm_u128 first,
                 blm_u128 last) {
    const struct blm_sense *sense = &reading->sense;
    const uint8_t important = sense->rule & BLM_RULE_IMPORTANT;
    struct rule rule = {first,  last,       !important,    reading->ranked.size,
                        family, sense->set, sense->allows, important};
    if (sense->precedence == BLM_FIRST_WINS) rule.rank = rule.order;
    blm_allocated(reading, blm_vector_append(&reading->ranked, &rule, sizeof rule));
}

bool blm_rank_range(struct blm_reading *reading, enum blm_family family, struct blm_range range) {
    const struct blm_sense *sense = &reading->sense;
    if (!sense->set) {
        if (blm_is_allow_list(reading) || blm_prefix_length(family, range.first, range.last) < 0)
            return false;
        hold(reading, family, range.first, range.last);
        return sense->allows;
    }
    blm_set_numbered(reading, sense->set)->has_holes |= sense->allows;
    for (blm_u128 first = range.first, end;; first = end + 1) {
        end = sense->precedence ? blm_end_of_prefix(first, range.last) : range.last;
        hold(reading, family, first, end);
        if (end == range.last) return true;
    }
}

/* Each rule comes before those inside it. */
static int compare_rules(const void *left, const void *right) {
    const struct rule *a = left, *b = right;
    if (a->set != b->set) return a->set < b->set ? -1 : 1;
    if (a->family != b->family) return a->family < b->family ? -1 : 1;
    if (a->first != b->first) return a->first < b->first ? -1 : 1;
    if (a->last != b->last) return a->last > b->last ? -1 : 1;
    if (a->rank != b->rank) return a->rank < b->rank ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

/* What a rule does with a set counts for more than its name. */
static bool set_allows(const struct blm_reading *reading, const struct blm_set *set) {
    if (!set->is_dropped && !set->is_accepted && !set->is_named_to_allow && set->part_of)
        set = blm_set_numbered(reading, set->part_of);
    return !set->is_dropped && (set->is_accepted || set->is_named_to_allow);
}

/* Takes a part where a held rule wins. */
static void take(struct blm_reading *reading, const struct rule *rule, blm_u128 first,
                 blm_u128 last) {
    if (rule->allows == (rule->set != 0) || reading->status != BLOOMLINE_OK) return;
    struct blm_range range = {first, last, reading->list_origin, rule->important};
    if (!rule->set || set_allows(reading, blm_set_numbered(reading, rule->set)))
        range.origin |= BLM_ORIGIN_ALLOWS;
    reading->means_to_block |= rule->set != 0;
    *(range.origin & BLM_ORIGIN_ALLOWS ? &reading->facts.allows : &reading->facts.blocks) = true;
    reading->status = blm_builder_add_range(reading->builder, rule->family, range);
}

static bool lies_in(const struct rule *inner, const struct rule *outer) {
    return inner->set == outer->set && inner->family == outer->family &&
           inner->first <= outer->last;
}

/* Settles a rule that wins over those around it, and returns the first rule outside it. Each level
 * is a narrower prefix, so there are at most 129. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static const struct rule *settle(struct blm_reading *reading, const struct rule *rule,
                                 const struct rule *end) {
    blm_u128 from = rule->first;
    bool has_rest = true;
    const struct rule *inner = rule + 1;
    while (inner < end && lies_in(inner, rule)) {
        if (inner->rank > rule->rank ||
            (inner->first == rule->first && inner->last == rule->last)) {
            inner++;
            continue;
        }
        if (from < inner->first) take(reading, rule, from, inner->first - 1);
        has_rest = inner->last < rule->last;
        from = inner->last + has_rest;
        inner = settle(reading, inner, end);
    }
    if (has_rest) take(reading, rule, from, rule->last);
    return inner;
}

void blm_settle_ranked(struct blm_reading *reading) {
    struct rule *rules = reading->ranked.data;
    const size_t count = reading->ranked.size / sizeof *rules;
    bool any_allows = false;
    for (size_t i = 0; i < count; i++) any_allows |= rules[i].allows;
    if (any_allows) qsort(rules, count, sizeof *rules, compare_rules);
    for (size_t i = 0; i < count;) {
        if (rules[i].set ? blm_set_numbered(reading, rules[i].set)->has_holes : any_allows) {
            i = (size_t)(settle(reading, &rules[i], rules + count) - rules);
        } else {
            take(reading, &rules[i], rules[i].first, rules[i].last);
            i++;
        }
    }
}
