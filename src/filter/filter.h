/* Making and checking filters, for the entry points. */
#ifndef BLM_FILTER_H
#define BLM_FILTER_H

#include "kinds/kind.h"

/* Reads the caller's options (or NULL) into a whole struct, and checks them. */
bloomline_status blm_read_options(bloomline_options *ours, const bloomline_options *theirs);

/* How each call that makes a filter from `source` starts: clears *out, checks the pointers, and
 * reads the options. */
bloomline_status blm_begin_making(bloomline_filter **out, const void *source,
                                  bloomline_options *ours, const bloomline_options *theirs);

/* A filter's parameters and the shapes of its tables: all but the bits. */
struct blm_blueprint {
    const struct blm_kind *kind;
    bloomline_key_type key_type;
    uint64_t seed;
    uint64_t capacity;
    double fpr;
    uint64_t window;
    uint64_t period;
    struct blm_labels labels;
    uint32_t table_count;
    struct blm_table tables[BLM_MAX_TABLES];
};

/* Plans a filter for options that have been read. */
bloomline_status blm_draw_blueprint(struct blm_blueprint *blueprint, double *expected_fpr,
                                    uint64_t capacity, double fpr,
                                    const bloomline_options *options);

/* Whether a blueprint from outside is safe to build. */
bool blm_blueprint_is_valid(const struct blm_blueprint *blueprint);

/* Makes a filter whose tables have no memory yet. */
bloomline_status blm_filter_new(bloomline_filter **out, const struct blm_blueprint *blueprint,
                                const bloomline_options *options);

/* Makes a filter with zeroed tables, in options->memory or in memory of its own. */
bloomline_status blm_filter_build(bloomline_filter **out, const struct blm_blueprint *blueprint,
                                  const bloomline_options *options);

/* Passes a status on, and ends the half-made filter if it is a failure. */
bloomline_status blm_keep_if_ok(bloomline_filter **out, bloomline_filter *filter,
                                bloomline_status status);

/* The size of all tables together. */
size_t blm_filter_size(const bloomline_filter *filter);

#endif
