/* Reads a capture that lies in memory. */
#ifndef TEST_SCAN_MEMORY_CHUNKER_H
#define TEST_SCAN_MEMORY_CHUNKER_H

#include "scan/capture/chunker.h"

static inline ssize_t read_memory(void *source, void *to, size_t size) {
    struct blm_slice *left = source;
    size = blm_min(size, left->size);
    if (!size) return 0;
    memcpy(to, left->data, size);
    *left = (struct blm_slice){byte_at(*left, size), left->size - size};
    return (ssize_t)size;
}

/* It uses up *capture. */
static inline struct chunker chunker_of(struct blm_slice *capture) {
    return (struct chunker){.read = read_memory, .source = capture};
}

#endif
