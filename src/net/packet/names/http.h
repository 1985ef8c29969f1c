/* The hosts and paths of HTTP/1 requests (RFC 9112). Bodies are followed only to find the next
 * request. */
#ifndef BLM_HTTP_H
#define BLM_HTTP_H

#include "net/packet/names/sink.h"

#define BLM_IS_METHOD_BYTE(byte)                                                                   \
    (((byte) >= 'A' && (byte) <= 'Z') || (byte) == '-' || (byte) == '_')

/* Zeroed, it stands before a request. */
struct blm_http {
    uint32_t body; /* its size, from Content-Length */
    uint8_t phase;
    uint8_t hosts;
    bool chunked;
    bool in_long_line;
    bool saw_request;
};

struct blm_step blm_http_read(struct blm_http *http, struct blm_slice bytes,
                              const struct blm_field_sink *sink);

/* Whether a stream that starts with these bytes may be one of requests. The method may be in any
 * case, since a server that forgives that goes on to the next request. */
bool blm_http_may_begin(struct blm_slice bytes);

#endif
