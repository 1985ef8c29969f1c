/* From a contender's times, round by round, to its figures. */
#ifndef BENCH_ROUNDS_H
#define BENCH_ROUNDS_H

#include <stddef.h>

enum { FEWEST_ROUNDS = 5, MOST_ROUNDS = 301 };

struct round_summary {
    double nanoseconds; /* the median */
    /* How many times as fast the first contender is. It is the median of the rounds' own ratios, so
     * that slow drift cancels. */
    double ratio;
    double spread; /* of the middle half of the times, over their median */
};

struct round_summary summarise_rounds(const double *times, const double *times_of_first,
                                      size_t rounds);

#endif
