/* Public structs that begin with their own size, so that later releases can add members. */
#ifndef BLM_SIZED_STRUCT_H
#define BLM_SIZED_STRUCT_H

#include <stdbool.h>

#include "support/bytes.h"

/* The bound catches a struct that was never initialised. */
static inline bool blm_struct_size_is_sane(size_t size) {
    return size > sizeof(size_t) && size <= 4096 && size % sizeof(size_t) == 0;
}

/* Reads the caller's struct (or NULL) into ours. Members that theirs lacks become zero. Fails if
 * theirs sets a member that we do not know. */
static inline bool blm_struct_read(void *ours, size_t our_size, const void *theirs) {
    memset(ours, 0, our_size);
    if (!theirs) return true;
    const size_t their_size = blm_load64(theirs);
    if (!blm_struct_size_is_sane(their_size)) return false;
    for (size_t i = our_size; i < their_size; i++)
        if (((const unsigned char *)theirs)[i]) return false;
    memcpy(ours, theirs, blm_min(our_size, their_size));
    return true;
}

/* Fills as much of the caller's struct as both sides know, and leaves its size member. */
static inline bool blm_struct_write(void *theirs, const void *ours, size_t our_size) {
    if (!theirs || !blm_struct_size_is_sane(blm_load64(theirs))) return false;
    memcpy((char *)theirs + sizeof(size_t), (const char *)ours + sizeof(size_t),
           blm_min(our_size, blm_load64(theirs)) - sizeof(size_t));
    return true;
}

#endif
