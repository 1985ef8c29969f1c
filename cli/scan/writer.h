/* Writes the selected records of a capture exactly as they were read. */
#ifndef SCAN_WRITER_H
#define SCAN_WRITER_H

#include "scan/chunk.h"
#include "scan/output.h"

/* Start it zeroed, but for output.path. The file is made when the first header comes. */
struct writer {
    struct output output;
    uint8_t pcap_header[PCAP_FILE_HEADER_SIZE]; /* as written; zeros in a pcapng file */
};

/* Takes a run without packets. Returns false after reporting an error. */
bool writer_add_record(struct writer *writer, const struct run *run);

void writer_add_packets(struct writer *writer, const struct run *run, const uint64_t *selected);

#endif
