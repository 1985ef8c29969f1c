/* Reassembly: gives a reader the bytes of a TCP stream, or of QUIC's handshake, in order, however
 * they arrive. Bytes that come in order are read where they lie. */
#ifndef BLM_STREAM_H
#define BLM_STREAM_H

#include "net/packet/names/reader.h"
#include "net/packet/names/window.h"

struct blm_stream {
    enum blm_progress progress;
    uint32_t seen;   /* bytes from the window's start that the reader has had */
    uint32_t reread; /* bytes of this message that it has had more than once */
    bool overrun;    /* bytes came that were too far ahead to hold */
    struct blm_window window;
    struct blm_reader reader;
};

/* The stream holds no pages. The caller starts the reader. */
static inline void blm_stream_start(struct blm_stream *stream, uint32_t position) {
    stream->progress = BLM_BETWEEN;
    stream->seen = stream->reread = 0;
    stream->overrun = false;
    stream->window = (struct blm_window){.start = position};
}

/* Takes over, at its start, from a reader that has followed requests for `used` bytes. */
static inline void blm_stream_resume_http(struct blm_stream *stream, uint32_t used,
                                          struct blm_http http) {
    stream->progress = BLM_FOLLOWING;
    stream->window.start += used;
    stream->reader.protocol = BLM_HTTP;
    stream->reader.http = http;
}

static inline bool blm_stream_has_ended(const struct blm_stream *stream) {
    return stream->progress < BLM_BETWEEN;
}

/* Takes the bytes at a position. It does nothing once the stream has ended. */
void blm_stream_add(struct blm_stream *stream, struct blm_page_pool *pool, uint32_t position,
                    struct blm_slice bytes, const struct blm_field_sink *sink);

#endif
