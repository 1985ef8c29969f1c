/* Takes one list back out of a compiled blocklist. */
#include "net/blocklist/holders.h"
#include "net/blocklist/read/reading.h"

struct copying {
    struct blm_reading *reading;
    const bloomline_blocklist *source;
    size_t list;
    const bloomline_entry *entry;
};

static blm_objection take_entry(struct blm_reading *reading, const bloomline_entry *entry) {
    struct blm_text text = {entry->text, entry->text_size};
    if (entry->kind == BLOOMLINE_ENTRY_URL) {
        char url[sizeof "http://" + BLOOMLINE_ENTRY_TEXT_SIZE];
        stpcpy(stpcpy(url, "http://"), entry->text);
        return blm_take_url(reading, blm_text_of(url));
    }
    if (blm_take_prefix(&text, "*" BLM_SUBDOMAINS_MARK))
        return blm_take_name(reading, text, BLM_SUBDOMAINS_ALONE);
    const bool is_wildcard = blm_take_prefix(&text, "*.");
    return blm_take_name(reading, text, is_wildcard ? BLM_WITH_SUBDOMAINS : BLM_NAME_ALONE);
}

static bool copy_hold(void *context, struct blm_holder holder) {
    const struct copying *copying = context;
    struct blm_reading *reading = copying->reading;
    if ((size_t)holder.origin % BLM_MAX_LISTS != copying->list) return true;
    reading->sense = (struct blm_sense){
        .form = "compiled entries",
        .allows = holder.origin & BLM_ORIGIN_ALLOWS,
        .rule = (uint8_t)((holder.role & BLM_ROLE_YIELDS ? BLM_RULE_YIELDS : 0) |
                          (holder.role & BLM_ROLE_IMPORTANT ? BLM_RULE_IMPORTANT : 0))};
    reading->means_to_block |= holder.role & BLM_ROLE_OWN;
    blm_skip_if(reading, take_entry(reading, copying->entry), blm_text_of(copying->entry->text));
    return true;
}

static bloomline_status copy_entry(void *context, const bloomline_entry *entry) {
    struct copying *copying = context;
    copying->entry = entry;
    blm_each_holder(copying->source, blm_entry_place(entry->id), (uint32_t)entry->id, copy_hold,
                    copying);
    return copying->reading->status;
}

static void read_compiled(struct blm_reading *reading, void *context) {
    struct copying *copying = context;
    copying->reading = reading;
    if (copying->source->header.fpr > 0)
        blm_refuse(reading, BLOOMLINE_ERROR_INPUT,
                   "a filter-only blocklist does not keep its entries");
    else
        reading->status = bloomline_blocklist_each_entry(copying->source, copy_entry, copying);
}

bloomline_status bloomline_blocklist_add_compiled(bloomline_blocklist_builder *builder,
                                                  const char *name,
                                                  const bloomline_blocklist *source, size_t index,
                                                  const bloomline_list_options *options) {
    if (!source || index >= source->list_count) return BLOOMLINE_ERROR_ARGUMENT;
    struct copying copying = {.source = source, .list = index};
    return blm_add_list(builder, name, options, read_compiled, &copying);
}
