/* Keeps the program's trie of bans and allows, and its screen. Every later program inherits both.
 */
#ifndef GUARD_XDP_RULES_H
#define GUARD_XDP_RULES_H

#include "guard/control/rules.h"
#include "guard/xdp/program.h"

struct xdp_rules;

/* Returns NULL with errno set. It may outlast the program. */
struct xdp_rules *xdp_rules_open(const struct bpf_object *program);

/* Adds a rule that is not there, or removes one that is. Returns false with errno set. */
bool xdp_rules_set(struct xdp_rules *rules, const struct rule *rule, bool in_force);

/* NULL is fine. */
void xdp_rules_close(struct xdp_rules *rules);

#endif
