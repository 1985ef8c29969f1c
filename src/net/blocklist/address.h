/* IP addresses as numbers, and their spellings. */
#ifndef BLM_BLOCKLIST_ADDRESS_H
#define BLM_BLOCKLIST_ADDRESS_H

#include "support/text.h"

__extension__ typedef unsigned __int128 blm_u128;

enum blm_family { BLM_IPV4, BLM_IPV6, BLM_FAMILIES };

enum { BLM_ADDRESS_TEXT_SIZE = 46 };

struct blm_address {
    blm_u128 value;
    enum blm_family family;
};

BLM_INLINE size_t blm_address_size(enum blm_family family) {
    return family == BLM_IPV4 ? 4 : 16;
}

BLM_INLINE blm_u128 blm_last_address(enum blm_family family) {
    return family == BLM_IPV4 ? UINT32_MAX : ~(blm_u128)0;
}

/* From and to 16 bytes in network order. */
BLM_INLINE blm_u128 blm_ipv6_load(const uint8_t *bytes) {
    return (blm_u128)__builtin_bswap64(blm_load64(bytes)) << 64 |
           __builtin_bswap64(blm_load64(bytes + 8));
}

BLM_INLINE void blm_ipv6_store(uint8_t *bytes, blm_u128 value) {
    blm_store64(bytes, __builtin_bswap64((uint64_t)(value >> 64)));
    blm_store64(bytes + 8, __builtin_bswap64((uint64_t)value));
}

BLM_INLINE bool blm_is_ipv4_mapped(blm_u128 value) {
    return value >> 32 == 0xFFFF;
}

/* The length of the prefix that is exactly this range, or -1. */
static inline int blm_prefix_length(enum blm_family family, blm_u128 first, blm_u128 last) {
    const blm_u128 host_mask = last - first;
    if ((host_mask & (host_mask + 1)) || (first & host_mask)) return -1;
    return 8 * (int)blm_address_size(family) - __builtin_popcountll((uint64_t)host_mask) -
           __builtin_popcountll((uint64_t)(host_mask >> 64));
}

/* The end of the widest prefix that starts at `first` and stays within `last`. */
static inline blm_u128 blm_end_of_prefix(blm_u128 first, blm_u128 last) {
    blm_u128 host_mask = (first - 1) & ~first;
    while (host_mask > last - first) host_mask >>= 1;
    return first + host_mask;
}

/* The `count` digit values that end in the top byte of `digits`, as a number. */
BLM_INLINE uint32_t blm_octet(uint32_t digits, unsigned count) {
    digits &= (uint32_t)(UINT64_C(0xFFFFFFFF00000000) >> 8 * count);
    return (digits >> 8 & 0xFF) * 100 + (digits >> 16 & 0xFF) * 10 + (digits >> 24);
}

/* The top bit of each byte that is no digit value. */
BLM_INLINE uint64_t blm_non_digits(uint64_t digits) {
    return (((digits & UINT64_C(0x7F7F7F7F7F7F7F7F)) + UINT64_C(0x7676767676767676)) | digits) &
           UINT64_C(0x8080808080808080);
}

/* Four octets of one to three digits, all decimal. This is the inner loop of compile and check, so
 * no branch depends on an octet's length: the first two octets lie in the first eight bytes, and
 * the last two in the last eight. */
BLM_INLINE bool blm_parse_dotted(struct blm_text text, uint32_t *out) {
    if (text.size < 7 || text.size > 15) return false;
    uint64_t head, tail;
    if (text.size == 7) {
        head = blm_load32(text.at) | (uint64_t)blm_load32(text.at + 3) << 24;
        tail = head << 8;
    } else {
        head = blm_load64(text.at);
        tail = blm_load64(text.at + text.size - 8);
    }
    head ^= UINT64_C(0x3030303030303030);
    tail ^= UINT64_C(0x3030303030303030);

    const uint64_t head_marks = blm_non_digits(head);
    const uint64_t tail_marks = __builtin_bswap64(blm_non_digits(tail));
    if (!(head_marks & (head_marks - 1)) || !(tail_marks & (tail_marks - 1))) return false;
    const unsigned a = (unsigned)__builtin_ctzll(head_marks) / 8;
    const unsigned b = (unsigned)__builtin_ctzll(head_marks & (head_marks - 1)) / 8 - a - 1;
    const unsigned d = (unsigned)__builtin_ctzll(tail_marks) / 8;
    const unsigned c = (unsigned)__builtin_ctzll(tail_marks & (tail_marks - 1)) / 8 - d - 1;
    if (a - 1 > 2 || b - 1 > 2 || c - 1 > 2 || d - 1 > 2 || a + b + c + d + 3 != text.size ||
        text.at[a] != '.' || text.at[a + b + 1] != '.' || text.at[a + b + c + 2] != '.')
        return false;

    const uint32_t first = blm_octet((uint32_t)(head << 8 * (4 - a)), a);
    const uint32_t second = blm_octet((uint32_t)(head << 8 * (7 - a - b) >> 32), b);
    const uint32_t third = blm_octet((uint32_t)(tail >> 8 * (3 - d)), c);
    const uint32_t fourth = blm_octet((uint32_t)(tail >> 32), d);
    *out = first << 24 | second << 16 | third << 8 | fourth;
    return (first | second | third | fourth) <= 255;
}

/* As browsers read a host: one to four parts, each decimal, octal or hexadecimal. */
bool blm_parse_ipv4_host(struct blm_text text, uint32_t *out);

/* Brackets and a zone are allowed. */
bool blm_parse_ipv6(struct blm_text text, blm_u128 *out);

/* As lists write one: dotted decimal, or IPv6. */
bool blm_parse_address(struct blm_text text, struct blm_address *out);

/* Writes at most BLM_ADDRESS_TEXT_SIZE bytes, the NUL included, and returns the length. */
size_t blm_format_address(struct blm_address address, char *text);

#endif
