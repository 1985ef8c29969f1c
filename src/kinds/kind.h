/* A filter, and what each kind provides. Kinds see only hashes, at most BLM_SPAN at a time. */
#ifndef BLM_KIND_H
#define BLM_KIND_H

#include "kernel/kernel.h"
#include "support/file.h"

enum { BLM_MAX_TABLES = 40, BLM_SPAN_WORDS = BLM_SPAN / 64 };

/* What a filter records for those who use it, and never acts on itself. */
struct blm_labels {
    uint64_t clock;                               /* a bloomline_clock */
    char columns[BLOOMLINE_MAX_COLUMNS_TEXT + 1]; /* padded with NULs */
};

struct bloomline_filter {
    struct blm_shortcut shortcut; /* first; blm_use_kernel sets it and the next four */
    const struct blm_kernel *kernel;
    bool has_one_block; /* plain blocks, one a key */
    bool takes_bytes;   /* its key type hashes text as it is */
    uint32_t hash_form; /* what a view of hashes must have */
    const struct blm_kind *kind;
    uint64_t seed;
    bloomline_key_type key_type;
    bool read_only; /* mapped, a view, or of a kind that takes no adds */
    bool owns_tables;
    uint64_t capacity;
    double fpr;
    uint64_t window;
    uint64_t period; /* rotating by the clock: 1 + time / window, or 0 before the first time */
    struct blm_labels labels;
    uint32_t flags;
    uint32_t table_count;
    /* For a concurrent rotating filter; see turns.h. */
    const struct blm_kernel *kernel_in_turn; /* of the one thread that writes */
    uint64_t rotations;
    bool turn_is_taken;
    struct blm_mapping mapping; /* set for a mapped filter */
    struct blm_table tables[];  /* room for kind->max_tables */
};

enum blm_combination { BLM_UNION, BLM_INTERSECTION };

struct blm_kind {
    const char *name;
    const char *summary;
    bloomline_kind id;
    uint32_t first_tables;
    uint32_t max_tables;
    uint32_t first_format; /* the file version that brought it; 0 stands for 1 */
    bool can_be_shared;    /* it takes BLOOMLINE_CONCURRENT */
    bool forgets;          /* it takes a window */

    /* An add writes only to table->probes blocks, which blm_expand_hashes and blm_block_index name.
     * Threads can then share the table out by regions. */
    bool writes_by_blocks;

    /* An add only sets a bit in each lane of those blocks, so the kernels do all of the work. */
    bool is_plain_blocks;

    /* Instead it sets bits in one word, by the light hash: it runs on a kernel's `words`. */
    bool is_in_words;

    /* Shapes each of the first tables, and gives the whole filter's error rate at capacity. */
    bloomline_status (*plan)(struct blm_table *table, double *expected_fpr, uint64_t capacity,
                             double fpr);

    /* Whether a table read from a file is safe to use. Its `blocks` has been checked. */
    bool (*table_is_valid)(const struct blm_table *table);

    void (*contains)(const bloomline_filter *filter, const uint64_t *hashes, size_t count,
                     uint64_t *bitmap);

    /* `seen` is NULL or zeroed. Lowers *count to the keys that went in, if it fails. NULL for a
     * kind that is built from all its keys. */
    bloomline_status (*add)(bloomline_filter *filter, const uint64_t *hashes, size_t *count,
                            uint64_t *seen);

    /* Starts to fetch what `contains` reads first. */
    void (*prefetch)(const bloomline_filter *filter, const uint64_t *hashes, size_t count);

    void (*estimate)(const bloomline_filter *filter, bloomline_fill *fill);

    /* NULL where the kind lacks them. `removed` is zeroed. A kind that can combine also writes
     * the same bytes whatever the order of its adds. */
    void (*remove)(bloomline_filter *filter, const uint64_t *hashes, size_t count,
                   uint64_t *removed);
    void (*combine)(uint8_t *into, const uint8_t *from, size_t size, enum blm_combination how);
};

/* Every kind, in the order of bloomline_kind. Each is defined in the file of its name. */
#define BLM_FOR_EACH_KIND(ROW)                                                                     \
    ROW(blocked)                                                                                   \
    ROW(classic) ROW(counting) ROW(cuckoo) ROW(scalable) ROW(rotating) ROW(static) ROW(register)

#define BLM_DECLARE_KIND(name) extern const struct blm_kind blm_##name;
BLM_FOR_EACH_KIND(BLM_DECLARE_KIND)

/* NULL for an unknown kind. */
const struct blm_kind *blm_find_kind(uint64_t id);

BLM_INLINE bool blm_kind_grows(const struct blm_kind *kind) {
    return kind->max_tables > kind->first_tables;
}

BLM_INLINE bool blm_kind_has_stages(const struct blm_kind *kind) {
    return kind->max_tables > 1;
}

static inline bloomline_status blm_check_writable(const bloomline_filter *filter) {
    if (!filter) return BLOOMLINE_ERROR_ARGUMENT;
    return filter->read_only ? BLOOMLINE_ERROR_READ_ONLY : BLOOMLINE_OK;
}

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
