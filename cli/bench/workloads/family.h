/* One way to drive Bloomline and each of its peers. */
#ifndef BENCH_FAMILY_H
#define BENCH_FAMILY_H

#include "bloomline.h"
#include "workloads/keys.h"

struct design {
    enum key_shape shape;
    uint64_t capacity;
    double fpr;
    bloomline_kind kind;  /* Bloomline only */
    uint32_t flags;       /* Bloomline only */
    uint64_t first_stage; /* scalable only */
    size_t key_size;      /* KEYS_FIXED only */
};

/* How a filter is called. Zeros mean whole batches, on one thread and the best kernel. */
struct mode {
    bool key_by_key;
    bool as_integers; /* with key_by_key: through the calls for a u64 */
    bool inlined;     /* with key_by_key: through bloomline/inline.h */
    size_t batch;
    bool prefetching; /* each batch is hashed and prefetched before the one ahead of it is probed */
    bool by_pointers;
    const char *kernel;
    unsigned threads;
};

struct key_range {
    const struct key_set *keys;
    size_t first;
    size_t count;
};

struct family {
    /* NULL if it cannot hold the design. */
    void *(*create)(const struct design *design);
    void (*destroy)(void *filter);
    size_t (*bytes)(const void *filter);
    void (*add)(void *filter, struct mode mode, struct key_range range);
    size_t (*count_hits)(void *filter, struct mode mode, struct key_range range);
};

extern const struct family bloomline_family;

/* For ours, which is a bloomline_filter underneath. */
bloomline_info bloomline_family_info(const void *filter);
bloomline_filter *bloomline_family_filter(const void *filter);

size_t inlined_hits(const bloomline_filter *filter, const uint64_t *keys, size_t count);
unsigned inlined_adds(bloomline_filter *filter, const uint64_t *keys, size_t count);

#endif
