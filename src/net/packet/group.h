/* The batched half of matching: the verdicts that need nothing but the packets themselves. */
#ifndef BLM_GROUP_H
#define BLM_GROUP_H

#include "bloomline/packet.h"

/* A burst is taken in groups of this many packets: a multiple of 64, and at most 256. */
enum { BLM_GROUP = 256, BLM_GROUP_WORDS = BLM_GROUP / 64 };

/* Bitmaps over one group. */
struct blm_verdicts {
    uint64_t matched[BLM_GROUP_WORDS];
    uint64_t undecoded[BLM_GROUP_WORDS];
    uint64_t not_ip[BLM_GROUP_WORDS];
    uint64_t segments[BLM_GROUP_WORDS];     /* TCP with a payload; complete only if SNI is wanted */
    uint64_t split_hellos[BLM_GROUP_WORDS]; /* starts a ClientHello that needs more segments */
};

/* Takes `count` packets of the burst from `first` on, and the field kinds to look at. */
void blm_match_group(struct blm_verdicts *out, const bloomline_blocklist *list, uint32_t kinds,
                     const bloomline_burst *burst, size_t first, size_t count);

#endif
