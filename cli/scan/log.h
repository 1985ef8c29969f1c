/* One line about a selected packet. */
#ifndef SCAN_LOG_H
#define SCAN_LOG_H

#include "bloomline/packet.h"
#include "scan/chunk.h"

struct selected_packet {
    uint64_t number; /* from 1 */
    const struct run *run;
    size_t index;
    const bloomline_packet_hit *hit; /* NULL if it was selected for not matching */
    const bloomline_blocklist *list;
};

/* Returns false if memory ran out. The stream keeps its own errors. */
typedef bool log_format(FILE *to, const struct selected_packet *packet);

log_format log_text, log_json;

/* The word for one kind, as lines and --match have it, or NULL. */
const char *field_word(uint64_t kind);

#endif
