/* Blocks fill unevenly, and a full one passes far more absent keys than an empty one saves. So the
 * rate is summed over the binomial distribution of a block's load, not taken at the mean load. */
#include "kinds/block_model.h"

#include <math.h>

#include "kinds/kind.h"

/* The bit positions are cut from one hash, and measure up to this much worse than the model. */
#define MODEL_HEADROOM 1.03
/* A single filter strays from the mean; aim this many standard deviations under the target. */
#define SAFE_DEVIATIONS 3.0
/* The promised bound on size, for the sake of which a small filter gives up some of that margin. */
#define TEXTBOOK_BOUND 1.12
/* Another block a key is slower, so it must save at least this much. */
#define WORTHWHILE_SAVING 0.995

struct problem {
    double keys;
    double cells; /* in a lane */
    double target;
    double deviations;
};

struct shape {
    uint64_t blocks; /* 0: out of reach */
    uint32_t probes;
};

/* The chance that one block passes an absent key. The variance leaves out what the block's load
 * explains, since the loads of all blocks add up to a fixed number. */
struct pass_rate {
    double mean;
    double variance;
};

static double eighth_power(double x) {
    x *= x;
    x *= x;
    return x * x;
}

static struct pass_rate block_pass_rate(double placements, double share, double cells) {
    const double centre = placements * share;
    if (centre > 40 * cells) return (struct pass_rate){1, 0};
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
    const double mean = sum / total;
    const double load_variance = centre * (1 - share);
    const double explained = load_variance > 0 ? pow(covariance / total, 2) / load_variance : 0;
    return (struct pass_rate){mean, fmax(sum_of_squares / total - mean * mean - explained, 0)};
}

/* A 32-bit index gives some blocks one more of its values than others. */
static struct pass_rate table_pass_rate(double placements, uint64_t blocks, double cells) {
    const uint64_t values = UINT64_C(1) << 32;
    const uint64_t each = values / blocks;
    const double light_share = (double)each / (double)values;
    const double heavy_share = (double)(each + 1) / (double)values;
    const double in_heavy = (double)(values % blocks) * heavy_share;
    struct pass_rate rate = block_pass_rate(placements, light_share, cells);
    if (in_heavy > 0)
        rate.mean += in_heavy * (block_pass_rate(placements, heavy_share, cells).mean - rate.mean);
    rate.variance /= (double)blocks;
    return rate;
}

static double filter_rate(const struct problem *problem, struct shape shape) {
    if (problem->keys == 0) return 0;
    const double probes = shape.probes;
    const struct pass_rate pass =
        table_pass_rate(problem->keys * probes, shape.blocks, problem->cells);
    /* The mean of a power exceeds the power of the mean; this is the log-normal's factor. */
    const double skew = pow(1 + pass.variance / (pass.mean * pass.mean), probes * (probes - 1) / 2);
    return skew * pow(pass.mean + problem->deviations * sqrt(pass.variance), probes) +
           blm_hash_collision_rate(problem->keys);
}

static bool keeps_target(const struct problem *problem, uint64_t blocks, uint32_t probes) {
    return filter_rate(problem, (struct shape){blocks, probes}) <= problem->target;
}

static uint64_t fewest_blocks(const struct problem *problem, uint32_t probes, uint64_t at_most) {
    if (at_most == 0 || !keeps_target(problem, at_most, probes)) return 0;
    uint64_t too_few = 0;
    while (at_most - too_few > 1) {
        const uint64_t middle = too_few + (at_most - too_few) / 2;
        *(keeps_target(problem, middle, probes) ? &at_most : &too_few) = middle;
    }
    return at_most;
}

static struct shape cheapest_shape(const struct problem *problem) {
    struct shape best = {0, 0};
    for (uint32_t probes = 1; probes <= BLM_MAX_BLOCKS_PER_KEY; probes++) {
        const uint64_t at_most =
            best.blocks ? (uint64_t)((double)best.blocks * WORTHWHILE_SAVING) : BLM_MAX_BLOCKS;
        const uint64_t blocks = fewest_blocks(problem, probes, at_most);
        if (blocks) best = (struct shape){blocks, probes};
    }
    return best;
}

double blm_textbook_bits(uint64_t capacity, double fpr) {
    return (double)capacity * -log(fpr) / (M_LN2 * M_LN2);
}

bloomline_status blm_plan_blocks(struct blm_table *table, double *expected_fpr, uint64_t capacity,
                                 double fpr, unsigned cells_per_lane) {
    struct problem problem = {(double)capacity, cells_per_lane, fpr / MODEL_HEADROOM,
                              SAFE_DEVIATIONS};
    struct shape shape = cheapest_shape(&problem);
    if (!shape.blocks) return BLOOMLINE_ERROR_OUT_OF_REACH;

    problem.deviations = 0;
    const double bound =
        TEXTBOOK_BOUND * blm_textbook_bits(capacity, fpr) / (8 * BLM_BLOCK_SIZE) + 1;
    if (cells_per_lane == BLM_BITS_PER_LANE && (double)shape.blocks > bound) {
        const struct shape tight = cheapest_shape(&problem);
        if (tight.blocks && keeps_target(&problem, (uint64_t)bound, tight.probes))
            shape = (struct shape){(uint64_t)bound, tight.probes};
    }
    *table = (struct blm_table){.blocks = shape.blocks, .probes = shape.probes};
    *expected_fpr = filter_rate(&problem, shape);
    return BLOOMLINE_OK;
}
