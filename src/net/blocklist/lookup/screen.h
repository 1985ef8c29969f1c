/* One register filter, made on opening, of a short key for each address, name and URL's host. A
 * burst asks it about all its fields at once, and so waits for memory once, where the stored
 * filters would take turns. It passes whatever matches any entry but a range, allow entries too. */
#ifndef BLM_BLOCKLIST_SCREEN_H
#define BLM_BLOCKLIST_SCREEN_H

#include "bloomline/blocklist.h"
#include "support/text.h"

/* Which labels of a host a key stands for. Exact entries are found by all of them, and wildcards
 * and URLs by the last two, or by the only one. */
enum { BLM_WHOLE_HOST = 1, BLM_HOST_LAST_LABEL = 2, BLM_HOST_LAST_TWO = 4, BLM_MOST_HOST_KEYS = 3 };

struct blm_screen {
    bloomline_filter *filter; /* NULL if it is off, or would be empty */
    bool is_off;
    unsigned reaches;  /* that some entry has */
    bool passes_hosts; /* the list does not show its names */
};

/* Takes a list whose tables are open. Close the screen after a failure too. */
bloomline_status blm_screen_open(bloomline_blocklist *list, uint32_t flags);
void blm_screen_close(struct blm_screen *screen);

/* The set of the 1 to 64 u32 keys that pass. */
BLM_INLINE uint64_t blm_screen_keys(const struct blm_screen *screen, const bloomline_keys *keys) {
    uint64_t passed = screen->is_off ? UINT64_MAX >> (64 - keys->count) : 0;
    if (screen->filter) bloomline_contains_batch(screen->filter, *keys, &passed);
    return passed;
}

/* The key of an IPv4 address is its number, also where it is mapped into IPv6. */
BLM_INLINE uint32_t blm_ipv6_key(const uint8_t *address) {
    const uint64_t first = blm_load64(address), second = blm_load64(address + 8);
    if (__builtin_expect(!first && (uint32_t)second == 0xFFFF0000, 0))
        return __builtin_bswap32((uint32_t)(second >> 32));
    const uint64_t mixed = first * UINT64_C(0x9E3779B97F4A7C15);
    return (uint32_t)(((mixed << 32 | mixed >> 32) + second) * UINT64_C(0xD6E8FEB86659FD93) >> 32);
}

/* A host that is a name of under 64 bytes, and needed no more than lower case to be canonical. */
struct blm_plain_host {
    uint64_t dots;
    size_t size; /* the key of a short name reads this too, and ignores it */
    char text[64];
};

/* Takes a host as in struct blm_target. Returns false for one that cannot be screened. */
bool blm_read_plain_host(struct blm_plain_host *out, struct blm_text host, bool may_have_port);

/* Writes a key for each of the reaches, and returns their number. */
size_t blm_host_keys(uint32_t *keys, const struct blm_plain_host *host, unsigned reaches);

#endif
