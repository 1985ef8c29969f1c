/* The named sets of a firewall. Each has options of its own, and whether its members are blocked or
 * let in may be told only after them, so precedence.c holds them to the end. */
#include "net/blocklist/read/reading.h"

enum { MOST_SETS = 4096 };

/* "whitelist" and "allowed_v4", but not "disallowed", "swallow" or "not_trusted". */
static bool is_named_to_allow(struct blm_text name) {
    if (blm_has_word_in(name, "no non not")) return false;
    return blm_mentions(name, "whitelist") || blm_mentions(name, "allowlist") ||
           blm_has_word_in(name, "allow allowed allows allowip allowips allowedip allowedips white "
                                 "trusted trustedip trustedips permit permitted accept accepted");
}

struct blm_set *blm_set_named(struct blm_reading *reading, struct blm_text name) {
    name = blm_unwrap(name);
    const uint64_t hash = bloomline_hash(name.at, name.size, 0);
    struct blm_set *sets = reading->sets.data;
    const size_t count = reading->sets.size / sizeof *sets;
    for (size_t i = count; i--;)
        if (sets[i].hash == hash) return &sets[i];
    if (count == MOST_SETS) {
        blm_refuse(reading, BLOOMLINE_ERROR_LIMIT, "a list holds at most 4096 sets");
        return NULL;
    }
    struct blm_set *set = blm_vector_extend(&reading->sets, sizeof *set);
    if (!blm_allocated(reading, set)) return NULL;
    *set = (struct blm_set){.hash = hash,
                            .number = (uint16_t)(count + 1),
                            .is_named_to_allow = is_named_to_allow(name)};
    if (set->is_named_to_allow && !blm_is_allow_list(reading))
        blm_warn(reading, BLM_WARN_ALLOWING_SET, name);
    return set;
}
