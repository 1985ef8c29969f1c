/* A file that scan writes, or standard output. */
#ifndef SCAN_OUTPUT_H
#define SCAN_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

/* Start it zeroed, but for the path. */
struct output {
    const char *path; /* "-" for standard output, NULL for none */
    FILE *file;       /* NULL until it is opened, and after a failure */
    char buffer[256 << 10];
};

/* Each does nothing without a path, and returns false after reporting an error. */
bool output_open(struct output *output);
bool output_check(struct output *output, bool flush);
bool output_close(struct output *output);

#endif
