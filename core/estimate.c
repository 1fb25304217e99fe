/* The table of estimators, and what all of them share: checks, rounding and error bounds. */
#include "core/estimators.h"

#include <math.h>

static const struct estimator {
    const char *name;
    double (*formula)(const hlg_histogram *);
    double (*to_whole)(double);
    bool fitted_to_redis;
} estimators[] = {
    [HLG_ESTIMATOR_ERTL] = {"ertl", hlg_ertl, round, false},
    [HLG_ESTIMATOR_REDIS_3_2] = {"redis-3.2", hlg_redis_3_2, trunc, true},
    [HLG_ESTIMATOR_LOGLOG_BETA] = {"loglog-beta", hlg_loglog_beta, round, true},
    [HLG_ESTIMATOR_HLL2007] = {"hll2007", hlg_hll2007, trunc, false},
    [HLG_ESTIMATOR_RAW] = {"raw", hlg_raw, round, false},
    [HLG_ESTIMATOR_LINEAR] = {"linear", hlg_linear, round, false},
    [HLG_ESTIMATOR_LOGLOG] = {"loglog", hlg_loglog, round, false},
    [HLG_ESTIMATOR_SUPERLOGLOG] = {"superloglog", hlg_superloglog, round, true},
    [HLG_ESTIMATOR_ML] = {"ml", hlg_maximum_likelihood, round, false},
};

const char *hlg_estimator_name(hlg_estimator estimator)
{
    if ((size_t)estimator >= sizeof estimators / sizeof *estimators)
        return NULL;
    return estimators[estimator].name;
}

static bool is_consistent(const hlg_histogram *histogram)
{
    uint64_t total = 0;

    if (histogram->precision < HLG_PRECISION_MIN || histogram->precision > HLG_PRECISION_MAX ||
        (histogram->hash_bits != 32 && histogram->hash_bits != 64))
        return false;
    for (size_t rank = 0; rank < HLG_RANKS; rank++)
        total += histogram->ranks[rank];
    return total == UINT64_C(1) << histogram->precision;
}

hlg_status hlg_estimate(const hlg_histogram *histogram, hlg_estimator estimator, double *estimate)
{
    if (hlg_estimator_name(estimator) == NULL || !is_consistent(histogram))
        return HLG_ERR_ARGUMENT;
    if (estimators[estimator].fitted_to_redis && histogram->precision != HLG_REDIS_PRECISION)
        return HLG_ERR_PRECISION;

    double result = estimators[estimator].formula(histogram);
    if (!(result >= 0 && result < 0x1p63)) /* written so that NaN fails */
        return HLG_ERR_SATURATED;
    *estimate = result;
    return HLG_OK;
}

hlg_status hlg_estimate_count(const hlg_histogram *histogram, hlg_estimator estimator,
                              uint64_t *count)
{
    double estimate;
    hlg_status status = hlg_estimate(histogram, estimator, &estimate);

    if (status == HLG_OK)
        *count = (uint64_t)estimators[estimator].to_whole(estimate);
    return status;
}

double hlg_standard_error(unsigned precision)
{
    return 1.04 * exp2(-0.5 * precision);
}

void hlg_error_bounds(double count, unsigned precision, double deviations, double *low,
                      double *high)
{
    double factor = exp(deviations * hlg_standard_error(precision));

    *low = fmax(0, count / factor - deviations / 2);
    *high = count * factor + deviations / 2;
}
