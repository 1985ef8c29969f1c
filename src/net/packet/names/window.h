/* Holds the bytes of a stream that came early, or that a reader needs again.
 *
 * Windows share a pool of pages. Positions in a stream wrap at 2^32, as TCP's do. */
#ifndef BLM_WINDOW_H
#define BLM_WINDOW_H

#include "net/packet/wire.h"

enum { BLM_PAGE = 1024, BLM_WINDOW_PAGES = 16, BLM_WINDOW = BLM_PAGE * BLM_WINDOW_PAGES };

struct blm_page {
    uint64_t present[BLM_PAGE / 64]; /* a bit a byte */
    uint8_t bytes[BLM_PAGE];
};

/* Zeroed but for its first two members, it is ready. Pages are numbered from 1. */
struct blm_page_pool {
    struct blm_page *pages; /* need not be cleared */
    uint32_t count;
    uint32_t used, touched;
    uint32_t first_free; /* of those touched; each has the next in present[0] */
};

struct blm_window {
    uint32_t start;
    uint32_t ready; /* bytes from the start with no gap */
    uint32_t reach; /* from the start to the end of the last byte held; 0 if there is none */
    uint32_t pages[BLM_WINDOW_PAGES]; /* 0 for none */
};

/* How many bytes from the start can be held: over BLM_WINDOW - BLM_PAGE. */
BLM_INLINE uint32_t blm_window_room(const struct blm_window *window) {
    return BLM_WINDOW - window->start % BLM_PAGE;
}

/* Stores bytes `distance` past the start; they must fit. Where bytes are held already, those stay.
 * The pool must have the pages that the window lacks. */
void blm_window_put(struct blm_window *window, struct blm_page_pool *pool, uint32_t distance,
                    struct blm_slice bytes);

/* Copies the ready bytes out. */
void blm_window_gather(const struct blm_window *window, const struct blm_page_pool *pool,
                       uint8_t *to);

/* Moves the start forward, by any distance under 2^31. */
void blm_window_advance(struct blm_window *window, struct blm_page_pool *pool, uint32_t distance);

/* Gives its pages back, and keeps only its start. */
void blm_window_release(struct blm_window *window, struct blm_page_pool *pool);

#endif
