/* Tells text that was saved in another form from lines of UTF-8, and from binary keys. */
#ifndef BLM_ENCODING_H
#define BLM_ENCODING_H

#include <stdbool.h>

#include "support/bytes.h"

#define BLM_UTF16_ADVICE "this is UTF-16 text; save it as UTF-8"

/* Of the UTF-8 BOMs that start a line. Any line can have them, since files get joined. */
BLM_INLINE size_t blm_bom_size(const void *line, size_t size) {
    size_t skipped = 0;
    while (size - skipped >= 3 && memcmp((const char *)line + skipped, "\xEF\xBB\xBF", 3) == 0)
        skipped += 3;
    return skipped;
}

BLM_INLINE bool blm_is_text_character(unsigned code) {
    return code >= ' ' || code == '\t' || code == '\n' || code == '\r';
}

/* The lines that CR alone ends, in what LF makes one line. 0 if that is not text. */
static inline size_t blm_count_cr_line_ends(const void *line, size_t size) {
    const uint8_t *bytes = line;
    while (size && bytes[size - 1] == '\r') size--;
    size_t count = 0;
    for (size_t i = 0; i < size; i++) {
        if (!blm_is_text_character(bytes[i])) return 0;
        count += bytes[i] == '\r';
    }
    return count;
}

BLM_INLINE unsigned blm_utf16_unit(const uint8_t *at, bool big_endian) {
    return (unsigned)at[big_endian] | (unsigned)at[!big_endian] << 8;
}

/* Nearly any two bytes are a character of UTF-16, so keys that merely hold NULs must not count.
 * The evidence is a run of characters with line ends of two bytes. Past Latin-1 that is weak, and
 * counts only after a BOM or from the start of the file. */
static inline bool blm_utf16_starts_at(const uint8_t *at, const uint8_t *end, bool big_endian,
                                       bool starts_file) {
    enum { ENOUGH_LATIN = 7, ENOUGH_LINES = 6, ENOUGH_WITHOUT_LINE_END = 4 };
    const bool has_bom = end - at >= 2 && blm_utf16_unit(at, big_endian) == 0xFEFF;
    if (has_bom && starts_file) return true;
    size_t units = 0, lines = 0;
    bool latin = true, ascii_bytes = true;
    unsigned unit = 0;
    for (at += has_bom ? 2 : 0; end - at >= 2; at += 2) {
        unit = blm_utf16_unit(at, big_endian);
        latin &= unit < 0x100;
        ascii_bytes &= unit < 0x100 || (at[0] >= ' ' && at[1] >= ' ' && (unit & 0x8080) == 0);
        if (!blm_is_text_character(unit) || !(latin || has_bom || starts_file)) return false;
        if (unit != '\n' && (unit >> 8 == '\n' || (at[0] == '\n' && !lines))) return false;
        units++;
        lines += unit == '\n';
        if (latin ? lines && units >= ENOUGH_LATIN : !ascii_bytes && lines >= ENOUGH_LINES)
            return true;
    }
    if (at != end) return false;
    if (latin) return units >= (unit == '\n' ? 2 : ENOUGH_WITHOUT_LINE_END);
    return !ascii_bytes && lines >= (has_bom ? 1 : 2);
}

/* Finds the first line from which a text is UTF-16, with or without a BOM, and gives its offset,
 * or `size` if there is none. The text begins with a line, and may end within one. */
static inline size_t blm_find_utf16(const void *text, size_t size, bool starts_file) {
    const uint8_t *start = text, *end = start + size;
    if (size < 2 || !((starts_file && start[0] >= 0xFE) || memchr(text, 0, size))) return size;
    for (const uint8_t *line = start; line;) {
        const bool first = starts_file && line == start;
        if (blm_utf16_starts_at(line, end, false, first) ||
            blm_utf16_starts_at(line, end, true, first))
            return (size_t)(line - start);
        const uint8_t *line_end = memchr(line, '\n', (size_t)(end - line));
        line = line_end ? line_end + 1 : NULL;
    }
    return size;
}

#endif
