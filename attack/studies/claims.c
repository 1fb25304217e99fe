/* The published accuracy figures, and how each is read off our curves. */
#include "attack/studies/accuracy.h"

#include <math.h>

#define WIDEST_GAP 4.5 /* standard errors; there are 160 comparisons */

enum quantity {
    BIAS,
    RMSE,
    WITHIN,
    BIAS_OVER_RAW /* in size */
};

static const struct published {
    const char *text;
    enum source source;
    hlg_estimator estimator;
    enum quantity quantity;
    enum claim_kind kind;
    uint64_t count; /* the one count; for a bound, the first of all that it covers */
    double value;
    double slack; /* for its rounding */
} published[CLAIMS] = {
#define WIDE(estimator) SOURCE_IDEAL_64, HLG_ESTIMATOR_##estimator
#define NARROW(estimator) SOURCE_IDEAL_32, HLG_ESTIMATOR_##estimator
    {"ertl: largest bias", WIDE(ERTL), BIAS, CLAIM_AT_MOST, 1, 0.0006, 0},
    {"ertl: largest RMSE", WIDE(ERTL), RMSE, CLAIM_AT_MOST, 100, 0.0086, 0},
    {"loglog-beta: largest bias", WIDE(LOGLOG_BETA), BIAS, CLAIM_AT_MOST, 1, 0.0008, 0},
    {"redis-3.2: largest bias", WIDE(REDIS_3_2), BIAS, CLAIM_AT_MOST, 1, 0.0017, 0},
    {"redis-3.2: largest RMSE", WIDE(REDIS_3_2), RMSE, CLAIM_AT_MOST, 100, 0.0093, 0},
    {"hll2007: RMSE at 2.43m", WIDE(HLL2007), RMSE, CLAIM_EQUALS, 39811, 0.0217, 0.00005},
    {"hll2007: bias at 2.73m", WIDE(HLL2007), BIAS, CLAIM_EQUALS, 44668, 0.0165, 0.00005},
    {"linear: RMSE at 7.7m", WIDE(LINEAR), RMSE, CLAIM_EQUALS, 125893, 0.0526, 0.00005},
    {"ertl: share within 0.81%", WIDE(ERTL), WITHIN, CLAIM_EQUALS, 10000000, 2.0 / 3, 0.02},
    {"32 bits: corrected bias over raw", NARROW(HLL2007), BIAS_OVER_RAW, CLAIM_RATIO, 1000000000,
     10, 0.5},
    {"32 bits: corrected bias over raw", NARROW(HLL2007), BIAS_OVER_RAW, CLAIM_RATIO, 4000000000, 5,
     0.5},
    {"32 bits, ertl: largest bias", NARROW(ERTL), BIAS, CLAIM_AT_MOST, 1000000, 0.0043, 0},
    {"ertl, keyed: largest bias", SOURCE_SIPHASH, HLG_ESTIMATOR_ERTL, BIAS, CLAIM_AT_MOST, 1,
     0.0006, 0},
    {"ertl, keyed: largest RMSE", SOURCE_SIPHASH, HLG_ESTIMATOR_ERTL, RMSE, CLAIM_AT_MOST, 100,
     0.0086, 0},
    {"ertl, keyed: share within 0.81%", SOURCE_SIPHASH, HLG_ESTIMATOR_ERTL, WITHIN, CLAIM_EQUALS,
     1000000, 2.0 / 3, 0.02},
};

static const struct moments *curve_of(const struct accuracy *accuracy, enum source source,
                                      hlg_estimator estimator)
{
    size_t i = 0;

    while (i < CURVES - 1 &&
           (accuracy_curves[i].source != source || accuracy_curves[i].estimator != estimator))
        i++;
    return accuracy->moments[i];
}

static struct measure mean_of(double sum, double squares, double trials)
{
    const double mean = sum / trials;

    return (struct measure){mean, sqrt(fmax(0, squares / trials - mean * mean) / (trials - 1))};
}

struct measure bias_of(const struct moments *moments)
{
    return mean_of(moments->e, moments->e2, moments->trials);
}

struct measure rmse_of(const struct moments *moments)
{
    const struct measure square = mean_of(moments->e2, moments->e4, moments->trials);

    return (struct measure){sqrt(square.value), square.error / 2 / sqrt(square.value)};
}

static struct measure read_off(const struct accuracy *accuracy, const struct published *figure,
                               size_t at)
{
    const struct moments *moments = &curve_of(accuracy, figure->source, figure->estimator)[at];
    const struct measure bias = bias_of(moments);
    const struct measure raw = bias_of(&curve_of(accuracy, figure->source, HLG_ESTIMATOR_RAW)[at]);
    const double ratio = fabs(bias.value / raw.value);

    switch (figure->quantity) {
    case BIAS:
        return bias;
    case RMSE:
        return rmse_of(moments);
    case WITHIN:
        return mean_of(moments->within, moments->within, moments->trials);
    default: /* the two biases have opposite signs and rise together, so their errors add */
        return (struct measure){
            ratio, ratio * (fabs(bias.error / bias.value) + fabs(raw.error / raw.value))};
    }
}

/* A published measurement has sampling error too: 1,000 trials, or 10 with the 32-bit hash. */
static struct claim weigh(const struct accuracy *accuracy, const struct published *figure)
{
    const bool bound = figure->kind == CLAIM_AT_MOST;
    const double their_trials = figure->source == SOURCE_IDEAL_32 ? 10 : 1000;
    const double widening =
        bound || figure->quantity == WITHIN ? 1 : sqrt(1 + accuracy->trials / their_trials);
    struct claim claim = {figure->text, figure->kind, figure->value};

    for (size_t at = 0; at < CHECKPOINTS; at++) {
        const uint64_t count = accuracy->counts[at];
        const struct measure ours = read_off(accuracy, figure, at);

        if (bound ? count >= figure->count && fabs(ours.value) > claim.ours
                  : count == figure->count) {
            claim.ours = bound ? fabs(ours.value) : ours.value;
            claim.margin = CLAIM_DEVIATIONS * widening * ours.error + figure->slack;
            claim.at = count;
        }
    }
    const double excess = claim.ours - claim.published;
    claim.agrees = claim.at > 0 && (bound ? excess : fabs(excess)) <= claim.margin;
    return claim;
}

static double gap_between(struct measure first, struct measure second)
{
    return fabs(first.value - second.value) / hypot(first.error, second.error);
}

/* Below 1,000 the error is a few collisions, and a standard error says little. */
static struct source_check compare_sources(const struct accuracy *accuracy, enum source first,
                                           enum source second)
{
    const struct moments *one = curve_of(accuracy, first, HLG_ESTIMATOR_ERTL);
    const struct moments *other = curve_of(accuracy, second, HLG_ESTIMATOR_ERTL);
    double gap = NAN;

    for (size_t at = 0; at < CHECKPOINTS; at++)
        if (accuracy->counts[at] >= 1000)
            gap = fmax(gap, fmax(gap_between(bias_of(&one[at]), bias_of(&other[at])),
                                 gap_between(rmse_of(&one[at]), rmse_of(&other[at]))));
    return (struct source_check){first, second, gap, gap <= WIDEST_GAP};
}

bool weigh_claims(struct accuracy *accuracy)
{
    for (size_t i = 0; i < CLAIMS; i++) {
        accuracy->claims[i] = weigh(accuracy, &published[i]);
        accuracy->claims_agreeing += accuracy->claims[i].agrees;
    }
    accuracy->source_checks[0] = compare_sources(accuracy, SOURCE_IDEAL_64, SOURCE_MURMUR);
    accuracy->source_checks[1] = compare_sources(accuracy, SOURCE_MURMUR, SOURCE_SIPHASH);
    return accuracy->claims_agreeing == CLAIMS && accuracy->source_checks[0].agrees &&
           accuracy->source_checks[1].agrees;
}
