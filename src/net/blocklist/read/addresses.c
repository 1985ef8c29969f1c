/* Addresses, prefixes and ranges as lists write them. */
#include "net/blocklist/read/reading.h"

static bool reaches_private_ipv4(uint32_t first, uint32_t last) {
    static const uint32_t spaces[][2] = {{0x0A000000, 0x0AFFFFFF}, {0x64400000, 0x647FFFFF},
                                         {0x7F000000, 0x7FFFFFFF}, {0xA9FE0000, 0xA9FEFFFF},
                                         {0xAC100000, 0xAC1FFFFF}, {0xC0A80000, 0xC0A8FFFF}};
    bool reaches = false;
    for (size_t i = 0; i < sizeof spaces / sizeof *spaces; i++)
        reaches |= (first <= spaces[i][1]) & (last >= spaces[i][0]);
    return reaches;
}

static bool reaches_private_ipv6(blm_u128 first, blm_u128 last) {
    const unsigned from = (unsigned)(first >> 112), to = (unsigned)(last >> 112);
    return (first <= 1 && last >= 1) || (from <= 0xFDFF && to >= 0xFC00) ||
           (from <= 0xFEBF && to >= 0xFE80);
}

static bool reaches_private(enum blm_family family, blm_u128 first, blm_u128 last) {
    return family == BLM_IPV4 ? reaches_private_ipv4((uint32_t)first, (uint32_t)last)
                              : reaches_private_ipv6(first, last);
}

bool blm_is_private(struct blm_address address) {
    return reaches_private(address.family, address.value, address.value);
}

static bool watches_for_private(const struct blm_reading *reading) {
    const uint16_t set = reading->sense.set;
    return !(blm_origin(reading) & BLM_ORIGIN_ALLOWS) &&
           !(reading->warnings_given >> BLM_WARN_PRIVATE & 1) &&
           !(set && blm_set_numbered(reading, set)->is_named_to_allow);
}

static size_t digits_in(uint32_t octet) {
    return 1 + (size_t)(octet > 9) + (octet > 99);
}

void blm_take_ipv4(struct blm_reading *reading, uint32_t address, struct blm_text text) {
    if (watches_for_private(reading) && reaches_private_ipv4(address, address))
        blm_warn(reading, BLM_WARN_PRIVATE, text);
    size_t plain_size = 3;
    for (unsigned shift = 0; shift < 32; shift += 8)
        plain_size += digits_in(address >> shift & 0xFF);
    if (text.size > plain_size) blm_warn(reading, BLM_WARN_ZERO_PADDED, text);
    blm_count_entry(reading, blm_builder_add_record(
                                 reading->builder, BLM_IPV4_TABLE, blm_ipv4_tag(address),
                                 blm_ipv4_payload(blm_origin(reading), reading->sense.rule)));
}

static bool is_ranked(const struct blm_reading *reading) {
    return reading->sense.precedence || reading->sense.set;
}

static void take_range(struct blm_reading *reading, enum blm_family family, blm_u128 first,
                       blm_u128 last, struct blm_text text) {
    /* Lists of bogons hold ::ffff:0:0/96, and do not mean all of IPv4 by it. */
    if (blm_is_ipv4_mapped(first) && blm_is_ipv4_mapped(last) && last - first != UINT32_MAX) {
        family = BLM_IPV4;
        first = (uint32_t)first;
        last = (uint32_t)last;
    }
    if (first == 0 && last == blm_last_address(family) && !blm_is_allow_list(reading)) {
        /* As an exception, it says what the list does with the rest. */
        reading->means_to_block = true;
        if (!reading->sense.allows) blm_skip(reading, "an entry for every address", text);
        if (!reading->sense.allows || reading->sense.precedence == BLM_FIRST_WINS) return;
    }
    if (watches_for_private(reading) && reaches_private(family, first, last))
        blm_warn(reading, BLM_WARN_PRIVATE, text);
    const struct blm_range range = {first, last, blm_origin(reading), reading->sense.rule};
    const bool is_held = is_ranked(reading) && blm_rank_range(reading, family, range);
    if (reading->status == BLOOMLINE_OK)
        blm_count_entry(reading, is_held ? BLOOMLINE_OK
                                         : blm_builder_add_range(reading->builder, family, range));
}

blm_objection blm_take_range(struct blm_reading *reading, struct blm_address first,
                             struct blm_address last, struct blm_text text) {
    if (first.family != last.family) return "a range from one address family to the other";
    if (first.value > last.value) return "a range that ends before it starts";
    take_range(reading, first.family, first.value, last.value, text);
    return NULL;
}

/* From a length, or an IPv4 netmask. */
static bool parse_host_mask(struct blm_text text, enum blm_family family, blm_u128 *mask) {
    uint32_t netmask;
    if (family == BLM_IPV4 && blm_parse_dotted(text, &netmask)) {
        *mask = (uint32_t)~netmask;
        return (*mask & (*mask + 1)) == 0;
    }
    const int length = blm_small_number(text);
    if (length < 0 || length > 8 * (int)blm_address_size(family)) return false;
    *mask = length == 128 ? 0 : blm_last_address(family) >> length;
    return true;
}

/* "192.0.2.1/24" is a prefix and "192.0.2.1/24.exe" a URL. What lies between is a faulty prefix. */
static bool looks_like_prefix_length(struct blm_text text) {
    const struct blm_text first_field = blm_head(text, blm_find_any(text, ",;| \t"));
    return text.size && blm_has_only(first_field, "0123456789.-+");
}

bool blm_take_addresses(struct blm_reading *reading, struct blm_text text,
                        blm_objection *objection) {
    *objection = NULL;
    const size_t split = blm_find_any(text, "/-");
    const struct blm_text right = blm_trim(blm_from(text, split + 1));
    struct blm_address first, last;
    if (!blm_parse_address(blm_trim(blm_head(text, split)), &first)) return false;

    if (split == text.size) {
        if (first.family == BLM_IPV4 && !is_ranked(reading))
            blm_take_ipv4(reading, (uint32_t)first.value, text);
        else
            take_range(reading, first.family, first.value, first.value, text);
    } else if (text.at[split] == '/') {
        blm_u128 mask;
        if (!looks_like_prefix_length(right)) return false;
        if (parse_host_mask(right, first.family, &mask))
            take_range(reading, first.family, first.value & ~mask, first.value | mask, text);
        else
            *objection = "not a valid prefix length";
    } else if (blm_parse_address(right, &last)) {
        *objection = blm_take_range(reading, first, last, text);
    } else {
        return false;
    }
    return true;
}

blm_objection blm_take_only_addresses(struct blm_reading *reading, struct blm_text text) {
    blm_objection objection;
    const bool is_taken = blm_take_addresses(reading, text, &objection) ||
                          blm_take_short_prefix(reading, text, &objection);
    return is_taken ? objection : BLM_NOT_AN_ADDRESS;
}

/* One to three decimal octets, as the top of an address. Returns the bits that they give, or 0. */
static int parse_leading_octets(struct blm_text text, uint32_t *address) {
    *address = 0;
    for (int bits = 8; bits < 32; bits += 8) {
        const size_t dot = blm_find(text, '.');
        const int octet = blm_small_number(blm_head(text, dot));
        if (dot > 3 || octet < 0 || octet > 255) return 0;
        *address |= (uint32_t)octet << (32 - bits);
        if (dot == text.size) return bits;
        text = blm_from(text, dot + 1);
    }
    return 0;
}

bool blm_take_short_prefix(struct blm_reading *reading, struct blm_text text,
                           blm_objection *objection) {
    if (!blm_is_digit(blm_first_of(text))) return false;
    struct blm_text octets = blm_head(text, blm_find(text, '/'));
    const bool has_length = octets.size < text.size;
    while (!has_length && blm_take_suffix(&octets, ".*")) {
    }
    const bool ends_in_dot = octets.size == text.size && blm_take_suffix(&octets, ".");
    uint32_t first;
    const int bits = parse_leading_octets(octets, &first);
    /* "1." numbers an item more often than it names sixteen million addresses. */
    if (!bits || octets.size == text.size || (ends_in_dot && bits == 8)) return false;

    const int length = has_length ? blm_small_number(blm_from(text, octets.size + 1)) : bits;
    /* A date or a fraction is not taken for one. */
    const bool is_valid = length >= 0 && length <= bits && !(first & UINT32_MAX >> length);
    *objection = is_valid ? NULL : "a short address whose prefix length does not fit it";
    if (is_valid) take_range(reading, BLM_IPV4, first, first | UINT32_MAX >> length, text);
    return true;
}

bool blm_names_bounds(struct blm_text first, struct blm_text second) {
    if (blm_mentions(first, "start") || blm_mentions(first, "begin"))
        return blm_mentions(second, "end") || blm_mentions(second, "stop");
    return (blm_mentions(first, "first") && blm_mentions(second, "last")) ||
           (blm_has_word_in(first, "from") && blm_has_word_in(second, "to"));
}

/* Two addresses may also be a source and a destination. Without a header that says otherwise, it
 * takes one pair that spans whole /24s, or a prefix of eight or more, to show that a list holds
 * ranges. */
static bool is_evident_range(struct blm_address first, struct blm_address last) {
    if (first.family != last.family || first.value >= last.value || last.value - first.value < 7)
        return false;
    return blm_prefix_length(first.family, first.value, last.value) >= 0 ||
           ((first.value & 0xFF) == 0 && (last.value & 0xFF) == 0xFF);
}

bool blm_take_bounds(struct blm_reading *reading, struct blm_text first, struct blm_text second,
                     blm_objection *objection) {
    struct blm_address start, end;
    first = blm_unwrap(first);
    second = blm_unwrap(second);
    if (!blm_parse_address(first, &start) || !blm_parse_address(second, &end)) return false;
    blm_u128 mask;
    *objection = NULL;
    if (!reading->has_range_columns && blm_starts_with(second, "255.") &&
        parse_host_mask(second, start.family, &mask)) {
        take_range(reading, BLM_IPV4, start.value & ~mask, start.value | mask, first);
        return true;
    }
    reading->has_range_columns |= is_evident_range(start, end);
    if (reading->has_range_columns) *objection = blm_take_range(reading, start, end, first);
    return reading->has_range_columns;
}
