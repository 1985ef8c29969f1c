/* The lines of one chunk, noted while it is matched and written afterwards. Writing needs no turn
 * at the scanner, so one thread can do it while another matches. Start it zeroed. */
#ifndef SCAN_PENDING_LINES_H
#define SCAN_PENDING_LINES_H

#include "scan/hit_line.h"

struct pending_lines {
    /* Each is followed by its field's bytes, which last only for a callback. */
    struct blm_vector notes;

    /* Lines are noted with their number in the chunk. These say where that stands. */
    uint64_t packets_before;
    const char *origin; /* or NULL */
    uint64_t origin_packets_before;
};

/* The packet and the list must last until the lines are written. Returns false without memory. */
bool pending_lines_add(struct pending_lines *lines, const struct hit_line *line);

/* Leaves none pending. Without a stream, as after its failure, they are discarded. */
void pending_lines_write(struct pending_lines *lines, hit_format *format, FILE *to);

void pending_lines_destroy(struct pending_lines *lines);

#endif
