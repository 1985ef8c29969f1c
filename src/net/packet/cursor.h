/* The unread part of a packet. */
#ifndef BLM_CURSOR_H
#define BLM_CURSOR_H

#include <stdbool.h>

#include "support/bytes.h"

struct blm_cursor {
    const uint8_t *at;
    size_t left;
};

#define BLM_NO_BYTES ((struct blm_cursor){NULL, 0})

/* Steps over `size` bytes and returns the first, or returns NULL and stays if there are fewer. */
BLM_INLINE const uint8_t *blm_take(struct blm_cursor *cursor, size_t size) {
    if (cursor->left < size) return NULL;
    const uint8_t *taken = cursor->at;
    cursor->at += size;
    cursor->left -= size;
    return taken;
}

BLM_INLINE uint16_t blm_load16(const uint8_t *from) {
    uint16_t value;
    memcpy(&value, from, sizeof value);
    return value;
}

BLM_INLINE uint16_t blm_big16(const uint8_t *from) {
    return __builtin_bswap16(blm_load16(from));
}

BLM_INLINE uint32_t blm_big32(const uint8_t *from) {
    return __builtin_bswap32(blm_load32(from));
}

#endif
