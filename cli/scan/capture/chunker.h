/* Reads a pcap or pcapng stream in chunks. */
#ifndef SCAN_CHUNKER_H
#define SCAN_CHUNKER_H

#include <sys/types.h>

#include "scan/capture/framing.h"

/* Start it zeroed, but for the first two members. */
struct chunker {
    ssize_t (*read)(void *source, void *to, size_t size); /* as read(2); below 0 ends the capture */
    void *source;

    bool finished;
    framer *frame; /* NULL until the format is known */
    struct framing framing;
};

/* Reads once and fills the chunk, perhaps with nothing. Records before a problem are delivered. */
void chunker_fill(struct chunker *chunker, struct chunk *chunk);
void chunker_destroy(struct chunker *chunker);

#endif
