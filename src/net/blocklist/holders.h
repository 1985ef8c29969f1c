/* Who holds an entry, and the answers that depend on it: a list's own exceptions bind only that
 * list. Lookups let every allow entry win, which is quick, and then have those hits reviewed. */
#ifndef BLM_BLOCKLIST_HOLDERS_H
#define BLM_BLOCKLIST_HOLDERS_H

#include "net/blocklist/canonical.h"
#include "net/blocklist/compiled.h"

/* Returns whether to go on. */
typedef bool blm_holder_visitor(void *context, struct blm_holder holder);

/* Shows the lists that hold one entry. Returns false if the visitor stopped. */
bool blm_each_holder(const bloomline_blocklist *list, unsigned place, uint32_t index,
                     blm_holder_visitor *visit, void *context);

/* What is looked up. */
struct blm_item {
    const struct blm_canonical *form; /* with a dot before its text; or NULL for an address */
    struct blm_address address;
    bool only_ranges; /* of the address's own family */
};

/* Shows the holders of every entry that matches, in the order of a lookup. */
void blm_each_match(const bloomline_blocklist *list, const struct blm_item *item,
                    blm_holder_visitor *visit, void *context);

/* The entry that decides, in the name of the list that it decides for. */
bloomline_entry_id blm_decide(const bloomline_blocklist *list, const struct blm_item *item);

/* What one entry comes to, where several lists hold it. */
bloomline_entry_id blm_decide_entry(const bloomline_blocklist *list, unsigned place, uint32_t index,
                                    bool *is_own_exception);

/* Each corrects the hits that a lookup of these items gave. They are needed only if the blocklist
 * has_own_exceptions. */
void blm_review_addresses(const bloomline_blocklist *list, enum blm_family family,
                          const void *addresses, struct blm_hit *hits, size_t count);
void blm_review_targets(const bloomline_blocklist *list, const struct blm_target *targets,
                        struct blm_hit *hits, size_t count);
void blm_review_texts(const bloomline_blocklist *list, const void *const *texts,
                      const size_t *sizes, struct blm_hit *hits, size_t count);

#endif
