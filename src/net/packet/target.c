#include "net/packet/target.h"

static bool is_digit(uint8_t byte) {
    return byte >= '0' && byte <= '9';
}

static bool is_name_byte(uint8_t byte) {
    const int letter = byte | 0x20;
    return (letter >= 'a' && letter <= 'z') || is_digit(byte) || byte == '.' || byte == '-' ||
           byte == '_';
}

/* Such a name would be looked up as an address. No top-level domain is a number. */
static bool ends_in_number(const uint8_t *name, size_t size) {
    while (size && name[size - 1] == '.') size--;
    const uint8_t *dot = memrchr(name, '.', size);
    struct blm_cursor label = {name, size};
    if (dot) blm_take(&label, (size_t)(dot - name) + 1);
    if (label.left >= 2 && label.at[0] == '0' && (label.at[1] | 0x20) == 'x') return true;
    while (label.left && is_digit(label.at[0])) blm_take(&label, 1);
    return !label.left;
}

bool blm_field_target(struct blm_target *out, const bloomline_field *field, uint8_t *room) {
    if (field->kind == BLOOMLINE_FIELD_HTTP) {
        *out = (struct blm_target){field->data, field->size, field->path_size ? field->path : NULL,
                                   field->path_size};
        return true;
    }
    /* A label may hold any byte. "a/b.example.com" is under example.com and is no URL, so such
     * bytes become one that means nothing and is in no entry. */
    const uint8_t *name = field->data;
    for (size_t i = 0; i < field->size; i++) room[i] = is_name_byte(name[i]) ? name[i] : '~';
    *out = (struct blm_target){room, field->size, NULL, 0};
    return !ends_in_number(name, field->size);
}

static size_t look_up(const bloomline_blocklist *list, const bloomline_field *field,
                      struct blm_hit *hit) {
    if (!(field->kind & BLOOMLINE_FIELDS_ADDRESSES)) {
        uint8_t room[BLM_LONGEST_NAME];
        struct blm_target target;
        return blm_field_target(&target, field, room) ? blm_lookup_targets(list, &target, 1, hit)
                                                      : 0;
    }
    if (field->size == 16) return blm_lookup_ipv6(list, field->data, 1, hit);
    const uint32_t address = blm_big32(field->data);
    return blm_lookup_ipv4(list, &address, 1, hit);
}

bloomline_entry_id blm_field_entry(const bloomline_blocklist *list, const bloomline_field *field) {
    struct blm_hit hit;
    return look_up(list, field, &hit) && hit.verdict == BLM_BLOCKED ? hit.entry
                                                                    : BLOOMLINE_NO_ENTRY;
}
