/* Reports that give each indicator a label, or an encoding. */
#include <nettle/base64.h>

#include "net/blocklist/read/forms/forms.h"

bool blm_read_tor_exit_line(struct blm_forms *forms, const struct blm_line *line) {
    struct blm_text rest = line->rest;
    if (rest.size == 0) return false;
    if (blm_equals(line->first, "ExitAddress"))
        return blm_line_read(forms, line,
                             blm_take_only_addresses(forms->reading, blm_next_word(&rest)));
    return blm_equals(line->first, "ExitNode") || blm_starts_with(line->code, "@type tordnsel") ||
           (blm_form_is_seen(forms) &&
            blm_is_word_in(line->first, "Published LastStatus Downloaded"));
}

/* "indicator TAB Intel::TYPE TAB ...". */
bool blm_read_zeek_intel_line(struct blm_forms *forms, const struct blm_line *line) {
    if (line->rest.size == 0 || !blm_has(line->code, '\t')) return false;
    struct blm_text rest = line->code;
    const struct blm_text indicator = blm_trim(blm_next_part(&rest, "\t"));
    if (!blm_starts_with(rest, "Intel::")) return false;
    const blm_objection objection = blm_judge_intel_type(blm_next_word(&rest));
    blm_skip_if(forms->reading, objection ? objection : blm_take_entry(forms->reading, indicator),
                indicator);
    return true;
}

/* "registry|country|type|start|size|date|status", a summary of those, or the line before them. */
bool blm_is_delegation(struct blm_text line) {
    const size_t bars = blm_has(line, '|') ? blm_count_of(line, '|') : 0;
    if (bars < 5) return false;
    const struct blm_text first = blm_next_part(&line, "|"), second = blm_next_part(&line, "|");
    const struct blm_text third = blm_next_part(&line, "|");
    if (blm_is_word_in(first, "2 2.3"))
        return bars == 6 && blm_small_number(blm_next_part(&line, "|")) >= 0 &&
               blm_is_letter(blm_first_of(second)) && !blm_has_any(second, ".:");
    return second.size <= 2 && blm_is_word_in(third, "ipv4 ipv6 asn");
}

/* The size is a count of IPv4 addresses, or the length of an IPv6 prefix. */
bool blm_read_delegation(struct blm_forms *forms, const struct blm_line *line) {
    if (!blm_is_delegation(line->code)) return false;
    struct blm_text rest = line->code, start = rest;
    for (int i = 0; i < 4; i++) start = blm_next_part(&rest, "|");
    const int size = blm_small_number(blm_next_part(&rest, "|"));
    if (!blm_has_any(start, ".:")) return true;
    struct blm_address first;
    if (!blm_parse_address(start, &first) || size <= 0 ||
        (first.family == BLM_IPV4 ? first.value + (unsigned)size - 1 > UINT32_MAX : size > 128))
        return blm_line_read(forms, line, BLM_NOT_AN_ADDRESS);
    struct blm_address last = first;
    if (first.family == BLM_IPV4)
        last.value += (unsigned)size - 1;
    else
        last.value |= blm_last_address(BLM_IPV6) >> 1 >> (size - 1);
    return blm_line_read(forms, line, blm_take_range(forms->reading, first, last, start));
}

/* A string in base64, perhaps with a reputation after a comma. A word may be valid base64 too, but
 * does not decode to printable text with a dot. */
bool blm_read_dataset_line(struct blm_forms *forms, const struct blm_line *line) {
    enum { LONGEST = 8192 };
    struct blm_text score = line->code;
    if (line->rest.size || blm_has(score, '.')) return false;
    const struct blm_text coded = blm_next_part(&score, ",");
    if (coded.size % 4 || coded.size > LONGEST || (score.size && blm_small_number(score) < 0))
        return false;
    struct base64_decode_ctx decoder;
    base64_decode_init(&decoder);
    char room[BASE64_DECODE_LENGTH(LONGEST)];
    struct blm_text text = {room, 0};
    if (!base64_decode_update(&decoder, &text.size, (uint8_t *)room, coded.size, coded.at) ||
        !blm_has(blm_from(text, 1), '.'))
        return false;
    for (size_t i = 0; i < text.size; i++)
        if (blm_is_space(room[i]) || (unsigned char)room[i] > '~') return false;
    blm_skip_if(forms->reading, blm_take_entry(forms->reading, text), text);
    return true;
}
