#include "net/packet/names/window.h"

static size_t slot_of(uint32_t position) {
    return position / BLM_PAGE % BLM_WINDOW_PAGES;
}

static struct blm_page *page_at(const struct blm_window *window, const struct blm_page_pool *pool,
                                uint32_t position) {
    return &pool->pages[window->pages[slot_of(position)] - 1];
}

static void give_back(struct blm_page_pool *pool, uint32_t *number) {
    if (!*number) return;
    pool->pages[*number - 1].present[0] = pool->first_free;
    pool->first_free = *number;
    pool->used--;
    *number = 0;
}

static void take_pages(struct blm_window *window, struct blm_page_pool *pool, uint32_t position,
                       size_t size) {
    for (size_t at = 0; at < position % BLM_PAGE + size; at += BLM_PAGE) {
        uint32_t *number = &window->pages[slot_of(position + (uint32_t)at)];
        if (*number) continue;
        *number = pool->first_free ? pool->first_free : ++pool->touched;
        struct blm_page *page = &pool->pages[*number - 1];
        if (pool->first_free) pool->first_free = (uint32_t)page->present[0];
        pool->used++;
        memset(page->present, 0, sizeof page->present);
    }
}

static void fill_page(struct blm_page *page, size_t at, const uint8_t *from, size_t size) {
    for (const size_t end = at + size; at < end;) {
        const size_t part = blm_min(end - at, 64 - at % 64);
        const uint64_t wanted = UINT64_MAX >> (64 - part) % 64;
        const uint64_t held = page->present[at / 64] >> at % 64 & wanted;
        if (!held) {
            memcpy(page->bytes + at, from, part);
        } else {
            for (size_t i = 0; i < part; i++)
                if (!(held >> i & 1)) page->bytes[at + i] = from[i];
        }
        page->present[at / 64] |= wanted << at % 64;
        at += part;
        from += part;
    }
}

static void extend_ready(struct blm_window *window, const struct blm_page_pool *pool) {
    while (window->ready < window->reach) {
        const uint32_t position = window->start + window->ready;
        if (!window->pages[slot_of(position)]) return;
        const struct blm_page *page = page_at(window, pool, position);
        for (size_t at = position % BLM_PAGE; at < BLM_PAGE; at += 64 - at % 64) {
            const uint64_t absent = ~page->present[at / 64] >> at % 64;
            window->ready += absent ? (uint32_t)__builtin_ctzll(absent) : (uint32_t)(64 - at % 64);
            if (absent) return;
        }
    }
}

void blm_window_put(struct blm_window *window, struct blm_page_pool *pool, uint32_t distance,
                    struct blm_slice bytes) {
    uint32_t position = window->start + distance;
    if (bytes.size) {
        take_pages(window, pool, position, bytes.size);
        window->reach = (uint32_t)blm_max(window->reach, distance + bytes.size);
    }
    for (size_t done = 0; done < bytes.size;) {
        const size_t part = blm_min(bytes.size - done, BLM_PAGE - position % BLM_PAGE);
        fill_page(page_at(window, pool, position), position % BLM_PAGE, blm_front(&bytes) + done,
                  part);
        position += (uint32_t)part;
        done += part;
    }
    extend_ready(window, pool);
}

void blm_window_gather(const struct blm_window *window, const struct blm_page_pool *pool,
                       uint8_t *to) {
    for (uint32_t done = 0; done < window->ready;) {
        const uint32_t position = window->start + done;
        const size_t size = blm_min(window->ready - done, BLM_PAGE - position % BLM_PAGE);
        memcpy(to + done, page_at(window, pool, position)->bytes + position % BLM_PAGE, size);
        done += (uint32_t)size;
    }
}

void blm_window_release(struct blm_window *window, struct blm_page_pool *pool) {
    if (!window->reach) return;
    for (size_t slot = 0; slot < BLM_WINDOW_PAGES; slot++) give_back(pool, &window->pages[slot]);
    window->ready = window->reach = 0;
}

void blm_window_advance(struct blm_window *window, struct blm_page_pool *pool, uint32_t distance) {
    if (distance >= window->reach) {
        blm_window_release(window, pool);
        window->start += distance;
        return;
    }
    for (uint32_t passed = BLM_PAGE; passed <= window->start % BLM_PAGE + distance;
         passed += BLM_PAGE)
        give_back(pool, &window->pages[slot_of(window->start + passed - BLM_PAGE)]);
    window->start += distance;
    window->reach -= distance;
    window->ready -= (uint32_t)blm_min(window->ready, distance);
    extend_ready(window, pool);
}
