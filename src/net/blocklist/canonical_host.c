/* The canonical form of a host. */
#include "net/blocklist/canonical.h"
#include "net/blocklist/canonical_international.h"
#include "net/blocklist/percent.h"

static bool is_ascii(struct blm_text text) {
    for (size_t i = 0; i < text.size; i++)
        if ((unsigned char)text.at[i] >= 0x80) return false;
    return true;
}

/* Lower-cases, and trims and squeezes dots. */
static struct blm_text tidy(char *to, struct blm_text name) {
    size_t size = 0;
    for (size_t i = 0; i < name.size; i++)
        if (name.at[i] != '.' || (size && to[size - 1] != '.')) to[size++] = blm_lower(name.at[i]);
    if (size && to[size - 1] == '.') size--;
    return (struct blm_text){to, size};
}

static bool parse_literal(struct blm_text host, unsigned flags, struct blm_address *out) {
    out->family = BLM_IPV6;
    if (blm_parse_ipv6(host, &out->value)) return true;
    uint32_t ipv4 = 0;
    const bool parsed = ((flags & BLM_HOST_DECIMAL) && blm_parse_dotted(host, &ipv4)) ||
                        blm_parse_ipv4_host(host, &ipv4) || blm_parse_dotted(host, &ipv4);
    *out = (struct blm_address){ipv4, BLM_IPV4};
    return parsed;
}

static size_t write_literal(char *to, struct blm_address address) {
    if (address.family == BLM_IPV4 || blm_is_ipv4_mapped(address.value))
        return blm_format_address((struct blm_address){(uint32_t)address.value, BLM_IPV4}, to);
    const size_t size = blm_format_address(address, to + 1);
    to[0] = '[';
    to[size + 1] = ']';
    return size + 2;
}

/* A slash would make the name look like a URL. */
static bool needs_escape(char c) {
    return blm_needs_escape((unsigned char)c) || c == '/';
}

static size_t write_name(char *to, struct blm_text name) {
    size_t start = name.size;
    for (size_t needed = 0; start && needed + 3 <= BLM_HOST_ROOM;)
        needed += needs_escape(name.at[--start]) ? 3 : 1;
    size_t size = 0;
    for (size_t i = start; i < name.size; i++)
        size += blm_encode(to + size, (unsigned char)name.at[i], needs_escape(name.at[i]));
    return size;
}

void blm_set_host(struct blm_canonical *out, struct blm_text host, unsigned flags) {
    char room[BLM_HOST_ROOM], converted[BLM_HOST_ROOM];
    host = tidy(room, host);
    out->host_is_international = !is_ascii(host);
    if (out->host_is_international && !(flags & BLM_HOST_UNCONVERTED))
        host = tidy(room, blm_name_to_ascii(host, converted, sizeof converted));
    out->host_is_address = parse_literal(host, flags, &out->address);
    out->host_end = out->path_end = out->size =
        out->host_is_address ? write_literal(out->text, out->address) : write_name(out->text, host);
    out->path_is_cut = false;
}
