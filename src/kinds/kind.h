/* A filter, and what each kind provides. Kinds see only hashes, at most BLM_SPAN at a time. */
#ifndef BLM_KIND_H
#define BLM_KIND_H

#include "kernel/kernel.h"
#include "support/file.h"

enum { BLM_MAX_TABLES = 40, BLM_SPAN_WORDS = BLM_SPAN / 64 };

struct bloomline_filter {
    const struct blm_kernel *kernel;
    const struct blm_kind *kind;
    uint64_t seed;
    uint64_t capacity;
    double fpr;
    uint64_t window;
    uint64_t period; /* rotating by the clock: 1 + time / window, or 0 before the first time */
    uint32_t flags;
    uint32_t table_count;
    bool owns_tables;
    struct blm_mapping mapping; /* set for a read-only filter */
    struct blm_table tables[];  /* room for kind->max_tables */
};

enum blm_combination { BLM_UNION, BLM_INTERSECTION };

struct blm_kind {
    const char *name;
    bloomline_kind id;
    uint32_t first_tables;
    uint32_t max_tables;
    bool has_atomic_adds;

    /* Shapes each of the first tables, and gives the whole filter's error rate at capacity. */
    bloomline_status (*plan)(struct blm_table *table, double *expected_fpr, uint64_t capacity,
                             double fpr);

    /* Whether a table read from a file is safe to use. Its `blocks` has been checked. */
    bool (*table_is_valid)(const struct blm_table *table);

    void (*contains)(const bloomline_filter *filter, const uint64_t *hashes, size_t count,
                     uint64_t *bitmap);

    /* `seen` is NULL or zeroed. Lowers *count to the keys that went in, if it fails. */
    bloomline_status (*add)(bloomline_filter *filter, const uint64_t *hashes, size_t *count,
                            uint64_t *seen);

    void (*estimate)(const bloomline_filter *filter, bloomline_fill *fill);

    /* NULL where the kind lacks them. `removed` is zeroed. A kind that can combine also writes
     * the same bytes whatever the order of its adds. */
    void (*remove)(bloomline_filter *filter, const uint64_t *hashes, size_t count,
                   uint64_t *removed);
    void (*combine)(uint8_t *into, const uint8_t *from, size_t size, enum blm_combination how);
};

extern const struct blm_kind blm_blocked, blm_classic, blm_counting, blm_cuckoo, blm_scalable,
    blm_rotating;

/* Gives a shaped table zeroed memory of its own. */
bloomline_status blm_table_allocate(struct blm_table *table, uint32_t flags);

void blm_combine_bits(uint8_t *into, const uint8_t *from, size_t size, enum blm_combination how);

/* Fills in an estimate made from the share of set cells, where each key sets `cells_per_key`. */
void blm_estimate_from_cells(const bloomline_filter *filter, double cells, double cells_set,
                             double cells_per_key, double fpr, bloomline_fill *fill);

/* The chance that an absent key has the very hash of one of `keys` members. */
static inline double blm_hash_collision_rate(double keys) {
    return keys * 0x1p-64;
}

#endif
