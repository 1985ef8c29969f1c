#include "kinds/pass_rate.h"

#include <math.h>

#include "support/word_layout.h"

enum { WORD_TERMS = 12 };

/* With x and y the chances that one cell and that two are clear, the chance is (1 - x)^8, and its
 * square (1 - a x + b y)^8. These are multiplied out, the terms with no y first. */
void blm_model_blocks(struct blm_pass_model *model, unsigned cells_per_lane) {
    static const double inverse[] = {1,      1. / 2, 1. / 3, 1. / 4, 1. / 5,
                                     1. / 6, 1. / 7, 1. / 8, 1. / 9};
    const double cell = 1.0 / cells_per_lane;
    *model = (struct blm_pass_model){.cells = cells_per_lane,
                                     .mean = {1, -8, 28, -56, 70, -56, 28, -8, 1}};
    double first_factor = 1, first_stays = 1;
    for (int ys = 0, term = 0; ys <= BLM_LANES; ys++) {
        double factor = first_factor, stays = first_stays;
        for (int xs = 0; xs + ys <= BLM_LANES; xs++, term++) {
            model->fall[term] = 1 - stays;
            model->square[term] = factor;
            factor *= (cell - 2) * (BLM_LANES - ys - xs) * inverse[xs];
            stays *= 1 - cell;
        }
        first_factor *= (1 - cell) * (BLM_LANES - ys) * inverse[ys];
        first_stays *= 1 - 2 * cell;
    }
}

/* By inclusion and exclusion over the sets of j bits that one key, or two, probe. `sets` is the
 * mean number of those, with its sign. */
void blm_model_words(struct blm_pass_model *model) {
    *model = (struct blm_pass_model){.square = {1}};
    double *sets = model->square;
    for (int draw = 1; draw <= 2 * BLM_BITS_PER_WORD_KEY; draw++) {
        for (int j = draw; j > 0; j--) sets[j] = (sets[j] * (64 - j) - sets[j - 1] * (65 - j)) / 64;
        if (draw == BLM_BITS_PER_WORD_KEY) memcpy(model->mean, sets, sizeof model->mean);
        const double stays = 1 - draw / 64.0;
        model->fall[draw] = 1 - stays * stays * stays * stays * stays;
    }
}

static double eighth_power(double x) {
    x *= x;
    x *= x;
    return x * x;
}

static struct blm_pass_rate from_moments(double mean, double square, double covariance,
                                         double load_variance) {
    const double explained = load_variance > 0 ? covariance * covariance / load_variance : 0;
    return (struct blm_pass_rate){mean, fmax(square - mean * mean - explained, 0), covariance};
}

static struct blm_pass_rate sum_over_loads(double placements, double share, double cells) {
    const double centre = placements * share;
    if (centre > 40 * cells) return (struct blm_pass_rate){1, 0, 0};
    const double reach = share < 1 ? 8 * sqrt(centre) + 16 : 0;
    const uint64_t lowest = (uint64_t)fmax(centre - reach, 0);
    const uint64_t highest = (uint64_t)fmin(centre + reach, placements);
    double one_clear = pow(1 - 1 / cells, (double)lowest);
    double two_clear = pow(1 - 2 / cells, (double)lowest);
    double weight = 1, total = 0, sum = 0, sum_of_squares = 0, covariance = 0;
    for (uint64_t step = lowest; step <= highest; step++) {
        const double load = (double)step;
        const double one_set = 1 - one_clear;
        const double two_set = 1 - 2 * one_clear + two_clear;
        total += weight;
        sum += weight * eighth_power(one_set);
        sum_of_squares += weight * eighth_power((one_set + (cells - 1) * two_set) / cells);
        covariance += weight * eighth_power(one_set) * (load - centre);
        if (share < 1) weight *= (placements - load) / (load + 1) * share / (1 - share);
        one_clear *= 1 - 1 / cells;
        two_clear *= 1 - 2 / cells;
    }
    return from_moments(sum / total, sum_of_squares / total, covariance / total,
                        centre * (1 - share));
}

/* A term's mean is (1 - share * fall)^placements. The powers are kept less 1, or a base so near to
 * 1 would lose its digits. */
BLM_INLINE struct blm_pass_rate sum_over_terms(const struct blm_pass_model *model,
                                               uint64_t placements, double share, size_t terms) {
    double bases[BLM_SQUARE_TERMS], powers[BLM_SQUARE_TERMS];
    for (size_t i = 0; i < terms; i++) powers[i] = bases[i] = -share * model->fall[i];
    for (int bit = 62 - __builtin_clzll(placements); bit >= 0; bit--) {
        if (placements >> bit & 1)
            for (size_t i = 0; i < terms; i++) {
                const double square = powers[i] * (2 + powers[i]);
                powers[i] = square + bases[i] * (1 + square);
            }
        else
            for (size_t i = 0; i < terms; i++) powers[i] *= 2 + powers[i];
    }
    const double centre = (double)placements * share;
    double mean = 0, square = 0, covariance = 0;
    for (size_t i = 0; i < BLM_MEAN_TERMS; i++) mean += model->mean[i] * (1 + powers[i]);
    if (terms == BLM_MEAN_TERMS) return (struct blm_pass_rate){mean, 0, 0};
    for (size_t i = 0; i < BLM_MEAN_TERMS; i++)
        covariance -= model->mean[i] * (1 + powers[i]) * model->fall[i] / (1 + bases[i]);
    for (size_t i = 0; i < terms; i++) square += model->square[i] * (1 + powers[i]);
    return from_moments(mean, square, covariance * centre * (1 - share), centre * (1 - share));
}

/* A 32-bit index gives some units one more of its values than others. Unless they are many,
 * their share is so little larger that the covariance, which is the mean's slope, tells how much
 * more they pass.
 *
 * The terms are much quicker than the loads, but they cancel. That costs too many digits where a
 * block is nearly empty, or where blocks are so many that one more hardly shows. */
struct blm_pass_rate blm_pass_rate(const struct blm_pass_model *model, uint64_t placements,
                                   uint64_t units, bool rough) {
    const uint64_t values = UINT64_C(1) << 32;
    const uint64_t each = values / units;
    const double share = (double)each * 0x1p-32;
    if (rough) return sum_over_terms(model, placements, share, BLM_MEAN_TERMS);
    const bool is_word = model->cells == 0;
    const bool many = units > 1 << 14;
    const bool by_loads = !is_word && (many || (double)placements * share < model->cells * 0.42);
    struct blm_pass_rate rate = by_loads ? sum_over_loads((double)placements, share, model->cells)
                                : is_word
                                    ? sum_over_terms(model, placements, share, WORD_TERMS)
                                    : sum_over_terms(model, placements, share, BLM_SQUARE_TERMS);
    const double heavy_share = share + 0x1p-32;
    const double in_heavy = (double)(values % units) * heavy_share;
    if (in_heavy > 0 && many)
        rate.mean +=
            in_heavy * ((is_word ? sum_over_terms(model, placements, heavy_share, BLM_MEAN_TERMS)
                                 : sum_over_loads((double)placements, heavy_share, model->cells))
                            .mean -
                        rate.mean);
    else if (in_heavy > 0)
        rate.mean += in_heavy * 0x1p-32 * rate.covariance / (share * (1 - share));
    rate.variance /= (double)units;
    return rate;
}
