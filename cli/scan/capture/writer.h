/* Writes the selected records of a capture exactly as they were read. */
#ifndef SCAN_WRITER_H
#define SCAN_WRITER_H

#include "scan/capture/chunk.h"

/* Start it zeroed, but for the first member. The stream keeps its own errors. */
struct writer {
    bool keeps_secrets;
    bool started;
    uint8_t pcap_header[PCAP_FILE_HEADER_SIZE]; /* as written; zeros in a pcapng file */
};

/* Takes a run without packets. Returns false for a header that cannot follow the ones before. */
bool write_record(FILE *to, struct writer *writer, const struct run *run);

void write_packets(FILE *to, const struct run *run, const uint64_t *selected);

#endif
