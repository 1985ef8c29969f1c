/* The search for the smallest table that keeps a rate. */
#include "kinds/block_model.h"

#include <math.h>

#include "kinds/kind.h"
#include "kinds/pass_rate.h"
#include "support/word_layout.h"

/* The bit positions are cut from one hash, and measure up to this much worse than the model. */
#define MODEL_HEADROOM 1.03
/* A single filter strays from the mean; aim this many standard deviations under the target. */
#define SAFE_DEVIATIONS 3.0
/* The promised bound on size, for the sake of which a small filter gives up some of that margin. */
#define TEXTBOOK_BOUND 1.12
/* Another block a key is slower, so it must save at least this much. */
#define WORTHWHILE_SAVING 0.995

struct problem {
    uint64_t keys;
    double target;
    double deviations;
    double likely_blocks; /* where a search starts */
    struct blm_pass_model model;
};

struct shape {
    uint64_t blocks; /* 0: out of reach */
    uint32_t probes;
    struct blm_pass_rate pass;
};

static double whole_power(double base, uint32_t exponent) {
    double power = 1;
    while (exponent--) power *= base;
    return power;
}

static struct shape try_shape(const struct problem *problem, uint64_t blocks, uint32_t probes,
                              bool rough) {
    const uint64_t units = problem->model.cells > 0 ? blocks : blocks * BLM_LANES;
    struct shape shape = {blocks, probes, {problem->keys > 0, 0, 0}};
    if (problem->keys > 0 && problem->keys <= UINT64_MAX / probes)
        shape.pass = blm_pass_rate(&problem->model, problem->keys * probes, units, rough);
    return shape;
}

static double filter_rate(const struct problem *problem, struct shape shape, double deviations) {
    const struct blm_pass_rate pass = shape.pass;
    if (problem->keys == 0) return 0;
    /* The mean of a power exceeds the power of the mean; this is the log-normal's factor. */
    const double skew = whole_power(1 + pass.variance / (pass.mean * pass.mean),
                                    shape.probes * (shape.probes - 1) / 2);
    return skew * whole_power(pass.mean + deviations * sqrt(pass.variance), shape.probes) +
           blm_hash_collision_rate((double)problem->keys);
}

static bool keeps_target(const struct problem *problem, uint64_t blocks, uint32_t probes) {
    const double least =
        fmax(try_shape(problem, blocks, probes, true).pass.mean - BLM_ROUGH_ERROR, 0);
    return whole_power(least, probes) <= problem->target &&
           filter_rate(problem, try_shape(problem, blocks, probes, false), problem->deviations) <=
               problem->target;
}

/* The rate falls about as a power of the size, so a few secants find the place. */
static struct shape fewest_blocks(const struct problem *problem, uint32_t probes,
                                  uint64_t at_most) {
    enum { MOST_SECANTS = 8 };
    struct shape best = {0};
    uint64_t too_few = 0, enough = at_most + 1;
    double guess = problem->likely_blocks, slope = -log(problem->target);
    double last_blocks = 0, last_excess = 0;
    for (unsigned step = 0; enough - too_few > 1; step++) {
        uint64_t blocks = too_few + (enough - too_few) / 2;
        if (step < MOST_SECANTS)
            blocks = (uint64_t)fmin(fmax(guess + 1, (double)too_few + 1), (double)enough - 1);
        const struct shape shape = try_shape(problem, blocks, probes, false);
        const double rate = filter_rate(problem, shape, problem->deviations);
        if (rate <= problem->target) best = shape;
        *(rate <= problem->target ? &enough : &too_few) = blocks;
        if (enough - too_few == 1) break;
        const double excess = log(rate / problem->target);
        if (step) slope = fmax((last_excess - excess) / log((double)blocks / last_blocks), 0.1);
        guess = (double)blocks * exp(fmin(excess / slope, 3));
        last_blocks = (double)blocks;
        last_excess = excess;
    }
    return best;
}

static struct shape cheapest_from(const struct problem *problem, uint32_t first_probes) {
    struct shape best = fewest_blocks(problem, first_probes, BLM_MAX_BLOCKS);
    /* A start past one block a key holds only if all that it passed over would have lost to it. */
    const uint64_t rival = (uint64_t)((double)best.blocks / WORTHWHILE_SAVING) + 1;
    for (uint32_t probes = 1; probes < first_probes; probes++)
        if (!best.blocks || rival > BLM_MAX_BLOCKS || keeps_target(problem, rival, probes))
            return (struct shape){0};
    for (uint32_t probes = first_probes + 1; probes <= BLM_MAX_BLOCKS_PER_KEY; probes++) {
        const uint64_t at_most =
            best.blocks ? (uint64_t)((double)best.blocks * WORTHWHILE_SAVING) : BLM_MAX_BLOCKS;
        if (at_most && keeps_target(problem, at_most, probes))
            best = fewest_blocks(problem, probes, at_most);
    }
    return best;
}

static struct shape cheapest_shape(const struct problem *problem) {
    const uint32_t likely =
        1U + (problem->target < 1e-3) + (problem->target < 2e-6) + (problem->target < 5e-9);
    const struct shape best = cheapest_from(problem, likely);
    return best.blocks || likely == 1 ? best : cheapest_from(problem, 1);
}

double blm_textbook_bits(uint64_t capacity, double fpr) {
    return (double)capacity * -log(fpr) / (M_LN2 * M_LN2);
}

/* `overhead` is a guess at the size against the textbook's. It only saves time. */
static void pose(struct problem *problem, uint64_t capacity, double fpr, double overhead) {
    const double blocks = overhead * blm_textbook_bits(capacity, fpr) / (8 * BLM_BLOCK_SIZE);
    problem->keys = capacity;
    problem->target = fpr / MODEL_HEADROOM;
    problem->deviations = SAFE_DEVIATIONS;
    problem->likely_blocks = blocks + 0.17 * sqrt(blocks);
}

static bloomline_status settle(const struct problem *problem, struct shape shape,
                               struct blm_table *table, double *expected_fpr) {
    if (!shape.blocks) return BLOOMLINE_ERROR_OUT_OF_REACH;
    *table = (struct blm_table){.blocks = shape.blocks, .probes = shape.probes};
    *expected_fpr = filter_rate(problem, shape, 0);
    return BLOOMLINE_OK;
}

bloomline_status blm_plan_words(struct blm_table *table, double *expected_fpr, uint64_t capacity,
                                double fpr) {
    struct problem problem;
    pose(&problem, capacity, fpr, 1.28);
    blm_model_words(&problem.model);
    return settle(&problem, fewest_blocks(&problem, 1, BLM_MAX_WORD_BLOCKS), table, expected_fpr);
}

bloomline_status blm_plan_blocks(struct blm_table *table, double *expected_fpr, uint64_t capacity,
                                 double fpr, unsigned cells_per_lane) {
    struct problem problem;
    pose(&problem, capacity, fpr,
         (fpr < 0.005 ? 1.06 : 1.04 + 2 * fpr) * BLM_BITS_PER_LANE / cells_per_lane);
    blm_model_blocks(&problem.model, cells_per_lane);
    struct shape shape = cheapest_shape(&problem);

    problem.deviations = 0;
    const double bound =
        TEXTBOOK_BOUND * blm_textbook_bits(capacity, fpr) / (8 * BLM_BLOCK_SIZE) + 1;
    bool within_bound = false;
    if (cells_per_lane == BLM_BITS_PER_LANE && (double)shape.blocks > bound)
        for (uint32_t probes = 1; probes <= BLM_MAX_BLOCKS_PER_KEY && !within_bound; probes++)
            within_bound = keeps_target(&problem, (uint64_t)bound, probes);
    if (within_bound) {
        const struct shape tight = cheapest_shape(&problem);
        if (tight.blocks && keeps_target(&problem, (uint64_t)bound, tight.probes))
            shape = try_shape(&problem, (uint64_t)bound, tight.probes, false);
    }
    return settle(&problem, shape, table, expected_fpr);
}
