#include "rounds.h"

#include <stdlib.h>

static int by_value(const void *one, const void *other) {
    const double a = *(const double *)one, b = *(const double *)other;
    return (a > b) - (a < b);
}

struct round_summary summarise_rounds(const double *times, const double *times_of_first,
                                      size_t rounds) {
    double sorted[MOST_ROUNDS] = {0}, ratios[MOST_ROUNDS] = {0};
    for (size_t i = 0; i < rounds; i++) {
        sorted[i] = times[i];
        ratios[i] = times[i] / times_of_first[i];
    }
    qsort(sorted, rounds, sizeof *sorted, by_value);
    qsort(ratios, rounds, sizeof *ratios, by_value);
    const size_t last = rounds - 1;
    const double median = sorted[last / 2];
    return (struct round_summary){median, ratios[last / 2],
                                  (sorted[last - last / 4] - sorted[last / 4]) / median};
}
