/* The caller's description of a burst. */
#ifndef BLM_BURST_H
#define BLM_BURST_H

#include "net/packet/headers/decode.h"
#include "support/sized_struct.h"

/* The caller's own struct if it is like ours, or else a copy in `room`. NULL if it is unreadable. A
 * burst is so short that a copy of what was just written would show. */
BLM_INLINE const void *blm_struct_view(void *room, size_t our_size, const void *theirs) {
    if (theirs && blm_load64(theirs) == our_size) return theirs;
    return blm_struct_read(room, our_size, theirs) ? room : NULL;
}

/* Checks it. If it is unreadable, *ours has a count of 0. */
BLM_INLINE bloomline_status blm_burst_read(const bloomline_burst **ours, bloomline_burst *room,
                                           const bloomline_burst *theirs) {
    const bloomline_burst *burst = blm_struct_view(room, sizeof *room, theirs);
    *ours = burst ? burst : room;
    if (!burst || !theirs || burst->reserved ||
        (burst->count && (!burst->packets || !burst->sizes)))
        return BLOOMLINE_ERROR_ARGUMENT;
    return burst->link == BLOOMLINE_LINK_ETHERNET || bloomline_link_supported(burst->link)
               ? BLOOMLINE_OK
               : BLOOMLINE_ERROR_UNSUPPORTED;
}

#endif
