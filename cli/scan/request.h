/* The command line of bloomline scan. */
#ifndef SCAN_REQUEST_H
#define SCAN_REQUEST_H

#include "common/selection.h"
#include "scan/sources.h"

struct request {
    struct operands captures;
    struct live_options live;
    struct selection selection;
    bool json, quiet;
};

/* Fills both, which start zeroed. Exits after --help, or after a message for a bad command line. */
void read_request(struct request *request, struct scanner *scanner, int argc, char **argv);

void request_destroy(struct request *request);

#endif
