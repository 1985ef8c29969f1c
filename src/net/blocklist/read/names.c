/* Names and URLs as entries: what makes one valid, and its keys. */
#include <unistr.h>

#include "net/blocklist/canonical.h"
#include "net/blocklist/read/reading.h"

/* A form is made after the longest mark, so that each reach's key starts within it. */
enum { MARK_SIZE = sizeof BLM_SUBDOMAINS_MARK - 1, KEY_ROOM = MARK_SIZE + BLM_CANONICAL_ROOM };

static const char TOO_DEEP[] = "over 63 labels or directories";

static struct blm_text host_of(const struct blm_canonical *form) {
    return (struct blm_text){form->text, form->host_end};
}

static struct blm_text path_and_query_of(const struct blm_canonical *form) {
    return (struct blm_text){form->text + form->host_end, form->size - form->host_end};
}

static bloomline_status add_key(struct blm_reading *reading, const struct blm_canonical *form,
                                enum blm_reach reach, struct blm_key key) {
    const size_t mark = reach == BLM_SUBDOMAINS_ALONE ? MARK_SIZE : reach == BLM_WITH_SUBDOMAINS;
    key.size = (uint16_t)(mark + form->size);
    return blm_builder_add_key(reading->builder, BLM_TEXT_TABLE, key, form->text - mark);
}

static blm_objection take_form(struct blm_reading *reading, const struct blm_canonical *form,
                               enum blm_reach reach) {
    if (form->host_end == 0) return "there is no host";
    if (form->host_end > BLM_MAX_NAME) return BLM_NAME_TOO_LONG;
    if (form->path_is_cut || form->size > BLM_MAX_ENTRY) return "a URL of over 8000 bytes";
    const size_t labels = form->host_is_address ? 0 : blm_count_of(host_of(form), '.') + 1;
    const bool is_directory = form->size == form->path_end && form->text[form->size - 1] == '/';
    const size_t slashes = is_directory ? blm_count_of(path_and_query_of(form), '/') : 0;
    const bool wildcard = reach != BLM_NAME_ALONE;
    if (slashes > BLM_MAX_DEPTH || (labels > BLM_MAX_DEPTH && (wildcard || blm_is_url(form))))
        return TOO_DEEP;
    if (labels == 1 && (wildcard || slashes == 1) && !(blm_origin(reading) & BLM_ORIGIN_ALLOWS) &&
        !(reading->sense.rule & BLM_RULE_CANCELS))
        blm_warn(reading, BLM_WARN_TOP_LEVEL, host_of(form));

    const struct blm_key key = {.origin = blm_origin(reading),
                                .rule = reading->sense.rule,
                                .host_depth = (uint8_t)labels,
                                .directory_depth = (uint8_t)slashes};
    blm_count_entry(reading, add_key(reading, form, reach, key));
    return NULL;
}

static void canonicalize(struct blm_canonical *form, char *room, struct blm_text text) {
    memcpy(room, BLM_SUBDOMAINS_MARK, MARK_SIZE);
    blm_canonicalize_text(form, room + MARK_SIZE, text);
}

static bool has_only_name_bytes(struct blm_text name, bool or_unicode) {
    for (size_t i = 0; i < name.size; i++) {
        const char c = name.at[i];
        if (!blm_is_letter(c) && !blm_is_digit(c) && c != '.' && c != '-' && c != '_' &&
            !(or_unicode && (unsigned char)c >= 0x80))
            return false;
    }
    return true;
}

/* A last label may start with a digit, as those of tunnels do, but not be a number or follow some.
 */
static bool looks_like_address(struct blm_text host) {
    const size_t dot = blm_find_last(host, '.');
    const struct blm_text last = blm_from(host, dot == host.size ? 0 : dot + 1);
    return blm_is_digit(blm_first_of(last)) &&
           (blm_has_only(last, "0123456789-") ||
            blm_has_only(blm_head(host, host.size - last.size), "0123456789.-"));
}

blm_objection blm_take_name(struct blm_reading *reading, struct blm_text name,
                            enum blm_reach reach) {
    blm_objection objection;
    if (blm_take_addresses(reading, name, &objection)) return objection;
    if (!has_only_name_bytes(name, true)) return "not a valid address, name or URL";
    char room[KEY_ROOM];
    struct blm_canonical form;
    canonicalize(&form, room, name);

    const struct blm_text host = host_of(&form);
    /* Browsers read "2024" and "1.5" as addresses too, but in a list those are something else. */
    blm_take_suffix(&name, ".");
    if (form.host_is_address && blm_count_of(name, '.') == 3 && name.at[0] != '.') {
        blm_take_addresses(reading, host, &objection);
        return objection;
    }
    if (!has_only_name_bytes(host, false)) return "not a valid international name in UTF-8";
    if (looks_like_address(host)) return "not a valid address or range";
    return take_form(reading, &form, reach);
}

blm_objection blm_take_url(struct blm_reading *reading, struct blm_text url) {
    if (u8_check((const uint8_t *)url.at, url.size)) return "a URL that is not UTF-8";
    char room[KEY_ROOM];
    struct blm_canonical form;
    canonicalize(&form, room, url);
    const struct blm_text host = host_of(&form);
    const bool has_scheme = blm_scheme_size(url) > 0 && blm_is_letter(url.at[0]);
    if (!blm_is_url(&form) ||
        (!form.host_is_address &&
         (has_scheme ? blm_has_any(host, "*,;:[](){}|^\"")
                     : !has_only_name_bytes(host, false) || !blm_has(host, '.'))))
        return "not a valid address, name or URL";
    return take_form(reading, &form, BLM_NAME_ALONE);
}

blm_objection blm_take_marked_name(struct blm_reading *reading, struct blm_text host) {
    enum blm_reach reach = BLM_NAME_ALONE;
    if (blm_take_prefix(&host, "*" BLM_SUBDOMAINS_MARK))
        reach = BLM_SUBDOMAINS_ALONE;
    else if (blm_take_prefix(&host, "*.") || blm_take_prefix(&host, "."))
        reach = BLM_WITH_SUBDOMAINS;
    if (blm_has(host, '*')) return BLM_ADBLOCK_PATTERN;
    if (reach == BLM_NAME_ALONE && !blm_has_any(host, ".:\xE3\xEF")) /* two start wide dots */
        return "a single word, not a domain name";
    if (reach == BLM_NAME_ALONE && (reading->options.flags & BLOOMLINE_LIST_SUBDOMAINS))
        reach = BLM_WITH_SUBDOMAINS;
    return blm_take_name(reading, host, reach);
}

void blm_widen_bare_names(struct blm_reading *reading) {
    reading->options.flags |= BLOOMLINE_LIST_SUBDOMAINS;
    struct blm_vector *records = &reading->builder->arrays[BLM_RECORD_ARRAYS + BLM_TEXT_TABLE];
    const size_t count = records->size / sizeof(uint64_t);
    for (size_t i = reading->first_text_record; i < count && !reading->status; i++) {
        struct blm_key key;
        const struct blm_text name =
            blm_record_key(reading->builder, ((uint64_t *)records->data)[i], &key);
        if (name.at[0] == '.' || blm_has(name, '/') || key.rule || key.host_depth > BLM_MAX_DEPTH)
            continue;
        char wildcard[1 + BLM_MAX_ENTRY_HOST] = ".";
        memcpy(wildcard + 1, name.at, key.size++);
        reading->status = blm_builder_add_key(reading->builder, BLM_TEXT_TABLE, key, wildcard);
        if (reading->status != BLOOMLINE_OK) return;
        records->size -= sizeof(uint64_t);
        ((uint64_t *)records->data)[i] = ((uint64_t *)records->data)[count];
    }
}

bool blm_is_own_name(struct blm_text name) {
    blm_take_suffix(&name, ".");
    if (blm_starts_with(name, "local"))
        return blm_is_word_in(name, "local localhost localhost.localdomain localhost4 localhost6 "
                                    "localhost4.localdomain4 localhost6.localdomain6");
    if (blm_take_prefix(&name, "ip6-"))
        return blm_is_word_in(
            name, "localhost loopback localnet mcastprefix allnodes allrouters allhosts");
    return blm_equals(name, "broadcasthost") || blm_equals(name, "0.0.0.0");
}
