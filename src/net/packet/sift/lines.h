/* blm_header_line_finder for any width of vector. Before this file, define LINES_SYMBOL, the type
 * `chars`, and bits_equal(chars, c) and bits_at_most(chars, c), which give a bit for each byte. */
#include "net/packet/names/header_lines.h"

enum { LOOK_AHEAD = 4, STRIDE = sizeof(chars) - LOOK_AHEAD };

/* Of the first STRIDE bytes. Transfer-Encoding starts with a 't', and Host and Content-Length have
 * one in the fourth place, as few others do. */
BLM_INLINE uint64_t ends_before_notable_lines(const char *from) {
    chars text;
    memcpy(&text, from, sizeof text);
    const uint64_t letters = bits_equal(text | 0x20, 't');
    const uint64_t notable = (letters | bits_at_most(text, ' ')) >> 1 | letters >> LOOK_AHEAD;
    return bits_equal(text, '\n') & notable & ((UINT64_C(1) << STRIDE) - 1);
}

size_t LINES_SYMBOL(struct blm_text text, size_t at) {
    if (text.size < sizeof(chars)) return at;
    const size_t last = text.size - sizeof(chars);
    size_t from = at - 1;
    for (; from < last; from += STRIDE) {
        const uint64_t ends = ends_before_notable_lines(text.at + from);
        if (ends) return from + (size_t)__builtin_ctzll(ends) + 1;
    }
    if (from < last + STRIDE) {
        const uint64_t ends = ends_before_notable_lines(text.at + last) >> (from - last);
        if (ends) return from + (size_t)__builtin_ctzll(ends) + 1;
    }
    for (from = blm_max(at - 1, text.size - LOOK_AHEAD); from < text.size; from++)
        if (text.at[from] == '\n') return from + 1;
    return blm_find_last(text, '\n') + 1;
}
