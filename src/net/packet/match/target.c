#include "net/packet/match/target.h"

#include "net/blocklist/address.h"
#include "net/blocklist/canonical_international.h"

typedef uint8_t lanes __attribute__((vector_size(16)));
typedef uint64_t halves __attribute__((vector_size(16)));

/* A label may hold any byte. "a/b.example.com" is under example.com and is no URL, so such bytes
 * become one that means nothing and is in no entry. */
static halves harmless(halves words) {
    const lanes bytes = (lanes)words;
    const lanes kept = (lanes)(((bytes | 0x20) - 'a' < 26) | (bytes - '0' < 10) |
                               (bytes - '-' < 2) | (bytes == '_'));
    return (halves)((bytes & kept) | ('~' & ~kept));
}

/* Writes at least 8 bytes. Returns whether the name is ASCII. */
static bool copy_harmless(char *to, struct blm_text name) {
    char padded[8] = {0};
    if (name.size < sizeof padded)
        name = (struct blm_text){memcpy(padded, name.at, name.size), sizeof padded};
    uint64_t seen = 0;
    for (size_t at = 0; at < name.size; at += 16) {
        const size_t first = blm_min(at, name.size - 8), second = blm_min(at + 8, name.size - 8);
        const halves words = {blm_load64(name.at + first), blm_load64(name.at + second)},
                     copy = harmless(words);
        blm_store64(to + first, copy[0]);
        blm_store64(to + second, copy[1]);
        seen |= words[0] | words[1];
    }
    return !(seen & UINT64_C(0x8080808080808080));
}

/* Returns the size. */
static size_t copy_international(char *to, struct blm_text name) {
    char room[BLM_TARGET_ROOM];
    name = blm_name_to_ascii(name, room, sizeof room);
    copy_harmless(to, name);
    return name.size;
}

static struct blm_text without_last_dots(struct blm_text name) {
    while (name.size && name.at[name.size - 1] == '.') name.size--;
    return name;
}

/* Such a name would be looked up as an address. No top-level domain is a number. */
static bool ends_in_number(struct blm_text name) {
    name = without_last_dots(name);
    if (name.size && blm_hex_value(name.at[name.size - 1]) < 0 &&
        blm_lower(name.at[name.size - 1]) != 'x')
        return false;
    size_t start = name.size;
    while (start && name.at[start - 1] != '.') start--;
    const struct blm_text label = blm_from(name, start);
    return blm_starts_with(label, "0x") || blm_leading_digits(label) == label.size;
}

/* Against the standard, some clients send an address for a server name, or add a port. */
static bool server_is_address(struct blm_text *name) {
    const size_t colon = blm_find(*name, ':');
    if (colon < name->size) {
        blm_u128 ipv6;
        if (blm_parse_ipv6(*name, &ipv6)) return true;
        if (blm_small_number(blm_from(*name, colon + 1)) >= 0) name->size = colon;
    }
    uint32_t ipv4;
    return blm_parse_dotted(without_last_dots(*name), &ipv4);
}

bool blm_field_target(struct blm_target *out, const bloomline_field *field, uint8_t *room) {
    if (field->kind == BLOOMLINE_FIELD_HTTP) {
        *out = (struct blm_target){field->data, field->size, field->path_size ? field->path : NULL,
                                   field->path_size};
        return true;
    }
    struct blm_text name = {field->data, field->size};
    *out = (struct blm_target){room, 0, NULL, 0};
    if (field->kind == BLOOMLINE_FIELD_SNI && server_is_address(&name)) {
        memcpy(room, name.at, out->host_size = name.size);
        return true;
    }
    char *copy = (char *)room;
    out->host_size = copy_harmless(copy, name) ? name.size : copy_international(copy, name);
    return !ends_in_number((struct blm_text){copy, out->host_size});
}

static bool is_ruled_out(const bloomline_blocklist *list, const bloomline_field *field) {
    struct blm_plain_host host;
    if (list->screen.passes_hosts ||
        !blm_read_plain_host(&host, (struct blm_text){field->data, field->size}, true))
        return false;
    uint32_t keys[BLM_MOST_HOST_KEYS];
    const bloomline_keys batch =
        bloomline_keys_u32(keys, blm_host_keys(keys, &host, list->screen.reaches));
    return !batch.count || !blm_screen_keys(&list->screen, &batch);
}

static size_t look_up(const bloomline_blocklist *list, const bloomline_field *field,
                      struct blm_hit *hit) {
    if (!field->is_address) {
        if (is_ruled_out(list, field)) return 0;
        uint8_t room[BLM_TARGET_ROOM];
        struct blm_target target;
        return blm_field_target(&target, field, room) ? blm_lookup_targets(list, &target, 1, hit)
                                                      : 0;
    }
    if (field->size == 16) return blm_lookup_ipv6(list, field->data, 1, hit);
    const uint32_t address = blm_big32(field->data);
    return blm_lookup_ipv4(list, &address, 1, hit);
}

/* The entry that decides, whether it blocks or allows. */
static struct blm_cause decide(struct blm_lists lists, const bloomline_field *field) {
    struct blm_hit hit;
    BLM_FOR_EACH_LIST(list, lists)
    if (look_up(*list, field, &hit)) return (struct blm_cause){hit.entry, list == lists.each};
    return (struct blm_cause){0};
}

static bool question_is_allowed(struct blm_lists lists, const bloomline_field *answer) {
    const bloomline_field question = {
        .kind = BLOOMLINE_FIELD_DNS, .data = answer->question, .size = answer->question_size};
    return question.size && blm_may_be_cleared(lists, answer->kind) &&
           blm_entry_verdict(decide(lists, &question).entry) == BLM_ALLOWED;
}

struct blm_cause blm_field_cause(struct blm_lists lists, const bloomline_field *field) {
    const struct blm_cause cause = decide(lists, field);
    const bool matches =
        blm_entry_verdict(cause.entry) == BLM_BLOCKED && !question_is_allowed(lists, field);
    return matches ? cause : (struct blm_cause){0};
}
