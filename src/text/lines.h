/* Cuts a source into chunks of whole lines of text, however that was saved. */
#ifndef BLM_TEXT_LINES_H
#define BLM_TEXT_LINES_H

#include "support/vector.h"
#include "text/json.h"
#include "text/source.h"

/* So many zeros follow a chunk, so that it can be read with vectors. */
enum { BLM_TEXT_PADDING = 64 };

/* Text with the BOM of UTF-16 is converted, lines that CR alone ends get an LF in its place, and
 * what is binary at its start is refused. The sorts differ in what they put up with. */
enum blm_text_sort {
    BLM_KEYS,  /* a stray CR is part of its line */
    BLM_LIST,  /* every CR ends a line */
    BLM_LOG,   /* as keys, but a few runs of NULs do not make it binary */
    BLM_BINARY /* nothing is converted or refused */
};

/* Start it zeroed, but for the first group. */
struct blm_lines {
    struct blm_source *source;
    enum blm_text_sort sort;
    size_t chunk_size;   /* what one call reads, unless a line is longer */
    size_t longest;      /* line or row, in whole MiB */
    size_t longest_json; /* or 0; it takes the place of that if the text starts as JSON */
    bool is_table;       /* so quotes may hold line ends; text/table.h sets it */
    bool splits_json;    /* a JSON array, or objects over several lines, become JSON lines */

    bool ended;         /* the last chunk has been given */
    bool is_json_split; /* so its lines are numbered as its records are */
    uint64_t offset;    /* of `rest` in the text */
    bool started, has_cr_line_ends;
    size_t nul_runs;
    struct blm_json_splitter splitter;
    struct blm_vector rest;
};

/* Appends whole lines to `chunk`, each with its LF; a CR before that, and BOMs, are left in. A slow
 * pipe gives few, and a stopped source none. Returns false, with the source's problem set, once the
 * lines before a fault have been given. */
bool blm_lines_read(struct blm_lines *lines, struct blm_vector *chunk);

/* Cuts the chunk to `size`. The next one starts with what was cut off, and has more after it. */
bool blm_lines_put_back(struct blm_lines *lines, struct blm_vector *chunk, size_t size);

/* Closes the source too. */
void blm_lines_close(struct blm_lines *lines);

/* Of the UTF-8 BOMs that start a line. Any line can have them, since files get joined. */
BLM_INLINE size_t blm_boms_at(struct blm_text line) {
    size_t size = 0;
    while (line.size - size >= 3 && memcmp(line.at + size, BLM_BOM, 3) == 0) size += 3;
    return size;
}

/* Takes the first line off a part of a chunk, and gives it without its BOMs and its line end. */
BLM_INLINE struct blm_text blm_take_line(struct blm_text *text) {
    struct blm_text line = blm_head(*text, blm_find(*text, '\n'));
    *text = blm_from(*text, line.size + 1);
    line.size -= line.size && line.at[line.size - 1] == '\r';
    return blm_from(line, blm_boms_at(line));
}

#endif
