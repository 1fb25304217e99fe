#include "audit/compare.h"

#include <hllguard/estimate.h>

#include <math.h>

/* Below this variance the error is a whole number of register collisions, and far from normal. */
#define FEW_COLLISIONS 30.0
#define COLLISIONS_MAX 256

/*
 * The variance of Ertl's estimate of `count` elements, by the delta method. The estimate is
 * alpha m / mean(g) over the registers, where g is 2^-rank, or the slope of sigma for an empty one.
 * That gives the variance for a Poisson number of elements; a fixed number has `count` less.
 */
static double variance(double count, unsigned precision)
{
    const double m = ldexp(1, (int)precision);
    const double load = count / m;
    double below = exp(-load);
    double slope = 1;

    if (load < 1.0 / 16) /* the subtraction would cancel; this is its limit */
        return m * (expm1(load) - load);
    for (int k = 1; k < 16; k++)
        slope += ldexp(exp(-load * (ldexp(1, k) - 1)), 2 * k - 1);

    double mean = below * slope;
    double square = below * slope * slope;
    for (int rank = 1; rank < HLG_RANKS; rank++) {
        const double through = exp(-ldexp(load, -rank));

        mean += ldexp(through - below, -rank);
        square += ldexp(through - below, -2 * rank);
        below = through;
    }
    const double weight = 1 / (2 * M_LN2 * load);
    return count * count * (square - mean * mean) / (m * weight * weight) - count;
}

/* The chance that one Poisson number exceeds another of the same mean by `gap` or more. */
static double poisson_difference_tail(double mean, double gap)
{
    double exactly[COLLISIONS_MAX] = {exp(-mean)};
    double at_least = 0, chance = 0;

    for (int i = 1; i < COLLISIONS_MAX; i++)
        exactly[i] = exactly[i - 1] * mean / i;
    for (int more = COLLISIONS_MAX - 1; more >= gap; more--) {
        at_least += exactly[more];
        chance += at_least * exactly[more - (int)gap];
    }
    return chance;
}

static double normal_tail(double deviations)
{
    return erfc(deviations / M_SQRT2) / 2;
}

double chance_of_gap(uint64_t first, uint64_t second, unsigned precision)
{
    const double low = (double)(first < second ? first : second);
    const double high = (double)(first < second ? second : first);
    const double middle = (low + high) / 2;

    if (high - low <= 1) /* rounding alone can do that */
        return 1;

    const double each = variance(middle, precision);
    if (each > FEW_COLLISIONS)
        return 2 * normal_tail(log((high - 0.5) / (low + 0.5)) * middle / sqrt(2 * each));
    return fmin(2 * poisson_difference_tail(each, high - low - 1), 1);
}

/* Collisions only lower a count, so the upper tail is no heavier than the normal one. */
double chance_of_excess(uint64_t count, uint64_t events, unsigned precision)
{
    if (count <= events)
        return 1;
    if (events == 0)
        return 0;
    return normal_tail(log(fmax(1, ((double)count - 1) / (double)events)) * (double)events /
                       sqrt(variance((double)events, precision)));
}

void compare_sketches(struct comparison *comparison, hlg_sketch *const sketches[2],
                      const hlg_value_info infos[2], const unsigned marks[2])
{
    const bool has_events = comparison->events != NO_EVENTS;
    /* With an event total there are three tests, and they share the rate. */
    const double rate = comparison->false_alarm_rate / (has_events ? 3 : 1);
    uint64_t *counts = comparison->counts;

    for (size_t i = 0; i < 2; i++)
        if (hlg_sketch_count(sketches[i], &counts[i]) != HLG_OK)
            counts[i] = UINT64_MAX;

    const uint64_t higher = counts[1] > counts[0] ? counts[1] : counts[0];
    comparison->chance =
        higher == UINT64_MAX ? 0 : chance_of_gap(counts[0], counts[1], HLG_REDIS_PRECISION);
    comparison->differ = comparison->chance < rate;
    comparison->exceeds_events =
        has_events && chance_of_excess(higher, comparison->events, HLG_REDIS_PRECISION) < rate;
    comparison->irregular =
        infos[0].verdict != HLG_VERDICT_VALID || infos[1].verdict != HLG_VERDICT_VALID;
    comparison->has_findings =
        comparison->differ || comparison->exceeds_events || comparison->irregular;
    comparison->share_a_hash =
        (marks[0] != MARK_NONE && marks_agree(marks[0], marks[1])) ||
        (higher >= MIN_COUNT_TO_DETECT_COPY && hlg_sketch_equal(sketches[0], sketches[1]));
    comparison->is_incomplete =
        comparison->by_witness && comparison->share_a_hash && !comparison->has_findings;
}
