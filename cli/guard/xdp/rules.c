#include "guard/xdp/rules.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "support/file.h"

_Static_assert((int)XDP_MOST_RULES > MOST_RULES,
               "a rule comes before the one that it replaces goes");

struct xdp_rules {
    int trie;
    volatile struct xdp_ban_screen *screen;
    uint32_t bans[XDP_MAPPED][1 << XDP_BAN_BITS]; /* that need each bit of the screen */
};

struct xdp_rules *xdp_rules_open(const struct bpf_object *program) {
    struct xdp_rules *rules = calloc(1, sizeof *rules);
    if (!rules) return NULL;
    rules->trie = fcntl(bpf_object__find_map_fd_by_name(program, "rules"), F_DUPFD_CLOEXEC, 0);
    rules->screen = mmap(NULL, sizeof *rules->screen, PROT_READ | PROT_WRITE, MAP_SHARED,
                         bpf_object__find_map_fd_by_name(program, "ban_screen"), 0);
    if (rules->trie >= 0 && rules->screen != MAP_FAILED) return rules;
    xdp_rules_close(rules);
    return NULL;
}

void xdp_rules_close(struct xdp_rules *rules) {
    if (!rules) return;
    if (rules->screen != MAP_FAILED) munmap((void *)rules->screen, sizeof *rules->screen);
    if (rules->trie >= 0) blm_file_close(rules->trie);
    free(rules);
}

static void screen_ban(struct xdp_rules *rules, enum xdp_family family, const struct prefix *prefix,
                       bool in_force) {
    const uint32_t top = __builtin_bswap32(blm_load32(prefix->address));
    const uint32_t host_mask = prefix->length < 32 ? UINT32_MAX >> prefix->length : 0;
    const uint32_t last = xdp_ban_bit(family, top | host_mask);
    const uint32_t step = in_force ? 1 : UINT32_MAX;
    for (uint32_t bit = xdp_ban_bit(family, top); bit <= last; bit++) {
        const uint64_t mask = UINT64_C(1) << bit % 64;
        volatile uint64_t *word = &rules->screen->bits[family][bit / 64];
        *word = (rules->bans[family][bit] += step) ? *word | mask : *word & ~mask;
    }
    rules->screen->bans[family] += step;
}

bool xdp_rules_set(struct xdp_rules *rules, const struct rule *rule, bool in_force) {
    const struct prefix *prefix = &rule->prefix;
    if (!prefix->size) return true;
    const enum xdp_family family = prefix->size == 4 ? XDP_IPV4 : XDP_IPV6;
    struct xdp_rule_key key = {
        XDP_RULE_KIND_BITS + prefix->length, xdp_rule_kind(family, rule->allows), {0}};
    memcpy(key.address, prefix->address, prefix->size);
    const uint8_t unused = 0;
    if (in_force ? bpf_map_update_elem(rules->trie, &key, &unused, BPF_ANY)
                 : bpf_map_delete_elem(rules->trie, &key))
        return false;
    if (!rule->allows) screen_ban(rules, family, prefix, in_force);
    return true;
}
