/* The batched half of matching: the verdicts that need nothing but the packets themselves. */
#ifndef BLM_GATHER_H
#define BLM_GATHER_H

#include "net/packet/group.h"
#include "net/packet/match/target.h"
#include "net/packet/names/fields.h"

/* Sets of a group's packets. */
struct blm_verdicts {
    uint64_t matched;
    uint64_t doubtful; /* of those: an allow entry for another field, or list, may clear the hit */
    uint64_t undecoded, not_ip, unfinished, server_named;
    uint64_t named;                         /* with a server name or a request */
    uint64_t for_streams;                   /* which a tracker must see, whatever its gates say */
    uint64_t read;                          /* whose payloads were */
    struct blm_reading readings[BLM_GROUP]; /* of those, if streams are followed */
};

/* Takes blm_finding bits. */
BLM_INLINE void blm_verdicts_add(struct blm_verdicts *verdicts, size_t packet, unsigned findings) {
    verdicts->undecoded |= (uint64_t) !!(findings & BLM_UNREAD) << packet;
    verdicts->unfinished |= (uint64_t) !!(findings & BLM_UNFINISHED) << packet;
    verdicts->server_named |= (uint64_t) !!(findings & BLM_SERVER_NAMED) << packet;
}

struct blm_job {
    struct blm_lists lists;
    const bloomline_burst *burst;
    struct blm_descriptions wanted;
    uint32_t kinds; /* of field to look at */
    /* Of the lists together. */
    unsigned reaches;
    bool passes_hosts, has_ranges;
    bool passes_ipv4; /* ranges must see every address, and they are quickest with all at once */
    struct blm_store *store; /* a tracker's, if streams are followed */
};

/* Starts the group at packet `first`, matches it and describes it. With a store, the group's
 * segments and gates then take in the packets that are not plain. */
void blm_gather(struct blm_verdicts *out, struct blm_group *group, const struct blm_job *job,
                size_t first);

#endif
