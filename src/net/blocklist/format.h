/* The compiled file, as docs/format-blocklist.md specifies it. */
#ifndef BLM_BLOCKLIST_FORMAT_H
#define BLM_BLOCKLIST_FORMAT_H

#include <stddef.h>

#include "bloomline/blocklist.h"
#include "net/blocklist/address.h"

#define BLM_BLOCKLIST_MAGIC "BLOOMLST"

/* A file has the lowest version that can hold it. Version 2 adds entries for subdomains alone and a
 * static filter, and version 3 the last two sections. */
enum { BLM_BLOCKLIST_VERSION = 3, BLM_SECTION_ALIGNMENT = 64 };

/* What the key of an entry for subdomains alone starts with: it is a wildcard on "*.name". */
#define BLM_SUBDOMAINS_MARK ".*."

#define BLM_MAX_SECTION_SIZE (UINT64_C(1) << 36)
#define BLM_MAX_ENTRIES (UINT32_C(1) << 30) /* in one table, or of one family's ranges */

/* Three tables of single keys. The first two are numbered as their families are. */
enum blm_table_kind { BLM_IPV4_TABLE = BLM_IPV4, BLM_IPV6_TABLE = BLM_IPV6, BLM_TEXT_TABLE };
enum { BLM_TABLES = 3 };

enum { BLM_FILTER, BLM_TAGS, BLM_KEY_ORIGINS, BLM_KEY_ENDS, BLM_KEY_BYTES, BLM_TABLE_SECTIONS };
enum { BLM_BOUNDS, BLM_RANGE_ORIGINS, BLM_STARTS, BLM_OWNERS, BLM_RANGE_SECTIONS };

enum {
    BLM_LIST_NAMES = 0,
    BLM_FIRST_TABLE_SECTION = 1,
    BLM_FIRST_RANGE_SECTION = BLM_FIRST_TABLE_SECTION + BLM_TABLES * BLM_TABLE_SECTIONS,
    BLM_HOLDERS = BLM_FIRST_RANGE_SECTION + BLM_FAMILIES * BLM_RANGE_SECTIONS,
    BLM_LIST_SIZES,
    BLM_SECTIONS
};

/* Where an entry is kept: a blm_table_kind, or one of these. */
enum { BLM_RANGES_PLACE = BLM_TABLES /* plus the family */, BLM_FILTER_ONLY_PLACE = 5 };

/* An origin is the number of an entry's list, with this bit if the entry allows. */
enum { BLM_ORIGIN_ALLOWS = 0x8000, BLM_MAX_LISTS = BLOOMLINE_MAX_LISTS };

enum {
    BLM_ROLE_OWN = 1,      /* an exception that binds only its own list */
    BLM_ROLE_YIELDS = 2,   /* such an exception, which a narrower name of that list beats */
    BLM_ROLE_IMPORTANT = 4 /* within its list, it beats all that is not */
};

/* A list's hold on an entry. The entry's origin is one, with no role, unless the first that is
 * stored for the entry restates it. */
struct blm_holder {
    uint32_t index;
    uint16_t origin;
    uint8_t place;
    uint8_t role;
};

BLM_INLINE uint64_t blm_holder_order(struct blm_holder holder) {
    return (uint64_t)holder.place << 32 | holder.index;
}

/* Bit n of each says that some entry has that depth, so lookups probe no other. */
struct blm_depths {
    uint64_t wildcards;   /* labels in the name */
    uint64_t url_hosts;   /* labels in the host; 0 for an address */
    uint64_t directories; /* slashes in a path that ends in one and has no query */
};

enum { BLM_MAX_DEPTH = 63 };

struct blm_header {
    char magic[8];
    uint32_t version;
    uint32_t reserved;
    double fpr;
    uint64_t names, wildcard_names, urls, allow_entries;
    struct blm_depths depths;
    uint64_t section_sizes[BLM_HOLDERS];
    uint64_t subdomain_depths; /* as depths.wildcards, for the entries for subdomains alone */
    uint64_t last_section_sizes[BLM_SECTIONS - BLM_HOLDERS];
    uint64_t padding;
    uint64_t body_checksum;
    uint64_t header_checksum;
};

_Static_assert(sizeof(struct blm_header) == 320, "the header is stored as it is");

BLM_INLINE uint64_t *blm_section_size(struct blm_header *header, size_t section) {
    return section < BLM_HOLDERS ? &header->section_sizes[section]
                                 : &header->last_section_sizes[section - BLM_HOLDERS];
}

BLM_INLINE size_t blm_padded(size_t size) {
    return (size + BLM_SECTION_ALIGNMENT - 1) / BLM_SECTION_ALIGNMENT * BLM_SECTION_ALIGNMENT;
}

/* Tables are sorted by tag. That of an IPv4 address is a bijection, which spreads subnets evenly
 * and serves as the key. That of any other key is the top of its hash. */
BLM_INLINE uint32_t blm_ipv4_tag(uint32_t address) {
    return address * UINT32_C(0x9E3779B1);
}

BLM_INLINE uint32_t blm_ipv4_of_tag(uint32_t tag) {
    return tag * UINT32_C(0x0E8B2F51);
}

BLM_INLINE uint32_t blm_hash_tag(uint64_t hash) {
    return (uint32_t)(hash >> 32);
}

/* Range bounds are little-endian numbers as wide as their family's addresses. */
BLM_INLINE blm_u128 blm_bound_load(const uint8_t *bounds, size_t index, enum blm_family family) {
    if (family == BLM_IPV4) return blm_load32(bounds + 4 * index);
    return (blm_u128)blm_load64(bounds + 16 * index + 8) << 64 | blm_load64(bounds + 16 * index);
}

BLM_INLINE void blm_bound_store(uint8_t *bounds, size_t index, enum blm_family family,
                                blm_u128 value) {
    memcpy(bounds + blm_address_size(family) * index, &value, blm_address_size(family));
}

#endif
