/* Judges an item list by list. It is listed if no shared allow entry matches it, and some list has
 * a matching block entry that none of its own exceptions beats. */
#include "net/blocklist/holders.h"

/* Of names that match one host, the longer is the narrower, and the host itself the narrowest. */
static size_t narrowness(const bloomline_blocklist *list, struct blm_holder holder) {
    if (holder.place != BLM_TEXT_TABLE) return 0;
    struct blm_text key = blm_table_key(&list->tables[BLM_TEXT_TABLE], holder.index);
    if (blm_take_prefix(&key, BLM_SUBDOMAINS_MARK)) return 2 * key.size + 1;
    if (blm_take_prefix(&key, ".")) return 2 * key.size;
    return blm_has(key, '/') ? 0 : SIZE_MAX;
}

struct contest {
    const bloomline_blocklist *list;
    struct blm_holder block;
    bool is_lost;
};

static bool meet_exception(void *context, struct blm_holder holder) {
    struct contest *contest = context;
    const struct blm_holder block = contest->block;
    if (holder.origin != (block.origin | BLM_ORIGIN_ALLOWS)) return true;
    if ((holder.role ^ block.role) & BLM_ROLE_IMPORTANT)
        contest->is_lost = holder.role & BLM_ROLE_IMPORTANT;
    else
        contest->is_lost = !(holder.role & BLM_ROLE_YIELDS) ||
                           narrowness(contest->list, holder) >= narrowness(contest->list, block);
    return !contest->is_lost;
}

/* With a NULL item, only the holders of the block's own entry count. */
static bool stands(const bloomline_blocklist *list, const struct blm_item *item,
                   struct blm_holder block) {
    struct contest contest = {list, block, false};
    if (list->has_own_exceptions && item)
        blm_each_match(list, item, meet_exception, &contest);
    else if (list->has_own_exceptions)
        blm_each_holder(list, block.place, block.index, meet_exception, &contest);
    return !contest.is_lost;
}

struct decision {
    const bloomline_blocklist *list;
    const struct blm_item *item;
    bloomline_entry_id shared, block, exception;
};

static bool weigh(void *context, struct blm_holder holder) {
    struct decision *decision = context;
    const bloomline_entry_id entry = blm_holder_id(holder);
    if (!(holder.origin & BLM_ORIGIN_ALLOWS)) {
        if (!decision->block && stands(decision->list, decision->item, holder))
            decision->block = entry;
    } else if (!(holder.role & BLM_ROLE_OWN)) {
        decision->shared = entry;
    } else if (!decision->exception) {
        decision->exception = entry;
    }
    return !decision->shared;
}

static bloomline_entry_id outcome(const struct decision *decision) {
    if (decision->shared) return decision->shared;
    return decision->block ? decision->block : decision->exception;
}

bloomline_entry_id blm_decide(const bloomline_blocklist *list, const struct blm_item *item) {
    struct decision decision = {.list = list, .item = item};
    blm_each_match(list, item, weigh, &decision);
    return outcome(&decision);
}

bloomline_entry_id blm_decide_entry(const bloomline_blocklist *list, unsigned place, uint32_t index,
                                    bool *is_own_exception) {
    struct decision decision = {.list = list};
    blm_each_holder(list, place, index, weigh, &decision);
    *is_own_exception = !decision.shared && decision.exception;
    return outcome(&decision);
}

/* ---- The hits of a lookup ---- */

static void review(const bloomline_blocklist *list, struct blm_item item, struct blm_hit *hit) {
    const bloomline_entry_id entry = blm_decide(list, &item);
    if (entry) *hit = (struct blm_hit){entry, hit->index, blm_entry_verdict(entry)};
}

void blm_review_addresses(const bloomline_blocklist *list, enum blm_family family,
                          const void *addresses, struct blm_hit *hits, size_t count) {
    for (struct blm_hit *hit = hits; hit < hits + count; hit++) {
        if (hit->verdict != BLM_ALLOWED) continue;
        const blm_u128 value =
            family == BLM_IPV4
                ? ((const uint32_t *)addresses)[hit->index]
                : blm_ipv6_load((const uint8_t *)addresses + 16 * (size_t)hit->index);
        review(list, (struct blm_item){.address = {value, family}}, hit);
    }
}

struct spelling {
    struct blm_canonical form;
    char room[1 + BLM_CANONICAL_ROOM];
};

static char *after_dot(struct spelling *spelling) {
    spelling->room[0] = '.';
    return spelling->room + 1;
}

static void spell_text(struct spelling *out, const void *text, size_t size) {
    blm_canonicalize_text(&out->form, after_dot(out), (struct blm_text){text, size});
}

void blm_review_targets(const bloomline_blocklist *list, const struct blm_target *targets,
                        struct blm_hit *hits, size_t count) {
    struct spelling spelling;
    for (struct blm_hit *hit = hits; hit < hits + count; hit++) {
        if (hit->verdict != BLM_ALLOWED) continue;
        const struct blm_target *target = &targets[hit->index];
        blm_canonicalize_target(&spelling.form, after_dot(&spelling),
                                (struct blm_text){target->host, target->host_size},
                                (struct blm_text){target->path, target->path_size});
        review(list, (struct blm_item){.form = &spelling.form}, hit);
    }
}

void blm_review_texts(const bloomline_blocklist *list, const void *const *texts,
                      const size_t *sizes, struct blm_hit *hits, size_t count) {
    struct spelling spelling;
    for (struct blm_hit *hit = hits; hit < hits + count; hit++) {
        if (hit->verdict != BLM_ALLOWED) continue;
        spell_text(&spelling, texts[hit->index], sizes[hit->index]);
        review(list, (struct blm_item){.form = &spelling.form}, hit);
    }
}

/* ---- Every list that blocks an item ---- */

struct poll {
    const bloomline_blocklist *list;
    struct blm_item item;
    uint64_t blocking[BLM_MAX_LISTS / 64];
};

static bool note_list(void *context, struct blm_holder holder) {
    struct poll *poll = context;
    if (!(holder.origin & BLM_ORIGIN_ALLOWS) && !blm_bit(poll->blocking, holder.origin))
        blm_set_bit_if(poll->blocking, holder.origin, stands(poll->list, &poll->item, holder));
    return true;
}

/* Not inlined, so that its arrays are not on the stack during the check. */
__attribute__((noinline)) static size_t poll_lists(const bloomline_blocklist *list,
                                                   struct blm_text text, size_t deciding,
                                                   size_t *lists, size_t room) {
    struct spelling spelling;
    spell_text(&spelling, text.at, text.size);
    struct poll poll;
    poll.list = list;
    poll.item = (struct blm_item){.form = &spelling.form};
    blm_bitmap_clear(poll.blocking, list->list_count);
    if (deciding != SIZE_MAX) blm_set_bit_if(poll.blocking, deciding, true);
    blm_each_match(list, &poll.item, note_list, &poll);
    size_t count = 0;
    BLM_FOR_EACH_BIT(index, poll.blocking, list->list_count) {
        if (count < room) lists[count] = index;
        count++;
    }
    return count;
}

bloomline_status bloomline_blocklist_lists_of(const bloomline_blocklist *blocklist,
                                              const void *text, size_t size, size_t *lists,
                                              size_t room, size_t *count) {
    if (!count || (room && !lists) || (size && !text)) return BLOOMLINE_ERROR_ARGUMENT;
    *count = 0;
    uint64_t listed;
    bloomline_entry_id entry;
    const bloomline_status status =
        bloomline_blocklist_check_texts(blocklist, &text, &size, 1, &listed, &entry);
    if (status != BLOOMLINE_OK || !listed) return status;
    *count = poll_lists(blocklist, (struct blm_text){text, size},
                        bloomline_blocklist_entry_list_index(blocklist, entry), lists, room);
    return BLOOMLINE_OK;
}
