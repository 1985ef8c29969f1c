/* The bans and allows of `bloomline control`, each entry once. */
#ifndef GUARD_CONTROL_RULES_H
#define GUARD_CONTROL_RULES_H

#include "bloomline/blocklist.h"
#include "support/vector.h"

/* Each change compiles them all, which at this many takes up to a few hundredths of a second. */
enum { MOST_RULES = 1 << 16 };

/* The list that hits name for a ban. */
#define RULES_LIST "control"

#define FOREVER UINT64_MAX

struct prefix {
    uint8_t size; /* of the address: 4 or 16, or 0 for a name */
    uint8_t length;
    uint8_t address[16];
};

struct rule {
    char *entry; /* in canonical form, and owned by the rule */
    bool allows;
    struct prefix prefix;
    uint64_t until; /* milliseconds since 1970, or FOREVER */
};

static inline const char *rule_verb(const struct rule *rule) {
    return rule->allows ? "allow" : "ban";
}

/* Sets the entry and the prefix, with the reader of lists. Returns NULL, or what is wrong. */
const char *rule_parse(struct rule *rule, const char *text);

/* Start it zeroed. */
struct rules {
    struct blm_vector sorted; /* by entry */
};

static inline size_t rules_count(const struct rules *rules) {
    return rules->sorted.size / sizeof(struct rule);
}

static inline const struct rule *rules_at(const struct rules *rules, size_t index) {
    return (const struct rule *)rules->sorted.data + index;
}

/* Takes a rule whose entry is not there. False if memory ran out, which it cannot after a take. */
bool rules_add(struct rules *rules, struct rule rule);

/* Hands over the entry's rule, or one with a NULL entry. */
struct rule rules_take(struct rules *rules, const char *entry);

/* Moves the rules that have ended by `now` to `ended`. Returns when the next one ends. */
uint64_t rules_expire(struct rules *rules, uint64_t now, struct rules *ended);

/* Sets *out to NULL if there are no rules. */
bloomline_status rules_compile(bloomline_blocklist **out, const struct rules *rules);

void rules_destroy(struct rules *rules);

#endif
