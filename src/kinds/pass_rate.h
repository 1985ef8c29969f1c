/* The chance that a table's block, or word, passes an absent key. Blocks fill unevenly, and a full
 * one passes far more absent keys than an empty one saves. So the chance is averaged over the
 * binomial distribution of a block's load, not taken at the mean load. */
#ifndef BLM_PASS_RATE_H
#define BLM_PASS_RATE_H

#include <stdbool.h>
#include <stdint.h>

enum { BLM_MEAN_TERMS = 10, BLM_SQUARE_TERMS = 46 };

/* At a load of L keys, the chance is the sum of mean[i] * (1 - fall[i])^L, and its square is the
 * like sum with square[i]. Each such power has a closed mean. */
struct blm_pass_model {
    double cells; /* in a block's lane; 0 for a word */
    double fall[BLM_SQUARE_TERMS];
    double mean[BLM_MEAN_TERMS];
    double square[BLM_SQUARE_TERMS];
};

void blm_model_blocks(struct blm_pass_model *model, unsigned cells_per_lane);
void blm_model_words(struct blm_pass_model *model);

/* The variance is that of a whole table's mean. It leaves out what the loads explain, since they
 * add up to a fixed number. */
struct blm_pass_rate {
    double mean;
    double variance;
    double covariance; /* with the load */
};

/* For `placements` keys in `units` blocks or words. A rough answer is quick: it is only a mean, and
 * at most BLM_ROUGH_ERROR too high. */
#define BLM_ROUGH_ERROR 1e-11
struct blm_pass_rate blm_pass_rate(const struct blm_pass_model *model, uint64_t placements,
                                   uint64_t units, bool rough);

#endif
