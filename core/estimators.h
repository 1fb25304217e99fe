/* The formulas behind hlg_estimate. Each takes a histogram that has been checked. */
#ifndef CORE_ESTIMATORS_H
#define CORE_ESTIMATORS_H

#include <hllguard/estimate.h>

static inline double hlg_histogram_registers(const hlg_histogram *histogram)
{
    return (double)(UINT32_C(1) << histogram->precision);
}

double hlg_ertl(const hlg_histogram *histogram);
/* Its last step, from the sum of 2^-rank over the registers that are not empty. */
double hlg_ertl_of_sum(double sum, double empty, double m);
double hlg_redis_3_2(const hlg_histogram *histogram);
double hlg_loglog_beta(const hlg_histogram *histogram);
double hlg_hll2007(const hlg_histogram *histogram);
double hlg_raw(const hlg_histogram *histogram);
double hlg_linear(const hlg_histogram *histogram);
double hlg_loglog(const hlg_histogram *histogram);
double hlg_superloglog(const hlg_histogram *histogram);
double hlg_maximum_likelihood(const hlg_histogram *histogram);

#endif
