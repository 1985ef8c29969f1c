/* The caller's description of a burst. */
#ifndef BLM_BURST_H
#define BLM_BURST_H

#include "net/packet/headers/decode.h"
#include "support/sized_struct.h"

/* blm_struct_read, with a copy of fixed size for the usual case: a burst is short. */
BLM_INLINE bool blm_struct_read_quickly(void *ours, size_t our_size, const void *theirs) {
    if (!theirs || blm_load64(theirs) != our_size) return blm_struct_read(ours, our_size, theirs);
    memcpy(ours, theirs, our_size);
    return true;
}

/* Copies and checks it. If it is unreadable, ours has a count of 0. */
static inline bloomline_status blm_burst_read(bloomline_burst *ours,
                                              const bloomline_burst *theirs) {
    if (!blm_struct_read_quickly(ours, sizeof *ours, theirs) || !theirs || ours->reserved ||
        (ours->count && (!ours->packets || !ours->sizes)))
        return BLOOMLINE_ERROR_ARGUMENT;
    return bloomline_link_supported(ours->link) ? BLOOMLINE_OK : BLOOMLINE_ERROR_UNSUPPORTED;
}

#endif
