/* Times the kinds of filter on one user's work, for `plan --measure`. */
#ifndef BENCH_RANKING_H
#define BENCH_RANKING_H

#include "bloomline.h"
#include "common/options.h"

enum { MOST_KINDS = 12 };

struct need {
    uint64_t capacity;
    double rate;
    bloomline_kind first, last; /* those that cannot keep the rate are left out */
    size_t key_size;
    unsigned hit_percent;
};

option_parser parse_key_size; /* size_t */
option_parser parse_hits;     /* unsigned: a percentage, from 0.25 or 25% */

struct ranking {
    uint64_t keys;     /* in each filter: fewer than were asked for, if those are too many */
    const char *noise; /* why the times cannot be trusted, or NULL */
    size_t count;
    struct ranked {
        bloomline_kind kind;
        double nanoseconds;
    } kinds[MOST_KINDS]; /* the fastest first */
};

struct ranking rank_kinds(struct need need);

#endif
