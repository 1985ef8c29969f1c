#include "net/packet/names/proxy.h"

enum { LONGEST_LINE = 107, BINARY_HEADER = 16, LENGTH_AT = 14, BLANK_LINES = 4 };

#define NOT_A_HEADER 0
#define UNFINISHED SIZE_MAX

/* As far as the bytes go. */
#define MAY_START_WITH(bytes, literal)                                                             \
    (memcmp((bytes).data, literal, blm_min((bytes).size, sizeof(literal) - 1)) == 0)

static size_t header_size(struct blm_slice bytes) {
    const uint8_t *start = bytes.data;
    if (*start == '\r' && MAY_START_WITH(bytes, "\r\n\r\n\0\r\nQUIT\n"))
        return bytes.size < BINARY_HEADER ? UNFINISHED
                                          : BINARY_HEADER + (size_t)blm_big16(start + LENGTH_AT);
    if (*start != 'P' ||
        !(MAY_START_WITH(bytes, "PROXY TCP") || MAY_START_WITH(bytes, "PROXY UNKNOWN")))
        return NOT_A_HEADER;
    const uint8_t *end = memchr(start, '\n', blm_min(bytes.size, LONGEST_LINE));
    if (end) return (size_t)(end - start) + 1;
    return bytes.size < LONGEST_LINE ? UNFINISHED : NOT_A_HEADER;
}

struct blm_step blm_skip_proxy_headers(struct blm_slice bytes) {
    size_t at = 0;
    while (at < bytes.size) {
        const struct blm_slice rest = {blm_front(&bytes) + at, bytes.size - at};
        const size_t size = header_size(rest);
        if (size == NOT_A_HEADER) return (struct blm_step){BLM_FOREIGN, at};
        if (size == UNFINISHED) {
            const bool is_blank = *blm_front(&rest) == '\r' && rest.size <= BLANK_LINES;
            return (struct blm_step){is_blank ? BLM_FOLLOWING : BLM_AWAITING, at};
        }
        at += size;
    }
    return (struct blm_step){at == bytes.size ? BLM_BETWEEN : BLM_FOLLOWING, at};
}
