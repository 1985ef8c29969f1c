/* What a tracker has lately had to forget, so that the rest of it does not pass for ordinary data.
 * Any amount must fit, so it is kept in Bloom filters: under a flood they take more and more
 * packets for undecoded, and never fewer. A loss lasts for one to two idle times. */
#ifndef BLM_LOSSES_H
#define BLM_LOSSES_H

#include "net/packet/track/key.h"

struct blm_loss_period {
    bloomline_filter *stretches; /* of streams */
    bool has_stretches;
    bool has_everything; /* a stretch could not be noted, so any may be that one */
    bool has_connections;
};

struct blm_losses {
    struct blm_loss_period current, previous;
    uint64_t since; /* when the current period began */
    uint64_t seed, bytes;
};

/* Destroy them after a failure too. */
bloomline_status blm_losses_init(struct blm_losses *losses, uint64_t seed);
void blm_losses_destroy(struct blm_losses *losses);

/* Call this before the others whenever time has moved. */
void blm_losses_age(struct blm_losses *losses, uint64_t now, uint64_t idle_time);

/* A stretch is `size` bytes of a stream, and is rounded outwards. */
void blm_lose_stretch(struct blm_losses *losses, const struct blm_flow_key *stream, uint32_t start,
                      size_t size);
bool blm_stretch_is_lost(const struct blm_losses *losses, const struct blm_flow_key *stream,
                         uint32_t start, size_t size);

BLM_INLINE bool blm_has_lost_stretches(const struct blm_losses *losses) {
    return losses->current.has_stretches | losses->previous.has_stretches;
}

BLM_INLINE bool blm_has_lost_connections(const struct blm_losses *losses) {
    return losses->current.has_connections | losses->previous.has_connections;
}

#endif
