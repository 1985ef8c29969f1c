/* The layouts of docs/format-filter.md, bit by bit. It shares no code with the library. */
#ifndef REFERENCE_H
#define REFERENCE_H

#include "bloomline.h"

struct reference {
    bloomline_kind kind; /* cuckoo and static for lookups only */
    uint64_t seed;
    uint64_t blocks;
    uint32_t probes;
    uint32_t fingerprint_bits;
    uint64_t lines, shards; /* static only */
    uint8_t *bits;
};

uint64_t reference_hash(const void *key, size_t size, uint64_t seed);
uint64_t reference_hash_for(bloomline_kind kind, const void *key, size_t size, uint64_t seed);

/* Points into a saved filter, at one of its tables. Stages are read as blocked filters. */
struct reference reference_open(uint8_t *file, size_t table);

size_t reference_table_count(const uint8_t *file);
bool reference_checksums_hold(uint8_t *file);

/* Makes the checksum of the head right again, after a test has changed a field. */
void reference_seal_head(uint8_t *file);

bool reference_contains(const struct reference *filter, const void *key, size_t size);
void reference_add(const struct reference *filter, const void *key, size_t size);

#endif
