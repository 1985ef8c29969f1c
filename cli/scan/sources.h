/* Where packets come from. Each function returns false after reporting an error. */
#ifndef SCAN_SOURCES_H
#define SCAN_SOURCES_H

#include "common/options.h"
#include "scan/scanner.h"

bool scan_file(struct scanner *scanner, const char *path);

struct live_options {
    struct operands interfaces;
    const char *expression; /* or NULL */
    bool not_promiscuous;
    uint64_t buffer_size; /* for each interface and thread */
};

/* Runs until a stop is asked for, or every interface is gone. */
bool scan_live(struct scanner *scanner, const struct live_options *options);

#endif
