/* BPF expressions, as tcpdump takes them. Each function reports its own failure. */
#ifndef SCAN_NARROW_H
#define SCAN_NARROW_H

#include "support/vector.h"

struct pcap;

/* Has the kernel apply the expression to an open interface. */
bool narrow_interface(struct pcap *pcap, const char *name, const char *expression);

/* The same for files, where the expression is compiled for each link type that comes. Start it
 * zeroed, but for the expression. */
struct narrower {
    const char *expression;
    struct blm_vector programs;
    size_t chosen;
};

/* Refuses an expression that suits no link, before any file is read or made. */
bool check_expression(const char *expression);

bool narrower_choose_link(struct narrower *narrower, uint32_t link);
bool narrower_passes(const struct narrower *narrower, const void *packet, uint32_t size,
                     uint32_t full_size);
void narrower_destroy(struct narrower *narrower);

#endif
