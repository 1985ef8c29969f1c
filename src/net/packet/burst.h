/* The caller's description of a burst. */
#ifndef BLM_BURST_H
#define BLM_BURST_H

#include "bloomline/packet.h"
#include "support/sized_struct.h"

/* Copies and checks it. If it is unreadable, ours has a count of 0. */
static inline bloomline_status blm_burst_read(bloomline_burst *ours,
                                              const bloomline_burst *theirs) {
    if (!blm_struct_read(ours, sizeof *ours, theirs) || !theirs || ours->reserved ||
        (ours->count && (!ours->packets || !ours->sizes)))
        return BLOOMLINE_ERROR_ARGUMENT;
    return bloomline_link_supported(ours->link) ? BLOOMLINE_OK : BLOOMLINE_ERROR_UNSUPPORTED;
}

#endif
