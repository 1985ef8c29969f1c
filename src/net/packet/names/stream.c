#include "net/packet/names/stream.h"

/* Held bytes are read again with each new piece. This bound keeps the cost linear, and still lets
 * 1,400 bytes come one at a time. */
enum { MOST_REREAD = 1 << 20 };

/* Returns the number of bytes that the reader has used. */
static size_t read_bytes(struct blm_stream *stream, struct blm_page_pool *pool,
                         struct blm_slice bytes, const struct blm_field_sink *sink) {
    const struct blm_step step = blm_reader_read(&stream->reader, bytes, stream->seen, sink);
    stream->reread = step.used ? 0 : stream->reread + stream->seen;
    stream->progress =
        step.progress >= BLM_BETWEEN && stream->reread > MOST_REREAD ? BLM_LOST : step.progress;
    stream->seen = (uint32_t)(bytes.size - blm_min(step.used, bytes.size));
    blm_window_advance(&stream->window, pool, (uint32_t)step.used);
    return step.used;
}

/* Not inlined, so that bytes in order need no room on the stack. */
__attribute__((noinline)) static void read_held(struct blm_stream *stream,
                                                struct blm_page_pool *pool,
                                                const struct blm_field_sink *sink) {
    uint8_t gathered[BLM_WINDOW];
    while (!blm_stream_has_ended(stream) && stream->window.ready > stream->seen) {
        blm_window_gather(&stream->window, pool, gathered);
        read_bytes(stream, pool, (struct blm_slice){gathered, stream->window.ready}, sink);
    }
}

/* Drops the bytes before the window's start. Returns false if they end before it. */
static bool trim(const struct blm_window *window, uint32_t *position, struct blm_slice *bytes) {
    const uint32_t behind = window->start - *position;
    if (behind > INT32_MAX) return true;
    *position = window->start;
    return blm_take(bytes, behind);
}

void blm_stream_add(struct blm_stream *stream, struct blm_page_pool *pool, uint32_t position,
                    struct blm_slice bytes, const struct blm_field_sink *sink) {
    struct blm_window *window = &stream->window;
    if (blm_stream_has_ended(stream) || !trim(window, &position, &bytes)) return;
    if (position == window->start && !window->reach) read_bytes(stream, pool, bytes, sink);
    while (!blm_stream_has_ended(stream) && trim(window, &position, &bytes) && bytes.size) {
        const uint32_t distance = position - window->start, room = blm_window_room(window);
        if (distance >= room) {
            stream->overrun = true;
            if (window->ready == room) stream->progress = BLM_LOST;
            return;
        }
        const struct blm_slice part = blm_take_up_to(&bytes, room - distance);
        position += (uint32_t)part.size;
        blm_window_put(window, pool, distance, part);
        read_held(stream, pool, sink);
    }
}
