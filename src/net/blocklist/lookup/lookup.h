/* Batched lookups, for the checks and for packets. They take no lock, use under 64 KiB of stack and
 * cannot fail. Batches of 64 to 1024 are the fastest. */
#ifndef BLM_BLOCKLIST_LOOKUP_H
#define BLM_BLOCKLIST_LOOKUP_H

#include "bloomline/blocklist.h"

/* Of several verdicts on one thing, the greatest wins. */
enum blm_verdict { BLM_UNLISTED = 0, BLM_BLOCKED = 1, BLM_ALLOWED = 2 };

struct blm_hit {
    bloomline_entry_id entry; /* never BLOOMLINE_NO_ENTRY */
    uint32_t index;           /* of the item in its batch */
    enum blm_verdict verdict; /* never BLM_UNLISTED */
};

/* Each lookup writes one hit for every item that is blocked or allowed, by rising index, and
 * returns their number. `hits` has room for `count`, which is below 2^32. None allocates. */

/* Addresses are numbers: 192.0.2.1 is 0xC0000201. */
size_t blm_lookup_ipv4(const bloomline_blocklist *list, const uint32_t *addresses, size_t count,
                       struct blm_hit *hits);

/* 16 bytes each, in network order, end to end. IPv4-mapped ones also match IPv4 entries. */
size_t blm_lookup_ipv6(const bloomline_blocklist *list, const void *addresses, size_t count,
                       struct blm_hit *hits);

/* Raw bytes from a packet, in any case and of any length. */
struct blm_target {
    /* A dotted name or an address literal, perhaps with a port. With a NULL path it may also be a
     * whole URL, such as the target of a request to a proxy. */
    const void *host;
    size_t host_size;
    const void *path; /* "/path?query", or NULL for a bare host, which no URL entry matches */
    size_t path_size;
};

size_t blm_lookup_targets(const bloomline_blocklist *list, const struct blm_target *targets,
                          size_t count, struct blm_hit *hits);

/* The same for what people write. */
size_t blm_lookup_texts(const bloomline_blocklist *list, const void *const *texts,
                        const size_t *sizes, size_t count, struct blm_hit *hits);

#endif
