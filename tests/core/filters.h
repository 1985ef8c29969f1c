/* Shorthands for the core's tests. Any failure fails the test. */
#ifndef FILTERS_H
#define FILTERS_H

#include "check.h"

/* The kinds that take adds. */
#define FOR_EACH_KIND(kind)                                                                        \
    for (bloomline_kind kind = BLOOMLINE_BLOCKED; bloomline_kind_name(kind); (kind)++)             \
        if (bloomline_kind_traits(kind) & BLOOMLINE_KIND_ADDS)

/* The rate, or the lowest that the kind takes. The calls that make filters here apply it. */
static inline double rate_for(bloomline_kind kind, double fpr) {
    return kind == BLOOMLINE_REGISTER && fpr < 0.001 ? 0.001 : fpr;
}

bloomline_filter *make_filter(bloomline_kind kind, uint64_t capacity, double fpr);
bloomline_filter *make_filter_with(uint64_t capacity, double fpr, bloomline_options options);

/* A filter of any kind, static too, that holds the u64 keys from 0 to under `count`. */
bloomline_filter *make_filled(bloomline_kind kind, uint64_t capacity, size_t count, double fpr);

bloomline_filter *copy_of(const bloomline_filter *filter);
bloomline_info info_of(const bloomline_filter *filter);
bloomline_fill fill_of(const bloomline_filter *filter);

/* Lasts until the test ends. */
uint8_t *saved_bytes(const bloomline_filter *filter);
bool same_bytes(const bloomline_filter *a, const bloomline_filter *b);

/* Frees the filter, and gives it back from its saved bytes. */
bloomline_filter *reloaded(bloomline_filter *filter);

/* The u64 keys from `first` on. */
void add_range(bloomline_filter *filter, uint64_t first, uint64_t count);
uint64_t hits_in_range(const bloomline_filter *filter, uint64_t first, uint64_t count);

/* Random keys that last until the test ends. */
uint64_t *random_keys(size_t count);

/* Whether so many false positives are plausible at this rate or under: a binomial tail of 1e-7. */
bool within_rate(uint64_t hits, uint64_t trials, double rate);
#define CHECK_RATE(hits, trials, rate)                                                             \
    CHECK_THAT(within_rate(hits, trials, rate), "%g of %g is over the rate %g", (double)(hits),    \
               (double)(trials), rate)

static inline bool bit_at(const uint64_t *bitmap, size_t index) {
    return bitmap[index / 64] >> index % 64 & 1;
}

#endif
